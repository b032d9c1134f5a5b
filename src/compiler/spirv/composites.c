/* Building vectors and aggregates, and taking them apart. Aggregates exist only here: the IR sees their vectors. */
#include "compiler/spirv/reader.h"

static ir_ref construct_vector(struct spirv_reader *r, const struct spirv_type *type)
{
    ir_ref components[2 * IR_MAX_COMPONENTS];
    unsigned count = 0;
    for (unsigned operand = 0; operand < r->instr.count && count <= IR_MAX_COMPONENTS; operand++)
        count += spirv_split(r->b, spirv_vector(r, operand, SPIRV_ANY, 0, type->bit_size), components + count);
    spirv_require(r, count == type->components, "the result has %u components, but the operands do not",
                  type->components);
    return ir_vec(r->b, count, components);
}

struct spirv_value spirv_construct(struct spirv_reader *r)
{
    const struct spirv_type *type = r->instr.type;
    if (type->kind == SPIRV_TYPE_VECTOR)
        return spirv_ssa(construct_vector(r, type));

    spirv_require(r, spirv_is_aggregate(type), "the result must be a composite");
    spirv_require_value_type(r, type);
    spirv_require(r, r->instr.count == type->length, "the result has %u elements, but there are %u operands",
                  type->length, r->instr.count);
    struct spirv_value list, *elements = spirv_new_list(r, type->length, &list);
    for (uint32_t i = 0; i < type->length; i++)
        elements[i] = spirv_operand(r, i, spirv_element_type(type, i));
    return list;
}

static uint32_t read_index(struct spirv_reader *r, const struct spirv_type *type, unsigned operand)
{
    uint32_t index = spirv_word(r, operand);
    spirv_require(r, spirv_is_aggregate(type) || (type->kind == SPIRV_TYPE_VECTOR && type->components > 1),
                  "there are too many indices");
    spirv_require(r, index < type->length, "index %u is outside a composite of %u", index, type->length);
    return index;
}

static void read_extract(struct spirv_reader *r)
{
    const struct spirv_type *type = spirv_operand_type(r, 0);
    struct spirv_value value = spirv_operand(r, 0, type);
    for (unsigned operand = 1; operand < r->instr.count; operand++) {
        uint32_t index = read_index(r, type, operand);
        if (type->kind == SPIRV_TYPE_VECTOR)
            value = spirv_ssa(ir_extract(r->b, spirv_bits(r, type, value), index));
        else
            value = spirv_element(value, index);
        type = spirv_element_type(type, index);
    }
    spirv_require(r, spirv_types_match(r, type, r->instr.type), "the result has the wrong type");
    spirv_set_value(r, value);
}

/* Gives `value` with operand 0 in the place that the indices from `operand` on lead to. */
static struct spirv_value insert(struct spirv_reader *r, const struct spirv_type *type, struct spirv_value value,
                                 unsigned operand)
{
    if (operand == r->instr.count)
        return spirv_operand(r, 0, type);
    uint32_t index = read_index(r, type, operand);
    const struct spirv_type *element_type = spirv_element_type(type, index);
    struct spirv_value element = insert(r, element_type, spirv_element(value, index), operand + 1);

    if (type->kind == SPIRV_TYPE_VECTOR) {
        ir_ref components[IR_MAX_COMPONENTS];
        spirv_split(r->b, spirv_bits(r, type, value), components);
        components[index] = spirv_bits(r, element_type, element);
        return spirv_ssa(ir_vec(r->b, type->components, components));
    }
    struct spirv_value list, *elements = spirv_new_list(r, type->length, &list);
    for (uint32_t i = 0; i < type->length; i++)
        elements[i] = i == index ? element : spirv_element(value, i);
    return list;
}

