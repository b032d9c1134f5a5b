/* The commands that DG2's faults demand. errata.h gives the reasons. */
#include "intel/vulkan/errata.h"

enum { NO_DRAW_PREEMPTION_BIT = 10, NOOPS_AFTER_PREEMPTION = 250 };

void intel_write_nothing_read(struct intel_command_buffer *cmd)
{
    INTEL_EMIT(cmd, pipe_control, .write = INTEL_WRITE_VALUE,
               .address = INTEL_HEAP_BASE + offsetof(struct intel_heap_header, unread));
}

void intel_before_vertex_fetch(struct intel_command_buffer *cmd)
{
    INTEL_EMIT(cmd, vertex_statistics, .enable = intel_counts(cmd));
}

void intel_before_stages(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    if (pipeline && pipeline->mesh.shader.threads) {
        cmd->errata.ran_tasks |= pipeline->mesh.task_shader.threads != 0;
    } else if (cmd->errata.ran_tasks) {
        intel_stall(cmd);
        cmd->errata.ran_tasks = false;
    }
}

void intel_before_depth_ranges(struct intel_command_buffer *cmd)
{
    if (cmd->debts & INTEL_OWES_FLUSH)
        intel_stall(cmd);
}

void intel_after_depth_writes(struct intel_command_buffer *cmd, bool writes)
{
    if (!cmd->errata.knows_depth_writes || cmd->errata.writes_depth != writes)
        INTEL_EMIT(cmd, pipe_control, .shader_stall = true);
    cmd->errata.knows_depth_writes = true;
    cmd->errata.writes_depth = writes;
}

void intel_allow_preemption(struct intel_command_buffer *cmd, bool allowed)
{
    intel_set_register(cmd, INTEL_REGISTER_STREAMER_CHICKEN, intel_masked_bit(NO_DRAW_PREEMPTION_BIT, !allowed));
    intel_stall(cmd);
    memset(intel_reserve(cmd, NOOPS_AFTER_PREEMPTION), 0, NOOPS_AFTER_PREEMPTION * sizeof(uint32_t));
}

void intel_before_stream_state(struct intel_command_buffer *cmd)
{
    intel_emit_empty(cmd, INTEL_LAYOUT_stream_output);
    cmd->base.base.graphics.dirty |= VK_DIRTY_RASTER;
    intel_stall(cmd);
}

void intel_after_stream_state(struct intel_command_buffer *cmd)
{
    intel_stall(cmd);
}
