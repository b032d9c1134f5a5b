/* Formats, the layout of images, and transfers. */
#include "amd/hw/formats.h"
#include "amd/hw/registers.h"
#include "amd/vulkan/device.h"

#define FEATURE(name) VK_FORMAT_FEATURE_2_##name##_BIT

/* A buffer descriptor's format field ends here. */
enum { BUFFER_FORMATS = AMD_FIELD_MAX(BUFFER3, FORMAT) + 1 };

struct vk_format_features backend_format_features(UNUSED const struct vk_physical_device *physical, VkFormat format)
{
    const struct format_info *info = format_describe(format);
    const enum format_type type = info->channels[0].type;
    const bool is_color = info->aspects == VK_IMAGE_ASPECT_COLOR_BIT;
    unsigned selects, number = amd_translate_format(info, &selects);
    if (!number || info->compression || type == FORMAT_USCALED || type == FORMAT_SSCALED)
        return (struct vk_format_features){0};

    /* A store applies no swizzle that is proved, so only formats in memory order take one. */
    const bool in_order = ((selects ^ AMD_SELECT_XYZW) & bit_mask(info->channel_count * AMD_SELECT_BITS)) == 0;
    const bool stores = is_color && number < BUFFER_FORMATS && in_order && is_power_of_two(info->block_size);
    const bool has_atomics = format == VK_FORMAT_R32_UINT || format == VK_FORMAT_R32_SINT;
    const VkFormatFeatureFlags2 unnamed = FEATURE(STORAGE_READ_WITHOUT_FORMAT) | FEATURE(STORAGE_WRITE_WITHOUT_FORMAT);
    struct vk_format_features features = {0};
    if (is_color && number < BUFFER_FORMATS)
        features.buffer = FEATURE(UNIFORM_TEXEL_BUFFER) | (stores ? FEATURE(STORAGE_TEXEL_BUFFER) | unnamed : 0) |
                          (has_atomics ? FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC) : 0);
    if (is_power_of_two(info->block_size))
        features.optimal = FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(SAMPLED_IMAGE) |
                           (format_is_integer(info) ? 0 : FEATURE(SAMPLED_IMAGE_FILTER_LINEAR)) |
                           (info->aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? FEATURE(SAMPLED_IMAGE_DEPTH_COMPARISON) : 0) |
                           (stores ? FEATURE(STORAGE_IMAGE) | unnamed : 0) |
                           (has_atomics ? FEATURE(STORAGE_IMAGE_ATOMIC) : 0);
    features.linear = is_color ? features.optimal : 0;
    return features;
}

void backend_image_init(UNUSED const struct vk_physical_device *physical, struct vk_image *image)
{
    struct amd_layout *layout = &AMD_OBJECT(amd_image, image)->layout;
    const struct amd_surface surface = {.mode = AMD_SWIZZLE_LINEAR,
                                        .is_3d = image->type == VK_IMAGE_TYPE_3D,
                                        .element_size = format_describe(image->format)->block_size,
                                        .width = image->extent.width,
                                        .height = image->extent.height,
                                        .levels = image->level_count,
                                        .samples = 1};
    amd_compute_layout(&surface, layout);
    image->size = layout->slab_size * vk_image_slice_count(image, 0);
    image->alignment = AMD_ADDRESS_GRANULE;
}

VkSubresourceLayout backend_image_layout(const struct vk_image *image, const VkImageSubresource *subresource)
{
    const struct amd_layout *layout = &AMD_OBJECT(amd_image, image)->layout;
    const struct amd_level *level = &layout->levels[subresource->mipLevel];
    const VkExtent3D extent = vk_image_level_extent(image, subresource->mipLevel);
    const uint64_t row_pitch = (uint64_t)level->pitch << layout->block_log2;
    return (VkSubresourceLayout){.offset = subresource->arrayLayer * layout->slab_size + level->offset,
                                 .size = (extent.depth - 1) * layout->slab_size + extent.height * row_pitch,
                                 .rowPitch = row_pitch,
                                 .arrayPitch = layout->slab_size,
                                 .depthPitch = layout->slab_size};
}

static struct drm_transfers *transfers_of(struct vk_command_buffer *cmd)
{
    return &AMD_OBJECT(amd_device, cmd->device)->transfers;
}

static struct drm_place place_of(const struct vk_image_region *region)
{
    const VkSubresourceLayout layout =
        backend_image_layout(region->image, &(VkImageSubresource){region->aspect, region->level, region->first_slice});
    return (struct drm_place){.address = region->image->address + layout.offset,
                              .slice_pitch = layout.arrayPitch,
                              .row_pitch = layout.rowPitch,
                              .x = region->x << AMD_OBJECT(amd_image, region->image)->layout.element_log2,
                              .y = region->y};
}

static struct drm_box box_of(const struct vk_image_region *region)
{
    return (struct drm_box){region->width << AMD_OBJECT(amd_image, region->image)->layout.element_log2, region->height,
                            region->slice_count};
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
    copy(cmd, place_of(to), drm_buffer_place(from), box_of(to));
}

void backend_cmd_copy_image_to_memory(struct vk_command_buffer *cmd, const struct vk_texel_memory *to,
                                      const struct vk_image_region *from)
{
    copy(cmd, drm_buffer_place(to), place_of(from), box_of(from));
}

void backend_cmd_copy_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                            const struct vk_image_region *from)
{
    copy(cmd, place_of(to), place_of(from), box_of(from));
}

/* A depth is where a colour's first float is. */
void backend_cmd_clear_image(struct vk_command_buffer *cmd, const struct vk_image_region *region,
                             const VkClearValue *value)
{
    const struct format_info *format = format_describe(region->image->format);
    const struct drm_place place = place_of(region);
    uint32_t texel[4];
    format_pack(format, &value->color, texel);
    drm_fill_box(cmd, transfers_of(cmd), &place, box_of(region), texel, format->block_size);
}
