/* Writes the arithmetic that the target lacks with what it has.
 *
 *     r = fpow x, y     ->     r = fexp2 (fmul (flog2 x), y)
 *
 * From then on the builder does the same to whatever is emitted, so one lowering may use what another replaces.
 */
#include "compiler/passes/lower_arithmetic.h"

static ir_ref expand_fdiv(struct ir_builder *b, const struct ir_instr *instr)
{
    return ir_fmul(b, instr->src[0], ir_frcp(b, instr->src[1]));
}

static ir_ref expand_fpow(struct ir_builder *b, const struct ir_instr *instr)
{
    return ir_fexp2(b, ir_fmul(b, ir_flog2(b, instr->src[0]), instr->src[1]));
}

static ir_ref expand_fsat(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0], positive = ir_fmax(b, x, ir_imm_like(b, x, 0));
    return ir_fmin(b, positive, ir_imm_float_like(b, x, 1));
}

static ir_ref expand_ffract(struct ir_builder *b, const struct ir_instr *instr)
{
    return ir_fsub(b, instr->src[0], ir_ffloor(b, instr->src[0]));
}

static ir_ref expand_fsub(struct ir_builder *b, const struct ir_instr *instr)
{
    return ir_fadd(b, instr->src[0], ir_fneg(b, instr->src[1]));
}

static ir_ref expand_fsign(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0], zero = ir_imm_like(b, x, 0);
    ir_ref one = ir_imm_float_like(b, x, 1), minus_one = ir_imm_float_like(b, x, -1);
    ir_ref unless_negative = ir_bcsel(b, ir_flt(b, zero, x), one, zero);
    return ir_bcsel(b, ir_flt(b, x, zero), minus_one, unless_negative);
}

static ir_ref clamp_signed(struct ir_builder *b, ir_ref x, int low, int high)
{
    ir_ref capped = ir_imin(b, x, ir_imm_like(b, x, high));
    return ir_imax(b, capped, ir_imm_like(b, x, low));
}

static ir_ref expand_isign(struct ir_builder *b, const struct ir_instr *instr)
{
    return clamp_signed(b, instr->src[0], -1, 1);
}

/* One factor cannot span the whole range, so there are two. At the lowest exponents they are zero. */
static ir_ref expand_ldexp(struct ir_builder *b, const struct ir_instr *instr)
{
    if (instr->bit_size == 16)
        return ir_expand_narrow(b, instr, 32);
    bool is_double = instr->bit_size == 64;
    int bias = is_double ? 1023 : 127;
    ir_ref exponent = clamp_signed(b, instr->src[1], -2 * bias, 2 * bias), half = ir_ishr_imm(b, exponent, 1);
    ir_ref parts[2] = {ir_isub(b, exponent, half), half}, result = instr->src[0];

    uint16_t outer_flags = b->flags;
    b->flags = IR_EXACT;
    for (unsigned i = 0; i < 2; i++) {
        ir_ref factor = ir_ishl_imm(b, ir_iadd_imm(b, parts[i], bias), is_double ? 20 : 23);
        result = ir_fmul(b, result, is_double ? ir_pack_64(b, ir_imm32(b, 0), factor) : factor);
    }
    b->flags = outer_flags;
    return result;
}

static ir_ref expand_fquantize2f16(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0], smallest_normal = ir_immf(b, 0x1p-14f);
    ir_ref tiny = ir_flt(b, ir_fabs(b, x), smallest_normal), sign = ir_iand_imm(b, x, BIT(31));
    return ir_bcsel(b, tiny, sign, ir_f2f(b, 32, ir_f2f(b, 16, x)));
}

/* A shift by 32 would be one by 0, so this takes two steps. */
static ir_ref low_mask(struct ir_builder *b, ir_ref count)
{
    ir_ref half = ir_ushr_imm(b, count, 1), partly = ir_ishl(b, ir_imm32(b, UINT32_MAX), half);
    return ir_inot(b, ir_ishl(b, partly, ir_isub(b, count, half)));
}

static ir_ref expand_ubfe(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref mask = low_mask(b, instr->src[2]);
    return ir_iand(b, ir_ushr(b, instr->src[0], instr->src[1]), mask);
}

