/* The payload of a fence or semaphore that processes share: a sync object of the kernel. */
#include <errno.h>
#include <xf86drm.h>

#include "drm/node.h"
#include "drm/queue.h"
#include "vulkan/shared_sync.h"

static int fd_of(const struct vk_shared_payload *payload)
{
    return CONTAINER_OF(payload->device->queues[0], struct drm_queue, base)->fd;
}

/* For calls that can only run out of memory. */
static VkResult result_of(int failed)
{
    return failed ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

VkResult backend_payload_init(struct vk_shared_payload *payload)
{
    return result_of(drmSyncobjCreate(fd_of(payload), 0, &payload->handle));
}

VkResult backend_payload_import(struct vk_shared_payload *payload, int descriptor)
{
    return drmSyncobjFDToHandle(fd_of(payload), descriptor, &payload->handle) ? drm_import_error(errno) : VK_SUCCESS;
}

void backend_payload_finish(struct vk_shared_payload *payload)
{
    drmSyncobjDestroy(fd_of(payload), payload->handle);
}

VkResult backend_payload_export(const struct vk_shared_payload *payload, int *descriptor)
{
    return drmSyncobjHandleToFD(fd_of(payload), payload->handle, descriptor) ? drm_export_error(errno) : VK_SUCCESS;
}

VkResult backend_payload_import_sync_file(struct vk_shared_payload *payload, int descriptor)
{
    return drmSyncobjImportSyncFile(fd_of(payload), payload->handle, descriptor) ? drm_import_error(errno) : VK_SUCCESS;
}

VkResult backend_payload_export_sync_file(const struct vk_shared_payload *payload, int *descriptor)
{
    return drmSyncobjExportSyncFile(fd_of(payload), payload->handle, descriptor) ? drm_export_error(errno) : VK_SUCCESS;
}

/* Any of the device's queues may have signalled the payload. */
static VkResult check_for_resets(struct vk_device *device)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (backend_drm_was_reset(device->queues[i]))
            return VK_ERROR_DEVICE_LOST;
    }
    return VK_SUCCESS;
}

VkResult backend_payload_read(const struct vk_shared_payload *payload, uint64_t *value)
{
    VK_TRY(result_of(drmSyncobjQuery(fd_of(payload), &(uint32_t){payload->handle}, value, 1)));
    return check_for_resets(payload->device);
}

VkResult backend_payload_write(struct vk_shared_payload *payload, uint64_t value)
{
    const int fd = fd_of(payload);
    if (payload->is_timeline)
        return result_of(drmSyncobjTimelineSignal(fd, &payload->handle, &value, 1));
    return result_of((value ? drmSyncobjSignal : drmSyncobjReset)(fd, &payload->handle, 1));
}

/* Point 0 would mean whatever fence the object has, and a new timeline has none. */
static VkResult wait_with(const struct vk_shared_payload *payload, uint64_t value, uint32_t flags, uint64_t deadline)
{
    const struct drm_point point = {payload->handle, payload->is_timeline ? value : 0};
    return value ? drm_wait_for_point(fd_of(payload), point, flags | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT, deadline)
                 : VK_SUCCESS;
}

VkResult backend_payload_wait(const struct vk_shared_payload *payload, uint64_t value, uint64_t deadline)
{
    VK_TRY(wait_with(payload, value, 0, deadline));
    return check_for_resets(payload->device);
}

VkResult backend_payload_wait_for_submission(const struct vk_shared_payload *payload, uint64_t value, uint64_t deadline)
{
    return wait_with(payload, value, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE, deadline);
}
