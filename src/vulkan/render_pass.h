/* Render passes and framebuffers, in the form in which a subpass turns into dynamic rendering. */
#pragma once

#include "vulkan/layer.h"

/* One aspect of an attachment. */
struct vk_pass_ops {
    VkAttachmentLoadOp load;
    VkAttachmentStoreOp store;
};

struct vk_pass_attachment {
    VkFormat format;
    uint32_t samples;
    struct vk_pass_ops main, stencil;
    uint32_t last_subpass;
};

/* Attachments are named by index, or VK_ATTACHMENT_UNUSED. */
struct vk_subpass_target {
    uint32_t attachment, resolve;
    bool is_also_input;
};

struct vk_subpass {
    uint32_t view_mask, color_count;
    struct vk_subpass_target colors[VK_MAX_COLOR_ATTACHMENTS], depth_stencil;
    VkResolveModeFlagBits depth_resolve_mode, stencil_resolve_mode;
    struct vk_barrier before;
};

struct vk_render_pass {
    struct vk_object object;
    uint32_t attachment_count, subpass_count;
    struct vk_pass_attachment *attachments;
    struct vk_barrier after;
    struct vk_subpass subpasses[];
};

struct vk_framebuffer {
    struct vk_object object;
    uint32_t layer_count;
    VkImageView views[]; /* none if it is imageless */
};

VK_DEFINE_CASTS(vk_render_pass, VkRenderPass)
VK_DEFINE_CASTS(vk_framebuffer, VkFramebuffer)
