/* Decorations and names. They come before what they describe, so each id keeps a list until that is defined. */
#include "compiler/spirv/reader.h"

/* An entry of the list with no words is the name of a member. */
struct member_name {
    struct spirv_decoration decoration;
    const char *name;
};

static const struct spirv_decorations undecorated = {
    .location = SPIRV_UNSET,
    .component = SPIRV_UNSET,
    .index = SPIRV_UNSET,
    .builtin = SPIRV_UNSET,
    .set = SPIRV_UNSET,
    .binding = SPIRV_UNSET,
    .offset = SPIRV_UNSET,
    .array_stride = SPIRV_UNSET,
    .matrix_stride = SPIRV_UNSET,
    .spec_id = SPIRV_UNSET,
    .rounding = SPIRV_UNSET,
    .xfb_buffer = SPIRV_UNSET,
    .xfb_stride = SPIRV_UNSET,
    .stream = SPIRV_UNSET,
};

static uint32_t *number_for(struct spirv_decorations *all, SpvDecoration kind)
{
    switch (kind) {
    case SpvDecorationLocation: return &all->location;
    case SpvDecorationComponent: return &all->component;
    case SpvDecorationIndex: return &all->index;
    case SpvDecorationBuiltIn: return &all->builtin;
    case SpvDecorationDescriptorSet: return &all->set;
    case SpvDecorationBinding: return &all->binding;
    case SpvDecorationOffset: return &all->offset;
    case SpvDecorationArrayStride: return &all->array_stride;
    case SpvDecorationMatrixStride: return &all->matrix_stride;
    case SpvDecorationSpecId: return &all->spec_id;
    case SpvDecorationFPRoundingMode: return &all->rounding;
    case SpvDecorationXfbBuffer: return &all->xfb_buffer;
    case SpvDecorationXfbStride: return &all->xfb_stride;
    case SpvDecorationStream: return &all->stream;
    default: return NULL;
    }
}

static void apply(struct spirv_reader *r, struct spirv_decorations *all, const struct spirv_decoration *decoration)
{
    uint32_t *number = number_for(all, decoration->words[0]);
    if (number) {
        spirv_require(r, decoration->count > 1, "decoration %u lacks its operand", decoration->words[0]);
        *number = decoration->words[1];
        return;
    }
    switch (decoration->words[0]) {
    case SpvDecorationBlock: all->block = true; break;
    case SpvDecorationBufferBlock: all->buffer_block = true; break;
    case SpvDecorationRowMajor: all->row_major = true; break;
    case SpvDecorationNonWritable: all->non_writable = true; break;
    case SpvDecorationAliased: all->aliased = true; break;
    case SpvDecorationRestrict: all->access |= IR_ACCESS_RESTRICT; break;
    case SpvDecorationCoherent: all->access |= IR_ACCESS_COHERENT; break;
    case SpvDecorationVolatile: all->access |= IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE; break;
    case SpvDecorationNoContraction: all->no_contraction = true; break;
    case SpvDecorationFlat: all->flat = true; break;
    case SpvDecorationNoPerspective: all->noperspective = true; break;
    case SpvDecorationCentroid: all->centroid = true; break;
    case SpvDecorationSample: all->sample = true; break;
    case SpvDecorationPatch: all->patch = true; break;
    case SpvDecorationInvariant: all->invariant = true; break;
    case SpvDecorationPerPrimitiveEXT: all->per_primitive = true; break;
    case SpvDecorationPerViewNV: all->per_view = true; break;
    case SpvDecorationPerTaskNV: all->per_task = true; break;
    default: break;
    }
}

struct spirv_decorations spirv_decorations(struct spirv_reader *r, const struct spirv_id *id)
{
    struct spirv_decorations all = undecorated;
    for (const struct spirv_decoration *decoration = id->decorations; decoration; decoration = decoration->next) {
        spirv_charge(r, 1);
        if (decoration->words && decoration->member == SPIRV_UNSET)
            apply(r, &all, decoration);
    }
    return all;
}

void spirv_decorate_members(struct spirv_reader *r, const struct spirv_id *id, struct spirv_member *members,
                            uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        members[i].decorations = undecorated;
    for (const struct spirv_decoration *decoration = id->decorations; decoration; decoration = decoration->next) {
        uint32_t member = decoration->member;
        if (member == SPIRV_UNSET)
            continue;
        spirv_require(r, member < count, "member %u is named or decorated, but there are %u", member, count);
        if (decoration->words)
            apply(r, &members[member].decorations, decoration);
        else
            members[member].name = CONTAINER_OF(decoration, struct member_name, decoration)->name;
    }
}

static void attach(struct spirv_reader *r, uint32_t target, uint32_t member, const uint32_t *words, uint32_t count)
{
    switch (words[0]) {
    case SpvDecorationRelaxedPrecision: return;
    case SpvDecorationNonUniform: r->has_non_uniform = true; return;
    case SpvDecorationInvariant:
        /* The builder simplifies as it goes, before it is known what feeds the output. */
        if (r->shader->info.stage != IR_STAGE_FRAGMENT)
            r->float_flags |= IR_INVARIANT;
        break;
    default: break;
    }
    struct spirv_id *id = spirv_id(r, target);
    struct spirv_decoration decoration = {words, count, member, id->decorations};
    id->decorations = arena_copy(r->arena, &decoration, sizeof decoration);
}

static void attach_group(struct spirv_reader *r, bool to_members)
{
    const struct spirv_decoration *group = spirv_id(r, spirv_word(r, 0))->decorations;
    for (unsigned operand = 1; operand < r->instr.count; operand += 1 + to_members) {
        uint32_t member = to_members ? spirv_word(r, operand + 1) : SPIRV_UNSET;
        for (const struct spirv_decoration *decoration = group; decoration; decoration = decoration->next) {
            spirv_charge(r, sizeof *decoration / sizeof(uint32_t));
            if (decoration->words)
                attach(r, spirv_word(r, operand), member, decoration->words, decoration->count);
        }
    }
}

void spirv_read_annotation(struct spirv_reader *r)
{
    const uint32_t *operands = r->instr.operands;
    switch (r->instr.op) {
    case SpvOpDecorate: attach(r, operands[0], SPIRV_UNSET, operands + 1, r->instr.count - 1); break;
    case SpvOpMemberDecorate: attach(r, operands[0], operands[1], operands + 2, r->instr.count - 2); break;
    case SpvOpGroupDecorate: attach_group(r, false); break;
    case SpvOpGroupMemberDecorate: attach_group(r, true); break;
    default: break; /* No decoration that takes ids or strings changes what a shader does. */
    }
}

void spirv_read_debug(struct spirv_reader *r)
{
    if (r->instr.op == SpvOpName) {
        spirv_id(r, spirv_word(r, 0))->name = spirv_string(r, &(unsigned){1});
    } else if (r->instr.op == SpvOpMemberName) {
        struct spirv_id *id = spirv_id(r, spirv_word(r, 0));
        struct member_name *entry = arena_new(r->arena, struct member_name, 1);
        entry->decoration = (struct spirv_decoration){.member = spirv_word(r, 1), .next = id->decorations};
        entry->name = spirv_string(r, &(unsigned){2});
        id->decorations = &entry->decoration;
    }
}
