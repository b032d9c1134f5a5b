/* The `record` mode: the cost of recording a draw. Its objects live until the process exits. */
#include "pipebench.h"

struct scene {
    struct context context;
    VkPipeline pipelines[2];
    VkDescriptorSet sets[2];
    VkBuffer buffer;
    VkFramebuffer framebuffer;
    VkCommandPool pool;
    VkCommandBuffer commands;
};

/* Vertex + fragment, one uniform buffer, push constants and one colour target. */
static bool suits_recording(const struct recipe *recipe)
{
    const VkDescriptorSetLayoutBinding *binding = &recipe->sets[0].bindings[0];
    return !skip_reason(recipe) && recipe->stage_bits == (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT) &&
           recipe->set_count == 1 && recipe->sets[0].count == 1 && binding->binding == 0 &&
           binding->descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER && binding->descriptorCount == 1 &&
           recipe->push.size && recipe->push.size <= RECORD_PUSH_BYTES && recipe->color_count == 1 &&
           recipe->colors[0] == VK_FORMAT_R8G8B8A8_UNORM && !recipe->view_mask;
}

static VkImageView create_target(VkFormat format, VkImageUsageFlags usage, VkImageAspectFlags aspect)
{
    VkImageCreateInfo image = {TYPE(IMAGE_CREATE_INFO),
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = {EXTENT, EXTENT, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = usage};
    VkImageViewCreateInfo info = {TYPE(IMAGE_VIEW_CREATE_INFO), .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format,
                                  .subresourceRange = {aspect, 0, 1, 0, 1}};
    VkMemoryRequirements needs;
    VkImageView view;
    CHECK(vkCreateImage(gpu.device, &image, NULL, &info.image));
    vkGetImageMemoryRequirements(gpu.device, info.image, &needs);
    CHECK(vkBindImageMemory(gpu.device, info.image, allocate_memory(gpu.physical, gpu.device, needs, 0), 0));
    CHECK(vkCreateImageView(gpu.device, &info, NULL, &view));
    return view;
}

/* One zeroed buffer holds the vertices and both uniform blocks. */
static void create_scene_data(struct scene *scene)
{
    enum { BLOCK_BYTES = 16384 };
    VkBufferCreateInfo buffer = {TYPE(BUFFER_CREATE_INFO), .size = 2 * BLOCK_BYTES,
                                 .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
    VkMemoryRequirements needs;
    void *mapped;
    CHECK(vkCreateBuffer(gpu.device, &buffer, NULL, &scene->buffer));
    vkGetBufferMemoryRequirements(gpu.device, scene->buffer, &needs);
    VkDeviceMemory memory = allocate_memory(gpu.physical, gpu.device, needs,
                                            VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu.device, scene->buffer, memory, 0));
    CHECK(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    memset(mapped, 0, buffer.size);

    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 2, .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 2}};
    VkDescriptorSetAllocateInfo set = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                       .pSetLayouts = scene->context.sets};
    CHECK(vkCreateDescriptorPool(gpu.device, &pool, NULL, &set.descriptorPool));
    for (int i = 0; i < 2; i++) {
        CHECK(vkAllocateDescriptorSets(gpu.device, &set, &scene->sets[i]));
        VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .dstSet = scene->sets[i], .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                      .pBufferInfo =
                                          &(VkDescriptorBufferInfo){scene->buffer, i * BLOCK_BYTES, BLOCK_BYTES}};
        vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
    }
}

static struct scene create_scene(void)
{
    struct scene scene = {0};
    size_t found = 0;
    for (size_t i = 0; i < recipe_count && found < 2; i++) {
        struct recipe *recipe = &recipes[i];
        if (!suits_recording(recipe))
            continue;
        if (found == 0) { /* widen the layout so that both pipelines share it */
            recipe->sets[0].bindings[0].stageFlags = recipe->stage_bits;
            recipe->push = (VkPushConstantRange){recipe->stage_bits, 0, RECORD_PUSH_BYTES};
            scene.context = create_context(recipe);
        }
        fprintf(stderr, "pipeline: %s\n", recipe->name);
        CHECK(create_pipeline(recipe, &scene.context, 0, &scene.pipelines[found++], &(double){0}));
    }
    if (found < 2)
        errx(EXIT_FAILURE, "record needs two pipelines with only a uniform buffer and push constants");
    create_scene_data(&scene);

