/* An x86-64 assembler for the instructions in x86_ops.inc, with labels and a pool of constants. */
#pragma once

#include <stdio.h>

#include "util/arena.h"

enum x86_op {
#define OP(name, ...) X86_##name,
#include "cpu/compiler/x86_ops.inc"
#undef OP
    X86_OP_COUNT
};

enum x86_op_flag {
    X86_LEGACY = BIT(0),
    X86_GENERAL = BIT(1), /* VEX, on general registers */
    X86_MASK_OP = BIT(2), /* VEX, on mask registers */
    X86_EVEX_ONLY = BIT(3),
    X86_WIDE = BIT(4),      /* the W bit is set */
    X86_ALWAYS_64 = BIT(5), /* without it */
    X86_IMM8 = BIT(6),
    X86_IMM32 = BIT(7),
    X86_SHORT_FORM = BIT(8),       /* opcode + 2 takes a signed byte */
    X86_CONDITIONAL = BIT(9),      /* `imm` is added to the opcode */
    X86_FOURTH_REGISTER = BIT(10), /* `imm` is a vector register */
    X86_TO_RM = BIT(11),           /* rm is the destination */
    X86_VVVV_LAST = BIT(12),       /* in the listing */
    X86_BROADCASTS = BIT(13),      /* with EVEX, memory may be one 32-bit value for all lanes */
    X86_COMMUTES = BIT(14),
    X86_RM_IN_OPCODE = BIT(15), /* rm is a register, and there is no ModRM byte */
    X86_EVEX_WIDE = BIT(16),    /* W is set only with EVEX. VEX ignores it, but Valgrind does not */
};

struct x86_op_info {
    char mnemonic[14];
    uint8_t prefix, map, opcode;
    char operands[4];
    uint32_t flags;      /* enum x86_op_flag */
    uint8_t memory_size; /* where it is not the size of the rm register */
    const char *evex_mnemonic;
};

extern const struct x86_op_info x86_op_infos[X86_OP_COUNT];

enum x86_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    X86_NO_REGISTER = 0xff
};

/* Flipping the lowest bit negates one. */
enum x86_condition {
    X86_BELOW = 2,
    X86_ABOVE_EQUAL,
    X86_EQUAL,
    X86_NOT_EQUAL,
    X86_BELOW_EQUAL,
    X86_ABOVE,
    X86_LESS = 12,
    X86_GREATER_EQUAL,
    X86_LESS_EQUAL,
    X86_GREATER,
    X86_ALWAYS,
};

enum x86_place_kind { X86_IN_REGISTER, X86_AT_ADDRESS, X86_AT_LABEL };

/* What ModRM.rm names. */
struct x86_place {
    uint8_t kind;  /* enum x86_place_kind */
    uint8_t reg;   /* or the base */
    uint8_t index; /* or X86_NO_REGISTER */
    bool broadcast;
    int32_t offset; /* or the label */
};

struct x86_instr {
    uint16_t op;  /* enum x86_op */
    uint8_t size; /* in bytes */
    uint8_t reg, vvvv;
    uint8_t mask; /* k1 to k7, or 0 */
    bool zeroing;
    int32_t imm;
    struct x86_place rm;
};

struct x86_assembler {
    struct arena *arena;
    ARRAY(uint8_t) code;
    ARRAY(uint32_t) labels; /* their offsets */
    ARRAY(struct x86_fixup) fixups;
    ARRAY(struct x86_constant) constants;
    uint32_t *constant_buckets;
    uint32_t instructions;
    FILE *listing; /* gets each instruction in Intel syntax, if not NULL */
};

void x86_emit(struct x86_assembler *as, const struct x86_instr *instr);
void x86_emit_move_immediate(struct x86_assembler *as, unsigned reg, uint64_t value);
void x86_emit_jump(struct x86_assembler *as, enum x86_condition condition, uint32_t label);
void x86_emit_vzeroupper(struct x86_assembler *as);
void x86_emit_return(struct x86_assembler *as);

uint32_t x86_new_label(struct x86_assembler *as);
void x86_place_label(struct x86_assembler *as, uint32_t label);

/* A place with these bytes, behind the code. More than 64 of them must stay readable until x86_finish(). */
struct x86_place x86_constant(struct x86_assembler *as, const void *bytes, uint32_t size);

/* Appends the constants and resolves the labels. Returns the size of the code before them. */
uint32_t x86_finish(struct x86_assembler *as);

/* In listing.c. */
void x86_print(FILE *file, const struct x86_instr *instr, bool evex);
void x86_print_move_immediate(FILE *file, unsigned reg, uint64_t value);
void x86_print_jump(FILE *file, enum x86_condition condition, uint32_t label);

/* The bytes of an operand with this letter. */
unsigned x86_operand_size(char letter, unsigned size);

static inline unsigned x86_memory_size(const struct x86_instr *instr)
{
    const struct x86_op_info *info = &x86_op_infos[instr->op];
    if (instr->rm.broadcast)
        return 4;
    return info->memory_size ? info->memory_size : x86_operand_size(info->operands[2], instr->size);
}

static inline struct x86_place x86_register(unsigned reg)
{
    return (struct x86_place){X86_IN_REGISTER, reg, X86_NO_REGISTER};
}

static inline struct x86_place x86_address(unsigned base, unsigned index, int32_t offset)
{
    return (struct x86_place){X86_AT_ADDRESS, base, index, .offset = offset};
}

static inline struct x86_place x86_label(uint32_t label)
{
    return (struct x86_place){X86_AT_LABEL, .index = X86_NO_REGISTER, .offset = (int32_t)label};
}
