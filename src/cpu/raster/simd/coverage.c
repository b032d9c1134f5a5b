/* Finds the quads that primitives cover in a tile, in order.
 *
 * The quads that have coverage join one list whatever their primitive, so that fragment routines get full vectors.
 * Small primitives walk their boxes side by side, one in each lane. A larger one takes all lanes, for the quads of a
 * patch of 8 x 8 or 8 x 4 pixels, and the windows that it covers whole bypass the list.
 */
#include "cpu/raster/simd/setup.h"

enum {
    PATCH_WIDTH = RASTER_WINDOW_SIZE,
    PATCH_HEIGHT = WIDTH / 2,
    MIN_TESTED_WINDOWS = 4,
    MAX_WALK = 48, /* quads */
};

/* What all of this file is specialised for, in the common cases. */
struct form {
    unsigned corners, samples;
};

/* The edges at each lane's quad. */
struct quad_edges {
    ints values[MAX_CORNERS], step_x[MAX_CORNERS], step_y[MAX_CORNERS];
    ints sample_offsets[MAX_CORNERS][RASTER_MAX_SAMPLES];
};

/* Four bits for each sample of each quad. */
ALWAYS_INLINE words cover_samples(const struct quad_edges *edges, const ints values[MAX_CORNERS], struct form form)
{
    words missed = {0};
    for (unsigned sample = form.samples; sample--;) {
        for (unsigned pixel = 4; pixel--;) {
            ints outside = splat(0);
            for (unsigned i = 0; i < form.corners; i++) {
                ints value = form.samples > 1 ? values[i] + edges->sample_offsets[i][sample] : values[i];
                value = pixel & 1 ? value + edges->step_x[i] : value;
                outside |= pixel & 2 ? value + edges->step_y[i] : value;
            }
            missed |= (words)outside >> 31 << (4 * sample + pixel);
        }
    }
    return missed ^ (uint32_t)bit_mask(4 * form.samples);
}

ALWAYS_INLINE ints cover(const struct quad_edges *edges, const ints values[MAX_CORNERS], struct form form)
{
    return place_coverage(cover_samples(edges, values, form), form.samples);
}

/* Each lane takes the edges of its quad's primitive. What has been taken from a quad's word stays uncovered. */
void FOR_WIDTH(raster_cover_fully)(const struct setup *setup, const uint32_t *quads, uint32_t count)
{
    struct raster_tile *tile = setup->tile;
    const struct form form = {corner_count(tile->state), RASTER_MAX_SAMPLES};
    const ints left = select_lanes(setup->large, splat(0), setup->pixels.min_x & ~1);
    const ints top = select_lanes(setup->large, splat(0), setup->pixels.min_y & ~1);
    for (uint32_t first = 0; first < count; first += WIDTH) {
        ints quad = load(quads + first);
        ints x = x_of_quads(quad) - permute(left, quad), y = y_of_quads(quad) - permute(top, quad);
        struct quad_edges edges;
        for (unsigned i = 0; i < form.corners; i++) {
            const struct edges *source = &setup->edges[i];
            edges.step_x[i] = permute(source->step_x, quad);
            edges.step_y[i] = permute(source->step_y, quad);
            edges.values[i] = permute(source->start, quad) + x * edges.step_x[i] + y * edges.step_y[i];
            for (unsigned sample = 0; sample < form.samples; sample++)
                edges.sample_offsets[i][sample] = permute(source->sample_offsets[sample], quad);
        }
        words kept = (words)(quad & ~QUAD_PLACE) | (words)quad >> RASTER_QUAD_COVERAGE_SHIFT;
        store(tile->full_coverage + first,
              (ints)(cover_samples(&edges, edges.values, form) & kept & kept_samples(tile, quad)));
    }
}

/* Appends those of the quads that have coverage. */
ALWAYS_INLINE uint32_t append(uint32_t *list, uint32_t count, ints quads)
{
    uint32_t lanes = lanes_sharing_bits(quads, splat(~QUAD_PLACE));
    store(list + count, compress(quads, lanes));
    return count + bit_count(lanes);
}

ALWAYS_INLINE uint32_t make_room(struct setup *setup, uint32_t count, uint32_t needed)
{
    if (LIKELY(count + needed <= RASTER_MAX_QUADS))
        return count;
    FOR_WIDTH(raster_shade_quads)(setup, count);
    return 0;
}

