/* Packs and unpacks single texels. */
#include "util/format.h"

#include <float.h>
#include <math.h>

/* The floats of 10, 11 and 16 bits and the shared exponent all have a 5-bit exponent. */
enum { EXPONENT_BITS = 5, EXPONENT_BIAS = 15, EXPONENT_SPECIAL = 31, HALF_MANTISSA_BITS = 10 };
enum { SHARED_MANTISSA_BITS = 9, SHARED_EXPONENT_SHIFT = 27 };
enum { MAX_TEXEL_WORDS = 4 };

VkFormat format_of_aspect(VkFormat format, VkImageAspectFlags aspect)
{
    if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        return VK_FORMAT_S8_UINT;
    if (aspect != VK_IMAGE_ASPECT_DEPTH_BIT)
        return format;
    switch (format) {
    case VK_FORMAT_D16_UNORM_S8_UINT: return VK_FORMAT_D16_UNORM;
    case VK_FORMAT_D24_UNORM_S8_UINT: return VK_FORMAT_X8_D24_UNORM_PACK32;
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return VK_FORMAT_D32_SFLOAT;
    default: return format;
    }
}

float format_srgb_to_linear(float value)
{
    return value <= 0.04045f ? value / 12.92f : (float)pow((value + 0.055) / 1.055, 2.4);
}

float format_linear_to_srgb(float value)
{
    return value <= 0.0031308f ? value * 12.92f : (float)(1.055 * pow(value, 1 / 2.4) - 0.055);
}

/* NaN becomes 0. */
static double clamp_number(double value, double low, double high)
{
    return isnan(value) ? 0 : CLAMP(value, low, high);
}

/* Rounds a magnitude to nearest even. A carry out of the mantissa rightly lands in the exponent. */
static uint32_t encode_small_float(float magnitude, int mantissa_bits)
{
    uint32_t infinity = EXPONENT_SPECIAL << mantissa_bits;
    if (isnan(magnitude))
        return infinity | BIT(mantissa_bits - 1);
    if (magnitude >= 0x1p16f)
        return infinity;
    int exponent = magnitude < 0x1p-14f ? 1 - EXPONENT_BIAS : ilogbf(magnitude);
    uint32_t mantissa = (uint32_t)lrint(ldexp(magnitude, mantissa_bits - exponent));
    return ((uint32_t)(exponent + EXPONENT_BIAS - 1) << mantissa_bits) + mantissa;
}

static float decode_small_float(uint32_t bits, int mantissa_bits)
{
    int exponent = (int)(bits >> mantissa_bits) & EXPONENT_SPECIAL;
    uint32_t mantissa = bits & bit_mask(mantissa_bits);
    if (exponent == EXPONENT_SPECIAL)
        return mantissa ? NAN : INFINITY;
    if (exponent)
        mantissa |= BIT(mantissa_bits);
    const int power = MAX(exponent, 1) - EXPONENT_BIAS - mantissa_bits;
    return (float)mantissa * bits_to_float((uint32_t)(power + FLT_MAX_EXP - 1) << (FLT_MANT_DIG - 1));
}

static uint64_t encode_unsigned_float(float value, int bits)
{
    int mantissa_bits = bits - EXPONENT_BITS;
    uint32_t encoded = encode_small_float(value < 0 ? 0 : fabsf(value), mantissa_bits);
    uint32_t largest_finite = (EXPONENT_SPECIAL << mantissa_bits) - 1;
    return isfinite(value) ? MIN(encoded, largest_finite) : encoded;
}

static uint64_t encode_float(float value, int bits)
{
    if (bits == 16)
        return (signbit(value) ? BIT(15) : 0) | encode_small_float(fabsf(value), HALF_MANTISSA_BITS);
    if (bits == 32)
        return float_to_bits(value);
    uint64_t encoded;
    memcpy(&encoded, &(double){value}, sizeof encoded);
    return encoded;
}

static float decode_float(uint64_t encoded, int bits)
{
    if (bits == 16)
        return copysignf(decode_small_float(encoded, HALF_MANTISSA_BITS), encoded & BIT(15) ? -1 : 1);
    if (bits == 32)
        return bits_to_float(encoded);
    double value;
    memcpy(&value, &encoded, sizeof value);
    return (float)value;
}

static uint64_t encode_channel(struct format_channel channel, const VkClearColorValue *value, unsigned index)
{
    float number = value->float32[index];
    uint64_t unsigned_max = bit_mask(channel.bits);
    int64_t signed_max = (int64_t)(unsigned_max >> 1);
    switch ((enum format_type)channel.type) {
    case FORMAT_UNORM: return llrint(clamp_number(number, 0, 1) * (double)unsigned_max);
    case FORMAT_SRGB: return llrint(clamp_number(format_linear_to_srgb(number), 0, 1) * (double)unsigned_max);
    case FORMAT_SNORM: return llrint(clamp_number(number, -1, 1) * (double)signed_max);
    case FORMAT_USCALED: return llrint(clamp_number(number, 0, (double)unsigned_max));
    case FORMAT_SSCALED: return llrint(clamp_number(number, (double)(-signed_max - 1), (double)signed_max));
    case FORMAT_UINT: return MIN(value->uint32[index], unsigned_max);
    case FORMAT_SINT: return CLAMP(value->int32[index], -signed_max - 1, signed_max);
    case FORMAT_UFLOAT: return encode_unsigned_float(number, channel.bits);
    case FORMAT_SFLOAT: return encode_float(number, channel.bits);
    case FORMAT_NONE: break;
    }
    UNREACHABLE("a channel has a type");
}

