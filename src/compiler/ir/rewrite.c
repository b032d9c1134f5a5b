#include "compiler/ir/rewrite.h"

#include "compiler/ir/workspace.h"

/* `copies` holds the new value of each instruction that was copied as it was. Rules look two instructions deep, so they
 * cannot match a copy whose sources are such copies too, and are not tried. This marks a copy with a changed source. */
#define SOURCE_CHANGED BIT(31)

void ir_rewrite_begin(struct ir_rewrite *rewrite, struct ir_shader *shader, struct ir_function *function)
{
    struct ir_workspace *workspace = shader->workspace;
    size_t count = function->code.count;
    array_reserve(shader->arena, &workspace->map, 2 * count);
    rewrite->old = *function;
    rewrite->map = memset(workspace->map.items, 0, 2 * count * sizeof(ir_ref));
    rewrite->copies = rewrite->map + count;
    rewrite->mapped.items = workspace->mapped.items;
    rewrite->mapped.capacity = workspace->mapped.capacity;
    rewrite->out = &rewrite->b;
    ir_builder_init(&rewrite->b, shader, function);
}

void ir_rewrite_finish(struct ir_rewrite *rewrite)
{
    struct ir_workspace *workspace = rewrite->b.shader->workspace;
    workspace->mapped.items = rewrite->mapped.items;
    workspace->mapped.capacity = rewrite->mapped.capacity;
    ir_builder_finish(&rewrite->b);
}

/* Returns the mapped sources, in room for at least `room` values. It is never NULL, which memcpy() forbids. */
static ir_ref *map_sources(struct ir_rewrite *rewrite, const struct ir_instr *old, unsigned room)
{
    array_reserve(rewrite->out->shader->arena, &rewrite->mapped, MAX(room, old->num_srcs + 1u));
    for (unsigned i = 0; i < old->num_srcs; i++)
        rewrite->mapped.items[i] = rewrite->map[old->src[i]];
    return rewrite->mapped.items;
}

struct ir_instr ir_rewrite_mapped(struct ir_rewrite *rewrite, ir_ref ref)
{
    ir_rewrite_take_source_line(rewrite, ref);
    struct ir_instr instr = *ir_rewrite_old(rewrite, ref);
    instr.src = map_sources(rewrite, &instr, 0);
    return instr;
}

void ir_rewrite_map_phis(struct ir_rewrite *rewrite, ir_ref marker, const ir_ref *values)
{
    unsigned count = ir_count_phis(&rewrite->old, marker);
    for (unsigned i = 0; i < count; i++) {
        rewrite->map[marker + 1 + i] = values[i];
        rewrite->copies[marker + 1 + i] = ir_get(rewrite->out, values[i])->op == IR_OP_PHI ? values[i] : IR_NONE;
    }
}

static ir_ref undef_like(struct ir_builder *b, const struct ir_instr *model)
{
    return ir_undef(b, model->components, model->bit_size);
}

/* What `marker` passes to the `count` phis after `target`. After a jump it has no sources, so they are undefined. */
static ir_ref *passed_values(struct ir_rewrite *rewrite, const struct ir_instr *marker, ir_ref target, unsigned count,
                             unsigned spare)
{
    ir_ref *values = map_sources(rewrite, marker, count + spare + 1);
    for (unsigned i = marker->num_srcs; i < count; i++)
        values[i] = undef_like(rewrite->out, ir_rewrite_old(rewrite, target + 1 + i));
    return values;
}

static void copy_end_loop(struct ir_rewrite *rewrite, ir_ref ref)
{
    const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
    unsigned count = ir_count_phis(&rewrite->old, old->flow.start), result_count = ir_count_phis(&rewrite->old, ref);
    ir_ref *values = passed_values(rewrite, old, old->flow.start, count, result_count), *results = values + count;
    memset(results, 0, result_count * sizeof *results);
    ir_pop_loop(rewrite->out, count, values, results);
    for (unsigned i = 0; i < result_count; i++) {
        if (!results[i]) /* the pass left out every break */
            results[i] = undef_like(rewrite->out, ir_rewrite_old(rewrite, ref + 1 + i));
    }
    ir_rewrite_map_phis(rewrite, ref, results);
}

