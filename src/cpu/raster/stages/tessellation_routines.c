/* The routines of the two tessellation shaders. A control workgroup takes as many small patches as fit in a subgroup.
 * An evaluation routine runs through the points of one patch, so that all of its inputs are uniform. */
#include "cpu/compiler/interleave.h"
#include "cpu/raster/stages/routines.h"

enum { SLOT_BYTES = IR_SLOT_WORDS * sizeof(uint32_t), LEVEL_SLOTS = 2 };

struct control_lowering {
    const struct raster_tessellation *tessellation;
    struct raster_stage_input input;
    ir_ref records, record, invocation;
};

struct eval_lowering {
    const struct raster_tessellation *tessellation;
    const struct ir_shader *shader;
    unsigned width;
    ir_ref first; /* point of this vector */
};

/* Where in a patch's record an I/O operation goes, or IR_NONE. The slots of an indexed array are all in the record. */
static ir_ref record_offset(struct ir_builder *b, const struct raster_tessellation *tessellation,
                            const struct ir_instr *instr)
{
    const struct raster_patch_layout *layout = &tessellation->patch;
    unsigned slot = instr->io.slot, offset = instr->io.component * sizeof(uint32_t);
    ir_ref result = ir_imm32(b, 0);
    if (slot == IR_SLOT_TESS_LEVEL_OUTER || slot == IR_SLOT_TESS_LEVEL_INNER) {
        offset += (slot - IR_SLOT_TESS_LEVEL_OUTER) * SLOT_BYTES;
    } else if (slot >= IR_SLOT_PATCH && layout->patch_slots & BIT(slot - IR_SLOT_PATCH)) {
        offset += (LEVEL_SLOTS + bit_count(layout->patch_slots & bit_mask(slot - IR_SLOT_PATCH))) * SLOT_BYTES;
    } else if (slot < IR_SLOT_PATCH && layout->point_slots & BIT64(slot) && instr->src[IR_IO_VERTEX]) {
        offset += layout->first_point + bit_count(layout->point_slots & bit_mask(slot)) * SLOT_BYTES;
        ir_ref point = ir_umin(b, instr->src[IR_IO_VERTEX], ir_imm32(b, tessellation->control_points - 1));
        result = ir_imul_imm(b, point, layout->point_size);
    } else {
        return IR_NONE;
    }
    if (instr->src[IR_IO_OFFSET])
        result = ir_iadd(b, result, ir_imul_imm(b, instr->src[IR_IO_OFFSET], SLOT_BYTES));
    return ir_iadd_imm(b, result, offset);
}

static ir_ref lower_control_output(struct ir_builder *b, const struct ir_instr *instr,
                                   const struct control_lowering *lowering)
{
    ir_ref offset = record_offset(b, lowering->tessellation, instr);
    if (!offset)
        return IR_REMOVE;
    offset = ir_iadd(b, lowering->record, offset);
    if (instr->op == IR_OP_LOAD_OUTPUT)
        return ir_u2u(b, instr->bit_size, ir_load_global(b, 1, 32, lowering->records, offset, sizeof(uint32_t), 0));
    ir_store_global(b, lowering->records, offset, ir_u2u(b, 32, instr->src[IR_IO_VALUE]), sizeof(uint32_t), 0);
    return IR_REMOVE;
}

static ir_ref lower_control(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct control_lowering *lowering = data;
    if (instr->op == IR_OP_LOAD_OUTPUT || instr->op == IR_OP_STORE_OUTPUT)
        return lower_control_output(b, instr, lowering);
    if (instr->op == IR_OP_BARRIER)
        return raster_lower_stage_barrier(b, instr);
    if (instr->op == IR_OP_LOAD_SYSTEM_VALUE && instr->attr[0] == IR_SYSTEM_VALUE_INVOCATION_ID)
        return lowering->invocation;
    return raster_lower_stage_input(b, instr, &lowering->input);
}

struct ir_shader *raster_build_control(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader)
{
    const struct raster_tessellation *tessellation = &pipeline->stages->tessellation;
    struct ir_builder builder, *b = &builder;
    raster_begin_stage(b, shader, 0);
    uint16_t *size = b->shader->info.workgroup_size;
    size[0] = tessellation->control_points;
    size[1] = tessellation->patches_per_group;
    size[2] = 1;

    ir_ref local = ir_load_system_value(b, 3, 32, IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID);
    ir_ref group = ir_extract(b, ir_load_system_value(b, 3, 32, IR_SYSTEM_VALUE_WORKGROUP_ID), 0);
    ir_ref patch = size[1] > 1 ? ir_iadd(b, ir_imul_imm(b, group, size[1]), ir_extract(b, local, 1)) : group;
    struct control_lowering lowering = {
        .tessellation = tessellation,
        .input = {shader, &pipeline->vertex_layout, pipeline->width},
        .invocation = ir_extract(b, local, 0),
    };
    lowering.input.mesh = raster_call_member(b, struct raster_control_call, patches);
    lowering.input.primitive = ir_iadd(b, raster_call_member(b, struct raster_control_call, first), patch);
    lowering.records = raster_call_member(b, struct raster_control_call, records);
    lowering.record = ir_imul_imm(b, patch, tessellation->patch.size);

