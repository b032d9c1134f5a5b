/* Culls triangles a vector at a time, and notes in which tiles the rest may be. */
#include "cpu/raster/simd/shapes.h"

struct triangle_vector {
    struct outlines outlines;
    floats area;
    struct boxes tiles;
    uint32_t corners, block;
};

/* Triangles over more tiles than this, along both axes, are also tested against each tile by their edges. */
enum { MAX_UNTESTED_SPAN = 1 };

static uint32_t lanes_reaching_tile(const struct triangle_vector *vector, int32_t column, int32_t row)
{
    const int32_t size = RASTER_TILE_SIZE * RASTER_SUBPIXELS;
    const float reach = size / 2.0f + RASTER_SUBPIXELS; /* the extra pixel covers samples and rounding */
    ints sign = (ints)vector->area & INT32_MIN;
    uint32_t lanes = ALL_LANES;
    const ints *x = vector->outlines.x, *y = vector->outlines.y;
    for (unsigned from = 0, to = vector->corners - 1; from < vector->corners; to = from++) {
        floats step_x = to_floats(y[to] - y[from]), step_y = to_floats(x[from] - x[to]);
        floats centre = step_x * to_floats(column * size + size / 2 - x[from]) +
                        step_y * to_floats(row * size + size / 2 - y[from]);
        floats best = (floats)((ints)centre ^ sign) + (abs_floats(step_x) + abs_floats(step_y)) * reach;
        lanes &= ~lanes_negative((ints)best);
    }
    return lanes;
}

ALWAYS_INLINE uint32_t lanes_inside(const struct boxes *boxes, struct raster_rect rect)
{
    return ~lanes_negative((boxes->min_x - rect.min_x) | (rect.max_x - boxes->max_x) | (boxes->min_y - rect.min_y) |
                           (rect.max_y - boxes->max_y));
}

/* A tile gets one entry, made when the first triangle in it has its turn. */
static void add_entries(struct raster_worker *worker, const struct triangle_vector *vector, uint32_t lanes)
{
    const struct boxes *tiles = &vector->tiles;
    for (uint32_t left = lanes; left;) {
        unsigned lane = lowest_bit(left);
        struct raster_rect rect = {tiles->min_x[lane], tiles->min_y[lane], tiles->max_x[lane], tiles->max_y[lane]};
        bool large = rect.max_x - rect.min_x > MAX_UNTESTED_SPAN && rect.max_y - rect.min_y > MAX_UNTESTED_SPAN;
        for (int32_t row = rect.min_y; row <= rect.max_y; row++) {
            ints outside_row = (row - tiles->min_y) | (tiles->max_y - row);
            uint32_t row_bin = worker->target.first_bin + raster_bin_in_layer(worker->raster, 0, row);
            for (int32_t column = rect.min_x; column <= rect.max_x; column++) {
                uint32_t here =
                    lanes & ~lanes_negative(outside_row | (column - tiles->min_x) | (tiles->max_x - column));
                if (lowest_bit(here) != lane)
                    continue;
                if (large)
                    here &= lanes_reaching_tile(vector, column, row);
                if (here)
                    raster_add_entry(worker, row_bin + column, vector->block, here);
            }
        }
        left &= ~lanes_inside(tiles, rect);
    }
}

static uint32_t make_tags(struct raster_worker *worker, const struct raster_triangles *triangles, uint32_t first,
                          uint32_t count)
{
    uint32_t offset = raster_alloc(worker, count * sizeof(uint32_t));
    uint32_t *tags = raster_at(worker, offset);
    for (uint32_t i = 0; offset && i < count; i++) {
        tags[i] = triangles->tags ? triangles->tags[first + i]
                                  : raster_primitive_tag(&worker->target, triangles->first_primitive + first + i);
    }
    return offset;
}

static uint32_t make_block(struct raster_worker *worker, const uint32_t *corners, uint32_t count, uint32_t tags)
{
    struct raster_target *target = &worker->target;
    const uint32_t room = sizeof(struct raster_block) + 3 * sizeof(ints), offset = raster_alloc(worker, room);
    if (UNLIKELY(!offset))
        return 0;
    struct raster_block *block = raster_at(worker, offset);
    const struct raster_draw *draw = target->mesh->draw;
    *block = (struct raster_block){
        .state = target->state,
        .bindings = draw->fragment_bindings,
        .draw = target->state->pipeline->fragment_traits.assumes_one_draw ? draw : NULL,
        .route = target->route,
        .tags = tags,
    };
    for (size_t i = 0; i < 3; i++)
        store(block->corners + i * WIDTH, load(corners + i * WIDTH));
    raster_give_back(worker, offset + sizeof *block + align_up(count * sizeof(uint32_t[3]), RASTER_RECORD_ALIGNMENT),
                     offset + room);
    target->is_visible = true;
    return offset;
}

