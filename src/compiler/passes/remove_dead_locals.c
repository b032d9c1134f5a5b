/* Removes the local variables that nothing reads, with what writes them.
 *
 *     variable v local [4]float32
 *     store v[i], x                    ->    (nothing)
 */
#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

/* The deref that the instruction is or writes, or IR_NONE. */
static ir_ref named_deref(const struct ir_instr *instr, ir_ref ref)
{
    if (instr->op == IR_OP_STORE_DEREF || instr->op == IR_OP_COPY_DEREF)
        return instr->src[0];
    return ir_is_deref(instr) ? ref : IR_NONE;
}

bool ir_remove_dead_locals(struct ir_shader *shader)
{
    if (!ir_has_locals(shader))
        return false;
    ir_scratch_reset(shader);
    struct ir_function *function = &shader->main;
    bool *is_read = ir_scratch_new(shader, bool, shader->variables.count), progress = false;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if (instr->op == IR_OP_LOAD_DEREF || instr->op == IR_OP_COPY_DEREF)
            is_read[ir_deref_root(function, instr->src[instr->num_srcs - 1])] = true;
    }
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        if (ir_is_local(shader, i) && !is_read[i]) {
            shader->variables.items[i].mode = IR_MODE_REMOVED;
            progress = true;
        }
    }
    if (!progress)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, function);
    ir_for_each (ref, &rewrite.old) {
        ir_ref deref = named_deref(ir_rewrite_old(&rewrite, ref), ref);
        if (!deref || ir_deref_variable(shader, &rewrite.old, deref)->mode != IR_MODE_REMOVED)
            ir_rewrite_copy(&rewrite, ref);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
