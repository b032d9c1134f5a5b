/* Where inputs and outputs are: the slots of a variable, and the place that a deref or an I/O operation reaches. */
#pragma once

#include "compiler/ir/rewrite.h"

enum { IR_SLOT_WORDS = 4 };

/* Stops counting somewhere above IR_SLOT_COUNT. */
unsigned ir_type_slots(const struct ir_type *type);

/* The type that one vertex, primitive or view has. */
const struct ir_type *ir_io_type(const struct ir_variable *variable);

/* Ranges end at IR_SLOT_COUNT. */
struct ir_slot_set ir_slot_range(unsigned first, unsigned count);
struct ir_slot_set ir_variable_slots(const struct ir_variable *variable);

static inline void ir_slots_add(struct ir_slot_set *set, struct ir_slot_set other)
{
    set->words[0] |= other.words[0];
    set->words[1] |= other.words[1];
}

static inline bool ir_slots_overlap(struct ir_slot_set set, struct ir_slot_set other)
{
    return (set.words[0] & other.words[0]) || (set.words[1] & other.words[1]);
}

/* One array of scalars with the indices of all primitives, as gl_PrimitiveIndicesNV is. */
static inline bool ir_io_is_index_list(const struct ir_variable *variable)
{
    const struct ir_type *type = variable->type;
    return variable->mode == IR_MODE_OUTPUT && variable->io.slot == IR_SLOT_PRIMITIVE_INDICES &&
           !variable->io.compact && type->kind == IR_TYPE_ARRAY && type->element->length == 1;
}

/* Whether the variable has parts that an index or a member picks by slot. */
static inline bool ir_io_is_aggregate(const struct ir_variable *variable)
{
    return !variable->io.compact && !ir_io_is_index_list(variable) && ir_io_type(variable)->kind != IR_TYPE_VECTOR;
}

/* Adds the variable to the masks in `info` that outlive it. */
void ir_note_io_variable(struct ir_shader_info *info, const struct ir_variable *variable);

/* What a deref of an input or output names. The values are those of the function that has the deref. */
struct ir_io_place {
    const struct ir_variable *variable;
    ir_ref vertex, view;
    const struct ir_type *type; /* below those two, and above `element` */
    unsigned slot;              /* from the variable's first, with each index that is not constant as 0 */
    unsigned reach, stride;     /* those indices add a multiple of `stride`, up to `reach` */
    ir_ref element;             /* an index into a vector, a compact array or an index list */
};

const struct ir_variable *ir_deref_variable(const struct ir_shader *shader, const struct ir_function *function,
                                            ir_ref deref);
struct ir_io_place ir_find_io_place(const struct ir_shader *shader, const struct ir_function *function, ir_ref deref);

/* Its first source is the deref. */
static inline bool ir_accesses_deref(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_DEREF || instr->op == IR_OP_STORE_DEREF || instr->op == IR_OP_INTERPOLATE_DEREF;
}

/* The sources of the operations on slots. An interpolated load has `where` in place of a vertex. */
enum { IR_IO_VERTEX, IR_IO_OFFSET, IR_IO_VALUE };

static inline bool ir_loads_input(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_INPUT || instr->op == IR_OP_LOAD_INTERPOLATED_INPUT;
}

/* How many slots, from its own on, an operation on slots may touch. */
unsigned ir_io_slot_count(const struct ir_shader *shader, const struct ir_instr *instr);
