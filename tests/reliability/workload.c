#include "workload.h"

#include "workload.glsl.h"

#define TRY(call)                \
    do {                         \
        VkResult tried = (call); \
        if (tried != VK_SUCCESS) \
            return tried;        \
    } while (0)

enum { SIDE = 8, PIXELS = SIDE * SIDE, FIRST_PIXEL = 64, SAMPLES = VK_SAMPLE_COUNT_4_BIT };

static const VkFormat FORMAT = VK_FORMAT_R8G8B8A8_UNORM;
static const VkImageLayout GENERAL = VK_IMAGE_LAYOUT_GENERAL;
static const VkImageAspectFlags COLOR = VK_IMAGE_ASPECT_COLOR_BIT;

static VkResult create_device(struct workload_device *device)
{
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {VK_TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(device->physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &mesh});
    mesh = (VkPhysicalDeviceMeshShaderFeaturesEXT){mesh.sType, NULL, mesh.taskShader, mesh.taskShader};
    VkDeviceQueueCreateInfo queue = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    VkDeviceCreateInfo info = {VK_TYPE(DEVICE_CREATE_INFO),
                               &mesh,
                               0,
                               1,
                               &queue,
                               .enabledExtensionCount = mesh.taskShader,
                               (const char *[]){VK_EXT_MESH_SHADER_EXTENSION_NAME}};
    TRY(vkCreateDevice(device->physical, &info, device->allocator, &device->handle));
    vkGetDeviceQueue(device->handle, 0, 0, &device->queue);
    device->draw_meshes = (PFN_vkCmdDrawMeshTasksEXT)vkGetDeviceProcAddr(device->handle, "vkCmdDrawMeshTasksEXT");
    VkPipelineCacheCreateInfo cache = {VK_TYPE(PIPELINE_CACHE_CREATE_INFO)};
    return vkCreatePipelineCache(device->handle, &cache, NULL, &device->cache);
}

