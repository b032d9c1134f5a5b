/* Loads, stores and copies. An aggregate is moved one vector at a time. */
#include "compiler/spirv/reader.h"

static uint32_t alignment(const struct spirv_pointer *pointer, unsigned bit_size)
{
    return MAX(BIT(lowest_bit(pointer->align | pointer->offset)), bit_size / 8);
}

static struct spirv_pointer stepped(struct spirv_reader *r, const struct spirv_pointer *pointer, uint32_t index)
{
    struct spirv_pointer part = *pointer;
    spirv_step(r, &part, ir_imm32(r->b, index));
    return part;
}

static ir_ref load_bytes(struct spirv_reader *r, const struct spirv_pointer *pointer, unsigned count, unsigned size)
{
    struct ir_builder *b = r->b;
    ir_ref offset = spirv_offset(r, pointer);
    uint32_t align = alignment(pointer, size), access = pointer->access;
    switch (pointer->space) {
    case SPIRV_SPACE_UBO: return ir_load_ubo(b, count, size, spirv_descriptor(r, pointer), offset, align, access);
    case SPIRV_SPACE_SSBO: return ir_load_ssbo(b, count, size, spirv_descriptor(r, pointer), offset, align, access);
    case SPIRV_SPACE_PUSH_CONSTANT: return ir_load_push_constant(b, count, size, offset, align, access);
    case SPIRV_SPACE_GLOBAL: return ir_load_global(b, count, size, pointer->base, offset, align, access);
    case SPIRV_SPACE_SHARED: return ir_load_shared(b, count, size, offset, align, access);
    default: return ir_load_task_payload(b, count, size, offset, align, access);
    }
}

static void store_bytes(struct spirv_reader *r, const struct spirv_pointer *pointer, ir_ref value)
{
    struct ir_builder *b = r->b;
    ir_ref offset = spirv_offset(r, pointer);
    uint32_t align = alignment(pointer, spirv_bit_size(b, value)), access = pointer->access & ~IR_ACCESS_CONSTANT;
    switch (pointer->space) {
    case SPIRV_SPACE_SSBO: ir_store_ssbo(b, spirv_descriptor(r, pointer), offset, value, align, access); break;
    case SPIRV_SPACE_GLOBAL: ir_store_global(b, pointer->base, offset, value, align, access); break;
    case SPIRV_SPACE_SHARED: ir_store_shared(b, offset, value, align, access); break;
    case SPIRV_SPACE_PAYLOAD: ir_store_task_payload(b, offset, value, align, access); break;
    default: spirv_fail(r, "the memory cannot be written");
    }
}

/* A store to a NonWritable buffer is a fault that tools let pass, so it goes through. */
static void require_writable(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    bool is_buffer = pointer->space == SPIRV_SPACE_SSBO || pointer->space == SPIRV_SPACE_GLOBAL;
    spirv_require(r, is_buffer || !(pointer->access & IR_ACCESS_CONSTANT), "the memory cannot be written");
}

ir_ref spirv_memory_atomic(struct spirv_reader *r, const struct spirv_pointer *pointer, enum ir_atomic atomic,
                           ir_ref value, ir_ref compare)
{
    struct ir_builder *b = r->b;
    require_writable(r, pointer);
    ir_ref offset = spirv_offset(r, pointer);
    uint32_t align = spirv_bit_size(b, value) / 8, access = pointer->access & ~IR_ACCESS_CONSTANT;
    switch (pointer->space) {
    case SPIRV_SPACE_SSBO:
        return ir_ssbo_atomic(b, spirv_descriptor(r, pointer), offset, value, compare, align, access, atomic);
    case SPIRV_SPACE_GLOBAL: return ir_global_atomic(b, pointer->base, offset, value, compare, align, access, atomic);
    case SPIRV_SPACE_SHARED: return ir_shared_atomic(b, offset, value, compare, align, access, atomic);
    case SPIRV_SPACE_PAYLOAD: return ir_task_payload_atomic(b, offset, value, compare, align, access, atomic);
    default: spirv_fail(r, "the memory cannot be written");
    }
}

