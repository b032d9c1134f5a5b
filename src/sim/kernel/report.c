/* How the simulator speaks: refused ioctls, faults that stop a submission, and the counters behind --stats. */
#include "sim/kernel/report.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

static _Thread_local jmp_buf *escape;
static _Thread_local const struct sim_place *innermost;
/* Set in a parallel loop, where only the first fault is printed. */
static _Thread_local atomic_bool *loop_failed;

int sim_refuse(int error, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "scoria-sim: ioctl refused with %s: %s\n", strerrorname_np(error), reason);
    return -error;
}

bool sim_guard(void (*work)(void *data), void *data)
{
    jmp_buf here;
    jmp_buf *outer_escape = escape;
    const struct sim_place *outer_place = innermost;
    volatile bool finished = false;
    escape = &here;
    if (!setjmp(here)) {
        work(data);
        finished = true;
    }
    escape = outer_escape;
    innermost = outer_place;
    return finished;
}

void sim_abandon(void)
{
    longjmp(*escape, 1);
}

void sim_fail(const char *format, ...)
{
    if (loop_failed && atomic_exchange(loop_failed, true))
        sim_abandon();
    flockfile(stderr);
    fputs("scoria-sim: fault: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    for (const struct sim_place *place = innermost; place; place = place->outer) {
        fputs("\n    in ", stderr);
        place->describe(stderr, place->data);
    }
    fputc('\n', stderr);
    funlockfile(stderr);
    sim_abandon();
}

void sim_enter(struct sim_place *place)
{
    place->outer = innermost;
    innermost = place;
}

void sim_leave(const struct sim_place *place)
{
    innermost = place->outer;
}

struct loop {
    void (*work)(void *data, uint64_t index, unsigned worker);
    void *data;
    uint64_t count;
    const struct sim_place *place;
    _Atomic uint64_t next_index;
    atomic_uint next_worker;
    atomic_bool failed;
};

static void take_indices(void *data)
{
    struct loop *loop = data;
    unsigned worker = loop->next_worker++;
    for (uint64_t index; !loop->failed && (index = loop->next_index++) < loop->count;)
        loop->work(loop->data, index, worker);
}

static void *join_loop(void *data)
{
    struct loop *loop = data;
    innermost = loop->place;
    loop_failed = &loop->failed;
    sim_guard(take_indices, loop);
    loop_failed = NULL;
    return NULL;
}

void sim_parallel_for(uint64_t count, void (*work)(void *data, uint64_t index, unsigned worker), void *data)
{
    assert(!loop_failed);
    struct loop loop = {.work = work, .data = data, .count = count, .place = innermost};
    cpu_set_t cores;
    uint64_t workers = sched_getaffinity(0, sizeof cores, &cores) ? 1 : MIN(CPU_COUNT(&cores), SIM_MAX_WORKERS);
    pthread_t helpers[SIM_MAX_WORKERS];
    unsigned started = 0;
    while (started + 1 < MIN(workers, count) && !pthread_create(&helpers[started], NULL, join_loop, &loop))
        started++;
    join_loop(&loop);
    while (started)
        pthread_join(helpers[--started], NULL);
    if (loop.failed)
        sim_abandon();
}

static pthread_mutex_t counters_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sim_counter *counters; /* by name */
static bool is_counting;

void sim_count(struct sim_counter *counter, uint64_t amount)
{
    if (!is_counting)
        return;
    atomic_fetch_add_explicit(&counter->value, amount, memory_order_relaxed);
    if (counter->listed || atomic_exchange(&counter->listed, true))
        return;
    pthread_mutex_lock(&counters_lock);
    struct sim_counter **link = &counters;
    while (*link && strcmp((*link)->name, counter->name) < 0)
        link = &(*link)->next;
    counter->next = *link;
    *link = counter;
    pthread_mutex_unlock(&counters_lock);
}

static void print_counters(void)
{
    pthread_mutex_lock(&counters_lock);
    for (const struct sim_counter *counter = counters; counter; counter = counter->next)
        fprintf(stderr, "scoria-sim: %14" PRIu64 " %s\n", (uint64_t)counter->value, counter->name);
    pthread_mutex_unlock(&counters_lock);
}

void sim_print_counters_at_exit(void)
{
    is_counting = true;
    atexit(print_counters);
}
