/* In VK_NV_mesh_shader the number of mesh workgroups, and of primitives, is an output that any invocation may write
 * and read back. It becomes a word of shared memory, and the operation of VK_EXT_mesh_shader at the end.
 *
 *                                             store_shared 0
 *                                             barrier
 *     store_output n, slot TASK_COUNT   =>    store_shared n
 *                                             barrier
 *                                             launch_mesh_workgroups (load_shared, 1, 1)
 *
 * A mesh shader ends in set_mesh_outputs instead, which therefore comes after its outputs are written. Returns must be
 * lowered already, so that every invocation reaches the end.
 */
#include "compiler/passes/link.h"

static void use_count(struct ir_builder *b, ir_ref count)
{
    const struct ir_shader_info *info = &b->shader->info;
    if (info->stage == IR_STAGE_MESH) {
        ir_set_mesh_outputs(b, ir_imm32(b, info->mesh.max_vertices), count);
    } else {
        ir_ref one = ir_imm32(b, 1);
        ir_launch_mesh_workgroups(b, ir_vec(b, 3, (ir_ref[]){count, one, one}));
    }
}

bool ir_lower_nv_count(struct ir_shader *shader)
{
    if (ir_function_uses(&shader->main, IR_OP_LAUNCH_MESH_WORKGROUPS) ||
        ir_function_uses(&shader->main, IR_OP_SET_MESH_OUTPUTS))
        return false;
    unsigned slot = shader->info.stage == IR_STAGE_MESH ? IR_SLOT_PRIMITIVE_COUNT : IR_SLOT_TASK_COUNT;
    uint32_t offset = align_up(shader->info.shared_size, sizeof(uint32_t));
    shader->info.shared_size = offset + sizeof(uint32_t);

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_ref address = ir_imm32(b, offset);
    ir_store_shared(b, address, ir_imm32(b, 0), sizeof(uint32_t), 0);
    ir_shared_memory_barrier(b);
    ir_for_each (ref, &rewrite.old) {
        const struct ir_instr *instr = ir_rewrite_old(&rewrite, ref);
        if (instr->op == IR_OP_STORE_OUTPUT && instr->io.slot == slot)
            ir_store_shared(b, address, rewrite.map[instr->src[IR_IO_VALUE]], sizeof(uint32_t), 0);
        else if (instr->op == IR_OP_LOAD_OUTPUT && instr->io.slot == slot)
            rewrite.map[ref] = ir_load_shared(b, 1, 32, address, sizeof(uint32_t), 0);
        else
            ir_rewrite_copy(&rewrite, ref);
    }
    ir_shared_memory_barrier(b);
    use_count(b, ir_load_shared(b, 1, 32, address, sizeof(uint32_t), 0));
    ir_rewrite_finish(&rewrite);
    return true;
}
