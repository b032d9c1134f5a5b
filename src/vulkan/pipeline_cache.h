/* What the creation of pipelines needs from their caches. */
#pragma once

#include "vulkan/layer.h"

/* While the application waits for a pipeline. */
struct vk_creation {
    struct vk_pipeline_cache *cache; /* or NULL */
    bool may_compile;
    bool missed;  /* some program was not in `cache` */
    bool refused; /* some program would have had to be compiled */
};

VK_DEFINE_CASTS(vk_pipeline_cache, VkPipelineCache)

/* An entry lasts as long as its cache. Adding makes a copy, and returns false without memory. */
const struct cache_entry *vk_pipeline_cache_find(struct vk_pipeline_cache *cache, struct cache_key key);
bool vk_pipeline_cache_add(struct vk_pipeline_cache *cache, const void *entry, size_t size);

/* program.c */

/* Once the device's features are known. */
void vk_device_open_cache(struct vk_device *device);

/* `shaders` stands for the SPIR-V of the pipeline's stages. */
struct cache_key vk_pipeline_key(const struct vk_pipeline *pipeline, const struct vk_pipeline_build *build,
                                 struct cache_key shaders);
