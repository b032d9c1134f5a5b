/* What a fragment shader reads: interpolated and flat inputs, and system values. */
#include "cpu/raster/routines/fragment.h"

/* In pixels, from the centre. IR_NONE is the centre itself. */
struct offset {
    ir_ref x, y;
};

ir_ref fragment_row(const struct fragment_routine *routine, unsigned row)
{
    struct ir_builder *b = routine->b;
    uint32_t offset = offsetof(struct raster_tile, rows) + row * raster_row_bytes(b);
    if (routine->whole_windows)
        return raster_load_word(b, routine->tile, ir_iadd_imm(b, ir_ishl_imm(b, routine->triangle, 2), offset));
    return ir_permute_lanes(b, raster_load_row(b, routine->tile, ir_imm32(b, offset), IR_ACCESS_CONSTANT),
                            routine->triangle);
}

ir_ref fragment_is_front(const struct fragment_routine *routine)
{
    return ir_ige(routine->b, fragment_row(routine, RASTER_ROW_FACING), ir_imm32(routine->b, 0));
}

/* Samples lie on sixteenths of a pixel, so one word holds a coordinate of all. */
static ir_ref sample_coordinate(const struct fragment_routine *routine, ir_ref sample, unsigned axis)
{
    struct ir_builder *b = routine->b;
    uint32_t nibbles = 0;
    for (unsigned i = 0; i < routine->key->samples; i++) {
        int32_t offset = raster_sample_offset(routine->key->samples, i, axis) / (RASTER_SUBPIXELS / 16);
        nibbles |= (uint32_t)offset << 28 >> 4 * i;
    }
    ir_ref sixteenths = ir_ishr_imm(b, ir_ishl(b, ir_imm32(b, nibbles), ir_ishl_imm(b, sample, 2)), 28);
    return ir_fmul_imm(b, ir_i2f(b, 32, sixteenths), 1.0 / 16);
}

static struct offset sample_offset(const struct fragment_routine *routine, ir_ref sample)
{
    if (routine->key->samples == 1 || !sample)
        return (struct offset){0};
    return (struct offset){sample_coordinate(routine, sample, 0), sample_coordinate(routine, sample, 1)};
}

/* The centre if all samples are covered, else the first that is. */
static struct offset centroid_offset(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    if (routine->sample_count == 1 || routine->whole_windows)
        return sample_offset(routine, routine->sample);
    ir_ref first = ir_imm32(b, 0), all = ir_imm_bool(b, true), zero = ir_immf(b, 0);
    for (unsigned sample = routine->sample_count; sample--;) {
        first = ir_bcsel(b, routine->rasterised.samples[sample], ir_imm32(b, sample), first);
        all = ir_iand(b, all, routine->rasterised.samples[sample]);
    }
    struct offset offset = sample_offset(routine, first);
    return (struct offset){ir_bcsel(b, all, zero, offset.x), ir_bcsel(b, all, zero, offset.y)};
}

/* Both kinds of routine must round alike, so none of this may be rearranged. */
static ir_ref exact(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y, ir_ref z)
{
    uint16_t flags = b->flags;
    b->flags = IR_EXACT;
    ir_ref result = ir_alu(b, op, x, y, z);
    b->flags = flags;
    return result;
}

/* `start + row * dx + (row + 1) * dy`, where dx and dy lead from the first vertex to the pixel's centre and on by
 * `offset`. `start` may be IR_NONE. */
static ir_ref evaluate(const struct fragment_routine *routine, ir_ref start, unsigned row, struct offset offset)
{
    struct ir_builder *b = routine->b;
    ir_ref dx = exact(b, IR_OP_FSUB, routine->x, fragment_row(routine, RASTER_ROW_X), IR_NONE);
    ir_ref dy = exact(b, IR_OP_FSUB, routine->y, fragment_row(routine, RASTER_ROW_Y), IR_NONE);
    ir_ref along_x = fragment_row(routine, row), along_y = fragment_row(routine, row + 1);
    ir_ref value = exact(b, start ? IR_OP_FFMA : IR_OP_FMUL, along_x, dx, start);
    value = exact(b, IR_OP_FFMA, along_y, dy, value);
    if (offset.x)
        value = exact(b, IR_OP_FFMA, along_y, offset.y, exact(b, IR_OP_FFMA, along_x, offset.x, value));
    return value;
}

ir_ref fragment_depth(const struct fragment_routine *routine, unsigned sample)
{
    struct offset offset = sample_offset(routine, routine->sample ? routine->sample : ir_imm32(routine->b, sample));
    return evaluate(routine, fragment_row(routine, RASTER_ROW_Z), RASTER_ROW_Z_X, offset);
}

static struct weights linear_weights(const struct fragment_routine *routine, struct offset offset)
{
    return (struct weights){evaluate(routine, IR_NONE, RASTER_ROW_SECOND_X, offset),
                            evaluate(routine, IR_NONE, RASTER_ROW_THIRD_X, offset), ir_immf(routine->b, 1)};
}

