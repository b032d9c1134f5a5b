/* Logical devices and their queues. */
#include "vulkan/pipeline_cache.h"
#include "vulkan/tables.h"

static VkResult add_queue(struct vk_device *device, uint32_t family, uint32_t index_in_family)
{
    if (device->queue_count == VK_MAX_QUEUES)
        return VK_ERROR_INITIALIZATION_FAILED;
    struct vk_queue *queue = vk_alloc(&device->allocator, BACKEND_SIZE(queue), VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!queue)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    vk_init_dispatchable(&queue->object);
    queue->device = device;
    queue->index = device->queue_count;
    queue->family = family;
    queue->index_in_family = index_in_family;

    VkResult result = backend_queue_init(queue);
    if (result == VK_SUCCESS)
        device->queues[device->queue_count++] = queue;
    else
        vk_free(&device->allocator, queue);
    return result;
}

static void free_device(struct vk_device *device)
{
    pthread_mutex_destroy(&device->lock);
    pthread_mutex_destroy(&device->sync_lock);
    pthread_cond_destroy(&device->sync_changed);
    vk_object_destroy(device, NULL, device);
}

void vk_DestroyDevice(VkDevice handle, UNUSED const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(handle);
    if (!device)
        return;
    vk_stop_submitting(device);
    while (device->queue_count) {
        struct vk_queue *queue = device->queues[--device->queue_count];
        backend_queue_finish(queue);
        vk_object_destroy(device, NULL, queue);
    }
    vk_meta_destroy(device);
    backend_device_finish(device);
    disk_cache_close(&device->disk_cache);
    free_device(device);
}

VkResult vk_CreateDevice(VkPhysicalDevice physical_handle, const VkDeviceCreateInfo *info,
                         const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    struct vk_physical_device *physical = vk_physical_device_from_handle(physical_handle);
    allocator = vk_choose_allocator(allocator, &physical->instance->allocator);
    struct vk_device *device = vk_alloc(allocator, BACKEND_SIZE(device), VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    vk_init_dispatchable(&device->object);
    device->physical = physical;
    device->allocator = *allocator;
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->sync_lock, NULL);
    pthread_cond_init(&device->sync_changed, NULL);

    VkResult result =
        vk_enable_extensions(vk_device_extension_table, physical->extensions.all, VK_DEVICE_EXTENSION_COUNT,
                             info->ppEnabledExtensionNames, info->enabledExtensionCount, device->extensions.all);
    if (result == VK_SUCCESS)
        result = vk_enable_features(device, info);
    if (result == VK_SUCCESS)
        result = backend_device_init(device);
    if (result != VK_SUCCESS) {
        free_device(device);
        return result;
    }
    vk_device_open_cache(device);

    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < queues->queueCount && result == VK_SUCCESS; index++)
            result = add_queue(device, queues->queueFamilyIndex, index);
    }
    if (result == VK_SUCCESS)
        *handle = vk_device_to_handle(device);
    else
        vk_DestroyDevice(vk_device_to_handle(device), NULL);
    return result;
}

void vk_GetDeviceQueue2(VkDevice device_handle, const VkDeviceQueueInfo2 *info, VkQueue *handle)
{
    const struct vk_device *device = vk_device_from_handle(device_handle);
    *handle = VK_NULL_HANDLE;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        struct vk_queue *queue = device->queues[i];
        if (!info->flags && queue->family == info->queueFamilyIndex && queue->index_in_family == info->queueIndex)
            *handle = vk_queue_to_handle(queue);
    }
}

void vk_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
    VkDeviceQueueInfo2 info = {VK_TYPE(DEVICE_QUEUE_INFO_2), .queueFamilyIndex = family, .queueIndex = index};
    vk_GetDeviceQueue2(device, &info, queue);
}