static ir_ref load_from_memory(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    const struct spirv_type *type = pointer->type;
    if (pointer->component_stride) {
        ir_ref components[IR_MAX_COMPONENTS];
        for (unsigned i = 0; i < type->components; i++) {
            struct spirv_pointer component = stepped(r, pointer, i);
            components[i] = load_from_memory(r, &component);
        }
        return ir_vec(r->b, type->components, components);
    }
    if (type->bit_size == 1)
        return ir_ine_imm(r->b, load_bytes(r, pointer, type->components, 32), 0);
    return load_bytes(r, pointer, type->components, type->bit_size);
}

static void store_to_memory(struct spirv_reader *r, const struct spirv_pointer *pointer, ir_ref value)
{
    if (!pointer->component_stride) {
        store_bytes(r, pointer, pointer->type->bit_size == 1 ? ir_b2i(r->b, 32, value) : value);
        return;
    }
    for (unsigned i = 0; i < pointer->type->components; i++) {
        struct spirv_pointer component = stepped(r, pointer, i);
        store_bytes(r, &component, ir_extract(r->b, value, i));
    }
}

/* How an input is interpolated when an instruction says so. */
struct interpolation {
    enum ir_sampling sampling;
    ir_ref where;
};

static ir_ref load_vector(struct spirv_reader *r, struct spirv_pointer pointer, const struct interpolation *how)
{
    struct ir_builder *b = r->b;
    spirv_resolve_interface(r, &pointer);
    const struct spirv_type *whole = pointer.index ? pointer.outer : pointer.type;
    ir_ref value = IR_NONE;
    switch (pointer.space) {
    case SPIRV_SPACE_VARIABLE:
        if (how)
            value =
                ir_interpolate_deref(b, whole->components, whole->bit_size, pointer.base, how->where, how->sampling);
        else
            value = ir_load_deref(b, whole->components, whole->bit_size, pointer.base);
        break;
    case SPIRV_SPACE_INTERFACE: value = spirv_load_system_value(r, &pointer); break;
    case SPIRV_SPACE_CHOICE:
        for (uint32_t i = 0; i < pointer.choice_count; i++) {
            spirv_charge(r, 1);
            ir_ref choice = load_vector(r, pointer.choices[i], how);
            ir_ref chosen = ir_splat(b, ir_ieq_imm(b, pointer.index, i), pointer.type->components);
            value = value ? ir_bcsel(b, chosen, choice, value) : choice;
        }
        return value;
    case SPIRV_SPACE_HANDLE: return ir_splat(b, spirv_descriptor(r, &pointer), pointer.type->components);
    case SPIRV_SPACE_TEXEL: spirv_fail(r, "only atomics can use a pointer to a texel");
    default: return load_from_memory(r, &pointer);
    }
    return pointer.index ? spirv_extract_dynamic(b, value, pointer.index) : value;
}

ir_ref spirv_interpolate(struct spirv_reader *r, const struct spirv_pointer *pointer, enum ir_sampling sampling,
                         ir_ref where)
{
    spirv_require(
        r, spirv_operand_type(r, 0)->storage == SpvStorageClassInput && spirv_type_is(pointer->type, SPIRV_FLOAT, 0, 0),
        "a pointer to an input of floats is needed");
    return load_vector(r, *pointer, &(struct interpolation){sampling, where});
}

struct spirv_value spirv_load(struct spirv_reader *r, const struct spirv_pointer *pointer)
{
    const struct spirv_type *type = pointer->type;
    if (!spirv_is_aggregate(type))
        return spirv_ssa(load_vector(r, *pointer, NULL));
    struct spirv_value list, *elements = spirv_new_list(r, type->length, &list);
    for (uint32_t i = 0; i < type->length; i++) {
        spirv_charge(r, 1);
        struct spirv_pointer element = stepped(r, pointer, i);
        elements[i] = spirv_load(r, &element);
    }
    return list;
}

