/* The leader, its helpers and their parallel loop. */
#include "cpu/runtime/jobs.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>

#include "cpu/compiler/compiler.h"
#include "cpu/runtime/signal.h"
#include "util/debug.h"

enum {
    STACK_SIZE = CPU_MAX_STACK_SIZE + (4 << 20), /* a shader may call a routine, or the compiler that makes it */
    SPIN_TIME = 50000,
};

struct helper {
    struct cpu_jobs *jobs;
    pthread_t thread;
};

struct cpu_jobs {
    /* The loop's count in the high half and its next index in the low one. Whoever takes an index below the count may
     * read `job` and `data`: they cannot change before that index is reported as done. */
    alignas(CPU_CACHE_LINE) _Atomic uint64_t indices;
    cpu_job *job;
    void *data;
    atomic_uint remaining;
    struct cpu_signal started, finished;
    atomic_bool stopping;

    alignas(CPU_CACHE_LINE) void (*leader)(void *data);
    void *leader_data;
    unsigned thread_count;
    struct helper threads[]; /* the first is the leader */
};

static unsigned count_threads(void)
{
    cpu_set_t cores[8];
    unsigned count = sched_getaffinity(0, sizeof cores, cores) ? 1 : CPU_COUNT_S(sizeof cores, cores);
    const char *setting = secure_getenv("SCORIA_CPU_THREADS");
    if (setting && *setting) {
        char *end;
        long wanted = strtol(setting, &end, 10);
        if (wanted >= 1 && wanted <= CPU_MAX_THREADS && !end[strspn(end, " \t\r\n")])
            return wanted;
        debug_message("SCORIA_CPU_THREADS=%s is ignored: it is not a number from 1 to %d", setting, CPU_MAX_THREADS);
    }
    return MIN(count, CPU_MAX_THREADS);
}

static bool start_thread(struct helper *helper, void *(*function)(void *))
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    bool started = !pthread_attr_setstacksize(&attributes, STACK_SIZE) &&
                   !pthread_create(&helper->thread, &attributes, function, helper);
    pthread_attr_destroy(&attributes);
    return started;
}

static void enter_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
    _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}

static bool has_index(uint64_t indices)
{
    return (uint32_t)indices < indices >> 32;
}

/* Takes indices until there are none. Returns whether that completed the loop. */
static bool work(struct cpu_jobs *jobs, unsigned thread)
{
    uint32_t done = 0;
    while (has_index(atomic_load_explicit(&jobs->indices, memory_order_relaxed))) {
        uint64_t taken = atomic_fetch_add(&jobs->indices, 1);
        if (!has_index(taken))
            break;
        jobs->job(jobs->data, (uint32_t)taken, thread);
        done++;
    }
    return done && atomic_fetch_sub(&jobs->remaining, done) == done;
}

static void *run_helper(void *data)
{
    struct helper *helper = data;
    struct cpu_jobs *jobs = helper->jobs;
    enter_thread("scoria-helper");
    for (uint32_t seen; seen = cpu_signal_read(&jobs->started), !atomic_load(&jobs->stopping);) {
        if (work(jobs, helper - jobs->threads))
            cpu_signal_raise(&jobs->finished, 1);
        cpu_signal_wait(&jobs->started, seen, SPIN_TIME, CPU_NO_DEADLINE);
    }
    return NULL;
}

/* The first helper starts the others, so that neither the application nor its first submission waits for them. Loops
 * work with any number. */
static void *run_first_helper(void *data)
{
    struct cpu_jobs *jobs = ((struct helper *)data)->jobs;
    unsigned running = 2;
    while (running < jobs->thread_count && start_thread(&jobs->threads[running], run_helper))
        running++;
    run_helper(data);
    for (unsigned i = 2; i < running; i++)
        pthread_join(jobs->threads[i].thread, NULL);
    return NULL;
}

static void *run_leader(void *data)
{
    struct cpu_jobs *jobs = ((struct helper *)data)->jobs;
    enter_thread("scoria-queue");
    const bool has_helpers = jobs->thread_count > 1 && start_thread(&jobs->threads[1], run_first_helper);

    jobs->leader(jobs->leader_data);

    atomic_store(&jobs->stopping, true);
    cpu_signal_raise(&jobs->started, jobs->thread_count);
    if (has_helpers)
        pthread_join(jobs->threads[1].thread, NULL);
    return NULL;
}

bool cpu_jobs_start(struct cpu_jobs **result, void (*leader)(void *data), void *data)
{
    unsigned count = count_threads();
    size_t size = align_up(sizeof(struct cpu_jobs) + count * sizeof(struct helper), CPU_CACHE_LINE);
    struct cpu_jobs *jobs = *result = aligned_alloc(CPU_CACHE_LINE, size);
    if (!jobs)
        return false;
    *jobs = (struct cpu_jobs){.leader = leader, .leader_data = data, .thread_count = count};
    for (unsigned i = 0; i < count; i++)
        jobs->threads[i].jobs = jobs;

    /* A thread inherits its signal mask. Faults stay unblocked, for the application's crash handlers. */
    sigset_t blocked, saved;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSYS);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    bool started = start_thread(&jobs->threads[0], run_leader);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (!started) {
        free(jobs);
        *result = NULL;
    }
    return started;
}

void cpu_jobs_stop(struct cpu_jobs *jobs)
{
    pthread_join(jobs->threads[0].thread, NULL);
    free(jobs);
}

unsigned cpu_jobs_thread_count(const struct cpu_jobs *jobs)
{
    return jobs->thread_count;
}

void cpu_jobs_run(struct cpu_jobs *jobs, uint32_t count, cpu_job *job, void *data)
{
    if (count <= 1 || jobs->thread_count == 1) {
        for (uint32_t i = 0; i < count; i++)
            job(data, i, 0);
        return;
    }

    assert(count <= UINT32_MAX - CPU_MAX_THREADS);
    jobs->job = job;
    jobs->data = data;
    atomic_store_explicit(&jobs->remaining, count, memory_order_relaxed);
    atomic_store_explicit(&jobs->indices, (uint64_t)count << 32, memory_order_release);
    cpu_signal_raise(&jobs->started, count - 1);

    work(jobs, 0);
    for (uint32_t seen; seen = cpu_signal_read(&jobs->finished), atomic_load(&jobs->remaining);)
        cpu_signal_wait(&jobs->finished, seen, 4 * SPIN_TIME, CPU_NO_DEADLINE);
}
