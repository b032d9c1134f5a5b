/* The order of the optimiser's passes. */
#include "compiler/passes/opt.h"

#include "compiler/ir/pass.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"
#include "scoria/compiler.h"

static void rebuild(struct ir_shader *shader)
{
    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_rewrite_copy_range(&rewrite, 1, rewrite.old.code.count);
    ir_rewrite_finish(&rewrite);
}

bool ir_opt_algebra(struct ir_shader *shader)
{
    if (shader->main.simplified)
        return false;
    rebuild(shader);
    return true;
}

bool ir_lower_to_scalar(struct ir_shader *shader)
{
    if (shader->scalar)
        return false;
    shader->scalar = true;
    rebuild(shader);
    return true;
}

/* Each analysis wants code without dead parts. */
#define RUN_AND_SWEEP(shader, pass) sweep_after(shader, IR_OPTIONAL_PASS(shader, pass))

static bool sweep_after(struct ir_shader *shader, bool progress)
{
    if (progress)
        IR_OPTIONAL_PASS(shader, ir_opt_dead_code);
    return progress;
}

/* Unrolling a loop can reveal how often an inner one turns. */
enum { MAX_UNROLL_ROUNDS = 3 };

static bool optimize_control_flow(struct ir_shader *shader)
{
    bool progress = RUN_AND_SWEEP(shader, ir_opt_if);
    for (unsigned round = 0; round < MAX_UNROLL_ROUNDS && RUN_AND_SWEEP(shader, ir_opt_loops); round++) {
        RUN_AND_SWEEP(shader, ir_opt_if);
        progress = true;
    }
    return progress;
}

bool ir_optimize(struct ir_shader *shader)
{
    if (shader->main.optimized)
        return false;
    bool progress = IR_OPTIONAL_PASS(shader, ir_opt_algebra);
    progress |= IR_OPTIONAL_PASS(shader, ir_opt_dead_code);
    progress |= optimize_control_flow(shader);
    progress |= RUN_AND_SWEEP(shader, ir_opt_offsets);
    progress |= RUN_AND_SWEEP(shader, ir_opt_redundant_loads);
    progress |= RUN_AND_SWEEP(shader, ir_opt_merge_access);
    progress |= RUN_AND_SWEEP(shader, ir_opt_motion);
    shader->main.optimized = true;
    return progress;
}

void compiler_finish(struct ir_shader *shader)
{
    IR_PASS(shader, ir_lower_variables_to_ssa);
    if (ir_has_locals(shader))
        compiler_lower_locals(shader);
    IR_PASS(shader, ir_lower_to_scalar);
    IR_PASS(shader, ir_lower_bit_size);
    IR_PASS(shader, ir_lower_alu);
    IR_OPTIONAL_PASS(shader, ir_opt_reciprocals);
    ir_optimize(shader);
    if (RUN_AND_SWEEP(shader, ir_opt_rotate_loops))
        RUN_AND_SWEEP(shader, ir_opt_motion);
    IR_OPTIONAL_PASS(shader, ir_opt_fuse_ffma);
    IR_PASS(shader, ir_opt_dead_code);
}
