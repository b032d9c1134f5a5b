/* What the routines of the optional stages share. */
#include "cpu/raster/stages/routines.h"

void raster_begin_stage(struct ir_builder *b, const struct ir_shader *shader, unsigned width)
{
    struct ir_shader *routine = ir_shader_create(shader->arena, shader->target, shader->info.stage, shader->info.name);
    routine->info = shader->info;
    routine->info.subgroup_size = width;
    routine->scalar = true;
    ir_builder_init(b, routine, &routine->main);
}

ir_ref raster_load_member(struct ir_builder *b, ir_ref pointer, size_t offset, size_t size)
{
    return ir_load_global(b, 1, 8 * size, pointer, ir_imm32(b, offset), size, IR_ACCESS_CONSTANT);
}

/* Whether the rasteriser interpolates the word, and so needs a narrow float widened rather than its bits. */
static bool is_interpolated(const struct ir_shader *shader, const struct ir_instr *instr,
                            const struct raster_layout *layout)
{
    unsigned count = ir_io_slot_count(shader, instr);
    for (unsigned slot = instr->io.slot; slot < MIN(instr->io.slot + count, IR_SLOT_PATCH); slot++) {
        unsigned row = layout->rows[slot][instr->io.component];
        if (row != RASTER_NO_ROW && !bitset_test(layout->flat, row))
            return true;
    }
    return false;
}

ir_ref raster_stored_word(struct ir_builder *b, const struct ir_shader *shader, const struct ir_instr *store,
                          const struct raster_layout *layout)
{
    ir_ref value = store->src[IR_IO_VALUE];
    return ir_get(b, value)->bit_size == 16 && is_interpolated(shader, store, layout) ? ir_f2f(b, 32, value)
                                                                                      : ir_u2u(b, 32, value);
}

ir_ref raster_loaded_value(struct ir_builder *b, const struct ir_shader *shader, const struct ir_instr *load,
                           const struct raster_layout *layout, ir_ref word)
{
    return load->bit_size == 16 && is_interpolated(shader, load, layout) ? ir_f2f(b, 16, word)
                                                                         : ir_u2u(b, load->bit_size, word);
}

ir_ref raster_find_row(struct ir_builder *b, const struct ir_shader *shader, const struct ir_instr *instr,
                       const struct raster_layout *layout)
{
    ir_ref row = IR_NONE;
    unsigned count = ir_io_slot_count(shader, instr);
    for (unsigned i = 0; i < count && instr->io.slot + i < IR_SLOT_PATCH; i++) {
        unsigned candidate = layout->rows[instr->io.slot + i][instr->io.component];
        if (candidate == RASTER_NO_ROW)
            continue;
        ir_ref number = ir_imm32(b, candidate);
        row = row ? ir_bcsel(b, ir_ieq_imm(b, instr->src[IR_IO_OFFSET], i), number, row) : number;
    }
    return row;
}

static ir_ref load_input(struct ir_builder *b, const struct ir_instr *instr, const struct raster_stage_input *input)
{
    ir_ref row = raster_find_row(b, input->shader, instr, input->layout);
    if (!row || !instr->src[IR_IO_VERTEX])
        return ir_imm(b, instr->bit_size, 0);

    /* A control shader's arrays are longer than its patch. */
    ir_ref corners = raster_member(b, input->mesh, struct raster_mesh, corners);
    ir_ref corner = ir_umin(b, instr->src[IR_IO_VERTEX], ir_iadd_imm(b, corners, -1));
    corner = ir_iadd(b, ir_imul(b, input->primitive, corners), corner);
    ir_ref vertex = ir_load_global(b, 1, 32, raster_member(b, input->mesh, struct raster_mesh, indices),
                                   ir_imul_imm(b, corner, sizeof(uint32_t)), sizeof(uint32_t), IR_ACCESS_CONSTANT);

    ir_ref block = ir_imul_imm(b, ir_iand_imm(b, vertex, ~(input->width - 1)), input->layout->row_count);
    ir_ref start = ir_imul_imm(b, ir_iadd(b, block, ir_iand_imm(b, vertex, input->width - 1)), sizeof(uint32_t));
    ir_ref offset = ir_iadd(b, start, ir_imul_imm(b, row, input->width * sizeof(uint32_t)));
    ir_ref word = ir_load_global(b, 1, 32, raster_member(b, input->mesh, struct raster_mesh, vertices), offset,
                                 sizeof(uint32_t), IR_ACCESS_CONSTANT);
    return ir_u2u(b, instr->bit_size, word);
}

static ir_ref load_primitive_id(struct ir_builder *b, const struct raster_stage_input *input)
{
    ir_ref period = raster_member(b, input->mesh, struct raster_mesh, id_period);
    ir_ref index = ir_bcsel(b, ir_ieq_imm(b, period, 0), input->primitive, ir_umod(b, input->primitive, period));
    return ir_iadd(b, raster_member(b, input->mesh, struct raster_mesh, first_id), index);
}

ir_ref raster_lower_stage_input(struct ir_builder *b, const struct ir_instr *instr,
                                const struct raster_stage_input *input)
{
    if (instr->op == IR_OP_LOAD_INPUT)
        return load_input(b, instr, input);
    if (instr->op != IR_OP_LOAD_SYSTEM_VALUE)
        return IR_KEEP;
    switch (instr->attr[0]) {
    case IR_SYSTEM_VALUE_PRIMITIVE_ID: return load_primitive_id(b, input);
    case IR_SYSTEM_VALUE_VIEW_INDEX: return raster_member(b, input->mesh, struct raster_mesh, view);
    case IR_SYSTEM_VALUE_PATCH_VERTICES: return raster_member(b, input->mesh, struct raster_mesh, corners);
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(b, CPU_SUBGROUP_SIZE);
    default: return IR_KEEP;
    }
}

ir_ref raster_lower_stage_barrier(struct ir_builder *b, const struct ir_instr *barrier)
{
    enum ir_scope execution = barrier->barrier.execution;
    ir_barrier(b, execution, MAX(barrier->barrier.memory, execution),
               barrier->barrier.semantics | IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE | IR_SEMANTICS_BUFFER);
    return IR_REMOVE;
}
