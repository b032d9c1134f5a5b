/* The shared payloads of fences and semaphores, and their export and import. */
#include "vulkan/shared_sync.h"

#include <stdlib.h>
#include <unistd.h>

#include "vulkan/sync.h"

/* The flags of semaphores stand for those of fences, which have the same values but for the sync file's. */
enum {
    OPAQUE = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT,
    EXPORT_AND_IMPORT = VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT,
};

/* As a sync file, this descriptor has signalled already. */
enum { SIGNALLED_FILE = -1 };

/* A new one if `imported` is NULL. */
static VkResult open_payload(struct vk_device *device, bool is_timeline, const int *imported,
                             struct vk_shared_payload **opened)
{
    struct vk_shared_payload *payload = calloc(1, sizeof *payload);
    if (!payload)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *payload = (struct vk_shared_payload){device, 1, is_timeline};
    VkResult result = imported ? backend_payload_import(payload, *imported) : backend_payload_init(payload);
    if (result == VK_SUCCESS)
        *opened = payload;
    else
        free(payload);
    return result;
}

VkResult vk_sync_share(struct vk_device *device, struct vk_sync *sync, uint64_t value)
{
    VK_TRY(open_payload(device, sync->is_timeline, NULL, &sync->shared));
    return value ? backend_payload_write(sync->shared, value) : VK_SUCCESS;
}

struct vk_shared_payload *vk_shared_payload_retain(struct vk_shared_payload *payload)
{
    payload->references++;
    return payload;
}

void vk_shared_payload_release(struct vk_shared_payload *payload)
{
    if (!payload || --payload->references)
        return;
    backend_payload_finish(payload);
    free(payload);
}

void vk_sync_end_import(struct vk_sync *sync)
{
    vk_shared_payload_release(sync->temporary);
    sync->temporary = NULL;
}

bool vk_shared_steps_add(struct vk_shared_step **steps, struct vk_sync *sync, uint64_t value, bool is_signal)
{
    struct vk_shared_step *step = calloc(1, sizeof *step);
    if (!step)
        return false;
    *step = (struct vk_shared_step){*steps, vk_shared_payload_retain(vk_sync_shared(sync)),
                                    sync->is_timeline ? value : 1, is_signal};
    *steps = step;
    if (sync->temporary && !is_signal) {
        step->taken_from = sync;
        vk_sync_end_import(sync);
    }
    return true;
}

void vk_shared_steps_undo(struct vk_shared_step *steps)
{
    for (struct vk_shared_step *step = steps; step; step = step->next) {
        if (step->taken_from)
            step->taken_from->temporary = vk_shared_payload_retain(step->payload);
    }
}

void vk_shared_steps_free(struct vk_shared_step *steps)
{
    for (struct vk_shared_step *step = steps, *next; step; step = next) {
        next = step->next;
        vk_shared_payload_release(step->payload);
        free(step);
    }
}

static VkResult open_sync_file(struct vk_device *device, int descriptor, struct vk_shared_payload **payload)
{
    if (!backend_payload_import_sync_file)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    VK_TRY(open_payload(device, false, NULL, payload));
    VkResult result = descriptor == SIGNALLED_FILE ? backend_payload_write(*payload, 1)
                                                   : backend_payload_import_sync_file(*payload, descriptor);
    if (result != VK_SUCCESS)
        vk_shared_payload_release(*payload);
    return result;
}

static VkResult import_payload(struct vk_device *device, struct vk_sync *sync, int descriptor, bool is_opaque,
                               bool is_temporary)
{
    struct vk_shared_payload *payload;
    VK_TRY(is_opaque ? open_payload(device, sync->is_timeline, &descriptor, &payload)
                     : open_sync_file(device, descriptor, &payload));
    if (descriptor != SIGNALLED_FILE)
        close(descriptor);
    pthread_mutex_lock(&device->sync_lock);
    vk_sync_end_import(sync);
    SWAP(payload, *(is_temporary ? &sync->temporary : &sync->shared));
    pthread_mutex_unlock(&device->sync_lock);
    vk_shared_payload_release(payload);
    return VK_SUCCESS;
}

