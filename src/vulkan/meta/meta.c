/* What the API layer's own draws share: their pipelines, and putting the application's state back. */
#include "vulkan/meta/meta.h"

struct vk_meta_pipeline {
    struct vk_meta_pipeline *next;
    vk_meta_pipeline_maker *make;
    VkPipeline handle;
    char key[];
};

void vk_meta_destroy(struct vk_device *device)
{
    struct vk_meta *meta = device->meta;
    VkDevice handle = vk_device_to_handle(device);
    if (!meta)
        return;
    for (struct vk_meta_pipeline *pipeline = meta->pipelines, *next; pipeline; pipeline = next) {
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

/* The caller holds the device's lock. */
static VkResult find_pipeline(struct vk_device *device, vk_meta_pipeline_maker *make, const void *key, size_t key_size,
                              VkPipeline *handle)
{
    VK_TRY(create_shared_objects(device));
    struct vk_meta_pipeline **link = &device->meta->pipelines;
    while (*link && ((*link)->make != make || memcmp((*link)->key, key, key_size) != 0))
        link = &(*link)->next;
    if (!*link)
        *link = vk_alloc(&device->allocator, sizeof **link + key_size, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!*link)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    (*link)->make = make;
    memcpy((*link)->key, key, key_size);
    if (!(*link)->handle)
        VK_TRY(make(device, key, &(*link)->handle));
    *handle = (*link)->handle;
    return VK_SUCCESS;
}

VkResult vk_meta_bind_pipeline(struct vk_command_buffer *cmd, vk_meta_pipeline_maker *make, const void *key,
                               size_t key_size)
{
    VkPipeline pipeline;
    pthread_mutex_lock(&cmd->device->lock);
    VkResult result = find_pipeline(cmd->device, make, key, key_size, &pipeline);
    pthread_mutex_unlock(&cmd->device->lock);
    if (result == VK_SUCCESS)
        vk_CmdBindPipeline(vk_command_buffer_to_handle(cmd), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    return result;
}

VkResult vk_meta_create_pipeline(struct vk_device *device, const struct vk_meta_targets *targets,
                                 const struct vk_internal_shaders *shaders, VkPipeline *handle)
{
    const struct vk_attachment_formats *formats = &targets->formats;
    const bool depth = targets->aspects & VK_IMAGE_ASPECT_DEPTH_BIT;
    const VkStencilOpState replace = {
        .passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = UINT8_MAX};
    const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                      VK_DYNAMIC_STATE_STENCIL_REFERENCE};
    const VkPipelineRenderingCreateInfo rendering = {
        VK_TYPE(PIPELINE_RENDERING_CREATE_INFO),      .viewMask = formats->view_mask,
        .colorAttachmentCount = formats->color_count, .pColorAttachmentFormats = formats->colors,
        .depthAttachmentFormat = formats->depth,      .stencilAttachmentFormat = formats->stencil,
    };
    const VkPipelineDepthStencilStateCreateInfo depth_stencil = {
        .depthTestEnable = depth,
        .depthWriteEnable = depth,
        .depthCompareOp = VK_COMPARE_OP_ALWAYS,
        .stencilTestEnable = (targets->aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0,
        .front = replace,
        .back = replace,
    };
    VkPipelineColorBlendAttachmentState blends[VK_MAX_COLOR_ATTACHMENTS] = {0};
    blends[targets->color].colorWriteMask = targets->aspects & VK_IMAGE_ASPECT_COLOR_BIT ? bit_mask(4) : 0;
    const VkGraphicsPipelineCreateInfo info = {
        .pNext = &rendering,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){0},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){.viewportCount = 1, .scissorCount = 1},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){.lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){.rasterizationSamples = MAX(targets->samples, 1)},
        .pDepthStencilState = &depth_stencil,
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){.attachmentCount = formats->color_count, .pAttachments = blends},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){.dynamicStateCount = ARRAY_SIZE(dynamic), .pDynamicStates = dynamic},
        .layout = device->meta->layout,
    };
    return vk_create_internal_pipeline(device, &info, shaders, handle);
}

void vk_meta_cover(struct vk_command_buffer *cmd, const VkClearRect *rect, float depth)
{
    VkCommandBuffer handle = vk_command_buffer_to_handle(cmd);
    const VkRect2D *area = &rect->rect;
    vk_CmdSetViewport(handle, 0, 1,
                      &(VkViewport){(float)area->offset.x, (float)area->offset.y, (float)area->extent.width,
                                    (float)area->extent.height, depth, depth + (float)(depth == 0)});
    vk_CmdSetScissor(handle, 0, 1, area);
    vk_CmdDraw(handle, 3, rect->layerCount, 0, rect->baseArrayLayer);
}

void vk_meta_begin(struct vk_command_buffer *cmd, struct vk_meta_saved *saved)
{
    saved->bindings = cmd->graphics;
    saved->state = cmd->state;
    memcpy(saved->constants, cmd->push_constants, sizeof saved->constants);
    cmd->drawing_for_driver = true;
}

void vk_meta_end(struct vk_command_buffer *cmd, const struct vk_meta_saved *saved)
{
    cmd->drawing_for_driver = false;
    cmd->graphics = saved->bindings;
    cmd->state = saved->state;
    memcpy(cmd->push_constants, saved->constants, sizeof saved->constants);
    vk_command_buffer_mark_all_dirty(cmd);
}
