#include "compiler/backend/select.h"

#include "compiler/backend/divergence.h"

/* A label with the phis of an IR marker. */
struct join {
    uint32_t label;
    ir_ref marker;
    unsigned num_phis;
    unsigned reached; /* enum mir_graph */
};

struct loop {
    ir_ref start;
    struct join exit;
    struct join vector_exit; /* of a divergent loop: where the whole vector goes once all lanes have left */
};

static void select_range(struct mir_selector *s, ir_ref first, ir_ref end, struct loop *loop);

static struct mir_instr *append_edge(struct mir_selector *s, uint32_t label, unsigned count)
{
    struct mir_instr *edge = mir_append(s->program, MIR_EDGE, 0, count);
    edge->attr[0] = label;
    edge->attr[1] = s->program->labels.items[label].graphs & s->reachable;
    return edge;
}

void mir_add_edge(struct mir_selector *s, uint32_t label)
{
    append_edge(s, label, 0);
}

void mir_place_label(struct mir_selector *s, uint32_t label)
{
    mir_append(s->program, MIR_LABEL, 0, 0)->attr[0] = label;
    s->reachable |= s->program->labels.items[label].graphs;
}

static struct join new_join(struct mir_selector *s, enum mir_graph graphs, ir_ref marker)
{
    return (struct join){.label = mir_new_label(s->program, graphs),
                         .marker = marker,
                         .num_phis = marker ? ir_count_phis(&s->shader->main, marker) : 0};
}

/* A boolean or a narrow value that has a register to itself must leave its other bits as the target expects, even when
 * it is undefined: `undefined || true` is true. */
static bool takes_any_bits(const struct ir_instr *phi)
{
    return phi->bit_size >= 32 || (phi->bit_size == 1 && ir_is_divergent(phi));
}

/* `from` is the marker or break that passes the values. Returns whether the edge exists. */
static bool edge_to(struct mir_selector *s, struct join *join, ir_ref from)
{
    unsigned graphs = s->program->labels.items[join->label].graphs & s->reachable;
    if (!graphs)
        return false;
    const struct ir_instr *source = mir_ir(s, from);
    struct mir_operand *values = arena_new(s->program->arena, struct mir_operand, join->num_phis);
    for (unsigned i = 0; i < MIN(join->num_phis, source->num_srcs); i++) {
        if (mir_ir(s, source->src[i])->op != IR_OP_UNDEF || !takes_any_bits(mir_ir(s, join->marker + 1 + i)))
            values[i] = s->hooks->phi_source(s, join->marker + 1 + i, source->src[i]);
    }
    struct mir_instr *edge = append_edge(s, join->label, 0);
    edge->uses = values;
    edge->num_uses = join->num_phis;
    join->reached |= graphs;
    return true;
}

static void jump_to(struct mir_selector *s, struct join *join, ir_ref from)
{
    if (edge_to(s, join, from))
        s->hooks->jump(s, join->label);
    s->reachable = 0;
}

static void place_join(struct mir_selector *s, const struct join *join)
{
    struct mir_instr *label = mir_append(s->program, MIR_LABEL, join->num_phis, 0);
    label->attr[0] = join->label;
    struct mir_operand *phis = label->defs;
    for (unsigned i = 0; i < join->num_phis; i++)
        phis[i] = mir_new_temp(s->program, s->hooks->phi_class(s, join->marker + 1 + i));
    s->reachable = (s->reachable & ~s->program->labels.items[join->label].graphs) | join->reached;
    for (unsigned i = 0; i < join->num_phis; i++)
        s->hooks->define_phi(s, join->marker + 1 + i, phis[i]);
}

static bool else_comes_first(struct mir_selector *s, ir_ref start)
{
    return s->hooks->else_comes_first && s->hooks->else_comes_first(s, start);
}

/* The first arm decides where values are after the `if`, so it should be the one that matters. */
static void select_uniform_if(struct mir_selector *s, ir_ref start, struct loop *loop)
{
    const struct ir_instr *instr = mir_ir(s, start);
    ir_ref first[2] = {start + 1, instr->flow.middle + 1}, end[2] = {instr->flow.middle, instr->flow.end};
    enum mir_arm rare = s->hooks->rare_arm ? s->hooks->rare_arm(s, start) : MIR_NEITHER_ARM;
    bool swapped = rare == MIR_THEN_ARM || else_comes_first(s, start);
    struct join join = new_join(s, MIR_BOTH_GRAPHS, instr->flow.end);
    uint32_t other_arm = mir_new_label(s->program, MIR_BOTH_GRAPHS);

    s->hooks->branch(s, instr->src[0], swapped, other_arm);
    select_range(s, first[swapped], end[swapped], loop);
    jump_to(s, &join, end[swapped]);
    mir_place_label(s, other_arm);
    select_range(s, first[!swapped], end[!swapped], loop);
    if (rare != MIR_NEITHER_ARM) {
        s->program->labels.items[other_arm].rare_until = 1 + join.label;
        jump_to(s, &join, end[!swapped]);
    } else {
        edge_to(s, &join, end[!swapped]);
    }
    place_join(s, &join);
}

