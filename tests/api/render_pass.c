/* Render passes and suspended renderings: load operations, subpasses, resolves, multiview and secondaries. */
#include "canvas.h"
#include "render_pass.glsl.h"

enum { MAX_ATTACHMENTS = 2, CLEARED = 0x00ff00ff, PAINTED = 0x44332211, REVERSED = 0x11223344 };
static const VkImageLayout GENERAL = VK_IMAGE_LAYOUT_GENERAL;
static const VkClearValue clear_values[MAX_ATTACHMENTS] = {{{{1, 0, 1, 0}}}, {{{1, 0, 1, 0}}}};
static const VkAttachmentReference attachment_0 = {0, GENERAL}, attachment_1 = {1, GENERAL};

struct pass {
    VkRenderPass handle;
    VkFramebuffer framebuffer;
    VkImageView views[MAX_ATTACHMENTS];
};

/* Every attachment is cleared and stored, and each subpass depends on the one before it. */
static struct pass create_pass(const struct gpu_image *images, uint32_t image_count,
                               const VkSubpassDescription *subpasses, uint32_t subpass_count, const void *chain)
{
    struct pass pass;
    VkAttachmentDescription attachments[MAX_ATTACHMENTS];
    for (uint32_t i = 0; i < image_count; i++) {
        VkImageViewType type = images[i].info.arrayLayers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
        pass.views[i] = gpu_create_view(&images[i], (VkImageViewCreateInfo){.viewType = type});
        attachments[i] = (VkAttachmentDescription){0,
                                                   CANVAS_FORMAT,
                                                   images[i].info.samples,
                                                   VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                   .initialLayout = GENERAL,
                                                   .finalLayout = GENERAL};
    }
    VkSubpassDependency dependency = {0,
                                      1,
                                      VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                      VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                      VK_ACCESS_MEMORY_WRITE_BIT,
                                      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VkRenderPassCreateInfo info = {VK_TYPE(RENDER_PASS_CREATE_INFO),
                                   chain,
                                   0,
                                   image_count,
                                   attachments,
                                   subpass_count,
                                   subpasses,
                                   subpass_count - 1,
                                   &dependency};
    assert_vk(vkCreateRenderPass(gpu.device, &info, NULL, &pass.handle));
    gpu_own(VK_OBJECT_TYPE_RENDER_PASS, pass.handle);
    VkFramebufferCreateInfo framebuffer = {
        VK_TYPE(FRAMEBUFFER_CREATE_INFO), NULL, 0, pass.handle, image_count, pass.views, CANVAS_SIZE, CANVAS_SIZE, 1};
    assert_vk(vkCreateFramebuffer(gpu.device, &framebuffer, NULL, &pass.framebuffer));
    gpu_own(VK_OBJECT_TYPE_FRAMEBUFFER, pass.framebuffer);
    return pass;
}

static void begin_pass(const struct pass *pass, VkSubpassContents contents)
{
    VkRenderPassBeginInfo info = {VK_TYPE(RENDER_PASS_BEGIN_INFO),
                                  NULL,
                                  pass->handle,
                                  pass->framebuffer,
                                  WHOLE_CANVAS,
                                  MAX_ATTACHMENTS,
                                  clear_values};
    vkCmdBeginRenderPass(gpu_commands(), &info, contents);
}

struct drawing {
    VkRect2D area;
    VkRenderPass pass;
    uint32_t subpass;
    VkImageView input; /* if given, it is drawn with its channels reversed, instead of PAINTED */
    VkSampleCountFlagBits samples;
    VkSampleMask sample_mask;
};

static void draw(VkCommandBuffer commands, struct drawing drawing)
{
    struct gpu_descriptor input = {0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .view = drawing.input};
    struct gpu_set set = gpu_create_set(&input, drawing.input != NULL);
    VkPipelineShaderStageCreateInfo stages[] = {gpu_stage(&cover_vert, NULL, 0),
                                                gpu_stage(drawing.input ? &reverse_frag : &plain_frag, NULL, 0)};
    VkPipelineMultisampleStateCreateInfo multisample = {VK_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                        .rasterizationSamples = drawing.samples,
                                                        .pSampleMask = &drawing.sample_mask};
    VkGraphicsPipelineCreateInfo info = {.stageCount = 2,
                                         .pStages = stages,
                                         .pMultisampleState = drawing.samples ? &multisample : NULL,
                                         .layout = set.layout,
                                         .renderPass = drawing.pass,
                                         .subpass = drawing.subpass};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, gpu_create_graphics_pipeline(info, CANVAS_FORMAT));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdPushConstants(commands, set.layout, VK_SHADER_STAGE_ALL, 0, 4, &(uint32_t){PAINTED});
    vkCmdSetViewport(commands, 0, 1, &CANVAS_VIEWPORT);
    vkCmdSetScissor(commands, 0, 1, &drawing.area);
    vkCmdDraw(commands, 3, 1, 0, 0);
}

