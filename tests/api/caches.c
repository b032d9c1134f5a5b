/* VkPipelineCache, with the disk cache off. */
#include <stdlib.h>

#include "canvas.h"
#include "pipelines.glsl.h"

enum { MUST_HIT = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT };

struct data {
    char *bytes;
    size_t size;
};

static VkPipelineCache create_cache(struct data data)
{
    VkPipelineCacheCreateInfo info = {VK_TYPE(PIPELINE_CACHE_CREATE_INFO), NULL, 0, data.size, data.bytes};
    VkPipelineCache cache;
    assert_vk(vkCreatePipelineCache(gpu.device, &info, NULL, &cache));
    gpu_own(VK_OBJECT_TYPE_PIPELINE_CACHE, cache);
    return cache;
}

/* At an odd address, as it may be in an application's file. */
static struct data get_data(VkPipelineCache cache)
{
    struct data data;
    assert_vk(vkGetPipelineCacheData(gpu.device, cache, &data.size, NULL));
    data.bytes = (char *)gpu_scratch(data.size + 1) + 1;
    assert_vk(vkGetPipelineCacheData(gpu.device, cache, &data.size, data.bytes));
    return data;
}

struct painter {
    VkPipelineCreateFlags flags;
    uint32_t term;
    VkPipelineLayout layout;
    VkRect2D scissor;
    VkFormat format;
};

static struct painter plain_painter(uint32_t term, VkPipelineCreateFlags flags)
{
    return (struct painter){flags, term, gpu_create_set(NULL, 0).layout, WHOLE_CANVAS, CANVAS_FORMAT};
}

/* Returns NULL if it would have to be compiled and may not. The feedback must say whether it was a hit. */
static VkPipeline create_painter(VkPipelineCache cache, struct painter painter, bool hits)
{
    VkPipelineShaderStageCreateInfo stages[] = {gpu_stage(&cover_vert, NULL, 0),
                                                gpu_stage(&add_frag, &painter.term, 1)};
    VkPipelineCreationFeedback feedback = {0}, stage_feedback[2];
    VkPipelineRenderingCreateInfo rendering = {VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1, &painter.format};
    VkGraphicsPipelineCreateInfo info = {
        VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        &(VkPipelineCreationFeedbackCreateInfo){VK_TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO), &rendering, &feedback,
                                                2, stage_feedback},
        painter.flags,
        ARRAY_SIZE(stages),
        stages,
        &(VkPipelineVertexInputStateCreateInfo){VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        &(VkPipelineInputAssemblyStateCreateInfo){VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        NULL,
        &(VkPipelineViewportStateCreateInfo){VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1, &CANVAS_VIEWPORT,
                                             1, &painter.scissor},
        &(VkPipelineRasterizationStateCreateInfo){VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        &(VkPipelineMultisampleStateCreateInfo){VK_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                .rasterizationSamples = 1},
        NULL,
        &(VkPipelineColorBlendStateCreateInfo){VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                                               &(VkPipelineColorBlendAttachmentState){.colorWriteMask = bit_mask(4)}},
        .layout = painter.layout,
    };
    VkPipeline pipeline;
    const VkResult result = vkCreateGraphicsPipelines(gpu.device, cache, 1, &info, NULL, &pipeline);
    assert_int_equal(result, painter.flags & MUST_HIT && !hits ? VK_PIPELINE_COMPILE_REQUIRED : VK_SUCCESS);
    if (result != VK_SUCCESS) {
        assert_null(pipeline);
        return NULL;
    }
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    assert_int_equal(!!(feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT), hits);
    return pipeline;
}

static void expect_painting(VkPipelineCache cache, struct painter painter, bool hits)
{
    struct gpu_image canvas = create_canvas(1, 1);
    gpu_begin_rendering(&canvas);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, create_painter(cache, painter, hits));
    vkCmdPushConstants(gpu_commands(), painter.layout, VK_SHADER_STAGE_ALL, 0, 4, &(uint32_t){40});
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
    vkCmdEndRendering(gpu_commands());
    expect_halves(&canvas, 0, 40 + painter.term, painter.scissor.extent.width == CANVAS_SIZE ? 40 + painter.term : 0);
}

static VkPipelineCache create_filled_cache(uint32_t first_term, uint32_t end)
{
    VkPipelineCache cache = create_cache((struct data){0});
    for (uint32_t term = first_term; term < end; term++)
        create_painter(cache, plain_painter(term, 0), false);
    return cache;
}

static void data_gives_the_same_pipelines_without_compiling(UNUSED void **state)
{
    create_painter(create_cache((struct data){0}), plain_painter(1, MUST_HIT), false);
    VkPipelineCache cache = create_cache(get_data(create_filled_cache(0, 20)));
    for (uint32_t term = 0; term < 20; term += 6)
        expect_painting(cache, plain_painter(term, MUST_HIT), true);
    create_painter(NULL, plain_painter(1, MUST_HIT), false);
}

static void only_what_changes_code_makes_a_miss(UNUSED void **state)
{
    VkPipelineCache cache = create_filled_cache(1, 2);
    create_painter(cache, plain_painter(2, MUST_HIT), false);
    struct painter painter = plain_painter(1, MUST_HIT);
    painter.format = VK_FORMAT_R16G16B16A16_SFLOAT;
    create_painter(cache, painter, false);
    painter = plain_painter(1, MUST_HIT);
    painter.layout = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, gpu_create_buffer(4, NULL)))).layout;
    create_painter(cache, painter, false);

    painter = plain_painter(1, MUST_HIT | VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT);
    painter.scissor = LEFT_HALF;
    expect_painting(cache, painter, true);
}