VkResult workload_open(struct workload_device *device)
{
    pthread_mutex_init(&device->queue_lock, NULL);
    VkApplicationInfo application = {VK_TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    TRY(vkCreateInstance(&info, device->allocator, &device->instance));
    TRY(vkEnumeratePhysicalDevices(device->instance, &(uint32_t){1}, &device->physical));
    return create_device(device);
}

void workload_close(struct workload_device *device)
{
    if (device->handle) {
        vkDestroyPipelineCache(device->handle, device->cache, NULL);
        vkDestroyDevice(device->handle, device->allocator);
    }
    vkDestroyInstance(device->instance, device->allocator);
    pthread_mutex_destroy(&device->queue_lock);
    *device = (struct workload_device){device->allocator};
}

static VkResult allocate(const struct workload *work, VkMemoryRequirements needs, VkMemoryPropertyFlags flags,
                         VkDeviceMemory *memory)
{
    VkPhysicalDeviceMemoryProperties heaps;
    vkGetPhysicalDeviceMemoryProperties(work->device->physical, &heaps);
    VkMemoryAllocateInfo info = {VK_TYPE(MEMORY_ALLOCATE_INFO), NULL, needs.size};
    while (!(needs.memoryTypeBits & BIT(info.memoryTypeIndex)) ||
           (heaps.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags)
        info.memoryTypeIndex++;
    return vkAllocateMemory(work->device->handle, &info, NULL, memory);
}

static VkResult create_buffer(struct workload *work)
{
    VkDevice device = work->device->handle;
    VkBufferCreateInfo info = {VK_TYPE(BUFFER_CREATE_INFO), .size = (FIRST_PIXEL + PIXELS) * sizeof(uint32_t),
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    TRY(vkCreateBuffer(device, &info, NULL, &work->buffer));
    VkMemoryRequirements needs;
    VkDeviceMemory *memory = &work->memory[WORKLOAD_IMAGE_COUNT];
    vkGetBufferMemoryRequirements(device, work->buffer, &needs);
    TRY(allocate(work, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, memory));
    TRY(vkBindBufferMemory(device, work->buffer, *memory, 0));
    return vkMapMemory(device, *memory, 0, VK_WHOLE_SIZE, 0, (void **)&work->words);
}

static VkResult create_image(struct workload *work, unsigned index)
{
    VkDevice device = work->device->handle;
    uint32_t levels = index == WORKLOAD_TEXTURE ? 2 : 1;
    VkImageCreateInfo info = {
        VK_TYPE(IMAGE_CREATE_INFO),
        .imageType = VK_IMAGE_TYPE_2D,
        .format = FORMAT,
        .extent = {SIDE, SIDE, 1},
        .mipLevels = levels,
        .arrayLayers = 1,
        .samples = index == WORKLOAD_SAMPLES ? SAMPLES : 1,
        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                 (index == WORKLOAD_TEXTURE ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT),
    };
    TRY(vkCreateImage(device, &info, NULL, &work->images[index]));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, work->images[index], &needs);
    TRY(allocate(work, needs, 0, &work->memory[index]));
    TRY(vkBindImageMemory(device, work->images[index], work->memory[index], 0));
    VkImageViewCreateInfo view = {VK_TYPE(IMAGE_VIEW_CREATE_INFO), .image = work->images[index], VK_IMAGE_VIEW_TYPE_2D,
                                  FORMAT, .subresourceRange = {COLOR, 0, levels, 0, 1}};
    return vkCreateImageView(device, &view, NULL, &work->views[index]);
}

static VkResult create_descriptors(struct workload *work)
{
    VkDevice device = work->device->handle;
    const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                           texture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    TRY(vkCreateSampler(device, &(VkSamplerCreateInfo){VK_TYPE(SAMPLER_CREATE_INFO), .maxLod = 1}, NULL,
                        &work->sampler));
    const VkDescriptorSetLayoutBinding bindings[] = {{0, storage, 1, VK_SHADER_STAGE_ALL},
                                                     {1, texture, 1, VK_SHADER_STAGE_ALL}};
    VkDescriptorSetLayoutCreateInfo set_layout = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, 0, 2, bindings};
    TRY(vkCreateDescriptorSetLayout(device, &set_layout, NULL, &work->set_layout));
    const VkDescriptorPoolSize sizes[] = {{storage, 1}, {texture, 1}};
    VkDescriptorPoolCreateInfo pool = {VK_TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, 1, 2, sizes};
    TRY(vkCreateDescriptorPool(device, &pool, NULL, &work->descriptor_pool));
    VkDescriptorSetAllocateInfo set = {VK_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, work->descriptor_pool, 1,
                                       &work->set_layout};
    TRY(vkAllocateDescriptorSets(device, &set, &work->set));
    VkDescriptorBufferInfo buffer = {work->buffer, 0, sizeof(uint32_t)};
    VkDescriptorImageInfo image = {work->sampler, work->views[WORKLOAD_TEXTURE], GENERAL};
    const VkWriteDescriptorSet writes[] = {
        {VK_TYPE(WRITE_DESCRIPTOR_SET), NULL, work->set, 0, 0, 1, storage, NULL, &buffer},
        {VK_TYPE(WRITE_DESCRIPTOR_SET), NULL, work->set, 1, 0, 1, texture, &image},
    };
    vkUpdateDescriptorSets(device, 2, writes, 0, NULL);
    VkPipelineLayoutCreateInfo layout = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, 1, &work->set_layout};
    return vkCreatePipelineLayout(device, &layout, NULL, &work->layout);
}

