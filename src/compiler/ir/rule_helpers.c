#include "compiler/ir/rule_helpers.h"

enum { MAX_KNOWN_BITS_DEPTH = 4 };

static uint64_t mask_up_to(uint64_t value)
{
    return value ? bit_mask(log2_floor(value) + 1) : 0;
}

static unsigned trailing_zeros(uint64_t mask)
{
    return mask ? lowest_bit(mask) : 64;
}

/* No device has larger workgroups. The shader's own size would not do, since lowering may change it. */
enum { MAX_INVOCATIONS = 2048 };

static uint64_t system_value_bits(const struct ir_instr *instr)
{
    enum ir_system_value value = instr->attr[0];
    bool is_local = value == IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID || value == IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX ||
                    value == IR_SYSTEM_VALUE_SUBGROUP_INVOCATION || value == IR_SYSTEM_VALUE_SUBGROUP_ID;
    return instr->op == IR_OP_LOAD_SYSTEM_VALUE && is_local ? MAX_INVOCATIONS - 1 : UINT64_MAX;
}

static uint64_t find_possible_bits(const struct ir_instr *code, const struct ir_instr *instr, unsigned depth);

static uint64_t binary_bits(const struct ir_instr *code, const struct ir_instr *instr, unsigned depth)
{
    const struct ir_instr *second = &code[instr->src[1]];
    uint64_t x = find_possible_bits(code, &code[instr->src[0]], depth), y = find_possible_bits(code, second, depth);
    uint64_t limit, sign = BIT64(instr->bit_size - 1);
    switch (instr->op) {
    case IR_OP_IAND: return x & y;
    case IR_OP_UMIN: return mask_up_to(MIN(x, y));
    case IR_OP_IMIN: return (x | y) & sign ? x | y : mask_up_to(MIN(x, y));
    case IR_OP_IMAX: return (x & y & sign) ? x | y : (x | y) & ~sign;
    case IR_OP_IADD:
        limit = __builtin_add_overflow(x, y, &limit) ? UINT64_MAX : mask_up_to(limit);
        return x & y ? limit & ~bit_mask(trailing_zeros(x | y)) : x | y;
    case IR_OP_IMUL:
        limit = __builtin_mul_overflow(x, y, &limit) ? UINT64_MAX : mask_up_to(limit);
        return limit & ~bit_mask(trailing_zeros(x) + trailing_zeros(y));
    case IR_OP_ISHL: return is_splat(second) ? x << y % instr->bit_size : ~bit_mask(trailing_zeros(x));
    case IR_OP_USHR: return is_splat(second) ? x >> y % instr->bit_size : mask_up_to(x);
    default: return x | y;
    }
}

static uint64_t find_possible_bits(const struct ir_instr *code, const struct ir_instr *instr, unsigned depth)
{
    uint64_t all = bit_mask(instr->bit_size);
    if (is_splat(instr))
        return splat_value(instr);
    if (depth++ == MAX_KNOWN_BITS_DEPTH || instr->bit_size == 1)
        return all;
    switch (instr->op) {
    case IR_OP_IAND:
    case IR_OP_IOR:
    case IR_OP_IXOR:
    case IR_OP_IADD:
    case IR_OP_IMUL:
    case IR_OP_ISHL:
    case IR_OP_USHR:
    case IR_OP_UMIN:
    case IR_OP_UMAX:
    case IR_OP_IMIN:
    case IR_OP_IMAX: return all & binary_bits(code, instr, depth);
    case IR_OP_BCSEL:
        return find_possible_bits(code, &code[instr->src[1]], depth) |
               find_possible_bits(code, &code[instr->src[2]], depth);
    case IR_OP_U2U: return all & find_possible_bits(code, &code[instr->src[0]], depth);
    case IR_OP_UBFE: return is_splat(&code[instr->src[2]]) ? all & bit_mask(splat_value(&code[instr->src[2]])) : all;
    case IR_OP_EXTRACT: return system_value_bits(&code[instr->src[0]]) & all;
    case IR_OP_LOAD_SYSTEM_VALUE: return system_value_bits(instr) & all;
    case IR_OP_B2I: return 1;
    case IR_OP_BIT_COUNT: return 127;
    default: return all;
    }
}

