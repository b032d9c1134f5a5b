/* Descriptor sets, pipelines, dispatches and rendering. */
#include "gpu.h"

enum { INLINE_BYTES = 256 };

static VkDescriptorSetLayout create_set_layout(const struct gpu_descriptor *descriptors, uint32_t count,
                                               uint32_t *variable_count)
{
    VkDescriptorSetLayoutBinding *bindings = gpu_scratch((count + 1) * sizeof *bindings);
    VkDescriptorSetLayoutCreateInfo info = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .pBindings = bindings};
    for (uint32_t i = 0; i < count; i++) {
        bool input = descriptors[i].type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
        if (!i || descriptors[i].binding != descriptors[i - 1].binding) {
            bindings[info.bindingCount++] =
                (VkDescriptorSetLayoutBinding){descriptors[i].binding, descriptors[i].type, 0,
                                               input ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_ALL};
        }
        bindings[info.bindingCount - 1].descriptorCount += descriptors[i].data ? descriptors[i].range : 1;
    }
    VkDescriptorBindingFlags *flags = gpu_scratch((count + 1) * sizeof *flags);
    VkDescriptorSetLayoutBindingFlagsCreateInfo variable = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO),
                                                            NULL, info.bindingCount, flags};
    if (count && descriptors[count - 1].spare) {
        *variable_count = bindings[info.bindingCount - 1].descriptorCount;
        bindings[info.bindingCount - 1].descriptorCount += descriptors[count - 1].spare;
        flags[info.bindingCount - 1] = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
        info.pNext = &variable;
    }
    VkDescriptorSetLayout layout;
    assert_vk(vkCreateDescriptorSetLayout(gpu.device, &info, NULL, &layout));
    gpu_own(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, layout);
    return layout;
}

static VkDescriptorSet allocate_set(VkDescriptorSetLayout layout, uint32_t count, uint32_t variable_count)
{
    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 2] = {
        {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, INLINE_BYTES}};
    for (uint32_t type = 0; type <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT; type++)
        sizes[type + 1] = (VkDescriptorPoolSize){type, count + 1};
    VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {VK_TYPE(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO),
                                                           NULL, 1};
    VkDescriptorPoolCreateInfo pool = {VK_TYPE(DESCRIPTOR_POOL_CREATE_INFO), &blocks, .maxSets = 1, ARRAY_SIZE(sizes),
                                       sizes};
    VkDescriptorSetVariableDescriptorCountAllocateInfo variable = {
        VK_TYPE(DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO), NULL, 1, &variable_count};
    VkDescriptorSetAllocateInfo info = {VK_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), variable_count ? &variable : NULL,
                                        .descriptorSetCount = 1, &layout};
    assert_vk(vkCreateDescriptorPool(gpu.device, &pool, NULL, &info.descriptorPool));
    gpu_own(VK_OBJECT_TYPE_DESCRIPTOR_POOL, info.descriptorPool);
    VkDescriptorSet set;
    assert_vk(vkAllocateDescriptorSets(gpu.device, &info, &set));
    return set;
}

struct gpu_set gpu_create_set(const struct gpu_descriptor *descriptors, uint32_t count)
{
    uint32_t variable_count = 0;
    VkDescriptorSetLayout set_layout = create_set_layout(descriptors, count, &variable_count);
    struct gpu_set set = {allocate_set(set_layout, count, variable_count)};
    for (uint32_t i = 0, element = 0; i < count; i++) {
        const struct gpu_descriptor *descriptor = &descriptors[i];
        element = i && descriptor->binding == descriptors[i - 1].binding ? element + 1 : 0;
        VkDescriptorImageInfo image = {descriptor->sampler, descriptor->view, VK_IMAGE_LAYOUT_GENERAL};
        VkDescriptorBufferInfo buffer = {descriptor->buffer, descriptor->offset,
                                         descriptor->range ? descriptor->range : VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {VK_TYPE(WRITE_DESCRIPTOR_SET),
                                      NULL,
                                      set.handle,
                                      descriptor->binding,
                                      element,
                                      1,
                                      descriptor->type,
                                      &image,
                                      &buffer,
                                      &descriptor->texels};
        VkWriteDescriptorSetInlineUniformBlock block = {VK_TYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK), NULL,
                                                        descriptor->range, descriptor->data};
        if (descriptor->data) {
            write.pNext = &block;
            write.descriptorCount = descriptor->range;
        }
        vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
    }

    VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, GPU_PUSH_SIZE};
    VkPipelineLayoutCreateInfo info = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, &set_layout, 1,
                                       &push};
    assert_vk(vkCreatePipelineLayout(gpu.device, &info, NULL, &set.layout));
    gpu_own(VK_OBJECT_TYPE_PIPELINE_LAYOUT, set.layout);
    return set;
}

VkPipelineShaderStageCreateInfo gpu_stage(const struct gpu_shader *shader, const uint32_t *constants, uint32_t count)
{
    VkPipelineShaderStageCreateInfo stage = {VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = shader->stage,
                                             .pName = "main"};
    VkShaderModuleCreateInfo info = {VK_TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = shader->size, shader->words};
    assert_vk(vkCreateShaderModule(gpu.device, &info, NULL, &stage.module));
    gpu_own(VK_OBJECT_TYPE_SHADER_MODULE, stage.module);
    if (!count)
        return stage;

    VkSpecializationMapEntry *entries = gpu_scratch(count * sizeof *entries);
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof *constants, sizeof *constants};
    VkSpecializationInfo *specialization = gpu_scratch(sizeof *specialization);
    *specialization = (VkSpecializationInfo){count, entries, count * sizeof *constants, constants};
    stage.pSpecializationInfo = specialization;
    return stage;
}

VkPipeline gpu_create_compute_pipeline(VkPipelineLayout layout, VkPipelineShaderStageCreateInfo stage)
{
    VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = stage, .layout = layout};
    VkPipeline pipeline;
    assert_vk(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    return pipeline;
}

#define OR_ELSE(pointer, ...) ((pointer) = (pointer) ? (pointer) : &(__typeof__(*(pointer))){__VA_ARGS__})

VkPipeline gpu_create_graphics_pipeline(VkGraphicsPipelineCreateInfo info, VkFormat target)
{
    const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = bit_mask(4)};
    VkPipelineRenderingCreateInfo rendering = {VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = 1,
                                               &target};
    info.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
    info.pNext = info.pNext || info.renderPass ? info.pNext : &rendering;
    OR_ELSE(info.pVertexInputState, VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO));
    OR_ELSE(info.pInputAssemblyState, VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
            .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    OR_ELSE(info.pViewportState, VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, .scissorCount = 1);
    OR_ELSE(info.pRasterizationState, VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1);
    OR_ELSE(info.pMultisampleState, VK_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
            .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT);
    OR_ELSE(info.pDepthStencilState, VK_TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO));
    OR_ELSE(info.pColorBlendState, VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1, &opaque);
    OR_ELSE(info.pDynamicState, VK_TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), .dynamicStateCount = ARRAY_SIZE(dynamic),
            dynamic);
    VkPipeline pipeline;
    assert_vk(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    return pipeline;
}

void gpu_run(const struct gpu_dispatch *dispatch)
{
    struct gpu_set set = gpu_create_set(dispatch->descriptors, dispatch->descriptor_count);
    VkPipeline pipeline = gpu_create_compute_pipeline(
        set.layout, gpu_stage(dispatch->shader, dispatch->constants, dispatch->constant_count));
    VkCommandBuffer commands = gpu_commands();
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    if (dispatch->push_size)
        vkCmdPushConstants(commands, set.layout, VK_SHADER_STAGE_ALL, 0, dispatch->push_size, dispatch->push);
    vkCmdDispatch(commands, MAX(dispatch->groups[0], 1), MAX(dispatch->groups[1], 1), MAX(dispatch->groups[2], 1));
    gpu_finish();
}

void gpu_begin_rendering(const struct gpu_image *target)
{
    VkRect2D area = {.extent = {target->info.extent.width, target->info.extent.height}};
    VkRenderingAttachmentInfo color = {
        VK_TYPE(RENDERING_ATTACHMENT_INFO),
        .imageView = gpu_create_view(target, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D}),
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
    };
    VkRenderingInfo info = {VK_TYPE(RENDERING_INFO), .renderArea = area, .layerCount = 1, .colorAttachmentCount = 1,
                            &color};
    vkCmdBeginRendering(gpu_commands(), &info);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, area.extent.width, area.extent.height, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &area);
}
