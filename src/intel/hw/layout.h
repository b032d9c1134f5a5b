/* What the code generated from layouts.txt builds on. Include "intel/hw/layouts.h", which has for a layout `name`:
 * struct intel_name, intel_pack_name(), intel_unpack_name(), INTEL_DWORDS_name and INTEL_LAYOUT_name. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

enum { INTEL_STREAMS = 4, INTEL_STREAM_BUFFERS = 4, INTEL_MAX_DECLARATIONS = 128 };

struct intel_field {
    const char *name;
    uint8_t dword, bit, width;
    bool is_address;
};

struct intel_layout {
    const char *name;
    uint32_t header, header_mask; /* of a command's first dword; the mask covers what identifies it */
    uint8_t dwords;
    uint16_t length_mask; /* of the bits of the header that count the dwords after the second */
    bool can_grow;
    const uint32_t *known_bits;
    const struct intel_field *fields; /* up to one without a name */
};

/* By enum intel_layout_id; the commands come first. */
extern const struct intel_layout intel_layouts[];

/* NULL if no command starts with this dword. */
const struct intel_layout *intel_identify_command(uint32_t header);

static inline uint32_t intel_command_dwords(const struct intel_layout *layout, uint32_t header)
{
    return layout->length_mask ? (header & layout->length_mask) + 2 : 1;
}

uint64_t intel_field_value(const struct intel_field *field, const uint32_t *dwords);

/* A line for each command, which must be valid: its name, the fields that are not zero, and any list that follows. */
void intel_print_commands(FILE *file, const uint32_t *dwords, const uint32_t *end);

static inline uint64_t intel_fit(uint64_t placed, UNUSED uint64_t mask)
{
    assert(!(placed & ~mask));
    return placed;
}
