/* Copies texels between a tile's planes and the rows of an image. */
#include <immintrin.h>

#include "cpu/raster/tile.h"

typedef uint32_t eight_words __attribute__((vector_size(32)));
typedef uint8_t vector_bytes __attribute__((vector_size(32)));

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define SHUFFLE __builtin_shufflevector

/* A step is eight texels of two rows, which are four quads. */
enum { STEP = 8, WORD_PITCH = RASTER_MAX_SAMPLES * RASTER_PLANE_PITCH };

struct row {
    alignas(32) uint8_t bytes[RASTER_TILE_SIZE * sizeof(uint32_t[CPU_MAX_TEXEL_WORDS])];
};

ALWAYS_INLINE void write_vector(uint8_t *address, eight_words vector, bool streams)
{
    if (streams)
        _mm256_stream_si256((__m256i *)address, (__m256i)vector);
    else
        memcpy(address, &vector, sizeof vector);
}

/* Treats the vectors as one list, and deals its two halves out alternately. */
ALWAYS_INLINE void interleave(eight_words *vectors, unsigned count)
{
    eight_words result[CPU_MAX_TEXEL_WORDS];
    for (unsigned i = 0; i < count / 2; i++) {
        result[2 * i] = SHUFFLE(vectors[i], vectors[i + count / 2], 0, 8, 1, 9, 2, 10, 3, 11);
        result[2 * i + 1] = SHUFFLE(vectors[i], vectors[i + count / 2], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    for (unsigned i = 0; i < count; i++)
        vectors[i] = result[i];
}

ALWAYS_INLINE void deinterleave(eight_words *vectors, unsigned count)
{
    eight_words result[CPU_MAX_TEXEL_WORDS];
    for (unsigned i = 0; i < count / 2; i++) {
        result[i] = SHUFFLE(vectors[2 * i], vectors[2 * i + 1], 0, 2, 4, 6, 8, 10, 12, 14);
        result[i + count / 2] = SHUFFLE(vectors[2 * i], vectors[2 * i + 1], 1, 3, 5, 7, 9, 11, 13, 15);
    }
    for (unsigned i = 0; i < count; i++)
        vectors[i] = result[i];
}

/* `words` has a vector for each word of the texels. */
ALWAYS_INLINE void write_texels(uint8_t *address, eight_words *words, unsigned size, bool streams)
{
    if (size < sizeof(uint32_t)) {
        __m256i kept = (__m256i)(words[0] & (uint32_t)bit_mask(8 * size));
        __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(kept), _mm256_extracti128_si256(kept, 1));
        if (size == 1)
            _mm_storeu_si64(address, _mm_packus_epi16(halves, halves));
        else
            _mm_storeu_si128((__m128i *)address, halves);
        return;
    }
    for (unsigned count = size / 4; count > 1; count /= 2)
        interleave(words, size / 4);
    for (unsigned i = 0; i < size / 4; i++)
        write_vector(address + i * sizeof *words, words[i], streams);
}

ALWAYS_INLINE void read_texels(const uint8_t *address, eight_words *words, unsigned size)
{
    if (size == 1)
        words[0] = (eight_words)_mm256_cvtepu8_epi32(_mm_loadu_si64(address));
    if (size == 2)
        words[0] = (eight_words)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)address));
    for (unsigned i = 0; i < size / 4; i++)
        words[i] = (eight_words)_mm256_loadu_si256((const __m256i *)address + i);
    for (unsigned count = size / 4; count > 1; count /= 2)
        deinterleave(words, size / 4);
}

/* One of the two rows in a row of quads. */
ALWAYS_INLINE void write_row(uint8_t *row, const uint32_t *quads, bool lower, unsigned size, bool streams)
{
    for (size_t x = 0; x < RASTER_TILE_SIZE; x += STEP) {
        eight_words words[CPU_MAX_TEXEL_WORDS];
        for (size_t word = 0; word < DIV_ROUND_UP(size, 4); word++) {
            const eight_words *four = (const eight_words *)(quads + word * WORD_PITCH + 2 * x);
            words[word] = lower ? SHUFFLE(four[0], four[1], 2, 3, 6, 7, 10, 11, 14, 15)
                                : SHUFFLE(four[0], four[1], 0, 1, 4, 5, 8, 9, 12, 13);
        }
        write_texels(row + x * size, words, size, streams);
    }
}

