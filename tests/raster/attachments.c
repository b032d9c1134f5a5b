/* Blending and logic operations, and loading, clearing, storing and resolving attachments of each texel size. */
#include <math.h>

#include "attachments.glsl.h"
#include "canvas.h"

static const VkFormat formats[] = {
    VK_FORMAT_R8G8B8A8_UNORM,      VK_FORMAT_B8G8R8A8_UNORM,      VK_FORMAT_R8_UNORM,
    VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R8G8B8A8_SRGB,       VK_FORMAT_A2B10G10R10_UNORM_PACK32,
    VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT,
};

static VkClearColorValue random_color(void)
{
    VkClearColorValue color;
    for (unsigned channel = 0; channel < 4; channel++)
        color.float32[channel] = (float)(gpu_random() % 256) / 255;
    return color;
}

/* Fills the first colour with noise, and returns a copy. */
static uint8_t *start_with_noise(struct canvas *canvas)
{
    const struct format_info *format = format_describe(canvas->format);
    uint8_t *texels = gpu_scratch((size_t)PIXELS * format->block_size);
    for (size_t i = 0; i < PIXELS; i++) {
        VkClearColorValue color = random_color();
        format_pack(format, &color, texels + i * format->block_size);
    }
    canvas_create(canvas);
    gpu_upload(&canvas->color, VK_IMAGE_ASPECT_COLOR_BIT, 0, texels);
    return texels;
}

/* Allows for one step of the format, and of the linear values that sRGB ones stand for. */
static void assert_texel(const struct format_info *format, const void *texel, const float expected[4])
{
    VkClearColorValue actual = format_unpack(format, texel);
    for (unsigned i = 0; i < format->channel_count; i++) {
        const struct format_channel *channel = &format->channels[i];
        float step = channel->type == FORMAT_SFLOAT ? 2e-3f : 1.01f / (float)bit_mask(channel->bits);
        float wanted = channel->type == FORMAT_SFLOAT ? expected[i] : CLAMP(expected[i], 0, 1);
        if (!(fabsf(actual.float32[i] - wanted) <= (channel->type == FORMAT_SRGB ? 2.4f : 1) * step))
            fail_msg("channel %u of %s is %g, not %g", i, format->name, actual.float32[i], wanted);
    }
}

static float model_factor(VkBlendFactor factor, unsigned channel, const float *source, const float *destination,
                          const float *constant)
{
    if (factor == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE)
        return channel == 3 ? 1 : fminf(source[3], 1 - destination[3]);
    const float values[] = {0,           source[channel],     destination[channel],
                            source[3],   destination[3],      constant[channel],
                            constant[3], source[3 - channel], source[0]};
    unsigned number = factor - (factor > VK_BLEND_FACTOR_SRC_ALPHA_SATURATE);
    return number % 2 ? 1 - values[number / 2] : values[number / 2];
}

static void model_blend(const struct style *style, const float *source, const float *destination, float *result)
{
    const VkPipelineColorBlendAttachmentState *blend = &style->blend;
    for (unsigned channel = 0; channel < 4; channel++) {
        bool alpha = channel == 3;
        float s = source[channel] * model_factor(alpha ? blend->srcAlphaBlendFactor : blend->srcColorBlendFactor,
                                                 channel, source, destination, style->blend_constants);
        float d = destination[channel] * model_factor(alpha ? blend->dstAlphaBlendFactor : blend->dstColorBlendFactor,
                                                      channel, source, destination, style->blend_constants);
        const float by_op[] = {s + d, s - d, d - s, fminf(source[channel], destination[channel]),
                               fmaxf(source[channel], destination[channel])};
        bool written = blend->colorWriteMask & BIT(channel);
        result[channel] = written ? by_op[alpha ? blend->alphaBlendOp : blend->colorBlendOp] : destination[channel];
    }
}

