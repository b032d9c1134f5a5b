/* Single 16-bit floats, rounded to nearest even. */
#pragma once

#include "util/format.h"

static inline uint16_t float_to_half(float value)
{
    uint16_t half;
    format_pack(format_describe(VK_FORMAT_R16_SFLOAT), &(VkClearColorValue){.float32 = {value}}, &half);
    return half;
}

static inline float half_to_float(uint16_t half)
{
    return format_unpack(format_describe(VK_FORMAT_R16_SFLOAT), &half).float32[0];
}
