/* One of several devices on the same GPU, with a buffer that it can share. */
#include "side.h"

#include <dirent.h>

static uint32_t last_compute_family(void)
{
    VkQueueFamilyProperties families[8];
    uint32_t count = ARRAY_SIZE(families);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families);
    while (!(families[--count].queueFlags & VK_QUEUE_COMPUTE_BIT))
        continue;
    return count;
}

VkResult side_open(struct side *side, bool on_last_family)
{
    const char *extensions[] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, VK_KHR_EXTERNAL_FENCE_FD_EXTENSION_NAME,
                                VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME,
                                VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME};
    const uint32_t family = on_last_family ? last_compute_family() : 0;
    VkPhysicalDeviceVulkan13Features newer = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .synchronization2 = true,
                                              .dynamicRendering = true};
    VkPhysicalDeviceVulkan12Features features = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &newer,
                                                 .hostQueryReset = true, .timelineSemaphore = true};
    VkDeviceQueueCreateInfo queue = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), NULL, 0, family, 1, &(float){1}};
    VkDeviceCreateInfo info = {VK_TYPE(DEVICE_CREATE_INFO),          &features, 0, 1, &queue,
                               .ppEnabledExtensionNames = extensions};
    info.enabledExtensionCount = ARRAY_SIZE(extensions) - !gpu_has_extension(extensions[ARRAY_SIZE(extensions) - 1]);
    TRY(vkCreateDevice(gpu.physical, &info, NULL, &side->device));
    vkGetDeviceQueue(side->device, family, 0, &side->queue);
    TRY(vkCreateEvent(side->device, &(VkEventCreateInfo){VK_TYPE(EVENT_CREATE_INFO)}, NULL, &side->event));
    VkCommandPoolCreateInfo pool = {VK_TYPE(COMMAND_POOL_CREATE_INFO), NULL, 0, family};
    TRY(vkCreateCommandPool(side->device, &pool, NULL, &side->pool));
    VkCommandBufferAllocateInfo commands = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, side->pool, 0, 1};
    TRY(vkAllocateCommandBuffers(side->device, &commands, &side->commands));
    return vkBeginCommandBuffer(side->commands, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)});
}

void side_close(struct side *side)
{
    if (!side->device)
        return;
    vkDeviceWaitIdle(side->device);
    for (unsigned i = 0; i < MAX_SIDE_OBJECTS; i++) {
        vkDestroyFence(side->device, side->fences[i], NULL);
        vkDestroySemaphore(side->device, side->semaphores[i], NULL);
    }
    vkDestroyCommandPool(side->device, side->pool, NULL);
    vkDestroyEvent(side->device, side->event, NULL);
    vkDestroyBuffer(side->device, side->buffer, NULL);
    vkFreeMemory(side->device, side->memory, NULL);
    vkDestroyDevice(side->device, NULL);
    *side = (struct side){0};
}

uint32_t host_memory_type(void)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu.physical, &memory);
    uint32_t type = 0;
    while (!(memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        type++;
    return type;
}

VkResult side_allocate(const struct side *side, VkFlags type, int descriptor, VkDeviceSize size, VkDeviceMemory *memory)
{
    VkImportMemoryFdInfoKHR import = {VK_TYPE(IMPORT_MEMORY_FD_INFO_KHR), NULL, type, descriptor};
    VkExportMemoryAllocateInfo export = {VK_TYPE(EXPORT_MEMORY_ALLOCATE_INFO), NULL, type};
    VkMemoryAllocateInfo info = {VK_TYPE(MEMORY_ALLOCATE_INFO), descriptor < 0 ? (void *)&export : &import, size,
                                 host_memory_type()};
    return vkAllocateMemory(side->device, &info, NULL, memory);
}

VkResult side_create_buffer(struct side *side, VkFlags type, int descriptor)
{
    VkExternalMemoryBufferCreateInfo external = {VK_TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO), NULL, type};
    VkBufferCreateInfo info = {VK_TYPE(BUFFER_CREATE_INFO), &external, 0, BUFFER_SIZE,
                               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    TRY(vkCreateBuffer(side->device, &info, NULL, &side->buffer));
    TRY(side_allocate(side, type, descriptor, BUFFER_SIZE, &side->memory));
    TRY(vkBindBufferMemory(side->device, side->buffer, side->memory, 0));
    return vkMapMemory(side->device, side->memory, 0, BUFFER_SIZE, 0, (void **)&side->words);
}

VkResult side_export_memory(const struct side *side, VkFlags type, int *descriptor)
{
    VkMemoryGetFdInfoKHR info = {VK_TYPE(MEMORY_GET_FD_INFO_KHR), NULL, side->memory, type};
    return SIDE_PROC(side, vkGetMemoryFdKHR)(side->device, &info, descriptor);
}

VkResult side_create_fence(struct side *side, unsigned index, VkFlags type)
{
    VkExportFenceCreateInfo export = {VK_TYPE(EXPORT_FENCE_CREATE_INFO), NULL, type};
    return vkCreateFence(side->device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO), &export}, NULL,
                         &side->fences[index]);
}