/* Every other state adds products of the source and the destination alone, which 8-bit formats do in integers. */
static struct style random_blend(bool plain)
{
    uint32_t factors = plain ? VK_BLEND_FACTOR_CONSTANT_COLOR : VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA + 1;
    uint32_t ops = plain ? 1 : VK_BLEND_OP_MAX + 1;
    struct style style = {.fragment = &two_sources_frag, .blend.blendEnable = true};
    VkPipelineColorBlendAttachmentState *blend = &style.blend;
    blend->srcColorBlendFactor = gpu_random() % factors;
    blend->dstColorBlendFactor = gpu_random() % factors;
    blend->srcAlphaBlendFactor = gpu_random() % 2 ? blend->srcColorBlendFactor : gpu_random() % factors;
    blend->dstAlphaBlendFactor = gpu_random() % 2 ? blend->dstColorBlendFactor : gpu_random() % factors;
    blend->colorBlendOp = gpu_random() % ops;
    blend->alphaBlendOp = gpu_random() % ops;
    blend->colorWriteMask = gpu_random() % 4 ? bit_mask(4) : 1 + gpu_random() % bit_mask(4);
    memcpy(style.blend_constants, random_color().float32, sizeof style.blend_constants);
    return style;
}

static void set_blend_state(const struct canvas *canvas, const struct style *style, bool first)
{
    const VkPipelineColorBlendAttachmentState *blend = &style->blend;
    const VkColorBlendEquationEXT equation = {blend->srcColorBlendFactor, blend->dstColorBlendFactor,
                                              blend->colorBlendOp,        blend->srcAlphaBlendFactor,
                                              blend->dstAlphaBlendFactor, blend->alphaBlendOp};
    if (first) {
        canvas_use(canvas, (struct style){
                               .fragment = style->fragment,
                               .dynamic = GPU_LIST(
                                   VkDynamicState, VK_DYNAMIC_STATE_BLEND_CONSTANTS,
                                   VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                                   VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT),
                           });
    }
    vkCmdSetBlendConstants(gpu_commands(), style->blend_constants);
    GPU_PROC(vkCmdSetColorBlendEnableEXT)(gpu_commands(), 0, 1, &blend->blendEnable);
    GPU_PROC(vkCmdSetColorBlendEquationEXT)(gpu_commands(), 0, 1, &equation);
    GPU_PROC(vkCmdSetColorWriteMaskEXT)(gpu_commands(), 0, 1, &blend->colorWriteMask);
    GPU_PROC(vkCmdSetColorWriteEnableEXT)(gpu_commands(), 1, &(VkBool32){false});
    canvas_fill(0, style->blend_constants);
    GPU_PROC(vkCmdSetColorWriteEnableEXT)(gpu_commands(), 1, &(VkBool32){true});
}

/* Each row of the canvas gets a state of its own from a pipeline, or in the lower half from commands if they exist. */
static void blends(UNUSED void **state)
{
    gpu_require(gpu.features.dualSrcBlend);
    VkPhysicalDeviceExtendedDynamicState3FeaturesEXT offered = {
        VK_TYPE(PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &offered});
    for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
        const struct format_info *format = format_describe(formats[i]);
        const int rows = i < 2 ? HEIGHT : 24;
        const int first_dynamic = offered.extendedDynamicState3ColorBlendEquation ? rows / 2 : rows;
        struct canvas canvas = {.format = formats[i], .keeps = true};
        struct style styles[HEIGHT];
        VkClearColorValue sources[HEIGHT];
        const uint8_t *before = start_with_noise(&canvas);
        canvas_begin(&canvas);
        for (int row = 0; row < rows; row++) {
            styles[row] = random_blend(row % 2);
            sources[row] = random_color();
            if (row < first_dynamic)
                canvas_use(&canvas, styles[row]);
            else
                set_blend_state(&canvas, &styles[row], row == first_dynamic);
            vkCmdSetScissor(gpu_commands(), 0, 1, &(VkRect2D){{0, row}, {WIDTH, 1}});
            canvas_fill(0, sources[row].float32);
        }
        const uint8_t *after = canvas_end(&canvas);
        for (size_t pixel = 0; pixel < (size_t)rows * WIDTH; pixel++) {
            float expected[4];
            VkClearColorValue destination = format_unpack(format, before + pixel * format->block_size);
            model_blend(&styles[pixel / WIDTH], sources[pixel / WIDTH].float32, destination.float32, expected);
            assert_texel(format, after + pixel * format->block_size, expected);
        }
    }
}

