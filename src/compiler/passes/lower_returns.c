/* Removes `return` and `halt`. What follows an arm that ends early moves into the other arm. Where that is not enough,
 * a boolean phi tells who has ended, and a loop is left with a break:
 *
 *     if a                    if a
 *         halt                else
 *     end_if                      loop
 *     loop                            if b
 *         if b                            break true
 *             return                  end_if
 *         end_if                      ... break false
 *         ... break               end_loop
 *     end_loop                    ended = phi
 *     x                           if ended
 *                                 else
 *                                     x
 *                                 end_if
 *                             end_if
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/variables.h"

enum { MAX_DEPTH = 4096 };

struct lowering {
    struct ir_rewrite rewrite;
    const uint32_t *exits_before; /* each instruction */
    unsigned depth;
};

/* An arm outside all loops, or the function. */
struct arm {
    ir_ref join;     /* the old marker whose phis it passes values to, with the flag after them; or IR_NONE */
    unsigned opened; /* the `if`s whose `else` holds the rest of the arm */
    bool has_ended;
};

static ir_ref *lower_arm(struct lowering *l, ir_ref first, ir_ref end, ir_ref join);

static bool is_exit(const struct ir_instr *instr)
{
    return instr->op == IR_OP_RETURN || instr->op == IR_OP_HALT;
}

static bool holds_exit(const struct lowering *l, ir_ref start)
{
    return l->exits_before[ir_rewrite_old(&l->rewrite, start)->flow.end] != l->exits_before[start];
}

static unsigned count_values(const struct lowering *l, ir_ref join)
{
    return join ? ir_count_phis(&l->rewrite.old, join) + 1 : 0;
}

/* What `from` passes to the phis after `join`, and false. Without `from`, undefined values and true. */
static ir_ref *values_for(struct lowering *l, ir_ref join, const struct ir_instr *from)
{
    struct ir_builder *b = &l->rewrite.b;
    unsigned count = count_values(l, join);
    ir_ref *values = ir_scratch_new(b->shader, ir_ref, count + 1);
    for (unsigned i = 0; i + 1 < count; i++) {
        const struct ir_instr *phi = ir_rewrite_old(&l->rewrite, join + 1 + i);
        bool is_passed = from && i < from->num_srcs;
        values[i] = is_passed ? l->rewrite.map[from->src[i]] : ir_undef(b, phi->components, phi->bit_size);
    }
    if (count)
        values[count - 1] = ir_imm_bool(b, !from);
    return values;
}

static void break_with(struct lowering *l, ir_ref end_loop, const struct ir_instr *from)
{
    ir_break(&l->rewrite.b, count_values(l, end_loop), values_for(l, end_loop, from));
}

/* Returns whether the invocation has ended in the loop. */
static ir_ref lower_loop(struct lowering *l, ir_ref start)
{
    struct ir_rewrite *rewrite = &l->rewrite;
    struct ir_builder *b = &rewrite->b;
    ir_ref end = ir_rewrite_old(rewrite, start)->flow.end;
    ir_rewrite_copy(rewrite, start);
    for (ir_ref ref = start + 1; ref < end; ref++) {
        const struct ir_instr *instr = ir_rewrite_old(rewrite, ref);
        if (is_exit(instr) || instr->op == IR_OP_BREAK) {
            break_with(l, end, is_exit(instr) ? NULL : instr);
        } else if (instr->op != IR_OP_LOOP) {
            ir_rewrite_copy(rewrite, ref);
        } else if (holds_exit(l, ref)) {
            ir_push_if(b, lower_loop(l, ref));
            break_with(l, end, NULL);
            ir_pop_if(b, 0, NULL);
            ref = instr->flow.end;
        } else {
            ir_rewrite_copy_range(rewrite, ref, instr->flow.end + 1);
            ref = instr->flow.end;
        }
    }
    ir_ref *next = values_for(l, start, ir_rewrite_old(rewrite, end)), *results = values_for(l, end, NULL);
    ir_pop_loop(b, count_values(l, start) - 1, next, results);
    ir_rewrite_map_phis(rewrite, end, results);
    return results[count_values(l, end) - 1];
}

static void nest(struct lowering *l)
{
    if (++l->depth > MAX_DEPTH)
        arena_fail(l->rewrite.b.shader->arena, "branches and early returns nest more than %u deep", MAX_DEPTH);
}

/* Ends the arm of an open `if`, in which the invocation has ended. */
static void go_on_in_else(struct lowering *l, struct arm *arm)
{
    ir_push_else(&l->rewrite.b, count_values(l, arm->join), values_for(l, arm->join, NULL));
    arm->opened++;
    nest(l);
}