static ir_ref expand_ibfe(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref count = instr->src[2], spare = ir_isub(b, ir_imm32(b, 32), count);
    ir_ref field = ir_ishr(b, ir_ishl(b, instr->src[0], ir_isub(b, spare, instr->src[1])), spare);
    return ir_bcsel(b, ir_ieq_imm(b, count, 0), count, field);
}

static ir_ref expand_bitfield_insert(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref base = instr->src[0], offset = instr->src[2], mask = ir_ishl(b, low_mask(b, instr->src[3]), offset);
    return ir_ixor(b, base, ir_iand(b, ir_ixor(b, base, ir_ishl(b, instr->src[1], offset)), mask));
}

static ir_ref count_bits(struct ir_builder *b, ir_ref x)
{
    ir_ref pairs = ir_isub(b, x, ir_iand_imm(b, ir_ushr_imm(b, x, 1), 0x55555555));
    ir_ref low_pairs = ir_iand_imm(b, pairs, 0x33333333);
    ir_ref nibbles = ir_iadd(b, low_pairs, ir_iand_imm(b, ir_ushr_imm(b, pairs, 2), 0x33333333));
    ir_ref bytes = ir_iand_imm(b, ir_iadd(b, nibbles, ir_ushr_imm(b, nibbles, 4)), 0x0f0f0f0f);
    return ir_ushr_imm(b, ir_imul_imm(b, bytes, 0x01010101), 24);
}

static ir_ref reverse_bits(struct ir_builder *b, ir_ref x)
{
    for (unsigned width = 1; width < 32; width *= 2) {
        uint32_t even_groups = UINT32_MAX / (BIT(width) + 1);
        ir_ref raised = ir_ishl_imm(b, width == 16 ? x : ir_iand_imm(b, x, even_groups), width);
        x = ir_ior(b, raised, ir_iand_imm(b, ir_ushr_imm(b, x, width), even_groups));
    }
    return x;
}

/* The exponent of x as a float, or -1 for zero. */
static ir_ref exponent_of(struct ir_builder *b, ir_ref x)
{
    ir_ref exponent = ir_iadd_imm(b, ir_iand_imm(b, ir_ushr_imm(b, ir_i2f(b, 32, x), 23), 0xff), -127);
    return ir_imax(b, exponent, ir_imm32(b, -1));
}

static ir_ref find_highest_bit(struct ir_builder *b, ir_ref x)
{
    /* With the bit below the highest one clear, the conversion cannot round up. */
    ir_ref exponent = exponent_of(b, ir_iand(b, x, ir_inot(b, ir_ushr_imm(b, x, 1))));
    ir_ref top_is_set = ir_ilt(b, x, ir_imm32(b, 0));
    return ir_bcsel(b, top_is_set, ir_imm32(b, 31), exponent);
}

static ir_ref expand_bit_scan(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0];
    unsigned bits = ir_operand_size(b, instr);
    if (bits != 32)
        return bits == 64 ? ir_expand_int64(b, instr, NULL) : ir_expand_narrow(b, instr, 32);
    switch (instr->op) {
    case IR_OP_BIT_COUNT: return count_bits(b, x);
    case IR_OP_BITFIELD_REVERSE: return reverse_bits(b, x);
    case IR_OP_FIND_LSB: return exponent_of(b, ir_iand(b, x, ir_ineg(b, x)));
    case IR_OP_IFIND_MSB: return find_highest_bit(b, ir_ixor(b, x, ir_ishr_imm(b, x, 31)));
    default: return find_highest_bit(b, x);
    }
}

static ir_ref expand_u2f(struct ir_builder *b, const struct ir_instr *instr)
{
    unsigned bits = ir_operand_size(b, instr), size = MAX(instr->bit_size, 32);
    if (bits == 64)
        return ir_expand_int64(b, instr, NULL);
    ir_ref x = ir_u2u(b, 32, instr->src[0]), scale = ir_imm_float(b, size, 0x1p16);
    ir_ref high = ir_i2f(b, size, ir_ushr_imm(b, x, 16)), low = ir_i2f(b, size, ir_iand_imm(b, x, 0xffff));
    return ir_f2f(b, instr->bit_size, ir_is_const(b, high) ? low : ir_ffma(b, high, scale, low));
}

