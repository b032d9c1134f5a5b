/* Draws and dispatches. */
#include "vulkan/layer.h"

void vk_CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x,
                        uint32_t y, uint32_t z)
{
    if (x && y && z)
        backend_cmd_dispatch(vk_command_buffer_from_handle(handle),
                             &(struct vk_dispatch){.base = {base_x, base_y, base_z}, .groups = {x, y, z}});
}

void vk_CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    vk_CmdDispatchBase(handle, 0, 0, 0, x, y, z);
}

void vk_CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset)
{
    backend_cmd_dispatch(vk_command_buffer_from_handle(handle),
                         &(struct vk_dispatch){.indirect = vk_buffer_address(buffer, offset)});
}

void vk_CmdDraw(VkCommandBuffer handle, uint32_t count, uint32_t instance_count, uint32_t first,
                uint32_t first_instance)
{
    if (count && instance_count)
        backend_cmd_draw(vk_command_buffer_from_handle(handle),
                         &(struct vk_draw){false, count, first, 0, instance_count, first_instance});
}

void vk_CmdDrawIndexed(VkCommandBuffer handle, uint32_t count, uint32_t instance_count, uint32_t first,
                       int32_t vertex_offset, uint32_t first_instance)
{
    if (count && instance_count)
        backend_cmd_draw(vk_command_buffer_from_handle(handle),
                         &(struct vk_draw){true, count, first, vertex_offset, instance_count, first_instance});
}

void vk_CmdDrawMulti(VkCommandBuffer handle, uint32_t count, const VkMultiDrawInfoEXT *draws, uint32_t instance_count,
                     uint32_t first_instance, uint32_t stride)
{
    for (uint32_t i = 0; i < count && instance_count; i++) {
        const VkMultiDrawInfoEXT *draw = (const void *)((const char *)draws + (size_t)i * stride);
        if (draw->vertexCount)
            backend_cmd_draw(
                vk_command_buffer_from_handle(handle),
                &(struct vk_draw){false, draw->vertexCount, draw->firstVertex, 0, instance_count, first_instance, i});
    }
}

void vk_CmdDrawMultiIndexed(VkCommandBuffer handle, uint32_t count, const VkMultiDrawIndexedInfoEXT *draws,
                            uint32_t instance_count, uint32_t first_instance, uint32_t stride,
                            const int32_t *vertex_offset)
{
    for (uint32_t i = 0; i < count && instance_count; i++) {
        const VkMultiDrawIndexedInfoEXT *draw = (const void *)((const char *)draws + (size_t)i * stride);
        if (draw->indexCount)
            backend_cmd_draw(vk_command_buffer_from_handle(handle),
                             &(struct vk_draw){true, draw->indexCount, draw->firstIndex,
                                               vertex_offset ? *vertex_offset : draw->vertexOffset, instance_count,
                                               first_instance, i});
    }
}

void vk_CmdDrawMeshTasks(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    if (x && y && z)
        backend_cmd_draw_mesh(vk_command_buffer_from_handle(handle), (uint32_t[]){x, y, z}, 0);
}

void vk_CmdDrawMeshTasksNV(VkCommandBuffer handle, uint32_t count, uint32_t first)
{
    if (count)
        backend_cmd_draw_mesh(vk_command_buffer_from_handle(handle), (uint32_t[]){count, 1, 1}, first);
}

void vk_CmdBeginConditionalRendering(VkCommandBuffer handle, const VkConditionalRenderingBeginInfoEXT *info)
{
    backend_cmd_set_condition(vk_command_buffer_from_handle(handle), vk_buffer_address(info->buffer, info->offset),
                              info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT);
}

void vk_CmdEndConditionalRendering(VkCommandBuffer handle)
{
    backend_cmd_set_condition(vk_command_buffer_from_handle(handle), 0, false);
}

static void draw_indirect(VkCommandBuffer handle, enum vk_indirect_kind kind, uint64_t address, uint64_t count_address,
                          uint32_t count, uint32_t stride)
{
    if (count)
        backend_cmd_draw_indirect(vk_command_buffer_from_handle(handle),
                                  &(struct vk_indirect_draw){kind, address, stride, count, count_address});
}

/* Defines an indirect draw, and its twin that reads the count from a buffer. */
#define INDIRECT_DRAWS(name, count_name, kind)                                                                        \
    void name(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, uint32_t count, uint32_t stride)          \
    {                                                                                                                 \
        draw_indirect(handle, kind, vk_buffer_address(buffer, offset), 0, count, stride);                             \
    }                                                                                                                 \
    void count_name(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkBuffer count_buffer,              \
                    VkDeviceSize count_offset, uint32_t max_count, uint32_t stride)                                   \
    {                                                                                                                 \
        draw_indirect(handle, kind, vk_buffer_address(buffer, offset), vk_buffer_address(count_buffer, count_offset), \
                      max_count, stride);                                                                             \
    }

INDIRECT_DRAWS(vk_CmdDrawIndirect, vk_CmdDrawIndirectCount, VK_INDIRECT_VERTICES)
INDIRECT_DRAWS(vk_CmdDrawIndexedIndirect, vk_CmdDrawIndexedIndirectCount, VK_INDIRECT_INDICES)
INDIRECT_DRAWS(vk_CmdDrawMeshTasksIndirect, vk_CmdDrawMeshTasksIndirectCount, VK_INDIRECT_MESH)
INDIRECT_DRAWS(vk_CmdDrawMeshTasksIndirectNV, vk_CmdDrawMeshTasksIndirectCountNV, VK_INDIRECT_MESH_NV)
