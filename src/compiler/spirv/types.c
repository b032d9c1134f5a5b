/* Type declarations, with each type's IR form and its natural layout: the one for memory that the module gives none. */
#include <vulkan/vulkan_core.h>

#include "compiler/spirv/reader.h"

static uint32_t saturate(uint64_t value)
{
    return MIN(value, UINT32_MAX);
}

const struct spirv_type *spirv_type(struct spirv_reader *r, uint32_t number)
{
    const struct spirv_id *id = spirv_id(r, number);
    spirv_require(r, id->kind == SPIRV_ID_TYPE, "%%%u is not a type", number);
    return id->type;
}

const struct spirv_type *spirv_pointee(struct spirv_reader *r, const struct spirv_type *type)
{
    spirv_require(r, type->kind == SPIRV_TYPE_POINTER, "a pointer is needed");
    spirv_require(r, type->element, "a forward pointer is never defined");
    return type->element;
}

void spirv_require_value_type(struct spirv_reader *r, const struct spirv_type *type)
{
    spirv_require(r, type->ir, "the type cannot be held in a value or a variable");
    spirv_require(r, type->parts <= SPIRV_MAX_VALUE_PARTS, "the type has more than %u parts", SPIRV_MAX_VALUE_PARTS);
}

static unsigned class_of(const struct spirv_type *type)
{
    return type->base == IR_BASE_TYPE_FLOAT ? SPIRV_FLOAT : type->base == IR_BASE_TYPE_BOOL ? SPIRV_BOOL : SPIRV_INT;
}

bool spirv_type_is(const struct spirv_type *type, unsigned classes, unsigned components, unsigned bit_size)
{
    return type->kind == SPIRV_TYPE_VECTOR && (class_of(type) & classes) &&
           (!components || type->components == components) && (!bit_size || type->bit_size == bit_size);
}

const char *spirv_describe(struct spirv_reader *r, unsigned classes, unsigned components, unsigned bit_size)
{
    const char *what = classes == SPIRV_FLOAT    ? "float"
                       : classes == SPIRV_INT    ? "integer"
                       : classes == SPIRV_BOOL   ? "boolean"
                       : classes == SPIRV_NUMBER ? "number"
                                                 : "scalar";
    const char *size = bit_size > 1 ? arena_printf(r->arena, " of %u bits", bit_size) : "";
    if (!components)
        return arena_printf(r->arena, "%ss%s", what, size);
    return arena_printf(r->arena, "%u %s%s%s", components, what, components > 1 ? "s" : "", size);
}

/* By structure, as OpCopyLogical needs. Signedness and layout make no difference to a value. */
bool spirv_types_match(struct spirv_reader *r, const struct spirv_type *a, const struct spirv_type *b)
{
    if (a == b)
        return true;
    spirv_charge(r, 1);
    if (a->kind != b->kind || a->length != b->length)
        return false;
    switch (a->kind) {
    case SPIRV_TYPE_VECTOR: return class_of(a) == class_of(b) && a->bit_size == b->bit_size;
    case SPIRV_TYPE_POINTER: return a->storage == b->storage;
    case SPIRV_TYPE_IMAGE: return a->image.dim == b->image.dim;
    case SPIRV_TYPE_MATRIX:
    case SPIRV_TYPE_ARRAY:
    case SPIRV_TYPE_SAMPLED_IMAGE: return spirv_types_match(r, a->element, b->element);
    case SPIRV_TYPE_STRUCT:
        for (uint32_t i = 0; i < a->length; i++) {
            if (!spirv_types_match(r, a->members[i].type, b->members[i].type))
                return false;
        }
        return true;
    default: return true;
    }
}

static void set_bits(struct spirv_reader *r, struct spirv_type *type, enum ir_base_type base, unsigned bit_size,
                     unsigned components)
{
    unsigned bytes = bit_size == 1 ? sizeof(uint32_t) : bit_size / 8;
    type->base = base;
    type->bit_size = bit_size;
    type->components = components;
    type->size = bytes * components;
    type->align = components == 3 ? bytes : type->size;
    type->ir = ir_vector_type(r->arena, base, bit_size, components);
}

static void read_scalar(struct spirv_reader *r, struct spirv_type *type)
{
    type->kind = SPIRV_TYPE_VECTOR;
    type->length = 1;
    if (r->instr.op == SpvOpTypeBool) {
        set_bits(r, type, IR_BASE_TYPE_BOOL, 1, 1);
        return;
    }
    bool is_float = r->instr.op == SpvOpTypeFloat;
    uint32_t width = spirv_word(r, 0);
    spirv_require(r, is_power_of_two(width) && width >= (is_float ? 16 : 8) && width <= 64,
                  "a width of %u bits is not supported", width);
    set_bits(r, type,
             is_float           ? IR_BASE_TYPE_FLOAT
             : spirv_word(r, 1) ? IR_BASE_TYPE_INT
                                : IR_BASE_TYPE_UINT,
             width, 1);
}

