/* Improvements that need the selected instructions and their uses:
 *
 *     s_buffer_load_dwordx4 a, d, 0;  s_buffer_load_dwordx4 b, d, 16     =>     s_buffer_load_dwordx8 (a, b), d, 0
 *     r = collect x, y;  image_sample r                                  =>     image_sample [x, y]
 *     m = v_cmp x, y;  s_and_b32 m, exec;  s_cbranch_scc0                =>     v_cmp vcc, x, y;  s_cbranch_vccz
 *     r = s_or_b32 x, y;  s_mov_b32 m0, r                                =>     s_or_b32 m0, x, y
 *     b = v_bfe_u32 x, 8, 8;  v_cvt_f32_u32 b                            =>     v_cvt_f32_u32 x src0_sel:BYTE_1
 */
#include <stdlib.h>

#include "amd/compiler/program.h"

/* Loads that are further apart, in instructions, would keep too many SGPRs waiting. */
enum { DWORD = sizeof(uint32_t), MAX_LOAD_DWORDS = 16, MAX_LOAD_DISTANCE = 96 };

struct scalar_load {
    uint64_t base, offset; /* equal for equal operands */
    uint32_t first_dword, position;
};

struct combiner {
    struct mir_program *program;
    uint32_t *definitions; /* by temporary: the position */
    uint8_t *use_counts;   /* stops at 2 */
    struct mir_operand *replacements;
    uint32_t stretch; /* where the straight-line code at hand starts */
    ARRAY(struct scalar_load) loads;
};

static enum amd_opcode opcode_of(const struct mir_instr *instr)
{
    const unsigned opcode = instr->op - MIR_FIRST_TARGET_OP;
    return opcode < AMD_OPCODE_COUNT ? opcode : AMD_NO_OPCODE;
}

static enum amd_encoding encoding_of(const struct mir_instr *instr)
{
    return opcode_of(instr) ? amd_opcodes[opcode_of(instr)].encoding : AMD_ENCODING_COUNT;
}

static uint64_t key_of(const struct mir_operand *operand)
{
    return operand->kind == MIR_TEMP ? (uint64_t)operand->temp << 16 | operand->offset << 8 | operand->size : 0;
}

static int compare_loads(const void *first, const void *second)
{
    const struct scalar_load *x = first, *y = second;
    if (x->base != y->base || x->offset != y->offset)
        return (x->base != y->base ? x->base < y->base : x->offset < y->offset) ? -1 : 1;
    return x->first_dword != y->first_dword ? (x->first_dword < y->first_dword ? -1 : 1)
           : x->position < y->position      ? -1
                                            : 1;
}

/* How many loads from `first` on one load of `size` dwords is worth replacing. Only a buffer can be read past them. */
static unsigned count_covered(const struct combiner *c, const struct scalar_load *first, unsigned size)
{
    const struct mir_instr *code = c->program->code.items;
    const struct scalar_load *load = first, *end = c->loads.items + c->loads.count;
    uint32_t used = 0, earliest = first->position, latest = earliest;
    for (; load < end && load->base == first->base && load->offset == first->offset; load++) {
        const struct mir_class class = c->program->temps.items[code[load->position].defs[0].temp].class;
        const uint32_t start = load->first_dword - first->first_dword;
        earliest = MIN(earliest, load->position);
        latest = MAX(latest, load->position);
        if (start + class.size > size || start % class.align || latest - earliest > MAX_LOAD_DISTANCE)
            break;
        used |= bit_mask(class.size) << start;
    }
    const bool is_safe = code[first->position].uses[0].size > 2 || used >> (size - 1);
    return is_safe && 4 * bit_count(used) >= 3 * size ? load - first : 0;
}

static void merge_loads(struct combiner *c, const struct scalar_load *loads, unsigned count, unsigned size)
{
    struct mir_instr *code = c->program->code.items, merged = code[loads->position];
    const struct mir_operand whole = mir_new_temp(c->program, (struct mir_class){AMD_FILE_SCALAR, size, MIN(size, 4)});
    uint32_t earliest = loads->position;
    for (const struct scalar_load *load = loads; load < loads + count; load++) {
        c->replacements[code[load->position].defs[0].temp] = mir_part(whole, load->first_dword - loads->first_dword, 1);
        code[load->position] = (struct mir_instr){MIR_NOP};
        earliest = MIN(earliest, load->position);
    }
    merged.op += log2_floor(size) - log2_floor(merged.defs[0].size);
    merged.defs[0] = whole;
    code[earliest] = merged;
}

