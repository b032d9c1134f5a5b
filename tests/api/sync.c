/* Fences, semaphores, events and queries. */
#include <pthread.h>

#include "gpu.h"

#define LONG_WAIT UINT64_C(20000000000)
enum { SHORT_WAIT = 2000000 };

static VkSemaphore create_semaphore(VkSemaphoreType type)
{
    VkSemaphoreTypeCreateInfo kind = {VK_TYPE(SEMAPHORE_TYPE_CREATE_INFO), .semaphoreType = type};
    VkSemaphore semaphore;
    assert_vk(vkCreateSemaphore(gpu.device, &(VkSemaphoreCreateInfo){VK_TYPE(SEMAPHORE_CREATE_INFO), &kind}, NULL,
                                &semaphore));
    gpu_own(VK_OBJECT_TYPE_SEMAPHORE, semaphore);
    return semaphore;
}

static VkFence create_fence(VkFenceCreateFlags flags)
{
    VkFence fence;
    assert_vk(
        vkCreateFence(gpu.device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO), .flags = flags}, NULL, &fence));
    gpu_own(VK_OBJECT_TYPE_FENCE, fence);
    return fence;
}

/* A finished command buffer that writes `value` over the buffer. */
static VkCommandBuffer record_fill(struct gpu_buffer buffer, uint32_t value)
{
    gpu_commands();
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu.pool,
                                        .commandBufferCount = 1};
    assert_vk(vkAllocateCommandBuffers(gpu.device, &info, &commands));
    assert_vk(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdFillBuffer(commands, buffer.handle, 0, VK_WHOLE_SIZE, value);
    VkMemoryBarrier to_host = {VK_TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
                         0, NULL);
    assert_vk(vkEndCommandBuffer(commands));
    return commands;
}

struct point {
    VkSemaphore semaphore;
    uint64_t value;
};

/* Any of the arguments may be null. */
static void submit(struct point wait, VkCommandBuffer commands, struct point signal, VkFence fence)
{
    const VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    VkSubmitInfo2 info = {
        VK_TYPE(SUBMIT_INFO_2),
        .waitSemaphoreInfoCount = wait.semaphore != NULL,
        .pWaitSemaphoreInfos =
            &(VkSemaphoreSubmitInfo){VK_TYPE(SEMAPHORE_SUBMIT_INFO), NULL, wait.semaphore, wait.value, all},
        .commandBufferInfoCount = commands != NULL,
        .pCommandBufferInfos = &(VkCommandBufferSubmitInfo){VK_TYPE(COMMAND_BUFFER_SUBMIT_INFO), NULL, commands},
        .signalSemaphoreInfoCount = signal.semaphore != NULL,
        .pSignalSemaphoreInfos =
            &(VkSemaphoreSubmitInfo){VK_TYPE(SEMAPHORE_SUBMIT_INFO), NULL, signal.semaphore, signal.value, all},
    };
    assert_vk(vkQueueSubmit2(gpu.queue, 1, &info, fence));
}

static const struct point NOTHING;

static VkResult signal_on_host(struct point point)
{
    return vkSignalSemaphore(
        gpu.device, &(VkSemaphoreSignalInfo){VK_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, point.semaphore, point.value});
}

static VkResult wait_on_host(struct point point, uint64_t timeout)
{
    VkSemaphoreWaitInfo info = {VK_TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1, &point.semaphore, &point.value};
    return vkWaitSemaphores(gpu.device, &info, timeout);
}

static uint64_t counter(VkSemaphore semaphore)
{
    uint64_t value;
    assert_vk(vkGetSemaphoreCounterValue(gpu.device, semaphore, &value));
    return value;
}

static void fence_follows_resets_and_submissions(UNUSED void **state)
{
    VkFence fence = create_fence(VK_FENCE_CREATE_SIGNALED_BIT);
    for (int round = 0; round < 3; round++) {
        assert_vk(vkGetFenceStatus(gpu.device, fence));
        assert_vk(vkResetFences(gpu.device, 1, &fence));
        assert_vk(vkResetFences(gpu.device, 1, &fence));
        assert_int_equal(vkGetFenceStatus(gpu.device, fence), VK_NOT_READY);
        assert_int_equal(vkWaitForFences(gpu.device, 1, &fence, true, SHORT_WAIT), VK_TIMEOUT);
        assert_vk(vkQueueSubmit(gpu.queue, 0, NULL, fence));
        assert_vk(vkQueueWaitIdle(gpu.queue));
    }
}

static void waits_for_any_or_all_fences(UNUSED void **state)
{
    struct gpu_buffer buffer = gpu_create_buffer(4, NULL);
    VkFence fences[] = {create_fence(0), create_fence(0)};
    submit(NOTHING, record_fill(buffer, 7), NOTHING, fences[1]);
    assert_vk(vkWaitForFences(gpu.device, 2, fences, false, LONG_WAIT));
    assert_int_equal(*(uint32_t *)buffer.map, 7);
    assert_int_equal(vkWaitForFences(gpu.device, 2, fences, true, SHORT_WAIT), VK_TIMEOUT);
}

