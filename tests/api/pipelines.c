/* Pipelines: static and dynamic state, libraries, caches, statistics and private data. */
#include <fenv.h>

#include "canvas.h"
#include "pipelines.glsl.h"

static const VkPipelineBindPoint GRAPHICS = VK_PIPELINE_BIND_POINT_GRAPHICS;

static VkPipeline create_painter(VkPipelineLayout layout, VkGraphicsPipelineCreateInfo info)
{
    VkPipelineShaderStageCreateInfo stages[] = {gpu_stage(&cover_vert, NULL, 0), gpu_stage(&add_frag, NULL, 0)};
    info.layout = layout;
    info.stageCount = 2;
    info.pStages = stages;
    return gpu_create_graphics_pipeline(info, CANVAS_FORMAT);
}

static void paint(VkPipelineLayout layout, uint32_t color)
{
    vkCmdPushConstants(gpu_commands(), layout, VK_SHADER_STAGE_ALL, 0, sizeof color, &color);
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
}

static void static_and_dynamic_state_take_turns(UNUSED void **state)
{
    struct gpu_image canvas = create_canvas(1, 1);
    VkPipelineLayout layout = gpu_create_set(NULL, 0).layout;
    const VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_CULL_MODE};
    VkPipelineDynamicStateCreateInfo dynamic = {VK_TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL, 0, 3, states};
    VkPipeline flexible = create_painter(layout, (VkGraphicsPipelineCreateInfo){.pDynamicState = &dynamic});
    dynamic.dynamicStateCount = 1;
    VkPipelineViewportStateCreateInfo left = {
        VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1, NULL, 1, &LEFT_HALF};
    VkPipeline fixed =
        create_painter(layout, (VkGraphicsPipelineCreateInfo){.pViewportState = &left, .pDynamicState = &dynamic});

    gpu_begin_rendering(&canvas);
    vkCmdSetCullMode(gpu_commands(), VK_CULL_MODE_NONE);
    vkCmdBindPipeline(gpu_commands(), GRAPHICS, flexible);
    paint(layout, 1);
    vkCmdSetCullMode(gpu_commands(), VK_CULL_MODE_FRONT_AND_BACK);
    paint(layout, 2);
    vkCmdBindPipeline(gpu_commands(), GRAPHICS, fixed);
    paint(layout, 3);
    vkCmdEndRendering(gpu_commands());
    expect_halves(&canvas, 0, 3, 1);
}

/* A device may leave out values that the last draw has set, but an indirect draw sets them too. */
static void draw_after_an_indirect_one_has_its_own_values(UNUSED void **state)
{
    struct gpu_image canvas = create_canvas(1, 1);
    VkPipelineLayout layout = gpu_create_set(NULL, 0).layout;
    const VkDrawIndirectCommand nothing = {.vertexCount = 3, .instanceCount = 0, .firstVertex = 30};
    gpu_begin_rendering(&canvas);
    vkCmdBindPipeline(gpu_commands(), GRAPHICS, create_painter(layout, (VkGraphicsPipelineCreateInfo){0}));
    paint(layout, 1);
    vkCmdPushConstants(gpu_commands(), layout, VK_SHADER_STAGE_ALL, 0, 4, &(uint32_t){2});
    vkCmdSetScissor(gpu_commands(), 0, 1, &LEFT_HALF);
    vkCmdDrawIndirect(gpu_commands(), gpu_create_buffer(sizeof nothing, &nothing).handle, 0, 1, 0);
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
    vkCmdEndRendering(gpu_commands());
    expect_halves(&canvas, 0, 2, 1);
}

