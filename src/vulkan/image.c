/* Images, image views and samplers. */
#include "vulkan/layer.h"

struct vk_image *vk_image_init(const struct vk_device *device, struct vk_image *image, const VkImageCreateInfo *info)
{
    const VkImageStencilUsageCreateInfo *stencil = vk_find_struct(info->pNext, IMAGE_STENCIL_USAGE_CREATE_INFO);
    *image = (struct vk_image){
        .flags = info->flags,
        .type = info->imageType,
        .format = info->format,
        .aspects = format_describe(info->format)->aspects,
        .extent = info->extent,
        .level_count = info->mipLevels,
        .layer_count = info->arrayLayers,
        .samples = info->samples,
        .tiling = info->tiling,
        .usage = info->usage | (stencil ? stencil->stencilUsage : 0),
    };
    backend_image_init(device->physical, image);
    return image;
}

VkResult vk_CreateImage(VkDevice device_handle, const VkImageCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkImage *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (!format_describe(info->format))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    struct vk_image *image = vk_object_create(device, allocator, BACKEND_SIZE(image));
    if (!image)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    vk_image_init(device, image, info);
    if (image->size > vk_max_resource_size(device->physical)) {
        vk_object_destroy(device, allocator, image);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *handle = vk_image_to_handle(image);
    return VK_SUCCESS;
}

void vk_DestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, image);
}

void vk_GetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
                                    VkMemoryRequirements2 *requirements)
{
    const struct vk_image *image = vk_image_from_handle(info->image);
    vk_fill_memory_requirements(vk_device_from_handle(device), image->size, image->alignment, requirements);
}

void vk_GetImageMemoryRequirements(VkDevice device, VkImage image, VkMemoryRequirements *requirements)
{
    VkMemoryRequirements2 chain = {VK_TYPE(MEMORY_REQUIREMENTS_2)};
    vk_GetImageMemoryRequirements2(device, &(VkImageMemoryRequirementsInfo2){.image = image}, &chain);
    *requirements = chain.memoryRequirements;
}

void vk_GetDeviceImageMemoryRequirements(VkDevice handle, const VkDeviceImageMemoryRequirements *info,
                                         VkMemoryRequirements2 *requirements)
{
    const struct vk_device *device = vk_device_from_handle(handle);
    const struct vk_image *image = vk_temporary_image(device, info->pCreateInfo);
    vk_fill_memory_requirements(device, image->size, image->alignment, requirements);
}

void vk_GetImageSubresourceLayout(UNUSED VkDevice device, VkImage image, const VkImageSubresource *subresource,
                                  VkSubresourceLayout *layout)
{
    *layout = backend_image_layout(vk_image_from_handle(image), subresource);
}

VkResult vk_BindImageMemory(UNUSED VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset)
{
    vk_image_from_handle(image)->address = vk_memory_from_handle(memory)->address + offset;
    return VK_SUCCESS;
}

