/* Command buffers: batches in chunks that jump to each other. */
#pragma once

#include "drm/chunks.h"
#include "intel/vulkan/device.h"

/* What earlier commands have left undone for later ones. */
enum intel_debt {
    INTEL_OWES_FLUSH = BIT(0),    /* shaders may be running, and their writes may be in L1 */
    INTEL_OWES_L3_FLUSH = BIT(1), /* the command streamer and the host do not see what is in L3 */
    INTEL_OWES_SAMPLER = BIT(2),  /* its cache may be stale */
    INTEL_OWES_ALL = BIT(3) - 1,
};

struct intel_command_buffer {
    struct drm_command_buffer base;
    uint32_t *next, *end; /* the end leaves room for a jump */
    struct vk_memory *first_chunk;
    struct intel_span {
        struct intel_span *next;
        const uint32_t *begin, *end;
    } * first_span, *last_span; /* the commands of a secondary command buffer, without the jumps */
    unsigned debts;
    bool has_front_end;
    uint32_t scratch_surface;
    uint32_t dynamic_buffers, dynamic_count;   /* the handle of their surfaces as last written, and how many */
    uint32_t discarded[INTEL_LONGEST_COMMAND]; /* takes commands after a failure */
};

static inline struct intel_command_buffer *intel_commands_of(struct vk_command_buffer *cmd)
{
    return CONTAINER_OF(cmd, struct intel_command_buffer, base.base);
}

/* Both return room for one command. */
uint32_t *intel_reserve_in_new_chunk(struct intel_command_buffer *cmd, uint32_t dwords);

static inline uint32_t *intel_reserve(struct intel_command_buffer *cmd, uint32_t dwords)
{
    if (UNLIKELY((size_t)(cmd->end - cmd->next) < dwords))
        return intel_reserve_in_new_chunk(cmd, dwords);
    cmd->next += dwords;
    return cmd->next - dwords;
}

#define INTEL_EMIT(cmd, name, ...) \
    intel_pack_##name(intel_reserve(cmd, INTEL_DWORDS_##name), &(struct intel_##name){__VA_ARGS__})

/* `debts` is a mask of enum intel_debt. Only those that are owed cost anything. */
void intel_settle(struct intel_command_buffer *cmd, unsigned debts);
