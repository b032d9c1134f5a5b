/* The CPU device's parts of the API objects. */
#pragma once

#include "cpu/runtime/command.h"
#include "cpu/runtime/signal.h"
#include "cpu/shader/routines.h"
#include "scoria/backend.h"

struct cpu_device {
    struct vk_device base;
    struct cpu_routines routines;
    _Atomic(void *) null_buffer; /* mapped when first needed */
    atomic_bool failed;
};

struct cpu_queue {
    struct vk_queue base;
    struct cpu_executor executor;

    /* From the oldest that is not freed to the newest. Only submitting changes the list; the queue's thread follows
     * it, and holds on to the last one that it completed. */
    struct cpu_submission *oldest, *newest;
    struct cpu_submission *first; /* where the thread starts */
    _Atomic uint64_t completed;
    atomic_bool stopping;
    struct cpu_signal submitted, progressed;
};

struct cpu_image_view {
    struct vk_image_view base;
    struct cpu_texture texture;
};

struct cpu_buffer_view {
    struct vk_buffer_view base;
    struct cpu_texture texture;
};

struct cpu_sampler {
    struct vk_sampler base;
    struct cpu_sampler_state state;
};
