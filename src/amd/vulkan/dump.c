/* Prints command streams, with the names of packets and registers. */
#include <inttypes.h>

#include "amd/vulkan/packets.h"
#include "util/debug.h"

#define PACKET_NAME(name, opcode) [opcode] = #name,

static void print_register_name(FILE *file, uint32_t index)
{
    for (const struct amd_register_info *info = amd_registers; info->name; info++) {
        const uint32_t distance = index - info->index;
        if (distance % info->stride || distance / info->stride >= info->count)
            continue;
        fprintf(file, "  %s", info->name);
        if (info->count > 1)
            fprintf(file, "[%u]", distance / info->stride);
        return;
    }
}

/* 0 if the packet sets no registers. */
static uint32_t register_space(enum amd_packet opcode)
{
    switch (opcode) {
    case AMD_PM4_SET_CONTEXT_REG: return AMD_CONTEXT_REGISTERS;
    case AMD_PM4_SET_SH_REG:
    case AMD_PM4_SET_SH_REG_INDEX: return AMD_SH_REGISTERS;
    case AMD_PM4_SET_UCONFIG_REG:
    case AMD_PM4_SET_UCONFIG_REG_INDEX: return AMD_UCONFIG_REGISTERS;
    default: return 0;
    }
}

/* Returns the next packet. */
static const uint32_t *print_packet(FILE *file, const uint32_t *header, const uint32_t *end)
{
    static const char *const names[AMD_FIELD_MAX(PACKET, OPCODE) + 1] = {AMD_PACKETS(PACKET_NAME)};
    const enum amd_packet opcode = AMD_GET(*header, PACKET, OPCODE);
    const uint32_t *body = header + 1, space = register_space(opcode);
    const uint32_t stated = (AMD_GET(*header, PACKET, COUNT) + 1) & AMD_FIELD_MAX(PACKET, COUNT);
    const uint32_t dwords = MIN(stated, (uint32_t)(end - body));
    fprintf(file, "%08x  %s\n", *header, names[opcode] ?: "?");
    for (uint32_t i = 0; i < dwords; i++) {
        fprintf(file, "    %08x", body[i]);
        if (space && i)
            print_register_name(file, space + AMD_GET(body[0], SET_REG, OFFSET) + i - 1);
        fputc('\n', file);
    }
    return body + dwords;
}

void amd_dump_packets(const char *title, uint64_t serial, const struct amd_segment *first)
{
    struct debug_dump dump = {0};
    FILE *file = first ? debug_dump_begin(&dump) : NULL;
    if (!file)
        return;
    fprintf(file, "/// %s (submission %" PRIu64 ")\n", title, serial);
    for (const struct amd_segment *segment = first; segment; segment = segment->next) {
        const uint32_t *end = segment->start + segment->dwords;
        for (const uint32_t *packet = segment->start; packet < end;)
            packet = print_packet(file, packet, end);
    }
    debug_dump_end(&dump, "commands.txt");
}
