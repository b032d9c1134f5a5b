/* Device memory for shaders. They share blocks, so that a pipeline costs no kernel call. */
#pragma once

#include "vulkan/device.h"
#include "vulkan/memory.h"

/* All zeros is an empty heap. The device's `lock` is not needed. */
struct drm_code_heap {
    pthread_mutex_t lock;
    struct drm_code_block *current;
};

struct drm_code {
    struct drm_code_block *block;
    uint64_t address;
};

/* Copies code into VK_MEMORY_FOR_DRIVER. Addresses come back into use, so each submission must invalidate the
 * instruction cache. */
VkResult drm_code_upload(struct vk_device *device, struct drm_code_heap *heap, const void *data, uint32_t size,
                         uint32_t alignment, struct drm_code *code);
/* Accepts code that is all zeros. */
void drm_code_free(struct vk_device *device, struct drm_code_heap *heap, const struct drm_code *code);
/* After all its code is freed. */
void drm_code_heap_finish(struct vk_device *device, struct drm_code_heap *heap);
