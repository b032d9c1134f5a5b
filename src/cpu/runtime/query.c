/* Queries: differences of the executor's counters, and timestamps. */
#include "cpu/raster/raster.h"
#include "cpu/runtime/command.h"
#include "scoria/backend.h"
#include "util/clock.h"

struct slot {
    atomic_bool available;
    struct {
        uint64_t start;
        _Atomic uint64_t result;
    } values[];
};

struct query_command {
    struct cpu_command command;
    struct slot *slot;
    uint32_t counters; /* a mask of enum cpu_counter */
};

struct copy_command {
    struct cpu_command command;
    struct vk_query_copy copy;
    void *results;
};

uint32_t backend_query_size(UNUSED const struct vk_physical_device *physical, const struct vk_query_pool *pool)
{
    return offsetof(struct slot, values[pool->value_count]);
}

bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    struct slot *slot = vk_query_map(pool, query);
    bool available = atomic_load(&slot->available);
    for (uint32_t i = 0; i < pool->value_count; i++)
        values[i] = atomic_load_explicit(&slot->values[i].result, memory_order_relaxed);
    return available;
}

static void execute_begin(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct query_command *query = (const struct query_command *)command;
    cpu_raster_finish_draws(executor);
    executor->open_queries++;
    unsigned index = 0;
    for_each_bit (counter, query->counters)
        query->slot->values[index++].start = executor->counters[counter];
}

static void execute_end(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct query_command *query = (const struct query_command *)command;
    cpu_raster_finish_draws(executor);
    executor->open_queries--;
    unsigned index = 0;
    for_each_bit (counter, query->counters) {
        query->slot->values[index].result = executor->counters[counter] - query->slot->values[index].start;
        index++;
    }
    atomic_store(&query->slot->available, true);
}

static void execute_timestamp(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct query_command *query = (const struct query_command *)command;
    cpu_raster_finish_draws(executor);
    query->slot->values[0].result = clock_now();
    atomic_store(&query->slot->available, true);
}

static void execute_copy(UNUSED struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct copy_command *copy = (const struct copy_command *)command;
    vk_query_write_results(&copy->copy, copy->results);
}

static void add_query_command(struct vk_command_buffer *cmd, cpu_command_function *execute,
                              const struct vk_query_pool *pool, uint32_t index, uint32_t stream)
{
    struct query_command *query = cpu_cmd_add(cmd, "query", execute, sizeof *query);
    if (!query)
        return;
    query->slot = vk_query_map(pool, index);
    query->counters = pool->type == VK_QUERY_TYPE_OCCLUSION ? BIT(CPU_COUNT_SAMPLES_PASSED) : pool->statistics;
    if (pool->type == VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT)
        query->counters = BIT(CPU_COUNT_MESH_PRIMITIVES);
    if (pool->type == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT)
        query->counters = bit_mask(2) << (CPU_COUNT_STREAMS + 2 * stream);
    if (pool->type == VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT)
        query->counters = BIT(CPU_COUNT_GENERATED + stream);
}

void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count)
{
    backend_cmd_fill_memory(cmd, (struct vk_range){vk_query_address(pool, first), (uint64_t)count * pool->stride}, 0);
}

void backend_cmd_begin_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                             UNUSED bool precise)
{
    add_query_command(cmd, execute_begin, pool, query, 0);
}

void backend_cmd_end_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query)
{
    add_query_command(cmd, execute_end, pool, query, 0);
}

void backend_cmd_begin_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                    uint32_t stream)
{
    add_query_command(cmd, execute_begin, pool, query, stream);
}

void backend_cmd_end_stream_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                  uint32_t stream)
{
    add_query_command(cmd, execute_end, pool, query, stream);
}

void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 UNUSED VkPipelineStageFlags2 stages)
{
    add_query_command(cmd, execute_timestamp, pool, query, 0);
}

void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address)
{
    struct copy_command *command = cpu_cmd_add(cmd, "copy queries", execute_copy, sizeof *command);
    if (!command)
        return;
    command->copy = *copy;
    command->results = (void *)address;
}
