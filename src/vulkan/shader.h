/* From a pipeline's stage, as the application gives it, to IR. */
#pragma once

#include "vulkan/layer.h"

/* Stands for all that vk_load_stage() reads from `info`, when the create info names the stages `beside`. */
struct cache_key vk_stage_key(const VkPipelineShaderStageCreateInfo *info, VkShaderStageFlags beside);

/* Adds the stage to `build`, preprocessed but not linked. It runs inside arena_run(). */
void vk_load_stage(struct arena *arena, const struct target *target, const VkPipelineShaderStageCreateInfo *info,
                   struct vk_pipeline_build *build);

/* Puts linked shaders into `build`, in place of SPIR-V. */
struct vk_internal_shaders {
    void (*make)(struct arena *arena, const struct target *target, const void *key, struct vk_pipeline_build *build);
    const void *key;
};

/* pipeline.c: a graphics pipeline of the driver's own. */
VkResult vk_create_internal_pipeline(struct vk_device *device, const VkGraphicsPipelineCreateInfo *info,
                                     const struct vk_internal_shaders *shaders, VkPipeline *handle);
/* A compute pipeline of the driver's own. It has no descriptor sets. */
VkResult vk_create_internal_compute_pipeline(struct vk_device *device, const struct vk_internal_shaders *shaders,
                                             VkPipeline *handle);
