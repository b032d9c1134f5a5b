/* From coordinates to the offsets of texels. Whatever the coordinates are, even NaN, each offset is inside the level:
 * the last step is always a clamp of integers. */
#include "cpu/shader/sample.h"

struct axis_texels {
    ir_ref index[2], outside[2], fraction;
};

static VkSamplerAddressMode address_mode(const struct cpu_sampling *sampling, unsigned axis)
{
    union cpu_sampler_key key = sampling->access->sampler_key;
    if (sampling->cube)
        return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    return axis == 0 ? key.address_u : axis == 1 ? key.address_v : key.address_w;
}

bool cpu_sampling_has_border(const struct cpu_sampling *sampling)
{
    bool border = false;
    for (unsigned axis = 0; axis < sampling->dimensions; axis++)
        border |= address_mode(sampling, axis) == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    return border;
}

/* Keeps a position from overflowing as an integer. */
static ir_ref bound(struct ir_builder *b, ir_ref position, bool bounded)
{
    return bounded ? position : ir_fmin(b, ir_fmax(b, position, ir_immf(b, -0x1p30f)), ir_immf(b, 0x1p30f));
}

static ir_ref clamp_index(struct ir_builder *b, ir_ref index, ir_ref last)
{
    return ir_imin(b, ir_imax(b, index, ir_imm32(b, 0)), last);
}

/* The first texel before wrapping, and the fraction. `bounded` says that `coord` is between 0 and 1. */
static struct axis_texels find_position(const struct cpu_sampling *sampling, ir_ref coord, ir_ref size, bool bounded)
{
    struct ir_builder *b = sampling->b;
    ir_ref scale = sampling->access->sampler_key.unnormalized ? ir_immf(b, 1) : ir_i2f(b, 32, size);
    ir_ref nearest = IR_NONE;
    if (!sampling->linear || sampling->nearest) {
        ir_ref position = ir_fmul(b, coord, scale);
        nearest = ir_f2i(b, 32, bounded ? position : ir_ffloor(b, bound(b, position, false)));
        if (sampling->cube)
            nearest = ir_imin(b, nearest, ir_iadd_imm(b, size, -1));
    }
    if (!sampling->linear)
        return (struct axis_texels){.index[0] = nearest};

    const float steps = 1 << CPU_SUBTEXEL_BITS;
    ir_ref position = ir_ffma(b, ir_fmul_imm(b, coord, steps), scale, ir_immf(b, -steps / 2));
    ir_ref fixed = ir_f2i_round(b, bound(b, position, bounded));
    struct axis_texels texels = {.index[0] = ir_ishr_imm(b, fixed, CPU_SUBTEXEL_BITS), .fraction = fixed};
    if (sampling->nearest) {
        texels.index[0] = ir_bcsel(b, sampling->nearest, nearest, texels.index[0]);
        texels.fraction = ir_bcsel(b, sampling->nearest, ir_imm32(b, 0), fixed);
    }
    return texels;
}

static ir_ref modulo(struct ir_builder *b, ir_ref index, ir_ref period)
{
    ir_ref turns = ir_ffloor(b, ir_fdiv(b, ir_fadd_imm(b, ir_i2f(b, 32, index), 0.5), ir_i2f(b, 32, period)));
    return ir_isub(b, index, ir_imul(b, ir_f2i(b, 32, turns), period));
}

static struct axis_texels find_repeated(const struct cpu_sampling *sampling, unsigned axis, ir_ref size, bool mirrored)
{
    struct ir_builder *b = sampling->b;
    ir_ref period = ir_ishl_imm(b, size, mirrored), last = ir_iadd_imm(b, period, -1);
    ir_ref coord = mirrored ? ir_fmul_imm(b, sampling->coord[axis], 0.5) : sampling->coord[axis];
    struct axis_texels texels = find_position(sampling, ir_ffract(b, coord), period, true);

    ir_ref first = texels.index[0];
    if (sampling->offset[axis])
        first = modulo(b, ir_iadd(b, first, sampling->offset[axis]), period);
    /* As an unsigned number, -1 is clamped to the last texel. */
    first = texels.index[0] = ir_umin(b, first, last);
    texels.index[1] = ir_bcsel(b, ir_ieq(b, first, last), ir_imm32(b, 0), ir_iadd_imm(b, first, 1));
    for (unsigned i = 0; mirrored && i < 2; i++)
        texels.index[i] = ir_imin(b, texels.index[i], ir_isub(b, last, texels.index[i]));
    return texels;
}

static struct axis_texels find_on_axis(const struct cpu_sampling *sampling, unsigned axis, ir_ref size)
{
    struct ir_builder *b = sampling->b;
    VkSamplerAddressMode mode = address_mode(sampling, axis);
    if (mode == VK_SAMPLER_ADDRESS_MODE_REPEAT || mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT)
        return find_repeated(sampling, axis, size, mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT);

