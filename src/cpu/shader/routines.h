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
};

enum { CPU_TABLE_BUCKETS = 64 };

struct cpu_routines {
    struct vk_device *device;
    pthread_mutex_t table_lock, compile_lock;
    struct cpu_routine_table *buckets[CPU_TABLE_BUCKETS];
    struct cpu_texture null_texture;
};

VkResult cpu_routines_init(struct cpu_routines *routines, struct vk_device *device);
void cpu_routines_finish(struct cpu_routines *routines);

/* What a routine does, for a routine or in the middle of a shader. The results are the same in both. */
void cpu_emit_access(const struct cpu_access *access, ir_ref results[4]);

/* Returns NULL without memory. */
struct cpu_routine_table *cpu_routines_table(struct cpu_routines *routines, const struct cpu_view_key *view);
