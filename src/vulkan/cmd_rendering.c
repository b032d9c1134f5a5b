/* Dynamic rendering. */
#include "vulkan/layer.h"

const struct vk_barrier vk_attachment_barrier = {
    .src_stages = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
    .dst_stages = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
    .src_access = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
    .dst_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
};

static VkFormat note_attachment(struct vk_rendering *rendering, const struct vk_attachment *attachment)
{
    if (!attachment->view)
        return VK_FORMAT_UNDEFINED;
    rendering->samples = attachment->view->image->samples;
    return attachment->view->format;
}

void vk_begin_rendering(struct vk_command_buffer *cmd)
{
    struct vk_rendering *rendering = &cmd->rendering;
    struct vk_attachment_formats *formats = &rendering->formats;
    rendering->active = true;
    if (formats->view_mask)
        rendering->layer_count = log2_floor(formats->view_mask) + 1;
    for (uint32_t i = 0; i < formats->color_count; i++)
        formats->colors[i] = note_attachment(rendering, &rendering->colors[i]);
    formats->depth = note_attachment(rendering, &rendering->depth);
    formats->stencil = note_attachment(rendering, &rendering->stencil);
    cmd->graphics.dirty |= VK_DIRTY_RENDERING;
    backend_cmd_begin_rendering(cmd);
}

static struct vk_attachment read_attachment(const VkRenderingAttachmentInfo *info, VkRenderingFlags flags)
{
    if (!info || !info->imageView)
        return (struct vk_attachment){0};
    bool resuming = flags & VK_RENDERING_RESUMING_BIT, suspending = flags & VK_RENDERING_SUSPENDING_BIT;
    bool resolve = !suspending && info->resolveMode != VK_RESOLVE_MODE_NONE && info->resolveImageView;
    return (struct vk_attachment){
        .view = vk_image_view_from_handle(info->imageView),
        .load = resuming || vk_load_op_keeps(info->loadOp),
        .clear = !resuming && info->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR,
        .store = suspending || info->storeOp != VK_ATTACHMENT_STORE_OP_DONT_CARE,
        .clear_value = info->clearValue,
        .resolve_mode = resolve ? info->resolveMode : VK_RESOLVE_MODE_NONE,
        .resolve_view = resolve ? vk_image_view_from_handle(info->resolveImageView) : NULL,
    };
}

void vk_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    if (info->flags & VK_RENDERING_RESUMING_BIT)
        backend_cmd_barrier(cmd, &vk_attachment_barrier);
    cmd->rendering = (struct vk_rendering){
        .formats = {.view_mask = info->viewMask, .color_count = info->colorAttachmentCount},
        .area = info->renderArea,
        .layer_count = info->layerCount,
        .depth = read_attachment(info->pDepthAttachment, info->flags),
        .stencil = read_attachment(info->pStencilAttachment, info->flags),
    };
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        cmd->rendering.colors[i] = read_attachment(&info->pColorAttachments[i], info->flags);
    vk_begin_rendering(cmd);
}

void vk_CmdEndRendering(VkCommandBuffer handle)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    backend_cmd_end_rendering(cmd);
    cmd->rendering.active = false;
    cmd->rendering.formats.view_mask = 0;
}

/* Clearing an attachment that the rendering does not use does nothing. */
static VkImageAspectFlags aspects_in_use(const struct vk_attachment_formats *formats, const VkClearAttachment *clear)
{
    if (clear->aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) {
        bool used = clear->colorAttachment < formats->color_count && formats->colors[clear->colorAttachment];
        return used ? VK_IMAGE_ASPECT_COLOR_BIT : 0;
    }
    return clear->aspectMask &
           ((formats->depth ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) | (formats->stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : 0));
}

void vk_CmdClearAttachments(VkCommandBuffer handle, uint32_t count, const VkClearAttachment *attachments,
                            uint32_t rect_count, const VkClearRect *rects)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    for (uint32_t i = 0; i < count; i++) {
        VkClearAttachment clear = attachments[i];
        clear.aspectMask = aspects_in_use(&cmd->rendering.formats, &clear);
        for (uint32_t rect = 0; clear.aspectMask && rect < rect_count; rect++)
            backend_cmd_clear_attachment(cmd, &clear, &rects[rect]);
    }
}
