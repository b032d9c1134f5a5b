/* The trigonometric and hyperbolic functions that no machine has, in 32 bits. The polynomials for atan and acos are
 * formulas 4.4.49 and 4.4.46 of Abramowitz and Stegun's Handbook of Mathematical Functions, good to 2e-8. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/spirv/reader.h"

/* The coefficients start with the constant one. */
static ir_ref polynomial(struct ir_builder *b, ir_ref x, const double *coefficients, unsigned count)
{
    ir_ref sum = ir_imm_float_like(b, x, coefficients[--count]);
    while (count--)
        sum = ir_ffma(b, sum, x, ir_imm_float_like(b, x, coefficients[count]));
    return sum;
}

static ir_ref odd_polynomial(struct ir_builder *b, ir_ref x, const double *coefficients, unsigned count)
{
    return ir_fmul(b, x, polynomial(b, ir_fmul(b, x, x), coefficients, count));
}

static ir_ref subtract_from(struct ir_builder *b, double constant, ir_ref x)
{
    return ir_fsub(b, ir_imm_float_like(b, x, constant), x);
}

static ir_ref is_below(struct ir_builder *b, ir_ref x, double limit)
{
    return ir_flt(b, x, ir_imm_float_like(b, x, limit));
}

/* `magnitude` is not negative. */
static ir_ref with_sign_of(struct ir_builder *b, ir_ref magnitude, ir_ref x)
{
    return ir_ior(b, magnitude, ir_iand_imm(b, x, BIT(31)));
}

/* The angle of the point (x, y) in the first quadrant. */
static ir_ref quadrant_angle(struct ir_builder *b, ir_ref y, ir_ref x)
{
    static const double series[] = {1,
                                    -0.3333314528,
                                    0.1999355085,
                                    -0.1420889944,
                                    0.1065626393,
                                    -0.075290964,
                                    0.0429096138,
                                    -0.0161657367,
                                    0.0028662257};
    ir_ref smaller = ir_fmin(b, x, y), larger = ir_fmax(b, x, y);
    /* The origin, where the angle is undefined, gives 0 rather than NaN. */
    larger = ir_fmax(b, larger, ir_imm_float_like(b, x, 0x1p-126));
    ir_ref angle = odd_polynomial(b, ir_fdiv(b, smaller, larger), series, ARRAY_SIZE(series));
    ir_ref complement = subtract_from(b, M_PI_2, angle);
    return ir_bcsel(b, ir_flt(b, x, y), complement, angle);
}

static ir_ref arc_tangent2(struct ir_builder *b, ir_ref y, ir_ref x)
{
    ir_ref height = ir_fabs(b, y), angle = quadrant_angle(b, height, ir_fabs(b, x));
    ir_ref supplement = subtract_from(b, M_PI, angle);
    return with_sign_of(b, ir_bcsel(b, is_below(b, x, 0), supplement, angle), y);
}

static ir_ref arc_cosine_of_magnitude(struct ir_builder *b, ir_ref x)
{
    static const double series[] = {1.570796305, -0.2145988016, 0.0889789874, -0.0501743046,
                                    0.030891881, -0.0170881256, 0.0066700901, -0.0012624911};
    ir_ref magnitude = ir_fabs(b, x), root = ir_fsqrt(b, subtract_from(b, 1, magnitude));
    return ir_fmul(b, root, polynomial(b, magnitude, series, ARRAY_SIZE(series)));
}

/* Near zero the usual formulas cancel, so Taylor's series of an odd function takes over. */
static ir_ref refine_near_zero(struct ir_builder *b, ir_ref x, double cubic, double quintic, ir_ref elsewhere)
{
    ir_ref near = odd_polynomial(b, x, (double[]){1, cubic, quintic}, 3);
    return ir_bcsel(b, is_below(b, ir_fabs(b, x), 0.125), near, elsewhere);
}

