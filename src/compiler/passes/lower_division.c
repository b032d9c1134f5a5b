/* Integer division and the high half of a product, for targets without them.
 *
 *     q = udiv n, d     ->     z = 2^32 / d, estimated with frcp and refined
 *                              q = umul_high n, z
 *                              q += 1 while n - q * d >= d, at most twice
 *
 * The estimate may be 2.5 ULP off, as Vulkan allows for frcp. All that depends on d alone can leave a loop.
 */
#include "compiler/ir/rule_helpers.h"
#include "compiler/passes/lower_arithmetic.h"

/* Below this, a float quotient is nearer to the truth than to the next integer. */
enum { MAX_FLOAT_DIVIDEND = 1 << 18 };

/* Keeps the estimate below the true reciprocal, from where Newton's steps approach without overflowing. */
static const double underestimate = 1 - 0x1p-20;

static ir_ref estimate_reciprocal(struct ir_builder *b, ir_ref divisor)
{
    if (ir_get(b, divisor)->bit_size == 32)
        return ir_f2u(b, 32, ir_fmul_imm(b, ir_frcp(b, ir_u2f(b, 32, divisor)), 0x1p32 * underestimate));

    ir_ref high = ir_fmul_imm(b, ir_u2f(b, 32, ir_unpack_64_high(b, divisor)), 0x1p32);
    ir_ref value = ir_fadd(b, high, ir_u2f(b, 32, ir_unpack_64_low(b, divisor)));
    return ir_f2u(b, 64, ir_fmul_imm(b, ir_frcp(b, value), 0x1p64 * underestimate));
}

static ir_ref divide_unsigned(struct ir_builder *b, ir_ref dividend, ir_ref divisor, bool want_remainder)
{
    unsigned bits = ir_get(b, dividend)->bit_size;
    if (bits == 32 && possible_bits(b, ir_get(b, dividend)) < MAX_FLOAT_DIVIDEND) {
        ir_ref reciprocal = ir_frcp(b, ir_u2f(b, 32, divisor));
        ir_ref quotient = ir_f2i(b, 32, ir_fmul(b, ir_fadd_imm(b, ir_u2f(b, 32, dividend), 0.5), reciprocal));
        return want_remainder ? ir_isub(b, dividend, ir_imul(b, quotient, divisor)) : quotient;
    }

    ir_ref reciprocal = estimate_reciprocal(b, divisor), negated = ir_ineg(b, divisor);
    for (unsigned step = 0; step < bits / 32; step++)
        reciprocal = ir_iadd(b, reciprocal, ir_umul_high(b, reciprocal, ir_imul(b, reciprocal, negated)));

    ir_ref quotient = ir_umul_high(b, dividend, reciprocal);
    ir_ref remainder = ir_isub(b, dividend, ir_imul(b, quotient, divisor));
    for (unsigned step = 0; step < 2; step++) {
        if (!want_remainder)
            quotient = ir_iadd(b, quotient, ir_b2i(b, bits, ir_uge(b, remainder, divisor)));
        remainder = ir_umin(b, remainder, ir_isub(b, remainder, divisor));
    }
    return want_remainder ? remainder : quotient;
}

/* `sign` is 0 or -1. */
static ir_ref apply_sign(struct ir_builder *b, ir_ref magnitude, ir_ref sign)
{
    return ir_isub(b, ir_ixor(b, magnitude, sign), sign);
}

static ir_ref divide_signed(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y)
{
    unsigned top = ir_get(b, x)->bit_size - 1;
    ir_ref dividend = ir_iabs(b, x), divisor = ir_iabs(b, y);
    ir_ref magnitude = divide_unsigned(b, dividend, divisor, op != IR_OP_IDIV);
    ir_ref signs_differ = ir_ishr_imm(b, ir_ixor(b, x, y), top);
    if (op == IR_OP_IDIV)
        return apply_sign(b, magnitude, signs_differ);
    ir_ref remainder = apply_sign(b, magnitude, ir_ishr_imm(b, x, top));
    if (op == IR_OP_IREM)
        return remainder;
    ir_ref adjusted = ir_iadd(b, remainder, ir_iand(b, y, signs_differ));
    return ir_bcsel(b, ir_ieq_imm(b, magnitude, 0), magnitude, adjusted);
}

ir_ref ir_expand_division(struct ir_builder *b, const struct ir_instr *instr)
{
    if (instr->bit_size < 32)
        return ir_expand_narrow(b, instr, 32);
    uint16_t outer_flags = b->flags;
    b->flags = IR_EXACT;
    ir_ref result = instr->op == IR_OP_UDIV || instr->op == IR_OP_UMOD
                        ? divide_unsigned(b, instr->src[0], instr->src[1], instr->op == IR_OP_UMOD)
                        : divide_signed(b, instr->op, instr->src[0], instr->src[1]);
    b->flags = outer_flags;
    return result;
}

ir_ref ir_expand_mul_high(struct ir_builder *b, const struct ir_instr *instr)
{
    if (instr->bit_size < 32)
        return ir_expand_narrow(b, instr, 32);

    /* Long multiplication in half words, of which only the upper ones have a sign. No sum overflows. */
    unsigned half = instr->bit_size / 2;
    ir_ref x = instr->src[0], y = instr->src[1], count = ir_imm32(b, half);
    enum ir_op shift = instr->op == IR_OP_IMUL_HIGH ? IR_OP_ISHR : IR_OP_USHR;
    ir_ref x_low = ir_iand_imm(b, x, bit_mask(half)), x_high = ir_alu(b, shift, x, count, IR_NONE);
    ir_ref y_low = ir_iand_imm(b, y, bit_mask(half)), y_high = ir_alu(b, shift, y, count, IR_NONE);

    ir_ref carry = ir_ushr(b, ir_imul(b, x_low, y_low), count);
    ir_ref first = ir_iadd(b, ir_imul(b, x_high, y_low), carry);
    ir_ref second = ir_imul(b, x_low, y_high);
    second = ir_iadd(b, second, ir_iand_imm(b, first, bit_mask(half)));
    ir_ref high = ir_imul(b, x_high, y_high);
    high = ir_iadd(b, high, ir_alu(b, shift, first, count, IR_NONE));
    return ir_iadd(b, high, ir_alu(b, shift, second, count, IR_NONE));
}
