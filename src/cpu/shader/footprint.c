/* From coordinates to texels. Whatever the coordinates are, even NaN, each read is inside the level: the last step is
 * always a test or a clamp of integers. */
#include "cpu/shader/sample.h"

/* Beyond these, no offset brings a coordinate back into the image. As positions they still fit an integer. */
enum { FARTHEST_COORDINATE = 256, FARTHEST_TEXEL = 1 << 20 };

enum { QUAD_LANES = 4, PREFETCH_DISTANCE = 5, PREFETCHED_ROWS = 3 };

enum { MAX_FOOTPRINT_WORDS = CPU_MAX_FOOTPRINT * CPU_MAX_TEXEL_WORDS };

struct place {
    const struct cpu_sampling *sampling;
    ir_ref level;    /* the address of its description */
    ir_ref first[3]; /* the first texel on each axis, before wrapping */
};

#define level_field(place, field) cpu_level_field((place)->sampling->access, (place)->level, field)

static VkSamplerAddressMode sampler_mode(const struct cpu_sampling *sampling, unsigned axis)
{
    union cpu_sampler_key key = sampling->access->sampler_key;
    if (sampling->seamless)
        return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    return axis == 0 ? key.address_u : axis == 1 ? key.address_v : key.address_w;
}

/* What is left to do after cpu_fold_coordinates(). That mirrors them, unless the direction of the texels matters. */
static VkSamplerAddressMode address_mode(const struct cpu_sampling *sampling, unsigned axis)
{
    VkSamplerAddressMode mode = sampler_mode(sampling, axis);
    bool folded = mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT && !sampling->gathers && !sampling->offset[axis];
    return folded ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE : mode;
}

bool cpu_sampling_has_border(const struct cpu_sampling *sampling)
{
    bool border = false;
    for (unsigned axis = 0; axis < sampling->dimensions; axis++)
        border |= sampler_mode(sampling, axis) == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    return border;
}

static ir_ref fold_coordinate(const struct cpu_sampling *sampling, unsigned axis)
{
    struct ir_builder *b = sampling->b;
    ir_ref coord = sampling->coord[axis];
    VkSamplerAddressMode mode = sampler_mode(sampling, axis);
    if (sampling->seamless)
        return ir_fsat(b, coord);
    if (mode == VK_SAMPLER_ADDRESS_MODE_REPEAT)
        return ir_ffract(b, coord);
    if (mode != VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT) {
        float limit = sampling->access->sampler_key.unnormalized ? FARTHEST_TEXEL : FARTHEST_COORDINATE;
        return ir_fmin(b, ir_fmax(b, coord, ir_immf(b, -limit)), ir_immf(b, limit));
    }
    ir_ref turns = ir_fmul_imm(b, coord, 0.5);
    if (address_mode(sampling, axis) == mode)
        return ir_fmul_imm(b, ir_ffract(b, turns), 2);
    return ir_fabs(b, ir_ffma(b, ir_fround_even(b, turns), ir_immf(b, -2), coord));
}

void cpu_fold_coordinates(struct cpu_sampling *sampling)
{
    for (unsigned axis = 0; axis < sampling->dimensions; axis++)
        sampling->coord[axis] = fold_coordinate(sampling, axis);
}

/* The first texel's index, with the second one's weight as its fraction. */
static ir_ref find_position(const struct cpu_sampling *sampling, ir_ref level, unsigned axis)
{
    struct ir_builder *b = sampling->b;
    ir_ref coord = sampling->coord[axis], nearest = IR_NONE;
    ir_ref scale = sampling->access->sampler_key.unnormalized ? ir_immf(b, CPU_SUBTEXEL_STEPS)
                                                              : cpu_level_field(sampling->access, level, scale[axis]);
    if (!sampling->linear || sampling->nearest) {
        ir_ref position = ir_fmul(b, coord, scale);
        bool positive = sampler_mode(sampling, axis) <= VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
        nearest = ir_f2i(b, 32, positive ? position : ir_ffloor(b, position));
    }
    if (!sampling->linear)
        return nearest;

    ir_ref linear = ir_f2i_round(b, ir_ffma(b, coord, scale, ir_immf(b, -0.5f * CPU_SUBTEXEL_STEPS)));
    if (!nearest)
        return linear;
    if (sampling->seamless)
        nearest = ir_imin(b, nearest,
                          ir_imul_imm(b, cpu_level_field(sampling->access, level, last[axis]), CPU_SUBTEXEL_STEPS));
    return ir_bcsel(b, sampling->nearest, ir_iand_imm(b, nearest, -CPU_SUBTEXEL_STEPS), linear);
}

static ir_ref modulo(struct ir_builder *b, ir_ref index, ir_ref period)
{
    ir_ref turns = ir_ffloor(b, ir_fdiv(b, ir_fadd_imm(b, ir_i2f(b, 32, index), 0.5), ir_i2f(b, 32, period)));
    return ir_isub(b, index, ir_imul(b, ir_f2i(b, 32, turns), period));
}

