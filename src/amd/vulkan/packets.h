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

static inline uint32_t *amd_put_words(uint32_t *out, const void *words, uint32_t count)
{
    return (uint32_t *)memcpy(out, words, count * sizeof *out) + count;
}

#define AMD_WORD_COUNT(...) (sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define AMD_LOW_HIGH(address) (uint32_t)(address), (uint32_t)((address) >> 32)

#define amd_put_packet(out, opcode, ...)                                                                \
    amd_put_words(out,                                                                                  \
                  (const uint32_t[]){amd_packet_header(AMD_PM4_##opcode, AMD_WORD_COUNT(__VA_ARGS__)) | \
                                         AMD_SET(PACKET, COMPUTE, AMD_IS_DISPATCH(AMD_PM4_##opcode)),   \
                                     __VA_ARGS__},                                                      \
                  1 + AMD_WORD_COUNT(__VA_ARGS__))
#define AMD_IS_DISPATCH(opcode) ((opcode) == AMD_PM4_DISPATCH_DIRECT || (opcode) == AMD_PM4_DISPATCH_INDIRECT)

/* Sets shader registers in a row. */
#define amd_put_sh(out, name, ...) amd_put_packet(out, SET_SH_REG, AMD_REG_##name - AMD_SH_REGISTERS, __VA_ARGS__)

/* Adds NOPs until `spare` more dwords would end a whole number of fetches. */
uint32_t *amd_put_padding(uint32_t *out, const uint32_t *start, unsigned spare);

enum { AMD_FLUSH_DWORDS = 10 };

/* Waits for all dispatches, and then acts on the caches that GCR_CNTL's bits name. */
uint32_t *amd_put_flush(uint32_t *out, uint32_t caches);

enum {
    AMD_INVALIDATE_SHADER_CACHES =
        AMD_SET(GCR_CNTL, GL1_INV, 1) | AMD_SET(GCR_CNTL, GLV_INV, 1) | AMD_SET(GCR_CNTL, GLK_INV, 1),
    AMD_SYNC_L2 = AMD_SET(GCR_CNTL, GL2_WB, 1) | AMD_SET(GCR_CNTL, GL2_INV, 1) | AMD_SET(GCR_CNTL, GLM_WB, 1) |
                  AMD_SET(GCR_CNTL, GLM_INV, 1),
};
