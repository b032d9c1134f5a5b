/* A page fault loses the device for every kind of wait, and leaves the GPU to the next device. */
#include <stdlib.h>

#include "side.h"

enum { FENCE, SHARED_FENCE, TIMELINE, SHARED_TIMELINE, COUNTER, STATUS, QUEUE, DEVICE, QUERY, WAY_COUNT };
enum { OPAQUE = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT };

/* The copy's memory is freed before it runs. */
static VkQueryPool submit_fault(struct side *side, unsigned way)
{
    VkQueryPool pool;
    VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1};
    assert_vk(side_open(side, false));
    assert_vk(vkCreateQueryPool(side->device, &info, NULL, &pool));
    assert_vk(side_create_buffer(side, 0, -1));
    assert_vk(side_create_fence(side, 0, way == SHARED_FENCE ? OPAQUE : 0));
    assert_vk(side_create_semaphore(side, 0, VK_SEMAPHORE_TYPE_TIMELINE, way == SHARED_TIMELINE ? OPAQUE : 0));
    vkCmdResetQueryPool(side->commands, pool, 0, 1);
    side_record_copy(side, 0);
    vkCmdWriteTimestamp(side->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    assert_vk(side_submit(side, NULL, NULL, NULL));
    assert_vk(vkQueueWaitIdle(side->queue));

    vkFreeMemory(side->device, side->memory, NULL);
    side->memory = VK_NULL_HANDLE;
    VkTimelineSemaphoreSubmitInfo value = {VK_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 0, NULL, 1, &(uint64_t){1}};
    VkSubmitInfo submit = {VK_TYPE(SUBMIT_INFO), &value, .commandBufferCount = 1, &side->commands, 1, side->semaphores};
    vkResetQueryPool(side->device, pool, 0, 1);
    assert_vk(vkQueueSubmit(side->queue, 1, &submit, side->fences[0]));
    return pool;
}

/* VK_NOT_READY means that it must be asked again. */
static VkResult wait_one_way(const struct side *side, VkQueryPool pool, unsigned way)
{
    uint64_t value = 0;
    switch (way) {
    case FENCE:
    case SHARED_FENCE: return vkWaitForFences(side->device, 1, side->fences, true, UINT64_MAX);
    case TIMELINE:
    case SHARED_TIMELINE: return side_wait_for_value(side, 0, 1, UINT64_MAX);
    case COUNTER:
        return vkGetSemaphoreCounterValue(side->device, side->semaphores[0], &value)
                   ?: value ? VK_SUCCESS
                            : VK_NOT_READY;
    case STATUS: return vkGetFenceStatus(side->device, side->fences[0]);
    case QUEUE: return vkQueueWaitIdle(side->queue);
    case DEVICE: return vkDeviceWaitIdle(side->device);
    default:
        return vkGetQueryPoolResults(side->device, pool, 0, 1, sizeof value, &value, 0,
                                     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    }
}

static void expect_a_working_device(struct side *side)
{
    assert_vk(side_create_buffer(side, 0, -1));
    side->words[0] = PATTERN;
    side_record_copy(side, 0);
    assert_vk(side_submit(side, NULL, NULL, NULL));
    assert_vk(vkQueueWaitIdle(side->queue));
    assert_int_equal(side->words[1], PATTERN);
    side_close(side);
}

static void any_wait_can_be_the_first_to_find_the_loss(UNUSED void **state)
{
    for (unsigned first = 0; first < WAY_COUNT; first++) {
        struct side side = {0}, bystander = {0};
        assert_vk(side_open(&bystander, false));
        VkQueryPool pool = submit_fault(&side, first);
        VkResult result;
        while ((result = wait_one_way(&side, pool, first)) == VK_NOT_READY)
            continue;
        assert_int_equal(result, VK_ERROR_DEVICE_LOST);
        for (unsigned way = 0; way < WAY_COUNT; way++)
            assert_int_equal(wait_one_way(&side, pool, way), VK_ERROR_DEVICE_LOST);
        assert_int_equal(vkGetEventStatus(side.device, side.event), VK_ERROR_DEVICE_LOST);
        assert_int_equal(vkQueueSubmit(side.queue, 1, &(VkSubmitInfo){VK_TYPE(SUBMIT_INFO)}, NULL),
                         VK_ERROR_DEVICE_LOST);
        vkDestroyQueryPool(side.device, pool, NULL);
        side_close(&side);

        expect_a_working_device(&bystander);
        assert_vk(side_open(&side, false));
        expect_a_working_device(&side);
    }
}

/* Nothing will ever signal the value, and no other thread asks about the submission. */
static void a_wait_for_a_later_value_ends_too(UNUSED void **state)
{
    for (unsigned way = TIMELINE; way <= SHARED_TIMELINE; way++) {
        struct side side = {0};
        VkQueryPool pool = submit_fault(&side, way);
        assert_int_equal(side_wait_for_value(&side, 0, 2, LONG_WAIT), VK_ERROR_DEVICE_LOST);
        vkDestroyQueryPool(side.device, pool, NULL);
        side_close(&side);
    }
}

/* The event is never set. The simulator gives up after some seconds, as the kernel's watchdog does. */
static void a_hang_loses_the_device(UNUSED void **state)
{
    struct side side = {0};
    assert_vk(side_open(&side, false));
    side_record_gate(&side);
    assert_vk(side_submit(&side, NULL, NULL, NULL));
    assert_int_equal(vkQueueWaitIdle(side.queue), VK_ERROR_DEVICE_LOST);
    side_close(&side);
    assert_vk(side_open(&side, false));
    expect_a_working_device(&side);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_wait_can_be_the_first_to_find_the_loss),
        cmocka_unit_test(a_wait_for_a_later_value_ends_too),
        cmocka_unit_test(a_hang_loses_the_device),
    };
    gpu_open_without_layer(NULL);
    return cmocka_run_group_tests(tests, NULL, gpu_close);
}
