/* Register allocation and spilling, in one walk over SSA form.
 *
 * When a file is full, the value whose next use is furthest away loses its register. That costs no code at that
 * point: a value that is needed again is stored once, at its def, which spill.c adds afterwards. */
#include "compiler/backend/moves.h"
#include "compiler/backend/registers.h"

static bool dies_here(const struct allocator *a, const struct mir_operand *use)
{
    return use->kind == MIR_TEMP && a->live.temps[use->temp].end == a->at;
}

static void mark_read(struct allocator *a, uint32_t temp)
{
    struct mir_class class = class_of(a, temp);
    mark_registers(&a->files[class.file].read, a->temps[temp].reg, class.size);
}

static void clear_fixed_registers(struct allocator *a, const struct mir_operand *operand, bool may_stay_if_dying)
{
    struct register_file *file = &a->files[operand->file];
    for (unsigned reg = operand->reg; reg < operand->reg + operand->size; reg++) {
        if (bitset_test(file->taken.words, reg) &&
            !(may_stay_if_dying && a->live.temps[file->owners[reg]].end == a->at))
            mir_displace(a, file->owners[reg]);
    }
}

/* A fixed use gets a copy, which the allocator then forgets. */
static void place_fixed_operands(struct allocator *a, const struct mir_instr *instr)
{
    struct mir_operand *defs_end = instr->defs + instr->num_defs, *uses_end = instr->uses + instr->num_uses;
    for (const struct mir_operand *def = instr->defs; def < defs_end; def++) {
        if (def->flags & MIR_FIXED)
            mark_registers(&a->files[def->file].written, def->reg, def->size);
    }
    for (const struct mir_operand *use = instr->uses; use < uses_end; use++) {
        if (use->flags & MIR_FIXED)
            mark_registers(&a->files[use->file].read, use->reg, use->size);
    }
    for (struct mir_operand *use = instr->uses; use < uses_end; use++) {
        if (!(use->flags & MIR_FIXED) || use->kind != MIR_TEMP || a->temps[use->temp].reg + use->offset == use->reg)
            continue;
        clear_fixed_registers(a, use, false);
        mir_emit_move(a->program, mir_register(use->file, use->reg, use->size), mir_locate(a, *use));
    }
    for (const struct mir_operand *def = instr->defs; def < defs_end; def++) {
        if (def->flags & MIR_FIXED)
            clear_fixed_registers(a, def, !(def->flags & MIR_EARLY));
    }
}

static void place_uses(struct allocator *a, const struct mir_instr *instr)
{
    struct mir_operand *end = instr->uses + instr->num_uses, *in_memory = NULL;
    bool all_resident = true;
    for (struct mir_operand *use = instr->uses; use < end; use++) {
        if (use->kind != MIR_TEMP || use->flags & MIR_FIXED)
            continue;
        if (a->temps[use->temp].reg != MIR_NO_REGISTER) {
            mark_read(a, use->temp);
            use->reg = a->temps[use->temp].reg + use->offset;
        } else {
            all_resident = false;
            in_memory = use->flags & MIR_ANYWHERE ? use : in_memory;
        }
    }
    if (all_resident)
        return;

    for (struct mir_operand *use = instr->uses; use < end; use++) {
        if (use->kind != MIR_TEMP || use->flags & MIR_FIXED || use == in_memory)
            continue;
        if (a->temps[use->temp].reg == MIR_NO_REGISTER)
            mir_reload(a, use->temp);
        mark_read(a, use->temp);
        use->reg = a->temps[use->temp].reg + use->offset;
    }
    if (in_memory && a->temps[in_memory->temp].reg != MIR_NO_REGISTER)
        in_memory->reg = a->temps[in_memory->temp].reg + in_memory->offset;
    else if (in_memory)
        *in_memory = mir_locate(a, *in_memory);
}

static void define(struct allocator *a, struct mir_operand *def, unsigned reg)
{
    struct register_file *file = &a->files[def->file];
    def->reg = a->temps[def->temp].first_reg = reg;
    mark_registers(&file->written, reg, def->size);
    mir_occupy(a, def->temp, reg);
}

