/* Where the texels of an image are.
 *
 * Every image is in rows, whatever its tiling. Depth and stencil are separate planes, each in format_of_aspect(), and
 * each sample has a slice of its own. A plane has at most 2 GiB, and CPU_MEMORY_SLACK bytes after it can be read.
 * Rows start on cache lines, and slices are padded to whole 4 x 4 blocks, which may be written.
 *
 * A compressed image also has a decoded plane, which is what shaders sample. If views may read its blocks as both
 * signed and unsigned, it has one for each.
 */
#pragma once

#include "vulkan/image.h"

enum { CPU_MEMORY_SLACK = 128, CPU_ATTACHMENT_BLOCK = 4 };

/* In bytes. A slice is a layer, or a depth in a 3D image. */
struct cpu_level {
    uint64_t offset;
    uint32_t row_pitch, sample_pitch, slice_pitch;
};

enum { CPU_MAX_PLANES = 3 };

struct cpu_image {
    struct vk_image base;
    uint32_t plane_count;
    VkFormat plane_formats[CPU_MAX_PLANES]; /* a decoded plane names the compressed format that it is decoded as */
    struct cpu_level levels[CPU_MAX_PLANES][VK_MAX_LEVELS];
};

/* One aspect of one level, from some slice on. */
struct cpu_surface {
    uint8_t *texels;
    const struct format_info *format;
    uint32_t width, height; /* in texels */
    uint32_t row_pitch, sample_pitch, slice_pitch;
    uint32_t samples;
};

/* The plane that holds an aspect, or the blocks of a compressed image. */
static inline unsigned cpu_image_plane(const struct vk_image *image, VkImageAspectFlags aspect)
{
    return aspect == VK_IMAGE_ASPECT_STENCIL_BIT && (image->aspects & VK_IMAGE_ASPECT_DEPTH_BIT);
}

static inline const struct cpu_level *cpu_image_levels(const struct vk_image *image, VkImageAspectFlags aspect)
{
    return ((const struct cpu_image *)image)->levels[cpu_image_plane(image, aspect)];
}

/* The plane that shaders read through a view. */
unsigned cpu_view_sampled_plane(const struct vk_image_view *view);
/* Decodes the block that `texel`, in that plane of a compressed image, is part of. */
void cpu_view_decode_block(const struct vk_image_view *view, const uint8_t *texel);

struct cpu_surface cpu_image_surface(const struct vk_image *image, VkImageAspectFlags aspect, uint32_t level,
                                     uint32_t slice);
/* The view's base level and base layer, in the view's format. */
struct cpu_surface cpu_view_surface(const struct vk_image_view *view, VkImageAspectFlags aspect);
/* Starts at the region's corner, and has the region's size. */
struct cpu_surface cpu_region_surface(const struct vk_image_region *region);
