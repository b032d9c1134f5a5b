/* Fences and semaphores that other devices and processes share through a file descriptor.
 *
 * Such a payload is the device's: a value in a shared page, or a sync object of the kernel. A batch hands the device
 * its waits for them and its signals, as a list of steps. A binary payload has the values 0 and 1.
 */
#pragma once

#include "scoria/backend.h"

struct vk_sync;

/* The loss of the device does not wake a wait for a shared payload, which looks for it this often, in nanoseconds. */
enum { VK_SHARED_WAIT_SLICE = 50000000 };

struct vk_shared_payload {
    struct vk_device *device;
    atomic_uint references;
    bool is_timeline;
    union {
        struct vk_shared_file file;
        uint32_t handle;
    };
};

/* A wait or a signal, in a list. A wait takes a binary payload back to 0. */
struct vk_shared_step {
    struct vk_shared_step *next;
    struct vk_shared_payload *payload;
    uint64_t value;
    bool is_signal;
    struct vk_sync *taken_from; /* the semaphore whose temporary payload this wait ends */
};

/* What the device provides. No import takes over its descriptor. */

/* The value starts at 0. */
VkResult backend_payload_init(struct vk_shared_payload *payload);
VkResult backend_payload_import(struct vk_shared_payload *payload, int descriptor);
void backend_payload_finish(struct vk_shared_payload *payload);
VkResult backend_payload_export(const struct vk_shared_payload *payload, int *descriptor);
VkResult backend_payload_read(const struct vk_shared_payload *payload, uint64_t *value);
VkResult backend_payload_write(struct vk_shared_payload *payload, uint64_t value);
/* Has the deadline and the results of backend_queue_wait(). */
VkResult backend_payload_wait(const struct vk_shared_payload *payload, uint64_t value, uint64_t deadline);

/* Only on a kernel driver, which takes no wait before its signal: waits until that has been submitted. */
BACKEND_OPTIONAL VkResult backend_payload_wait_for_submission(const struct vk_shared_payload *payload, uint64_t value,
                                                              uint64_t deadline);
/* Likewise. These are about the signal that a binary payload holds. */
BACKEND_OPTIONAL VkResult backend_payload_import_sync_file(struct vk_shared_payload *payload, int descriptor);
BACKEND_OPTIONAL VkResult backend_payload_export_sync_file(const struct vk_shared_payload *payload, int *descriptor);

/* For the device. */
void vk_shared_steps_free(struct vk_shared_step *steps);

/* For the API layer. */

/* Gives the fence or semaphore a payload that can be exported. */
VkResult vk_sync_share(struct vk_device *device, struct vk_sync *sync, uint64_t value);
struct vk_shared_payload *vk_shared_payload_retain(struct vk_shared_payload *payload);
/* Accepts NULL. */
void vk_shared_payload_release(struct vk_shared_payload *payload);
/* Drops the temporary payload, if there is one. Needs the device's `sync_lock`. */
void vk_sync_end_import(struct vk_sync *sync);

/* Puts a step for something that has a shared payload in front of the list. Returns false without memory. */
bool vk_shared_steps_add(struct vk_shared_step **steps, struct vk_sync *sync, uint64_t value, bool is_signal);
/* For a batch that will not be made: gives the semaphores their temporary payloads back. */
void vk_shared_steps_undo(struct vk_shared_step *steps);