    /* A workgroup of several patches is one vector, so it does not matter that only some of them reach a barrier. */
    ir_ref count = raster_call_member(b, struct raster_control_call, count);
    ir_push_if(b, size[1] > 1 ? ir_ult(b, patch, count) : ir_imm_bool(b, true));
    ir_embed(b, shader, lower_control, &lowering);
    ir_pop_if(b, 0, NULL);
    ir_builder_finish(b);
    ir_gather_info(b->shader);
    return cpu_wrap_workgroups(b->shader, &(struct cpu_inliner){0});
}

static ir_ref load_coordinate(struct ir_builder *b, const struct eval_lowering *lowering, size_t array)
{
    ir_ref offset = ir_iadd_imm(b, ir_imul_imm(b, lowering->first, sizeof(float)), array);
    return ir_load_lanes(b, 32, raster_call_member(b, struct raster_eval_call, points), offset, sizeof(float),
                         IR_ACCESS_CONSTANT, 0, 0);
}

static ir_ref load_tess_coord(struct ir_builder *b, const struct eval_lowering *lowering, unsigned components)
{
    ir_ref coord[3];
    coord[0] = load_coordinate(b, lowering, offsetof(struct tess_patch, u));
    coord[1] = load_coordinate(b, lowering, offsetof(struct tess_patch, v));
    coord[2] = ir_immf(b, 0);
    if (lowering->tessellation->mode.domain == TESS_TRIANGLES) {
        /* A rule that cancelled terms of this against the shader's would open cracks between patches. */
        uint16_t flags = b->flags;
        b->flags |= IR_EXACT;
        coord[2] = ir_fsub(b, ir_fsub(b, ir_immf(b, 1), coord[0]), coord[1]);
        b->flags = flags;
    }
    return ir_vec(b, components, coord);
}

static ir_ref lower_eval_system_value(struct ir_builder *b, const struct ir_instr *instr,
                                      const struct eval_lowering *lowering)
{
    switch (instr->attr[0]) {
    case IR_SYSTEM_VALUE_TESS_COORD: return load_tess_coord(b, lowering, instr->components);
    case IR_SYSTEM_VALUE_PATCH_VERTICES: return ir_imm32(b, lowering->tessellation->control_points);
    case IR_SYSTEM_VALUE_PRIMITIVE_ID: return raster_call_member(b, struct raster_eval_call, id);
    case IR_SYSTEM_VALUE_VIEW_INDEX: return raster_call_member(b, struct raster_eval_call, view);
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(b, CPU_SUBGROUP_SIZE);
    default: return IR_KEEP;
    }
}

static ir_ref lower_eval(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct eval_lowering *lowering = data;
    if (instr->op == IR_OP_LOAD_SYSTEM_VALUE)
        return lower_eval_system_value(b, instr, lowering);
    if (instr->op == IR_OP_LOAD_INPUT) {
        ir_ref offset = record_offset(b, lowering->tessellation, instr);
        if (!offset)
            return ir_imm(b, instr->bit_size, 0);
        ir_ref record = raster_call_member(b, struct raster_eval_call, record);
        return ir_u2u(b, instr->bit_size,
                      ir_load_global(b, 1, 32, record, offset, sizeof(uint32_t), IR_ACCESS_CONSTANT));
    }
    if (instr->op != IR_OP_STORE_OUTPUT)
        return IR_KEEP;

    const struct raster_layout *layout = &lowering->tessellation->eval_layout;
    ir_ref row = raster_find_row(b, lowering->shader, instr, layout);
    if (row) {
        ir_ref block = ir_imul_imm(b, lowering->first, layout->row_count * sizeof(uint32_t));
        ir_ref offset = ir_iadd(b, block, ir_imul_imm(b, row, lowering->width * sizeof(uint32_t)));
        ir_ref word = raster_stored_word(b, lowering->shader, instr, layout);
        ir_store_lanes(b, raster_call_member(b, struct raster_eval_call, blocks), offset, word, IR_NONE,
                       sizeof(uint32_t), 0, 0, 0);
    }
    return IR_REMOVE;
}

struct ir_shader *raster_build_eval(const struct cpu_graphics_pipeline *pipeline, struct ir_shader *shader)
{
    struct ir_builder builder, *b = &builder;
    raster_begin_stage(b, shader, pipeline->width);
    struct eval_lowering lowering = {&pipeline->stages->tessellation, shader, pipeline->width, ir_imm32(b, 0)};
    ir_ref count =
        raster_member(b, raster_call_member(b, struct raster_eval_call, points), struct tess_patch, point_count);
    ir_ref lane = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);

    ir_push_loop(b, 1, &lowering.first);
    ir_break_if(b, ir_uge(b, lowering.first, count), 0, NULL);
    ir_push_if(b, ir_ult(b, ir_iadd(b, lowering.first, lane), count));
    ir_embed(b, shader, lower_eval, &lowering);
    ir_pop_if(b, 0, NULL);
    ir_ref next = ir_iadd_imm(b, lowering.first, pipeline->width);
    ir_pop_loop(b, 1, &next, NULL);
    ir_builder_finish(b);
    return b->shader;
}
