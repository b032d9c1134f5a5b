/* Formats, the layout of images, and transfers. */
#include "intel/vulkan/image.h"

enum { TILE_WIDTH = 128, TILE_ROWS = 32 };

static VkFormatFeatureFlags2 flags_if(unsigned condition, VkFormatFeatureFlags2 flags)
{
    return condition ? flags : 0;
}

static const VkFormatFeatureFlags2 READABLE =
    VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT;
static const VkFormatFeatureFlags2 FILTERS =
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT;
static const VkFormatFeatureFlags2 BLITS = VK_FORMAT_FEATURE_2_BLIT_SRC_BIT | VK_FORMAT_FEATURE_2_BLIT_DST_BIT;

static struct vk_format_features depth_stencil_features(const struct format_info *info)
{
    VkFormatFeatureFlags2 of_depth = FILTERS | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
    return (struct vk_format_features){.optimal = READABLE | BLITS | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT |
                                                  flags_if(info->aspects & VK_IMAGE_ASPECT_DEPTH_BIT, of_depth)};
}

struct vk_format_features backend_format_features(UNUSED const struct vk_physical_device *physical, VkFormat format)
{
    const struct format_info *info = format_describe(format);
    if (info->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return depth_stencil_features(info);
    struct intel_format_support support = intel_format_support(format);
    unsigned can = support.abilities, stores = can & INTEL_CAN_STORE;
    /* Shaders unpack what the data port cannot load, if SPIR-V has a name for it. */
    VkFormatFeatureFlags2 without_format =
        VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT |
        flags_if(format != VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT);
    bool has_atomics = format == VK_FORMAT_R32_UINT || format == VK_FORMAT_R32_SINT;
    bool is_plain = !format_is_srgb(info) && !info->compression && !support.swaps_red_and_blue;
    struct vk_format_features features = {
        .buffer = flags_if(can & INTEL_CAN_FETCH, VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT) |
                  flags_if(can & INTEL_CAN_SAMPLE && is_plain, VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT) |
                  flags_if(stores, VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | without_format) |
                  flags_if(has_atomics, VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT),
    };
    if (!(can & INTEL_CAN_SAMPLE) || !is_power_of_two(info->block_size))
        return features;
    features.optimal = READABLE | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT | flags_if(can & INTEL_CAN_FILTER, FILTERS) |
                       flags_if(can & INTEL_CAN_RENDER, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | BLITS) |
                       flags_if(can & INTEL_CAN_BLEND, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT) |
                       flags_if(stores, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | without_format) |
                       flags_if(has_atomics, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT);
    features.linear = flags_if(!info->compression, features.optimal);
    return features;
}

static uint64_t lay_out_samples(const struct vk_image *image, struct intel_plane *plane)
{
    struct intel_image_layout *layout = &plane->layout;
    uint32_t width = layout->width, height = layout->height;
    layout->tiling = INTEL_TILING_64;
    if (image->aspects == VK_IMAGE_ASPECT_COLOR_BIT) {
        layout->samples = image->samples;
    } else {
        width = align_up(width, 2) << intel_interleave_shift(image->samples, 0);
        height = align_up(height, 2) << intel_interleave_shift(image->samples, 1);
    }
    VkExtent2D tile = intel_tile64_extent(layout);
    layout->pitch = align_up(width * layout->block_size, tile.width);
    layout->layer_rows = align_up(height, tile.height);
    plane->layer_size = (uint64_t)layout->pitch * layout->layer_rows * layout->samples;
    return plane->layer_size * image->layer_count;
}

/* Returns the plane's size. */
static uint64_t lay_out_plane(const struct vk_image *image, VkImageAspectFlagBits aspect, struct intel_plane *plane)
{
    plane->format = format_of_aspect(image->format, aspect);
    const struct format_info *format = format_describe(plane->format);
    unsigned size = format->block_size;
    bool is_color = aspect == VK_IMAGE_ASPECT_COLOR_BIT;
    struct intel_image_layout *layout = &plane->layout;
    *layout = (struct intel_image_layout){
        .tiling = image->tiling == VK_IMAGE_TILING_LINEAR ? INTEL_TILING_LINEAR : INTEL_TILING_4,
        .block_size = size,
        .block_width = format->block_width,
        .block_height = format->block_height,
        .samples = 1,
        .align_x = is_color    ? TILE_WIDTH / BIT(log2_ceil(size))
                   : size == 1 ? 16
                               : 8,
        .align_y = is_color || size == 4 ? 4 : 8,
        .width = image->extent.width,
        .height = image->extent.height,
    };
    if (image->samples > 1)
        return lay_out_samples(image, plane);
    for (uint32_t level = 0; level < image->level_count; level++) {
        VkOffset2D origin = intel_level_origin(layout, level);
        VkExtent2D extent = intel_level_size(layout, level);
        layout->pitch = MAX(layout->pitch, align_up((origin.x + extent.width) * size, TILE_WIDTH));
        layout->layer_rows = MAX(layout->layer_rows, origin.y + extent.height);
    }
    /* The slices of a tiled volume must be whole rows of tiles apart. */
    if (image->type == VK_IMAGE_TYPE_3D && layout->tiling == INTEL_TILING_4)
        layout->layer_rows = align_up(layout->layer_rows, TILE_ROWS);
    uint64_t rows = (uint64_t)layout->layer_rows * vk_image_slice_count(image, 0);
    return (layout->tiling == INTEL_TILING_4 ? align_up(rows, TILE_ROWS) : rows) * layout->pitch;
}

void backend_image_init(UNUSED const struct vk_physical_device *physical, struct vk_image *image)
{
    image->size = 0;
    image->alignment = image->samples > 1 ? INTEL_TILE64_BYTES : TILE_WIDTH * TILE_ROWS;
    for_each_bit (aspect, image->aspects) {
        struct intel_plane *plane =
            &CONTAINER_OF(image, struct intel_image, base)->planes[BIT(aspect) == VK_IMAGE_ASPECT_STENCIL_BIT];
        plane->offset = image->size;
        image->size += lay_out_plane(image, BIT(aspect), plane);
    }
}

VkSubresourceLayout backend_image_layout(const struct vk_image *image, const VkImageSubresource *subresource)
{
    const struct intel_image_layout *layout = &intel_plane_of(image, subresource->aspectMask)->layout;
    VkOffset2D origin = intel_level_origin(layout, subresource->mipLevel);
    VkExtent3D extent = vk_image_level_extent(image, subresource->mipLevel);
    uint64_t slice_pitch = (uint64_t)layout->layer_rows * layout->pitch;
    return (VkSubresourceLayout){
        .offset = intel_block_offset(layout, origin.x, origin.y, subresource->arrayLayer, 0),
        .size = (extent.depth - 1) * slice_pitch + (uint64_t)(extent.height - 1) * layout->pitch +
                extent.width * layout->block_size,
        .rowPitch = layout->pitch,
        .arrayPitch = slice_pitch,
        .depthPitch = slice_pitch,
    };
}

/* intel_block_offset(), for a shader. */
ir_ref intel_build_tile4_offset(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref row_pitch)
{
    ir_ref offset = ir_imul(b, ir_iand_imm(b, y, ~(TILE_ROWS - 1u)), row_pitch);
    for (size_t i = 0; i < ARRAY_SIZE(intel_tile4_fields); i++) {
        const struct intel_tile_field *field = &intel_tile4_fields[i];
        offset = ir_iadd(b, offset, ir_ishl_imm(b, ir_iand_imm(b, field->of_row ? y : x, field->mask), field->shift));
    }
    return offset;
}

static struct drm_transfers *transfers_of(struct vk_command_buffer *cmd)
{
    return &intel_device_of(cmd->device)->transfers;
}

/* With several samples, the region must be whole layers, each of which is then one row of bytes. */
static struct drm_place region_place(const struct vk_image_region *region)
{
    const struct intel_plane *plane = intel_plane_of(region->image, region->aspect);
    const struct intel_image_layout *layout = &plane->layout;
    uint64_t address = region->image->address + plane->offset;
    if (plane->layer_size)
        return (struct drm_place){address + region->first_slice * plane->layer_size, plane->layer_size};
    VkOffset2D origin = intel_level_origin(layout, region->level);
    return (struct drm_place){
        .address = address,
        .row_pitch = layout->pitch,
        .slice_rows = layout->layer_rows,
        .x = (origin.x + region->x / layout->block_width) * layout->block_size,
        .y = origin.y + region->y / layout->block_height + region->first_slice * layout->layer_rows,
        .tiled = layout->tiling == INTEL_TILING_4,
    };
}

static struct drm_box region_box(const struct vk_image_region *region)
{
    const struct intel_plane *plane = intel_plane_of(region->image, region->aspect);
    if (plane->layer_size)
        return (struct drm_box){plane->layer_size, 1, region->slice_count};
    return (struct drm_box){DIV_ROUND_UP(region->width, plane->layout.block_width) * plane->layout.block_size,
                            DIV_ROUND_UP(region->height, plane->layout.block_height), region->slice_count};
}

static bool is_whole(const struct vk_image_region *region)
{
    return region->width == region->image->extent.width && region->height == region->image->extent.height;
}

static void copy(struct vk_command_buffer *cmd, struct drm_place to, struct drm_place from, struct drm_box box)
{
    drm_copy_box(cmd, transfers_of(cmd), &to, &from, box);
}

void backend_cmd_copy_memory(struct vk_command_buffer *cmd, uint64_t to, uint64_t from, uint64_t size)
{
    copy(cmd, (struct drm_place){to}, (struct drm_place){from}, (struct drm_box){size, 1, 1});
}

void backend_cmd_fill_memory(struct vk_command_buffer *cmd, struct vk_range range, uint32_t value)
{
    drm_fill_box(cmd, transfers_of(cmd), &(struct drm_place){range.address}, (struct drm_box){range.size, 1, 1}, &value,
                 sizeof value);
}

void backend_cmd_copy_memory_to_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                                      const struct vk_texel_memory *from)
{
    copy(cmd, region_place(to), drm_buffer_place(from), region_box(to));
}

void backend_cmd_copy_image_to_memory(struct vk_command_buffer *cmd, const struct vk_texel_memory *to,
                                      const struct vk_image_region *from)
{
    copy(cmd, drm_buffer_place(to), region_place(from), region_box(from));
}

void backend_cmd_copy_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                            const struct vk_image_region *from)
{
    if (from->image->samples == 1 || (is_whole(to) && is_whole(from)))
        copy(cmd, region_place(to), region_place(from), region_box(from));
    else
        intel_copy_samples(cmd, to, from);
}

/* A depth is where a colour's first float is. */
void backend_cmd_clear_image(struct vk_command_buffer *cmd, const struct vk_image_region *region,
                             const VkClearValue *value)
{
    const struct format_info *format = format_describe(intel_plane_of(region->image, region->aspect)->format);
    struct drm_place place = region_place(region);
    uint32_t texel[4] = {value->depthStencil.stencil};
    if (region->aspect != VK_IMAGE_ASPECT_STENCIL_BIT)
        format_pack(format, &value->color, texel);
    drm_fill_box(cmd, transfers_of(cmd), &place, region_box(region), texel, format->block_size);
}
