/* Seeded random programs with every shape of structured control flow, as SPIR-V and as something to run here.
 *
 * Each block stirs a word that it gets from the block before it, through a phi if there are several. It also mixes in
 * the word of a block that dominates it and an element of a local array, and may call a later function. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

enum { FLOW_FUNCTIONS = 3, FLOW_MAX_BLOCKS = 256, FLOW_MAX_TARGETS = 6, FLOW_INVOCATIONS = 32 };

enum flow_end { FLOW_UNREACHABLE, FLOW_RETURN, FLOW_BRANCH, FLOW_IF_BIT, FLOW_IF_TRUE, FLOW_IF_TIRED, FLOW_SWITCH };

/* Blocks are numbered from 1. */
struct flow_block {
    enum flow_end end;
    unsigned targets[FLOW_MAX_TARGETS], target_count; /* a switch's first is its default */
    unsigned literal_step;
    unsigned merge, continue_target;
    unsigned dominator, depth, uses;
    unsigned callee; /* 0 for none */
    uint32_t salt;
    bool is_reachable, is_edge_from[FLOW_MAX_BLOCKS];
};

struct flow_function {
    struct flow_block blocks[FLOW_MAX_BLOCKS];
    unsigned order[FLOW_MAX_BLOCKS], count, started;
};

struct flow_program {
    struct flow_function functions[FLOW_FUNCTIONS];
};

void flow_generate(struct flow_program *program, unsigned seed);
/* Each invocation replaces its word of the buffer. */
void flow_print(const struct flow_program *program, FILE *file);
uint32_t flow_run(const struct flow_program *program, uint32_t word);
