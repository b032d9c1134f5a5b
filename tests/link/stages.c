/* Tessellation, geometry, task and mesh shaders on a device. Each test compares every pixel of a small image. */
#include <sys/resource.h>

#include "gpu.h"
#include "stages.glsl.h"

enum { SIZE = 16, MAX_STAGES = 5, LAYERS = 3 };

struct scene {
    const struct gpu_shader *shaders[MAX_STAGES];
    uint32_t amount;
    VkPrimitiveTopology topology;
    uint32_t patch_size;
    VkCullModeFlags cull;
    VkTessellationDomainOrigin origin;
    uint32_t view_mask;
    bool empty_area;
};

static struct gpu_image target;
static uint32_t expected[LAYERS * SIZE][SIZE];

static void begin_rendering(uint32_t view_mask, uint32_t side)
{
    target = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                  .format = VK_FORMAT_R32_UINT,
                                                  .extent = {SIZE, SIZE},
                                                  .arrayLayers = view_mask ? LAYERS : 1,
                                                  .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
    VkRenderingAttachmentInfo color = {
        VK_TYPE(RENDERING_ATTACHMENT_INFO),
        .imageView = gpu_create_view(&target, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY}),
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
    };
    VkRenderingInfo info = {
        VK_TYPE(RENDERING_INFO), .renderArea.extent = {side, side}, .layerCount = 1, view_mask, 1, &color};
    vkCmdBeginRendering(gpu_commands(), &info);
    vkCmdSetViewport(gpu_commands(), 0, 1, &(VkViewport){0, 0, SIZE, SIZE, 0, 1});
    vkCmdSetScissor(gpu_commands(), 0, 1, &info.renderArea);
}

static void begin(struct scene scene)
{
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
    uint32_t count = 0;
    for (; count < MAX_STAGES && scene.shaders[count]; count++)
        stages[count] = gpu_stage(scene.shaders[count], NULL, 0);
    VkPipelineLayout layout = gpu_create_set(NULL, 0).layout;
    VkPipelineTessellationDomainOriginStateCreateInfo origin = {
        VK_TYPE(PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO), .domainOrigin = scene.origin};
    VkPipelineTessellationStateCreateInfo patches = {VK_TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO), &origin,
                                                     .patchControlPoints = scene.patch_size};
    VkPipelineInputAssemblyStateCreateInfo assembly = {VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                       .topology = scene.patch_size ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                                                                                    : scene.topology};
    VkPipelineRasterizationStateCreateInfo raster = {VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                     .cullMode = scene.cull, .lineWidth = 1};
    VkPipelineRenderingCreateInfo rendering = {VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), .viewMask = scene.view_mask, 1,
                                               &(VkFormat){VK_FORMAT_R32_UINT}};
    VkGraphicsPipelineCreateInfo info = {.pNext = &rendering,
                                         .stageCount = count,
                                         .pStages = stages,
                                         .pInputAssemblyState = &assembly,
                                         .pTessellationState = scene.patch_size ? &patches : NULL,
                                         .pRasterizationState = &raster,
                                         .layout = layout};
    VkPipeline pipeline = gpu_create_graphics_pipeline(info, VK_FORMAT_R32_UINT);

    begin_rendering(scene.view_mask, scene.empty_area ? 0 : SIZE);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdPushConstants(gpu_commands(), layout, VK_SHADER_STAGE_ALL, 0, sizeof scene.amount, &scene.amount);
    memset(expected, 0, sizeof expected);
}

