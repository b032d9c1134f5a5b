/* Images and texel buffers. */
#include "amd/compiler/select.h"
#include "amd/hw/registers.h"

enum {
    IMAGE_DWORDS = 8,
    BUFFER_DWORDS = 4,
    SAMPLER_DWORDS = 4,
    BUFFER_SIZE_DWORD = 2,
    LEVELS_COMPONENT = 3,
    CUBE_LAYER_STEP = 8
};
enum { TEXEL_COORD = 1, TEXEL_SAMPLE, TEXEL_LOD = 3, TEXEL_VALUE = 3 };

struct list {
    struct mir_operand parts[AMD_MAX_PARTS];
    unsigned count;
};

static void append(struct list *list, struct mir_operand operand)
{
    list->parts[list->count++] = operand;
}

static void append_value(const struct amd_selector *s, struct list *list, ir_ref ref)
{
    for (unsigned i = 0; ref && i < amd_ir(s, ref)->components; i++)
        append(list, s->parts[ref][i]);
}

static bool is_zero(const struct amd_selector *s, ir_ref ref)
{
    return !ref || (amd_ir(s, ref)->op == IR_OP_LOAD_CONST && amd_ir(s, ref)->value == 0);
}

/* Only a sampler sees a cube as one; otherwise its faces are layers. */
static enum amd_image_dim dim_of(const struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    switch (instr->image.dim) {
    case IR_DIM_1D: return AMD_DIM_1D;
    case IR_DIM_2D: return AMD_DIM_2D;
    case IR_DIM_3D: return AMD_DIM_3D;
    case IR_DIM_1D_ARRAY: return AMD_DIM_1D_ARRAY;
    case IR_DIM_SUBPASS:
    case IR_DIM_2D_ARRAY: return AMD_DIM_2D_ARRAY;
    case IR_DIM_MS: return AMD_DIM_2D_MSAA;
    case IR_DIM_SUBPASS_MS:
    case IR_DIM_MS_ARRAY: return AMD_DIM_2D_MSAA_ARRAY;
    case IR_DIM_CUBE:
    case IR_DIM_CUBE_ARRAY: return instr->op == IR_OP_TEX ? AMD_DIM_CUBE : AMD_DIM_2D_ARRAY;
    default: amd_unsupported(s, ref);
    }
}

static struct mir_operand image_of(struct amd_selector *s, const struct ir_instr *instr)
{
    return amd_gather(s, AMD_FILE_SCALAR, s->parts[instr->src[0]],
                      instr->image.dim == IR_DIM_BUFFER ? BUFFER_DWORDS : IMAGE_DWORDS);
}

/* The components that anything reads. */
static unsigned wanted_components(const struct amd_selector *s, ir_ref ref)
{
    return s->component_masks[ref] & bit_mask(amd_ir(s, ref)->components) ?: 1;
}

/* The instruction packs the components of its mask. */
static void emit_read(struct amd_selector *s, ir_ref ref, enum amd_opcode opcode, const struct mir_operand *uses,
                      unsigned count, const struct amd_attributes *attributes, unsigned mask)
{
    if (amd_ir(s, ref)->bit_size != 32)
        amd_unsupported(s, ref);
    const struct mir_operand result = amd_temp(s, AMD_FILE_VECTOR, bit_count(mask));
    amd_emit(s, opcode, result, uses, count, attributes);
    struct mir_operand *parts = amd_new_parts(s, ref, IR_MAX_COMPONENTS);
    for (unsigned i = 0; i < IR_MAX_COMPONENTS; i++)
        parts[i] = mask >> i & 1 ? mir_part(result, bit_count(mask & bit_mask(i)), 1) : mir_constant(0);
}

