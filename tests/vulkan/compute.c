/* Dispatches, what they have bound, secondary command buffers, events and queries. */
#include <fenv.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "compute.glsl.h"

enum { IDENTIFY_SIZE = 10 };

struct accumulator {
    struct gpu_buffer result;
    struct gpu_set set;
    VkPipeline pipeline;
};

static struct gpu_buffer bind_identify(const uint32_t base[3], const uint32_t groups[3])
{
    size_t count = (size_t)groups[0] * groups[1] * groups[2] * IDENTIFY_SIZE;
    struct gpu_buffer results = gpu_create_buffer((count + 1) * sizeof(uint32_t), NULL);
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results)));
    VkComputePipelineCreateInfo info = {
        VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
        .stage = gpu_stage(&identify_comp, NULL, 0),
        .layout = set.layout,
    };
    VkPipeline pipeline;
    assert_vk(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(VK_OBJECT_TYPE_PIPELINE, pipeline);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdPushConstants(gpu_commands(), set.layout, VK_SHADER_STAGE_ALL, 0, 3 * sizeof *base, base);
    return results;
}

static void check_identify(const uint32_t *results, const uint32_t base[3], const uint32_t groups[3])
{
    uint32_t count = groups[0] * groups[1] * groups[2] * IDENTIFY_SIZE;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t group = i / IDENTIFY_SIZE, row = group / groups[0];
        uint32_t x = base[0] + group % groups[0], y = base[1] + row % groups[1], z = base[2] + row / groups[1];
        assert_int_equal(results[i], x | y << 10 | z << 20);
    }
    assert_int_equal(results[count], 0);
}

static void runs_each_workgroup_once(UNUSED void **state)
{
    const uint32_t base[3] = {3, 1, 2}, grids[][3] = {{1, 1, 1}, {1000, 1, 1}, {1, 700, 1}, {37, 23, 11}};
    for (size_t i = 0; i < ARRAY_SIZE(grids); i++) {
        struct gpu_buffer results = bind_identify(base, grids[i]);
        vkCmdDispatchBase(gpu_commands(), base[0], base[1], base[2], grids[i][0], grids[i][1], grids[i][2]);
        gpu_finish();
        check_identify(results.map, base, grids[i]);
    }
}

static void reads_an_indirect_grid_when_it_runs(UNUSED void **state)
{
    const uint32_t base[3] = {0}, grids[2][3] = {{9, 4, 3}, {7, 0, 5}};
    struct gpu_buffer results = bind_identify(base, grids[0]), arguments = gpu_create_buffer(sizeof grids, NULL);
    vkCmdUpdateBuffer(gpu_commands(), arguments.handle, 0, sizeof grids, grids);
    gpu_barrier();
    vkCmdDispatchIndirect(gpu_commands(), arguments.handle, 0);
    vkCmdDispatchIndirect(gpu_commands(), arguments.handle, sizeof grids[0]);
    gpu_finish();
    check_identify(results.map, base, grids[0]);
}

static uint32_t term_offset(uint32_t term)
{
    return term * MAX(gpu.properties.limits.minUniformBufferOffsetAlignment, sizeof(uint32_t));
}

static struct accumulator create_accumulator(uint32_t term_count)
{
    struct gpu_buffer terms = gpu_create_buffer(term_offset(term_count), NULL);
    for (uint32_t i = 0; i < term_count; i++)
        memcpy((char *)terms.map + term_offset(i), &i, sizeof i);
    struct accumulator accumulator = {gpu_create_buffer(sizeof(uint32_t), NULL)};
    accumulator.set =
        gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, accumulator.result),
                                {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, terms.handle, 0, sizeof(uint32_t)}));
    accumulator.pipeline = gpu_create_compute_pipeline(accumulator.set.layout, gpu_stage(&accumulate_comp, NULL, 0));
    return accumulator;
}

static void bind_term(VkCommandBuffer commands, const struct accumulator *accumulator, uint32_t term)
{
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, accumulator->set.layout, 0, 1,
                            &accumulator->set.handle, 1, &(uint32_t){term_offset(term)});
}

