/* The model of the amdgpu kernel driver, as of Linux 6.1: what its files share. */
#pragma once

#include <amdgpu_drm.h>

#include "sim/kernel/memory.h"
#include "sim/kernel/sync.h"

enum { SIM_AMDGPU_COMPUTE_RINGS = 4 };

/* The lower and upper halves of the address space, and how much the kernel keeps at each end. */
#define SIM_AMDGPU_HOLE_START UINT64_C(0x0000800000000000)
#define SIM_AMDGPU_HOLE_END UINT64_C(0xffff800000000000)
#define SIM_AMDGPU_RESERVED_ADDRESSES (UINT64_C(2) << 20)

struct sim_amdgpu_file {
    struct sim_amdgpu_space *space;
    struct sim_handles contexts;
    uint64_t vram_used, gtt_used;
};

/* A file's address space, which its jobs keep alive. */
struct sim_amdgpu_space {
    uint32_t references;
    struct sim_vm vm;
};

extern const struct sim_driver sim_amdgpu_driver;

void sim_amdgpu_space_unref(struct sim_amdgpu_space *space);
void sim_amdgpu_context_unref(void *object);

int sim_amdgpu_info(struct sim_file *file, void *argument);
int sim_amdgpu_context(struct sim_file *file, void *argument);
int sim_amdgpu_submit(struct sim_file *file, void *argument);
int sim_amdgpu_wait(struct sim_file *file, void *argument);
