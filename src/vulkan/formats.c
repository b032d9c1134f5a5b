/* What a format can be used for, and the limits of an image that follow. */
#include "vulkan/layer.h"

/* VkFormatFeatureFlags has the same values for these bits, and no others. */
static const VkFormatFeatureFlags2 FIRST_FEATURE_BITS = BIT(31) - 1;

struct vk_format_features vk_format_features(const struct vk_physical_device *physical, VkFormat format)
{
    return format_describe(format) ? backend_format_features(physical, format) : (struct vk_format_features){0};
}

void vk_GetPhysicalDeviceFormatProperties2(VkPhysicalDevice physical, VkFormat format, VkFormatProperties2 *properties)
{
    struct vk_format_features features = vk_format_features(vk_physical_device_from_handle(physical), format);
    properties->formatProperties = (VkFormatProperties){
        features.linear & FIRST_FEATURE_BITS,
        features.optimal & FIRST_FEATURE_BITS,
        features.buffer & FIRST_FEATURE_BITS,
    };
    VkFormatProperties3 *wide = vk_find_struct(properties->pNext, FORMAT_PROPERTIES_3);
    if (wide)
        *wide = (VkFormatProperties3){wide->sType, wide->pNext, features.linear, features.optimal, features.buffer};
}

void vk_GetPhysicalDeviceFormatProperties(VkPhysicalDevice physical, VkFormat format, VkFormatProperties *properties)
{
    VkFormatProperties2 chain = {VK_TYPE(FORMAT_PROPERTIES_2)};
    vk_GetPhysicalDeviceFormatProperties2(physical, format, &chain);
    *properties = chain.formatProperties;
}

static const VkFormatFeatureFlags2 ATTACHMENT_FEATURES =
    VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;

static VkFormatFeatureFlags2 image_features(const struct vk_physical_device *physical, VkFormat format,
                                            VkImageTiling tiling)
{
    struct vk_format_features features = vk_format_features(physical, format);
    return tiling == VK_IMAGE_TILING_LINEAR    ? features.linear
           : tiling == VK_IMAGE_TILING_OPTIMAL ? features.optimal
                                               : 0;
}

/* With extended usage, it is enough that some view of the image has a feature. */
static VkFormatFeatureFlags2 features_of_views(const struct vk_physical_device *physical,
                                               const VkPhysicalDeviceImageFormatInfo2 *info)
{
    const struct format_info *own = format_describe(info->format);
    VkFormatFeatureFlags2 features = image_features(physical, info->format, info->tiling);
    bool as_texels = info->flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT;
    if (!(info->flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) || own->aspects != VK_IMAGE_ASPECT_COLOR_BIT ||
        (own->compression && !as_texels))
        return features;
    for (VkFormat format = VK_FORMAT_R4G4_UNORM_PACK8; format <= VK_FORMAT_E5B9G9R9_UFLOAT_PACK32; format++) {
        if (format_describe(format)->block_size == own->block_size)
            features |= image_features(physical, format, info->tiling);
    }
    return features;
}

