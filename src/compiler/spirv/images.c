/* Sampling, fetching, reading, writing and querying images. */
#include "compiler/spirv/reader.h"

static const struct {
    uint8_t axes; /* of a direction, a gradient or an offset */
    bool layered, multisampled;
} dims[IR_DIM_COUNT] = {
    [IR_DIM_1D] = {1},
    [IR_DIM_2D] = {2},
    [IR_DIM_3D] = {3},
    [IR_DIM_CUBE] = {3},
    [IR_DIM_BUFFER] = {1},
    [IR_DIM_MS] = {2, .multisampled = true},
    [IR_DIM_1D_ARRAY] = {1, .layered = true},
    [IR_DIM_2D_ARRAY] = {2, .layered = true},
    [IR_DIM_CUBE_ARRAY] = {3, .layered = true},
    [IR_DIM_MS_ARRAY] = {2, .layered = true, .multisampled = true},
    [IR_DIM_SUBPASS] = {2},
    [IR_DIM_SUBPASS_MS] = {2, .multisampled = true},
};

/* One instruction's operands. Those that it lacks are IR_NONE. */
struct access {
    const struct spirv_type *type;
    enum ir_dim dim;
    enum ir_base_type base;
    uint32_t flags; /* enum ir_access */
    ir_ref image, sampler;
    ir_ref bias, lod, ddx, ddy, offset, sample, min_lod;
    ir_ref gather_offsets[4];
};

static bool is_cube(enum ir_dim dim)
{
    return dim == IR_DIM_CUBE || dim == IR_DIM_CUBE_ARRAY;
}

static bool is_subpass(enum ir_dim dim)
{
    return dim == IR_DIM_SUBPASS || dim == IR_DIM_SUBPASS_MS;
}

static struct access describe(struct spirv_reader *r, const struct spirv_type *type, ir_ref image, uint32_t flags)
{
    const struct ir_instr *descriptor = ir_get(r->b, image);
    if (descriptor->op == IR_OP_DESCRIPTOR ? descriptor->descriptor.access : r->has_non_uniform)
        flags |= IR_ACCESS_NON_UNIFORM;
    return (struct access){type, type->image.dim, type->element->base, flags, image};
}

static struct access read_image(struct spirv_reader *r, enum spirv_type_kind kind)
{
    struct spirv_id *id = spirv_value_id(r, spirv_word(r, 0));
    spirv_require(r, id->type->kind == kind, "%%%u must be %s", id->number,
                  kind == SPIRV_TYPE_IMAGE ? "an image" : "a sampled image");
    ir_ref handles = spirv_bits(r, id->type, spirv_use(r, id));
    if (kind == SPIRV_TYPE_IMAGE)
        return describe(r, id->type, handles, id->access);

    ir_ref sampler = ir_extract(r->b, handles, 1);
    struct access access = describe(r, id->type->element, ir_extract(r->b, handles, 0), 0);
    access.sampler = sampler;
    access.flags |= describe(r, access.type, sampler, 0).flags;
    return access;
}

/* The first `count` components of an operand that may have more, in 32 bits. */
static ir_ref read_coordinates(struct spirv_reader *r, unsigned operand, unsigned classes, unsigned count)
{
    ir_ref x = spirv_vector(r, operand, classes, 0, 0);
    spirv_require(r, spirv_components(r->b, x) >= count, "%%%u needs %u components", spirv_word(r, operand), count);
    return spirv_convert(r->b, classes == SPIRV_FLOAT ? IR_OP_F2F : IR_OP_I2I, 32, spirv_resize(r->b, x, count));
}

static void read_gather_offsets(struct spirv_reader *r, struct access *access, unsigned operand)
{
    const struct spirv_type *type = spirv_operand_type(r, operand);
    spirv_require(r,
                  type->kind == SPIRV_TYPE_ARRAY && type->length == 4 && spirv_type_is(type->element, SPIRV_INT, 2, 0),
                  "the offsets must be four pairs of integers");
    struct spirv_value offsets = spirv_operand(r, operand, type);
    for (unsigned i = 0; i < 4; i++)
        access->gather_offsets[i] =
            spirv_convert(r->b, IR_OP_I2I, 32, spirv_bits(r, type->element, spirv_element(offsets, i)));
}

