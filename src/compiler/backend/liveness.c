#include "compiler/backend/liveness.h"

struct loop_stack {
    struct mir_label_info **loops; /* outermost first */
    unsigned depth;
};

static void find_labels(const struct mir_program *program, struct mir_liveness *live)
{
    for (uint32_t i = 0; i < program->labels.count; i++)
        live->labels[i] = (struct mir_label_info){.first_edge = MIR_NEVER, .first_call = MIR_NEVER};
    for (uint32_t at = 0; at < program->code.count; at++) {
        const struct mir_instr *instr = &program->code.items[at];
        if (instr->op != MIR_LABEL && instr->op != MIR_EDGE)
            continue;
        struct mir_label_info *label = &live->labels[instr->attr[0]];
        label->first_edge = MIN(label->first_edge, at);
        label->end = at;
        if (instr->op == MIR_LABEL)
            label->position = at;
    }
}

static void enter_if_loop(struct loop_stack *stack, const struct mir_liveness *live, const struct mir_instr *instr)
{
    if (instr->op == MIR_LABEL && live->labels[instr->attr[0]].end > live->labels[instr->attr[0]].position)
        stack->loops[stack->depth++] = &live->labels[instr->attr[0]];
}

static void extend_to_use(struct mir_lifetime *life, uint32_t defined_at, uint32_t at, const struct loop_stack *stack)
{
    for (unsigned i = stack->depth; i > 0 && stack->loops[i - 1]->position > defined_at; i--)
        at = stack->loops[i - 1]->end;
    life->end = MAX(life->end, at);
}

static void find_partners(const struct mir_program *program, struct mir_liveness *live, const struct mir_instr *instr)
{
    const struct mir_operand *phis =
        instr->op == MIR_EDGE ? program->code.items[live->labels[instr->attr[0]].position].defs : NULL;
    unsigned offset = 0;
    for (unsigned i = 0; i < instr->num_uses; offset += instr->uses[i++].size) {
        if (instr->uses[i].kind != MIR_TEMP || instr->uses[i].offset)
            continue;
        struct mir_lifetime *life = &live->temps[instr->uses[i].temp];
        life->partner = 1 + (phis ? phis[i].temp : instr->defs[0].temp);
        life->partner_offset = phis ? 0 : offset;
    }
}

/* Returns the number of uses. */
static uint32_t find_lifetimes(const struct mir_program *program, struct mir_liveness *live, struct loop_stack *stack)
{
    uint32_t uses = 0;
    for (uint32_t at = 0; at < program->code.count; at++) {
        const struct mir_instr *instr = &program->code.items[at];
        enter_if_loop(stack, live, instr);
        for (unsigned i = 0; i < instr->num_uses; i++) {
            if (instr->uses[i].kind == MIR_TEMP) {
                struct mir_lifetime *life = &live->temps[instr->uses[i].temp];
                extend_to_use(life, life->start, at, stack);
                uses++;
            }
        }
        for (unsigned i = 0; i < instr->num_defs; i++) {
            if (instr->defs[i].kind == MIR_TEMP)
                live->temps[instr->defs[i].temp].start = live->temps[instr->defs[i].temp].end = at;
        }
        if (instr->op == MIR_EDGE || instr->op == MIR_COLLECT)
            find_partners(program, live, instr);
        if (stack->depth && stack->loops[stack->depth - 1]->end == at)
            stack->depth--;
    }
    return uses;
}

static void find_next_uses(const struct mir_program *program, struct mir_liveness *live, uint32_t uses)
{
    live->next_uses = arena_alloc(program->arena, (uses + 1) * sizeof(uint32_t));
    for (uint32_t i = 0; i < program->temps.count; i++)
        live->temps[i].next_use = MIR_NEVER;
    for (uint32_t at = program->code.count; at-- > 0;) {
        const struct mir_instr *instr = &program->code.items[at];
        for (unsigned i = instr->num_uses; i-- > 0;) {
            if (instr->uses[i].kind == MIR_TEMP) {
                live->next_uses[--uses] = live->temps[instr->uses[i].temp].next_use;
                live->temps[instr->uses[i].temp].next_use = at;
            }
        }
    }
}

static void raise_pressure(unsigned *most, const unsigned *now)
{
    for (unsigned file = 0; file < MIR_MAX_FILES; file++)
        most[file] = MAX(most[file], now[file]);
}

static void leave_loop(struct loop_stack *stack)
{
    const struct mir_label_info *inner = stack->loops[--stack->depth];
    if (!stack->depth)
        return;
    struct mir_label_info *outer = stack->loops[stack->depth - 1];
    raise_pressure(outer->pressure, inner->pressure);
    outer->first_call = MIN(outer->first_call, inner->first_call);
    outer->has_inner_loop = true;
}

static void find_pressure(const struct mir_program *program, struct mir_liveness *live, struct loop_stack *stack)
{
    int32_t(*changes)[MIR_MAX_FILES] = arena_zalloc(program->arena, (program->code.count + 1) * sizeof *changes);
    for (uint32_t i = 0; i < program->temps.count; i++) {
        const struct mir_temp *temp = &program->temps.items[i];
        const struct mir_lifetime *life = &live->temps[i];
        int32_t size = temp->is_constant || !life->end ? 0 : temp->class.size;
        changes[life->start][temp->class.file] += size;
        changes[MAX(life->end, life->start + 1)][temp->class.file] -= size;
    }

    unsigned now[MIR_MAX_FILES] = {0};
    for (uint32_t at = 0; at < program->code.count; at++) {
        const struct mir_instr *instr = &program->code.items[at];
        if (instr->op == MIR_LABEL)
            memcpy(live->labels[instr->attr[0]].entry_pressure, now, sizeof now);
        enter_if_loop(stack, live, instr);
        for (unsigned file = 0; file < MIR_MAX_FILES; file++)
            now[file] += changes[at][file];
        raise_pressure(live->pressure, now);
        if (!stack->depth)
            continue;
        struct mir_label_info *loop = stack->loops[stack->depth - 1];
        raise_pressure(loop->pressure, now);
        if (instr->flags & MIR_CALL)
            loop->first_call = MIN(loop->first_call, at);
        if (loop->end == at)
            leave_loop(stack);
    }
}

struct mir_liveness mir_analyze_liveness(const struct mir_program *program)
{
    struct mir_liveness live = {
        .temps = arena_new(program->arena, struct mir_lifetime, program->temps.count),
        .labels = arena_new(program->arena, struct mir_label_info, program->labels.count),
    };
    struct loop_stack stack = {arena_new(program->arena, struct mir_label_info *, program->labels.count)};
    find_labels(program, &live);
    find_next_uses(program, &live, find_lifetimes(program, &live, &stack));
    find_pressure(program, &live, &stack);
    return live;
}

void mir_measure_pressure(const struct mir_program *program, unsigned pressure[MIR_MAX_FILES])
{
    memcpy(pressure, mir_analyze_liveness(program).pressure, MIR_MAX_FILES * sizeof *pressure);
}