static void check(void)
{
    vkCmdEndRendering(gpu_commands());
    const uint32_t *pixels = gpu_download(&target, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    for (unsigned i = 0; i < target.info.arrayLayers * SIZE * SIZE; i++) {
        if (pixels[i] != expected[i / SIZE][i % SIZE])
            fail_msg("pixel (%u, %u) is 0x%x, not 0x%x", i % SIZE, i / SIZE, pixels[i], expected[i / SIZE][i % SIZE]);
    }
}

static void expect_grid(unsigned row, const uint32_t size[3])
{
    for (unsigned i = 0; i < size[0] * size[1] * size[2]; i++)
        expected[row][i] = 0x1000 | i / size[0] / size[1] << 8 | i / size[0] % size[1] << 4 | i % size[0];
}

static void mesh_draws(UNUSED void **state)
{
    const uint32_t commands[][4] = {{2, 3, 2}, {5, 0, 1}, {1, 1, 7}, {16, 1, 1}, {3}};
    VkBuffer buffer = gpu_create_buffer(sizeof commands, commands).handle;
    begin((struct scene){{&grid_mesh, &value_frag}});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 2, 3, 2);
    expect_grid(0, commands[0]);
    check();

    begin((struct scene){{&grid_mesh, &value_frag}});
    GPU_PROC(vkCmdDrawMeshTasksIndirectEXT)(gpu_commands(), buffer, 0, 4, sizeof commands[0]);
    for (unsigned i = 0; i < 4; i++)
        expect_grid(i, commands[i]);
    check();

    for (unsigned most = 2; most <= 4; most += 2) {
        begin((struct scene){{&grid_mesh, &value_frag}});
        PFN_vkCmdDrawMeshTasksIndirectCountEXT draw = GPU_PROC(vkCmdDrawMeshTasksIndirectCountEXT);
        draw(gpu_commands(), buffer, 0, buffer, 4 * sizeof commands[0], most, sizeof commands[0]);
        for (unsigned i = 0; i < MIN(most, 3); i++)
            expect_grid(i, commands[i]);
        check();
    }
}

static void nv_mesh_draws(UNUSED void **state)
{
    const VkDrawMeshTasksIndirectCommandNV commands[] = {{2, 0}, {4, 9}, {1, 15}};
    VkBuffer buffer = gpu_create_buffer(sizeof commands, commands).handle;
    begin((struct scene){{&column_mesh, &value_frag}});
    GPU_PROC(vkCmdDrawMeshTasksIndirectCountNV)(gpu_commands(), buffer, 0, buffer, 0, 3, sizeof commands[0]);
    GPU_PROC(vkCmdDrawMeshTasksIndirectNV)(gpu_commands(), buffer, 2 * sizeof commands[0], 1, 0);
    GPU_PROC(vkCmdDrawMeshTasksNV)(gpu_commands(), 3, 5);
    for (unsigned x = 0; x < SIZE; x++) {
        expected[0][x] = x < 2 || (x >= 5 && x < 8) || x == 15 ? 7 + x : 0;
        expected[1][x] = x >= 9 && x < 13 ? 7 + x : 0;
    }
    check();
}

static void nv_per_view_outputs(UNUSED void **state)
{
    begin((struct scene){{&per_view_mesh, &value_frag}});
    GPU_PROC(vkCmdDrawMeshTasksNV)(gpu_commands(), 1, 0);
    expected[2][5] = 0x10;
    check();
}

static void draw_tasks(uint32_t tasks, uint32_t groups_each)
{
    begin((struct scene){{&many_task, &many_mesh, &value_frag}, groups_each});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), tasks, 1, 1);
    for (uint32_t number = 0; number < tasks * groups_each; number++) {
        uint32_t place = number * 0x9e3779b1u >> 24;
        expected[place / SIZE][place % SIZE] = number;
    }
    check();
}

static void launches_stay_in_order(UNUSED void **state)
{
    draw_tasks(700, 8);
    draw_tasks(2, 1 << 15);
}

static void memory_does_not_grow_with_tasks(UNUSED void **state)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    draw_tasks(1 << 15, 4); /* 128 MiB of payloads */
    getrusage(RUSAGE_SELF, &after);
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 64 * 1024);
}

static void primitive_outputs_and_culling(UNUSED void **state)
{
    begin((struct scene){{&primitives_mesh, &primitives_frag}});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 4, 1, 1);
    for (unsigned i = 0; i < SIZE * SIZE; i++)
        expected[i / SIZE][i % SIZE] = i % 3 == 0 ? 0 : i % 2 ? 1000 + 2 * i : i + 2000;
    check();
}

static void patches_wider_than_a_vector(UNUSED void **state)
{
    enum { PATCH_SIZE = 7 };
    begin((struct scene){{&number_vert, &wide_tesc, &points_tese, &value_frag}, .patch_size = PATCH_SIZE});
    vkCmdDraw(gpu_commands(), 16 * PATCH_SIZE, 1, 0, 0);
    for (unsigned i = 0; i < SIZE * SIZE; i++) {
        unsigned patch = i / 16, point = i % 16, first = patch * PATCH_SIZE;
        uint32_t value = (first + point % PATCH_SIZE) * (point % 2 ? 100 : 1) + (100 * (first + 19 % PATCH_SIZE) << 16);
        expected[patch / 4 * 4 + point / 4][patch % 4 * 4 + point % 4] = patch == 5 ? 0 : value;
    }
    check();
}