/* Reads the optional operands, from their mask at `operand` on. */
static void read_options(struct spirv_reader *r, struct access *access, unsigned operand, unsigned lod_class)
{
    uint32_t mask = operand < r->instr.count ? spirv_word(r, operand++) : 0;
    unsigned axes = dims[access->dim].axes;
    for_each_bit (option, mask) {
        switch (option) {
        case SpvImageOperandsBiasShift: access->bias = read_coordinates(r, operand++, SPIRV_FLOAT, 1); break;
        case SpvImageOperandsLodShift: access->lod = read_coordinates(r, operand++, lod_class, 1); break;
        case SpvImageOperandsGradShift:
            access->ddx = read_coordinates(r, operand++, SPIRV_FLOAT, axes);
            access->ddy = read_coordinates(r, operand++, SPIRV_FLOAT, axes);
            break;
        case SpvImageOperandsConstOffsetShift:
        case SpvImageOperandsOffsetShift: access->offset = read_coordinates(r, operand++, SPIRV_INT, axes); break;
        case SpvImageOperandsConstOffsetsShift:
        case SpvImageOperandsOffsetsShift: read_gather_offsets(r, access, operand++); break;
        case SpvImageOperandsSampleShift: access->sample = read_coordinates(r, operand++, SPIRV_INT, 1); break;
        case SpvImageOperandsMinLodShift: access->min_lod = read_coordinates(r, operand++, SPIRV_FLOAT, 1); break;
        case SpvImageOperandsMakeTexelAvailableShift:
        case SpvImageOperandsMakeTexelVisibleShift: operand++; break;
        case SpvImageOperandsNonPrivateTexelShift: access->flags |= IR_ACCESS_COHERENT; break;
        case SpvImageOperandsVolatileTexelShift: access->flags |= IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE; break;
        case SpvImageOperandsSignExtendShift: access->base = IR_BASE_TYPE_INT; break;
        case SpvImageOperandsZeroExtendShift: access->base = IR_BASE_TYPE_UINT; break;
        case SpvImageOperandsNontemporalShift: break;
        default: spirv_fail_unsupported_value(r, "image operand", NULL, option);
        }
    }
    if (access->flags & IR_ACCESS_COHERENT)
        access->flags &= ~IR_ACCESS_CONSTANT;
    spirv_require(r, !access->offset || !is_cube(access->dim), "a cube has no offsets");
    spirv_require(r, !access->sample == !dims[access->dim].multisampled,
                  "a sample goes with a multisampled image, and only with one");
}

static enum ir_op conversion(const struct access *access)
{
    return access->base == IR_BASE_TYPE_FLOAT ? IR_OP_F2F : access->base == IR_BASE_TYPE_INT ? IR_OP_I2I : IR_OP_U2U;
}

ir_ref spirv_join_texel(struct ir_builder *b, const struct spirv_type *image, ir_ref words)
{
    if (image->element->bit_size == 32 || spirv_components(b, words) < 4)
        return words;
    ir_ref red = ir_pack_64(b, ir_extract(b, words, 0), ir_extract(b, words, 1)), zero = ir_imm(b, 64, 0);
    return ir_vec(b, 4, (ir_ref[]){red, zero, zero, ir_u2u(b, 64, ir_extract(b, words, 3))});
}

ir_ref spirv_split_texel(struct ir_builder *b, ir_ref texel)
{
    if (spirv_bit_size(b, texel) == 64) {
        ir_ref red = spirv_resize(b, texel, 1);
        texel = ir_vec(b, 2, (ir_ref[]){ir_unpack_64_low(b, red), ir_unpack_64_high(b, red)});
    }
    return spirv_resize(b, texel, 4);
}

static void set_texel(struct spirv_reader *r, const struct access *access, ir_ref texel)
{
    const struct spirv_type *type = spirv_result_type(r, SPIRV_NUMBER, 0, 0);
    spirv_require(r, type->bit_size >= 16, "a texel has at least 16 bits in a component");
    texel = spirv_resize(r->b, spirv_join_texel(r->b, access->type, texel), type->components);
    spirv_set_result(r, spirv_convert(r->b, conversion(access), type->bit_size, texel));
}

static ir_ref emit_tex(struct spirv_reader *r, const struct access *access, ir_ref coord, ir_ref compare,
                       enum ir_tex_mode mode)
{
    bool gathers = mode >= IR_TEX_MODE_GATHER_R && mode <= IR_TEX_MODE_GATHER_A;
    unsigned components = mode == IR_TEX_MODE_QUERY_LOD ? 2 : compare && !gathers ? 1 : 4;
    ir_ref lod = mode == IR_TEX_MODE_BIAS ? access->bias : mode == IR_TEX_MODE_LOD ? access->lod : IR_NONE;
    bool gradient = mode == IR_TEX_MODE_GRADIENT;
    return ir_tex(r->b, components, 32, access->image, access->sampler, coord, lod, compare, access->offset,
                  gradient ? access->ddx : IR_NONE, gradient ? access->ddy : IR_NONE, access->min_lod, access->dim,
                  access->base, access->flags, mode);
}