static VkResult create_render_pass(struct workload *work)
{
    const VkAttachmentDescription attachments[] = {
        {0, FORMAT, (VkSampleCountFlagBits)SAMPLES, VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = GENERAL},
        {0, FORMAT, 1, VK_ATTACHMENT_LOAD_OP_DONT_CARE, .finalLayout = GENERAL},
    };
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1, &(VkAttachmentReference){0, GENERAL}, &(VkAttachmentReference){1, GENERAL}};
    VkRenderPassCreateInfo info = {VK_TYPE(RENDER_PASS_CREATE_INFO), NULL, 0, 2, attachments, 1, &subpass};
    TRY(vkCreateRenderPass(work->device->handle, &info, NULL, &work->render_pass));
    VkFramebufferCreateInfo framebuffer = {
        VK_TYPE(FRAMEBUFFER_CREATE_INFO), NULL, 0, work->render_pass, 2, &work->views[WORKLOAD_SAMPLES], SIDE, SIDE, 1};
    return vkCreateFramebuffer(work->device->handle, &framebuffer, NULL, &work->framebuffer);
}

VkResult workload_create(struct workload *work)
{
    VkDevice device = work->device->handle;
    TRY(create_buffer(work));
    for (unsigned i = 0; i < WORKLOAD_IMAGE_COUNT; i++)
        TRY(create_image(work, i));
    TRY(create_descriptors(work));
    TRY(create_render_pass(work));
    VkQueryPoolCreateInfo queries = {VK_TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_OCCLUSION, 1};
    TRY(vkCreateQueryPool(device, &queries, NULL, &work->queries));
    TRY(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){VK_TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &work->pool));
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, work->pool,
                                        .commandBufferCount = 1};
    TRY(vkAllocateCommandBuffers(device, &info, &work->commands));
    info.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    TRY(vkAllocateCommandBuffers(device, &info, &work->secondary));
    return vkCreateFence(device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO)}, NULL, &work->fence);
}

void workload_destroy(struct workload *work)
{
    VkDevice device = work->device->handle;
    vkDestroyFence(device, work->fence, NULL);
    vkDestroyCommandPool(device, work->pool, NULL);
    vkDestroyQueryPool(device, work->queries, NULL);
    vkDestroyFramebuffer(device, work->framebuffer, NULL);
    vkDestroyRenderPass(device, work->render_pass, NULL);
    vkDestroyPipelineLayout(device, work->layout, NULL);
    vkDestroyDescriptorPool(device, work->descriptor_pool, NULL);
    vkDestroyDescriptorSetLayout(device, work->set_layout, NULL);
    vkDestroySampler(device, work->sampler, NULL);
    for (unsigned i = 0; i < WORKLOAD_IMAGE_COUNT; i++) {
        vkDestroyImageView(device, work->views[i], NULL);
        vkDestroyImage(device, work->images[i], NULL);
    }
    vkDestroyBuffer(device, work->buffer, NULL);
    for (unsigned i = 0; i < ARRAY_SIZE(work->memory); i++)
        vkFreeMemory(device, work->memory[i], NULL);
}

