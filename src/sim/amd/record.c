/* What --record says of registers, descriptors and packet words, field by field. */
#include "sim/kernel/record.h"

#include "sim/amd/queue.h"

static uint32_t value_of(const struct amd_field_info *field, uint32_t word)
{
    return word >> field->low & bit_mask(field->width);
}

static const struct amd_field_info *next_field(const struct amd_field_info *field, const char *word)
{
    while (field->name && strcmp(field->word, word) != 0)
        field++;
    return field;
}

void sim_amd_record_word(const char *word, uint32_t value)
{
    if (!sim_record_is_new(word, value))
        return;
    const struct amd_field_info *field = next_field(amd_fields, word);
    if (!field->name && value)
        sim_record_use("%s", word);
    for (; field->name; field = next_field(field + 1, word))
        sim_record_field_use(word, field->name, field->width, value_of(field, value));
}

static void record_register(const struct amd_register_info *info, unsigned element, uint32_t value)
{
    char suffix[16] = "";
    if (info->count > 1)
        snprintf(suffix, sizeof suffix, "_%u", element);
    const struct amd_field_info *field = next_field(amd_fields, info->name);
    if (!field->name)
        sim_record_state(value, "%s%s", info->name, suffix);
    for (; field->name; field = next_field(field + 1, info->name))
        sim_record_state(value_of(field, value), "%s%s.%s", info->name, suffix, field->name);
}

static void record_registers(const struct sim_amd_queue *queue, bool computes)
{
    for (const struct amd_register_info *info = amd_registers; info->name; info++) {
        const bool is_for_compute = strstr(info->name, "COMPUTE_") || strstr(info->name, "TA_CS_");
        if (is_for_compute != computes && info->index != AMD_REG_CP_COHER_START_DELAY)
            continue;
        for (unsigned i = 0; i < info->count; i++)
            if (sim_amd_register_is_set(queue, info->index + i * info->stride))
                record_register(info, i, sim_amd_read_register(queue, info->index + i * info->stride));
    }
}

void sim_amd_record_compute_state(const void *queue)
{
    record_registers(queue, true);
}

void sim_amd_record_graphics_state(const void *queue)
{
    record_registers(queue, false);
}
