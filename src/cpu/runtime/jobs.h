/* The device's threads: a leader, which runs one function, and helpers, which join it in parallel loops.
 *
 * All of them block signals, flush denormals to zero and have room for CPU_MAX_STACK_SIZE. A helper spins for a moment
 * after a loop, so that the next one finds it awake, and then sleeps.
 */
#pragma once

#include "util/macros.h"

enum { CPU_MAX_THREADS = 256, CPU_CACHE_LINE = 64 };

struct cpu_jobs;

/* Starts `leader(data)`, once `*jobs` is set. Returns false without memory or threads. */
bool cpu_jobs_start(struct cpu_jobs **jobs, void (*leader)(void *data), void *data);
/* Waits for the leader to return. */
void cpu_jobs_stop(struct cpu_jobs *jobs);

/* With the leader. It never changes. */
unsigned cpu_jobs_thread_count(const struct cpu_jobs *jobs);

/* `thread` is below the thread count, and 0 on the leader. */
typedef void cpu_job(void *data, uint32_t index, unsigned thread);

/* Calls `job` for each index below `count` and returns when all calls have. Indices are handed out one at a time in
 * rising order, so a call may wait for one with a lower index. Only the leader calls this, and never from a job.
 * A loop costs about 100 ns, and one of a single index is a plain call. */
void cpu_jobs_run(struct cpu_jobs *jobs, uint32_t count, cpu_job *job, void *data);
