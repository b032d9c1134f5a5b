/* When each temporary is live. Control flow is structured, so that is one stretch of the instruction list. */
#pragma once

#include "compiler/backend/mir.h"

#define MIR_NEVER UINT32_MAX

struct mir_lifetime {
    uint32_t start, end; /* a value that is made before a loop and used in it lives to its end */
    uint32_t next_use;   /* the first; the allocator moves it along */
    uint32_t partner;    /* one more than the phi or collection that this goes into, or zero */
    uint8_t partner_offset;
};

struct mir_label_info {
    uint32_t position, first_edge;
    /* For loops. */
    uint32_t end; /* the edge back, or `position` if there is none */
    uint32_t first_call;
    bool has_inner_loop;
    unsigned entry_pressure[MIR_MAX_FILES], pressure[MIR_MAX_FILES];
};

struct mir_liveness {
    struct mir_lifetime *temps;
    struct mir_label_info *labels;
    uint32_t *next_uses; /* for each use of a temporary, in order: where it is used again */
    unsigned pressure[MIR_MAX_FILES];
};

/* Constant temporaries do not count as pressure. */
struct mir_liveness mir_analyze_liveness(const struct mir_program *program);
