/* Runs a render pass: each subpass is one rendering, after a barrier for its dependencies. Input attachments are read
 * as images. */
#include "vulkan/render_pass.h"

struct attachment_state {
    struct vk_image_view *view;
    VkClearValue clear_value;
    uint32_t loaded_views; /* where the load operation has happened; bit 0 without multiview */
};

struct vk_pass_instance {
    const struct vk_render_pass *pass;
    uint32_t subpass, layer_count;
    VkRect2D area;
    uint32_t capacity;
    struct attachment_state attachments[];
};

static const struct vk_subpass *current_subpass(const struct vk_pass_instance *instance)
{
    return &instance->pass->subpasses[instance->subpass];
}

static uint32_t current_views(const struct vk_pass_instance *instance)
{
    return MAX(current_subpass(instance)->view_mask, 1);
}

static void emit_barrier(struct vk_command_buffer *cmd, const struct vk_barrier *barrier)
{
    if (barrier->src_stages || barrier->dst_stages)
        backend_cmd_barrier(cmd, barrier);
}

static void prepare_rendering(struct vk_command_buffer *cmd, uint32_t view_mask, uint32_t color_count)
{
    cmd->rendering = (struct vk_rendering){
        .formats = {view_mask, color_count},
        .area = cmd->pass->area,
        .layer_count = cmd->pass->layer_count,
    };
}

static bool has_aspect(const struct vk_pass_instance *instance, uint32_t index, VkImageAspectFlags aspect)
{
    return index != VK_ATTACHMENT_UNUSED &&
           format_describe(instance->pass->attachments[index].format)->aspects & aspect;
}

static struct vk_attachment describe(const struct vk_pass_instance *instance, struct vk_subpass_target target,
                                     VkImageAspectFlagBits aspect, VkResolveModeFlagBits resolve_mode, uint32_t views)
{
    if (!has_aspect(instance, target.attachment, aspect))
        return (struct vk_attachment){0};
    const struct vk_pass_attachment *attachment = &instance->pass->attachments[target.attachment];
    const struct attachment_state *state = &instance->attachments[target.attachment];
    const struct vk_pass_ops *ops = aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? &attachment->stencil : &attachment->main;
    bool first_use = !(state->loaded_views & views);
    bool last_use = attachment->last_subpass == instance->subpass && !target.is_also_input;
    bool resolve = resolve_mode != VK_RESOLVE_MODE_NONE && has_aspect(instance, target.resolve, aspect);
    return (struct vk_attachment){
        .view = state->view,
        .load = !first_use || vk_load_op_keeps(ops->load),
        .clear = first_use && ops->load == VK_ATTACHMENT_LOAD_OP_CLEAR,
        .store = !last_use || ops->store != VK_ATTACHMENT_STORE_OP_DONT_CARE,
        .clear_value = state->clear_value,
        .resolve_mode = resolve ? resolve_mode : VK_RESOLVE_MODE_NONE,
        .resolve_view = resolve ? instance->attachments[target.resolve].view : NULL,
    };
}

static void mark_loaded(struct vk_pass_instance *instance, uint32_t index)
{
    if (index != VK_ATTACHMENT_UNUSED)
        instance->attachments[index].loaded_views |= current_views(instance);
}

/* Does an attachment's load operation in a rendering of its own. */
static void load_ahead(struct vk_command_buffer *cmd, uint32_t index)
{
    struct vk_pass_instance *instance = cmd->pass;
    uint32_t views = current_views(instance) & ~instance->attachments[index].loaded_views;
    struct vk_subpass_target target = {index, VK_ATTACHMENT_UNUSED, .is_also_input = true};
    struct vk_rendering *rendering = &cmd->rendering;
    prepare_rendering(cmd, current_subpass(instance)->view_mask & views,
                      has_aspect(instance, index, VK_IMAGE_ASPECT_COLOR_BIT));
    rendering->colors[0] = describe(instance, target, VK_IMAGE_ASPECT_COLOR_BIT, VK_RESOLVE_MODE_NONE, views);
    rendering->depth = describe(instance, target, VK_IMAGE_ASPECT_DEPTH_BIT, VK_RESOLVE_MODE_NONE, views);
    rendering->stencil = describe(instance, target, VK_IMAGE_ASPECT_STENCIL_BIT, VK_RESOLVE_MODE_NONE, views);
    if (views && (rendering->colors[0].clear || rendering->depth.clear || rendering->stencil.clear)) {
        vk_begin_rendering(cmd);
        vk_CmdEndRendering(vk_command_buffer_to_handle(cmd));
        backend_cmd_barrier(cmd, &vk_attachment_barrier);
    }
    mark_loaded(instance, index);
}

/* A clear cannot be part of the subpass's rendering if only some of its views need it, or if shaders read the image.
 * A depth resolve may leave the other aspect to its load operation. */