/* The register of the first def, or MIR_NO_REGISTER if it is not tied. */
static unsigned place_tied_use(struct allocator *a, const struct mir_instr *instr)
{
    struct mir_operand *def = &instr->defs[0], *tied = NULL;
    unsigned reused = MIR_NO_REGISTER, preferred = MIR_NO_REGISTER;
    for (struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        if (!(use->flags & MIR_TIED) || use->kind != MIR_TEMP)
            continue;
        if (!tied)
            preferred = mir_preferred_register(a, def->temp);
        tied = use;
        bool fits = !(use->reg & (class_of(a, def->temp).align - 1)) && use->size == def->size;
        if (dies_here(a, use) && fits && (reused == MIR_NO_REGISTER || reused != preferred))
            reused = use->reg;
    }
    if (tied && reused == MIR_NO_REGISTER) {
        reused = mir_claim_register(a, def->temp, true);
        mir_emit_move(a->program, mir_register(def->file, reused, tied->size),
                      mir_register(def->file, tied->reg, tied->size));
        tied->reg = reused;
    }
    if (tied) {
        mark_registers(&a->files[def->file].written, reused, def->size);
        def->reg = reused;
    }
    return reused;
}

static void release_uses(struct allocator *a, const struct mir_instr *instr)
{
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        if (dies_here(a, use))
            mir_vacate(a, use->temp);
    }
}

static void finish_instruction(struct allocator *a, const struct mir_instr *instr)
{
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++) {
        if (def->kind != MIR_TEMP)
            continue;
        a->temps[def->temp].stored_at = a->program->code.count;
        if (a->live.temps[def->temp].end == a->at)
            mir_vacate(a, def->temp);
    }
    for (unsigned file = 0; file < a->program->num_files; file++) {
        for (unsigned word = 0; word < a->files[file].words; word++)
            a->files[file].read.words[word] = a->files[file].written.words[word] = 0;
    }
}

/* A loop keeps the registers of its phis for their next values, so a running total that moved out would take two. */
static unsigned place_result(struct allocator *a, const struct mir_instr *instr, uint32_t temp, unsigned operand_flags)
{
    const struct mir_class class = class_of(a, temp);
    for (const struct mir_operand *use = instr->uses;
         operand_flags & MIR_RUNNING && use < instr->uses + instr->num_uses; use++) {
        if (!(use->flags & MIR_RUNNING) || use->kind != MIR_TEMP || use->file != class.file ||
            !bitset_test(a->files[class.file].wanted.words, use->reg) || !mir_is_free(a, class, use->reg, false))
            continue;
        const unsigned preferred = mir_preferred_register(a, temp);
        return preferred != MIR_NO_REGISTER && mir_is_free(a, class, preferred, false) ? preferred : use->reg;
    }
    return mir_claim_register(a, temp, false);
}

static void allocate_instruction(struct allocator *a, const struct mir_instr *instr, unsigned operand_flags)
{
    struct mir_operand *defs_end = instr->defs + instr->num_defs;
    if (operand_flags & MIR_FIXED)
        place_fixed_operands(a, instr);
    place_uses(a, instr);
    bool tied = operand_flags & MIR_TIED && place_tied_use(a, instr) != MIR_NO_REGISTER;
    for (struct mir_operand *def = instr->defs + tied; operand_flags & MIR_EARLY && def < defs_end; def++) {
        if (def->kind == MIR_TEMP && (def->flags & (MIR_EARLY | MIR_FIXED)) == MIR_EARLY)
            define(a, def, mir_claim_register(a, def->temp, true));
    }

    release_uses(a, instr);
    for (unsigned file = 0; instr->flags & MIR_CALL && file < a->program->num_files; file++) {
        for_each_resident (temp, a, file)
            mir_vacate(a, temp);
    }
    for (struct mir_operand *def = instr->defs; def < defs_end; def++) {
        if (def->kind != MIR_TEMP)
            continue;
        if (def->flags & MIR_FIXED || (tied && def == instr->defs))
            define(a, def, def->reg);
        else if (!(def->flags & MIR_EARLY))
            define(a, def, place_result(a, instr, def->temp, operand_flags));
    }
    *array_add(a->program->arena, &a->program->code) = *instr;
    finish_instruction(a, instr);
}

