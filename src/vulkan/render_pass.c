/* Creates render passes and framebuffers. */
#include "vulkan/render_pass.h"

/* Vulkan adds this one before the change to an attachment's final layout, so a later barrier need not name the writes.
 */
static const struct vk_barrier implicit_dependency = {
    .src_stages = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
    .dst_stages = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
    .src_access = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
};

static struct vk_render_pass *allocate_pass(VkDevice device, const VkAllocationCallbacks *allocator,
                                            uint32_t attachment_count, uint32_t subpass_count)
{
    size_t size = sizeof(struct vk_render_pass) + subpass_count * sizeof(struct vk_subpass);
    struct vk_render_pass *pass =
        vk_object_create(vk_device_from_handle(device), allocator, size + attachment_count * sizeof *pass->attachments);
    if (pass) {
        pass->attachment_count = attachment_count;
        pass->subpass_count = subpass_count;
        pass->after = implicit_dependency;
        pass->attachments = (struct vk_pass_attachment *)((char *)pass + size);
    }
    return pass;
}

/* Notes that a subpass uses an attachment. Subpasses are read in order. */
static uint32_t use(struct vk_render_pass *pass, uint32_t subpass, uint32_t attachment)
{
    if (attachment != VK_ATTACHMENT_UNUSED)
        pass->attachments[attachment].last_subpass = subpass;
    return attachment;
}

static void use_as_input(struct vk_render_pass *pass, uint32_t index, uint32_t attachment)
{
    struct vk_subpass *subpass = &pass->subpasses[index];
    if (use(pass, index, attachment) == VK_ATTACHMENT_UNUSED)
        return;
    for (uint32_t i = 0; i < subpass->color_count; i++)
        subpass->colors[i].is_also_input |= subpass->colors[i].attachment == attachment;
    subpass->depth_stencil.is_also_input |= subpass->depth_stencil.attachment == attachment;
}

/* NULL for a subpass's dependency on itself, which only permits barriers inside it. */
static struct vk_barrier *barrier_between(struct vk_render_pass *pass, uint32_t from, uint32_t to)
{
    return to == VK_SUBPASS_EXTERNAL ? &pass->after : from == to ? NULL : &pass->subpasses[to].before;
}

#define REFERENCE(references, index) ((references) ? (references)[index].attachment : VK_ATTACHMENT_UNUSED)

/* Reads what VkRenderPassCreateInfo and VkRenderPassCreateInfo2 have in common, in structs of different layouts. */
#define READ_PASS(pass, info)                                                                                \
    for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                                                 \
        __typeof__((info)->pAttachments) given = &(info)->pAttachments[i];                                   \
        (pass)->attachments[i] = (struct vk_pass_attachment){given->format,                                  \
                                                             given->samples,                                 \
                                                             {given->loadOp, given->storeOp},                \
                                                             {given->stencilLoadOp, given->stencilStoreOp}}; \
    }                                                                                                        \
    for (uint32_t index = 0; index < (info)->subpassCount; index++) {                                        \
        __typeof__((info)->pSubpasses) given = &(info)->pSubpasses[index];                                   \
        struct vk_subpass *subpass = &(pass)->subpasses[index];                                              \
        subpass->color_count = given->colorAttachmentCount;                                                  \
        for (uint32_t i = 0; i < given->colorAttachmentCount; i++)                                           \
            subpass->colors[i] =                                                                             \
                (struct vk_subpass_target){use(pass, index, given->pColorAttachments[i].attachment),         \
                                           use(pass, index, REFERENCE(given->pResolveAttachments, i))};      \
        subpass->depth_stencil = (struct vk_subpass_target){                                                 \
            use(pass, index, REFERENCE(given->pDepthStencilAttachment, 0)), VK_ATTACHMENT_UNUSED};           \
        for (uint32_t i = 0; i < given->inputAttachmentCount; i++)                                           \
            use_as_input(pass, index, given->pInputAttachments[i].attachment);                               \
    }

