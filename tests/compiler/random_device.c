/* Random shaders give the interpreter's result on a Vulkan device, from SPIR-V to memory. */
#include "gpu.h"
#include "library/random_shader.h"
#include "library/spirv_writer.h"
#include "library/testing.h"

static unsigned features, subgroup_size;

static void ask_device(void)
{
    VkPhysicalDeviceVulkan12Features newer = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)};
    VkPhysicalDeviceSubgroupProperties subgroups = {VK_TYPE(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)};
    vkGetPhysicalDeviceFeatures2(gpu.physical,
                                 &(VkPhysicalDeviceFeatures2){VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &newer});
    vkGetPhysicalDeviceProperties2(gpu.physical,
                                   &(VkPhysicalDeviceProperties2){VK_TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &subgroups});
    subgroup_size = subgroups.subgroupSize;

    /* A float is kept in an integer of its size. */
    features = newer.shaderInt8 ? RANDOM_INT8 : 0;
    if (gpu.features.shaderInt16)
        features |= RANDOM_INT16 | (newer.shaderFloat16 ? RANDOM_FLOAT16 : 0);
    if (gpu.features.shaderInt64)
        features |= RANDOM_INT64 | (gpu.features.shaderFloat64 ? RANDOM_FLOAT64 : 0);
}

/* A refusal is not left to an assertion, which would hide the seed. */
static VkResult run(const struct gpu_shader *module, struct gpu_set set)
{
    VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = gpu_stage(module, NULL, 0),
                                        .layout = set.layout};
    VkPipeline pipeline;
    VkResult result = vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    if (result != VK_SUCCESS)
        return result;
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdDispatch(gpu_commands(), RANDOM_WORKGROUPS, 1, 1);
    gpu_finish();
    return VK_SUCCESS;
}

static void check(struct ir_shader *shader, uint64_t seed)
{
    struct random_memory expected, actual;
    random_memory_init(&expected, seed);
    struct gpu_buffer input = gpu_create_buffer(sizeof expected.input, expected.input);
    struct gpu_buffer output = gpu_create_buffer(sizeof expected.output, expected.output);
    random_memory_interpret(&expected, shader, subgroup_size);

    spirv_writer_prepare(shader);
    struct spirv_words words = spirv_write(shader, features);
    struct gpu_shader module = {VK_SHADER_STAGE_COMPUTE_BIT, words.items, words.count * sizeof *words.items};
    VkResult result =
        run(&module, gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, input), GPU_STORAGE(1, output))));
    memcpy(actual.output, output.map, sizeof actual.output);
    gpu_end_test(NULL);
    if (result != VK_SUCCESS)
        arena_fail(shader->arena, "the device refuses the shader");
    random_memory_compare(shader->arena, &expected, &actual, "the device's compiler");
}

static void the_device_keeps_results(UNUSED void **state)
{
    ask_device();
    assert_true(random_shaders_pass(&full_target, features, 120, check));
}

/* An undefined boolean whose register held more than one bit; a b2f of 64 bits; unrolling that nested too deeply; the
 * results of a loop that no lane enters. */
static void seeds_that_once_failed(UNUSED void **state)
{
    static const uint64_t seeds[] = {1529, 3519, 8547, 81458};
    ask_device();
    for (size_t i = 0; i < ARRAY_SIZE(seeds); i++)
        assert_true(random_seeds_pass(&full_target, features, seeds[i], 1, check));
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(the_device_keeps_results), GPU_TEST(seeds_that_once_failed)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
