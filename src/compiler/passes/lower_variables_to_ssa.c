/* Turns each vector in a local variable into SSA values, unless an indirect index or a copy can reach it.
 *
 *     store v, a            if c
 *     if c                  else b
 *         store v, b        end_if a
 *     end_if                x = phi
 *     x = load v
 *
 * A vector gets phis only between the store that starts its life and its last load. */
#include "compiler/ir/scratch.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

/* A variable, or a part of one that constant indices lead to. */
struct part {
    struct part *parent, *root, **children;
    bool stays;      /* in memory, with all that it holds */
    bool is_unknown; /* stands for any element of its parent, and all within that */
    bool some_stays; /* of a root */

    /* The rest is for a vector. */
    const struct ir_type *type;
    ir_ref birth, birth_scope_end; /* the first access, if it is a store to all of it */
    ir_ref last_load, last_store;
    const struct construct *last_load_loop;
    ir_ref death; /* no load sees what it holds after this */
    bool is_seen, is_settled;
    ir_ref value;
};

/* A vector that a construct stores to. */
struct change {
    struct part *part;
    ir_ref before;
    struct change *next;
};

struct construct {
    ir_ref start, end, arm_end;
    struct construct *outer;
    const struct construct *loop, *outer_loop; /* the innermost with and without itself */
    struct change *changes;
    bool has_break;
};

struct promotion {
    struct ir_shader *shader;
    struct ir_rewrite rewrite;
    struct part **roots;
    union {
        struct part *part;           /* of a deref; NULL outside local variables */
        struct construct *construct; /* of an `if` or a `loop` */
    } * of;
    ARRAY(ir_ref) values;
    uint32_t phi_work;
};

/* Phis grow with the product of vectors and constructs or breaks, so a small shader can ask for very many. */
static void count_phi_work(struct promotion *p)
{
    enum { MAX_PHI_WORK = 1 << 22 };
    if (++p->phi_work > MAX_PHI_WORK)
        arena_fail(p->shader->arena, "more than %u values of variables cross branches and loops", MAX_PHI_WORK);
}

static struct part *new_part(struct promotion *p, struct part *parent, const struct ir_type *type)
{
    struct part *part = ir_scratch_new(p->shader, struct part, 1);
    *part = (struct part){.parent = parent, .root = parent ? parent->root : part, .type = type};
    return part;
}

static void keep(struct part *part)
{
    if (!part)
        return;
    part->stays = part->root->some_stays = true;
    if (part->is_unknown)
        part->parent->stays = true;
}

static struct part *find_part(struct promotion *p, const struct ir_instr *deref)
{
    const struct ir_instr *code = p->shader->main.code.items;
    uint32_t index = deref->deref.index;
    if (deref->op == IR_OP_DEREF_VAR) {
        if (!p->roots[index] && ir_is_local(p->shader, index))
            p->roots[index] = new_part(p, NULL, deref->deref.type);
        return p->roots[index];
    }
    struct part *parent = p->of[deref->src[0]].part;
    if (!parent || parent->is_unknown)
        return parent;
    if (deref->op == IR_OP_DEREF_ARRAY) {
        if (code[deref->src[1]].op != IR_OP_LOAD_CONST || parent->type->kind == IR_TYPE_VECTOR) {
            struct part *unknown = new_part(p, parent, deref->deref.type);
            unknown->is_unknown = true;
            return unknown;
        }
        index = MIN(code[deref->src[1]].value, parent->type->length - 1);
    }
    if (!parent->children)
        parent->children = ir_scratch_new(p->shader, struct part *, parent->type->length);
    if (!parent->children[index])
        parent->children[index] = new_part(p, parent, deref->deref.type);
    return parent->children[index];
}

static void note_access(struct part *part, const struct ir_instr *instr, ir_ref ref, const struct construct *around)
{
    if (part->is_unknown) {
        keep(part);
    } else if (instr->op == IR_OP_LOAD_DEREF) {
        part->last_load = ref;
        part->last_load_loop = around->loop;
    } else if (!part->is_seen && instr->attr[0] == bit_mask(part->type->length)) {
        part->birth = ref;
        part->birth_scope_end = around->arm_end;
    }
    part->is_seen = true;
}

static struct construct *open_construct(struct promotion *p, struct construct *outer, ir_ref ref)
{
    const struct ir_instr *instr = &p->shader->main.code.items[ref];
    struct construct *construct = p->of[ref].construct = ir_scratch_new(p->shader, struct construct, 1);
    bool is_loop = instr->op == IR_OP_LOOP;
    *construct = (struct construct){
        .start = ref,
        .end = instr->flow.end,
        .arm_end = is_loop ? instr->flow.end : instr->flow.middle,
        .outer = outer,
        .loop = is_loop ? construct : outer->loop,
        .outer_loop = outer->loop,
    };
    return construct;
}

