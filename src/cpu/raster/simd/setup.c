/* Sets up a vector of triangles for one tile: their edges, and the rows that fragment routines interpolate from. */
#include <float.h>

#include "cpu/raster/simd/setup.h"

enum {
    MAX_SMALL_SPAN = 20, /* pixels; beyond it, classifying the tile's windows pays */
    MAX_START = 1 << 30, /* more than an edge changes across a tile */
};

/* The top and left edges own the samples on them, so the others lose the least amount. */
ALWAYS_INLINE ints fill_rule_bias(const struct edges *edges)
{
    return ~((edges->step_x > 0) | ((edges->step_x == 0) & (edges->step_y > 0)));
}

/* Exact edge values count in squared subpixels. Whole pixels change them by multiples of RASTER_SUBPIXELS, so their
 * low bits matter only to the offsets of samples. */
ALWAYS_INLINE void set_up_edge(struct setup *setup, const struct outlines *outlines, unsigned from, unsigned to,
                               ints counterclockwise)
{
    const struct raster_state *state = setup->tile->state;
    const ints *x = outlines->x, *y = outlines->y;
    struct edges *edges = &setup->edges[from];
    edges->step_x = ((y[from] - y[to]) ^ counterclockwise) - counterclockwise;
    edges->step_y = ((x[to] - x[from]) ^ counterclockwise) - counterclockwise;

    ints corner_x = select_lanes(setup->large, splat(0), (setup->pixels.min_x & ~1) << RASTER_SUBPIXEL_BITS);
    ints corner_y = select_lanes(setup->large, splat(0), (setup->pixels.min_y & ~1) << RASTER_SUBPIXEL_BITS);
    ints to_x = corner_x - x[from], to_y = corner_y - y[from], bias = fill_rule_bias(edges);
    ints exact = (ints)((words)edges->step_x * (words)to_x + (words)edges->step_y * (words)to_y + (words)bias);
    edges->start = exact >> RASTER_SUBPIXEL_BITS;
    for_each_bit (lane, setup->large) {
        int64_t wide =
            (int64_t)edges->step_x[lane] * to_x[lane] + (int64_t)edges->step_y[lane] * to_y[lane] + bias[lane];
        edges->start[lane] = (int32_t)CLAMP(wide >> RASTER_SUBPIXEL_BITS, -MAX_START, MAX_START);
    }

    for (unsigned sample = 0; sample < state->samples && state->samples > 1; sample++) {
        ints moved = (exact & (RASTER_SUBPIXELS - 1)) +
                     edges->step_x * raster_sample_offset(state->samples, sample, 0) +
                     edges->step_y * raster_sample_offset(state->samples, sample, 1);
        edges->sample_offsets[sample] = state->covers_whole_pixels ? splat(0) : moved >> RASTER_SUBPIXEL_BITS;
    }
}

/* The weights and depths of the plane through the first two corners and `last`. */
ALWAYS_INLINE void set_up_plane(floats *rows, const struct outlines *outlines, unsigned last, floats area,
                                const floats z[3])
{
    const ints *x = outlines->x, *y = outlines->y;
    floats scale = (float)RASTER_SUBPIXELS / area, second = z[1] - z[0], third = z[2] - z[0];
    rows[RASTER_ROW_X] = to_floats(x[0]) * (1.0f / RASTER_SUBPIXELS);
    rows[RASTER_ROW_Y] = to_floats(y[0]) * (1.0f / RASTER_SUBPIXELS);
    rows[RASTER_ROW_SECOND_X] = to_floats(y[last] - y[0]) * scale;
    rows[RASTER_ROW_SECOND_Y] = to_floats(x[0] - x[last]) * scale;
    rows[RASTER_ROW_THIRD_X] = to_floats(y[0] - y[1]) * scale;
    rows[RASTER_ROW_THIRD_Y] = to_floats(x[1] - x[0]) * scale;
    rows[RASTER_ROW_Z_X] = multiply_add(second, rows[RASTER_ROW_SECOND_X], third * rows[RASTER_ROW_THIRD_X]);
    rows[RASTER_ROW_Z_Y] = multiply_add(second, rows[RASTER_ROW_SECOND_Y], third * rows[RASTER_ROW_THIRD_Y]);
}

static floats depth_bias(const struct raster_state *state, const floats *rows, floats area, const floats z[3])
{
    const struct vk_depth_bias_state *bias = &state->depth_bias;
    floats unit = splat_float(state->depth_unit);
    if (state->depth_unit == 0) {
        const int32_t exponent_bits = 0x7f800000;
        floats largest = max_floats(max_floats(abs_floats(z[0]), abs_floats(z[1])), abs_floats(z[2]));
        unit = (floats)((ints)largest & exponent_bits) * FLT_EPSILON;
    }
    floats slope = max_floats(abs_floats(rows[RASTER_ROW_Z_X]), abs_floats(rows[RASTER_ROW_Z_Y]));
    floats offset = (floats)((ints)slope & (area != 0)) * bias->slope + unit * bias->constant;
    if (bias->clamp > 0)
        return min_floats(offset, splat_float(bias->clamp));
    return bias->clamp < 0 ? max_floats(offset, splat_float(bias->clamp)) : offset;
}

