/* The one queue: a thread that runs submissions in order. */
#include "cpu/raster/raster.h"
#include "cpu/vulkan/device.h"
#include "cpu/vulkan/payload.h"
#include "util/debug.h"

/* In nanoseconds. The queue's thread spins long enough for a program that submits as soon as it has waited. One that
 * waits spins only briefly, since it takes a core from the work. */
enum { QUEUE_SPIN_TIME = 100000, WAITER_SPIN_TIME = 20000 };

struct cpu_submission {
    struct cpu_submission *_Atomic next;
    uint64_t serial;
    struct vk_shared_step *shared_steps;
    uint32_t count;
    const struct cpu_command *commands[];
};

static struct cpu_submission *create_submission(struct vk_device *device, uint32_t count)
{
    return vk_alloc(&device->allocator, offsetof(struct cpu_submission, commands[count]),
                    VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
}

static void free_submissions_before(struct cpu_queue *queue, uint64_t serial)
{
    while (queue->oldest && queue->oldest->serial < serial) {
        struct cpu_submission *next = atomic_load(&queue->oldest->next);
        vk_shared_steps_free(queue->oldest->shared_steps);
        vk_free(&queue->base.device->allocator, queue->oldest);
        queue->oldest = next;
    }
}

/* NULL once the queue is empty and stopping. */
static struct cpu_submission *wait_for_next(struct cpu_queue *queue, struct cpu_submission *last)
{
    for (;;) {
        uint32_t seen = cpu_signal_read(&queue->submitted);
        struct cpu_submission *next = atomic_load(&last->next);
        if (next || atomic_load(&queue->stopping))
            return next;
        if (!cpu_routines_grant_wish(&((struct cpu_device *)queue->base.device)->routines))
            cpu_signal_wait(&queue->submitted, seen, QUEUE_SPIN_TIME, CPU_NO_DEADLINE);
    }
}

static void run_queue(void *data)
{
    struct cpu_queue *queue = data;
    for (struct cpu_submission *submission = queue->first; (submission = wait_for_next(queue, submission));) {
        cpu_wait_for_payloads(submission->shared_steps);
        for (uint32_t i = 0; i < submission->count && !cpu_device_has_failed(queue->base.device); i++)
            cpu_execute(&queue->executor, submission->commands[i]);
        if (cpu_device_has_failed(queue->base.device))
            queue->base.device->lost = true;
        cpu_signal_payloads(submission->shared_steps);
        atomic_store(&queue->completed, submission->serial);
        cpu_signal_raise(&queue->progressed, UINT32_MAX);
    }
}

static void free_queue(struct cpu_queue *queue)
{
    cpu_raster_destroy(queue->executor.raster);
    free_submissions_before(queue, UINT64_MAX);
}

VkResult backend_queue_init(struct vk_queue *queue)
{
    struct cpu_queue *self = (struct cpu_queue *)queue;
    self->executor.device = queue->device;
    self->first = self->oldest = self->newest = create_submission(queue->device, 0);
    self->executor.raster = cpu_raster_create(&self->executor);
    if (self->first && self->executor.raster && cpu_jobs_start(&self->executor.jobs, run_queue, self))
        return VK_SUCCESS;
    free_queue(self);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void backend_queue_finish(struct vk_queue *queue)
{
    struct cpu_queue *self = (struct cpu_queue *)queue;
    atomic_store(&self->stopping, true);
    cpu_signal_raise(&self->submitted, 1);
    cpu_jobs_stop(self->executor.jobs);
    free_queue(self);
}

VkResult backend_queue_submit(struct vk_queue *queue, const struct vk_submission *submission)
{
    struct cpu_queue *self = (struct cpu_queue *)queue;
    struct cpu_submission *added = create_submission(queue->device, submission->command_buffer_count);
    if (!added)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    added->serial = submission->serial;
    added->shared_steps = submission->shared_steps;
    added->count = submission->command_buffer_count;
    for (uint32_t i = 0; i < added->count; i++) {
        added->commands[i] = ((const struct cpu_stream *)submission->command_buffers[i])->first;
        if (debug_enabled(DEBUG_COMMANDS))
            cpu_dump_commands(added->commands[i]);
    }

    atomic_store(&self->newest->next, added);
    self->newest = added;
    cpu_signal_raise(&self->submitted, 1);
    free_submissions_before(self, atomic_load(&self->completed));
    return VK_SUCCESS;
}

VkResult backend_queue_wait(struct vk_queue *queue, uint64_t serial, uint64_t deadline)
{
    struct cpu_queue *self = (struct cpu_queue *)queue;
    for (uint32_t seen; seen = cpu_signal_read(&self->progressed), atomic_load(&self->completed) < serial;) {
        if (!cpu_signal_wait(&self->progressed, seen, WAITER_SPIN_TIME, deadline))
            return VK_TIMEOUT;
    }
    return atomic_load(&queue->device->lost) ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

void backend_queue_abandon(struct vk_queue *queue)
{
    ((struct cpu_device *)queue->device)->failed = true;
}
