/* Arithmetic, comparisons, logic and bit fields. */
#include <math.h>

#include "compiler/spirv/reader.h"

enum { SWAPPED = BIT(0), NEGATED = BIT(1) };

/* An instruction that is one IR operation on operands of one type. */
struct direct_op {
    uint16_t op;     /* enum ir_op */
    uint8_t classes; /* enum spirv_class */
    uint8_t changes;
};

static const struct direct_op direct_ops[] = {
    [SpvOpSNegate] = {IR_OP_INEG, SPIRV_INT},
    [SpvOpFNegate] = {IR_OP_FNEG, SPIRV_FLOAT},
    [SpvOpIAdd] = {IR_OP_IADD, SPIRV_INT},
    [SpvOpFAdd] = {IR_OP_FADD, SPIRV_FLOAT},
    [SpvOpISub] = {IR_OP_ISUB, SPIRV_INT},
    [SpvOpFSub] = {IR_OP_FSUB, SPIRV_FLOAT},
    [SpvOpIMul] = {IR_OP_IMUL, SPIRV_INT},
    [SpvOpFMul] = {IR_OP_FMUL, SPIRV_FLOAT},
    [SpvOpUDiv] = {IR_OP_UDIV, SPIRV_INT},
    [SpvOpSDiv] = {IR_OP_IDIV, SPIRV_INT},
    [SpvOpFDiv] = {IR_OP_FDIV, SPIRV_FLOAT},
    [SpvOpUMod] = {IR_OP_UMOD, SPIRV_INT},
    [SpvOpSRem] = {IR_OP_IREM, SPIRV_INT},
    [SpvOpSMod] = {IR_OP_IMOD, SPIRV_INT},
    [SpvOpLogicalEqual] = {IR_OP_IXOR, SPIRV_BOOL, NEGATED},
    [SpvOpLogicalNotEqual] = {IR_OP_IXOR, SPIRV_BOOL},
    [SpvOpLogicalOr] = {IR_OP_IOR, SPIRV_BOOL},
    [SpvOpLogicalAnd] = {IR_OP_IAND, SPIRV_BOOL},
    [SpvOpLogicalNot] = {IR_OP_INOT, SPIRV_BOOL},
    [SpvOpIEqual] = {IR_OP_IEQ, SPIRV_INT},
    [SpvOpINotEqual] = {IR_OP_INE, SPIRV_INT},
    [SpvOpUGreaterThan] = {IR_OP_ULT, SPIRV_INT, SWAPPED},
    [SpvOpSGreaterThan] = {IR_OP_ILT, SPIRV_INT, SWAPPED},
    [SpvOpUGreaterThanEqual] = {IR_OP_UGE, SPIRV_INT},
    [SpvOpSGreaterThanEqual] = {IR_OP_IGE, SPIRV_INT},
    [SpvOpULessThan] = {IR_OP_ULT, SPIRV_INT},
    [SpvOpSLessThan] = {IR_OP_ILT, SPIRV_INT},
    [SpvOpULessThanEqual] = {IR_OP_UGE, SPIRV_INT, SWAPPED},
    [SpvOpSLessThanEqual] = {IR_OP_IGE, SPIRV_INT, SWAPPED},
    [SpvOpFOrdEqual] = {IR_OP_FEQ, SPIRV_FLOAT},
    [SpvOpFUnordNotEqual] = {IR_OP_FNEU, SPIRV_FLOAT},
    [SpvOpFOrdLessThan] = {IR_OP_FLT, SPIRV_FLOAT},
    [SpvOpFUnordLessThan] = {IR_OP_FGE, SPIRV_FLOAT, NEGATED},
    [SpvOpFOrdGreaterThan] = {IR_OP_FLT, SPIRV_FLOAT, SWAPPED},
    [SpvOpFUnordGreaterThan] = {IR_OP_FGE, SPIRV_FLOAT, SWAPPED | NEGATED},
    [SpvOpFOrdLessThanEqual] = {IR_OP_FGE, SPIRV_FLOAT, SWAPPED},
    [SpvOpFUnordLessThanEqual] = {IR_OP_FLT, SPIRV_FLOAT, SWAPPED | NEGATED},
    [SpvOpFOrdGreaterThanEqual] = {IR_OP_FGE, SPIRV_FLOAT},
    [SpvOpFUnordGreaterThanEqual] = {IR_OP_FLT, SPIRV_FLOAT, NEGATED},
    [SpvOpBitwiseOr] = {IR_OP_IOR, SPIRV_INT},
    [SpvOpBitwiseXor] = {IR_OP_IXOR, SPIRV_INT},
    [SpvOpBitwiseAnd] = {IR_OP_IAND, SPIRV_INT},
    [SpvOpNot] = {IR_OP_INOT, SPIRV_INT},
    [SpvOpBitReverse] = {IR_OP_BITFIELD_REVERSE, SPIRV_INT},
};

