/* Operations that the API layer does with shaders of its own. */
#pragma once

#include "vulkan/shader.h"

struct vk_blit_key {
    VkFormat format; /* of the destination */
    VkImageAspectFlagBits aspect;
    VkImageType source_type;
};

/* The push constants: where a fragment samples the source. */
struct vk_blit_constants {
    struct vk_blit_axis {
        float scale, offset;
    } axes[2];
    float z;
};

/* `key` is a `struct vk_blit_key`. The source is binding 0 of set 0. */
void vk_make_blit_shaders(struct arena *arena, const struct target *target, const void *key,
                          struct vk_pipeline_build *build);