static void submission_waits_for_a_later_signal(UNUSED void **state)
{
    struct gpu_buffer first = gpu_create_buffer(4, NULL), second = gpu_create_buffer(4, NULL);
    VkSemaphore timeline = create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    VkFence fence = create_fence(0);
    submit((struct point){timeline, 5}, record_fill(first, 1), (struct point){timeline, 6}, NULL);
    submit((struct point){timeline, 6}, record_fill(second, 2), (struct point){timeline, 9}, fence);

    assert_vk(signal_on_host((struct point){timeline, 4}));
    assert_int_equal(wait_on_host((struct point){timeline, 6}, SHORT_WAIT), VK_TIMEOUT);
    assert_int_equal(vkGetFenceStatus(gpu.device, fence), VK_NOT_READY);
    assert_int_equal(*(uint32_t *)first.map, 0);
    assert_int_equal(counter(timeline), 4);

    assert_vk(signal_on_host((struct point){timeline, 5}));
    assert_vk(wait_on_host((struct point){timeline, 7}, LONG_WAIT));
    assert_int_equal(*(uint32_t *)first.map, 1);
    assert_int_equal(*(uint32_t *)second.map, 2);
    assert_int_equal(counter(timeline), 9);
}

static void *wait_then_answer(void *timeline)
{
    bool reached = wait_on_host((struct point){timeline, 1}, LONG_WAIT) == VK_SUCCESS;
    return reached && signal_on_host((struct point){timeline, 2}) == VK_SUCCESS ? timeline : NULL;
}

static void host_waits_before_the_submission(UNUSED void **state)
{
    VkSemaphore timeline = create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, wait_then_answer, timeline), 0);
    assert_int_equal(wait_on_host((struct point){timeline, 2}, SHORT_WAIT), VK_TIMEOUT);
    submit(NOTHING, record_fill(gpu_create_buffer(4, NULL), 1), (struct point){timeline, 1}, NULL);
    void *answer;
    assert_int_equal(pthread_join(thread, &answer), 0);
    assert_non_null(answer);
    assert_int_equal(counter(timeline), 2);
}

static void binary_semaphore_chains_submissions(UNUSED void **state)
{
    enum { STEPS = 40 };
    struct gpu_buffer buffer = gpu_create_buffer(1 << 16, NULL);
    struct point binary = {create_semaphore(VK_SEMAPHORE_TYPE_BINARY)};
    for (uint32_t step = 1; step <= STEPS; step++)
        submit(step > 1 ? binary : NOTHING, record_fill(buffer, step), binary, NULL);
    VkFence fence = create_fence(0);
    submit(binary, NULL, NOTHING, fence);
    assert_vk(vkWaitForFences(gpu.device, 1, &fence, true, LONG_WAIT));
    assert_int_equal(((uint32_t *)buffer.map)[(1 << 14) - 1], STEPS);
}

static void events_pass_between_host_and_device(UNUSED void **state)
{
    VkEvent events[2];
    for (int i = 0; i < 2; i++) {
        assert_vk(vkCreateEvent(gpu.device, &(VkEventCreateInfo){VK_TYPE(EVENT_CREATE_INFO)}, NULL, &events[i]));
        gpu_own(VK_OBJECT_TYPE_EVENT, events[i]);
        assert_int_equal(vkGetEventStatus(gpu.device, events[i]), VK_EVENT_RESET);
    }
    assert_vk(vkSetEvent(gpu.device, events[0]));
    const VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
    vkCmdWaitEvents(gpu_commands(), 1, events, VK_PIPELINE_STAGE_HOST_BIT, transfer, 0, NULL, 0, NULL, 0, NULL);
    vkCmdResetEvent(gpu_commands(), events[0], transfer);
    vkCmdSetEvent(gpu_commands(), events[1], transfer);
    gpu_finish();
    assert_int_equal(vkGetEventStatus(gpu.device, events[0]), VK_EVENT_RESET);
    assert_int_equal(vkGetEventStatus(gpu.device, events[1]), VK_EVENT_SET);
}

static void queries_report_availability(UNUSED void **state)
{
    VkQueryPool pool;
    VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = 3};
    assert_vk(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_QUERY_POOL, pool);
    vkResetQueryPool(gpu.device, pool, 0, 3);
    vkCmdWriteTimestamp(gpu_commands(), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    vkCmdWriteTimestamp2(gpu_commands(), VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool, 1);
    gpu_finish();

    struct {
        uint64_t time, available;
    } results[3] = {[2] = {77, 77}};
    assert_int_equal(vkGetQueryPoolResults(gpu.device, pool, 0, 3, sizeof results, results, sizeof *results,
                                           VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
                     VK_NOT_READY);
    assert_true(results[0].available && results[1].available && results[0].time <= results[1].time);
    assert_int_equal(results[2].time, 77);
    assert_int_equal(results[2].available, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(fence_follows_resets_and_submissions), GPU_TEST(waits_for_any_or_all_fences),
        GPU_TEST(submission_waits_for_a_later_signal),  GPU_TEST(host_waits_before_the_submission),
        GPU_TEST(binary_semaphore_chains_submissions),  GPU_TEST(events_pass_between_host_and_device),
        GPU_TEST(queries_report_availability),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
