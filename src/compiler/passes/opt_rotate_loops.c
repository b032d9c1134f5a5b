/* Moves the test of an innermost loop from its top to its bottom.
 *
 *     loop a                           if (stay a)
 *         i = phi                          loop a
 *         if !(stay i) break     ->            i = phi
 *         n = body i                           n = body i
 *     end_loop n                               if !(stay n) break
 *                                          end_loop n
 *
 * A turn then has one branch, and since the body is sure to run, loads that do not change can move out of the loop.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/cost.h"
#include "compiler/passes/opt.h"

/* The test is written twice. */
enum { MAX_TEST_LENGTH = 16 };

/* Whether the code in [first, end) is worth a turn of its own, holds no loop, and needs nothing that the test
 * computes from the loop's phis. */
static bool is_plain_body(const struct ir_instr *code, ir_ref test, uint32_t varying, ir_ref first, ir_ref end)
{
    unsigned cost = 0;
    for (ir_ref ref = first; ref <= end; ref++) {
        if (code[ref].op == IR_OP_LOOP)
            return false;
        cost += ir_cost(&code[ref]);
        for (unsigned i = 0; i < code[ref].num_srcs; i++) {
            uint32_t place = code[ref].src[i] - test;
            if (place < MAX_TEST_LENGTH && (varying & BIT(place)))
                return false;
        }
    }
    return cost > 2;
}

/* The `if` of a loop that starts with a pure test and `if c { break }`, or IR_NONE. */
static ir_ref find_top_exit(const struct ir_instr *code, ir_ref loop)
{
    ir_ref test = loop + 1 + code[loop].num_srcs, ref = test, end = code[loop].flow.end;
    uint32_t varying = 0;
    for (; ref < test + MAX_TEST_LENGTH && ir_is_pure(&code[ref]); ref++) {
        for (unsigned i = 0; i < code[ref].num_srcs; i++) {
            ir_ref source = code[ref].src[i];
            if (source > loop && (source < test || (varying & BIT(source - test))))
                varying |= BIT(ref - test);
        }
    }
    if (code[ref].op != IR_OP_IF || ir_is_jump(&code[end - 1]))
        return IR_NONE;
    ir_ref jump = ref + 1;
    while (code[jump].op == IR_OP_LOAD_CONST || code[jump].op == IR_OP_UNDEF)
        jump++;
    if (code[jump].op != IR_OP_BREAK || code[ref].flow.end != jump + 2 || code[jump + 2].num_srcs)
        return IR_NONE;
    return is_plain_body(code, test, varying, jump + 3, end) ? ref : IR_NONE;
}

/* Runs the test on `values`, up to its break. That leaves the `if` open. */
static struct ir_instr copy_test(struct ir_rewrite *rewrite, ir_ref loop, ir_ref exit, const ir_ref *values)
{
    ir_ref jump = ir_rewrite_old(rewrite, exit)->flow.middle - 1;
    ir_rewrite_map_phis(rewrite, loop, values);
    ir_rewrite_copy_range(rewrite, loop + 1, jump);
    return ir_rewrite_mapped(rewrite, jump);
}

static void rotate(struct ir_rewrite *rewrite, ir_ref loop, ir_ref exit)
{
    struct ir_builder *b = &rewrite->b;
    const struct ir_instr *start = ir_rewrite_old(rewrite, loop);
    unsigned count = start->num_srcs;
    ir_ref *values = ir_scratch_new(b->shader, ir_ref, count + 1);

    memcpy(values, ir_rewrite_mapped(rewrite, loop).src, count * sizeof *values);
    struct ir_instr skipped = copy_test(rewrite, loop, exit, values);
    ir_push_else(b, skipped.num_srcs, skipped.src);

    ir_push_loop(b, count, values);
    ir_set_loop_flags(b, start->flags);
    ir_rewrite_map_phis(rewrite, loop, values);
    ir_rewrite_copy_range(rewrite, ir_rewrite_old(rewrite, exit)->flow.end + 1, start->flow.end);

    memcpy(values, ir_rewrite_mapped(rewrite, start->flow.end).src, count * sizeof *values);
    struct ir_instr left = copy_test(rewrite, loop, exit, values);
    ir_break(b, left.num_srcs, left.src);
    ir_pop_if(b, 0, NULL);

    ir_ref *results = ir_scratch_new(b->shader, ir_ref, left.num_srcs);
    ir_pop_loop(b, count, values, results);
    ir_pop_if(b, left.num_srcs, results);
    ir_rewrite_map_phis(rewrite, start->flow.end, results);
}

/* The first loop from `ref` on that can rotate, or the end of the function. */
static ir_ref find_loop(const struct ir_function *function, ir_ref ref, ir_ref *exit)
{
    for (; ref < function->code.count; ref++) {
        *exit = function->code.items[ref].op == IR_OP_LOOP ? find_top_exit(function->code.items, ref) : IR_NONE;
        if (*exit)
            break;
    }
    return ref;
}

bool ir_opt_rotate_loops(struct ir_shader *shader)
{
    if (!ir_function_uses(&shader->main, IR_OP_LOOP))
        return false;
    ir_ref exit, loop = find_loop(&shader->main, 1, &exit), copied = 1;
    if (loop == shader->main.code.count)
        return false;

    struct ir_rewrite rewrite;
    ir_scratch_reset(shader);
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    for (; loop < rewrite.old.code.count; loop = find_loop(&rewrite.old, copied, &exit)) {
        ir_rewrite_copy_range(&rewrite, copied, loop);
        rotate(&rewrite, loop, exit);
        copied = ir_rewrite_old(&rewrite, loop)->flow.end + 1;
    }
    ir_rewrite_copy_range(&rewrite, copied, loop);
    ir_rewrite_finish(&rewrite);
    return true;
}
