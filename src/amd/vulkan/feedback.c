/* Transform feedback. The geometry engine keeps each buffer's offset and tells the vertex stage where to store. */
#include "amd/vulkan/graphics.h"

enum { DWORD = sizeof(uint32_t), MAX_DWORDS = 80, POLL_INTERVAL = 4 };

/* Waits until the earlier draws have moved the offsets. */
static uint32_t *put_offset_flush(uint32_t *out)
{
    const uint32_t done = AMD_SET(CP_STRMOUT_CNTL, OFFSET_UPDATE_DONE, 1);
    out =
        amd_put_packet(out, WRITE_DATA, AMD_SET(WRITE_DATA, DST_SEL, AMD_DATA_REGISTER), AMD_REG_CP_STRMOUT_CNTL, 0, 0);
    out = amd_put_event(out, AMD_EVENT_SO_VGTSTREAMOUT_FLUSH);
    return amd_put_packet(out, WAIT_REG_MEM, AMD_SET(WAIT_REG_MEM, FUNCTION, AMD_WAIT_EQUAL), AMD_REG_CP_STRMOUT_CNTL,
                          0, done, done, POLL_INTERVAL);
}

static uint32_t *put_update(uint32_t *out, unsigned buffer, enum amd_offset_source source, uint64_t to, uint64_t from)
{
    return amd_put_packet(out, STRMOUT_BUFFER_UPDATE,
                          AMD_SET(STRMOUT_UPDATE, BUFFER, buffer) | AMD_SET(STRMOUT_UPDATE, IN_BYTES, 1) |
                              AMD_SET(STRMOUT_UPDATE, OFFSET_SOURCE, source) |
                              AMD_SET(STRMOUT_UPDATE, STORE_FILLED_SIZE, to != 0),
                          AMD_LOW_HIGH(to), AMD_LOW_HIGH(from));
}

static uint32_t *put_buffer_size(uint32_t *out, unsigned buffer, uint64_t size)
{
    return amd_set(out, VGT_STRMOUT_BUFFER_SIZE + buffer * AMD_STRIDE_VGT_STRMOUT_BUFFER_SIZE,
                   MIN(size, UINT32_MAX) / DWORD);
}

void backend_cmd_begin_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters)
{
    enum { IN_EACH_STREAM = 0x1111 };
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    uint64_t table = 0;
    uint64_t *addresses =
        backend_cmd_alloc(cmd, AMD_STREAMOUT_BUFFERS * sizeof *addresses, VK_MEMORY_FOR_DESCRIPTORS, &table);
    if (!addresses || !amd_cmd_reserve(amd, MAX_DWORDS))
        return;
    amd->user_words.feedback_table = table;
    cmd->graphics.dirty |= VK_DIRTY_SETS;

    uint32_t *out = put_offset_flush(amd->next), bound = 0;
    for (unsigned i = 0; i < AMD_STREAMOUT_BUFFERS; i++) {
        if (!(addresses[i] = cmd->feedback_buffers[i].address))
            continue;
        bound |= IN_EACH_STREAM << i;
        out = put_buffer_size(out, i, cmd->feedback_buffers[i].size);
        out = put_update(out, i, counters.addresses[i] ? AMD_OFFSET_FROM_MEMORY : AMD_OFFSET_FROM_PACKET, 0,
                         counters.addresses[i]);
    }
    const struct amd_pipeline *pipeline = AMD_OBJECT(amd_pipeline, cmd->graphics.pipeline);
    amd->next = amd_set(out, VGT_STRMOUT_CONFIG, AMD_SET(VGT_STRMOUT_CONFIG, STREAMOUT_EN, bit_mask(AMD_STREAMS)),
                        pipeline ? pipeline->stream_buffers & bound : 0);
}

void backend_cmd_end_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    if (!amd_cmd_reserve(amd, MAX_DWORDS))
        return;
    uint32_t *out = put_offset_flush(amd->next);
    for (unsigned i = 0; i < AMD_STREAMOUT_BUFFERS; i++) {
        if (cmd->feedback_buffers[i].address && counters.addresses[i])
            out = put_update(out, i, AMD_OFFSET_KEPT, counters.addresses[i], 0);
        out = put_buffer_size(out, i, 0);
    }
    amd->next = amd_set(out, VGT_STRMOUT_CONFIG, 0, 0);
}

/* A stride that is too long for its register takes a shader and an indirect draw. */
void backend_cmd_draw_feedback(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source)
{
    struct vk_indirect_draw draw = {VK_INDIRECT_VERTICES, .stride = sizeof(VkDrawIndirectCommand), .count = 1};
    if (source->stride <= AMD_MAX_OPAQUE_STRIDE) {
        amd_cmd_draw_opaque(cmd, source);
    } else if (backend_cmd_alloc(cmd, draw.stride, VK_MEMORY_FOR_DRIVER, &draw.address)) {
        amd_count_captured_vertices(cmd, source, draw.address);
        amd_cmd_drain(AMD_OBJECT(amd_command_buffer, cmd), AMD_EVENT_BOTTOM_OF_PIPE_TS, 0);
        backend_cmd_draw_indirect(cmd, &draw);
    }
}
