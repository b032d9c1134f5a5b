/* Timestamp and occlusion queries. */
#include "amd/vulkan/graphics.h"

enum { COUNT_EVENT_INDEX = 1 };

uint32_t backend_query_size(UNUSED const struct vk_physical_device *physical, const struct vk_query_pool *pool)
{
    if (amd_has_counters(pool))
        return sizeof(struct amd_counter_query);
    return pool->type == VK_QUERY_TYPE_OCCLUSION ? sizeof(struct amd_query) : offsetof(struct amd_query, backends);
}

/* A backend marks both of its counts in their top bit, or leaves both zero if the chip lacks it. */
bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    if (amd_has_counters(pool))
        return amd_read_counters(pool, query, values);
    const struct amd_query *slot = vk_query_map(pool, query);
    const bool available = __atomic_load_n(&slot->available, __ATOMIC_ACQUIRE);
    values[0] = pool->type == VK_QUERY_TYPE_TIMESTAMP ? slot->value : 0;
    for (unsigned i = 0; available && pool->type == VK_QUERY_TYPE_OCCLUSION && i < AMD_MAX_RENDER_BACKENDS; i++)
        values[0] += slot->backends[i].end - slot->backends[i].begin;
    return available;
}

/* Query commands take effect in order without barriers, so one that is a shader waits, and is waited for. */
static void settle(struct vk_command_buffer *cmd)
{
    amd_cmd_drain(AMD_OBJECT(amd_command_buffer, cmd), AMD_EVENT_BOTTOM_OF_PIPE_TS,
                  AMD_INVALIDATE_SHADER_CACHES | AMD_SYNC_L2);
}

void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count)
{
    settle(cmd);
    backend_cmd_fill_memory(cmd, (struct vk_range){vk_query_address(pool, first), (uint64_t)count * pool->stride}, 0);
    settle(cmd);
}

static void make_available(struct vk_command_buffer *cmd, uint64_t slot)
{
    amd_cmd_release(cmd, slot + offsetof(struct amd_query, available), AMD_RELEASE_32, 1);
}

void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 UNUSED VkPipelineStageFlags2 stages)
{
    amd_cmd_release(cmd, vk_query_address(pool, query) + offsetof(struct amd_query, value), AMD_RELEASE_TIMESTAMP, 0);
    make_available(cmd, vk_query_address(pool, query));
}

uint32_t *amd_put_count_control(uint32_t *out, struct amd_command_buffer *cmd)
{
    const struct vk_command_buffer *base = &cmd->base.base;
    const bool counts = (cmd->open_queries || base->may_inherit_occlusion) && !base->drawing_for_driver;
    if (cmd->knows_count_control && counts == cmd->counts_samples)
        return out;
    cmd->knows_count_control = true;
    cmd->counts_samples = counts;
    return amd_set(out, DB_COUNT_CONTROL,
                   !counts ? 0
                           : AMD_SET(DB_COUNT_CONTROL, PERFECT_ZPASS_COUNTS, 1) |
                                 AMD_SET(DB_COUNT_CONTROL, DISABLE_CONSERVATIVE_ZPASS_COUNTS, 1) |
                                 AMD_SET(DB_COUNT_CONTROL, SAMPLE_RATE, log2_floor(AMD_MAX_SAMPLES)) |
                                 AMD_SET(DB_COUNT_CONTROL, ZPASS_ENABLE, 1) |
                                 AMD_SET(DB_COUNT_CONTROL, SLICE_EVEN_ENABLE, 1) |
                                 AMD_SET(DB_COUNT_CONTROL, SLICE_ODD_ENABLE, 1));
}

static void write_sample_counts(struct vk_command_buffer *base, const struct vk_query_pool *pool, uint32_t query,
                                bool begins)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    const uint64_t address = vk_query_address(pool, query) + (begins ? offsetof(struct amd_query, backends[0].begin)
                                                                     : offsetof(struct amd_query, backends[0].end));
    if (amd_cmd_reserve(cmd, 8)) {
        cmd->open_queries += begins ? 1 : -1;
        cmd->next =
            amd_put_packet(amd_put_count_control(cmd->next, cmd), EVENT_WRITE,
                           AMD_SET(EVENT, TYPE, AMD_EVENT_ZPASS_DONE) | AMD_SET(EVENT, INDEX, COUNT_EVENT_INDEX),
                           AMD_LOW_HIGH(address));
    }
}

void backend_cmd_begin_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                             UNUSED bool precise)
{
    if (amd_has_counters(pool))
        backend_cmd_begin_stream_query(cmd, pool, query, 0);
    else
        write_sample_counts(cmd, pool, query, true);
}

void backend_cmd_end_query(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query)
{
    if (amd_has_counters(pool)) {
        backend_cmd_end_stream_query(cmd, pool, query, 0);
        return;
    }
    write_sample_counts(cmd, pool, query, false);
    make_available(cmd, vk_query_address(pool, query));
}

void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address)
{
    const uint32_t available = amd_has_counters(copy->pool) ? offsetof(struct amd_counter_query, available)
                                                            : offsetof(struct amd_query, available);
    for (uint32_t i = 0; copy->flags & VK_QUERY_RESULT_WAIT_BIT && i < copy->count; i++)
        backend_cmd_wait_event(cmd, vk_query_address(copy->pool, copy->first + i) + available);
    settle(cmd);
    if (copy->pool->type == VK_QUERY_TYPE_OCCLUSION) {
        amd_sum_sample_counts(cmd, vk_query_address(copy->pool, copy->first), copy->count);
        settle(cmd);
    } else if (amd_has_counters(copy->pool)) {
        amd_subtract_snapshots(cmd, copy);
        settle(cmd);
    }
    drm_copy_queries(cmd, &AMD_OBJECT(amd_device, cmd->device)->transfers, copy, available, address);
}
