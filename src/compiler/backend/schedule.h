/* Orders the instructions between two labels or edges so that they wait less for each other. */
#pragma once

#include "compiler/backend/mir.h"

enum mir_order {
    MIR_ANY_ORDER,
    MIR_READS_MEMORY,
    MIR_WRITES_MEMORY, /* stays in order with reads and writes */
    MIR_FENCE,         /* nothing moves across it: branches, barriers, and whatever changes the mask */
};

struct mir_timing {
    uint16_t latency; /* until the result can be used, in instructions that could issue meanwhile */
    uint8_t order;    /* enum mir_order */
};

struct mir_schedule_options {
    /* Asked for the target's own operations. */
    struct mir_timing (*timing)(const struct mir_instr *instr);
    /* While this many registers hold values that the stretch uses, no instruction moves ahead to take more. */
    unsigned max_pressure[MIR_MAX_FILES];
    unsigned min_length;   /* shorter stretches stay as they are */
    unsigned max_distance; /* if not zero: how many instructions one may move down past */
};

/* Runs before mir_allocate(). */
void mir_schedule(struct mir_program *program, const struct mir_schedule_options *options);
