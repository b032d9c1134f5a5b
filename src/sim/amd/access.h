/* What the memory instructions of all kinds share: how data meets registers, and atomic operations. */
#pragma once

#include "amd/hw/formats.h"
#include "sim/amd/wave.h"

enum sim_amd_atomic {
    SIM_AMD_SWAP,
    SIM_AMD_COMPARE_SWAP,
    SIM_AMD_ADD,
    SIM_AMD_SUBTRACT,
    SIM_AMD_SIGNED_MIN,
    SIM_AMD_UNSIGNED_MIN,
    SIM_AMD_SIGNED_MAX,
    SIM_AMD_UNSIGNED_MAX,
    SIM_AMD_AND,
    SIM_AMD_OR,
    SIM_AMD_XOR,
    SIM_AMD_FLOAT_MIN,
    SIM_AMD_FLOAT_MAX,
    SIM_AMD_FLOAT_ADD,
};

/* What an opcode moves for each lane. */
struct sim_amd_transfer {
    uint8_t bytes;
    bool is_signed, keeps_other_half, high_half, formatted;
    enum sim_amd_atomic atomic;
};

const struct sim_amd_transfer *sim_amd_transfer_of(enum amd_opcode opcode);

/* Up to a dword. A NULL source is out of bounds, and reads as zero. */
void sim_amd_load_register(uint32_t *lane, const void *source, const struct sim_amd_transfer *transfer);
void sim_amd_store_register(void *target, uint32_t value, const struct sim_amd_transfer *transfer);

/* One or two dwords of a lane. */
uint64_t sim_amd_read_lane(struct sim_amd_wave *wave, unsigned operand, unsigned lane, unsigned bytes);
/* Applies an atomic instruction for one lane, and writes its result if it has one. NULL is out of bounds. */
void sim_amd_run_atomic(struct sim_amd_wave *wave, const struct sim_amd_step *step, unsigned lane, void *target,
                        unsigned bytes);

/* A shader's view of memory through the vector caches. */
const void *sim_amd_vector_load(struct sim_amd_wave *wave, const struct sim_amd_step *step, uint64_t address,
                                unsigned size);
void *sim_amd_vector_store(struct sim_amd_wave *wave, uint64_t address, unsigned size);

/* Fails for a format that is not modelled. */
const struct format_info *sim_amd_format(unsigned number);
/* Applies DST_SEL to channels in memory order, and undoes it. */
VkClearColorValue sim_amd_select(VkClearColorValue channels, unsigned selects, bool is_integer);
VkClearColorValue sim_amd_unselect(VkClearColorValue components, unsigned selects);
