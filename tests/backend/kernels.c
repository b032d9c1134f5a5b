/* The inner loops of quantised inference on the GPUs: their results are right, and their code is within a tenth of the
 * shortest so far. */
#include <stdlib.h>

#include "gpu.h"
#include "kernels.glsl.h"

enum { LANES = 32, SIZE = 4096, AMD_VENDOR = 0x1002 };

struct ceiling {
    uint32_t amd, intel;
};

static const int8_t *input;

/* The first statistic of both drivers. */
static uint64_t count_instructions(VkPipeline pipeline)
{
    VkPipelineExecutableInfoKHR info = {VK_TYPE(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipeline};
    VkPipelineExecutableStatisticKHR first = {VK_TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
    GPU_PROC(vkGetPipelineExecutableStatisticsKHR)(gpu.device, &info, &(uint32_t){1}, &first);
    assert_memory_equal(first.name, "Instruction", strlen("Instruction"));
    return first.value.u64;
}

/* Runs on random bytes, and returns the output. */
static const void *run(const struct gpu_shader *shader, const uint32_t *constants, uint32_t count, struct ceiling most)
{
    struct gpu_buffer source = gpu_create_buffer(SIZE, NULL), result = gpu_create_buffer(SIZE, NULL);
    for (unsigned i = 0; i < SIZE / sizeof(uint32_t); i++)
        ((uint32_t *)source.map)[i] = gpu_random();
    input = source.map;
    const struct gpu_descriptor descriptors[] = {GPU_STORAGE(0, source), GPU_STORAGE(1, result)};
    gpu_run(&(struct gpu_dispatch){shader, {1}, descriptors, 2, constants, count});

    VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), NULL,
                                        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
                                        gpu_stage(shader, constants, count), gpu_create_set(descriptors, 2).layout};
    VkPipeline pipeline;
    assert_vk(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    assert_in_range(count_instructions(pipeline), 1, gpu.properties.vendorID == AMD_VENDOR ? most.amd : most.intel);
    return result.map;
}

static void check_narrow_runs(uint32_t stride, uint32_t skip, struct ceiling most)
{
    enum { RUN = 13 };
    const int16_t *shorts = run(&narrow_comp, (uint32_t[]){stride, skip}, 2, most);
    for (unsigned at = 0; at < SIZE / sizeof *shorts; at++) {
        const unsigned lane = (at - skip) / stride, i = (at - skip) % stride;
        const bool is_written = lane < LANES && i < RUN;
        assert_int_equal(shorts[at], is_written ? 3 * input[(LANES - 1 - lane) * stride + skip + RUN - 1 - i] : 0);
    }
}

/* On Intel this saves messages, at the price of instructions. */
static void narrow_values_move_together(UNUSED void **state)
{
    check_narrow_runs(16, 0, (struct ceiling){90, UINT32_MAX});
}

static void narrow_values_keep_their_alignment(UNUSED void **state)
{
    const uint32_t shapes[][2] = {{16, 1}, {16, 2}, {16, 3}, {14, 0}, {14, 1}, {13, 0}};
    for (unsigned i = 0; i < ARRAY_SIZE(shapes); i++)
        check_narrow_runs(shapes[i][0], shapes[i][1], (struct ceiling){UINT32_MAX, UINT32_MAX});
}

static void dots_of_bytes(UNUSED void **state)
{
    const int32_t *sums = run(&dots_comp, NULL, 0, (struct ceiling){35, 75});
    const uint8_t *bytes = (const uint8_t *)input;
    for (size_t lane = 0; lane < LANES; lane++) {
        int32_t sum = 0, unsigned_sum = bytes[0] * 0x80 + bytes[1] * 2 + bytes[2] * 0xff + bytes[3];
        for (unsigned i = 0; i < 32; i++) {
            sum += input[lane * 32 + i] * input[i];
            unsigned_sum += bytes[lane * 32 + i] * bytes[i];
        }
        assert_int_equal(sums[lane * 2], sum);
        assert_int_equal(sums[lane * 2 + 1], unsigned_sum);
    }
}

/* The numbers are small integers, so no sum is rounded. */
static void check_product(bool sums_halves, struct ceiling most)
{
    const float *sums = run(&product_comp, &(uint32_t){sums_halves}, 1, most);
    for (size_t at = 0; at < (size_t)LANES * 32; at++) {
        const int8_t *x = &input[at % 32 / 8 * 16], *y = &input[(at / 32 % 24 + at % 8) * 16];
        int sum = 0;
        for (unsigned k = 0; k < 16; k += 2)
            sum += (x[k] >> 5) * (y[k] >> 5) - (x[k + 1] >> 5) * abs(y[k + 1] >> 5);
        assert_true(sums[at] == (float)sum);
    }
}

static void halves_sum_in_single_precision(UNUSED void **state)
{
    check_product(false, (struct ceiling){245, 470});
}

static void halves_sum_in_half_precision(UNUSED void **state)
{
    check_product(true, (struct ceiling){280, 490});
}

static void invariants_are_not_hoisted_into_spills(UNUSED void **state)
{
    const uint32_t *sums = run(&invariants_comp, NULL, 0, (struct ceiling){1000, 2000});
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint32_t sum = 0, own = ((const uint32_t *)input)[lane];
        for (unsigned i = 0; i < 3 * 300; i++)
            sum = (sum << 1 | sum >> 31) + (own ^ i % 300 * 0x10101);
        assert_int_equal(sums[lane], sum);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(narrow_values_move_together),
        GPU_TEST(narrow_values_keep_their_alignment),
        GPU_TEST(dots_of_bytes),
        GPU_TEST(halves_sum_in_single_precision),
        GPU_TEST(halves_sum_in_half_precision),
        GPU_TEST(invariants_are_not_hoisted_into_spills),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
