/* The loader's interface to a driver: "Driver interface to the Vulkan Loader" in the loader's documentation. */
#include "util/macros.h"
#include "vulkan/dispatch.h"

/* From version 5 the loader checks the application's API version. Version 7 finds these functions by name. */
enum { OLDEST_INTERFACE = 5, NEWEST_INTERFACE = 7 };

EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version);
EXPORT PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name);
EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name);

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    if (*version < OLDEST_INTERFACE)
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    *version = MIN(*version, NEWEST_INTERFACE);
    return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name)
{
    return vk_find_physical_device_function(instance, name);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    if (name && strcmp(name, "vk_icdNegotiateLoaderICDInterfaceVersion") == 0)
        return (PFN_vkVoidFunction)vk_icdNegotiateLoaderICDInterfaceVersion;
    if (name && strcmp(name, "vk_icdGetPhysicalDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)vk_icdGetPhysicalDeviceProcAddr;
    return vk_GetInstanceProcAddr(instance, name);
}
