/* The extended instruction set GLSL.std.450. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/spirv/reader.h"

/* A function whose first `operands` operands have one type. */
struct function {
    uint8_t operands;
    uint8_t classes; /* enum spirv_class */
    uint16_t op;     /* enum ir_op, if there is one for it */
    bool no_doubles;
};

static const struct function functions[GLSLstd450Count] = {
    [GLSLstd450Round] = {1, SPIRV_FLOAT, IR_OP_FROUND_EVEN},
    [GLSLstd450RoundEven] = {1, SPIRV_FLOAT, IR_OP_FROUND_EVEN},
    [GLSLstd450Trunc] = {1, SPIRV_FLOAT, IR_OP_FTRUNC},
    [GLSLstd450FAbs] = {1, SPIRV_FLOAT, IR_OP_FABS},
    [GLSLstd450SAbs] = {1, SPIRV_INT, IR_OP_IABS},
    [GLSLstd450FSign] = {1, SPIRV_FLOAT, IR_OP_FSIGN},
    [GLSLstd450SSign] = {1, SPIRV_INT, IR_OP_ISIGN},
    [GLSLstd450Floor] = {1, SPIRV_FLOAT, IR_OP_FFLOOR},
    [GLSLstd450Ceil] = {1, SPIRV_FLOAT, IR_OP_FCEIL},
    [GLSLstd450Fract] = {1, SPIRV_FLOAT, IR_OP_FFRACT},
    [GLSLstd450Radians] = {1, SPIRV_FLOAT},
    [GLSLstd450Degrees] = {1, SPIRV_FLOAT},
    [GLSLstd450Sin] = {1, SPIRV_FLOAT, IR_OP_FSIN, .no_doubles = true},
    [GLSLstd450Cos] = {1, SPIRV_FLOAT, IR_OP_FCOS, .no_doubles = true},
    [GLSLstd450Tan] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Asin] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Acos] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Atan] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Sinh] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Cosh] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Tanh] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Asinh] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Acosh] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Atanh] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Atan2] = {2, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Pow] = {2, SPIRV_FLOAT, IR_OP_FPOW, .no_doubles = true},
    [GLSLstd450Exp] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Log] = {1, SPIRV_FLOAT, .no_doubles = true},
    [GLSLstd450Exp2] = {1, SPIRV_FLOAT, IR_OP_FEXP2, .no_doubles = true},
    [GLSLstd450Log2] = {1, SPIRV_FLOAT, IR_OP_FLOG2, .no_doubles = true},
    [GLSLstd450Sqrt] = {1, SPIRV_FLOAT, IR_OP_FSQRT},
    [GLSLstd450InverseSqrt] = {1, SPIRV_FLOAT, IR_OP_FRSQ},
    [GLSLstd450FMin] = {2, SPIRV_FLOAT, IR_OP_FMIN},
    [GLSLstd450UMin] = {2, SPIRV_INT, IR_OP_UMIN},
    [GLSLstd450SMin] = {2, SPIRV_INT, IR_OP_IMIN},
    [GLSLstd450FMax] = {2, SPIRV_FLOAT, IR_OP_FMAX},
    [GLSLstd450UMax] = {2, SPIRV_INT, IR_OP_UMAX},
    [GLSLstd450SMax] = {2, SPIRV_INT, IR_OP_IMAX},
    [GLSLstd450FClamp] = {3, SPIRV_FLOAT},
    [GLSLstd450UClamp] = {3, SPIRV_INT},
    [GLSLstd450SClamp] = {3, SPIRV_INT},
    [GLSLstd450FMix] = {3, SPIRV_FLOAT},
    [GLSLstd450Step] = {2, SPIRV_FLOAT},
    [GLSLstd450SmoothStep] = {3, SPIRV_FLOAT},
    [GLSLstd450Fma] = {3, SPIRV_FLOAT, IR_OP_FFMA},
    [GLSLstd450Ldexp] = {1, SPIRV_FLOAT},
    [GLSLstd450Length] = {1, SPIRV_FLOAT},
    [GLSLstd450Distance] = {2, SPIRV_FLOAT},
    [GLSLstd450Cross] = {2, SPIRV_FLOAT},
    [GLSLstd450Normalize] = {1, SPIRV_FLOAT},
    [GLSLstd450FaceForward] = {3, SPIRV_FLOAT},
    [GLSLstd450Reflect] = {2, SPIRV_FLOAT},
    [GLSLstd450Refract] = {2, SPIRV_FLOAT},
    [GLSLstd450FindILsb] = {1, SPIRV_INT, IR_OP_FIND_LSB},
    [GLSLstd450FindSMsb] = {1, SPIRV_INT, IR_OP_IFIND_MSB},
    [GLSLstd450FindUMsb] = {1, SPIRV_INT, IR_OP_UFIND_MSB},
    [GLSLstd450NMin] = {2, SPIRV_FLOAT},
    [GLSLstd450NMax] = {2, SPIRV_FLOAT},
    [GLSLstd450NClamp] = {3, SPIRV_FLOAT},
};