void amd_load_formatted(struct amd_selector *s, ir_ref ref, struct mir_operand index, struct mir_operand descriptor)
{
    static const enum amd_opcode loads[] = {AMD_BUFFER_LOAD_FORMAT_X, AMD_BUFFER_LOAD_FORMAT_XY,
                                            AMD_BUFFER_LOAD_FORMAT_XYZ, AMD_BUFFER_LOAD_FORMAT_XYZW};
    const unsigned last = log2_floor(wanted_components(s, ref));
    struct amd_attributes attributes = amd_load_attributes(amd_ir(s, ref));
    attributes.idxen = true;
    emit_read(s, ref, loads[last], AMD_USES(amd_in_vgprs(s, index), descriptor, mir_constant(0)), &attributes,
              bit_mask(last + 1));
}

static void select_texel_buffer(struct amd_selector *s, ir_ref ref)
{
    static const enum amd_opcode stores[] = {AMD_BUFFER_STORE_FORMAT_X, AMD_BUFFER_STORE_FORMAT_XY,
                                             AMD_BUFFER_STORE_FORMAT_XYZ, AMD_BUFFER_STORE_FORMAT_XYZW};
    const struct ir_instr *instr = amd_ir(s, ref);
    struct mir_operand uses[AMD_MAX_SOURCES] = {amd_in_vgprs(s, s->parts[instr->src[TEXEL_COORD]][0]),
                                                image_of(s, instr), mir_constant(0)};
    struct amd_attributes attributes = {.idxen = true};
    if (instr->op == IR_OP_IMAGE_ATOMIC) {
        amd_emit_atomic(s, ref, amd_buffer_atomic(s, ref, instr->image.atomic), uses, attributes);
    } else if (instr->op == IR_OP_IMAGE_STORE) {
        const unsigned count = amd_ir(s, instr->src[TEXEL_VALUE])->components;
        uses[3] = amd_gather(s, AMD_FILE_VECTOR, s->parts[instr->src[TEXEL_VALUE]], count);
        amd_emit(s, stores[count - 1], AMD_NONE, uses, 4, &attributes);
    } else {
        amd_load_formatted(s, ref, uses[0], uses[1]);
    }
}

static void select_texel(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const bool has_level = instr->op == IR_OP_TEX_FETCH && !is_zero(s, instr->src[TEXEL_LOD]);
    struct list address = {0};
    append_value(s, &address, instr->src[TEXEL_COORD]);
    append_value(s, &address, has_level ? instr->src[TEXEL_LOD] : instr->src[TEXEL_SAMPLE]);
    struct mir_operand uses[AMD_MAX_SOURCES] = {amd_gather(s, AMD_FILE_VECTOR, address.parts, address.count),
                                                image_of(s, instr)};
    struct amd_attributes attributes = {.dim = dim_of(s, ref)};
    if (instr->op == IR_OP_IMAGE_ATOMIC) {
        const unsigned number =
            amd_opcodes[AMD_IMAGE_ATOMIC_SWAP].number + amd_atomic_offset(s, ref, instr->image.atomic);
        amd_emit_atomic(s, ref, amd_opcode_by_number[AMD_ENCODING_MIMG][number], uses, attributes);
    } else if (instr->op == IR_OP_IMAGE_STORE) {
        const unsigned count = amd_ir(s, instr->src[TEXEL_VALUE])->components;
        attributes.dmask = bit_mask(count);
        uses[3] = amd_gather(s, AMD_FILE_VECTOR, s->parts[instr->src[TEXEL_VALUE]], count);
        amd_emit(s, AMD_IMAGE_STORE, AMD_NONE, uses, 4, &attributes);
    } else {
        attributes.dmask = wanted_components(s, ref);
        attributes.glc = attributes.dlc = amd_load_attributes(instr).glc;
        emit_read(s, ref, has_level ? AMD_IMAGE_LOAD_MIP : AMD_IMAGE_LOAD, uses, 2, &attributes, attributes.dmask);
    }
}