static void push_factor(VkCommandBuffer commands, const struct accumulator *accumulator, uint32_t factor)
{
    vkCmdPushConstants(commands, accumulator->set.layout, VK_SHADER_STAGE_ALL, GPU_PUSH_SIZE - sizeof factor,
                       sizeof factor, &factor);
}

static void accumulate(VkCommandBuffer commands, const struct accumulator *accumulator, uint32_t factor, uint32_t term)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, accumulator->pipeline);
    bind_term(commands, accumulator, term);
    push_factor(commands, accumulator, factor);
    vkCmdDispatch(commands, 1, 1, 1);
}

static void each_dispatch_sees_its_own_bindings(UNUSED void **state)
{
    struct accumulator accumulator = create_accumulator(100);
    uint32_t factor = 3, term = 1, expected = 1;
    accumulate(gpu_commands(), &accumulator, factor, term);
    for (uint32_t i = 0; i < 1000; i++) {
        gpu_barrier();
        if (gpu_random() % 2)
            bind_term(gpu_commands(), &accumulator, term = gpu_random() % 100);
        if (gpu_random() % 2)
            push_factor(gpu_commands(), &accumulator, factor = gpu_random() | 1);
        vkCmdDispatch(gpu_commands(), 1, 1, 1);
        expected = expected * factor + term;
    }
    gpu_finish();
    assert_int_equal(*(uint32_t *)accumulator.result.map, expected);
}

static void runs_a_secondary_twice(UNUSED void **state)
{
    struct accumulator accumulator = create_accumulator(10);
    accumulate(gpu_commands(), &accumulator, 10, 1);

    VkCommandBuffer secondary;
    VkCommandBufferAllocateInfo allocation = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, gpu.pool,
                                              VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
    assert_vk(vkAllocateCommandBuffers(gpu.device, &allocation, &secondary));
    VkCommandBufferInheritanceInfo inheritance = {VK_TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
    VkCommandBufferBeginInfo begin = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inheritance};
    assert_vk(vkBeginCommandBuffer(secondary, &begin));
    accumulate(secondary, &accumulator, 100, 7);
    assert_vk(vkEndCommandBuffer(secondary));

    for (uint32_t term = 2; term <= 3; term++) {
        gpu_barrier();
        vkCmdExecuteCommands(gpu_commands(), 1, &secondary);
        gpu_barrier();
        accumulate(gpu_commands(), &accumulator, 10, term);
    }
    gpu_finish();
    assert_int_equal(*(uint32_t *)accumulator.result.map, 1072073);
}

/* Each round starts from the last result of the round before, which is the slowest to come. */
static void only_a_barrier_orders_dispatches(UNUSED void **state)
{
    enum { ROUNDS = 20, DISPATCHES = 45, GROUPS = 2, COUNT = GROUPS * ROUNDS * DISPATCHES + 1 };
    uint32_t *expected = gpu_scratch(COUNT * sizeof *expected);
    struct gpu_buffer results = gpu_create_buffer(COUNT * sizeof *expected, NULL);
    struct gpu_set set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results)));
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE,
                      gpu_create_compute_pipeline(set.layout, gpu_stage(&slow_step_comp, NULL, 0)));
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    for (uint32_t i = 0; i < ROUNDS * DISPATCHES; i++) {
        uint32_t to = GROUPS * i + 1, from = GROUPS * (i - i % DISPATCHES), turns = 1 + i % DISPATCHES * 20;
        if (i % DISPATCHES == 0)
            gpu_barrier();
        vkCmdPushConstants(gpu_commands(), set.layout, VK_SHADER_STAGE_ALL, 0, 3 * sizeof to,
                           (uint32_t[]){to, from, turns});
        vkCmdDispatch(gpu_commands(), GROUPS, 1, 1);
        for (expected[to] = expected[from]; turns > 0; turns--)
            expected[to] = expected[to] * 3 + 1;
        expected[to + 1] = expected[to];
    }
    gpu_finish();
    assert_memory_equal(results.map, expected, COUNT * sizeof *expected);
}

