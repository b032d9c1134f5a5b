/* Seeded random numbers for tests. */
#pragma once

#include <xxhash.h>

#include "util/macros.h"

struct random {
    uint64_t seed, count;
};

static inline uint64_t random_bits(struct random *random)
{
    random->count++;
    return XXH3_64bits(random, sizeof *random);
}

static inline unsigned random_below(struct random *random, unsigned limit)
{
    return random_bits(random) % limit;
}

static inline bool random_one_in(struct random *random, unsigned count)
{
    return random_below(random, count) == 0;
}

#define random_pick(random, ...) \
    ((unsigned[]){__VA_ARGS__}[random_below(random, ARRAY_SIZE(((unsigned[]){__VA_ARGS__})))])

/* Mostly a value near an edge: small, a power of two or next to one, or the negative of such. */
static inline uint64_t random_integer(struct random *random, unsigned bit_size)
{
    uint64_t value = random_bits(random);
    unsigned shift = random_below(random, bit_size);
    switch (random_below(random, 6)) {
    case 0: value %= 3; break;
    case 1: value %= 40; break;
    case 2: value = BIT64(shift) + value % 3 - 1; break;
    case 3: value &= bit_mask(shift); break;
    default: break;
    }
    return (random_one_in(random, 4) ? -value : value) & bit_mask(bit_size);
}
