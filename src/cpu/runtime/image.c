/* Lays images out, and finds texels in them. */
#include "cpu/runtime/image.h"

#include "cpu/runtime/blocks.h"
#include "cpu/runtime/jobs.h"
#include "scoria/backend.h"

/* Rows that are a multiple of this apart compete for a few sets of the first-level cache. */
enum { ALIASING_PITCH = 1024 };

static uint64_t lay_out_plane(const struct vk_image *image, VkFormat format, uint64_t offset, struct cpu_level *levels)
{
    const struct format_info *info = format_describe(format);
    for (uint32_t level = 0; level < image->level_count; level++) {
        VkExtent3D extent = vk_image_level_extent(image, level);
        uint32_t rows = DIV_ROUND_UP(extent.height, info->block_height);
        uint32_t row_pitch = align_up(DIV_ROUND_UP(extent.width, info->block_width) * info->block_size, CPU_CACHE_LINE);
        if (image->tiling == VK_IMAGE_TILING_OPTIMAL && row_pitch % ALIASING_PITCH == 0)
            row_pitch += CPU_CACHE_LINE;
        uint64_t sample_pitch = row_pitch * align_up(rows, CPU_ATTACHMENT_BLOCK);
        levels[level] = (struct cpu_level){offset, row_pitch, sample_pitch, sample_pitch * image->samples};
        offset += sample_pitch * image->samples * vk_image_slice_count(image, level);
    }
    return offset;
}

static void choose_planes(struct cpu_image *image)
{
    const struct vk_image *base = &image->base;
    image->plane_count = 0;
    for_each_bit (aspect, base->aspects)
        image->plane_formats[image->plane_count++] = format_of_aspect(base->format, BIT(aspect));
    if (format_describe(base->format)->compression == FORMAT_UNCOMPRESSED)
        return;

    image->plane_formats[image->plane_count++] = base->format;
    VkFormat twin = format_bc_other_sign(base->format);
    if (twin && (base->flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT))
        image->plane_formats[image->plane_count++] = twin;
}

void backend_image_init(UNUSED const struct vk_physical_device *physical, struct vk_image *image)
{
    struct cpu_image *self = (struct cpu_image *)image;
    choose_planes(self);
    uint64_t end = 0;
    for (uint32_t plane = 0; plane < self->plane_count; plane++) {
        VkFormat format = self->plane_formats[plane];
        if (plane && format_describe(format)->compression != FORMAT_UNCOMPRESSED)
            format = format_bc_decoded(format);
        end = lay_out_plane(image, format, end, self->levels[plane]);
    }
    image->size = end + CPU_MEMORY_SLACK;
    image->alignment = CPU_CACHE_LINE;
}

VkSubresourceLayout backend_image_layout(const struct vk_image *image, const VkImageSubresource *subresource)
{
    const struct cpu_level *level = &cpu_image_levels(image, subresource->aspectMask)[subresource->mipLevel];
    return (VkSubresourceLayout){
        .offset = level->offset + (uint64_t)subresource->arrayLayer * level->slice_pitch,
        .size = (uint64_t)level->slice_pitch * vk_image_level_extent(image, subresource->mipLevel).depth,
        .rowPitch = level->row_pitch,
        .arrayPitch = level->slice_pitch,
        .depthPitch = level->slice_pitch,
    };
}

unsigned cpu_view_sampled_plane(const struct vk_image_view *view)
{
    const struct cpu_image *image = (const struct cpu_image *)view->image;
    if (format_describe(view->format)->compression == FORMAT_UNCOMPRESSED)
        return cpu_image_plane(view->image, view->aspects);
    return image->plane_count == CPU_MAX_PLANES && view->format == image->plane_formats[2] ? 2 : 1;
}

void cpu_view_decode_block(const struct vk_image_view *view, const uint8_t *texel)
{
    const struct cpu_level *levels = ((const struct cpu_image *)view->image)->levels[cpu_view_sampled_plane(view)];
    uint64_t offset = (uintptr_t)texel - view->image->address;
    uint32_t level = view->image->level_count - 1;
    while (levels[level].offset > offset)
        level--;
    offset -= levels[level].offset;
    uint32_t pitch = levels[level].row_pitch, row = offset % levels[level].slice_pitch / pitch;
    uint32_t block_row_size = FORMAT_BC_SIDE * format_describe(format_bc_decoded(view->format))->block_size;

    struct cpu_surface blocks =
        cpu_image_surface(view->image, view->aspects, level, offset / levels[level].slice_pitch);
    const uint8_t *block = blocks.texels + (size_t)(row / FORMAT_BC_SIDE) * blocks.row_pitch +
                           offset % pitch / block_row_size * blocks.format->block_size;
    uint8_t *corner = (uint8_t *)texel - (size_t)(row % FORMAT_BC_SIDE) * pitch - offset % block_row_size;
    cpu_decode_blocks(view->format, block, 1, corner, pitch);
}

struct cpu_surface cpu_image_surface(const struct vk_image *image, VkImageAspectFlags aspect, uint32_t level,
                                     uint32_t slice)
{
    const struct cpu_level *layout = &cpu_image_levels(image, aspect)[level];
    VkExtent3D extent = vk_image_level_extent(image, level);
    return (struct cpu_surface){
        .texels = (uint8_t *)image->address + layout->offset + (uint64_t)slice * layout->slice_pitch,
        .format = format_describe(format_of_aspect(image->format, aspect)),
        .width = extent.width,
        .height = extent.height,
        .row_pitch = layout->row_pitch,
        .sample_pitch = layout->sample_pitch,
        .slice_pitch = layout->slice_pitch,
        .samples = image->samples,
    };
}

struct cpu_surface cpu_view_surface(const struct vk_image_view *view, VkImageAspectFlags aspect)
{
    struct cpu_surface surface = cpu_image_surface(view->image, aspect, view->base_level, view->base_layer);
    surface.format = format_describe(format_of_aspect(view->format, aspect));
    surface.width = view->extent.width;
    surface.height = view->extent.height;
    return surface;
}

struct cpu_surface cpu_region_surface(const struct vk_image_region *region)
{
    struct cpu_surface surface = cpu_image_surface(region->image, region->aspect, region->level, region->first_slice);
    const struct format_info *format = surface.format;
    surface.texels += (size_t)(region->y / format->block_height) * surface.row_pitch +
                      (size_t)(region->x / format->block_width) * format->block_size;
    surface.width = region->width;
    surface.height = region->height;
    return surface;
}
