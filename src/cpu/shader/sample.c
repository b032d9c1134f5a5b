/* Reads a sampling routine's operands, finds the level of detail, and filters across levels and along the long axis of
 * an anisotropic footprint. */
#include "cpu/shader/sample.h"

enum { CUBE_FACES = 6 };

/* How the coordinates change from pixel to pixel, in x and in y. */
struct gradients {
    ir_ref along[2][3];
};

struct detail {
    ir_ref squared; /* the length that picks the level, in fixed-point steps of the first */
    ir_ref probes;  /* how many points an anisotropic filter averages, as a float; or IR_NONE */
    ir_ref span[3]; /* the line that they are on */
};

static bool can_pack(const struct cpu_sampling *sampling)
{
    const struct cpu_access *access = sampling->access;
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &access->format->channels[i];
        bool normalized = channel->type == FORMAT_UNORM || channel->type == FORMAT_SRGB;
        if (channel->type != FORMAT_NONE && (!normalized || channel->bits != 8))
            return false;
    }
    return sampling->linear && !sampling->gathers && !access->operation.has_compare &&
           access->sampler_key.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE &&
           !cpu_sampling_has_border(sampling);
}

static ir_ref read_layer(const struct cpu_sampling *sampling, unsigned coordinate)
{
    struct ir_builder *b = sampling->b;
    unsigned step = sampling->cube ? CUBE_FACES : 1;
    ir_ref rounded =
        ir_f2i_round(b, ir_fmin(b, sampling->access->operands[CPU_FRAME_COORD + coordinate], ir_immf(b, UINT16_MAX)));
    ir_ref layer = ir_imul_imm(b, ir_imax(b, rounded, ir_imm32(b, 0)), step);
    ir_ref layers = cpu_texture_field(sampling->access, levels[0].size[2]);
    return ir_umin(b, layer, ir_iadd_imm(b, layers, -(int)step));
}

/* The view's type decides, not the shader's, so that even a mismatch stays inside the image. */
static struct cpu_sampling begin_sampling(const struct cpu_access *access)
{
    static const uint8_t dimensions[] = {
        [VK_IMAGE_VIEW_TYPE_1D] = 1,       [VK_IMAGE_VIEW_TYPE_1D_ARRAY] = 1, [VK_IMAGE_VIEW_TYPE_2D] = 2,
        [VK_IMAGE_VIEW_TYPE_2D_ARRAY] = 2, [VK_IMAGE_VIEW_TYPE_CUBE] = 2,     [VK_IMAGE_VIEW_TYPE_CUBE_ARRAY] = 2,
        [VK_IMAGE_VIEW_TYPE_3D] = 3,
    };
    VkImageViewType type = access->view->type;
    union cpu_sampler_key key = access->sampler_key;
    struct cpu_sampling sampling = {
        .access = access,
        .b = access->b,
        .dimensions = dimensions[type],
        .cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY,
        .gathers = access->operation.mode >= IR_TEX_MODE_GATHER_R && access->operation.mode <= IR_TEX_MODE_GATHER_A,
    };
    sampling.seamless = sampling.cube && !key.non_seamless;
    sampling.linear = sampling.gathers || ((key.mag_linear || key.min_linear) && !format_is_integer(access->format));
    sampling.packed = can_pack(&sampling);

    unsigned coordinates = sampling.dimensions + sampling.cube;
    for (unsigned i = 0; i < coordinates; i++) {
        sampling.coord[i] = access->operands[CPU_FRAME_COORD + i];
        sampling.offset[i] = access->operation.has_offset ? access->operands[CPU_FRAME_OFFSET + i] : IR_NONE;
    }
    if (type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY)
        sampling.layer = read_layer(&sampling, coordinates);
    if (access->operation.has_compare) {
        sampling.compare = access->operands[CPU_FRAME_COMPARE];
        if (access->format->channels[0].type == FORMAT_UNORM)
            sampling.compare = ir_fsat(access->b, sampling.compare);
    }
    return sampling;
}

