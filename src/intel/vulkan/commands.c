/* Command buffers, and the commands that order others: barriers and events. */
#include "intel/vulkan/errata.h"

#include "util/debug.h"

/* The streamer fetches this far ahead, which should not take it out of the chunk. */
enum { PREFETCH_DWORDS = 512, SELECT_MASK = 0x13 };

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
    bool is_read_back = cmd->base.base.level == VK_COMMAND_BUFFER_LEVEL_SECONDARY || debug_enabled(DEBUG_COMMANDS);
    if (!chunk || (is_read_back && !add_span(cmd, chunk->map)))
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
    struct intel_command_buffer *self = intel_commands_of(cmd);
    bool is_secondary = cmd->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    self->debts = is_secondary ? INTEL_OWES_ALL : 0;
    self->has_condition = is_secondary && cmd->device->features.inheritedConditionalRendering;
    if (is_secondary)
        intel_forget_errata(self);
    self->mode = is_secondary && cmd->usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT ? INTEL_MODE_3D
                                                                                               : INTEL_MODE_UNKNOWN;
}

void backend_command_buffer_end(struct vk_command_buffer *cmd)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    intel_before_stages(self, NULL);
    if (cmd->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY) {
        intel_settle(self, INTEL_OWES_FLUSH); /* the kernel's flush leaves out the untyped L1 */
        intel_emit_empty(self, INTEL_LAYOUT_batch_end);
    }
    if (self->last_span)
        self->last_span->end = self->next;
}

void backend_cmd_execute(struct vk_command_buffer *cmd, struct vk_command_buffer *secondary)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_command_buffer *inner = intel_commands_of(secondary);
    if (!self->has_condition && cmd->device->features.inheritedConditionalRendering)
        intel_clear_condition(self);
    intel_before_stages(self, NULL);
    for (const struct intel_span *span = inner->first_span; span; span = span->next) {
        uint32_t dwords = span->end - span->begin;
        if ((size_t)(self->end - self->next) >= dwords || start_chunk(self, dwords))
            memcpy(intel_reserve(self, dwords), span->begin, dwords * sizeof *span->begin);
    }
    self->debts = inner->debts;
    self->mode = inner->mode ? inner->mode : self->mode;
    self->has_front_end = self->has_plain_stages = self->has_unit_depths = false;
    self->distribution = 0;
    intel_forget_errata(self);
}

/* An invalidation does not wait for flushes in the same command, so it has its own. */
void intel_settle(struct intel_command_buffer *cmd, unsigned debts)
{
    debts = (debts | INTEL_OWES_FLUSH) & cmd->debts;
    cmd->debts &= ~debts;
    bool leaves_l3 = debts & INTEL_OWES_L3_FLUSH;
    bool draws = cmd->mode != INTEL_MODE_COMPUTE; /* an erratum asks for a depth stall with each depth flush */
    if (debts & INTEL_OWES_FLUSH || leaves_l3)
        INTEL_EMIT(cmd, pipe_control, .hdc_flush = true, .untyped_flush = true, .render_flush = draws,
                   .depth_flush = draws, .depth_stall = draws, .data_flush = leaves_l3,
                   .tile_flush = leaves_l3 || draws, .streamer_stall = true);
    if (debts & INTEL_OWES_READERS)
        INTEL_EMIT(cmd, pipe_control, .texture_invalidate = true, .vertex_invalidate = true,
                   .l3_read_only_invalidate = true, .streamer_stall = cmd->mode != INTEL_MODE_3D);
}

/* Changing the pipeline needs the caches flushed and invalidated. */
void intel_change_pipeline(struct intel_command_buffer *cmd, enum intel_mode mode)
{
    cmd->debts |= INTEL_OWES_FLUSH | INTEL_OWES_READERS;
    intel_settle(cmd, INTEL_OWES_READERS);
    INTEL_EMIT(cmd, pipe_control, .state_invalidate = true, .constant_invalidate = true,
               .instruction_invalidate = true);
    INTEL_EMIT(cmd, pipeline_select, .pipeline = mode == INTEL_MODE_3D ? INTEL_PIPELINE_3D : INTEL_PIPELINE_COMPUTE,
               .media_clock_gating = true, .mask = SELECT_MASK);
    cmd->mode = mode;
    cmd->has_front_end = false;
}

void backend_cmd_barrier(struct vk_command_buffer *cmd, const struct vk_barrier *barrier)
{
    const VkAccessFlags2 past_l3 = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT |
                                   VK_ACCESS_2_HOST_READ_BIT | VK_ACCESS_2_CONDITIONAL_RENDERING_READ_BIT_EXT |
                                   VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT |
                                   VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT;
    const VkAccessFlags2 cached = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_SHADER_READ_BIT |
                                  VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT |
                                  VK_ACCESS_2_TRANSFER_READ_BIT | VK_ACCESS_2_INDEX_READ_BIT |
                                  VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT | VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT;
    struct intel_command_buffer *self = intel_commands_of(cmd);
    if (barrier->src_access & VK_ACCESS_2_HOST_WRITE_BIT)
        self->debts = INTEL_OWES_ALL;
    intel_settle(self, (barrier->dst_access & past_l3 ? INTEL_OWES_L3_FLUSH : 0) |
                           (barrier->dst_access & cached ? INTEL_OWES_READERS : 0));
}

void backend_cmd_write_event(struct vk_command_buffer *cmd, uint64_t address, uint32_t value,
                             UNUSED VkPipelineStageFlags2 stages)
{
    intel_settle(intel_commands_of(cmd), INTEL_OWES_L3_FLUSH);
    INTEL_EMIT(intel_commands_of(cmd), store_data, .check_completion = true, .address = address, .value = value);
}

void backend_cmd_wait_event(struct vk_command_buffer *cmd, uint64_t address)
{
    INTEL_EMIT(intel_commands_of(cmd), semaphore_wait, .compare = INTEL_SEMAPHORE_EQUAL, .poll = true, .value = 1,
               .address = address);
}