ALWAYS_INLINE void read_rows(const uint8_t *const rows[2], uint32_t *quads, unsigned size)
{
    for (size_t x = 0; x < RASTER_TILE_SIZE; x += STEP) {
        eight_words upper[CPU_MAX_TEXEL_WORDS], lower[CPU_MAX_TEXEL_WORDS];
        read_texels(rows[0] + x * size, upper, size);
        read_texels(rows[1] + x * size, lower, size);
        for (size_t word = 0; word < DIV_ROUND_UP(size, 4); word++) {
            eight_words *four = (eight_words *)(quads + word * WORD_PITCH + 2 * x);
            four[0] = SHUFFLE(upper[word], lower[word], 0, 1, 8, 9, 2, 3, 10, 11);
            four[1] = SHUFFLE(upper[word], lower[word], 4, 5, 12, 13, 6, 7, 14, 15);
        }
    }
}

static bool is_whole_row(struct raster_rect rect)
{
    return rect.min_x == 0 && rect.max_x == RASTER_TILE_SIZE - 1;
}

static bool can_stream(const struct raster_rows *rows)
{
    return rows->streams && !(((uintptr_t)rows->texels | rows->pitch) % CPU_CACHE_LINE);
}

ALWAYS_INLINE void store_rows(const struct raster_rows *rows, const uint32_t *planes, unsigned size)
{
    const struct raster_rect rect = rows->rect;
    const size_t start = (size_t)rect.min_x * size, end = (size_t)(rect.max_x + 1) * size;
    const bool streams = can_stream(rows);
    for (int y = rect.min_y; y <= rect.max_y; y++) {
        uint8_t *row = rows->texels + (size_t)y * rows->pitch;
        struct row part;
        write_row(is_whole_row(rect) ? row : part.bytes, planes + raster_plane_index(0, y & ~1), y % 2, size,
                  streams && is_whole_row(rect));
        if (!is_whole_row(rect))
            memcpy(row + start, part.bytes + start, end - start);
    }
    if (streams)
        _mm_sfence();
}

/* What lies outside the rectangle is not read, as it may lie outside the image. */
ALWAYS_INLINE void load_rows(const struct raster_rows *rows, uint32_t *planes, unsigned size)
{
    const struct raster_rect rect = rows->rect;
    const size_t start = (size_t)rect.min_x * size, end = (size_t)(rect.max_x + 1) * size;
    struct row parts[2];
    if (!is_whole_row(rect))
        memset(parts, 0, sizeof parts);
    for (int y = rect.min_y & ~1; y <= rect.max_y; y += 2) {
        const uint8_t *pair[2];
        for (int i = 0; i < 2; i++) {
            pair[i] = rows->texels + (size_t)CLAMP(y + i, rect.min_y, rect.max_y) * rows->pitch;
            if (!is_whole_row(rect)) {
                memcpy(parts[i].bytes + start, pair[i] + start, end - start);
                pair[i] = parts[i].bytes;
            }
        }
        read_rows(pair, planes + raster_plane_index(0, y), size);
    }
}

#define FOR_TEXEL_SIZE(function, rows, planes)  \
    switch ((rows)->texel_size) {               \
    case 1: function(rows, planes, 1); break;   \
    case 2: function(rows, planes, 2); break;   \
    case 4: function(rows, planes, 4); break;   \
    case 8: function(rows, planes, 8); break;   \
    default: function(rows, planes, 16); break; \
    }

void raster_store_rows(const struct raster_rows *rows, const uint32_t *planes)
{
    FOR_TEXEL_SIZE(store_rows, rows, planes)
}

void raster_load_rows(const struct raster_rows *rows, uint32_t *planes)
{
    FOR_TEXEL_SIZE(load_rows, rows, planes)
}

void raster_fill_rows(const struct raster_rows *rows, const uint32_t *words)
{
    const struct raster_rect rect = rows->rect;
    const size_t size = rows->texel_size, length = (rect.max_x + 1 - rect.min_x) * size;
    const bool streams = can_stream(rows) && is_whole_row(rect);
    vector_bytes pattern;
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = ((const uint8_t *)words)[i & (size - 1)];
    for (int y = rect.min_y; y <= rect.max_y; y++) {
        uint8_t *row = rows->texels + (size_t)y * rows->pitch + rect.min_x * size;
        size_t done = 0;
        for (; done + sizeof pattern <= length; done += sizeof pattern)
            write_vector(row + done, (eight_words)pattern, streams);
        if (done < length)
            memcpy(row + done, &pattern, length - done);
    }
    if (streams)
        _mm_sfence();
}
