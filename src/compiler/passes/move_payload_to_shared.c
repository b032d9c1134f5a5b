/* Keeps a task shader's payload in shared memory, behind the shader's own, for a target whose payload takes no atomics
 * or narrow accesses. All invocations copy it out before a launch. With 32 bytes of shared memory:
 *
 *     task_payload_atomic 4, x            shared_atomic 36, x
 *                                         barrier
 *                                   =>    for (at = 16 * local_index; at < payload size; at += 16 * invocations)
 *                                             store_task_payload at, (load_shared 32 + at)
 *     launch_mesh_workgroups n            launch_mesh_workgroups n
 */
#include "compiler/passes/link.h"

enum { VECTOR_BYTES = 16, WORD_BYTES = 4 };

bool ir_payload_access_is_special(const struct ir_shader *shader)
{
    const struct ir_function *function = &shader->main;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if (instr->op == IR_OP_TASK_PAYLOAD_ATOMIC || (instr->op == IR_OP_LOAD_TASK_PAYLOAD && instr->bit_size < 32) ||
            (instr->op == IR_OP_STORE_TASK_PAYLOAD && function->code.items[instr->src[1]].bit_size < 32))
            return true;
    }
    return false;
}

/* Copies the bytes in [start, end) in pieces of `piece` bytes. */
static void copy_range(struct ir_builder *b, uint32_t base, uint32_t start, uint32_t end, unsigned piece)
{
    if (start == end)
        return;
    ir_ref index = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
    ir_ref offset = ir_iadd_imm(b, ir_imul_imm(b, index, piece), start);
    unsigned step = ir_workgroup_invocations(&b->shader->info) * piece;
    bool loops = end - start > step;
    if (loops) {
        ir_push_loop(b, 1, &offset);
        ir_break_if(b, ir_uge(b, offset, ir_imm32(b, end)), 0, NULL);
    } else {
        ir_push_if(b, ir_ult(b, offset, ir_imm32(b, end)));
    }
    ir_ref value = ir_load_shared(b, piece / WORD_BYTES, 32, ir_iadd_imm(b, offset, base), piece, 0);
    ir_store_task_payload(b, offset, value, piece, 0);
    if (loops) {
        offset = ir_iadd_imm(b, offset, step);
        ir_pop_loop(b, 1, &offset, NULL);
    } else {
        ir_pop_if(b, 0, NULL);
    }
}

static bool launches_nothing(const struct ir_builder *b, ir_ref count)
{
    const struct ir_instr *instr = ir_get(b, count);
    if (instr->op == IR_OP_VEC)
        instr = ir_get(b, instr->src[0]);
    return instr->op == IR_OP_LOAD_CONST && !ir_const_component(instr, 0);
}

static ir_ref move_access(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    uint32_t base = *(const uint32_t *)data, size = b->shader->info.task_payload_size;
    if (instr->op == IR_OP_LAUNCH_MESH_WORKGROUPS) {
        if (launches_nothing(b, instr->src[0]))
            return IR_KEEP;
        ir_shared_memory_barrier(b);
        copy_range(b, base, 0, size / VECTOR_BYTES * VECTOR_BYTES, VECTOR_BYTES);
        copy_range(b, base, size / VECTOR_BYTES * VECTOR_BYTES, size, WORD_BYTES);
        ir_launch_mesh_workgroups(b, instr->src[0]);
        return IR_REMOVE;
    }
    if (instr->op == IR_OP_BARRIER) {
        /* What ordered the payload must now order shared memory. */
        if (!instr->barrier.semantics || instr->barrier.semantics & IR_SEMANTICS_SHARED)
            return IR_KEEP;
        ir_barrier(b, instr->barrier.execution, instr->barrier.memory, instr->barrier.semantics | IR_SEMANTICS_SHARED);
        return IR_REMOVE;
    }

    ir_ref offset = ir_iadd_imm(b, instr->src[0], base);
    uint32_t align = MIN(instr->memory.align, VECTOR_BYTES), access = instr->memory.access;
    if (instr->op == IR_OP_LOAD_TASK_PAYLOAD)
        return ir_load_shared(b, instr->components, instr->bit_size, offset, align, access);
    if (instr->op == IR_OP_TASK_PAYLOAD_ATOMIC)
        return ir_shared_atomic(b, offset, instr->src[1], instr->src[2], align, access, instr->memory.atomic);
    ir_store_shared(b, offset, instr->src[1], align, access);
    return IR_REMOVE;
}

bool ir_move_payload_to_shared(struct ir_shader *shader)
{
    struct ir_shader_info *info = &shader->info;
    if (!info->task_payload_size)
        return false;
    uint32_t base = align_up(info->shared_size, VECTOR_BYTES);
    info->task_payload_size = align_up(info->task_payload_size, WORD_BYTES);
    info->shared_size = base + info->task_payload_size;
    ir_lower(shader,
             IR_OPS(IR_OP_LOAD_TASK_PAYLOAD, IR_OP_STORE_TASK_PAYLOAD, IR_OP_TASK_PAYLOAD_ATOMIC, IR_OP_BARRIER,
                    IR_OP_LAUNCH_MESH_WORKGROUPS),
             move_access, &base);
    return true;
}