static void blit_leaves_the_state_alone(UNUSED void **state)
{
    struct gpu_image canvas = create_canvas(1, 1), other = create_canvas(1, 1);
    VkPipelineLayout layout = gpu_create_set(NULL, 0).layout;
    VkRenderingAttachmentInfo color = {
        VK_TYPE(RENDERING_ATTACHMENT_INFO), NULL,
        gpu_create_view(&canvas, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D}), VK_IMAGE_LAYOUT_GENERAL};
    vkCmdBindPipeline(gpu_commands(), GRAPHICS, create_painter(layout, (VkGraphicsPipelineCreateInfo){0}));
    gpu_begin_rendering(&canvas);
    paint(layout, 5);
    vkCmdEndRendering(gpu_commands());
    vkCmdSetScissor(gpu_commands(), 0, 1, &RIGHT_HALF);
    vkCmdPushConstants(gpu_commands(), layout, VK_SHADER_STAGE_ALL, 0, 4, &(uint32_t){6});

    const VkImageSubresourceLayers layers = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    VkImageBlit blit = {layers, {{0}, {1, 1, 1}}, layers, {{0}, {CANVAS_SIZE, CANVAS_SIZE, 1}}};
    gpu_barrier();
    vkCmdBlitImage(gpu_commands(), canvas.handle, VK_IMAGE_LAYOUT_GENERAL, other.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                   &blit, VK_FILTER_NEAREST);
    gpu_barrier();

    vkCmdBeginRendering(gpu_commands(),
                        &(VkRenderingInfo){VK_TYPE(RENDERING_INFO), NULL, 0, WHOLE_CANVAS, 1, 0, 1, &color});
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
    vkCmdEndRendering(gpu_commands());
    expect_halves(&canvas, 0, 5, 6);
    expect_halves(&other, 0, 5, 5);
}

static VkPipeline create_library(VkPipelineLayout layout, VkGraphicsPipelineLibraryFlagsEXT part,
                                 const VkPipelineShaderStageCreateInfo *stage)
{
    bool output = part == VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
    VkPipelineRenderingCreateInfo formats = {VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, output,
                                             &(VkFormat){CANVAS_FORMAT}};
    VkGraphicsPipelineLibraryCreateInfoEXT library = {VK_TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), &formats,
                                                      part};
    VkGraphicsPipelineCreateInfo info = {.pNext = &library,
                                         .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                         .stageCount = stage != NULL,
                                         .pStages = stage,
                                         .layout = layout};
    return gpu_create_graphics_pipeline(info, CANVAS_FORMAT);
}

static void libraries_link_into_several_pipelines(UNUSED void **state)
{
    struct gpu_image canvas = create_canvas(1, 1);
    VkPipelineLayout layout = gpu_create_set(NULL, 0).layout;
    VkPipelineShaderStageCreateInfo vertex = gpu_stage(&cover_vert, NULL, 0);
    VkPipeline parts[4] = {
        create_library(layout, VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT, NULL),
        create_library(layout, VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT, &vertex),
        create_library(layout, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT, NULL),
    };
    gpu_begin_rendering(&canvas);
    for (uint32_t term = 1; term <= 2; term++) {
        VkPipelineShaderStageCreateInfo fragment = gpu_stage(&add_frag, &term, 1);
        parts[3] = create_library(layout, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT, &fragment);
        VkPipelineLibraryCreateInfoKHR libraries = {VK_TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 4, parts};
        VkGraphicsPipelineCreateInfo info = {VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO), &libraries, .layout = layout};
        VkPipeline linked;
        assert_vk(vkCreateGraphicsPipelines(gpu.device, NULL, 1, &info, NULL, &linked));
        gpu_own(VK_OBJECT_TYPE_PIPELINE, linked);
        vkCmdBindPipeline(gpu_commands(), GRAPHICS, linked);
        vkCmdSetScissor(gpu_commands(), 0, 1, term == 1 ? &LEFT_HALF : &RIGHT_HALF);
        paint(layout, 40);
    }
    vkCmdEndRendering(gpu_commands());
    expect_halves(&canvas, 0, 41, 42);
}

static VkComputePipelineCreateInfo compute_info(VkPipelineCreateFlags flags)
{
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, gpu_create_buffer(4, NULL))));
    return (VkComputePipelineCreateInfo){VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), NULL, flags,
                                         gpu_stage(&store_comp, NULL, 0), set.layout};
}

static void cache_data_names_the_device_and_may_be_damaged(UNUSED void **state)
{
    char damaged[100];
    memset(damaged, 0xa5, sizeof damaged);
    VkPipelineCacheCreateInfo info = {VK_TYPE(PIPELINE_CACHE_CREATE_INFO), NULL, 0, sizeof damaged, damaged};
    VkPipelineCache cache;
    assert_vk(vkCreatePipelineCache(gpu.device, &info, NULL, &cache));
    gpu_own(VK_OBJECT_TYPE_PIPELINE_CACHE, cache);

    size_t size;
    assert_vk(vkGetPipelineCacheData(gpu.device, cache, &size, NULL));
    VkPipelineCacheHeaderVersionOne *header = gpu_scratch(size);
    assert_vk(vkGetPipelineCacheData(gpu.device, cache, &size, header));
    assert_int_equal(header->headerSize, sizeof *header);
    assert_int_equal(header->vendorID, gpu.properties.vendorID);
    assert_memory_equal(header->pipelineCacheUUID, gpu.properties.pipelineCacheUUID, VK_UUID_SIZE);
    size = sizeof *header - 1;
    assert_int_equal(vkGetPipelineCacheData(gpu.device, cache, &size, header), VK_INCOMPLETE);
    assert_int_equal(size, 0);
}

