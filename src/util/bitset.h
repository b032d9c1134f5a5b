/* Sets of small numbers, as arrays of 64-bit words. */
#pragma once

#include "util/macros.h"

#define BITSET_WORDS(count) DIV_ROUND_UP(count, 64)

static inline bool bitset_test(const uint64_t *set, uint32_t index)
{
    return set[index / 64] >> index % 64 & 1;
}

static inline void bitset_set(uint64_t *set, uint32_t index)
{
    set[index / 64] |= BIT64(index % 64);
}

static inline void bitset_clear(uint64_t *set, uint32_t index)
{
    set[index / 64] &= ~BIT64(index % 64);
}

/* The first member in [from, count), or `count`. */
static inline uint32_t bitset_next(const uint64_t *set, uint32_t from, uint32_t count)
{
    while (from < count) {
        uint64_t word = set[from / 64] >> from % 64;
        if (word)
            return MIN(from + lowest_bit(word), count);
        from = (from | 63) + 1;
    }
    return count;
}

/* Declares `index` and visits the members below `count`, lowest first. */
#define bitset_for_each(index, set, count) \
    for (uint32_t index = bitset_next(set, 0, count); (index) < (count); (index) = bitset_next(set, (index) + 1, count))
