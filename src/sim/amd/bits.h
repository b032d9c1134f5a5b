/* Bit operations that the scalar and the vector unit share. */
#pragma once

#include "util/macros.h"

/* The searches give all ones if there is no such bit. */
static inline uint32_t sim_amd_first_one(uint64_t value)
{
    return value ? lowest_bit(value) : UINT32_MAX;
}

static inline uint32_t sim_amd_leading_zeros(uint64_t value, unsigned bits)
{
    return value ? bits - 1 - log2_floor(value) : UINT32_MAX;
}

static inline uint32_t sim_amd_leading_sign_bits(int64_t value, unsigned bits)
{
    return sim_amd_leading_zeros(value < 0 ? ~value : value, bits);
}

static inline uint64_t sim_amd_reverse_bits(uint64_t value, unsigned bits)
{
    uint64_t reversed = 0;
    for_each_bit (bit, value)
        reversed |= BIT64(bits - 1 - bit);
    return reversed;
}

/* `value` is sign-extended, so a field that reaches past the top is filled with the sign. */
static inline int64_t sim_amd_signed_field(int64_t value, unsigned offset, unsigned width)
{
    return width ? sign_extend(value >> offset, MIN(width, 64)) : 0;
}
