/* Removes indirect indices into local variables. Where each access has few elements to choose from, it chooses with
 * selects, and the variable can become SSA values. Any other variable moves to scratch memory.
 *
 *     x = load short[i]     ->    x = bcsel i == 1, load short[1], load short[0]
 *     store short[i], y     ->    store short[0], bcsel i == 0, y, load short[0]; and so on
 *     z = load long[i]      ->    z = load_scratch umin(i, 99) * 4
 */
#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

enum { MAX_SCRATCH_SIZE = 1 << 20, MAX_SELECTS = 1 << 18 };

struct variable {
    bool is_indexed, in_scratch;
    struct ir_layout layout;
};

/* The number of elements that a deref may name. It stops counting above `most`. */
static uint64_t count_choices(const struct ir_function *function, ir_ref deref, uint64_t most)
{
    const struct ir_instr *code = function->code.items;
    uint64_t choices = 1;
    for (const struct ir_instr *instr = &code[deref]; instr->op != IR_OP_DEREF_VAR && choices <= most;
         instr = &code[instr->src[0]]) {
        if (instr->op == IR_OP_DEREF_ARRAY && code[instr->src[1]].op != IR_OP_LOAD_CONST)
            choices *= code[instr->src[0]].deref.type->length;
    }
    return choices;
}

static void move_to_scratch(struct ir_shader *shader, struct variable *variable, const struct ir_type *type)
{
    variable->in_scratch = true;
    variable->layout = ir_lay_out(shader->arena, type);
    variable->layout.offset = align_up(shader->info.scratch_size, variable->layout.align);
    shader->info.scratch_size = align_up(variable->layout.offset + variable->layout.size, sizeof(uint32_t));
    if (shader->info.scratch_size > MAX_SCRATCH_SIZE)
        arena_fail(shader->arena, "the indexed variables of an invocation need more than %u bytes", MAX_SCRATCH_SIZE);
}

static bool choose(struct ir_shader *shader, struct variable *variables)
{
    const struct ir_function *function = &shader->main;
    uint64_t most = MAX(shader->target->max_indexed_size, 1), selects = 0;
    bool any = false;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if (instr->op != IR_OP_LOAD_DEREF && instr->op != IR_OP_STORE_DEREF)
            continue;
        uint32_t index = ir_deref_root(function, instr->src[0]);
        if (!ir_is_local(shader, index) || variables[index].in_scratch ||
            !ir_deref_is_indirect(function, instr->src[0]))
            continue;
        variables[index].is_indexed = any = true;
        uint64_t choices = count_choices(function, instr->src[0], most);
        if (choices > most || selects > MAX_SELECTS)
            move_to_scratch(shader, &variables[index], shader->variables.items[index].type);
        else
            selects += choices;
    }
    return any;
}

/* The steps from a variable to what is accessed. */
struct path {
    ir_ref deref;
    const struct path *next;
};

/* Does the access on each element that `path` may lead to from `deref`. `chosen` says whether it is this one so far;
 * `loaded` is what the elements before it gave. */
static ir_ref access_each(struct ir_builder *b, const struct ir_instr *access, ir_ref deref, const struct path *path,
                          ir_ref chosen, ir_ref loaded)
{
    const struct ir_type *type = ir_get(b, deref)->deref.type;
    if (!path) {
        ir_ref old = ir_load_deref(b, type->length, type->bit_size, deref);
        chosen = ir_splat(b, chosen, type->length);
        if (access->op == IR_OP_LOAD_DEREF)
            return loaded ? ir_bcsel(b, chosen, old, loaded) : old;
        ir_store_deref(b, deref, ir_bcsel(b, chosen, access->src[1], old), access->attr[0]);
        return IR_REMOVE;
    }
    const struct ir_instr *step = ir_get(b, path->deref);
    if (step->op == IR_OP_DEREF_STRUCT || ir_is_const(b, step->src[1]))
        return access_each(b, access, ir_deref_again(b, deref, path->deref), path->next, chosen, loaded);
    for (uint32_t i = 0; i < type->length; i++) {
        ir_ref here = ir_iand(b, chosen, ir_ieq_imm(b, step->src[1], i));
        loaded = access_each(b, access, ir_deref_part(b, deref, i), path->next, here, loaded);
    }
    return loaded;
}

static ir_ref access_with_selects(struct ir_builder *b, const struct ir_instr *access, ir_ref deref,
                                  const struct path *rest)
{
    const struct ir_instr *instr = ir_get(b, deref);
    if (instr->op == IR_OP_DEREF_VAR)
        return access_each(b, access, deref, rest, ir_imm_bool(b, true), IR_NONE);
    return access_with_selects(b, access, instr->src[0], &(struct path){deref, rest});
}

static ir_ref access_scratch(struct ir_builder *b, const struct ir_instr *access, const struct ir_layout *layout)
{
    const struct ir_type *type = ir_get(b, access->src[0])->deref.type;
    unsigned bit_size = ir_stored_bit_size(type->bit_size), bytes = bit_size / 8;
    ir_ref offset = ir_emit_offset(b, layout, access->src[0]);
    if (access->op == IR_OP_LOAD_DEREF) {
        ir_ref value = ir_load_scratch(b, type->length, bit_size, offset, bytes, 0);
        return type->bit_size == 1 ? ir_ine_imm(b, value, 0) : value;
    }
    ir_ref value = type->bit_size == 1 ? ir_b2i(b, 32, access->src[1]) : access->src[1];
    if (access->attr[0] == bit_mask(type->length)) {
        ir_store_scratch(b, offset, value, bytes, 0);
        return IR_REMOVE;
    }
    for_each_bit (i, access->attr[0]) {
        ir_ref component = ir_extract(b, value, i);
        ir_store_scratch(b, ir_iadd_imm(b, offset, i * bytes), component, bytes, 0);
    }
    return IR_REMOVE;
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *access, void *data)
{
    const struct variable *variable = (struct variable *)data + ir_deref_root(&b->function, access->src[0]);
    if (variable->in_scratch)
        return access_scratch(b, access, &variable->layout);
    if (variable->is_indexed && ir_deref_is_indirect(&b->function, access->src[0]))
        return access_with_selects(b, access, access->src[0], NULL);
    return IR_KEEP;
}

bool ir_lower_indirect_locals(struct ir_shader *shader)
{
    if (!ir_has_locals(shader))
        return false;
    ir_scratch_reset(shader);
    struct variable *variables = ir_scratch_new(shader, struct variable, shader->variables.count);
    return choose(shader, variables) && ir_lower(shader, IR_OPS(IR_OP_LOAD_DEREF, IR_OP_STORE_DEREF), lower, variables);
}
