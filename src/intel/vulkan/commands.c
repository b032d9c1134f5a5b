/* Command buffers, and the commands that order others: barriers, events and timestamps. */
#include "intel/vulkan/commands.h"

/* The streamer fetches this far ahead, which should not take it out of the chunk. */
enum { PREFETCH_DWORDS = 512 };

struct timestamp_slot {
    uint64_t value;
    uint32_t available, padding;
};

static bool add_span(struct intel_command_buffer *cmd, const uint32_t *begin)
{
    struct intel_span *span = vk_command_buffer_alloc(&cmd->base.base, sizeof *span);
    if (!span)
        return false;
    span->begin = begin;
    if (cmd->last_span)
        cmd->last_span->end = cmd->next;
    *(cmd->last_span ? &cmd->last_span->next : &cmd->first_span) = span;
    cmd->last_span = span;
    return true;
}

static bool start_chunk(struct intel_command_buffer *cmd, uint32_t dwords)
{
    struct vk_memory *chunk = drm_cmd_new_chunk(&cmd->base, (dwords + PREFETCH_DWORDS) * 4, VK_MEMORY_FOR_DRIVER);
    if (!chunk || (cmd->base.base.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY && !add_span(cmd, chunk->map)))
        return false;
    if (cmd->first_chunk)
        intel_pack_batch_start(cmd->next,
                               &(struct intel_batch_start){.process_space = true, .address = chunk->address});
    else
        cmd->first_chunk = chunk;
    cmd->next = chunk->map;
    cmd->end = cmd->next + chunk->size / 4 - PREFETCH_DWORDS;
    return true;
}

uint32_t *intel_reserve_in_new_chunk(struct intel_command_buffer *cmd, uint32_t dwords)
{
    return start_chunk(cmd, dwords) ? intel_reserve(cmd, dwords) : cmd->discarded;
}

void backend_command_buffer_reset(struct vk_command_buffer *cmd)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    drm_cmd_release_chunks(&self->base);
    memset(&self->next, 0,
           offsetof(struct intel_command_buffer, discarded) - offsetof(struct intel_command_buffer, next));
}

void backend_command_buffer_begin(struct vk_command_buffer *cmd)
{
    intel_commands_of(cmd)->debts = cmd->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY ? INTEL_OWES_ALL : 0;
}

void backend_command_buffer_end(struct vk_command_buffer *cmd)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    if (cmd->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY) {
        intel_settle(self, INTEL_OWES_FLUSH); /* the kernel's flush leaves out the untyped L1 */
        *intel_reserve(self, INTEL_DWORDS_batch_end) = intel_layouts[INTEL_LAYOUT_batch_end].header;
    } else if (self->last_span) {
        self->last_span->end = self->next;
    }
}

void backend_cmd_execute(struct vk_command_buffer *cmd, struct vk_command_buffer *secondary)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_command_buffer *inner = intel_commands_of(secondary);
    for (const struct intel_span *span = inner->first_span; span; span = span->next) {
        uint32_t dwords = span->end - span->begin;
        if ((size_t)(self->end - self->next) >= dwords || start_chunk(self, dwords))
            memcpy(intel_reserve(self, dwords), span->begin, dwords * sizeof *span->begin);
    }
    self->debts = inner->debts;
    self->has_front_end = false;
}

/* An invalidation does not wait for flushes in the same command, so it has its own. */
void intel_settle(struct intel_command_buffer *cmd, unsigned debts)
{
    debts = (debts | INTEL_OWES_FLUSH) & cmd->debts;
    cmd->debts &= ~debts;
    bool leaves_l3 = debts & INTEL_OWES_L3_FLUSH;
    if (debts & INTEL_OWES_FLUSH || leaves_l3)
        INTEL_EMIT(cmd, pipe_control, .hdc_flush = true, .untyped_flush = true, .data_flush = leaves_l3,
                   .tile_flush = leaves_l3, .streamer_stall = true);
    if (debts & INTEL_OWES_SAMPLER)
        INTEL_EMIT(cmd, pipe_control, .texture_invalidate = true);
}

