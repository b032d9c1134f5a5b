/* Fences, the sync objects and sync files that carry them, and the rings that run jobs and signal them. */
#pragma once

#include "sim/kernel/kernel.h"

struct sim_fence {
    uint32_t references;
    bool signalled;
    const void *order; /* fences that have the same one signal in the order of `number`; or NULL */
    uint64_t number;
    const void *owner; /* for the kernel driver's use */
    int error;         /* a negative errno if its job did not finish */
};

/* Unsignalled, with one reference; NULL without memory. */
struct sim_fence *sim_fence_create(void);
/* These two accept NULL. */
struct sim_fence *sim_fence_ref(struct sim_fence *fence);
void sim_fence_unref(struct sim_fence *fence);
/* Makes `*slot` hold a reference to `fence` in place of its old one. */
void sim_fence_assign(struct sim_fence **slot, struct sim_fence *fence);
void sim_fence_signal(struct sim_fence *fence, int error);
/* Drops the lock meanwhile. False if the deadline (see sim_now()) passes first. NULL counts as signalled. */
bool sim_fence_wait(struct sim_fence *fence, int64_t deadline);
/* A new reference to a fence that signals after both; NULL without memory. */
struct sim_fence *sim_fence_merge(struct sim_fence *first, struct sim_fence *second);
/* Makes `*slot` signal only after `fence` too. */
int sim_fence_extend(struct sim_fence **slot, struct sim_fence *fence);

/* A sync file's descriptor, or a negative errno. */
int sim_sync_file_create(struct sim_fence *fence);
/* Gives a new reference. */
int sim_sync_file_get_fence(int fd, struct sim_fence **fence);

/* Point 0 means a binary sync object. */
bool sim_syncobj_exists(const struct sim_file *file, uint32_t handle);
/* Gives a new reference. -ENOENT without the object, -EINVAL if nothing has been submitted for the point. */
int sim_syncobj_get_fence(struct sim_file *file, uint32_t handle, uint64_t point, bool wait_for_submit,
                          struct sim_fence **fence);
int sim_syncobj_set_fence(struct sim_file *file, uint32_t handle, uint64_t point, struct sim_fence *fence);
void sim_syncobj_unref(void *object);
extern const struct sim_ioctl sim_syncobj_ioctls[];

/* One submission. A kernel driver embeds it, zeroed, in a struct of its own. */
struct sim_job {
    /* Optional; with the lock, once the job's turn has come. An error cancels the job. */
    int (*prepare)(struct sim_job *job);
    /* Without the lock, inside sim_guard(). */
    void (*run)(struct sim_job *job);
    /* With the lock, just before the fence signals; `error` is -ETIME after a fault. Frees the job. */
    void (*finish)(struct sim_job *job, int error);

    struct sim_fence *dependency, *done;
    struct sim_job *next;
};

/* Runs jobs in order, on a thread that lives while there are some. All zeros is an idle ring; it is never freed. */
struct sim_ring {
    struct sim_job *first, *last;
    bool running;
    uint64_t job_count;
};

/* Makes the job wait for `fence`. If the job is then not submitted, unreference its `dependency`. */
int sim_job_depend(struct sim_job *job, struct sim_fence *fence);
/* After success the job belongs to the ring, and `job->done` is its fence, valid while the lock is held. */
int sim_ring_submit(struct sim_ring *ring, struct sim_job *job);