/* Read as unsigned, a negative number is larger than any index. So a minimum wraps both -1 and the period. */
static ir_ref repeat_index(const struct place *place, unsigned axis, bool second, ir_ref period)
{
    struct ir_builder *b = place->sampling->b;
    ir_ref first = place->sampling->offset[axis] ? modulo(b, place->first[axis], period) : place->first[axis];
    ir_ref last = ir_iadd_imm(b, period, -1);
    first = ir_umin(b, first, last);
    return second ? ir_umin(b, ir_iadd_imm(b, first, 1), ir_isub(b, first, last)) : first;
}

static ir_ref wrap_index(const struct place *place, unsigned axis, bool second)
{
    struct ir_builder *b = place->sampling->b;
    VkSamplerAddressMode mode = address_mode(place->sampling, axis);
    ir_ref size = level_field(place, size[axis]), index = ir_iadd_imm(b, place->first[axis], second);
    if (mode == VK_SAMPLER_ADDRESS_MODE_REPEAT)
        return repeat_index(place, axis, second, size);
    if (mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT) {
        ir_ref period = ir_imul_imm(b, size, 2);
        index = repeat_index(place, axis, second, period);
        return ir_imin(b, index, ir_isub(b, ir_iadd_imm(b, period, -1), index));
    }
    ir_ref lowest = mode == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE ? ir_inot(b, index) : ir_imm32(b, 0);
    return ir_imin(b, ir_imax(b, index, lowest), level_field(place, last[axis]));
}

static ir_ref axis_pitch(const struct place *place, unsigned axis)
{
    struct ir_builder *b = place->sampling->b;
    return axis ? level_field(place, pitch[axis - 1]) : ir_imm32(b, place->sampling->access->format->block_size);
}

/* From the start of the level. `face` may be IR_NONE. */
static ir_ref texel_offset(const struct place *place, ir_ref face, const ir_ref *index)
{
    const struct cpu_sampling *sampling = place->sampling;
    struct ir_builder *b = sampling->b;
    ir_ref slice = ir_iadd(b, sampling->layer ? sampling->layer : ir_imm32(b, 0), face ? face : ir_imm32(b, 0));
    ir_ref offset = ir_imul(b, slice, axis_pitch(place, 2));
    for (unsigned axis = sampling->dimensions; axis-- > 0;)
        offset = ir_iadd(b, offset, ir_imul(b, index[axis], axis_pitch(place, axis)));
    return offset;
}

static ir_ref level_texels(const struct place *place)
{
    struct ir_builder *b = place->sampling->b;
    return ir_iadd(b, cpu_texture_field(place->sampling->access, texels), ir_u2u(b, 64, level_field(place, offset)));
}

/* The processor does not foresee how a tile walks over a texture. A vector's lanes mostly lie along a row of pixels and
 * the next vectors continue it, so this asks for the texels that are some vectors further on. */
static void prefetch_ahead(const struct place *place, ir_ref offset)
{
    struct ir_builder *b = place->sampling->b;
    unsigned width = place->sampling->access->operation.wide ? CPU_MAX_WIDTH : CPU_SUBGROUP_SIZE;
    ir_ref step = ir_isub(b, ir_permute_lanes(b, offset, ir_imm32(b, width - QUAD_LANES)), offset);
    ir_ref ahead = ir_iadd(b, offset, ir_imul_imm(b, step, PREFETCH_DISTANCE * CPU_MAX_WIDTH / width));
    ir_ref row = level_texels(place);
    for (int i = 0; i < PREFETCHED_ROWS - !place->sampling->linear; i++) {
        ir_prefetch(b, row, ahead);
        row = ir_iadd(b, row, ir_u2u(b, 64, axis_pitch(place, 1)));
    }
}

/* Wraps and reads each texel by itself. */
static void read_anywhere(const struct place *place, ir_ref *words)
{
    const struct cpu_sampling *sampling = place->sampling;
    const struct cpu_access *access = sampling->access;
    struct ir_builder *b = sampling->b;
    bool seamless = sampling->seamless && sampling->linear;
    for (unsigned texel = 0; texel < cpu_footprint_size(sampling); texel++) {
        ir_ref index[3], face = sampling->face.index;
        for (unsigned axis = 0; axis < sampling->dimensions; axis++) {
            bool second = texel & BIT(axis);
            index[axis] = seamless ? ir_iadd_imm(b, place->first[axis], second) : wrap_index(place, axis, second);
        }
        if (seamless)
            face = cpu_cube_fold(b, &sampling->face, level_field(place, size[0]), index);
        ir_ref offset = texel_offset(place, face, index);
        if (!sampling->linear)
            prefetch_ahead(place, offset);
        if (access->view->live_blocks)
            cpu_decode_live_blocks(access, ir_iadd(b, offset, level_field(place, offset)));
        cpu_format_load(b, access->format, level_texels(place), offset,
                        sampling->linear ? 0 : cpu_nearby_access(access->format),
                        &words[texel * cpu_format_words(access->format)]);
    }
}

