/* A queue whose serials are the points of a timeline sync object. */
#include "drm/queue.h"

#include <errno.h>
#include <xf86drm.h>

VkResult drm_queue_init(struct drm_queue *queue, int fd)
{
    queue->fd = fd;
    return drmSyncobjCreate(fd, 0, &queue->timeline) ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

void drm_queue_finish(struct drm_queue *queue)
{
    drmSyncobjDestroy(queue->fd, queue->timeline);
}

VkResult drm_queue_wait(const struct drm_queue *queue, uint64_t serial, uint64_t deadline)
{
    uint32_t timeline = queue->timeline;
    if (!serial ||
        !drmSyncobjTimelineWait(queue->fd, &timeline, &serial, 1, deadline, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL, NULL))
        return VK_SUCCESS;
    return errno == ETIME ? VK_TIMEOUT : VK_ERROR_DEVICE_LOST;
}
