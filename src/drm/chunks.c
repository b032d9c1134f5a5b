/* The device memory of command buffers: chunks that a pool keeps for reuse. */
#include "drm/chunks.h"

struct drm_chunk {
    struct vk_memory *memory;
    struct drm_chunk *next;
};

static struct drm_command_pool *pool_of(const struct drm_command_buffer *cmd)
{
    return CONTAINER_OF(cmd->base.pool, struct drm_command_pool, base);
}

static void destroy_chunk(struct vk_command_pool *pool, struct drm_chunk *chunk)
{
    vk_memory_destroy(pool->device, chunk->memory);
    vk_free(&pool->allocator, chunk);
}

static VkResult take_chunk(struct drm_command_pool *pool, uint32_t size, enum vk_memory_use use,
                           struct drm_chunk **chunk)
{
    if (size <= DRM_CHUNK_SIZE && pool->spare[use]) {
        *chunk = pool->spare[use];
        pool->spare[use] = (*chunk)->next;
        return VK_SUCCESS;
    }
    if (!(*chunk = vk_alloc(&pool->base.allocator, sizeof **chunk, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = vk_memory_create(pool->base.device, MAX(size, DRM_CHUNK_SIZE), use, &(*chunk)->memory);
    if (result != VK_SUCCESS)
        vk_free(&pool->base.allocator, *chunk);
    return result;
}

struct vk_memory *drm_cmd_new_chunk(struct drm_command_buffer *cmd, uint32_t size, enum vk_memory_use use)
{
    struct drm_chunk *chunk;
    VkResult result = take_chunk(pool_of(cmd), size, use, &chunk);
    if (result != VK_SUCCESS) {
        vk_command_buffer_fail(&cmd->base, result);
        return NULL;
    }
    chunk->next = cmd->chunks;
    cmd->chunks = chunk;
    return chunk->memory;
}

void drm_cmd_release_chunks(struct drm_command_buffer *cmd)
{
    struct drm_command_pool *pool = pool_of(cmd);
    for (struct drm_chunk *chunk; (chunk = cmd->chunks);) {
        cmd->chunks = chunk->next;
        if (chunk->memory->size > DRM_CHUNK_SIZE) {
            destroy_chunk(&pool->base, chunk);
        } else {
            chunk->next = pool->spare[chunk->memory->use];
            pool->spare[chunk->memory->use] = chunk;
        }
    }
    memset(cmd->uploads, 0, sizeof cmd->uploads);
}

void backend_command_pool_trim(struct vk_command_pool *pool)
{
    struct drm_chunk **spare = CONTAINER_OF(pool, struct drm_command_pool, base)->spare;
    for (unsigned use = 0; use < DRM_MEMORY_USES; use++) {
        for (struct drm_chunk *chunk; (chunk = spare[use]); destroy_chunk(pool, chunk))
            spare[use] = chunk->next;
    }
}

bool drm_cmd_renew_upload(struct drm_command_buffer *cmd, uint32_t size, enum vk_memory_use use)
{
    const struct vk_memory *chunk = drm_cmd_new_chunk(cmd, size, use);
    if (chunk)
        cmd->uploads[use] = (struct drm_upload){chunk->map, chunk->address, 0, chunk->size};
    return chunk;
}

void *backend_cmd_alloc(struct vk_command_buffer *cmd, uint32_t size, enum vk_memory_use use, uint64_t *address)
{
    return drm_cmd_alloc(CONTAINER_OF(cmd, struct drm_command_buffer, base), size, cmd->device->physical->set_alignment,
                         use, address);
}
