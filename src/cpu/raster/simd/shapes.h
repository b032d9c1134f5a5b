/* The outlines of a vector of primitives, which binning and set-up must agree on to the last bit.
 *
 * A primitive always names three vertices. A line runs from the first to the second, and a point is at the first. For
 * an unfilled polygon the three are a triangle of it, which decides the facing and the depth bias.
 */
#pragma once

#include "cpu/raster/simd/vector.h"

enum { MAX_CORNERS = 4 };

/* Triangles, or with four corners parallelograms. */
struct outlines {
    ints x[MAX_CORNERS], y[MAX_CORNERS];
};

/* The pixels that primitives may cover, with both ends included. */
struct boxes {
    ints min_x, min_y, max_x, max_y;
};

ALWAYS_INLINE unsigned corner_count(const struct raster_state *state)
{
    return state->shape == RASTER_SHAPE_TRIANGLE ? 3 : MAX_CORNERS;
}

/* Twice the area of the triangle of the first two corners and `last`, which is positive if that is clockwise. */
ALWAYS_INLINE floats signed_areas(const struct outlines *outlines, unsigned last)
{
    const ints *x = outlines->x, *y = outlines->y;
    return determinant(to_floats(x[1] - x[0]), to_floats(y[1] - y[0]), to_floats(x[last] - x[0]),
                       to_floats(y[last] - y[0]));
}

/* A rectangle, or by default a parallelogram whose ends run along the minor axis. */
ALWAYS_INLINE void outline_lines(const struct raster_state *state, struct outlines *outlines)
{
    ints *x = outlines->x, *y = outlines->y, across_x, across_y;
    floats along_x = to_floats(x[1] - x[0]), along_y = to_floats(y[1] - y[0]);
    if (state->rectangular_lines) {
        floats length = INTRINSIC(sqrt_ps)(max_floats(along_x * along_x + along_y * along_y, splat_float(1)));
        across_x = round_to_ints(along_y / length * (float)state->line_radius);
        across_y = round_to_ints(-along_x / length * (float)state->line_radius);
        if (state->constants.smooth) {
            ints beyond_x = round_to_ints(along_x / length * (RASTER_SUBPIXELS / 2.0f));
            ints beyond_y = round_to_ints(along_y / length * (RASTER_SUBPIXELS / 2.0f));
            *outlines = (struct outlines){{x[0] - beyond_x, x[1] + beyond_x}, {y[0] - beyond_y, y[1] + beyond_y}};
        }
    } else {
        across_x = (abs_floats(along_x) < abs_floats(along_y)) & state->line_radius;
        across_y = state->line_radius - across_x;
    }
    *outlines = (struct outlines){{x[0] + across_x, x[1] + across_x, x[1] - across_x, x[0] - across_x},
                                  {y[0] + across_y, y[1] + across_y, y[1] - across_y, y[0] - across_y}};
}

/* Replaces the vertices of points or lines with their corners. The first vertices are at `offsets[lane * step]`. */
ALWAYS_INLINE void outline_parallelograms(const struct raster_state *state, struct outlines *outlines,
                                          const uint8_t *memory, const uint32_t *offsets, size_t step)
{
    if (state->shape == RASTER_SHAPE_LINE) {
        outline_lines(state, outlines);
        return;
    }
    floats record[4];
    load_records(record, memory + raster_vertex_size(&state->pipeline->last_layout), offsets, step);
    floats size = min_floats(max_floats(record[0], splat_float(1)), splat_float(RASTER_MAX_POINT_SIZE));
    ints radius = round_to_ints(size * (RASTER_SUBPIXELS / 2.0f)), x = outlines->x[0], y = outlines->y[0];
    *outlines = (struct outlines){{x - radius, x + radius, x + radius, x - radius},
                                  {y - radius, y - radius, y + radius, y + radius}};
}

/* A sample on the far right or at the very bottom is never covered, by the fill rule. */
ALWAYS_INLINE struct boxes bound_outlines(const struct outlines *outlines, unsigned corners, unsigned samples)
{
    struct boxes box = {outlines->x[0], outlines->y[0], outlines->x[0], outlines->y[0]};
    for (unsigned i = 1; i < corners; i++) {
        box = (struct boxes){min_ints(box.min_x, outlines->x[i]), min_ints(box.min_y, outlines->y[i]),
                             max_ints(box.max_x, outlines->x[i]), max_ints(box.max_y, outlines->y[i])};
    }
    int32_t reach = raster_sample_reach(samples), up = RASTER_SUBPIXELS - 1 - reach;
    return (struct boxes){(box.min_x + up) >> RASTER_SUBPIXEL_BITS, (box.min_y + up) >> RASTER_SUBPIXEL_BITS,
                          (box.max_x + (reach - 1)) >> RASTER_SUBPIXEL_BITS,
                          (box.max_y + (reach - 1)) >> RASTER_SUBPIXEL_BITS};
}

/* Returns the lanes whose box is left empty. */
ALWAYS_INLINE uint32_t clip_boxes(struct boxes *boxes, const struct raster_rect *rect)
{
    boxes->min_x = max_ints(boxes->min_x, splat(rect->min_x));
    boxes->min_y = max_ints(boxes->min_y, splat(rect->min_y));
    boxes->max_x = min_ints(boxes->max_x, splat(rect->max_x));
    boxes->max_y = min_ints(boxes->max_y, splat(rect->max_y));
    return lanes_negative((boxes->max_x - boxes->min_x) | (boxes->max_y - boxes->min_y));
}
