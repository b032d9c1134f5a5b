/* Blits: each slice of the destination is a rendering of one triangle that samples the source. A blit that neither
 * scales nor converts is a copy. */
#include <stdlib.h>

#include "vulkan/meta/meta.h"

struct blit_pipeline {
    struct blit_pipeline *next;
    struct vk_blit_key key;
    VkPipeline handle;
};

struct vk_meta {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkSampler samplers[2]; /* by VkFilter */
    struct blit_pipeline *pipelines;
};

void vk_meta_destroy(struct vk_device *device)
{
    struct vk_meta *meta = device->meta;
    VkDevice handle = vk_device_to_handle(device);
    if (!meta)
        return;
    for (struct blit_pipeline *pipeline = meta->pipelines, *next; pipeline; pipeline = next) {
        next = pipeline->next;
        vk_DestroyPipeline(handle, pipeline->handle, NULL);
        vk_free(&device->allocator, pipeline);
    }
    for (size_t i = 0; i < ARRAY_SIZE(meta->samplers); i++)
        vk_DestroySampler(handle, meta->samplers[i], NULL);
    vk_DestroyPipelineLayout(handle, meta->layout, NULL);
    vk_DestroyDescriptorSetLayout(handle, meta->set_layout, NULL);
    vk_free(&device->allocator, meta);
}

/* Creates what is still missing, so that it can be tried again after a failure. */
static VkResult create_shared_objects(struct vk_device *device)
{
    VkDevice handle = vk_device_to_handle(device);
    if (!device->meta)
        device->meta = vk_alloc(&device->allocator, sizeof *device->meta, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    struct vk_meta *meta = device->meta;
    if (!meta)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                            VK_SHADER_STAGE_FRAGMENT_BIT};
    VkDescriptorSetLayoutCreateInfo set_info = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1,
                                                .pBindings = &binding};
    if (!meta->set_layout)
        VK_TRY(vk_CreateDescriptorSetLayout(handle, &set_info, NULL, &meta->set_layout));
    VkPushConstantRange range = {VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof(struct vk_blit_constants)};
    VkPipelineLayoutCreateInfo layout_info = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                              .pSetLayouts = &meta->set_layout, .pushConstantRangeCount = 1,
                                              .pPushConstantRanges = &range};
    if (!meta->layout)
        VK_TRY(vk_CreatePipelineLayout(handle, &layout_info, NULL, &meta->layout));

    const VkSamplerAddressMode edge = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    for (VkFilter filter = VK_FILTER_NEAREST; filter <= VK_FILTER_LINEAR; filter++) {
        VkSamplerCreateInfo info = {VK_TYPE(SAMPLER_CREATE_INFO), .magFilter = filter,  .minFilter = filter,
                                    .addressModeU = edge,         .addressModeV = edge, .addressModeW = edge};
        if (!meta->samplers[filter])
            VK_TRY(vk_CreateSampler(handle, &info, NULL, &meta->samplers[filter]));
    }
    return VK_SUCCESS;
}

static VkResult create_pipeline(struct vk_device *device, const struct vk_blit_key *key, VkPipeline *handle)
{
    bool depth = key->aspect == VK_IMAGE_ASPECT_DEPTH_BIT, stencil = key->aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
    const VkStencilOpState replace = {
        .passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = UINT8_MAX};
    const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineRenderingCreateInfo formats = {
        VK_TYPE(PIPELINE_RENDERING_CREATE_INFO),
        .colorAttachmentCount = !depth && !stencil,
        .pColorAttachmentFormats = &key->format,
        .depthAttachmentFormat = depth ? key->format : VK_FORMAT_UNDEFINED,
        .stencilAttachmentFormat = stencil ? key->format : VK_FORMAT_UNDEFINED,
    };
    const VkPipelineDepthStencilStateCreateInfo depth_stencil = {
        .depthTestEnable = depth,
        .depthWriteEnable = depth,
        .depthCompareOp = VK_COMPARE_OP_ALWAYS,
        .stencilTestEnable = stencil,
        .front = replace,
        .back = replace,
    };
    const VkPipelineColorBlendAttachmentState blend = {.colorWriteMask = bit_mask(4)};
    const VkGraphicsPipelineCreateInfo info = {
        .pNext = &formats,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){0},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){.viewportCount = 1, .scissorCount = 1},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){.lineWidth = 1},
        .pDepthStencilState = &depth_stencil,
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){.attachmentCount = 1, .pAttachments = &blend},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){.dynamicStateCount = ARRAY_SIZE(dynamic), .pDynamicStates = dynamic},
        .layout = device->meta->layout,
    };
    return vk_create_internal_pipeline(device, &info, &(struct vk_internal_shaders){vk_make_blit_shaders, key}, handle);
}

