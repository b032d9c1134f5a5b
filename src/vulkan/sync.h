/* Fences and semaphores, built on the serial numbers of queues.
 *
 * Each is a timeline: a value that has been reached, and a list of higher values that submissions will reach. A fence
 * or a binary semaphore stands for one value of its timeline, and moves on to the next when it is used again.
 * All of it is guarded by the device's `sync_lock`.
 */
#pragma once

#include "util/clock.h"
#include "vulkan/layer.h"
#include "vulkan/shared_sync.h"

struct vk_signal {
    struct vk_signal *next;
    struct vk_sync *sync;
    uint64_t value;
    struct vk_queue *queue;
    uint64_t serial;
};

struct vk_sync {
    struct vk_object object;
    bool is_timeline;
    uint64_t reached;
    uint64_t target;                              /* what "signalled" means for a fence or a binary semaphore */
    struct vk_signal *first, *last;               /* submitted, and not yet seen to be complete */
    struct vk_shared_payload *shared, *temporary; /* either stands in for the three above */
};

static inline struct vk_shared_payload *vk_sync_shared(const struct vk_sync *sync)
{
    return sync->temporary ? sync->temporary : sync->shared;
}

static inline struct vk_sync *vk_sync_from_fence(VkFence fence)
{
    return (struct vk_sync *)fence;
}

static inline struct vk_sync *vk_sync_from_semaphore(VkSemaphore semaphore)
{
    return (struct vk_sync *)semaphore;
}

/* Waits on a condition for as long as a deadline allows, and returns false if it has passed. */
bool vk_wait_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline);

/* Starts a thread that takes none of the application's signals. */
VkResult vk_start_thread(pthread_t *thread, void *(*run)(void *data), void *data);

/* What the queue does to present one image. */
struct vk_frame {
    const struct vk_frame *next;
    VkCommandBuffer copy;              /* may be NULL */
    const struct vk_memory *displayed; /* what the copy writes, if that is VK_MEMORY_DISPLAYED */
    VkFence fence;
};

/* As one vkQueueSubmit(). A frame with displayed memory has gone to the kernel when this returns. */
VkResult vk_queue_submit_frames(struct vk_queue *queue, uint32_t wait_count, const VkSemaphore *waits,
                                const struct vk_frame *frames);

/* Signals either or both from the host, as acquiring an image does. A failure changes neither. */
VkResult vk_signal_now(struct vk_device *device, VkSemaphore semaphore, VkFence fence);

/* With the lock held: */

/* Takes over a signal from malloc() whose submission has been made. */
void vk_sync_add_signal(struct vk_signal *signal);
/* The submitted signal that brings the timeline to a value which it has not reached, or NULL. */
const struct vk_signal *vk_sync_find_signal(const struct vk_sync *sync, uint64_t value);
/* Sleeps until `sync_changed`, the loss of the device, or for no reason. Returns false after the deadline. */
bool vk_wait_for_change(struct vk_device *device, uint64_t deadline);
/* Makes the held submissions that no longer wait for a signal to be submitted, and wakes all host waits. */
VkResult vk_release_held_batches(struct vk_device *device);

/* With or without it: */
/* Notes it if the result is the loss of the device. */
VkResult vk_device_note_result(struct vk_device *device, VkResult result);
VkResult vk_queue_wait(struct vk_queue *queue, uint64_t serial, uint64_t deadline);
