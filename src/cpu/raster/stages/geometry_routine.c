/* The routine of a geometry shader: one invocation a lane. Outputs go straight to the vertex that is emitted next. */
#include "cpu/raster/stages/routines.h"

struct geometry_lowering {
    const struct cpu_graphics_pipeline *pipeline;
    struct raster_stage_input input;
    ir_ref lane, invocation;
    uint32_t vertex_count, strip_position; /* local variables */
};

static ir_ref load_local(struct ir_builder *b, uint32_t variable)
{
    return ir_load_deref(b, 1, 32, ir_deref_var(b, variable));
}

static void store_local(struct ir_builder *b, uint32_t variable, ir_ref value)
{
    ir_store_deref(b, ir_deref_var(b, variable), value, 1);
}

static uint32_t add_counter(struct ir_builder *b, const char *name)
{
    const struct ir_type *type = ir_vector_type(b->shader->arena, IR_BASE_TYPE_UINT, 32, 1);
    uint32_t variable = ir_shader_add_variable(b->shader, &(struct ir_variable){name, type, IR_MODE_LOCAL});
    store_local(b, variable, ir_imm32(b, 0));
    return variable;
}

/* Stores each lane's word in row number `row` of `rows`. */
static void store_row(struct ir_builder *b, const struct geometry_lowering *lowering, ir_ref rows, ir_ref row,
                      ir_ref word)
{
    ir_ref index = ir_iadd(b, ir_imul_imm(b, row, lowering->pipeline->width), lowering->lane);
    ir_store_global(b, rows, ir_imul_imm(b, index, sizeof(uint32_t)), word, sizeof(uint32_t), 0);
}

static void store_output(struct ir_builder *b, const struct ir_instr *instr, const struct geometry_lowering *lowering)
{
    const struct raster_layout *layout = &lowering->pipeline->last_layout;
    ir_ref row = raster_find_row(b, lowering->input.shader, instr, layout);
    if (!row)
        return;
    row = ir_iadd(b, ir_imul_imm(b, load_local(b, lowering->vertex_count), layout->row_count), row);
    ir_ref word = raster_stored_word(b, lowering->input.shader, instr, layout);
    store_row(b, lowering, raster_call_member(b, struct raster_geometry_call, blocks), row, word);
}

/* A shader with several streams emits points, so the streams can share their counters. */
static void emit_vertex(struct ir_builder *b, const struct geometry_lowering *lowering, uint32_t stream)
{
    ir_ref count = load_local(b, lowering->vertex_count), position = load_local(b, lowering->strip_position);
    store_row(b, lowering, raster_call_member(b, struct raster_geometry_call, strip_positions), count, position);
    const struct raster_layout *layout = &lowering->pipeline->last_layout;
    if (layout->rows[RASTER_SLOT_STREAM][0] != RASTER_NO_ROW) {
        ir_ref row = ir_iadd_imm(b, ir_imul_imm(b, count, layout->row_count), layout->rows[RASTER_SLOT_STREAM][0]);
        store_row(b, lowering, raster_call_member(b, struct raster_geometry_call, blocks), row, ir_imm32(b, stream));
    }
    ir_ref limit = ir_imm32(b, lowering->pipeline->stages->geometry.max_vertices);
    store_local(b, lowering->vertex_count, ir_umin(b, ir_iadd_imm(b, count, 1), limit));
    store_local(b, lowering->strip_position, ir_iadd_imm(b, position, 1));
}

static ir_ref lower_geometry(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct geometry_lowering *lowering = data;
    switch (instr->op) {
    case IR_OP_STORE_OUTPUT: store_output(b, instr, lowering); return IR_REMOVE;
    case IR_OP_EMIT_VERTEX: emit_vertex(b, lowering, instr->attr[0]); return IR_REMOVE;
    case IR_OP_END_PRIMITIVE:
        if (lowering->pipeline->stream_mask & BIT(instr->attr[0]))
            store_local(b, lowering->strip_position, ir_imm32(b, 0));
        return IR_REMOVE;
    default:
        if (instr->op == IR_OP_LOAD_SYSTEM_VALUE && instr->attr[0] == IR_SYSTEM_VALUE_INVOCATION_ID)
            return lowering->invocation;
        return raster_lower_stage_input(b, instr, &lowering->input);
    }
}

struct ir_shader *raster_build_geometry(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader,
                                        const struct raster_layout *inputs)
{
    struct ir_builder builder, *b = &builder;
    raster_begin_stage(b, shader, pipeline->width);
    struct geometry_lowering lowering = {pipeline, {shader, inputs, pipeline->width}};
    lowering.lane = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
    ir_ref index = ir_iadd(b, raster_call_member(b, struct raster_geometry_call, first), lowering.lane);
    ir_ref invocations = ir_imm32(b, pipeline->stages->geometry.invocations);
    lowering.input.mesh = raster_call_member(b, struct raster_geometry_call, primitives);
    lowering.input.primitive = ir_udiv(b, index, invocations);
    lowering.invocation = ir_umod(b, index, invocations);

    ir_push_if(b, ir_ult(b, index, raster_call_member(b, struct raster_geometry_call, end)));
    lowering.vertex_count = add_counter(b, "vertex_count");
    lowering.strip_position = add_counter(b, "strip_position");
    ir_embed(b, shader, lower_geometry, &lowering);
    ir_ref offset = ir_imul_imm(b, lowering.lane, sizeof(uint32_t));
    offset = ir_iadd_imm(b, offset, offsetof(struct raster_geometry_call, vertex_counts));
    ir_ref count = load_local(b, lowering.vertex_count);
    ir_store_global(b, ir_load_argument(b, 1, 64, RASTER_ARGUMENT_CALL), offset, count, sizeof(uint32_t), 0);
    ir_pop_if(b, 0, NULL);
    ir_builder_finish(b);
    return b->shader;
}
