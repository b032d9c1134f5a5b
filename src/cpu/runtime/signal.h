/* A counter that threads wait on: they spin first, since waking a sleeper takes far longer than small work does.
 *
 *     for (uint32_t seen; seen = cpu_signal_read(signal), !condition;)
 *         cpu_signal_wait(signal, seen, spin, deadline);
 */
#pragma once

#include <stdatomic.h>

#include "util/macros.h"

#define CPU_NO_DEADLINE ((uint64_t)INT64_MAX)

struct cpu_signal {
    atomic_uint count, sleepers;
};

static inline uint32_t cpu_signal_read(const struct cpu_signal *signal)
{
    return atomic_load(&signal->count);
}

/* Wakes all that spin, and up to `sleepers` of those that sleep. */
void cpu_signal_raise(struct cpu_signal *signal, unsigned sleepers);

/* Waits for the count to differ from `seen`, spinning for `spin` nanoseconds. Returns false at the deadline. */
bool cpu_signal_wait(struct cpu_signal *signal, uint32_t seen, uint32_t spin, uint64_t deadline);