static void indexes_arrays_of_buffers(UNUSED void **state)
{
    struct gpu_buffer results = gpu_create_buffer(64 * sizeof(uint32_t), NULL), sources[3];
    for (uint32_t source = 0; source < 3; source++) {
        sources[source] = gpu_create_buffer((32 + source) * sizeof(uint32_t), NULL);
        for (uint32_t i = 0; i < 32; i++)
            ((uint32_t *)sources[source].map)[i] = 1000 * source + i;
    }
    gpu_run(&(struct gpu_dispatch){
        &pick_buffer_comp,
        .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results), GPU_STORAGE(1, sources[0]),
                                GPU_STORAGE(1, sources[1]), GPU_STORAGE(1, sources[2])),
        .push = &(uint32_t){2},
        .push_size = sizeof(uint32_t),
    });
    for (uint32_t i = 0; i < 32; i++) {
        assert_int_equal(((uint32_t *)results.map)[2 * i], 1000 * (i % 3) + i + 32 + i % 3);
        assert_int_equal(((uint32_t *)results.map)[2 * i + 1], 2000 + i);
    }
}

static void reads_an_inline_block(UNUSED void **state)
{
    const uint32_t block[8] = {1, 2, 3, 4, 5, 6, 7, 100};
    struct gpu_buffer results = gpu_create_buffer(sizeof block, NULL);
    gpu_run(&(struct gpu_dispatch){
        &inline_block_comp,
        .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                {1, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, .range = sizeof block, .data = block})});
    for (unsigned i = 0; i < ARRAY_SIZE(block); i++)
        assert_int_equal(((uint32_t *)results.map)[i], block[i] + 100);
}

static unsigned count_driver_threads_blocking(int signal)
{
    glob_t tasks;
    assert_int_equal(glob("/proc/self/task/*/status", 0, NULL, &tasks), 0);
    unsigned count = 0;
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char status[4096] = {0};
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        assert_non_null(file);
        assert_true(fread(status, 1, sizeof status - 1, file) > 0);
        fclose(file);
        if (strstr(status, "scoria-queue") || strstr(status, "scoria-helper")) {
            assert_true(strtoull(strstr(status, "SigBlk:") + strlen("SigBlk:"), NULL, 16) & BIT64(signal - 1));
            count++;
        }
    }
    globfree(&tasks);
    return count;
}

static void leaves_signals_and_rounding_alone(void **state)
{
    assert_int_equal(fesetround(FE_UPWARD), 0);
    runs_each_workgroup_once(state);
    int rounding = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(rounding, FE_UPWARD);
    volatile float denormal = 0x1p-140f;
    assert_true(denormal / 2 > 0);

    sigset_t blocked;
    assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &blocked), 0);
    assert_false(sigismember(&blocked, SIGUSR1));
    if (strstr(gpu.properties.deviceName, "Scoria CPU"))
        assert_true(count_driver_threads_blocking(SIGUSR1) > 0);
}

static void sets_and_waits_for_events(UNUSED void **state)
{
    VkEvent events[2];
    for (unsigned i = 0; i < 2; i++) {
        assert_vk(vkCreateEvent(gpu.device, &(VkEventCreateInfo){VK_TYPE(EVENT_CREATE_INFO)}, NULL, &events[i]));
        gpu_own(VK_OBJECT_TYPE_EVENT, events[i]);
    }
    assert_vk(vkSetEvent(gpu.device, events[1]));
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    vkCmdSetEvent(gpu_commands(), events[0], stage);
    vkCmdWaitEvents(gpu_commands(), 1, events, stage, stage, 0, NULL, 0, NULL, 0, NULL);
    vkCmdResetEvent(gpu_commands(), events[1], stage);
    assert_int_equal(vkGetEventStatus(gpu.device, events[0]), VK_EVENT_RESET);
    gpu_finish();
    assert_int_equal(vkGetEventStatus(gpu.device, events[0]), VK_EVENT_SET);
    assert_int_equal(vkGetEventStatus(gpu.device, events[1]), VK_EVENT_RESET);
}