static struct gradients read_gradients(const struct cpu_sampling *sampling)
{
    const struct cpu_access *access = sampling->access;
    bool given = access->operation.mode == IR_TEX_MODE_GRADIENT;
    struct gradients gradients = {0};
    for (unsigned i = 0; i < sampling->dimensions + sampling->cube; i++) {
        ir_ref coord = sampling->coord[i];
        gradients.along[0][i] = given ? access->operands[CPU_FRAME_DDX + i] : ir_ddx_coarse(sampling->b, coord);
        gradients.along[1][i] = given ? access->operands[CPU_FRAME_DDY + i] : ir_ddy_coarse(sampling->b, coord);
    }
    return gradients;
}

/* Turns the direction and its gradients into those of the coordinates on a face. */
static void project_onto_face(struct cpu_sampling *sampling, struct gradients *gradients)
{
    struct ir_builder *b = sampling->b;
    ir_ref *coord = sampling->coord;
    sampling->face = cpu_cube_select(b, coord);
    cpu_cube_project(b, &sampling->face, coord);
    ir_ref reciprocal = ir_frcp(b, coord[2]), half = ir_immf(b, 0.5f);
    for (unsigned i = 0; i < 2; i++)
        cpu_cube_project(b, &sampling->face, gradients->along[i]);
    for (unsigned axis = 0; axis < 2; axis++) {
        ir_ref slope = ir_fmul(b, coord[axis], reciprocal);
        for (unsigned i = 0; i < 2; i++) {
            ir_ref *gradient = gradients->along[i];
            ir_ref change = ir_ffma(b, ir_fneg(b, slope), gradient[2], gradient[axis]);
            gradient[axis] = ir_fmul(b, change, ir_fmul(b, reciprocal, half));
        }
        coord[axis] = ir_ffma(b, slope, half, half);
    }
}

/* In fixed-point steps of the first level. */
static ir_ref squared_length(const struct cpu_sampling *sampling, const ir_ref *gradient)
{
    struct ir_builder *b = sampling->b;
    ir_ref sum = IR_NONE;
    for (unsigned axis = 0; axis < sampling->dimensions; axis++) {
        ir_ref scale = cpu_texture_field(sampling->access, levels[0].scale[axis]);
        ir_ref texels = ir_fmul(b, gradient[axis], scale);
        sum = sum ? ir_ffma(b, texels, texels, sum) : ir_fmul(b, texels, texels);
    }
    return sum;
}

static bool is_anisotropic(const struct cpu_sampling *sampling)
{
    union cpu_sampler_key key = sampling->access->sampler_key;
    return key.anisotropic && sampling->linear && sampling->dimensions > 1 &&
           key.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
}

static struct detail find_detail(const struct cpu_sampling *sampling, const struct gradients *gradients)
{
    struct ir_builder *b = sampling->b;
    ir_ref x = squared_length(sampling, gradients->along[0]), y = squared_length(sampling, gradients->along[1]);
    struct detail detail = {ir_umax(b, x, y)}; /* neither is negative, and this needs no test for NaN */
    if (sampling->access->operation.mode == IR_TEX_MODE_LOD || !is_anisotropic(sampling))
        return detail;

    /* Probes less than a texel apart would add nothing, nor would one more for a ratio just above a whole number. */
    ir_ref shorter = ir_fmax(b, ir_fmin(b, x, y), ir_immf(b, CPU_SUBTEXEL_STEPS * CPU_SUBTEXEL_STEPS));
    ir_ref limit = cpu_sampler_field(sampling->access, max_anisotropy);
    ir_ref squared_ratio = ir_fmax(b, ir_fdiv(b, detail.squared, shorter), ir_immf(b, 1));
    squared_ratio = ir_fmin(b, squared_ratio, ir_fmul(b, limit, limit));
    detail.squared = ir_fdiv(b, detail.squared, squared_ratio);
    detail.probes = ir_fceil(b, ir_fadd_imm(b, ir_fsqrt(b, squared_ratio), -0.125));
    for (unsigned axis = 0; axis < sampling->dimensions; axis++)
        detail.span[axis] = ir_bcsel(b, ir_fge(b, x, y), gradients->along[0][axis], gradients->along[1][axis]);
    return detail;
}

