/* Where the texels of an image are.
 *
 * Every image is in rows, whatever its tiling. Depth and stencil are separate planes, each in format_of_aspect(), and
 * each sample has a slice of its own. An image is under 2 GiB, and CPU_MEMORY_SLACK bytes after it can be read.
 *
 * With optimal tiling, rows start on cache lines. An attachment's rows are also padded to whole 4 x 4 blocks, which
 * may be written.
 */
#pragma once

#include "vulkan/image.h"

enum { CPU_MEMORY_SLACK = 64, CPU_ATTACHMENT_BLOCK = 4 };

/* In bytes. A slice is a layer, or a depth in a 3D image. */
struct cpu_level {
    uint32_t offset, row_pitch, sample_pitch, slice_pitch;
};

struct cpu_image {
    struct vk_image base;
    struct cpu_level levels[2][VK_MAX_LEVELS]; /* the second plane is stencil, if there is depth as well */
};

/* One aspect of one level, from some slice on. */
struct cpu_surface {
    uint8_t *texels;
    const struct format_info *format;
    uint32_t width, height; /* in texels */
    uint32_t row_pitch, sample_pitch, slice_pitch;
    uint32_t samples;
};

static inline const struct cpu_level *cpu_image_levels(const struct vk_image *image, VkImageAspectFlags aspect)
{
    bool second = aspect == VK_IMAGE_ASPECT_STENCIL_BIT && (image->aspects & VK_IMAGE_ASPECT_DEPTH_BIT);
    return ((const struct cpu_image *)image)->levels[second];
}

struct cpu_surface cpu_image_surface(const struct vk_image *image, VkImageAspectFlags aspect, uint32_t level,
                                     uint32_t slice);
/* The view's base level and base layer, in the view's format. */
struct cpu_surface cpu_view_surface(const struct vk_image_view *view, VkImageAspectFlags aspect);
/* Starts at the region's corner, and has the region's size. */
struct cpu_surface cpu_region_surface(const struct vk_image_region *region);
