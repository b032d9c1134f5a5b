/* Register allocation across control flow. The first edge to a label decides where everything is there; each later
 * edge moves its values to match. */
#include "compiler/backend/moves.h"
#include "compiler/backend/registers.h"

/* Left free in a loop, for reloads and for operands that an instruction cannot overwrite. */
enum { LOOP_HEADROOM = 1 };

struct resident {
    uint32_t temp;
    uint16_t reg;
};

struct label_state {
    struct {
        struct resident *residents; /* without the phis */
        unsigned count;
        bool known;
    } files[MIR_MAX_FILES];
    const struct mir_label_info *outer_loop;
};

void mir_prepare_labels(struct allocator *a)
{
    a->labels = arena_new(a->program->arena, struct label_state, a->program->labels.count);
}

static const struct mir_instr *label_instr(const struct allocator *a, uint32_t label)
{
    return &a->code[a->live.labels[label].position];
}

static bool outlives(const struct allocator *a, uint32_t temp, uint32_t label)
{
    return a->live.temps[temp].end > a->live.labels[label].position;
}

static void remember(struct allocator *a, uint32_t label, unsigned file)
{
    unsigned most = 0, count = 0;
    for (unsigned word = 0; word < a->files[file].words; word++)
        most += bit_count(a->files[file].taken.words[word]);
    struct resident *residents = arena_alloc(a->program->arena, most * sizeof *residents);
    for_each_resident (temp, a, file) {
        if (outlives(a, temp, label) && a->live.temps[temp].start != a->live.labels[label].position)
            residents[count++] = (struct resident){temp, a->temps[temp].reg};
    }
    a->labels[label].files[file].residents = residents;
    a->labels[label].files[file].count = count;
    a->labels[label].files[file].known = true;
}

static void recall(struct allocator *a, uint32_t label, unsigned file)
{
    for_each_resident (temp, a, file)
        mir_vacate(a, temp);
    const struct resident *residents = a->labels[label].files[file].residents;
    for (unsigned i = 0; i < a->labels[label].files[file].count; i++) {
        if (a->live.temps[residents[i].temp].end > a->at)
            mir_occupy(a, residents[i].temp, residents[i].reg);
    }
}

/* The resident that a label needs last, among those that it does not define. */
static uint32_t find_laziest(const struct allocator *a, uint32_t label, unsigned file)
{
    uint32_t laziest = MIR_NEVER;
    uint64_t latest = 0;
    for_each_resident (temp, a, file) {
        uint64_t next = a->live.temps[temp].next_use;
        if (a->program->temps.items[temp].is_constant)
            next = MAX(next, a->live.labels[label].end);
        if (outlives(a, temp, label) && a->live.temps[temp].start != a->live.labels[label].position && next > latest) {
            latest = next;
            laziest = temp;
        }
    }
    return laziest;
}

static void preload(struct allocator *a, const struct mir_label_info *loop, unsigned file, int spare)
{
    for (uint32_t at = loop->position; at < loop->end && spare > 0; at++) {
        for (const struct mir_operand *use = a->code[at].uses; use < a->code[at].uses + a->code[at].num_uses; use++) {
            if (use->kind != MIR_TEMP || use->file != file || a->temps[use->temp].reg != MIR_NO_REGISTER ||
                a->live.temps[use->temp].start >= loop->position || class_of(a, use->temp).size > spare ||
                mir_find_register(a, use->temp, true) == MIR_NO_REGISTER)
                continue;
            spare -= class_of(a, use->temp).size;
            mir_reload(a, use->temp);
        }
    }
}

/* Spills and reloads before a loop what would otherwise be spilled or reloaded on each turn. */
static void prepare_loop(struct allocator *a, uint32_t label, unsigned file)
{
    const struct mir_label_info *loop = &a->live.labels[label];
    int spare =
        a->program->files[file].count - LOOP_HEADROOM - (int)(loop->pressure[file] - loop->entry_pressure[file]);
    for_each_resident (temp, a, file) {
        uint32_t next = a->live.temps[temp].next_use;
        if (!outlives(a, temp, label))
            continue;
        if (next > loop->first_call || (next > loop->end && a->program->temps.items[temp].is_constant))
            mir_vacate(a, temp);
        else
            spare -= class_of(a, temp).size;
    }

    bool may_preload = !loop->has_inner_loop && loop->first_call == MIR_NEVER;
    for (uint32_t temp; spare < 0 && (temp = find_laziest(a, label, file)) != MIR_NEVER;) {
        spare += class_of(a, temp).size;
        mir_vacate(a, temp);
    }
    if (may_preload)
        preload(a, loop, file, spare);
}

static void place_phi(struct allocator *a, uint32_t phi, unsigned reg)
{
    a->temps[phi].first_reg = reg;
    if (reg != MIR_NO_REGISTER)
        mir_occupy(a, phi, reg);
    else
        a->temps[phi].spilled = true;
}

