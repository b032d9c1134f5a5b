/* Blending, logic operations and the write mask of one colour attachment. */
#include "cpu/raster/routines/fragment.h"

enum { ALPHA = 3 };

struct operands {
    ir_ref source[4], second[4], destination[4], constant[4];
};

static ir_ref read_shader_output(const struct fragment_routine *routine, const struct format_info *format,
                                 unsigned location, unsigned channel)
{
    struct ir_builder *b = routine->b;
    ir_ref value = routine->colors[location][channel];
    if (channel == ALPHA && !format_is_integer(format) && (routine->key->alpha_to_one || !value))
        return ir_immf(b, 1);
    if (!value || ir_get(b, value)->bit_size == 32)
        return value ? value : ir_imm32(b, 0);
    if (!format_is_integer(format))
        return ir_f2f(b, 32, value);
    return format->channels[0].type == FORMAT_SINT ? ir_i2i(b, 32, value) : ir_u2u(b, 32, value);
}

static ir_ref read_output(const struct fragment_routine *routine, const struct format_info *format, unsigned location,
                          unsigned channel)
{
    ir_ref value = read_shader_output(routine, format, location, channel);
    bool fades = routine->key->smooth_lines && location == 0 && channel == ALPHA && !format_is_integer(format);
    return fades ? ir_fmul(routine->b, value, fragment_line_coverage(routine)) : value;
}

static ir_ref clamp_for(struct ir_builder *b, const struct format_info *format, ir_ref value)
{
    switch (format->channels[0].type) {
    case FORMAT_UNORM:
    case FORMAT_SRGB: return ir_fsat(b, value);
    case FORMAT_SNORM: return ir_fmin(b, ir_fmax(b, value, ir_immf(b, -1)), ir_immf(b, 1));
    default: return value;
    }
}

static ir_ref one_minus(struct ir_builder *b, ir_ref value)
{
    return ir_fsub(b, ir_immf(b, 1), value);
}

static ir_ref weigh(struct ir_builder *b, const struct operands *from, VkBlendFactor factor, unsigned channel,
                    ir_ref value)
{
    ir_ref weight;
    switch (factor) {
    case VK_BLEND_FACTOR_ZERO: return ir_immf(b, 0);
    case VK_BLEND_FACTOR_SRC_COLOR: weight = from->source[channel]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR: weight = one_minus(b, from->source[channel]); break;
    case VK_BLEND_FACTOR_DST_COLOR: weight = from->destination[channel]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR: weight = one_minus(b, from->destination[channel]); break;
    case VK_BLEND_FACTOR_SRC_ALPHA: weight = from->source[ALPHA]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA: weight = one_minus(b, from->source[ALPHA]); break;
    case VK_BLEND_FACTOR_DST_ALPHA: weight = from->destination[ALPHA]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA: weight = one_minus(b, from->destination[ALPHA]); break;
    case VK_BLEND_FACTOR_CONSTANT_COLOR: weight = from->constant[channel]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR: weight = one_minus(b, from->constant[channel]); break;
    case VK_BLEND_FACTOR_CONSTANT_ALPHA: weight = from->constant[ALPHA]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA: weight = one_minus(b, from->constant[ALPHA]); break;
    case VK_BLEND_FACTOR_SRC1_COLOR: weight = from->second[channel]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR: weight = one_minus(b, from->second[channel]); break;
    case VK_BLEND_FACTOR_SRC1_ALPHA: weight = from->second[ALPHA]; break;
    case VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA: weight = one_minus(b, from->second[ALPHA]); break;
    case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE:
        if (channel == ALPHA)
            return value;
        weight = ir_fmin(b, from->source[ALPHA], one_minus(b, from->destination[ALPHA]));
        break;
    default: return value;
    }
    return ir_fmul(b, value, weight);
}

static ir_ref blend_channel(struct ir_builder *b, const struct vk_blend_equation *equation, const struct operands *from,
                            unsigned channel)
{
    bool alpha = channel == ALPHA;
    VkBlendOp op = alpha ? equation->alpha_op : equation->color_op;
    ir_ref source = from->source[channel], destination = from->destination[channel];
    if (op == VK_BLEND_OP_MIN || op == VK_BLEND_OP_MAX)
        return op == VK_BLEND_OP_MIN ? ir_fmin(b, source, destination) : ir_fmax(b, source, destination);
    source = weigh(b, from, alpha ? equation->src_alpha : equation->src_color, channel, source);
    destination = weigh(b, from, alpha ? equation->dst_alpha : equation->dst_color, channel, destination);
    if (op == VK_BLEND_OP_ADD)
        return ir_fadd(b, source, destination);
    return op == VK_BLEND_OP_SUBTRACT ? ir_fsub(b, source, destination) : ir_fsub(b, destination, source);
}

