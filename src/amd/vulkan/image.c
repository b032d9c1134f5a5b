/* Formats, and the layout of images. */
#include <pthread.h>

#include "amd/hw/formats.h"
#include "amd/vulkan/graphics.h"

#define FEATURE(name) VK_FORMAT_FEATURE_2_##name##_BIT

/* A buffer descriptor's format field ends here. An image below the size gets small tiles. */
enum {
    BUFFER_FORMATS = AMD_FIELD_MAX(BUFFER3, FORMAT) + 1,
    CORE_FORMATS = VK_FORMAT_BC7_SRGB_BLOCK + 1,
    ALPHA_FIRST_FORMATS = 2,
    SMALL_IMAGE = 64 << 10
};

static struct amd_texel_format texel_formats[CORE_FORMATS + ALPHA_FIRST_FORMATS];

static void translate_formats(void)
{
    for (VkFormat format = VK_FORMAT_UNDEFINED + 1; format < (int)CORE_FORMATS; format++)
        texel_formats[format] = amd_translate_format(format_as_words(format));
    for (unsigned i = 0; i < ALPHA_FIRST_FORMATS; i++)
        texel_formats[CORE_FORMATS + i] = amd_translate_format(VK_FORMAT_A4R4G4B4_UNORM_PACK16 + i);
}

const struct amd_texel_format *amd_texel_format(VkFormat format)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, translate_formats);
    const unsigned alpha_first = format - VK_FORMAT_A4R4G4B4_UNORM_PACK16;
    if (alpha_first < ALPHA_FIRST_FORMATS)
        return &texel_formats[CORE_FORMATS + alpha_first];
    return &texel_formats[format < (int)CORE_FORMATS ? format : VK_FORMAT_UNDEFINED];
}

static const VkFormatFeatureFlags2 READ_FEATURES =
    FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(SAMPLED_IMAGE) | FEATURE(BLIT_SRC);

static const VkFormatFeatureFlags2 UNNAMED_FEATURES =
    FEATURE(STORAGE_READ_WITHOUT_FORMAT) | FEATURE(STORAGE_WRITE_WITHOUT_FORMAT);

/* A 64-bit integer is two words to all but an atomic operation. */
static struct vk_format_features wide_integer_features(void)
{
    const VkFormatFeatureFlags2 image = FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(STORAGE_IMAGE) |
                                        FEATURE(STORAGE_IMAGE_ATOMIC) | UNNAMED_FEATURES;
    return (struct vk_format_features){
        image, image, FEATURE(STORAGE_TEXEL_BUFFER) | FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC) | UNNAMED_FEATURES};
}

static struct vk_format_features color_features(const struct format_info *info, const struct amd_texel_format *texel)
{
    const bool is_scaled = texel->type == AMD_NUMBER_USCALED || texel->type == AMD_NUMBER_SSCALED,
               is_integer = format_is_integer(info);
    const bool in_buffers = texel->number < BUFFER_FORMATS;
    struct vk_format_features features = {
        .buffer = in_buffers ? FEATURE(VERTEX_BUFFER) | (is_scaled ? 0 : FEATURE(UNIFORM_TEXEL_BUFFER)) : 0};
    /* No driver known to work on a card uses a signed alpha of two bits for more than vertices. */
    if (texel->data == AMD_DATA_2_10_10_10 && (texel->type == AMD_NUMBER_SNORM || texel->type == AMD_NUMBER_SINT))
        return (struct vk_format_features){.buffer = FEATURE(VERTEX_BUFFER)};
    if (is_scaled || !is_power_of_two(info->block_size))
        return features;

