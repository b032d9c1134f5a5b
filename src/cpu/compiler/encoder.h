/* What the parts of the encoder share. */
#pragma once

#include "cpu/compiler/machine.h"

struct cpu_encoder {
    struct x86_assembler as;
    const struct cpu_program *program;
    unsigned vector_size;

    /* The stack, as frame.c lays it out. */
    uint32_t first_slot[CPU_FILE_COUNT];
    uint32_t frame_size, first_frame, num_frames, stack_size;
};

extern const uint8_t cpu_general_registers[CPU_STACK + 1];

void cpu_lay_out_stack(struct cpu_encoder *e);
struct x86_place cpu_slot_place(const struct cpu_encoder *e, const struct mir_operand *operand);
void cpu_encode_prologue(struct cpu_encoder *e);
void cpu_encode_epilogue(struct cpu_encoder *e);
void cpu_encode_yield(struct cpu_encoder *e);

void cpu_encode_gather(struct cpu_encoder *e, const struct mir_instr *gather);
void cpu_encode_scatter(struct cpu_encoder *e, const struct mir_instr *scatter);

static inline unsigned register_of(const struct mir_operand *operand)
{
    if (!mir_in_register(operand))
        return 0;
    return operand->file == CPU_GENERAL ? cpu_general_registers[operand->reg]
                                        : operand->reg + (operand->file == CPU_MASK); /* k0 cannot mask */
}

static inline struct x86_place cpu_frame_place(size_t offset)
{
    return x86_address(RBP, X86_NO_REGISTER, (int32_t)offset);
}

static inline void cpu_emit(struct cpu_encoder *e, enum x86_op op, unsigned size, unsigned reg, unsigned vvvv,
                            struct x86_place rm, int32_t imm)
{
    x86_emit(&e->as, &(struct x86_instr){.op = op, .size = size, .reg = reg, .vvvv = vvvv, .rm = rm, .imm = imm});
}