static void read_vector_or_matrix_length(struct spirv_reader *r, struct spirv_type *type)
{
    type->length = spirv_word(r, 1);
    spirv_require(r, type->length >= 2 && type->length <= IR_MAX_COMPONENTS, "a length of %u is not supported",
                  type->length);
}

static void read_vector(struct spirv_reader *r, struct spirv_type *type)
{
    type->kind = SPIRV_TYPE_VECTOR;
    type->element = spirv_type(r, spirv_word(r, 0));
    spirv_require(r, spirv_type_is(type->element, SPIRV_ANY, 1, 0), "the components must be scalars");
    read_vector_or_matrix_length(r, type);
    set_bits(r, type, type->element->base, type->element->bit_size, type->length);
}

static const struct spirv_type *read_part(struct spirv_reader *r, struct spirv_type *aggregate, unsigned operand)
{
    const struct spirv_type *part = spirv_type(r, spirv_word(r, operand));
    spirv_require(r, part->kind != SPIRV_TYPE_VOID && part->kind != SPIRV_TYPE_FUNCTION,
                  "an aggregate cannot hold void or a function");
    spirv_require(r, part->depth < SPIRV_MAX_TYPE_DEPTH, "types nest more than %u deep", SPIRV_MAX_TYPE_DEPTH);
    aggregate->depth = MAX(aggregate->depth, part->depth + 1);
    aggregate->align = MAX(aggregate->align, part->align);
    return part;
}

static void read_array_or_matrix(struct spirv_reader *r, struct spirv_type *type)
{
    const struct spirv_type *element = read_part(r, type, 0);
    type->kind = r->instr.op == SpvOpTypeMatrix ? SPIRV_TYPE_MATRIX : SPIRV_TYPE_ARRAY;
    type->element = element;
    if (r->instr.op == SpvOpTypeMatrix) {
        spirv_require(r, spirv_type_is(element, SPIRV_FLOAT, 0, 0) && element->components > 1,
                      "the columns must be vectors of floats");
        read_vector_or_matrix_length(r, type);
    } else if (r->instr.op == SpvOpTypeArray) {
        type->length = spirv_constant(r, 1);
        spirv_require(r, type->length, "an array cannot be empty");
    }
    type->size = saturate((uint64_t)element->size * type->length);
    type->parts = saturate((uint64_t)element->parts * type->length + 1);
    if (element->ir && type->length)
        type->ir = ir_array_type(r->arena, element->ir, type->length);
}

static void read_struct(struct spirv_reader *r, struct spirv_type *type)
{
    uint32_t count = r->instr.count;
    spirv_charge(r, count * sizeof(struct spirv_member) / sizeof(uint64_t));
    struct spirv_member *members = arena_new(r->arena, struct spirv_member, count);
    const struct ir_type **ir_members = arena_new(r->arena, const struct ir_type *, count);
    spirv_decorate_members(r, r->instr.result, members, count);
    bool storable = true;
    for (uint32_t i = 0; i < count; i++) {
        const struct spirv_type *member = read_part(r, type, i);
        members[i].type = member;
        members[i].natural_offset = saturate(align_up(type->size, member->align));
        type->size = saturate((uint64_t)members[i].natural_offset + member->size);
        type->parts = saturate((uint64_t)type->parts + member->parts);
        ir_members[i] = member->ir;
        storable &= member->ir != NULL;
    }
    type->kind = SPIRV_TYPE_STRUCT;
    type->length = count;
    type->members = members;
    type->size = saturate(align_up(type->size, type->align));
    if (storable) {
        struct ir_type ir = {.kind = IR_TYPE_STRUCT, .length = count, .members = ir_members};
        type->ir = arena_copy(r->arena, &ir, sizeof ir);
    }
}

/* The bits are those of spirv_pack_pointer(). */
static void set_storage(struct spirv_reader *r, struct spirv_type *type, SpvStorageClass storage)
{
    type->kind = SPIRV_TYPE_POINTER;
    type->storage = storage;
    if (storage == SpvStorageClassPhysicalStorageBuffer)
        set_bits(r, type, IR_BASE_TYPE_UINT, 64, 1);
    else if (storage == SpvStorageClassStorageBuffer)
        set_bits(r, type, IR_BASE_TYPE_UINT, 64, 2);
    else if (storage == SpvStorageClassWorkgroup)
        set_bits(r, type, IR_BASE_TYPE_UINT, 32, 1);
}

