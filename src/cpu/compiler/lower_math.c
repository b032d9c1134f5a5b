/* Exponentials, logarithms, sines and cosines as minimax polynomials, within the precision that Vulkan asks for.
 *
 *     y = fexp2 x      =>      n = ffloor x
 *                              y = fmul polynomial(x - n), (n + 127) << 23
 */
#include <math.h>

#include "cpu/compiler/lower.h"

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };

/* Adding this leaves a number rounded to an integer, and that integer in the low bits. */
#define ROUNDER 0x1.8p23f

/* The coefficients start with the constant one. */
#define POLYNOMIAL(b, x, ...) \
    polynomial(b, x, (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))

static ir_ref polynomial(struct ir_builder *b, ir_ref x, const float *coefficients, unsigned count)
{
    ir_ref sum = ir_immf(b, coefficients[--count]);
    while (count)
        sum = ir_ffma(b, sum, x, ir_immf(b, coefficients[--count]));
    return sum;
}

/* The polynomial's relative error is 8.3e-8. The ends of the range give zero and infinity. */
static ir_ref exp2_of(struct ir_builder *b, ir_ref x)
{
    b->flags = 0;
    x = ir_fmin(b, ir_fmax(b, x, ir_immf(b, -EXPONENT_BIAS)), ir_immf(b, EXPONENT_BIAS + 1));
    b->flags = IR_EXACT;
    ir_ref whole = ir_ffloor(b, x);
    ir_ref scale = ir_ishl_imm(b, ir_fadd_imm(b, whole, ROUNDER + EXPONENT_BIAS), MANTISSA_BITS);
    ir_ref fraction = ir_fsub(b, x, whole);
    return ir_fmul(
        b, POLYNOMIAL(b, fraction, 1, 0.693151312f, 0.24016445f, 0.0557999139f, 0.00901702925f, 0.00186713057f), scale);
}

/* For x at or above zero, and finite. The mantissa is brought near 1, where the polynomial's error is 4.9e-8. */
static ir_ref log2_of_positive(struct ir_builder *b, ir_ref x)
{
    ir_ref above = ir_iadd_imm(b, x, -float_to_bits((float)M_SQRT1_2));
    ir_ref exponent = ir_i2f(b, 32, ir_ishr_imm(b, above, MANTISSA_BITS));
    ir_ref near = ir_fadd_imm(b, ir_isub(b, x, ir_iand_imm(b, above, ~bit_mask(MANTISSA_BITS))), -1);
    ir_ref ratio = POLYNOMIAL(b, near, 1.44269477f, -0.721357149f, 0.480939445f, -0.360087213f, 0.286707445f,
                              -0.250069066f, 0.236890464f, -0.145744504f);
    return ir_bcsel(b, ir_feq(b, x, ir_immf(b, 0)), ir_immf(b, -INFINITY), ir_ffma(b, ratio, near, exponent));
}

static ir_ref log2_of(struct ir_builder *b, ir_ref x)
{
    ir_ref result = ir_bcsel(b, ir_flt(b, x, ir_immf(b, INFINITY)), log2_of_positive(b, x), x);
    return ir_bcsel(b, ir_flt(b, x, ir_immf(b, 0)), ir_immf(b, NAN), result);
}

/* An infinite base is taken as 2^128, unless the code is exact or the base is a half, which overflows easily. */
static ir_ref power(struct ir_builder *b, const struct ir_instr *instr)
{
    const struct ir_instr *base = ir_get(b, instr->src[0]);
    bool keeps_infinity = instr->flags & IR_EXACT || (base->op == IR_OP_F2F && ir_get(b, base->src[0])->bit_size == 16);
    ir_ref x = ir_fabs(b, instr->src[0]);
    return exp2_of(b, ir_fmul(b, keeps_infinity ? log2_of(b, x) : log2_of_positive(b, x), instr->src[1]));
}