static void applies_logic_ops(UNUSED void **state)
{
    gpu_require(gpu.features.logicOp);
    const uint32_t s = 0x40cc0ff3;
    const VkClearColorValue source = format_unpack(format_describe(VK_FORMAT_R8G8B8A8_UNORM), &s);
    struct canvas canvas = {.format = VK_FORMAT_R8G8B8A8_UNORM, .keeps = true};
    const uint32_t *before = (uint32_t *)start_with_noise(&canvas);
    canvas_begin(&canvas);
    for (VkLogicOp op = VK_LOGIC_OP_CLEAR; op <= VK_LOGIC_OP_SET; op++) {
        canvas_use(&canvas, (struct style){.logic_op = &op, .blend = adding});
        vkCmdSetScissor(gpu_commands(), 0, 1, &(VkRect2D){{0, op}, {WIDTH, 1}});
        canvas_fill(0, source.float32);
    }
    const uint32_t *after = canvas_end(&canvas);
    for (unsigned i = 0; i < (VK_LOGIC_OP_SET + 1) * WIDTH; i++) {
        const uint32_t d = before[i];
        const uint32_t results[] = {0,        s & d,    s & ~d, s,      ~s & d, d,      s ^ d,    s | d,
                                    ~(s | d), ~(s ^ d), ~d,     s | ~d, ~s,     ~s | d, ~(s & d), ~0u};
        assert_int_equal(after[i], results[i / WIDTH]);
    }
}

static void touches_only_the_render_area(UNUSED void **state)
{
    const VkRect2D area = {{5, 33}, {190, 101}}, cleared = {{61, 35}, {70, 64}}, drawn = {{100, 90}, {9, 40}};
    for (unsigned i = 0; i < 2 * ARRAY_SIZE(formats); i++) {
        const struct format_info *format = format_describe(formats[i / 2]);
        struct canvas canvas = {.format = formats[i / 2], .area = area, .keeps = i % 2, .clear.color = random_color()};
        VkClearAttachment clear = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {random_color()}};
        const VkClearColorValue color = random_color();
        const uint8_t *before = start_with_noise(&canvas);
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){0});
        vkCmdSetScissor(gpu_commands(), 0, 1, &drawn);
        canvas_fill(0, color.float32);
        vkCmdClearAttachments(gpu_commands(), 1, &clear, 1, &(VkClearRect){cleared, 0, 1});
        const uint8_t *after = canvas_end(&canvas);
        for_each_pixel (x, y, whole_canvas) {
            size_t offset = ((size_t)y * WIDTH + x) * format->block_size;
            if (rect_has(cleared, x, y) || rect_has(drawn, x, y))
                assert_texel(format, after + offset,
                             rect_has(cleared, x, y) ? clear.clearValue.color.float32 : color.float32);
            else if (rect_has(area, x, y) && !canvas.keeps)
                assert_texel(format, after + offset, canvas.clear.color.float32);
            else
                assert_memory_equal(after + offset, before + offset, format->block_size);
        }
    }
}

