/* Transform feedback, its queries, and pipeline statistics. */
#include "canvas.h"
#include "feedback.glsl.h"

enum { UNTOUCHED = 0x55555555 };

/* As numbers.vert lays them out. */
struct first_record {
    uint32_t gap, index, other_gap;
    float position[4];
    uint32_t last_gap;
};

struct pair {
    float first;
    int32_t second[2];
};

static struct gpu_buffer bind_target(uint32_t binding, size_t size, size_t bound_size)
{
    struct gpu_buffer buffer = gpu_create_buffer_for(VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT, size,
                                                     memset(gpu_scratch(size), UNTOUCHED & UINT8_MAX, size));
    GPU_PROC(vkCmdBindTransformFeedbackBuffersEXT)
    (gpu_commands(), binding, 1, &buffer.handle, &(VkDeviceSize){0}, &(VkDeviceSize){bound_size});
    return buffer;
}

static void assert_query(VkQueryPool pool, const uint32_t *expected, uint32_t count)
{
    uint32_t values[8];
    assert_vk(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof values, values, sizeof values, 0));
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(values[i], expected[i]);
}

/* The strip is long enough to fill the bins, and the first buffer ends inside a triangle of the second instance. */
static void captures_whole_primitives_in_order(UNUSED void **state)
{
    enum { TRIANGLES = 60001, FITTING = 100000, VERTICES = 3 * FITTING + 3 };
    VkQueryPool query = gpu_create_queries(1, VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 0);
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){&numbers_vert, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP});
    canvas_bind(gpu_scratch(sizeof(struct vertex[TRIANGLES + 2])), TRIANGLES + 2);
    const struct first_record *records =
        bind_target(0, sizeof *records * VERTICES, sizeof *records * (VERTICES - 1)).map;
    const struct pair(*pairs)[2] = bind_target(2, sizeof *pairs * VERTICES, VK_WHOLE_SIZE).map;
    vkCmdBeginQuery(gpu_commands(), query, 0, 0);
    vkCmdDraw(gpu_commands(), 3, 1, 0, 0);
    GPU_PROC(vkCmdBeginTransformFeedbackEXT)(gpu_commands(), 0, 0, NULL, NULL);
    vkCmdDraw(gpu_commands(), TRIANGLES + 2, 2, 0, 0);
    GPU_PROC(vkCmdEndTransformFeedbackEXT)(gpu_commands(), 0, 0, NULL, NULL);
    vkCmdEndQuery(gpu_commands(), query, 0);
    canvas_end(&canvas);

    for (int i = 0; i < 3 * FITTING; i++) {
        int triangle = i / 3 % TRIANGLES, corner = i % 3;
        int vertex = triangle + (corner && triangle % 2 ? 3 - corner : corner);
        const struct first_record record = {
            UNTOUCHED, vertex + 1000000 * (i / 3 / TRIANGLES), UNTOUCHED, {(float)vertex, 2, 3, -4}, UNTOUCHED};
        const struct pair pair[] = {{0.5f, {vertex, 7}}, {1.5f, {8, -vertex}}};
        assert_memory_equal(&records[i], &record, sizeof record);
        assert_memory_equal(pairs[i], pair, sizeof pair);
    }
    assert_int_equal(records[(size_t)3 * FITTING].index, UNTOUCHED);
    assert_int_equal(pairs[(size_t)3 * FITTING][0].second[0], UNTOUCHED);
    assert_query(query, GPU_LIST(uint32_t, FITTING, 2 * TRIANGLES));
}

static struct vertex *points_in_a_row(void)
{
    struct vertex *points = gpu_scratch(sizeof(struct vertex[WIDTH]));
    for (int x = 0; x < WIDTH; x++)
        points[x] = vertex_at(x + 0.5, 0.5, 0);
    return points;
}

