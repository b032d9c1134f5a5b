/* Command buffers as chains of chunks, and the commands that only synchronise or measure. */
#include "amd/vulkan/packets.h"

enum { LINK_DWORDS = 4, TAIL_DWORDS = AMD_IB_ALIGNMENT + LINK_DWORDS, POLL_INTERVAL = 10, ALL_MEMORY_HIGH = 0xffffff };

uint32_t *amd_put_padding(uint32_t *out, const uint32_t *start, unsigned spare)
{
    while ((out - start + spare) % AMD_IB_ALIGNMENT)
        *out++ = amd_packet_header(AMD_PM4_NOP, 0);
    return out;
}

uint32_t *amd_put_flush(uint32_t *out, uint32_t caches)
{
    out = amd_put_packet(out, EVENT_WRITE,
                         AMD_SET(EVENT, TYPE, AMD_EVENT_CS_PARTIAL_FLUSH) |
                             AMD_SET(EVENT, INDEX, AMD_EVENT_INDEX_PARTIAL_FLUSH));
    return caches ? amd_put_packet(out, ACQUIRE_MEM, 0, UINT32_MAX, ALL_MEMORY_HIGH, 0, 0, POLL_INTERVAL, caches) : out;
}

/* Ends the last segment, with a link to `following` unless that is NULL. */
static void close_segment(struct amd_command_buffer *cmd, const struct vk_memory *following)
{
    const uint32_t *start = cmd->last_segment->start;
    uint32_t *out = amd_put_padding(cmd->next, start, following ? LINK_DWORDS : 0);
    cmd->last_segment->dwords = cmd->next - start;
    if (following)
        out = amd_put_packet(out, INDIRECT_BUFFER, AMD_LOW_HIGH(following->address),
                             AMD_SET(IB_CONTROL, CHAIN, 1) | AMD_SET(IB_CONTROL, VALID, 1));
    *cmd->last_size |= out - start;
    cmd->last_size = out - 1;
}

uint32_t *amd_cmd_grow(struct amd_command_buffer *cmd, uint32_t dwords)
{
    struct amd_segment *segment = vk_command_buffer_alloc(&cmd->base.base, sizeof *segment);
    const struct vk_memory *chunk =
        segment ? drm_cmd_new_chunk(&cmd->base, (dwords + TAIL_DWORDS) * sizeof(uint32_t), VK_MEMORY_FOR_DRIVER) : NULL;
    if (!chunk)
        return NULL;
    if (cmd->last_segment) {
        close_segment(cmd, chunk);
        cmd->last_segment->next = segment;
    } else {
        cmd->first_segment = segment;
        cmd->ib.address = chunk->address;
        cmd->last_size = &cmd->ib.dwords;
    }
    cmd->last_segment = segment;
    segment->start = cmd->next = chunk->map;
    cmd->end = cmd->next + chunk->size / sizeof(uint32_t) - TAIL_DWORDS;
    return cmd->next;
}

void backend_command_buffer_reset(struct vk_command_buffer *base)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    drm_cmd_release_chunks(&cmd->base);
    memset(&cmd->next, 0, sizeof *cmd - offsetof(struct amd_command_buffer, next));
}

void backend_command_buffer_begin(UNUSED struct vk_command_buffer *cmd)
{
}

void backend_command_buffer_end(struct vk_command_buffer *base)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    if (cmd->last_segment)
        close_segment(cmd, NULL);
}

/* A compute ring cannot call a command buffer, so the packets are copied. */
void backend_cmd_execute(struct vk_command_buffer *base, struct vk_command_buffer *secondary)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    const struct amd_command_buffer *called = AMD_OBJECT(amd_command_buffer, secondary);
    cmd->scratch_size = MAX(cmd->scratch_size, called->scratch_size);
    for (const struct amd_segment *segment = called->first_segment; segment && amd_cmd_reserve(cmd, segment->dwords);
         segment = segment->next)
        cmd->next = amd_put_words(cmd->next, segment->start, segment->dwords);
}

/* All work is dispatches, whose stores go straight to the L2 cache. The command processor reads through that too. */
void backend_cmd_barrier(struct vk_command_buffer *base, const struct vk_barrier *barrier)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    const VkPipelineStageFlags2 idle_stages = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_HOST_BIT;
    const VkAccessFlags2 unshaded = VK_ACCESS_2_HOST_READ_BIT | VK_ACCESS_2_HOST_WRITE_BIT;
    uint32_t caches = barrier->dst_access & ~unshaded ? AMD_INVALIDATE_SHADER_CACHES : 0;
    if ((barrier->src_stages | barrier->dst_stages) & VK_PIPELINE_STAGE_2_HOST_BIT)
        caches |= AMD_SYNC_L2;
    if ((caches || barrier->src_stages & ~idle_stages) && amd_cmd_reserve(cmd, AMD_FLUSH_DWORDS))
        cmd->next = amd_put_flush(cmd->next, caches);
}