/* The instruction stays, after its moves, for the checker. */
static void allocate_collection(struct allocator *a, const struct mir_instr *instr)
{
    struct mir_operand *def = &instr->defs[0];
    struct mir_move *moves = arena_new(a->program->arena, struct mir_move, instr->num_uses);
    for (unsigned i = 0; i < instr->num_uses; i++) {
        moves[i].from = mir_locate(a, instr->uses[i]);
        moves[i].from.file = def->file;
        if (moves[i].from.kind == MIR_REGISTER)
            mark_registers(&a->files[def->file].read, moves[i].from.reg, moves[i].from.size);
    }
    release_uses(a, instr);

    unsigned planned = a->temps[def->temp].first_reg;
    if (planned != MIR_NO_REGISTER)
        unmark_registers(&a->files[def->file].wanted, planned, def->size);
    bool as_planned = planned != MIR_NO_REGISTER && mir_is_free(a, class_of(a, def->temp), planned, false);
    define(a, def, as_planned ? planned : mir_claim_register(a, def->temp, false));
    for (unsigned i = 0, reg = def->reg; i < instr->num_uses; reg += instr->uses[i++].size)
        moves[i].to = mir_register(def->file, reg, instr->uses[i].size);
    mir_emit_parallel_moves(a->program, def->file, moves, instr->num_uses);
    *array_add(a->program->arena, &a->program->code) = *instr;
    finish_instruction(a, instr);
}

/* Returns the flags of all the operands. */
static unsigned advance_uses(struct allocator *a, const struct mir_instr *instr)
{
    unsigned flags = 0;
    for (const struct mir_operand *def = instr->defs; def < instr->defs + instr->num_defs; def++)
        flags |= def->flags;
    for (const struct mir_operand *use = instr->uses; use < instr->uses + instr->num_uses; use++) {
        flags |= use->flags;
        if (use->kind == MIR_TEMP) {
            a->live.temps[use->temp].next_use = *a->live.next_uses++;
            a->temps[use->temp].last_used = a->at;
        }
    }
    return flags;
}

static void start_allocator(struct allocator *a, struct mir_program *program)
{
    *a = (struct allocator){.program = program, .code = program->code.items, .live = mir_analyze_liveness(program)};
    a->temps = arena_alloc(program->arena, program->temps.count * sizeof *a->temps);
    for (uint32_t i = 0; i < program->temps.count; i++)
        a->temps[i] = (struct temp_state){.reg = MIR_NO_REGISTER, .first_reg = MIR_NO_REGISTER};
    for (unsigned file = 0; file < program->num_files; file++) {
        a->files[file].owners = arena_new(program->arena, uint32_t, program->files[file].count);
        a->files[file].words = BITSET_WORDS(program->files[file].count);
    }
    mir_prepare_labels(a);
}

void mir_allocate(struct mir_program *program)
{
    struct allocator a;
    start_allocator(&a, program);
    uint32_t num_instrs = program->code.count, num_temps = program->temps.count;
    program->code.count = program->code.capacity = 0;
    array_reserve(program->arena, &program->code, num_instrs + num_instrs / 4);

    for (; a.at < num_instrs; a.at++) {
        const struct mir_instr *instr = &a.code[a.at];
        unsigned operand_flags = advance_uses(&a, instr);
        if (instr->op == MIR_COLLECT) {
            allocate_collection(&a, instr);
        } else if (instr->op == MIR_EDGE || instr->op == MIR_LABEL) {
            (instr->op == MIR_EDGE ? mir_allocate_edge : mir_allocate_label)(&a, instr);
            *array_add(program->arena, &program->code) = *instr;
        } else {
            allocate_instruction(&a, instr, operand_flags);
        }
    }
    mir_store_spills(&a, num_temps, num_instrs);
#ifndef NDEBUG
    mir_check_allocation(program);
#endif
}
