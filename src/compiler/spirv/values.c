/* The values of ids, checked access to operands, and the way of a value out of the arm or loop that made it. */
#include "compiler/spirv/reader.h"

uint32_t spirv_open_scope(struct spirv_reader *r)
{
    uint32_t outer = r->scope;
    r->scope = r->open_scopes.count;
    array_push(r->arena, &r->open_scopes, true);
    return outer;
}

void spirv_close_scope(struct spirv_reader *r, uint32_t outer)
{
    r->open_scopes.items[r->scope] = false;
    r->scope = outer;
}

/* These are made again where they are needed: no variable can hold a deref, and the rest are worth more in the open. */
static bool is_repeatable(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOAD_CONST:
    case IR_OP_UNDEF:
    case IR_OP_DEREF_VAR:
    case IR_OP_DEREF_ARRAY:
    case IR_OP_DEREF_STRUCT:
    case IR_OP_DESCRIPTOR: return true;
    default: return false;
    }
}

typedef ir_ref ref_visitor(struct spirv_reader *r, ir_ref ref);

static ir_ref spill(struct spirv_reader *r, ir_ref ref)
{
    struct ir_instr instr = *ir_get(r->b, ref);
    if (is_repeatable(&instr)) {
        for (unsigned i = 0; i < instr.num_srcs; i++)
            spill(r, instr.src[i]);
        return ref;
    }
    while (r->spills.count <= ref)
        array_push(r->arena, &r->spills, 0);
    if (!r->spills.items[ref]) {
        enum ir_base_type base = instr.bit_size == 1 ? IR_BASE_TYPE_BOOL : IR_BASE_TYPE_UINT;
        struct spirv_type type = {.parts = 1, .ir = ir_vector_type(r->arena, base, instr.bit_size, instr.components)};
        r->spills.items[ref] = spirv_add_local(r, &type, "escaped") + 1;
    }
    ir_store_deref(r->b, ir_deref_var(r->b, r->spills.items[ref] - 1), ref, bit_mask(instr.components));
    return ref;
}

static ir_ref repeat(struct spirv_reader *r, struct ir_instr instr, ref_visitor *visit_source)
{
    ir_ref sources[2];
    for (unsigned i = 0; i < instr.num_srcs; i++)
        sources[i] = visit_source(r, instr.src[i]);
    instr.src = sources;
    return ir_emit(r->b, &instr);
}

static ir_ref reload(struct spirv_reader *r, ir_ref ref)
{
    struct ir_instr instr = *ir_get(r->b, ref);
    if (is_repeatable(&instr))
        return repeat(r, instr, reload);
    return ir_load_deref(r->b, instr.components, instr.bit_size, ir_deref_var(r->b, r->spills.items[ref] - 1));
}

/* Stands in for a value that this attempt did not spill. */
static ir_ref miss(struct spirv_reader *r, ir_ref ref)
{
    struct ir_instr instr = *ir_get(r->b, ref);
    if (is_repeatable(&instr))
        return repeat(r, instr, miss);
    r->needs_another_attempt = true;
    return ir_undef(r->b, instr.components, instr.bit_size);
}

static void map_pointer(struct spirv_reader *r, struct spirv_pointer *pointer, ref_visitor *visit)
{
    spirv_charge(r, sizeof *pointer / sizeof(uint64_t));
    ir_ref *refs[] = {&pointer->base, &pointer->index, &pointer->element};
    for (unsigned i = 0; i < ARRAY_SIZE(refs); i++)
        *refs[i] = *refs[i] ? visit(r, *refs[i]) : IR_NONE;
    struct spirv_pointer *choices = arena_copy(r->arena, pointer->choices, pointer->choice_count * sizeof *choices);
    for (uint32_t i = 0; i < pointer->choice_count; i++)
        map_pointer(r, &choices[i], visit);
    pointer->choices = choices;
}

