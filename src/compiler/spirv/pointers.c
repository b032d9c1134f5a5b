/* Access chains. In variables they become derefs; in all other memory, byte offsets. */
#include "compiler/spirv/reader.h"

struct spirv_value spirv_pointer_value(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    spirv_charge(r, sizeof *pointer / sizeof(uint64_t) / 2);
    return (struct spirv_value){.kind = SPIRV_VALUE_POINTER, .pointer = arena_copy(r->arena, pointer, sizeof *pointer)};
}

ir_ref spirv_descriptor(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    if (pointer->base)
        return pointer->base;
    ir_ref element = pointer->element ? pointer->element : ir_imm32(r->b, 0);
    return ir_descriptor(r->b, element, pointer->set, pointer->binding, pointer->access & IR_ACCESS_NON_UNIFORM);
}

ir_ref spirv_offset(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    if (!pointer->index)
        return ir_imm32(r->b, pointer->offset);
    return pointer->offset ? ir_iadd_imm(r->b, pointer->index, pointer->offset) : pointer->index;
}

ir_ref spirv_pack_pointer(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    struct ir_builder *b = r->b;
    ir_ref offset = spirv_offset(r, pointer);
    switch (pointer->space) {
    case SPIRV_SPACE_SHARED: return offset;
    case SPIRV_SPACE_GLOBAL: return ir_iadd(b, pointer->base, ir_u2u(b, 64, offset));
    default: {
        ir_ref descriptor = spirv_descriptor(r, pointer);
        return ir_vec(b, 2, (ir_ref[]){descriptor, ir_u2u(b, 64, offset)});
    }
    }
}

static struct spirv_pointer unpack_pointer(struct spirv_reader *r, const struct spirv_type *type, ir_ref bits)
{
    struct spirv_pointer pointer = {.type = type->element, .align = 1, .explicit_layout = true, .aliased = true};
    if (type->storage == SpvStorageClassWorkgroup) {
        pointer.space = SPIRV_SPACE_SHARED;
        pointer.explicit_layout = r->shared_has_layout;
        pointer.index = bits;
    } else if (type->storage == SpvStorageClassPhysicalStorageBuffer) {
        pointer.space = SPIRV_SPACE_GLOBAL;
        pointer.base = bits;
    } else {
        pointer.space = SPIRV_SPACE_SSBO;
        pointer.access = IR_ACCESS_NON_UNIFORM;
        pointer.base = ir_extract(r->b, bits, 0);
        pointer.index = ir_u2u(r->b, 32, ir_extract(r->b, bits, 1));
    }
    return pointer;
}

struct spirv_pointer spirv_pointer(struct spirv_reader *r, unsigned operand)
{
    struct spirv_id *id = spirv_value_id(r, spirv_word(r, operand));
    spirv_require(r, id->type->kind == SPIRV_TYPE_POINTER, "%%%u must be a pointer", id->number);
    spirv_pointee(r, id->type);
    struct spirv_value value = spirv_use(r, id);
    if (value.kind == SPIRV_VALUE_POINTER)
        return *value.pointer;
    return unpack_pointer(r, id->type, spirv_bits(r, id->type, value));
}

/* SPIR-V lets a variable's memory be taken as its own unless it is marked Aliased. So what it cannot write is constant,
 * unless it asks to see what others write. */
void spirv_inherit_access(struct spirv_pointer *pointer, const struct spirv_decorations *decorations)
{
    pointer->access |= decorations->access;
    if (decorations->non_writable && !pointer->aliased)
        pointer->access |= IR_ACCESS_CONSTANT;
    if (pointer->access & IR_ACCESS_COHERENT)
        pointer->access &= ~IR_ACCESS_CONSTANT;
}

static void limit_alignment(struct spirv_pointer *pointer, uint64_t multiple)
{
    if (multiple)
        pointer->align = MIN(pointer->align, BIT64(lowest_bit(multiple)));
}

static void advance(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index, uint32_t stride)
{
    struct ir_builder *b = r->b;
    if (ir_is_const(b, index)) {
        pointer->offset += ir_get(b, index)->value * stride;
        return;
    }
    ir_ref bytes = ir_imul_imm(b, index, stride);
    pointer->index = pointer->index ? ir_iadd(b, pointer->index, bytes) : bytes;
    limit_alignment(pointer, stride);
}

/* An offset has 32 bits, so a step that may be negative or go further moves the address itself. */
static void advance_address(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index, uint32_t stride)
{
    struct ir_builder *b = r->b;
    pointer->base = ir_iadd(b, pointer->base, ir_imul_imm(b, spirv_convert(b, IR_OP_I2I, 64, index), stride));
    limit_alignment(pointer, stride);
}

