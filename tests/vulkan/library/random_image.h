/* Images of random shapes, for sweeps over layouts. */
#pragma once

#include "gpu.h"

enum { MAX_SIDE_LOG2 = 13, MAX_DEPTH_LOG2 = 7 };

/* Small sizes are as likely as large ones, and half are within one of a power of two. */
static inline uint32_t random_side(unsigned max_log2)
{
    const uint32_t power = BIT(gpu_random() % max_log2);
    const uint32_t side = gpu_random() % 2 ? power + gpu_random() % 3 - 1 : power + gpu_random() % power;
    return MAX(side, 1);
}

static inline VkImageCreateInfo random_image(VkFormat format, VkImageType type)
{
    const bool is_3d = type == VK_IMAGE_TYPE_3D;
    const unsigned side_log2 = is_3d ? MAX_SIDE_LOG2 - 3 : MAX_SIDE_LOG2;
    const VkExtent3D extent = {random_side(side_log2), random_side(side_log2), is_3d ? random_side(MAX_DEPTH_LOG2) : 1};
    const uint32_t all_levels = log2_floor(MAX(MAX(extent.width, extent.height), extent.depth)) + 1;
    return (VkImageCreateInfo){
        VK_TYPE(IMAGE_CREATE_INFO),
        .imageType = type,
        .format = format,
        .extent = extent,
        .mipLevels = gpu_random() % 2 ? all_levels : 1 + gpu_random() % all_levels,
        .arrayLayers = is_3d ? 1 : 1 + gpu_random() % 3,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT,
    };
}
