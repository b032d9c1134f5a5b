/* Moves attachments between their images and a tile's planes, and clears and resolves them there.
 *
 * An attachment is loaded when the first draw in the tile needs it, and stored only if one may have changed it.
 */
#include <immintrin.h>

#include "cpu/raster/tile.h"

typedef uint32_t sample_planes[RASTER_MAX_SAMPLES][RASTER_PLANE_PITCH];
typedef uint32_t word_vector __attribute__((vector_size(32)));

enum { VECTOR_WORDS = 8, MAX_TEXEL_BYTES = 4 * CPU_MAX_TEXEL_WORDS };

/* Two rows of a tile, with a texel's words apart and then as an image has them. */
struct row_pair {
    alignas(32) uint32_t words[2][CPU_MAX_TEXEL_WORDS][RASTER_TILE_SIZE];
    union texel_row {
        uint8_t bytes[RASTER_TILE_SIZE * MAX_TEXEL_BYTES];
        uint16_t halves[RASTER_TILE_SIZE];
        uint32_t words[RASTER_TILE_SIZE * CPU_MAX_TEXEL_WORDS];
    } texels;
};

static size_t plane_index(int x, int y)
{
    return (size_t)(y / 2) * 2 * RASTER_TILE_SIZE + x / 2 * 4 + y % 2 * 2 + x % 2;
}

static uint8_t *surface_row(const struct raster_tile *tile, const struct cpu_surface *surface, unsigned sample, int y)
{
    return surface->texels + (size_t)tile->slice * surface->slice_pitch + (size_t)sample * surface->sample_pitch +
           (size_t)(tile->y + y) * surface->row_pitch + (size_t)tile->x * surface->format->block_size;
}

static void quads_to_rows(const uint32_t *quads, void *upper, void *lower)
{
    for (int i = 0; i < RASTER_TILE_SIZE / VECTOR_WORDS; i++) {
        const __m128i *four = (const __m128i *)quads + 4 * i;
        __m256i even = _mm256_set_m128i(four[2], four[0]), odd = _mm256_set_m128i(four[3], four[1]);
        _mm256_storeu_si256((__m256i *)upper + i, _mm256_unpacklo_epi64(even, odd));
        _mm256_storeu_si256((__m256i *)lower + i, _mm256_unpackhi_epi64(even, odd));
    }
}

static void rows_to_quads(uint32_t *quads, const void *upper, const void *lower)
{
    for (int i = 0; i < RASTER_TILE_SIZE / VECTOR_WORDS; i++) {
        __m256i top = _mm256_loadu_si256((const __m256i *)upper + i);
        __m256i bottom = _mm256_loadu_si256((const __m256i *)lower + i);
        __m256i even = _mm256_unpacklo_epi64(top, bottom), odd = _mm256_unpackhi_epi64(top, bottom);
        ((__m256i *)quads)[2 * i] = _mm256_permute2x128_si256(even, odd, 0x20);
        ((__m256i *)quads)[2 * i + 1] = _mm256_permute2x128_si256(even, odd, 0x31);
    }
}

static inline void join_words(struct row_pair *pair, int row, unsigned size)
{
    for (int x = 0; x < RASTER_TILE_SIZE; x++) {
        if (size == 1)
            pair->texels.bytes[x] = (uint8_t)pair->words[row][0][x];
        if (size == 2)
            pair->texels.halves[x] = (uint16_t)pair->words[row][0][x];
        for (unsigned word = 0; word < size / 4; word++)
            pair->texels.words[x * (size / 4) + word] = pair->words[row][word][x];
    }
}

static inline void split_texels(struct row_pair *pair, int row, unsigned size)
{
    for (int x = 0; x < RASTER_TILE_SIZE; x++) {
        if (size == 1)
            pair->words[row][0][x] = pair->texels.bytes[x];
        if (size == 2)
            pair->words[row][0][x] = pair->texels.halves[x];
        for (unsigned word = 0; word < size / 4; word++)
            pair->words[row][word][x] = pair->texels.words[x * (size / 4) + word];
    }
}

/* With a constant size, the compiler makes vector code of the two loops above. */
#define FOR_TEXEL_SIZE(function, pair, row, size) \
    switch (size) {                               \
    case 1: function(pair, row, 1); break;        \
    case 2: function(pair, row, 2); break;        \
    case 4: function(pair, row, 4); break;        \
    case 8: function(pair, row, 8); break;        \
    default: function(pair, row, 16); break;      \
    }

static bool is_whole_pair(const struct raster_tile *tile, const struct cpu_surface *surface, int y)
{
    const struct raster_rect *rect = &tile->rect;
    return surface->format->block_size == 4 && rect->min_x == 0 && rect->max_x == RASTER_TILE_SIZE - 1 &&
           y >= rect->min_y && y < rect->max_y;
}

