/* Surfaces, and what a swapchain for one can be. */
#include "vulkan/wsi/wsi.h"

static const VkSurfaceFormatKHR surface_formats[] = {
    {VK_FORMAT_B8G8R8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_B8G8R8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
};

static const VkPresentModeKHR present_modes[] = {
    VK_PRESENT_MODE_IMMEDIATE_KHR,
    VK_PRESENT_MODE_MAILBOX_KHR,
    VK_PRESENT_MODE_FIFO_KHR,
};

VkResult vk_GetPhysicalDeviceSurfaceSupport(VkPhysicalDevice physical, UNUSED uint32_t family, VkSurfaceKHR handle,
                                            VkBool32 *supported)
{
    const VkIcdSurfaceBase *surface = wsi_surface_from_handle(handle);
    const struct wsi_platform *platform;
    *supported = wsi_find_platform(vk_physical_device_from_handle(physical)->instance, surface, &platform);
    return platform && platform->supports ? platform->supports(surface, supported) : VK_SUCCESS;
}

static VkResult describe_surface(VkPhysicalDevice physical, VkSurfaceKHR handle, struct wsi_description *description)
{
    const VkIcdSurfaceBase *surface = wsi_surface_from_handle(handle);
    const struct wsi_platform *platform;
    if (!wsi_find_platform(vk_physical_device_from_handle(physical)->instance, surface, &platform))
        return VK_ERROR_SURFACE_LOST_KHR;
    *description = (struct wsi_description){{UINT32_MAX, UINT32_MAX},
                                            VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR};
    return platform ? platform->describe(surface, description) : VK_SUCCESS;
}

static VkImageUsageFlags supported_usage(VkPhysicalDevice physical)
{
    VkImageUsageFlags supported = 0;
    for (VkImageUsageFlags usage = 1; usage <= VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT; usage <<= 1) {
        VkImageFormatProperties properties;
        if (vk_GetPhysicalDeviceImageFormatProperties(physical, VK_FORMAT_B8G8R8A8_UNORM, VK_IMAGE_TYPE_2D,
                                                      VK_IMAGE_TILING_OPTIMAL, usage, 0, &properties) == VK_SUCCESS)
            supported |= usage;
    }
    return supported & ~VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;
}

VkResult vk_GetPhysicalDeviceSurfaceCapabilities(VkPhysicalDevice physical, VkSurfaceKHR surface,
                                                 VkSurfaceCapabilitiesKHR *capabilities)
{
    struct wsi_description description;
    VK_TRY(describe_surface(physical, surface, &description));
    const VkExtent2D extent = description.extent;
    bool fixed = extent.width != UINT32_MAX;
    uint32_t largest = vk_physical_device_from_handle(physical)->properties.maxImageDimension2D;
    *capabilities = (VkSurfaceCapabilitiesKHR){
        .minImageCount = 2,
        .maxImageCount = WSI_MAX_IMAGES,
        .currentExtent = extent,
        .minImageExtent = fixed ? extent : (VkExtent2D){1, 1},
        .maxImageExtent = fixed ? extent : (VkExtent2D){largest, largest},
        .maxImageArrayLayers = 1,
        .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .supportedCompositeAlpha = description.composite_alpha,
        .supportedUsageFlags = supported_usage(physical),
    };
    return VK_SUCCESS;
}

VkResult vk_GetPhysicalDeviceSurfaceCapabilities2(VkPhysicalDevice physical,
                                                  const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                                  VkSurfaceCapabilities2KHR *capabilities)
{
    VkSurfaceProtectedCapabilitiesKHR *protection =
        vk_find_struct(capabilities->pNext, SURFACE_PROTECTED_CAPABILITIES_KHR);
    if (protection)
        protection->supportsProtected = VK_FALSE;
    return vk_GetPhysicalDeviceSurfaceCapabilities(physical, info->surface, &capabilities->surfaceCapabilities);
}

static VkResult list_constants(const void *constants, uint32_t total, size_t item_size, uint32_t *count, void *items)
{
    *count = items ? MIN(*count, total) : total;
    if (items)
        memcpy(items, constants, *count * item_size);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult vk_GetPhysicalDeviceSurfaceFormats(UNUSED VkPhysicalDevice physical, UNUSED VkSurfaceKHR surface,
                                            uint32_t *count, VkSurfaceFormatKHR *formats)
{
    return list_constants(surface_formats, ARRAY_SIZE(surface_formats), sizeof *formats, count, formats);
}

VkResult vk_GetPhysicalDeviceSurfaceFormats2(VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                             uint32_t *count, VkSurfaceFormat2KHR *formats)
{
    VkSurfaceFormatKHR plain[ARRAY_SIZE(surface_formats)];
    VkResult result = vk_GetPhysicalDeviceSurfaceFormats(physical, info->surface, count, formats ? plain : NULL);
    for (uint32_t i = 0; formats && i < *count; i++)
        formats[i].surfaceFormat = plain[i];
    return result;
}

VkResult vk_GetPhysicalDeviceSurfacePresentModes(UNUSED VkPhysicalDevice physical, UNUSED VkSurfaceKHR surface,
                                                 uint32_t *count, VkPresentModeKHR *modes)
{
    return list_constants(present_modes, ARRAY_SIZE(present_modes), sizeof *modes, count, modes);
}

VkResult vk_GetPhysicalDevicePresentRectangles(VkPhysicalDevice physical, VkSurfaceKHR surface, uint32_t *count,
                                               VkRect2D *rectangles)
{
    struct wsi_description description = {0};
    const bool exists = describe_surface(physical, surface, &description) == VK_SUCCESS;
    const VkRect2D whole = {.extent = description.extent};
    return list_constants(&whole, exists, sizeof whole, count, rectangles);
}

VkResult vk_GetDeviceGroupPresentCapabilities(UNUSED VkDevice device, VkDeviceGroupPresentCapabilitiesKHR *capabilities)
{
    *capabilities = (VkDeviceGroupPresentCapabilitiesKHR){capabilities->sType, capabilities->pNext, .presentMask = {1},
                                                          .modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
    return VK_SUCCESS;
}

VkResult vk_GetDeviceGroupSurfacePresentModes(UNUSED VkDevice device, UNUSED VkSurfaceKHR surface,
                                              VkDeviceGroupPresentModeFlagsKHR *modes)
{
    *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
    return VK_SUCCESS;
}
