/* Finds the quads that triangles cover in a tile, and hands them to the fragment routines in order.
 *
 * A lane is a quad here, and a vector a patch of 8 x 8 or 8 x 4 pixels. The quads that have coverage join one list
 * whatever their triangle, so that routines get full vectors. Windows that a triangle covers whole bypass the list.
 */
#include "cpu/raster/simd/setup.h"

enum {
    PATCH_WIDTH = RASTER_WINDOW_SIZE,
    PATCH_HEIGHT = WIDTH / 2,
    MIN_BYPASSING_WINDOWS = 2,
    MIN_TESTED_WINDOWS = 4,
    QUAD_ROW = BIT(RASTER_QUAD_Y_SHIFT),
    QUAD_PLACE = BIT(RASTER_QUAD_COVERAGE_SHIFT) - 1,
};

struct coverage {
    struct raster_tile *tile;
    struct triangle_setup setup;
    uint32_t *quads;
    bool has_varyings;
};

/* One triangle's edges at the quads of the patch in the corner that they count from. */
struct patch {
    ints values[3];
    int32_t step_x[3], step_y[3];
    int32_t sample_offsets[3][RASTER_MAX_SAMPLES];
};

/* A patch's quads are in Z order, so that a vector of them is compact. These are in pixels. */
ALWAYS_INLINE ints patch_x(void)
{
    return ((lane_numbers() & 1) | (lane_numbers() >> 1 & 2)) * 2;
}

ALWAYS_INLINE ints patch_y(void)
{
    return ((lane_numbers() >> 1 & 1) | (lane_numbers() >> 2 & 2)) * 2;
}

ALWAYS_INLINE int32_t quad_offset(int32_t x, int32_t y)
{
    return x * (RASTER_QUAD_BYTES / 2) + y * (QUAD_ROW / 2);
}

ALWAYS_INLINE ints patch_offsets(void)
{
    return patch_x() * (RASTER_QUAD_BYTES / 2) + patch_y() * (QUAD_ROW / 2);
}

static bool needs_trimming(const struct raster_tile *tile)
{
    const struct raster_rect *bounds = &tile->bounds;
    return (bounds->min_x | bounds->min_y | ~bounds->max_x | ~bounds->max_y) & 1 ||
           tile->state->quad_mask != bit_mask(4 * tile->state->samples);
}

/* Applies the sample mask, and the sides of the scissor that cut through quads. */
static void trim_quads(const struct raster_tile *tile, uint32_t *quads, uint32_t count)
{
    enum { LEFT = 0x5555, RIGHT = 0xaaaa, UPPER = 0x3333, LOWER = 0xcccc };
    const struct raster_rect *bounds = &tile->bounds;
    for (uint32_t i = 0; i < count; i += WIDTH) {
        ints quad = load(quads + i);
        ints x = (quad >> RASTER_QUAD_X_SHIFT & (RASTER_TILE_QUADS - 1)) * 2;
        ints y = (quad >> RASTER_QUAD_Y_SHIFT & (RASTER_TILE_QUADS - 1)) * 2;
        ints cut = ((x < bounds->min_x) & LEFT) | ((x >= bounds->max_x) & RIGHT) | ((y < bounds->min_y) & UPPER) |
                   ((y >= bounds->max_y) & LOWER);
        store(quads + i,
              quad & (ints)((words)(tile->state->quad_mask & ~cut) << RASTER_QUAD_COVERAGE_SHIFT | QUAD_PLACE));
    }
}

static bool quads_overlap(uint32_t a, uint32_t b)
{
    return !((a ^ b) & RASTER_QUAD_OFFSET) && (a & b) >> RASTER_QUAD_COVERAGE_SHIFT;
}

/* Whether two quads that are close enough to share a vector cover the same sample. */
static bool any_overlap(const uint32_t *quads, uint32_t count)
{
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i += WIDTH) {
        ints quad = load(quads + i);
        uint32_t lanes = 0;
        for (unsigned back = 1; back < VECTOR_QUADS; back++) {
            ints earlier = load(quads + i - back);
            lanes |= lanes_equal((quad ^ earlier) & RASTER_QUAD_OFFSET, splat(0)) &
                     ~lanes_equal(quad & earlier & ~QUAD_PLACE, splat(0));
        }
        found |= lanes & first_lanes(count - i);
    }
    return found;
}

