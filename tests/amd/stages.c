/* What takes a path of its own on this hardware: the legacy stages, counters, spare SGPRs and packed instructions. */
#include <math.h>

#include "gpu.h"
#include "stages.glsl.h"

enum { SIDE = 3, VIEWS = 2 };

struct drawing {
    const struct gpu_shader *shaders[5];
    VkPrimitiveTopology topology;
    uint32_t view_mask;
    VkPipelineLayout layout; /* if it has more sets than that of the results */
};

/* Begins a rendering without attachments. Returns the integers that the shaders write. */
static const int32_t *begin(struct drawing drawing, size_t results)
{
    const struct gpu_buffer buffer = gpu_create_buffer(results * sizeof(int32_t), NULL);
    const struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer)));
    VkPipelineShaderStageCreateInfo stages[ARRAY_SIZE(drawing.shaders)];
    VkGraphicsPipelineCreateInfo info = {
        .pNext =
            &(VkPipelineRenderingCreateInfo){VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), .viewMask = drawing.view_mask},
        .pStages = stages,
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                      .topology = drawing.topology},
        .pTessellationState = &(VkPipelineTessellationStateCreateInfo){VK_TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO),
                                                                       .patchControlPoints = 1},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO)},
        .layout = drawing.layout ?: set.layout,
    };
    for (; info.stageCount < ARRAY_SIZE(stages) && drawing.shaders[info.stageCount]; info.stageCount++)
        stages[info.stageCount] = gpu_stage(drawing.shaders[info.stageCount], NULL, 0);

    const VkRect2D area = {.extent = {SIDE, SIDE}};
    vkCmdBeginRendering(gpu_commands(),
                        &(VkRenderingInfo){VK_TYPE(RENDERING_INFO), .renderArea = area, 1, drawing.view_mask});
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS,
                      gpu_create_graphics_pipeline(info, VK_FORMAT_UNDEFINED));
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, info.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &area);
    return buffer.map;
}

static void finish(void)
{
    vkCmdEndRendering(gpu_commands());
    gpu_finish();
}

static void finds_the_neighbours_in_a_strip(UNUSED void **state)
{
    const int32_t expected[][6] = {{0, 1, 2, 6, 4, 3}, {2, 5, 6, 8, 4, 0}, {4, 2, 6, 9, 8, 7}};
    const int32_t *results =
        begin((struct drawing){{&numbered_vert, &neighbours_geom}, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY},
              sizeof expected / sizeof(int32_t));
    vkCmdDraw(gpu_commands(), 11, 1, 0, 0);
    finish();
    assert_memory_equal(results, expected, sizeof expected);
}

static void emits_much_after_tessellation_in_each_view(UNUSED void **state)
{
    enum {
        PATCHES = 4,
        POINTS = 2 * PATCHES,
        INVOCATIONS = 20,
        EMITTED = 40,
        IN_VIEW = POINTS * INVOCATIONS * EMITTED
    };
    const int32_t *results =
        begin((struct drawing){{&numbered_vert, &two_points_tesc, &two_points_tese, &many_points_geom, &tally_frag},
                               VK_PRIMITIVE_TOPOLOGY_PATCH_LIST,
                               bit_mask(VIEWS)},
              (size_t)VIEWS * IN_VIEW);
    vkCmdDraw(gpu_commands(), PATCHES, 1, 0, 0);
    finish();
    for (int i = 0; i < VIEWS * IN_VIEW; i++)
        assert_int_equal(results[i], i % EMITTED < EMITTED - i / EMITTED % INVOCATIONS ? 1 + i / IN_VIEW : 0);
}

static VkQueryPool create_statistics(VkQueryPipelineStatisticFlags statistics)
{
    const VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                        1, statistics};
    VkQueryPool pool;
    assert_vk(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_QUERY_POOL, pool);
    vkCmdResetQueryPool(gpu_commands(), pool, 0, 1);
    return pool;
}

static void counts_what_a_geometry_shader_emits(UNUSED void **state)
{
    enum { ROUNDS = 10, POINTS = 8 * ROUNDS, LINES = (1 + 2 + 3 + 4 + 5 + 6) * ROUNDS };
    VkQueryPool pool = create_statistics(VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_INVOCATIONS_BIT |
                                         VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_PRIMITIVES_BIT |
                                         VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
    const uint32_t expected[] = {POINTS, LINES, 0};
    const struct gpu_buffer copied = gpu_create_buffer(sizeof expected, NULL);
    vkCmdBeginQuery(gpu_commands(), pool, 0, 0);
    vkCmdFillBuffer(gpu_commands(), copied.handle, 0, VK_WHOLE_SIZE, UINT32_MAX);
    begin((struct drawing){{&numbered_vert, &some_lines_geom, &tally_frag}, VK_PRIMITIVE_TOPOLOGY_POINT_LIST}, 1);
    vkCmdDraw(gpu_commands(), POINTS, 1, 0, 0);
    vkCmdEndRendering(gpu_commands());
    vkCmdEndQuery(gpu_commands(), pool, 0);
    gpu_barrier();
    vkCmdCopyQueryPoolResults(gpu_commands(), pool, 0, 1, copied.handle, 0, sizeof expected, VK_QUERY_RESULT_WAIT_BIT);
    gpu_finish();
    uint32_t read[ARRAY_SIZE(expected)];
    assert_vk(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof read, read, sizeof read, 0));
    assert_memory_equal(read, expected, sizeof expected);
    assert_memory_equal(copied.map, expected, sizeof expected);
}

