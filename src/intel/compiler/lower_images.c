/* Brings image operations to what the sampler and the typed data port take.
 *
 *     x = tex d, d, u (1d, gradient)     ->     x = tex d, d, (u, 0.5), lod (2d, lod)
 *     s = image_size d                   ->     fields of the surface state, which a load reads from the heap
 *
 * A 1D image is a 2D one of one row. The sampler takes gradients only for a plain 2D image (an erratum), so for the
 * others the shader finds the level.
 */
#include "intel/compiler/lower.h"

/* The dwords of a surface state from the size on, and the places of fields in them. */
enum { SIZE_OFFSET = 8, SIDES_DWORD = 0, DEPTH_DWORD = 1, SAMPLES_DWORD = 2, LEVELS_DWORD = 3 };
enum {
    SIDE_BITS = 14,
    HEIGHT_SHIFT = 16,
    DEPTH_SHIFT = 21,
    PITCH_BITS = 18,
    LEVEL_BITS = 4,
    BUFFER_WIDTH_BITS = 7,
    SAMPLES_SHIFT = 3,
    SAMPLES_BITS = 3
};

enum { BIAS_SHIFT = 1, BIAS_BITS = 13, BIAS_ONE = 256 }; /* in the first dword of a sampler state */
enum { SIXTH_SHIFT = 16, SIXTH = BIT(SIXTH_SHIFT) / 6 + 1 };

ir_ref intel_load_heap(struct ir_builder *b, unsigned components, unsigned bit_size, ir_ref offset, uint32_t align)
{
    return ir_load_ssbo(b, components, bit_size, ir_imm(b, 64, INTEL_HEAP_HANDLE), offset, align,
                        IR_ACCESS_CONSTANT | IR_ACCESS_SPECULATE);
}

static ir_ref state_field(struct ir_builder *b, ir_ref descriptor, unsigned dword, unsigned shift, unsigned bits)
{
    ir_ref state = ir_ushr_imm(b, ir_unpack_64_low(b, descriptor), INTEL_HANDLE_SHIFT);
    ir_ref dwords = intel_load_heap(b, 4, 32, ir_iadd_imm(b, state, SIZE_OFFSET), SIZE_OFFSET);
    return ir_iand_imm(b, ir_ushr_imm(b, ir_extract(b, dwords, dword), shift), bit_mask(bits));
}

static ir_ref last_index(struct ir_builder *b, ir_ref descriptor, unsigned axis)
{
    if (axis == 2)
        return state_field(b, descriptor, DEPTH_DWORD, DEPTH_SHIFT, 32 - DEPTH_SHIFT);
    return state_field(b, descriptor, SIDES_DWORD, axis * HEIGHT_SHIFT, SIDE_BITS);
}

ir_ref intel_buffer_elements(struct ir_builder *b, ir_ref descriptor)
{
    ir_ref upper = ir_ior(b, ir_ishl_imm(b, last_index(b, descriptor, 2), SIDE_BITS), last_index(b, descriptor, 1));
    return ir_iadd_imm(b, ir_ior(b, ir_ishl_imm(b, upper, BUFFER_WIDTH_BITS), last_index(b, descriptor, 0)), 1);
}

static ir_ref zero_if_null(struct ir_builder *b, ir_ref descriptor, ir_ref value)
{
    ir_ref last_pitch_byte = state_field(b, descriptor, DEPTH_DWORD, 0, PITCH_BITS);
    return ir_bcsel(b, ir_ine_imm(b, last_pitch_byte, 0), value, ir_imm32(b, 0));
}

static bool is_cube(enum ir_dim dim)
{
    return dim == IR_DIM_CUBE || dim == IR_DIM_CUBE_ARRAY;
}

static unsigned spatial_axes(enum ir_dim dim)
{
    return dim == IR_DIM_1D || dim == IR_DIM_1D_ARRAY ? 1 : dim == IR_DIM_3D ? 3 : 2;
}

/* A sampled view has a level for the shader to count from. A storage view, which takes no `lod`, has just one. */
static ir_ref level_side(struct ir_builder *b, ir_ref descriptor, unsigned axis, ir_ref lod)
{
    ir_ref level = state_field(b, descriptor, LEVELS_DWORD, lod ? LEVEL_BITS : 0, LEVEL_BITS);
    ir_ref side = ir_ushr(b, ir_iadd_imm(b, last_index(b, descriptor, axis), 1), lod ? ir_iadd(b, level, lod) : level);
    return ir_umax(b, side, ir_imm32(b, 1));
}

