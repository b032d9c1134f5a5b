/* Device memory for shaders. A block is filled from its start, and goes when the last shader in it does. */
#include "drm/code_heap.h"

enum { BLOCK_SIZE = 256 << 10 };

struct drm_code_block {
    struct vk_memory *memory;
    uint64_t used;
    uint32_t references; /* its shaders, and the heap while it is the current block */
};

static void release(struct vk_device *device, struct drm_code_block *block)
{
    if (block && --block->references == 0) {
        vk_memory_destroy(device, block->memory);
        vk_free(&device->allocator, block);
    }
}

static VkResult start_block(struct vk_device *device, struct drm_code_heap *heap, uint32_t size)
{
    struct drm_code_block *block = vk_alloc(&device->allocator, sizeof *block, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!block)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = vk_memory_create(device, MAX(size, BLOCK_SIZE), VK_MEMORY_FOR_DRIVER, &block->memory);
    if (result != VK_SUCCESS) {
        vk_free(&device->allocator, block);
        return result;
    }
    block->references = 1;
    release(device, heap->current);
    heap->current = block;
    return VK_SUCCESS;
}

VkResult drm_code_upload(struct vk_device *device, struct drm_code_heap *heap, const void *data, uint32_t size,
                         uint32_t alignment, struct drm_code *code)
{
    pthread_mutex_lock(&heap->lock);
    bool fits = heap->current && align_up(heap->current->used, alignment) + size <= heap->current->memory->size;
    VkResult result = fits ? VK_SUCCESS : start_block(device, heap, size);
    if (result == VK_SUCCESS) {
        struct drm_code_block *block = heap->current;
        uint64_t offset = align_up(block->used, alignment);
        memcpy((char *)block->memory->map + offset, data, size);
        block->used = offset + size;
        block->references++;
        *code = (struct drm_code){block, block->memory->address + offset};
    }
    pthread_mutex_unlock(&heap->lock);
    return result;
}

void drm_code_free(struct vk_device *device, struct drm_code_heap *heap, const struct drm_code *code)
{
    pthread_mutex_lock(&heap->lock);
    release(device, code->block);
    pthread_mutex_unlock(&heap->lock);
}

void drm_code_heap_finish(struct vk_device *device, struct drm_code_heap *heap)
{
    release(device, heap->current);
}
