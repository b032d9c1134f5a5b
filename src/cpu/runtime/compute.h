/* Compute pipelines. */
#pragma once

#include "cpu/compiler/compiler.h"
#include "cpu/runtime/demand.h"
#include "cpu/shader/resources.h"
#include "vulkan/pipeline.h"

struct cpu_compute_pipeline {
    struct vk_pipeline base;
    struct cpu_code code;
    uint32_t invocations;     /* in a workgroup */
    uint32_t least_groups;    /* that are worth another thread's time */
    uint32_t groups_per_step; /* that span the most lanes that a routine runs at once; a power of two */

    /* The first code is quick to compile. Once it has run for about as long as compiling again takes, faster code
     * takes over, with vectors interleaved and texture routines inside. */
    struct cpu_resources resources;
    struct arena arena;
    struct ir_shader *shader; /* in that arena */
    bool inlines;             /* an example changes the code */
    uint32_t patience;        /* in nanoseconds */
    struct cpu_lazy_code faster;
};

/* Makes the faster code. It consumes the shader. */
struct cpu_binary cpu_compile_compute(struct ir_shader *shader, const struct cpu_resources *resources);

VkResult cpu_compute_pipeline_init(struct vk_pipeline *pipeline, const struct vk_pipeline_build *build);
void cpu_compute_pipeline_finish(struct vk_pipeline *pipeline);

struct cpu_binary;

/* Describes a routine of any pipeline to an application that asked for statistics. */
void cpu_add_statistics(struct vk_pipeline *pipeline, VkShaderStageFlags stages, const struct cpu_binary *binary);