/* Writes once all earlier work has ended. */
static void release(struct vk_command_buffer *base, uint64_t address, enum amd_release_data data, uint32_t value)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    if (amd_cmd_reserve(cmd, 8))
        cmd->next = amd_put_packet(cmd->next, RELEASE_MEM,
                                   AMD_SET(RELEASE_MEM1, TYPE, AMD_EVENT_BOTTOM_OF_PIPE_TS) |
                                       AMD_SET(RELEASE_MEM1, INDEX, AMD_EVENT_INDEX_END_OF_PIPE),
                                   AMD_SET(RELEASE_MEM2, DATA_SEL, data) |
                                       AMD_SET(RELEASE_MEM2, INT_SEL, AMD_RELEASE_AFTER_WRITE_CONFIRM),
                                   AMD_LOW_HIGH(address), value, 0, 0);
}

static void wait_for(struct vk_command_buffer *base, uint64_t address, enum amd_wait_function function,
                     uint32_t reference)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    if (amd_cmd_reserve(cmd, 7))
        cmd->next = amd_put_packet(cmd->next, WAIT_REG_MEM,
                                   AMD_SET(WAIT_REG_MEM, FUNCTION, function) | AMD_SET(WAIT_REG_MEM, MEM_SPACE, 1),
                                   AMD_LOW_HIGH(address), reference, UINT32_MAX, POLL_INTERVAL);
}

void backend_cmd_write_event(struct vk_command_buffer *cmd, uint64_t address, uint32_t value,
                             UNUSED VkPipelineStageFlags2 stages)
{
    release(cmd, address, AMD_RELEASE_32, value);
}

void backend_cmd_wait_event(struct vk_command_buffer *cmd, uint64_t address)
{
    wait_for(cmd, address, AMD_WAIT_EQUAL, 1);
}

/* The only queries are timestamps: the time, then a word that says that it is there. */
struct timestamp {
    uint64_t time, available;
};

uint32_t backend_query_size(UNUSED const struct vk_physical_device *physical, UNUSED const struct vk_query_pool *pool)
{
    return sizeof(struct timestamp);
}

bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    const struct timestamp *slot = vk_query_map(pool, query);
    const bool available = __atomic_load_n(&slot->available, __ATOMIC_ACQUIRE);
    values[0] = slot->time;
    return available;
}

/* Query commands take effect in order without barriers, so each waits for those before it. */
static void settle_queries(struct vk_command_buffer *cmd)
{
    uint64_t address;
    if (!backend_cmd_alloc(cmd, sizeof(uint32_t), VK_MEMORY_FOR_DRIVER, &address))
        return;
    for (uint32_t value = 0; value < 2;
         value++) { /* the word holds anything at first, and 1 when the commands repeat */
        release(cmd, address, AMD_RELEASE_32, value);
        wait_for(cmd, address, AMD_WAIT_EQUAL, value);
    }
    backend_cmd_barrier(cmd, &(struct vk_barrier){.dst_stages = VK_PIPELINE_STAGE_2_HOST_BIT,
                                                  .dst_access = VK_ACCESS_2_TRANSFER_READ_BIT});
}

void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count)
{
    settle_queries(cmd);
    backend_cmd_fill_memory(cmd, (struct vk_range){vk_query_address(pool, first), (uint64_t)count * pool->stride}, 0);
    backend_cmd_barrier(cmd, &(struct vk_barrier){.dst_stages = VK_PIPELINE_STAGE_2_HOST_BIT});
}

void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 UNUSED VkPipelineStageFlags2 stages)
{
    const uint64_t slot = vk_query_address(pool, query);
    release(cmd, slot + offsetof(struct timestamp, time), AMD_RELEASE_TIMESTAMP, 0);
    release(cmd, slot + offsetof(struct timestamp, available), AMD_RELEASE_32, 1);
}

void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address)
{
    const uint32_t available = offsetof(struct timestamp, available);
    for (uint32_t i = 0; copy->flags & VK_QUERY_RESULT_WAIT_BIT && i < copy->count; i++)
        wait_for(cmd, vk_query_address(copy->pool, copy->first + i) + available, AMD_WAIT_EQUAL, 1);
    settle_queries(cmd);
    drm_copy_queries(cmd, &AMD_OBJECT(amd_device, cmd->device)->transfers, copy, available, address);
}

/* Occlusion queries need a graphics queue, and pipeline statistics are not offered. */
void backend_cmd_begin_query(struct vk_command_buffer *cmd, UNUSED struct vk_query_pool *pool, UNUSED uint32_t query,
                             UNUSED bool precise)
{
    vk_report_error(cmd->device->physical->instance, "the AMD device has only timestamp queries");
    vk_command_buffer_fail(cmd, VK_ERROR_FEATURE_NOT_PRESENT);
}

void backend_cmd_end_query(UNUSED struct vk_command_buffer *cmd, UNUSED struct vk_query_pool *pool,
                           UNUSED uint32_t query)
{
}