static struct access read_sampled_image(struct spirv_reader *r)
{
    struct access access = read_image(r, SPIRV_TYPE_SAMPLED_IMAGE);
    spirv_require(r, access.dim != IR_DIM_BUFFER && !is_subpass(access.dim) && !dims[access.dim].multisampled,
                  "an image of this kind cannot be sampled");
    return access;
}

static void read_sample(struct spirv_reader *r, bool compares, bool projects)
{
    struct ir_builder *b = r->b;
    struct access access = read_sampled_image(r);
    unsigned count = dims[access.dim].axes + dims[access.dim].layered;
    ir_ref coord = read_coordinates(r, 1, SPIRV_FLOAT, count + projects);
    ir_ref compare = compares ? read_coordinates(r, 2, SPIRV_FLOAT, 1) : IR_NONE;
    read_options(r, &access, 2 + compares, SPIRV_FLOAT);
    if (projects) {
        ir_ref scale = ir_frcp(b, ir_extract(b, coord, count));
        coord = spirv_scale(b, spirv_resize(b, coord, count), scale);
        compare = compares ? ir_fmul(b, compare, scale) : IR_NONE;
    }
    enum ir_tex_mode mode = access.lod    ? IR_TEX_MODE_LOD
                            : access.ddx  ? IR_TEX_MODE_GRADIENT
                            : access.bias ? IR_TEX_MODE_BIAS
                                          : IR_TEX_MODE_IMPLICIT;
    set_texel(r, &access, emit_tex(r, &access, coord, compare, mode));
}

static void read_gather(struct spirv_reader *r)
{
    struct access access = read_sampled_image(r);
    spirv_require(r, dims[access.dim].axes == 2 || is_cube(access.dim), "only 2D images and cubes can be gathered");
    ir_ref coord = read_coordinates(r, 1, SPIRV_FLOAT, dims[access.dim].axes + dims[access.dim].layered);
    bool compares = r->instr.op == SpvOpImageDrefGather;
    ir_ref compare = compares ? read_coordinates(r, 2, SPIRV_FLOAT, 1) : IR_NONE;
    uint32_t component = compares ? 0 : spirv_constant(r, 2);
    spirv_require(r, component < 4, "there is no component %u", component);
    enum ir_tex_mode mode = IR_TEX_MODE_GATHER_R + component;
    read_options(r, &access, 3, SPIRV_FLOAT);
    if (!access.gather_offsets[0]) {
        set_texel(r, &access, emit_tex(r, &access, coord, compare, mode));
        return;
    }
    /* With an offset each, the texels are the last ones of four gathers: those at the offset itself. */
    spirv_require(r, !is_cube(access.dim), "a cube has no offsets");
    ir_ref texels[4];
    for (unsigned i = 0; i < 4; i++) {
        access.offset = access.gather_offsets[i];
        texels[i] = ir_extract(r->b, emit_tex(r, &access, coord, compare, mode), 3);
    }
    set_texel(r, &access, ir_vec(r->b, 4, texels));
}

/* The faces of a cube are layers here. */
static ir_ref read_texel_coordinates(struct spirv_reader *r, enum ir_dim dim)
{
    return read_coordinates(r, 1, SPIRV_INT, is_cube(dim) ? 3 : dims[dim].axes + dims[dim].layered);
}

static void read_fetch(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    struct access access = read_image(r, SPIRV_TYPE_IMAGE);
    spirv_require(r, !is_cube(access.dim) && !is_subpass(access.dim), "an image of this kind cannot be fetched from");
    ir_ref coord = read_texel_coordinates(r, access.dim);
    read_options(r, &access, 2, SPIRV_INT);
    if (access.offset)
        coord = ir_iadd(b, coord, spirv_resize(b, access.offset, spirv_components(b, coord)));
    ir_ref lod = access.dim == IR_DIM_BUFFER || access.sample ? IR_NONE : access.lod;
    set_texel(r, &access,
              ir_tex_fetch(b, 4, 32, access.image, coord, access.sample, lod, access.dim, access.base,
                           access.flags | IR_ACCESS_CONSTANT));
}

static void read_read(struct spirv_reader *r)
{
    struct access access = read_image(r, SPIRV_TYPE_IMAGE);
    if (is_subpass(access.dim))
        spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
    ir_ref coord = read_texel_coordinates(r, access.dim);
    read_options(r, &access, 2, SPIRV_INT);
    set_texel(r, &access,
              ir_image_load(r->b, 4, 32, access.image, coord, access.sample, access.dim, access.base, access.flags,
                            access.type->image.format));
}

