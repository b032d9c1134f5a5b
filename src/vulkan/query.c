/* Query pools, their commands and their results. */
#include <time.h>

#include "vulkan/sync.h"

/* Nothing tells the host that one query has ended, so a wait looks this often, in nanoseconds. */
enum { POLL_INTERVAL = 50000 };

VkResult vk_CreateQueryPool(VkDevice device_handle, const VkQueryPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkQueryPool *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_query_pool *pool = vk_object_create(device, allocator, sizeof *pool);
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pool->type = info->queryType;
    pool->statistics = pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS ? info->pipelineStatistics : 0;
    pool->count = info->queryCount;
    pool->value_count = pool->type == VK_QUERY_TYPE_PIPELINE_STATISTICS ? bit_count(pool->statistics) : 1;
    if (pool->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT)
        pool->value_count = 2;
    pool->stride = backend_query_size(device->physical, pool);

    VkResult result =
        vk_memory_create(device, (uint64_t)pool->count * pool->stride, VK_MEMORY_FOR_DRIVER, &pool->memory);
    if (result != VK_SUCCESS) {
        vk_object_destroy(device, allocator, pool);
        return result;
    }
    *handle = vk_query_pool_to_handle(pool);
    vk_ResetQueryPool(device_handle, *handle, 0, pool->count);
    return VK_SUCCESS;
}

void vk_DestroyQueryPool(VkDevice device_handle, VkQueryPool pool, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (pool)
        vk_memory_destroy(device, vk_query_pool_from_handle(pool)->memory);
    vk_object_destroy(device, allocator, pool);
}

void vk_ResetQueryPool(UNUSED VkDevice device, VkQueryPool handle, uint32_t first, uint32_t count)
{
    const struct vk_query_pool *pool = vk_query_pool_from_handle(handle);
    memset(vk_query_map(pool, first), 0, (size_t)count * pool->stride);
}

static void write_value(char *result, uint32_t index, uint64_t value, VkQueryResultFlags flags)
{
    size_t size = flags & VK_QUERY_RESULT_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    memcpy(result + index * size, &value, size);
}

bool vk_query_write_results(const struct vk_query_copy *copy, void *results)
{
    bool all_final = true;
    for (uint32_t i = 0; i < copy->count; i++) {
        char *result = (char *)results + i * copy->stride;
        uint64_t values[VK_MAX_QUERY_VALUES] = {0};
        bool final = backend_query_read(copy->pool, copy->first + i, values);
        all_final &= final;
        if (final || copy->flags & VK_QUERY_RESULT_PARTIAL_BIT) {
            for (uint32_t index = 0; index < copy->pool->value_count; index++)
                write_value(result, index, values[index], copy->flags);
        }
        if (copy->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            write_value(result, copy->pool->value_count, final, copy->flags);
    }
    return all_final;
}

/* Asks each busy queue, so that a lost device ends a wait. */
static bool is_lost(struct vk_device *device)
{
    pthread_mutex_lock(&device->sync_lock);
    for (uint32_t i = 0; i < device->queue_count; i++)
        vk_queue_wait(device->queues[i], device->queues[i]->submitted, 0);
    pthread_mutex_unlock(&device->sync_lock);
    return device->lost;
}

VkResult vk_GetQueryPoolResults(VkDevice device_handle, VkQueryPool handle, uint32_t first, uint32_t count,
                                UNUSED size_t size, void *results, VkDeviceSize stride, VkQueryResultFlags flags)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const struct vk_query_pool *pool = vk_query_pool_from_handle(handle);
    for (uint32_t i = 0; i < count && flags & VK_QUERY_RESULT_WAIT_BIT; i++) {
        uint64_t values[VK_MAX_QUERY_VALUES];
        while (!backend_query_read(pool, first + i, values) && !is_lost(device))
            nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL}, NULL);
    }
    if (device->lost)
        return VK_ERROR_DEVICE_LOST;
    bool final = vk_query_write_results(&(struct vk_query_copy){pool, first, count, stride, flags}, results);
    return final ? VK_SUCCESS : VK_NOT_READY;
}

void vk_CmdResetQueryPool(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count)
{
    if (count)
        backend_cmd_reset_queries(vk_command_buffer_from_handle(handle), vk_query_pool_from_handle(pool), first, count);
}

/* With multiview, a command uses one query for each view. */
static uint32_t queries_used(const struct vk_command_buffer *cmd)
{
    return MAX(bit_count(cmd->rendering.formats.view_mask), 1);
}

void vk_CmdBeginQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags)
{
    backend_cmd_begin_query(vk_command_buffer_from_handle(handle), vk_query_pool_from_handle(pool), query,
                            flags & VK_QUERY_CONTROL_PRECISE_BIT);
}

void vk_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool_handle, uint32_t query)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    struct vk_query_pool *pool = vk_query_pool_from_handle(pool_handle);
    backend_cmd_end_query(cmd, pool, query);

    /* The first query has counted all views, so the others count nothing. */
    for (uint32_t i = 1; i < queries_used(cmd); i++) {
        backend_cmd_begin_query(cmd, pool, query + i, false);
        backend_cmd_end_query(cmd, pool, query + i);
    }
}

void vk_CmdWriteTimestamp2(VkCommandBuffer handle, VkPipelineStageFlags2 stages, VkQueryPool pool, uint32_t query)
{
    struct vk_command_buffer *cmd = vk_command_buffer_from_handle(handle);
    for (uint32_t i = 0; i < queries_used(cmd); i++)
        backend_cmd_write_timestamp(cmd, vk_query_pool_from_handle(pool), query + i, stages);
}

void vk_CmdWriteTimestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query)
{
    vk_CmdWriteTimestamp2(handle, stage, pool, query);
}

void vk_CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                                VkBuffer buffer, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags)
{
    struct vk_query_copy copy = {vk_query_pool_from_handle(pool), first, count, stride, flags};
    if (count)
        backend_cmd_copy_queries(vk_command_buffer_from_handle(handle), &copy, vk_buffer_address(buffer, offset));
}

/* Offered by a device whose timestamps are those of CLOCK_MONOTONIC. */
VkResult vk_GetPhysicalDeviceCalibrateableTimeDomains(UNUSED VkPhysicalDevice physical, uint32_t *count,
                                                      VkTimeDomainEXT *domains)
{
    static const VkTimeDomainEXT offered[] = {VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT};
    *count = domains ? MIN(*count, ARRAY_SIZE(offered)) : ARRAY_SIZE(offered);
    if (domains)
        memcpy(domains, offered, *count * sizeof *domains);
    return *count < ARRAY_SIZE(offered) ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult vk_GetCalibratedTimestamps(VkDevice handle, uint32_t count, const VkCalibratedTimestampInfoEXT *infos,
                                    uint64_t *timestamps, uint64_t *max_deviation)
{
    struct vk_device *device = vk_device_from_handle(handle);
    uint64_t now = clock_now(), ticks = now;
    if (backend_read_clock)
        VK_TRY(backend_read_clock(device, &ticks));
    *max_deviation = clock_now() - now + (uint64_t)device->physical->properties.timestampPeriod + 1;
    ticks &= bit_mask(device->physical->queue_families[0].timestampValidBits);
    for (uint32_t i = 0; i < count; i++)
        timestamps[i] = infos[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT ? ticks : now;
    return VK_SUCCESS;
}