/* Tiles that a draw overwrites are not loaded, which begins once the routine for whole windows exists. */
static void loads_what_a_draw_leaves(UNUSED void **state)
{
    enum { WARM_UP = 40 };
    const struct vertex corners[] = {vertex_at(-9, -9, 0), vertex_at(-9, 290, 0), vertex_at(290, -9, 0)};
    for (VkColorComponentFlags mask = bit_mask(3); mask <= bit_mask(4); mask += BIT(3)) {
        struct canvas canvas = {.format = VK_FORMAT_R8G8B8A8_UNORM, .keeps = true};
        canvas_begin(&canvas);
        VkPipeline pipeline = canvas_use(&canvas, (struct style){.blend.colorWriteMask = mask});
        for (unsigned i = 0; i < WARM_UP; i++)
            canvas_fill(0, (float[4]){0});
        canvas_end(&canvas);

        const uint32_t *before = (uint32_t *)start_with_noise(&canvas);
        canvas_begin(&canvas);
        vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        canvas_draw(corners, 3);
        const uint32_t *after = canvas_end(&canvas);
        for_each_pixel (x, y, whole_canvas) {
            uint32_t written = model_coverage(corners, x, y, 1) ? bit_mask(8 * bit_count(mask)) : 0;
            assert_int_equal(after[y * WIDTH + x], before[y * WIDTH + x] | written);
        }
    }
}

static VkRenderPass create_feedback_pass(VkFormat format)
{
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkAttachmentReference reference = {0, general};
    VkRenderPassCreateInfo info = {
        VK_TYPE(RENDER_PASS_CREATE_INFO),
        .attachmentCount = 1,
        .pAttachments = &(VkAttachmentDescription){0, format, VK_SAMPLE_COUNT_1_BIT, VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                   .initialLayout = general, general},
        .subpassCount = 1,
        .pSubpasses = &(VkSubpassDescription){.inputAttachmentCount = 1, &reference, 1, &reference},
        .dependencyCount = 1,
        .pDependencies = &(VkSubpassDependency){0, 0, stages, stages, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                                VK_ACCESS_INPUT_ATTACHMENT_READ_BIT, VK_DEPENDENCY_BY_REGION_BIT},
    };
    VkRenderPass pass;
    assert_vk(vkCreateRenderPass(gpu.device, &info, NULL, &pass));
    gpu_own(VK_OBJECT_TYPE_RENDER_PASS, pass);
    return pass;
}