static ir_ref lower_size(struct ir_builder *b, const struct ir_instr *instr)
{
    if (instr->image.dim == IR_DIM_BUFFER)
        return intel_buffer_elements(b, instr->src[0]);
    ir_ref size[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < instr->components; i++)
        size[i] = i < spatial_axes(instr->image.dim) ? level_side(b, instr->src[0], i, instr->src[1])
                                                     : ir_iadd_imm(b, last_index(b, instr->src[0], 2), 1);
    if (instr->image.dim == IR_DIM_CUBE_ARRAY && !instr->src[1] &&
        instr->components > 2) /* a storage view counts faces */
        size[2] = ir_ushr_imm(b, ir_imul_imm(b, size[2], SIXTH), SIXTH_SHIFT);
    for (unsigned i = 0; i < instr->components; i++)
        size[i] = zero_if_null(b, instr->src[0], size[i]);
    return ir_vec(b, instr->components, size);
}

static ir_ref add_second_axis(struct ir_builder *b, ir_ref vector, ir_ref y)
{
    unsigned count = ir_get(b, vector)->components;
    return ir_vec(b, count + 1, (ir_ref[]){ir_extract(b, vector, 0), y, ir_extract(b, vector, count - 1)});
}

/* The component of `vector` along the axis on which `direction` is longest. */
static ir_ref along_major_axis(struct ir_builder *b, ir_ref direction, ir_ref vector)
{
    ir_ref x = ir_fabs(b, ir_extract(b, direction, 0)), y = ir_fabs(b, ir_extract(b, direction, 1));
    ir_ref z_wins = ir_fge(b, ir_fabs(b, ir_extract(b, direction, 2)), ir_fmax(b, x, y));
    ir_ref of_two = ir_bcsel(b, ir_fge(b, y, x), ir_extract(b, vector, 1), ir_extract(b, vector, 0));
    return ir_bcsel(b, z_wins, ir_extract(b, vector, 2), of_two);
}

/* In texels. On a cube, this is the change of the direction's projection onto its face, which is 2 wide. */
static ir_ref squared_footprint(struct ir_builder *b, enum ir_dim dim, const ir_ref *sources, ir_ref gradient)
{
    ir_ref sum = ir_immf(b, 0), direction = sources[INTEL_TEX_COORD];
    for (unsigned i = 0; i < ir_get(b, gradient)->components; i++) {
        ir_ref change = ir_extract(b, gradient, i);
        if (is_cube(dim)) {
            ir_ref inverse = ir_frcp(b, along_major_axis(b, direction, direction));
            ir_ref shrink =
                ir_fmul(b, ir_fmul(b, ir_extract(b, direction, i), inverse), along_major_axis(b, direction, gradient));
            change = ir_fmul(b, ir_fsub(b, change, shrink), ir_fmul_imm(b, inverse, 0.5));
        }
        ir_ref side = level_side(b, sources[INTEL_TEX_IMAGE], is_cube(dim) ? 0 : i, ir_imm32(b, 0));
        change = ir_fmul(b, change, ir_u2f(b, 32, side));
        sum = ir_ffma(b, change, change, sum);
    }
    return sum;
}

/* The sampler wants a direction whose longest component is 1. */
static ir_ref normalize_direction(struct ir_builder *b, ir_ref direction)
{
    ir_ref scale = ir_frcp(b, ir_fabs(b, along_major_axis(b, direction, direction))), parts[4];
    unsigned count = ir_get(b, direction)->components;
    for (unsigned i = 0; i < count; i++)
        parts[i] = i < 3 ? ir_fmul(b, ir_extract(b, direction, i), scale) : ir_extract(b, direction, i);
    return ir_vec(b, count, parts);
}