static ir_ref expand_f2u(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->src[0];
    if (instr->bit_size == 64)
        return ir_expand_int64(b, instr, NULL);
    ir_ref small = ir_f2i(b, 32, x);
    if (instr->bit_size < 32 || ir_operand_size(b, instr) == 16)
        return ir_u2u(b, instr->bit_size, small);
    ir_ref top = ir_imm_float_like(b, x, 0x1p31), large = ir_iadd_imm(b, ir_f2i(b, 32, ir_fsub(b, x, top)), BIT(31));
    return ir_bcsel(b, ir_fge(b, x, top), large, small);
}

static const struct {
    enum target_lowering flag;
    ir_ref (*expand)(struct ir_builder *b, const struct ir_instr *instr);
} lowerings[] = {
    [IR_OP_FDIV] = {TARGET_LOWER_FDIV, expand_fdiv},
    [IR_OP_FPOW] = {TARGET_LOWER_FPOW, expand_fpow},
    [IR_OP_FSAT] = {TARGET_LOWER_FSAT, expand_fsat},
    [IR_OP_FFRACT] = {TARGET_LOWER_FFRACT, expand_ffract},
    [IR_OP_FSUB] = {TARGET_LOWER_FSUB, expand_fsub},
    [IR_OP_FSIGN] = {TARGET_LOWER_SIGN, expand_fsign},
    [IR_OP_ISIGN] = {TARGET_LOWER_SIGN, expand_isign},
    [IR_OP_LDEXP] = {TARGET_LOWER_LDEXP, expand_ldexp},
    [IR_OP_FQUANTIZE2F16] = {TARGET_LOWER_LDEXP, expand_fquantize2f16},
    [IR_OP_IDIV] = {TARGET_LOWER_IDIV, ir_expand_division},
    [IR_OP_IREM] = {TARGET_LOWER_IDIV, ir_expand_division},
    [IR_OP_IMOD] = {TARGET_LOWER_IDIV, ir_expand_division},
    [IR_OP_UDIV] = {TARGET_LOWER_IDIV, ir_expand_division},
    [IR_OP_UMOD] = {TARGET_LOWER_IDIV, ir_expand_division},
    [IR_OP_IMUL_HIGH] = {TARGET_LOWER_MUL_HIGH, ir_expand_mul_high},
    [IR_OP_UMUL_HIGH] = {TARGET_LOWER_MUL_HIGH, ir_expand_mul_high},
    [IR_OP_UBFE] = {TARGET_LOWER_BITFIELD, expand_ubfe},
    [IR_OP_IBFE] = {TARGET_LOWER_BITFIELD, expand_ibfe},
    [IR_OP_BITFIELD_INSERT] = {TARGET_LOWER_BITFIELD, expand_bitfield_insert},
    [IR_OP_BIT_COUNT] = {TARGET_LOWER_BIT_SCAN, expand_bit_scan},
    [IR_OP_BITFIELD_REVERSE] = {TARGET_LOWER_BIT_SCAN, expand_bit_scan},
    [IR_OP_FIND_LSB] = {TARGET_LOWER_BIT_SCAN, expand_bit_scan},
    [IR_OP_UFIND_MSB] = {TARGET_LOWER_BIT_SCAN, expand_bit_scan},
    [IR_OP_IFIND_MSB] = {TARGET_LOWER_BIT_SCAN, expand_bit_scan},
    [IR_OP_U2F] = {TARGET_LOWER_UNSIGNED_CONVERSION, expand_u2f},
    [IR_OP_F2U] = {TARGET_LOWER_UNSIGNED_CONVERSION, expand_f2u},
};

static bool lacks(const struct target *target, unsigned op)
{
    return op < ARRAY_SIZE(lowerings) && (target->lowerings & lowerings[op].flag);
}

static ir_ref legalize(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    return lacks(b->shader->target, instr->op) ? lowerings[instr->op].expand(b, instr) : IR_KEEP;
}

bool ir_lower_alu(struct ir_shader *shader)
{
    assert(shader->scalar);
    enum ir_op ops[ARRAY_SIZE(lowerings) + 1];
    unsigned count = 0;
    bitset_for_each (op, shader->main.ops.words, ARRAY_SIZE(lowerings)) {
        if (lacks(shader->target, op))
            ops[count++] = op;
    }
    ops[count] = IR_OP_NOP;
    shader->legalizers[IR_LEGALIZE_ALU] = legalize;
    return ir_lower(shader, ops, legalize, NULL);
}
