/* The layout of inputs and outputs in slots. */
#include "compiler/ir/io.h"

unsigned ir_type_slots(const struct ir_type *type)
{
    if (type->kind == IR_TYPE_VECTOR)
        return type->bit_size == 64 && type->length > 2 ? 2 : 1;
    if (type->kind == IR_TYPE_ARRAY) {
        uint64_t slots = (uint64_t)type->length * ir_type_slots(type->element);
        return MIN(slots, IR_SLOT_COUNT + 1);
    }
    unsigned slots = 0;
    for (uint32_t i = 0; i < type->length && slots <= IR_SLOT_COUNT; i++)
        slots += ir_type_slots(type->members[i]);
    return slots;
}

const struct ir_type *ir_io_type(const struct ir_variable *variable)
{
    const struct ir_type *type = variable->type;
    for (int outer = variable->io.arrayed + variable->io.per_view; outer && type->kind == IR_TYPE_ARRAY; outer--)
        type = type->element;
    return type;
}

struct ir_slot_set ir_slot_range(unsigned first, unsigned count)
{
    struct ir_slot_set set = {0};
    for (unsigned slot = first; slot < IR_SLOT_COUNT && slot - first < count; slot++)
        bitset_set(set.words, slot);
    return set;
}

struct ir_slot_set ir_variable_slots(const struct ir_variable *variable)
{
    const struct ir_type *type = ir_io_type(variable);
    if (ir_io_is_index_list(variable))
        return ir_slot_range(IR_SLOT_PRIMITIVE_INDICES, 1);
    return ir_slot_range(variable->io.slot, variable->io.compact
                                                ? DIV_ROUND_UP(variable->io.component + type->length, IR_SLOT_WORDS)
                                                : ir_type_slots(type));
}

const struct ir_variable *ir_deref_variable(const struct ir_shader *shader, const struct ir_function *function,
                                            ir_ref deref)
{
    const struct ir_instr *instr = &function->code.items[deref];
    while (instr->op == IR_OP_DEREF_ARRAY || instr->op == IR_OP_DEREF_STRUCT)
        instr = &function->code.items[instr->src[0]];
    return instr->op == IR_OP_DEREF_VAR ? &shader->variables.items[instr->deref.index] : NULL;
}

static unsigned greatest_common_divisor(unsigned x, unsigned y)
{
    return y ? greatest_common_divisor(y, x % y) : x;
}

static void step_into_array(struct ir_io_place *place, const struct ir_function *function, ir_ref index)
{
    const struct ir_io_info *io = &place->variable->io;
    if (ir_io_is_index_list(place->variable)) {
        place->element = index;
    } else if (io->arrayed && !place->vertex) {
        place->vertex = index;
    } else if (io->per_view && !place->view) {
        place->view = index;
    } else if (io->compact || place->type->kind == IR_TYPE_VECTOR) {
        place->element = index;
    } else {
        const struct ir_instr *value = &function->code.items[index];
        unsigned last = CLAMP(place->type->length, 1, IR_SLOT_COUNT) - 1;
        place->type = place->type->element;
        unsigned stride = ir_type_slots(place->type);
        if (value->op == IR_OP_LOAD_CONST) {
            place->slot += MIN(value->value, last) * stride;
        } else {
            place->reach += last * stride;
            place->stride = greatest_common_divisor(place->stride, stride);
        }
    }
}

struct ir_io_place ir_find_io_place(const struct ir_shader *shader, const struct ir_function *function, ir_ref deref)
{
    const struct ir_instr *instr = &function->code.items[deref];
    if (instr->op == IR_OP_DEREF_VAR) {
        const struct ir_variable *variable = &shader->variables.items[instr->deref.index];
        return (struct ir_io_place){.variable = variable, .type = ir_io_type(variable)};
    }
    struct ir_io_place place = ir_find_io_place(shader, function, instr->src[0]);
    if (instr->op == IR_OP_DEREF_ARRAY) {
        step_into_array(&place, function, instr->src[1]);
        return place;
    }
    for (uint32_t i = 0; i < instr->deref.index && place.slot <= IR_SLOT_COUNT; i++)
        place.slot += ir_type_slots(place.type->members[i]);
    place.type = instr->deref.type;
    return place;
}

unsigned ir_io_slot_count(const struct ir_shader *shader, const struct ir_instr *instr)
{
    if (instr->io.slot >= IR_SLOT_COUNT)
        return 0;
    const struct ir_slot_set *indexed =
        ir_loads_input(instr) ? &shader->info.indexed_inputs : &shader->info.indexed_outputs;
    unsigned end = instr->io.slot + 1;
    while (instr->src[IR_IO_OFFSET] && end < IR_SLOT_COUNT && bitset_test(indexed->words, end))
        end++;
    return end - instr->io.slot;
}
