/* The routines that sample, fetch and store texels. Each is compiled when a shader first needs it, and lasts as long as
 * the device. */
#pragma once

#include "cpu/shader/texel.h"
#include "vulkan/device.h"

/* Shared by all views with one key. */
struct cpu_routine_table {
    cpu_routine *_Atomic slots[1 << CPU_SLOT_BITS];
    struct cpu_view_key view;
    struct cpu_routines *owner;
    struct cpu_routine_entry *_Atomic entries;
    struct cpu_routine_table *next;
    atomic_bool wished[1 << CPU_SLOT_BITS];
};

enum { CPU_TABLE_BUCKETS = 64, CPU_MAX_WISHES = 16 };

struct cpu_routines {
    struct vk_device *device;
    bool wide; /* whether most shaders are */
    pthread_mutex_t table_lock, compile_lock;
    struct cpu_routine_table *buckets[CPU_TABLE_BUCKETS];
    struct cpu_texture null_texture;

    /* What shaders will probably ask for, under `table_lock`. */
    struct cpu_wish {
        struct cpu_routine_table *table;
        uint64_t key;
    } wishes[CPU_MAX_WISHES];
    atomic_uint wish_count;
};

VkResult cpu_routines_init(struct cpu_routines *routines, struct vk_device *device);
void cpu_routines_finish(struct cpu_routines *routines);

/* A view and a sampler in one descriptor are mostly sampled in the plainest way. The first call notes that routine as a
 * wish and returns true, so that an idle thread can compile it before the first frame needs it. */
bool cpu_routines_wish(struct cpu_routine_table *table, union cpu_sampler_key sampler);
/* For one thread. Returns false if there was no wish. */
bool cpu_routines_grant_wish(struct cpu_routines *routines);

/* What a routine does, for a routine or in the middle of a shader. The results are the same in both. */
void cpu_emit_access(const struct cpu_access *access, ir_ref results[4]);

/* Returns NULL without memory. */
struct cpu_routine_table *cpu_routines_table(struct cpu_routines *routines, const struct cpu_view_key *view);
