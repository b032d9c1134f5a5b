/* Reads commands back, by the tables that layouts.txt gives. */
#include <inttypes.h>

#include "intel/hw/layouts.h"

const struct intel_layout *intel_identify_command(uint32_t header)
{
    for (const struct intel_layout *layout = intel_layouts; layout < intel_layouts + INTEL_COMMAND_COUNT; layout++)
        if (!((header ^ layout->header) & layout->header_mask))
            return layout;
    return NULL;
}

uint64_t intel_field_value(const struct intel_field *field, const uint32_t *dwords)
{
    uint64_t bits = dwords[field->dword];
    if (field->bit + field->width > 32)
        bits |= (uint64_t)dwords[field->dword + 1] << 32;
    return bits >> field->bit & bit_mask(field->width);
}

static void print_field(FILE *file, const struct intel_field *field, const uint32_t *dwords)
{
    uint64_t value = intel_field_value(field, dwords);
    if (value && field->width == 1)
        fprintf(file, " %s", field->name);
    else if (value)
        fprintf(file, " %s=%#" PRIx64, field->name, field->is_address ? value << field->bit : value);
}

void intel_print_commands(FILE *file, const uint32_t *dwords, const uint32_t *end)
{
    while (dwords < end) {
        const struct intel_layout *layout = intel_identify_command(*dwords);
        assert(layout);
        uint32_t count = intel_command_dwords(layout, *dwords);
        fprintf(file, "    %s", layout->name);
        for (const struct intel_field *field = layout->fields; field->name; field++)
            print_field(file, field, dwords);
        for (uint32_t i = layout->dwords; i < count; i++)
            fprintf(file, " %08x", dwords[i]);
        fputc('\n', file);
        dwords += count;
    }
}