static void end_stretch(struct combiner *c)
{
    if (c->loads.count > 1)
        qsort(c->loads.items, c->loads.count, sizeof *c->loads.items, compare_loads);
    for (uint32_t first = 0, count; first + 1 < c->loads.count; first += MAX(count, 1)) {
        unsigned size = MAX_LOAD_DWORDS;
        while ((count = count_covered(c, &c->loads.items[first], size)) < 2 && size > 2)
            size /= 2;
        if (count > 1)
            merge_loads(c, &c->loads.items[first], count, size);
    }
    c->loads.count = 0;
}

static void note_load(struct combiner *c, const struct mir_instr *instr, uint32_t position)
{
    struct amd_attributes attributes = amd_attributes_of(instr);
    if (!attributes.glc && attributes.immediate % DWORD == 0)
        array_push(c->program->arena, &c->loads,
                   (struct scalar_load){key_of(&instr->uses[0]), key_of(&instr->uses[1]), attributes.immediate / DWORD,
                                        position});
}

/* The instruction in this stretch that makes an operand for no other use, or NULL. */
static struct mir_instr *private_source(const struct combiner *c, const struct mir_operand *use)
{
    if (use->kind != MIR_TEMP || c->use_counts[use->temp] > 1 || c->definitions[use->temp] < c->stretch)
        return NULL;
    struct mir_instr *source = &c->program->code.items[c->definitions[use->temp]];
    return source->flags & MIR_EFFECT ? NULL : source;
}

static void scatter_addresses(struct combiner *c, struct mir_instr *instr)
{
    struct mir_instr *collect = private_source(c, &instr->uses[0]);
    if (!collect || collect->op != MIR_COLLECT || collect->num_uses > 1 + AMD_MAX_EXTRA_ADDRESSES)
        return;
    for (unsigned i = 0; i < collect->num_uses; i++)
        if (collect->uses[i].kind != MIR_TEMP)
            return;
    const unsigned count = AMD_MAX_SOURCES + collect->num_uses - 1;
    struct mir_operand *uses = arena_new(c->program->arena, struct mir_operand, count);
    memcpy(uses, instr->uses, instr->num_uses * sizeof *uses);
    uses[0] = collect->uses[0];
    memcpy(&uses[AMD_MAX_SOURCES], &collect->uses[1], (collect->num_uses - 1) * sizeof *uses);
    instr->uses = uses;
    instr->num_uses = count;
    *collect = (struct mir_instr){MIR_NOP};
}

/* Puts `source` in the place of `instr`, with a special register for its result. */
static void redirect(struct mir_instr *source, struct mir_instr *instr, unsigned reg)
{
    *instr = *source;
    instr->defs[0] = mir_register(AMD_FILE_SCALAR, reg, instr->defs[0].size);
    instr->flags |= MIR_EFFECT;
    *source = (struct mir_instr){MIR_NOP};
}

/* The branch comes after its edge. */
static void combine_test(struct combiner *c, struct mir_instr *test)
{
    struct mir_instr *compare = private_source(c, &test->uses[0]), *branch = test + 2;
    if (!compare || encoding_of(compare) != AMD_ENCODING_VOPC || test->uses[1].kind != MIR_REGISTER)
        return;
    branch->op =
        MIR_FIRST_TARGET_OP + (opcode_of(branch) == AMD_S_CBRANCH_SCC1 ? AMD_S_CBRANCH_VCCNZ : AMD_S_CBRANCH_VCCZ);
    redirect(compare, test, AMD_VCC);
}

/* The bits of a VGPR that an instruction moves to the bottom of its result. The width is 0 if it does anything else. */
struct field {
    struct mir_operand dword;
    uint32_t offset, width;
    bool is_signed;
};

static struct field field_of(const struct mir_instr *instr)
{
    static const uint32_t no_attributes[ARRAY_SIZE(instr->attr)];
    const struct mir_operand *uses = instr->uses;
    const enum amd_opcode opcode = opcode_of(instr);
    if (instr->num_uses < 2 || memcmp(instr->attr, no_attributes, sizeof no_attributes) != 0)
        return (struct field){0};
    const unsigned constant = uses[0].kind != MIR_CONSTANT;
    const uint32_t value = uses[constant].constant;
    if (uses[constant].kind != MIR_CONSTANT)
        return (struct field){0};
    if (opcode == AMD_V_AND_B32 && (value == UINT8_MAX || value == UINT16_MAX))
        return (struct field){uses[!constant], 0, bit_count(value)};
    if ((opcode == AMD_V_LSHRREV_B32 || opcode == AMD_V_ASHRREV_I32) && constant == 0)
        return (struct field){uses[1], value, 32 - value, opcode == AMD_V_ASHRREV_I32};
    if ((opcode == AMD_V_BFE_U32 || opcode == AMD_V_BFE_I32) && constant == 1 && uses[2].kind == MIR_CONSTANT)
        return (struct field){uses[0], value, uses[2].constant, opcode == AMD_V_BFE_I32};
    return (struct field){0};
}