static ir_ref length(struct ir_builder *b, ir_ref x)
{
    return spirv_components(b, x) == 1 ? ir_fabs(b, x) : ir_fsqrt(b, spirv_dot(b, x, x));
}

static ir_ref rotate(struct ir_builder *b, ir_ref vector)
{
    ir_ref parts[IR_MAX_COMPONENTS] = {0};
    spirv_split(b, vector, parts);
    return ir_vec(b, 3, (ir_ref[]){parts[1], parts[2], parts[0]});
}

static ir_ref cross(struct ir_builder *b, ir_ref x, ir_ref y)
{
    ir_ref forward = ir_fmul(b, x, rotate(b, y));
    return rotate(b, ir_fsub(b, forward, ir_fmul(b, rotate(b, x), y)));
}

/* x - x * t + y * t gives exactly x at 0 and y at 1, which x + (y - x) * t does not. */
static ir_ref mix(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref t)
{
    ir_ref rest = b->flags & IR_STRICT_FLAGS ? ir_fmul(b, x, ir_fsub(b, ir_imm_float_like(b, t, 1), t))
                                             : ir_ffma(b, ir_fneg(b, t), x, x);
    return spirv_multiply_add(b, y, t, rest);
}

static ir_ref smooth_step(struct ir_builder *b, ir_ref low, ir_ref high, ir_ref x)
{
    ir_ref range = ir_fsub(b, high, low), t = ir_fsat(b, ir_fdiv(b, ir_fsub(b, x, low), range));
    ir_ref three = ir_imm_float_like(b, t, 3), shape = spirv_multiply_add(b, t, ir_imm_float_like(b, t, -2), three);
    return ir_fmul(b, ir_fmul(b, t, t), shape);
}

static ir_ref select_if_negative(struct ir_builder *b, ir_ref scalar, ir_ref negative, ir_ref otherwise)
{
    ir_ref condition = ir_flt(b, scalar, ir_imm_like(b, scalar, 0));
    return ir_bcsel(b, ir_splat(b, condition, spirv_components(b, negative)), negative, otherwise);
}

static ir_ref refract(struct ir_builder *b, ir_ref incident, ir_ref normal, ir_ref eta)
{
    ir_ref one = ir_imm_float_like(b, eta, 1), cosine = spirv_dot(b, normal, incident);
    ir_ref sine_squared = ir_fsub(b, one, ir_fmul(b, cosine, cosine));
    ir_ref k = ir_fsub(b, one, ir_fmul(b, ir_fmul(b, eta, eta), sine_squared));
    ir_ref along_normal = spirv_scale(b, normal, spirv_multiply_add(b, eta, cosine, ir_fsqrt(b, k)));
    ir_ref refracted = ir_fsub(b, spirv_scale(b, incident, eta), along_normal);
    return select_if_negative(b, k, ir_imm_like(b, incident, 0), refracted);
}

/* The minimum or maximum that prefers a number to NaN. */
static ir_ref numeric_bound(struct ir_builder *b, enum ir_op op, ir_ref x, ir_ref y)
{
    b->flags |= IR_EXACT;
    return ir_alu(b, op, x, y, IR_NONE);
}