void backend_cmd_barrier(struct vk_command_buffer *cmd, const struct vk_barrier *barrier)
{
    const VkAccessFlags2 past_l3 =
        VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_2_HOST_READ_BIT;
    const VkAccessFlags2 sampled =
        VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_SAMPLED_READ_BIT;
    struct intel_command_buffer *self = intel_commands_of(cmd);
    if (barrier->src_access & VK_ACCESS_2_HOST_WRITE_BIT)
        self->debts = INTEL_OWES_ALL;
    intel_settle(self, (barrier->dst_access & past_l3 ? INTEL_OWES_L3_FLUSH : 0) |
                           (barrier->dst_access & sampled ? INTEL_OWES_SAMPLER : 0));
}

static void store_dword(struct intel_command_buffer *cmd, uint64_t address, uint32_t value)
{
    INTEL_EMIT(cmd, store_data, .check_completion = true, .address = address, .value = value);
}

void backend_cmd_write_event(struct vk_command_buffer *cmd, uint64_t address, uint32_t value,
                             UNUSED VkPipelineStageFlags2 stages)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_L3_FLUSH);
    store_dword(intel_commands_of(cmd), address, value);
}

void backend_cmd_wait_event(struct vk_command_buffer *cmd, uint64_t address)
{
    INTEL_EMIT(intel_commands_of(cmd), semaphore_wait, .compare = INTEL_SEMAPHORE_EQUAL, .poll = true, .value = 1,
               .address = address);
}

uint32_t backend_query_size(UNUSED const struct vk_physical_device *physical, UNUSED const struct vk_query_pool *pool)
{
    return sizeof(struct timestamp_slot);
}

bool backend_query_read(const struct vk_query_pool *pool, uint32_t query, uint64_t *values)
{
    const struct timestamp_slot *slot = vk_query_map(pool, query);
    bool available = __atomic_load_n(&slot->available, __ATOMIC_ACQUIRE);
    values[0] = slot->value;
    return available;
}

/* Queries are in order without barriers, and shaders reset and copy them, so each command here settles first. */
void backend_cmd_reset_queries(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t first,
                               uint32_t count)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_FLUSH);
    backend_cmd_fill_memory(cmd, (struct vk_range){vk_query_address(pool, first), (uint64_t)count * pool->stride}, 0);
}

void backend_cmd_write_timestamp(struct vk_command_buffer *cmd, struct vk_query_pool *pool, uint32_t query,
                                 UNUSED VkPipelineStageFlags2 stages)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    uint64_t slot = vk_query_address(pool, query);
    intel_settle(self, INTEL_OWES_L3_FLUSH);
    INTEL_EMIT(self, pipe_control, .streamer_stall = true, .write = INTEL_WRITE_TIMESTAMP, .address = slot);
    store_dword(self, slot + offsetof(struct timestamp_slot, available), 1);
}

/* The one queue has run all that will ever write these queries, so there is nothing to wait for. */
void backend_cmd_copy_queries(struct vk_command_buffer *cmd, const struct vk_query_copy *copy, uint64_t address)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_L3_FLUSH);
    drm_copy_queries(cmd, &intel_device_of(cmd->device)->transfers, copy, offsetof(struct timestamp_slot, available),
                     address);
}

/* Occlusion needs a graphics queue, and statistics a feature that is not offered. */
static void refuse_counting(struct vk_command_buffer *cmd)
{
    vk_report_error(cmd->device->physical->instance, "the Intel device has only timestamp queries");
    vk_command_buffer_fail(cmd, VK_ERROR_FEATURE_NOT_PRESENT);
}

void backend_cmd_begin_query(struct vk_command_buffer *cmd, UNUSED struct vk_query_pool *pool, UNUSED uint32_t query,
                             UNUSED bool precise)
{
    refuse_counting(cmd);
}

void backend_cmd_end_query(struct vk_command_buffer *cmd, UNUSED struct vk_query_pool *pool, UNUSED uint32_t query)
{
    refuse_counting(cmd);
}
