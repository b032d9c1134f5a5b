/* General registers do 64-bit arithmetic and count bits; vector registers do neither. This lowers the operations that
 * will not be in general registers, so it runs once divergence is final. */
#include "compiler/ir/pass.h"
#include "compiler/passes/opt.h"
#include "cpu/compiler/lower.h"
#include "cpu/compiler/select.h"

static ir_ref lower_bit_scan(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (!ir_is_divergent(instr) && cpu_has_scalar_form(instr))
        return IR_KEEP;

    /* The builder expands what its shader's target lacks. */
    const struct target *target = b->shader->target;
    struct target vectors = *target;
    vectors.lowerings |= TARGET_LOWER_BIT_SCAN;
    b->shader->target = &vectors;
    ir_ref expanded = ir_emit(b, instr);
    b->shader->target = target;
    return expanded;
}

/* Returns whether there is any 64-bit work for vectors. What has no scalar form is marked as such work. */
static bool mark_wide_vector_work(struct ir_function *function)
{
    bool any = false;
    array_for_each (instr, &function->code) {
        bool is_wide = instr->bit_size == 64 || (instr->num_srcs && function->code.items[instr->src[0]].bit_size == 64);
        if (!is_wide || !(ir_has_trait(instr, IR_TRAIT_ALU) || instr->op == IR_OP_PHI))
            continue;
        if (instr->op != IR_OP_PHI && !cpu_has_scalar_form(instr))
            instr->flags |= IR_DIVERGENT;
        any |= ir_is_divergent(instr);
    }
    return any;
}

static void settle(struct ir_shader *shader)
{
    IR_PASS(shader, ir_opt_dead_code);
    ir_analyze_divergence(shader);
}

void cpu_lower_vector_integers(struct ir_shader *shader)
{
    settle(shader);
    if (mark_wide_vector_work(&shader->main) && IR_PASS(shader, ir_lower_int64, true))
        settle(shader);
    const enum ir_op *scans =
        IR_OPS(IR_OP_BIT_COUNT, IR_OP_FIND_LSB, IR_OP_UFIND_MSB, IR_OP_IFIND_MSB, IR_OP_BITFIELD_REVERSE);
    if (IR_PASS(shader, ir_lower, scans, lower_bit_scan, NULL))
        settle(shader);
}