static bool features_allow(VkFormatFeatureFlags2 features, VkImageUsageFlags usage)
{
    const struct {
        VkImageUsageFlags usage;
        VkFormatFeatureFlags2 any_of;
    } needs[] = {
        {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_TRANSFER_SRC_BIT},
        {VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_FORMAT_FEATURE_TRANSFER_DST_BIT},
        {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
        {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
        {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
        {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
        {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, ATTACHMENT_FEATURES},
        {VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT, ATTACHMENT_FEATURES},
    };
    for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
        if (usage & needs[i].usage && !(features & needs[i].any_of))
            return false;
    }
    return true;
}

static VkSampleCountFlags sample_counts(const struct vk_properties *limits, const struct format_info *format,
                                        VkImageUsageFlags usage)
{
    VkSampleCountFlags counts = limits->framebufferColorSampleCounts;
    if (format->aspects & VK_IMAGE_ASPECT_DEPTH_BIT)
        counts = limits->framebufferDepthSampleCounts;
    else if (format->aspects & VK_IMAGE_ASPECT_STENCIL_BIT)
        counts = limits->framebufferStencilSampleCounts;
    else if (format_is_integer(format))
        counts = limits->framebufferIntegerColorSampleCounts;
    return usage & VK_IMAGE_USAGE_STORAGE_BIT ? counts & limits->storageImageSampleCounts : counts;
}

static VkExtent3D largest_extent(const struct vk_properties *limits, const VkPhysicalDeviceImageFormatInfo2 *info)
{
    if (info->type == VK_IMAGE_TYPE_1D)
        return (VkExtent3D){limits->maxImageDimension1D, 1, 1};
    if (info->type == VK_IMAGE_TYPE_3D)
        return (VkExtent3D){limits->maxImageDimension3D, limits->maxImageDimension3D, limits->maxImageDimension3D};
    bool cube = info->flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    uint32_t side = cube ? limits->maxImageDimensionCube : limits->maxImageDimension2D;
    return (VkExtent3D){side, side, 1};
}

/* Another driver may read a dma-buf, so it cannot hold an image in a layout of the device's own. */
static VkExternalMemoryProperties external_properties(const struct vk_physical_device *physical,
                                                      VkExternalMemoryHandleTypeFlagBits type, bool is_linear)
{
    const VkExternalMemoryHandleTypeFlags files = is_linear && physical->extensions.EXT_external_memory_dma_buf
                                                      ? VK_MEMORY_DESCRIPTOR_TYPES
                                                      : VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    if (type & files && physical->extensions.KHR_external_memory_fd)
        return (VkExternalMemoryProperties){
            VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT, files, files};
    bool importable =
        type == VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT && physical->extensions.EXT_external_memory_host;
    return (VkExternalMemoryProperties){importable ? VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT : 0, 0, type};
}

void vk_GetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice physical,
                                                  const VkPhysicalDeviceExternalBufferInfo *info,
                                                  VkExternalBufferProperties *properties)
{
    properties->externalMemoryProperties =
        external_properties(vk_physical_device_from_handle(physical), info->handleType, true);
}

static bool supports_image(const struct vk_physical_device *physical, const VkPhysicalDeviceImageFormatInfo2 *info,
                           VkImageUsageFlags usage)
{
    const VkImageCreateFlags unsupported = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |
                                           VK_IMAGE_CREATE_SPARSE_ALIASED_BIT | VK_IMAGE_CREATE_PROTECTED_BIT;
    if (info->flags & unsupported || !image_features(physical, info->format, info->tiling))
        return false;
    const struct format_info *format = format_describe(info->format);
    if (info->type == VK_IMAGE_TYPE_3D && format->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return false;
    if (info->type == VK_IMAGE_TYPE_1D && format->compression)
        return false;
    if (info->tiling == VK_IMAGE_TILING_LINEAR && info->type != VK_IMAGE_TYPE_2D && !physical->has_any_linear_image)
        return false;
    return features_allow(features_of_views(physical, info), usage);
}

VkResult vk_GetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice handle,
                                                    const VkPhysicalDeviceImageFormatInfo2 *info,
                                                    VkImageFormatProperties2 *properties)
{
    const struct vk_physical_device *physical = vk_physical_device_from_handle(handle);
    const struct vk_properties *limits = &physical->properties;
    const VkImageStencilUsageCreateInfo *stencil = vk_find_struct(info->pNext, IMAGE_STENCIL_USAGE_CREATE_INFO);
    VkImageUsageFlags usage = info->usage | (stencil ? stencil->stencilUsage : 0);
    properties->imageFormatProperties = (VkImageFormatProperties){0};
    if (!supports_image(physical, info, usage))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;

    const VkPhysicalDeviceExternalImageFormatInfo *external =
        vk_find_struct(info->pNext, PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
    if (external && external->handleType) {
        VkExternalMemoryProperties memory =
            external_properties(physical, external->handleType, info->tiling == VK_IMAGE_TILING_LINEAR);
        VkExternalImageFormatProperties *answer = vk_find_struct(properties->pNext, EXTERNAL_IMAGE_FORMAT_PROPERTIES);
        if (!memory.externalMemoryFeatures)
            return VK_ERROR_FORMAT_NOT_SUPPORTED;
        if (answer)
            answer->externalMemoryProperties = memory;
    }

    bool linear = info->tiling == VK_IMAGE_TILING_LINEAR, single = linear && !physical->has_any_linear_image;
    bool multisampled = !linear && info->type == VK_IMAGE_TYPE_2D &&
                        !(info->flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) &&
                        image_features(physical, info->format, info->tiling) & ATTACHMENT_FEATURES;
    VkExtent3D extent = largest_extent(limits, info);
    properties->imageFormatProperties = (VkImageFormatProperties){
        .maxExtent = extent,
        .maxMipLevels = single ? 1 : log2_floor(extent.width) + 1,
        .maxArrayLayers = single || info->type == VK_IMAGE_TYPE_3D ? 1 : limits->maxImageArrayLayers,
        .sampleCounts = multisampled ? sample_counts(limits, format_describe(info->format), usage) : 1,
        .maxResourceSize = vk_max_resource_size(physical),
    };
    return VK_SUCCESS;
}

VkResult vk_GetPhysicalDeviceImageFormatProperties(VkPhysicalDevice physical, VkFormat format, VkImageType type,
                                                   VkImageTiling tiling, VkImageUsageFlags usage,
                                                   VkImageCreateFlags flags, VkImageFormatProperties *properties)
{
    VkPhysicalDeviceImageFormatInfo2 info = {
        VK_TYPE(PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2), NULL, format, type, tiling, usage, flags};
    VkImageFormatProperties2 chain = {VK_TYPE(IMAGE_FORMAT_PROPERTIES_2)};
    VkResult result = vk_GetPhysicalDeviceImageFormatProperties2(physical, &info, &chain);
    *properties = chain.imageFormatProperties;
    return result;
}