    features.optimal = READ_FEATURES | (is_integer ? 0 : FEATURE(SAMPLED_IMAGE_FILTER_LINEAR));
    if (!is_integer && info->channel_count == 1 && !info->compression && !format_is_srgb(info))
        features.optimal |= FEATURE(SAMPLED_IMAGE_FILTER_MINMAX);
    if (texel->has_swap && texel->data != AMD_DATA_5_9_9_9)
        features.optimal |=
            FEATURE(COLOR_ATTACHMENT) | FEATURE(BLIT_DST) | (is_integer ? 0 : FEATURE(COLOR_ATTACHMENT_BLEND));
    /* The two orders that may be stored to are each their own inverse. */
    if (in_buffers && texel->has_swap && texel->swap <= AMD_SWAP_ALTERNATE) {
        features.optimal |= FEATURE(STORAGE_IMAGE) | UNNAMED_FEATURES;
        features.buffer |= FEATURE(STORAGE_TEXEL_BUFFER) | UNNAMED_FEATURES;
    }
    if (texel->data == AMD_DATA_32 && is_integer) {
        features.optimal |= FEATURE(STORAGE_IMAGE_ATOMIC);
        features.buffer |= FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC);
    }
    features.linear = info->compression ? 0 : features.optimal;
    return features;
}

struct vk_format_features backend_format_features(UNUSED const struct vk_physical_device *physical, VkFormat format)
{
    const struct format_info *info = format_describe(format);
    const bool has_depth = info->aspects & VK_IMAGE_ASPECT_DEPTH_BIT;
    const struct amd_texel_format *texel =
        amd_texel_format(has_depth ? format_of_aspect(format, VK_IMAGE_ASPECT_DEPTH_BIT) : format);
    if (!texel->number)
        return (struct vk_format_features){0};
    if (format_as_words(format) != format)
        return wide_integer_features();
    if (info->aspects == VK_IMAGE_ASPECT_COLOR_BIT)
        return color_features(info, texel);
    return (struct vk_format_features){
        .optimal = READ_FEATURES | FEATURE(DEPTH_STENCIL_ATTACHMENT) | FEATURE(BLIT_DST) |
                   (has_depth ? FEATURE(SAMPLED_IMAGE_FILTER_LINEAR) | FEATURE(SAMPLED_IMAGE_FILTER_MINMAX) |
                                    FEATURE(SAMPLED_IMAGE_DEPTH_COMPARISON)
                              : 0)};
}

VkExtent2D amd_extent_in_elements(const struct vk_image *image, uint32_t level)
{
    const struct format_info *format = format_describe(image->format);
    const VkExtent3D extent = vk_image_level_extent(image, level);
    return (VkExtent2D){DIV_ROUND_UP(extent.width, format->block_width),
                        DIV_ROUND_UP(extent.height, format->block_height)};
}

bool amd_has_ragged_levels(const struct vk_image *image)
{
    const VkExtent2D whole = amd_extent_in_elements(image, 0);
    for (uint32_t level = 1; level < image->level_count; level++) {
        const VkExtent2D extent = amd_extent_in_elements(image, level);
        if (extent.width > MAX(whole.width >> level, 1) || extent.height > MAX(whole.height >> level, 1))
            return true;
    }
    return false;
}

/* A level outside the tail is the second of two, which comes first in memory. The hardware rounds half of their size
 * down for the level's size and up for its memory, so the sum of the two gives both. */
static struct amd_placement shape_stand_in(const struct vk_image *image, const struct amd_plane *plane, uint32_t level)
{
    const struct amd_layout *layout = &plane->layout;
    const VkExtent2D whole = amd_extent_in_elements(image, 0), own = amd_extent_in_elements(image, level);
    if (plane->mode == AMD_SWIZZLE_LINEAR)
        return (struct amd_placement){
            .extent = own, .levels = 1, .pitch = layout->levels[level].pitch << layout->extent_log2[0]};
    if (level < layout->first_in_tail) {
        const VkExtent2D sum = {own.width + DIV_ROUND_UP(whole.width, BIT(level)),
                                own.height + DIV_ROUND_UP(whole.height, BIT(level))};
        return (struct amd_placement){.extent = sum, .levels = 2, .level = 1};
    }
    const uint32_t index = level - layout->first_in_tail;
    const VkExtent2D first = {MIN(own.width << index, BIT(layout->tail_log2[0])),
                              MIN(own.height << index, BIT(layout->tail_log2[1]))};
    return (struct amd_placement){.extent = first, .levels = MAX(index + 1, 2), .level = index};
}