uint64_t ir_possible_bits(const struct ir_instr *code, const struct ir_instr *instr)
{
    return find_possible_bits(code, instr, 0);
}

/* x / divisor is x * multiplier >> shift. */
struct reciprocal {
    unsigned __int128 multiplier;
    unsigned shift;
};

/* Rounding 2^shift / divisor up adds an error to x * multiplier that must stay below 2^shift for every x. */
static struct reciprocal find_reciprocal(uint64_t divisor, uint64_t largest, unsigned shift)
{
    for (;; shift++) {
        unsigned __int128 one = (unsigned __int128)1 << shift, multiplier = (one - 1) / divisor + 1;
        if ((multiplier * divisor - one) * largest < one)
            return (struct reciprocal){multiplier, shift};
    }
}

ir_ref ir_rule_divide_unsigned(struct ir_builder *b, const struct ir_instr *root, ir_ref x, ir_ref constant)
{
    unsigned bits = root->bit_size;
    if (bits < 32) {
        ir_ref wide = ir_u2u(b, 32, x);
        return ir_u2u(b, bits, ir_udiv(b, wide, ir_u2u(b, 32, constant)));
    }
    uint64_t divisor = splat_value(ir_get(b, constant)), largest = possible_bits(b, ir_get(b, x));
    if (divisor > largest / 2)
        return ir_b2i(b, bits, ir_uge(b, x, constant));

    if (largest <= bit_mask(bits / 2)) {
        struct reciprocal low = find_reciprocal(divisor, largest, 0);
        if (low.shift < bits && low.multiplier * largest <= bit_mask(bits))
            return ir_ushr_imm(b, ir_imul_imm(b, x, low.multiplier), low.shift);
    }
    struct reciprocal high = find_reciprocal(divisor, largest, bits);
    ir_ref product = ir_umul_high(b, x, ir_imm_like(b, x, high.multiplier));
    if (high.multiplier <= bit_mask(bits))
        return ir_ushr_imm(b, product, high.shift - bits);

    /* The multiplier has one bit too many, which adds x. Halving first keeps the sum in range. */
    ir_ref half_sum = ir_iadd(b, ir_ushr_imm(b, ir_isub(b, x, product), 1), product);
    return ir_ushr_imm(b, half_sum, high.shift - bits - 1);
}

static ir_ref divide_by_positive(struct ir_builder *b, ir_ref x, uint64_t divisor)
{
    unsigned bits = ir_get(b, x)->bit_size;
    if (divisor == 1)
        return x;
    ir_ref sign = ir_ishr_imm(b, x, bits - 1);
    if (is_power_of_two(divisor))
        return ir_ishr_imm(b, ir_iadd(b, x, ir_iand_imm(b, sign, divisor - 1)), lowest_bit(divisor));

    struct reciprocal reciprocal = find_reciprocal(divisor, BIT64(bits - 1), bits);
    ir_ref product = ir_imul_high(b, x, ir_imm_like(b, x, reciprocal.multiplier));
    if (reciprocal.multiplier >> (bits - 1)) /* it was read as negative */
        product = ir_iadd(b, product, x);
    return ir_isub(b, ir_ishr_imm(b, product, reciprocal.shift - bits), sign);
}

ir_ref ir_rule_divide_signed(struct ir_builder *b, const struct ir_instr *root, ir_ref x, ir_ref constant)
{
    int64_t divisor = sign_extend(splat_value(ir_get(b, constant)), root->bit_size);
    ir_ref wide = ir_i2i(b, MAX(root->bit_size, 32), x);
    ir_ref quotient = divide_by_positive(b, wide, divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor);
    return ir_u2u(b, root->bit_size, divisor < 0 ? ir_ineg(b, quotient) : quotient);
}

ir_ref ir_rule_raise_by_squaring(struct ir_builder *b, const struct ir_instr *root, ir_ref x, ir_ref constant)
{
    unsigned power = (unsigned)ir_float_value(splat_value(ir_get(b, constant)), root->bit_size);
    ir_ref result = x;
    for (unsigned bit = log2_floor(power); bit-- > 0;) {
        result = ir_fmul(b, result, result);
        if (power >> bit & 1)
            result = ir_fmul(b, result, x);
    }
    return result;
}