/* Ends a vector early, with empty quads, wherever the next quad overlaps one in it. */
static uint32_t separate_quads(uint32_t *separated, const uint32_t *quads, uint32_t count)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool overlaps = false;
        for (uint32_t other = total & ~(VECTOR_QUADS - 1); other < total; other++)
            overlaps |= quads_overlap(separated[other], quads[i]);
        while (overlaps && total % VECTOR_QUADS)
            separated[total++] = quads[i] & QUAD_PLACE;
        separated[total++] = quads[i];
    }
    return total;
}

static void need_varyings(struct coverage *coverage)
{
    if (!coverage->has_varyings && !coverage->tile->in_prepass)
        FOR_WIDTH(raster_set_up_varyings)(coverage->tile);
    coverage->has_varyings = true;
}

static void shade_quads(struct coverage *coverage, uint32_t count)
{
    struct raster_tile *tile = coverage->tile;
    struct raster_variant *variant = tile->state->fragment;
    uint32_t *quads = coverage->quads;
    cpu_routine *routine = tile->in_prepass ? raster_demand_routine(variant, RASTER_ROUTINE_PREPASS, 4 * count)
                                            : raster_general_routine(variant);
    if (!count || !routine)
        return;
    tile->unmeasured_quads += tile->state->written_attachments & BIT(RASTER_DEPTH) ? count : 0;
    if (needs_trimming(tile))
        trim_quads(tile, quads, count);
    need_varyings(coverage);
    if (tile->state->pipeline->fragment_shader)
        tile->worker->counters[CPU_COUNT_FRAGMENT_INVOCATIONS] += 4 * count;
    if (tile->triangle_count > 1 && any_overlap(quads, count)) {
        count = separate_quads(tile->separated_quads, quads, count);
        quads = tile->separated_quads;
    }
    for (unsigned i = 0; i < VECTOR_QUADS - 1; i++)
        quads[count + i] = quads[count - 1] & QUAD_PLACE;
    routine((uintptr_t)tile->bindings, (uintptr_t)tile, (uintptr_t)quads, count, 0, 0);
    tile->worker->counters[CPU_COUNT_SAMPLES_PASSED] += tile->samples_passed;
    tile->samples_passed = 0;
}

ALWAYS_INLINE struct patch start_patch(const struct triangle_setup *setup, unsigned lane, unsigned samples)
{
    struct patch patch;
    for (unsigned i = 0; i < 3; i++) {
        const struct edges *edges = &setup->edges[i];
        patch.step_x[i] = edges->step_x[lane];
        patch.step_y[i] = edges->step_y[lane];
        patch.values[i] = edges->start[lane] + patch_x() * patch.step_x[i] + patch_y() * patch.step_y[i];
        for (unsigned sample = 0; sample < samples; sample++)
            patch.sample_offsets[i][sample] = samples > 1 ? edges->sample_offsets[sample][lane] : 0;
    }
    return patch;
}

/* The coverage of the patch that is (x, y) pixels further on, in its place in a quad's word. */
ALWAYS_INLINE ints cover_patch(const struct patch *patch, int32_t x, int32_t y, unsigned samples)
{
    ints values[3], missed = splat(0);
    for (unsigned i = 0; i < 3; i++)
        values[i] = patch->values[i] + (patch->step_x[i] * x + patch->step_y[i] * y);
    for (unsigned pixel = 0; pixel < 4; pixel++) {
        for (unsigned sample = 0; sample < samples; sample++) {
            ints outside = splat(0);
            for (unsigned i = 0; i < 3; i++) {
                ints across = pixel & 1 ? values[i] + patch->step_x[i] : values[i];
                outside |= (pixel & 2 ? across + patch->step_y[i] : across) + patch->sample_offsets[i][sample];
            }
            missed |= outside >> 31 & (int32_t)BIT(RASTER_QUAD_COVERAGE_SHIFT + 4 * sample + pixel);
        }
    }
    return missed ^ (int32_t)(bit_mask(4 * samples) << RASTER_QUAD_COVERAGE_SHIFT);
}

