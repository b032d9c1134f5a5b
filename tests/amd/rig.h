/* Runs machine code on the GPU without the Vulkan layer, and checks it with LLVM's assembler. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "amd/hw/isa.h"
#include "amd/kernel/amdgpu.h"
#include "amd/vulkan/packets.h"

enum { RIG_BUFFER_SIZE = 1 << 20, RIG_SCRATCH_WAVES = 512, RIG_SCRATCH_WAVE_SIZE = 64 << 10 };

struct rig {
    struct amd_kernel kernel;
    struct amd_buffer commands, code, data, scratch; /* `data` is in the 32-bit range */
    char report[2048];                               /* what the last run wrote to stderr */
};

/* A cmocka group's fixtures. The state is a struct rig. */
int rig_open(void **state);
int rig_close(void **state);

/* Uploads the shader, and starts the commands with the state to dispatch it. The first user SGPRs are the scratch
 * ring and the low half of the address of `data`. */
uint32_t *rig_bind(struct rig *rig, const struct amd_binary *binary, const uint16_t workgroup_size[3]);
uint32_t *rig_put_dispatch(uint32_t *out, uint32_t workgroups);
/* Runs the commands up to `end`, in a context of their own. False if that is lost. */
bool rig_run(struct rig *rig, uint32_t *end);

/* Whether llvm-mc turns our disassembly of the words back into the same words. Prints the first difference. */
bool rig_llvm_agrees(const uint32_t *words, size_t count, unsigned wave_size);
