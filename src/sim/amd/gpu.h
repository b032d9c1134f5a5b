/* The model of an RDNA 2 GPU, as its kernel driver sees it. */
#pragma once

#include "sim/kernel/memory.h"

enum { SIM_AMD_RENDER_BACKENDS = 16, SIM_AMD_COUNTER_KHZ = 100000 };

struct sim_amd_ib {
    uint64_t address;
    uint32_t dwords;
};

/* Runs one submission, inside sim_guard(). No register is set at first, since other processes use the GPU too. */
void sim_amd_run(const struct sim_vm *vm, bool graphics_ring, const struct sim_amd_ib *ibs, uint32_t count);

uint64_t sim_amd_timestamp(void);