static void pipeline_reports_statistics_and_feedback(UNUSED void **state)
{
    VkPipelineCreationFeedback feedback = {0}, stage_feedback;
    VkPipelineCreationFeedbackCreateInfo wish = {VK_TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO), NULL, &feedback, 1,
                                                 &stage_feedback};
    VkComputePipelineCreateInfo info = compute_info(VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
    info.pNext = &wish;
    VkPipeline pipeline;
    assert_vk(vkCreateComputePipelines(gpu.device, NULL, 1, &info, NULL, &pipeline));
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    assert_true(feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT && feedback.duration);

    uint32_t count = 1;
    VkPipelineExecutablePropertiesKHR executable = {VK_TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
    VkPipelineInfoKHR whole = {VK_TYPE(PIPELINE_INFO_KHR), NULL, pipeline};
    assert_vk(GPU_PROC(vkGetPipelineExecutablePropertiesKHR)(gpu.device, &whole, &count, &executable));
    assert_int_equal(executable.stages, VK_SHADER_STAGE_COMPUTE_BIT);
    VkPipelineExecutableInfoKHR first = {VK_TYPE(PIPELINE_EXECUTABLE_INFO_KHR), NULL, pipeline, 0};
    assert_vk(GPU_PROC(vkGetPipelineExecutableStatisticsKHR)(gpu.device, &first, &count, NULL));
    assert_true(count > 0);
}

static void compile_ignores_and_keeps_the_rounding_mode(UNUSED void **state)
{
    struct gpu_buffer result = gpu_create_buffer(sizeof(float), NULL);
    fesetround(FE_UPWARD);
    gpu_run(&(struct gpu_dispatch){&round_comp, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, result)),
                                   .constants = GPU_LIST(uint32_t, 0x800003)});
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(mode, FE_UPWARD);
    assert_int_equal((uint32_t) * (float *)result.map, 0x1800008); /* 0x1800009 is a tie */
}

static uint64_t private_data(VkBuffer buffer, VkPrivateDataSlot slot)
{
    uint64_t value;
    vkGetPrivateData(gpu.device, VK_OBJECT_TYPE_BUFFER, (uintptr_t)buffer, slot, &value);
    return value;
}

static void private_data_belongs_to_one_object_and_slot(UNUSED void **state)
{
    VkBuffer buffer = gpu_create_buffer(4, NULL).handle, other = gpu_create_buffer(4, NULL).handle;
    for (uint64_t round = 1; round <= 2; round++) {
        VkPrivateDataSlot slot;
        assert_vk(vkCreatePrivateDataSlot(
            gpu.device, &(VkPrivateDataSlotCreateInfo){VK_TYPE(PRIVATE_DATA_SLOT_CREATE_INFO)}, NULL, &slot));
        assert_int_equal(private_data(buffer, slot), 0);
        assert_vk(vkSetPrivateData(gpu.device, VK_OBJECT_TYPE_BUFFER, (uintptr_t)buffer, slot, round));
        assert_int_equal(private_data(buffer, slot), round);
        assert_int_equal(private_data(other, slot), 0);
        vkDestroyPrivateDataSlot(gpu.device, slot, NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(static_and_dynamic_state_take_turns),
        GPU_TEST(blit_leaves_the_state_alone),
        GPU_TEST(libraries_link_into_several_pipelines),
        GPU_TEST(cache_data_names_the_device_and_may_be_damaged),
        GPU_TEST(pipeline_reports_statistics_and_feedback),
        GPU_TEST(compile_ignores_and_keeps_the_rounding_mode),
        GPU_TEST(draw_after_an_indirect_one_has_its_own_values),
        GPU_TEST(private_data_belongs_to_one_object_and_slot),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
