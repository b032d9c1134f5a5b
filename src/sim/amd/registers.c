/* The register file, which accepts only what registers.txt lists and gives back only what was written. */
#include <pthread.h>

#include "sim/amd/queue.h"

static const struct amd_register_info *slot_infos[SIM_AMD_REGISTER_SLOTS];

/* SIM_AMD_REGISTER_SLOTS if the index is in no space. */
static uint32_t slot_of(uint32_t index)
{
    static const uint32_t spaces[] = {AMD_SH_REGISTERS, AMD_CONTEXT_REGISTERS, AMD_UCONFIG_REGISTERS};
    for (unsigned i = 0; i < ARRAY_SIZE(spaces); i++)
        if (index - spaces[i] < SIM_AMD_SPACE_SIZE)
            return i * SIM_AMD_SPACE_SIZE + index - spaces[i];
    return SIM_AMD_REGISTER_SLOTS;
}

static void index_table(void)
{
    for (const struct amd_register_info *info = amd_registers; info->name; info++)
        for (unsigned i = 0; i < info->count; i++)
            slot_infos[slot_of(info->index + i * info->stride)] = info;
}

static const struct amd_register_info *find_info(uint32_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_table);
    uint32_t slot = slot_of(index);
    return slot < SIM_AMD_REGISTER_SLOTS ? slot_infos[slot] : NULL;
}

void sim_amd_check_word(uint32_t value, uint32_t known_bits, const char *name)
{
    if (value & ~known_bits)
        sim_fail("%s is 0x%08x, of which the bits 0x%x are not modelled", name, value, value & ~known_bits);
    if (UNLIKELY(sim_record_file))
        sim_amd_record_word(name, value);
}

void sim_amd_write_register(struct sim_amd_queue *queue, uint32_t index, uint32_t value)
{
    const struct amd_register_info *info = find_info(index);
    if (!info)
        sim_fail("0x%08x is written to the unknown register 0x%05x", value, index * 4);
    sim_amd_check_word(value, info->known_bits, info->name);
    queue->registers[slot_of(index)] = value;
    queue->is_set[slot_of(index)] = true;
}

bool sim_amd_register_is_set(const struct sim_amd_queue *queue, uint32_t index)
{
    return slot_of(index) < SIM_AMD_REGISTER_SLOTS && queue->is_set[slot_of(index)];
}

uint32_t sim_amd_read_register(const struct sim_amd_queue *queue, uint32_t index)
{
    if (sim_amd_register_is_set(queue, index))
        return queue->registers[slot_of(index)];
    const struct amd_register_info *info = find_info(index);
    sim_fail("register %s (0x%05x) is needed, but this submission has not set it", info ? info->name : "?", index * 4);
}

void sim_amd_clear_state(struct sim_amd_queue *queue)
{
    for (uint32_t index = AMD_CONTEXT_REGISTERS; index < AMD_CONTEXT_REGISTERS_END; index++) {
        const struct amd_register_info *info = find_info(index);
        if (info)
            sim_amd_write_register(queue, index, info->cleared_value);
    }
}