struct amd_placement amd_place_view(const struct vk_image *image, VkImageAspectFlagBits aspect, uint32_t level,
                                    uint32_t layer, bool of_elements)
{
    const uint64_t address = amd_plane_address(image, aspect);
    if (!of_elements || !amd_has_ragged_levels(image)) {
        const VkExtent2D texels = {image->extent.width, image->extent.height};
        return (struct amd_placement){address, of_elements ? amd_extent_in_elements(image, 0) : texels,
                                      image->level_count, level, layer};
    }
    const struct amd_plane *plane = amd_plane_of(image, aspect);
    struct amd_placement place = shape_stand_in(image, plane, level);
    place.address =
        amd_level_address(&plane->layout, address * AMD_ADDRESS_GRANULE, level, layer) / AMD_ADDRESS_GRANULE;
    place.is_stand_in = true;
    return place;
}

/* A volume's slices lie as layers do, so that each can be one in a transfer, an attachment or a view. The modes of
 * small and of compressed images would mix them. */
static enum amd_swizzle_mode choose_mode(const struct vk_image *image, uint32_t element_size)
{
    if (image->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return AMD_SWIZZLE_64K_Z_X;
    if (image->tiling == VK_IMAGE_TILING_LINEAR || image->type == VK_IMAGE_TYPE_1D)
        return AMD_SWIZZLE_LINEAR;
    const VkExtent2D extent = amd_extent_in_elements(image, 0);
    const bool is_small = (uint64_t)extent.width * extent.height * element_size < SMALL_IMAGE;
    const bool is_compressed = format_describe(image->format)->compression;
    if (image->type == VK_IMAGE_TYPE_3D && (is_small || is_compressed))
        return AMD_SWIZZLE_LINEAR;
    if (!is_small && is_compressed)
        return AMD_SWIZZLE_64K_S_X;
    return is_small && image->samples == 1 ? AMD_SWIZZLE_4K_S_X : AMD_SWIZZLE_64K_R_X;
}

void backend_image_init(UNUSED const struct vk_physical_device *physical, struct vk_image *image)
{
    const VkExtent2D extent = amd_extent_in_elements(image, 0);
    image->size = 0;
    for_each_bit (bit, image->aspects) {
        struct amd_plane *plane = &AMD_OBJECT(amd_image, image)->planes[BIT(bit) == VK_IMAGE_ASPECT_STENCIL_BIT];
        const uint32_t element_size = format_describe(format_of_aspect(image->format, BIT(bit)))->block_size;
        plane->mode = choose_mode(image, element_size);
        plane->offset = image->size;
        amd_compute_layout(&(struct amd_surface){plane->mode, image->type == VK_IMAGE_TYPE_3D, element_size,
                                                 extent.width, extent.height, image->level_count, image->samples},
                           &plane->layout);
        image->size += plane->layout.slab_size * vk_image_slice_count(image, 0);
        image->alignment = BIT(plane->layout.block_log2);
    }
}

VkSubresourceLayout backend_image_layout(const struct vk_image *image, const VkImageSubresource *subresource)
{
    const struct amd_layout *layout = &amd_plane_of(image, subresource->aspectMask)->layout;
    const struct amd_level *level = &layout->levels[subresource->mipLevel];
    const uint32_t rows = amd_extent_in_elements(image, subresource->mipLevel).height;
    const uint32_t depth = vk_image_level_extent(image, subresource->mipLevel).depth;
    const uint64_t row_pitch = (uint64_t)level->pitch << layout->block_log2;
    return (VkSubresourceLayout){.offset = subresource->arrayLayer * layout->slab_size + level->offset,
                                 .size = (depth - 1) * layout->slab_size + rows * row_pitch,
                                 .rowPitch = row_pitch,
                                 .arrayPitch = layout->slab_size,
                                 .depthPitch = layout->slab_size};
}
