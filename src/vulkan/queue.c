/* Submission. A batch is held back until every signal that it waits for has been submitted, so a device never sees a
 * wait before its signal. Only a signal that must come from outside the device needs a thread to watch for it.
 * That thread may not call the application's allocator, so all that a submission allocates is from the C library. */
#include <stdlib.h>

#include "util/debug.h"
#include "vulkan/sync.h"

/* While it watches one queue's payload, another queue's may get its signal. */
enum { WATCH_SLICE = 1000000 };

struct vk_wait {
    struct vk_sync *sync;
    uint64_t value;
};

struct vk_batch {
    struct vk_batch *next;
    struct vk_signal *signals;
    struct vk_shared_step *shared_steps;
    const struct vk_memory *displayed;
    const struct vk_sync *fence; /* among the signals, or NULL */
    uint32_t wait_count, command_buffer_count;
    struct vk_command_buffer **command_buffers;
    struct vk_wait waits[];
};

static void free_batch(struct vk_batch *batch)
{
    for (struct vk_signal *signal = batch->signals, *next; signal; signal = next) {
        next = signal->next;
        free(signal);
    }
    vk_shared_steps_free(batch->shared_steps);
    free(batch);
}

/* Fills in `after`. Returns false if some signal has not been submitted yet. */
static bool resolve_waits(const struct vk_queue *queue, const struct vk_batch *batch, uint64_t after[VK_MAX_QUEUES])
{
    for (uint32_t i = 0; i < batch->wait_count; i++) {
        const struct vk_wait *wait = &batch->waits[i];
        if (wait->sync->reached >= wait->value)
            continue;
        const struct vk_signal *signal = vk_sync_find_signal(wait->sync, wait->value);
        if (!signal)
            return false;
        if (signal->queue != queue && signal->serial > signal->queue->completed)
            after[signal->queue->index] = MAX(after[signal->queue->index], signal->serial);
    }
    return true;
}

/* Gives VK_TIMEOUT and the step if the batch waits for a shared payload whose signal has not been submitted. */
static VkResult find_early_wait(const struct vk_batch *batch, const struct vk_shared_step **step)
{
    for (*step = batch->shared_steps; *step && backend_payload_wait_for_submission; *step = (*step)->next) {
        if (!(*step)->is_signal)
            VK_TRY(backend_payload_wait_for_submission((*step)->payload, (*step)->value, 0));
    }
    return VK_SUCCESS;
}

static const struct vk_shared_step *find_step_to_watch(const struct vk_device *device)
{
    const struct vk_shared_step *step;
    for (uint32_t i = 0; i < device->queue_count && !device->lost; i++) {
        const struct vk_batch *batch = device->queues[i]->first_held;
        if (batch && find_early_wait(batch, &step) != VK_SUCCESS)
            return step;
    }
    return NULL;
}

/* Runs until no batch is held for a shared payload. */
static void *watch_shared_payloads(void *data)
{
    struct vk_device *device = data;
    pthread_mutex_lock(&device->sync_lock);
    for (bool is_needed = true; is_needed;) {
        const struct vk_shared_step *step = find_step_to_watch(device);
        if (step) {
            struct vk_shared_payload *payload = vk_shared_payload_retain(step->payload);
            const uint64_t value = step->value, slice = device->queue_count > 1 ? WATCH_SLICE : VK_SHARED_WAIT_SLICE;
            pthread_mutex_unlock(&device->sync_lock);
            backend_payload_wait_for_submission(payload, value, clock_deadline(slice));
            vk_shared_payload_release(payload);
            pthread_mutex_lock(&device->sync_lock);
        }
        device->watcher.is_needed = false;
        vk_release_held_batches(device);
        is_needed = device->watcher.is_needed;
    }
    device->watcher.is_running = false;
    pthread_mutex_unlock(&device->sync_lock);
    return NULL;
}

static VkResult start_watching(struct vk_device *device)
{
    device->watcher.is_needed = true;
    if (device->watcher.is_running)
        return VK_SUCCESS;
    if (device->watcher.exists)
        pthread_join(device->watcher.thread, NULL);
    VkResult result = vk_start_thread(&device->watcher.thread, watch_shared_payloads, device);
    device->watcher.exists = device->watcher.is_running = result == VK_SUCCESS;
    return result;
}

