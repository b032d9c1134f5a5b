/* Command buffers, as chains of chunks. */
#include "amd/vulkan/graphics.h"

enum { LINK_DWORDS = 4, TAIL_DWORDS = AMD_IB_ALIGNMENT + LINK_DWORDS };

uint32_t *amd_put_padding(uint32_t *out, const uint32_t *start, unsigned spare)
{
    while ((out - start + spare) % AMD_IB_ALIGNMENT)
        *out++ = amd_packet_header(AMD_PM4_NOP, 0);
    return out;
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

void backend_command_buffer_reset(struct vk_command_buffer *cmd)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    drm_cmd_release_chunks(&amd->base);
    memset(&amd->next, 0, sizeof *amd - offsetof(struct amd_command_buffer, next));
}

void backend_command_buffer_begin(UNUSED struct vk_command_buffer *cmd)
{
}

void backend_cmd_set_condition(struct vk_command_buffer *cmd, uint64_t address, bool inverted)
{
    AMD_OBJECT(amd_command_buffer, cmd)->condition = address;
    AMD_OBJECT(amd_command_buffer, cmd)->inverts_condition = inverted;
}

/* COND_EXEC, which all rings have, skips on zero. To invert it, it skips only the header of a NOP around the rest. */
uint32_t *amd_begin_conditional(uint32_t *out, const struct amd_command_buffer *cmd)
{
    return amd_put_packet(out, COND_EXEC, AMD_LOW_HIGH(cmd->condition), 0, 1) + cmd->inverts_condition;
}

void amd_end_conditional(uint32_t *start, const uint32_t *end, const struct amd_command_buffer *cmd)
{
    start[-1] = cmd->inverts_condition ? amd_packet_header(AMD_PM4_NOP, end - start) : end - start;
}

/* It is a second chain of segments. */
static void write_task_stream(struct amd_command_buffer *cmd)
{
    const struct amd_ib graphics = cmd->ib;
    struct amd_segment *first_of_graphics = cmd->first_segment;
    cmd->ib = (struct amd_ib){0};
    cmd->first_segment = cmd->last_segment = NULL;
    cmd->next = cmd->end = NULL;
    amd_cmd_copy_tasks(cmd);
    if (cmd->last_segment)
        close_segment(cmd, NULL);
    cmd->task_ib = cmd->ib;
    cmd->first_task_segment = cmd->first_segment;
    cmd->ib = graphics;
    cmd->first_segment = first_of_graphics;
}

void backend_command_buffer_end(struct vk_command_buffer *cmd)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const bool has_task_stream = amd->first_tasks && cmd->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    amd_cmd_resume_statistics(amd);
    if (has_task_stream)
        amd_cmd_join_tasks(amd);
    if (amd->last_segment)
        close_segment(amd, NULL);
    if (has_task_stream)
        write_task_stream(amd);
}

/* The packets are copied, since a compute ring cannot call a command buffer. */
void backend_cmd_execute(struct vk_command_buffer *cmd, struct vk_command_buffer *secondary)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const struct amd_command_buffer *called = AMD_OBJECT(amd_command_buffer, secondary);
    amd->scratch_size = MAX(amd->scratch_size, called->scratch_size);
    amd->attachments_are_flushed = amd->knows_count_control = false;
    amd->last_pipeline = NULL;
    amd->instance_count = 0;
    amd_cmd_resume_statistics(amd);
    amd_cmd_execute_tasks(amd, called);
    for (const struct amd_segment *segment = called->first_segment; segment && amd_cmd_reserve(amd, segment->dwords);
         segment = segment->next)
        amd->next = amd_put_words(amd->next, segment->start, segment->dwords);
}
