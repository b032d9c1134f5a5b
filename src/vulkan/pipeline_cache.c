/* Pipeline caches. They hold no pipelines: their data is the header alone, and data that is handed in is ignored. */
#include "vulkan/layer.h"

VkResult vk_CreatePipelineCache(VkDevice device, UNUSED const VkPipelineCacheCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineCache *handle)
{
    *handle = vk_object_create(vk_device_from_handle(device), allocator, sizeof(struct vk_object));
    return *handle ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

void vk_DestroyPipelineCache(VkDevice device, VkPipelineCache cache, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, cache);
}

VkResult vk_GetPipelineCacheData(VkDevice device, UNUSED VkPipelineCache cache, size_t *size, void *data)
{
    const struct vk_properties *properties = &vk_device_from_handle(device)->physical->properties;
    VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, properties->vendorID,
                                              properties->deviceID};
    memcpy(header.pipelineCacheUUID, properties->pipelineCacheUUID, VK_UUID_SIZE);
    if (data && *size < sizeof header) {
        *size = 0;
        return VK_INCOMPLETE;
    }
    *size = sizeof header;
    if (data)
        memcpy(data, &header, sizeof header);
    return VK_SUCCESS;
}

VkResult vk_MergePipelineCaches(UNUSED VkDevice device, UNUSED VkPipelineCache to, UNUSED uint32_t count,
                                UNUSED const VkPipelineCache *from)
{
    return VK_SUCCESS;
}