static ir_ref compound(struct spirv_reader *r, uint32_t op, ir_ref x, ir_ref y, ir_ref z)
{
    struct ir_builder *b = r->b;
    unsigned components = spirv_components(b, x), bit_size = spirv_bit_size(b, x);
    switch (op) {
    case GLSLstd450Radians: return ir_fmul_imm(b, x, M_PI / 180);
    case GLSLstd450Degrees: return ir_fmul_imm(b, x, 180 / M_PI);
    case GLSLstd450Exp: return ir_fexp2(b, ir_fmul_imm(b, x, M_LOG2E));
    case GLSLstd450Log: return ir_fmul_imm(b, ir_flog2(b, x), M_LN2);
    case GLSLstd450FClamp: return ir_fmin(b, ir_fmax(b, x, y), z);
    case GLSLstd450UClamp: return ir_umin(b, ir_umax(b, x, y), z);
    case GLSLstd450SClamp: return ir_imin(b, ir_imax(b, x, y), z);
    case GLSLstd450NMin: return numeric_bound(b, IR_OP_FMIN, x, y);
    case GLSLstd450NMax: return numeric_bound(b, IR_OP_FMAX, x, y);
    case GLSLstd450NClamp: return numeric_bound(b, IR_OP_FMIN, numeric_bound(b, IR_OP_FMAX, x, y), z);
    case GLSLstd450FMix: return mix(b, x, y, z);
    case GLSLstd450Step: return ir_b2f(b, bit_size, ir_inot(b, ir_flt(b, y, x)));
    case GLSLstd450SmoothStep: return smooth_step(b, x, y, z);
    case GLSLstd450Ldexp:
        return ir_ldexp(b, x, spirv_convert(b, IR_OP_I2I, 32, spirv_vector(r, 1, SPIRV_INT, components, 0)));
    case GLSLstd450Length: return length(b, x);
    case GLSLstd450Distance: return length(b, ir_fsub(b, x, y));
    case GLSLstd450Cross: spirv_require(r, components == 3, "the operands need 3 components"); return cross(b, x, y);
    case GLSLstd450Normalize:
        return components == 1 ? ir_fsign(b, x) : spirv_scale(b, x, ir_frsq(b, spirv_dot(b, x, x)));
    case GLSLstd450FaceForward: {
        ir_ref away = ir_fneg(b, x);
        return select_if_negative(b, spirv_dot(b, z, y), x, away);
    }
    case GLSLstd450Reflect:
        return spirv_multiply_add(b, y, ir_splat(b, ir_fmul_imm(b, spirv_dot(b, y, x), -2), components), x);
    case GLSLstd450Refract:
        return refract(b, x, y, spirv_convert(b, IR_OP_F2F, bit_size, spirv_vector(r, 2, SPIRV_FLOAT, 1, 0)));
    default: return spirv_trigonometry(b, op, x, y);
    }
}

static ir_ref call(struct spirv_reader *r, uint32_t op)
{
    const struct function *function = &functions[op];
    ir_ref x[3] = {spirv_vector(r, 0, function->classes, 0, 0)};
    unsigned components = spirv_components(r->b, x[0]), bit_size = spirv_bit_size(r->b, x[0]);
    spirv_require(r, bit_size < 64 || !function->no_doubles, "it takes no 64-bit floats");
    for (unsigned i = 1; i < function->operands; i++)
        x[i] = spirv_vector(r, i, function->classes, components, bit_size);
    if (!function->op)
        return compound(r, op, x[0], x[1], x[2]);
    ir_ref result = ir_alu(r->b, function->op, x[0], x[1], x[2]);
    if (function->classes == SPIRV_INT) /* The IR's bit searches give 32 bits for any size. */
        return spirv_convert(r->b, IR_OP_I2I, spirv_result_type(r, SPIRV_INT, 0, 0)->bit_size, result);
    return result;
}

