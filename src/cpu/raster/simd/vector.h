/* Vectors of WIDTH lanes, and the few operations that C has no operator for. A set of lanes is a mask of bits.
 *
 * The files in this folder are compiled twice: for AVX2 with a width of 8, and for AVX-512 with 16.
 */
#pragma once

#include <immintrin.h>

#include "cpu/raster/kernels.h"

#ifdef __AVX512F__
enum { WIDTH = 16 };
#define FOR_WIDTH(name) name##_16
#define INTRINSIC(name) _mm512_##name
typedef __m512i native_ints;
#else
enum { WIDTH = 8 };
#define FOR_WIDTH(name) name##_8
#define INTRINSIC(name) _mm256_##name
typedef __m256i native_ints;
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* Single lanes are cheaper to load from an array than to extract from the vector that was stored there. */
#define KEEP_IN_MEMORY(object) __asm__("" : "+m"(object))

enum { ALL_LANES = (1 << WIDTH) - 1, VECTOR_QUADS = WIDTH / 4 };

typedef int32_t ints __attribute__((vector_size(4 * WIDTH)));
typedef uint32_t words __attribute__((vector_size(4 * WIDTH)));
typedef float floats __attribute__((vector_size(4 * WIDTH)));
typedef int32_t unaligned_ints __attribute__((vector_size(4 * WIDTH), aligned(4)));

void FOR_WIDTH(raster_fetch)(const struct raster_stream *stream, const uint32_t *elements, uint32_t count,
                             uint32_t *rows, size_t pitch);
void FOR_WIDTH(raster_project)(const struct raster_worker *worker);
void FOR_WIDTH(raster_bin_triangles)(struct raster_worker *worker, const struct raster_triangles *triangles);
void FOR_WIDTH(raster_draw_triangles)(struct raster_tile *tile);

ALWAYS_INLINE ints splat(int32_t value)
{
    return (ints){0} + value;
}

ALWAYS_INLINE floats splat_float(float value)
{
    return (floats)INTRINSIC(set1_ps)(value);
}

ALWAYS_INLINE ints load(const void *address)
{
    return *(const unaligned_ints *)address;
}

ALWAYS_INLINE void store(void *address, ints value)
{
    *(unaligned_ints *)address = value;
}

ALWAYS_INLINE ints lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers);
}

ALWAYS_INLINE floats to_floats(ints value)
{
    return __builtin_convertvector(value, floats);
}

ALWAYS_INLINE ints round_to_ints(floats value)
{
    return (ints)INTRINSIC(cvtps_epi32)(value);
}

ALWAYS_INLINE ints min_ints(ints a, ints b)
{
    return (ints)INTRINSIC(min_epi32)((native_ints)a, (native_ints)b);
}

ALWAYS_INLINE ints max_ints(ints a, ints b)
{
    return (ints)INTRINSIC(max_epi32)((native_ints)a, (native_ints)b);
}

ALWAYS_INLINE floats min_floats(floats a, floats b)
{
    return INTRINSIC(min_ps)(a, b);
}

ALWAYS_INLINE floats max_floats(floats a, floats b)
{
    return INTRINSIC(max_ps)(a, b);
}

ALWAYS_INLINE floats abs_floats(floats value)
{
    return (floats)((ints)value & INT32_MAX);
}

ALWAYS_INLINE floats multiply_add(floats a, floats b, floats c)
{
    return INTRINSIC(fmadd_ps)(a, b, c);
}

/* a * d - b * c, with Kahan's correction: its sign is exact, and so is a zero. */
ALWAYS_INLINE floats determinant(floats a, floats b, floats c, floats d)
{
    floats product = b * c;
    return multiply_add(a, d, -product) - multiply_add(b, c, -product);
}

#ifdef __AVX512F__

ALWAYS_INLINE uint32_t lanes_negative(ints value)
{
    return _mm512_movepi32_mask((__m512i)value);
}

ALWAYS_INLINE uint32_t lanes_less(ints a, ints b)
{
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE uint32_t lanes_equal(ints a, ints b)
{
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE uint32_t lanes_sharing_bits(ints a, ints b)
{
    return _mm512_test_epi32_mask((__m512i)a, (__m512i)b);
}

#define lanes_comparing(a, b, predicate) ((uint32_t)_mm512_cmp_ps_mask(a, b, predicate))

ALWAYS_INLINE ints select_lanes(uint32_t lanes, ints chosen, ints others)
{
    return (ints)_mm512_mask_blend_epi32(lanes, (__m512i)others, (__m512i)chosen);
}

ALWAYS_INLINE int32_t greatest_lane(ints value)
{
    return _mm512_reduce_max_epi32((__m512i)value);
}

/* The low bits of `indices` name a lane. */
ALWAYS_INLINE ints permute(ints value, ints indices)
{
    return (ints)_mm512_permutexvar_epi32((__m512i)indices, (__m512i)value);
}

/* Moves the lanes to the front, in order. */
ALWAYS_INLINE ints compress(ints value, uint32_t lanes)
{
    return (ints)_mm512_mask_compress_epi32((__m512i)value, lanes, (__m512i)value);
}

/* Quad `i` is the 16 bytes at `offsets[i * step]`. */
ALWAYS_INLINE floats load_quads(const uint8_t *base, const uint32_t *offsets, size_t step)
{
    __m512 quads = _mm512_castps128_ps512(_mm_loadu_ps((const float *)(base + offsets[0])));
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps((const float *)(base + offsets[step])), 1);
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps((const float *)(base + offsets[2 * step])), 2);
    return _mm512_insertf32x4(quads, _mm_loadu_ps((const float *)(base + offsets[3 * step])), 3);
}