static uint32_t array_stride(struct spirv_reader *r, const struct spirv_pointer *pointer,
                             const struct spirv_type *array_or_pointer)
{
    bool is_bare_pointer = array_or_pointer->kind == SPIRV_TYPE_POINTER && array_or_pointer->stride == SPIRV_UNSET;
    if (!pointer->explicit_layout || is_bare_pointer)
        return array_or_pointer->element->size;
    spirv_require(r, array_or_pointer->stride != SPIRV_UNSET, "an array in a block has no ArrayStride");
    return array_or_pointer->stride;
}

static void step_to_member(struct spirv_reader *r, struct spirv_pointer *pointer, const struct spirv_member *member)
{
    if (!pointer->explicit_layout) {
        pointer->offset += member->natural_offset;
        return;
    }
    const struct spirv_decorations *decorations = &member->decorations;
    spirv_require(r, decorations->offset != SPIRV_UNSET, "a member of a block has no Offset");
    pointer->offset += decorations->offset;
    pointer->matrix_stride = decorations->matrix_stride == SPIRV_UNSET ? 0 : decorations->matrix_stride;
    pointer->row_major = decorations->row_major;
    spirv_inherit_access(pointer, decorations);
}

static void step_to_column(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    const struct spirv_type *column = pointer->type->element;
    if (pointer->row_major) {
        advance(r, pointer, index, column->element->size);
        pointer->component_stride = pointer->matrix_stride;
    } else {
        advance(r, pointer, index, pointer->matrix_stride ? pointer->matrix_stride : column->size);
    }
}

static void step_in_memory(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    const struct spirv_type *type = pointer->type;
    switch (type->kind) {
    case SPIRV_TYPE_STRUCT: step_to_member(r, pointer, &type->members[ir_get(r->b, index)->value]); break;
    case SPIRV_TYPE_MATRIX: step_to_column(r, pointer, index); break;
    case SPIRV_TYPE_ARRAY: advance(r, pointer, index, array_stride(r, pointer, type)); break;
    default:
        advance(r, pointer, index, pointer->component_stride ? pointer->component_stride : type->element->size);
        pointer->component_stride = 0;
    }
    pointer->at_binding = false;
}

/* NonUniform may sit on the index, the pointer or what is loaded, and is lost through variables. So in a module that
 * has it at all, every index that is not a constant counts; divergence analysis later clears the uniform ones. */
static void step_in_binding(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    struct ir_builder *b = r->b;
    if (r->has_non_uniform && !ir_is_const(b, index))
        pointer->access |= IR_ACCESS_NON_UNIFORM;
    for (const struct spirv_type *inner = pointer->type->element; inner->kind == SPIRV_TYPE_ARRAY;
         inner = inner->element)
        index = ir_imul_imm(b, index, inner->length);
    pointer->element = pointer->element ? ir_iadd(b, pointer->element, index) : index;
}

static void step_in_choices(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    spirv_charge(r, pointer->choice_count * sizeof *pointer / sizeof(uint64_t));
    struct spirv_pointer *choices = arena_copy(r->arena, pointer->choices, pointer->choice_count * sizeof *choices);
    for (uint32_t i = 0; i < pointer->choice_count; i++)
        spirv_step(r, &choices[i], index);
    pointer->choices = choices;
}

static bool needs_long_step(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    const struct spirv_type *type = pointer->type;
    return pointer->space == SPIRV_SPACE_GLOBAL && type->kind == SPIRV_TYPE_ARRAY &&
           (!type->length || (uint64_t)type->length * array_stride(r, pointer, type) > INT32_MAX);
}

void spirv_step(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    struct ir_builder *b = r->b;
    const struct spirv_type *type = pointer->type;
    if (needs_long_step(r, pointer)) {
        advance_address(r, pointer, index, type->stride);
        pointer->type = type->element;
        return;
    }
    index = spirv_convert(b, IR_OP_I2I, 32, index);
    uint32_t member = type->kind == SPIRV_TYPE_STRUCT ? ir_get(b, index)->value : 0;
    spirv_resolve_interface(r, pointer);

    if (pointer->space == SPIRV_SPACE_CHOICE) {
        step_in_choices(r, pointer, index);
    } else if (pointer->at_binding && type->kind == SPIRV_TYPE_ARRAY) {
        step_in_binding(r, pointer, index);
    } else if (pointer->space >= SPIRV_SPACE_UBO) {
        step_in_memory(r, pointer, index);
    } else if (type->kind == SPIRV_TYPE_VECTOR) {
        pointer->outer = type;
        pointer->index = index;
    } else if (pointer->space == SPIRV_SPACE_INTERFACE) {
        spirv_step_in_interface(r, pointer, index);
    } else if (type->kind == SPIRV_TYPE_STRUCT) {
        pointer->base = ir_deref_struct(b, pointer->base, member);
    } else {
        pointer->base = ir_deref_array(b, pointer->base, index);
    }
    pointer->type = spirv_element_type(type, member);
}

