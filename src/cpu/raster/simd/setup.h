/* A vector of triangles in a tile, between set-up and coverage. Positions are from the tile's first pixel. */
#pragma once

#include "cpu/raster/simd/vector.h"

/* A sample of the pixel (x, y) is inside an edge if `start + sample offset + step_x * x + step_y * y` is not negative.
 * The fill rule is part of it. Here x and y count from the corner of the triangle's box, rounded down to a quad. */
struct edges {
    ints step_x, step_y, start;
    ints sample_offsets[RASTER_MAX_SAMPLES];
};

struct triangle_setup {
    ints x[3], y[3];
    struct edges edges[3];
    struct boxes pixels;
    uint32_t lanes; /* those whose box is not empty */
    uint32_t large; /* those whose edges count from the tile's corner */
};

/* Also fills the tile's rows, but for the varyings. */
void FOR_WIDTH(raster_set_up)(struct raster_tile *tile, struct triangle_setup *setup);
void FOR_WIDTH(raster_set_up_varyings)(struct raster_tile *tile);

/* occlusion.c. Both return what fails the depth test everywhere. The triangle will write all depths in `filled`. */
uint32_t FOR_WIDTH(raster_find_hidden)(struct raster_tile *tile, const struct triangle_setup *setup);
uint64_t FOR_WIDTH(raster_find_hidden_windows)(struct raster_tile *tile, unsigned lane, uint64_t touched,
                                               uint64_t filled);
