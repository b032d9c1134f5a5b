/* Moves attachments between their images and a tile's planes, and clears and resolves them there.
 *
 * An attachment is loaded when the first draw in the tile needs it, and stored only if one may have changed it.
 */
#include "cpu/raster/tile.h"

typedef uint32_t sample_planes[RASTER_MAX_SAMPLES][RASTER_PLANE_PITCH];
typedef uint32_t word_vector __attribute__((vector_size(32)));

enum { VECTOR_WORDS = 8 };

/* An image of this size would push itself and everything else out of the caches. */
enum { STREAMED_BYTES = 12 << 20 };

/* Rows that were loaded are in the cache already, where writing them is cheap. */
static struct raster_rows rows_of(const struct raster_tile *tile, const struct cpu_surface *surface, unsigned sample,
                                  bool loaded)
{
    size_t offset = (size_t)tile->slice * surface->slice_pitch + (size_t)sample * surface->sample_pitch +
                    (size_t)tile->y * surface->row_pitch + (size_t)tile->x * surface->format->block_size;
    bool large = (uint64_t)surface->row_pitch * surface->height * surface->samples >= STREAMED_BYTES;
    return (struct raster_rows){surface->texels + offset, surface->row_pitch, surface->format->block_size, tile->rect,
                                large && !loaded};
}

static void store_surface(const struct raster_tile *tile, const struct cpu_surface *surface, unsigned index,
                          bool loaded)
{
    for (unsigned sample = 0; sample < surface->samples; sample++) {
        struct raster_rows rows = rows_of(tile, surface, sample, loaded);
        raster_store_rows(&rows, tile->planes[index][0][sample]);
    }
}

static void load_surface(struct raster_tile *tile, const struct cpu_surface *surface, unsigned index)
{
    for (unsigned sample = 0; sample < surface->samples; sample++) {
        struct raster_rows rows = rows_of(tile, surface, sample, true);
        raster_load_rows(&rows, tile->planes[index][0][sample]);
    }
}

/* Clears the tile's part of an image without the planes. */
static void fill_surface(const struct raster_tile *tile, const struct cpu_surface *surface, const uint32_t *words)
{
    for (unsigned sample = 0; sample < surface->samples; sample++) {
        struct raster_rows rows = rows_of(tile, surface, sample, false);
        raster_fill_rows(&rows, words);
    }
}

static void fill_plane(uint32_t *plane, struct raster_rect rect, uint32_t value)
{
    struct raster_rect quads = {(rect.min_x + 1) / 2, (rect.min_y + 1) / 2, (rect.max_x + 1) / 2, (rect.max_y + 1) / 2};
    for (int y = quads.min_y; y < quads.max_y; y++) {
        for (int i = 4 * quads.min_x; i < 4 * quads.max_x; i++)
            plane[y * 2 * RASTER_TILE_SIZE + i] = value;
    }
    if (!((rect.min_x | rect.min_y | ~rect.max_x | ~rect.max_y) & 1))
        return;
    for (int y = rect.min_y; y <= rect.max_y; y++)
        plane[raster_plane_index(rect.min_x, y)] = plane[raster_plane_index(rect.max_x, y)] = value;
    for (int x = rect.min_x; x <= rect.max_x; x++)
        plane[raster_plane_index(x, rect.min_y)] = plane[raster_plane_index(x, rect.max_y)] = value;
}

static const struct raster_attachment *attachment_of(const struct raster_tile *tile, unsigned index)
{
    return &tile->worker->raster->pass->attachments[index];
}

static void fill_planes(struct raster_tile *tile, unsigned index, struct raster_rect rect, const uint32_t *words)
{
    const struct cpu_surface *surface = &attachment_of(tile, index)->surface;
    for (unsigned word = 0; word < cpu_format_words(surface->format); word++) {
        for (unsigned sample = 0; sample < surface->samples; sample++)
            fill_plane(tile->planes[index][word][sample], rect, words[word]);
    }
}

void raster_load_attachments(struct raster_tile *tile, uint32_t attachments)
{
    for_each_bit (index, attachments & ~tile->loaded & tile->worker->raster->pass->attachment_mask) {
        const struct raster_attachment *attachment = attachment_of(tile, index);
        if (attachment->load || tile->stored & BIT(index)) {
            load_surface(tile, &attachment->surface, index);
        } else if (attachment->clear) {
            fill_planes(tile, index, (struct raster_rect){0, 0, RASTER_TILE_SIZE - 1, RASTER_TILE_SIZE - 1},
                        attachment->clear_words);
            tile->written |= BIT(index);
        }
    }
    tile->loaded |= attachments;
}

