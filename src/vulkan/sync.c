/* Fences and semaphores, as the host sees them. */
#include "vulkan/sync.h"

#include <signal.h>
#include <stdlib.h>

/* A wait for any of several things that no one call can wait for looks at all of them this often. */
enum { WAIT_SLICE = 500000 };

bool vk_wait_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
    struct timespec until = clock_timespec(deadline);
    return deadline && pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until) == 0;
}

VkResult vk_start_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

VkResult vk_device_note_result(struct vk_device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        device->lost = true;
    return result;
}

VkResult vk_queue_wait(struct vk_queue *queue, uint64_t serial, uint64_t deadline)
{
    if (queue->device->lost)
        return VK_ERROR_DEVICE_LOST;
    uint64_t known = queue->completed;
    if (serial <= known)
        return VK_SUCCESS;
    VkResult result = vk_device_note_result(queue->device, backend_queue_wait(queue, serial, deadline));
    while (result == VK_SUCCESS && known < serial && !atomic_compare_exchange_weak(&queue->completed, &known, serial))
        continue;
    return result;
}

static void drop_first_signal(struct vk_sync *sync)
{
    struct vk_signal *signal = sync->first;
    sync->first = signal->next;
    free(signal);
}

/* Advances `reached` past the signals that are complete. Only with `poll` does it ask the device. */
static void collect_signals(struct vk_sync *sync, bool poll)
{
    for (const struct vk_signal *signal; (signal = sync->first);) {
        if (signal->serial > signal->queue->completed &&
            (!poll || vk_queue_wait(signal->queue, signal->serial, 0) != VK_SUCCESS))
            break;
        sync->reached = MAX(sync->reached, signal->value);
        drop_first_signal(sync);
    }
}

void vk_sync_add_signal(struct vk_signal *signal)
{
    /* An application may never wait for a timeline on the host, and its list must stay short. */
    struct vk_sync *sync = signal->sync;
    collect_signals(sync, sync->first && sync->first->next && sync->first->next->next);
    signal->next = NULL;
    *(sync->first ? &sync->last->next : &sync->first) = signal;
    sync->last = signal;
}

const struct vk_signal *vk_sync_find_signal(const struct vk_sync *sync, uint64_t value)
{
    const struct vk_signal *signal = sync->first;
    while (signal && signal->value < value)
        signal = signal->next;
    return signal;
}

/* Fences and semaphores have handles of the same kind. `values` is NULL for fences. */
struct wait_list {
    struct vk_sync *const *syncs;
    const uint64_t *values;
    uint32_t count;
};

struct wait_plan {
    bool done;
    struct vk_queue *queue; /* with `serial`, a submission that would end the wait; NULL if there is none yet */
    uint64_t serial;
    bool other_ways;                  /* something else may end it sooner */
    struct vk_shared_payload *shared; /* with `shared_value`, a payload that would end it */
    uint64_t shared_value;
};

static VkResult wait_for_payload(const struct wait_plan *plan, uint64_t deadline)
{
    return vk_device_note_result(plan->shared->device,
                                 backend_payload_wait(plan->shared, plan->shared_value, deadline));
}

static struct wait_plan plan_wait(struct wait_list list, bool poll)
{
    struct wait_plan plan = {0};
    for (uint32_t i = 0; i < list.count && !plan.done; i++) {
        struct vk_sync *sync = list.syncs[i];
        uint64_t value = list.values ? list.values[i] : sync->target;
        collect_signals(sync, poll);
        const struct vk_signal *signal = vk_sync_find_signal(sync, value);
        if (vk_sync_shared(sync)) {
            plan.shared = vk_sync_shared(sync);
            plan.shared_value = list.values ? value : 1;
            plan.other_ways |= list.count > 1;
            plan.done = poll && wait_for_payload(&plan, 0) == VK_SUCCESS;
        } else if (sync->reached >= value || (signal && signal->serial <= signal->queue->completed)) {
            plan.done = true;
        } else if (!signal || (plan.queue && plan.queue != signal->queue)) {
            plan.other_ways = true;
        } else {
            plan.serial = plan.queue ? MIN(plan.serial, signal->serial) : signal->serial;
            plan.queue = signal->queue;
            plan.other_ways |= signal->value > value; /* the host may signal a lower value first */
        }
    }
    return plan;
}

/* Only a wait for a queue finds that the kernel has killed its work. Returns whether any is still running. */
static bool poll_queues(struct vk_device *device)
{
    bool is_busy = false;
    for (uint32_t i = 0; i < device->queue_count; i++)
        is_busy |= vk_queue_wait(device->queues[i], device->queues[i]->submitted, 0) != VK_SUCCESS;
    return is_busy;
}