static void merging_adds_each_pipeline_once(UNUSED void **state)
{
    const VkPipelineCache sources[] = {create_filled_cache(0, 2), create_filled_cache(1, 3)};
    VkPipelineCache cache = create_filled_cache(2, 4);
    assert_vk(vkMergePipelineCaches(gpu.device, cache, ARRAY_SIZE(sources), sources));
    for (uint32_t term = 0; term < 4; term++)
        create_painter(cache, plain_painter(term, MUST_HIT), true);
    assert_int_equal(get_data(cache).size, get_data(create_filled_cache(0, 4)).size);
}

static void damaged_short_or_foreign_data_is_rebuilt(UNUSED void **state)
{
    const struct data data = get_data(create_filled_cache(7, 8));
    const size_t places[] = {offsetof(VkPipelineCacheHeaderVersionOne, deviceID),
                             offsetof(VkPipelineCacheHeaderVersionOne, pipelineCacheUUID),
                             sizeof(VkPipelineCacheHeaderVersionOne) + 12, data.size / 2, data.size - 1};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        create_painter(create_cache((struct data){data.bytes, places[i]}), plain_painter(7, MUST_HIT), false);
        data.bytes[places[i]] ^= 1;
        VkPipelineCache cache = create_cache(data);
        data.bytes[places[i]] ^= 1;
        expect_painting(cache, plain_painter(7, 0), false);
        assert_int_equal(get_data(cache).size, data.size);
    }
}

static void small_buffer_gets_whole_entries(UNUSED void **state)
{
    VkPipelineCache cache = create_filled_cache(0, 4);
    struct data data = get_data(cache);
    const size_t room = data.size /= 2;
    assert_int_equal(vkGetPipelineCacheData(gpu.device, cache, &data.size, data.bytes), VK_INCOMPLETE);
    assert_in_range(data.size, sizeof(VkPipelineCacheHeaderVersionOne) + 1, room);
    assert_int_equal(get_data(create_cache(data)).size, data.size);
}

int main(void)
{
    setenv("SCORIA_CACHE_SIZE", "0", true);
    const struct CMUnitTest tests[] = {
        GPU_TEST(data_gives_the_same_pipelines_without_compiling),
        GPU_TEST(only_what_changes_code_makes_a_miss),
        GPU_TEST(merging_adds_each_pipeline_once),
        GPU_TEST(damaged_short_or_foreign_data_is_rebuilt),
        GPU_TEST(small_buffer_gets_whole_entries),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
