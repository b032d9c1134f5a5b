/* Draws one tile: walks its bin in order, and collects triangles into vectors. */
#include "cpu/raster/tile.h"

#include <math.h>

#include "cpu/raster/kernels.h"

/* Rasterising twice must cost only a small part of shading a tile once. */
enum { MIN_PREPASS_COST = 120, MIN_PREPASS_TRIANGLES = 3, COST_PER_PREPASS_TRIANGLE = 2, STALE = 1 << 16 };

enum { PREFETCH_DISTANCE = 6 }; /* in entries */

static struct raster_rect rect_in_tile(const struct raster_tile *tile, struct raster_rect rect)
{
    return (struct raster_rect){rect.min_x - tile->x, rect.min_y - tile->y, rect.max_x - tile->x, rect.max_y - tile->y};
}

static void draw_triangles(struct raster_tile *tile)
{
    if (tile->triangle_count)
        tile->state->kernels->draw_triangles(tile);
    tile->triangle_count = 0;
}

static void forget_depths(struct raster_tile *tile, int32_t direction, bool worth_measuring)
{
    tile->depth_direction = direction;
    tile->unmeasured_quads = worth_measuring ? STALE : 0;
    tile->farthest_anywhere = INFINITY;
    for (unsigned i = 0; i < ARRAY_SIZE(tile->farthest) && direction; i++)
        tile->farthest[i] = INFINITY;
}

static void use_state(struct raster_tile *tile, const struct raster_state *state, uint32_t route)
{
    tile->state = state;
    tile->route = route;
    tile->viewport = route & bit_mask(RASTER_ROUTE_LAYER_SHIFT);
    tile->layer = route >> RASTER_ROUTE_LAYER_SHIFT;
    const struct raster_viewport *viewport = &state->viewports[tile->viewport];
    tile->constants = state->constants;
    memcpy(tile->depth_range, viewport->depth_range, sizeof tile->depth_range);
    tile->bounds = raster_intersect(tile->rect, rect_in_tile(tile, viewport->scissor));
    if (state->depth_direction != tile->depth_direction &&
        (state->hides || state->written_attachments & BIT(RASTER_DEPTH))) {
        bool loads = tile->worker->raster->pass->attachments[RASTER_DEPTH].load || tile->stored & BIT(RASTER_DEPTH);
        forget_depths(tile, state->depth_direction, loads && !(tile->loaded & BIT(RASTER_DEPTH)));
    }
    /* The other attachments wait until there is something to shade. */
    if (state->attachments & ~tile->loaded & BIT(RASTER_DEPTH))
        raster_load_attachments(tile, BIT(RASTER_DEPTH));
}

/* The provoking vertex comes first from here on. */
static void add_triangles(struct raster_tile *tile, const struct raster_block *block, uint32_t triangles)
{
    const struct raster_state *state = tile->state;
    const uint32_t *tags = raster_at(tile->worker, block->tags);
    bool rotates = state->last_provokes && state->shape == RASTER_SHAPE_TRIANGLE;
    uint32_t *first = tile->corners[rotates], *second = tile->corners[1 + rotates];
    uint32_t *third = tile->corners[rotates ? 0 : 2];
    uint32_t count = tile->triangle_count, width = state->kernels->width;
    for_each_bit (triangle, triangles) {
        first[count] = block->corners[3 * triangle];
        second[count] = block->corners[3 * triangle + 1];
        third[count] = block->corners[3 * triangle + 2];
        tile->tags[count] = tags[triangle];
        if (++count == width) {
            tile->triangle_count = count;
            draw_triangles(tile);
            count = 0;
        }
    }
    tile->triangle_count = count;
}

static void draw_entry(struct raster_tile *tile, const struct raster_entry *entry)
{
    const struct raster_block *block = raster_at(tile->worker, entry->block);
    if (UNLIKELY(!block->state)) {
        draw_triangles(tile);
        raster_clear_tile(tile, block->clear);
        if (block->clear->attachment == RASTER_DEPTH)
            forget_depths(tile, tile->depth_direction, false);
        return;
    }
    bool same_state = block->state == tile->state && block->route == tile->route;
    if (!same_state || block->bindings != tile->bindings || block->draw != tile->draw) {
        draw_triangles(tile);
        tile->bindings = block->bindings;
        tile->draw = block->draw;
        if (!same_state)
            use_state(tile, block->state, block->route);
    }
    add_triangles(tile, block, entry->triangles);
}

static const struct raster_entry *entry_at(struct raster_cursor cursor)
{
    return &cursor.run->entries[cursor.index];
}

static const struct raster_state *state_at(const struct raster_tile *tile, struct raster_cursor cursor)
{
    return ((const struct raster_block *)raster_at(tile->worker, entry_at(cursor)->block))->state;
}

static struct raster_cursor start_of_run(const struct raster_tile *tile, uint32_t offset)
{
    return (struct raster_cursor){offset ? raster_at(tile->worker, offset) : NULL};
}

static struct raster_cursor advance(const struct raster_tile *tile, struct raster_cursor cursor)
{
    return ++cursor.index < cursor.run->count ? cursor : start_of_run(tile, cursor.run->next);
}

