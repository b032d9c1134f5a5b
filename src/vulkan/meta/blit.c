/* Blits: each slice of the destination is a rendering of one triangle that samples the source. A blit that neither
 * scales nor converts is a copy, and a resolve is a blit from a multisampled source. */
#include <stdlib.h>

#include "vulkan/meta/meta.h"

struct filtering {
    VkFilter filter;
    VkResolveModeFlagBits resolve_mode; /* none for a blit */
};

static VkResult create_pipeline(struct vk_device *device, const void *data, VkPipeline *handle)
{
    const struct vk_blit_key *key = data;
    struct vk_meta_targets targets = {.formats.color_count = key->aspect == VK_IMAGE_ASPECT_COLOR_BIT,
                                      .aspects = key->aspect};
    *(targets.formats.color_count                ? &targets.formats.colors[0]
      : key->aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? &targets.formats.depth
                                                 : &targets.formats.stencil) = key->format;
    return vk_meta_create_pipeline(device, &targets, &(struct vk_internal_shaders){vk_make_blit_shaders, key}, handle);
}

/* A view of one slice, or of a whole volume to sample, that lasts as long as the commands. */
static VkResult create_view(struct vk_command_buffer *cmd, const struct vk_image_region *region, uint32_t slice,
                            VkImageUsageFlags usage, struct vk_image_view **view)
{
    const struct vk_image *image = region->image;
    bool volume = image->type == VK_IMAGE_TYPE_3D && usage == VK_IMAGE_USAGE_SAMPLED_BIT;
    VkImageViewCreateInfo info = {
        .pNext = &(VkImageViewUsageCreateInfo){VK_TYPE(IMAGE_VIEW_USAGE_CREATE_INFO), .usage = usage},
        .image = vk_image_to_handle(region->image),
        .viewType = volume                            ? VK_IMAGE_VIEW_TYPE_3D
                    : image->type == VK_IMAGE_TYPE_1D ? VK_IMAGE_VIEW_TYPE_1D
                                                      : VK_IMAGE_VIEW_TYPE_2D,
        .format = image->format,
        .subresourceRange = {region->aspect, region->level, 1, volume ? 0 : slice, 1},
    };
    *view = vk_command_buffer_alloc(cmd, BACKEND_SIZE(image_view));
    return *view ? vk_image_view_init(cmd->device, *view, &info) : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VkResult bind_source(struct vk_command_buffer *cmd, const struct vk_image_region *from, uint32_t slice,
                            VkFilter filter)
{
    const struct vk_meta *meta = cmd->device->meta;
    struct vk_image_view *view;
    VK_TRY(create_view(cmd, from, slice, VK_IMAGE_USAGE_SAMPLED_BIT, &view));
    uint64_t address;
    void *set =
        backend_cmd_alloc(cmd, vk_set_layout_from_handle(meta->set_layout)->size, VK_MEMORY_FOR_DESCRIPTORS, &address);
    if (!set)
        return cmd->result;
    backend_write_image_descriptor(cmd->device, set, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, view,
                                   vk_sampler_from_handle(meta->samplers[filter]));
    vk_bind_set_address(&cmd->graphics, 0, address);
    return VK_SUCCESS;
}

static VkResult draw_slice(struct vk_command_buffer *cmd, const struct vk_image_region *to, uint32_t slice)
{
    VkCommandBuffer handle = vk_command_buffer_to_handle(cmd);
    bool color = to->aspect == VK_IMAGE_ASPECT_COLOR_BIT;
    struct vk_attachment target = {.store = true};
    VK_TRY(create_view(cmd, to, slice,
                       color ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                       &target.view));

    struct vk_rendering *rendering = &cmd->rendering;
    VkRect2D area = {{(int32_t)to->x, (int32_t)to->y}, {to->width, to->height}};
    *rendering = (struct vk_rendering){.formats.color_count = color, .area = area, .layer_count = 1};
    *(color                                     ? &rendering->colors[0]
      : to->aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? &rendering->depth
                                                : &rendering->stencil) = target;
    vk_begin_rendering(cmd);
    vk_meta_cover(cmd, &(VkClearRect){area, 0, 1}, 0);
    vk_CmdEndRendering(handle);
    return VK_SUCCESS;
}

/* The line from a destination coordinate to a normalised source coordinate. */
static struct vk_blit_axis map_axis(int32_t to_start, int32_t to_end, int32_t from_start, int32_t from_end,
                                    uint32_t size)
{
    double scale = (double)(from_end - from_start) / (to_end - to_start);
    return (struct vk_blit_axis){(float)(scale / size), (float)((from_start - to_start * scale) / size)};
}

static VkResult draw_blit(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                          const struct vk_image_region *from, const VkImageBlit *blit, struct filtering filtering)
{
    VkCommandBuffer handle = vk_command_buffer_to_handle(cmd);
    struct vk_blit_key key = {from->image->samples, to->image->format, to->aspect, from->image->type,
                              filtering.resolve_mode};
    VK_TRY(vk_meta_bind_pipeline(cmd, create_pipeline, &key, sizeof key));

    const VkOffset3D *dst = blit->dstOffsets, *src = blit->srcOffsets;
    VkExtent3D size =
        from->image->samples > 1 ? (VkExtent3D){1, 1, 1} : vk_image_level_extent(from->image, from->level);
    struct vk_blit_axis depth = map_axis(dst[0].z, dst[1].z, src[0].z, src[1].z, size.depth);
    struct vk_blit_constants constants = {{map_axis(dst[0].x, dst[1].x, src[0].x, src[1].x, size.width),
                                           map_axis(dst[0].y, dst[1].y, src[0].y, src[1].y, size.height)}};
    for (uint32_t i = 0; i < to->slice_count; i++) {
        constants.z = ((float)(MIN(dst[0].z, dst[1].z) + i) + 0.5f) * depth.scale + depth.offset;
        vk_CmdPushConstants(handle, VK_NULL_HANDLE, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof constants, &constants);
        VK_TRY(bind_source(cmd, from, from->first_slice + MIN(i, from->slice_count - 1), filtering.filter));
        VK_TRY(draw_slice(cmd, to, to->first_slice + i));
    }
    return VK_SUCCESS;
}

/* The application's barriers name the transfer stage, and know nothing of a draw. */
static void order_with_transfers(struct vk_command_buffer *cmd, VkPipelineStageFlags2 before,
                                 VkPipelineStageFlags2 after)
{
    backend_cmd_barrier(cmd, &(struct vk_barrier){before, after, VK_ACCESS_MEMORY_WRITE_BIT,
                                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT});
}

static void blit_by_drawing(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                            const struct vk_image_region *from, const VkImageBlit *blit, struct filtering filtering)
{
    struct vk_meta_saved saved;
    order_with_transfers(cmd, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT);
    vk_meta_begin(cmd, &saved);
    vk_command_buffer_fail(cmd, draw_blit(cmd, to, from, blit, filtering));
    vk_meta_end(cmd, &saved);
    order_with_transfers(cmd, VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
}

void vk_meta_resolve(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                     const struct vk_image_region *from, VkResolveModeFlagBits mode)
{
    const VkImageBlit blit = {.srcOffsets = {{from->x, from->y, 0}, {from->x + from->width, from->y + from->height, 1}},
                              .dstOffsets = {{to->x, to->y, 0}, {to->x + to->width, to->y + to->height, 1}}};
    blit_by_drawing(cmd, to, from, &blit, (struct filtering){.resolve_mode = mode});
}

static struct vk_image_region region_between(VkImage image, const VkImageSubresourceLayers *layers,
                                             const VkOffset3D corners[2])
{
    VkOffset3D first = corners[0], second = corners[1];
    return vk_image_region(image, layers,
                           (VkOffset3D){MIN(first.x, second.x), MIN(first.y, second.y), MIN(first.z, second.z)},
                           (VkExtent3D){abs(second.x - first.x), abs(second.y - first.y), abs(second.z - first.z)});
}

static bool keeps_size_and_direction(const VkImageBlit *blit)
{
    const VkOffset3D *dst = blit->dstOffsets, *src = blit->srcOffsets;
    return dst[1].x - dst[0].x == src[1].x - src[0].x && dst[1].y - dst[0].y == src[1].y - src[0].y &&
           dst[1].z - dst[0].z == src[1].z - src[0].z;
}

void vk_CmdBlitImage(VkCommandBuffer handle, VkImage from_image, UNUSED VkImageLayout from_layout, VkImage to_image,
                     UNUSED VkImageLayout to_layout, uint32_t count, const VkImageBlit *blits, VkFilter filter)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    for (const VkImageBlit *blit = blits; count--; blit++) {
        struct vk_image_region from = region_between(from_image, &blit->srcSubresource, blit->srcOffsets);
        struct vk_image_region to = region_between(to_image, &blit->dstSubresource, blit->dstOffsets);
        if (!to.width || !to.height || !to.slice_count)
            continue;
        for_each_bit (aspect, blit->dstSubresource.aspectMask) {
            from.aspect = to.aspect = BIT(aspect);
            if (from.image->format == to.image->format && keeps_size_and_direction(blit))
                backend_cmd_copy_image(cmd, &to, &from);
            else
                blit_by_drawing(cmd, &to, &from, blit, (struct filtering){filter});
        }
    }
}