bool vk_wait_for_change(struct vk_device *device, uint64_t deadline)
{
    const uint64_t until = poll_queues(device) ? MIN(deadline, clock_deadline(VK_SHARED_WAIT_SLICE)) : deadline;
    return device->lost || vk_wait_condition(&device->sync_changed, &device->sync_lock, until) || until < deadline;
}

/* Drops the lock while it waits. Gives VK_NOT_READY if the list needs another look. */
static VkResult follow_plan(struct vk_device *device, const struct wait_plan *plan, uint64_t deadline)
{
    if (!plan->queue && !plan->shared)
        return vk_wait_for_change(device, deadline) ? VK_NOT_READY : VK_TIMEOUT;
    uint64_t slice = plan->other_ways ? WAIT_SLICE : plan->queue ? UINT64_MAX : VK_SHARED_WAIT_SLICE;
    uint64_t until = MIN(deadline, clock_deadline(slice));
    struct vk_shared_payload *kept = plan->shared ? vk_shared_payload_retain(plan->shared) : NULL;
    pthread_mutex_unlock(&device->sync_lock);
    VkResult result = plan->queue ? vk_queue_wait(plan->queue, plan->serial, until) : wait_for_payload(plan, until);
    vk_shared_payload_release(kept);
    pthread_mutex_lock(&device->sync_lock);
    if (result == VK_TIMEOUT && !plan->queue)
        poll_queues(device);
    return result == VK_TIMEOUT && until < deadline ? VK_NOT_READY : result;
}

static VkResult wait_for_any(struct vk_device *device, struct wait_list list, uint64_t deadline)
{
    VkResult result = VK_NOT_READY;
    pthread_mutex_lock(&device->sync_lock);
    while (result == VK_NOT_READY && !device->lost) {
        struct wait_plan plan = plan_wait(list, list.count > 1);
        result = plan.done ? VK_SUCCESS : follow_plan(device, &plan, deadline);
    }
    if (device->lost)
        result = VK_ERROR_DEVICE_LOST;
    if (result == VK_ERROR_DEVICE_LOST)
        pthread_cond_broadcast(&device->sync_changed);
    pthread_mutex_unlock(&device->sync_lock);
    return result;
}

static VkResult wait_for(VkDevice handle, struct wait_list list, bool all, uint64_t timeout)
{
    struct vk_device *device = vk_device_from_handle(handle);
    uint64_t deadline = clock_deadline(timeout);
    if (!all)
        return wait_for_any(device, list, deadline);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < list.count && result == VK_SUCCESS; i++)
        result =
            wait_for_any(device, (struct wait_list){list.syncs + i, list.values ? list.values + i : NULL, 1}, deadline);
    return result;
}

static void destroy_sync(VkDevice handle, struct vk_sync *sync, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(handle);
    if (!sync)
        return;
    pthread_mutex_lock(&device->sync_lock);
    while (sync->first)
        drop_first_signal(sync);
    pthread_mutex_unlock(&device->sync_lock);
    vk_shared_payload_release(sync->shared);
    vk_shared_payload_release(sync->temporary);
    vk_object_destroy(device, allocator, sync);
}

VkResult vk_CreateFence(VkDevice device, const VkFenceCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkFence *handle)
{
    struct vk_sync *fence = vk_object_create(vk_device_from_handle(device), allocator, sizeof *fence);
    if (!fence)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    fence->target = info->flags & VK_FENCE_CREATE_SIGNALED_BIT ? 0 : 1;
    const VkExportFenceCreateInfo *export = vk_find_struct(info->pNext, EXPORT_FENCE_CREATE_INFO);
    VkResult result = VK_SUCCESS;
    if (export && export->handleTypes)
        result = vk_sync_share(vk_device_from_handle(device), fence, !fence->target);
    if (result == VK_SUCCESS)
        *handle = (VkFence)fence;
    else
        destroy_sync(device, fence, allocator);
    return result;
}

void vk_DestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator)
{
    destroy_sync(device, vk_sync_from_fence(fence), allocator);
}

VkResult vk_ResetFences(VkDevice handle, uint32_t count, const VkFence *fences)
{
    struct vk_device *device = vk_device_from_handle(handle);
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&device->sync_lock);
    for (uint32_t i = 0; i < count; i++) {
        /* A fence that was never submitted keeps its value, which another thread may be waiting for. */
        struct vk_sync *fence = vk_sync_from_fence(fences[i]);
        fence->target = MAX(fence->reached, fence->first ? fence->last->value : 0) + 1;
        vk_sync_end_import(fence);
        if (fence->shared && backend_payload_write(fence->shared, 0) != VK_SUCCESS)
            result = VK_ERROR_OUT_OF_DEVICE_MEMORY; /* the only error that this call has */
    }
    pthread_mutex_unlock(&device->sync_lock);
    return result;
}

