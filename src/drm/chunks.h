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
        char *map;
        uint64_t address, used, size;
    } uploads[DRM_MEMORY_USES];
};

/* At least `size` bytes, until the reset. Returns NULL after failing the command buffer. */
struct vk_memory *drm_cmd_new_chunk(struct drm_command_buffer *cmd, uint32_t size, enum vk_memory_use use);

/* For drm_cmd_alloc(), when the last chunk is full. */
bool drm_cmd_renew_upload(struct drm_command_buffer *cmd, uint32_t size, enum vk_memory_use use);

/* backend_cmd_alloc() with any alignment, and inline for the sake of draws. */
static inline void *drm_cmd_alloc(struct drm_command_buffer *cmd, uint32_t size, uint32_t alignment,
                                  enum vk_memory_use use, uint64_t *address)
{
    struct drm_upload *upload = &cmd->uploads[use];
    uint64_t offset = align_up(upload->used, alignment);
    if (UNLIKELY(offset + size >= upload->size)) {
        if (!drm_cmd_renew_upload(cmd, size, use))
            return NULL;
        offset = 0;
    }
    upload->used = offset + size;
    *address = upload->address + offset;
    return upload->map + offset;
}

/* For backend_command_buffer_reset(). */
void drm_cmd_release_chunks(struct drm_command_buffer *cmd);
