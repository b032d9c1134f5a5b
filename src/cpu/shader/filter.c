/* Reads the texels of a footprint and weighs them. */
#include "cpu/shader/format.h"
#include "cpu/shader/sample.h"

#define EVEN_BYTES 0x00ff00ffu
#define LOWEST_BYTE_AS_INTEGERS 0x80008000u /* patterns that put it into both halves */
#define LOWEST_BYTE_AS_FRACTIONS 0x00800080u
#define WHOLE_WEIGHTS 0x01000100u

enum { MAX_TEXELS = 8, MAX_PAIRED_SIZE = 4 };

struct texel_words {
    ir_ref words[CPU_MAX_TEXEL_WORDS];
};

static unsigned texel_count(const struct cpu_sampling *sampling)
{
    return sampling->linear ? BIT(sampling->dimensions) : 1;
}

static void load_texel(const struct cpu_access *access, ir_ref offset, struct texel_words *texel)
{
    bool live = access->view->live_blocks;
    if (live)
        cpu_decode_live_blocks(access, offset);
    cpu_format_load(access->b, access->format, cpu_access_texels(access), offset, live ? 0 : IR_ACCESS_CONSTANT,
                    texel->words);
}

/* One load brings a texel and the one after it in memory. Only at an edge is that the wrong neighbour. */
static void load_pairs(const struct cpu_sampling *sampling, const struct cpu_footprint *footprint,
                       struct texel_words *texels)
{
    struct ir_builder *b = sampling->b;
    const struct cpu_access *access = sampling->access;
    unsigned size = access->format->block_size, rows = texel_count(sampling) / 2;
    ir_ref following[MAX_TEXELS / 2], neighbours[MAX_TEXELS / 2];
    for (unsigned row = 0; row < rows; row++) {
        ir_ref pair = ir_load_global(b, size == 4 ? 2 : 1, 32, cpu_access_texels(access), footprint->offsets[2 * row],
                                     size, IR_ACCESS_CONSTANT);
        texels[2 * row].words[0] = size == 4 ? ir_extract(b, pair, 0) : pair;
        following[row] = size == 4 ? ir_extract(b, pair, 1) : ir_ushr_imm(b, pair, 8 * size);
    }

    ir_push_if(b, footprint->apart);
    for (unsigned row = 0; row < rows; row++) {
        load_texel(access, footprint->offsets[2 * row + 1], &texels[2 * row + 1]);
        neighbours[row] = texels[2 * row + 1].words[0];
    }
    ir_push_else(b, rows, neighbours);
    ir_pop_if(b, rows, following);
    for (unsigned row = 0; row < rows; row++)
        texels[2 * row + 1].words[0] = following[row];
}

static void load_texels(const struct cpu_sampling *sampling, const struct cpu_footprint *footprint,
                        struct texel_words *texels)
{
    const struct cpu_access *access = sampling->access;
    if (sampling->linear && access->format->block_size <= MAX_PAIRED_SIZE && !access->view->live_blocks) {
        load_pairs(sampling, footprint, texels);
        return;
    }
    for (unsigned i = 0; i < texel_count(sampling); i++)
        load_texel(access, footprint->offsets[i], &texels[i]);
}

static ir_ref border_channel(const struct cpu_access *access, unsigned index)
{
    struct ir_builder *b = access->b;
    ir_ref value = cpu_load_field(b, access->sampler, struct cpu_sampler_state, border[index]);
    switch (access->format->channels[index].type) {
    case FORMAT_UNORM:
    case FORMAT_SRGB: return ir_fsat(b, value);
    case FORMAT_SNORM: return ir_fmin(b, ir_fmax(b, value, ir_immf(b, -1)), ir_immf(b, 1));
    default: return value;
    }
}

static struct cpu_color decode_texel(const struct cpu_sampling *sampling, const struct texel_words *texel,
                                     ir_ref outside)
{
    struct ir_builder *b = sampling->b;
    const struct cpu_access *access = sampling->access;
    struct cpu_color color;
    cpu_format_decode(b, access->format, texel->words, color.values);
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
        ir_ref weight = ir_fmul_imm(b, ir_i2f(b, 32, steps), 1.0 / BIT(CPU_SUBTEXEL_BITS));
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

static struct cpu_color filter_row(const struct cpu_sampling *sampling, const struct cpu_footprint *footprint,
                                   const struct texel_words *texels, unsigned first)
{
    if (sampling->packed)
        return mix_bytes(sampling->b, texels[first].words[0], texels[first + 1].words[0], footprint->fractions[0]);
    struct cpu_color left = decode_texel(sampling, &texels[first], footprint->outside[first]);
    struct cpu_color right = decode_texel(sampling, &texels[first + 1], footprint->outside[first + 1]);
    return cpu_mix_colors(sampling, &left, &right, footprint->fractions[0]);
}

struct cpu_color cpu_filter_level(const struct cpu_sampling *sampling, ir_ref level)
{
    struct cpu_footprint footprint = cpu_find_footprint(sampling, level);
    struct texel_words texels[MAX_TEXELS];
    load_texels(sampling, &footprint, texels);
    if (!sampling->linear)
        return decode_texel(sampling, &texels[0], footprint.outside[0]);

    struct cpu_color colors[MAX_TEXELS / 2];
    unsigned count = texel_count(sampling) / 2;
    for (unsigned row = 0; row < count; row++)
        colors[row] = filter_row(sampling, &footprint, texels, 2 * row);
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
    struct cpu_footprint footprint = cpu_find_footprint(sampling, IR_NONE);
    struct texel_words texels[MAX_TEXELS];
    load_texels(sampling, &footprint, texels);
    for (unsigned i = 0; i < 4; i++) {
        unsigned texel = order[i] % texel_count(sampling);
        struct cpu_color color = decode_texel(sampling, &texels[texel], footprint.outside[texel]);
        results[i] = cpu_swizzle(sampling->access, color.values, component);
    }
}