/* Each of `lanes` visits the quads of its box, `length` at most. Transposing puts them back in order. */
ALWAYS_INLINE uint32_t walk_boxes(struct setup *setup, uint32_t count, uint32_t lanes, uint32_t length,
                                  struct form form)
{
    const struct boxes *box = &setup->pixels;
    const ints left = box->min_x & ~1, width = (box->max_x & ~1) - left;
    const ints last = select_lanes(lanes, QUAD_OFFSET(box->max_x & ~1, box->max_y & ~1) | lane_numbers(), splat(-1));
    struct quad_edges edges;
    ints returns[MAX_CORNERS], place = QUAD_OFFSET(left, box->min_y & ~1) | lane_numbers();
    const ints place_return = RASTER_QUAD_ROW_BYTES - QUAD_OFFSET(width + 2, 0);
    for (unsigned i = 0; i < form.corners; i++) {
        const struct edges *source = &setup->edges[i];
        edges.values[i] = source->start;
        edges.step_x[i] = source->step_x;
        edges.step_y[i] = source->step_y;
        for (unsigned sample = 0; sample < form.samples && form.samples > 1; sample++)
            edges.sample_offsets[i][sample] = source->sample_offsets[sample];
        returns[i] = source->step_y * 2 - source->step_x * (width + 2);
    }

    ints quads[MAX_WALK];
    for (uint32_t first = 0; first < length; first += 4) {
        floats four[4];
        for (unsigned step = 0; step < 4; step++) {
            four[step] = (floats)((cover(&edges, edges.values, form) | place) & (place <= last));
            ints at_end = ((place ^ last) & (RASTER_QUAD_ROW_BYTES - 1)) == 0;
            place += RASTER_QUAD_BYTES + (at_end & place_return);
            for (unsigned i = 0; i < form.corners; i++)
                edges.values[i] += edges.step_x[i] * 2 + (at_end & returns[i]);
        }
        store_records((uint8_t *)quads + first * sizeof(uint32_t), length * sizeof(uint32_t), four);
    }

    count = make_room(setup, count, length * WIDTH);
    uint32_t *list = quad_list(setup->tile);
    for (uint32_t i = 0; i < length; i++)
        count = append(list, count, quads[i]);
    return count;
}

/* A patch's quads are in Z order, so that a vector of them is compact. These are in pixels. */
ALWAYS_INLINE ints patch_x(void)
{
    return ((lane_numbers() & 1) | (lane_numbers() >> 1 & 2)) * 2;
}

ALWAYS_INLINE ints patch_y(void)
{
    return ((lane_numbers() >> 1 & 1) | (lane_numbers() >> 2 & 2)) * 2;
}

/* One primitive's edges, at the patch in the corner that they count from. */
ALWAYS_INLINE void start_patch(struct quad_edges *patch, const struct setup *setup, unsigned lane, struct form form)
{
    for (unsigned i = 0; i < form.corners; i++) {
        const struct edges *edges = &setup->edges[i];
        patch->step_x[i] = splat(edges->step_x[lane]);
        patch->step_y[i] = splat(edges->step_y[lane]);
        patch->values[i] = edges->start[lane] + patch_x() * patch->step_x[i] + patch_y() * patch->step_y[i];
        for (unsigned sample = 0; sample < form.samples && form.samples > 1; sample++)
            patch->sample_offsets[i][sample] = splat(edges->sample_offsets[sample][lane]);
    }
}

/* Clears the coverage of the quads outside the box, in the patch at (x, y). */
ALWAYS_INLINE ints keep_inside(ints covered, struct raster_rect box, int32_t x, int32_t y)
{
    ints quad_x = patch_x() + x, quad_y = patch_y() + y;
    ints outside =
        (quad_x - (box.min_x - 1)) | (box.max_x - quad_x) | (quad_y - (box.min_y - 1)) | (box.max_y - quad_y);
    return covered & ~(outside >> 31);
}

ALWAYS_INLINE struct raster_rect box_of(const struct setup *setup, unsigned lane)
{
    const struct boxes *pixels = &setup->pixels;
    return (struct raster_rect){pixels->min_x[lane], pixels->min_y[lane], pixels->max_x[lane], pixels->max_y[lane]};
}