/* A place on a face runs from 1 to 2, and the third coordinate joins the face and the layer. */
static void append_cube_coordinates(struct amd_selector *s, struct list *address, ir_ref coordinates)
{
    const struct mir_operand *in = s->parts[coordinates];
    struct mir_operand major = amd_vector(s, AMD_V_CUBEMA_F32, in[0], in[1], in[2]);
    major.modifiers = AMD_ABSOLUTE;
    const struct mir_operand scale = amd_vector(s, AMD_V_RCP_F32, major);
    for (enum amd_opcode axis = AMD_V_CUBESC_F32; axis <= AMD_V_CUBETC_F32; axis++)
        append(address, amd_vector(s, AMD_V_FMA_F32, amd_vector(s, axis, in[0], in[1], in[2]), scale,
                                   mir_constant(float_to_bits(1.5f))));
    struct mir_operand face = amd_vector(s, AMD_V_CUBEID_F32, in[0], in[1], in[2]);
    if (amd_ir(s, coordinates)->components == 4)
        face = amd_vector(s, AMD_V_FMA_F32, in[3], mir_constant(float_to_bits(CUBE_LAYER_STEP)), face);
    append(address, face);
}

/* Six bits in a byte for each axis. */
static struct mir_operand pack_offsets(struct amd_selector *s, ir_ref offsets)
{
    const uint32_t field = 0x3f;
    uint32_t constant = 0;
    for (unsigned axis = 0; axis < amd_ir(s, offsets)->components; axis++)
        if (s->parts[offsets][axis].kind == MIR_CONSTANT)
            constant |= (s->parts[offsets][axis].constant & field) << 8 * axis;
    struct mir_operand packed = mir_constant(constant);
    for (unsigned axis = 0; axis < amd_ir(s, offsets)->components; axis++)
        if (s->parts[offsets][axis].kind != MIR_CONSTANT)
            packed = amd_vector(s, AMD_V_LSHL_OR_B32,
                                amd_vector(s, AMD_V_AND_B32, mir_constant(field), s->parts[offsets][axis]),
                                mir_constant(8 * axis), packed);
    return packed;
}

/* The opcodes' numbers are sums of what each variant adds to that of image_sample. */
static unsigned step_to(enum amd_opcode variant)
{
    return amd_opcodes[variant].number - amd_opcodes[AMD_IMAGE_SAMPLE].number;
}

static enum amd_opcode variant_of(enum ir_tex_mode mode, bool has_lod, bool clamps)
{
    switch (mode) {
    case IR_TEX_MODE_IMPLICIT: return clamps ? AMD_IMAGE_SAMPLE_CL : AMD_IMAGE_SAMPLE;
    case IR_TEX_MODE_BIAS: return clamps ? AMD_IMAGE_SAMPLE_B_CL : AMD_IMAGE_SAMPLE_B;
    case IR_TEX_MODE_GRADIENT: return clamps ? AMD_IMAGE_SAMPLE_D_CL : AMD_IMAGE_SAMPLE_D;
    case IR_TEX_MODE_QUERY_LOD: return AMD_IMAGE_GET_LOD;
    default: return has_lod ? AMD_IMAGE_SAMPLE_L : AMD_IMAGE_SAMPLE_LZ;
    }
}

