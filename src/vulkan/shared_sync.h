/* Semaphores that other devices and processes share through a file descriptor.
 *
 * The payload is a value in a shared page. A batch hands its waits for such payloads, and its signals, to the device,
 * whose queue thread calls the functions below. So only a device with such a thread offers
 * VK_KHR_external_semaphore_fd.
 */
#pragma once

#include "vulkan/device.h"

struct vk_sync;

/* The loss of the device does not wake a wait for a shared payload, which looks for it this often, in nanoseconds. */
enum { VK_SHARED_WAIT_SLICE = 50000000 };

/* A wait or a signal, in a list. A binary semaphore's signal sets the value to 1, and its wait takes it back to 0. */
struct vk_shared_step {
    struct vk_shared_step *next;
    struct vk_shared_payload *payload;
    uint64_t value;
    bool is_signal, is_binary;
    struct vk_sync *taken_from; /* the semaphore whose temporary payload this wait ends */
};

/* For the device. These two come before and after a submission's commands, and do nothing once the device is lost. */
void vk_shared_steps_wait(struct vk_device *device, const struct vk_shared_step *steps);
void vk_shared_steps_signal(struct vk_device *device, const struct vk_shared_step *steps);
/* Calls the application's allocator, so it is not for the queue's thread. */
void vk_shared_steps_free(struct vk_device *device, struct vk_shared_step *steps);

/* For the API layer. */
VkResult vk_shared_payload_create(struct vk_device *device, uint64_t value, struct vk_shared_payload **payload);
/* Accepts NULL. */
void vk_shared_payload_release(struct vk_device *device, struct vk_shared_payload *payload);
uint64_t vk_shared_payload_read(const struct vk_shared_payload *payload);
void vk_shared_payload_write(struct vk_shared_payload *payload, uint64_t value);
/* Returns false if the value has not been reached by the deadline. */
bool vk_shared_payload_wait(struct vk_shared_payload *payload, uint64_t value, uint64_t deadline);

/* Puts a step for a semaphore that has a shared payload in front of the list. Returns false without memory. */
bool vk_shared_steps_add(struct vk_device *device, struct vk_shared_step **steps, struct vk_sync *semaphore,
                         uint64_t value, bool is_signal);
/* For a batch that will not be made: gives the semaphores their temporary payloads back. */
void vk_shared_steps_undo(struct vk_shared_step *steps);
