/* What each format can be used for. */
#include "scoria/backend.h"

#define FEATURE(name) VK_FORMAT_FEATURE_2_##name##_BIT

static const VkFormatFeatureFlags2 READ_FEATURES =
    FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(SAMPLED_IMAGE) | FEATURE(BLIT_SRC);
static const VkFormatFeatureFlags2 FILTER_FEATURES =
    FEATURE(SAMPLED_IMAGE_FILTER_LINEAR) | FEATURE(SAMPLED_IMAGE_FILTER_MINMAX);
static const VkFormatFeatureFlags2 UNNAMED_FORMAT_FEATURES =
    FEATURE(STORAGE_READ_WITHOUT_FORMAT) | FEATURE(STORAGE_WRITE_WITHOUT_FORMAT);

static VkFormatFeatureFlags2 depth_stencil_features(const struct format_info *format)
{
    VkFormatFeatureFlags2 features = READ_FEATURES | FEATURE(DEPTH_STENCIL_ATTACHMENT) | FEATURE(BLIT_DST);
    if (format->aspects & VK_IMAGE_ASPECT_DEPTH_BIT)
        features |= FILTER_FEATURES | FEATURE(SAMPLED_IMAGE_DEPTH_COMPARISON);
    return features;
}

static struct vk_format_features color_features(const struct format_info *format)
{
    enum format_type type = format->channels[0].type;
    bool scaled = type == FORMAT_USCALED || type == FORMAT_SSCALED, integer = format_is_integer(format);
    bool encodable = format->format != VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
    VkFormatFeatureFlags2 image = 0, buffer = 0;
    if (type != FORMAT_SRGB && encodable)
        buffer |= FEATURE(VERTEX_BUFFER) | (scaled ? 0 : FEATURE(UNIFORM_TEXEL_BUFFER));
    if (scaled || !is_power_of_two(format->block_size))
        return (struct vk_format_features){.buffer = buffer};

    image |= READ_FEATURES | (integer ? 0 : FILTER_FEATURES);
    if (encodable)
        image |= FEATURE(COLOR_ATTACHMENT) | FEATURE(BLIT_DST) | (integer ? 0 : FEATURE(COLOR_ATTACHMENT_BLEND));
    if (encodable && type != FORMAT_SRGB) {
        image |= FEATURE(STORAGE_IMAGE) | UNNAMED_FORMAT_FEATURES;
        buffer |= FEATURE(STORAGE_TEXEL_BUFFER) | UNNAMED_FORMAT_FEATURES;
    }
    if (format->channel_count == 1 && format->channels[0].bits == 32) {
        image |= FEATURE(STORAGE_IMAGE_ATOMIC);
        buffer |= FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC);
    }
    return (struct vk_format_features){image, image, buffer};
}

/* These are there for their atomics. */
static struct vk_format_features wide_integer_features(void)
{
    const VkFormatFeatureFlags2 image = FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(STORAGE_IMAGE) |
                                        FEATURE(STORAGE_IMAGE_ATOMIC) | UNNAMED_FORMAT_FEATURES;
    return (struct vk_format_features){image, image,
                                       FEATURE(UNIFORM_TEXEL_BUFFER) | FEATURE(STORAGE_TEXEL_BUFFER) |
                                           FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC) | UNNAMED_FORMAT_FEATURES};
}

struct vk_format_features backend_format_features(UNUSED const struct vk_physical_device *physical, VkFormat format)
{
    const struct format_info *info = format_describe(format);
    /* The host could write linear blocks behind the back of the decoded plane. */
    if (info->compression == FORMAT_BC)
        return (struct vk_format_features){.optimal = READ_FEATURES | FILTER_FEATURES};
    if (format_as_words(format) != format)
        return wide_integer_features();
    if (info->compression != FORMAT_UNCOMPRESSED || info->channels[0].bits > 32)
        return (struct vk_format_features){0};
    /* OpenGL over Vulkan keeps luminance and alpha in these two if it can, and gets the alpha wrong. Both are optional.
     */
    if (format == VK_FORMAT_R4G4_UNORM_PACK8 || format == VK_FORMAT_R8G8_SRGB)
        return (struct vk_format_features){0};
    if (info->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return (struct vk_format_features){.optimal = depth_stencil_features(info)};
    return color_features(info);
}
