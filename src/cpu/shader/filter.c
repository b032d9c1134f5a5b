/* Weighs the texels of a footprint. */
#include "cpu/shader/sample.h"

#define EVEN_BYTES 0x00ff00ffu
#define LOWEST_BYTE_AS_INTEGERS 0x80008000u /* patterns that put it into both halves */
#define LOWEST_BYTE_AS_FRACTIONS 0x00800080u
#define EVEN_BYTES_TWICE 0x02020000u
#define ODD_BYTES_TWICE 0x03030101u
#define BOTH_HALVES 0x00010001u
#define WHOLE_WEIGHTS 0x01000100u

static ir_ref border_channel(const struct cpu_access *access, unsigned index)
{
    struct ir_builder *b = access->b;
    ir_ref value = cpu_sampler_field(access, border[index]);
    switch (access->format->channels[index].type) {
    case FORMAT_UNORM:
    case FORMAT_SRGB: return ir_fsat(b, value);
    case FORMAT_SNORM: return ir_fmin(b, ir_fmax(b, value, ir_immf(b, -1)), ir_immf(b, 1));
    default: return value;
    }
}

static struct cpu_color decode_texel(const struct cpu_sampling *sampling, const struct cpu_footprint *footprint,
                                     unsigned texel)
{
    ir_ref outside = footprint->outside[texel];
    struct ir_builder *b = sampling->b;
    const struct cpu_access *access = sampling->access;
    struct cpu_color color;
    cpu_format_decode(b, access->format, footprint->words[texel], color.values);
    for (unsigned i = 0; outside && i < 4; i++) {
        if (access->format->channels[i].type != FORMAT_NONE)
            color.values[i] = ir_bcsel(b, outside, border_channel(access, i), color.values[i]);
    }
    if (sampling->compare) {
        ir_ref passes = cpu_compare_floats(b, access->sampler_key.compare_op, sampling->compare, color.values[0]);
        color.values[0] = ir_b2f(b, 32, passes);
    }
    return color;
}

static ir_ref mix_floats(const struct cpu_sampling *sampling, ir_ref first, ir_ref second, ir_ref fraction)
{
    struct ir_builder *b = sampling->b;
    if (first == second)
        return first;
    ir_ref steps = ir_iand_imm(b, fraction, bit_mask(CPU_SUBTEXEL_BITS));
    VkSamplerReductionMode reduction = sampling->access->sampler_key.reduction;
    if (reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
        ir_ref weight = ir_fmul_imm(b, ir_i2f(b, 32, steps), 1.0 / CPU_SUBTEXEL_STEPS);
        return ir_ffma(b, ir_fsub(b, second, first), weight, first);
    }
    ir_ref extreme = reduction == VK_SAMPLER_REDUCTION_MODE_MIN ? ir_fmin(b, first, second) : ir_fmax(b, first, second);
    return ir_bcsel(b, ir_ieq_imm(b, steps, 0), first, extreme);
}

/* Both products are rounded alike, so equal colours mix to exactly themselves. */
static ir_ref mix_packed(struct ir_builder *b, ir_ref first, ir_ref second, ir_ref fraction)
{
    ir_ref weight = ir_permute_bytes(b, fraction, LOWEST_BYTE_AS_FRACTIONS);
    ir_ref rest = ir_isub_2x16(b, first, ir_umul_high_2x16(b, first, weight));
    return ir_iadd_2x16(b, rest, ir_umul_high_2x16(b, second, weight));
}

struct cpu_color cpu_mix_colors(const struct cpu_sampling *sampling, const struct cpu_color *first,
                                const struct cpu_color *second, ir_ref fraction)
{
    struct cpu_color color = {0};
    for (unsigned i = 0; i < cpu_color_count(sampling); i++) {
        color.values[i] = sampling->packed ? mix_packed(sampling->b, first->values[i], second->values[i], fraction)
                                           : mix_floats(sampling, first->values[i], second->values[i], fraction);
    }
    return color;
}

static ir_ref alternate_bytes(struct ir_builder *b, ir_ref word, bool odd)
{
    return odd ? ir_ushr_2x16(b, word, 8) : ir_iand_imm(b, word, EVEN_BYTES);
}

/* The products of bytes and weights fill the 16 bits exactly. */
static struct cpu_color mix_bytes(struct ir_builder *b, ir_ref first, ir_ref second, ir_ref fraction)
{
    ir_ref weight = ir_permute_bytes(b, fraction, LOWEST_BYTE_AS_INTEGERS);
    ir_ref rest = ir_isub_2x16(b, ir_imm32(b, WHOLE_WEIGHTS), weight);
    struct cpu_color color = {0};
    for (unsigned odd = 0; odd < 2; odd++) {
        color.values[odd] = ir_iadd_2x16(b, ir_imul_2x16(b, alternate_bytes(b, first, odd), rest),
                                         ir_imul_2x16(b, alternate_bytes(b, second, odd), weight));
    }
    return color;
}