/* Takes the nearest multiple of pi away; each one flips the sign. The last coefficient keeps the sine at most 1. */
static ir_ref sine_or_cosine(struct ir_builder *b, ir_ref x, bool is_sine)
{
    ir_ref rounded = ir_ffma(b, x, ir_immf(b, (float)M_1_PI), ir_immf(b, ROUNDER));
    ir_ref turns = ir_fadd_imm(b, rounded, -ROUNDER);
    x = ir_ffma(b, turns, ir_immf(b, -(float)M_PI), x);
    x = ir_ffma(b, turns, ir_immf(b, (float)((float)M_PI - M_PI)), x);
    ir_ref square = ir_fmul(b, x, x), result;
    if (is_sine)
        result =
            ir_fmul(b, POLYNOMIAL(b, square, 1, -0.166666571f, 0.00833301729f, -1.98066151e-4f, 2.59825447e-6f), x);
    else
        result = POLYNOMIAL(b, square, 1, -0.499999323f, 0.0416639894f, -0.00138559271f, 2.31943847e-5f);
    return ir_ixor(b, result, ir_ishl_imm(b, rounded, 31));
}

/* x86 gives the second operand if either is NaN, and exact code wants the other one. */
static ir_ref exact_extreme(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0], y = instr->src[1];
    if (!(instr->flags & IR_EXACT) || ir_is_const(b, y))
        return IR_KEEP;
    ir_ref takes_x = instr->op == IR_OP_FMIN ? ir_flt(b, x, y) : ir_flt(b, y, x);
    return ir_bcsel(b, ir_ior(b, takes_x, ir_fneu(b, y, y)), x, y);
}

static ir_ref lower_double(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0], zero = ir_imm_float(b, 64, 0), one = ir_imm_float(b, 64, 1);
    switch (instr->op) {
    case IR_OP_FRCP: return ir_fdiv(b, one, x);
    case IR_OP_FRSQ: return ir_fdiv(b, one, ir_fsqrt(b, x));
    case IR_OP_FSAT: return ir_bcsel(b, ir_flt(b, zero, x), ir_fmin(b, x, one), zero);
    case IR_OP_B2F: return ir_bcsel(b, x, one, zero);
    case IR_OP_F2F_RTZ: {
        if (instr->bit_size == 64)
            return IR_KEEP;
        ir_ref nearest = ir_f2f(b, 32, x);
        return ir_isub(b, nearest, ir_b2i(b, 32, ir_flt(b, ir_fabs(b, x), ir_fabs(b, ir_f2f(b, 64, nearest)))));
    }
    default: return IR_KEEP;
    }
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    ir_ref x = instr->src[0];
    b->flags = IR_EXACT;
    if (instr->op == IR_OP_FMIN || instr->op == IR_OP_FMAX)
        return exact_extreme(b, instr);
    if (instr->bit_size == 64 || ir_get(b, x)->bit_size == 64)
        return lower_double(b, instr);
    switch (instr->op) {
    case IR_OP_FEXP2: return exp2_of(b, x);
    case IR_OP_FLOG2: return log2_of(b, x);
    case IR_OP_FPOW: return power(b, instr);
    case IR_OP_FSIN:
    case IR_OP_FCOS: return sine_or_cosine(b, x, instr->op == IR_OP_FSIN);
    default: return IR_KEEP;
    }
}

static bool has_doubles(const struct ir_function *function)
{
    array_for_each (instr, &function->code) {
        if (instr->bit_size == 64 && ir_op_infos[instr->op].result.kind == IR_OPERAND_FLOAT)
            return true;
    }
    return ir_function_uses(function, IR_OP_F2F_RTZ);
}

#define FUNCTIONS IR_OP_FEXP2, IR_OP_FLOG2, IR_OP_FPOW, IR_OP_FSIN, IR_OP_FCOS, IR_OP_FMIN, IR_OP_FMAX

bool cpu_lower_math(struct ir_shader *shader)
{
    if (!has_doubles(&shader->main))
        return ir_lower(shader, IR_OPS(FUNCTIONS), lower, NULL);
    return ir_lower(shader, IR_OPS(FUNCTIONS, IR_OP_FRCP, IR_OP_FRSQ, IR_OP_FSAT, IR_OP_B2F, IR_OP_F2F_RTZ), lower,
                    NULL);
}