static enum ir_dim read_dim(struct spirv_reader *r)
{
    bool arrayed = spirv_word(r, 3), multisampled = spirv_word(r, 4);
    SpvDim dim = spirv_word(r, 1);
    spirv_require(r, !multisampled || dim == SpvDim2D || dim == SpvDimSubpassData, "only 2D images have samples");
    switch (dim) {
    case SpvDim1D: return arrayed ? IR_DIM_1D_ARRAY : IR_DIM_1D;
    case SpvDim2D:
        if (multisampled)
            return arrayed ? IR_DIM_MS_ARRAY : IR_DIM_MS;
        return arrayed ? IR_DIM_2D_ARRAY : IR_DIM_2D;
    case SpvDim3D: return IR_DIM_3D;
    case SpvDimCube: return arrayed ? IR_DIM_CUBE_ARRAY : IR_DIM_CUBE;
    case SpvDimBuffer: return IR_DIM_BUFFER;
    case SpvDimSubpassData: return multisampled ? IR_DIM_SUBPASS_MS : IR_DIM_SUBPASS;
    default: spirv_fail_unsupported_value(r, "dimension", NULL, dim);
    }
}

static const VkFormat image_formats[] = {
    [SpvImageFormatUnknown] = VK_FORMAT_UNDEFINED,
    [SpvImageFormatRgba32f] = VK_FORMAT_R32G32B32A32_SFLOAT,
    [SpvImageFormatRgba16f] = VK_FORMAT_R16G16B16A16_SFLOAT,
    [SpvImageFormatR32f] = VK_FORMAT_R32_SFLOAT,
    [SpvImageFormatRgba8] = VK_FORMAT_R8G8B8A8_UNORM,
    [SpvImageFormatRgba8Snorm] = VK_FORMAT_R8G8B8A8_SNORM,
    [SpvImageFormatRg32f] = VK_FORMAT_R32G32_SFLOAT,
    [SpvImageFormatRg16f] = VK_FORMAT_R16G16_SFLOAT,
    [SpvImageFormatR11fG11fB10f] = VK_FORMAT_B10G11R11_UFLOAT_PACK32,
    [SpvImageFormatR16f] = VK_FORMAT_R16_SFLOAT,
    [SpvImageFormatRgba16] = VK_FORMAT_R16G16B16A16_UNORM,
    [SpvImageFormatRgb10A2] = VK_FORMAT_A2B10G10R10_UNORM_PACK32,
    [SpvImageFormatRg16] = VK_FORMAT_R16G16_UNORM,
    [SpvImageFormatRg8] = VK_FORMAT_R8G8_UNORM,
    [SpvImageFormatR16] = VK_FORMAT_R16_UNORM,
    [SpvImageFormatR8] = VK_FORMAT_R8_UNORM,
    [SpvImageFormatRgba16Snorm] = VK_FORMAT_R16G16B16A16_SNORM,
    [SpvImageFormatRg16Snorm] = VK_FORMAT_R16G16_SNORM,
    [SpvImageFormatRg8Snorm] = VK_FORMAT_R8G8_SNORM,
    [SpvImageFormatR16Snorm] = VK_FORMAT_R16_SNORM,
    [SpvImageFormatR8Snorm] = VK_FORMAT_R8_SNORM,
    [SpvImageFormatRgba32i] = VK_FORMAT_R32G32B32A32_SINT,
    [SpvImageFormatRgba16i] = VK_FORMAT_R16G16B16A16_SINT,
    [SpvImageFormatRgba8i] = VK_FORMAT_R8G8B8A8_SINT,
    [SpvImageFormatR32i] = VK_FORMAT_R32_SINT,
    [SpvImageFormatRg32i] = VK_FORMAT_R32G32_SINT,
    [SpvImageFormatRg16i] = VK_FORMAT_R16G16_SINT,
    [SpvImageFormatRg8i] = VK_FORMAT_R8G8_SINT,
    [SpvImageFormatR16i] = VK_FORMAT_R16_SINT,
    [SpvImageFormatR8i] = VK_FORMAT_R8_SINT,
    [SpvImageFormatRgba32ui] = VK_FORMAT_R32G32B32A32_UINT,
    [SpvImageFormatRgba16ui] = VK_FORMAT_R16G16B16A16_UINT,
    [SpvImageFormatRgba8ui] = VK_FORMAT_R8G8B8A8_UINT,
    [SpvImageFormatR32ui] = VK_FORMAT_R32_UINT,
    [SpvImageFormatR64ui] = VK_FORMAT_R32G32_UINT, /* see spirv_join_texel() */
    [SpvImageFormatR64i] = VK_FORMAT_R32G32_UINT,
    [SpvImageFormatRgb10a2ui] = VK_FORMAT_A2B10G10R10_UINT_PACK32,
    [SpvImageFormatRg32ui] = VK_FORMAT_R32G32_UINT,
    [SpvImageFormatRg16ui] = VK_FORMAT_R16G16_UINT,
    [SpvImageFormatRg8ui] = VK_FORMAT_R8G8_UINT,
    [SpvImageFormatR16ui] = VK_FORMAT_R16_UINT,
    [SpvImageFormatR8ui] = VK_FORMAT_R8_UINT,
};

