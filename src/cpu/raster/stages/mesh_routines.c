/* The routines of task and mesh shaders: workgroups, as in a dispatch, with the payload and the outputs in memory. */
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
static ir_ref store_counts(struct ir_builder *b, ir_ref pointer, ir_ref counts)
{
    ir_push_if(b, ir_ieq_imm(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX), 0));
    ir_store_global(b, pointer, ir_imm32(b, 0), counts, sizeof(uint32_t), 0);
    ir_pop_if(b, 0, NULL);
    return IR_REMOVE;
}

/* Where the words of one output are. */
struct output_array {
    const struct raster_layout *layout;
    ir_ref offset; /* IR_NONE if nothing needs the output */
    uint32_t stride, length;
};

static struct output_array find_output(struct ir_builder *b, const struct ir_instr *instr,
                                       const struct cpu_graphics_pipeline *pipeline)
{
    const struct raster_mesh_stage *stage = &pipeline->stages->mesh;
    if (!instr->src[IR_IO_VERTEX] || instr->io.slot >= IR_SLOT_PATCH)
        return (struct output_array){0};
    if (instr->io.slot == IR_SLOT_PRIMITIVE_INDICES) {
        unsigned corner = MIN(instr->io.component, pipeline->output_corners - 1u);
        return (struct output_array){&pipeline->primitive_layout,
                                     ir_imm32(b, stage->indices_offset + corner * sizeof(uint32_t)),
                                     pipeline->output_corners * sizeof(uint32_t), stage->max_primitives};
    }

    bool per_primitive = b->shader->info.per_primitive_outputs & BIT64(instr->io.slot);
    struct output_array array = {per_primitive ? &pipeline->primitive_layout : &pipeline->last_layout, IR_NONE,
                                 sizeof(uint32_t), per_primitive ? stage->max_primitives : stage->max_vertices};
    ir_ref row = raster_find_row(b, b->shader, instr, array.layout);
    if (row) {
        uint32_t plane_size = (per_primitive ? stage->primitive_plane : stage->vertex_plane) * sizeof(uint32_t);
        array.offset = ir_iadd_imm(b, ir_imul_imm(b, row, plane_size),
                                   per_primitive ? stage->primitive_offset : stage->vertex_offset);
    }
    return array;
}

static ir_ref lower_output(struct ir_builder *b, const struct ir_instr *instr,
                           const struct cpu_graphics_pipeline *pipeline)
{
    struct output_array array = find_output(b, instr, pipeline);
    if (!array.offset)
        return IR_REMOVE;
    ir_ref item = instr->src[IR_IO_VERTEX], exists = ir_ult(b, item, ir_imm32(b, array.length));
    ir_ref output = raster_call_member(b, struct raster_mesh_call, output);
    ir_ref offset = ir_iadd(b, ir_imul_imm(b, item, array.stride), array.offset);
    if (instr->op == IR_OP_LOAD_OUTPUT) {
        ir_ref word = ir_load_masked(b, 1, 32, output, offset, exists, sizeof(uint32_t), 0);
        return raster_loaded_value(b, b->shader, instr, array.layout, word);
    }
    ir_ref word = raster_stored_word(b, b->shader, instr, array.layout);
    ir_store_masked(b, output, offset, exists, word, sizeof(uint32_t), 0);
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
        return store_counts(b, raster_call_member(b, struct raster_mesh_call, task), instr->src[0]);
    case IR_OP_SET_MESH_OUTPUTS: {
        ir_ref counts = ir_vec(b, 2, instr->src);
        return store_counts(b, raster_call_member(b, struct raster_mesh_call, output), counts);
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
    return cpu_wrap_workgroups(shader);
}
