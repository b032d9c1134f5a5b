/* Command pools, and the life of a command buffer. */
#include "vulkan/layer.h"

struct vk_owned {
    struct vk_owned *next;
    alignas(16) char bytes[];
};

void *vk_command_buffer_alloc(struct vk_command_buffer *cmd, size_t size)
{
    struct vk_owned *owned = vk_alloc(&cmd->pool->allocator, sizeof *owned + size, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!owned) {
        vk_command_buffer_fail(cmd, VK_ERROR_OUT_OF_HOST_MEMORY);
        return NULL;
    }
    owned->next = cmd->owned;
    cmd->owned = owned;
    return owned->bytes;
}

static void reset_command_buffer(struct vk_command_buffer *cmd)
{
    if (!cmd->recorded)
        return;
    backend_command_buffer_reset(cmd);
    while (cmd->owned) {
        struct vk_owned *owned = cmd->owned;
        cmd->owned = owned->next;
        vk_free(&cmd->pool->allocator, owned);
    }
    cmd->result = VK_SUCCESS;
    cmd->recorded = false;
}

/* A freed command buffer stays in the pool for the next allocation. */
static void free_command_buffer(struct vk_command_buffer *cmd)
{
    struct vk_command_pool *pool = cmd->pool;
    reset_command_buffer(cmd);
    vk_object_finish(cmd->device, &cmd->object);
    *(cmd->previous ? &cmd->previous->next : &pool->in_use) = cmd->next;
    if (cmd->next)
        cmd->next->previous = cmd->previous;
    cmd->next = pool->spare;
    pool->spare = cmd;
}

static struct vk_command_buffer *allocate_command_buffer(struct vk_command_pool *pool, VkCommandBufferLevel level)
{
    struct vk_command_buffer *cmd = pool->spare;
    if (cmd)
        pool->spare = cmd->next;
    else if (!(cmd = vk_object_create(pool->device, &pool->allocator, BACKEND_SIZE(command_buffer))))
        return NULL;
    vk_init_dispatchable(&cmd->object);
    cmd->device = pool->device;
    cmd->pool = pool;
    cmd->level = level;
    cmd->previous = NULL;
    cmd->next = pool->in_use;
    if (cmd->next)
        cmd->next->previous = cmd;
    pool->in_use = cmd;
    return cmd;
}

VkResult vk_CreateCommandPool(VkDevice device_handle, const VkCommandPoolCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkCommandPool *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_command_pool *pool = vk_object_create(device, allocator, BACKEND_SIZE(command_pool));
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pool->device = device;
    pool->allocator = *vk_choose_allocator(allocator, &device->allocator);
    pool->family = info->queueFamilyIndex;
    *handle = vk_command_pool_to_handle(pool);
    return VK_SUCCESS;
}

void vk_TrimCommandPool(UNUSED VkDevice device, VkCommandPool handle, UNUSED VkCommandPoolTrimFlags flags)
{
    struct vk_command_pool *pool = vk_command_pool_from_handle(handle);
    while (pool->spare) {
        struct vk_command_buffer *cmd = pool->spare;
        pool->spare = cmd->next;
        vk_free(&pool->allocator, cmd);
    }
    backend_command_pool_trim(pool);
}

VkResult vk_ResetCommandPool(VkDevice device, VkCommandPool handle, VkCommandPoolResetFlags flags)
{
    for (struct vk_command_buffer *cmd = vk_command_pool_from_handle(handle)->in_use; cmd; cmd = cmd->next)
        reset_command_buffer(cmd);
    if (flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT)
        vk_TrimCommandPool(device, handle, 0);
    return VK_SUCCESS;
}

void vk_DestroyCommandPool(VkDevice device, VkCommandPool handle, const VkAllocationCallbacks *allocator)
{
    struct vk_command_pool *pool = vk_command_pool_from_handle(handle);
    if (!pool)
        return;
    while (pool->in_use)
        free_command_buffer(pool->in_use);
    vk_TrimCommandPool(device, handle, 0);
    vk_object_destroy(pool->device, allocator, pool);
}

void vk_FreeCommandBuffers(UNUSED VkDevice device, UNUSED VkCommandPool pool, uint32_t count,
                           const VkCommandBuffer *handles)
{
    for (uint32_t i = 0; i < count; i++) {
        if (handles[i])
            free_command_buffer(vk_command_buffer_from_handle(handles[i]));
    }
}

VkResult vk_AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *handles)
{
    struct vk_command_pool *pool = vk_command_pool_from_handle(info->commandPool);
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        handles[i] = vk_command_buffer_to_handle(allocate_command_buffer(pool, info->level));
        if (!handles[i]) {
            vk_FreeCommandBuffers(device, info->commandPool, i, handles);
            memset(handles, 0, info->commandBufferCount * sizeof *handles);
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    return VK_SUCCESS;
}

VkResult vk_ResetCommandBuffer(VkCommandBuffer handle, UNUSED VkCommandBufferResetFlags flags)
{
    reset_command_buffer(vk_command_buffer_from_handle(handle));
    return VK_SUCCESS;
}

void vk_command_buffer_mark_all_dirty(struct vk_command_buffer *cmd)
{
    cmd->graphics.dirty = cmd->compute.dirty = VK_DIRTY_ALL;
    cmd->graphics.dirty_sets = cmd->compute.dirty_sets = bit_mask(VK_MAX_SETS);
    cmd->dirty_vertex_buffers = bit_mask(VK_MAX_VERTEX_BUFFERS);
}

static void inherit_rendering(struct vk_rendering *rendering, const VkCommandBufferInheritanceInfo *info)
{
    rendering->active = true;
    if (info->renderPass) {
        vk_subpass_formats(info->renderPass, info->subpass, &rendering->formats, &rendering->samples);
        return;
    }
    const VkCommandBufferInheritanceRenderingInfo *dynamic =
        vk_find_struct(info->pNext, COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    if (!dynamic)
        return;
    rendering->samples = dynamic->rasterizationSamples;
    rendering->formats = (struct vk_attachment_formats){dynamic->viewMask, dynamic->colorAttachmentCount,
                                                        .depth = dynamic->depthAttachmentFormat,
                                                        .stencil = dynamic->stencilAttachmentFormat};
    for (uint32_t i = 0; i < dynamic->colorAttachmentCount; i++)
        rendering->formats.colors[i] = dynamic->pColorAttachmentFormats[i];
}

VkResult vk_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    reset_command_buffer(cmd);
    const size_t state_offset = offsetof(struct vk_command_buffer, graphics);
    memset((char *)cmd + state_offset, 0, sizeof *cmd - state_offset);
    vk_command_buffer_mark_all_dirty(cmd);
    cmd->usage = info->flags;
    cmd->recorded = true;

    if (cmd->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY)
        cmd->usage &= ~VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    else
        cmd->may_inherit_occlusion = info->pInheritanceInfo->occlusionQueryEnable;
    if (cmd->usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)
        inherit_rendering(&cmd->rendering, info->pInheritanceInfo);
    backend_command_buffer_begin(cmd);
    return cmd->result;
}

VkResult vk_EndCommandBuffer(VkCommandBuffer handle)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    backend_command_buffer_end(cmd);
    return cmd->result;
}

void vk_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *secondaries)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    for (uint32_t i = 0; i < count; i++)
        backend_cmd_execute(cmd, vk_command_buffer_from_handle(secondaries[i]));
    vk_command_buffer_mark_all_dirty(cmd);
}
