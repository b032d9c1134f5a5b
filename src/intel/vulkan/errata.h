/* What DG2's faults demand of the commands around a draw. The numbers are Intel's. docs/intel.md lists these with the
 * errata that concern shaders and single fields. */
#pragma once

#include "intel/vulkan/commands.h"

/* 14014097488, 14016712196: a write follows each change of the depth or stencil buffer. */
void intel_write_nothing_read(struct intel_command_buffer *cmd);

/* 16012775297: vertex_statistics comes before each vertex_fetch. */
void intel_before_vertex_fetch(struct intel_command_buffer *cmd);

/* 16014390852: the pipeline drains before the vertex stages take over the URB from a task shader. NULL stands for
 * whatever follows the command buffer. */
void intel_before_stages(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline);

/* 18020335297: the pipeline drains before the depth ranges move. */
void intel_before_depth_ranges(struct intel_command_buffer *cmd);

/* 18019816803: pixel shaders finish when writing depth or stencil begins or ends. */
void intel_after_depth_writes(struct intel_command_buffer *cmd, bool writes);

/* 16013994831: no draw is preempted while stream output is on. */
void intel_allow_preemption(struct intel_command_buffer *cmd, bool allowed);

/* 16011773973, 1509820217: stream output is off while its declarations change, and a stall follows.
 * 16011411144: its buffers change between two stalls. These go before and after both kinds of command. */
void intel_before_stream_state(struct intel_command_buffer *cmd);
void intel_after_stream_state(struct intel_command_buffer *cmd);

/* 22018402687: the domain stage is sent again before each draw, or it may hang after meshes, even another program's. */
static inline void intel_before_primitive(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    if (UNLIKELY(pipeline->primitives.domain.enable))
        intel_emit_domain_stage(cmd, pipeline);
}

/* 16014538804: at most three draws come without a pipe_control.
 * 22014412737: a write follows a draw of one or two vertices, or of an unknown number, if it may be points or lines. */
enum { INTEL_DRAWS_WITHOUT_CONTROL = 3, INTEL_UNKNOWN_VERTICES = 0 };

static inline void intel_after_primitive(struct intel_command_buffer *cmd, uint32_t vertices)
{
    if (UNLIKELY(vertices <= 2) && intel_corners_of(cmd->base.base.state.assembly.topology) < 3)
        intel_write_nothing_read(cmd);
    else if (++cmd->errata.draws == INTEL_DRAWS_WITHOUT_CONTROL)
        INTEL_EMIT(cmd, pipe_control, .write = INTEL_WRITE_NOTHING);
    else
        return;
    cmd->errata.draws = 0;
}

/* For the start of a secondary command buffer, and for the commands after one. */
static inline void intel_forget_errata(struct intel_command_buffer *cmd)
{
    cmd->errata = (struct intel_errata){.draws = INTEL_DRAWS_WITHOUT_CONTROL - 1};
}
