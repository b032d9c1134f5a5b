/* Runs a shader for several vectors at once, so that each fills the waits of the others. */
#pragma once

#include "compiler/ir/rewrite.h"

enum { CPU_MAX_INTERLEAVED = 4 };

/* Replaces texture operations before the vectors are interleaved, so that their insides are too. Its votes and
 * reductions span all the vectors. All zeros replaces nothing. */
struct cpu_inliner {
    ir_lowering *lower;
    void *data;
};

/* How many vectors are worth running together: 1, 2 or 4. They must agree on the system values that
 * are uniform. */
unsigned cpu_vectors_to_interleave(struct arena *arena, const struct ir_shader *shader, struct cpu_inliner inliner);

struct cpu_interleaved {
    ir_ref active; /* a boolean for each lane */
    void *data;    /* for the lowering */
};

/* Like ir_embed() for each vector, at a place where all lanes are active. */
void cpu_embed_interleaved(struct ir_builder *b, const struct ir_shader *shader, struct cpu_inliner inliner,
                           ir_lowering *lower, const struct cpu_interleaved *vectors, unsigned count);