#define DRAWS_TO(attachment) .colorAttachmentCount = 1, .pColorAttachments = &(attachment)

static void second_subpass_reads_the_first(UNUSED void **state)
{
    struct gpu_image images[] = {create_canvas(1, 1), create_canvas(1, 1)};
    VkSubpassDescription subpasses[] = {
        {DRAWS_TO(attachment_0)},
        {.inputAttachmentCount = 1, .pInputAttachments = &attachment_0, DRAWS_TO(attachment_1)}};
    struct pass pass = create_pass(images, 2, subpasses, 2, NULL);
    begin_pass(&pass, VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){LEFT_HALF, pass.handle});
    vkCmdNextSubpass(gpu_commands(), VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){WHOLE_CANVAS, pass.handle, 1, pass.views[0]});
    vkCmdEndRenderPass(gpu_commands());
    expect_halves(&images[0], 0, PAINTED, CLEARED);
    expect_halves(&images[1], 0, REVERSED, __builtin_bswap32(CLEARED));
}

static void subpass_reads_its_own_cleared_attachment(UNUSED void **state)
{
    struct gpu_image image = create_canvas(1, 1);
    VkSubpassDescription subpass = {
        .inputAttachmentCount = 1, .pInputAttachments = &attachment_0, DRAWS_TO(attachment_0)};
    struct pass pass = create_pass(&image, 1, &subpass, 1, NULL);
    begin_pass(&pass, VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){RIGHT_HALF, pass.handle, 0, pass.views[0]});
    vkCmdEndRenderPass(gpu_commands());
    expect_halves(&image, 0, CLEARED, __builtin_bswap32(CLEARED));
}

/* The change to the final layout makes the writes available, so the barrier after it names none. */
static void a_pass_ends_with_an_implicit_dependency(UNUSED void **state)
{
    const struct gpu_image image = create_canvas(1, 1);
    const VkAttachmentReference optimal = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const struct pass pass = create_pass(&image, 1, &(VkSubpassDescription){DRAWS_TO(optimal)}, 1, NULL);
    const struct gpu_buffer texel = gpu_create_buffer(sizeof(uint32_t), NULL);
    begin_pass(&pass, VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){WHOLE_CANVAS, pass.handle});
    vkCmdEndRenderPass(gpu_commands());
    vkCmdPipelineBarrier(gpu_commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1,
                         &(VkMemoryBarrier){VK_TYPE(MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT}, 0,
                         NULL, 0, NULL);
    vkCmdCopyImageToBuffer(
        gpu_commands(), image.handle, GENERAL, texel.handle, 1,
        &(VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {1, 1, 1}});
    gpu_finish();
    assert_int_equal(*(const uint32_t *)texel.map, PAINTED);
}

static void subpass_resolves_its_samples(UNUSED void **state)
{
    struct gpu_image images[] = {create_canvas(1, 4), create_canvas(1, 1)};
    struct pass pass = create_pass(
        images, 2, &(VkSubpassDescription){DRAWS_TO(attachment_0), .pResolveAttachments = &attachment_1}, 1, NULL);
    begin_pass(&pass, VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){LEFT_HALF, pass.handle, .samples = 4, .sample_mask = 0x5});
    vkCmdEndRenderPass(gpu_commands());
    expect_halves(&images[1], 0, 0x22991188, CLEARED);
}