/* The encoding has no room for a literal. */
static bool can_select_parts(const struct mir_instr *instr)
{
    const struct amd_opcode_info *info = &amd_opcodes[opcode_of(instr)];
    if ((info->encoding != AMD_ENCODING_VOP1 && info->encoding != AMD_ENCODING_VOP2) || info->sources[2] ||
        info->flags || instr->defs[0].file != AMD_FILE_VECTOR || instr->defs[0].size > 1 ||
        (info->sources[0] != AMD_TYPE_B32 && opcode_of(instr) != AMD_V_CVT_F32_F16))
        return false;
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++)
        if (amd_is_literal(*use))
            return false;
    return true;
}

static void select_parts(struct combiner *c, struct mir_instr *instr)
{
    struct amd_attributes attributes = amd_attributes_of(instr);
    for (unsigned i = 0; i < instr->num_uses && !attributes.dpp; i++) {
        struct mir_instr *source = private_source(c, &instr->uses[i]);
        struct field field = source ? field_of(source) : (struct field){0};
        if ((field.width != 8 && field.width != 16) || field.offset % field.width || field.offset >= 32 ||
            field.dword.kind != MIR_TEMP || field.dword.file != AMD_FILE_VECTOR ||
            (opcode_of(instr) == AMD_V_CVT_F32_F16 && (field.width == 8 || field.is_signed)))
            continue;
        attributes.selects[i] = 1 + (field.width == 8 ? AMD_SDWA_BYTE_0 : AMD_SDWA_WORD_0) + field.offset / field.width;
        attributes.signed_parts |= field.is_signed << i;
        field.dword.modifiers = instr->uses[i].modifiers;
        instr->uses[i] = field.dword;
        *source = (struct mir_instr){MIR_NOP};
    }
    amd_set_attributes(instr, attributes);
}

static bool writes(const struct mir_instr *instr, enum amd_opcode opcode, unsigned reg)
{
    return opcode_of(instr) == opcode && instr->defs[0].kind == MIR_REGISTER && instr->defs[0].reg == reg;
}

static void combine_instruction(struct combiner *c, uint32_t position)
{
    struct mir_instr *instr = &c->program->code.items[position], *source;
    if (instr->op == MIR_LABEL || instr->op == MIR_EDGE) {
        end_stretch(c);
        c->stretch = position;
    } else if (encoding_of(instr) == AMD_ENCODING_SMEM) {
        note_load(c, instr, position);
    } else if (encoding_of(instr) == AMD_ENCODING_MIMG) {
        scatter_addresses(c, instr);
    } else if (writes(instr, AMD_S_AND_B32, AMD_NULL)) {
        combine_test(c, instr);
    } else if (writes(instr, AMD_S_MOV_B32, AMD_M0) && (source = private_source(c, &instr->uses[0])) == instr - 1 &&
               encoding_of(source) == AMD_ENCODING_SOP2 && source->defs[0].size == 1) {
        redirect(source, instr, AMD_M0);
    } else if (opcode_of(instr) && instr->num_defs && can_select_parts(instr)) {
        select_parts(c, instr);
    }
}

void amd_replace_uses(struct mir_program *program, const struct mir_operand *replacements, uint32_t count)
{
    array_for_each (instr, &program->code) {
        for (struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
            if (use->kind == MIR_TEMP && use->temp < count && replacements[use->temp].kind) {
                *use = mir_part(*use, replacements[use->temp].offset, use->size);
                use->temp = replacements[use->temp].temp;
            }
        }
    }
}

void amd_combine(struct mir_program *program)
{
    const uint32_t temps = program->temps.count;
    struct combiner c = {program, arena_new(program->arena, uint32_t, temps), arena_new(program->arena, uint8_t, temps),
                         arena_new(program->arena, struct mir_operand, temps)};
    array_for_each (instr, &program->code) {
        for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++)
            if (def->kind == MIR_TEMP)
                c.definitions[def->temp] = instr - program->code.items;
        for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++)
            if (use->kind == MIR_TEMP)
                c.use_counts[use->temp] += c.use_counts[use->temp] < 2;
    }
    for (uint32_t position = 0; position < program->code.count; position++)
        combine_instruction(&c, position);
    end_stretch(&c);
    amd_replace_uses(program, c.replacements, temps);
}
