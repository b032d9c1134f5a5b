/* Images, their views and regions, and samplers. Layouts are not tracked: no device compresses images. */
#pragma once

#include "util/format.h"
#include "vulkan/object.h"

enum { VK_MAX_LEVELS = 15 };

struct vk_image {
    struct vk_object object;
    VkImageCreateFlags flags;
    VkImageType type;
    VkFormat format;
    VkImageAspectFlags aspects;
    VkExtent3D extent;
    uint32_t level_count, layer_count, samples;
    VkImageTiling tiling;
    VkImageUsageFlags usage; /* of any aspect */

    uint64_t size, alignment; /* set by the device */
    uint64_t address;         /* once bound */
};

struct vk_image_view {
    struct vk_object object;
    struct vk_image *image;
    VkImageViewType type;
    VkFormat format; /* as the application gave it: use format_of_aspect() to sample depth or stencil */
    VkImageAspectFlags aspects;
    VkImageUsageFlags usage;
    VkComponentMapping swizzle; /* never IDENTITY */
    uint32_t base_level, level_count;
    uint32_t base_layer, layer_count; /* in a 2D view of a 3D image, these are its slices */
    VkExtent3D extent;                /* of the base level, in texels of the view's format */
};

struct vk_sampler {
    struct vk_object object;
    VkFilter mag_filter, min_filter;
    VkSamplerMipmapMode mipmap_mode;
    VkSamplerAddressMode address_modes[3];
    float lod_bias, min_lod, max_lod;
    float max_anisotropy; /* 1 if it is off */
    bool compare, unnormalized, non_seamless;
    VkCompareOp compare_op;
    VkSamplerReductionMode reduction;
    VkBorderColor border;
    VkClearColorValue border_color; /* its value, whether standard or custom */
    VkFormat border_format;         /* of the views that a custom one is for, if the application says */
};

/* A box in one level and one aspect, in texels. A slice is a layer, or a depth in a 3D image. */
struct vk_image_region {
    struct vk_image *image;
    VkImageAspectFlagBits aspect;
    uint32_t level;
    uint32_t x, y, first_slice;
    uint32_t width, height, slice_count;
};

/* Blocks of format_of_aspect() in a buffer. The pitches are in bytes. */
struct vk_texel_memory {
    uint64_t address, row_pitch, slice_pitch;
};

VK_DEFINE_CASTS(vk_image, VkImage)
VK_DEFINE_CASTS(vk_image_view, VkImageView)
VK_DEFINE_CASTS(vk_sampler, VkSampler)

static inline VkExtent3D vk_image_level_extent(const struct vk_image *image, uint32_t level)
{
    const VkExtent3D *full = &image->extent;
    return (VkExtent3D){MAX(full->width >> level, 1), MAX(full->height >> level, 1), MAX(full->depth >> level, 1)};
}

static inline uint32_t vk_image_slice_count(const struct vk_image *image, uint32_t level)
{
    return image->layer_count * vk_image_level_extent(image, level).depth;
}
