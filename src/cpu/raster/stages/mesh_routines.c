/* The routines of task and mesh shaders: workgroups, as in a dispatch, with the payload and the outputs in memory. */
#include "cpu/compiler/interleave.h"
#include "cpu/raster/stages/routines.h"

static ir_ref lower_payload(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref task = raster_call_member(b, struct raster_mesh_call, task);
    ir_ref offset = ir_iadd_imm(b, instr->src[0], offsetof(struct raster_task_record, payload));
    uint32_t align = MIN(instr->memory.align, _Alignof(struct raster_task_record)), access = instr->memory.access;
    if (instr->op == IR_OP_TASK_PAYLOAD_ATOMIC)
        return ir_global_atomic(b, task, offset, instr->src[1], instr->src[2], align, access, instr->memory.atomic);
    if (instr->op == IR_OP_STORE_TASK_PAYLOAD) {
        ir_store_global(b, task, offset, instr->src[1], align, access);
        return IR_REMOVE;
    }
    if (b->shader->info.stage == IR_STAGE_MESH)
        access |= IR_ACCESS_CONSTANT;
    return ir_load_global(b, instr->components, instr->bit_size, task, offset, align, access);
}

/* The first invocation's counts are the ones that matter. */
static ir_ref store_counts(struct ir_builder *b, ir_ref pointer, size_t offset, ir_ref counts)
{
    ir_push_if(b, ir_ieq_imm(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX), 0));
    ir_store_global(b, pointer, ir_imm32(b, offset), counts, sizeof(uint32_t), 0);
    ir_pop_if(b, 0, NULL);
    return IR_REMOVE;
}

/* The indices of a primitive are neighbours, so that their stores merge. */
static ir_ref lower_index(struct ir_builder *b, const struct ir_instr *instr,
                          const struct cpu_graphics_pipeline *pipeline)
{
    unsigned corners = pipeline->output_corners;
    ir_ref indices = raster_call_member(b, struct raster_mesh_call, indices);
    ir_ref primitive = ir_umin(b, instr->src[IR_IO_VERTEX], ir_imm32(b, pipeline->stages->mesh.max_primitives));
    ir_ref offset = ir_iadd_imm(b, ir_imul_imm(b, primitive, corners * sizeof(uint32_t)),
                                MIN(instr->io.component, corners - 1) * sizeof(uint32_t));
    if (instr->op == IR_OP_LOAD_OUTPUT)
        return ir_u2u(b, instr->bit_size, ir_load_global(b, 1, 32, indices, offset, sizeof(uint32_t), 0));
    ir_store_global(b, indices, offset, ir_u2u(b, 32, instr->src[IR_IO_VALUE]), sizeof(uint32_t), 0);
    return IR_REMOVE;
}

static ir_ref lower_output(struct ir_builder *b, const struct ir_instr *instr,
                           const struct cpu_graphics_pipeline *pipeline)
{
    const struct raster_mesh_stage *stage = &pipeline->stages->mesh;
    ir_ref item = instr->src[IR_IO_VERTEX];
    if (!item || instr->io.slot >= IR_SLOT_PATCH)
        return IR_REMOVE;
    if (instr->io.slot == IR_SLOT_PRIMITIVE_INDICES)
        return lower_index(b, instr, pipeline);

    bool per_primitive = b->shader->info.per_primitive_outputs & BIT64(instr->io.slot);
    const struct raster_layout *layout = per_primitive ? &pipeline->primitive_layout : &pipeline->last_layout;
    ir_ref row = raster_find_row(b, b->shader, instr, layout);
    if (!row)
        return IR_REMOVE;
    ir_ref planes = per_primitive ? raster_call_member(b, struct raster_mesh_call, primitives)
                                  : raster_call_member(b, struct raster_mesh_call, vertices);
    ir_ref plane = ir_imul_imm(b, row, per_primitive ? stage->primitive_plane : stage->vertex_plane);
    ir_ref offset = ir_imul_imm(b, ir_iadd(b, item, plane), sizeof(uint32_t));

    /* A mask keeps a vector store what it is; clamping the index would not. */
    ir_ref exists = ir_ult(b, item, ir_imm32(b, per_primitive ? stage->max_primitives : stage->max_vertices));
    if (instr->op == IR_OP_LOAD_OUTPUT) {
        ir_ref word = ir_load_masked(b, 1, 32, planes, offset, exists, sizeof(uint32_t), 0);
        return raster_loaded_value(b, b->shader, instr, layout, word);
    }
    ir_store_masked(b, planes, offset, exists, raster_stored_word(b, b->shader, instr, layout), sizeof(uint32_t), 0);
    return IR_REMOVE;
}

static ir_ref lower_mesh(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    switch (instr->op) {
    case IR_OP_LOAD_TASK_PAYLOAD:
    case IR_OP_STORE_TASK_PAYLOAD:
    case IR_OP_TASK_PAYLOAD_ATOMIC: return lower_payload(b, instr);
    case IR_OP_LOAD_OUTPUT:
    case IR_OP_STORE_OUTPUT: return lower_output(b, instr, data);
    case IR_OP_LAUNCH_MESH_WORKGROUPS:
        return store_counts(b, raster_call_member(b, struct raster_mesh_call, task),
                            offsetof(struct raster_task_record, groups), instr->src[0]);
    case IR_OP_SET_MESH_OUTPUTS: {
        ir_ref counts = ir_vec(b, 2, instr->src);
        return store_counts(b, ir_load_argument(b, 1, 64, RASTER_ARGUMENT_CALL),
                            offsetof(struct raster_mesh_call, counts), counts);
    }
    case IR_OP_BARRIER: return raster_lower_stage_barrier(b, instr);
    case IR_OP_LOAD_SYSTEM_VALUE:
        if (instr->attr[0] == IR_SYSTEM_VALUE_VIEW_INDEX)
            return raster_call_member(b, struct raster_mesh_call, view);
        if (instr->attr[0] == IR_SYSTEM_VALUE_DRAW_INDEX)
            return raster_call_member(b, struct raster_mesh_call, draw_index);
        return IR_KEEP;
    default: return IR_KEEP;
    }
}

struct ir_shader *raster_build_mesh(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader)
{
    ir_lower(shader, NULL, lower_mesh, (void *)pipeline);
    ir_gather_info(shader);
    return cpu_wrap_workgroups(shader, &(struct cpu_inliner){0});
}