void vk_stop_submitting(struct vk_device *device)
{
    pthread_mutex_lock(&device->sync_lock);
    for (uint32_t i = 0; i < device->queue_count; i++) {
        for (struct vk_batch *batch; (batch = device->queues[i]->first_held); free_batch(batch))
            device->queues[i]->first_held = batch->next;
    }
    pthread_mutex_unlock(&device->sync_lock);
    if (device->watcher.exists)
        pthread_join(device->watcher.thread, NULL);
}

static VkResult start_batch(struct vk_queue *queue, struct vk_batch *batch, struct vk_submission *submission)
{
    /* A batch with nothing to run or to wait for completes with the one before it. */
    bool needed = batch->command_buffer_count || batch->shared_steps;
    for (uint32_t i = 0; i < VK_MAX_QUEUES; i++)
        needed |= submission->after[i] != 0;
    if (needed) {
        submission->serial = queue->submitted + 1;
        submission->command_buffers = batch->command_buffers;
        submission->command_buffer_count = batch->command_buffer_count;
        submission->shared_steps = batch->shared_steps;
        submission->displayed = batch->displayed;
        VkResult result = backend_queue_submit(queue, submission);
        if (result != VK_SUCCESS)
            return result;
        queue->submitted++;
        batch->shared_steps = NULL;
        if (debug_enabled(DEBUG_SYNC) && backend_queue_wait(queue, submission->serial, INT64_MAX) != VK_SUCCESS)
            return VK_ERROR_DEVICE_LOST;
    }
    while (batch->signals) {
        struct vk_signal *signal = batch->signals;
        batch->signals = signal->next;
        signal->queue = queue;
        signal->serial = queue->submitted;
        vk_sync_add_signal(signal);
    }
    return VK_SUCCESS;
}

/* Returns VK_NOT_READY if no batch can leave the queue. Once the device is lost, batches are only dropped. */
static VkResult release_first_batch(struct vk_queue *queue)
{
    struct vk_device *device = queue->device;
    struct vk_batch *batch = queue->first_held;
    struct vk_submission submission = {0};
    if (!batch || (!device->lost && !resolve_waits(queue, batch, submission.after)))
        return VK_NOT_READY;
    if (!device->lost) {
        VkResult result = find_early_wait(batch, &(const struct vk_shared_step *){NULL});
        if (result == VK_TIMEOUT)
            return start_watching(device) ?: VK_NOT_READY;
        VK_TRY(result ?: start_batch(queue, batch, &submission));
    }
    queue->first_held = batch->next;
    free_batch(batch);
    return VK_SUCCESS;
}

/* An application that hears of the loss may free all memory at once, so earlier work must end first. */
static void lose_device(struct vk_device *device, VkResult cause)
{
    vk_report_error(device->physical->instance, "the device is lost: a submission failed with %s",
                    vk_result_name(cause));
    for (uint32_t i = 0; i < device->queue_count; i++) {
        struct vk_queue *queue = device->queues[i];
        if (backend_queue_abandon)
            backend_queue_abandon(queue);
        vk_queue_wait(queue, queue->submitted, INT64_MAX);
    }
    device->lost = true;
}

