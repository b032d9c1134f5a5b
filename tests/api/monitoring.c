/* What a device reports as it runs: the use of its memory, and its clock. */
#include <time.h>

#include "gpu.h"

enum { SIZE = 1 << 16, LAST_HEAP = VK_MAX_MEMORY_HEAPS - 1 };

static uint64_t heap_usage(void)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {VK_TYPE(PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT),
                                                        .heapBudget[LAST_HEAP] = 1};
    VkPhysicalDeviceMemoryProperties2 properties = {VK_TYPE(PHYSICAL_DEVICE_MEMORY_PROPERTIES_2), &budget};
    vkGetPhysicalDeviceMemoryProperties2(gpu.physical, &properties);
    assert_in_range(budget.heapBudget[0], budget.heapUsage[0] + 1, properties.memoryProperties.memoryHeaps[0].size);
    assert_int_equal(budget.heapBudget[LAST_HEAP], 0);
    return budget.heapUsage[0];
}

static void the_budget_follows_allocations(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME));
    const uint64_t before = heap_usage();
    VkDeviceMemory memory;
    assert_vk(vkAllocateMemory(gpu.device, &(VkMemoryAllocateInfo){VK_TYPE(MEMORY_ALLOCATE_INFO), NULL, SIZE}, NULL,
                               &memory));
    assert_int_equal(heap_usage(), before + SIZE);
    vkFreeMemory(gpu.device, memory, NULL);
    assert_int_equal(heap_usage(), before);
}

static uint64_t calibrated_time(VkTimeDomainEXT domain)
{
    uint64_t time, deviation;
    VkCalibratedTimestampInfoEXT info = {VK_TYPE(CALIBRATED_TIMESTAMP_INFO_EXT), NULL, domain};
    assert_vk(GPU_PROC(vkGetCalibratedTimestampsEXT)(gpu.device, 1, &info, &time, &deviation));
    return time;
}

static uint64_t host_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void timestamps_are_on_the_calibrated_clock(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME));
    VkQueryPool pool;
    VkQueryPoolCreateInfo info = {VK_TYPE(QUERY_POOL_CREATE_INFO), NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1};
    assert_vk(vkCreateQueryPool(gpu.device, &info, NULL, &pool));
    gpu_own(VK_OBJECT_TYPE_QUERY_POOL, pool);
    uint64_t before = calibrated_time(VK_TIME_DOMAIN_DEVICE_EXT), stamp;
    vkCmdResetQueryPool(gpu_commands(), pool, 0, 1);
    vkCmdWriteTimestamp(gpu_commands(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    gpu_finish();
    assert_vk(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof stamp, &stamp, 0, VK_QUERY_RESULT_64_BIT));
    assert_in_range(stamp, before, calibrated_time(VK_TIME_DOMAIN_DEVICE_EXT));

    before = host_time();
    stamp = calibrated_time(VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT);
    assert_in_range(stamp, before, host_time());
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(the_budget_follows_allocations),
                                       GPU_TEST(timestamps_are_on_the_calibrated_clock)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