ALWAYS_INLINE uint32_t cover_box(struct setup *setup, uint32_t count, unsigned lane, struct form form)
{
    struct raster_rect box = box_of(setup, lane);
    struct quad_edges patch;
    count = make_room(setup, count, RASTER_MAX_QUADS / 4);
    start_patch(&patch, setup, lane, form);
    uint32_t *list = quad_list(setup->tile);
    const int32_t left = box.min_x & ~1, top = box.min_y & ~1;
    const ints last_x = box.max_x - patch_x(), last_y = box.max_y - patch_y(),
               places = QUAD_OFFSET(patch_x(), patch_y());
    for (int32_t y = top; y <= box.max_y; y += PATCH_HEIGHT) {
        ints values[MAX_CORNERS], below = last_y - y;
        for (unsigned i = 0; i < form.corners; i++) {
            values[i] = patch.values[i];
            patch.values[i] += patch.step_y[i] * PATCH_HEIGHT;
        }
        for (int32_t x = left; x <= box.max_x; x += PATCH_WIDTH) {
            ints covered = cover(&patch, values, form) & ~(((last_x - x) | below) >> 31);
            count = append(list, count, covered | (places + (QUAD_OFFSET(x, y) | (int32_t)lane)));
            for (unsigned i = 0; i < form.corners; i++)
                values[i] += patch.step_x[i] * PATCH_WIDTH;
        }
    }
    return count;
}

struct window_sets {
    uint64_t touched, whole;
};

/* Here a lane is a window. An edge is least and greatest at opposite corners of it. */
ALWAYS_INLINE struct window_sets classify_windows(struct setup *setup, unsigned lane, struct form form)
{
    enum { LAST = RASTER_WINDOW_SIZE - 1, HEIGHT = WIDTH / RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE };
    const struct raster_rect box = box_of(setup, lane);
    const ints x = lane_numbers() % RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE;
    int32_t least[MAX_CORNERS], greatest[MAX_CORNERS];
    for (unsigned i = 0; i < form.corners; i++) {
        const struct edges *edges = &setup->edges[i];
        int32_t step_x = edges->step_x[lane], step_y = edges->step_y[lane], low = 0, high = 0;
        for (unsigned sample = 0; sample < form.samples && form.samples > 1; sample++) {
            low = MIN(low, edges->sample_offsets[sample][lane]);
            high = MAX(high, edges->sample_offsets[sample][lane]);
        }
        least[i] = edges->start[lane] + low + LAST * (MIN(step_x, 0) + MIN(step_y, 0));
        greatest[i] = edges->start[lane] + high + LAST * (MAX(step_x, 0) + MAX(step_y, 0));
    }

    struct window_sets sets = {0};
    for (int32_t top = box.min_y & -HEIGHT; top <= box.max_y; top += HEIGHT) {
        ints y = lane_numbers() / RASTER_TILE_WINDOWS * RASTER_WINDOW_SIZE + top;
        ints missed = (x + LAST - box.min_x) | (box.max_x - x) | (y + LAST - box.min_y) | (box.max_y - y);
        ints cut = (x - box.min_x) | (box.max_x - LAST - x) | (y - box.min_y) | (box.max_y - LAST - y);
        unsigned first = top / RASTER_WINDOW_SIZE * RASTER_TILE_WINDOWS;
        for (unsigned i = 0; i < form.corners; i++) {
            ints step = x * setup->edges[i].step_x[lane] + y * setup->edges[i].step_y[lane];
            store(&setup->window_steps[i][first], step);
            missed |= step + greatest[i];
            cut |= step + least[i];
        }
        sets.touched |= (uint64_t)(lanes_negative(missed) ^ ALL_LANES) << first;
        sets.whole |= (uint64_t)(lanes_negative(cut) ^ ALL_LANES) << first;
    }
    return sets;
}

