/* Spinning, then sleeping on a futex. */
#include "cpu/runtime/signal.h"

#include <errno.h>
#include <immintrin.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"

enum { PAUSES_PER_YIELD = 64 };

void cpu_signal_raise(struct cpu_signal *signal, unsigned sleepers)
{
    atomic_fetch_add(&signal->count, 1);
    if (atomic_load(&signal->sleepers))
        syscall(SYS_futex, &signal->count, FUTEX_WAKE_PRIVATE, MIN(sleepers, INT_MAX), NULL, NULL, 0);
}

/* It yields now and then, because the thread that it waits for may need this core. */
static bool spin_until(const struct cpu_signal *signal, uint32_t seen, uint64_t end)
{
    do {
        for (unsigned i = 0; i < PAUSES_PER_YIELD; i++) {
            if (cpu_signal_read(signal) != seen)
                return true;
            _mm_pause();
        }
        sched_yield();
    } while (clock_now() < end);
    return false;
}

bool cpu_signal_wait(struct cpu_signal *signal, uint32_t seen, uint32_t spin, uint64_t deadline)
{
    uint64_t now = clock_now();
    if (now >= deadline)
        return cpu_signal_read(signal) != seen;
    if (spin_until(signal, seen, MIN(now + spin, deadline)))
        return true;

    struct timespec until = clock_timespec(deadline);
    bool in_time = true;
    atomic_fetch_add(&signal->sleepers, 1);
    while (in_time && cpu_signal_read(signal) == seen) {
        long result = syscall(SYS_futex, &signal->count, FUTEX_WAIT_BITSET_PRIVATE, seen,
                              deadline == CPU_NO_DEADLINE ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
        in_time = result == 0 || errno != ETIMEDOUT;
    }
    atomic_fetch_sub(&signal->sleepers, 1);
    return in_time;
}
