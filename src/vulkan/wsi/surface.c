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

VkResult wsi_create_surface(VkInstance instance, const void *surface, size_t size,
                            const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    void *copy = vk_alloc(vk_choose_allocator(allocator, &vk_instance_from_handle(instance)->allocator), size,
                          VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!copy)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *handle = memcpy(copy, surface, size);
    return VK_SUCCESS;
}

VkResult vk_CreateHeadlessSurface(VkInstance instance, UNUSED const VkHeadlessSurfaceCreateInfoEXT *info,
                                  const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceHeadless surface = {{VK_ICD_WSI_PLATFORM_HEADLESS}};
    return wsi_create_surface(instance, &surface, sizeof surface, allocator, handle);
}

void vk_DestroySurface(VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks *allocator)
{
    vk_free(vk_choose_allocator(allocator, &vk_instance_from_handle(instance)->allocator), surface);
}

VkResult vk_GetPhysicalDeviceSurfaceSupport(UNUSED VkPhysicalDevice physical, UNUSED uint32_t family,
                                            VkSurfaceKHR handle, VkBool32 *supported)
{
    const VkIcdSurfaceBase *surface = wsi_surface_from_handle(handle);
    const struct wsi_platform *platform = wsi_platform_of(surface);
    *supported = VK_TRUE;
    return platform && platform->supports ? platform->supports(surface, supported) : VK_SUCCESS;
}

/* All ones if the swapchain decides the size. */
static VkResult get_extent(VkSurfaceKHR handle, VkExtent2D *extent)
{
    const VkIcdSurfaceBase *surface = wsi_surface_from_handle(handle);
    const struct wsi_platform *platform = wsi_platform_of(surface);
    *extent = (VkExtent2D){UINT32_MAX, UINT32_MAX};
    return platform && platform->get_extent ? platform->get_extent(surface, extent) : VK_SUCCESS;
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
    VkExtent2D extent;
    VkResult result = get_extent(surface, &extent);
    const struct wsi_platform *platform = wsi_platform_of(wsi_surface_from_handle(surface));
    bool blends = platform && platform->blends;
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
        .supportedCompositeAlpha =
            VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR |
            (blends ? VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR : VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR),
        .supportedUsageFlags = supported_usage(physical),
    };
    return result;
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

VkResult vk_GetPhysicalDevicePresentRectangles(UNUSED VkPhysicalDevice physical, VkSurfaceKHR surface, uint32_t *count,
                                               VkRect2D *rectangles)
{
    VkRect2D whole = {0};
    bool exists = get_extent(surface, &whole.extent) == VK_SUCCESS;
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
