/* Writes packets. Each function returns the place after what it wrote. */
#pragma once

#include "amd/hw/packets.h"
#include "amd/vulkan/device.h"

/* Room for `dwords`, or NULL after failing the command buffer. The caller sets `next` to where it stopped. */
uint32_t *amd_cmd_grow(struct amd_command_buffer *cmd, uint32_t dwords);

static inline uint32_t *amd_cmd_reserve(struct amd_command_buffer *cmd, uint32_t dwords)
{
    return LIKELY(cmd->end - cmd->next >= dwords) ? cmd->next : amd_cmd_grow(cmd, dwords);
}

/* Memory for constants and buffer descriptors, or NULL after failing the command buffer. */
static inline void *amd_cmd_upload(struct amd_command_buffer *cmd, uint32_t size, uint64_t *address)
{
    return drm_cmd_alloc(&cmd->base, size, AMD_BUFFER_DESCRIPTOR_SIZE, VK_MEMORY_FOR_DESCRIPTORS, address);
}

static inline uint32_t *amd_put_words(uint32_t *out, const void *words, uint32_t count)
{
    return (uint32_t *)memcpy(out, words, count * sizeof *out) + count;
}

#define AMD_WORD_COUNT(...) (sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define AMD_LOW_HIGH(address) (uint32_t)(address), (uint32_t)((address) >> 32)

#define amd_put_packet(out, opcode, ...)                                                                \
    amd_put_words(out,                                                                                  \
                  (const uint32_t[]){amd_packet_header(AMD_PM4_##opcode, AMD_WORD_COUNT(__VA_ARGS__)) | \
                                         AMD_SET(PACKET, COMPUTE, amd_is_dispatch(AMD_PM4_##opcode)),   \
                                     __VA_ARGS__},                                                      \
                  1 + AMD_WORD_COUNT(__VA_ARGS__))

/* Starts a packet that sets `count` registers in a row; their values follow. */
static inline uint32_t *amd_begin_registers(uint32_t *out, uint32_t first, uint32_t count)
{
    const bool is_uconfig = first >= AMD_UCONFIG_REGISTERS, is_context = first >= AMD_CONTEXT_REGISTERS;
    *out++ = amd_packet_header(is_uconfig   ? AMD_PM4_SET_UCONFIG_REG
                               : is_context ? AMD_PM4_SET_CONTEXT_REG
                                            : AMD_PM4_SET_SH_REG,
                               1 + count);
    *out++ = first - (is_uconfig ? AMD_UCONFIG_REGISTERS : is_context ? AMD_CONTEXT_REGISTERS : AMD_SH_REGISTERS);
    return out;
}

#define amd_put_registers(out, first, ...)                                                                       \
    amd_put_words(amd_begin_registers(out, first, AMD_WORD_COUNT(__VA_ARGS__)), (const uint32_t[]){__VA_ARGS__}, \
                  AMD_WORD_COUNT(__VA_ARGS__))
#define amd_set(out, name, ...) amd_put_registers(out, AMD_REG_##name, __VA_ARGS__)

/* The firmware keeps a copy of a few registers, and the index says which. */
#define amd_set_indexed(out, name, index, value) \
    amd_put_packet(out, SET_UCONFIG_REG_INDEX,   \
                   (AMD_REG_##name - AMD_UCONFIG_REGISTERS) | AMD_SET(SET_REG, INDEX, index), value)

/* A corner of a scissor. */
static inline uint32_t amd_corner(int64_t x, int64_t y)
{
    return AMD_SET(PA_SC_WINDOW_SCISSOR_TL, X, CLAMP(x, 0, AMD_MAX_IMAGE_SIDE)) |
           AMD_SET(PA_SC_WINDOW_SCISSOR_TL, Y, CLAMP(y, 0, AMD_MAX_IMAGE_SIDE));
}

static inline bool amd_has_graphics(const struct amd_command_buffer *cmd)
{
    return cmd->base.base.pool->family == AMD_GRAPHICS_FAMILY;
}

/* Adds NOPs until `spare` more dwords would end a whole number of fetches. */
uint32_t *amd_put_padding(uint32_t *out, const uint32_t *start, unsigned spare);

/* For SCORIA_DEBUG=commands: prints a chain of segments, if there is one. */
void amd_dump_packets(const char *title, uint64_t serial, const struct amd_segment *first);

uint32_t *amd_put_write(uint32_t *out, uint64_t address, uint32_t value);
uint32_t *amd_put_wait_for_one(uint32_t *out, uint64_t address);

/* For task shaders' packets: taking over a secondary's, ending both rings together, and writing them as the commands.
 */
void amd_cmd_execute_tasks(struct amd_command_buffer *cmd, const struct amd_command_buffer *secondary);
void amd_cmd_join_tasks(struct amd_command_buffer *cmd);
void amd_cmd_copy_tasks(struct amd_command_buffer *cmd);

static inline uint32_t *amd_put_event(uint32_t *out, enum amd_event event)
{
    return amd_put_packet(out, EVENT_WRITE, AMD_SET(EVENT, TYPE, event));
}

/* The packets between these two are skipped if the command buffer's condition says so. The first returns where they
 * start, and the second takes that. */
uint32_t *amd_begin_conditional(uint32_t *out, const struct amd_command_buffer *cmd);
void amd_end_conditional(uint32_t *start, const uint32_t *end, const struct amd_command_buffer *cmd);

/* Waits for the shaders of one kind. */
uint32_t *amd_put_partial_flush(uint32_t *out, enum amd_event event);
/* Waits for an event at the end of the pipeline, by way of a word of memory. */
uint32_t *amd_put_drain(uint32_t *out, enum amd_event event, uint64_t fence);
/* Acts on the caches that GCR_CNTL's bits name. */
uint32_t *amd_put_acquire(uint32_t *out, uint32_t caches);

void amd_cmd_drain(struct amd_command_buffer *cmd, enum amd_event event, uint32_t caches);
/* Writes once all earlier work has ended. */
void amd_cmd_release(struct vk_command_buffer *cmd, uint64_t address, enum amd_release_data data, uint32_t value);

enum {
    AMD_INVALIDATE_SHADER_CACHES =
        AMD_SET(GCR_CNTL, GL1_INV, 1) | AMD_SET(GCR_CNTL, GLV_INV, 1) | AMD_SET(GCR_CNTL, GLK_INV, 1),
    AMD_SYNC_L2 = AMD_SET(GCR_CNTL, GL2_WB, 1) | AMD_SET(GCR_CNTL, GL2_INV, 1) | AMD_SET(GCR_CNTL, GLM_WB, 1) |
                  AMD_SET(GCR_CNTL, GLM_INV, 1),
};