/* The edges alone bound the coverage, unless the scissor cuts through windows. */
ALWAYS_INLINE uint32_t cover_parts(struct setup *setup, uint32_t count, unsigned lane, uint64_t windows,
                                   struct form form)
{
    const struct raster_rect bounds = setup->tile->bounds;
    const bool cuts = (bounds.min_x | bounds.min_y | ~bounds.max_x | ~bounds.max_y) & (RASTER_WINDOW_SIZE - 1);
    const ints places = QUAD_OFFSET(patch_x(), patch_y()) | (int32_t)lane;
    struct quad_edges patch;
    start_patch(&patch, setup, lane, form);
    uint32_t *list = quad_list(setup->tile);
    for_each_bit (window, windows) {
        const int32_t x = (int32_t)(window % RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE;
        const int32_t top = (int32_t)(window / RASTER_TILE_WINDOWS) * RASTER_WINDOW_SIZE;
        ints values[MAX_CORNERS];
        for (unsigned i = 0; i < form.corners; i++)
            values[i] = patch.values[i] + setup->window_steps[i][window];
        for (int32_t y = 0; y < RASTER_WINDOW_SIZE; y += PATCH_HEIGHT) {
            ints covered = cover(&patch, values, form);
            if (UNLIKELY(cuts))
                covered = keep_inside(covered, bounds, x, top + y);
            count = append(list, count, covered | (places + QUAD_OFFSET(x, top + y)));
            for (unsigned i = 0; i < form.corners; i++)
                values[i] += patch.step_y[i] * PATCH_HEIGHT;
        }
    }
    return count;
}

ALWAYS_INLINE uint32_t cover_windows(struct setup *setup, uint32_t count, unsigned lane, struct form form)
{
    const struct raster_state *state = setup->tile->state;
    struct window_sets windows = classify_windows(setup, lane, form);
    if (state->hides && bit_count(windows.touched) >= MIN_TESTED_WINDOWS) {
        uint64_t filled = state->fills_depth ? windows.whole : 0;
        windows.touched &= ~FOR_WIDTH(raster_find_hidden_windows)(setup->tile, lane, windows.touched, filled);
        windows.whole &= windows.touched;
    }
    if (windows.whole && FOR_WIDTH(raster_shade_windows)(setup, count, lane, windows.whole)) {
        windows.touched &= ~windows.whole;
        count = 0;
    }
    count = make_room(setup, count, bit_count(windows.touched) * RASTER_WINDOW_SIZE * RASTER_WINDOW_SIZE / 4);

    return cover_parts(setup, count, lane, windows.touched, form);
}

/* A step of a walk costs about half as much as a patch. */
ALWAYS_INLINE uint32_t cover_small(struct setup *setup, uint32_t count, uint32_t lanes, struct form form)
{
    const struct boxes *box = &setup->pixels;
    ints sizes = ((box->max_x >> 1) - (box->min_x >> 1) + 1) * ((box->max_y >> 1) - (box->min_y >> 1) + 1);
    uint32_t length = align_up(greatest_lane(select_lanes(lanes, sizes, splat(0))), 4);
    if (length <= MAX_WALK && length <= bit_count(lanes) * (2 + 2 * length / WIDTH))
        return walk_boxes(setup, count, lanes, length, form);
    for_each_bit (lane, lanes)
        count = cover_box(setup, count, lane, form);
    return count;
}

ALWAYS_INLINE void cover_all(struct setup *setup, struct form form)
{
    uint32_t count = 0;
    for (uint32_t left = setup->lanes; left;) {
        uint32_t large = left & setup->large, first_large = large & -large, small = left & (first_large - 1);
        if (small)
            count = cover_small(setup, count, small, form);
        if (large)
            count = cover_windows(setup, count, lowest_bit(large), form);
        left &= ~(small | first_large);
    }
    FOR_WIDTH(raster_shade_quads)(setup, count);
}

void FOR_WIDTH(raster_draw_triangles)(struct raster_tile *tile)
{
    const struct raster_state *state = tile->state;
    struct setup setup;
    FOR_WIDTH(raster_set_up)(tile, &setup);
    if (state->hides)
        setup.lanes &= ~FOR_WIDTH(raster_find_hidden)(tile, &setup);
    if (state->samples == 1 && corner_count(state) == 3)
        cover_all(&setup, (struct form){3, 1});
    else if (state->samples == 1)
        cover_all(&setup, (struct form){MAX_CORNERS, 1});
    else if (corner_count(state) == 3 && state->samples == RASTER_QUAD_SAMPLES)
        cover_all(&setup, (struct form){3, RASTER_QUAD_SAMPLES});
    else if (corner_count(state) == 3)
        cover_all(&setup, (struct form){3, state->samples});
    else
        cover_all(&setup, (struct form){MAX_CORNERS, state->samples});
}