static void counts_invocations_and_time(UNUSED void **state)
{
    gpu_require(gpu.features.pipelineStatisticsQuery);
    VkQueryPool times = gpu_create_queries(2, VK_QUERY_TYPE_TIMESTAMP, 0);
    VkQueryPool counts = gpu_create_queries(2, VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                            VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
    struct gpu_buffer copied = gpu_create_buffer(2 * sizeof(uint32_t), NULL);
    bind_identify((uint32_t[3]){0}, (uint32_t[]){6, 5, 4});
    VkCommandBuffer commands = gpu_commands();
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, times, 0);
    vkCmdDispatch(commands, 1, 1, 1);
    gpu_barrier();
    vkCmdBeginQuery(commands, counts, 1, 0);
    vkCmdDispatch(commands, 6, 5, 4);
    vkCmdEndQuery(commands, counts, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
    vkCmdCopyQueryPoolResults(commands, counts, 1, 1, copied.handle, 0, 2 * sizeof(uint32_t),
                              VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    gpu_finish();

    assert_int_equal(((uint32_t *)copied.map)[0], 6 * 5 * 4 * IDENTIFY_SIZE);
    assert_int_not_equal(((uint32_t *)copied.map)[1], 0);
    uint64_t values[2];
    assert_int_equal(vkGetQueryPoolResults(gpu.device, counts, 0, 1, sizeof values, values, sizeof values, 0),
                     VK_NOT_READY);
    assert_vk(
        vkGetQueryPoolResults(gpu.device, times, 0, 2, sizeof values, values, sizeof *values, VK_QUERY_RESULT_64_BIT));
    assert_true(values[1] > values[0]);
}

/* The sizes lie around those at which the CPU device shuffles one vector more, or gathers. */
static void looks_up_tables_of_each_size(UNUSED void **state)
{
    enum { INVOCATIONS = 320, RESULTS = 5, SQUARES = 21 };
    const uint32_t sizes[] = {1, 8, 9, 16, 17, 32, 33, 48, 100, 128, 256, 257};
    for (const uint32_t *size = sizes; size < sizes + ARRAY_SIZE(sizes); size++) {
        uint32_t keys[INVOCATIONS][RESULTS] = {0};
        for (unsigned i = 0; i < INVOCATIONS; i++)
            keys[i][0] = i * 37 % INVOCATIONS;
        struct gpu_buffer results = gpu_create_buffer(sizeof keys, keys);
        gpu_run(&(struct gpu_dispatch){
            &tables_comp, {INVOCATIONS / 64}, GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results)), size, 1});
        for (unsigned i = 0; i < INVOCATIONS; i++) {
            const uint32_t index = MIN(keys[i][0], *size - 1), root = keys[i][0] % SQUARES, rest = SQUARES - 1 - root;
            const uint32_t expected[RESULTS] = {1000 + index, (2000 + index) | (3000 + index) << 16,
                                                1000 + *size - 1 - index, root * root, rest * rest};
            assert_memory_equal((const char *)results.map + i * sizeof expected, expected, sizeof expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(runs_each_workgroup_once),
        GPU_TEST(reads_an_indirect_grid_when_it_runs),
        GPU_TEST(each_dispatch_sees_its_own_bindings),
        GPU_TEST(runs_a_secondary_twice),
        GPU_TEST(only_a_barrier_orders_dispatches),
        GPU_TEST(indexes_arrays_of_buffers),
        GPU_TEST(reads_an_inline_block),
        GPU_TEST(looks_up_tables_of_each_size),
        GPU_TEST(leaves_signals_and_rounding_alone),
        GPU_TEST(sets_and_waits_for_events),
        GPU_TEST(counts_invocations_and_time),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
