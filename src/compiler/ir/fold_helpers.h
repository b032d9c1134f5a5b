/* What the fold expressions of the operation tables may call. */
#pragma once

#include <math.h>

#include "compiler/ir/fold.h"

/* Prefers a number to NaN, and -0 to 0. */
static inline double ordered_min(double x, double y)
{
    return isnan(y) || x < y || (x == y && signbit(x)) ? x : y;
}

static inline uint32_t highest_bit(uint64_t x)
{
    return x ? log2_floor(x) : UINT32_MAX;
}

static inline uint64_t reverse_bits(uint64_t x, unsigned bits)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++)
        reversed = reversed << 1 | (x >> i & 1);
    return reversed;
}

static inline double round_toward_zero(double x, unsigned bits)
{
    uint64_t nearest = ir_float_bits(x, bits);
    return ir_float_value(nearest - (fabs(ir_float_value(nearest, bits)) > fabs(x)), bits);
}

/* Out of range, the result is undefined. This saturates, as GPUs do. */
static inline uint64_t float_to_integer(double x, unsigned bits, bool is_signed)
{
    double limit = ldexp(1, (int)bits - is_signed);
    if (x >= limit)
        return bit_mask(bits - is_signed);
    if (x > 0)
        return (uint64_t)x;
    return is_signed && x < 0 ? (uint64_t)(int64_t)fmax(x, -limit) : 0;
}

static inline uint32_t permute_bytes(uint32_t x, uint32_t pattern)
{
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        uint32_t selector = pattern >> shift;
        if (!(selector & 0x80))
            result |= (x >> selector % 4 * 8 & 0xff) << shift;
    }
    return result;
}
