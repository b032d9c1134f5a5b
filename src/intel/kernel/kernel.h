/* What the Intel device needs from a kernel driver. Functions that return an int give 0 or a negative errno. */
#pragma once

#include "drm/queue.h"

struct intel_card {
    uint64_t device_memory, visible_memory, system_memory; /* visible: the part of the card's that the CPU can map */
    uint64_t free_device_memory, free_visible_memory;      /* all of it, for a process that may not watch others */
    uint32_t execution_units;
    uint32_t drawing_subslices; /* a mask of the dual ones that are not fused off or only for computing */
    uint32_t timestamp_hertz;
};

enum intel_placement {
    INTEL_IN_SYSTEM,         /* cached and coherent for the CPU */
    INTEL_IN_DEVICE,         /* not to be mapped */
    INTEL_IN_SHARED_DEVICE,  /* likewise; the kernel moves it to system memory for another device */
    INTEL_IN_VISIBLE_DEVICE, /* write-combined for the CPU */
};

/* Device memory has page tables of its own, each for this many addresses. */
enum { INTEL_SYSTEM_ALIGNMENT = 4 << 10, INTEL_DEVICE_ALIGNMENT = 2 << 20 };

struct intel_buffer {
    uint32_t handle;
    uint64_t address;
};

struct intel_job {
    uint32_t context;
    const struct intel_buffer *buffers; /* all that it may touch; the first holds the batch, from its start */
    uint32_t buffer_count;
    uint32_t timeline; /* a sync object, of which it signals `point` unless that is 0 */
    uint64_t point;
    struct drm_waits waits;
    uint32_t displayed; /* the handle of a buffer among them whose other users the kernel orders with this job, or 0 */
};

struct intel_kernel {
    const char *name; /* as DRM gives it */
    /* -ENOTSUP if the kernel is too old. */
    int (*describe_card)(int fd, struct intel_card *card);
    int (*create_buffer)(int fd, uint64_t size, enum intel_placement placement, uint32_t *handle);
    int (*get_map_offset)(int fd, uint32_t handle, uint64_t *offset);
    /* A context runs its jobs in order on the render engine, keeps its state between them, and dies with a hang. */
    int (*create_context)(int fd, uint32_t *context);
    void (*destroy_context)(int fd, uint32_t context);
    bool (*was_reset)(int fd, uint32_t context);
    /* Caches are invalidated before each job and flushed after it. */
    int (*submit)(int fd, const struct intel_job *job);
    /* The counter that timestamps come from. */
    int (*read_clock)(int fd, uint64_t *ticks);
};

extern const struct intel_kernel intel_i915;
