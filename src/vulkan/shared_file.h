/* Mapped pages behind a file descriptor: what an opaque handle of memory or of a semaphore is. */
#pragma once

#include "vulkan/object.h"

struct vk_shared_file {
    void *map; /* NULL if there is no file */
    size_t size;
    int descriptor;
};

/* The pages start as zeros. */
VkResult vk_shared_file_create(struct vk_shared_file *file, size_t size);
/* Keeps a copy of the descriptor. It takes only what vk_shared_file_create() made, with the same size. */
VkResult vk_shared_file_import(struct vk_shared_file *file, size_t size, int descriptor);
VkResult vk_shared_file_export(const struct vk_shared_file *file, int *descriptor);
void vk_shared_file_close(struct vk_shared_file *file);