void raster_clear_tile(struct raster_tile *tile, const struct raster_clear *clear)
{
    const struct raster_rect *whole = &clear->rect;
    struct raster_rect rect = {whole->min_x - tile->x, whole->min_y - tile->y, whole->max_x - tile->x,
                               whole->max_y - tile->y};
    rect = raster_intersect(rect, tile->rect);
    if (memcmp(&rect, &tile->rect, sizeof rect) != 0)
        raster_load_attachments(tile, BIT(clear->attachment));
    fill_planes(tile, clear->attachment, rect, clear->words);
    tile->loaded |= BIT(clear->attachment);
    tile->written |= BIT(clear->attachment);
}

/* Sums alternate bytes, so that each has room, and rounds to the nearest. */
__attribute__((always_inline)) static inline void average_bytes(sample_planes *planes, unsigned samples)
{
    const uint32_t even = 0x00ff00ff, half = 0x00010001 * samples / 2, shift = lowest_bit(samples);
    for (unsigned i = 0; i < RASTER_PLANE_WORDS / VECTOR_WORDS; i++) {
        word_vector low = (word_vector){0} + half, high = low;
        for (unsigned sample = 0; sample < samples; sample++) {
            word_vector words = ((const word_vector *)planes[0][sample])[i];
            low += words & even;
            high += words >> 8 & even;
        }
        ((word_vector *)planes[0][0])[i] = (low >> shift & even) | (high << (8 - shift) & ~even);
    }
}

/* Depths are not negative, so they are in the order of their bits, as stencil values are. */
static void keep_extreme(sample_planes *planes, const struct cpu_surface *surface, bool greatest)
{
    const uint32_t mask = bit_mask(MIN(surface->format->channels[0].bits, 31));
    for (unsigned sample = 1; sample < surface->samples; sample++) {
        for (unsigned i = 0; i < RASTER_PLANE_WORDS; i++) {
            uint32_t kept = planes[0][0][i] & mask, other = planes[0][sample][i] & mask;
            planes[0][0][i] = greatest ? MAX(kept, other) : MIN(kept, other);
        }
    }
}

static void average(struct raster_tile *tile, unsigned index)
{
    const struct cpu_surface *surface = &attachment_of(tile, index)->surface;
    if (!raster_is_unorm8(surface->format))
        tile->worker->raster->resolves[index]((uintptr_t)tile->planes[index], 0, 0, 0, 0, 0);
    else if (surface->samples == VK_SAMPLE_COUNT_4_BIT)
        average_bytes(tile->planes[index], VK_SAMPLE_COUNT_4_BIT);
    else
        average_bytes(tile->planes[index], surface->samples);
}

/* Leaves the result in the first sample's planes. */
static void resolve(struct raster_tile *tile, unsigned index)
{
    const struct raster_attachment *attachment = attachment_of(tile, index);
    raster_load_attachments(tile, BIT(index));
    if (attachment->resolve_mode == VK_RESOLVE_MODE_AVERAGE_BIT)
        average(tile, index);
    else if (attachment->resolve_mode & (VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT))
        keep_extreme(tile->planes[index], &attachment->surface, attachment->resolve_mode == VK_RESOLVE_MODE_MAX_BIT);
    store_surface(tile, &attachment->resolved, index, false);
}

void raster_store_attachments(struct raster_tile *tile, enum raster_tile_end end)
{
    for_each_bit (index, tile->worker->raster->pass->attachment_mask) {
        const struct raster_attachment *attachment = attachment_of(tile, index);
        bool only_cleared = attachment->clear && !((tile->loaded | tile->stored) & BIT(index));
        bool wanted = end != RASTER_TILE_FINISH || attachment->store;
        if (wanted && tile->written & BIT(index)) {
            store_surface(tile, &attachment->surface, index, attachment->load || tile->stored & BIT(index));
            tile->stored |= BIT(index);
        } else if (wanted && only_cleared && end != RASTER_TILE_PAUSE) {
            fill_surface(tile, &attachment->surface, attachment->clear_words);
            tile->stored |= BIT(index);
        }

        if (end != RASTER_TILE_FINISH || !attachment->resolved.texels)
            continue;
        if (only_cleared)
            fill_surface(tile, &attachment->resolved, attachment->clear_words);
        else
            resolve(tile, index);
    }
}
