/* What the parts of x86 instruction selection share.
 *
 * A divergent value is in a vector register. A uniform one is in a general register if it is integer work, and
 * otherwise in every lane of a vector. A value under 32 bits is kept zero-extended. */
#pragma once

#include "compiler/backend/divergence.h"
#include "compiler/backend/select.h"
#include "cpu/compiler/machine.h"

struct cpu_value {
    uint32_t scalar, vector;     /* one more than the temporary; a boolean's vector is its mask */
    uint32_t index, index_block; /* likewise the value widened for an address, in one block */
    uint32_t second;             /* likewise the second register of a 64-bit vector */
    uint32_t block;
    uint8_t uses;   /* 0, 1, or 2 for more */
    bool in_vector; /* where it is computed */
    bool negated;   /* the mask holds the opposite */
    bool wants_scalar, wants_vector;
};

enum { CPU_CONSTANT_CACHE_SIZE = 64 };

struct cpu_selector {
    struct mir_selector base;
    struct cpu_program *program;
    struct cpu_value *values;
    unsigned vector_size;
    bool avx512;
    ir_ref current;
    struct mir_operand arguments[CPU_MAX_ARGUMENTS];
    uint32_t constants[CPU_CONSTANT_CACHE_SIZE];
};

/* Negating a mask is put off, since most of its uses can do without. */
struct cpu_mask {
    struct mir_operand operand;
    bool negated;
};

/* A vector of 64-bit values. The first register has lanes 0 and 1 of each quad, and the second has lanes 2 and 3. */
struct cpu_pair {
    struct mir_operand halves[2];
};

/* The immediates of VROUNDPS, and the predicates of VCMPPS and VPCMPD. */
enum { ROUND_NEAREST = 0, ROUND_DOWN = 1, ROUND_UP = 2, ROUND_TO_ZERO = 3, ROUND_QUIETLY = 8 };
enum { EQUAL = 0, LESS = 1, LESS_EQUAL = 2, NOT_EQUAL = 4, NOT_LESS = 5, GREATER = 6 };
enum { FLOAT_GREATER_EQUAL = 13, FLOAT_GREATER = 14 };

/* The immediate of VSHUFPS and its kin. */
#define SHUFFLE(a, b, c, d) ((a) | (b) << 2 | (c) << 4 | (d) << 6)

/* What sets the flags, and the condition on them. */
struct cpu_comparison {
    enum x86_op op;
    unsigned size;
    struct mir_operand x, y;
    enum x86_condition condition;
};

static const struct mir_operand cpu_nothing;

static inline const struct ir_instr *cpu_ir(const struct cpu_selector *s, ir_ref ref)
{
    return mir_ir(&s->base, ref);
}

static inline bool cpu_is_const(const struct cpu_selector *s, ir_ref ref)
{
    return cpu_ir(s, ref)->op == IR_OP_LOAD_CONST;
}

/* Whether the instruction at hand may compute `ref` as a part of itself. Otherwise work would move into a loop. */
static inline bool cpu_is_near(const struct cpu_selector *s, ir_ref ref)
{
    return s->values[ref].block == s->values[s->current].block;
}

static inline struct mir_operand cpu_new_temp(struct cpu_selector *s, enum cpu_file file)
{
    return mir_new_temp(&s->program->mir, (struct mir_class){file, 1, 1});
}

static inline enum cpu_file cpu_mask_file(const struct cpu_selector *s)
{
    return s->avx512 ? CPU_MASK : CPU_VECTOR;
}

static inline struct mir_operand cpu_tied(struct mir_operand operand)
{
    return mir_flagged(operand, MIR_TIED);
}

/* placement.c */
void cpu_place_values(struct cpu_selector *s);

/* values.c */
struct mir_operand cpu_temp(const struct cpu_selector *s, uint32_t temp);
struct mir_operand cpu_constant(struct cpu_selector *s, enum cpu_file file, uint64_t constant);
struct mir_operand cpu_lane_constant(struct cpu_selector *s, const struct cpu_lanes *lanes);
struct mir_operand cpu_mask_constant(struct cpu_selector *s, uint32_t bits);
struct mir_operand cpu_anywhere(const struct cpu_selector *s, struct mir_operand operand);
struct mir_operand cpu_scalar(struct cpu_selector *s, ir_ref ref);
struct mir_operand cpu_vector(struct cpu_selector *s, ir_ref ref);
struct cpu_mask cpu_lazy_mask(struct cpu_selector *s, ir_ref ref);
struct mir_operand cpu_mask(struct cpu_selector *s, ir_ref ref);
struct mir_operand cpu_broadcast(struct cpu_selector *s, struct mir_operand scalar);
void cpu_define(struct cpu_selector *s, ir_ref ref, struct mir_operand temp);
void cpu_define_mask(struct cpu_selector *s, ir_ref ref, struct cpu_mask mask);
_Noreturn void cpu_refuse(const struct cpu_selector *s, const struct ir_instr *instr);

/* Appends an x86 instruction that defines a new temporary in `file`. The uses after `second` are left undefined. */
struct mir_instr *cpu_append(struct cpu_selector *s, enum x86_op op, enum cpu_file file, unsigned size,
                             struct mir_operand first, struct mir_operand second, int32_t imm);
/* A whole-vector instruction, which may read its operands from memory. */
struct mir_operand cpu_vector_op(struct cpu_selector *s, enum x86_op op, struct mir_operand first,
                                 struct mir_operand second, int32_t imm);
struct mir_operand cpu_general_op(struct cpu_selector *s, enum x86_op op, unsigned size, struct mir_operand first,
                                  struct mir_operand second, int32_t imm);

/* select_scalar.c */
bool cpu_has_scalar_form(const struct ir_instr *instr);
struct cpu_comparison cpu_compare(struct cpu_selector *s, ir_ref condition);
struct cpu_comparison cpu_test_mask(struct cpu_selector *s, struct cpu_mask mask);
struct mir_instr *cpu_append_comparison(struct cpu_selector *s, enum cpu_op op, struct cpu_comparison comparison);
struct mir_operand cpu_select_scalar(struct cpu_selector *s, const struct ir_instr *instr);

/* select_mask.c */
struct cpu_mask cpu_select_mask(struct cpu_selector *s, const struct ir_instr *instr);
struct mir_operand cpu_select_blend(struct cpu_selector *s, const struct ir_instr *instr);
struct mir_operand cpu_keep_lanes(struct cpu_selector *s, struct cpu_mask mask, struct mir_operand vector);
struct mir_operand cpu_lane_bits(struct cpu_selector *s, ir_ref ref);

/* select_vector.c */
struct mir_operand cpu_select_vector(struct cpu_selector *s, const struct ir_instr *instr);
/* Packs the low one or two bytes of each lane into the start of a register. */
struct mir_operand cpu_narrow(struct cpu_selector *s, struct mir_operand vector, unsigned bit_size);

struct mir_operand cpu_fused(struct cpu_selector *s, enum x86_op op, struct mir_operand x, struct mir_operand y,
                             struct mir_operand z);

/* select_wide.c: arithmetic in vector registers with a 64-bit source or result. */
struct cpu_pair cpu_pair(struct cpu_selector *s, ir_ref ref);
void cpu_select_wide(struct cpu_selector *s, ir_ref ref);

/* select_memory.c; false for any other instruction. */
bool cpu_select_memory(struct cpu_selector *s, ir_ref ref);