static void blend_floats(const struct fragment_routine *routine, unsigned attachment, const ir_ref *old, ir_ref *words)
{
    struct ir_builder *b = routine->b;
    const struct raster_color_key *color = &routine->key->colors[attachment];
    const struct format_info *format = format_describe(color->format);
    struct operands from;
    cpu_format_decode(b, format, old, from.destination);
    for (unsigned channel = 0; channel < 4; channel++) {
        size_t constant = offsetof(struct raster_tile, constants.blend) + channel * sizeof(float);
        from.source[channel] = clamp_for(b, format, read_output(routine, format, attachment, channel));
        from.second[channel] =
            clamp_for(b, format, read_output(routine, format, IR_RESULT_SECOND_COLOR - IR_RESULT_COLOR, channel));
        from.constant[channel] = clamp_for(b, format, raster_load_field(b, routine->tile, constant));
    }
    ir_ref values[4];
    for (unsigned channel = 0; channel < 4; channel++)
        values[channel] = blend_channel(b, &color->blend.equation, &from, channel);
    cpu_format_encode(b, format, values, words);
}

/* Texels of four bytes with alpha last are blended as two pairs of 16-bit integers: bytes 0 and 2, and 1 and 3. */

enum { NO_BYTE = 0x80 };

static bool has_byte_factors(VkBlendFactor color, VkBlendFactor alpha)
{
    return MAX(color, alpha) <= VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA;
}

static bool blends_as_bytes(const struct format_info *format, const struct vk_blend_equation *equation)
{
    return raster_is_unorm8(format) && format->channel_count == 4 && format->channels[ALPHA].shift == 8 * ALPHA &&
           equation->color_op == VK_BLEND_OP_ADD && equation->alpha_op == VK_BLEND_OP_ADD &&
           has_byte_factors(equation->src_color, equation->src_alpha) &&
           has_byte_factors(equation->dst_color, equation->dst_alpha);
}

static uint32_t pair_pattern(unsigned low, unsigned high)
{
    return low | NO_BYTE << 8 | high << 16 | (uint32_t)NO_BYTE << 24;
}

/* Up to ONE_MINUS_DST_ALPHA, each odd factor is one minus the one before it. */
static ir_ref pair_factor(struct ir_builder *b, const VkBlendFactor factors[2], unsigned pair, ir_ref source,
                          ir_ref destination)
{
    unsigned from_source[2], from_destination[2];
    uint32_t inverted = 0;
    for (unsigned half = 0; half < 2; half++) {
        unsigned byte = pair + 2 * half;
        VkBlendFactor factor = factors[byte == ALPHA], plain = factor & ~1u;
        unsigned taken = plain == VK_BLEND_FACTOR_SRC_COLOR || plain == VK_BLEND_FACTOR_DST_COLOR ? byte : ALPHA;
        from_source[half] = plain == VK_BLEND_FACTOR_SRC_COLOR || plain == VK_BLEND_FACTOR_SRC_ALPHA ? taken : NO_BYTE;
        from_destination[half] =
            plain == VK_BLEND_FACTOR_DST_COLOR || plain == VK_BLEND_FACTOR_DST_ALPHA ? taken : NO_BYTE;
        inverted |= factor != plain ? UINT8_MAX << 16 * half : 0;
    }
    ir_ref result = ir_imm32(b, 0);
    if (from_source[0] != NO_BYTE || from_source[1] != NO_BYTE)
        result = ir_permute_bytes(b, source, pair_pattern(from_source[0], from_source[1]));
    if (from_destination[0] != NO_BYTE || from_destination[1] != NO_BYTE)
        result =
            ir_ior(b, result, ir_permute_bytes(b, destination, pair_pattern(from_destination[0], from_destination[1])));
    return ir_ixor(b, result, ir_imm32(b, inverted));
}

/* Whether the two products of a channel add up to 255 * 255 at most. */
static bool is_bounded(VkBlendFactor source, VkBlendFactor destination, bool alpha)
{
    return source == VK_BLEND_FACTOR_ZERO || destination == VK_BLEND_FACTOR_ZERO || (source ^ destination) == 1 ||
           destination == VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR ||
           (alpha && destination == VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA);
}

static bool are_both(const VkBlendFactor factors[2], VkBlendFactor factor)
{
    return factors[0] == factor && factors[1] == factor;
}

