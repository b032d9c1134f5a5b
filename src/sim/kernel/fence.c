/* Fences, sync files, and the rings that run jobs. */
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/kernel/sync.h"

/* Something to do once both of `after` have signalled: signal a merged fence, or make a sync file readable.
 * A sync file is one end of a socket pair, and closing the other end wakes its poll(). */
struct trigger {
    struct sim_fence *after[2];
    struct sim_fence *merged;
    int far_end;
    ino_t sync_file_inode;
    struct trigger *next;
};

/* Oldest first, so a trigger comes after those that it waits for. */
static struct trigger *triggers, **triggers_end = &triggers;

struct sim_fence *sim_fence_create(void)
{
    return sim_fence_ref(calloc(1, sizeof(struct sim_fence)));
}

struct sim_fence *sim_fence_ref(struct sim_fence *fence)
{
    if (fence)
        fence->references++;
    return fence;
}

void sim_fence_unref(struct sim_fence *fence)
{
    if (fence && --fence->references == 0)
        free(fence);
}

void sim_fence_assign(struct sim_fence **slot, struct sim_fence *fence)
{
    sim_fence_ref(fence);
    sim_fence_unref(*slot);
    *slot = fence;
}

static bool is_signalled(const struct sim_fence *fence)
{
    return !fence || fence->signalled;
}

static struct trigger *add_trigger(struct sim_fence *first, struct sim_fence *second)
{
    struct trigger *trigger = calloc(1, sizeof *trigger);
    if (!trigger)
        return NULL;
    trigger->after[0] = sim_fence_ref(first);
    trigger->after[1] = sim_fence_ref(second);
    *triggers_end = trigger;
    triggers_end = &trigger->next;
    return trigger;
}

static void fire(struct trigger *trigger)
{
    if (trigger->merged)
        trigger->merged->signalled = true;
    else
        close(trigger->far_end);
    sim_fence_unref(trigger->merged);
    sim_fence_unref(trigger->after[0]);
    sim_fence_unref(trigger->after[1]);
    free(trigger);
}

void sim_fence_signal(struct sim_fence *fence, int error)
{
    fence->signalled = true;
    fence->error = error;
    for (triggers_end = &triggers; *triggers_end;) {
        struct trigger *trigger = *triggers_end;
        if (is_signalled(trigger->after[0]) && is_signalled(trigger->after[1])) {
            *triggers_end = trigger->next;
            fire(trigger);
        } else {
            triggers_end = &trigger->next;
        }
    }
    sim_wake();
}

bool sim_fence_wait(struct sim_fence *fence, int64_t deadline)
{
    sim_fence_ref(fence);
    while (!is_signalled(fence) && sim_sleep_until(deadline))
        continue;
    bool signalled = is_signalled(fence);
    sim_fence_unref(fence);
    return signalled;
}

struct sim_fence *sim_fence_merge(struct sim_fence *first, struct sim_fence *second)
{
    if (is_signalled(first) && second)
        return sim_fence_ref(second);
    if (is_signalled(second))
        return sim_fence_ref(first);
    if (first->order && first->order == second->order)
        return sim_fence_ref(first->number > second->number ? first : second);
    struct sim_fence *merged = sim_fence_create();
    struct trigger *trigger = merged ? add_trigger(first, second) : NULL;
    if (!trigger) {
        sim_fence_unref(merged);
        return NULL;
    }
    trigger->merged = sim_fence_ref(merged);
    return merged;
}

int sim_fence_extend(struct sim_fence **slot, struct sim_fence *fence)
{
    if (is_signalled(fence))
        return 0;
    struct sim_fence *merged = sim_fence_merge(*slot, fence);
    if (!merged)
        return -ENOMEM;
    sim_fence_unref(*slot);
    *slot = merged;
    return 0;
}

int sim_sync_file_create(struct sim_fence *fence)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -errno;
    if (is_signalled(fence)) {
        close(ends[1]);
        return ends[0];
    }
    struct stat status;
    struct trigger *trigger = fstat(ends[0], &status) ? NULL : add_trigger(fence, NULL);
    if (!trigger) {
        close(ends[0]);
        close(ends[1]);
        return -ENOMEM;
    }
    trigger->far_end = ends[1];
    trigger->sync_file_inode = status.st_ino;
    return ends[0];
}

int sim_sync_file_get_fence(int fd, struct sim_fence **fence)
{
    struct stat status;
    if (fstat(fd, &status) || !S_ISSOCK(status.st_mode))
        return sim_refuse(EINVAL, "descriptor %d is not a sync file", fd);
    for (const struct trigger *trigger = triggers; trigger; trigger = trigger->next) {
        if (!trigger->merged && trigger->sync_file_inode == status.st_ino) {
            *fence = sim_fence_ref(trigger->after[0]);
            return 0;
        }
    }
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 1)
        return sim_refuse(EINVAL, "descriptor %d is not a sync file of this process", fd);
    if (!(*fence = sim_fence_create()))
        return -ENOMEM;
    (*fence)->signalled = true;
    return 0;
}

int sim_job_depend(struct sim_job *job, struct sim_fence *fence)
{
    return sim_fence_extend(&job->dependency, fence);
}

static void call_run(void *data)
{
    struct sim_job *job = data;
    job->run(job);
}

static void *drain_ring(void *data)
{
    struct sim_ring *ring = data;
    fesetenv(FE_DFL_ENV);
    sim_lock();
    for (struct sim_job *job; (job = ring->first);) {
        sim_fence_wait(job->dependency, INT64_MAX);
        sim_fence_assign(&job->dependency, NULL);
        int error = job->prepare ? job->prepare(job) : 0;
        if (!error) {
            sim_unlock();
            error = sim_guard(call_run, job) ? 0 : -ETIME;
            sim_lock();
        }
        struct sim_fence *done = job->done;
        ring->first = job->next;
        job->finish(job, error);
        sim_fence_signal(done, error);
        sim_fence_unref(done);
    }
    ring->running = false;
    sim_unlock();
    return NULL;
}

int sim_ring_submit(struct sim_ring *ring, struct sim_job *job)
{
    if (!ring->running) {
        pthread_t thread;
        /* The thread stands for hardware, which shares neither the program's signals nor its rounding mode. */
        sigset_t all, saved;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &saved);
        int error = pthread_create(&thread, NULL, drain_ring, ring);
        pthread_sigmask(SIG_SETMASK, &saved, NULL);
        if (error)
            return -ENOMEM;
        pthread_detach(thread);
        ring->running = true;
    }
    if (!(job->done = sim_fence_create()))
        return -ENOMEM;
    job->done->order = ring;
    job->done->number = ++ring->job_count;
    *(ring->first ? &ring->last->next : &ring->first) = job;
    ring->last = job;
    return 0;
}
