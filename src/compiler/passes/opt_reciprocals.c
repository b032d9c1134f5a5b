/* Divides once where several quotients, or all turns of a loop, have the same divisor.
 *
 *     a = fdiv x, w            r = frcp w
 *     b = fdiv y, w     ->     a = fmul x, r
 *                              b = fmul y, r
 *
 * That is well within the 2.5 ULP that Vulkan allows, and is what a GPU does for every division.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/opt.h"

enum { WORTHWHILE_USES = 2 };

static bool is_loose_division(const struct ir_instr *instr)
{
    return instr->op == IR_OP_FDIV && instr->bit_size == 32 && !(instr->flags & IR_EXACT);
}

/* Counts each divisor's uses, up to WORTHWHILE_USES, and returns whether any gets there. */
static bool count_uses(const struct ir_shader *shader, uint8_t *uses)
{
    bool found = false;
    ir_ref *loop = ir_scratch_new(shader, ir_ref, shader->main.code.count); /* the innermost open one */
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        if (instr->op == IR_OP_LOOP) {
            *++loop = ref;
        } else if (instr->op == IR_OP_END_LOOP) {
            loop--;
        } else if (is_loose_division(instr) && shader->main.code.items[instr->src[1]].op != IR_OP_LOAD_CONST) {
            ir_ref divisor = instr->src[1];
            uses[divisor] = divisor < *loop ? WORTHWHILE_USES : MIN(uses[divisor] + 1, WORTHWHILE_USES);
            found |= uses[divisor] == WORTHWHILE_USES;
        }
    }
    return found;
}

bool ir_opt_reciprocals(struct ir_shader *shader)
{
    if (!ir_function_uses(&shader->main, IR_OP_FDIV))
        return false;
    ir_scratch_reset(shader);
    uint8_t *uses = ir_scratch_new(shader, uint8_t, shader->main.code.count);
    if (!count_uses(shader, uses))
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        const struct ir_instr *old = ir_rewrite_old(&rewrite, ref);
        if (is_loose_division(old) && uses[old->src[1]] == WORTHWHILE_USES) {
            struct ir_instr division = ir_rewrite_mapped(&rewrite, ref);
            rewrite.map[ref] = ir_fmul(&rewrite.b, division.src[0], ir_frcp(&rewrite.b, division.src[1]));
        } else {
            ir_rewrite_copy(&rewrite, ref);
        }
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