static void reads_its_own_attachment_after_a_clear_and_a_barrier(UNUSED void **state)
{
    struct canvas canvas = {.format = VK_FORMAT_R32G32B32A32_SFLOAT, .usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
    start_with_noise(&canvas);
    VkImageView view = gpu_create_view(&canvas.color, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D});
    struct gpu_set set =
        gpu_create_set(GPU_LIST(struct gpu_descriptor, {0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .view = view}));
    VkRenderPassBeginInfo begin = {VK_TYPE(RENDER_PASS_BEGIN_INFO), .renderPass = create_feedback_pass(canvas.format),
                                   .renderArea = whole_canvas, 1, &(VkClearValue){.color.float32 = {100}}};
    VkFramebufferCreateInfo info = {
        VK_TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = begin.renderPass, 1, &view, WIDTH, HEIGHT, 1};
    assert_vk(vkCreateFramebuffer(gpu.device, &info, NULL, &begin.framebuffer));
    gpu_own(VK_OBJECT_TYPE_FRAMEBUFFER, begin.framebuffer);

    gpu_barrier();
    vkCmdBeginRenderPass(gpu_commands(), &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, VIEWPORT, VIEWPORT, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &whole_canvas);
    canvas_use(&canvas, (struct style){.fragment = &add_input_frag, .set = &set, .pass = begin.renderPass});
    canvas_fill(0, (float[4]){20});
    VkMemoryBarrier barrier = {VK_TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                               VK_ACCESS_INPUT_ATTACHMENT_READ_BIT};
    vkCmdPipelineBarrier(gpu_commands(), VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                         VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, VK_DEPENDENCY_BY_REGION_BIT, 1, &barrier, 0, NULL, 0,
                         NULL);
    canvas_fill(0, (float[4]){3});
    vkCmdEndRenderPass(gpu_commands());
    gpu_barrier();
    float *pixels = gpu_download(&canvas.color, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    for_each_pixel (x, y, whole_canvas)
        assert_true(*pixel(pixels, x, y) == 123);
}

/* Vulkan leaves this order open, but the CTS expects a fragment to read the depth that it is about to replace. */
static void reads_depth_before_writing_it(UNUSED void **state)
{
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    struct canvas canvas = {.format = VK_FORMAT_R32G32B32A32_SFLOAT,
                            .depth_format = VK_FORMAT_D32_SFLOAT,
                            .usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
    canvas_create(&canvas);
    const VkAttachmentDescription attachments[] = {
        {0, canvas.format, 1, VK_ATTACHMENT_LOAD_OP_CLEAR, .initialLayout = general, .finalLayout = general},
        {0, canvas.depth_format, 1, VK_ATTACHMENT_LOAD_OP_CLEAR, .initialLayout = general, .finalLayout = general}};
    const VkAttachmentReference color = {0, general}, depth = {1, general};
    const VkSubpassDescription subpass = {
        .inputAttachmentCount = 1, &depth, 1, &color, .pDepthStencilAttachment = &depth};
    VkRenderPassBeginInfo begin = {VK_TYPE(RENDER_PASS_BEGIN_INFO), .renderArea = whole_canvas, 2,
                                   (VkClearValue[]){{.color.float32 = {0}}, {.depthStencil.depth = 0.25f}}};
    const VkRenderPassCreateInfo pass = {VK_TYPE(RENDER_PASS_CREATE_INFO), .attachmentCount = 2, attachments, 1,
                                         &subpass};
    assert_vk(vkCreateRenderPass(gpu.device, &pass, NULL, &begin.renderPass));
    gpu_own(VK_OBJECT_TYPE_RENDER_PASS, begin.renderPass);
    const VkImageViewCreateInfo flat = {.viewType = VK_IMAGE_VIEW_TYPE_2D};
    const VkImageView views[] = {gpu_create_view(&canvas.color, flat), gpu_create_view(&canvas.depth, flat)};
    const VkFramebufferCreateInfo info = {
        VK_TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = begin.renderPass, 2, views, WIDTH, HEIGHT, 1};
    assert_vk(vkCreateFramebuffer(gpu.device, &info, NULL, &begin.framebuffer));
    gpu_own(VK_OBJECT_TYPE_FRAMEBUFFER, begin.framebuffer);
    struct gpu_set set =
        gpu_create_set(GPU_LIST(struct gpu_descriptor, {0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .view = views[1]}));

    gpu_barrier();
    vkCmdBeginRenderPass(gpu_commands(), &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, VIEWPORT, VIEWPORT, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &whole_canvas);
    canvas_use(&canvas, (struct style){.fragment = &add_input_frag,
                                       .set = &set,
                                       .pass = begin.renderPass,
                                       .depth = {.depthTestEnable = true,
                                                 .depthWriteEnable = true,
                                                 .depthCompareOp = VK_COMPARE_OP_ALWAYS}});
    canvas_fill(0.75f, (float[4]){0});
    vkCmdEndRenderPass(gpu_commands());
    gpu_barrier();
    float *pixels = gpu_download(&canvas.color, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    const float *depths = gpu_download(&canvas.depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
    for_each_pixel (x, y, whole_canvas)
        assert_true(*pixel(pixels, x, y) == 0.25f && depths[y * WIDTH + x] == 0.75f);
}

static void writes_several_attachments(UNUSED void **state)
{
    struct canvas canvas = {.format = VK_FORMAT_R8_UNORM, .second_format = VK_FORMAT_R16G16B16A16_SINT};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.fragment = &two_targets_frag});
    canvas_fill(0, (float[4]){0.2f});
    const uint8_t *first = canvas_end(&canvas);
    int16_t(*second)[4] = gpu_download(&canvas.second, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    for_each_pixel (x, y, whole_canvas) {
        assert_int_equal(first[y * WIDTH + x], 51);
        assert_memory_equal(second[y * WIDTH + x], ((int16_t[]){x, y, -7, 1}), sizeof *second);
    }
}

static void check_resolved(const struct format_info *format, const uint8_t *texels, const struct vertex corners[3],
                           const struct canvas *canvas)
{
    for_each_pixel (x, y, whole_canvas) {
        float share = (float)bit_count(model_coverage(corners, x, y, canvas->samples)) / (float)canvas->samples,
              expected[4];
        for (unsigned channel = 0; channel < 4; channel++)
            expected[channel] = share + (1 - share) * canvas->clear.color.float32[channel];
        assert_texel(format, texels + ((size_t)y * WIDTH + x) * format->block_size, expected);
    }
}

static void check_resolves(unsigned samples)
{
    const struct vertex corners[] = {vertex_at(3, 5, 0), vertex_at(20, 140, 0), vertex_at(120, 30, 0)};
    for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
        struct canvas canvas = {.format = formats[i], .samples = samples, .clear.color.float32 = {0, 1, 0, 0}};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){0});
        canvas_draw(corners, 3);
        check_resolved(format_describe(formats[i]), canvas_end(&canvas), corners, &canvas);

        struct canvas other = {.format = formats[i]};
        canvas_create(&other);
        const VkImageSubresourceLayers layers = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
        vkCmdResolveImage(gpu_commands(), canvas.color.handle, VK_IMAGE_LAYOUT_GENERAL, other.color.handle,
                          VK_IMAGE_LAYOUT_GENERAL, 1, &(VkImageResolve){layers, {0}, layers, {0}, {WIDTH, HEIGHT, 1}});
        gpu_barrier();
        check_resolved(format_describe(formats[i]), gpu_download(&other.color, VK_IMAGE_ASPECT_COLOR_BIT, 0), corners,
                       &canvas);
    }
}

