/* Barriers and events. The first forms' stage and access bits have the same values as the second forms'. */
#include "vulkan/layer.h"

struct vk_event {
    struct vk_object object;
    struct vk_memory *memory; /* one word: 1 if set */
};

VK_DEFINE_CASTS(vk_event, VkEvent)

void vk_barrier_add(struct vk_barrier *barrier, VkPipelineStageFlags2 src_stages, VkAccessFlags2 src_access,
                    VkPipelineStageFlags2 dst_stages, VkAccessFlags2 dst_access)
{
    barrier->src_stages |= src_stages;
    barrier->src_access |= src_access;
    barrier->dst_stages |= dst_stages;
    barrier->dst_access |= dst_access;
}

#define ADD_BARRIERS(barrier, items, count)                                                             \
    for (uint32_t i = 0; i < (count); i++)                                                              \
    vk_barrier_add(barrier, (items)[i].srcStageMask, (items)[i].srcAccessMask, (items)[i].dstStageMask, \
                   (items)[i].dstAccessMask)

#define ADD_ACCESSES(barrier, items, count) \
    for (uint32_t i = 0; i < (count); i++)  \
    vk_barrier_add(barrier, 0, (items)[i].srcAccessMask, 0, (items)[i].dstAccessMask)

static struct vk_barrier merge_dependency(const VkDependencyInfo *info)
{
    struct vk_barrier barrier = {0};
    ADD_BARRIERS(&barrier, info->pMemoryBarriers, info->memoryBarrierCount);
    ADD_BARRIERS(&barrier, info->pBufferMemoryBarriers, info->bufferMemoryBarrierCount);
    ADD_BARRIERS(&barrier, info->pImageMemoryBarriers, info->imageMemoryBarrierCount);
    return barrier;
}

void vk_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
    struct vk_barrier barrier = merge_dependency(info);
    backend_cmd_barrier(vk_command_buffer_from_handle(handle), &barrier);
}

void vk_CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags src_stages, VkPipelineStageFlags dst_stages,
                           UNUSED VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memories,
                           uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                           const VkImageMemoryBarrier *images)
{
    struct vk_barrier barrier = {.src_stages = src_stages, .dst_stages = dst_stages};
    ADD_ACCESSES(&barrier, memories, memory_count);
    ADD_ACCESSES(&barrier, buffers, buffer_count);
    ADD_ACCESSES(&barrier, images, image_count);
    backend_cmd_barrier(vk_command_buffer_from_handle(handle), &barrier);
}

static _Atomic uint32_t *event_word(VkEvent event)
{
    return vk_event_from_handle(event)->memory->map;
}

static uint64_t event_address(VkEvent event)
{
    return vk_event_from_handle(event)->memory->address;
}

VkResult vk_CreateEvent(VkDevice device_handle, UNUSED const VkEventCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkEvent *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_event *event = vk_object_create(device, allocator, sizeof *event);
    if (!event)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = vk_memory_create(device, sizeof(uint32_t), VK_MEMORY_FOR_DRIVER, &event->memory);
    if (result != VK_SUCCESS) {
        vk_object_destroy(device, allocator, event);
        return result;
    }
    *handle = vk_event_to_handle(event);
    return vk_ResetEvent(device_handle, *handle);
}

void vk_DestroyEvent(VkDevice device_handle, VkEvent event, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (event)
        vk_memory_destroy(device, vk_event_from_handle(event)->memory);
    vk_object_destroy(device, allocator, event);
}

VkResult vk_GetEventStatus(VkDevice device, VkEvent event)
{
    if (vk_device_from_handle(device)->lost)
        return VK_ERROR_DEVICE_LOST;
    return *event_word(event) ? VK_EVENT_SET : VK_EVENT_RESET;
}

VkResult vk_SetEvent(UNUSED VkDevice device, VkEvent event)
{
    *event_word(event) = 1;
    return VK_SUCCESS;
}

VkResult vk_ResetEvent(UNUSED VkDevice device, VkEvent event)
{
    *event_word(event) = 0;
    return VK_SUCCESS;
}

void vk_CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo *info)
{
    backend_cmd_write_event(vk_command_buffer_from_handle(handle), event_address(event), 1,
                            merge_dependency(info).src_stages);
}

void vk_CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages)
{
    backend_cmd_write_event(vk_command_buffer_from_handle(handle), event_address(event), 1, stages);
}

void vk_CmdResetEvent2(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags2 stages)
{
    backend_cmd_write_event(vk_command_buffer_from_handle(handle), event_address(event), 0, stages);
}

void vk_CmdResetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages)
{
    vk_CmdResetEvent2(handle, event, stages);
}

void vk_CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent *events, const VkDependencyInfo *infos)
{
    for (uint32_t i = 0; i < count; i++) {
        backend_cmd_wait_event(vk_command_buffer_from_handle(handle), event_address(events[i]));
        vk_CmdPipelineBarrier2(handle, &infos[i]);
    }
}

void vk_CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent *events, VkPipelineStageFlags src_stages,
                      VkPipelineStageFlags dst_stages, uint32_t memory_count, const VkMemoryBarrier *memories,
                      uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                      const VkImageMemoryBarrier *images)
{
    for (uint32_t i = 0; i < count; i++)
        backend_cmd_wait_event(vk_command_buffer_from_handle(handle), event_address(events[i]));
    vk_CmdPipelineBarrier(handle, src_stages, dst_stages, 0, memory_count, memories, buffer_count, buffers, image_count,
                          images);
}