VkResult vk_release_held_batches(struct vk_device *device)
{
    for (bool progress = true; progress;) {
        progress = false;
        for (uint32_t i = 0; i < device->queue_count; i++) {
            /* The call that made the batch cannot be taken back, so Vulkan allows no other answer to a failure. */
            VkResult result = release_first_batch(device->queues[i]);
            if (result < VK_SUCCESS)
                lose_device(device, result);
            progress |= result != VK_NOT_READY;
        }
    }
    pthread_cond_broadcast(&device->sync_changed);
    return device->lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

/* The batches of one call. They are all built before any is made, so running out of memory changes nothing. */
struct batch_list {
    struct vk_device *device;
    struct vk_batch *first, *last;
    bool out_of_memory;
};

static struct vk_batch *add_batch(struct batch_list *list, uint32_t wait_count, uint32_t command_buffer_count)
{
    size_t size = sizeof(struct vk_batch) + wait_count * sizeof(struct vk_wait);
    struct vk_batch *batch = calloc(1, size + command_buffer_count * sizeof(void *));
    if (!batch) {
        list->out_of_memory = true;
        return NULL;
    }
    batch->command_buffer_count = command_buffer_count;
    batch->command_buffers = (struct vk_command_buffer **)((char *)batch + size);
    *(list->first ? &list->last->next : &list->first) = batch;
    list->last = batch;
    return batch;
}

static void add_wait(struct batch_list *list, struct vk_sync *sync, uint64_t value)
{
    struct vk_batch *batch = list->last;
    if (vk_sync_shared(sync))
        list->out_of_memory |= !vk_shared_steps_add(&batch->shared_steps, sync, value, false);
    else
        batch->waits[batch->wait_count++] = (struct vk_wait){sync, value};
}

static void add_signal(struct batch_list *list, struct vk_sync *sync, uint64_t value)
{
    if (vk_sync_shared(sync)) {
        list->out_of_memory |= !vk_shared_steps_add(&list->last->shared_steps, sync, value, true);
        return;
    }
    struct vk_signal *signal = calloc(1, sizeof *signal);
    if (!signal) {
        list->out_of_memory = true;
        return;
    }
    *signal = (struct vk_signal){list->last->signals, sync, value};
    list->last->signals = signal;
}

static void add_fence(struct batch_list *list, VkFence fence)
{
    if (!fence || (!list->last && !add_batch(list, 0, 0)))
        return;
    list->last->fence = vk_sync_from_fence(fence);
    add_signal(list, vk_sync_from_fence(fence), 0);
}

/* Gives each use of a binary semaphore its value: a signal takes the next one, and a wait the latest. */
static void number_binary_semaphores(struct vk_batch *batch)
{
    for (uint32_t i = 0; i < batch->wait_count; i++) {
        if (!batch->waits[i].sync->is_timeline)
            batch->waits[i].value = batch->waits[i].sync->target;
    }
    for (struct vk_signal *signal = batch->signals; signal; signal = signal->next) {
        if (!signal->sync->is_timeline)
            signal->value = signal->sync == batch->fence ? signal->sync->target : ++signal->sync->target;
    }
}

static void take_back_numbers(const struct vk_batch *batch)
{
    for (const struct vk_signal *signal = batch->signals; signal; signal = signal->next)
        signal->sync->target -= !signal->sync->is_timeline && signal->sync != batch->fence;
}

/* Takes over the batches, unless the device has no memory to start the first: then nothing has changed. */
static VkResult enqueue(struct vk_queue *queue, struct batch_list *list)
{
    for (struct vk_batch *batch = list->first; batch; batch = batch->next)
        number_binary_semaphores(batch);
    bool was_empty = !queue->first_held;
    *(was_empty ? &queue->first_held : &queue->last_held->next) = list->first;
    queue->last_held = list->last;

    VkResult result = was_empty ? release_first_batch(queue) : VK_NOT_READY;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        for (const struct vk_batch *batch = list->first; batch; batch = batch->next)
            take_back_numbers(batch);
        queue->first_held = NULL;
        return result;
    }
    if (result < VK_SUCCESS)
        lose_device(queue->device, result);
    list->first = NULL;
    return vk_release_held_batches(queue->device);
}

static VkResult submit_batches(struct vk_queue *queue, struct batch_list *list)
{
    struct vk_device *device = queue->device;
    VkResult result = list->out_of_memory ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
    if (list->first && result == VK_SUCCESS) {
        pthread_mutex_lock(&device->sync_lock);
        result = enqueue(queue, list);
        pthread_mutex_unlock(&device->sync_lock);
    }
    for (struct vk_batch *batch = list->first, *next; batch; batch = next) {
        next = batch->next;
        vk_shared_steps_undo(batch->shared_steps);
        free_batch(batch);
    }
    return result;
}

