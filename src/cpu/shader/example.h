/* Code that is compiled from an example of the bindings has the routines for those kinds of views and samplers inside,
 * and tests nothing. Its caller must check what it assumes. */
#pragma once

#include "cpu/runtime/command.h"
#include "cpu/shader/texture.h"

/* More would not fit the instruction cache. */
enum { CPU_MAX_INLINED_CALLS = 32 };

struct cpu_descriptor_place {
    uint32_t set, offset;
};

struct cpu_assumption {
    struct cpu_descriptor_place image, sampler;
    const struct cpu_routine_table *table;
    union cpu_sampler_key key;
    bool has_sampler;
};

struct cpu_assumptions {
    uint32_t count, uses;
    struct cpu_assumption items[CPU_MAX_INLINED_CALLS];
};

struct cpu_example {
    const struct cpu_bindings *bindings;
    struct cpu_assumptions *assumptions; /* which compiling adds to */
};

/* Takes the addresses of two descriptors, of which the sampler's may be IR_NONE. Returns NULL if nothing can be assumed
 * about them, or enough has been. */
const struct cpu_assumption *cpu_assume(const struct ir_builder *b, const struct cpu_example *example, ir_ref image,
                                        ir_ref sampler);

bool cpu_assumptions_hold(const struct cpu_assumptions *assumptions, const struct cpu_bindings *bindings);