static ir_ref blend_bytes(struct ir_builder *b, const struct vk_blend_equation *equation, ir_ref source,
                          ir_ref destination)
{
    const VkBlendFactor factors[2][2] = {{equation->src_color, equation->src_alpha},
                                         {equation->dst_color, equation->dst_alpha}};
    const ir_ref terms[2] = {source, destination};
    bool bounded = is_bounded(equation->src_color, equation->dst_color, false) &&
                   is_bounded(equation->src_alpha, equation->dst_alpha, true);
    ir_ref pairs[2] = {IR_NONE, IR_NONE}, result = IR_NONE;
    for (unsigned pair = 0; pair < 2; pair++) {
        for (unsigned term = 0; term < 2; term++) {
            if (are_both(factors[term], VK_BLEND_FACTOR_ZERO) || are_both(factors[term], VK_BLEND_FACTOR_ONE))
                continue;
            ir_ref product = ir_imul_2x16(b, ir_permute_bytes(b, terms[term], pair_pattern(pair, pair + 2)),
                                          pair_factor(b, factors[term], pair, source, destination));
            if (pairs[pair])
                product = ir_uadd_sat_2x16(b, pairs[pair], product);
            pairs[pair] = pairs[pair] && !bounded ? ir_umin_2x16(b, product, ir_imm32(b, 0xfe01fe01)) : product;
        }
        /* (x + 128) * 257 >> 16 is x / 255, rounded to the nearest. */
        if (pairs[pair])
            pairs[pair] =
                ir_umul_high_2x16(b, ir_iadd_2x16(b, pairs[pair], ir_imm32(b, 0x00800080)), ir_imm32(b, 0x01010101));
    }
    if (pairs[0])
        result = ir_ior(b, pairs[0], ir_ishl_imm(b, pairs[1], 8));
    for (unsigned term = 0; term < 2; term++) {
        if (are_both(factors[term], VK_BLEND_FACTOR_ONE))
            result = result ? ir_uadd_sat_4x8(b, result, terms[term]) : terms[term];
    }
    return result ? result : ir_imm32(b, 0);
}

/* The four bits of a VkLogicOp are its results for the four pairs of bits. */
static ir_ref apply_logic_op(struct ir_builder *b, VkLogicOp op, ir_ref source, ir_ref destination)
{
    ir_ref result = ir_imm32(b, 0);
    for_each_bit (pair, op) {
        ir_ref term =
            ir_iand(b, pair & 2 ? ir_inot(b, source) : source, pair & 1 ? ir_inot(b, destination) : destination);
        result = ir_ior(b, result, term);
    }
    return result;
}

static void write_sample(const struct fragment_routine *routine, unsigned attachment, unsigned sample,
                         const ir_ref *source, ir_ref covered)
{
    struct ir_builder *b = routine->b;
    const struct raster_color_key *color = &routine->key->colors[attachment];
    const struct format_info *format = format_describe(color->format);
    ir_ref old[CPU_MAX_TEXEL_WORDS] = {0}, words[CPU_MAX_TEXEL_WORDS] = {0};
    for (unsigned word = 0; word < cpu_format_words(format); word++) {
        old[word] = fragment_read(routine, attachment, word, sample);
        words[word] = source[word];
    }
    if (color->blend.enable && blends_as_bytes(format, &color->blend.equation))
        words[0] = blend_bytes(b, &color->blend.equation, source[0], old[0]);
    else if (color->blend.enable)
        blend_floats(routine, attachment, old, words);

    for (unsigned word = 0; word < cpu_format_words(format); word++) {
        uint32_t mask = cpu_format_word_mask(format, color->blend.write_mask, word);
        if (routine->key->logic_op_mask & BIT(attachment))
            words[word] = apply_logic_op(b, routine->key->logic_op, words[word], old[word]);
        if (mask != cpu_format_word_mask(format, bit_mask(4), word))
            words[word] = fragment_merge_bits(b, old[word], words[word], ir_imm32(b, mask));
        if (mask)
            fragment_write(routine, attachment, word, sample, old[word], words[word], covered);
    }
}

void fragment_write_color(const struct fragment_routine *routine, unsigned attachment, const struct coverage *coverage)
{
    const struct format_info *format = format_describe(routine->key->colors[attachment].format);
    ir_ref values[4], source[CPU_MAX_TEXEL_WORDS];
    for (unsigned channel = 0; channel < 4; channel++)
        values[channel] = read_output(routine, format, attachment, channel);
    cpu_format_encode(routine->b, format, values, source);
    for (unsigned sample = 0; sample < routine->sample_count; sample++)
        write_sample(routine, attachment, sample, source, coverage->samples[sample]);
}