static void redraws_vertices_with_a_long_stride(UNUSED void **state)
{
    enum { STRIDE = 2048, SKIPPED = 100, VERTICES = 5 };
    const struct gpu_buffer counter =
        gpu_create_buffer(sizeof(uint32_t), &(uint32_t){SKIPPED + (VERTICES + 1) * STRIDE - 1});
    const int32_t *results =
        begin((struct drawing){{&numbered_vert, &tally_frag}, VK_PRIMITIVE_TOPOLOGY_POINT_LIST}, VERTICES + 1);
    GPU_PROC(vkCmdDrawIndirectByteCountEXT)(gpu_commands(), 3, 0, counter.handle, 0, SKIPPED, STRIDE);
    finish();
    assert_memory_equal(results, ((int32_t[VERTICES + 1]){3, 3, 3, 3, 3, 0}), sizeof(int32_t[VERTICES + 1]));
}

static VkPipelineLayout create_layout(uint32_t set_count)
{
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL};
    VkDescriptorSetLayout *sets = gpu_scratch(set_count * sizeof(VkDescriptorSetLayout));
    for (uint32_t i = 0; i < set_count; i++) {
        assert_vk(vkCreateDescriptorSetLayout(
            gpu.device,
            &(VkDescriptorSetLayoutCreateInfo){VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1, &binding},
            NULL, &sets[i]));
        gpu_own(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, sets[i]);
    }
    const VkPipelineLayoutCreateInfo info = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = set_count, sets, 1,
                                             &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, GPU_PUSH_SIZE}};
    VkPipelineLayout layout;
    assert_vk(vkCreatePipelineLayout(gpu.device, &info, NULL, &layout));
    gpu_own(VK_OBJECT_TYPE_PIPELINE_LAYOUT, layout);
    return layout;
}

static void a_task_shader_reaches_all_sets(UNUSED void **state)
{
    enum { SETS = 8 };
    gpu_require(gpu_has_extension(VK_EXT_MESH_SHADER_EXTENSION_NAME));
    VkPipelineLayout layout = create_layout(SETS);
    const int32_t *results = begin((struct drawing){{&all_sets_task, &all_sets_mesh}, .view_mask = 1, layout}, 2);
    for (uint32_t i = 1; i < SETS; i++) {
        const struct gpu_buffer value = gpu_create_buffer(sizeof(int32_t), &(int32_t){BIT(i)});
        const struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, value)));
        vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, layout, i, 1, &set.handle, 0, NULL);
    }
    vkCmdPushConstants(gpu_commands(), layout, VK_SHADER_STAGE_ALL, 0, GPU_PUSH_SIZE,
                       (int32_t[GPU_PUSH_SIZE / sizeof(int32_t)]){0, 1});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 1, 1, 1);
    finish();
    assert_int_equal(results[0], bit_mask(SETS));
    assert_int_equal(results[1], bit_mask(SETS));
}

/* Small integers are exact in half floats. */
static void pairs_operations_on_half_floats(UNUSED void **state)
{
    enum { LANES = 32 };
    const struct format_info *format = format_describe(VK_FORMAT_R16G16B16A16_SFLOAT);
    VkClearColorValue values[LANES][2];
    const struct gpu_buffer buffer = gpu_create_buffer(sizeof(uint64_t[LANES][2]), NULL);
    uint64_t(*halves)[2] = buffer.map;
    for (unsigned i = 0; i < 2 * LANES; i++) {
        for (unsigned component = 0; component < 4; component++)
            values[i / 2][i % 2].float32[component] = (float)(gpu_random() % 31) - 15;
        format_pack(format, &values[i / 2][i % 2], &halves[i / 2][i % 2]);
    }
    gpu_run(
        &(struct gpu_dispatch){&halves_comp, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(1, buffer))});
    for (unsigned lane = 0; lane < LANES; lane++) {
        const float *x = values[lane][0].float32, *y = values[lane][1].float32, last[] = {y[3], y[2], y[0], y[1]};
        const VkClearColorValue result = format_unpack(format, &halves[lane][0]);
        for (int i = 0; i < 4; i++)
            assert_float_equal(result.float32[i], fmaxf(x[i] * y[i ^ 1] - x[3], (float)(-20 - 10 * i)) - last[i], 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(finds_the_neighbours_in_a_strip),     GPU_TEST(emits_much_after_tessellation_in_each_view),
        GPU_TEST(counts_what_a_geometry_shader_emits), GPU_TEST(a_task_shader_reaches_all_sets),
        GPU_TEST(pairs_operations_on_half_floats),     GPU_TEST(redraws_vertices_with_a_long_stride),
    };
    if (argc > 1)
        cmocka_set_skip_filter(argv[1]);
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