/* `moves` has an entry for each phi, in order, with its source. */
static void place_phis(struct allocator *a, uint32_t label, unsigned file, const struct mir_move *moves, unsigned count)
{
    for_each_resident (temp, a, file) {
        if (!outlives(a, temp, label))
            mir_vacate(a, temp);
    }
    for (const struct mir_move *move = moves; move < moves + count; move++) {
        if (move->from.kind == MIR_REGISTER && mir_is_free(a, class_of(a, move->to.temp), move->from.reg, false))
            place_phi(a, move->to.temp, move->from.reg);
    }
    for (const struct mir_move *move = moves; move < moves + count; move++) {
        uint32_t phi = move->to.temp;
        if (a->temps[phi].reg != MIR_NO_REGISTER)
            continue;
        unsigned reg = mir_find_register(a, phi, false);
        for (uint32_t victim; reg == MIR_NO_REGISTER && (victim = find_laziest(a, label, file)) != MIR_NEVER;) {
            mir_vacate(a, victim);
            reg = mir_find_register(a, phi, false);
        }
        place_phi(a, phi, reg);
    }
}

static struct mir_operand phi_place(const struct allocator *a, struct mir_operand phi)
{
    phi.reg = a->temps[phi.temp].first_reg;
    phi.kind = phi.reg == MIR_NO_REGISTER ? MIR_SLOT : MIR_REGISTER;
    return phi;
}

static void follow_edge(struct allocator *a, const struct mir_instr *edge, unsigned file)
{
    uint32_t label = edge->attr[0];
    const struct mir_instr *target = label_instr(a, label);
    bool first = !a->labels[label].files[file].known;
    if (first && a->live.labels[label].end > a->live.labels[label].position)
        prepare_loop(a, label, file);

    unsigned count = 0, residents = a->labels[label].files[file].count;
    struct mir_move *moves = arena_alloc(a->program->arena, (target->num_defs + residents) * sizeof *moves);
    for (unsigned i = 0; i < target->num_defs; i++) {
        if (target->defs[i].file == file)
            moves[count++] = (struct mir_move){target->defs[i], mir_locate(a, edge->uses[i])};
    }
    if (first) {
        if (count)
            place_phis(a, label, file, moves, count);
        remember(a, label, file);
        if (!count)
            return;
    }

    for (unsigned i = 0; i < count; i++) {
        moves[i].to = phi_place(a, moves[i].to);
        moves[i].from.file = file;
    }
    for (unsigned i = 0; i < residents; i++) {
        const struct resident *resident = &a->labels[label].files[file].residents[i];
        struct mir_operand from = mir_locate_temp(a, resident->temp);
        moves[count++] = (struct mir_move){mir_register(file, resident->reg, from.size), from};
    }
    mir_emit_parallel_moves(a->program, file, moves, count);
    recall(a, label, file);
}

static void set_wanted(struct allocator *a, const struct mir_label_info *loop)
{
    for (unsigned file = 0; file < a->program->num_files; file++)
        a->files[file].wanted = (struct register_set){0};
    a->loop = loop;
    for (unsigned i = 0; loop && i < a->code[loop->position].num_defs; i++) {
        const struct mir_operand *phi = &a->code[loop->position].defs[i];
        if (phi->kind == MIR_TEMP)
            mark_registers(&a->files[phi->file].wanted, phi->reg, phi->size);
    }
}

void mir_allocate_edge(struct allocator *a, const struct mir_instr *edge)
{
    for (unsigned file = 0; file < a->program->num_files; file++) {
        if (a->program->files[file].graph & edge->attr[1])
            follow_edge(a, edge, file);
    }
    if (a->loop && a->loop->end == a->at)
        set_wanted(a, a->labels[edge->attr[0]].outer_loop);
}

void mir_allocate_label(struct allocator *a, const struct mir_instr *instr)
{
    uint32_t label = instr->attr[0];
    for (unsigned file = 0; file < a->program->num_files; file++) {
        if (a->program->files[file].graph & a->program->labels.items[label].graphs) {
            recall(a, label, file);
            continue;
        }
        for_each_resident (temp, a, file) {
            if (a->live.temps[temp].end <= a->at)
                mir_vacate(a, temp);
        }
    }
    for (struct mir_operand *phi = instr->defs; phi < instr->defs + instr->num_defs; phi++) {
        phi->reg = a->temps[phi->temp].first_reg;
        place_phi(a, phi->temp, phi->reg);
        if (phi->reg == MIR_NO_REGISTER)
            phi->kind = MIR_SLOT;
        if (a->live.temps[phi->temp].end == a->at)
            mir_vacate(a, phi->temp);
        a->temps[phi->temp].stored_at = a->program->code.count + 1;
    }
    if (a->live.labels[label].end > a->at) {
        a->labels[label].outer_loop = a->loop;
        set_wanted(a, &a->live.labels[label]);
    }
}
