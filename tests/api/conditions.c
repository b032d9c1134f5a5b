/* Conditional rendering. */
#include "canvas.h"
#include "pipelines.glsl.h"

enum { OLD = 0x11223344, NEW = 0x55667788 };

/* The word is written on the device, after recording. Only its high byte says whether it is zero. */
static void begin_condition(bool holds, bool inverted)
{
    struct gpu_buffer words = gpu_create_buffer_for(
        VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, 8, NULL);
    vkCmdFillBuffer(gpu_commands(), words.handle, 4, 4, holds != inverted ? 1 << 24 : 0);
    gpu_barrier();
    VkConditionalRenderingBeginInfoEXT info = {VK_TYPE(CONDITIONAL_RENDERING_BEGIN_INFO_EXT), NULL, words.handle, 4,
                                               inverted ? VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT : 0};
    GPU_PROC(vkCmdBeginConditionalRenderingEXT)(gpu_commands(), &info);
}

static void end_condition(void)
{
    GPU_PROC(vkCmdEndConditionalRenderingEXT)(gpu_commands());
    gpu_barrier();
}

static void push_value(VkPipelineLayout layout, uint32_t value)
{
    vkCmdPushConstants(gpu_commands(), layout, VK_SHADER_STAGE_ALL, 0, sizeof value, &value);
}

static const uint32_t *dispatch_store(void)
{
    struct gpu_buffer result = gpu_create_buffer(4, &(uint32_t){OLD});
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, result)));
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE,
                      gpu_create_compute_pipeline(set.layout, gpu_stage(&store_comp, NULL, 0)));
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    push_value(set.layout, NEW);
    vkCmdDispatch(gpu_commands(), 4096, 1, 1);
    return result.map;
}

static void dispatches_obey_until_the_end(UNUSED void **state)
{
    for (unsigned kind = 0; kind < 4; kind++) {
        begin_condition(kind & 1, kind & 2);
        const uint32_t *inside = dispatch_store();
        GPU_PROC(vkCmdEndConditionalRenderingEXT)(gpu_commands());
        const uint32_t *after = dispatch_store();
        gpu_finish();
        assert_int_equal(*inside, kind & 1 ? NEW : OLD);
        assert_int_equal(*after, NEW);
    }
}

static void draws_and_clears_obey(UNUSED void **state)
{
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, gpu_create_buffer(4, NULL))));
    VkPipelineShaderStageCreateInfo stages[] = {gpu_stage(&cover_vert, NULL, 0), gpu_stage(&add_frag, NULL, 0)};
    VkPipeline pipeline = gpu_create_graphics_pipeline(
        (VkGraphicsPipelineCreateInfo){.stageCount = 2, .pStages = stages, .layout = set.layout}, CANVAS_FORMAT);
    struct gpu_buffer indirect = gpu_create_buffer(sizeof(VkDrawIndirectCommand), &(VkDrawIndirectCommand){3, 1});
    VkClearAttachment white = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color.float32 = {1, 1, 1, 1}}};
    for (unsigned holds = 0; holds < 2; holds++) {
        struct gpu_image canvas = create_canvas(1, 1);
        begin_condition(holds, false);
        gpu_begin_rendering(&canvas);
        vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        push_value(set.layout, NEW);
        vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
        vkCmdDrawIndirect(gpu_commands(), indirect.handle, 0, 1, 0);
        vkCmdClearAttachments(gpu_commands(), 1, &white, 1, &(VkClearRect){RIGHT_HALF, 0, 1});
        vkCmdEndRendering(gpu_commands());
        end_condition();
        expect_halves(&canvas, 0, holds ? NEW : 0, holds ? UINT32_MAX : 0);
    }
}

/* A blit that scales is a draw inside the driver. */
static void blits_ignore_it(UNUSED void **state)
{
    struct gpu_image from = create_canvas(1, 1), to = create_canvas(1, 1);
    const VkImageSubresourceLayers color = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
    begin_condition(false, false);
    vkCmdClearColorImage(gpu_commands(), from.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){{1, 1, 1, 1}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    gpu_barrier();
    VkImageBlit region = {color, {{0}, {1, 1, 1}}, color, {{0}, {CANVAS_SIZE, CANVAS_SIZE, 1}}};
    vkCmdBlitImage(gpu_commands(), from.handle, VK_IMAGE_LAYOUT_GENERAL, to.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region,
                   VK_FILTER_NEAREST);
    end_condition();
    expect_halves(&to, 0, UINT32_MAX, UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(dispatches_obey_until_the_end), GPU_TEST(draws_and_clears_obey),
                                       GPU_TEST(blits_ignore_it)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
