/* Makes every path through a task shader end in exactly one launch. The first pass appends a launch of no groups. The
 * second makes each launch end the invocation, and drops what follows it.
 *
 *     if c                      if c                        if c
 *         launch n                  launch n                    launch n
 *         store x        =>         store x          =>         halt
 *     end_if                    end_if                      end_if
 *                               launch (0, 0, 0)            launch (0, 0, 0)
 */
#include "compiler/passes/link.h"

bool ir_append_empty_launch(struct ir_shader *shader)
{
    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old)
        ir_rewrite_copy(&rewrite, ref);
    ir_launch_mesh_workgroups(&rewrite.b, ir_splat(&rewrite.b, ir_imm32(&rewrite.b, 0), 3));
    ir_rewrite_finish(&rewrite);
    return true;
}

bool ir_halt_after_launch(struct ir_shader *shader)
{
    bool found = false;
    for (ir_ref ref = 1; ref + 1 < shader->main.code.count; ref++)
        found |= shader->main.code.items[ref].op == IR_OP_LAUNCH_MESH_WORKGROUPS;
    if (!found)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        ir_rewrite_copy(&rewrite, ref);
        if (ir_rewrite_old(&rewrite, ref)->op == IR_OP_LAUNCH_MESH_WORKGROUPS && ref + 1 < rewrite.old.code.count)
            ir_halt(&rewrite.b);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