static void store_component(struct spirv_reader *r, const struct spirv_pointer *pointer, ir_ref scalar)
{
    struct ir_builder *b = r->b;
    const struct spirv_type *type = pointer->outer;
    if (!pointer->interface && !ir_is_const(b, pointer->index)) {
        ir_ref old = ir_load_deref(b, type->components, type->bit_size, pointer->base);
        ir_store_deref(b, pointer->base, spirv_insert_dynamic(b, old, scalar, pointer->index),
                       bit_mask(type->components));
        return;
    }
    ir_ref vector = ir_splat(b, scalar, type->components);
    if (ir_is_const(b, pointer->index)) {
        ir_store_deref(b, pointer->base, vector, BIT(MIN(ir_get(b, pointer->index)->value, type->components - 1u)));
        return;
    }
    /* Other invocations may be writing the other components of an output. */
    for (unsigned i = 0; i < type->components; i++) {
        ir_push_if(b, ir_ieq_imm(b, pointer->index, i));
        ir_store_deref(b, pointer->base, vector, BIT(i));
        ir_pop_if(b, 0, NULL);
    }
}

static void store_vector(struct spirv_reader *r, struct spirv_pointer pointer, ir_ref value)
{
    struct ir_builder *b = r->b;
    require_writable(r, &pointer);
    spirv_resolve_interface(r, &pointer);
    if (pointer.space == SPIRV_SPACE_CHOICE) {
        for (uint32_t i = 0; i < pointer.choice_count; i++) {
            spirv_charge(r, 1);
            ir_push_if(b, ir_ieq_imm(b, pointer.index, i));
            store_vector(r, pointer.choices[i], value);
            ir_pop_if(b, 0, NULL);
        }
    } else if (pointer.space != SPIRV_SPACE_VARIABLE) {
        spirv_require(r, pointer.space >= SPIRV_SPACE_UBO, "the memory cannot be written");
        store_to_memory(r, &pointer, value);
    } else if (pointer.index) {
        store_component(r, &pointer, value);
    } else {
        ir_store_deref(b, pointer.base, value, bit_mask(pointer.type->components));
    }
}

void spirv_store(struct spirv_reader *r, const struct spirv_pointer *pointer, struct spirv_value value)
{
    const struct spirv_type *type = pointer->type;
    if (!spirv_is_aggregate(type)) {
        store_vector(r, *pointer, spirv_bits(r, type, value));
        return;
    }
    for (uint32_t i = 0; i < type->length; i++) {
        spirv_charge(r, 2);
        struct spirv_pointer element = stepped(r, pointer, i);
        spirv_store(r, &element, spirv_element(value, i));
    }
}

/* Applies the memory operands at `*operand`, if there are any, and moves past them. */
static void read_memory_operands(struct spirv_reader *r, struct spirv_pointer *pointer, unsigned *operand)
{
    spirv_require_value_type(r, pointer->type);
    if (*operand >= r->instr.count)
        return;
    uint32_t mask = spirv_word(r, (*operand)++);
    if (mask & SpvMemoryAccessAlignedMask) {
        uint32_t align = spirv_word(r, (*operand)++);
        spirv_require(r, is_power_of_two(align), "the alignment %u is no power of two", align);
        if (pointer->offset % align == 0)
            pointer->align = MAX(pointer->align, align);
    }
    *operand += bit_count(mask & (SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask));

    struct spirv_decorations effect = {0};
    if (mask & SpvMemoryAccessVolatileMask)
        effect.access = IR_ACCESS_COHERENT | IR_ACCESS_VOLATILE;
    else if (mask & SpvMemoryAccessNonPrivatePointerMask)
        effect.access = IR_ACCESS_COHERENT;
    if (pointer->space >= SPIRV_SPACE_SSBO && pointer->space != SPIRV_SPACE_PUSH_CONSTANT)
        spirv_inherit_access(pointer, &effect);
}

static bool is_whole_local(const struct spirv_pointer *pointer)
{
    return pointer->space == SPIRV_SPACE_VARIABLE && !pointer->interface && spirv_is_aggregate(pointer->type);
}

static bool holds_array(struct spirv_reader *r, const struct spirv_type *type)
{
    spirv_charge(r, 1);
    for (uint32_t i = 0; type->kind == SPIRV_TYPE_STRUCT && i < type->length; i++) {
        if (holds_array(r, type->members[i].type))
            return true;
    }
    return type->kind == SPIRV_TYPE_ARRAY;
}