/* If the three w are equal, this changes no bit. */
static struct weights correct_perspective(const struct fragment_routine *routine, struct weights linear)
{
    struct ir_builder *b = routine->b;
    ir_ref second = exact(b, IR_OP_FMUL, linear.second, fragment_row(routine, RASTER_ROW_SECOND_Q), IR_NONE);
    ir_ref third = exact(b, IR_OP_FMUL, linear.third, fragment_row(routine, RASTER_ROW_THIRD_Q), IR_NONE);
    ir_ref excess = exact(b, IR_OP_FADD, exact(b, IR_OP_FSUB, second, linear.second, IR_NONE),
                          exact(b, IR_OP_FSUB, third, linear.third, IR_NONE), IR_NONE);
    ir_ref q = exact(b, IR_OP_FADD, excess, linear.q, IR_NONE), w = exact(b, IR_OP_FDIV, linear.q, q, IR_NONE);
    return (struct weights){exact(b, IR_OP_FMUL, second, w, IR_NONE), exact(b, IR_OP_FMUL, third, w, IR_NONE), q};
}

static bool needs_weights(const struct ir_shader *shader)
{
    return ir_function_uses(&shader->main, IR_OP_LOAD_INTERPOLATED_INPUT);
}

void fragment_prepare_inputs(struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    if (!needs_weights(routine->pipeline->fragment_shader))
        return;
    struct weights linear = linear_weights(routine, sample_offset(routine, routine->sample));
    ir_ref triangles = TILE_FIELD(routine, perspective);
    if (routine->whole_windows)
        triangles = ir_iand_imm(b, ir_ushr(b, triangles, routine->triangle), 1);

    ir_push_if(b, ir_ine_imm(b, triangles, 0));
    struct weights corrected = correct_perspective(routine, linear);
    ir_push_else(b, 2, (ir_ref[]){corrected.second, corrected.third});
    ir_ref merged[] = {linear.second, linear.third};
    ir_pop_if(b, 2, merged);
    routine->weights = (struct weights){merged[0], merged[1]};
}

static struct weights weights_at(const struct fragment_routine *routine, const struct ir_instr *instr)
{
    struct ir_builder *b = routine->b;
    ir_ref where = instr->src[0];
    struct offset offset = sample_offset(routine, routine->sample);
    bool moved = true;
    if (instr->io.sampling == IR_SAMPLING_AT_OFFSET)
        offset = (struct offset){ir_extract(b, where, 0), ir_extract(b, where, 1)};
    else if (instr->io.sampling == IR_SAMPLING_AT_SAMPLE)
        offset = sample_offset(routine, where);
    else if (instr->io.sampling == IR_SAMPLING_CENTROID && routine->sample_count > 1 && !routine->whole_windows)
        offset = centroid_offset(routine);
    else
        moved = false;

    if (instr->io.interpolation == IR_INTERPOLATION_NOPERSPECTIVE)
        return linear_weights(routine, offset);
    return moved ? correct_perspective(routine, linear_weights(routine, offset)) : routine->weights;
}

static unsigned varying_row(unsigned layout_row)
{
    return RASTER_ROW_VARYINGS + 3 * (layout_row - RASTER_POSITION_ROWS);
}

static ir_ref interpolate(const struct fragment_routine *routine, unsigned layout_row, struct weights weights)
{
    unsigned row = varying_row(layout_row);
    ir_ref value =
        exact(routine->b, IR_OP_FFMA, weights.second, fragment_row(routine, row + 1), fragment_row(routine, row));
    return exact(routine->b, IR_OP_FFMA, weights.third, fragment_row(routine, row + 2), value);
}

static ir_ref load_flat(const struct fragment_routine *routine, unsigned slot, unsigned component)
{
    const struct raster_layout *vertex = &routine->pipeline->last_layout;
    unsigned primitive_row = routine->pipeline->primitive_layout.rows[slot][component];
    if (slot == IR_SLOT_VIEWPORT)
        return TILE_FIELD(routine, viewport);
    if (primitive_row != RASTER_NO_ROW)
        return fragment_row(routine, varying_row(RASTER_POSITION_ROWS + vertex->varying_count) + primitive_row);
    if (vertex->rows[slot][component] != RASTER_NO_ROW)
        return fragment_row(routine, varying_row(vertex->rows[slot][component]));
    return fragment_row(routine, RASTER_ROW_TAG);
}

static ir_ref offset_by(struct ir_builder *b, ir_ref value, ir_ref offset)
{
    return offset ? ir_fadd(b, value, offset) : value;
}

static ir_ref load_frag_coord(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    struct offset offset = sample_offset(routine, routine->sample);
    ir_ref q = correct_perspective(routine, linear_weights(routine, offset)).q;
    ir_ref components[] = {
        offset_by(b, exact(b, IR_OP_FADD, routine->x, TILE_FIELD(routine, origin[0]), IR_NONE), offset.x),
        offset_by(b, exact(b, IR_OP_FADD, routine->y, TILE_FIELD(routine, origin[1]), IR_NONE), offset.y),
        evaluate(routine, fragment_row(routine, RASTER_ROW_Z), RASTER_ROW_Z_X, offset),
        ir_fmul(b, q, fragment_row(routine, RASTER_ROW_INVERSE_W)),
    };
    return ir_vec(b, 4, components);
}