/* The vector goes on at `skip`, whether or not it ran the arm. */
static void select_masked_arm(struct mir_selector *s, ir_ref first, ir_ref end, uint32_t skip, struct join *join,
                              struct loop *loop)
{
    select_range(s, first, end, loop);
    edge_to(s, join, end);
    mir_add_edge(s, skip);
    mir_place_label(s, skip);
}

static void select_divergent_if(struct mir_selector *s, ir_ref start, struct loop *loop)
{
    const struct mir_divergent_hooks *hooks = s->hooks->divergent;
    const struct ir_instr *instr = mir_ir(s, start);
    ir_ref first[2] = {start + 1, instr->flow.middle + 1}, end[2] = {instr->flow.middle, instr->flow.end};
    bool swapped = else_comes_first(s, start);
    struct join join = new_join(s, MIR_LOGICAL, instr->flow.end);
    uint32_t else_arm = mir_new_label(s->program, MIR_LOGICAL);
    uint32_t skip_then = mir_new_label(s->program, MIR_LINEAR), skip_else = mir_new_label(s->program, MIR_LINEAR);

    hooks->begin_if(s, start, skip_then);
    mir_add_edge(s, else_arm);
    select_masked_arm(s, first[swapped], end[swapped], skip_then, &join, loop);
    mir_place_label(s, else_arm);
    hooks->begin_else(s, start, skip_else);
    select_masked_arm(s, first[!swapped], end[!swapped], skip_else, &join, loop);
    hooks->end_if(s, start);
    place_join(s, &join);
}

static void select_break(struct mir_selector *s, ir_ref ref, struct loop *loop)
{
    if (!ir_is_divergent(mir_ir(s, loop->start))) {
        jump_to(s, &loop->exit, ref);
        return;
    }
    bool all = !ir_is_divergent(mir_ir(s, ref));
    edge_to(s, &loop->exit, ref);
    if (all)
        edge_to(s, &loop->vector_exit, ref);
    s->hooks->divergent->leave_loop(s, loop->start, all, loop->vector_exit.label);
    s->reachable &= all ? 0 : MIR_LINEAR;
}

static void select_loop(struct mir_selector *s, ir_ref start)
{
    const struct mir_divergent_hooks *hooks = ir_is_divergent(mir_ir(s, start)) ? s->hooks->divergent : NULL;
    ir_ref end = mir_ir(s, start)->flow.end;
    struct join header = new_join(s, MIR_BOTH_GRAPHS, start);
    struct loop loop = {.start = start, .exit = new_join(s, hooks ? MIR_LOGICAL : MIR_BOTH_GRAPHS, end)};

    if (hooks) {
        loop.vector_exit = new_join(s, MIR_LINEAR, IR_NONE);
        hooks->begin_loop(s, start);
    }
    edge_to(s, &header, start);
    place_join(s, &header);
    select_range(s, start + 1, end, &loop);
    if (hooks) {
        edge_to(s, &header, end);
        hooks->repeat_loop(s, start, header.label);
        edge_to(s, &loop.vector_exit, end);
        place_join(s, &loop.vector_exit);
        hooks->end_loop(s, start);
    } else {
        jump_to(s, &header, end);
    }
    place_join(s, &loop.exit);
}

static void select_range(struct mir_selector *s, ir_ref first, ir_ref end, struct loop *loop)
{
    for (ir_ref ref = first; ref < end; ref++) {
        const struct ir_instr *instr = mir_ir(s, ref);
        switch (instr->op) {
        case IR_OP_PHI: break;
        case IR_OP_BREAK: select_break(s, ref, loop); break;
        case IR_OP_IF:
            if (ir_is_divergent(instr))
                select_divergent_if(s, ref, loop);
            else
                select_uniform_if(s, ref, loop);
            ref = instr->flow.end;
            break;
        case IR_OP_LOOP:
            select_loop(s, ref);
            ref = instr->flow.end;
            break;
        default: s->hooks->instruction(s, ref); break;
        }
    }
}

void mir_select(struct mir_selector *s)
{
    uint32_t count = s->shader->main.code.count;
    array_reserve(s->program->arena, &s->program->code, count + count / 2);
    array_reserve(s->program->arena, &s->program->temps, count + count / 2);
    s->reachable = MIR_BOTH_GRAPHS;
    select_range(s, 1, count, NULL);
}