static void find_level_from_gradients(struct ir_builder *b, struct ir_instr *instr, ir_ref *sources)
{
    ir_ref along_x = squared_footprint(b, instr->image.dim, sources, sources[INTEL_TEX_DDX]);
    ir_ref longest = ir_fmax(b, along_x, squared_footprint(b, instr->image.dim, sources, sources[INTEL_TEX_DDY]));
    sources[INTEL_TEX_LOD] = ir_fmul_imm(b, ir_flog2(b, longest), 0.5);
    sources[INTEL_TEX_DDX] = sources[INTEL_TEX_DDY] = IR_NONE;
    instr->image.mode = IR_TEX_MODE_LOD;
}

/* The sampler will add this to any level that it is given. */
static ir_ref sampler_bias(struct ir_builder *b, const ir_ref *sources)
{
    ir_ref dword = intel_load_heap(b, 1, 32, ir_unpack_64_high(b, sources[INTEL_TEX_SAMPLER]), 4);
    ir_ref fixed = ir_ishr_imm(b, ir_ishl_imm(b, dword, 32 - BIAS_SHIFT - BIAS_BITS), 32 - BIAS_BITS);
    return ir_fmul_imm(b, ir_i2f(b, 32, fixed), 1.0 / BIAS_ONE);
}

/* No message has a reference, a bias and a least level together. */
static void find_biased_level(struct ir_builder *b, struct ir_instr *instr, ir_ref *sources)
{
    ir_ref asked[INTEL_TEX_SOURCES] = {sources[INTEL_TEX_IMAGE], sources[INTEL_TEX_SAMPLER], sources[INTEL_TEX_COORD]};
    struct ir_instr query = *instr;
    query.src = asked;
    query.components = 2;
    query.image.mode = IR_TEX_MODE_QUERY_LOD;
    ir_ref unclamped = ir_extract(b, intel_emit_with_one_surface(b, &query, asked), 1);
    sources[INTEL_TEX_LOD] = ir_fadd(b, sources[INTEL_TEX_LOD], ir_fsub(b, unclamped, sampler_bias(b, sources)));
    instr->image.mode = IR_TEX_MODE_LOD;
}

static bool fits_header(struct ir_builder *b, ir_ref offset)
{
    for (unsigned i = 0; i < ir_get(b, offset)->components; i++) {
        ir_ref along = ir_extract(b, offset, i);
        int32_t texels = ir_is_const(b, along) ? (int32_t)ir_get(b, along)->value : INT32_MAX;
        if (texels < INTEL_SMALLEST_OFFSET || texels > INTEL_LARGEST_OFFSET)
            return false;
    }
    return true;
}

/* Only a gather may have a large or varying offset, and it reads the first level. */
static void move_coordinates(struct ir_builder *b, ir_ref *sources)
{
    ir_ref coord = sources[INTEL_TEX_COORD], offset = sources[INTEL_TEX_OFFSET], parts[4];
    for (unsigned i = 0; i < ir_get(b, coord)->components; i++) {
        parts[i] = ir_extract(b, coord, i);
        if (i < ir_get(b, offset)->components) {
            ir_ref texel = ir_frcp(b, ir_u2f(b, 32, level_side(b, sources[INTEL_TEX_IMAGE], i, ir_imm32(b, 0))));
            parts[i] = ir_ffma(b, ir_i2f(b, 32, ir_extract(b, offset, i)), texel, parts[i]);
        }
    }
    sources[INTEL_TEX_COORD] = ir_vec(b, ir_get(b, coord)->components, parts);
    sources[INTEL_TEX_OFFSET] = IR_NONE;
}