ALWAYS_INLINE void set_up_edges(struct setup *setup, const struct outlines *outlines, unsigned corners, floats area)
{
    const struct raster_tile *tile = setup->tile;
    struct boxes *pixels = &setup->pixels;
    *pixels = bound_outlines(outlines, corners, tile->state->samples);
    ints span = max_ints(pixels->max_x - pixels->min_x, pixels->max_y - pixels->min_y);
    setup->lanes = first_lanes(tile->triangle_count) & ~clip_boxes(pixels, &tile->bounds);
    setup->large = setup->lanes & lanes_less(splat(MAX_SMALL_SPAN), span);
    for (unsigned from = 0; from < corners; from++)
        set_up_edge(setup, outlines, from, (from + 1) % corners, (ints)area >> 31);
}

/* Everything is constant across a line, and in both directions on a point. */
static void set_up_parallelograms(struct setup *setup, struct outlines *outlines, floats z[3], floats inverse_w[3])
{
    struct raster_tile *tile = setup->tile;
    for (unsigned corner = tile->state->shape == RASTER_SHAPE_LINE ? 2 : 1; corner < 3; corner++) {
        store(tile->corners[corner], load(tile->corners[0]));
        z[corner] = z[0];
        inverse_w[corner] = inverse_w[0];
    }
    outline_parallelograms(tile->state, outlines, tile->worker->memory, tile->corners[0], 1);
    floats area = signed_areas(outlines, MAX_CORNERS - 1);
    set_up_plane((floats *)tile->rows, outlines, MAX_CORNERS - 1, area, z);
    set_up_edges(setup, outlines, MAX_CORNERS, area);
}

void FOR_WIDTH(raster_set_up)(struct raster_tile *tile, struct setup *setup)
{
    const struct raster_state *state = tile->state;
    floats *rows = (floats *)tile->rows, z[3], inverse_w[3];
    struct outlines outlines;
    for (unsigned corner = 0; corner < 3; corner++) {
        floats record[4];
        load_records(record, tile->worker->memory, tile->corners[corner], 1);
        outlines.x[corner] = (ints)record[0] - tile->x * RASTER_SUBPIXELS;
        outlines.y[corner] = (ints)record[1] - tile->y * RASTER_SUBPIXELS;
        z[corner] = record[2];
        inverse_w[corner] = record[3];
    }

    floats area = signed_areas(&outlines, 2);
    set_up_plane(rows, &outlines, 2, area, z);
    rows[RASTER_ROW_Z] = state->has_depth_bias ? z[0] + depth_bias(state, rows, area, z) : z[0];
    rows[RASTER_ROW_FACING] = (floats)(state->front_is_clockwise ? area < 0 : area > 0);
    setup->tile = tile;
    setup->is_prepared = false;
    if (state->shape == RASTER_SHAPE_TRIANGLE)
        set_up_edges(setup, &outlines, 3, area);
    else
        set_up_parallelograms(setup, &outlines, z, inverse_w);

    rows[RASTER_ROW_INVERSE_W] = inverse_w[0];
    rows[RASTER_ROW_SECOND_Q] = inverse_w[1] / inverse_w[0];
    rows[RASTER_ROW_THIRD_Q] = inverse_w[2] / inverse_w[0];
    tile->perspective = setup->lanes & (lanes_comparing(inverse_w[0], inverse_w[1], _CMP_NEQ_UQ) |
                                        lanes_comparing(inverse_w[0], inverse_w[2], _CMP_NEQ_UQ));
}

void FOR_WIDTH(raster_set_up_varyings)(struct raster_tile *tile)
{
    const struct cpu_graphics_pipeline *pipeline = tile->state->pipeline;
    const uint8_t *varyings = tile->worker->memory + offsetof(struct raster_vertex, varyings);
    floats *rows = (floats *)tile->rows + RASTER_ROW_VARYINGS;
    for (unsigned first = 0; first < pipeline->last_layout.varying_count; first += 4, rows += 3 * 4) {
        floats values[3][4];
        for (unsigned corner = 0; corner < 3; corner++)
            load_records(values[corner], varyings + first * sizeof(uint32_t), tile->corners[corner], 1);
        for (unsigned i = 0; i < 4; i++) {
            rows[3 * i] = values[0][i];
            rows[3 * i + 1] = values[1][i] - values[0][i];
            rows[3 * i + 2] = values[2][i] - values[0][i];
        }
    }

    if (!pipeline->needs_tags)
        return;
    store(tile->tags, load(tile->tags) & (lane_numbers() < (int32_t)tile->triangle_count));
    ((ints *)tile->rows)[RASTER_ROW_TAG] = load(tile->tags);
    for (unsigned first = 0; first < pipeline->primitive_layout.varying_count; first += 4)
        load_records(rows + first, tile->worker->memory + first * sizeof(uint32_t), tile->tags, 1);
}