/* Other threads wrote the bins, so blocks are fetched well ahead, and their vertices once the blocks have come. */
static void prefetch_block(const struct raster_tile *tile, struct raster_cursor *cursor)
{
    if (!cursor->run)
        return;
    const struct raster_entry *entry = entry_at(*cursor);
    const struct raster_block *block = raster_at(tile->worker, entry->block);
    __builtin_prefetch(block);
    for (const uint32_t *word = &block->corners[(size_t)3 * log2_floor(entry->triangles | 1) + 2];
         word > block->corners; word -= CPU_CACHE_LINE / sizeof *word)
        __builtin_prefetch(word);
    *cursor = advance(tile, *cursor);
}

static void prefetch_vertices(const struct raster_tile *tile, struct raster_cursor *cursor)
{
    if (!cursor->run)
        return;
    const uint8_t *memory = tile->worker->memory;
    const struct raster_entry *entry = entry_at(*cursor);
    const struct raster_block *block = (const struct raster_block *)(memory + entry->block);
    for_each_bit (triangle, entry->triangles) {
        for (unsigned corner = 0; corner < 3; corner++)
            __builtin_prefetch(memory + block->corners[3 * triangle + corner]);
    }
    *cursor = advance(tile, *cursor);
}

static struct raster_cursor draw_entries(struct raster_tile *tile, struct raster_cursor cursor, uint32_t count)
{
    for (; count; count--, cursor = advance(tile, cursor)) {
        prefetch_block(tile, &tile->blocks_ahead);
        prefetch_vertices(tile, &tile->vertices_ahead);
        draw_entry(tile, entry_at(cursor));
    }
    return cursor;
}

static bool hide_each_other(const struct raster_state *first, const struct raster_state *other)
{
    return other && other->is_opaque && other->depth_direction == first->depth_direction &&
           other->written_attachments == first->written_attachments;
}

/* Of opaque triangles in a row, only the nearest at each sample leaves a trace. With a costly shader it pays to draw
 * their depths first, so that the others fail the test before they are shaded. */
static struct raster_cursor draw_opaque_entries(struct raster_tile *tile, struct raster_cursor start)
{
    const struct raster_state *first = state_at(tile, start);
    uint32_t count = 0, triangles = 0;
    for (struct raster_cursor at = start; at.run && hide_each_other(first, state_at(tile, at));
         at = advance(tile, at)) {
        triangles += bit_count(entry_at(at)->triangles);
        count++;
    }
    if (triangles >= MIN_PREPASS_TRIANGLES &&
        triangles * COST_PER_PREPASS_TRIANGLE <= first->pipeline->fragment_traits.cost) {
        draw_triangles(tile);
        tile->in_prepass = true;
        draw_entries(tile, start, count);
        draw_triangles(tile);
        tile->in_prepass = false;
    }
    return draw_entries(tile, start, count);
}

static void draw_runs(struct raster_tile *tile, uint32_t offset)
{
    tile->blocks_ahead = tile->vertices_ahead = start_of_run(tile, offset);
    for (unsigned i = 0; i < 2 * PREFETCH_DISTANCE; i++)
        prefetch_block(tile, &tile->blocks_ahead);
    for (unsigned i = 0; i < PREFETCH_DISTANCE; i++)
        prefetch_vertices(tile, &tile->vertices_ahead);
    for (struct raster_cursor cursor = start_of_run(tile, offset); cursor.run;) {
        const struct raster_state *state = state_at(tile, cursor);
        if (state && state->is_opaque && state->pipeline->fragment_traits.cost >= MIN_PREPASS_COST && !tile->counts)
            cursor = draw_opaque_entries(tile, cursor);
        else
            cursor = draw_entries(tile, cursor, 1);
    }
    draw_triangles(tile);
}

void raster_draw_tile(struct raster_worker *worker, uint32_t bin_index, enum raster_tile_end end)
{
    struct cpu_raster *raster = worker->raster;
    const struct raster_pass *pass = raster->pass;
    struct raster_bin *bin = &raster->bins[bin_index];
    struct raster_tile *tile = worker->tile;
    uint32_t row = bin_index / raster->columns;
    tile->slice = row / raster->rows;
    if (pass->view_mask && !(pass->view_mask & BIT(tile->slice)))
        return;

    tile->worker = worker;
    tile->x = (int32_t)(raster->first_column + bin_index % raster->columns) * RASTER_TILE_SIZE;
    tile->y = (int32_t)(raster->first_row + row % raster->rows) * RASTER_TILE_SIZE;
    tile->origin[0] = (float)tile->x + 0.5f;
    tile->origin[1] = (float)tile->y + 0.5f;
    tile->view = pass->view_mask ? tile->slice : 0;
    tile->rect = raster_intersect((struct raster_rect){0, 0, RASTER_TILE_SIZE - 1, RASTER_TILE_SIZE - 1},
                                  rect_in_tile(tile, pass->area));
    tile->stored = bin->stored;
    tile->loaded = tile->written = 0;
    tile->counts = raster->executor->open_queries;
    tile->state = NULL;
    tile->depth_direction = 0;
    /* Idle lanes read their corners too, and an earlier round's may be where another thread now writes. */
    memset(tile->corners, 0, sizeof tile->corners);

    draw_runs(tile, raster_take_runs(raster, bin));
    raster_store_attachments(tile, end);
    bin->stored = end == RASTER_TILE_FINISH ? 0 : tile->stored;
}