static void select_tex(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const ir_ref *src = instr->src;
    const enum ir_tex_mode mode = instr->image.mode;
    const bool gathers = mode >= IR_TEX_MODE_GATHER_R && mode <= IR_TEX_MODE_GATHER_A,
               has_lod = mode != IR_TEX_MODE_BIAS && !is_zero(s, src[AMD_TEX_LOD]);
    struct amd_attributes attributes = {
        .dim = dim_of(s, ref), .dmask = gathers ? BIT(mode - IR_TEX_MODE_GATHER_R) : wanted_components(s, ref)};

    struct list address = {0};
    if (src[AMD_TEX_OFFSET])
        append(&address, pack_offsets(s, src[AMD_TEX_OFFSET]));
    append_value(s, &address, mode == IR_TEX_MODE_BIAS ? src[AMD_TEX_LOD] : IR_NONE);
    append_value(s, &address, src[AMD_TEX_COMPARE]);
    append_value(s, &address, src[AMD_TEX_DDX]);
    append_value(s, &address, src[AMD_TEX_DDY]);
    if (attributes.dim == AMD_DIM_CUBE)
        append_cube_coordinates(s, &address, src[AMD_TEX_COORD]);
    else
        append_value(s, &address, src[AMD_TEX_COORD]);
    if (mode == IR_TEX_MODE_QUERY_LOD && (attributes.dim == AMD_DIM_1D_ARRAY || attributes.dim == AMD_DIM_2D_ARRAY))
        attributes.dim -= AMD_DIM_1D_ARRAY; /* the query has no layer */
    append_value(s, &address, has_lod ? src[AMD_TEX_LOD] : src[AMD_TEX_MIN_LOD]);

    unsigned number = amd_opcodes[gathers ? AMD_IMAGE_GATHER4 : AMD_IMAGE_SAMPLE].number +
                      step_to(variant_of(mode, has_lod, src[AMD_TEX_MIN_LOD]));
    number += (src[AMD_TEX_COMPARE] ? step_to(AMD_IMAGE_SAMPLE_C) : 0) +
              (src[AMD_TEX_OFFSET] ? step_to(AMD_IMAGE_SAMPLE_O) : 0);

    const struct vk_binding_layout *binding =
        amd_find_binding(s->base.shader, s->options->layout, amd_ir(s, src[AMD_TEX_SAMPLER]));
    const struct mir_operand *sampler = s->parts[src[AMD_TEX_SAMPLER]] +
                                        (binding->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ? IMAGE_DWORDS : 0);
    emit_read(s, ref, amd_opcode_by_number[AMD_ENCODING_MIMG][number],
              AMD_USES(amd_gather(s, AMD_FILE_VECTOR, address.parts, address.count), image_of(s, instr),
                       amd_gather(s, AMD_FILE_SCALAR, sampler, SAMPLER_DWORDS)),
              &attributes, gathers ? bit_mask(4) : attributes.dmask);
}

static void select_size(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    if (instr->image.dim == IR_DIM_BUFFER) {
        s->parts[ref] = &s->parts[instr->src[0]][BUFFER_SIZE_DWORD];
        return;
    }
    const bool counts_levels = instr->op == IR_OP_IMAGE_LEVELS;
    const struct mir_operand level = !counts_levels && instr->src[1] ? amd_value(s, instr->src[1]) : mir_constant(0);
    const struct amd_attributes attributes = {
        .dim = dim_of(s, ref), .dmask = counts_levels ? BIT(LEVELS_COMPONENT) : wanted_components(s, ref)};
    emit_read(s, ref, AMD_IMAGE_GET_RESINFO, AMD_USES(amd_in_vgprs(s, level), image_of(s, instr)), &attributes,
              attributes.dmask);
    s->parts[ref] += counts_levels ? LEVELS_COMPONENT : 0;
}

/* A multisampled image has its sample count, as a power of two, in place of its last level. */
static void select_samples(struct amd_selector *s, ir_ref ref)
{
    const struct mir_operand word = s->parts[amd_ir(s, ref)->src[0]][3];
    const uint32_t field = AMD_FIELD_LOW(IMAGE3, LAST_LEVEL) | AMD_FIELD_WIDTH(IMAGE3, LAST_LEVEL) << 16;
    const struct mir_operand samples =
        amd_scalar(s, AMD_S_LSHL_B32, mir_constant(1), amd_scalar(s, AMD_S_BFE_U32, word, mir_constant(field)));
    amd_define(s, ref,
               amd_choose(s, (struct amd_test){AMD_S_CMP_LG_U32, word, mir_constant(0)}, samples, mir_constant(0)));
}

bool amd_select_image(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    switch (instr->op) {
    case IR_OP_TEX: select_tex(s, ref); break;
    case IR_OP_TEX_FETCH:
    case IR_OP_IMAGE_LOAD:
    case IR_OP_IMAGE_STORE:
    case IR_OP_IMAGE_ATOMIC: (instr->image.dim == IR_DIM_BUFFER ? select_texel_buffer : select_texel)(s, ref); break;
    case IR_OP_IMAGE_SIZE:
    case IR_OP_IMAGE_LEVELS: select_size(s, ref); break;
    case IR_OP_IMAGE_SAMPLES: select_samples(s, ref); break;
    default: return false;
    }
    return true;
}
