/* Instances, physical devices, devices and queues. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "util/disk_cache.h"
#include "vulkan/object.h"
#include "vulkan/vk_tables.h"

enum {
    VK_MAX_QUEUE_FAMILIES = 2,
    VK_MAX_QUEUES = 4, /* in all families */
    VK_DESCRIPTOR_TYPE_COUNT = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 1,
};

struct vk_instance {
    struct vk_object object;
    VkAllocationCallbacks allocator;
    uint32_t api_version;
    struct vk_instance_extensions extensions;

    pthread_mutex_t lock; /* for this group */
    bool enumerated;
    struct vk_physical_device *physical_devices;
    struct wsi_module {
        void *library;
        const struct wsi_platform *platform;
    } x11, wayland;                  /* once a window needs them */
    struct vk_swapchain *swapchains; /* those that are not retired */

    pthread_mutex_t messenger_lock;
    struct vk_messenger *messengers;
};

enum {
    VK_ALL_SUBGROUP_OPERATIONS = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                 VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                 VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                 VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT,
};

struct vk_physical_device {
    struct vk_object object;
    struct vk_instance *instance;
    struct vk_physical_device *next;

    /* These start with what the API layer provides by itself and with the limits that Vulkan 1.3 requires. */
    struct vk_device_extensions extensions;
    struct vk_features features;
    struct vk_properties properties;

    /* The device sets all of the rest. */
    VkPhysicalDeviceMemoryProperties memory; /* one type at least is host-visible and coherent */
    VkQueueFamilyProperties queue_families[VK_MAX_QUEUE_FAMILIES];
    uint32_t queue_family_count;
    bool shows_images_in_place; /* a colour image of any tiling is plain rows, and may be in imported pages */
    uint32_t buffer_alignment;  /* of a buffer's address, and its memory size */
    struct vk_descriptor_format {
        uint16_t size, alignment;            /* the size is a multiple of the alignment */
    } descriptors[VK_DESCRIPTOR_TYPE_COUNT]; /* by type; dynamic buffers take no room in a set's memory */
    uint32_t set_alignment;    /* of a set's address and of inline blocks; no less than any descriptor's */
    bool has_any_linear_image; /* linear tiling also serves 1D and 3D images, levels and layers */
    const struct target *target;

    _Atomic uint64_t heap_usage[VK_MAX_MEMORY_HEAPS];
};

struct vk_format_features {
    VkFormatFeatureFlags2 linear, optimal, buffer;
};

struct vk_device {
    struct vk_object object;
    struct vk_physical_device *physical;
    VkAllocationCallbacks allocator;
    struct vk_device_extensions extensions; /* those enabled */
    struct vk_features features;            /* those enabled */
    struct vk_queue *queues[VK_MAX_QUEUES];
    uint32_t queue_count;
    atomic_bool lost;

    pthread_mutex_t sync_lock; /* for fences, semaphores and held submissions */
    pthread_cond_t sync_changed;
    struct {
        pthread_t thread; /* releases the submissions that are held for a shared payload */
        bool exists, is_running, is_needed;
    } watcher;
    pthread_mutex_t lock; /* for private data and `meta` */
    uint64_t private_slot_count;
    struct vk_meta *meta;

    bool uses_caches;
    struct cache_key key; /* of all about the build and the device that code may depend on */
    struct disk_cache disk_cache;
};

struct vk_queue {
    struct vk_object object;
    struct vk_device *device;
    uint32_t index; /* in the device's `queues` */
    uint32_t family, index_in_family;

    uint64_t submitted;                      /* the last serial that the device was given */
    _Atomic uint64_t completed;              /* the last serial known to be complete */
    struct vk_batch *first_held, *last_held; /* waiting for a signal that nobody has submitted yet */
};

struct vk_submission {
    uint64_t serial; /* one more than the queue's last */
    /* By queue index, a submission already made to another queue that must complete first, or 0. */
    uint64_t after[VK_MAX_QUEUES];
    struct vk_command_buffer *const *command_buffers; /* the array lasts only for the call */
    uint32_t command_buffer_count;                    /* may be 0 */
    struct vk_shared_step *shared_steps; /* see shared_sync.h; a submission that succeeds takes them over */
    const struct vk_memory *displayed;   /* the VK_MEMORY_DISPLAYED memory that it writes, or NULL */
};

VK_DEFINE_CASTS(vk_instance, VkInstance)
VK_DEFINE_CASTS(vk_physical_device, VkPhysicalDevice)
VK_DEFINE_CASTS(vk_device, VkDevice)
VK_DEFINE_CASTS(vk_queue, VkQueue)

/* A new physical device of the instance, for backend_enumerate_devices() to describe, or NULL without memory. It is
 * finished with the instance, or at once if the enumeration fails. */
struct vk_physical_device *vk_physical_device_add(struct vk_instance *instance);

/* Parts of a description that devices have in common. A device calls one first, and then changes what differs. */
void vk_describe_descriptor_indexing(struct vk_physical_device *physical);
/* Attachments and sampled images of 1 to `max_samples` samples, and every mode of resolving them. */
void vk_describe_sample_counts(struct vk_properties *limits, uint32_t max_samples);
void vk_describe_feedback(struct vk_physical_device *physical, uint32_t streams);

/* Tells the application's debug messengers. If it has none, errors and warnings go to stderr. */
void vk_report(struct vk_instance *instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity, const char *format, ...)
    PRINTF_LIKE(3, 4);

#define vk_report_error(instance, ...) vk_report(instance, VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT, __VA_ARGS__)

/* A zeroed object of `size` bytes from `allocator`, or from the device's if that is NULL. */
void *vk_object_create(struct vk_device *device, const VkAllocationCallbacks *allocator, size_t size);
void vk_object_destroy(struct vk_device *device, const VkAllocationCallbacks *allocator, void *object);
/* Drops the private data of an object whose memory is managed elsewhere. */
void vk_object_finish(struct vk_device *device, struct vk_object *object);