static void store_sample(const struct raster_tile *tile, const struct cpu_surface *surface, sample_planes *planes,
                         unsigned sample)
{
    const struct raster_rect rect = tile->rect;
    size_t size = surface->format->block_size, start = rect.min_x * size, end = (rect.max_x + 1) * size;
    struct row_pair pair;
    for (int y = rect.min_y & ~1; y <= rect.max_y; y += 2) {
        uint8_t *upper = surface_row(tile, surface, sample, y);
        if (is_whole_pair(tile, surface, y)) {
            quads_to_rows(&planes[0][sample][plane_index(0, y)], upper, upper + surface->row_pitch);
            continue;
        }
        for (unsigned word = 0; word < cpu_format_words(surface->format); word++)
            quads_to_rows(&planes[word][sample][plane_index(0, y)], pair.words[0][word], pair.words[1][word]);
        for (int row = y < rect.min_y; row < 2 && y + row <= rect.max_y; row++) {
            FOR_TEXEL_SIZE(join_words, &pair, row, size)
            memcpy(upper + (size_t)row * surface->row_pitch + start, pair.texels.bytes + start, end - start);
        }
    }
}

static void load_sample(const struct raster_tile *tile, const struct cpu_surface *surface, sample_planes *planes,
                        unsigned sample)
{
    const struct raster_rect rect = tile->rect;
    size_t size = surface->format->block_size, start = rect.min_x * size, end = (rect.max_x + 1) * size;
    struct row_pair pair;
    for (int y = rect.min_y & ~1; y <= rect.max_y; y += 2) {
        const uint8_t *upper = surface_row(tile, surface, sample, y);
        if (is_whole_pair(tile, surface, y)) {
            rows_to_quads(&planes[0][sample][plane_index(0, y)], upper, upper + surface->row_pitch);
            continue;
        }
        for (int row = y < rect.min_y; row < 2 && y + row <= rect.max_y; row++) {
            memcpy(pair.texels.bytes + start, upper + (size_t)row * surface->row_pitch + start, end - start);
            FOR_TEXEL_SIZE(split_texels, &pair, row, size)
        }
        for (unsigned word = 0; word < cpu_format_words(surface->format); word++)
            rows_to_quads(&planes[word][sample][plane_index(0, y)], pair.words[0][word], pair.words[1][word]);
    }
}

/* Clears the tile's part of an image without the planes. */
static void fill_surface(const struct raster_tile *tile, const struct cpu_surface *surface, const uint32_t *words)
{
    const struct raster_rect rect = tile->rect;
    size_t size = surface->format->block_size, start = rect.min_x * size, end = (rect.max_x + 1) * size;
    struct row_pair pair;
    for (unsigned word = 0; word < cpu_format_words(surface->format); word++) {
        for (int x = 0; x < RASTER_TILE_SIZE; x++)
            pair.words[0][word][x] = words[word];
    }
    FOR_TEXEL_SIZE(join_words, &pair, 0, size)
    for (unsigned sample = 0; sample < surface->samples; sample++) {
        for (int y = rect.min_y; y <= rect.max_y; y++)
            memcpy(surface_row(tile, surface, sample, y) + start, pair.texels.bytes, end - start);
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
        plane[plane_index(rect.min_x, y)] = plane[plane_index(rect.max_x, y)] = value;
    for (int x = rect.min_x; x <= rect.max_x; x++)
        plane[plane_index(x, rect.min_y)] = plane[plane_index(x, rect.max_y)] = value;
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
            for (unsigned sample = 0; sample < attachment->surface.samples; sample++)
                load_sample(tile, &attachment->surface, tile->planes[index], sample);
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
static void average_bytes(sample_planes *planes)
{
    const uint32_t even = 0x00ff00ff, half = 0x00020002;
    for (unsigned i = 0; i < RASTER_PLANE_WORDS / VECTOR_WORDS; i++) {
        word_vector low = (word_vector){0} + half, high = low;
        for (unsigned sample = 0; sample < RASTER_MAX_SAMPLES; sample++) {
            word_vector words = ((const word_vector *)planes[0][sample])[i];
            low += words & even;
            high += words >> 8 & even;
        }
        ((word_vector *)planes[0][0])[i] = (low >> 2 & even) | (high << 6 & ~even);
    }
}

/* Leaves the result in the first sample's planes. */
static void resolve(struct raster_tile *tile, unsigned index)
{
    const struct raster_attachment *attachment = attachment_of(tile, index);
    raster_load_attachments(tile, BIT(index));
    if (attachment->averages && raster_is_unorm8(attachment->surface.format))
        average_bytes(tile->planes[index]);
    else if (attachment->averages)
        tile->worker->raster->resolves[index]((uintptr_t)tile->planes[index], 0, 0, 0, 0, 0);
    store_sample(tile, &attachment->resolved, tile->planes[index], 0);
}

void raster_store_attachments(struct raster_tile *tile, enum raster_tile_end end)
{
    for_each_bit (index, tile->worker->raster->pass->attachment_mask) {
        const struct raster_attachment *attachment = attachment_of(tile, index);
        bool only_cleared = attachment->clear && !((tile->loaded | tile->stored) & BIT(index));
        bool wanted = end != RASTER_TILE_FINISH || attachment->store;
        if (wanted && tile->written & BIT(index)) {
            for (unsigned sample = 0; sample < attachment->surface.samples; sample++)
                store_sample(tile, &attachment->surface, tile->planes[index], sample);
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
