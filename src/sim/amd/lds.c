/* The local data share: a workgroup's memory, and the exchanges between lanes that pass through it. */
#include "sim/amd/access.h"

enum { DWORD = sizeof(uint32_t), SWIZZLE_QUADS = 0x8000, SWIZZLE_ROTATE = 0xc000, STRIDE_64 = 64 };

/* M0 has the size of the shader's part of the global data share, and above that its start. */
static void *locate_global(const struct sim_amd_wave *wave, uint32_t address, unsigned size)
{
    uint32_t *gds = wave->worker->port.queue->gds;
    if (wave->s[AMD_M0] > SIM_AMD_GDS_DWORDS * DWORD)
        sim_fail("only the first %d bytes of the global data share are modelled", SIM_AMD_GDS_DWORDS * DWORD);
    return (uint64_t)address + size <= wave->s[AMD_M0] ? (char *)gds + address : NULL;
}

/* NULL outside the workgroup's allocation, where reads give zero and writes are dropped. */
static void *locate(const struct sim_amd_wave *wave, uint32_t address, unsigned size)
{
    if (wave->step->instruction.gds)
        return locate_global(wave, address, size);
    return (uint64_t)address + size <= wave->program->lds_size ? &wave->worker->lds[address] : NULL;
}

static unsigned swizzle_source(unsigned pattern, unsigned lane)
{
    if (pattern >= SWIZZLE_ROTATE)
        sim_fail("this swizzle mode is not modelled");
    if (pattern & SWIZZLE_QUADS)
        return (lane & ~3u) | (pattern >> lane % 4 * 2 & 3);
    return ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
}

/* Exchanges stay within 32 lanes, and an inactive lane gives zero. */
static void exchange_lanes(struct sim_amd_wave *wave, const struct amd_instruction *instruction)
{
    const bool swizzles = instruction->opcode == AMD_DS_SWIZZLE_B32;
    const uint64_t exec = sim_amd_exec(wave);
    uint32_t values[SIM_AMD_LANES];
    memcpy(values, sim_amd_vgpr(wave, instruction->sources[swizzles ? 0 : 1]), sizeof values);
    for_each_bit (lane, exec) {
        unsigned from = swizzles ? swizzle_source(instruction->immediate, lane)
                                 : (sim_amd_vgpr(wave, instruction->sources[0])[lane] + instruction->immediate) / DWORD;
        from = from % SIM_AMD_HALF | (lane & SIM_AMD_HALF);
        sim_amd_vgpr(wave, instruction->results[0])[lane] = exec >> from & 1 ? values[from] : 0;
    }
}

static uint32_t offset_of(const struct sim_amd_step *step, unsigned element, unsigned bytes)
{
    const enum amd_opcode opcode = step->instruction.opcode;
    if (!(step->info->flags & AMD_OP_TWO_OFFSETS))
        return step->instruction.immediate;
    bool is_strided = opcode == AMD_DS_READ2ST64_B32 || opcode == AMD_DS_READ2ST64_B64 ||
                      opcode == AMD_DS_WRITE2ST64_B32 || opcode == AMD_DS_WRITE2ST64_B64;
    return (step->instruction.immediate >> 8 * element & 0xff) * bytes * (is_strided ? STRIDE_64 : 1);
}

void sim_amd_run_lds(struct sim_amd_wave *wave, struct sim_amd_step *step)
{
    const struct amd_instruction *instruction = &step->instruction;
    if (instruction->opcode == AMD_DS_SWIZZLE_B32 || instruction->opcode == AMD_DS_BPERMUTE_B32) {
        exchange_lanes(wave, instruction);
        return;
    }
    const struct sim_amd_transfer *transfer = sim_amd_transfer_of(instruction->opcode);
    const unsigned bytes = transfer->bytes, dwords = DIV_ROUND_UP(bytes, DWORD);
    const unsigned elements = step->info->flags & AMD_OP_TWO_OFFSETS ? 2 : 1;
    const uint32_t offsets[2] = {offset_of(step, 0, bytes), offset_of(step, 1, bytes)};
    for_each_bit (lane, sim_amd_exec(wave)) {
        const uint32_t address = sim_amd_vgpr(wave, instruction->sources[0])[lane];
        if (step->info->flags & AMD_OP_ATOMIC) {
            sim_amd_run_atomic(wave, step, lane, locate(wave, address + offsets[0], bytes), bytes);
            continue;
        }
        for (unsigned element = 0; element < elements; element++) {
            for (unsigned i = 0; i < dwords; i++) {
                void *memory = locate(wave, address + offsets[element] + i * DWORD, MIN(bytes, DWORD));
                if (step->info->flags & AMD_OP_STORE)
                    sim_amd_store_register(memory, sim_amd_vgpr(wave, instruction->sources[1 + element] + i)[lane],
                                           transfer);
                else
                    sim_amd_load_register(&sim_amd_vgpr(wave, instruction->results[0] + element * dwords + i)[lane],
                                          memory, transfer);
            }
        }
    }
}
