/* What the shared scheduler needs to know: how long results take, and what must stay in order. */
#include "compiler/backend/schedule.h"

#include "amd/compiler/program.h"

/* In instructions of one wave. Memory takes far longer, but other waves fill that time. */
enum { VECTOR_MEMORY_LATENCY = 96, SCALAR_MEMORY_LATENCY = 32, LDS_LATENCY = 20, VECTOR_LATENCY = 2 };

/* A SIMD runs its 16 waves with up to 64 VGPRs each. */
enum { VGPR_PRESSURE = 40, SGPR_PRESSURE = 64, SHORTEST_STRETCH = 4 };

static struct mir_timing timing_of(const struct mir_instr *instr)
{
    const unsigned opcode = instr->op - MIR_FIRST_TARGET_OP;
    const struct amd_opcode_info *info = &amd_opcodes[opcode < AMD_OPCODE_COUNT ? opcode : AMD_NO_OPCODE];
    if (info->flags & (AMD_OP_STORE | AMD_OP_ATOMIC) || opcode == AMD_EXP)
        return (struct mir_timing){instr->num_defs ? VECTOR_MEMORY_LATENCY : 1, MIR_WRITES_MEMORY};
    if (instr->flags & MIR_EFFECT || !instr->num_defs)
        return (struct mir_timing){1, MIR_FENCE};
    if (info->encoding == AMD_ENCODING_SMEM)
        return (struct mir_timing){SCALAR_MEMORY_LATENCY, MIR_ANY_ORDER};
    if (info->encoding == AMD_ENCODING_DS)
        return (struct mir_timing){LDS_LATENCY, MIR_READS_MEMORY};
    if (!amd_is_vector_memory(info->encoding))
        return (struct mir_timing){info->encoding >= AMD_ENCODING_VOP2 ? VECTOR_LATENCY : 1, MIR_ANY_ORDER};
    struct amd_attributes attributes = amd_attributes_of(instr);
    return (struct mir_timing){VECTOR_MEMORY_LATENCY, attributes.constant ? MIR_ANY_ORDER : MIR_READS_MEMORY};
}

void amd_schedule(struct mir_program *program)
{
    mir_schedule(program, &(struct mir_schedule_options){
                              .timing = timing_of,
                              .max_pressure = {[AMD_FILE_SCALAR] = SGPR_PRESSURE, [AMD_FILE_VECTOR] = VGPR_PRESSURE},
                              .min_length = SHORTEST_STRETCH});
}
