/* Makes control flow uniform, for machines whose registers are not masked by lane. The mask becomes a value.
 *
 *     if c                        m = iand mask, c
 *         x = load a      =>      if any(m)
 *     else x                          x = load a, under m
 *     end_if y                    else x
 *     r = phi                     end_if undef
 *                                 p = phi
 *                                 r = bcsel c, p, y
 *
 * A divergent loop carries the mask of the lanes that remain, and the results of those that have left. It ends when
 * none remains.
 */
#include "compiler/backend/divergence.h"

/* An arm of pure arithmetic up to this size runs without a test, which would cost as much and be hard to predict. */
enum { MAX_UNGUARDED_SIZE = 24 };

struct lowering {
    struct ir_rewrite rewrite;
    ir_masked_lowering *lower;
    void *data;
    ir_ref mask;
    bool lanes_split; /* some of the loop's lanes may be in another arm */

    /* In a divergent loop: the lanes that remain, then its results. */
    ir_ref *carried;
    unsigned num_carried;
};

/* What an arm passes on: values for the phis after `marker`, and behind them room for the carried values. */
struct passed {
    ir_ref marker;
    unsigned count;
    ir_ref *values;
};

static void lower_arm(struct lowering *l, ir_ref first, ir_ref end, const struct passed *passed);

static const struct ir_instr *old(const struct lowering *l, ir_ref ref)
{
    return ir_rewrite_old(&l->rewrite, ref);
}

static struct passed new_passed(struct lowering *l, ir_ref marker)
{
    unsigned count = ir_count_phis(&l->rewrite.old, marker);
    return (struct passed){marker, count, arena_new(l->rewrite.b.shader->arena, ir_ref, count + l->num_carried + 1)};
}

/* Takes the values of `from`, and undefined ones if it has none. */
static void take_values(struct lowering *l, ir_ref from, const struct passed *passed)
{
    for (unsigned i = 0; i < passed->count; i++) {
        const struct ir_instr *phi = old(l, passed->marker + 1 + i);
        passed->values[i] = i < old(l, from)->num_srcs ? l->rewrite.map[old(l, from)->src[i]]
                                                       : ir_undef(&l->rewrite.b, phi->components, phi->bit_size);
    }
}

static void define_phis(struct lowering *l, const struct passed *passed)
{
    memcpy(&l->rewrite.map[passed->marker + 1], passed->values, passed->count * sizeof(ir_ref));
}

/* From here on, the carried values live behind those of `passed`. */
static void carry_in(struct lowering *l, const struct passed *passed, const ir_ref *carried)
{
    l->carried = passed->values + passed->count;
    for (unsigned i = 0; i < l->num_carried; i++)
        l->carried[i] = carried[i];
}

/* An arm may have moved them on. */
static unsigned count_with_carried(struct lowering *l, const struct passed *passed)
{
    carry_in(l, passed, l->carried);
    return passed->count + l->num_carried;
}

static bool needs_guard(const struct lowering *l, ir_ref first, ir_ref end)
{
    if (end - first > MAX_UNGUARDED_SIZE)
        return true;
    for (ir_ref ref = first; ref < end; ref++) {
        if (old(l, ref)->op == IR_OP_LOOP || !ir_has_trait(old(l, ref), IR_TRAIT_PURE | IR_TRAIT_FLOW))
            return true;
    }
    return false;
}

/* Lowers an arm under a mask that may be empty. */
static void lower_guarded_arm(struct lowering *l, ir_ref first, ir_ref end, const struct passed *passed)
{
    struct ir_builder *b = &l->rewrite.b;
    if (!needs_guard(l, first, end)) {
        lower_arm(l, first, end, passed);
        return;
    }
    const ir_ref *before = l->carried;
    struct passed taken = new_passed(l, passed->marker);
    carry_in(l, &taken, before);
    ir_push_if(b, ir_any_lane(b, l->mask));
    lower_arm(l, first, end, &taken);
    ir_push_else(b, count_with_carried(l, &taken), taken.values);
    take_values(l, IR_NONE, passed);
    carry_in(l, passed, before);
    ir_pop_if(b, passed->count + l->num_carried, passed->values);
}

static void lower_uniform_if(struct lowering *l, ir_ref start)
{
    struct ir_builder *b = &l->rewrite.b;
    const struct ir_instr *instr = old(l, start);
    struct passed then = new_passed(l, instr->flow.end), other = new_passed(l, instr->flow.end);
    ir_ref mask = l->mask;
    carry_in(l, &other, l->carried);
    carry_in(l, &then, l->carried);

    ir_push_if(b, l->rewrite.map[instr->src[0]]);
    lower_arm(l, start + 1, instr->flow.middle, &then);
    ir_push_else(b, count_with_carried(l, &then), then.values);
    l->mask = mask;
    l->carried = other.values + other.count;
    lower_arm(l, instr->flow.middle + 1, instr->flow.end, &other);
    ir_pop_if(b, count_with_carried(l, &other), other.values);
    l->mask = mask;
    define_phis(l, &other);
}

