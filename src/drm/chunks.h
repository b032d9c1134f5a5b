/* The device memory of command buffers: chunks that a pool keeps for reuse.
 * This also defines backend_cmd_alloc() and backend_command_pool_trim(). */
#pragma once

#include "scoria/backend.h"

enum { DRM_CHUNK_SIZE = 64 << 10, DRM_MEMORY_USES = VK_MEMORY_FOR_DRIVER + 1 };

struct drm_command_pool {
    struct vk_command_pool base;
    struct drm_chunk *spare[DRM_MEMORY_USES];
};

struct drm_command_buffer {
    struct vk_command_buffer base;
    bool clears_attachments; /* the driver's draws are for vkCmdClearAttachments, which a condition can skip */
    struct drm_chunk *chunks;
    /* What backend_cmd_alloc() has left of its last chunk, for each use. */
    struct drm_upload {
        struct vk_memory *memory;
        uint64_t used;
    } uploads[DRM_MEMORY_USES];
};

/* At least `size` bytes, until the reset. Returns NULL after failing the command buffer. */
struct vk_memory *drm_cmd_new_chunk(struct drm_command_buffer *cmd, uint32_t size, enum vk_memory_use use);

/* For backend_command_buffer_reset(). */
void drm_cmd_release_chunks(struct drm_command_buffer *cmd);
