/* Reads a sampling routine's operands, finds the level of detail, and filters across levels and along the long axis of
 * an anisotropic footprint. */
#include "cpu/shader/sample.h"

enum { CUBE_FACES = 6 };

/* How the coordinates change from pixel to pixel, in x and in y. */
struct gradients {
    ir_ref along[2][3];
};

struct detail {
    ir_ref lod;     /* before any bias */
    ir_ref probes;  /* how many points an anisotropic filter averages, as a float; or IR_NONE */
    ir_ref span[3]; /* the line that they are on */
};

static ir_ref operand(const struct cpu_access *access, unsigned vector)
{
    return cpu_frame_load(access->b, access->frame, vector);
}

static bool is_gather(enum ir_tex_mode mode)
{
    return mode >= IR_TEX_MODE_GATHER_R && mode <= IR_TEX_MODE_GATHER_A;
}

static bool can_pack(const struct cpu_sampling *sampling)
{
    const struct cpu_access *access = sampling->access;
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &access->format->channels[i];
        if (channel->type != FORMAT_NONE && (channel->type != FORMAT_UNORM || channel->bits != 8))
            return false;
    }
    return sampling->linear && !is_gather(access->operation.mode) && !access->operation.has_compare &&
           access->sampler_key.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE &&
           !cpu_sampling_has_border(sampling);
}

