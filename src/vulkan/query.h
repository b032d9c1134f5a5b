/* Query pools. */
#pragma once

#include "vulkan/memory.h"

enum { VK_MAX_QUERY_VALUES = 13 };

struct vk_query_pool {
    struct vk_object object;
    VkQueryType type;
    VkQueryPipelineStatisticFlags statistics;
    uint32_t count;
    uint32_t value_count; /* in one query's result */
    uint32_t stride;      /* backend_query_size() */
    struct vk_memory *memory;
};

struct vk_query_copy {
    const struct vk_query_pool *pool;
    uint32_t first, count;
    uint64_t stride;
    VkQueryResultFlags flags;
};

VK_DEFINE_CASTS(vk_query_pool, VkQueryPool)

static inline uint64_t vk_query_address(const struct vk_query_pool *pool, uint32_t query)
{
    return pool->memory->address + (uint64_t)query * pool->stride;
}

static inline void *vk_query_map(const struct vk_query_pool *pool, uint32_t query)
{
    return (char *)pool->memory->map + (size_t)query * pool->stride;
}

/* Writes results as Vulkan lays them out, without waiting, and returns whether all were final. */
bool vk_query_write_results(const struct vk_query_copy *copy, void *results);