VkResult vk_BindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos)
{
    for (uint32_t i = 0; i < count; i++) {
        const VkBindImageMemorySwapchainInfoKHR *alias =
            vk_find_struct(infos[i].pNext, BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
        if (alias && alias->swapchain)
            vk_image_from_handle(infos[i].image)->address = vk_swapchain_image_address(alias);
        else
            vk_BindImageMemory(device, infos[i].image, infos[i].memory, infos[i].memoryOffset);
    }
    return VK_SUCCESS;
}

static VkComponentSwizzle resolve_swizzle(VkComponentSwizzle swizzle, VkComponentSwizzle identity)
{
    return swizzle == VK_COMPONENT_SWIZZLE_IDENTITY ? identity : swizzle;
}

VkResult vk_image_view_init(struct vk_device *device, struct vk_image_view *view, const VkImageViewCreateInfo *info)
{
    struct vk_image *image = vk_image_from_handle(info->image);
    const VkImageSubresourceRange *range = &info->subresourceRange;
    const VkImageViewUsageCreateInfo *usage = vk_find_struct(info->pNext, IMAGE_VIEW_USAGE_CREATE_INFO);
    uint32_t layers = info->viewType == VK_IMAGE_VIEW_TYPE_3D ? 1 : vk_image_slice_count(image, range->baseMipLevel);
    *view = (struct vk_image_view){
        .image = image,
        .type = info->viewType,
        .format = info->format,
        .aspects = range->aspectMask,
        .usage = usage ? usage->usage : image->usage,
        .swizzle = {resolve_swizzle(info->components.r, VK_COMPONENT_SWIZZLE_R),
                    resolve_swizzle(info->components.g, VK_COMPONENT_SWIZZLE_G),
                    resolve_swizzle(info->components.b, VK_COMPONENT_SWIZZLE_B),
                    resolve_swizzle(info->components.a, VK_COMPONENT_SWIZZLE_A)},
        .base_level = range->baseMipLevel,
        .level_count = vk_range_count(range->baseMipLevel, range->levelCount, image->level_count),
        .base_layer = range->baseArrayLayer,
        .layer_count = vk_range_count(range->baseArrayLayer, range->layerCount, layers),
        .extent = vk_image_level_extent(image, range->baseMipLevel),
    };

    /* An uncompressed view of a compressed image has a texel for each block. */
    const struct format_info *image_format = format_describe(image->format);
    if (!format_describe(view->format)->compression) {
        view->extent.width = DIV_ROUND_UP(view->extent.width, image_format->block_width);
        view->extent.height = DIV_ROUND_UP(view->extent.height, image_format->block_height);
    }
    return backend_image_view_init(device, view);
}

VkResult vk_CreateImageView(VkDevice device_handle, const VkImageViewCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkImageView *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_image_view *view = vk_object_create(device, allocator, BACKEND_SIZE(image_view));
    if (!view)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = vk_image_view_init(device, view, info);
    if (result == VK_SUCCESS)
        *handle = vk_image_view_to_handle(view);
    else
        vk_object_destroy(device, allocator, view);
    return result;
}

void vk_DestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, view);
}

static VkClearColorValue border_color(const VkSamplerCreateInfo *info,
                                      const VkSamplerCustomBorderColorCreateInfoEXT *custom)
{
    switch (info->borderColor) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return (VkClearColorValue){.float32 = {0, 0, 0, 1}};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return (VkClearColorValue){.int32 = {0, 0, 0, 1}};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return (VkClearColorValue){.float32 = {1, 1, 1, 1}};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return (VkClearColorValue){.int32 = {1, 1, 1, 1}};
    case VK_BORDER_COLOR_FLOAT_CUSTOM_EXT:
    case VK_BORDER_COLOR_INT_CUSTOM_EXT: return custom ? custom->customBorderColor : (VkClearColorValue){0};
    default: return (VkClearColorValue){0};
    }
}

VkResult vk_CreateSampler(VkDevice device_handle, const VkSamplerCreateInfo *info,
                          const VkAllocationCallbacks *allocator, VkSampler *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sampler *sampler = vk_object_create(device, allocator, BACKEND_SIZE(sampler));
    if (!sampler)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkSamplerReductionModeCreateInfo *reduction = vk_find_struct(info->pNext, SAMPLER_REDUCTION_MODE_CREATE_INFO);
    const VkSamplerCustomBorderColorCreateInfoEXT *custom =
        vk_find_struct(info->pNext, SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
    *sampler = (struct vk_sampler){
        .mag_filter = info->magFilter,
        .min_filter = info->minFilter,
        .mipmap_mode = info->mipmapMode,
        .address_modes = {info->addressModeU, info->addressModeV, info->addressModeW},
        .lod_bias = info->mipLodBias,
        .min_lod = info->minLod,
        .max_lod = info->maxLod,
        .max_anisotropy = info->anisotropyEnable ? info->maxAnisotropy : 1,
        .compare = info->compareEnable,
        .unnormalized = info->unnormalizedCoordinates,
        .non_seamless = info->flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT,
        .compare_op = info->compareEnable ? info->compareOp : VK_COMPARE_OP_NEVER,
        .reduction = reduction ? reduction->reductionMode : VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
        .border = info->borderColor,
        .border_color = border_color(info, custom),
        .border_format = custom ? custom->format : VK_FORMAT_UNDEFINED,
    };
    VkResult result = backend_sampler_init(device, sampler);
    if (result == VK_SUCCESS)
        *handle = vk_sampler_to_handle(sampler);
    else
        vk_object_destroy(device, allocator, sampler);
    return result;
}

void vk_DestroySampler(VkDevice device_handle, VkSampler handle, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (handle)
        backend_sampler_finish(device, vk_sampler_from_handle(handle));
    vk_object_destroy(device, allocator, handle);
}
