/* Appends instructions to a function. The builder folds constants, applies the algebraic rules and shares equal
 * values, so what it returns may be an older value or another operation. A pointer to an instruction stays readable
 * until the builder finishes. */
#pragma once

#include "compiler/ir/ir.h"

struct ir_builder {
    struct ir_shader *shader;
    struct ir_function *destination;
    struct ir_function function; /* so far */
    uint16_t flags;              /* added to new arithmetic: any of IR_STRICT_FLAGS */
    bool verbatim;               /* no folding, rules or sharing */
    bool unreachable;            /* after a jump, or in an arm that is never taken; what is emitted is dropped */
    const char *source_line;     /* noted for new instructions, unless NULL */
    struct ir_builder_state *state;
};

/* Starts an empty function. ir_builder_finish() puts it in the place of `*destination`, readable until then. A shader
 * has one builder at a time. */
void ir_builder_init(struct ir_builder *b, struct ir_shader *shader, struct ir_function *destination);
void ir_builder_finish(struct ir_builder *b);

/* Emits anything but control flow, and copies the sources. */
ir_ref ir_emit(struct ir_builder *b, const struct ir_instr *instr);

static inline const struct ir_instr *ir_get(const struct ir_builder *b, ir_ref ref)
{
    return &b->function.code.items[ref];
}

/* Control flow. `values` are what the arm or the turn of the loop passes on. Where they are not const, they are
 * replaced by what stands for them afterwards: a phi, or the value itself if all ways agree.
 *
 *     ir_push_if(b, condition);            ir_ref i = ir_imm32(b, 0);
 *     ir_ref x = ...;                      ir_push_loop(b, 1, &i);
 *     ir_push_else(b, 1, &x);              ir_break_if(b, ir_uge(b, i, n), 0, NULL);
 *     ir_ref result = ...;                 i = ir_iadd_imm(b, i, 1);
 *     ir_pop_if(b, 1, &result);            ir_pop_loop(b, 1, &i, NULL);
 *
 * ir_push_else() may be left out of an `if` that passes nothing on. An `if` on a constant leaves no markers. */
void ir_push_if(struct ir_builder *b, ir_ref condition);
void ir_push_else(struct ir_builder *b, unsigned count, const ir_ref *values);
void ir_pop_if(struct ir_builder *b, unsigned count, ir_ref *values);
void ir_push_loop(struct ir_builder *b, unsigned count, ir_ref *values);
/* `results` gets one value for each that the loop's breaks pass. */
void ir_pop_loop(struct ir_builder *b, unsigned count, const ir_ref *values, ir_ref *results);
/* Sets IR_UNROLL or IR_DONT_UNROLL on the innermost open loop. */
void ir_set_loop_flags(struct ir_builder *b, unsigned flags);
void ir_break(struct ir_builder *b, unsigned count, const ir_ref *values);
void ir_break_if(struct ir_builder *b, ir_ref condition, unsigned count, const ir_ref *values);
void ir_return(struct ir_builder *b);
void ir_halt(struct ir_builder *b);

ir_ref ir_imm(struct ir_builder *b, unsigned bit_size, uint64_t value);
ir_ref ir_imm_vector(struct ir_builder *b, unsigned components, unsigned bit_size, const uint64_t *values);
ir_ref ir_imm_float(struct ir_builder *b, unsigned bit_size, double value);
/* The constant `value` with the size and component count of `like`. */
ir_ref ir_imm_like(struct ir_builder *b, ir_ref like, uint64_t value);
ir_ref ir_imm_float_like(struct ir_builder *b, ir_ref like, double value);
/* One component gives that component. */
ir_ref ir_vec(struct ir_builder *b, unsigned count, const ir_ref *components);
ir_ref ir_extract_range(struct ir_builder *b, ir_ref vector, unsigned first, unsigned count);
ir_ref ir_splat(struct ir_builder *b, ir_ref scalar, unsigned components);
/* An operation with the trait ALU that takes no size argument; sources that it lacks are IR_NONE. */
ir_ref ir_alu(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y, ir_ref z);

/* One of the conversions, whose result has any size. */
ir_ref ir_convert(struct ir_builder *b, enum ir_op op, unsigned bit_size, ir_ref x);

/* One function for each operation; see ops/schema.py. "values..." becomes a count and an array. */
#include "compiler/ir/ir_builder_ops.h"

/* The pattern of a quad_swizzle: the lane that each one reads. */
#define IR_QUAD(first, second, third, fourth) ((first) | (second) << 2 | (third) << 4 | (fourth) << 6)

static inline bool ir_is_const(const struct ir_builder *b, ir_ref ref)
{
    return ir_get(b, ref)->op == IR_OP_LOAD_CONST;
}

static inline ir_ref ir_imm32(struct ir_builder *b, uint32_t value)
{
    return ir_imm(b, 32, value);
}

static inline ir_ref ir_immf(struct ir_builder *b, float value)
{
    return ir_imm(b, 32, float_to_bits(value));
}

static inline ir_ref ir_imm_bool(struct ir_builder *b, bool value)
{
    return ir_imm(b, 1, value);
}

static inline ir_ref ir_iadd_imm(struct ir_builder *b, ir_ref x, uint64_t y)
{
    return ir_iadd(b, x, ir_imm_like(b, x, y));
}

static inline ir_ref ir_imul_imm(struct ir_builder *b, ir_ref x, uint64_t y)
{
    return ir_imul(b, x, ir_imm_like(b, x, y));
}

static inline ir_ref ir_iand_imm(struct ir_builder *b, ir_ref x, uint64_t y)
{
    return ir_iand(b, x, ir_imm_like(b, x, y));
}

static inline ir_ref ir_ieq_imm(struct ir_builder *b, ir_ref x, uint64_t y)
{
    return ir_ieq(b, x, ir_imm_like(b, x, y));
}

static inline ir_ref ir_ine_imm(struct ir_builder *b, ir_ref x, uint64_t y)
{
    return ir_ine(b, x, ir_imm_like(b, x, y));
}

static inline ir_ref ir_fadd_imm(struct ir_builder *b, ir_ref x, double y)
{
    return ir_fadd(b, x, ir_imm_float_like(b, x, y));
}

static inline ir_ref ir_fmul_imm(struct ir_builder *b, ir_ref x, double y)
{
    return ir_fmul(b, x, ir_imm_float_like(b, x, y));
}

static inline ir_ref ir_shift_count(struct ir_builder *b, ir_ref x, unsigned count)
{
    return ir_splat(b, ir_imm32(b, count), ir_get(b, x)->components);
}

static inline ir_ref ir_ishl_imm(struct ir_builder *b, ir_ref x, unsigned count)
{
    return ir_ishl(b, x, ir_shift_count(b, x, count));
}

static inline ir_ref ir_ishr_imm(struct ir_builder *b, ir_ref x, unsigned count)
{
    return ir_ishr(b, x, ir_shift_count(b, x, count));
}

static inline ir_ref ir_ushr_imm(struct ir_builder *b, ir_ref x, unsigned count)
{
    return ir_ushr(b, x, ir_shift_count(b, x, count));
}