static void each_view_is_cleared_at_its_first_use(UNUSED void **state)
{
    struct gpu_image image = create_canvas(3, 1);
    VkSubpassDescription subpasses[] = {{DRAWS_TO(attachment_0)}, {DRAWS_TO(attachment_0)}};
    VkRenderPassMultiviewCreateInfo views = {VK_TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO), NULL, 2,
                                             (uint32_t[]){0x3, 0x6}};
    struct pass pass = create_pass(&image, 1, subpasses, 2, &views);
    begin_pass(&pass, VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){LEFT_HALF, pass.handle});
    vkCmdNextSubpass(gpu_commands(), VK_SUBPASS_CONTENTS_INLINE);
    draw(gpu_commands(), (struct drawing){RIGHT_HALF, pass.handle, 1});
    vkCmdEndRenderPass(gpu_commands());
    expect_halves(&image, 0, PAINTED, CLEARED);
    expect_halves(&image, 1, PAINTED, PAINTED);
    expect_halves(&image, 2, CLEARED, PAINTED);
}

static void secondary_continues_a_subpass(UNUSED void **state)
{
    struct gpu_image image = create_canvas(1, 1);
    struct pass pass = create_pass(&image, 1, &(VkSubpassDescription){DRAWS_TO(attachment_0)}, 1, NULL);
    begin_pass(&pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);

    VkCommandBuffer secondary;
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, gpu.pool,
                                        VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
    assert_vk(vkAllocateCommandBuffers(gpu.device, &info, &secondary));
    VkCommandBufferInheritanceInfo inheritance = {VK_TYPE(COMMAND_BUFFER_INHERITANCE_INFO), .renderPass = pass.handle};
    VkCommandBufferBeginInfo begin = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                      VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inheritance};
    assert_vk(vkBeginCommandBuffer(secondary, &begin));
    draw(secondary, (struct drawing){WHOLE_CANVAS, pass.handle});
    VkClearAttachment green = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{0, 1, 0, 0}}}};
    vkCmdClearAttachments(secondary, 1, &green, 1, &(VkClearRect){RIGHT_HALF, 0, 1});
    assert_vk(vkEndCommandBuffer(secondary));

    vkCmdExecuteCommands(gpu_commands(), 1, &secondary);
    vkCmdEndRenderPass(gpu_commands());
    expect_halves(&image, 0, PAINTED, 0xff00);
}

static struct gpu_image create_depth_stencil(VkSampleCountFlagBits samples)
{
    return gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                .format = VK_FORMAT_D32_SFLOAT_S8_UINT,
                                                .extent = {CANVAS_SIZE, CANVAS_SIZE},
                                                .samples = samples,
                                                .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT});
}