/* Appends the quads of the patch at (x, y) that have coverage and are not `outside`, which is negative there. */
ALWAYS_INLINE uint32_t add_quads(struct coverage *coverage, uint32_t count, ints covered, ints outside, int32_t place)
{
    uint32_t lanes = ALL_LANES & ~(lanes_equal(covered, splat(0)) | lanes_negative(outside));
    store(coverage->quads + count, compress(covered | (patch_offsets() + place), lanes));
    count += bit_count(lanes);
    if (LIKELY(count < RASTER_MAX_QUADS))
        return count;
    shade_quads(coverage, count);
    return 0;
}

ALWAYS_INLINE uint32_t cover_small(struct coverage *coverage, uint32_t count, unsigned lane, unsigned samples)
{
    const struct boxes *pixels = &coverage->setup.pixels;
    struct patch patch = start_patch(&coverage->setup, lane, samples);
    int32_t left = pixels->min_x[lane] & ~1, top = pixels->min_y[lane] & ~1;
    int32_t last_x = pixels->max_x[lane] - left, last_y = pixels->max_y[lane] - top;
    int32_t place = quad_offset(left, top) + (int32_t)lane;
    if (LIKELY(last_x < PATCH_WIDTH && last_y < PATCH_HEIGHT)) {
        ints outside = (last_x - patch_x()) | (last_y - patch_y());
        return add_quads(coverage, count, cover_patch(&patch, 0, 0, samples), outside, place);
    }
    for (int32_t y = 0; y <= last_y; y += PATCH_HEIGHT) {
        for (int32_t x = 0; x <= last_x; x += PATCH_WIDTH) {
            ints outside = (last_x - x - patch_x()) | (last_y - y - patch_y());
            count = add_quads(coverage, count, cover_patch(&patch, x, y, samples), outside, place + quad_offset(x, y));
        }
    }
    return count;
}

struct window_sets {
    uint64_t touched, whole;
};

/* Here a lane is a window. An edge is least and greatest at opposite corners of it. */
ALWAYS_INLINE struct window_sets classify_windows(const struct triangle_setup *setup, const struct patch *patch,
                                                  unsigned lane, struct raster_rect box, unsigned samples)
{
    enum { LAST = RASTER_WINDOW_SIZE - 1 };
    int32_t least[3], greatest[3];
    for (unsigned i = 0; i < 3; i++) {
        int32_t low = patch->sample_offsets[i][0], high = low, start = setup->edges[i].start[lane];
        for (unsigned sample = 1; sample < samples; sample++) {
            low = MIN(low, patch->sample_offsets[i][sample]);
            high = MAX(high, patch->sample_offsets[i][sample]);
        }
        least[i] = start + low + LAST * (MIN(patch->step_x[i], 0) + MIN(patch->step_y[i], 0));
        greatest[i] = start + high + LAST * (MAX(patch->step_x[i], 0) + MAX(patch->step_y[i], 0));
    }

    struct window_sets sets = {0};
    const ints x = lane_numbers() % RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE;
    const int32_t height = WIDTH / RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE;
    for (int32_t top = box.min_y & -height; top <= box.max_y; top += height) {
        ints y = lane_numbers() / RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE + top;
        ints missed = (x + LAST - box.min_x) | (box.max_x - x) | (y + LAST - box.min_y) | (box.max_y - y);
        ints cut = (x - box.min_x) | (box.max_x - LAST - x) | (y - box.min_y) | (box.max_y - LAST - y);
        for (unsigned i = 0; i < 3; i++) {
            ints value = x * patch->step_x[i] + y * patch->step_y[i];
            missed |= value + greatest[i];
            cut |= value + least[i];
        }
        unsigned first = top / RASTER_WINDOW_SIZE * RASTER_TILE_WINDOWS;
        sets.touched |= (uint64_t)(lanes_negative(missed) ^ ALL_LANES) << first;
        sets.whole |= (uint64_t)(lanes_negative(cut) ^ ALL_LANES) << first;
    }
    return sets;
}