/* The sampler becomes its state's offset in the heap, in the high half. */
static void lower_sampling(struct ir_builder *b, struct ir_instr *instr, ir_ref *sources)
{
    ir_ref handle = ir_unpack_64_low(b, sources[INTEL_TEX_SAMPLER]);
    uint32_t beyond = INTEL_SURFACE_STATE_BYTES;
    const struct ir_instr *sum = ir_get(b, handle);
    if (sum->op == IR_OP_IADD && ir_is_const(b, sum->src[1])) { /* the samplers of a set then share the shift */
        beyond += ir_get(b, sum->src[1])->value >> INTEL_HANDLE_SHIFT;
        handle = sum->src[0];
    }
    sources[INTEL_TEX_SAMPLER] =
        ir_pack_64(b, ir_imm32(b, 0), ir_iadd_imm(b, ir_ushr_imm(b, handle, INTEL_HANDLE_SHIFT), beyond));
    if (sources[INTEL_TEX_OFFSET] && !fits_header(b, sources[INTEL_TEX_OFFSET]))
        move_coordinates(b, sources);
    if (instr->image.mode == IR_TEX_MODE_GRADIENT &&
        (instr->image.dim != IR_DIM_2D || sources[INTEL_TEX_COMPARE] || sources[INTEL_TEX_MIN_LOD]))
        find_level_from_gradients(b, instr, sources);
    if (is_cube(instr->image.dim))
        sources[INTEL_TEX_COORD] = normalize_direction(b, sources[INTEL_TEX_COORD]);
    if (spatial_axes(instr->image.dim) == 1) {
        sources[INTEL_TEX_COORD] = add_second_axis(b, sources[INTEL_TEX_COORD], ir_immf(b, 0.5f));
        instr->image.dim = instr->image.dim == IR_DIM_1D ? IR_DIM_2D : IR_DIM_2D_ARRAY;
    }
    if (!sources[INTEL_TEX_MIN_LOD])
        return;
    if (instr->image.mode == IR_TEX_MODE_BIAS && sources[INTEL_TEX_COMPARE])
        find_biased_level(b, instr, sources);
    if (instr->image.mode == IR_TEX_MODE_LOD) {
        ir_ref least = ir_fsub(b, sources[INTEL_TEX_MIN_LOD], sampler_bias(b, sources));
        sources[INTEL_TEX_LOD] = ir_fmax(b, sources[INTEL_TEX_LOD], least);
        sources[INTEL_TEX_MIN_LOD] = IR_NONE;
    }
}

/* The message that fetches a sample has 16 bits for each number, and one outside the image must stay outside. */
static ir_ref fit_words(struct ir_builder *b, ir_ref numbers)
{
    return ir_umin(b, numbers, ir_imm_like(b, numbers, UINT16_MAX));
}

ir_ref intel_lower_image(struct ir_builder *b, const struct ir_instr *instr)
{
    enum ir_dim dim = instr->image.dim;
    bool is_attachment = dim == IR_DIM_SUBPASS || dim == IR_DIM_SUBPASS_MS;
    if (instr->op == IR_OP_IMAGE_SAMPLES)
        return zero_if_null(
            b, instr->src[0],
            ir_ishl(b, ir_imm32(b, 1), state_field(b, instr->src[0], SAMPLES_DWORD, SAMPLES_SHIFT, SAMPLES_BITS)));
    if (instr->op == IR_OP_IMAGE_SIZE)
        return lower_size(b, instr);
    if (instr->op == IR_OP_IMAGE_LEVELS)
        return zero_if_null(b, instr->src[0],
                            ir_iadd_imm(b, state_field(b, instr->src[0], LEVELS_DWORD, 0, LEVEL_BITS), 1));

    ir_ref sources[INTEL_TEX_SOURCES] = {0};
    struct ir_instr lowered = *instr;
    lowered.src = memcpy(sources, instr->src, instr->num_srcs * sizeof *sources);
    if (is_attachment && instr->op == IR_OP_IMAGE_LOAD) {
        lowered.op = IR_OP_TEX_FETCH;
        lowered.num_srcs++;
        lowered.image.dim = dim == IR_DIM_SUBPASS ? IR_DIM_2D_ARRAY : IR_DIM_MS_ARRAY;
        lowered.image.format = 0;
    }
    if (instr->op == IR_OP_TEX_FETCH && sources[2] && !b->shader->info.internal) {
        sources[1] = fit_words(b, sources[1]);
        sources[2] = fit_words(b, sources[2]);
    }
    if (instr->op == IR_OP_TEX)
        lower_sampling(b, &lowered, sources);
    else if (spatial_axes(dim) == 1)
        sources[1] = add_second_axis(b, sources[1], ir_imm32(b, 0));
    if (spatial_axes(dim) == 1)
        lowered.image.dim = dim == IR_DIM_1D ? IR_DIM_2D : IR_DIM_2D_ARRAY;
    return (lowered.op == IR_OP_IMAGE_LOAD ? intel_lower_storage_load : intel_emit_with_one_surface)(b, &lowered,
                                                                                                     sources);
}
