/* The shared payloads of semaphores, and their export and import. */
#include "vulkan/shared_sync.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "vulkan/shared_file.h"
#include "vulkan/sync.h"

struct shared_page {
    _Atomic uint64_t value;
    atomic_uint changes; /* a futex has only 32 bits */
};

struct vk_shared_payload {
    atomic_uint references;
    struct vk_shared_file file;
};

static VkResult open_payload(struct vk_device *device, const int *imported, struct vk_shared_payload **opened)
{
    struct vk_shared_payload *payload =
        vk_alloc(&device->allocator, sizeof *payload, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!payload)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    payload->references = 1;
    const size_t size = sizeof(struct shared_page);
    VkResult result =
        imported ? vk_shared_file_import(&payload->file, size, *imported) : vk_shared_file_create(&payload->file, size);
    if (result == VK_SUCCESS)
        *opened = payload;
    else
        vk_free(&device->allocator, payload);
    return result;
}

VkResult vk_shared_payload_create(struct vk_device *device, uint64_t value, struct vk_shared_payload **payload)
{
    VK_TRY(open_payload(device, NULL, payload));
    vk_shared_payload_write(*payload, value);
    return VK_SUCCESS;
}

void vk_shared_payload_release(struct vk_device *device, struct vk_shared_payload *payload)
{
    if (!payload || --payload->references)
        return;
    vk_shared_file_close(&payload->file);
    vk_free(&device->allocator, payload);
}

uint64_t vk_shared_payload_read(const struct vk_shared_payload *payload)
{
    return ((const struct shared_page *)payload->file.map)->value;
}

void vk_shared_payload_write(struct vk_shared_payload *payload, uint64_t value)
{
    struct shared_page *page = payload->file.map;
    page->value = value;
    page->changes++;
    syscall(SYS_futex, &page->changes, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool vk_shared_payload_wait(struct vk_shared_payload *payload, uint64_t value, uint64_t deadline)
{
    struct shared_page *page = payload->file.map;
    const struct timespec until = vk_timespec(deadline);
    for (uint32_t seen; seen = page->changes, page->value < value;) {
        if (vk_now() >= deadline)
            return false;
        syscall(SYS_futex, &page->changes, FUTEX_WAIT_BITSET, seen, &until, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return true;
}

bool vk_shared_steps_add(struct vk_device *device, struct vk_shared_step **steps, struct vk_sync *semaphore,
                         uint64_t value, bool is_signal)
{
    struct vk_shared_step *step = vk_alloc(&device->allocator, sizeof *step, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!step)
        return false;
    bool is_binary = !semaphore->is_timeline;
    *step = (struct vk_shared_step){*steps, vk_sync_shared(semaphore), is_binary ? 1 : value, is_signal, is_binary};
    *steps = step;
    if (semaphore->temporary && !is_signal) {
        step->taken_from = semaphore;
        semaphore->temporary = NULL;
    } else {
        step->payload->references++;
    }
    return true;
}

void vk_shared_steps_undo(struct vk_shared_step *steps)
{
    for (struct vk_shared_step *step = steps; step; step = step->next) {
        if (step->taken_from) {
            step->taken_from->temporary = step->payload;
            step->payload->references++;
        }
    }
}

void vk_shared_steps_wait(struct vk_device *device, const struct vk_shared_step *steps)
{
    for (const struct vk_shared_step *step = steps; step; step = step->next) {
        if (step->is_signal)
            continue;
        while (!vk_shared_payload_wait(step->payload, step->value, vk_deadline(VK_SHARED_WAIT_SLICE))) {
            if (device->lost)
                return;
        }
        if (step->is_binary)
            vk_shared_payload_write(step->payload, 0);
    }
}

void vk_shared_steps_signal(struct vk_device *device, const struct vk_shared_step *steps)
{
    for (const struct vk_shared_step *step = steps; step && !device->lost; step = step->next) {
        if (step->is_signal)
            vk_shared_payload_write(step->payload, MAX(step->value, vk_shared_payload_read(step->payload)));
    }
}

void vk_shared_steps_free(struct vk_device *device, struct vk_shared_step *steps)
{
    for (struct vk_shared_step *step = steps, *next; step; step = next) {
        next = step->next;
        vk_shared_payload_release(device, step->payload);
        vk_free(&device->allocator, step);
    }
}

void vk_GetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice physical,
                                                     const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                                     VkExternalSemaphoreProperties *properties)
{
    bool supported = info->handleType == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT &&
                     vk_physical_device_from_handle(physical)->extensions.KHR_external_semaphore_fd;
    properties->compatibleHandleTypes = properties->exportFromImportedHandleTypes = supported ? info->handleType : 0;
    properties->externalSemaphoreFeatures =
        supported ? VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT : 0;
}

VkResult vk_GetSemaphoreFd(UNUSED VkDevice device, const VkSemaphoreGetFdInfoKHR *info, int *descriptor)
{
    return vk_shared_file_export(&vk_sync_shared(vk_sync_from_semaphore(info->semaphore))->file, descriptor);
}

VkResult vk_ImportSemaphoreFd(VkDevice handle, const VkImportSemaphoreFdInfoKHR *info)
{
    struct vk_device *device = vk_device_from_handle(handle);
    struct vk_sync *semaphore = vk_sync_from_semaphore(info->semaphore);
    struct vk_shared_payload *payload;
    if (info->handleType != VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    VK_TRY(open_payload(device, &info->fd, &payload));

    vk_shared_payload_release(device, semaphore->temporary);
    semaphore->temporary = NULL;
    if (info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT) {
        semaphore->temporary = payload;
    } else {
        vk_shared_payload_release(device, semaphore->shared);
        semaphore->shared = payload;
    }
    return VK_SUCCESS;
}