VkResult vk_QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *submits, VkFence fence)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    struct batch_list list = {queue->device};
    for (const VkSubmitInfo2 *submit = submits; count--; submit++) {
        struct vk_batch *batch = add_batch(&list, submit->waitSemaphoreInfoCount, submit->commandBufferInfoCount);
        if (!batch)
            break;
        for (uint32_t i = 0; i < submit->waitSemaphoreInfoCount; i++) {
            const VkSemaphoreSubmitInfo *wait = &submit->pWaitSemaphoreInfos[i];
            add_wait(&list, vk_sync_from_semaphore(wait->semaphore), wait->value);
        }
        for (uint32_t i = 0; i < batch->command_buffer_count; i++)
            batch->command_buffers[i] = vk_command_buffer_from_handle(submit->pCommandBufferInfos[i].commandBuffer);
        for (uint32_t i = 0; i < submit->signalSemaphoreInfoCount; i++) {
            const VkSemaphoreSubmitInfo *signal = &submit->pSignalSemaphoreInfos[i];
            add_signal(&list, vk_sync_from_semaphore(signal->semaphore), signal->value);
        }
    }
    add_fence(&list, fence);
    return submit_batches(queue, &list);
}

static void add_submit(struct batch_list *list, const VkSubmitInfo *submit)
{
    struct vk_batch *batch = add_batch(list, submit->waitSemaphoreCount, submit->commandBufferCount);
    if (!batch)
        return;
    const VkTimelineSemaphoreSubmitInfo *values = vk_find_struct(submit->pNext, TIMELINE_SEMAPHORE_SUBMIT_INFO);
    for (uint32_t i = 0; i < submit->waitSemaphoreCount; i++) {
        struct vk_sync *sync = vk_sync_from_semaphore(submit->pWaitSemaphores[i]);
        add_wait(list, sync, sync->is_timeline ? values->pWaitSemaphoreValues[i] : 0);
    }
    for (uint32_t i = 0; i < batch->command_buffer_count; i++)
        batch->command_buffers[i] = vk_command_buffer_from_handle(submit->pCommandBuffers[i]);
    for (uint32_t i = 0; i < submit->signalSemaphoreCount; i++) {
        struct vk_sync *sync = vk_sync_from_semaphore(submit->pSignalSemaphores[i]);
        add_signal(list, sync, sync->is_timeline ? values->pSignalSemaphoreValues[i] : 0);
    }
}

VkResult vk_QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *submits, VkFence fence)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    struct batch_list list = {queue->device};
    for (uint32_t i = 0; i < count && !list.out_of_memory; i++)
        add_submit(&list, &submits[i]);
    add_fence(&list, fence);
    return submit_batches(queue, &list);
}

/* Returns the last serial. */
static uint64_t wait_until_none_is_held(struct vk_queue *queue)
{
    struct vk_device *device = queue->device;
    pthread_mutex_lock(&device->sync_lock);
    while (queue->first_held && !device->lost)
        vk_wait_for_change(device, INT64_MAX);
    if (device->lost)
        vk_release_held_batches(device);
    uint64_t serial = queue->submitted;
    pthread_mutex_unlock(&device->sync_lock);
    return serial;
}

VkResult vk_queue_submit_frames(struct vk_queue *queue, uint32_t wait_count, const VkSemaphore *waits,
                                const struct vk_frame *frames)
{
    struct batch_list list = {queue->device};
    bool is_displayed = false;
    for (const struct vk_frame *frame = frames; frame; frame = frame->next) {
        /* A queue runs in order, so only the first frame needs to wait. */
        add_submit(&list, &(VkSubmitInfo){.waitSemaphoreCount = frame == frames ? wait_count : 0,
                                          .pWaitSemaphores = waits,
                                          .commandBufferCount = frame->copy != NULL,
                                          .pCommandBuffers = &frame->copy});
        if (list.out_of_memory)
            break;
        list.last->displayed = frame->displayed;
        add_fence(&list, frame->fence);
        is_displayed |= frame->displayed != NULL;
    }
    VK_TRY(submit_batches(queue, &list));
    if (is_displayed)
        wait_until_none_is_held(queue);
    return queue->device->lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult vk_QueueWaitIdle(VkQueue handle)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    return vk_queue_wait(queue, wait_until_none_is_held(queue), INT64_MAX);
}

VkResult vk_DeviceWaitIdle(VkDevice handle)
{
    const struct vk_device *device = vk_device_from_handle(handle);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < device->queue_count && result == VK_SUCCESS; i++)
        result = vk_QueueWaitIdle(vk_queue_to_handle(device->queues[i]));
    return result;
}