static void find_accesses(struct promotion *p, struct construct *around)
{
    ir_for_each (ref, &p->shader->main) {
        const struct ir_instr *instr = &p->shader->main.code.items[ref];
        switch (instr->op) {
        case IR_OP_DEREF_VAR:
        case IR_OP_DEREF_ARRAY:
        case IR_OP_DEREF_STRUCT: p->of[ref].part = find_part(p, instr); break;
        case IR_OP_LOAD_DEREF:
        case IR_OP_STORE_DEREF:
            if (p->of[instr->src[0]].part)
                note_access(p->of[instr->src[0]].part, instr, ref, around);
            break;
        case IR_OP_COPY_DEREF:
            keep(p->of[instr->src[0]].part);
            keep(p->of[instr->src[1]].part);
            break;
        case IR_OP_IF:
        case IR_OP_LOOP: around = open_construct(p, around, ref); break;
        case IR_OP_ELSE: around->arm_end = around->end; break;
        case IR_OP_END_IF:
        case IR_OP_END_LOOP: around = around->outer; break;
        default: break;
        }
    }
}

static void settle(struct part *part)
{
    for (const struct part *outer = part->parent; outer && part->root->some_stays; outer = outer->parent)
        part->stays |= outer->stays;
    if (part->last_load > part->birth_scope_end)
        part->birth = IR_NONE;
    part->death = part->last_load;
    for (const struct construct *loop = part->last_load_loop; loop && loop->start > part->birth;
         loop = loop->outer_loop)
        part->death = loop->end;
    part->is_settled = true;
}

/* The vector that a load or store reaches, if it is to become SSA values. */
static struct part *promoted(const struct promotion *p, const struct ir_instr *instr)
{
    struct part *part = p->of[instr->src[0]].part;
    if (part && !part->is_settled)
        settle(part);
    return part && !part->stays ? part : NULL;
}

static void note_change(struct promotion *p, struct part *part, ir_ref store, struct construct *around)
{
    for (; around->start > MAX(part->birth, part->last_store); around = around->outer) {
        count_phi_work(p);
        struct change *change = ir_scratch_new(p->shader, struct change, 1);
        *change = (struct change){.part = part, .next = around->changes};
        around->changes = change;
    }
    part->last_store = store;
}

/* Returns whether there is anything to promote. */
static bool find_changes(struct promotion *p, struct construct *around)
{
    bool any = false;
    ir_for_each (ref, &p->shader->main) {
        const struct ir_instr *instr = &p->shader->main.code.items[ref];
        if (instr->op == IR_OP_IF || instr->op == IR_OP_LOOP) {
            around = p->of[ref].construct;
        } else if (instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP) {
            around = around->outer;
        } else if (instr->op == IR_OP_LOAD_DEREF || instr->op == IR_OP_STORE_DEREF) {
            struct part *part = promoted(p, instr);
            any |= part != NULL;
            if (part && instr->op == IR_OP_STORE_DEREF && ref < part->death)
                note_change(p, part, ref, around);
        }
    }
    return any;
}

/* A vector that is never stored to stays undefined, so that such an output is not written. */
static ir_ref value_of(struct ir_builder *b, const struct part *part)
{
    if (part->value)
        return part->value;
    if (b->shader->target->zeroes_variables && part->last_store)
        return ir_splat(b, ir_imm(b, part->type->bit_size, 0), part->type->length);
    return ir_undef(b, part->type->length, part->type->bit_size);
}

static void store(struct ir_builder *b, struct part *part, ir_ref value, unsigned write_mask)
{
    unsigned count = part->type->length;
    if (write_mask != bit_mask(count) && count > 1) {
        ir_ref old = value_of(b, part), components[IR_MAX_COMPONENTS];
        for (unsigned i = 0; i < count; i++)
            components[i] = ir_extract(b, write_mask & BIT(i) ? value : old, i);
        value = ir_vec(b, count, components);
    }
    part->value = value;
}

/* Appends what `from` passes to the phis after the old `marker`, and then each vector that needs a phi there. */
static unsigned gather(struct promotion *p, const struct ir_instr *from, ir_ref marker)
{
    struct ir_rewrite *rewrite = &p->rewrite;
    struct ir_builder *b = &rewrite->b;
    uint32_t first = p->values.count;
    for (unsigned i = 0, count = ir_count_phis(&rewrite->old, marker); i < count; i++) {
        const struct ir_instr *phi = ir_rewrite_old(rewrite, marker + 1 + i);
        array_push(b->shader->arena, &p->values,
                   from && i < from->num_srcs ? rewrite->map[from->src[i]]
                                              : ir_undef(b, phi->components, phi->bit_size));
    }
    const struct construct *construct = p->of[ir_rewrite_old(rewrite, marker)->flow.start].construct;
    for (const struct change *change = construct->changes; change; change = change->next) {
        count_phi_work(p);
        if (change->part->death > marker)
            array_push(b->shader->arena, &p->values, value_of(b, change->part));
    }
    return p->values.count - first;
}