static void read_pair(struct spirv_reader *r, unsigned classes, ir_ref *x, ir_ref *y)
{
    *x = spirv_vector(r, 0, classes, 0, 0);
    *y = spirv_vector(r, 1, classes, spirv_components(r->b, *x), spirv_bit_size(r->b, *x));
}

static ir_ref direct(struct spirv_reader *r, const struct direct_op *info)
{
    ir_ref x, y = IR_NONE;
    if (ir_op_infos[info->op].num_srcs == 1)
        x = spirv_vector(r, 0, info->classes, 0, 0);
    else
        read_pair(r, info->classes, &x, &y);
    if (info->changes & SWAPPED)
        SWAP(x, y);
    if (!(info->changes & NEGATED))
        return ir_alu(r->b, info->op, x, y, IR_NONE);
    /* The negation is there for the sake of NaN. */
    if (info->classes == SPIRV_FLOAT)
        r->b->flags |= IR_EXACT;
    return ir_inot(r->b, ir_alu(r->b, info->op, x, y, IR_NONE));
}

ir_ref spirv_multiply_add(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref z)
{
    return b->flags & IR_STRICT_FLAGS ? ir_fadd(b, ir_fmul(b, x, y), z) : ir_ffma(b, x, y, z);
}

ir_ref spirv_dot(struct ir_builder *b, ir_ref x, ir_ref y)
{
    ir_ref xs[IR_MAX_COMPONENTS] = {0}, ys[IR_MAX_COMPONENTS] = {0};
    unsigned count = spirv_split(b, x, xs);
    spirv_split(b, y, ys);
    ir_ref sum = ir_fmul(b, xs[0], ys[0]);
    for (unsigned i = 1; i < count; i++)
        sum = spirv_multiply_add(b, xs[i], ys[i], sum);
    return sum;
}

ir_ref spirv_scale(struct ir_builder *b, ir_ref vector, ir_ref scalar)
{
    return ir_fmul(b, vector, ir_splat(b, scalar, spirv_components(b, vector)));
}

ir_ref spirv_is_nan(struct ir_builder *b, ir_ref x)
{
    uint16_t flags = b->flags;
    b->flags |= IR_EXACT;
    ir_ref result = ir_fneu(b, x, x);
    b->flags = flags;
    return result;
}

static ir_ref float_pair(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    ir_ref x, y;
    read_pair(r, SPIRV_FLOAT, &x, &y);
    switch (r->instr.op) {
    case SpvOpDot: return spirv_dot(b, x, y);
    case SpvOpFRem: return ir_fsub(b, x, ir_fmul(b, y, ir_ftrunc(b, ir_fdiv(b, x, y))));
    case SpvOpFMod: return ir_fsub(b, x, ir_fmul(b, y, ir_ffloor(b, ir_fdiv(b, x, y))));
    default: break;
    }
    b->flags |= IR_EXACT;
    ir_ref less = ir_flt(b, x, y);
    ir_ref differ = ir_ior(b, less, ir_flt(b, y, x));
    return r->instr.op == SpvOpFOrdNotEqual ? differ : ir_inot(b, differ);
}

static ir_ref shift(struct spirv_reader *r, enum ir_op op)
{
    ir_ref x = spirv_vector(r, 0, SPIRV_INT, 0, 0);
    return ir_alu(r->b, op, x, spirv_uint32(r, 1, spirv_components(r->b, x)), IR_NONE);
}

/* The `count` lowest bits, shaped like `like`. Two shifts, because the count may be the whole width. */
static ir_ref low_bits(struct ir_builder *b, ir_ref like, ir_ref count)
{
    ir_ref half = ir_ushr_imm(b, count, 1);
    ir_ref high = ir_ishl(b, ir_inot(b, ir_imm_like(b, like, 0)), half);
    return ir_inot(b, ir_ishl(b, high, ir_isub(b, count, half)));
}