/* Gives the significand, in [0.5, 1), from the bits. A denormal is first scaled into the normal range. */
static ir_ref split_exponent(struct ir_builder *b, ir_ref x, ir_ref *exponent)
{
    unsigned size = spirv_bit_size(b, x), fraction_bits = size == 16 ? 10 : size == 32 ? 23 : 52;
    uint64_t exponent_mask = bit_mask(size - 1) & ~bit_mask(fraction_bits);
    uint64_t half_exponent = bit_mask(size - fraction_bits - 2) - 1;

    b->flags |= IR_EXACT;
    ir_ref tiny = ir_ieq_imm(b, ir_iand_imm(b, x, exponent_mask), 0);
    x = ir_bcsel(b, tiny, ir_fmul_imm(b, x, (double)BIT64(fraction_bits)), x);
    ir_ref field = spirv_convert(b, IR_OP_U2U, 32, ir_ushr_imm(b, ir_iand_imm(b, x, exponent_mask), fraction_bits));
    ir_ref zero = ir_ieq_imm(b, field, 0), scaled = ir_imul_imm(b, ir_b2i(b, 32, tiny), fraction_bits);
    ir_ref unbiased = ir_isub(b, field, ir_iadd_imm(b, scaled, half_exponent));
    *exponent = ir_bcsel(b, zero, field, unbiased);

    ir_ref rest = ir_iand_imm(b, x, bit_mask(size) & ~exponent_mask);
    return ir_bcsel(b, zero, x, ir_ior(b, rest, ir_imm_like(b, x, half_exponent << fraction_bits)));
}

/* Modf and Frexp give their second result in a structure, or through a pointer. */
static void read_split(struct spirv_reader *r, uint32_t op)
{
    struct ir_builder *b = r->b;
    ir_ref x = spirv_vector(r, 0, SPIRV_FLOAT, 0, 0), first, second;
    bool in_struct = op == GLSLstd450ModfStruct || op == GLSLstd450FrexpStruct;
    struct spirv_pointer pointer = {0};
    if (!in_struct)
        pointer = spirv_pointer(r, 1);
    else if (r->instr.type->kind == SPIRV_TYPE_STRUCT && r->instr.type->length == 2)
        pointer.type = r->instr.type->members[1].type;
    spirv_require(r, pointer.type && spirv_type_is(pointer.type, SPIRV_NUMBER, spirv_components(b, x), 0),
                  "the second result has the wrong type");

    if (op == GLSLstd450Modf || op == GLSLstd450ModfStruct) {
        second = ir_ftrunc(b, x);
        first = ir_fsub(b, x, second);
        spirv_require(r, pointer.type->bit_size == spirv_bit_size(b, x), "the second result has the wrong type");
    } else {
        first = split_exponent(b, x, &second);
        second = spirv_convert(b, IR_OP_I2I, pointer.type->bit_size, second);
    }
    if (in_struct) {
        spirv_set_result_pair(r, first, second);
    } else {
        spirv_store(r, &pointer, spirv_ssa(second));
        spirv_set_result(r, first);
    }
}

static ir_ref field_offsets(struct ir_builder *b, unsigned count)
{
    uint64_t width = 32 / count;
    return ir_imm_vector(b, count, 32, (uint64_t[]){0, width, 2 * width, 3 * width});
}

static ir_ref pack_fields(struct ir_builder *b, ir_ref fields)
{
    return spirv_combine(b, IR_OP_IOR, ir_ishl(b, fields, field_offsets(b, spirv_components(b, fields))));
}

static ir_ref unpack_fields(struct spirv_reader *r, unsigned count, bool is_signed)
{
    struct ir_builder *b = r->b;
    ir_ref bits = ir_splat(b, spirv_vector(r, 0, SPIRV_INT, 1, 32), count), offsets = field_offsets(b, count);
    return ir_alu(b, is_signed ? IR_OP_IBFE : IR_OP_UBFE, bits, offsets, ir_imm_like(b, bits, 32 / count));
}

