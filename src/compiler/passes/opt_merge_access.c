/* Joins loads, and stores, of neighbouring words in straight-line code.
 *
 *     x = load_ssbo d, o                       v = load_ssbo d, o       (two components)
 *     y = load_ssbo d, (iadd o, 4)     ->      x = extract v, 0
 *                                              y = extract v, 1
 *
 * The joined load stands where the first one did, and the joined store where the last one did. With robust access,
 * buffers are left alone: a word in bounds would fail together with its neighbour.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/memory_access.h"
#include "compiler/passes/opt.h"

enum { MAX_OPEN_GROUPS = 16 };

/* Accesses that become one. `whole.ref` is where it goes. */
struct group {
    struct ir_memory_access whole;
    uint32_t align;
    bool has_several;
    ir_ref values[IR_MAX_COMPONENTS]; /* in the new code: a load's result in the first, or what is to be stored */
};

struct pass {
    const struct ir_shader *shader;
    const struct ir_instr *code;
    struct group **group_of;             /* by instruction */
    struct group *open[MAX_OPEN_GROUPS]; /* that can still grow, oldest first */
    unsigned open_count;
};

static bool try_to_join(const struct pass *pass, struct group *group, const struct ir_memory_access *access)
{
    struct ir_memory_access *whole = &group->whole;
    const struct ir_instr *instr = &pass->code[access->ref], *model = &pass->code[whole->ref];
    unsigned bit_size = pass->code[access->value].bit_size, stride = bit_size / 8;
    if (!ir_same_base(whole, access) || instr->op != model->op || instr->memory.access != model->memory.access ||
        bit_size != pass->code[whole->value].bit_size)
        return false;

    int64_t distance = (int32_t)(access->offset - whole->offset);
    int64_t size = MAX(distance + access->size, (int64_t)whole->size) - MIN(distance, 0);
    if (distance % stride || size > whole->size + access->size ||
        size > MIN(pass->shader->target->max_access_bytes, IR_MAX_COMPONENTS * stride))
        return false;
    if (distance < 0) {
        whole->offset = access->offset;
        group->align = instr->memory.align;
    }
    whole->size = size;
    whole->ref = access->writes ? access->ref : whole->ref;
    return group->has_several = true;
}

/* A load that joins later would move above this write, and the group cannot know yet which bytes it will read. */
static bool ends_group(const struct ir_memory_access *whole, const struct ir_memory_access *access)
{
    struct ir_memory_access reach = *whole;
    if (!whole->writes) {
        reach.offset -= IR_MAX_COMPONENTS * sizeof(uint64_t);
        reach.size += 2 * sizeof(uint64_t) * IR_MAX_COMPONENTS;
    }
    return ir_accesses_conflict(&reach, access);
}

/* Returns whether the access joined a group. */
static bool add_access(struct pass *pass, ir_ref ref)
{
    struct ir_memory_access access = ir_describe_access(pass->code, ref);
    bool is_checked =
        pass->shader->robust_buffers && (access.load_op == IR_OP_LOAD_UBO || access.load_op == IR_OP_LOAD_SSBO);
    bool can_merge = access.load_op && !is_checked && pass->code[access.value].bit_size >= 32;
    struct group *joined = NULL;
    unsigned kept = 0;
    for (unsigned i = 0; i < pass->open_count; i++) {
        struct group *group = pass->open[i];
        if (can_merge && !joined && try_to_join(pass, group, &access))
            joined = group;
        if (group == joined || !ends_group(&group->whole, &access))
            pass->open[kept++] = group;
    }
    pass->open_count = kept;
    pass->group_of[ref] = joined;
    if (joined || !can_merge)
        return joined;

    if (pass->open_count == MAX_OPEN_GROUPS)
        memmove(pass->open, pass->open + 1, --pass->open_count * sizeof *pass->open);
    struct group *group = ir_scratch_new(pass->shader, struct group, 1);
    *group = (struct group){.whole = access, .align = pass->code[ref].memory.align};
    pass->open[pass->open_count++] = pass->group_of[ref] = group;
    return false;
}

static ir_ref emit_whole(struct ir_rewrite *rewrite, const struct group *group, unsigned components)
{
    struct ir_builder *b = &rewrite->b;
    const struct ir_memory_access *whole = &group->whole;
    ir_ref sources[3], *next = sources;
    if (whole->resource)
        *next++ = rewrite->map[whole->resource];
    *next++ = whole->base ? ir_iadd_imm(b, rewrite->map[whole->base], whole->offset) : ir_imm32(b, whole->offset);
    if (whole->writes)
        *next = ir_vec(b, components, group->values);

    struct ir_instr instr = *ir_rewrite_old(rewrite, whole->ref);
    instr.src = sources;
    instr.components = whole->writes ? 0 : components;
    instr.memory.align = group->align;
    return ir_emit(b, &instr);
}

static void copy_member(struct ir_rewrite *rewrite, struct group *group, ir_ref ref)
{
    struct ir_memory_access access = ir_describe_access(rewrite->old.code.items, ref);
    const struct ir_instr *value = ir_rewrite_old(rewrite, access.value);
    unsigned stride = value->bit_size / 8, first = (access.offset - group->whole.offset) / stride;
    ir_rewrite_take_source_line(rewrite, ref);
    for (unsigned c = 0; access.writes && c < value->components; c++)
        group->values[first + c] = ir_extract(&rewrite->b, rewrite->map[access.value], c);
    if (ref == group->whole.ref)
        group->values[0] = emit_whole(rewrite, group, group->whole.size / stride);
    if (!access.writes)
        rewrite->map[ref] = ir_extract_range(&rewrite->b, group->values[0], first, value->components);
}

bool ir_opt_merge_access(struct ir_shader *shader)
{
    if (!shader->target->max_access_bytes)
        return false;
    ir_scratch_reset(shader);
    struct pass pass = {.shader = shader,
                        .code = shader->main.code.items,
                        .group_of = ir_scratch_new(shader, struct group *, shader->main.code.count)};
    bool progress = false;
    ir_for_each (ref, &shader->main) {
        if (ir_has_trait(&pass.code[ref], IR_TRAIT_FLOW))
            pass.open_count = 0;
        else if (ir_has_trait(&pass.code[ref], IR_TRAIT_LOAD | IR_TRAIT_EFFECT))
            progress |= add_access(&pass, ref);
    }
    if (!progress)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        if (pass.group_of[ref] && pass.group_of[ref]->has_several)
            copy_member(&rewrite, pass.group_of[ref], ref);
        else
            ir_rewrite_copy(&rewrite, ref);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