static ir_ref logarithm(struct ir_builder *b, ir_ref x)
{
    return ir_fmul_imm(b, ir_flog2(b, x), M_LN2);
}

static ir_ref exponential(struct ir_builder *b, ir_ref x)
{
    return ir_fexp2(b, ir_fmul_imm(b, x, M_LOG2E));
}

static ir_ref hyperbolic_tangent(struct ir_builder *b, ir_ref x)
{
    ir_ref decay = ir_fexp2(b, ir_fmul_imm(b, ir_fabs(b, x), -2 * M_LOG2E));
    ir_ref numerator = subtract_from(b, 1, decay);
    ir_ref magnitude = ir_fdiv(b, numerator, ir_fadd_imm(b, decay, 1));
    return refine_near_zero(b, x, -1.0 / 3, 2.0 / 15, with_sign_of(b, magnitude, x));
}

/* log(x + sqrt(x * x + addend)) */
static ir_ref area(struct ir_builder *b, ir_ref x, double addend)
{
    return logarithm(b, ir_fadd(b, x, ir_fsqrt(b, ir_ffma(b, x, x, ir_imm_float_like(b, x, addend)))));
}

static ir_ref evaluate(struct ir_builder *b, uint32_t op, ir_ref x, ir_ref y)
{
    switch (op) {
    case GLSLstd450Tan: {
        ir_ref sine = ir_fsin(b, x);
        return ir_fdiv(b, sine, ir_fcos(b, x));
    }
    case GLSLstd450Asin: {
        ir_ref magnitude = ir_fabs(b, subtract_from(b, M_PI_2, arc_cosine_of_magnitude(b, x)));
        return refine_near_zero(b, x, 1.0 / 6, 3.0 / 40, with_sign_of(b, magnitude, x));
    }
    case GLSLstd450Acos: {
        ir_ref angle = arc_cosine_of_magnitude(b, x), supplement = subtract_from(b, M_PI, angle);
        return ir_bcsel(b, is_below(b, x, 0), supplement, angle);
    }
    case GLSLstd450Atan: {
        ir_ref one = ir_imm_float_like(b, x, 1);
        return with_sign_of(b, quadrant_angle(b, ir_fabs(b, x), one), x);
    }
    case GLSLstd450Atan2: return arc_tangent2(b, x, y);
    case GLSLstd450Sinh:
    case GLSLstd450Cosh: {
        /* Vulkan defines both by e^x, so they overflow when that does. */
        ir_ref rising = exponential(b, x), falling = exponential(b, ir_fneg(b, x));
        if (op == GLSLstd450Cosh)
            return ir_fmul_imm(b, ir_fadd(b, rising, falling), 0.5);
        return refine_near_zero(b, x, 1.0 / 6, 1.0 / 120, ir_fmul_imm(b, ir_fsub(b, rising, falling), 0.5));
    }
    case GLSLstd450Tanh: return hyperbolic_tangent(b, x);
    case GLSLstd450Asinh:
        return refine_near_zero(b, x, -1.0 / 6, 3.0 / 40, with_sign_of(b, ir_fabs(b, area(b, ir_fabs(b, x), 1)), x));
    case GLSLstd450Acosh: return area(b, x, -1);
    default: {
        ir_ref numerator = ir_fadd_imm(b, x, 1), ratio = ir_fdiv(b, numerator, subtract_from(b, 1, x));
        return refine_near_zero(b, x, 1.0 / 3, 1.0 / 5, ir_fmul_imm(b, ir_flog2(b, ratio), M_LN2 / 2));
    }
    }
}

ir_ref spirv_trigonometry(struct ir_builder *b, uint32_t op, ir_ref x, ir_ref y)
{
    unsigned bit_size = spirv_bit_size(b, x);
    x = spirv_convert(b, IR_OP_F2F, 32, x);
    y = y ? spirv_convert(b, IR_OP_F2F, 32, y) : IR_NONE;
    return spirv_convert(b, IR_OP_F2F, bit_size, evaluate(b, op, x, y));
}