/* Returns the bits of a float, or an integer. */
static uint32_t decode_channel(struct format_channel channel, uint64_t encoded)
{
    double unsigned_max = (double)bit_mask(channel.bits), signed_max = (double)bit_mask(channel.bits - 1);
    int64_t extended = sign_extend(encoded, channel.bits);
    switch ((enum format_type)channel.type) {
    case FORMAT_UNORM: return float_to_bits((float)((double)encoded / unsigned_max));
    case FORMAT_SRGB: return float_to_bits(format_srgb_to_linear((float)((double)encoded / unsigned_max)));
    case FORMAT_SNORM: return float_to_bits((float)fmax((double)extended / signed_max, -1));
    case FORMAT_USCALED: return float_to_bits((float)encoded);
    case FORMAT_SSCALED: return float_to_bits((float)extended);
    case FORMAT_UINT: return encoded;
    case FORMAT_SINT: return extended;
    case FORMAT_UFLOAT: return float_to_bits(decode_small_float(encoded, channel.bits - EXPONENT_BITS));
    case FORMAT_SFLOAT: return float_to_bits(decode_float(encoded, channel.bits));
    case FORMAT_NONE: break;
    }
    UNREACHABLE("a channel has a type");
}

/* "RGB to Shared Exponent Conversion" in the specification. */
static uint32_t encode_shared_exponent(const float color[3])
{
    const double limit = ldexp((double)bit_mask(SHARED_MANTISSA_BITS), EXPONENT_BIAS + 1 - SHARED_MANTISSA_BITS);
    double clamped[3], largest = 0;
    for (int i = 0; i < 3; i++) {
        clamped[i] = clamp_number(color[i], 0, limit);
        largest = fmax(largest, clamped[i]);
    }
    int exponent = largest > 0x1p-16 ? ilogb(largest) + EXPONENT_BIAS + 1 : 0;
    if (lround(ldexp(largest, EXPONENT_BIAS + SHARED_MANTISSA_BITS - exponent)) == BIT(SHARED_MANTISSA_BITS))
        exponent++;

    uint32_t encoded = (uint32_t)exponent << SHARED_EXPONENT_SHIFT;
    for (int i = 0; i < 3; i++)
        encoded |= lround(ldexp(clamped[i], EXPONENT_BIAS + SHARED_MANTISSA_BITS - exponent))
                   << i * SHARED_MANTISSA_BITS;
    return encoded;
}

void format_pack(const struct format_info *info, const VkClearColorValue *value, void *texel)
{
    assert(info->compression == FORMAT_UNCOMPRESSED);
    uint64_t words[MAX_TEXEL_WORDS] = {0};
    if (info->format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32) {
        words[0] = encode_shared_exponent(value->float32);
    } else {
        for (unsigned i = 0; i < info->channel_count; i++) {
            struct format_channel channel = info->channels[i];
            uint64_t encoded = encode_channel(channel, value, i) & bit_mask(channel.bits);
            words[channel.shift / 64] |= encoded << channel.shift % 64;
        }
    }
    memcpy(texel, words, info->block_size);
}

static void read_words(uint64_t words[MAX_TEXEL_WORDS], const uint8_t *texel, unsigned size)
{
    unsigned whole = 0;
    for (; size >= sizeof *words; size -= sizeof *words, texel += sizeof *words)
        memcpy(&words[whole++], texel, sizeof *words);
    for (unsigned i = 0; i < size; i++)
        words[whole] |= (uint64_t)texel[i] << 8 * i;
}

VkClearColorValue format_unpack(const struct format_info *info, const void *texel)
{
    assert(info->compression == FORMAT_UNCOMPRESSED);
    uint64_t words[MAX_TEXEL_WORDS] = {0};
    read_words(words, texel, info->block_size);

    /* Two channels to a word, since a processor is slow to read as one what it has just stored in pieces. */
    const uint64_t alpha = info->channel_count == 4 ? 0 : format_is_integer(info) ? 1 : float_to_bits(1);
    uint64_t pairs[2] = {0, alpha << 32};
    for (unsigned i = 0; i < info->channel_count; i++) {
        struct format_channel channel = info->channels[i];
        uint64_t encoded = words[channel.shift / 64] >> channel.shift % 64 & bit_mask(channel.bits);
        int exponent = (int)(words[0] >> SHARED_EXPONENT_SHIFT) - EXPONENT_BIAS - SHARED_MANTISSA_BITS;
        uint64_t decoded = info->format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32
                               ? float_to_bits(ldexpf((float)encoded, exponent))
                               : decode_channel(channel, encoded);
        pairs[i / 2] |= decoded << i % 2 * 32;
    }
    VkClearColorValue value;
    memcpy(&value, pairs, sizeof value);
    return value;
}
