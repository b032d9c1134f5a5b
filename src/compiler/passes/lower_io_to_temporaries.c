/* Makes each output a variable of the shader's own, which is copied out at the end, or before each vertex is emitted.
 * Reading an output back, writing it twice and indexing it then cost what they do with any variable.
 *
 *     if c                          if c
 *         store output, x               store temporary, x
 *     end_if                        end_if
 *                                   store output, load temporary
 *
 * Not where invocations share their outputs. Inputs never change, so the linker reads them in place. */
#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

struct outputs {
    uint32_t first, count;
    uint32_t *temporaries;
};

static void copy_out(struct ir_builder *b, const struct outputs *outputs)
{
    for (uint32_t i = 0; i < outputs->count; i++) {
        ir_ref output = ir_deref_var(b, outputs->first + i);
        ir_expand_copy(b, output, ir_deref_var(b, outputs->temporaries[i]), false);
    }
}

bool ir_lower_io_to_temporaries(struct ir_shader *shader)
{
    enum ir_stage stage = shader->info.stage;
    if (stage == IR_STAGE_TESS_CONTROL || stage == IR_STAGE_TASK || stage == IR_STAGE_MESH)
        return false;

    /* The old variable becomes the temporary, so its derefs stay as they are. */
    ir_scratch_reset(shader);
    struct outputs outputs = {shader->variables.count, 0, ir_scratch_new(shader, uint32_t, shader->variables.count)};
    for (uint32_t i = 0; i < outputs.first; i++) {
        struct ir_variable output = shader->variables.items[i];
        if (output.mode != IR_MODE_OUTPUT)
            continue;
        shader->variables.items[i] = (struct ir_variable){output.name, output.type, IR_MODE_GLOBAL};
        ir_shader_add_variable(shader, &output);
        outputs.temporaries[outputs.count++] = i;
    }
    if (!outputs.count)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        if (ir_rewrite_old(&rewrite, ref)->op == IR_OP_EMIT_VERTEX)
            copy_out(&rewrite.b, &outputs);
        ir_rewrite_copy(&rewrite, ref);
    }
    if (stage != IR_STAGE_GEOMETRY)
        copy_out(&rewrite.b, &outputs);
    ir_rewrite_finish(&rewrite);
    return true;
}
