/* Compute pipelines. */
#pragma once

#include "cpu/compiler/compiler.h"
#include "cpu/shader/resources.h"
#include "vulkan/pipeline.h"

struct cpu_compute_pipeline {
    struct vk_pipeline base;
    struct cpu_code code;
    uint32_t invocations;  /* in a workgroup */
    uint32_t least_groups; /* that are worth another thread's time */
};

/* Consumes the shader. */
struct cpu_binary cpu_compile_compute(struct ir_shader *shader, const struct cpu_resources *resources);

VkResult cpu_compute_pipeline_init(struct vk_pipeline *pipeline, const struct vk_pipeline_build *build);
void cpu_compute_pipeline_finish(struct vk_pipeline *pipeline);
