/* A device's compiler as scoria-compile calls it: with no device, no pipeline layout and no pipeline state. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "scoria/target.h"

struct offline_binding {
    uint32_t set;
    VkDescriptorSetLayoutBinding layout; /* the type and count follow from how the shaders use it */
};

struct offline_pipeline {
    struct ir_shader
        *stages[IR_STAGE_COUNT]; /* after compiler_link(); a whole pipeline, perhaps with no fragment shader */
    const struct offline_binding *bindings; /* sorted by set and binding */
    uint32_t binding_count;
};

struct offline_compiler {
    const struct target *target;

    /* Generates each stage's code as a pipeline would, and drops it: results leave through ir/dump.h, as in the driver.
     * It assumes triangles, four floats in each attribute, and one sample of R8G8B8A8_UNORM with no blending in each
     * attachment. It runs inside arena_run(). */
    void (*compile)(struct arena *arena, struct offline_pipeline *pipeline);
};

extern const struct offline_compiler cpu_offline_compiler, amd_offline_compiler, intel_offline_compiler;
