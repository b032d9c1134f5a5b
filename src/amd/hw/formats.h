/* The texel formats of buffers, images and colour targets. */
#pragma once

#include "amd/hw/registers.h"
#include "util/format.h"

/* The channels' sizes, named from the highest bits down; the first channel is in the lowest. As CB_COLOR_INFO has it.
 */
enum amd_data_format {
    AMD_DATA_FORMAT_NONE,
    AMD_DATA_8,
    AMD_DATA_16,
    AMD_DATA_8_8,
    AMD_DATA_32,
    AMD_DATA_16_16,
    AMD_DATA_10_11_11,
    AMD_DATA_10_10_10_2 = 8,
    AMD_DATA_2_10_10_10,
    AMD_DATA_8_8_8_8,
    AMD_DATA_32_32,
    AMD_DATA_16_16_16_16,
    AMD_DATA_32_32_32,
    AMD_DATA_32_32_32_32,
    AMD_DATA_5_6_5 = 16,
    AMD_DATA_1_5_5_5,
    AMD_DATA_5_5_5_1,
    AMD_DATA_4_4_4_4,
    AMD_DATA_5_9_9_9 = 24,
    AMD_DATA_FORMAT_COUNT
};

enum amd_number_type {
    AMD_NUMBER_UNORM,
    AMD_NUMBER_SNORM,
    AMD_NUMBER_USCALED,
    AMD_NUMBER_SSCALED,
    AMD_NUMBER_UINT,
    AMD_NUMBER_SINT,
    AMD_NUMBER_SRGB,
    AMD_NUMBER_FLOAT,
    AMD_NUMBER_TYPE_COUNT
};

/* The number that a descriptor's FORMAT gives the pair; 0 if the hardware lacks it. Buffers have those below 128. */
unsigned amd_format_number(enum amd_data_format data, enum amd_number_type type);

/* Describes a format with its channels in memory order. False if it is not known. */
bool amd_describe_format(unsigned number, struct format_info *info);

/* The shader's component that a colour target's channel takes. */
unsigned amd_swapped_component(enum amd_component_swap swap, unsigned channel_count, unsigned channel);

/* How the hardware names a Vulkan format. */
struct amd_texel_format {
    uint16_t number;  /* 0 if it cannot */
    uint16_t selects; /* the DST_SEL that puts the channels in order */
    uint8_t data, type;
    uint8_t swap; /* the same for a colour target, if there is one */
    bool has_swap;
};

struct amd_texel_format amd_translate_format(VkFormat format);
