/* Hands lists of quads and of windows to the fragment routines. */
#include "cpu/raster/simd/setup.h"

enum { MIN_BYPASSING_WINDOWS = 2, MIN_INTERLEAVED_COST = 100 };

static bool needs_trimming(const struct raster_tile *tile)
{
    const struct raster_rect *bounds = &tile->bounds;
    return (bounds->min_x | bounds->min_y | ~bounds->max_x | ~bounds->max_y) & 1 || tile->state->drops_samples;
}

/* Applies the sample mask, the stipple, and the sides of the scissor that cut through quads. */
static void trim_quads(const struct raster_tile *tile, uint32_t *quads, uint32_t count)
{
    enum { LEFT = 0x5555, RIGHT = 0xaaaa, UPPER = 0x3333, LOWER = 0xcccc };
    const struct raster_rect *bounds = &tile->bounds;
    for (uint32_t i = 0; i < count; i += WIDTH) {
        ints quad = load(quads + i), x = x_of_quads(quad), y = y_of_quads(quad);
        ints cut = ((x < bounds->min_x) & LEFT) | ((x >= bounds->max_x) & RIGHT) | ((y < bounds->min_y) & UPPER) |
                   ((y >= bounds->max_y) & LOWER);
        ints kept = place_coverage(kept_samples(tile, quad), RASTER_MAX_SAMPLES);
        store(quads + i, quad & ((kept & ~place_coverage((words)cut, RASTER_QUAD_SAMPLES)) | QUAD_PLACE));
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
                     lanes_sharing_bits(quad & ~QUAD_PLACE, earlier);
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

static void prepare(struct setup *setup)
{
    struct raster_tile *tile = setup->tile;
    if (setup->is_prepared || tile->in_prepass)
        return;
    setup->is_prepared = true;
    FOR_WIDTH(raster_set_up_varyings)(tile);
    if (tile->state->attachments & ~tile->loaded)
        raster_load_attachments(tile, tile->state->attachments);
    tile->written |= tile->state->written_attachments;
}

static cpu_routine *routine_for_quads(const struct raster_tile *tile, uint32_t count)
{
    struct raster_variant *variant = tile->state->fragment;
    if (tile->in_prepass)
        return raster_demand_routine(variant, RASTER_ROUTINE_PREPASS, 4 * count, NULL);
    bool may_gain = variant->pipeline->inlines || variant->pipeline->fragment_traits.cost >= MIN_INTERLEAVED_COST;
    cpu_routine *faster = may_gain && count > VECTOR_QUADS
                              ? raster_demand_routine(variant, RASTER_ROUTINE_QUADS, 4 * count, tile->bindings)
                              : NULL;
    return faster ? faster : raster_general_routine(variant);
}

void FOR_WIDTH(raster_shade_quads)(struct setup *setup, uint32_t count)
{
    struct raster_tile *tile = setup->tile;
    uint32_t *quads = quad_list(tile);
    cpu_routine *routine = routine_for_quads(tile, count);
    if (!count || !routine)
        return;
    tile->unmeasured_quads += tile->state->written_attachments & BIT(RASTER_DEPTH) ? count : 0;
    if (needs_trimming(tile))
        trim_quads(tile, quads, count);
    prepare(setup);
    if (tile->state->pipeline->fragment_shader)
        tile->worker->counters[CPU_COUNT_FRAGMENT_INVOCATIONS] += 4 * count;
    if (tile->triangle_count > 1 && any_overlap(quads, count)) {
        count = separate_quads(tile->separated_quads, quads, count);
        quads = tile->separated_quads;
    }
    static_assert(RASTER_QUAD_VECTORS * VECTOR_QUADS <= WIDTH, "one store pads the list");
    store(quads + count, splat((int32_t)(quads[count - 1] & QUAD_PLACE)));
    if (UNLIKELY(tile->state->samples > RASTER_QUAD_SAMPLES))
        FOR_WIDTH(raster_cover_fully)(setup, quads, align_up(count, VECTOR_QUADS));
    routine((uintptr_t)tile->bindings, (uintptr_t)tile, (uintptr_t)quads, count, 0, 0);
    tile->worker->counters[CPU_COUNT_SAMPLES_PASSED] += tile->samples_passed;
    tile->samples_passed = 0;
}

bool FOR_WIDTH(raster_shade_windows)(struct setup *setup, uint32_t waiting, unsigned lane, uint64_t windows)
{
    struct raster_tile *tile = setup->tile;
    const struct raster_state *state = tile->state;
    if (bit_count(windows) < MIN_BYPASSING_WINDOWS || tile->counts || state->drops_samples)
        return false;
    cpu_routine *routine = raster_demand_routine(
        state->fragment, tile->in_prepass ? RASTER_ROUTINE_PREPASS_WINDOWS : RASTER_ROUTINE_WINDOWS,
        bit_count(windows) * RASTER_WINDOW_SIZE * RASTER_WINDOW_SIZE, tile->in_prepass ? NULL : tile->bindings);
    if (!routine)
        return false;

    FOR_WIDTH(raster_shade_quads)(setup, waiting);
    if (windows == UINT64_MAX && state->overwrites)
        tile->loaded |= state->attachments;
    prepare(setup);
    uint32_t offsets[RASTER_TILE_WINDOWS * RASTER_TILE_QUADS / VECTOR_QUADS], count = 0;
    for_each_bit (window, windows) {
        int32_t left = (int32_t)(window % RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE;
        for (int32_t x = 0; x < RASTER_WINDOW_SIZE; x += 2 * VECTOR_QUADS)
            offsets[count++] = QUAD_OFFSET(left + x, (int32_t)(window / RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE);
    }
    routine((uintptr_t)tile->bindings, (uintptr_t)tile, (uintptr_t)offsets, count, lane, 0);
    return true;
}
