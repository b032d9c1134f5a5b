/* Splits the arrays, matrices and structs between two stages into their elements, so that each can be moved by
 * itself. A variable stays whole if either stage indexes its slots with a value that is not constant.
 *
 *     output vec4 colors[3], slot 32             output vec4 colors[2], slot 34
 *     store_deref &colors[2], x            =>    store_deref &"colors[2]", x
 */
#include "compiler/passes/link.h"

struct splitter {
    struct ir_rewrite rewrite;
    struct ir_shader *shader;
    uint32_t **elements; /* for each variable that is split and each slot: the new variable, or 0 */
};

void ir_find_indexed_io(const struct ir_shader *shader, enum ir_mode mode, struct ir_slot_set *indexed)
{
    const struct ir_function *function = &shader->main;
    if (!ir_function_uses(function, IR_OP_DEREF_ARRAY))
        return;
    ir_for_each (ref, function) {
        if (!ir_accesses_deref(&function->code.items[ref]))
            continue;
        ir_ref deref = function->code.items[ref].src[0];
        const struct ir_variable *variable = ir_deref_variable(shader, function, deref);
        if (variable->mode == mode && ir_find_io_place(shader, function, deref).stride)
            ir_slots_add(indexed, ir_variable_slots(variable));
    }
}

static const char *element_name(const struct splitter *splitter, const struct ir_io_place *place, ir_ref deref)
{
    const struct ir_instr *instr = ir_rewrite_old(&splitter->rewrite, deref);
    if (instr->op == IR_OP_DEREF_VAR || instr->deref.type == ir_io_type(place->variable))
        return place->variable->name ? place->variable->name : "";
    const char *parent = element_name(splitter, place, instr->src[0]);
    if (instr->op == IR_OP_DEREF_STRUCT)
        return arena_printf(splitter->shader->arena, "%s.%u", parent, instr->deref.index);
    if (ir_rewrite_old(&splitter->rewrite, instr->src[0])->deref.type->kind == IR_TYPE_VECTOR)
        return parent;
    uint32_t index = ir_rewrite_old(&splitter->rewrite, instr->src[1])->value;
    return arena_printf(splitter->shader->arena, "%s[%u]", parent, index);
}

/* `outer` with `element` in place of what each vertex or view has. */
static const struct ir_type *with_element(struct arena *arena, const struct ir_type *outer, unsigned depth,
                                          const struct ir_type *element)
{
    if (!depth)
        return element;
    return ir_array_type(arena, with_element(arena, outer->element, depth - 1, element), outer->length);
}

static uint32_t add_element(struct splitter *splitter, const struct ir_io_place *place, ir_ref deref)
{
    struct ir_variable element = *place->variable;
    element.name = element_name(splitter, place, deref);
    element.type =
        with_element(splitter->shader->arena, element.type, element.io.arrayed + element.io.per_view, place->type);
    element.io.slot += place->slot;
    return ir_shader_add_variable(splitter->shader, &element);
}

/* The slots of the variable that `deref` is in, if that is split. */
static uint32_t *find_elements(const struct splitter *splitter, ir_ref deref)
{
    const struct ir_shader *shader = splitter->shader;
    return splitter->elements[ir_deref_variable(shader, &splitter->rewrite.old, deref) - shader->variables.items];
}

static ir_ref deref_element(struct splitter *splitter, ir_ref deref)
{
    struct ir_rewrite *rewrite = &splitter->rewrite;
    struct ir_io_place place = ir_find_io_place(splitter->shader, &rewrite->old, deref);
    uint32_t *element = &find_elements(splitter, deref)[place.slot];
    if (!*element)
        *element = add_element(splitter, &place, deref);

    ir_ref result = ir_deref_var(&rewrite->b, *element);
    const ir_ref indices[] = {place.vertex, place.view, place.element};
    for (unsigned i = 0; i < ARRAY_SIZE(indices); i++) {
        if (indices[i])
            result = ir_deref_array(&rewrite->b, result, rewrite->map[indices[i]]);
    }
    return result;
}

static void split_accesses(struct splitter *splitter)
{
    struct ir_rewrite *rewrite = &splitter->rewrite;
    ir_rewrite_begin(rewrite, splitter->shader, &splitter->shader->main);
    ir_for_each (ref, &rewrite->old) {
        const struct ir_instr *instr = ir_rewrite_old(rewrite, ref);
        if (ir_is_deref(instr) && find_elements(splitter, ref))
            continue;
        if (ir_accesses_deref(instr) && find_elements(splitter, instr->src[0]) && !rewrite->b.unreachable)
            rewrite->map[instr->src[0]] = deref_element(splitter, instr->src[0]);
        ir_rewrite_copy(rewrite, ref);
    }
    ir_rewrite_finish(rewrite);
}

bool ir_split_io_arrays(struct ir_shader *shader, enum ir_mode mode, const struct ir_slot_set *indexed)
{
    struct splitter splitter = {.shader = shader};
    uint32_t count = shader->variables.count;
    for (uint32_t i = 0; i < count; i++) {
        const struct ir_variable *variable = &shader->variables.items[i];
        if (variable->mode != mode || !ir_io_is_aggregate(variable) ||
            ir_slots_overlap(ir_variable_slots(variable), *indexed))
            continue;
        unsigned slots = ir_type_slots(ir_io_type(variable));
        if (variable->io.slot + slots > IR_SLOT_COUNT)
            continue;
        if (!splitter.elements)
            splitter.elements = arena_new(shader->arena, uint32_t *, count);
        splitter.elements[i] = arena_new(shader->arena, uint32_t, slots + 1);
    }
    if (!splitter.elements)
        return false;

    split_accesses(&splitter);
    for (uint32_t i = 0; i < count; i++) {
        if (splitter.elements[i])
            shader->variables.items[i].mode = IR_MODE_REMOVED;
    }
    return true;
}
