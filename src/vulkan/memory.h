/* Device memory, buffers and buffer views. */
#pragma once

#include "vulkan/shared_file.h"

struct vk_device;

/* A device may keep each use in an address range of its own. All but the first are host-visible and coherent. */
enum vk_memory_use { VK_MEMORY_FOR_APPLICATION, VK_MEMORY_FOR_DESCRIPTORS, VK_MEMORY_FOR_DRIVER };

/* Only with VK_EXT_external_memory_dma_buf. All but the first can be exported. */
enum vk_memory_sharing {
    VK_MEMORY_PRIVATE,
    VK_MEMORY_EXPORTED,
    VK_MEMORY_IMPORTED,
    /* A display server reads it. Only a submission that names it uses it, and the kernel orders the two. */
    VK_MEMORY_DISPLAYED,
};

struct vk_memory {
    struct vk_object object;
    uint64_t size;
    uint32_t type_index;
    VkMemoryPropertyFlags flags;
    enum vk_memory_use use;
    void *imported;             /* host pages to use instead of new ones; only with VK_EXT_external_memory_host */
    struct vk_shared_file file; /* those pages, for a file descriptor: they have one more after `size` */
    enum vk_memory_sharing sharing;
    int dma_buf; /* to import, and only during backend_memory_init() */

    uint64_t address; /* as the device sees it; for a CPU device, the same as `map` */
    void *map;
};

struct vk_range {
    uint64_t address, size;
};

struct vk_buffer {
    struct vk_object object;
    uint64_t size;
    uint64_t address; /* once bound */
};

struct vk_buffer_view {
    struct vk_object object;
    VkFormat format;
    struct vk_range range;
    uint32_t texel_count;
};

VK_DEFINE_CASTS(vk_memory, VkDeviceMemory)
VK_DEFINE_CASTS(vk_buffer, VkBuffer)
VK_DEFINE_CASTS(vk_buffer_view, VkBufferView)

/* Empty for a null buffer. `size` may be VK_WHOLE_SIZE. */
static inline struct vk_range vk_buffer_range(VkBuffer handle, uint64_t offset, uint64_t size)
{
    const struct vk_buffer *buffer = vk_buffer_from_handle(handle);
    if (!buffer)
        return (struct vk_range){0};
    return (struct vk_range){buffer->address + offset, size == VK_WHOLE_SIZE ? buffer->size - offset : size};
}

static inline uint64_t vk_buffer_address(VkBuffer buffer, uint64_t offset)
{
    return vk_buffer_from_handle(buffer)->address + offset;
}

/* Mapped, coherent memory for the driver's own use. Its contents are undefined. */
VkResult vk_memory_create(struct vk_device *device, uint64_t size, enum vk_memory_use use, struct vk_memory **memory);
/* Accepts NULL. */
void vk_memory_destroy(struct vk_device *device, struct vk_memory *memory);

/* The bytes that the system could still give to programs. */
uint64_t vk_available_host_memory(void);
