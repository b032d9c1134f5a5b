/* The commands of VK_EXT_transform_feedback. */
#include "vulkan/layer.h"

void vk_CmdBindTransformFeedbackBuffers(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkBuffer *buffers,
                                        const VkDeviceSize *offsets, const VkDeviceSize *sizes)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    for (uint32_t i = 0; i < count; i++)
        cmd->feedback_buffers[first + i] = vk_buffer_range(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
}

static struct vk_feedback_counters find_counters(uint32_t first, uint32_t count, const VkBuffer *buffers,
                                                 const VkDeviceSize *offsets)
{
    struct vk_feedback_counters counters = {0};
    for (uint32_t i = 0; buffers && i < count; i++)
        counters.addresses[first + i] = vk_buffer_range(buffers[i], offsets ? offsets[i] : 0, VK_WHOLE_SIZE).address;
    return counters;
}

void vk_CmdBeginTransformFeedback(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkBuffer *buffers,
                                  const VkDeviceSize *offsets)
{
    backend_cmd_begin_feedback(vk_command_buffer_from_handle(handle), find_counters(first, count, buffers, offsets));
}

void vk_CmdEndTransformFeedback(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkBuffer *buffers,
                                const VkDeviceSize *offsets)
{
    backend_cmd_end_feedback(vk_command_buffer_from_handle(handle), find_counters(first, count, buffers, offsets));
}

void vk_CmdDrawIndirectByteCount(VkCommandBuffer handle, uint32_t instance_count, uint32_t first_instance,
                                 VkBuffer counter, VkDeviceSize offset, uint32_t skipped, uint32_t stride)
{
    struct vk_feedback_draw draw = {vk_buffer_address(counter, offset), skipped, stride, instance_count,
                                    first_instance};
    if (instance_count && stride)
        backend_cmd_draw_feedback(vk_command_buffer_from_handle(handle), &draw);
}

/* Only queries of a stream take an index above 0. */

void vk_CmdBeginQueryIndexed(VkCommandBuffer handle, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags,
                             uint32_t index)
{
    if (index)
        backend_cmd_begin_stream_query(vk_command_buffer_from_handle(handle), vk_query_pool_from_handle(pool), query,
                                       index);
    else
        vk_CmdBeginQuery(handle, pool, query, flags);
}

void vk_CmdEndQueryIndexed(VkCommandBuffer handle, VkQueryPool pool, uint32_t query, uint32_t index)
{
    if (index)
        backend_cmd_end_stream_query(vk_command_buffer_from_handle(handle), vk_query_pool_from_handle(pool), query,
                                     index);
    else
        vk_CmdEndQuery(handle, pool, query);
}
