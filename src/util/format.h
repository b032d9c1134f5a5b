/* Descriptions of the Vulkan formats, and conversion of single texels by the rules of the specification. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "util/macros.h"

enum format_type {
    FORMAT_NONE,
    FORMAT_UNORM,
    FORMAT_SNORM,
    FORMAT_USCALED,
    FORMAT_SSCALED,
    FORMAT_UINT,
    FORMAT_SINT,
    FORMAT_UFLOAT, /* 10 or 11 bits, or a 9-bit mantissa under a shared exponent */
    FORMAT_SFLOAT,
    FORMAT_SRGB,
};

enum format_compression { FORMAT_UNCOMPRESSED, FORMAT_BC, FORMAT_ETC, FORMAT_ASTC };

struct format_channel {
    uint8_t type;  /* enum format_type; FORMAT_NONE if the format lacks the channel. Alpha is never FORMAT_SRGB. */
    uint8_t bits;  /* 0 if compressed */
    uint8_t shift; /* the lowest bit, with the texel read as one little-endian number */
};

struct format_info {
    const char *name; /* without VK_FORMAT_ */
    VkFormat format;
    uint8_t aspects; /* VkImageAspectFlags */
    uint8_t block_size, block_width, block_height;
    uint8_t packed_bits; /* the size of the word that holds all channels, or 0 for an array of channels */
    uint8_t compression; /* enum format_compression */
    uint8_t channel_count;
    struct format_channel channels[4]; /* red, green, blue, alpha; or depth, then stencil, if present */
};

/* NULL for VK_FORMAT_UNDEFINED, YCbCr formats and those of vendors. */
const struct format_info *format_describe(VkFormat format);

/* The format of one aspect by itself, as a buffer copy has it. Formats with one aspect stay as they are. */
VkFormat format_of_aspect(VkFormat format, VkImageAspectFlags aspect);

/* Shaders load and store a texel of one 64-bit integer as two words. */
static inline VkFormat format_as_words(VkFormat format)
{
    return format == VK_FORMAT_R64_UINT || format == VK_FORMAT_R64_SINT ? VK_FORMAT_R32G32_UINT : format;
}

static inline bool format_is_integer(const struct format_info *info)
{
    return info->channels[0].type == FORMAT_UINT || info->channels[0].type == FORMAT_SINT;
}

static inline bool format_is_srgb(const struct format_info *info)
{
    return info->channels[0].type == FORMAT_SRGB;
}

/* For uncompressed formats. Integer channels use the value's integers, which packing clamps, and the others its floats.
 * sRGB is converted. Missing channels read as 0, 0, 0, 1. */
void format_pack(const struct format_info *info, const VkClearColorValue *value, void *texel);
VkClearColorValue format_unpack(const struct format_info *info, const void *texel);

float format_srgb_to_linear(float value);
float format_linear_to_srgb(float value);