/* Returns false if the windows must go through the list after all. */
static bool shade_windows(struct coverage *coverage, uint32_t waiting, unsigned lane, uint64_t windows)
{
    struct raster_tile *tile = coverage->tile;
    const struct raster_state *state = tile->state;
    if (bit_count(windows) < MIN_BYPASSING_WINDOWS || tile->counts || state->quad_mask != bit_mask(4 * state->samples))
        return false;
    cpu_routine *routine = raster_demand_routine(
        state->fragment, tile->in_prepass ? RASTER_ROUTINE_PREPASS_WINDOWS : RASTER_ROUTINE_WINDOWS,
        bit_count(windows) * RASTER_WINDOW_SIZE * RASTER_WINDOW_SIZE);
    if (!routine)
        return false;

    shade_quads(coverage, waiting);
    need_varyings(coverage);
    uint32_t offsets[RASTER_TILE_WINDOWS * RASTER_TILE_QUADS / VECTOR_QUADS], count = 0;
    for_each_bit (window, windows) {
        int32_t left = (int32_t)(window % RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE;
        for (int32_t x = 0; x < RASTER_WINDOW_SIZE; x += 2 * VECTOR_QUADS)
            offsets[count++] = quad_offset(left + x, (int32_t)(window / RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE);
    }
    routine((uintptr_t)tile->bindings, (uintptr_t)tile, (uintptr_t)offsets, count, lane, 0);
    return true;
}

ALWAYS_INLINE uint32_t cover_large(struct coverage *coverage, uint32_t count, unsigned lane, unsigned samples)
{
    const struct boxes *pixels = &coverage->setup.pixels;
    struct raster_rect box = {pixels->min_x[lane], pixels->min_y[lane], pixels->max_x[lane], pixels->max_y[lane]};
    struct patch patch = start_patch(&coverage->setup, lane, samples);
    struct window_sets windows = classify_windows(&coverage->setup, &patch, lane, box, samples);
    const struct raster_state *state = coverage->tile->state;
    if (state->hides && bit_count(windows.touched) >= MIN_TESTED_WINDOWS) {
        uint64_t filled = state->fills_depth ? windows.whole : 0;
        windows.touched &= ~FOR_WIDTH(raster_find_hidden_windows)(coverage->tile, lane, windows.touched, filled);
        windows.whole &= windows.touched;
    }
    if (shade_windows(coverage, count, lane, windows.whole)) {
        windows.touched &= ~windows.whole;
        count = 0;
    }

    for_each_bit (window, windows.touched) {
        int32_t x = (int32_t)(window % RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE;
        int32_t top = (int32_t)(window / RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE;
        for (int32_t y = top; y < top + RASTER_WINDOW_SIZE; y += PATCH_HEIGHT) {
            ints outside = (x + 1 - box.min_x + patch_x()) | (box.max_x - x - patch_x()) |
                           (y + 1 - box.min_y + patch_y()) | (box.max_y - y - patch_y());
            count = add_quads(coverage, count, cover_patch(&patch, x, y, samples), outside,
                              quad_offset(x, y) + (int32_t)lane);
        }
    }
    return count;
}

ALWAYS_INLINE void cover_triangles(struct coverage *coverage, unsigned samples)
{
    uint32_t count = 0;
    for_each_bit (lane, coverage->setup.lanes) {
        if (coverage->setup.large & BIT(lane))
            count = cover_large(coverage, count, lane, samples);
        else
            count = cover_small(coverage, count, lane, samples);
    }
    shade_quads(coverage, count);
}

void FOR_WIDTH(raster_draw_triangles)(struct raster_tile *tile)
{
    struct coverage coverage;
    coverage.tile = tile;
    coverage.quads = tile->quads + WIDTH;
    coverage.has_varyings = false;
    store(tile->quads, splat(0));
    FOR_WIDTH(raster_set_up)(tile, &coverage.setup);
    if (tile->state->hides)
        coverage.setup.lanes &= ~FOR_WIDTH(raster_find_hidden)(tile, &coverage.setup);
    if (tile->state->samples == 1)
        cover_triangles(&coverage, 1);
    else
        cover_triangles(&coverage, RASTER_MAX_SAMPLES);
}
