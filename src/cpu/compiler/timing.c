/* What the scheduler needs to know about x86. The processor reorders by itself, but only among about a hundred waiting
 * instructions, and shaders have longer chains than that. */
#include "compiler/backend/schedule.h"
#include "cpu/compiler/machine.h"

/* Cycles until a result, and the instructions that issue in one. */
enum { PER_CYCLE = 2, SHORT = 1, FLOAT = 4, DIVISION = 14, GATHER = 12 };

static unsigned cycles_of(enum x86_op op)
{
    switch (op) {
    case X86_VDIVPS:
    case X86_VSQRTPS: return DIVISION;
    case X86_VPMULLD:
    case X86_VPERMT2D:
    case X86_VPERMD: return FLOAT;
    default: return op >= X86_VADDPS && op < X86_VPAND ? FLOAT : op >= X86_VPAND ? SHORT : 0;
    }
}

static struct mir_timing timing(const struct mir_instr *instr)
{
    switch (instr->op) {
    case CPU_START:
    case CPU_JUMP:
    case CPU_COMPARE:
    case CPU_RETURN: return (struct mir_timing){0, MIR_FENCE};
    case CPU_FMA: return (struct mir_timing){FLOAT * PER_CYCLE};
    case CPU_GATHER: return (struct mir_timing){GATHER * PER_CYCLE, MIR_READS_MEMORY};
    case CPU_SCATTER: return (struct mir_timing){0, MIR_WRITES_MEMORY};
    default: break;
    }
    if (instr->op < CPU_X86)
        return (struct mir_timing){0};
    enum x86_op op = instr->op - CPU_X86;
    bool has_address = instr->num_uses > CPU_USE_BASE && op != X86_LEA;
    bool writes = !instr->num_defs || instr->flags & MIR_EFFECT;
    return (struct mir_timing){cycles_of(op) * PER_CYCLE, writes        ? MIR_WRITES_MEMORY
                                                          : has_address ? MIR_READS_MEMORY
                                                                        : MIR_ANY_ORDER};
}

void cpu_schedule(struct cpu_program *program)
{
    /* More vectors than there are registers: most instructions read a spilled one for free. */
    static const struct mir_schedule_options options = {
        .timing = timing,
        .max_pressure = {[CPU_GENERAL] = 8, [CPU_VECTOR] = 40, [CPU_MASK] = 4},
        .min_length = 128,
        .max_distance = 150,
    };
    mir_schedule(&program->mir, &options);
}