static void read_shuffle(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    const struct spirv_type *type = spirv_result_type(r, SPIRV_ANY, 0, 0);
    spirv_require(r, r->instr.count == 2u + type->components, "it needs an index for each component of the result");
    ir_ref x = spirv_vector(r, 0, SPIRV_ANY, 0, type->bit_size), y = spirv_vector(r, 1, SPIRV_ANY, 0, type->bit_size);
    unsigned in_x = spirv_components(b, x), in_y = spirv_components(b, y);
    spirv_require(r, in_x > 1 && in_y > 1, "the operands must be vectors");

    ir_ref components[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < type->components; i++) {
        uint32_t index = spirv_word(r, 2 + i);
        spirv_require(r, index < in_x + in_y || index == SPIRV_UNSET, "index %u is outside both vectors", index);
        if (index == SPIRV_UNSET)
            components[i] = ir_undef(b, 1, type->bit_size);
        else
            components[i] = index < in_x ? ir_extract(b, x, index) : ir_extract(b, y, index - in_x);
    }
    spirv_set_result(r, ir_vec(b, type->components, components));
}

ir_ref spirv_extract_dynamic(struct ir_builder *b, ir_ref vector, ir_ref index)
{
    unsigned count = spirv_components(b, vector);
    if (count > 1 && ir_is_const(b, index))
        return ir_extract(b, vector, MIN(ir_get(b, index)->value, count - 1));
    ir_ref components[IR_MAX_COMPONENTS] = {0};
    spirv_split(b, vector, components);
    for (unsigned i = 1; i < count; i++)
        components[0] = ir_bcsel(b, ir_ieq_imm(b, index, i), components[i], components[0]);
    return components[0];
}

ir_ref spirv_insert_dynamic(struct ir_builder *b, ir_ref vector, ir_ref scalar, ir_ref index)
{
    ir_ref components[IR_MAX_COMPONENTS];
    unsigned count = spirv_split(b, vector, components);
    for (unsigned i = 0; i < count; i++)
        components[i] = ir_bcsel(b, ir_ieq_imm(b, index, i), scalar, components[i]);
    return ir_vec(b, count, components);
}

struct spirv_value spirv_select(struct spirv_reader *r, const struct spirv_type *type, ir_ref condition,
                                struct spirv_value x, struct spirv_value y)
{
    if (spirv_is_aggregate(type)) {
        struct spirv_value list, *elements = spirv_new_list(r, type->length, &list);
        for (uint32_t i = 0; i < type->length; i++)
            elements[i] =
                spirv_select(r, spirv_element_type(type, i), condition, spirv_element(x, i), spirv_element(y, i));
        return list;
    }
    ir_ref chosen = spirv_bits(r, type, x), other = spirv_bits(r, type, y);
    if (spirv_components(r->b, condition) == 1)
        condition = ir_splat(r->b, condition, type->components);
    return spirv_ssa(ir_bcsel(r->b, condition, chosen, other));
}

void spirv_read_composite(struct spirv_reader *r)
{
    const struct spirv_type *type = r->instr.type;
    switch (r->instr.op) {
    case SpvOpCompositeConstruct: spirv_set_value(r, spirv_construct(r)); break;
    case SpvOpCompositeExtract: read_extract(r); break;
    case SpvOpCompositeInsert: spirv_set_value(r, insert(r, type, spirv_operand(r, 1, type), 2)); break;
    case SpvOpVectorShuffle: read_shuffle(r); break;
    case SpvOpTranspose: spirv_read_matrix(r); break;
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
        spirv_set_value(r, spirv_operand(r, 0, type));
        r->instr.result->access = spirv_id(r, spirv_word(r, 0))->access;
        break;
    case SpvOpVectorExtractDynamic: {
        ir_ref vector = spirv_vector(r, 0, SPIRV_ANY, 0, 0);
        spirv_set_result(r, spirv_extract_dynamic(r->b, vector, spirv_uint32(r, 1, 1)));
        break;
    }
    case SpvOpVectorInsertDynamic: {
        ir_ref vector = spirv_vector(r, 0, SPIRV_ANY, 0, 0);
        ir_ref scalar = spirv_vector(r, 1, SPIRV_ANY, 1, spirv_bit_size(r->b, vector));
        spirv_set_result(r, spirv_insert_dynamic(r->b, vector, scalar, spirv_uint32(r, 2, 1)));
        break;
    }
    default: spirv_fail_unsupported(r);
    }
}