/* Both texels of a row, with as few loads as their size allows. */
static void read_row(const struct cpu_access *access, ir_ref base, ir_ref offset, ir_ref *words)
{
    struct ir_builder *b = access->b;
    unsigned size = access->format->block_size, count = 2 * cpu_format_words(access->format);
    if (size < sizeof(uint32_t)) {
        words[0] = ir_load_global(b, 1, 32, base, offset, size, 0);
        words[1] = ir_ushr_imm(b, words[0], 8 * size);
        return;
    }
    for (unsigned done = 0; done < count; done += IR_MAX_COMPONENTS) {
        unsigned part = MIN(count, IR_MAX_COMPONENTS);
        ir_ref loaded = ir_load_global(b, part, 32, base, ir_iadd_imm(b, offset, done * sizeof(uint32_t)),
                                       sizeof(uint32_t), cpu_nearby_access(access->format));
        for (unsigned i = 0; i < part; i++)
            words[done + i] = ir_extract(b, loaded, i);
    }
}

/* Where the row that has this texel of a footprint starts, if the first one's starts the level. */
static ir_ref row_base(const struct place *place, unsigned texel)
{
    struct ir_builder *b = place->sampling->b;
    ir_ref base = level_texels(place);
    for_each_bit (axis, texel)
        base = ir_iadd(b, base, ir_u2u(b, 64, axis_pitch(place, axis)));
    return base;
}

/* Away from the edges nothing wraps, and all rows are at the same offsets from their own starts. */
static void read_inside(const struct place *place, ir_ref *words)
{
    const struct cpu_sampling *sampling = place->sampling;
    const struct format_info *format = sampling->access->format;
    struct ir_builder *b = sampling->b;
    ir_ref offset = texel_offset(place, sampling->face.index, place->first);
    offset = ir_bcsel(b, ir_active_lanes(b), offset, ir_imm32(b, 0));
    prefetch_ahead(place, offset);
    bool squares = format->block_size <= sizeof(uint32_t) && sampling->dimensions > 1;
    for (unsigned texel = 0; texel < cpu_footprint_size(sampling); texel += squares ? 4 : 2) {
        if (!squares) {
            read_row(sampling->access, row_base(place, texel), offset, &words[texel * cpu_format_words(format)]);
            continue;
        }
        ir_ref square =
            ir_gather_rows(b, row_base(place, texel), offset, row_base(place, texel + 2), format->block_size);
        for (unsigned i = 0; i < 4; i++) {
            unsigned byte = i / 2 * sizeof(uint64_t) + i % 2 * format->block_size;
            words[texel + i] = ir_ushr_imm(b, ir_extract(b, square, byte / 4), 8 * (byte % 4));
        }
    }
}

static ir_ref is_inside(const struct place *place)
{
    const struct cpu_sampling *sampling = place->sampling;
    struct ir_builder *b = sampling->b;
    if (!sampling->linear || sampling->access->view->live_blocks)
        return ir_imm_bool(b, false);
    ir_ref inside = ir_imm_bool(b, true);
    for (unsigned axis = 0; axis < sampling->dimensions; axis++)
        inside = ir_iand(b, inside, ir_ult(b, place->first[axis], level_field(place, last[axis])));
    return ir_vote_all(b, inside);
}

static ir_ref is_border(const struct place *place, unsigned texel)
{
    struct ir_builder *b = place->sampling->b;
    ir_ref border = IR_NONE;
    for (unsigned axis = 0; axis < place->sampling->dimensions; axis++) {
        if (address_mode(place->sampling, axis) != VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER)
            continue;
        ir_ref index = ir_iadd_imm(b, place->first[axis], texel >> axis & 1);
        ir_ref beyond = ir_uge(b, index, level_field(place, size[axis]));
        border = border ? ir_ior(b, border, beyond) : beyond;
    }
    return border;
}

struct cpu_footprint cpu_read_footprint(const struct cpu_sampling *sampling, ir_ref level)
{
    struct ir_builder *b = sampling->b;
    struct place place = {sampling, cpu_texture_level(b, sampling->access->texture, level)};
    struct cpu_footprint footprint = {0};
    for (unsigned axis = 0; axis < sampling->dimensions; axis++) {
        footprint.fractions[axis] = find_position(sampling, place.level, axis);
        place.first[axis] = ir_ishr_imm(b, footprint.fractions[axis], CPU_SUBTEXEL_BITS);
        if (sampling->offset[axis])
            place.first[axis] = ir_iadd(b, place.first[axis], sampling->offset[axis]);
    }

    unsigned texel_words = cpu_format_words(sampling->access->format), texels = cpu_footprint_size(sampling);
    ir_ref words[MAX_FOOTPRINT_WORDS] = {0};
    ir_push_if(b, is_inside(&place));
    if (!b->unreachable)
        read_inside(&place, words);
    ir_push_else(b, texels * texel_words, words);
    read_anywhere(&place, words);
    ir_pop_if(b, texels * texel_words, words);

    for (unsigned texel = 0; texel < texels; texel++) {
        memcpy(footprint.words[texel], &words[texel * texel_words], texel_words * sizeof *words);
        footprint.outside[texel] = is_border(&place, texel);
    }
    return footprint;
}
