/* A queue whose serials are the points of a timeline sync object. */
#include "drm/queue.h"

#include <errno.h>
#include <xf86drm.h>

#include "vulkan/shared_sync.h"

static struct drm_queue *queue_of(struct vk_queue *queue)
{
    return CONTAINER_OF(queue, struct drm_queue, base);
}

VkResult drm_queue_init(struct drm_queue *queue, int fd)
{
    queue->fd = fd;
    return drmSyncobjCreate(fd, 0, &queue->timeline) ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

void drm_queue_finish(struct drm_queue *queue)
{
    drmSyncobjDestroy(queue->fd, queue->timeline);
    if (queue->gate)
        drmSyncobjDestroy(queue->fd, queue->gate);
}

static VkResult result_of_errno(void)
{
    return errno == ETIME ? VK_TIMEOUT : errno == ENOMEM ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_DEVICE_LOST;
}

VkResult drm_wait_for_point(int fd, struct drm_point point, uint32_t flags, uint64_t deadline)
{
    return drmSyncobjTimelineWait(fd, &point.timeline, &point.value, 1, (int64_t)deadline, flags, NULL)
               ? result_of_errno()
               : VK_SUCCESS;
}

VkResult backend_queue_wait(struct vk_queue *queue, uint64_t serial, uint64_t deadline)
{
    const struct drm_queue *self = queue_of(queue);
    VK_TRY(drm_wait_for_point(self->fd, (struct drm_point){self->timeline, serial}, 0, deadline));
    return backend_drm_was_reset(queue) ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static uint64_t point_of(const struct vk_shared_step *step)
{
    return step->payload->is_timeline ? step->value : 0;
}

/* A point of a timeline also stands for all before it, so any number of waits become one. */
static VkResult add_shared_waits(struct drm_queue *queue, const struct vk_shared_step *steps, struct drm_waits *waits)
{
    const uint64_t before = queue->gate_point;
    for (const struct vk_shared_step *step = steps; step; step = step->next) {
        if (step->is_signal)
            continue;
        if ((!queue->gate && drmSyncobjCreate(queue->fd, 0, &queue->gate)) ||
            drmSyncobjTransfer(queue->fd, queue->gate, queue->gate_point + 1, step->payload->handle, point_of(step), 0))
            return result_of_errno();
        queue->gate_point++;
    }
    if (queue->gate_point != before)
        waits->points[waits->count++] = (struct drm_point){queue->gate, queue->gate_point};
    return VK_SUCCESS;
}

/* The resets come first, since a batch may signal a binary semaphore for which it has waited. */
static bool finish_shared_steps(const struct drm_queue *queue, const struct vk_submission *submission)
{
    for (const struct vk_shared_step *step = submission->shared_steps; step; step = step->next) {
        if (!step->is_signal && !step->payload->is_timeline && backend_payload_write(step->payload, 0) != VK_SUCCESS)
            return false;
    }
    for (const struct vk_shared_step *step = submission->shared_steps; step; step = step->next) {
        if (step->is_signal && drmSyncobjTransfer(queue->fd, step->payload->handle, point_of(step), queue->timeline,
                                                  submission->serial, 0))
            return false;
    }
    return true;
}

VkResult backend_queue_submit(struct vk_queue *queue, const struct vk_submission *submission)
{
    struct drm_waits waits = {0};
    for (uint32_t i = 0; i < queue->device->queue_count; i++) {
        if (submission->after[i])
            waits.points[waits.count++] =
                (struct drm_point){queue_of(queue->device->queues[i])->timeline, submission->after[i]};
    }
    VK_TRY(add_shared_waits(queue_of(queue), submission->shared_steps, &waits));
    VK_TRY(backend_drm_submit(queue, submission, &waits));
    /* The kernel has the work, so a failure cannot be undone. It must end before the application frees its memory. */
    if (!finish_shared_steps(queue_of(queue), submission)) {
        backend_queue_wait(queue, submission->serial, INT64_MAX);
        return VK_ERROR_DEVICE_LOST;
    }
    vk_shared_steps_free(submission->shared_steps);
    return VK_SUCCESS;
}