/* The signal's batch may still be held. Like a wait, the export takes the signal away. */
static VkResult export_sync_file(struct vk_shared_payload *payload, int *descriptor)
{
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT && !payload->device->lost)
        result = backend_payload_wait_for_submission(payload, 1, clock_deadline(VK_SHARED_WAIT_SLICE));
    if (result == VK_TIMEOUT) {
        *descriptor = SIGNALLED_FILE;
        return VK_SUCCESS;
    }
    VK_TRY(result);
    VK_TRY(backend_payload_export_sync_file(payload, descriptor));
    if ((result = backend_payload_write(payload, 0)) != VK_SUCCESS)
        close(*descriptor);
    return result;
}

static VkResult export_payload(struct vk_device *device, struct vk_sync *sync, bool is_opaque, int *descriptor)
{
    struct vk_shared_payload *payload = vk_sync_shared(sync);
    VK_TRY(is_opaque ? backend_payload_export(payload, descriptor) : export_sync_file(payload, descriptor));
    if (!is_opaque) {
        pthread_mutex_lock(&device->sync_lock);
        vk_sync_end_import(sync);
        pthread_mutex_unlock(&device->sync_lock);
    }
    return VK_SUCCESS;
}

VkResult vk_GetSemaphoreFd(VkDevice device, const VkSemaphoreGetFdInfoKHR *info, int *descriptor)
{
    return export_payload(vk_device_from_handle(device), vk_sync_from_semaphore(info->semaphore),
                          info->handleType == (int)OPAQUE, descriptor);
}

VkResult vk_GetFenceFd(VkDevice device, const VkFenceGetFdInfoKHR *info, int *descriptor)
{
    return export_payload(vk_device_from_handle(device), vk_sync_from_fence(info->fence),
                          info->handleType == (int)OPAQUE, descriptor);
}

VkResult vk_ImportSemaphoreFd(VkDevice device, const VkImportSemaphoreFdInfoKHR *info)
{
    return import_payload(vk_device_from_handle(device), vk_sync_from_semaphore(info->semaphore), info->fd,
                          info->handleType == (int)OPAQUE, info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT);
}

VkResult vk_ImportFenceFd(VkDevice device, const VkImportFenceFdInfoKHR *info)
{
    return import_payload(vk_device_from_handle(device), vk_sync_from_fence(info->fence), info->fd,
                          info->handleType == (int)OPAQUE, info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT);
}

/* One payload serves all types that the device has, so each type is compatible with the others. */
static VkFlags compatible_types(VkFlags type, VkFlags sync_file)
{
    const VkFlags offered = OPAQUE | (backend_payload_export_sync_file ? sync_file : 0);
    return type & offered ? offered : 0;
}

void vk_GetPhysicalDeviceExternalSemaphoreProperties(UNUSED VkPhysicalDevice physical,
                                                     const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                                     VkExternalSemaphoreProperties *properties)
{
    const VkSemaphoreTypeCreateInfo *kind = vk_find_struct(info->pNext, SEMAPHORE_TYPE_CREATE_INFO);
    const bool is_timeline = kind && kind->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    const VkFlags types =
        compatible_types(info->handleType, is_timeline ? 0 : VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT);
    properties->compatibleHandleTypes = properties->exportFromImportedHandleTypes = types;
    properties->externalSemaphoreFeatures = types ? EXPORT_AND_IMPORT : 0;
}

void vk_GetPhysicalDeviceExternalFenceProperties(UNUSED VkPhysicalDevice physical,
                                                 const VkPhysicalDeviceExternalFenceInfo *info,
                                                 VkExternalFenceProperties *properties)
{
    const VkFlags types = compatible_types(info->handleType, VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT);
    properties->compatibleHandleTypes = properties->exportFromImportedHandleTypes = types;
    properties->externalFenceFeatures = types ? EXPORT_AND_IMPORT : 0;
}
