/* The model of Linux 6.1's i915 driver with a DG2 card: what its files share. */
#pragma once

#include <i915_drm.h>

#include "sim/intel/gpu.h"
#include "sim/kernel/sync.h"

extern const struct sim_driver sim_i915_driver;

enum { I915_MAX_ENGINES = I915_EXEC_RING_MASK + 1 };

/* sim_buffer::placement is a mask of these. */
enum { I915_IN_SYSTEM = BIT(I915_MEMORY_CLASS_SYSTEM), I915_IN_DEVICE = BIT(I915_MEMORY_CLASS_DEVICE) };

/* Held by its handle and by its jobs. */
struct i915_context {
    uint32_t references;
    bool recoverable, banned;
    bool has_engine_map;
    uint32_t engine_count;
    uint16_t engine_classes[I915_MAX_ENGINES];
    uint32_t hangs;
    struct sim_intel_state *states[I915_MAX_ENGINES]; /* what the hardware saves between batches; made on first use */
};

struct i915_file {
    struct sim_handles contexts;
    struct i915_context *default_context;
};

struct i915_context *i915_find_context(const struct sim_file *file, uint32_t id);
void i915_context_unref(void *context);
bool i915_has_engine(struct i915_engine_class_instance engine);

/* Calls `apply` for each link of a chain of struct i915_user_extension. */
int i915_walk_extensions(uint64_t chain, int (*apply)(void *data, const struct i915_user_extension *extension),
                         void *data);

int i915_get_parameter(struct sim_file *file, void *argument);
int i915_query(struct sim_file *file, void *argument);
int i915_execute(struct sim_file *file, void *argument);
