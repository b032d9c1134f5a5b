/* Decodes and encodes texels, as IR. */
#include "cpu/shader/format.h"

enum {
    HALF_BITS = 16,
    SHARED_EXPONENT_SHIFT = 27,
    SHARED_EXPONENT_BIAS = 15 + 9, /* the mantissa is an integer of nine bits */
    FLOAT_MANTISSA_BITS = 23,
    FLOAT_BIAS = 127,
};

static unsigned texel_alignment(const struct format_info *format)
{
    return format->block_size % 4 ? BIT(lowest_bit(format->block_size)) : 4;
}

void cpu_format_load_masked(struct ir_builder *b, const struct format_info *format, ir_ref base, ir_ref offset,
                            ir_ref mask, unsigned access, ir_ref *words)
{
    unsigned part_size = texel_alignment(format), count = format->block_size / part_size, bits = 8 * part_size;
    ir_ref parts = mask ? ir_load_masked(b, count, bits, base, offset, mask, 1, access)
                        : ir_load_global(b, count, bits, base, offset, 1, access);
    for (unsigned i = 0; i < count; i++) {
        ir_ref part = ir_u2u(b, 32, count == 1 ? parts : ir_extract(b, parts, i)), *word = &words[i * bits / 32];
        *word = i * bits % 32 ? ir_ior(b, *word, ir_ishl_imm(b, part, i * bits % 32)) : part;
    }
}

void cpu_format_load(struct ir_builder *b, const struct format_info *format, ir_ref base, ir_ref offset,
                     unsigned access, ir_ref *words)
{
    cpu_format_load_masked(b, format, base, offset, IR_NONE, access, words);
}

void cpu_format_store(struct ir_builder *b, const struct format_info *format, ir_ref base, ir_ref offset, ir_ref mask,
                      const ir_ref *words)
{
    ir_ref texel = ir_vec(b, cpu_format_words(format), words);
    if (format->block_size < 4)
        texel = ir_u2u(b, 8 * format->block_size, texel);
    ir_store_masked(b, base, offset, mask, texel, texel_alignment(format), 0);
}

/* 1 + (x - 1) * p(x), which is exactly 1 at 1. The coefficients of p start with the constant. */
static ir_ref curve_through_one(struct ir_builder *b, ir_ref x, const float *coefficients, unsigned count)
{
    ir_ref sum = ir_immf(b, coefficients[count - 1]);
    for (unsigned i = count - 1; i-- > 0;)
        sum = ir_ffma(b, sum, x, ir_immf(b, coefficients[i]));
    return ir_ffma(b, sum, ir_fadd_imm(b, x, -1), ir_immf(b, 1));
}

/* A minimax fit, with a relative error under 0.00011. */
ir_ref cpu_srgb_to_linear(struct ir_builder *b, ir_ref value)
{
    static const float fit[] = {0.999139176f, 0.964192832f, 0.471766013f, -0.329354125f, 0.278552537f, -0.112776278f};
    return ir_bcsel(b, ir_flt(b, value, ir_immf(b, 0.04045f)), ir_fmul_imm(b, value, 1 / 12.92),
                    curve_through_one(b, value, fit, ARRAY_SIZE(fit)));
}

/* A minimax fit in the fourth root, within a hundredth of an 8-bit step. */
ir_ref cpu_linear_to_srgb(struct ir_builder *b, ir_ref value)
{
    static const float fit[] = {1.06479584f, 0.867018502f, -0.250618407f, 0.0785082876f};
    return ir_bcsel(b, ir_flt(b, value, ir_immf(b, 0.0031308f)), ir_fmul_imm(b, value, 12.92),
                    curve_through_one(b, ir_fsqrt(b, ir_fsqrt(b, value)), fit, ARRAY_SIZE(fit)));
}

static bool is_signed(enum format_type type)
{
    return type == FORMAT_SNORM || type == FORMAT_SSCALED || type == FORMAT_SINT;
}

static ir_ref extract_bits(struct ir_builder *b, const ir_ref *words, const struct format_channel *channel)
{
    ir_ref word = words[channel->shift / 32];
    unsigned shift = channel->shift % 32, above = 32 - shift - channel->bits;
    if (is_signed(channel->type))
        return ir_ishr_imm(b, ir_ishl_imm(b, word, above), above + shift);
    if (!above)
        return ir_ushr_imm(b, word, shift);
    if (channel->bits == 8 && shift && shift % 8 == 0)
        return ir_permute_bytes(b, word, 0x80808000 | shift / 8);
    return ir_iand_imm(b, ir_ushr_imm(b, word, shift), bit_mask(channel->bits));
}

static ir_ref half_to_float(struct ir_builder *b, ir_ref bits)
{
    return ir_f2f(b, 32, ir_u2u(b, HALF_BITS, bits));
}

/* Beyond 16 bits, a rounded reciprocal would be off by more than a step. */
static ir_ref normalize(struct ir_builder *b, ir_ref integer, unsigned bits)
{
    ir_ref value = ir_i2f(b, 32, integer);
    if (bits <= 16)
        return ir_fmul_imm(b, value, 1.0 / (double)bit_mask(bits));
    return ir_ffma(b, value, ir_immf(b, 1.0f / (float)BIT64(2 * bits)),
                   ir_fmul_imm(b, value, 1.0 / (double)BIT64(bits)));
}