/* Returns whether the invocation has ended in the `if`. */
static ir_ref lower_if(struct lowering *l, ir_ref start)
{
    struct ir_builder *b = &l->rewrite.b;
    const struct ir_instr *instr = ir_rewrite_old(&l->rewrite, start);
    ir_ref middle = instr->flow.middle, end = instr->flow.end;
    unsigned count = count_values(l, end);
    ir_push_if(b, l->rewrite.map[instr->src[0]]);
    ir_push_else(b, count, lower_arm(l, start + 1, middle, end));
    ir_ref *values = lower_arm(l, middle + 1, end, end);
    ir_pop_if(b, count, values);
    ir_rewrite_map_phis(&l->rewrite, end, values);
    return values[count - 1];
}

static void lower_range(struct lowering *l, struct arm *arm, ir_ref first, ir_ref end);

/* An `if` of which one arm always ends the invocation. The other becomes part of `arm`. */
static void lower_ending_if(struct lowering *l, struct arm *arm, ir_ref start, bool then_ends)
{
    struct ir_builder *b = &l->rewrite.b;
    const struct ir_instr *instr = ir_rewrite_old(&l->rewrite, start);
    ir_ref bounds[] = {start, instr->flow.middle, instr->flow.end};
    const ir_ref *ending = bounds + !then_ends, *other = bounds + then_ends;
    ir_ref condition = l->rewrite.map[instr->src[0]];

    ir_push_if(b, then_ends ? condition : ir_inot(b, condition));
    lower_arm(l, ending[0] + 1, ending[1], IR_NONE);
    go_on_in_else(l, arm);
    lower_range(l, arm, other[0] + 1, other[1]);
    if (!arm->has_ended)
        ir_rewrite_map_phis(&l->rewrite, bounds[2], values_for(l, bounds[2], ir_rewrite_old(&l->rewrite, other[1])));
}

static void lower_construct(struct lowering *l, struct arm *arm, ir_ref start)
{
    const struct ir_instr *instr = ir_rewrite_old(&l->rewrite, start);
    bool is_if = instr->op == IR_OP_IF;
    bool then_ends = is_if && is_exit(ir_rewrite_old(&l->rewrite, instr->flow.middle - 1));
    if (then_ends || (is_if && is_exit(ir_rewrite_old(&l->rewrite, instr->flow.end - 1)))) {
        lower_ending_if(l, arm, start, then_ends);
        return;
    }
    ir_push_if(&l->rewrite.b, is_if ? lower_if(l, start) : lower_loop(l, start));
    go_on_in_else(l, arm);
}

static void lower_range(struct lowering *l, struct arm *arm, ir_ref first, ir_ref end)
{
    for (ir_ref ref = first; ref < end && !arm->has_ended; ref++) {
        const struct ir_instr *instr = ir_rewrite_old(&l->rewrite, ref);
        if (is_exit(instr)) {
            arm->has_ended = true;
        } else if (instr->op != IR_OP_IF && instr->op != IR_OP_LOOP) {
            ir_rewrite_copy(&l->rewrite, ref);
        } else {
            if (holds_exit(l, ref))
                lower_construct(l, arm, ref);
            else
                ir_rewrite_copy_range(&l->rewrite, ref, instr->flow.end + 1);
            ref = instr->flow.end;
        }
    }
}

/* Returns what the arm passes to `join`. */
static ir_ref *lower_arm(struct lowering *l, ir_ref first, ir_ref end, ir_ref join)
{
    struct arm arm = {.join = join};
    nest(l);
    lower_range(l, &arm, first, end);
    ir_ref *values = values_for(l, join, arm.has_ended || !join ? NULL : ir_rewrite_old(&l->rewrite, end));
    for (unsigned i = 0; i < arm.opened; i++)
        ir_pop_if(&l->rewrite.b, count_values(l, join), values);
    l->depth -= arm.opened + 1;
    return values;
}

bool ir_lower_returns(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (!ir_function_uses(function, IR_OP_RETURN) && !ir_function_uses(function, IR_OP_HALT))
        return false;

    ir_scratch_reset(shader);
    uint32_t *exits_before = ir_scratch_new(shader, uint32_t, function->code.count + 1);
    ir_for_each (ref, function)
        exits_before[ref + 1] = exits_before[ref] + is_exit(&function->code.items[ref]);
    if (!exits_before[function->code.count])
        return false;

    struct lowering l = {.exits_before = exits_before};
    ir_rewrite_begin(&l.rewrite, shader, function);
    lower_arm(&l, 1, l.rewrite.old.code.count, IR_NONE);
    ir_rewrite_finish(&l.rewrite);
    return true;
}