static ir_ref clamp_integer(struct ir_builder *b, ir_ref x, ir_ref low, ir_ref high)
{
    return ir_imin(b, ir_imax(b, x, low), high);
}

static ir_ref fixed_operand(const struct cpu_access *access, enum cpu_frame_vector vector)
{
    struct ir_builder *b = access->b;
    ir_ref lod = ir_fmin(b, ir_fmax(b, access->operands[vector], ir_immf(b, -CPU_MAX_LOD)), ir_immf(b, CPU_MAX_LOD));
    return ir_f2i_round(b, ir_fmul_imm(b, lod, CPU_SUBTEXEL_STEPS));
}

static ir_ref find_bias(const struct cpu_access *access)
{
    struct ir_builder *b = access->b;
    const int32_t limit = CPU_MAX_LOD_BIAS * CPU_SUBTEXEL_STEPS;
    ir_ref bias = cpu_sampler_field(access, lod_bias);
    if (access->operation.mode != IR_TEX_MODE_BIAS || !access->operation.has_lod)
        return bias;
    return clamp_integer(b, ir_iadd(b, bias, fixed_operand(access, CPU_FRAME_LOD)), ir_imm32(b, -limit),
                         ir_imm32(b, limit));
}

/* A float's bits, read as an integer, are its logarithm with straight lines between the powers of two. Their upper half
 * is therefore that of the square root, with eight bits of fraction. A parabola in the mantissa makes up the rest, to
 * about one step. */
static ir_ref find_biased_lod(const struct cpu_access *access, const struct detail *detail)
{
    struct ir_builder *b = access->b;
    ir_ref bias = find_bias(access);
    if (access->operation.mode == IR_TEX_MODE_LOD)
        return access->operation.has_lod ? ir_iadd(b, fixed_operand(access, CPU_FRAME_LOD), bias) : bias;

    const uint32_t one_texel = float_to_bits(CPU_SUBTEXEL_STEPS * CPU_SUBTEXEL_STEPS) >> 16, parabola_height = 47;
    ir_ref mantissa = ir_ushr_imm(b, detail->squared, 7);
    ir_ref parabola = ir_umul_high_2x16(b, mantissa, ir_inot(b, mantissa));
    ir_ref straight = ir_ushr_imm(b, ir_iadd_imm(b, detail->squared, BIT(15)), 16);
    return ir_iadd(b, ir_iadd(b, straight, ir_iadd_imm(b, bias, -(uint64_t)one_texel)),
                   ir_umul_high_2x16(b, parabola, ir_imm32(b, parabola_height)));
}

/* Applies the sampler's and the shader's limits, and then those that are given. */
static ir_ref clamp_lod(const struct cpu_access *access, ir_ref lod, ir_ref lowest, ir_ref highest)
{
    struct ir_builder *b = access->b;
    ir_ref low = cpu_sampler_field(access, min_lod);
    ir_ref high = cpu_sampler_field(access, max_lod);
    if (access->operation.has_min_lod)
        lod = ir_imax(b, lod, fixed_operand(access, CPU_FRAME_MIN_LOD));
    return clamp_integer(b, lod, ir_imax(b, low, lowest), clamp_integer(b, high, lowest, highest));
}

static bool mixes_levels(const struct cpu_access *access)
{
    return access->sampler_key.mip_linear && !format_is_integer(access->format);
}

/* The level to read, with the next one's weight as its fraction. */
static ir_ref find_level(const struct cpu_access *access, ir_ref biased)
{
    struct ir_builder *b = access->b;
    ir_ref last = ir_iadd_imm(b, cpu_texture_field(access, level_count), -1);
    ir_ref fixed = clamp_lod(access, biased, ir_imm32(b, 0), ir_imul_imm(b, last, CPU_SUBTEXEL_STEPS));
    if (mixes_levels(access))
        return fixed;
    return ir_iand_imm(b, ir_iadd_imm(b, fixed, CPU_SUBTEXEL_STEPS / 2 - 1), -CPU_SUBTEXEL_STEPS);
}