static ir_ref read_layer(const struct cpu_sampling *sampling, unsigned coordinate)
{
    struct ir_builder *b = sampling->b;
    unsigned step = sampling->cube ? CUBE_FACES : 1;
    ir_ref rounded =
        ir_f2i_round(b, ir_fmin(b, operand(sampling->access, CPU_FRAME_COORD + coordinate), ir_immf(b, UINT16_MAX)));
    ir_ref layer = ir_imul_imm(b, ir_imax(b, rounded, ir_imm32(b, 0)), step);
    return ir_umin(b, layer, ir_iadd_imm(b, cpu_level_field(sampling->access, size[2], IR_NONE), -(int)step));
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
        .linear = is_gather(access->operation.mode) ||
                  ((key.mag_linear || key.min_linear) && !format_is_integer(access->format)),
    };
    sampling.packed = can_pack(&sampling);

    unsigned coordinates = sampling.dimensions + sampling.cube;
    for (unsigned i = 0; i < coordinates; i++) {
        sampling.coord[i] = operand(access, CPU_FRAME_COORD + i);
        sampling.offset[i] = access->operation.has_offset ? operand(access, CPU_FRAME_OFFSET + i) : IR_NONE;
    }
    if (type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY)
        sampling.layer = read_layer(&sampling, coordinates);
    if (access->operation.has_compare) {
        sampling.compare = operand(access, CPU_FRAME_COMPARE);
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
        gradients.along[0][i] = given ? operand(access, CPU_FRAME_DDX + i) : ir_ddx_coarse(sampling->b, coord);
        gradients.along[1][i] = given ? operand(access, CPU_FRAME_DDY + i) : ir_ddy_coarse(sampling->b, coord);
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

/* In texels of the first level. */
static ir_ref squared_length(const struct cpu_sampling *sampling, const ir_ref *gradient)
{
    struct ir_builder *b = sampling->b;
    ir_ref sum = IR_NONE;
    for (unsigned axis = 0; axis < sampling->dimensions; axis++) {
        ir_ref scale = cpu_load_field(b, sampling->access->texture, struct cpu_texture, scale[axis]);
        ir_ref texels = ir_fmul(b, gradient[axis], scale);
        sum = sum ? ir_ffma(b, texels, texels, sum) : ir_fmul(b, texels, texels);
    }
    return sum;
}

/* A float's bits, read as an integer, are its logarithm with straight lines between the powers of two. A parabola makes
 * up the rest, to within 0.008. */
static ir_ref quick_log2(struct ir_builder *b, ir_ref x)
{
    ir_ref coarse = ir_ffma(b, ir_i2f(b, 32, x), ir_immf(b, 0x1p-23f), ir_immf(b, -127));
    ir_ref fraction = ir_ffract(b, coarse);
    return ir_ffma(b, ir_ffma(b, ir_fneg(b, fraction), fraction, fraction), ir_immf(b, 0.3466f), coarse);
}

static bool is_anisotropic(const struct cpu_sampling *sampling)
{
    union cpu_sampler_key key = sampling->access->sampler_key;
    return key.anisotropic && key.min_linear && sampling->linear && sampling->dimensions > 1 &&
           key.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
}

static struct detail find_detail(const struct cpu_sampling *sampling, const struct gradients *gradients)
{
    struct ir_builder *b = sampling->b;
    const struct cpu_access *access = sampling->access;
    if (access->operation.mode == IR_TEX_MODE_LOD)
        return (struct detail){access->operation.has_lod ? operand(access, CPU_FRAME_LOD) : ir_immf(b, 0)};

    struct detail detail = {0};
    ir_ref x = squared_length(sampling, gradients->along[0]), y = squared_length(sampling, gradients->along[1]);
    ir_ref squared = ir_fmax(b, x, y);
    if (is_anisotropic(sampling)) {
        /* Probes less than a texel apart would add nothing, nor would one more for a ratio just above a whole number.
         */
        ir_ref ratio = ir_fsqrt(b, ir_fdiv(b, squared, ir_fmax(b, ir_fmin(b, x, y), ir_immf(b, 1))));
        ir_ref limit = cpu_load_field(b, access->sampler, struct cpu_sampler_state, max_anisotropy);
        ratio = ir_fmin(b, ir_fmax(b, ratio, ir_immf(b, 1)), limit);
        squared = ir_fdiv(b, squared, ir_fmul(b, ratio, ratio));
        detail.probes = ir_fceil(b, ir_fadd_imm(b, ratio, -0.125));
        for (unsigned axis = 0; axis < sampling->dimensions; axis++)
            detail.span[axis] = ir_bcsel(b, ir_fge(b, x, y), gradients->along[0][axis], gradients->along[1][axis]);
    }
    bool queried = access->operation.mode == IR_TEX_MODE_QUERY_LOD;
    detail.lod = ir_fmul_imm(b, queried ? ir_flog2(b, squared) : quick_log2(b, squared), 0.5);
    return detail;
}

static ir_ref add_bias(const struct cpu_access *access, ir_ref lod)
{
    struct ir_builder *b = access->b;
    ir_ref bias = cpu_load_field(b, access->sampler, struct cpu_sampler_state, lod_bias);
    if (access->operation.mode == IR_TEX_MODE_BIAS && access->operation.has_lod) {
        bias = ir_fadd(b, bias, operand(access, CPU_FRAME_LOD));
        bias = ir_fmin(b, ir_fmax(b, bias, ir_immf(b, -CPU_MAX_LOD_BIAS)), ir_immf(b, CPU_MAX_LOD_BIAS));
    }
    return ir_fadd(b, lod, bias);
}

static ir_ref clamp_lod(const struct cpu_access *access, ir_ref lod)
{
    struct ir_builder *b = access->b;
    lod = ir_fmax(b, lod, cpu_load_field(b, access->sampler, struct cpu_sampler_state, min_lod));
    if (access->operation.has_min_lod)
        lod = ir_fmax(b, lod, operand(access, CPU_FRAME_MIN_LOD));
    return ir_fmin(b, lod, cpu_load_field(b, access->sampler, struct cpu_sampler_state, max_lod));
}

static ir_ref last_level(const struct cpu_access *access)
{
    return ir_iadd_imm(access->b, cpu_load_field(access->b, access->texture, struct cpu_texture, level_count), -1);
}

static bool mixes_levels(const struct cpu_access *access)
{
    return access->sampler_key.mip_linear && !format_is_integer(access->format);
}

/* The level, with CPU_SUBTEXEL_BITS of fraction. */
static ir_ref fixed_level(const struct cpu_access *access, ir_ref lod)
{
    struct ir_builder *b = access->b;
    const uint32_t steps = BIT(CPU_SUBTEXEL_BITS);
    ir_ref fixed = ir_f2i_round(b, ir_fmul_imm(b, ir_fmin(b, lod, ir_immf(b, CPU_MAX_WIDTH)), steps));
    fixed = ir_imin(b, ir_imax(b, fixed, ir_imm32(b, 0)), ir_imul_imm(b, last_level(access), steps));
    return mixes_levels(access) ? fixed : ir_iand_imm(b, ir_iadd_imm(b, fixed, steps / 2 - 1), ~(steps - 1));
}

static void filter_levels(const struct cpu_sampling *sampling, ir_ref fixed, ir_ref values[4])
{
    struct ir_builder *b = sampling->b;
    struct cpu_color color = cpu_filter_level(sampling, fixed ? ir_ushr_imm(b, fixed, CPU_SUBTEXEL_BITS) : IR_NONE);
    if (fixed && mixes_levels(sampling->access)) {
        uint32_t fraction_mask = bit_mask(CPU_SUBTEXEL_BITS);
        ir_push_if(b, ir_vote_any(b, ir_ine_imm(b, ir_iand_imm(b, fixed, fraction_mask), 0)));
        struct cpu_color next =
            cpu_filter_level(sampling, ir_ushr_imm(b, ir_iadd_imm(b, fixed, fraction_mask), CPU_SUBTEXEL_BITS));
        next = cpu_mix_colors(sampling, &color, &next, fixed);
        ir_push_else(b, cpu_color_count(sampling), next.values);
        ir_pop_if(b, cpu_color_count(sampling), color.values);
    }
    cpu_unpack_color(sampling, &color, values);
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
    filter_levels(&moved, fixed, colors);
    for (unsigned i = 0; i < 4; i++)
        sums[i] = ir_bcsel(b, ir_flt(b, *probe, detail->probes), ir_fadd(b, sums[i], colors[i]), sums[i]);
    *probe = ir_fadd_imm(b, *probe, 1);
    ir_break_if(b, ir_inot(b, ir_vote_any(b, ir_flt(b, *probe, detail->probes))), 4, sums);
    ir_pop_loop(b, ARRAY_SIZE(state), state, values);
    for (unsigned i = 0; i < 4; i++)
        values[i] = ir_fdiv(b, values[i], detail->probes);
}

void cpu_emit_sample(const struct cpu_access *access, ir_ref results[4])
{
    struct ir_builder *b = access->b;
    enum ir_tex_mode mode = access->operation.mode;
    union cpu_sampler_key key = access->sampler_key;
    struct cpu_sampling sampling = begin_sampling(access);
    struct gradients gradients = read_gradients(&sampling);
    if (sampling.cube)
        project_onto_face(&sampling, &gradients);
    if (is_gather(mode)) {
        cpu_gather(&sampling, mode - IR_TEX_MODE_GATHER_R, results);
        return;
    }

    struct detail detail = find_detail(&sampling, &gradients);
    ir_ref biased = add_bias(access, detail.lod), lod = clamp_lod(access, biased);
    if (mode == IR_TEX_MODE_QUERY_LOD) {
        results[0] = ir_fmul_imm(b, ir_i2f(b, 32, fixed_level(access, lod)), 1.0 / BIT(CPU_SUBTEXEL_BITS));
        results[1] = biased;
        return;
    }

    if (sampling.linear && key.mag_linear != key.min_linear)
        sampling.nearest = key.mag_linear ? ir_flt(b, ir_immf(b, 0), lod) : ir_fge(b, ir_immf(b, 0), lod);
    ir_ref fixed = access->view->has_levels && !key.base_level_only ? fixed_level(access, lod) : IR_NONE, values[4];
    if (detail.probes)
        filter_probes(&sampling, &detail, fixed, values);
    else
        filter_levels(&sampling, fixed, values);
    for (unsigned i = 0; i < 4; i++)
        results[i] = cpu_swizzle(access, values, i);
}
