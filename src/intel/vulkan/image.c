/* Formats, the layout of images, and transfers. */
#include "intel/vulkan/image.h"

enum { LEVEL_ALIGN_BYTES = 128, LEVEL_ALIGN_ROWS = 4, TILE_ROWS = 32, TILE_BYTES = 4096 };

struct vk_format_features backend_format_features(UNUSED const struct vk_physical_device *physical, VkFormat format)
{
    const struct format_info *info = format_describe(format);
    struct intel_format_support support = intel_format_support(format);
    struct vk_format_features features = {0};
    if (!(support.abilities & INTEL_CAN_SAMPLE) || info->compression)
        return features;
    bool is_color = info->aspects == VK_IMAGE_ASPECT_COLOR_BIT;
    VkFormatFeatureFlags2 storage = 0, storage_buffer = 0;
    if (is_color && support.abilities & INTEL_CAN_LOAD_AND_STORE) {
        storage = VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
        storage_buffer =
            VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
    }
    if (format == VK_FORMAT_R32_UINT || format == VK_FORMAT_R32_SINT) {
        storage |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
        storage_buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
    }
    if (is_color && !format_is_srgb(info))
        features.buffer = VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT | storage_buffer;
    if (!is_power_of_two(info->block_size))
        return features;
    features.optimal =
        VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT |
        VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | storage |
        (support.abilities & INTEL_CAN_FILTER ? VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT : 0) |
        (is_color ? 0 : VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT);
    features.linear = is_color ? features.optimal : 0;
    return features;
}

void backend_image_init(UNUSED const struct vk_physical_device *physical, struct vk_image *image)
{
    const struct format_info *format = format_describe(image->format);
    struct intel_image_layout *layout = &CONTAINER_OF(image, struct intel_image, base)->layout;
    *layout = (struct intel_image_layout){
        .tiling = image->tiling == VK_IMAGE_TILING_LINEAR ? INTEL_TILING_LINEAR : INTEL_TILING_4,
        .block_size = format->block_size,
        .block_width = format->block_width,
        .block_height = format->block_height,
        .samples = 1,
        .align_x = LEVEL_ALIGN_BYTES / BIT(log2_ceil(format->block_size)),
        .align_y = LEVEL_ALIGN_ROWS,
        .width = image->extent.width,
        .height = image->extent.height,
    };
    for (uint32_t level = 0; level < image->level_count; level++) {
        VkOffset2D origin = intel_level_origin(layout, level);
        VkExtent2D size = intel_level_size(layout, level);
        layout->pitch = MAX(layout->pitch, (origin.x + size.width) * layout->block_size);
        layout->layer_rows = MAX(layout->layer_rows, origin.y + size.height);
    }
    uint64_t rows = (uint64_t)layout->layer_rows * vk_image_slice_count(image, 0);
    image->size = (layout->tiling == INTEL_TILING_4 ? align_up(rows, TILE_ROWS) : rows) * layout->pitch;
    image->alignment = TILE_BYTES;
}

VkSubresourceLayout backend_image_layout(const struct vk_image *image, const VkImageSubresource *subresource)
{
    const struct intel_image_layout *layout = intel_layout_of(image);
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

static struct drm_place region_place(const struct vk_image_region *region)
{
    const struct intel_image_layout *layout = intel_layout_of(region->image);
    VkOffset2D origin = intel_level_origin(layout, region->level);
    return (struct drm_place){
        .address = region->image->address,
        .row_pitch = layout->pitch,
        .slice_rows = layout->layer_rows,
        .x = (origin.x + region->x / layout->block_width) * layout->block_size,
        .y = origin.y + region->y / layout->block_height + region->first_slice * layout->layer_rows,
        .tiled = layout->tiling == INTEL_TILING_4,
    };
}

static struct drm_box region_box(const struct vk_image_region *region)
{
    const struct intel_image_layout *layout = intel_layout_of(region->image);
    return (struct drm_box){DIV_ROUND_UP(region->width, layout->block_width) * layout->block_size,
                            DIV_ROUND_UP(region->height, layout->block_height), region->slice_count};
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
    copy(cmd, region_place(to), region_place(from), region_box(from));
}

/* A depth is where a colour's first float is. */
void backend_cmd_clear_image(struct vk_command_buffer *cmd, const struct vk_image_region *region,
                             const VkClearValue *value)
{
    const struct format_info *format = format_describe(region->image->format);
    struct drm_place place = region_place(region);
    uint32_t texel[4];
    format_pack(format, &value->color, texel);
    drm_fill_box(cmd, transfers_of(cmd), &place, region_box(region), texel, format->block_size);
}
