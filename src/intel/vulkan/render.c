/* Rendering: binds the attachments, and clears and resolves them. */
#include "intel/vulkan/errata.h"
#include "intel/vulkan/image.h"
#include "vulkan/meta/meta.h"

enum { PAGE_SIZE = 4096, NO_MIP_TAIL = 15, ROWS_PER_UNIT = 4 };

/* The table begins its own pool, so that its offset is zero, which secondary command buffers can know. */
struct targets {
    uint32_t table[INTEL_DWORDS_surface_state];
    uint32_t states[VK_MAX_COLOR_ATTACHMENTS][INTEL_DWORDS_surface_state];
};

static void bind_colors(struct intel_command_buffer *cmd, const struct vk_rendering *rendering)
{
    uint64_t address;
    char *memory =
        backend_cmd_alloc(&cmd->base.base, PAGE_SIZE + sizeof(struct targets), VK_MEMORY_FOR_DESCRIPTORS, &address);
    if (!memory)
        return;
    uint64_t pool = align_up(address, PAGE_SIZE);
    struct targets *targets = (struct targets *)(memory + (pool - address));
    const struct intel_surface_state nothing = {
        .type = INTEL_SURFACE_NULL,
        .format = intel_format_support(VK_FORMAT_R32_UINT).number,
        .tiling = INTEL_TILING_4,
        .mocs = INTEL_MOCS_CACHED,
        .last_x = MAX(rendering->area.offset.x + rendering->area.extent.width, 1) - 1,
        .last_y = MAX(rendering->area.offset.y + rendering->area.extent.height, 1) - 1,
        .last_layer = rendering->layer_count - 1,
        .last_view_layer = rendering->layer_count - 1,
    };
    for (uint32_t i = 0; i < MAX(rendering->formats.color_count, 1); i++) {
        const struct vk_image_view *view = i < rendering->formats.color_count ? rendering->colors[i].view : NULL;
        if (view)
            memcpy(targets->states[i], CONTAINER_OF(view, struct intel_image_view, base)->storage[0],
                   sizeof targets->states[i]);
        else
            intel_pack_surface_state(targets->states[i], &nothing);
        targets->table[i] = pool - INTEL_HEAP_BASE + offsetof(struct targets, states[i]);
    }
    INTEL_EMIT(cmd, binding_table_pool, .mocs = INTEL_MOCS_CACHED, .address = pool, .pages = 1);
    INTEL_EMIT(cmd, pipe_control, .state_invalidate = true);
}

static struct intel_depth_buffer describe_depth_buffer(const struct vk_image_view *view, VkImageAspectFlagBits aspect)
{
    unsigned format = aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? INTEL_DEPTH_FLOAT : 0;
    if (!view)
        return (struct intel_depth_buffer){.type = INTEL_SURFACE_NULL, .format = format, .mocs = INTEL_MOCS_CACHED};
    const struct intel_plane *plane = intel_plane_of(view->image, aspect);
    if (format && plane->format != VK_FORMAT_D32_SFLOAT)
        format = plane->format == VK_FORMAT_D16_UNORM ? INTEL_DEPTH_UNORM16 : INTEL_DEPTH_UNORM24;
    return (struct intel_depth_buffer){
        .type = INTEL_SURFACE_2D,
        .format = format,
        .writable = true,
        .address = view->image->address + plane->offset,
        .last_pitch_byte = plane->layout.pitch - 1,
        .last_x = view->image->extent.width - 1,
        .last_y = view->image->extent.height - 1,
        .mocs = INTEL_MOCS_CACHED,
        .first_layer = view->base_layer,
        .last_layer = view->layer_count - 1,
        .last_view_layer = view->layer_count - 1,
        .first_tail_level = NO_MIP_TAIL,
        .tiling = plane->layout.tiling,
        .layer_rows = plane->layout.layer_rows / ROWS_PER_UNIT,
        .level = view->base_level,
    };
}

static void bind_depth_and_stencil(struct intel_command_buffer *cmd, const struct vk_rendering *rendering)
{
    struct intel_depth_buffer depth = describe_depth_buffer(rendering->depth.view, VK_IMAGE_ASPECT_DEPTH_BIT);
    struct intel_depth_buffer stencil = describe_depth_buffer(rendering->stencil.view, VK_IMAGE_ASPECT_STENCIL_BIT);
    /* The depth buffer's state gives the size of both. */
    if (!rendering->depth.view && rendering->stencil.view)
        depth = (struct intel_depth_buffer){.type = stencil.type,
                                            .format = depth.format,
                                            .mocs = depth.mocs,
                                            .last_x = stencil.last_x,
                                            .last_y = stencil.last_y,
                                            .first_layer = stencil.first_layer,
                                            .last_layer = stencil.last_layer,
                                            .last_view_layer = stencil.last_view_layer,
                                            .level = stencil.level};
    intel_pack_depth_buffer(intel_reserve(cmd, INTEL_DWORDS_depth_buffer), &depth);
    uint32_t dwords[INTEL_DWORDS_depth_buffer];
    intel_pack_depth_buffer(dwords, &stencil);
    intel_emit_as(cmd, INTEL_LAYOUT_stencil_buffer, dwords);
    INTEL_EMIT(cmd, hierarchical_depth_buffer, .mocs = INTEL_MOCS_CACHED);
    intel_emit_empty(cmd, INTEL_LAYOUT_depth_clear_value);
    intel_write_nothing_read(cmd);
}

void backend_cmd_begin_rendering(struct vk_command_buffer *cmd)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    intel_select_pipeline(self, INTEL_MODE_3D);
    intel_settle(self, INTEL_OWES_FLUSH); /* earlier draws still use the old attachments */
    bind_colors(self, &cmd->rendering);
    bind_depth_and_stencil(self, &cmd->rendering);
    vk_meta_load_attachments(cmd);
}