static void captures_one_stream_and_draws_another(UNUSED void **state)
{
    enum { COUNT = 30, STREAM = 3, SKIPPED = 2, REDRAWN = 6, UNWRITTEN_STRIDE = 8, FITTING = 11 };
    VkQueryPool first_stream = gpu_create_queries(1, VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 0);
    VkQueryPool query = gpu_create_queries(1, VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 0);
    struct gpu_buffer counter = gpu_create_buffer_for(VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT |
                                                          VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT,
                                                      sizeof(uint32_t), &(uint32_t){SKIPPED * sizeof(int32_t)});
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.geometry = &streams_geom, .points = true, .blend = adding});
    canvas_bind(points_in_a_row(), WIDTH);
    bind_target(0, UNWRITTEN_STRIDE * (size_t)FITTING + 1, VK_WHOLE_SIZE);
    const int32_t *numbers = bind_target(1, sizeof(int32_t[WIDTH]), VK_WHOLE_SIZE).map;
    vkCmdBeginQuery(gpu_commands(), first_stream, 0, 0);
    GPU_PROC(vkCmdBeginQueryIndexedEXT)(gpu_commands(), query, 0, 0, STREAM);
    GPU_PROC(vkCmdBeginTransformFeedbackEXT)(gpu_commands(), 1, 1, &counter.handle, NULL);
    vkCmdDraw(gpu_commands(), COUNT, 1, 0, 0);
    GPU_PROC(vkCmdEndTransformFeedbackEXT)(gpu_commands(), 1, 1, &counter.handle, NULL);
    GPU_PROC(vkCmdEndQueryIndexedEXT)(gpu_commands(), query, 0, STREAM);
    vkCmdEndQuery(gpu_commands(), first_stream, 0);
    vkCmdEndRendering(gpu_commands());

    canvas.keeps = true;
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.points = true, .blend = adding});
    GPU_PROC(vkCmdDrawIndirectByteCountEXT)
    (gpu_commands(), 1, 0, counter.handle, 0, SKIPPED * sizeof(int32_t), sizeof(int32_t[COUNT / REDRAWN]));
    float *expected = new_pixels();
    for (int x = 0; x < COUNT; x++)
        *pixel(expected, x, 0) = x < REDRAWN ? 2 : 1;
    assert_pixels(canvas_end(&canvas), expected, 1, 0);

    const int32_t *number = numbers + SKIPPED;
    for (int primitive = 0; primitive < COUNT; primitive++) {
        for (int i = 0; i < primitive % 3; i++)
            assert_int_equal(*number++, 10 * primitive + i);
    }
    assert_true(numbers[SKIPPED - 1] == UNTOUCHED && *number == UNTOUCHED);
    assert_int_equal(*(uint32_t *)counter.map, (SKIPPED + COUNT) * sizeof(int32_t));
    assert_query(query, GPU_LIST(uint32_t, COUNT, COUNT));
    assert_query(first_stream, GPU_LIST(uint32_t, FITTING, COUNT));
}

static void counts_vertices_and_primitives(UNUSED void **state)
{
    VkQueryPool query = gpu_create_queries(1, VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                           VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                                               VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                                               VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                                               VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT);
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP});
    canvas_draw(points_in_a_row(), WIDTH);
    vkCmdBeginQuery(gpu_commands(), query, 0, 0);
    vkCmdDraw(gpu_commands(), 20, 3, 0, 0);
    vkCmdEndQuery(gpu_commands(), query, 0);
    canvas_end(&canvas);
    /* A vertex may be shaded again for the next line. */
    uint32_t values[4];
    assert_vk(vkGetQueryPoolResults(gpu.device, query, 0, 1, sizeof values, values, sizeof values, 0));
    assert_in_range(values[2], 60, 2 * 57);
    assert_query(query, GPU_LIST(uint32_t, 60, 57, values[2], 57));
}

static void counts_generated_primitives_without_feedback(UNUSED void **state)
{
    enum { COUNT = 32, STREAM = 3 };
    VkPhysicalDevicePrimitivesGeneratedQueryFeaturesEXT offered = {
        VK_TYPE(PHYSICAL_DEVICE_PRIMITIVES_GENERATED_QUERY_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &offered});
    gpu_require(offered.primitivesGeneratedQuery);
    const bool has_streams = offered.primitivesGeneratedQueryWithNonZeroStreams;
    VkQueryPool first_stream = gpu_create_queries(1, VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT, 0);
    VkQueryPool last_stream = gpu_create_queries(1, VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT, 0);
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.geometry = &streams_geom, .points = true});
    canvas_draw(points_in_a_row(), WIDTH);
    vkCmdBeginQuery(gpu_commands(), first_stream, 0, 0);
    if (has_streams)
        GPU_PROC(vkCmdBeginQueryIndexedEXT)(gpu_commands(), last_stream, 0, 0, STREAM);
    vkCmdDraw(gpu_commands(), COUNT, 1, 0, 0);
    if (has_streams)
        GPU_PROC(vkCmdEndQueryIndexedEXT)(gpu_commands(), last_stream, 0, STREAM);
    vkCmdEndQuery(gpu_commands(), first_stream, 0);
    canvas_end(&canvas);
    assert_query(first_stream, GPU_LIST(uint32_t, COUNT));
    if (has_streams)
        assert_query(last_stream, GPU_LIST(uint32_t, COUNT - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(captures_whole_primitives_in_order),
        GPU_TEST(captures_one_stream_and_draws_another),
        GPU_TEST(counts_generated_primitives_without_feedback),
        GPU_TEST(counts_vertices_and_primitives),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