static void copy_arm_end(struct ir_rewrite *rewrite, ir_ref ref)
{
    const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
    ir_ref end = ir_rewrite_old(rewrite, old->flow.start)->flow.end;
    unsigned count = ir_count_phis(&rewrite->old, end);
    ir_ref *values = passed_values(rewrite, old, end, count, 0);
    if (ref == end) {
        ir_pop_if(rewrite->out, count, values);
        ir_rewrite_map_phis(rewrite, ref, values);
    } else {
        ir_push_else(rewrite->out, count, values);
    }
}

static void copy_flow(struct ir_rewrite *rewrite, ir_ref ref)
{
    struct ir_builder *b = rewrite->out;
    const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
    switch (old->op) {
    case IR_OP_IF: ir_push_if(b, rewrite->map[old->src[0]]); break;
    case IR_OP_ELSE:
    case IR_OP_END_IF: copy_arm_end(rewrite, ref); break;
    case IR_OP_LOOP:
        ir_push_loop(b, old->num_srcs, map_sources(rewrite, old, 0));
        ir_set_loop_flags(b, old->flags);
        ir_rewrite_map_phis(rewrite, ref, rewrite->mapped.items);
        break;
    case IR_OP_END_LOOP: copy_end_loop(rewrite, ref); break;
    case IR_OP_BREAK: ir_break(b, old->num_srcs, map_sources(rewrite, old, 0)); break;
    case IR_OP_RETURN: ir_return(b); break;
    case IR_OP_HALT: ir_halt(b); break;
    default: break;
    }
}

static void copy_with_rules(struct ir_rewrite *rewrite, ir_ref ref)
{
    struct ir_builder *b = rewrite->out;
    const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
    struct ir_instr instr = *old;
    instr.src = map_sources(rewrite, old, 0);
    ir_ref next = b->function.code.count, changed = 0;
    for (unsigned i = 0; i < old->num_srcs; i++)
        changed |= instr.src[i] ^ (rewrite->copies[old->src[i]] & ~SOURCE_CHANGED);
    ir_ref copy = rewrite->map[ref] = ir_emit(b, &instr);
    bool same = copy == next && ir_get(b, copy)->op == old->op;
    rewrite->copies[ref] = same ? copy | (changed ? SOURCE_CHANGED : 0) : IR_NONE;
}

/* Whether the builder may do more than copy it, even if its sources are as they were. */
static inline bool needs_builder(const struct ir_rewrite *rewrite, const struct ir_instr *old)
{
    const struct ir_builder *b = rewrite->out;
    if (!rewrite->old.simplified || b->verbatim || b->flags || ir_is_deref(old))
        return true;
    return old->components > 1 && (old->op == IR_OP_LOAD_CONST || old->op == IR_OP_UNDEF || old->op == IR_OP_VEC ||
                                   (b->shader->scalar && ir_op_infos[old->op].result.shape == IR_SHAPE_SAME));
}

static inline void copy(struct ir_rewrite *rewrite, ir_ref ref)
{
    struct ir_builder *b = rewrite->out;
    const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
    ir_rewrite_take_source_line(rewrite, ref);
    if (ir_has_trait(old, IR_TRAIT_FLOW)) {
        copy_flow(rewrite, ref);
        return;
    }
    if (needs_builder(rewrite, old)) {
        copy_with_rules(rewrite, ref);
        return;
    }

    ir_ref *sources = ir_builder_stage(b, old), changed = 0;
    const ir_ref *map = rewrite->map, *copies = rewrite->copies, *old_sources = old->src;
    uint64_t sum = ir_hash_attributes(old->halves[0], old->halves[1]);
    for (unsigned i = 0, count = old->num_srcs; i < count; i++) {
        ir_ref source = sources[i] = map[old_sources[i]];
        changed |= source ^ copies[old_sources[i]];
        sum += ir_hash_source(source);
    }
    if (changed && (ir_has_trait(old, IR_TRAIT_ALU) || old->op == IR_OP_EXTRACT)) {
        copy_with_rules(rewrite, ref);
        return;
    }
    ir_ref next = b->function.code.count, value = ir_builder_share(b, old->op, sum);
    rewrite->map[ref] = value;
    rewrite->copies[ref] = value == next ? value : IR_NONE;
}