/* OpPtrAccessChain's first index takes the pointee as an element of an array. */
static void step_to_neighbour(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index)
{
    struct ir_builder *b = r->b;
    const struct spirv_type *type = spirv_operand_type(r, 0);
    spirv_require(r, type->components, "a pointer of this storage class has no neighbours");
    if (pointer->space == SPIRV_SPACE_GLOBAL) {
        advance_address(r, pointer, index, array_stride(r, pointer, type));
        return;
    }
    index = spirv_convert(b, IR_OP_I2I, 32, index);
    if (pointer->at_binding)
        pointer->element = pointer->element ? ir_iadd(b, pointer->element, index) : index;
    else
        advance(r, pointer, index, array_stride(r, pointer, type));
}

static ir_ref read_index(struct spirv_reader *r, const struct spirv_type *type, unsigned operand)
{
    spirv_require(r, spirv_is_aggregate(type) || (type->kind == SPIRV_TYPE_VECTOR && type->components > 1),
                  "there are too many indices");
    if (type->kind != SPIRV_TYPE_STRUCT)
        return spirv_vector(r, operand, SPIRV_INT, 1, 0);
    uint32_t member = spirv_constant(r, operand);
    spirv_require(r, member < type->length, "index %u is outside a structure of %u", member, type->length);
    return ir_imm32(r->b, member);
}

void spirv_read_access_chain(struct spirv_reader *r)
{
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    unsigned operand = 1;
    if (r->instr.op == SpvOpPtrAccessChain || r->instr.op == SpvOpInBoundsPtrAccessChain)
        step_to_neighbour(r, &pointer, spirv_vector(r, operand++, SPIRV_INT, 1, 0));
    for (; operand < r->instr.count; operand++)
        spirv_step(r, &pointer, read_index(r, pointer.type, operand));

    spirv_require(r,
                  spirv_types_match(r, spirv_pointee(r, r->instr.type), pointer.type) &&
                      r->instr.type->storage == spirv_operand_type(r, 0)->storage,
                  "the result has the wrong type");
    spirv_set_value(r, spirv_pointer_value(r, &pointer));
}

void spirv_read_array_length(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    uint32_t member = spirv_word(r, 1);
    spirv_require(r,
                  pointer.space == SPIRV_SPACE_SSBO && pointer.type->kind == SPIRV_TYPE_STRUCT &&
                      member < pointer.type->length && pointer.type->members[member].type->kind == SPIRV_TYPE_ARRAY,
                  "an array in a storage buffer is needed");
    spirv_step(r, &pointer, ir_imm32(b, member));
    ir_ref size = ir_buffer_size(b, spirv_descriptor(r, &pointer)), start = spirv_offset(r, &pointer);
    ir_ref bytes = ir_isub(b, ir_umax(b, size, start), start);
    spirv_set_result(r, ir_udiv(b, bytes, ir_imm32(b, array_stride(r, &pointer, pointer.type))));
}

void spirv_read_pointer_comparison(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    const struct spirv_type *type = spirv_operand_type(r, 0);
    spirv_pointee(r, type);
    ir_ref x = spirv_bits(r, type, spirv_operand(r, 0, type)), y = spirv_bits(r, type, spirv_operand(r, 1, type));
    if (r->instr.op != SpvOpPtrDiff) {
        ir_ref equal = spirv_combine(b, IR_OP_IAND, ir_ieq(b, x, y));
        spirv_set_result(r, r->instr.op == SpvOpPtrEqual ? equal : ir_inot(b, equal));
        return;
    }
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    ir_ref bytes = ir_isub(b, x, y);
    if (type->storage == SpvStorageClassStorageBuffer)
        bytes = ir_u2u(b, 32, ir_extract(b, bytes, 1));
    ir_ref elements = ir_idiv(b, bytes, ir_imm_like(b, bytes, array_stride(r, &pointer, type)));
    spirv_set_result(r, spirv_convert(b, IR_OP_I2I, spirv_result_type(r, SPIRV_INT, 1, 0)->bit_size, elements));
}