/* A copy of `value` with what `visit` gives for each IR value in it. */
static struct spirv_value map_value(struct spirv_reader *r, const struct spirv_type *type, struct spirv_value value,
                                    ref_visitor *visit)
{
    if (value.kind == SPIRV_VALUE_SSA)
        return spirv_ssa(visit(r, value.ref));
    if (value.kind == SPIRV_VALUE_POINTER) {
        struct spirv_pointer pointer = *value.pointer;
        map_pointer(r, &pointer, visit);
        return spirv_pointer_value(r, &pointer);
    }
    if (value.kind == SPIRV_VALUE_LIST) {
        const struct spirv_value *old = value.elements;
        struct spirv_value *elements = spirv_new_list(r, type->length, &value);
        for (uint32_t i = 0; i < type->length; i++)
            elements[i] = map_value(r, spirv_element_type(type, i), old[i], visit);
    }
    return value;
}

void spirv_define(struct spirv_reader *r, struct spirv_id *id, const struct spirv_type *type, struct spirv_value value)
{
    id->kind = SPIRV_ID_VALUE;
    id->type = type;
    id->value = value;
    id->scope = r->scope;
    id->spilled = bitset_test(r->escaping, id->number);
    if (id->spilled)
        map_value(r, type, value, spill);
}

struct spirv_id *spirv_value_id(struct spirv_reader *r, uint32_t number)
{
    struct spirv_id *id = spirv_id(r, number);
    if (id->kind == SPIRV_ID_GLOBAL)
        spirv_place_global(r, id);
    spirv_require(r, id->kind == SPIRV_ID_VALUE, "%%%u is not a value that is defined here", number);
    return id;
}

struct spirv_value spirv_use(struct spirv_reader *r, struct spirv_id *id)
{
    if (LIKELY(r->open_scopes.items[id->scope]))
        return id->value;
    bitset_set(r->escaping, id->number);
    return map_value(r, id->type, id->value, id->spilled ? reload : miss);
}

ir_ref spirv_bits(struct spirv_reader *r, const struct spirv_type *type, struct spirv_value value)
{
    if (LIKELY(value.kind == SPIRV_VALUE_SSA))
        return value.ref;
    spirv_require(r, type->components, "a pointer of this storage class cannot be a variable pointer");
    switch (value.kind) {
    case SPIRV_VALUE_POINTER: return spirv_pack_pointer(r, value.pointer);
    case SPIRV_VALUE_UNDEF: return ir_undef(r->b, type->components, type->bit_size);
    default: break;
    }
    /* Offset 0 of shared memory is an address like any other. */
    bool shared = type->kind == SPIRV_TYPE_POINTER && type->storage == SpvStorageClassWorkgroup;
    return ir_splat(r->b, ir_imm(r->b, type->bit_size, shared ? UINT32_MAX : 0), type->components);
}

struct spirv_value spirv_element(struct spirv_value aggregate, uint32_t index)
{
    return aggregate.kind == SPIRV_VALUE_LIST ? aggregate.elements[index] : aggregate;
}

struct spirv_value *spirv_new_list(struct spirv_reader *r, uint32_t length, struct spirv_value *list)
{
    spirv_charge(r, 2 * (uint64_t)length + 1);
    struct spirv_value *elements = arena_alloc(r->arena, length * sizeof *elements);
    *list = (struct spirv_value){.kind = SPIRV_VALUE_LIST, .elements = elements};
    return elements;
}

const struct spirv_type *spirv_operand_type(struct spirv_reader *r, unsigned operand)
{
    return spirv_value_id(r, spirv_word(r, operand))->type;
}

struct spirv_value spirv_operand(struct spirv_reader *r, unsigned operand, const struct spirv_type *type)
{
    struct spirv_id *id = spirv_value_id(r, spirv_word(r, operand));
    spirv_require(r, spirv_types_match(r, id->type, type), "%%%u has the wrong type", id->number);
    return spirv_use(r, id);
}

ir_ref spirv_vector(struct spirv_reader *r, unsigned operand, unsigned classes, unsigned components, unsigned bit_size)
{
    struct spirv_id *id = spirv_value_id(r, spirv_word(r, operand));
    spirv_require(r, spirv_type_is(id->type, classes, components, bit_size), "%%%u must be %s", id->number,
                  spirv_describe(r, classes, components, bit_size));
    return spirv_bits(r, id->type, spirv_use(r, id));
}

