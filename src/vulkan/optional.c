/* Core entry points of optional features that no device has: sparse resources, YCbCr conversion, groups of several
 * devices, and replayed addresses. Each gives the answer for a device without it. */
#include "vulkan/layer.h"

void vk_GetPhysicalDeviceSparseImageFormatProperties(UNUSED VkPhysicalDevice physical, UNUSED VkFormat format,
                                                     UNUSED VkImageType type, UNUSED VkSampleCountFlagBits samples,
                                                     UNUSED VkImageUsageFlags usage, UNUSED VkImageTiling tiling,
                                                     uint32_t *count, UNUSED VkSparseImageFormatProperties *properties)
{
    *count = 0;
}

void vk_GetPhysicalDeviceSparseImageFormatProperties2(UNUSED VkPhysicalDevice physical,
                                                      UNUSED const VkPhysicalDeviceSparseImageFormatInfo2 *info,
                                                      uint32_t *count,
                                                      UNUSED VkSparseImageFormatProperties2 *properties)
{
    *count = 0;
}

void vk_GetImageSparseMemoryRequirements(UNUSED VkDevice device, UNUSED VkImage image, uint32_t *count,
                                         UNUSED VkSparseImageMemoryRequirements *requirements)
{
    *count = 0;
}

void vk_GetImageSparseMemoryRequirements2(UNUSED VkDevice device,
                                          UNUSED const VkImageSparseMemoryRequirementsInfo2 *info, uint32_t *count,
                                          UNUSED VkSparseImageMemoryRequirements2 *requirements)
{
    *count = 0;
}

void vk_GetDeviceImageSparseMemoryRequirements(UNUSED VkDevice device,
                                               UNUSED const VkDeviceImageMemoryRequirements *info, uint32_t *count,
                                               UNUSED VkSparseImageMemoryRequirements2 *requirements)
{
    *count = 0;
}

VkResult vk_QueueBindSparse(UNUSED VkQueue queue, UNUSED uint32_t count, UNUSED const VkBindSparseInfo *infos,
                            UNUSED VkFence fence)
{
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

VkResult vk_CreateSamplerYcbcrConversion(UNUSED VkDevice device, UNUSED const VkSamplerYcbcrConversionCreateInfo *info,
                                         UNUSED const VkAllocationCallbacks *allocator,
                                         UNUSED VkSamplerYcbcrConversion *conversion)
{
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

void vk_DestroySamplerYcbcrConversion(UNUSED VkDevice device, UNUSED VkSamplerYcbcrConversion conversion,
                                      UNUSED const VkAllocationCallbacks *allocator)
{
}

void vk_GetDeviceGroupPeerMemoryFeatures(UNUSED VkDevice device, UNUSED uint32_t heap, UNUSED uint32_t local,
                                         UNUSED uint32_t remote, VkPeerMemoryFeatureFlags *features)
{
    *features = VK_PEER_MEMORY_FEATURE_COPY_DST_BIT;
}

void vk_CmdSetDeviceMask(UNUSED VkCommandBuffer cmd, UNUSED uint32_t mask)
{
}

uint64_t vk_GetBufferOpaqueCaptureAddress(UNUSED VkDevice device, UNUSED const VkBufferDeviceAddressInfo *info)
{
    return 0;
}

uint64_t vk_GetDeviceMemoryOpaqueCaptureAddress(UNUSED VkDevice device,
                                                UNUSED const VkDeviceMemoryOpaqueCaptureAddressInfo *info)
{
    return 0;
}

void vk_GetDeviceMemoryCommitment(UNUSED VkDevice device, VkDeviceMemory memory, VkDeviceSize *committed)
{
    *committed = vk_memory_from_handle(memory)->size;
}

/* VK_EXT_extended_dynamic_state3 must have these entry points, though their state belongs to extensions that no device
 * offers. */
void vk_CmdSetConservativeRasterizationMode(UNUSED VkCommandBuffer cmd, UNUSED VkConservativeRasterizationModeEXT mode)
{
}

void vk_CmdSetExtraPrimitiveOverestimationSize(UNUSED VkCommandBuffer cmd, UNUSED float size)
{
}

void vk_CmdSetSampleLocationsEnable(UNUSED VkCommandBuffer cmd, UNUSED VkBool32 enable)
{
}

void vk_CmdSetColorBlendAdvanced(UNUSED VkCommandBuffer cmd, UNUSED uint32_t first, UNUSED uint32_t count,
                                 UNUSED const VkColorBlendAdvancedEXT *blends)
{
}