VkResult side_create_semaphore(struct side *side, unsigned index, VkSemaphoreType kind, VkFlags type)
{
    VkExportSemaphoreCreateInfo export = {VK_TYPE(EXPORT_SEMAPHORE_CREATE_INFO), NULL, type};
    VkSemaphoreTypeCreateInfo which = {VK_TYPE(SEMAPHORE_TYPE_CREATE_INFO), &export, kind};
    return vkCreateSemaphore(side->device, &(VkSemaphoreCreateInfo){VK_TYPE(SEMAPHORE_CREATE_INFO), &which}, NULL,
                             &side->semaphores[index]);
}

VkResult side_export_fence(const struct side *side, unsigned index, VkFlags type, int *descriptor)
{
    VkFenceGetFdInfoKHR info = {VK_TYPE(FENCE_GET_FD_INFO_KHR), NULL, side->fences[index], type};
    return SIDE_PROC(side, vkGetFenceFdKHR)(side->device, &info, descriptor);
}

VkResult side_import_fence(const struct side *side, unsigned index, VkFlags type, int descriptor)
{
    const VkFlags flags = type == VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT ? VK_FENCE_IMPORT_TEMPORARY_BIT : 0;
    VkImportFenceFdInfoKHR info = {
        VK_TYPE(IMPORT_FENCE_FD_INFO_KHR), NULL, side->fences[index], flags, type, descriptor};
    return SIDE_PROC(side, vkImportFenceFdKHR)(side->device, &info);
}

VkResult side_export_semaphore(const struct side *side, unsigned index, VkFlags type, int *descriptor)
{
    VkSemaphoreGetFdInfoKHR info = {VK_TYPE(SEMAPHORE_GET_FD_INFO_KHR), NULL, side->semaphores[index], type};
    return SIDE_PROC(side, vkGetSemaphoreFdKHR)(side->device, &info, descriptor);
}

VkResult side_import_semaphore(const struct side *side, unsigned index, VkFlags type, int descriptor)
{
    const VkFlags flags = type == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT ? VK_SEMAPHORE_IMPORT_TEMPORARY_BIT : 0;
    VkImportSemaphoreFdInfoKHR info = {
        VK_TYPE(IMPORT_SEMAPHORE_FD_INFO_KHR), NULL, side->semaphores[index], flags, type, descriptor};
    return SIDE_PROC(side, vkImportSemaphoreFdKHR)(side->device, &info);
}

void side_record_gate(const struct side *side)
{
    VkMemoryBarrier barrier = {VK_TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_HOST_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT};
    vkCmdWaitEvents(side->commands, 1, &side->event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 1,
                    &barrier, 0, NULL, 0, NULL);
}

void side_record_copy(const struct side *side, uint32_t from)
{
    const VkDeviceSize word = sizeof(uint32_t);
    vkCmdCopyBuffer(side->commands, side->buffer, side->buffer, 1,
                    &(VkBufferCopy){from * word, (from + 1) * word, word});
    VkMemoryBarrier barrier = {VK_TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(side->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
}

VkResult side_submit(const struct side *side, VkSemaphore wait, VkSemaphore signal, VkFence fence)
{
    TRY(vkEndCommandBuffer(side->commands));
    VkTimelineSemaphoreSubmitInfo values = {
        VK_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, wait != NULL, &(uint64_t){1}, signal != NULL, &(uint64_t){2}};
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo info = {VK_TYPE(SUBMIT_INFO), &values,        wait != NULL, &wait, &all, 1,
                         &side->commands,      signal != NULL, &signal};
    return vkQueueSubmit(side->queue, 1, &info, fence);
}

VkResult side_wait_for_value(const struct side *side, unsigned index, uint64_t value, uint64_t timeout)
{
    VkSemaphoreWaitInfo info = {VK_TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &side->semaphores[index], &value};
    return vkWaitSemaphores(side->device, &info, timeout);
}

unsigned count_open_files(void)
{
    unsigned count = 0;
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}