static void patch_order_and_winding(UNUSED void **state)
{
    enum { PATCHES = 10 * SIZE };
    for (unsigned lower_left = 0; lower_left < 2; lower_left++) {
        begin((struct scene){{&number_vert, &levels_tesc, &rows_tese, &id_frag},
                             6,
                             .patch_size = 2,
                             .cull = lower_left ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT,
                             .origin = lower_left});
        vkCmdDraw(gpu_commands(), 2 * PATCHES, 2, 0, 0);
        for (unsigned i = 0; i < SIZE * SIZE; i++)
            expected[i / SIZE][i % SIZE] = PATCHES - SIZE + i / SIZE + 1;
        check();
    }
}

static void isolines_through_a_geometry_shader(UNUSED void **state)
{
    begin((struct scene){{&number_vert, &levels_tesc, &lines_tese, &lines_geom, &value_frag}, 13, .patch_size = 1});
    vkCmdDraw(gpu_commands(), 30, 1, 0, 0);
    for (unsigned i = 0; i < 13 * 13; i++)
        expected[i / 13][i % 13] = 29 << 8 | (2 * (i % 13) + 1);
    check();
}

static void strips_keep_order_and_winding(UNUSED void **state)
{
    enum { PRIMITIVES = 300 };
    begin((struct scene){{&number_vert, &strips_geom, &value_frag},
                         .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY,
                         .cull = VK_CULL_MODE_BACK_BIT});
    vkCmdDraw(gpu_commands(), PRIMITIVES + 3, 1, 0, 0);
    for (unsigned primitive = 0; primitive < PRIMITIVES; primitive++) {
        for (unsigned x = 0; x < primitive % 7; x++) {
            expected[primitive % SIZE][x] = (primitive + 3) << 8 | x;
            expected[primitive % SIZE][8 + x] = 100 * (primitive + 3) << 8 | x;
        }
    }
    check();
}

static void cuts_reach_past_32_vertices(UNUSED void **state)
{
    begin((struct scene){{&row_vert, &many_geom, &id_frag}, .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST});
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
    for (size_t point = 0; point < 3; point++)
        for (size_t i = 0; i < 10 + 7 * point; i++)
            expected[4 * point + i / 8][i % 8 * 2] = i + 1;
    check();
}

static void each_instance_counts_its_primitives(UNUSED void **state)
{
    begin((struct scene){{&row_vert, &id_frag}, .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST});
    vkCmdDraw(gpu_commands(), 11, 2, 3, 0);
    for (unsigned i = 0; i < 11; i++)
        expected[0][3 + i] = expected[1][3 + i] = i + 1;
    check();
}

static void need_views(void)
{
    VkPhysicalDeviceVulkan11Features core = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES)};
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {VK_TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT), &core};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &mesh});
    if (!mesh.multiviewMeshShader || !core.multiviewTessellationShader || !core.multiviewGeometryShader)
        skip();
}

static void each_view_runs_each_stage(UNUSED void **state)
{
    need_views();
    begin((struct scene){{&views_task, &views_mesh, &value_frag}, .view_mask = bit_mask(LAYERS)});
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 1, 1, 1);
    for (unsigned view = 0; view < LAYERS; view++)
        expected[view * SIZE + view][0] = expected[view * SIZE + view][1] = 10 + view;
    check();

    begin((struct scene){{&number_vert, &views_tesc, &views_tese, &views_geom, &value_frag},
                         .patch_size = 1,
                         .view_mask = bit_mask(LAYERS)});
    vkCmdDraw(gpu_commands(), 1, 1, 0, 0);
    for (unsigned view = 0; view < LAYERS; view++)
        expected[view * SIZE + view][0] = expected[view * SIZE + view][1] = 0x100 | view * 0x11;
    check();
}

static VkQueryPool create_queries(VkQueryType type, VkQueryPipelineStatisticFlags statistics)
{
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {VK_TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &mesh});
    gpu_require(type == VK_QUERY_TYPE_PIPELINE_STATISTICS ? gpu.features.pipelineStatisticsQuery
                                                          : mesh.meshShaderQueries);
    VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), .queryType = type, .queryCount = LAYERS,
                                  .pipelineStatistics = statistics};
    VkQueryPool pool;
    assert_vk(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_QUERY_POOL, pool);
    vkCmdResetQueryPool(gpu_commands(), pool, 0, LAYERS);
    return pool;
}

