/* The queue: a context of the kernel's, with one job for each command buffer. */
#include <inttypes.h>

#include "intel/vulkan/commands.h"
#include "util/debug.h"

enum { PREAMBLE_SIZE = 4096 };

static struct intel_queue *queue_of(struct vk_queue *queue)
{
    return CONTAINER_OF(queue, struct intel_queue, base.base);
}

VkResult backend_queue_init(struct vk_queue *queue)
{
    struct intel_queue *self = queue_of(queue);
    const struct intel_device *device = intel_device_of(queue->device);
    int error = device->kernel->create_context(device->fd, &self->context);
    if (error)
        return error == -ENOMEM ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INITIALIZATION_FAILED;
    VkResult result = drm_queue_init(&self->base, device->fd);
    if (result == VK_SUCCESS) {
        result = vk_memory_create(queue->device, PREAMBLE_SIZE, VK_MEMORY_FOR_DRIVER, &self->preamble);
        if (result == VK_SUCCESS) {
            uint32_t *start = self->preamble->map;
            intel_write_preamble(&(struct intel_command_buffer){.next = start, .end = start + PREAMBLE_SIZE / 4},
                                 intel_card_of(queue->device));
            return VK_SUCCESS;
        }
        drm_queue_finish(&self->base);
    }
    device->kernel->destroy_context(device->fd, self->context);
    return result;
}

void backend_queue_finish(struct vk_queue *queue)
{
    struct intel_queue *self = queue_of(queue);
    const struct intel_device *device = intel_device_of(queue->device);
    vk_memory_destroy(queue->device, self->preamble);
    drm_queue_finish(&self->base);
    device->kernel->destroy_context(device->fd, self->context);
}

static void dump_commands(const struct intel_command_buffer *cmd, uint64_t serial, uint32_t index)
{
    struct debug_dump dump;
    FILE *file = debug_dump_begin(&dump);
    if (!file)
        return;
    fprintf(file, "/// commands (submission %" PRIu64 ", buffer %u)\n", serial, index);
    for (const struct intel_span *span = cmd->first_span; span; span = span->next)
        intel_print_commands(file, span->begin, span->end);
    debug_dump_end(&dump, "commands.txt");
}

/* Jobs run in order, so only the first waits. Once the kernel has a command buffer, a failure cannot be undone. */
VkResult backend_drm_submit(struct vk_queue *queue, const struct vk_submission *submission,
                            const struct drm_waits *waits)
{
    struct intel_queue *self = queue_of(queue);
    struct intel_device *device = intel_device_of(queue->device);
    struct intel_job job = {.context = self->context, .timeline = self->base.timeline};
    uint32_t count = submission->command_buffer_count;
    if (!self->is_prepared && count) {
        VK_TRY(intel_submit(device, &job, self->preamble, NULL));
        self->is_prepared = true;
    }
    job.waits = *waits;
    if (!count) {
        job.point = submission->serial;
        return intel_submit(device, &job, self->preamble, NULL);
    }
    for (uint32_t i = 0; i < count; i++, job.waits.count = 0) {
        const struct intel_command_buffer *cmd = intel_commands_of(submission->command_buffers[i]);
        if (debug_enabled(DEBUG_COMMANDS))
            dump_commands(cmd, submission->serial, i);
        job.point = i + 1 == count ? submission->serial : 0;
        VkResult result = intel_submit(device, &job, cmd->first_chunk, submission->displayed);
        if (result != VK_SUCCESS)
            return i ? VK_ERROR_DEVICE_LOST : result;
    }
    return VK_SUCCESS;
}

bool backend_drm_was_reset(struct vk_queue *queue)
{
    const struct intel_device *device = intel_device_of(queue->device);
    return device->kernel->was_reset(device->fd, queue_of(queue)->context);
}