static VkResult create_graphics(const struct workload *work, const VkPipelineShaderStageCreateInfo *stages,
                                uint32_t count, VkPipeline *pipeline)
{
    const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkPipelineVertexInputStateCreateInfo input = {VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
    VkPipelineInputAssemblyStateCreateInfo assembly = {VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                       .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewport = {VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1,
                                                  .scissorCount = 1};
    VkPipelineRasterizationStateCreateInfo raster = {VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {VK_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                    .rasterizationSamples = (VkSampleCountFlagBits)SAMPLES};
    VkPipelineColorBlendStateCreateInfo blend = {VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                                                 &(VkPipelineColorBlendAttachmentState){.colorWriteMask = bit_mask(4)}};
    VkPipelineDynamicStateCreateInfo dynamics = {VK_TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL, 0, 2, dynamic};
    VkGraphicsPipelineCreateInfo info = {
        VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        .stageCount = count,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &raster,
        .pMultisampleState = &samples,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamics,
        .layout = work->layout,
        .renderPass = work->render_pass,
    };
    return vkCreateGraphicsPipelines(work->device->handle, work->device->cache, 1, &info, NULL, pipeline);
}

/* The fragment shader stands between the two sets of stages that it serves. */
static const struct gpu_shader *const shaders[] = {&store_comp, &cover_vert, &cover_frag, &cover_task, &cover_mesh};

static VkResult compile(const struct workload *work, struct workload_pipelines *pipelines,
                        VkPipelineShaderStageCreateInfo stages[ARRAY_SIZE(shaders)])
{
    VkDevice device = work->device->handle;
    VkSpecializationInfo number = {1, &(VkSpecializationMapEntry){0, 0, sizeof(uint32_t)}, sizeof(uint32_t),
                                   &pipelines->number};
    for (unsigned i = 0; i < ARRAY_SIZE(shaders); i++) {
        stages[i] = (VkPipelineShaderStageCreateInfo){VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                      .stage = shaders[i]->stage, .pName = "main", &number};
        VkShaderModuleCreateInfo module = {VK_TYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, shaders[i]->size,
                                           shaders[i]->words};
        TRY(vkCreateShaderModule(device, &module, NULL, &stages[i].module));
    }
    VkComputePipelineCreateInfo compute = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), NULL, 0, stages[0], work->layout};
    TRY(vkCreateComputePipelines(device, work->device->cache, 1, &compute, NULL,
                                 &pipelines->handles[WORKLOAD_COMPUTE]));
    TRY(create_graphics(work, &stages[1], 2, &pipelines->handles[WORKLOAD_VERTICES]));
    return work->device->draw_meshes ? create_graphics(work, &stages[2], 3, &pipelines->handles[WORKLOAD_MESHES])
                                     : VK_SUCCESS;
}

VkResult workload_create_pipelines(const struct workload *work, struct workload_pipelines *pipelines)
{
    VkPipelineShaderStageCreateInfo stages[ARRAY_SIZE(shaders)] = {0};
    VkResult result = compile(work, pipelines, stages);
    for (unsigned i = 0; i < ARRAY_SIZE(shaders); i++)
        vkDestroyShaderModule(work->device->handle, stages[i].module, NULL);
    return result;
}

void workload_destroy_pipelines(const struct workload *work, struct workload_pipelines *pipelines)
{
    for (unsigned i = 0; i < WORKLOAD_PIPELINE_COUNT; i++)
        vkDestroyPipeline(work->device->handle, pipelines->handles[i], NULL);
}

static void record_barrier(VkCommandBuffer commands)
{
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkMemoryBarrier barrier = {VK_TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static void record_texture(VkCommandBuffer commands, VkImage image)
{
    VkImageMemoryBarrier first_use = {VK_TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                      .newLayout = GENERAL, .image = image, .subresourceRange = {COLOR, 0, 2, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                         NULL, 1, &first_use);
    vkCmdClearColorImage(commands, image, GENERAL, &(VkClearColorValue){{1, 1, 1, 1}}, 1,
                         &(VkImageSubresourceRange){COLOR, 0, 1, 0, 1});
    record_barrier(commands);
    VkImageBlit blit = {{COLOR, 0, 0, 1}, {{0}, {SIDE, SIDE, 1}}, {COLOR, 1, 0, 1}, {{0}, {SIDE / 2, SIDE / 2, 1}}};
    vkCmdBlitImage(commands, image, GENERAL, image, GENERAL, 1, &blit, VK_FILTER_LINEAR);
}

/* With meshes, each kind of draw makes half of the picture. */
static VkResult record_draws(const struct workload *work, const struct workload_pipelines *pipelines)
{
    const VkPipelineBindPoint graphics = VK_PIPELINE_BIND_POINT_GRAPHICS;
    VkCommandBuffer commands = work->secondary;
    VkCommandBufferInheritanceInfo inside = {VK_TYPE(COMMAND_BUFFER_INHERITANCE_INFO), NULL, work->render_pass};
    VkCommandBufferBeginInfo info = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                     VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inside};
    TRY(vkBeginCommandBuffer(commands, &info));
    uint32_t width = work->device->draw_meshes ? SIDE / 2 : SIDE;
    vkCmdBindDescriptorSets(commands, graphics, work->layout, 0, 1, &work->set, 0, NULL);
    vkCmdSetViewport(commands, 0, 1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1});
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){{0}, {width, SIDE}});
    vkCmdBindPipeline(commands, graphics, pipelines->handles[WORKLOAD_VERTICES]);
    vkCmdBeginQuery(commands, work->queries, 0, 0);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndQuery(commands, work->queries, 0);
    if (work->device->draw_meshes) {
        vkCmdSetScissor(commands, 0, 1, &(VkRect2D){{SIDE / 2}, {width, SIDE}});
        vkCmdBindPipeline(commands, graphics, pipelines->handles[WORKLOAD_MESHES]);
        work->device->draw_meshes(commands, 1, 1, 1);
    }
    return vkEndCommandBuffer(commands);
}