static void read_write(struct spirv_reader *r)
{
    struct access access = read_image(r, SPIRV_TYPE_IMAGE);
    spirv_require(r, !is_subpass(access.dim), "an input attachment cannot be written");
    ir_ref coord = read_texel_coordinates(r, access.dim);
    read_options(r, &access, 3, SPIRV_INT);
    ir_ref texel = spirv_vector(r, 2, access.base == IR_BASE_TYPE_FLOAT ? SPIRV_FLOAT : SPIRV_INT, 0, 0);
    texel = spirv_split_texel(r->b, spirv_convert(r->b, conversion(&access), access.type->element->bit_size, texel));
    ir_image_store(r->b, access.image, coord, access.sample, texel, access.dim, access.base,
                   access.flags & ~IR_ACCESS_CONSTANT, access.type->image.format);
}

void spirv_read_texel_pointer(struct spirv_reader *r)
{
    struct spirv_pointer image = spirv_pointer(r, 0);
    spirv_require(r, image.type->kind == SPIRV_TYPE_IMAGE && !is_subpass(image.type->image.dim),
                  "a pointer to a storage image is needed");
    spirv_require(r,
                  spirv_types_match(r, spirv_pointee(r, r->instr.type), image.type->element) &&
                      r->instr.type->storage == SpvStorageClassImage,
                  "the result has the wrong type");
    struct access access = describe(r, image.type, spirv_load(r, &image).ref, image.access & ~IR_ACCESS_CONSTANT);
    struct spirv_pointer texel = {
        .space = SPIRV_SPACE_TEXEL,
        .type = image.type->element,
        .outer = image.type,
        .access = access.flags,
        .base = access.image,
        .index = read_texel_coordinates(r, access.dim),
    };
    if (dims[access.dim].multisampled)
        texel.element = spirv_uint32(r, 2, 1);
    spirv_set_value(r, spirv_pointer_value(r, &texel));
}

static void read_query(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    struct access access = read_image(r, SPIRV_TYPE_IMAGE);
    uint32_t flags = access.flags & IR_ACCESS_NON_UNIFORM;
    ir_ref result;
    if (r->instr.op == SpvOpImageQueryLevels) {
        result = ir_image_levels(b, access.image, access.dim, access.base, flags);
    } else if (r->instr.op == SpvOpImageQuerySamples) {
        result = ir_image_samples(b, access.image, access.dim, access.base, flags);
    } else {
        ir_ref lod = r->instr.op == SpvOpImageQuerySizeLod ? spirv_uint32(r, 1, 1) : IR_NONE;
        unsigned count = (is_cube(access.dim) ? 2 : dims[access.dim].axes) + dims[access.dim].layered;
        result = ir_image_size(b, count, access.image, lod, access.dim, access.base, flags);
    }
    spirv_set_result(r, spirv_convert(b, IR_OP_U2U, spirv_result_type(r, SPIRV_INT, 0, 0)->bit_size, result));
}

static void read_query_lod(struct spirv_reader *r)
{
    spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
    struct access access = read_sampled_image(r);
    ir_ref coord = read_coordinates(r, 1, SPIRV_FLOAT, dims[access.dim].axes);
    coord = spirv_resize(r->b, coord, dims[access.dim].axes + dims[access.dim].layered);
    access.base = IR_BASE_TYPE_FLOAT;
    set_texel(r, &access, emit_tex(r, &access, coord, IR_NONE, IR_TEX_MODE_QUERY_LOD));
}

static void read_combination(struct spirv_reader *r)
{
    const struct spirv_type *sampler = spirv_operand_type(r, 1);
    spirv_require(r, sampler->kind == SPIRV_TYPE_SAMPLER, "%%%u must be a sampler", spirv_word(r, 1));
    ir_ref image = read_image(r, SPIRV_TYPE_IMAGE).image;
    spirv_set_result(r, ir_vec(r->b, 2, (ir_ref[]){image, spirv_bits(r, sampler, spirv_operand(r, 1, sampler))}));
}

void spirv_read_image(struct spirv_reader *r)
{
    switch (r->instr.op) {
    case SpvOpSampledImage: read_combination(r); break;
    case SpvOpImage: spirv_set_result(r, read_image(r, SPIRV_TYPE_SAMPLED_IMAGE).image); break;
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod: read_sample(r, false, false); break;
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleDrefExplicitLod: read_sample(r, true, false); break;
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjExplicitLod: read_sample(r, false, true); break;
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod: read_sample(r, true, true); break;
    case SpvOpImageGather:
    case SpvOpImageDrefGather: read_gather(r); break;
    case SpvOpImageFetch: read_fetch(r); break;
    case SpvOpImageRead: read_read(r); break;
    case SpvOpImageWrite: read_write(r); break;
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQuerySize:
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples: read_query(r); break;
    case SpvOpImageQueryLod: read_query_lod(r); break;
    default: spirv_fail_unsupported(r);
    }
}
