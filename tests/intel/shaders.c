/* Shaders that the Intel compiler treats specially. */
#include "shaders.glsl.h"

static void run_at_width(const struct gpu_shader *shader, uint32_t width, uint32_t constant, struct gpu_buffer buffer)
{
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer)));
    VkPipelineShaderStageCreateInfo stage = gpu_stage(shader, &constant, 1);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        VK_TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO), .requiredSubgroupSize = width};
    stage.pNext = &size;
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, gpu_create_compute_pipeline(set.layout, stage));
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdDispatch(gpu_commands(), 1, 1, 1);
    gpu_finish();
}

static void check_wide_atomics(uint32_t width, uint32_t shared_bytes)
{
    enum { INVOCATIONS = 96, WINNER = 77 };
    struct results {
        uint64_t shared_sum, shared_winner, sum, winner, olds[2][INVOCATIONS];
    } start = {0};
    for (uint64_t i = 0; i < INVOCATIONS; i++)
        start.olds[1][i] = ~i << 20;
    struct gpu_buffer buffer = gpu_create_buffer(sizeof start, &start);
    run_at_width(&wide_atomics_comp, width, shared_bytes / sizeof(uint64_t), buffer);

    const struct results *results = buffer.map;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < INVOCATIONS; i++) {
        sum += i << 32 | UINT32_MAX;
        assert_int_equal(results->olds[0][i], start.olds[1][i]);
        assert_int_equal(results->olds[1][i], i << 32 | UINT32_MAX);
    }
    assert_int_equal(results->sum, sum);
    assert_int_equal(results->shared_sum, sum);
    assert_int_equal(results->winner, results->olds[1][WINNER]);
    assert_int_equal(results->shared_winner, results->olds[1][WINNER]);
}

/* Full shared memory leaves no room for the lock. */
static void wide_atomics_work_at_each_width(UNUSED void **state)
{
    for (uint32_t width = 8; width <= 32; width *= 2) {
        check_wide_atomics(width, 2 * sizeof(uint64_t));
        check_wide_atomics(width, gpu.properties.limits.maxComputeSharedMemorySize);
    }
}

static void blocks_serve_only_where_they_were_loaded(UNUSED void **state)
{
    enum { INVOCATIONS = 16, TURNS = 9 };
    uint32_t numbers[32][4];
    for (unsigned i = 0; i < sizeof numbers / sizeof numbers[0][0]; i++)
        numbers[i / 4][i % 4] = gpu_random();
    numbers[0][2] = TURNS;
    struct gpu_buffer results = gpu_create_buffer(sizeof(uint32_t[INVOCATIONS]), NULL);
    struct gpu_buffer uniforms = gpu_create_buffer(sizeof numbers, numbers);
    gpu_run(&(struct gpu_dispatch){&blocks_comp,
                                   .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                           {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, uniforms.handle})});
    uint32_t common = numbers[1][1] + numbers[7][3] + numbers[8][0] + numbers[17][1];
    for (unsigned i = 0; i < TURNS; i++)
        common += numbers[3 * i + 1][0] + numbers[3 * i + 2][3];
    for (unsigned i = 0; i < INVOCATIONS; i++)
        assert_int_equal(((uint32_t *)results.map)[i],
                         common + (i % 2 ? numbers[0][0] + numbers[17][2] : numbers[18][0]));
}

static void only_whole_rotations_are_joined(UNUSED void **state)
{
    uint32_t values[32][4] = {0};
    for (unsigned i = 0; i < ARRAY_SIZE(values); i++)
        values[i][0] = gpu_random();
    struct gpu_buffer results = gpu_create_buffer(sizeof values, values);
    gpu_run(&(struct gpu_dispatch){&rotations_comp,
                                   .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results))});
    for (unsigned i = 0; i < ARRAY_SIZE(values); i++) {
        const uint32_t x = values[i][0], count = i % 31 + 1;
        const uint32_t expected[] = {x << 7 | x >> 25, x << 7 | x >> 24, x << count | x >> (32 - count),
                                     x >> count | x << (32 - count)};
        assert_memory_equal((uint32_t(*)[4])results.map + i, expected, sizeof expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(wide_atomics_work_at_each_width),
        GPU_TEST(blocks_serve_only_where_they_were_loaded),
        GPU_TEST(only_whole_rotations_are_joined),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
