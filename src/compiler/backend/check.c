/* Checks a register allocation by running the program on the names of its values, one file at a time. It shares
 * nothing with the allocator. */
#include "compiler/backend/mir.h"

/* What a register or a slot holds: a part of a temporary, a part of a constant, or zero for nothing known. */
typedef uint64_t content;

struct checker {
    const struct mir_program *program;
    unsigned file, places; /* the registers, then the slots */
    content *now, **at_label;
    const struct mir_instr **labels;
    bool reachable, changed;
    const struct mir_instr *fault;
};

static content content_of(const struct checker *c, const struct mir_operand *operand, unsigned part)
{
    uint64_t constant = operand->constant;
    if (operand->kind != MIR_CONSTANT) {
        const struct mir_temp *temp = &c->program->temps.items[operand->temp];
        if (!temp->is_constant)
            return ((uint64_t)operand->temp + 1) << 8 | (operand->offset + part);
        constant = temp->constant;
    }
    return (constant * UINT64_C(0x9e3779b97f4a7c15) + operand->offset + part) | BIT64(63);
}

/* NULL for an operand of another file, or outside the registers that are handed out. */
static content *place_of(const struct checker *c, const struct mir_operand *operand)
{
    unsigned registers = c->program->files[c->file].count;
    if (operand->file != c->file)
        return NULL;
    if (operand->kind == MIR_SLOT)
        return &c->now[registers + mir_slot(c->program, operand)];
    return mir_in_register(operand) && operand->reg + operand->size <= registers ? &c->now[operand->reg] : NULL;
}

static void expect(struct checker *c, const struct mir_instr *instr, const struct mir_operand *value,
                   const content *place)
{
    if (!c->reachable || value->kind == MIR_UNDEFINED || value->kind == MIR_REGISTER)
        return;
    for (unsigned part = 0; part < value->size && !c->fault; part++) {
        if (!place || place[part] != content_of(c, value, part))
            c->fault = instr;
    }
}

static void write_value(struct checker *c, const struct mir_operand *def)
{
    content *place = place_of(c, def);
    for (unsigned part = 0; place && part < def->size; part++)
        place[part] = def->kind == MIR_REGISTER ? 0 : content_of(c, def, part);
}

static void run_edge(struct checker *c, const struct mir_instr *edge)
{
    if (!c->reachable || !(edge->attr[1] & c->program->files[c->file].graph))
        return;
    const struct mir_instr *label = c->labels[edge->attr[0]];
    for (unsigned i = 0; i < label->num_defs; i++) {
        if (label->defs[i].file == c->file)
            expect(c, edge, &edge->uses[i], place_of(c, &label->defs[i]));
    }
    content **known = &c->at_label[edge->attr[0]];
    if (!*known)
        *known = arena_copy(c->program->arena, c->now, c->places * sizeof(content));
    for (unsigned i = 0; i < c->places; i++) {
        if ((*known)[i] && (*known)[i] != c->now[i]) {
            (*known)[i] = 0;
            c->changed |= label < edge;
        }
    }
}

static void run_label(struct checker *c, const struct mir_instr *label)
{
    if (!(c->program->labels.items[label->attr[0]].graphs & c->program->files[c->file].graph))
        return;
    c->reachable = c->at_label[label->attr[0]];
    if (c->reachable)
        memcpy(c->now, c->at_label[label->attr[0]], c->places * sizeof(content));
}

static void run_move(struct checker *c, const struct mir_instr *move)
{
    content *to = place_of(c, &move->defs[0]);
    const content *from = place_of(c, &move->uses[0]);
    for (unsigned part = 0; to && part < move->defs[0].size; part++)
        to[part] = from ? from[part] : content_of(c, &move->uses[0], part);
}

static void run_collection(struct checker *c, const struct mir_instr *instr)
{
    const content *place = place_of(c, &instr->defs[0]);
    for (unsigned i = 0; place && i < instr->num_uses; place += instr->uses[i++].size)
        expect(c, instr, &instr->uses[i], place);
}

static void run_operation(struct checker *c, const struct mir_instr *instr)
{
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++) {
        if (def->flags & MIR_EARLY)
            write_value(c, def);
    }
    bool needs_tie = false, has_tie = false;
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        if (use->file == c->file && use->kind != MIR_CONSTANT)
            expect(c, instr, use, place_of(c, use));
        needs_tie |= use->flags & MIR_TIED && use->kind == MIR_TEMP;
        has_tie |= use->flags & MIR_TIED && use->kind == MIR_TEMP && use->reg == instr->defs[0].reg;
    }
    if (needs_tie && !has_tie)
        c->fault = instr;
    if (instr->flags & MIR_CALL)
        memset(c->now, 0, c->program->files[c->file].count * sizeof(content));
}

static void run(struct checker *c, const struct mir_instr *instr)
{
    switch (instr->op) {
    case MIR_EDGE: run_edge(c, instr); return;
    case MIR_MOVE: run_move(c, instr); return;
    case MIR_SWAP:
        if (instr->defs[0].file == c->file)
            SWAP(*place_of(c, &instr->defs[0]), *place_of(c, &instr->defs[1]));
        return;
    case MIR_LABEL: run_label(c, instr); break;
    case MIR_COLLECT: run_collection(c, instr); break;
    default: run_operation(c, instr); break;
    }
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++) {
        write_value(c, def);
        if (def->kind == MIR_TEMP && def->reg % c->program->temps.items[def->temp].class.align)
            c->fault = instr;
    }
}

static void check_file(const struct mir_program *program, unsigned file, const struct mir_instr **labels)
{
    struct checker c = {.program = program, .file = file, .labels = labels, .changed = true};
    c.places = program->files[file].count + program->usage[file].slots;
    c.now = arena_new(program->arena, content, c.places);
    c.at_label = arena_new(program->arena, content *, program->labels.count);

    /* What is known at a label only shrinks, so a fault in any round is a real one. */
    while (c.changed && !c.fault) {
        c.changed = false;
        c.reachable = true;
        memset(c.now, 0, c.places * sizeof(content));
        array_for_each (instr, &program->code)
            run(&c, instr);
    }
    if (c.fault)
        arena_fail(program->arena, "wrong allocation of '%c' registers at machine instruction %td",
                   program->files[file].letter, c.fault - program->code.items);
}

void mir_check_allocation(const struct mir_program *program)
{
    const struct mir_instr **labels = arena_new(program->arena, const struct mir_instr *, program->labels.count);
    array_for_each (instr, &program->code) {
        if (instr->op == MIR_LABEL)
            labels[instr->attr[0]] = instr;
    }
    for (unsigned file = 0; file < program->num_files; file++) {
        if (program->files[file].count)
            check_file(program, file, labels);
    }
}