static void imageless_pass_resolves_depth_and_stencil(UNUSED void **state)
{
    struct gpu_image images[] = {create_depth_stencil(4), create_depth_stencil(1)};
    VkAttachmentDescription2 attachments[2];
    VkAttachmentReference2 references[2];
    VkFramebufferAttachmentImageInfo kinds[2];
    VkImageView views[2];
    for (uint32_t i = 0; i < 2; i++) {
        const VkImageCreateInfo *image = &images[i].info;
        attachments[i] = (VkAttachmentDescription2){VK_TYPE(ATTACHMENT_DESCRIPTION_2),
                                                    .format = image->format,
                                                    .samples = image->samples,
                                                    .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                    .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                    .initialLayout = GENERAL,
                                                    .finalLayout = GENERAL};
        references[i] = (VkAttachmentReference2){VK_TYPE(ATTACHMENT_REFERENCE_2), NULL, i, GENERAL};
        kinds[i] = (VkFramebufferAttachmentImageInfo){VK_TYPE(FRAMEBUFFER_ATTACHMENT_IMAGE_INFO),
                                                      NULL,
                                                      0,
                                                      image->usage,
                                                      CANVAS_SIZE,
                                                      CANVAS_SIZE,
                                                      1,
                                                      1,
                                                      &image->format};
        views[i] = gpu_create_view(&images[i], (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D});
    }
    VkSubpassDescriptionDepthStencilResolve resolve = {VK_TYPE(SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE), NULL,
                                                       VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
                                                       &references[1]};
    VkSubpassDescription2 subpass = {VK_TYPE(SUBPASS_DESCRIPTION_2), &resolve,
                                     .pDepthStencilAttachment = &references[0]};
    VkRenderPassBeginInfo begin = {
        VK_TYPE(RENDER_PASS_BEGIN_INFO),
        &(VkRenderPassAttachmentBeginInfo){VK_TYPE(RENDER_PASS_ATTACHMENT_BEGIN_INFO), NULL, 2, views},
        .renderArea = WHOLE_CANVAS, 2, (VkClearValue[]){{.depthStencil = {0.25f, 7}}, {.depthStencil = {1, 9}}}};
    VkRenderPassCreateInfo2 pass = {VK_TYPE(RENDER_PASS_CREATE_INFO_2), NULL, 0, 2, attachments, 1, &subpass};
    assert_vk(vkCreateRenderPass2(gpu.device, &pass, NULL, &begin.renderPass));
    gpu_own(VK_OBJECT_TYPE_RENDER_PASS, begin.renderPass);
    VkFramebufferCreateInfo framebuffer = {
        VK_TYPE(FRAMEBUFFER_CREATE_INFO),
        &(VkFramebufferAttachmentsCreateInfo){VK_TYPE(FRAMEBUFFER_ATTACHMENTS_CREATE_INFO), NULL, 2, kinds},
        VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT,
        begin.renderPass,
        2,
        NULL,
        CANVAS_SIZE,
        CANVAS_SIZE,
        1};
    assert_vk(vkCreateFramebuffer(gpu.device, &framebuffer, NULL, &begin.framebuffer));
    gpu_own(VK_OBJECT_TYPE_FRAMEBUFFER, begin.framebuffer);

    vkCmdBeginRenderPass2(gpu_commands(), &begin, &(VkSubpassBeginInfo){VK_TYPE(SUBPASS_BEGIN_INFO)});
    vkCmdEndRenderPass2(gpu_commands(), &(VkSubpassEndInfo){VK_TYPE(SUBPASS_END_INFO)});
    const size_t last = CANVAS_SIZE * CANVAS_SIZE - 1;
    assert_true(((float *)gpu_download(&images[1], VK_IMAGE_ASPECT_DEPTH_BIT, 0))[last] == 0.25f);
    assert_int_equal(((uint8_t *)gpu_download(&images[1], VK_IMAGE_ASPECT_STENCIL_BIT, 0))[last], 7);
}

static void resumed_rendering_does_not_clear_again(UNUSED void **state)
{
    struct gpu_image image = create_canvas(1, 1);
    VkRenderingAttachmentInfo color = {
        VK_TYPE(RENDERING_ATTACHMENT_INFO),
        NULL,
        gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D}),
        GENERAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .clearValue = clear_values[0]};
    VkRenderingInfo info = {VK_TYPE(RENDERING_INFO), NULL, VK_RENDERING_SUSPENDING_BIT, WHOLE_CANVAS, 1, 0, 1, &color};
    vkCmdBeginRendering(gpu_commands(), &info);
    draw(gpu_commands(), (struct drawing){LEFT_HALF});
    vkCmdEndRendering(gpu_commands());
    info.flags = VK_RENDERING_RESUMING_BIT;
    vkCmdBeginRendering(gpu_commands(), &info);
    vkCmdEndRendering(gpu_commands());
    expect_halves(&image, 0, PAINTED, CLEARED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(second_subpass_reads_the_first),
        GPU_TEST(subpass_reads_its_own_cleared_attachment),
        GPU_TEST(subpass_resolves_its_samples),
        GPU_TEST(a_pass_ends_with_an_implicit_dependency),
        GPU_TEST(each_view_is_cleared_at_its_first_use),
        GPU_TEST(secondary_continues_a_subpass),
        GPU_TEST(imageless_pass_resolves_depth_and_stencil),
        GPU_TEST(resumed_rendering_does_not_clear_again),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