static void resolves_in_a_rendering_and_after_it(UNUSED void **state)
{
    for_each_bit (power, canvas_sample_counts() & ~VK_SAMPLE_COUNT_1_BIT)
        check_resolves(BIT(power));
}

static void resolves_depth(UNUSED void **state)
{
    const struct vertex corners[] = {vertex_at(3, 5, 0), vertex_at(20, 140, 0), vertex_at(120, 30, 0)};
    VkPhysicalDeviceDepthStencilResolveProperties offered = {VK_TYPE(PHYSICAL_DEVICE_DEPTH_STENCIL_RESOLVE_PROPERTIES)};
    vkGetPhysicalDeviceProperties2(gpu.physical,
                                   &(VkPhysicalDeviceProperties2){VK_TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &offered});
    for_each_bit (mode, offered.supportedDepthResolveModes) {
        struct canvas canvas = {.depth_format = VK_FORMAT_D16_UNORM,
                                .samples = 4,
                                .depth_clear.depthStencil.depth = 1,
                                .depth_resolve = BIT(mode)};
        canvas_begin(&canvas);
        canvas_use(&canvas, (struct style){.depth = {.depthTestEnable = true,
                                                     .depthWriteEnable = true,
                                                     .depthCompareOp = VK_COMPARE_OP_LESS}});
        canvas_draw(corners, 3);
        canvas_end(&canvas);
        const uint16_t *depths = gpu_download(&canvas.resolved_depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
        for_each_pixel (x, y, whole_canvas) {
            unsigned covered = model_coverage(corners, x, y, 4);
            const float first = !(covered & 1), mean = 1 - (float)bit_count(covered) / 4;
            const float expected[4] = {(float[]){first, mean, floorf(mean), ceilf(mean)}[mode]};
            assert_texel(format_describe(canvas.depth_format), &depths[y * WIDTH + x], expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(blends),
        GPU_TEST(applies_logic_ops),
        GPU_TEST(touches_only_the_render_area),
        GPU_TEST(loads_what_a_draw_leaves),
        GPU_TEST(reads_its_own_attachment_after_a_clear_and_a_barrier),
        GPU_TEST(reads_depth_before_writing_it),
        GPU_TEST(writes_several_attachments),
        GPU_TEST(resolves_in_a_rendering_and_after_it),
        GPU_TEST(resolves_depth),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