static void load_special_cases(struct vk_command_buffer *cmd, struct vk_subpass_target target)
{
    const struct vk_pass_instance *instance = cmd->pass;
    if (target.attachment != VK_ATTACHMENT_UNUSED) {
        uint32_t loaded = instance->attachments[target.attachment].loaded_views & current_views(instance);
        if (loaded != current_views(instance) && (loaded || target.is_also_input))
            load_ahead(cmd, target.attachment);
    }
    const struct vk_subpass *subpass = current_subpass(instance);
    VkImageAspectFlags unresolved = (subpass->depth_resolve_mode ? 0 : VK_IMAGE_ASPECT_DEPTH_BIT) |
                                    (subpass->stencil_resolve_mode ? 0 : VK_IMAGE_ASPECT_STENCIL_BIT);
    if (has_aspect(instance, target.resolve, unresolved))
        load_ahead(cmd, target.resolve);
}

static VkResolveModeFlagBits color_resolve_mode(const struct vk_pass_instance *instance, uint32_t index)
{
    if (index == VK_ATTACHMENT_UNUSED)
        return VK_RESOLVE_MODE_NONE;
    return format_is_integer(format_describe(instance->pass->attachments[index].format))
               ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT
               : VK_RESOLVE_MODE_AVERAGE_BIT;
}

static void begin_subpass(struct vk_command_buffer *cmd)
{
    struct vk_pass_instance *instance = cmd->pass;
    const struct vk_subpass *subpass = current_subpass(instance);
    uint32_t views = current_views(instance);
    emit_barrier(cmd, &subpass->before);
    for (uint32_t i = 0; i < subpass->color_count; i++)
        load_special_cases(cmd, subpass->colors[i]);
    load_special_cases(cmd, subpass->depth_stencil);

    struct vk_rendering *rendering = &cmd->rendering;
    prepare_rendering(cmd, subpass->view_mask, subpass->color_count);
    for (uint32_t i = 0; i < subpass->color_count; i++) {
        struct vk_subpass_target target = subpass->colors[i];
        rendering->colors[i] =
            describe(instance, target, VK_IMAGE_ASPECT_COLOR_BIT, color_resolve_mode(instance, target.resolve), views);
        mark_loaded(instance, target.attachment);
        mark_loaded(instance, target.resolve);
    }
    rendering->depth =
        describe(instance, subpass->depth_stencil, VK_IMAGE_ASPECT_DEPTH_BIT, subpass->depth_resolve_mode, views);
    rendering->stencil =
        describe(instance, subpass->depth_stencil, VK_IMAGE_ASPECT_STENCIL_BIT, subpass->stencil_resolve_mode, views);
    mark_loaded(instance, subpass->depth_stencil.attachment);
    mark_loaded(instance, subpass->depth_stencil.resolve);
    vk_begin_rendering(cmd);
}

void vk_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info, UNUSED VkSubpassContents contents)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    const struct vk_render_pass *pass = vk_render_pass_from_handle(info->renderPass);
    const struct vk_framebuffer *framebuffer = vk_framebuffer_from_handle(info->framebuffer);
    uint32_t count = pass->attachment_count;
    if (!cmd->pass || cmd->pass->capacity < count) {
        cmd->pass = vk_command_buffer_alloc(cmd, sizeof *cmd->pass + count * sizeof *cmd->pass->attachments);
        if (!cmd->pass) {
            /* The commands that follow still need a rendering to be recorded into. */
            cmd->rendering = (struct vk_rendering){.area = info->renderArea, .layer_count = 1};
            vk_begin_rendering(cmd);
            return;
        }
        cmd->pass->capacity = count;
    }
    *cmd->pass = (struct vk_pass_instance){pass, 0, framebuffer->layer_count, info->renderArea, cmd->pass->capacity};

    const VkRenderPassAttachmentBeginInfo *given = vk_find_struct(info->pNext, RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    const VkImageView *views = given && given->attachmentCount ? given->pAttachments : framebuffer->views;
    for (uint32_t i = 0; i < count; i++) {
        const struct vk_pass_attachment *attachment = &pass->attachments[i];
        bool cleared = attachment->main.load == VK_ATTACHMENT_LOAD_OP_CLEAR ||
                       attachment->stencil.load == VK_ATTACHMENT_LOAD_OP_CLEAR;
        cmd->pass->attachments[i] = (struct attachment_state){
            .view = vk_image_view_from_handle(views[i]),
            .clear_value = cleared && i < info->clearValueCount ? info->pClearValues[i] : (VkClearValue){{{0}}},
        };
    }
    begin_subpass(cmd);
}

void vk_CmdNextSubpass(VkCommandBuffer handle, UNUSED VkSubpassContents contents)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    if (!cmd->pass)
        return;
    vk_CmdEndRendering(handle);
    cmd->pass->subpass++;
    begin_subpass(cmd);
}

void vk_CmdEndRenderPass(VkCommandBuffer handle)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    vk_CmdEndRendering(handle);
    if (cmd->pass)
        emit_barrier(cmd, &cmd->pass->pass->after);
}

void vk_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info, const VkSubpassBeginInfo *begin)
{
    vk_CmdBeginRenderPass(handle, info, begin->contents);
}

void vk_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin, UNUSED const VkSubpassEndInfo *end)
{
    vk_CmdNextSubpass(handle, begin->contents);
}

void vk_CmdEndRenderPass2(VkCommandBuffer handle, UNUSED const VkSubpassEndInfo *end)
{
    vk_CmdEndRenderPass(handle);
}
