#include "compiler/ir/fold.h"

#include <math.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_FRACTION_BITS = 10, HALF_BIAS = 15 };

static double half_value(uint32_t half)
{
    uint32_t magnitude = half & ~HALF_SIGN;
    int exponent = (int)(magnitude >> HALF_FRACTION_BITS);
    uint32_t significand = (magnitude & bit_mask(HALF_FRACTION_BITS)) | (exponent ? BIT(HALF_FRACTION_BITS) : 0);
    double value = ldexp(significand, MAX(exponent, 1) - HALF_BIAS - HALF_FRACTION_BITS);
    if (magnitude >= HALF_INFINITY)
        value = magnitude == HALF_INFINITY ? INFINITY : NAN;
    return half & HALF_SIGN ? -value : value;
}

/* Rounds once; going through a float would round twice. */
static uint32_t half_bits(double value)
{
    uint32_t sign = signbit(value) ? HALF_SIGN : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 0x1p16))
        return sign | (isnan(value) ? HALF_NAN : HALF_INFINITY);
    int exponent = ilogb(fmax(magnitude, 0x1p-14));
    uint32_t significand = (uint32_t)roundeven(ldexp(magnitude, HALF_FRACTION_BITS - exponent));
    /* The significand's leading one carries into the exponent. */
    return sign | (((uint32_t)(exponent + HALF_BIAS - 1) << HALF_FRACTION_BITS) + significand);
}

double ir_float_value(uint64_t bits, unsigned bit_size)
{
    if (bit_size < 64)
        return bit_size == 32 ? bits_to_float(bits) : half_value(bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint64_t ir_float_bits(double value, unsigned bit_size)
{
    if (bit_size < 64)
        return bit_size == 32 ? float_to_bits((float)value) : half_bits(value);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
