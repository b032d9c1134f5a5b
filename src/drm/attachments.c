/* A GPU clears and resolves attachments by drawing. */
#include "drm/chunks.h"
#include "vulkan/meta/meta.h"

void backend_cmd_end_rendering(struct vk_command_buffer *cmd)
{
    vk_meta_resolve_attachments(cmd);
}

void backend_cmd_clear_attachment(struct vk_command_buffer *cmd, const VkClearAttachment *attachment,
                                  const VkClearRect *rect)
{
    struct drm_command_buffer *drm = (struct drm_command_buffer *)cmd;
    drm->clears_attachments = true;
    vk_meta_clear_attachment(cmd, attachment, rect);
    drm->clears_attachments = false;
}

void backend_cmd_resolve_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                               const struct vk_image_region *from)
{
    const bool is_integer = format_is_integer(format_describe(to->image->format));
    vk_meta_resolve(cmd, to, from, is_integer ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT);
}