static ir_ref pack_normalized(struct spirv_reader *r, unsigned count, bool is_signed)
{
    struct ir_builder *b = r->b;
    unsigned width = 32 / count;
    ir_ref x = spirv_vector(r, 0, SPIRV_FLOAT, count, 32);
    if (is_signed) {
        x = ir_fmax(b, x, ir_imm_float_like(b, x, -1));
        x = ir_fmin(b, x, ir_imm_float_like(b, x, 1));
    } else {
        x = ir_fsat(b, x);
    }
    x = ir_f2i_round(b, ir_fmul_imm(b, x, (double)bit_mask(width - is_signed)));
    return pack_fields(b, is_signed ? ir_iand_imm(b, x, bit_mask(width)) : x);
}

static ir_ref unpack_normalized(struct spirv_reader *r, unsigned count, bool is_signed)
{
    struct ir_builder *b = r->b;
    ir_ref x = ir_i2f(b, 32, unpack_fields(r, count, is_signed));
    x = ir_fmul_imm(b, x, 1.0 / (double)bit_mask(32 / count - is_signed));
    return is_signed ? ir_fmax(b, x, ir_imm_float_like(b, x, -1)) : x;
}

static ir_ref interpolate(struct spirv_reader *r, enum ir_sampling sampling, ir_ref where)
{
    spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    return spirv_interpolate(r, &pointer, sampling, where);
}

static ir_ref special(struct spirv_reader *r, uint32_t op)
{
    struct ir_builder *b = r->b;
    switch (op) {
    case GLSLstd450PackSnorm4x8: return pack_normalized(r, 4, true);
    case GLSLstd450PackUnorm4x8: return pack_normalized(r, 4, false);
    case GLSLstd450PackSnorm2x16: return pack_normalized(r, 2, true);
    case GLSLstd450PackUnorm2x16: return pack_normalized(r, 2, false);
    case GLSLstd450UnpackSnorm4x8: return unpack_normalized(r, 4, true);
    case GLSLstd450UnpackUnorm4x8: return unpack_normalized(r, 4, false);
    case GLSLstd450UnpackSnorm2x16: return unpack_normalized(r, 2, true);
    case GLSLstd450UnpackUnorm2x16: return unpack_normalized(r, 2, false);
    case GLSLstd450PackHalf2x16:
        return pack_fields(b, ir_u2u(b, 32, ir_f2f(b, 16, spirv_vector(r, 0, SPIRV_FLOAT, 2, 32))));
    case GLSLstd450UnpackHalf2x16: return ir_f2f(b, 32, spirv_bitcast(b, spirv_vector(r, 0, SPIRV_INT, 1, 32), 16));
    case GLSLstd450PackDouble2x32: return spirv_bitcast(b, spirv_vector(r, 0, SPIRV_INT, 2, 32), 64);
    case GLSLstd450UnpackDouble2x32: return spirv_bitcast(b, spirv_vector(r, 0, SPIRV_FLOAT, 1, 64), 32);
    case GLSLstd450InterpolateAtCentroid: return interpolate(r, IR_SAMPLING_CENTROID, IR_NONE);
    case GLSLstd450InterpolateAtSample: return interpolate(r, IR_SAMPLING_AT_SAMPLE, spirv_uint32(r, 1, 1));
    case GLSLstd450InterpolateAtOffset:
        return interpolate(r, IR_SAMPLING_AT_OFFSET,
                           spirv_convert(b, IR_OP_F2F, 32, spirv_vector(r, 1, SPIRV_FLOAT, 2, 0)));
    default: spirv_fail_unsupported_value(r, "GLSL.std.450's instruction", spirv_glsl_name(op), op);
    }
}

void spirv_read_glsl(struct spirv_reader *r)
{
    uint32_t op = spirv_word(r, 1);
    spirv_skip_operands(r, 2);
    r->instr.extended_name = spirv_glsl_name(op);
    switch (op) {
    case GLSLstd450Determinant: spirv_read_determinant(r); break;
    case GLSLstd450MatrixInverse: spirv_read_inverse(r); break;
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct:
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: read_split(r, op); break;
    default: spirv_set_result(r, op < GLSLstd450Count && functions[op].operands ? call(r, op) : special(r, op));
    }
}
