/* Faster code that is compiled once enough work has come its way. Code from an example serves only bindings like that
 * one, so the work with others goes on to a further piece of code, and so on for a few. */
#pragma once

#include <stdatomic.h>

#include "cpu/shader/example.h"

/* All zeros is code that nothing has asked for. */
struct cpu_lazy_code {
    _Atomic(cpu_routine *) run;
    _Atomic uint64_t demand;
    uint32_t position; /* how many come before it */
    struct cpu_code code;
    struct cpu_guard *guard; /* NULL if it serves all bindings */
};

struct cpu_guard {
    struct cpu_assumptions assumptions;
    struct cpu_lazy_code otherwise;
};

struct cpu_demand {
    uint32_t work, threshold;
    const struct cpu_bindings *bindings; /* NULL if an example would not change the code */
    bool (*compile)(struct cpu_code *code, const struct cpu_example *example, void *data); /* the example may be NULL */
    void *data;
};

/* Returns the routine for these bindings, or NULL and the code that is still to be compiled for them. */
static inline cpu_routine *cpu_find_routine(struct cpu_lazy_code **lazy, const struct cpu_bindings *bindings)
{
    for (;; *lazy = &(*lazy)->guard->otherwise) {
        cpu_routine *run = atomic_load_explicit(&(*lazy)->run, memory_order_acquire);
        if (!run || !(*lazy)->guard || cpu_assumptions_hold(&(*lazy)->guard->assumptions, bindings))
            return run;
    }
}

static inline bool cpu_demand_is_met(struct cpu_lazy_code *lazy, uint32_t threshold)
{
    return atomic_load_explicit(&lazy->demand, memory_order_relaxed) >= threshold;
}

/* Counts the work. The thread that crosses the threshold compiles and gets the routine. The others get NULL and go on
 * the general way, as all do if compiling fails. */
cpu_routine *cpu_demand_routine(struct cpu_lazy_code *lazy, const struct cpu_demand *demand);

void cpu_lazy_code_finish(struct cpu_lazy_code *lazy);