static VkResult record_frame(const struct workload *work, const struct workload_pipelines *pipelines)
{
    VkCommandBuffer commands = work->commands;
    TRY(vkResetCommandPool(work->device->handle, work->pool, 0));
    TRY(record_draws(work, pipelines));
    TRY(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdResetQueryPool(commands, work->queries, 0, 1);
    record_texture(commands, work->images[WORKLOAD_TEXTURE]);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines->handles[WORKLOAD_COMPUTE]);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, work->layout, 0, 1, &work->set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    record_barrier(commands);

    VkRenderPassBeginInfo pass = {
        VK_TYPE(RENDER_PASS_BEGIN_INFO),     NULL, work->render_pass, work->framebuffer, {{0, 0}, {SIDE, SIDE}}, 1,
        &(VkClearValue){.color.uint32 = {0}}};
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(commands, 1, &work->secondary);
    vkCmdEndRenderPass(commands);
    record_barrier(commands);
    VkBufferImageCopy copy = {FIRST_PIXEL * sizeof(uint32_t), .imageSubresource = {COLOR, 0, 0, 1},
                              .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyImageToBuffer(commands, work->images[WORKLOAD_TARGET], GENERAL, work->buffer, 1, &copy);
    record_barrier(commands);
    return vkEndCommandBuffer(commands);
}

VkResult workload_run_frame(struct workload *work, const struct workload_pipelines *pipelines)
{
    struct workload_device *device = work->device;
    memset(work->words, 0, (FIRST_PIXEL + PIXELS) * sizeof(uint32_t));
    TRY(record_frame(work, pipelines));
    TRY(vkResetFences(device->handle, 1, &work->fence));
    VkSubmitInfo submit = {VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, &work->commands};
    pthread_mutex_lock(&device->queue_lock);
    VkResult result = vkQueueSubmit(device->queue, 1, &submit, work->fence);
    pthread_mutex_unlock(&device->queue_lock);
    TRY(result);
    TRY(vkWaitForFences(device->handle, 1, &work->fence, true, UINT64_MAX));

    uint32_t samples = 0;
    TRY(vkGetQueryPoolResults(device->handle, work->queries, 0, 1, sizeof samples, &samples, sizeof samples, 0));
    for (unsigned i = 0; i < PIXELS; i++) {
        if (!samples || work->words[FIRST_PIXEL + i] != 2 * pipelines->number)
            return WORKLOAD_WRONG_PIXEL;
    }
    return VK_SUCCESS;
}

VkResult workload_run_once(struct workload_device *device, uint32_t number)
{
    struct workload work = {device};
    struct workload_pipelines pipelines = {number};
    VkResult result = workload_create(&work);
    if (result == VK_SUCCESS)
        result = workload_create_pipelines(&work, &pipelines);
    if (result == VK_SUCCESS)
        result = workload_run_frame(&work, &pipelines);
    workload_destroy_pipelines(&work, &pipelines);
    workload_destroy(&work);
    return result;
}