static ir_ref bit_field(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    SpvOp op = r->instr.op;
    ir_ref x, insert = IR_NONE;
    if (op == SpvOpBitFieldInsert)
        read_pair(r, SPIRV_INT, &x, &insert);
    else
        x = spirv_vector(r, 0, SPIRV_INT, 0, 0);
    ir_ref offset = ir_splat(b, spirv_uint32(r, insert ? 2 : 1, 1), spirv_components(b, x));
    ir_ref count = ir_splat(b, spirv_uint32(r, insert ? 3 : 2, 1), spirv_components(b, x));

    if (spirv_bit_size(b, x) == 32) {
        if (insert)
            return ir_bitfield_insert(b, x, insert, offset, count);
        return op == SpvOpBitFieldSExtract ? ir_ibfe(b, x, offset, count) : ir_ubfe(b, x, offset, count);
    }
    ir_ref mask = low_bits(b, x, count);
    if (insert) {
        ir_ref changed = ir_ixor(b, x, ir_ishl(b, insert, offset));
        return ir_ixor(b, x, ir_iand(b, changed, ir_ishl(b, mask, offset)));
    }
    ir_ref field = ir_iand(b, ir_ushr(b, x, offset), mask);
    if (op == SpvOpBitFieldUExtract)
        return field;
    ir_ref sign = ir_ixor(b, mask, ir_ushr_imm(b, mask, 1));
    return ir_isub(b, ir_ixor(b, field, sign), sign);
}

static void read_extended_arithmetic(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    ir_ref x, y, low, high;
    read_pair(r, SPIRV_INT, &x, &y);
    if (r->instr.op == SpvOpIAddCarry) {
        low = ir_iadd(b, x, y);
        high = ir_b2i(b, spirv_bit_size(b, x), ir_ult(b, low, x));
    } else if (r->instr.op == SpvOpISubBorrow) {
        low = ir_isub(b, x, y);
        high = ir_b2i(b, spirv_bit_size(b, x), ir_ult(b, x, y));
    } else {
        low = ir_imul(b, x, y);
        high = r->instr.op == SpvOpUMulExtended ? ir_umul_high(b, x, y) : ir_imul_high(b, x, y);
    }
    spirv_set_result_pair(r, low, high);
}

static ir_ref add_saturated(struct ir_builder *b, ir_ref x, ir_ref y, bool is_signed)
{
    if (!is_signed)
        return ir_iadd(b, ir_umin(b, x, ir_inot(b, y)), y);
    unsigned sign_bit = spirv_bit_size(b, x) - 1;
    ir_ref sum = ir_iadd(b, x, y), x_flipped = ir_ixor(b, x, sum);
    ir_ref both_flipped = ir_iand(b, x_flipped, ir_ixor(b, y, sum));
    ir_ref overflow = ir_ilt(b, both_flipped, ir_imm_like(b, x, 0));
    ir_ref largest = ir_imm_like(b, x, bit_mask(sign_bit));
    return ir_bcsel(b, overflow, ir_ixor(b, ir_ishr_imm(b, x, sign_bit), largest), sum);
}

static ir_ref widen_dot_operand(struct ir_builder *b, ir_ref x, bool is_signed, unsigned bit_size)
{
    if (spirv_components(b, x) == 1) {
        ir_ref offsets = ir_imm_vector(b, 4, 32, (uint64_t[]){0, 8, 16, 24}), eight = ir_imm_like(b, offsets, 8);
        x = ir_alu(b, is_signed ? IR_OP_IBFE : IR_OP_UBFE, ir_splat(b, x, 4), offsets, eight);
    }
    return spirv_convert(b, is_signed ? IR_OP_I2I : IR_OP_U2U, bit_size, x);
}

static ir_ref sum_products(struct ir_builder *b, ir_ref x, bool x_signed, ir_ref y, bool y_signed, unsigned bit_size)
{
    if (b->shader->target->has_byte_dots && spirv_components(b, x) == 1 && x_signed == y_signed) {
        ir_ref sum = ir_alu(b, x_signed ? IR_OP_IDOT_4X8 : IR_OP_UDOT_4X8, x, y, ir_imm32(b, 0));
        return spirv_convert(b, x_signed ? IR_OP_I2I : IR_OP_U2U, bit_size, sum);
    }
    x = widen_dot_operand(b, x, x_signed, bit_size);
    y = widen_dot_operand(b, y, y_signed, bit_size);
    return spirv_combine(b, IR_OP_IADD, ir_imul(b, x, y));
}