/* The reverse. */
static void scatter(struct promotion *p, const ir_ref *values, ir_ref marker)
{
    struct ir_rewrite *rewrite = &p->rewrite;
    ir_rewrite_map_phis(rewrite, marker, values);
    unsigned next = ir_count_phis(&rewrite->old, marker);
    const struct construct *construct = p->of[ir_rewrite_old(rewrite, marker)->flow.start].construct;
    for (const struct change *change = construct->changes; change; change = change->next)
        change->part->value = change->part->death > marker ? values[next++] : IR_NONE;
}

/* The values so far are for the next turn. */
static void end_loop(struct promotion *p, const struct construct *loop)
{
    unsigned count = p->values.count;
    gather(p, NULL, loop->end); /* makes room for the results */
    ir_pop_loop(&p->rewrite.b, count, p->values.items, p->values.items + count);
    if (!loop->has_break) {
        for (const struct change *change = loop->changes; change; change = change->next)
            change->part->value = IR_NONE;
        p->values.count = count;
        gather(p, NULL, loop->end);
    }
    scatter(p, p->values.items + count, loop->end);
}

static void copy_flow(struct promotion *p, ir_ref ref)
{
    struct ir_builder *b = &p->rewrite.b;
    const struct ir_instr *instr = ir_rewrite_old(&p->rewrite, ref);
    struct construct *construct = p->of[instr->flow.start].construct;
    bool to_header = instr->op == IR_OP_LOOP || instr->op == IR_OP_END_LOOP;
    p->values.count = 0;
    unsigned count = instr->op == IR_OP_IF ? 0 : gather(p, instr, to_header ? construct->start : construct->end);
    switch (instr->op) {
    case IR_OP_IF:
        for (struct change *change = construct->changes; change; change = change->next)
            change->before = change->part->value;
        ir_rewrite_copy(&p->rewrite, ref);
        break;
    case IR_OP_ELSE:
        ir_push_else(b, count, p->values.items);
        for (const struct change *change = construct->changes; change; change = change->next)
            change->part->value = change->before;
        break;
    case IR_OP_END_IF:
        ir_pop_if(b, count, p->values.items);
        scatter(p, p->values.items, ref);
        break;
    case IR_OP_LOOP:
        ir_push_loop(b, count, p->values.items);
        ir_set_loop_flags(b, instr->flags);
        scatter(p, p->values.items, ref);
        break;
    case IR_OP_BREAK:
        ir_break(b, count, p->values.items);
        construct->has_break = true;
        break;
    default: end_loop(p, construct);
    }
}

static void promote(struct promotion *p, ir_ref ref)
{
    struct ir_rewrite *rewrite = &p->rewrite;
    const struct ir_instr *instr = ir_rewrite_old(rewrite, ref);
    struct part *part;
    switch (instr->op) {
    case IR_OP_DEREF_VAR:
    case IR_OP_DEREF_ARRAY:
    case IR_OP_DEREF_STRUCT:
        if (p->of[ref].part && !p->of[ref].part->root->some_stays)
            return;
        break;
    case IR_OP_LOAD_DEREF:
    case IR_OP_STORE_DEREF:
        part = promoted(p, instr);
        if (!part)
            break;
        if (instr->op == IR_OP_LOAD_DEREF)
            rewrite->map[ref] = value_of(&rewrite->b, part);
        else if (ref < part->death)
            store(&rewrite->b, part, rewrite->map[instr->src[1]], instr->attr[0]);
        return;
    case IR_OP_IF:
    case IR_OP_ELSE:
    case IR_OP_END_IF:
    case IR_OP_LOOP:
    case IR_OP_END_LOOP:
    case IR_OP_BREAK: copy_flow(p, ref); return;
    default: break;
    }
    ir_rewrite_copy(rewrite, ref);
}

bool ir_lower_variables_to_ssa(struct ir_shader *shader)
{
    if (!ir_has_locals(shader))
        return false;
    ir_scratch_reset(shader);
    struct promotion p = {.shader = shader, .roots = ir_scratch_new(shader, struct part *, shader->variables.count)};
    p.of = ir_scratch_alloc(shader, shader->main.code.count * sizeof *p.of);
    struct construct function = {.arm_end = shader->main.code.count};
    find_accesses(&p, &function);
    if (!find_changes(&p, &function))
        return false;

    array_reserve(shader->arena, &p.values, 1u);
    ir_rewrite_begin(&p.rewrite, shader, &shader->main);
    ir_for_each (ref, &p.rewrite.old)
        promote(&p, ref);
    ir_rewrite_finish(&p.rewrite);

    for (uint32_t i = 0; i < shader->variables.count; i++) {
        if (ir_is_local(shader, i) && !(p.roots[i] && p.roots[i]->some_stays))
            shader->variables.items[i].mode = IR_MODE_REMOVED;
    }
    return true;
}
