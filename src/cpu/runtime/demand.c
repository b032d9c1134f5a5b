/* Compiles code on demand. */
#include "cpu/runtime/demand.h"

#include <stdlib.h>

/* The code after so many serves all bindings. */
enum { MAX_EXAMPLES = 4 };

static bool compile(struct cpu_lazy_code *lazy, const struct cpu_demand *demand)
{
    if (!demand->bindings || lazy->position == MAX_EXAMPLES)
        return demand->compile(&lazy->code, NULL, demand->data);
    lazy->guard = calloc(1, sizeof *lazy->guard);
    if (!lazy->guard)
        return false;
    lazy->guard->otherwise.position = lazy->position + 1;
    const struct cpu_example example = {demand->bindings, &lazy->guard->assumptions};
    return demand->compile(&lazy->code, &example, demand->data);
}

cpu_routine *cpu_demand_routine(struct cpu_lazy_code *lazy, const struct cpu_demand *demand)
{
    if (cpu_demand_is_met(lazy, demand->threshold))
        return NULL;
    uint64_t before = atomic_fetch_add_explicit(&lazy->demand, demand->work, memory_order_relaxed);
    if (before >= demand->threshold || before + demand->work < demand->threshold || !compile(lazy, demand))
        return NULL;
    atomic_store_explicit(&lazy->run, lazy->code.run, memory_order_release);
    return lazy->code.run;
}

void cpu_lazy_code_finish(struct cpu_lazy_code *lazy)
{
    cpu_code_unload(&lazy->code);
    if (lazy->guard)
        cpu_lazy_code_finish(&lazy->guard->otherwise);
    free(lazy->guard);
}
