#include "compiler/backend/moves.h"

void mir_emit_move(struct mir_program *program, struct mir_operand to, struct mir_operand from)
{
    struct mir_instr *move = mir_append(program, MIR_MOVE, 1, 1);
    move->defs[0] = to;
    move->uses[0] = from;
    program->spills += to.kind == MIR_SLOT;
    program->reloads += from.kind == MIR_SLOT;
}

static struct mir_operand new_slot(struct mir_program *program, unsigned file, unsigned size)
{
    struct mir_operand slot = mir_new_temp(program, (struct mir_class){file, size, 1});
    slot.kind = MIR_SLOT;
    array_last(&program->temps).slot = program->usage[file].slots;
    program->usage[file].slots += size;
    return slot;
}

static bool stays(const struct mir_move *move)
{
    if (move->to.kind != move->from.kind)
        return move->from.kind == MIR_UNDEFINED;
    return move->to.kind == MIR_SLOT ? move->to.temp == move->from.temp : move->to.reg == move->from.reg;
}

static bool is_store(const struct mir_move *move)
{
    return move->to.kind == MIR_SLOT && !stays(move);
}

/* Machines do not move from memory to memory, so the first registers are borrowed. */
static void emit_through_register(struct mir_program *program, struct mir_operand to, struct mir_operand from)
{
    mir_emit_move(program, mir_register(to.file, 0, to.size), from);
    mir_emit_move(program, to, mir_register(to.file, 0, to.size));
}

/* A loop's phi in memory may also be what another phi takes next. */
static bool reads_overwritten_slot(const struct mir_program *program, const struct mir_move *move)
{
    return move->from.kind == MIR_SLOT && program->temps.items[move->from.temp].is_overwritten;
}

static void emit_stores(struct mir_program *program, unsigned file, struct mir_move *moves, unsigned count)
{
    struct mir_move *end = moves + count;
    unsigned borrowed = 0;
    for (const struct mir_move *move = moves; move < end; move++) {
        if (is_store(move))
            program->temps.items[move->to.temp].is_overwritten = true;
    }
    for (const struct mir_move *move = moves; move < end; move++) {
        if (reads_overwritten_slot(program, move) || (is_store(move) && move->from.kind != MIR_REGISTER))
            borrowed = MAX(borrowed, move->to.size);
    }

    struct mir_operand saved = borrowed ? new_slot(program, file, borrowed) : (struct mir_operand){0};
    if (borrowed)
        mir_emit_move(program, saved, mir_register(file, 0, borrowed));
    for (struct mir_move *move = moves; move < end; move++) {
        if (reads_overwritten_slot(program, move)) {
            struct mir_operand copy = new_slot(program, file, move->from.size);
            emit_through_register(program, copy, move->from);
            move->from = copy;
        }
    }
    for (const struct mir_move *move = moves; move < end; move++) {
        if (is_store(move) && move->from.kind != MIR_REGISTER)
            emit_through_register(program, move->to, move->from);
    }
    if (borrowed)
        mir_emit_move(program, mir_register(file, 0, borrowed), saved);
    for (const struct mir_move *move = moves; move < end; move++) {
        if (move->to.kind == MIR_SLOT)
            program->temps.items[move->to.temp].is_overwritten = false;
        if (move->to.kind == MIR_SLOT && move->from.kind == MIR_REGISTER)
            mir_emit_move(program, move->to, move->from);
    }
}

/* The moves between single registers that are still to do. */
struct shuffle {
    uint16_t *source; /* a register that is done is its own */
    uint16_t *readers;
};

static void emit_chain(struct mir_program *program, unsigned file, struct shuffle *shuffle, unsigned reg)
{
    while (shuffle->source[reg] != reg && !shuffle->readers[reg]) {
        unsigned from = shuffle->source[reg];
        mir_emit_move(program, mir_register(file, reg, 1), mir_register(file, from, 1));
        shuffle->source[reg] = reg;
        shuffle->readers[from]--;
        reg = from;
    }
}

static void emit_cycle(struct mir_program *program, unsigned file, struct shuffle *shuffle, unsigned first)
{
    unsigned reg = first;
    while (shuffle->source[reg] != first) {
        unsigned from = shuffle->source[reg];
        struct mir_instr *swap = mir_append(program, MIR_SWAP, 2, 0);
        swap->defs[0] = mir_register(file, reg, 1);
        swap->defs[1] = mir_register(file, from, 1);
        shuffle->source[reg] = reg;
        reg = from;
    }
    shuffle->source[reg] = reg;
}

static void emit_register_moves(struct mir_program *program, unsigned file, const struct mir_move *moves,
                                unsigned count)
{
    uint16_t source[MIR_MAX_REGISTERS], readers[MIR_MAX_REGISTERS];
    struct shuffle shuffle = {source, readers};
    unsigned registers = program->files[file].count;
    for (unsigned reg = 0; reg < registers; reg++) {
        source[reg] = reg;
        readers[reg] = 0;
    }
    for (const struct mir_move *move = moves; move < moves + count; move++) {
        if (move->to.kind != MIR_REGISTER || move->from.kind != MIR_REGISTER || stays(move))
            continue;
        for (unsigned i = 0; i < move->to.size; i++) {
            source[move->to.reg + i] = move->from.reg + i;
            readers[move->from.reg + i]++;
        }
    }
    for (unsigned reg = 0; reg < registers; reg++)
        emit_chain(program, file, &shuffle, reg);
    for (unsigned reg = 0; reg < registers; reg++)
        emit_cycle(program, file, &shuffle, reg);
}

void mir_emit_parallel_moves(struct mir_program *program, unsigned file, struct mir_move *moves, unsigned count)
{
    bool any = false;
    for (unsigned i = 0; i < count; i++)
        any |= !stays(&moves[i]);
    if (!any)
        return;

    emit_stores(program, file, moves, count);
    emit_register_moves(program, file, moves, count);
    for (const struct mir_move *move = moves; move < moves + count; move++) {
        if (move->to.kind == MIR_REGISTER && (move->from.kind == MIR_SLOT || move->from.kind == MIR_CONSTANT))
            mir_emit_move(program, move->to, move->from);
    }
}
