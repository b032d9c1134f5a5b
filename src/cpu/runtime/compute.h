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

    /* A shader that calls texture routines is compiled again when it has run enough, with them inside. */
    struct cpu_resources resources;
    struct arena arena;
    struct ir_shader *kept_shader; /* in that arena; NULL for other shaders */
    struct cpu_lazy_code inlined;
};

/* Consumes the shader. */
struct cpu_binary cpu_compile_compute(struct ir_shader *shader, const struct cpu_resources *resources);

VkResult cpu_compute_pipeline_init(struct vk_pipeline *pipeline, const struct vk_pipeline_build *build);
void cpu_compute_pipeline_finish(struct vk_pipeline *pipeline);

struct cpu_binary;

/* Describes a routine of any pipeline to an application that asked for statistics. */
void cpu_add_statistics(struct vk_pipeline *pipeline, VkShaderStageFlags stages, const struct cpu_binary *binary);
