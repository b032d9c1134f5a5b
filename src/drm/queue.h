/* A queue whose serials are the points of a timeline sync object. */
#pragma once

#include "vulkan/device.h"

struct drm_queue {
    struct vk_queue base;
    int fd; /* borrowed */
    uint32_t timeline;
};

VkResult drm_queue_init(struct drm_queue *queue, int fd);
void drm_queue_finish(struct drm_queue *queue);

/* As backend_queue_wait(). The kernel also signals work that it has killed, so the device must then ask about resets.
 */
VkResult drm_queue_wait(const struct drm_queue *queue, uint64_t serial, uint64_t deadline);