/* Returns the lanes that face the right way and may cover a sample. */
ALWAYS_INLINE uint32_t cull(const struct raster_worker *worker, struct triangle_vector *vector, const uint32_t *corners)
{
    const struct raster_target *target = &worker->target;
    const struct raster_state *state = target->state;
    const floats zero = splat_float(0);
    vector->area = signed_areas(&vector->outlines, 2);
    vector->corners = corner_count(state);
    uint32_t lanes = (state->keeps_clockwise ? lanes_comparing(vector->area, zero, _CMP_GT_OQ) : 0) |
                     (state->keeps_counterclockwise ? lanes_comparing(vector->area, zero, _CMP_LT_OQ) : 0);
    struct boxes pixels;
    if (LIKELY(vector->corners == 3)) {
        pixels = bound_outlines(&vector->outlines, 3, state->samples);
    } else {
        lanes = state->keeps_clockwise && state->keeps_counterclockwise ? ALL_LANES : lanes;
        outline_parallelograms(state, &vector->outlines, worker->memory, corners, 3);
        vector->area = signed_areas(&vector->outlines, MAX_CORNERS - 1);
        lanes &= lanes_comparing(vector->area, zero, _CMP_NEQ_OQ);
        pixels = bound_outlines(&vector->outlines, MAX_CORNERS, state->samples);
    }
    lanes &= ~clip_boxes(&pixels, &target->scissor);
    vector->tiles = (struct boxes){pixels.min_x >> RASTER_TILE_BITS, pixels.min_y >> RASTER_TILE_BITS,
                                   pixels.max_x >> RASTER_TILE_BITS, pixels.max_y >> RASTER_TILE_BITS};
    return lanes;
}

static void bin_vector(struct raster_worker *worker, const struct raster_triangles *triangles, uint32_t first)
{
    uint32_t count = MIN(triangles->count - first, WIDTH);
    alignas(ints) uint32_t corners[3 * WIDTH];
    for (unsigned i = 0; i < 3 * WIDTH; i += WIDTH) {
        words offsets = (words)load(triangles->indices + 3 * (size_t)first + i) * triangles->stride + triangles->base;
        store(corners + i, (ints)offsets & (lane_numbers() < (int32_t)(3 * count - i)));
    }
    KEEP_IN_MEMORY(corners);

    struct triangle_vector vector;
    uint32_t any_unprojected = 0, all_unprojected = ALL_LANES;
    for (unsigned corner = 0; corner < 3; corner++) {
        floats record[4];
        load_records(record, worker->memory, corners + corner, 3);
        vector.outlines.x[corner] = (ints)record[0];
        vector.outlines.y[corner] = (ints)record[1];
        uint32_t unprojected = lanes_equal(vector.outlines.x[corner], splat(RASTER_UNPROJECTED));
        any_unprojected |= unprojected;
        all_unprojected &= unprojected;
    }

    uint32_t lanes = cull(worker, &vector, corners) & first_lanes(count) & ~any_unprojected;
    if (lanes) {
        bool tagged = worker->target.state->pipeline->needs_tags;
        vector.block = make_block(worker, corners, count, tagged ? make_tags(worker, triangles, first, count) : 0);
        if (UNLIKELY(!vector.block))
            return;
    }
    if (UNLIKELY(any_unprojected)) {
        uint32_t outside = all_unprojected &
                           ~lanes_equal(vector.outlines.y[0] & vector.outlines.y[1] & vector.outlines.y[2], splat(0));
        for_each_bit (lane, any_unprojected & ~outside) {
            add_entries(worker, &vector, lanes & first_lanes(lane));
            lanes &= ~first_lanes(lane);
            raster_clip_primitive(worker, triangles->first_primitive + first + lane);
            raster_flush_triangles(worker);
        }
    }
    if (lanes)
        add_entries(worker, &vector, lanes);
}

void FOR_WIDTH(raster_bin_triangles)(struct raster_worker *worker, const struct raster_triangles *triangles)
{
    for (uint32_t first = 0; first < triangles->count; first += WIDTH)
        bin_vector(worker, triangles, first);
}