static ir_ref decode_channel(struct ir_builder *b, const struct format_channel *channel, const ir_ref *words)
{
    if (channel->type == FORMAT_SFLOAT && channel->bits == HALF_BITS)
        return half_to_float(b, ir_ushr_imm(b, words[channel->shift / 32], channel->shift % 32));
    ir_ref bits = extract_bits(b, words, channel);
    switch (channel->type) {
    case FORMAT_UNORM: return normalize(b, bits, channel->bits);
    case FORMAT_SRGB: return cpu_srgb_to_linear(b, normalize(b, bits, channel->bits));
    case FORMAT_SNORM: return ir_fmax(b, normalize(b, bits, channel->bits - 1), ir_immf(b, -1));
    case FORMAT_USCALED:
    case FORMAT_SSCALED: return ir_i2f(b, 32, bits);
    case FORMAT_UFLOAT: return half_to_float(b, ir_ishl_imm(b, bits, HALF_BITS - 1 - channel->bits));
    default: return bits;
    }
}

static ir_ref decode_shared_exponent(struct ir_builder *b, const struct format_channel *channel, const ir_ref *words)
{
    ir_ref exponent =
        ir_iadd_imm(b, ir_ushr_imm(b, words[0], SHARED_EXPONENT_SHIFT), FLOAT_BIAS - SHARED_EXPONENT_BIAS);
    return ir_fmul(b, ir_i2f(b, 32, extract_bits(b, words, channel)), ir_ishl_imm(b, exponent, FLOAT_MANTISSA_BITS));
}

void cpu_format_decode(struct ir_builder *b, const struct format_info *format, const ir_ref *words, ir_ref values[4])
{
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &format->channels[i];
        if (channel->type == FORMAT_NONE)
            values[i] = i < 3 ? ir_imm32(b, 0) : cpu_format_one(b, format);
        else if (format->format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32)
            values[i] = decode_shared_exponent(b, channel, words);
        else
            values[i] = decode_channel(b, channel, words);
    }
}

static ir_ref quantize(struct ir_builder *b, ir_ref value, unsigned bits)
{
    return ir_f2i_round(b, ir_fmul_imm(b, value, (double)bit_mask(bits)));
}

static ir_ref clamp_signed(struct ir_builder *b, ir_ref value, unsigned bits)
{
    uint32_t largest = bit_mask(bits - 1);
    return ir_imin(b, ir_imax(b, value, ir_imm32(b, ~largest)), ir_imm32(b, largest));
}

/* These are halves without the sign and the lowest bits. Rounding towards zero keeps a finite value finite. */
static ir_ref encode_unsigned_float(struct ir_builder *b, ir_ref value, unsigned bits)
{
    ir_ref positive = ir_bcsel(b, ir_flt(b, value, ir_immf(b, 0)), ir_immf(b, 0), value);
    ir_ref half = ir_u2u(b, 32, ir_f2f_rtz(b, HALF_BITS, positive));
    return ir_iand_imm(b, ir_ushr_imm(b, half, HALF_BITS - 1 - bits), bit_mask(bits));
}

static ir_ref encode_signed_norm(struct ir_builder *b, ir_ref value, unsigned bits)
{
    ir_ref clamped = ir_fmin(b, ir_fmax(b, value, ir_immf(b, -1)), ir_immf(b, 1));
    return quantize(b, ir_bcsel(b, ir_feq(b, value, value), clamped, ir_immf(b, 0)), bits - 1);
}

static ir_ref encode_channel(struct ir_builder *b, const struct format_channel *channel, ir_ref value)
{
    unsigned bits = channel->bits;
    if (bits == 32)
        return value;
    switch (channel->type) {
    case FORMAT_UNORM: return quantize(b, ir_fsat(b, value), bits);
    case FORMAT_SRGB: return quantize(b, cpu_linear_to_srgb(b, ir_fsat(b, value)), bits);
    case FORMAT_SNORM: return ir_iand_imm(b, encode_signed_norm(b, value, bits), bit_mask(bits));
    case FORMAT_UINT: return ir_umin(b, value, ir_imm32(b, bit_mask(bits)));
    case FORMAT_SINT: return ir_iand_imm(b, clamp_signed(b, value, bits), bit_mask(bits));
    case FORMAT_UFLOAT: return encode_unsigned_float(b, value, bits);
    case FORMAT_SFLOAT: return ir_u2u(b, 32, ir_f2f(b, HALF_BITS, value));
    default: UNREACHABLE("scaled formats are only read");
    }
}

void cpu_format_encode(struct ir_builder *b, const struct format_info *format, const ir_ref values[4], ir_ref *words)
{
    for (unsigned i = 0; i < cpu_format_words(format); i++)
        words[i] = ir_imm32(b, 0);
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &format->channels[i];
        if (channel->type == FORMAT_NONE)
            continue;
        ir_ref *word = &words[channel->shift / 32];
        *word = ir_ior(b, *word, ir_ishl_imm(b, encode_channel(b, channel, values[i]), channel->shift % 32));
    }
}

uint32_t cpu_format_word_mask(const struct format_info *format, unsigned channels, unsigned word)
{
    uint32_t mask = 0;
    for_each_bit (i, channels & bit_mask(4)) {
        const struct format_channel *channel = &format->channels[i];
        if (channel->shift / 32 == word)
            mask |= bit_mask(channel->bits) << channel->shift % 32;
    }
    return mask;
}

ir_ref cpu_compare_floats(struct ir_builder *b, VkCompareOp op, ir_ref x, ir_ref y)
{
    switch (op) {
    case VK_COMPARE_OP_LESS: return ir_flt(b, x, y);
    case VK_COMPARE_OP_EQUAL: return ir_feq(b, x, y);
    case VK_COMPARE_OP_LESS_OR_EQUAL: return ir_fge(b, y, x);
    case VK_COMPARE_OP_GREATER: return ir_flt(b, y, x);
    case VK_COMPARE_OP_NOT_EQUAL: return ir_fneu(b, x, y);
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return ir_fge(b, x, y);
    default: return ir_imm_bool(b, op == VK_COMPARE_OP_ALWAYS);
    }
}
