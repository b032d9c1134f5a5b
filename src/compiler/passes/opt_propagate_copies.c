/* Reads a local variable that only one copy writes from where it was copied, if that stays as it is for long enough.
 * This is how an array is passed by value at no cost.
 *
 *     copy parameter, table
 *     x = load parameter[i]    ->    x = load table[i]
 */
#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

struct usage {
    ir_ref copy, scope_end; /* the first write, if it is a copy to the whole variable */
    ir_ref last_read;       /* or the end of a loop that repeats it */
    bool is_ruled_out;
    ir_ref next_write;
    ir_ref source; /* in the new code */
};

/* An open `if` or `loop`. */
struct construct {
    ir_ref start, arm_end;
};

struct analysis {
    const struct ir_function *function;
    struct usage *usages;
    struct construct *open;
    unsigned depth;
};

static void note_read(struct analysis *a, ir_ref deref, ir_ref ref)
{
    struct usage *usage = &a->usages[ir_deref_root(a->function, deref)];
    usage->is_ruled_out |= !usage->copy || ref > usage->scope_end;
    for (unsigned i = a->depth; !usage->is_ruled_out && i-- && a->open[i].start > usage->copy;) {
        if (a->function->code.items[a->open[i].start].op == IR_OP_LOOP)
            ref = a->open[i].arm_end;
    }
    usage->last_read = MAX(usage->last_read, ref);
}

static void note_write(struct analysis *a, const struct ir_instr *write, ir_ref ref)
{
    struct usage *usage = &a->usages[ir_deref_root(a->function, write->src[0])];
    usage->is_ruled_out |=
        usage->copy || write->op != IR_OP_COPY_DEREF || a->function->code.items[write->src[0]].op != IR_OP_DEREF_VAR;
    usage->copy = ref;
    usage->scope_end = a->depth ? a->open[a->depth - 1].arm_end : a->function->code.count;
}

static void find_usages(struct analysis *a)
{
    ir_for_each (ref, a->function) {
        const struct ir_instr *instr = &a->function->code.items[ref];
        switch (instr->op) {
        case IR_OP_IF: a->open[a->depth++] = (struct construct){ref, instr->flow.middle}; break;
        case IR_OP_LOOP: a->open[a->depth++] = (struct construct){ref, instr->flow.end}; break;
        case IR_OP_ELSE: a->open[a->depth - 1].arm_end = a->function->code.items[instr->flow.start].flow.end; break;
        case IR_OP_END_IF:
        case IR_OP_END_LOOP: a->depth--; break;
        case IR_OP_LOAD_DEREF: note_read(a, instr->src[0], ref); break;
        case IR_OP_STORE_DEREF: note_write(a, instr, ref); break;
        case IR_OP_COPY_DEREF:
            note_read(a, instr->src[1], ref);
            note_write(a, instr, ref);
            break;
        default: break;
        }
    }
}

/* Backwards, so that a copy of a copy has lengthened the first one's life before that is judged. */
static bool choose(const struct ir_shader *shader, struct usage *usages)
{
    const struct ir_function *function = &shader->main;
    bool any = false;
    ir_for_each_reverse (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        if (instr->op != IR_OP_STORE_DEREF && instr->op != IR_OP_COPY_DEREF)
            continue;
        uint32_t to = ir_deref_root(function, instr->src[0]);
        struct usage *usage = &usages[to];
        usage->next_write = ref;
        if (usage->is_ruled_out)
            continue;
        uint32_t from = ir_deref_root(function, instr->src[1]);
        struct usage *source = &usages[from];
        usage->is_ruled_out = !ir_is_local(shader, to) || !ir_is_local(shader, from) ||
                              (source->next_write && source->next_write <= usage->last_read);
        if (!usage->is_ruled_out) {
            source->last_read = MAX(source->last_read, usage->last_read);
            any = true;
        }
    }
    return any;
}

static ir_ref redirect(struct ir_builder *b, const struct usage *usages, ir_ref deref)
{
    const struct ir_instr *instr = ir_get(b, deref);
    if (instr->op != IR_OP_DEREF_VAR)
        return ir_deref_again(b, redirect(b, usages, instr->src[0]), deref);
    return usages[instr->deref.index].source ? usages[instr->deref.index].source : deref;
}

static ir_ref propagate(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct usage *usages = data;
    if (instr->op == IR_OP_LOAD_DEREF)
        return ir_load_deref(b, instr->components, instr->bit_size, redirect(b, usages, instr->src[0]));
    struct usage *usage = &usages[ir_deref_root(&b->function, instr->src[0])];
    ir_ref from = redirect(b, usages, instr->src[1]);
    if (usage->is_ruled_out)
        ir_copy_deref(b, instr->src[0], from);
    else
        usage->source = from;
    return IR_REMOVE;
}

bool ir_opt_propagate_copies(struct ir_shader *shader)
{
    if (!ir_function_uses(&shader->main, IR_OP_COPY_DEREF))
        return false;
    ir_scratch_reset(shader);
    struct analysis a = {
        .function = &shader->main,
        .usages = ir_scratch_new(shader, struct usage, shader->variables.count),
        .open = ir_scratch_new(shader, struct construct, shader->main.code.count / 2),
    };
    find_usages(&a);
    return choose(shader, a.usages) &&
           ir_lower(shader, IR_OPS(IR_OP_LOAD_DEREF, IR_OP_COPY_DEREF), propagate, a.usages);
}