ir_ref spirv_uint32(struct spirv_reader *r, unsigned operand, unsigned components)
{
    return spirv_convert(r->b, IR_OP_U2U, 32, spirv_vector(r, operand, SPIRV_INT, components, 0));
}

bool spirv_is_constant(struct spirv_reader *r, uint32_t number, uint64_t *value)
{
    const struct spirv_id *id = spirv_id(r, number);
    if (id->kind != SPIRV_ID_VALUE || id->scope != SPIRV_MODULE_SCOPE || !spirv_type_is(id->type, SPIRV_ANY, 1, 0))
        return false;
    if (id->value.kind == SPIRV_VALUE_SSA && ir_is_const(r->b, id->value.ref)) {
        *value = ir_get(r->b, id->value.ref)->value;
        return true;
    }
    *value = 0;
    return id->value.kind == SPIRV_VALUE_ZERO;
}

uint32_t spirv_constant(struct spirv_reader *r, unsigned operand)
{
    uint32_t number = spirv_word(r, operand);
    uint64_t value;
    spirv_require(r, spirv_is_constant(r, number, &value) && spirv_type_is(r->ids[number]->type, SPIRV_INT, 1, 0),
                  "%%%u must be a constant integer", number);
    return MIN(value, UINT32_MAX);
}

const struct spirv_type *spirv_result_type(struct spirv_reader *r, unsigned classes, unsigned components,
                                           unsigned bit_size)
{
    spirv_require(r, spirv_type_is(r->instr.type, classes, components, bit_size), "the result must be %s",
                  spirv_describe(r, classes, components, bit_size));
    return r->instr.type;
}

void spirv_set_value(struct spirv_reader *r, struct spirv_value value)
{
    spirv_define(r, r->instr.result, r->instr.type, value);
}

static struct spirv_value checked_result(struct spirv_reader *r, const struct spirv_type *type, ir_ref ref)
{
    const struct ir_instr *instr = ir_get(r->b, ref);
    spirv_require(
        r, type->components == instr->components && type->bit_size == instr->bit_size, "the result must be %s",
        spirv_describe(r, instr->bit_size == 1 ? SPIRV_BOOL : SPIRV_NUMBER, instr->components, instr->bit_size));
    return spirv_ssa(ref);
}

void spirv_set_result(struct spirv_reader *r, ir_ref ref)
{
    spirv_set_value(r, checked_result(r, r->instr.type, ref));
}

void spirv_set_result_pair(struct spirv_reader *r, ir_ref first, ir_ref second)
{
    const struct spirv_type *type = r->instr.type;
    spirv_require(r, type->kind == SPIRV_TYPE_STRUCT && type->length == 2, "the result must have two members");
    struct spirv_value pair, *members = spirv_new_list(r, 2, &pair);
    members[0] = checked_result(r, type->members[0].type, first);
    members[1] = checked_result(r, type->members[1].type, second);
    spirv_set_value(r, pair);
}

unsigned spirv_split(struct ir_builder *b, ir_ref vector, ir_ref *components)
{
    unsigned count = spirv_components(b, vector);
    for (unsigned i = 0; i < count; i++)
        components[i] = count == 1 ? vector : ir_extract(b, vector, i);
    return count;
}

ir_ref spirv_resize(struct ir_builder *b, ir_ref vector, unsigned components)
{
    if (spirv_components(b, vector) == components)
        return vector;
    ir_ref parts[IR_MAX_COMPONENTS];
    for (unsigned i = spirv_split(b, vector, parts); i < components; i++)
        parts[i] = ir_imm(b, spirv_bit_size(b, vector), 0);
    return ir_vec(b, components, parts);
}

ir_ref spirv_combine(struct ir_builder *b, enum ir_op op, ir_ref vector)
{
    ir_ref parts[IR_MAX_COMPONENTS] = {0};
    unsigned count = spirv_split(b, vector, parts);
    for (unsigned i = 1; i < count; i++)
        parts[0] = ir_alu(b, op, parts[0], parts[i], IR_NONE);
    return parts[0];
}

ir_ref spirv_convert(struct ir_builder *b, enum ir_op op, unsigned bit_size, ir_ref x)
{
    return spirv_bit_size(b, x) == bit_size ? x : ir_convert(b, op, bit_size, x);
}