static ir_ref load_point_coord(const struct fragment_routine *routine)
{
    struct weights weights = linear_weights(routine, sample_offset(routine, routine->sample));
    return ir_vec(routine->b, 2, (ir_ref[]){weights.second, weights.third});
}

/* The distance in pixels, up to 1, to the nearer of the two sides between which a weight goes from 0 to 1. */
static ir_ref fade_to_sides(const struct fragment_routine *routine, unsigned row)
{
    struct ir_builder *b = routine->b;
    ir_ref weight = evaluate(routine, IR_NONE, row, (struct offset){0});
    ir_ref along_x = fragment_row(routine, row), along_y = fragment_row(routine, row + 1);
    ir_ref squared = exact(b, IR_OP_FFMA, along_x, along_x, exact(b, IR_OP_FMUL, along_y, along_y, IR_NONE));
    ir_ref nearer = ir_fmin(b, weight, exact(b, IR_OP_FSUB, ir_immf(b, 1), weight, IR_NONE));
    return ir_fsat(b, exact(b, IR_OP_FDIV, nearer, exact(b, IR_OP_FSQRT, squared, IR_NONE, IR_NONE), IR_NONE));
}

ir_ref fragment_line_coverage(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    ir_ref along = fade_to_sides(routine, RASTER_ROW_SECOND_X), across = fade_to_sides(routine, RASTER_ROW_THIRD_X);
    return ir_bcsel(b, ir_ine_imm(b, TILE_FIELD(routine, constants.smooth), 0),
                    exact(b, IR_OP_FMUL, along, across, IR_NONE), ir_immf(b, 1));
}

static ir_ref load_sample_position(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    struct offset offset = sample_offset(routine, routine->sample);
    return ir_vec(b, 2, (ir_ref[]){offset_by(b, ir_immf(b, 0.5f), offset.x), offset_by(b, ir_immf(b, 0.5f), offset.y)});
}

static ir_ref load_sample_mask(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    ir_ref mask = ir_imm32(b, 0);
    for (unsigned sample = 0; sample < routine->sample_count; sample++)
        mask =
            ir_ior(b, mask, ir_bcsel(b, routine->rasterised.samples[sample], ir_imm32(b, BIT(sample)), ir_imm32(b, 0)));
    return routine->sample ? ir_ishl(b, mask, routine->sample) : mask;
}

ir_ref fragment_any_sample(const struct fragment_routine *routine, const struct coverage *coverage)
{
    ir_ref any = coverage->samples[0];
    for (unsigned sample = 1; sample < routine->sample_count; sample++)
        any = ir_ior(routine->b, any, coverage->samples[sample]);
    return any;
}

ir_ref fragment_is_helper(const struct fragment_routine *routine)
{
    struct ir_builder *b = routine->b;
    ir_ref helper = ir_inot(b, routine->alive);
    return routine->demoted ? ir_ior(b, helper, ir_load_deref(b, 1, 1, routine->demoted)) : helper;
}

static ir_ref load_system_value(const struct fragment_routine *routine, enum ir_system_value value)
{
    switch (value) {
    case IR_SYSTEM_VALUE_FRAG_COORD: return load_frag_coord(routine);
    case IR_SYSTEM_VALUE_POINT_COORD: return load_point_coord(routine);
    case IR_SYSTEM_VALUE_FRONT_FACE: return fragment_is_front(routine);
    case IR_SYSTEM_VALUE_SAMPLE_ID: return routine->sample ? routine->sample : ir_imm32(routine->b, 0);
    case IR_SYSTEM_VALUE_SAMPLE_POSITION: return load_sample_position(routine);
    case IR_SYSTEM_VALUE_SAMPLE_MASK_IN: return load_sample_mask(routine);
    case IR_SYSTEM_VALUE_HELPER_INVOCATION: return fragment_is_helper(routine);
    case IR_SYSTEM_VALUE_LAYER: return TILE_FIELD(routine, layer);
    case IR_SYSTEM_VALUE_VIEW_INDEX: return TILE_FIELD(routine, view);
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return ir_imm32(routine->b, CPU_SUBGROUP_SIZE);
    default: return IR_KEEP;
    }
}

ir_ref fragment_load_input(const struct fragment_routine *routine, const struct ir_instr *instr)
{
    if (instr->op == IR_OP_LOAD_SYSTEM_VALUE)
        return load_system_value(routine, instr->attr[0]);
    if (instr->op == IR_OP_LOAD_INPUT) {
        ir_ref word = load_flat(routine, instr->io.slot, instr->io.component);
        return instr->bit_size == 32 ? word : ir_u2u(routine->b, instr->bit_size, word);
    }
    unsigned row = routine->pipeline->last_layout.rows[instr->io.slot][instr->io.component];
    ir_ref value = row == RASTER_NO_ROW ? load_flat(routine, instr->io.slot, instr->io.component)
                                        : interpolate(routine, row, weights_at(routine, instr));
    return instr->bit_size == 32 ? value : ir_f2f(routine->b, instr->bit_size, value);
}