static void lower_divergent_if(struct lowering *l, ir_ref start)
{
    struct ir_builder *b = &l->rewrite.b;
    const struct ir_instr *instr = old(l, start);
    ir_ref middle = instr->flow.middle, end = instr->flow.end;
    struct passed then = new_passed(l, end), other = new_passed(l, end);
    ir_ref mask = l->mask, condition = l->rewrite.map[instr->src[0]];
    bool lanes_split = l->lanes_split;

    l->lanes_split = true;
    l->mask = ir_iand(b, mask, condition);
    lower_guarded_arm(l, start + 1, middle, &then);
    l->mask = middle + 1 < end ? ir_iand(b, mask, ir_inot(b, condition)) : mask;
    lower_guarded_arm(l, middle + 1, end, &other);
    l->mask = mask;
    l->lanes_split = lanes_split;

    for (unsigned i = 0; i < other.count; i++) {
        if (!old(l, end)->num_srcs)
            other.values[i] = then.values[i];
        else if (old(l, middle)->num_srcs)
            other.values[i] = ir_bcsel(b, condition, then.values[i], other.values[i]);
    }
    define_phis(l, &other);
}

static void lower_break(struct lowering *l, ir_ref ref)
{
    struct ir_builder *b = &l->rewrite.b;
    struct ir_instr instr = ir_rewrite_mapped(&l->rewrite, ref);
    if (!l->num_carried) {
        ir_break(b, instr.num_srcs, instr.src);
        return;
    }
    for (unsigned i = 0; i < instr.num_srcs; i++)
        l->carried[1 + i] = ir_bcsel(b, l->mask, instr.src[i], l->carried[1 + i]);
    if (l->lanes_split)
        l->carried[0] = ir_iand(b, l->carried[0], ir_inot(b, l->mask));
    else
        ir_break(b, instr.num_srcs, l->carried + 1);
}

static void lower_loop(struct lowering *l, ir_ref start)
{
    struct ir_builder *b = &l->rewrite.b;
    const struct ir_instr *instr = old(l, start);
    struct lowering outer = *l;
    struct passed results = new_passed(l, instr->flow.end);
    l->num_carried = ir_is_divergent(instr) ? 1 + results.count : 0;
    l->lanes_split = false;

    struct passed turn = new_passed(l, start);
    take_values(l, start, &turn);
    l->carried = turn.values + turn.count;
    if (l->num_carried) {
        l->carried[0] = l->mask;
        take_values(l, IR_NONE, &(struct passed){results.marker, results.count, l->carried + 1});
    }
    ir_push_loop(b, turn.count + l->num_carried, turn.values);
    define_phis(l, &turn);
    if (l->num_carried)
        l->mask = l->carried[0];
    lower_arm(l, start + 1 + turn.count, instr->flow.end, &turn);
    ir_pop_loop(b, count_with_carried(l, &turn), turn.values, results.values);
    /* Under a mask that is known to be empty, no lane breaks. */
    if (results.count && !results.values[0])
        take_values(l, IR_NONE, &results);
    define_phis(l, &results);

    l->mask = outer.mask;
    l->lanes_split = outer.lanes_split;
    l->carried = outer.carried;
    l->num_carried = outer.num_carried;
}

static void lower_instruction(struct lowering *l, ir_ref ref)
{
    ir_ref value = IR_KEEP;
    if (!ir_has_trait(old(l, ref), IR_TRAIT_ALU) && old(l, ref)->op != IR_OP_LOAD_CONST) {
        struct ir_instr instr = ir_rewrite_mapped(&l->rewrite, ref);
        l->rewrite.b.flags = instr.flags & IR_EXACT;
        value = l->lower(&l->rewrite, ref, &instr, l->mask, l->data);
        l->rewrite.b.flags = 0;
    }
    if (value == IR_KEEP)
        ir_rewrite_copy(&l->rewrite, ref);
    else if (value != IR_REMOVE)
        l->rewrite.map[ref] = value;
}

static void lower_arm(struct lowering *l, ir_ref first, ir_ref end, const struct passed *passed)
{
    struct ir_builder *b = &l->rewrite.b;
    for (ir_ref ref = first; ref < end; ref++) {
        const struct ir_instr *instr = old(l, ref);
        if (instr->op == IR_OP_BREAK) {
            lower_break(l, ref);
        } else if (instr->op == IR_OP_LOOP) {
            lower_loop(l, ref);
            ref = instr->flow.end + ir_count_phis(&l->rewrite.old, instr->flow.end);
        } else if (instr->op != IR_OP_IF) {
            lower_instruction(l, ref);
        } else {
            ir_ref remaining = l->num_carried ? l->carried[0] : IR_NONE;
            (ir_is_divergent(instr) ? lower_divergent_if : lower_uniform_if)(l, ref);
            ref = instr->flow.end + ir_count_phis(&l->rewrite.old, instr->flow.end);
            if (!remaining || remaining == l->carried[0])
                continue;
            if (l->lanes_split) {
                l->mask = ir_iand(b, l->mask, l->carried[0]);
                lower_guarded_arm(l, ref + 1, end, passed);
                return;
            }
            l->mask = l->carried[0];
            ir_break_if(b, ir_inot(b, ir_any_lane(b, l->mask)), l->num_carried - 1, l->carried + 1);
        }
    }
    take_values(l, end, passed);
}

bool ir_lower_masks(struct ir_shader *shader, ir_masked_lowering *lower, void *data)
{
    struct lowering l = {.lower = lower, .data = data};
    ir_rewrite_begin(&l.rewrite, shader, &shader->main);
    l.mask = ir_imm_bool(&l.rewrite.b, true);
    lower_arm(&l, 1, l.rewrite.old.code.count, &(struct passed){0});
    ir_rewrite_finish(&l.rewrite);
    return true;
}