VkResult vk_CreateRenderPass(VkDevice device, const VkRenderPassCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkRenderPass *handle)
{
    struct vk_render_pass *pass = allocate_pass(device, allocator, info->attachmentCount, info->subpassCount);
    if (!pass)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    READ_PASS(pass, info)

    const VkRenderPassMultiviewCreateInfo *multiview = vk_find_struct(info->pNext, RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
        pass->subpasses[i].view_mask = multiview->pViewMasks[i];
    for (uint32_t i = 0; i < info->dependencyCount; i++) {
        const VkSubpassDependency *given = &info->pDependencies[i];
        struct vk_barrier *barrier = barrier_between(pass, given->srcSubpass, given->dstSubpass);
        if (barrier)
            vk_barrier_add(barrier, given->srcStageMask, given->srcAccessMask, given->dstStageMask,
                           given->dstAccessMask);
    }
    *handle = vk_render_pass_to_handle(pass);
    return VK_SUCCESS;
}

static void read_dependency(struct vk_render_pass *pass, const VkSubpassDependency2 *given)
{
    struct vk_barrier *barrier = barrier_between(pass, given->srcSubpass, given->dstSubpass);
    const VkMemoryBarrier2 *wide = vk_find_struct(given->pNext, MEMORY_BARRIER_2);
    if (barrier && wide)
        vk_barrier_add(barrier, wide->srcStageMask, wide->srcAccessMask, wide->dstStageMask, wide->dstAccessMask);
    else if (barrier)
        vk_barrier_add(barrier, given->srcStageMask, given->srcAccessMask, given->dstStageMask, given->dstAccessMask);
}

VkResult vk_CreateRenderPass2(VkDevice device, const VkRenderPassCreateInfo2 *info,
                              const VkAllocationCallbacks *allocator, VkRenderPass *handle)
{
    struct vk_render_pass *pass = allocate_pass(device, allocator, info->attachmentCount, info->subpassCount);
    if (!pass)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    READ_PASS(pass, info)

    for (uint32_t i = 0; i < info->subpassCount; i++) {
        struct vk_subpass *subpass = &pass->subpasses[i];
        const VkSubpassDescriptionDepthStencilResolve *resolve =
            vk_find_struct(info->pSubpasses[i].pNext, SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        subpass->view_mask = info->pSubpasses[i].viewMask;
        if (resolve) {
            subpass->depth_stencil.resolve = REFERENCE(resolve->pDepthStencilResolveAttachment, 0);
            subpass->depth_resolve_mode = resolve->depthResolveMode;
            subpass->stencil_resolve_mode = resolve->stencilResolveMode;
        }
    }
    for (uint32_t i = 0; i < info->dependencyCount; i++)
        read_dependency(pass, &info->pDependencies[i]);
    *handle = vk_render_pass_to_handle(pass);
    return VK_SUCCESS;
}

void vk_DestroyRenderPass(VkDevice device, VkRenderPass pass, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, pass);
}

void vk_GetRenderAreaGranularity(UNUSED VkDevice device, UNUSED VkRenderPass pass, VkExtent2D *granularity)
{
    *granularity = (VkExtent2D){1, 1};
}

static VkFormat target_format(const struct vk_render_pass *pass, struct vk_subpass_target target,
                              VkImageAspectFlags aspect, uint32_t *samples)
{
    if (target.attachment == VK_ATTACHMENT_UNUSED)
        return VK_FORMAT_UNDEFINED;
    const struct vk_pass_attachment *attachment = &pass->attachments[target.attachment];
    *samples = attachment->samples;
    return format_describe(attachment->format)->aspects & aspect ? attachment->format : VK_FORMAT_UNDEFINED;
}

void vk_subpass_formats(VkRenderPass handle, uint32_t index, struct vk_attachment_formats *formats, uint32_t *samples)
{
    const struct vk_render_pass *pass = vk_render_pass_from_handle(handle);
    const struct vk_subpass *subpass = &pass->subpasses[index];
    *samples = 0;
    *formats = (struct vk_attachment_formats){subpass->view_mask, subpass->color_count};
    for (uint32_t i = 0; i < subpass->color_count; i++)
        formats->colors[i] = target_format(pass, subpass->colors[i], VK_IMAGE_ASPECT_COLOR_BIT, samples);
    formats->depth = target_format(pass, subpass->depth_stencil, VK_IMAGE_ASPECT_DEPTH_BIT, samples);
    formats->stencil = target_format(pass, subpass->depth_stencil, VK_IMAGE_ASPECT_STENCIL_BIT, samples);
}

VkResult vk_CreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkFramebuffer *handle)
{
    uint32_t count = info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT ? 0 : info->attachmentCount;
    struct vk_framebuffer *framebuffer =
        vk_object_create(vk_device_from_handle(device), allocator, sizeof *framebuffer + count * sizeof(VkImageView));
    if (!framebuffer)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    framebuffer->layer_count = info->layers;
    for (uint32_t i = 0; i < count; i++)
        framebuffer->views[i] = info->pAttachments[i];
    *handle = vk_framebuffer_to_handle(framebuffer);
    return VK_SUCCESS;
}

void vk_DestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, framebuffer);
}