VkResult vk_WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout)
{
    return wait_for(device, (struct wait_list){(struct vk_sync *const *)fences, NULL, count}, all, timeout);
}

VkResult vk_GetFenceStatus(VkDevice device, VkFence fence)
{
    struct vk_sync *sync = vk_sync_from_fence(fence);
    VkResult result = wait_for(device, (struct wait_list){&sync, NULL, 1}, true, 0);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

VkResult vk_CreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo *info, const VkAllocationCallbacks *allocator,
                            VkSemaphore *handle)
{
    struct vk_sync *semaphore = vk_object_create(vk_device_from_handle(device), allocator, sizeof *semaphore);
    if (!semaphore)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkSemaphoreTypeCreateInfo *type = vk_find_struct(info->pNext, SEMAPHORE_TYPE_CREATE_INFO);
    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
        semaphore->is_timeline = true;
        semaphore->reached = type->initialValue;
    }
    const VkExportSemaphoreCreateInfo *export = vk_find_struct(info->pNext, EXPORT_SEMAPHORE_CREATE_INFO);
    VkResult result = VK_SUCCESS;
    if (export && export->handleTypes)
        result = vk_sync_share(vk_device_from_handle(device), semaphore, semaphore->reached);
    if (result == VK_SUCCESS)
        *handle = (VkSemaphore)semaphore;
    else
        destroy_sync(device, semaphore, allocator);
    return result;
}

void vk_DestroySemaphore(VkDevice device, VkSemaphore semaphore, const VkAllocationCallbacks *allocator)
{
    destroy_sync(device, vk_sync_from_semaphore(semaphore), allocator);
}

VkResult vk_GetSemaphoreCounterValue(VkDevice device_handle, VkSemaphore handle, uint64_t *value)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_sync *semaphore = vk_sync_from_semaphore(handle);
    pthread_mutex_lock(&device->sync_lock);
    collect_signals(semaphore, true);
    *value = semaphore->reached;
    const struct vk_shared_payload *shared = vk_sync_shared(semaphore);
    VkResult result = shared ? vk_device_note_result(device, backend_payload_read(shared, value)) : VK_SUCCESS;
    pthread_mutex_unlock(&device->sync_lock);
    return device->lost ? VK_ERROR_DEVICE_LOST : result;
}

VkResult vk_WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
    struct wait_list list = {(struct vk_sync *const *)info->pSemaphores, info->pValues, info->semaphoreCount};
    return wait_for(device, list, !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT), timeout);
}

VkResult vk_SignalSemaphore(VkDevice handle, const VkSemaphoreSignalInfo *info)
{
    struct vk_device *device = vk_device_from_handle(handle);
    struct vk_sync *semaphore = vk_sync_from_semaphore(info->semaphore);
    pthread_mutex_lock(&device->sync_lock);
    VkResult result = VK_SUCCESS;
    if (vk_sync_shared(semaphore))
        result = backend_payload_write(vk_sync_shared(semaphore), info->value);
    else
        semaphore->reached = info->value;
    if (result == VK_SUCCESS)
        result = vk_release_held_batches(device);
    pthread_mutex_unlock(&device->sync_lock);
    return result;
}

/* The next two accept NULL. */

static VkResult write_if_shared(const struct vk_sync *sync, uint64_t value)
{
    return sync && vk_sync_shared(sync) ? backend_payload_write(vk_sync_shared(sync), value) : VK_SUCCESS;
}

/* `step` takes a binary semaphore on to its next value. */
static void signal_unless_shared(struct vk_sync *sync, uint64_t step)
{
    if (sync && !vk_sync_shared(sync))
        sync->reached = sync->target += step;
}

VkResult vk_signal_now(struct vk_device *device, VkSemaphore semaphore_handle, VkFence fence_handle)
{
    struct vk_sync *semaphore = vk_sync_from_semaphore(semaphore_handle), *fence = vk_sync_from_fence(fence_handle);
    pthread_mutex_lock(&device->sync_lock);
    VkResult result = write_if_shared(semaphore, 1);
    if (result == VK_SUCCESS && (result = write_if_shared(fence, 1)) != VK_SUCCESS)
        write_if_shared(semaphore, 0);
    if (result == VK_SUCCESS) {
        signal_unless_shared(semaphore, 1);
        signal_unless_shared(fence, 0);
    }
    pthread_cond_broadcast(&device->sync_changed);
    pthread_mutex_unlock(&device->sync_lock);
    return result;
}
