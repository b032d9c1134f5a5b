/* Makes a task shader a compute shader that fills one entry of the task rings, and gives mesh shaders their way to it:
 *
 *     store_task_payload offset, x          store_global payload ring + entry * size + offset, x
 *     launch_mesh_workgroups count    =>    barrier
 *                                           if this is the first invocation
 *                                               store_global draw ring + entry * 16, (count, ready bit)
 */
#include "amd/compiler/lower.h"

/* An NV draw's first workgroup is in memory, since that of an indirect one is not known sooner. */
static ir_ref first_workgroup(struct ir_builder *b, const struct amd_compile_options *options,
                              const struct amd_mesh_sgprs *sgprs)
{
    if (!sgprs->nv_draws)
        return ir_imm32(b, 0);
    ir_ref draws = amd_address_in(b, options, sgprs->nv_draws);
    ir_ref offset = ir_imul_imm(b, amd_argument(b, sgprs->draw_index), sizeof(struct amd_nv_draw));
    return ir_read_first_invocation(b, ir_load_global(b, 1, 32, draws,
                                                      ir_iadd_imm(b, offset, offsetof(struct amd_nv_draw, first)),
                                                      sizeof(uint32_t), IR_ACCESS_COHERENT));
}

static ir_ref ring_address(struct ir_builder *b, const struct amd_mesh_context *context, uint32_t start, uint32_t size)
{
    ir_ref offset = ir_imul_imm(b, ir_iand_imm(b, context->entry, AMD_TASK_ENTRIES - 1), size);
    ir_ref low = ir_iadd(b, amd_argument(b, context->plan->rings[AMD_RING_TASKS]), ir_iadd_imm(b, offset, start));
    return ir_pack_64(b, low, ir_imm32(b, context->options->address_high));
}

/* An entry is used again and again, so no cache below the L2 may keep it. */
static ir_ref lower_payload(struct ir_builder *b, const struct ir_instr *instr, const struct amd_mesh_context *context)
{
    if (!context->plan->rings[AMD_RING_TASKS])
        return instr->components ? ir_undef(b, instr->components, instr->bit_size) : IR_REMOVE;
    ir_ref payload = ring_address(b, context, AMD_PAYLOAD_RING_OFFSET, AMD_MAX_PAYLOAD_SIZE);
    if (instr->op == IR_OP_LOAD_TASK_PAYLOAD)
        return ir_load_global(b, instr->components, instr->bit_size, payload, instr->src[0], instr->memory.align,
                              IR_ACCESS_COHERENT);
    ir_store_global(b, payload, instr->src[0], instr->src[1], instr->memory.align, IR_ACCESS_COHERENT);
    return IR_REMOVE;
}

ir_ref amd_lower_mesh_common(struct ir_builder *b, const struct ir_instr *instr, const struct amd_mesh_context *context)
{
    if (instr->op == IR_OP_LOAD_TASK_PAYLOAD || instr->op == IR_OP_STORE_TASK_PAYLOAD)
        return lower_payload(b, instr, context);
    switch (instr->op == IR_OP_LOAD_SYSTEM_VALUE ? (int)instr->attr[0] : -1) {
    case IR_SYSTEM_VALUE_WORKGROUP_ID: {
        ir_ref x = ir_iadd(b, context->workgroup[0], first_workgroup(b, context->options, &context->plan->mesh));
        return ir_vec(b, 3, (ir_ref[]){x, context->workgroup[1], context->workgroup[2]});
    }
    case IR_SYSTEM_VALUE_DRAW_INDEX: return amd_argument_or_zero(b, context->plan->mesh.draw_index);

    default: return IR_KEEP;
    }
}

/* The firmware launches mesh workgroups as soon as it sees the ready bit, whose meaning flips on each pass through the
 * ring. So the payload must be in memory first, and the entry is one store. */
static void launch(struct ir_builder *b, ir_ref count, const struct amd_mesh_context *context)
{
    ir_barrier(b, IR_SCOPE_WORKGROUP, IR_SCOPE_DEVICE, IR_SEMANTICS_RELEASE | IR_SEMANTICS_BUFFER | IR_SEMANTICS_IMAGE);
    ir_push_if(b, ir_ieq_imm(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX), 0));
    ir_ref ready =
        ir_iand_imm(b, ir_ushr_imm(b, context->entry, log2_floor(AMD_TASK_ENTRIES)), AMD_SET(DRAW_ENTRY, READY, 1));
    ir_ref entry =
        ir_vec(b, 4, (ir_ref[]){ir_extract(b, count, 0), ir_extract(b, count, 1), ir_extract(b, count, 2), ready});
    ir_store_global(b, ring_address(b, context, AMD_DRAW_RING_OFFSET, sizeof(struct amd_draw_entry)), ir_imm32(b, 0),
                    entry, sizeof(struct amd_draw_entry), IR_ACCESS_COHERENT);
    ir_pop_if(b, 0, NULL);
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *context)
{
    if (instr->op != IR_OP_LAUNCH_MESH_WORKGROUPS)
        return amd_lower_mesh_common(b, instr, context);
    launch(b, instr->src[0], context);
    return IR_REMOVE;
}

bool amd_lower_task(struct ir_shader *shader, const struct amd_compile_options *options,
                    const struct amd_user_data *plan)
{
    if (shader->info.task_payload_size > AMD_MAX_PAYLOAD_SIZE)
        arena_fail(shader->arena, "a task payload has at most %d bytes", AMD_MAX_PAYLOAD_SIZE);
    struct amd_mesh_context context = {options, plan};
    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_ref index = ir_imm32(b, 0);
    for (int axis = 2; axis >= 0; axis--) {
        context.workgroup[axis] = amd_argument(b, AMD_ARGUMENT_WORKGROUP_ID + axis);
        index = ir_iadd(b, ir_imul(b, index, amd_argument(b, plan->grid + axis)), context.workgroup[axis]);
    }
    context.entry = ir_iadd(b, amd_argument(b, plan->mesh.entry), index);
    amd_rewrite_body(&rewrite, lower_instruction, &context);
    ir_rewrite_finish(&rewrite);
    return true;
}
