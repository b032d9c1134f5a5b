/* Hierarchical depth: the farthest depth in each window, which rejects triangles and windows before any coverage.
 *
 * Depths are multiplied by the test's direction here, so that farther is always greater. A bound stays true while
 * draws only bring depths nearer, so it is measured again only after many quads were drawn.
 */
#include <math.h>

#include "cpu/raster/simd/setup.h"

enum { QUADS_BEFORE_MEASURING = 768, INFINITY_BITS = 0x7f800000 };

/* A triangle's depth over a rectangle, with room for any rounding in a fragment routine. */
struct depth_span {
    floats nearest, farthest;
};

struct depth_plane {
    floats x, y, z, along_x, along_y;
};

/* Depths are not negative, so floats are in the order of their bits, and flipping those reverses the order. */
static int32_t farthest_word(const uint32_t (*planes)[RASTER_PLANE_PITCH], unsigned samples, size_t first, int32_t mask,
                             int32_t flip)
{
    ints farthest = splat(INT32_MIN);
    for (unsigned sample = 0; sample < samples; sample++) {
        for (size_t row = 0; row < RASTER_WINDOW_SIZE / 2; row++) {
            for (size_t i = 0; i < (size_t)2 * RASTER_WINDOW_SIZE; i += WIDTH)
                farthest =
                    max_ints(farthest, (load(&planes[sample][first + row * 2 * RASTER_TILE_SIZE + i]) & mask) ^ flip);
        }
    }
    return greatest_lane(farthest) ^ flip;
}

static void measure_windows(struct raster_tile *tile)
{
    const struct raster_state *state = tile->state;
    const float unit = state->depth_unit, direction = state->depth_direction;
    const int32_t mask =
        unit > 0 ? (int32_t)bit_mask(format_describe(state->fragment->key.fragment.depth_format)->channels[0].bits)
                 : INT32_MAX;
    tile->farthest_anywhere = -INFINITY;
    for (int window = 0; window < RASTER_TILE_WINDOWS * RASTER_TILE_WINDOWS; window++) {
        size_t x = window % RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE,
               y = window / RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE;
        int32_t word = farthest_word(tile->planes[RASTER_DEPTH][0], state->samples, y * RASTER_TILE_SIZE + 2 * x, mask,
                                     direction < 0 ? -1 : 0);
        tile->farthest[window] = direction * (unit > 0 ? (float)word * unit : bits_to_float(MIN(word, INFINITY_BITS)));
        tile->farthest_anywhere = MAX(tile->farthest_anywhere, tile->farthest[window]);
    }
    tile->unmeasured_quads = 0;
}

ALWAYS_INLINE struct depth_span span_over(const struct raster_tile *tile, const struct depth_plane *plane,
                                          floats centre_x, floats centre_y, floats reach_x, floats reach_y)
{
    const float direction = tile->state->depth_direction;
    floats across = plane->along_x * (centre_x - plane->x), down = plane->along_y * (centre_y - plane->y);
    floats reach = abs_floats(plane->along_x) * reach_x + abs_floats(plane->along_y) * reach_y;
    reach += (abs_floats(plane->z) + abs_floats(across) + abs_floats(down) + reach) * 0x1p-20f;
    floats centre = (plane->z + across + down) * direction;

    float ends[] = {tile->depth_range[0] * direction, tile->depth_range[1] * direction};
    floats least = splat_float(MIN(ends[0], ends[1])), greatest = splat_float(MAX(ends[0], ends[1]));
    float slack = 2 * tile->state->depth_unit;
    return (struct depth_span){min_floats(greatest, centre - reach) - slack, max_floats(least, centre + reach) + slack};
}

uint32_t FOR_WIDTH(raster_find_hidden)(struct raster_tile *tile, const struct setup *setup)
{
    if (tile->unmeasured_quads >= QUADS_BEFORE_MEASURING)
        measure_windows(tile);
    if (tile->farthest_anywhere == INFINITY)
        return 0;
    const floats *rows = (const floats *)tile->rows;
    const struct boxes *box = &setup->pixels;
    struct depth_plane plane = {rows[RASTER_ROW_X], rows[RASTER_ROW_Y], rows[RASTER_ROW_Z], rows[RASTER_ROW_Z_X],
                                rows[RASTER_ROW_Z_Y]};
    struct depth_span span =
        span_over(tile, &plane, to_floats(box->min_x + box->max_x) / 2, to_floats(box->min_y + box->max_y) / 2,
                  to_floats(box->max_x - box->min_x + 1) / 2, to_floats(box->max_y - box->min_y + 1) / 2);
    return lanes_comparing(span.nearest, splat_float(tile->farthest_anywhere), _CMP_GT_OQ);
}

uint64_t FOR_WIDTH(raster_find_hidden_windows)(struct raster_tile *tile, unsigned lane, uint64_t touched,
                                               uint64_t filled)
{
    const floats *rows = (const floats *)tile->rows, reach = splat_float(RASTER_WINDOW_SIZE / 2.0f);
    struct depth_plane plane = {splat_float(rows[RASTER_ROW_X][lane]), splat_float(rows[RASTER_ROW_Y][lane]),
                                splat_float(rows[RASTER_ROW_Z][lane]), splat_float(rows[RASTER_ROW_Z_X][lane]),
                                splat_float(rows[RASTER_ROW_Z_Y][lane])};
    uint64_t hidden = 0;
    for (int first = 0; first < RASTER_TILE_WINDOWS * RASTER_TILE_WINDOWS; first += WIDTH) {
        if (!(touched >> first & ALL_LANES))
            continue;
        ints window = lane_numbers() + first;
        floats x = to_floats(window & (RASTER_TILE_WINDOWS - 1)) * (float)RASTER_WINDOW_SIZE + reach - 0.5f;
        floats y =
            to_floats(window & -RASTER_TILE_WINDOWS) * ((float)RASTER_WINDOW_SIZE / RASTER_TILE_WINDOWS) + reach - 0.5f;
        struct depth_span span = span_over(tile, &plane, x, y, reach, reach);
        floats *farthest = (floats *)&tile->farthest[first];
        hidden |= (uint64_t)lanes_comparing(span.nearest, *farthest, _CMP_GT_OQ) << first;
        *farthest = select_floats(filled >> first & ALL_LANES, min_floats(span.farthest, *farthest), *farthest);
    }
    return hidden;
}
