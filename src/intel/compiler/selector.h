/* What the parts of instruction selection share. */
#pragma once

#include "compiler/backend/divergence.h"
#include "compiler/backend/select.h"
#include "intel/compiler/machine.h"

enum { INTEL_MAX_COLLECTED = 8 };

/* An IR value is one operand for each of its dwords. */
struct intel_value {
    struct mir_operand *parts; /* NULL until it is selected */
    struct mir_operand single;
    struct mir_operand loaded; /* a constant in a register, for instructions that take no immediate */
    struct intel_block *block; /* that serves a uniform load */
    uint16_t uses;             /* saturates */
    bool feeds_ternary;
    bool addresses_block; /* it is the offset of a uniform load, which must begin a register */
};

struct intel_selector {
    struct mir_selector base;
    struct intel_program *program;
    struct intel_value *values;
    bool without_scalars;
    struct mir_operand outputs[IR_SLOT_PATCH][4];
    struct {
        struct mir_operand whole, parts[INTEL_MAX_COLLECTED];
    } collected;       /* last in this stretch of code */
    ir_ref last;       /* the instruction selected before this one */
    ir_ref flag;       /* the condition that f0 holds, or IR_NONE */
    bool flag_is_wide; /* for every lane, not only in bit 0 */
};

static inline const struct ir_instr *intel_ir(const struct intel_selector *s, ir_ref ref)
{
    return mir_ir(&s->base, ref);
}

static inline struct mir_operand intel_part(const struct intel_selector *s, ir_ref ref, unsigned dword)
{
    return s->values[ref].parts[dword];
}

static inline struct mir_operand intel_immediate(uint32_t bits, enum intel_type type)
{
    return intel_typed(mir_constant(bits), type);
}

static inline struct mir_operand intel_null(enum intel_type type)
{
    return intel_typed(mir_register(INTEL_ARCHITECTURE_FILE, INTEL_ARF_NULL, 1), type);
}

static inline bool intel_is_vector(struct mir_operand operand)
{
    return operand.kind == MIR_TEMP && operand.file == INTEL_VECTOR_FILE;
}

static inline bool intel_is_per_lane(struct mir_operand operand)
{
    return intel_is_vector(operand) || operand.modifiers & INTEL_PER_LANE;
}

/* Temporaries, of the type UD. A run of scalars fills whole registers. */
struct mir_operand intel_new_vector(struct intel_selector *s, unsigned components);
struct mir_operand intel_new_scalar(struct intel_selector *s);
struct mir_operand intel_new_run(struct intel_selector *s, unsigned dwords);
/* One in the file that the IR value belongs in. */
struct mir_operand intel_new_like(struct intel_selector *s, ir_ref ref);

void intel_define(struct intel_selector *s, ir_ref ref, struct mir_operand operand);
struct mir_operand *intel_define_parts(struct intel_selector *s, ir_ref ref, unsigned dwords);

/* An operation that runs once if `dst` is a scalar, and else for each lane. A null `dst` is no def. */
struct mir_instr *intel_append(struct intel_selector *s, unsigned op, struct mir_operand dst, unsigned count,
                               const struct mir_operand *sources);
struct mir_operand intel_unary(struct intel_selector *s, enum intel_opcode opcode, struct mir_operand dst,
                               struct mir_operand x);
struct mir_operand intel_binary(struct intel_selector *s, enum intel_opcode opcode, struct mir_operand dst,
                                struct mir_operand x, struct mir_operand y);

struct mir_operand intel_in_vector(struct intel_selector *s, struct mir_operand operand);
/* The operands side by side, as one temporary of the vector file. */
struct mir_operand intel_collect(struct intel_selector *s, const struct mir_operand *parts, unsigned count);
/* For a value that is the same in all active lanes, even if that was not proved. A constant stays one. */
struct mir_operand intel_in_scalar(struct intel_selector *s, struct mir_operand operand);

/* Each `lanes` neighbours get one element of `source`: the first ones `first`, and the next ones `step` further on. */
struct mir_operand intel_spread(struct intel_selector *s, struct mir_operand source, unsigned first, unsigned lanes,
                                unsigned step);

void intel_lay_out_payload(const struct ir_shader *shader, struct intel_shader *result, struct intel_program *program);
struct mir_operand intel_argument(const struct intel_selector *s, unsigned index);
void intel_select_end(struct intel_selector *s, struct intel_selection selection);

struct intel_sum {
    ir_ref base; /* IR_NONE for a constant */
    uint32_t constant;
};

struct intel_sum intel_split_sum(const struct intel_selector *s, ir_ref ref);
/* One half of a descriptor as a scalar, less a constant that the message is to add. */
struct mir_operand intel_descriptor_half(struct intel_selector *s, ir_ref descriptor, unsigned half,
                                         uint32_t *constant);

void intel_plan_blocks(struct intel_selector *s);
void intel_select_from_block(struct intel_selector *s, ir_ref ref);
/* Returns a run of 1 to 4, 8, 16 or 32 dwords from the buffer of `load`. */
struct mir_operand intel_load_uniformly(struct intel_selector *s, const struct ir_instr *load,
                                        struct mir_operand address, unsigned dwords);

/* A fence is complete when its response arrives. */
void intel_send_fence(struct intel_selector *s, enum intel_unit unit, uint32_t desc);
void intel_wait_for_messages(struct intel_selector *s);

/* Puts a condition in f0, and returns the controls for an instruction that is to depend on it. */
unsigned intel_set_flag(struct intel_selector *s, ir_ref condition, bool for_each_lane);

/* Each returns false for an operation that is not its own. */
bool intel_select_alu(struct intel_selector *s, ir_ref ref);
bool intel_select_memory(struct intel_selector *s, ir_ref ref);
bool intel_select_io(struct intel_selector *s, ir_ref ref);
bool intel_select_urb(struct intel_selector *s, ir_ref ref);
bool intel_select_image(struct intel_selector *s, ir_ref ref);
bool intel_select_subgroup(struct intel_selector *s, ir_ref ref);
