/* Clears and resolves of a rendering's attachments, as draws. */
#include "vulkan/meta/meta.h"

static VkResult create_clear_pipeline(struct vk_device *device, const void *key, VkPipeline *handle)
{
    return vk_meta_create_pipeline(device, key, &(struct vk_internal_shaders){vk_make_clear_shaders, key}, handle);
}

static VkResult draw_clear(struct vk_command_buffer *cmd, const VkClearAttachment *attachment, VkClearRect rect)
{
    VkCommandBuffer handle = vk_command_buffer_to_handle(cmd);
    const VkClearValue *value = &attachment->clearValue;
    const bool is_color = attachment->aspectMask & VK_IMAGE_ASPECT_COLOR_BIT;
    const struct vk_meta_targets key = {cmd->rendering.formats, attachment->aspectMask,
                                        is_color ? attachment->colorAttachment : 0, cmd->rendering.samples};
    VK_TRY(vk_meta_bind_pipeline(cmd, create_clear_pipeline, &key, sizeof key));
    vk_CmdPushConstants(handle, VK_NULL_HANDLE, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof value->color, &value->color);
    vk_CmdSetStencilReference(handle, VK_STENCIL_FACE_FRONT_AND_BACK, value->depthStencil.stencil);
    if (key.formats.view_mask)
        rect = (VkClearRect){rect.rect, 0, 1};
    vk_meta_cover(cmd, &rect, attachment->aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT ? value->depthStencil.depth : 0);
    return VK_SUCCESS;
}

void vk_meta_clear_attachment(struct vk_command_buffer *cmd, const VkClearAttachment *attachment,
                              const VkClearRect *rect)
{
    struct vk_meta_saved saved;
    vk_meta_begin(cmd, &saved);
    vk_command_buffer_fail(cmd, draw_clear(cmd, attachment, *rect));
    vk_meta_end(cmd, &saved);
}

void vk_meta_load_attachments(struct vk_command_buffer *cmd)
{
    const struct vk_rendering *rendering = &cmd->rendering;
    const VkClearRect rect = {rendering->area, 0, rendering->layer_count};
    for (uint32_t i = 0; i < rendering->formats.color_count; i++)
        if (rendering->colors[i].clear)
            vk_meta_clear_attachment(
                cmd, &(VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT, i, rendering->colors[i].clear_value}, &rect);
    const VkClearAttachment depth_stencil = {
        .aspectMask = (rendering->depth.clear ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
                      (rendering->stencil.clear ? VK_IMAGE_ASPECT_STENCIL_BIT : 0),
        .clearValue.depthStencil = {rendering->depth.clear_value.depthStencil.depth,
                                    rendering->stencil.clear_value.depthStencil.stencil}};
    if (depth_stencil.aspectMask)
        vk_meta_clear_attachment(cmd, &depth_stencil, &rect);
}

/* A view's format may not be its image's, so the region is of a copy that has it. Without memory it has no image. */
static struct vk_image_region region_of(struct vk_command_buffer *cmd, const struct vk_image_view *view,
                                        VkImageAspectFlagBits aspect, const VkRect2D *area, uint32_t layer)
{
    struct vk_image *image = vk_command_buffer_alloc(cmd, BACKEND_SIZE(image));
    if (image) {
        memcpy(image, view->image, BACKEND_SIZE(image));
        image->format = view->format;
    }
    return (struct vk_image_region){image,
                                    aspect,
                                    view->base_level,
                                    area->offset.x,
                                    area->offset.y,
                                    view->base_layer + layer,
                                    area->extent.width,
                                    area->extent.height,
                                    1};
}

static void resolve(struct vk_command_buffer *cmd, const struct vk_rendering *rendering,
                    const struct vk_attachment *attachment, VkImageAspectFlagBits aspect)
{
    for (uint32_t layer = 0; attachment->resolve_view && layer < rendering->layer_count; layer++) {
        if (rendering->formats.view_mask && !(rendering->formats.view_mask & BIT(layer)))
            continue;
        const struct vk_image_region from = region_of(cmd, attachment->view, aspect, &rendering->area, layer);
        const struct vk_image_region to = region_of(cmd, attachment->resolve_view, aspect, &rendering->area, layer);
        backend_cmd_barrier(cmd, &vk_attachment_barrier);
        if (from.image && to.image)
            vk_meta_resolve(cmd, &to, &from, attachment->resolve_mode);
    }
}

/* Each resolve is a rendering of its own. */
void vk_meta_resolve_attachments(struct vk_command_buffer *cmd)
{
    const struct vk_rendering rendering = cmd->rendering;
    for (uint32_t i = 0; i < rendering.formats.color_count; i++)
        resolve(cmd, &rendering, &rendering.colors[i], VK_IMAGE_ASPECT_COLOR_BIT);
    resolve(cmd, &rendering, &rendering.depth, VK_IMAGE_ASPECT_DEPTH_BIT);
    resolve(cmd, &rendering, &rendering.stencil, VK_IMAGE_ASPECT_STENCIL_BIT);
    cmd->rendering = rendering;
}
