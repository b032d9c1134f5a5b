/* The last form of a shader before its bytes: hardware instructions, with targets as indices and no scoreboard yet. */
#pragma once

#include "intel/compiler/compiler.h"
#include "intel/compiler/machine.h"

struct intel_line {
    struct intel_inst inst;                       /* a NOP is left out of the code */
    uint8_t indirect_first, indirect_count;       /* the registers that an indirect source may read */
    uint8_t length, data_length, response_length; /* of a send */
    bool is_target;                               /* of a branch */
    bool ends_turn; /* a NOP before a branch back, where all that the loop's start does not expect must finish */
};

struct intel_assembly {
    struct arena *arena;
    ARRAY(struct intel_line) lines;
    uint32_t *labels; /* the line of each label of the machine IR, which `jip` names in a jmpi or a while */
    uint32_t registers;
};

struct intel_assembly intel_emit(const struct intel_program *program);
/* Drops needless jumps, and makes `jip` and `uip` the indices of lines. */
void intel_resolve_branches(struct intel_assembly *assembly);
/* Adds the scoreboard's waits, and encodes. Sets the result's code and its counts of instructions. */
void intel_assemble(const struct intel_assembly *assembly, struct intel_shader *result);
