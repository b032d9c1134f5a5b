/* Works out the waits that the hardware needs between instructions, since it tracks no registers itself. */
#pragma once

#include "intel/compiler/assembly.h"

struct intel_footprint {
    uint64_t reads[2], writes[2]; /* a bit for each general register */
};

/* What may be unfinished at one point of the code. All zeros is nothing. */
struct intel_scoreboard {
    struct intel_pipe_history {
        struct intel_footprint recent[16]; /* a ring */
        unsigned next, count;
    } pipes[2];
    unsigned address_distance; /* of the last write of a0 in the integer pipe, or 0 */
    uint16_t busy_tokens;
    struct intel_footprint tokens[INTEL_TOKEN_COUNT];
};

/* More than the instruction's own field can hold goes into `sync` instructions before it. */
struct intel_waits {
    struct intel_swsb own;
    unsigned extra_count;
    struct intel_swsb extra[INTEL_TOKEN_COUNT + 1];
};

/* Finds what the line must wait for, and records it as issued. One that finishes out of order sets `token`. */
void intel_schedule(struct intel_scoreboard *board, const struct intel_line *line, unsigned token,
                    struct intel_waits *waits);

/* Waits for every token that `expected` does not have as it is now. */
void intel_settle_tokens(struct intel_scoreboard *board, const struct intel_scoreboard *expected,
                         struct intel_waits *waits);

/* Adds what is unfinished on another way to the same place. */
void intel_merge_scoreboards(struct intel_scoreboard *board, const struct intel_scoreboard *other);