/* The caller holds the device's lock. */
static VkResult find_pipeline(struct vk_device *device, const struct vk_blit_key *key, VkPipeline *handle)
{
    VK_TRY(create_shared_objects(device));
    struct blit_pipeline **link = &device->meta->pipelines;
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next;
    if (!*link)
        *link = vk_alloc(&device->allocator, sizeof **link, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!*link)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    (*link)->key = *key;
    if (!(*link)->handle)
        VK_TRY(create_pipeline(device, key, &(*link)->handle));
    *handle = (*link)->handle;
    return VK_SUCCESS;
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
    vk_CmdSetViewport(handle, 0, 1,
                      &(VkViewport){(float)to->x, (float)to->y, (float)to->width, (float)to->height, 0, 1});
    vk_CmdSetScissor(handle, 0, 1, &area);
    vk_CmdDraw(handle, 3, 1, 0, 0);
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
                          const struct vk_image_region *from, const VkImageBlit *blit, VkFilter filter)
{
    VkCommandBuffer handle = vk_command_buffer_to_handle(cmd);
    struct vk_blit_key key = {to->image->format, to->aspect, from->image->type};
    VkPipeline pipeline;
    pthread_mutex_lock(&cmd->device->lock);
    VkResult result = find_pipeline(cmd->device, &key, &pipeline);
    pthread_mutex_unlock(&cmd->device->lock);
    VK_TRY(result);
    vk_CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);

    const VkOffset3D *dst = blit->dstOffsets, *src = blit->srcOffsets;
    VkExtent3D size = vk_image_level_extent(from->image, from->level);
    struct vk_blit_axis depth = map_axis(dst[0].z, dst[1].z, src[0].z, src[1].z, size.depth);
    struct vk_blit_constants constants = {{map_axis(dst[0].x, dst[1].x, src[0].x, src[1].x, size.width),
                                           map_axis(dst[0].y, dst[1].y, src[0].y, src[1].y, size.height)}};
    for (uint32_t i = 0; i < to->slice_count; i++) {
        constants.z = ((float)(MIN(dst[0].z, dst[1].z) + i) + 0.5f) * depth.scale + depth.offset;
        vk_CmdPushConstants(handle, VK_NULL_HANDLE, VK_SHADER_STAGE_FRAGMENT_BIT, 0, sizeof constants, &constants);
        VK_TRY(bind_source(cmd, from, from->first_slice + MIN(i, from->slice_count - 1), filter));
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
                            const struct vk_image_region *from, const VkImageBlit *blit, VkFilter filter)
{
    struct vk_bindings bindings = cmd->graphics;
    struct vk_graphics_state state = cmd->state;
    uint8_t constants[sizeof(struct vk_blit_constants)];
    memcpy(constants, cmd->push_constants, sizeof constants);

    order_with_transfers(cmd, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT);
    cmd->drawing_for_driver = true;
    vk_command_buffer_fail(cmd, draw_blit(cmd, to, from, blit, filter));
    cmd->drawing_for_driver = false;
    order_with_transfers(cmd, VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);

    cmd->graphics = bindings;
    cmd->state = state;
    memcpy(cmd->push_constants, constants, sizeof constants);
    vk_command_buffer_mark_all_dirty(cmd);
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
                blit_by_drawing(cmd, &to, &from, blit, filter);
        }
    }
}