    struct axis_texels texels = find_position(sampling, sampling->coord[axis], size, false);
    ir_ref first = sampling->offset[axis] ? ir_iadd(b, texels.index[0], sampling->offset[axis]) : texels.index[0];
    for (unsigned i = 0; i < 2; i++) {
        ir_ref index = ir_iadd_imm(b, first, i);
        if (mode == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE)
            index = ir_imax(b, index, ir_inot(b, index));
        if (mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER)
            texels.outside[i] = ir_uge(b, index, size);
        texels.index[i] = clamp_index(b, index, ir_iadd_imm(b, size, -1));
    }
    return texels;
}

static ir_ref axis_offset(const struct cpu_sampling *sampling, ir_ref level, unsigned axis, ir_ref index)
{
    const struct cpu_access *access = sampling->access;
    if (axis == 0)
        return ir_imul_imm(sampling->b, index, access->format->block_size);
    return ir_imul(sampling->b, index,
                   axis == 1 ? cpu_level_field(access, row_pitch, level) : cpu_level_field(access, slice_pitch, level));
}

static ir_ref slice_start(const struct cpu_sampling *sampling, ir_ref level, ir_ref face)
{
    struct ir_builder *b = sampling->b;
    ir_ref start = cpu_level_field(sampling->access, offset, level);
    ir_ref slice = face && sampling->layer ? ir_iadd(b, sampling->layer, face) : face ? face : sampling->layer;
    return slice ? ir_iadd(b, start, axis_offset(sampling, level, 2, slice)) : start;
}

static ir_ref face_offset(const struct cpu_sampling *sampling, ir_ref level, ir_ref face, const ir_ref texel[2])
{
    struct ir_builder *b = sampling->b;
    ir_ref row = ir_iadd(b, slice_start(sampling, level, face), axis_offset(sampling, level, 1, texel[1]));
    return ir_iadd(b, row, axis_offset(sampling, level, 0, texel[0]));
}

static struct cpu_footprint find_seamless(const struct cpu_sampling *sampling, ir_ref level)
{
    struct ir_builder *b = sampling->b;
    struct cpu_footprint footprint = {0};
    ir_ref size = cpu_level_field(sampling->access, size[0], level), last = ir_iadd_imm(b, size, -1), first[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        struct axis_texels texels = find_position(sampling, ir_fsat(b, sampling->coord[axis]), size, true);
        first[axis] = texels.index[0];
        footprint.fractions[axis] = texels.fraction;
    }

    footprint.apart = ir_vote_any(b, ir_uge(b, ir_umax(b, first[0], first[1]), last));
    ir_push_if(b, footprint.apart);
    for (unsigned i = 0; i < 4; i++) {
        ir_ref texel[2] = {ir_iadd_imm(b, first[0], i & 1), ir_iadd_imm(b, first[1], i >> 1)};
        ir_ref face = cpu_cube_fold(b, &sampling->face, size, texel);
        footprint.offsets[i] = face_offset(sampling, level, face, texel);
    }
    ir_push_else(b, 4, footprint.offsets);
    footprint.offsets[0] = face_offset(sampling, level, sampling->face.index, first);
    footprint.offsets[2] = ir_iadd(b, footprint.offsets[0], cpu_level_field(sampling->access, row_pitch, level));
    for (unsigned i = 0; i < 4; i += 2)
        footprint.offsets[i + 1] = ir_iadd_imm(b, footprint.offsets[i], sampling->access->format->block_size);
    ir_pop_if(b, 4, footprint.offsets);
    return footprint;
}

static ir_ref either(struct ir_builder *b, ir_ref x, ir_ref y)
{
    return x && y ? ir_ior(b, x, y) : x ? x : y;
}

struct cpu_footprint cpu_find_footprint(const struct cpu_sampling *sampling, ir_ref level)
{
    if (sampling->cube && sampling->linear)
        return find_seamless(sampling, level);

    /* Each axis, from the last one on, doubles the texels. */
    struct ir_builder *b = sampling->b;
    struct cpu_footprint footprint = {.offsets[0] = slice_start(sampling, level, sampling->face.index)};
    unsigned sides = sampling->linear ? 2 : 1, count = 1;
    for (unsigned axis = sampling->dimensions; axis-- > 0;) {
        struct axis_texels texels = find_on_axis(sampling, axis, cpu_level_field(sampling->access, size[axis], level));
        count *= sides;
        for (unsigned i = count; i-- > 0;) {
            ir_ref offset = axis_offset(sampling, level, axis, texels.index[i % sides]);
            footprint.offsets[i] = ir_iadd(b, footprint.offsets[i / sides], offset);
            footprint.outside[i] = either(b, footprint.outside[i / sides], texels.outside[i % sides]);
        }
        footprint.fractions[axis] = texels.fraction;
        if (axis == 0 && sampling->linear)
            footprint.apart = ir_vote_any(b, ir_ine(b, texels.index[1], ir_iadd_imm(b, texels.index[0], 1)));
    }
    return footprint;
}