static void check_counts(VkQueryPool pool, const uint32_t *wanted, size_t count)
{
    uint32_t counts[4];
    gpu_finish();
    assert_vk(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof counts, counts, sizeof counts, 0));
    assert_memory_equal(counts, wanted, count * sizeof *counts);
}

static void count_patches(bool has_pixels)
{
    VkQueryPool pool = create_queries(VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                      VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_INVOCATIONS_BIT |
                                          VK_QUERY_PIPELINE_STATISTIC_GEOMETRY_SHADER_PRIMITIVES_BIT |
                                          VK_QUERY_PIPELINE_STATISTIC_TESSELLATION_CONTROL_SHADER_PATCHES_BIT |
                                          VK_QUERY_PIPELINE_STATISTIC_TESSELLATION_EVALUATION_SHADER_INVOCATIONS_BIT);
    begin((struct scene){{&number_vert, &levels_tesc, &lines_tese, &lines_geom, &value_frag},
                         2,
                         .patch_size = 1,
                         .empty_area = !has_pixels});
    vkCmdBeginQuery(gpu_commands(), pool, 0, 0);
    vkCmdDraw(gpu_commands(), 50, 1, 0, 0);
    vkCmdEndQuery(gpu_commands(), pool, 0);
    vkCmdEndRendering(gpu_commands());
    check_counts(pool, (uint32_t[]){200, 200, 50, 300}, 4);
}

static void statistics(UNUSED void **state)
{
    count_patches(true);
}

static void stages_run_in_an_empty_area(UNUSED void **state)
{
    count_patches(false);
}

static void views_share_their_tasks(UNUSED void **state)
{
    VkQueryPool primitives = create_queries(VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT, 0);
    VkQueryPool invocations = create_queries(VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                             VK_QUERY_PIPELINE_STATISTIC_TASK_SHADER_INVOCATIONS_BIT_EXT |
                                                 VK_QUERY_PIPELINE_STATISTIC_MESH_SHADER_INVOCATIONS_BIT_EXT);
    begin((struct scene){{&views_task, &views_mesh, &value_frag}, .view_mask = bit_mask(LAYERS)});
    vkCmdBeginQuery(gpu_commands(), primitives, 0, 0);
    vkCmdBeginQuery(gpu_commands(), invocations, 0, 0);
    GPU_PROC(vkCmdDrawMeshTasksEXT)(gpu_commands(), 5, 1, 1);
    vkCmdEndQuery(gpu_commands(), invocations, 0);
    vkCmdEndQuery(gpu_commands(), primitives, 0);
    vkCmdEndRendering(gpu_commands());
    check_counts(primitives, (uint32_t[]){5 * 2 * LAYERS}, 1);
    check_counts(invocations, (uint32_t[]){5 * 3, 5 * 2 * LAYERS}, 2);
}

/* Arguments are patterns of the tests to run. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(mesh_draws),
        GPU_TEST(nv_mesh_draws),
        GPU_TEST(nv_per_view_outputs),
        GPU_TEST(launches_stay_in_order),
        GPU_TEST(memory_does_not_grow_with_tasks),
        GPU_TEST(primitive_outputs_and_culling),
        GPU_TEST(patches_wider_than_a_vector),
        GPU_TEST(patch_order_and_winding),
        GPU_TEST(isolines_through_a_geometry_shader),
        GPU_TEST(strips_keep_order_and_winding),
        GPU_TEST(cuts_reach_past_32_vertices),
        GPU_TEST(each_instance_counts_its_primitives),
        GPU_TEST(each_view_runs_each_stage),
        GPU_TEST(statistics),
        GPU_TEST(stages_run_in_an_empty_area),
        GPU_TEST(views_share_their_tasks),
    };
    if (argc == 1)
        return cmocka_run_group_tests(tests, gpu_open, gpu_close);
    int failures = 0;
    for (int i = 1; i < argc; i++) {
        cmocka_set_test_filter(argv[i]);
        failures += cmocka_run_group_tests(tests, gpu_open, gpu_close);
    }
    return failures;
}
