/* Small helpers that every layer uses. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define DIV_ROUND_UP(value, divisor) (((value) + (divisor)-1) / (divisor))
#define BIT(index) (1u << (index))
#define BIT64(index) (UINT64_C(1) << (index))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define SWAP(a, b)                   \
    do {                             \
        __typeof__(a) swapped = (a); \
        (a) = (b);                   \
        (b) = swapped;               \
    } while (0)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNUSED __attribute__((unused))
#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define UNREACHABLE(reason) (assert(!(reason)), __builtin_unreachable())

/* Declares `index` and visits the set bits of `mask`, lowest first. */
#define for_each_bit(index, mask)                                                                        \
    for (uint64_t index##_left = (mask), index; index##_left && ((index) = lowest_bit(index##_left), 1); \
         index##_left &= index##_left - 1)

/* The `count` lowest bits; `count` may be 64. */
static inline uint64_t bit_mask(unsigned count)
{
    return count >= 64 ? UINT64_MAX : BIT64(count) - 1;
}

static inline unsigned bit_count(uint64_t bits)
{
    return __builtin_popcountll(bits);
}

static inline unsigned lowest_bit(uint64_t bits)
{
    return __builtin_ctzll(bits);
}

static inline unsigned log2_floor(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

static inline unsigned log2_ceil(uint64_t value)
{
    return value <= 1 ? 0 : log2_floor(value - 1) + 1;
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint32_t float_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float bits_to_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