    VkImageView views[] = {
        create_target(VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_IMAGE_ASPECT_COLOR_BIT),
        create_target(DEPTH_FORMAT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_IMAGE_ASPECT_DEPTH_BIT)};
    VkFramebufferCreateInfo framebuffer = {TYPE(FRAMEBUFFER_CREATE_INFO),
                                           .renderPass = scene.context.pass,
                                           .attachmentCount = 2,
                                           .pAttachments = views,
                                           .width = EXTENT,
                                           .height = EXTENT,
                                           .layers = 1};
    CHECK(vkCreateFramebuffer(gpu.device, &framebuffer, NULL, &scene.framebuffer));
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = gpu.queue_family};
    CHECK(vkCreateCommandPool(gpu.device, &pool, NULL, &scene.pool));
    VkCommandBufferAllocateInfo commands = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = scene.pool,
                                            .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(gpu.device, &commands, &scene.commands));
    return scene;
}

/* Returns nanoseconds per draw, from vkBeginCommandBuffer through vkEndCommandBuffer. */
static double record_draws(const struct scene *scene, bool switch_pipeline, bool switch_data)
{
    LOAD(vkCmdBindPipeline); /* direct entry points keep the loader out of the loop */
    LOAD(vkCmdBindDescriptorSets);
    LOAD(vkCmdPushConstants);
    LOAD(vkCmdDraw);
    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_GRAPHICS;
    const VkShaderStageFlags stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
    VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    VkRenderPassBeginInfo pass = {TYPE(RENDER_PASS_BEGIN_INFO), .renderPass = scene->context.pass,
                                  .framebuffer = scene->framebuffer, .renderArea.extent = {EXTENT, EXTENT}};
    VkCommandBuffer commands = scene->commands;
    uint32_t constants[RECORD_PUSH_BYTES / 4] = {0};
    CHECK(vkResetCommandPool(gpu.device, scene->pool, 0));

    double start = cpu_ns();
    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindVertexBuffers(commands, 0, 1, &scene->buffer, &(VkDeviceSize){0});
    vkCmdPushConstants(commands, scene->context.layout, stages, 0, sizeof constants, constants);
    for (uint32_t i = 0; i < DRAWS; i++) {
        if (switch_pipeline || i == 0)
            vkCmdBindPipeline(commands, point, scene->pipelines[i & 1]);
        if (switch_data || i == 0) {
            constants[0] = i & 1;
            vkCmdBindDescriptorSets(commands, point, scene->context.layout, 0, 1, &scene->sets[i & 1], 0, NULL);
            vkCmdPushConstants(commands, scene->context.layout, stages, 0, 64, constants);
        }
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
    vkCmdEndRenderPass(commands);
    CHECK(vkEndCommandBuffer(commands));
    return (cpu_ns() - start) / DRAWS;
}

static void submit_and_wait(VkCommandBuffer commands)
{
    VkQueue queue;
    VkFence fence;
    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    vkGetDeviceQueue(gpu.device, gpu.queue_family, 0, &queue);
    CHECK(vkCreateFence(gpu.device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &fence));
    CHECK(vkQueueSubmit(queue, 1, &submit, fence));
    if (vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, TIMEOUT_SECONDS * 1000000000ull))
        errx(EXIT_FAILURE, "the fence did not signal");
    vkDestroyFence(gpu.device, fence, NULL);
}

int record_mode(int runs, bool submit)
{
    static const char *const names[] = {"draw", "set+push+draw", "pipeline+draw", "pipeline+set+push+draw"};
    open_device();
    struct scene scene = create_scene();
    puts("name\tcpu_ns_per_draw");
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        double best = 0;
        for (int run = 0; run < runs; run++) {
            double ns = record_draws(&scene, i & 2, i & 1);
            if (run == 0 || ns < best)
                best = ns;
        }
        if (submit)
            submit_and_wait(scene.commands);
        printf("%s\t%.1f\n", names[i], best);
    }
    return 0;
}