static ir_ref integer_dot(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    SpvOp op = r->instr.op;
    bool x_signed = op != SpvOpUDot && op != SpvOpUDotAccSat, y_signed = op == SpvOpSDot || op == SpvOpSDotAccSat;
    unsigned bit_size = spirv_result_type(r, SPIRV_INT, 1, 0)->bit_size;
    ir_ref x, y;
    read_pair(r, SPIRV_INT, &x, &y);
    spirv_require(r, spirv_components(b, x) > 1 || spirv_bit_size(b, x) == 32, "packed operands must have 32 bits");

    ir_ref sum = sum_products(b, x, x_signed, y, y_signed, bit_size);
    if (op == SpvOpSDot || op == SpvOpUDot || op == SpvOpSUDot)
        return sum;
    return add_saturated(b, sum, spirv_vector(r, 2, SPIRV_INT, 1, bit_size), x_signed);
}

static void read_select(struct spirv_reader *r)
{
    const struct spirv_type *type = r->instr.type;
    ir_ref condition = spirv_vector(r, 0, SPIRV_BOOL, 0, 0);
    if (spirv_components(r->b, condition) > 1)
        spirv_result_type(r, SPIRV_ANY, spirv_components(r->b, condition), 0);
    struct spirv_value x = spirv_operand(r, 1, type), y = spirv_operand(r, 2, type);
    spirv_set_value(r, spirv_select(r, type, condition, x, y));
}

static ir_ref compute(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    switch (r->instr.op) {
    case SpvOpDot:
    case SpvOpFRem:
    case SpvOpFMod:
    case SpvOpFOrdNotEqual:
    case SpvOpFUnordEqual: return float_pair(r);
    case SpvOpVectorTimesScalar: {
        ir_ref vector = spirv_vector(r, 0, SPIRV_FLOAT, 0, 0);
        return spirv_scale(b, vector, spirv_vector(r, 1, SPIRV_FLOAT, 1, spirv_bit_size(b, vector)));
    }
    case SpvOpAny: return spirv_combine(b, IR_OP_IOR, spirv_vector(r, 0, SPIRV_BOOL, 0, 0));
    case SpvOpAll: return spirv_combine(b, IR_OP_IAND, spirv_vector(r, 0, SPIRV_BOOL, 0, 0));
    case SpvOpIsNan: return spirv_is_nan(b, spirv_vector(r, 0, SPIRV_FLOAT, 0, 0));
    case SpvOpIsInf: {
        b->flags |= IR_EXACT;
        ir_ref magnitude = ir_fabs(b, spirv_vector(r, 0, SPIRV_FLOAT, 0, 0));
        return ir_feq(b, magnitude, ir_imm_float_like(b, magnitude, INFINITY));
    }
    case SpvOpShiftLeftLogical: return shift(r, IR_OP_ISHL);
    case SpvOpShiftRightLogical: return shift(r, IR_OP_USHR);
    case SpvOpShiftRightArithmetic: return shift(r, IR_OP_ISHR);
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: return bit_field(r);
    case SpvOpBitCount: {
        unsigned bit_size = spirv_result_type(r, SPIRV_INT, 0, 0)->bit_size;
        return spirv_convert(b, IR_OP_U2U, bit_size, ir_bit_count(b, spirv_vector(r, 0, SPIRV_INT, 0, 0)));
    }
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot:
    case SpvOpSDotAccSat:
    case SpvOpUDotAccSat:
    case SpvOpSUDotAccSat: return integer_dot(r);
    default: spirv_fail_unsupported(r);
    }
}

void spirv_read_arithmetic(struct spirv_reader *r)
{
    SpvOp op = r->instr.op;
    if (op < ARRAY_SIZE(direct_ops) && direct_ops[op].op) {
        spirv_set_result(r, direct(r, &direct_ops[op]));
        return;
    }
    switch (op) {
    case SpvOpSelect: read_select(r); break;
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended: read_extended_arithmetic(r); break;
    case SpvOpMatrixTimesScalar:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct: spirv_read_matrix(r); break;
    default: spirv_set_result(r, compute(r));
    }
}
