/* A vector of primitives in a tile, between set-up and shading. Positions are from the tile's first pixel. */
#pragma once

#include "cpu/raster/simd/shapes.h"

/* A sample of the pixel (x, y) is inside an edge if `start + sample offset + step_x * x + step_y * y` is not negative.
 * The fill rule is part of it. Here x and y count from the corner of the primitive's box, rounded down to a quad. */
struct edges {
    ints step_x, step_y, start;
    ints sample_offsets[RASTER_MAX_SAMPLES];
};

struct setup {
    struct edges edges[MAX_CORNERS];
    struct boxes pixels;
    /* For the large primitive in hand, what each edge gains from the tile's corner to each window. */
    int32_t window_steps[MAX_CORNERS][RASTER_TILE_WINDOWS * RASTER_TILE_WINDOWS];
    uint32_t lanes;   /* those that may cover a sample */
    uint32_t large;   /* those whose edges count from the tile's corner */
    bool is_prepared; /* the varyings are set up, and the attachments loaded */
    struct raster_tile *tile;
};

enum { QUAD_PLACE = BIT(RASTER_QUAD_COVERAGE_SHIFT) - 1 };

/* The offset in a plane of the quad at even coordinates, which may be vectors. */
#define QUAD_OFFSET(x, y) ((x) << (RASTER_QUAD_X_SHIFT - 1) | (y) << (RASTER_QUAD_Y_SHIFT - 1))

ALWAYS_INLINE ints x_of_quads(ints quads)
{
    return (quads >> RASTER_QUAD_X_SHIFT & (RASTER_TILE_QUADS - 1)) * 2;
}

ALWAYS_INLINE ints y_of_quads(ints quads)
{
    return (quads >> RASTER_QUAD_Y_SHIFT & (RASTER_TILE_QUADS - 1)) * 2;
}

/* Moves four bits for each sample to their place in a quad's word. */
ALWAYS_INLINE ints place_coverage(words coverage, unsigned samples)
{
    return (ints)(coverage << RASTER_QUAD_COVERAGE_SHIFT |
                  (coverage & (samples > RASTER_QUAD_SAMPLES ? ~QUAD_PLACE : 0)));
}

ALWAYS_INLINE uint32_t *quad_list(struct raster_tile *tile)
{
    return tile->quads + CPU_MAX_WIDTH;
}

/* setup.c. The first also fills the tile's rows, but for the varyings. */
void FOR_WIDTH(raster_set_up)(struct raster_tile *tile, struct setup *setup);
void FOR_WIDTH(raster_set_up_varyings)(struct raster_tile *tile);

/* coverage.c. Fills the tile's `full_coverage`. */
void FOR_WIDTH(raster_cover_fully)(const struct setup *setup, const uint32_t *quads, uint32_t count);

/* stipple.c. Four bits for each sample of each quad, which are set where its line has a dash. */
words FOR_WIDTH(raster_stipple)(const struct raster_tile *tile, ints quads);

ALWAYS_INLINE words kept_samples(const struct raster_tile *tile, ints quads)
{
    words mask = (words){0} + tile->state->quad_mask;
    return UNLIKELY(tile->state->stipple_factor) ? mask & FOR_WIDTH(raster_stipple)(tile, quads) : mask;
}

/* occlusion.c. Both return what fails the depth test everywhere. The primitive will write all depths in `filled`. */
uint32_t FOR_WIDTH(raster_find_hidden)(struct raster_tile *tile, const struct setup *setup);
uint64_t FOR_WIDTH(raster_find_hidden_windows)(struct raster_tile *tile, unsigned lane, uint64_t touched,
                                               uint64_t filled);

/* shading.c. The second shades the `waiting` quads first, or does nothing and returns false if the windows must go
 * through the list after all. */
void FOR_WIDTH(raster_shade_quads)(struct setup *setup, uint32_t count);
bool FOR_WIDTH(raster_shade_windows)(struct setup *setup, uint32_t waiting, unsigned lane, uint64_t windows);
