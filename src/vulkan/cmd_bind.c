/* Commands that bind pipelines, descriptor sets, push constants and vertex data. None of them calls the device. */
#include "vulkan/layer.h"
#include "vulkan/pipeline_state.h"

void vk_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline_handle)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    struct vk_pipeline *pipeline = vk_pipeline_from_handle(pipeline_handle);
    struct vk_bindings *bindings = vk_bindings_at(cmd, point);
    uint32_t dirty = bindings->pipeline == pipeline ? 0 : VK_DIRTY_PIPELINE;
    bindings->pipeline = pipeline;

    const struct vk_state_word *word = pipeline->state_words;
    for (uint32_t left = pipeline->state_word_count; left; left--, word++) {
        char *place = (char *)&cmd->state + word->offset;
        uint64_t before;
        memcpy(&before, place, sizeof before);
        const uint64_t change = (before ^ word->value) & word->mask;
        if (UNLIKELY(change)) {
            memcpy(place, &(uint64_t){before ^ change}, sizeof before);
            dirty |= word->dirty;
        }
    }
    bindings->dirty |= dirty;
}

void vk_bind_set_address(struct vk_bindings *bindings, uint32_t set, uint64_t address)
{
    if (bindings->sets[set] != address) {
        bindings->sets[set] = address;
        bindings->dirty_sets |= BIT(set);
        bindings->dirty |= VK_DIRTY_SETS;
    }
}

void vk_CmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                              uint32_t first, uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count,
                              const uint32_t *offsets)
{
    struct vk_bindings *bindings = vk_bindings_at(vk_command_buffer_from_handle(handle), point);
    for (uint32_t i = 0; i < count; i++) {
        const struct vk_descriptor_set *set = vk_descriptor_set_from_handle(sets[i]);
        if (!set)
            continue;
        vk_bind_set_address(bindings, first + i, set->address);
        if (!offset_count)
            continue;

        struct vk_range *bound =
            bindings->dynamic_buffers + vk_pipeline_layout_from_handle(layout)->dynamic_start[first + i];
        for (uint32_t index = 0; index < set->layout->dynamic_count; index++, offsets++) {
            struct vk_range range = set->dynamic_buffers[index];
            bound[index] = (struct vk_range){range.address ? range.address + *offsets : 0, range.size};
        }
        bindings->dirty |= VK_DIRTY_DYNAMIC_BUFFERS;
    }
}

void vk_CmdPushConstants(VkCommandBuffer handle, UNUSED VkPipelineLayout layout, UNUSED VkShaderStageFlags stages,
                         uint32_t offset, uint32_t size, const void *values)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    cmd->graphics.dirty |= VK_DIRTY_PUSH_CONSTANTS;
    cmd->compute.dirty |= VK_DIRTY_PUSH_CONSTANTS;
    vk_copy_push_constants(cmd->push_constants + offset, values, size);
}

void vk_CmdBindIndexBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkIndexType type)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    cmd->index_buffer = vk_buffer_range(buffer, offset, VK_WHOLE_SIZE);
    cmd->index_size = type == VK_INDEX_TYPE_UINT32 ? 4 : type == VK_INDEX_TYPE_UINT16 ? 2 : 1;
    cmd->graphics.dirty |= VK_DIRTY_INDEX_BUFFER;
}

void vk_CmdBindVertexBuffers2(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkBuffer *buffers,
                              const VkDeviceSize *offsets, const VkDeviceSize *sizes, const VkDeviceSize *strides)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    for (uint32_t i = 0; i < count; i++) {
        cmd->vertex_buffers[first + i] = vk_buffer_range(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
        if (strides && cmd->state.vertex_strides[first + i] != strides[i]) {
            cmd->state.vertex_strides[first + i] = strides[i];
            cmd->graphics.dirty |= VK_DIRTY_VERTEX_STRIDES;
        }
    }
    cmd->dirty_vertex_buffers |= bit_mask(count) << first;
    cmd->graphics.dirty |= VK_DIRTY_VERTEX_BUFFERS;
}

void vk_CmdBindVertexBuffers(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkBuffer *buffers,
                             const VkDeviceSize *offsets)
{
    vk_CmdBindVertexBuffers2(handle, first, count, buffers, offsets, NULL, NULL);
}