/* An array that is copied whole can often be read in its old place instead. */
static bool copy_whole(struct spirv_reader *r, const struct spirv_pointer *to, const struct spirv_pointer *from)
{
    if (!is_whole_local(to) || !is_whole_local(from) || to->type != from->type || !holds_array(r, to->type))
        return false;
    ir_copy_deref(r->b, to->base, from->base);
    return true;
}

/* A constant array can only be indexed in a variable, so compilers store it to a new one at each use. Those stores
 * become copies of one variable, which is filled once. */
void spirv_prepare_table(struct spirv_reader *r, unsigned operand)
{
    enum { SMALLEST_TABLE = 16 };
    uint32_t number = spirv_word(r, operand);
    struct spirv_id *id = number < r->bound ? r->ids[number] : NULL;
    if (!id || id->kind != SPIRV_ID_VALUE || id->value.kind != SPIRV_VALUE_LIST || id->variable ||
        id->type->kind != SPIRV_TYPE_ARRAY || id->type->parts <= SMALLEST_TABLE)
        return;
    id->variable = spirv_add_local(r, id->type, id->name) + 1;
    struct spirv_pointer table = spirv_local_pointer(r, id->type, id->variable - 1);
    spirv_store(r, &table, id->value);
}

void spirv_store_operand(struct spirv_reader *r, const struct spirv_pointer *pointer, unsigned operand)
{
    const struct spirv_id *id = spirv_value_id(r, spirv_word(r, operand));
    if (id->variable && id->scope == SPIRV_MODULE_SCOPE) {
        struct spirv_pointer table = spirv_local_pointer(r, id->type, id->variable - 1);
        if (copy_whole(r, pointer, &table))
            return;
    }
    spirv_store(r, pointer, spirv_operand(r, operand, pointer->type));
}

static void read_load(struct spirv_reader *r)
{
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    read_memory_operands(r, &pointer, &(unsigned){1});
    spirv_require(r, spirv_types_match(r, r->instr.type, pointer.type), "the result has the wrong type");
    spirv_set_value(r, spirv_load(r, &pointer));
    r->instr.result->access = pointer.space == SPIRV_SPACE_HANDLE ? pointer.access : 0;
    if (is_whole_local(&pointer)) {
        r->last_load.id = r->instr.result;
        r->last_load.pointer = pointer;
        r->last_load.next = r->instr.operands + r->instr.count;
    }
}

static void read_store(struct spirv_reader *r)
{
    struct spirv_pointer pointer = spirv_pointer(r, 0);
    read_memory_operands(r, &pointer, &(unsigned){2});
    bool follows_its_load = r->last_load.next == r->instr.words && r->last_load.id->number == spirv_word(r, 1);
    r->last_load.next = NULL;
    if (!follows_its_load || !copy_whole(r, &pointer, &r->last_load.pointer))
        spirv_store_operand(r, &pointer, 1);
}

static void read_copy(struct spirv_reader *r)
{
    struct spirv_pointer to = spirv_pointer(r, 0), from = spirv_pointer(r, 1);
    unsigned operand = 2;
    read_memory_operands(r, &to, &operand);
    read_memory_operands(r, &from, &(unsigned){operand < r->instr.count ? operand : 2});
    spirv_require(r, spirv_types_match(r, to.type, from.type), "the pointees differ");
    if (!copy_whole(r, &to, &from))
        spirv_store(r, &to, spirv_load(r, &from));
}

void spirv_read_memory(struct spirv_reader *r)
{
    switch (r->instr.op) {
    case SpvOpVariable: spirv_read_local_variable(r); break;
    case SpvOpLoad: read_load(r); break;
    case SpvOpStore: read_store(r); break;
    case SpvOpCopyMemory: read_copy(r); break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: spirv_read_access_chain(r); break;
    case SpvOpArrayLength: spirv_read_array_length(r); break;
    case SpvOpImageTexelPointer: spirv_read_texel_pointer(r); break;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: spirv_read_pointer_comparison(r); break;
    default: spirv_fail_unsupported(r);
    }
}