/* The lowest of the lanes' levels. Where the guess is right, only a branch depends on them, and the processor reads
 * texels long before it knows the level of detail. */
static ir_ref lowest_level(struct ir_builder *b, ir_ref levels, ir_ref guess, ir_ref hint)
{
    ir_push_if(b, (hint ? ir_vote_all : ir_vote_any)(b, ir_ieq(b, levels, guess)));
    ir_push_else(b, 1, &guess);
    ir_ref level = ir_reduce(b, levels, IR_REDUCTION_UMIN, 0);
    if (hint)
        ir_store_global(b, hint, ir_imm32(b, 0), level, sizeof(uint32_t), 0);
    ir_pop_if(b, 1, &level);
    return level;
}

/* A lane takes the colour of each level up to its own, mixes in that of the next, and ignores the rest. */
static void add_level(const struct cpu_sampling *sampling, ir_ref fixed, ir_ref level, struct cpu_color *color,
                      const struct cpu_color *added)
{
    struct ir_builder *b = sampling->b;
    ir_ref own = ir_ushr_imm(b, fixed, CPU_SUBTEXEL_BITS);
    if (mixes_levels(sampling->access)) {
        ir_ref is_next = ir_ieq(b, own, ir_iadd_imm(b, level, -1));
        struct cpu_color mixed = cpu_mix_colors(sampling, color, added, ir_bcsel(b, is_next, fixed, ir_imm32(b, 0)));
        ir_ref weighs = ir_iand(b, is_next, ir_ine_imm(b, ir_iand_imm(b, fixed, CPU_SUBTEXEL_STEPS - 1), 0));
        /* With floats, even no weight would let an infinity in. */
        for (unsigned i = 0; i < cpu_color_count(sampling); i++)
            color->values[i] =
                sampling->packed ? mixed.values[i] : ir_bcsel(b, weighs, mixed.values[i], color->values[i]);
    }
    for (unsigned i = 0; i < cpu_color_count(sampling); i++)
        color->values[i] = ir_bcsel(b, ir_uge(b, own, level), added->values[i], color->values[i]);
}

/* Visits each level that some lane needs, from the lowest up: mostly one or two. */
static struct cpu_color visit_levels(const struct cpu_sampling *sampling, ir_ref fixed)
{
    struct ir_builder *b = sampling->b;
    unsigned count = cpu_color_count(sampling);
    ir_ref own = ir_ushr_imm(b, fixed, CPU_SUBTEXEL_BITS), hint = sampling->access->hint;
    ir_ref start = lowest_level(b, own, ir_load_global(b, 1, 32, hint, ir_imm32(b, 0), sizeof(uint32_t), 0), hint);
    ir_ref unset = ir_undef(b, 1, 32), state[] = {start, unset, unset, unset, unset};
    ir_push_loop(b, 1 + count, state);
    ir_ref level = state[0];
    struct cpu_color color = {{state[1], state[2], state[3], state[4]}}, added = cpu_filter_level(sampling, level);
    ir_ref whole = ir_ishl_imm(b, level, CPU_SUBTEXEL_BITS);
    ir_break_if(b, ir_vote_all(b, ir_ieq(b, whole, fixed)), count, added.values);
    add_level(sampling, fixed, level, &color, &added);

    ir_ref unfinished = ir_ult(b, whole, fixed), next = ir_iadd_imm(b, level, 1);
    ir_break_if(b, ir_inot(b, ir_vote_any(b, unfinished)), count, color.values);
    state[0] = lowest_level(b, ir_bcsel(b, unfinished, ir_umax(b, own, next), ir_imm32(b, UINT32_MAX)), next, IR_NONE);
    memcpy(&state[1], color.values, sizeof color.values);
    ir_pop_loop(b, 1 + count, state, color.values);
    return color;
}

