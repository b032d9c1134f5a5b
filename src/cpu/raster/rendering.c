/* The commands that begin and end a rendering, clear its attachments and resolve images. */
#include "cpu/raster/context.h"
#include "scoria/backend.h"

struct pass_command {
    struct cpu_command command;
    struct raster_pass pass;
};

static void pack_clear_value(VkFormat format, VkImageAspectFlags aspect, const VkClearValue *value, uint32_t *words)
{
    VkClearColorValue color = value->color;
    if (aspect == VK_IMAGE_ASPECT_DEPTH_BIT)
        color = (VkClearColorValue){.float32 = {value->depthStencil.depth}};
    if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        color = (VkClearColorValue){.uint32 = {value->depthStencil.stencil & UINT8_MAX}};
    memset(words, 0, CPU_MAX_TEXEL_WORDS * sizeof *words);
    format_pack(format_describe(format_of_aspect(format, aspect)), &color, words);
}

static VkResolveModeFlagBits resolve_mode_for(const struct format_info *format, VkResolveModeFlagBits mode)
{
    return mode == VK_RESOLVE_MODE_AVERAGE_BIT && format_is_integer(format) ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : mode;
}

static void add_attachment(struct raster_pass *pass, unsigned index, const struct vk_attachment *source,
                           VkImageAspectFlags aspect)
{
    if (!source->view)
        return;
    struct raster_attachment *attachment = &pass->attachments[index];
    *attachment = (struct raster_attachment){
        .surface = cpu_view_surface(source->view, aspect),
        .load = source->load,
        .clear = source->clear,
        .store = source->store,
    };
    if (source->clear)
        pack_clear_value(source->view->format, aspect, &source->clear_value, attachment->clear_words);
    if (source->resolve_view) {
        attachment->resolved = cpu_view_surface(source->resolve_view, aspect);
        attachment->resolve_mode = resolve_mode_for(attachment->surface.format, source->resolve_mode);
    }
    struct raster_rect extent = {0, 0, (int32_t)attachment->surface.width - 1, (int32_t)attachment->surface.height - 1};
    pass->area = raster_intersect(pass->area, extent);
    pass->attachment_mask |= BIT(index);
    pass->clears_inputs |= source->clear && source->view->usage & (VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
                                                                   VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT);
}

static void execute_begin(struct cpu_executor *executor, const struct cpu_command *command)
{
    raster_begin(executor->raster, &((const struct pass_command *)command)->pass);
}

static void execute_end(struct cpu_executor *executor, UNUSED const struct cpu_command *command)
{
    raster_end(executor->raster);
}

void backend_cmd_begin_rendering(struct vk_command_buffer *cmd)
{
    const struct vk_rendering *rendering = &cmd->rendering;
    struct pass_command *command = cpu_cmd_add(cmd, "begin rendering", execute_begin, sizeof *command);
    if (!command)
        return;
    struct raster_pass *pass = &command->pass;
    pass->area = raster_rect_of(rendering->area);
    pass->layer_count = rendering->layer_count;
    pass->view_mask = rendering->formats.view_mask;
    pass->attachment_mask = 0;
    pass->clears_inputs = false;
    pass->for_driver = cmd->drawing_for_driver;
    for (unsigned i = 0; i < rendering->formats.color_count; i++)
        add_attachment(pass, i, &rendering->colors[i], VK_IMAGE_ASPECT_COLOR_BIT);
    add_attachment(pass, RASTER_DEPTH, &rendering->depth, VK_IMAGE_ASPECT_DEPTH_BIT);
    add_attachment(pass, RASTER_STENCIL, &rendering->stencil, VK_IMAGE_ASPECT_STENCIL_BIT);
}

void backend_cmd_end_rendering(struct vk_command_buffer *cmd)
{
    cpu_cmd_add(cmd, "end rendering", execute_end, sizeof(struct cpu_command));
}

/* A rendering without draws, which loads and resolves one attachment. */
void backend_cmd_resolve_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                               const struct vk_image_region *from)
{
    struct pass_command *command = cpu_cmd_add(cmd, "begin rendering", execute_begin, sizeof *command);
    if (!command)
        return;
    struct cpu_surface surface = cpu_region_surface(from);
    command->pass = (struct raster_pass){
        .area = {0, 0, (int32_t)from->width - 1, (int32_t)from->height - 1},
        .layer_count = from->slice_count,
        .attachment_mask = 1,
        .attachments = {{surface, cpu_region_surface(to), .load = true,
                         .resolve_mode = resolve_mode_for(surface.format, VK_RESOLVE_MODE_AVERAGE_BIT)}},
    };
    backend_cmd_end_rendering(cmd);
}

static void bin_clear(struct raster_worker *worker, const struct raster_piece *piece)
{
    const struct cpu_raster *raster = worker->raster;
    const struct raster_clear *clear = (const struct raster_clear *)piece->draw;
    struct raster_rect rect = raster_intersect(clear->rect, raster->pass->area);
    uint32_t block = raster_alloc(worker, sizeof(struct raster_block));
    if (!block || raster_is_empty(rect))
        return;
    *(struct raster_block *)raster_at(worker, block) = (struct raster_block){.clear = clear};

    uint32_t first_bin = piece->begin * raster->columns * raster->rows;
    for (int32_t row = rect.min_y >> RASTER_TILE_BITS; row <= rect.max_y >> RASTER_TILE_BITS; row++) {
        for (int32_t column = rect.min_x >> RASTER_TILE_BITS; column <= rect.max_x >> RASTER_TILE_BITS; column++)
            raster_add_entry(worker, first_bin + raster_bin_in_layer(raster, column, row), block, 0);
    }
}

static void execute_clear(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct raster_clear *clear = (const struct raster_clear *)command;
    const struct raster_pass *pass = executor->raster->pass;
    if (!pass || !(pass->attachment_mask & BIT(clear->attachment)))
        return;
    for (uint32_t layer = 0; layer < pass->layer_count; layer++) {
        if (pass->view_mask ? pass->view_mask & BIT(layer) : layer - clear->first_layer < clear->layer_count)
            raster_queue(executor->raster, &(struct raster_piece){bin_clear, &clear->base, .begin = layer}, 1);
    }
}

static void record_clear(struct vk_command_buffer *cmd, unsigned attachment, VkFormat format, VkImageAspectFlags aspect,
                         const VkClearAttachment *source, const VkClearRect *rect)
{
    if (!(source->aspectMask & aspect) || !format)
        return;
    struct raster_clear *clear = cpu_cmd_add(cmd, "clear attachment", execute_clear, sizeof *clear);
    if (!clear)
        return;
    clear->base.state = NULL;
    clear->attachment = attachment;
    clear->rect = raster_rect_of(rect->rect);
    clear->first_layer = rect->baseArrayLayer;
    clear->layer_count = rect->layerCount;
    pack_clear_value(format, aspect, &source->clearValue, clear->words);
}

void backend_cmd_clear_attachment(struct vk_command_buffer *cmd, const VkClearAttachment *attachment,
                                  const VkClearRect *rect)
{
    const struct vk_attachment_formats *formats = &cmd->rendering.formats;
    uint32_t color = attachment->colorAttachment;
    if (color < formats->color_count)
        record_clear(cmd, color, formats->colors[color], VK_IMAGE_ASPECT_COLOR_BIT, attachment, rect);
    record_clear(cmd, RASTER_DEPTH, formats->depth, VK_IMAGE_ASPECT_DEPTH_BIT, attachment, rect);
    record_clear(cmd, RASTER_STENCIL, formats->stencil, VK_IMAGE_ASPECT_STENCIL_BIT, attachment, rect);
}
