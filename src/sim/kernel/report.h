/* How the simulator speaks: refused ioctls, faults that stop a submission, and the counters behind --stats. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "util/macros.h"

/* Prints why the kernel turns an ioctl down, and returns -error. */
int sim_refuse(int error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Calls `work`. False if that ended in sim_fail(); whatever `work` allocates must be reachable from `data`. */
bool sim_guard(void (*work)(void *data), void *data);

/* Prints the message and the thread's places, innermost first, and returns from the innermost sim_guard(). */
_Noreturn void sim_fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns from the innermost sim_guard() without a message, to pass on a fault after cleaning up. */
_Noreturn void sim_abandon(void);

/* One line of a fault's location, such as a packet or an instruction. `describe` prints it without the line end. */
struct sim_place {
    void (*describe)(FILE *out, const void *data);
    const void *data;
    const struct sim_place *outer;
};

void sim_enter(struct sim_place *place);
void sim_leave(const struct sim_place *place);

/* Calls `work` for every index below `count`, on all cores. A fault in one stops the rest and then the caller.
 * `worker` is below SIM_MAX_WORKERS, and no two calls that run at once have the same. */
enum { SIM_MAX_WORKERS = 16 };
void sim_parallel_for(uint64_t count, void (*work)(void *data, uint64_t index, unsigned worker), void *data);

/* A static figure, such as {.name = "bytes read"}. With --stats, those that were added to are printed at exit. */
struct sim_counter {
    const char *name;
    _Atomic uint64_t value;
    atomic_bool listed;
    struct sim_counter *next;
};

void sim_count(struct sim_counter *counter, uint64_t amount);
/* Nothing is counted before this. */
void sim_print_counters_at_exit(void);