static void read_image(struct spirv_reader *r, struct spirv_type *type)
{
    enum { USED_WITHOUT_SAMPLER = 2 };
    uint32_t format = spirv_word(r, 6);
    spirv_require(r, format < ARRAY_SIZE(image_formats), "image format %u is not supported", format);
    type->kind = SPIRV_TYPE_IMAGE;
    type->element = spirv_type(r, spirv_word(r, 0));
    spirv_require(r,
                  spirv_type_is(type->element, SPIRV_NUMBER, 1, 32) || spirv_type_is(type->element, SPIRV_INT, 1, 64),
                  "the sampled type must be a number of 32 bits or an integer of 64");
    type->image.dim = read_dim(r);
    type->image.storage = spirv_word(r, 5) == USED_WITHOUT_SAMPLER;
    type->image.format = image_formats[format];
    set_bits(r, type, IR_BASE_TYPE_UINT, 64, 1);
}

static struct spirv_type *new_type(struct spirv_reader *r)
{
    struct spirv_type type = {.align = 1, .parts = 1, .stride = SPIRV_UNSET};
    return arena_copy(r->arena, &type, sizeof type);
}

static void read_forward_pointer(struct spirv_reader *r)
{
    struct spirv_id *id = spirv_id(r, spirv_word(r, 0));
    spirv_require(r, !id->definition, "%%%u is already defined", id->number);
    struct spirv_type *type = new_type(r);
    set_storage(r, type, spirv_word(r, 1));
    id->kind = SPIRV_ID_TYPE;
    id->type = type;
}

void spirv_read_type(struct spirv_reader *r)
{
    if (r->instr.op == SpvOpTypeForwardPointer) {
        read_forward_pointer(r);
        return;
    }
    struct spirv_id *id = r->instr.result;
    if (!id)
        spirv_fail_unsupported(r);
    bool was_forward = id->kind == SPIRV_ID_TYPE;
    spirv_require(r, !was_forward || (r->instr.op == SpvOpTypePointer && id->type->storage == spirv_word(r, 0)),
                  "it differs from its forward declaration");
    struct spirv_type *type = was_forward ? (struct spirv_type *)id->type : new_type(r);

    switch (r->instr.op) {
    case SpvOpTypeVoid: type->kind = SPIRV_TYPE_VOID; break;
    case SpvOpTypeFunction: type->kind = SPIRV_TYPE_FUNCTION; break;
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat: read_scalar(r, type); break;
    case SpvOpTypeVector: read_vector(r, type); break;
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: read_array_or_matrix(r, type); break;
    case SpvOpTypeStruct: read_struct(r, type); break;
    case SpvOpTypeImage: read_image(r, type); break;
    case SpvOpTypePointer:
        set_storage(r, type, spirv_word(r, 0));
        type->element = spirv_type(r, spirv_word(r, 1));
        break;
    case SpvOpTypeSampler:
        type->kind = SPIRV_TYPE_SAMPLER;
        set_bits(r, type, IR_BASE_TYPE_UINT, 64, 1);
        break;
    case SpvOpTypeSampledImage:
        type->kind = SPIRV_TYPE_SAMPLED_IMAGE;
        type->element = spirv_type(r, spirv_word(r, 0));
        spirv_require(r, type->element->kind == SPIRV_TYPE_IMAGE, "an image type is needed");
        set_bits(r, type, IR_BASE_TYPE_UINT, 64, 2);
        break;
    default: spirv_fail_unsupported(r);
    }

    if (id->decorations) {
        struct spirv_decorations decorations = spirv_decorations(r, id);
        type->stride = decorations.array_stride;
        type->block = decorations.block && type->kind == SPIRV_TYPE_STRUCT;
        type->buffer_block = decorations.buffer_block && type->kind == SPIRV_TYPE_STRUCT;
    }
    id->kind = SPIRV_ID_TYPE;
    id->type = type;
}