ALWAYS_INLINE void store_quads(uint8_t *base, size_t pitch, floats quads)
{
    _mm_store_ps((float *)base, _mm512_castps512_ps128(quads));
    _mm_store_ps((float *)(base + pitch), _mm512_extractf32x4_ps(quads, 1));
    _mm_store_ps((float *)(base + 2 * pitch), _mm512_extractf32x4_ps(quads, 2));
    _mm_store_ps((float *)(base + 3 * pitch), _mm512_extractf32x4_ps(quads, 3));
}

#else

ALWAYS_INLINE uint32_t lanes_negative(ints value)
{
    return _mm256_movemask_ps((__m256)value);
}

ALWAYS_INLINE uint32_t lanes_less(ints a, ints b)
{
    return lanes_negative(a < b);
}

ALWAYS_INLINE uint32_t lanes_equal(ints a, ints b)
{
    return lanes_negative(a == b);
}

ALWAYS_INLINE uint32_t lanes_sharing_bits(ints a, ints b)
{
    return lanes_equal(a & b, splat(0)) ^ ALL_LANES;
}

#define lanes_comparing(a, b, predicate) ((uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, predicate)))

ALWAYS_INLINE ints select_lanes(uint32_t lanes, ints chosen, ints others)
{
    words signs = (words)splat((int32_t)lanes) << (words)(31 - lane_numbers());
    return (ints)_mm256_blendv_ps((__m256)others, (__m256)chosen, (__m256)signs);
}

ALWAYS_INLINE int32_t greatest_lane(ints value)
{
    for (int distance = WIDTH / 2; distance; distance /= 2)
        value =
            max_ints(value, (ints)_mm256_permutevar8x32_epi32((__m256i)value, (__m256i)(lane_numbers() ^ distance)));
    return value[0];
}

/* For each mask, the numbers of its lanes, in four bits each. */
extern const uint32_t raster_compress_orders[1 << WIDTH];

ALWAYS_INLINE ints permute(ints value, ints indices)
{
    return (ints)_mm256_permutevar8x32_epi32((__m256i)value, (__m256i)indices);
}

ALWAYS_INLINE ints compress(ints value, uint32_t lanes)
{
    ints order = splat((int32_t)raster_compress_orders[lanes]) >> 4 * lane_numbers();
    return (ints)_mm256_permutevar8x32_epi32((__m256i)value, (__m256i)order);
}

ALWAYS_INLINE floats load_quads(const uint8_t *base, const uint32_t *offsets, size_t step)
{
    return _mm256_loadu2_m128((const float *)(base + offsets[step]), (const float *)(base + offsets[0]));
}

ALWAYS_INLINE void store_quads(uint8_t *base, size_t pitch, floats quads)
{
    _mm256_storeu2_m128((float *)(base + pitch), (float *)base, quads);
}

#endif

ALWAYS_INLINE floats select_floats(uint32_t lanes, floats chosen, floats others)
{
    return (floats)select_lanes(lanes, (ints)chosen, (ints)others);
}

ALWAYS_INLINE uint32_t first_lanes(uint32_t count)
{
    return _bzhi_u32(ALL_LANES, MIN(count, WIDTH));
}

/* Transposes each 4 x 4 block that the same quad of the four vectors makes. */
ALWAYS_INLINE void transpose(floats rows[4])
{
    floats low01 = INTRINSIC(unpacklo_ps)(rows[0], rows[1]), high01 = INTRINSIC(unpackhi_ps)(rows[0], rows[1]);
    floats low23 = INTRINSIC(unpacklo_ps)(rows[2], rows[3]), high23 = INTRINSIC(unpackhi_ps)(rows[2], rows[3]);
    rows[0] = INTRINSIC(shuffle_ps)(low01, low23, _MM_SHUFFLE(1, 0, 1, 0));
    rows[1] = INTRINSIC(shuffle_ps)(low01, low23, _MM_SHUFFLE(3, 2, 3, 2));
    rows[2] = INTRINSIC(shuffle_ps)(high01, high23, _MM_SHUFFLE(1, 0, 1, 0));
    rows[3] = INTRINSIC(shuffle_ps)(high01, high23, _MM_SHUFFLE(3, 2, 3, 2));
}

/* Lane `i` of the rows gets the four words at `offsets[i * step]`. This is several times faster than gathers. */
ALWAYS_INLINE void load_records(floats rows[4], const uint8_t *base, const uint32_t *offsets, size_t step)
{
    for (size_t i = 0; i < 4; i++)
        rows[i] = load_quads(base, offsets + i * step, 4 * step);
    transpose(rows);
}

/* The reverse, to records that follow each other. */
ALWAYS_INLINE void store_records(uint8_t *base, size_t record_size, const floats rows[4])
{
    floats quads[4] = {rows[0], rows[1], rows[2], rows[3]};
    transpose(quads);
    for (size_t i = 0; i < 4; i++)
        store_quads(base + i * record_size, 4 * record_size, quads[i]);
}