/* A constant for one value of a packed colour, with each half by the type of its channel. */
static ir_ref by_channel(const struct cpu_sampling *sampling, bool odd, uint16_t srgb, uint16_t linear)
{
    uint32_t halves = 0;
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &sampling->access->format->channels[i];
        if (channel->type != FORMAT_NONE && channel->shift / 8 % 2 == odd)
            halves |= (uint32_t)(channel->type == FORMAT_SRGB ? srgb : linear) << channel->shift / 16 * 16;
    }
    return ir_imm32(sampling->b, halves);
}

/* The curve is its straight start, plus u * u times a parabola in u, where u is how far the value is beyond that start.
 * The fit is exact at both ends, and elsewhere within a tenth of the distance to the next byte's value. */
static struct cpu_color decode_srgb_bytes(const struct cpu_sampling *sampling, ir_ref word)
{
    enum { SLOPE = 5050, BEND = 2596, CONSTANT = 39687, LINEAR = 34795, QUADRATIC = 8454, ALPHA_SLOPE = 65281 };
    struct ir_builder *b = sampling->b;
    struct cpu_color color = {0};
    for (unsigned odd = 0; odd < 2; odd++) {
        ir_ref value = ir_permute_bytes(b, word, odd ? ODD_BYTES_TWICE : EVEN_BYTES_TWICE);
        ir_ref beyond = ir_usub_sat_2x16(b, value, by_channel(sampling, odd, BEND, UINT16_MAX));
        ir_ref curve = ir_umul_high_2x16(b, beyond, ir_imm32(b, QUADRATIC * BOTH_HALVES));
        curve = ir_umul_high_2x16(b, beyond, ir_isub_2x16(b, ir_imm32(b, LINEAR * BOTH_HALVES), curve));
        curve = ir_iadd_2x16(b, curve, ir_imm32(b, CONSTANT * BOTH_HALVES));
        curve = ir_umul_high_2x16(b, curve, ir_umul_high_2x16(b, beyond, beyond));
        color.values[odd] =
            ir_iadd_2x16(b, curve, ir_umul_high_2x16(b, value, by_channel(sampling, odd, SLOPE, ALPHA_SLOPE)));
    }
    return color;
}

static struct cpu_color filter_row(const struct cpu_sampling *sampling, const struct cpu_footprint *footprint,
                                   unsigned first)
{
    if (sampling->packed && !format_is_srgb(sampling->access->format))
        return mix_bytes(sampling->b, footprint->words[first][0], footprint->words[first + 1][0],
                         footprint->fractions[0]);
    struct cpu_color colors[2];
    for (unsigned i = 0; i < 2; i++) {
        colors[i] = sampling->packed ? decode_srgb_bytes(sampling, footprint->words[first + i][0])
                                     : decode_texel(sampling, footprint, first + i);
    }
    return cpu_mix_colors(sampling, &colors[0], &colors[1], footprint->fractions[0]);
}

struct cpu_color cpu_filter_level(const struct cpu_sampling *sampling, ir_ref level)
{
    struct cpu_footprint footprint = cpu_read_footprint(sampling, level);
    if (!sampling->linear)
        return decode_texel(sampling, &footprint, 0);

    struct cpu_color colors[CPU_MAX_FOOTPRINT / 2];
    unsigned count = cpu_footprint_size(sampling) / 2;
    for (unsigned row = 0; row < count; row++)
        colors[row] = filter_row(sampling, &footprint, 2 * row);
    for (unsigned axis = 1; axis < sampling->dimensions; axis++) {
        count /= 2;
        for (unsigned i = 0; i < count; i++)
            colors[i] = cpu_mix_colors(sampling, &colors[2 * i], &colors[2 * i + 1], footprint.fractions[axis]);
    }
    return colors[0];
}

void cpu_unpack_color(const struct cpu_sampling *sampling, const struct cpu_color *color, ir_ref values[4])
{
    struct ir_builder *b = sampling->b;
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &sampling->access->format->channels[i];
        if (!sampling->packed) {
            values[i] = color->values[i];
        } else if (channel->type == FORMAT_NONE) {
            values[i] = ir_immf(b, i == 3);
        } else {
            ir_ref halves = color->values[channel->shift / 8 % 2];
            ir_ref half = channel->shift >= 16 ? ir_ushr_imm(b, halves, 16) : ir_iand_imm(b, halves, UINT16_MAX);
            values[i] = ir_fmul_imm(b, ir_i2f(b, 32, half), 1.0 / (UINT8_MAX << CPU_SUBTEXEL_BITS));
        }
    }
}

void cpu_gather(const struct cpu_sampling *sampling, unsigned component, ir_ref results[4])
{
    static const uint8_t order[4] = {2, 3, 1, 0};
    struct cpu_footprint footprint = cpu_read_footprint(sampling, IR_NONE);
    for (unsigned i = 0; i < 4; i++) {
        unsigned texel = order[i] % cpu_footprint_size(sampling);
        struct cpu_color color = decode_texel(sampling, &footprint, texel);
        results[i] = cpu_swizzle(sampling->access, color.values, component);
    }
}