void ir_rewrite_copy(struct ir_rewrite *rewrite, ir_ref ref)
{
    copy(rewrite, ref);
}

void ir_rewrite_copy_range(struct ir_rewrite *rewrite, ir_ref first, ir_ref end)
{
    for (ir_ref ref = first; ref < end; ref++)
        copy(rewrite, ref);
}

/* Returns whether the lowering replaced the instruction, or put something before it. */
static bool offer(struct ir_rewrite *rewrite, ir_ref ref, ir_lowering *lower, void *data)
{
    struct ir_builder *b = rewrite->out;
    struct ir_instr instr = ir_rewrite_mapped(rewrite, ref);
    uint32_t count = b->function.code.count;
    uint16_t outer_flags = b->flags;
    b->flags |= instr.flags & IR_EXACT;
    ir_ref replacement = lower(b, &instr, data);
    b->flags = outer_flags;

    if (replacement == IR_KEEP) {
        bool emitted = b->function.code.count != count;
        copy(rewrite, ref);
        return emitted;
    }
    if (replacement == IR_REMOVE)
        replacement = instr.components ? undef_like(b, &instr) : IR_NONE;
    rewrite->map[ref] = replacement;
    return true;
}

static bool lower_all(struct ir_rewrite *rewrite, const struct ir_op_set *offered, ir_lowering *lower, void *data)
{
    bool progress = false;
    ir_for_each (ref, &rewrite->old) {
        const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
        if (bitset_test(offered->words, old->op) && !ir_has_trait(old, IR_TRAIT_FLOW) && !rewrite->out->unreachable)
            progress |= offer(rewrite, ref, lower, data);
        else
            copy(rewrite, ref);
    }
    return progress;
}

bool ir_lower(struct ir_shader *shader, const enum ir_op *ops, ir_lowering *lower, void *data)
{
    struct ir_op_set offered = shader->main.ops;
    if (ops) {
        if (!ir_function_uses_any(&shader->main, ops))
            return false;
        for (offered = (struct ir_op_set){0}; *ops != IR_OP_NOP; ops++)
            bitset_set(offered.words, *ops);
    }

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    bool progress = lower_all(&rewrite, &offered, lower, data);
    if (progress)
        ir_rewrite_finish(&rewrite);
    else
        ir_builder_cancel(&rewrite.b);
    return progress;
}

void ir_rewrite_lower(struct ir_rewrite *rewrite, ir_ref ref, ir_lowering *lower, void *data)
{
    if (ir_has_trait(ir_rewrite_old(rewrite, ref), IR_TRAIT_FLOW) || rewrite->out->unreachable)
        copy(rewrite, ref);
    else
        offer(rewrite, ref, lower, data);
}

void ir_rewrite_begin_embedding(struct ir_rewrite *rewrite, struct ir_builder *b, const struct ir_shader *other)
{
    struct ir_shader *shader = b->shader;
    shader->info.scratch_size = MAX(shader->info.scratch_size, other->info.scratch_size);
    shader->info.frame_size = MAX(shader->info.frame_size, other->info.frame_size);
    if (other->info.constant_size) {
        shader->constant_data = arena_copy(shader->arena, other->constant_data, other->info.constant_size);
        shader->info.constant_size = other->info.constant_size;
    }

    /* The workspace's map may be in use, since a lowering may embed. */
    size_t count = other->main.code.count;
    *rewrite = (struct ir_rewrite){.old = other->main, .out = b, .map = arena_new(shader->arena, ir_ref, 2 * count)};
    rewrite->copies = rewrite->map + count;
    rewrite->old.simplified &= !memcmp(shader->legalizers, other->legalizers, sizeof shader->legalizers);
}

void ir_embed(struct ir_builder *b, const struct ir_shader *other, ir_lowering *lower, void *data)
{
    struct ir_rewrite rewrite;
    ir_rewrite_begin_embedding(&rewrite, b, other);
    lower_all(&rewrite, lower ? &other->main.ops : &(struct ir_op_set){0}, lower, data);
}
