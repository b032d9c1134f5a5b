/* What the conditions and replacements of ops/rules.py may call. */
#pragma once

#include <math.h>

#include "compiler/ir/builder.h"
#include "compiler/ir/fold.h"
#include "scoria/target.h"

/* Whether the target has the operations that TARGET_LOWER_name would replace. */
#define HAS(name) (!(builder->shader->target && builder->shader->target->lowerings & TARGET_LOWER_##name))

/* The size of what a conversion reads. */
#define SOURCE_BITS (code[root->src[0]].bit_size)

static inline bool is_splat(const struct ir_instr *instr)
{
    if (instr->op != IR_OP_LOAD_CONST)
        return false;
    for (unsigned c = 1; c < instr->components; c++) {
        if (instr->values[c] != instr->values[0])
            return false;
    }
    return true;
}

static inline uint64_t splat_value(const struct ir_instr *constant)
{
    return ir_const_component(constant, 0);
}

static inline ir_ref splat_constant(struct ir_builder *b, const struct ir_instr *root, unsigned bit_size,
                                    uint64_t value)
{
    return ir_imm_vector(b, root->components, bit_size, (uint64_t[]){value, value, value, value});
}

/* A mask outside of which every bit of a value is zero. It looks a few instructions back. */
uint64_t ir_possible_bits(const struct ir_instr *code, const struct ir_instr *instr);

static inline uint64_t possible_bits(const struct ir_builder *b, const struct ir_instr *instr)
{
    return ir_possible_bits(b->function.code.items, instr);
}

static inline bool is_natural(const struct ir_builder *b, const struct ir_instr *instr)
{
    return !(possible_bits(b, instr) >> (instr->bit_size - 1));
}

static inline bool is_low_mask(uint64_t value)
{
    return is_power_of_two(value + 1);
}

static inline bool is_never_negative(UNUSED const struct ir_builder *b, const struct ir_instr *instr)
{
    return instr->op == IR_OP_FSAT || instr->op == IR_OP_FEXP2 || instr->op == IR_OP_B2F || instr->op == IR_OP_U2F ||
           (instr->op == IR_OP_FMUL && instr->src[0] == instr->src[1]);
}

/* Far enough from the ends of the range that a reciprocal, or the product of two, is a normal number. */
static inline bool is_moderate(uint64_t constant, unsigned bit_size)
{
    double magnitude = fabs(ir_float_value(constant, bit_size)), limit = bit_size == 16 ? 0x1p7 : 0x1p60;
    return magnitude <= limit && magnitude * limit >= 1;
}

static inline bool has_exact_reciprocal(uint64_t constant, unsigned bit_size)
{
    int exponent;
    return fabs(frexp(ir_float_value(constant, bit_size), &exponent)) == 0.5;
}

/* Whether at most seven multiplications raise to this power. */
static inline bool is_small_power(uint64_t constant, unsigned bit_size)
{
    double power = ir_float_value(constant, bit_size);
    return power >= 2 && power <= 128 && power == (unsigned)power &&
           log2_floor((unsigned)power) + bit_count((unsigned)power) - 1 <= 7;
}

static inline ir_ref ir_rule_undefined(struct ir_builder *b, const struct ir_instr *root)
{
    return ir_undef(b, root->components, root->bit_size);
}

static inline ir_ref ir_rule_low_mask(struct ir_builder *b, UNUSED const struct ir_instr *root, ir_ref count)
{
    return ir_imm_like(b, count, bit_mask(splat_value(ir_get(b, count))));
}

static inline ir_ref ir_rule_shift_count(struct ir_builder *b, UNUSED const struct ir_instr *root, ir_ref x,
                                         ir_ref count)
{
    return ir_shift_count(b, x, splat_value(ir_get(b, count)) % ir_get(b, x)->bit_size);
}

/* The bits of x that the conversion `root` reads. */
static inline ir_ref ir_rule_source_mask(struct ir_builder *b, const struct ir_instr *root, ir_ref x)
{
    return ir_imm_like(b, x, bit_mask(ir_get(b, root->src[0])->bit_size));
}

/* Sign-extends those bits. */
static inline ir_ref ir_rule_extend_sign(struct ir_builder *b, const struct ir_instr *root, ir_ref x)
{
    unsigned spare = root->bit_size - ir_get(b, root->src[0])->bit_size;
    return ir_ishr_imm(b, ir_ishl_imm(b, x, spare), spare);
}

ir_ref ir_rule_divide_unsigned(struct ir_builder *b, const struct ir_instr *root, ir_ref x, ir_ref constant);
ir_ref ir_rule_divide_signed(struct ir_builder *b, const struct ir_instr *root, ir_ref x, ir_ref constant);
ir_ref ir_rule_raise_by_squaring(struct ir_builder *b, const struct ir_instr *root, ir_ref x, ir_ref constant);
