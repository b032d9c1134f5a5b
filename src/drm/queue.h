/* A queue whose serials are the points of a timeline sync object.
 * This defines backend_queue_submit() and backend_queue_wait(), and payload.c the backend_payload_* functions. */
#pragma once

#include "vulkan/device.h"

struct drm_queue {
    struct vk_queue base;
    int fd; /* borrowed */
    uint32_t timeline;
    uint32_t gate; /* a timeline that collects the shared payloads for which submissions wait */
    uint64_t gate_point;
};

struct drm_point {
    uint32_t timeline;
    uint64_t value;
};

/* At most one for each other queue, and one for all shared payloads. */
struct drm_waits {
    struct drm_point points[VK_MAX_QUEUES];
    uint32_t count;
};

VkResult drm_queue_init(struct drm_queue *queue, int fd);
void drm_queue_finish(struct drm_queue *queue);

/* As backend_queue_wait(), with more DRM_SYNCOBJ_WAIT_FLAGS. */
VkResult drm_wait_for_point(int fd, struct drm_point point, uint32_t flags, uint64_t deadline);

/* What each device provides: */

/* Starts the command buffers after `waits`, and signals the serial on the queue's timeline. */
VkResult backend_drm_submit(struct vk_queue *queue, const struct vk_submission *submission,
                            const struct drm_waits *waits);
/* The kernel also signals work that it has killed, so every wait that ends asks this. */
bool backend_drm_was_reset(struct vk_queue *queue);
