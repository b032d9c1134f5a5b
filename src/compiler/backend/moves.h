/* Moves between registers, spill slots and constants. */
#pragma once

#include "compiler/backend/mir.h"

struct mir_move {
    struct mir_operand to, from; /* MIR_REGISTER, MIR_SLOT or MIR_CONSTANT, in one file */
};

void mir_emit_move(struct mir_program *program, struct mir_operand to, struct mir_operand from);

/* Emits moves that act as if all read first and then all wrote. It changes `moves`. */
void mir_emit_parallel_moves(struct mir_program *program, unsigned file, struct mir_move *moves, unsigned count);
