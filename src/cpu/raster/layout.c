/* Gives each output component of a stage its row. */
#include "cpu/raster/layout.h"

static unsigned add_row(struct raster_layout *layout, unsigned slot, unsigned component)
{
    uint8_t *row = &layout->rows[slot][component];
    if (*row == RASTER_NO_ROW)
        *row = layout->row_count++;
    return *row;
}

static bool belongs(const struct ir_shader *producer, unsigned slot, bool per_primitive)
{
    return slot < IR_SLOT_PATCH && slot != IR_SLOT_PRIMITIVE_INDICES &&
           (producer->info.per_primitive_outputs >> slot & 1) == per_primitive;
}

/* The rasteriser knows these without being told. */
static bool is_supplied(const struct ir_shader *producer, unsigned slot)
{
    return slot == IR_SLOT_VIEWPORT ||
           (slot == IR_SLOT_PRIMITIVE_ID && !(producer->info.outputs_written & BIT64(IR_SLOT_PRIMITIVE_ID)));
}

static void add_varyings(struct raster_layout *layout, const struct ir_shader *producer,
                         const struct ir_shader *fragment, bool per_primitive)
{
    ir_for_each (ref, &fragment->main) {
        const struct ir_instr *instr = &fragment->main.code.items[ref];
        if (instr->op != IR_OP_LOAD_INPUT && instr->op != IR_OP_LOAD_INTERPOLATED_INPUT)
            continue;
        if (!belongs(producer, instr->io.slot, per_primitive) || is_supplied(producer, instr->io.slot))
            continue;
        unsigned row = add_row(layout, instr->io.slot, instr->io.component);
        if (instr->op == IR_OP_LOAD_INPUT)
            bitset_set(layout->flat, row);
        else if (instr->io.interpolation == IR_INTERPOLATION_NOPERSPECTIVE)
            bitset_set(layout->linear, row);
    }
}

static void add_other_output(struct raster_layout *layout, unsigned slot, unsigned component)
{
    if (layout->rows[slot][component] != RASTER_NO_ROW)
        return;
    unsigned row = add_row(layout, slot, component);
    if (slot >= IR_SLOT_PRIMITIVE_ID)
        bitset_set(layout->flat, row);
}

static void add_other_outputs(struct raster_layout *layout, const struct ir_shader *producer, bool per_primitive)
{
    uint64_t indexed = 0;
    ir_for_each (ref, &producer->main) {
        const struct ir_instr *instr = &producer->main.code.items[ref];
        if (instr->op != IR_OP_STORE_OUTPUT || !belongs(producer, instr->io.slot, per_primitive))
            continue;
        add_other_output(layout, instr->io.slot, instr->io.component);
        if (instr->src[1] && instr->io.slot >= IR_SLOT_GENERIC)
            indexed |= producer->info.outputs_written & ~bit_mask(instr->io.slot);
    }
    for_each_bit (slot, indexed) {
        for (unsigned component = 0; component < 4 && belongs(producer, slot, per_primitive); component++)
            add_other_output(layout, slot, component);
    }
}

static void list_distances(struct raster_layout *layout, const struct ir_shader *producer, unsigned first_slot)
{
    for (unsigned i = 0; i < RASTER_MAX_DISTANCES; i++) {
        unsigned slot = first_slot + i / 4, row = layout->rows[slot][i % 4];
        if (row != RASTER_NO_ROW && producer->info.outputs_written & BIT64(slot))
            layout->distances[layout->distance_count++] = row;
    }
}

void raster_layout_init(struct raster_layout *layout, const struct ir_shader *producer,
                        const struct ir_shader *fragment, bool per_primitive)
{
    *layout = (struct raster_layout){0};
    memset(layout->rows, RASTER_NO_ROW, sizeof layout->rows);
    for (unsigned component = 0; component < RASTER_POSITION_ROWS && !per_primitive; component++)
        add_row(layout, IR_SLOT_POSITION, component);

    unsigned first_varying = layout->row_count;
    if (fragment)
        add_varyings(layout, producer, fragment, per_primitive);
    layout->row_count = align_up(layout->row_count, 4);
    layout->varying_count = layout->row_count - first_varying;

    add_other_outputs(layout, producer, per_primitive);
    if (producer->info.active_streams > 1 && !per_primitive)
        add_other_output(layout, RASTER_SLOT_STREAM, 0);
    layout->row_count = align_up(layout->row_count, 4);
    assert(layout->row_count <= RASTER_MAX_ROWS);

    list_distances(layout, producer, IR_SLOT_CLIP_DISTANCE);
    layout->clip_distance_count = layout->distance_count;
    list_distances(layout, producer, IR_SLOT_CULL_DISTANCE);
}

ir_ref raster_output_word(struct ir_builder *b, const struct raster_layout *layout, unsigned row, ir_ref value)
{
    if (ir_get(b, value)->bit_size == 32)
        return value;
    return bitset_test(layout->flat, row) ? ir_u2u(b, 32, value) : ir_f2f(b, 32, value);
}
