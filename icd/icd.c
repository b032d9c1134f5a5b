/* The loader's interface to a driver: "Driver interface to the Vulkan Loader" in the loader's documentation. */
#include <vulkan/vk_icd.h>

#include "util/macros.h"
#include "vulkan/dispatch.h"

/* From version 5 the loader checks the application's API version. Version 7 finds these functions by name. */
enum { OLDEST_INTERFACE = 5, NEWEST_INTERFACE = 7 };

EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *pVersion)
{
    if (*pVersion < OLDEST_INTERFACE)
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    *pVersion = MIN(*pVersion, NEWEST_INTERFACE);
    return VK_SUCCESS;
}

EXPORT PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *pName)
{
    return vk_find_physical_device_function(instance, pName);
}

EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *pName)
{
    if (pName && strcmp(pName, "vk_icdNegotiateLoaderICDInterfaceVersion") == 0)
        return (PFN_vkVoidFunction)vk_icdNegotiateLoaderICDInterfaceVersion;
    if (pName && strcmp(pName, "vk_icdGetPhysicalDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)vk_icdGetPhysicalDeviceProcAddr;
    return vk_GetInstanceProcAddr(instance, pName);
}
