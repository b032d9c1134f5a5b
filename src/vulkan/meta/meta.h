/* Operations that the API layer does with shaders of its own. */
#pragma once

#include "vulkan/shader.h"

struct vk_meta {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkSampler samplers[2]; /* by VkFilter */
    struct vk_meta_pipeline *pipelines;
};

/* For a device whose hardware has no quicker way. The first three work on `cmd->rendering`. */
void vk_meta_clear_attachment(struct vk_command_buffer *cmd, const VkClearAttachment *attachment,
                              const VkClearRect *rect);
void vk_meta_load_attachments(struct vk_command_buffer *cmd);
void vk_meta_resolve_attachments(struct vk_command_buffer *cmd);
void vk_meta_resolve(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                     const struct vk_image_region *from, VkResolveModeFlagBits mode);

/* A draw writes these aspects of a rendering, and of its colours only one. */
struct vk_meta_targets {
    struct vk_attachment_formats formats;
    VkImageAspectFlags aspects;
    uint32_t color, samples;
};

typedef VkResult vk_meta_pipeline_maker(struct vk_device *device, const void *key, VkPipeline *handle);

/* Makes the pipeline when the device first meets the key. */
VkResult vk_meta_bind_pipeline(struct vk_command_buffer *cmd, vk_meta_pipeline_maker *make, const void *key,
                               size_t key_size);
VkResult vk_meta_create_pipeline(struct vk_device *device, const struct vk_meta_targets *targets,
                                 const struct vk_internal_shaders *shaders, VkPipeline *handle);
/* Draws a triangle over the rectangle, an instance for each layer. */
void vk_meta_cover(struct vk_command_buffer *cmd, const VkClearRect *rect, float depth);

struct vk_blit_key {
    uint32_t source_samples; /* above 1 for a resolve */
    VkFormat format;         /* of the destination */
    VkImageAspectFlagBits aspect;
    VkImageType source_type;
    VkResolveModeFlagBits resolve_mode;
};

/* The push constants: where a fragment samples the source. */
struct vk_blit_constants {
    struct vk_blit_axis {
        float scale, offset;
    } axes[2];
    float z;
};

/* The application's state, during the driver's own draws. */
struct vk_meta_saved {
    struct vk_bindings bindings;
    struct vk_graphics_state state;
    uint8_t constants[sizeof(struct vk_blit_constants)];
};

void vk_meta_begin(struct vk_command_buffer *cmd, struct vk_meta_saved *saved);
void vk_meta_end(struct vk_command_buffer *cmd, const struct vk_meta_saved *saved);

/* `key` is a `struct vk_meta_targets`. The colour is in the push constants, and the instance is the layer. */
void vk_make_clear_shaders(struct arena *arena, const struct target *target, const void *key,
                           struct vk_pipeline_build *build);

/* `key` is a `struct vk_blit_key`. The source is binding 0 of set 0. */
void vk_make_blit_shaders(struct arena *arena, const struct target *target, const void *key,
                          struct vk_pipeline_build *build);