/* Without `fixed`, there is only the first level. */
static void filter_levels(struct cpu_sampling sampling, ir_ref fixed, ir_ref values[4])
{
    cpu_fold_coordinates(&sampling);
    struct cpu_color color = fixed ? visit_levels(&sampling, fixed) : cpu_filter_level(&sampling, IR_NONE);
    cpu_unpack_color(&sampling, &color, values);
}

static void filter_probes(const struct cpu_sampling *sampling, const struct detail *detail, ir_ref fixed,
                          ir_ref values[4])
{
    struct ir_builder *b = sampling->b;
    ir_ref zero = ir_immf(b, 0), step = ir_frcp(b, detail->probes);
    ir_ref state[] = {zero, zero, zero, zero, ir_immf(b, 0.5f)}, *sums = state, *probe = &state[4];
    ir_push_loop(b, ARRAY_SIZE(state), state);
    struct cpu_sampling moved = *sampling;
    ir_ref along = ir_ffma(b, *probe, step, ir_immf(b, -0.5f)), colors[4];
    for (unsigned axis = 0; axis < sampling->dimensions; axis++)
        moved.coord[axis] = ir_ffma(b, detail->span[axis], along, sampling->coord[axis]);
    filter_levels(moved, fixed, colors);
    for (unsigned i = 0; i < 4; i++)
        sums[i] = ir_bcsel(b, ir_flt(b, *probe, detail->probes), ir_fadd(b, sums[i], colors[i]), sums[i]);
    *probe = ir_fadd_imm(b, *probe, 1);
    ir_break_if(b, ir_inot(b, ir_vote_any(b, ir_flt(b, *probe, detail->probes))), 4, sums);
    ir_pop_loop(b, ARRAY_SIZE(state), state, values);
    for (unsigned i = 0; i < 4; i++)
        values[i] = ir_fdiv(b, values[i], detail->probes);
}

static void emit_sample(const struct cpu_access *access, ir_ref results[4])
{
    struct ir_builder *b = access->b;
    enum ir_tex_mode mode = access->operation.mode;
    union cpu_sampler_key key = access->sampler_key;
    struct cpu_sampling sampling = begin_sampling(access);
    struct gradients gradients = read_gradients(&sampling);
    if (sampling.cube)
        project_onto_face(&sampling, &gradients);
    if (sampling.gathers) {
        cpu_fold_coordinates(&sampling);
        cpu_gather(&sampling, mode - IR_TEX_MODE_GATHER_R, results);
        return;
    }

    struct detail detail = find_detail(&sampling, &gradients);
    ir_ref biased = find_biased_lod(access, &detail);
    if (mode == IR_TEX_MODE_QUERY_LOD) {
        results[0] = ir_fmul_imm(b, ir_i2f(b, 32, find_level(access, biased)), 1.0 / CPU_SUBTEXEL_STEPS);
        results[1] = ir_fmul_imm(b, ir_i2f(b, 32, biased), 1.0 / CPU_SUBTEXEL_STEPS);
        return;
    }

    if (sampling.linear && key.mag_linear != key.min_linear) {
        ir_ref minified = clamp_lod(access, biased, ir_imm32(b, 0), ir_imm32(b, 1));
        sampling.nearest = ir_ieq_imm(b, minified, key.mag_linear);
    }
    ir_ref fixed = access->view->has_levels && !key.base_level_only ? find_level(access, biased) : IR_NONE, values[4];
    if (detail.probes)
        filter_probes(&sampling, &detail, fixed, values);
    else
        filter_levels(sampling, fixed, values);
    for (unsigned i = 0; i < 4; i++)
        results[i] = cpu_swizzle(access, values, i);
}

/* Many shaders ask for level 0 by a constant, which with most samplers leaves no choice of level or filter. */
void cpu_emit_sample(const struct cpu_access *access, ir_ref results[4])
{
    struct cpu_access simplified = *access;
    union cpu_operation operation = access->operation;
    if (operation.mode == IR_TEX_MODE_LOD && !operation.has_lod && access->sampler_key.keeps_zero) {
        simplified.sampler_key.base_level_only = true;
        simplified.sampler_key.min_linear = access->sampler_key.mag_linear;
    }
    emit_sample(&simplified, results);
}
