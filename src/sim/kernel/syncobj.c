/* DRM sync objects, binary and timeline, with the checks of the kernel's drm_syncobj.c. */
#include <stdlib.h>

#include "sim/kernel/export.h"
#include "sim/kernel/sync.h"

#define SUBMIT_TIMEOUT INT64_C(5000000000)

/* A point's fence covers all earlier points. A binary object has at most one point, numbered 0. */
struct point {
    uint64_t value;
    struct sim_fence *fence;
    struct point *earlier;
};

struct syncobj {
    uint32_t references;
    struct point *latest;
};

static void free_points(struct point **link)
{
    for (struct point *point; (point = *link); free(point)) {
        *link = point->earlier;
        sim_fence_unref(point->fence);
    }
}

void sim_syncobj_unref(void *object)
{
    struct syncobj *syncobj = object;
    if (syncobj && --syncobj->references == 0) {
        free_points(&syncobj->latest);
        free(syncobj);
    }
}

static struct syncobj *find(const struct sim_file *file, uint32_t handle)
{
    return sim_handles_find(&file->syncobjs, handle);
}

bool sim_syncobj_exists(const struct sim_file *file, uint32_t handle)
{
    return find(file, handle);
}

/* The fence that `value` waits for, or NULL if nothing has been submitted for it. */
static struct sim_fence *fence_of(const struct syncobj *syncobj, uint64_t value)
{
    const struct point *point = syncobj->latest;
    if (!point || point->value < value)
        return NULL;
    while (value && point->earlier && point->earlier->value >= value)
        point = point->earlier;
    return point->fence;
}

static struct point *latest_signalled(const struct syncobj *syncobj)
{
    struct point *point = syncobj->latest;
    while (point && !point->fence->signalled)
        point = point->earlier;
    return point;
}

int sim_syncobj_set_fence(struct sim_file *file, uint32_t handle, uint64_t point, struct sim_fence *fence)
{
    struct syncobj *syncobj = find(file, handle);
    if (!syncobj)
        return -ENOENT;
    struct point *earlier = point ? syncobj->latest : NULL, *added = malloc(sizeof *added);
    if (!added || !(added->fence = sim_fence_merge(earlier ? earlier->fence : NULL, fence))) {
        free(added);
        return -ENOMEM;
    }
    if (!point)
        free_points(&syncobj->latest);
    added->value = earlier ? MAX(point, earlier->value) : point;
    added->earlier = earlier;
    syncobj->latest = added;
    struct point *reached = latest_signalled(syncobj);
    if (reached)
        free_points(&reached->earlier);
    sim_wake();
    return 0;
}

int sim_syncobj_get_fence(struct sim_file *file, uint32_t handle, uint64_t point, bool wait_for_submit,
                          struct sim_fence **fence)
{
    int64_t deadline = sim_now() + SUBMIT_TIMEOUT;
    do {
        const struct syncobj *syncobj = find(file, handle);
        if (!syncobj)
            return -ENOENT;
        if ((*fence = sim_fence_ref(fence_of(syncobj, point))))
            return 0;
    } while (wait_for_submit && sim_sleep_until(deadline));
    return wait_for_submit ? -ETIME : -EINVAL;
}

static int signal_point(struct sim_file *file, uint32_t handle, uint64_t point)
{
    static struct sim_fence signalled = {.references = 1, .signalled = true};
    return sim_syncobj_set_fence(file, handle, point, &signalled);
}

static int check_handles(const struct sim_file *file, uint64_t pointer, uint32_t count)
{
    const uint32_t *handles = sim_user_pointer(pointer);
    if (count == 0)
        return sim_refuse(EINVAL, "the list of sync objects is empty");
    for (uint32_t i = 0; i < count; i++)
        if (!find(file, handles[i]))
            return sim_refuse(ENOENT, "sync object %u does not exist", handles[i]);
    return 0;
}

static int create(struct sim_file *file, void *argument)
{
    struct drm_syncobj_create *args = argument;
    if (args->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
        return sim_refuse(EINVAL, "unknown sync object flags 0x%x", args->flags);
    struct syncobj *syncobj = calloc(1, sizeof *syncobj);
    if (!syncobj || sim_handles_add(&file->syncobjs, syncobj, &args->handle)) {
        free(syncobj);
        return -ENOMEM;
    }
    syncobj->references = 1;
    int error = args->flags ? signal_point(file, args->handle, 0) : 0;
    if (error)
        sim_syncobj_unref(sim_handles_remove(&file->syncobjs, args->handle));
    return error;
}

static int destroy(struct sim_file *file, void *argument)
{
    const struct drm_syncobj_destroy *args = argument;
    if (args->pad || !find(file, args->handle))
        return sim_refuse(EINVAL, "sync object %u does not exist, or the padding is not zero", args->handle);
    sim_syncobj_unref(sim_handles_remove(&file->syncobjs, args->handle));
    sim_exports_collect();
    return 0;
}

static int reset(struct sim_file *file, void *argument)
{
    const struct drm_syncobj_array *args = argument;
    const uint32_t *handles = sim_user_pointer(args->handles);
    int error = args->pad ? -EINVAL : check_handles(file, args->handles, args->count_handles);
    for (uint32_t i = 0; i < args->count_handles && !error; i++)
        free_points(&find(file, handles[i])->latest);
    return error;
}

static int signal_timeline(struct sim_file *file, void *argument)
{
    const struct drm_syncobj_timeline_array *args = argument;
    const uint32_t *handles = sim_user_pointer(args->handles);
    const uint64_t *points = sim_user_pointer(args->points);
    int error = args->flags ? -EINVAL : check_handles(file, args->handles, args->count_handles);
    for (uint32_t i = 0; i < args->count_handles && !error; i++)
        error = signal_point(file, handles[i], points ? points[i] : 0);
    return error;
}

static int signal_binary(struct sim_file *file, void *argument)
{
    const struct drm_syncobj_array *args = argument;
    struct drm_syncobj_timeline_array timeline = {
        .handles = args->handles, .count_handles = args->count_handles, .flags = args->pad};
    return signal_timeline(file, &timeline);
}

static int query(struct sim_file *file, void *argument)
{
    const struct drm_syncobj_timeline_array *args = argument;
    const uint32_t *handles = sim_user_pointer(args->handles);
    uint64_t *points = sim_user_pointer(args->points);
    if (args->flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED)
        return sim_refuse(EINVAL, "unknown sync object query flags 0x%x", args->flags);
    int error = check_handles(file, args->handles, args->count_handles);
    for (uint32_t i = 0; i < args->count_handles && !error; i++) {
        const struct syncobj *syncobj = find(file, handles[i]);
        const struct point *point = args->flags ? syncobj->latest : latest_signalled(syncobj);
        points[i] = point ? point->value : 0;
    }
    return error;
}

static int transfer(struct sim_file *file, void *argument)
{
    const struct drm_syncobj_transfer *args = argument;
    if (args->pad || args->flags & ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT)
        return sim_refuse(EINVAL, "unknown sync object transfer flags 0x%x", args->flags);
    struct sim_fence *fence = NULL;
    int error = sim_syncobj_get_fence(file, args->src_handle, args->src_point, args->flags, &fence);
    if (!error)
        error = sim_syncobj_set_fence(file, args->dst_handle, args->dst_point, fence);
    sim_fence_unref(fence);
    return error;
}

static int export_object(const struct sim_file *file, struct drm_syncobj_handle *args)
{
    struct syncobj *syncobj = find(file, args->handle);
    if (!syncobj)
        return sim_refuse(EINVAL, "sync object %u does not exist", args->handle);
    args->fd = sim_export_create(syncobj, sim_syncobj_unref, 0, true);
    syncobj->references += args->fd >= 0;
    return MIN(args->fd, 0);
}

static int import_object(struct sim_file *file, struct drm_syncobj_handle *args)
{
    struct syncobj *syncobj = sim_export_find(args->fd, sim_syncobj_unref);
    if (!syncobj)
        return sim_refuse(EINVAL, "descriptor %d is no sync object of this process", args->fd);
    int error = sim_handles_add(&file->syncobjs, syncobj, &args->handle);
    syncobj->references += !error;
    return error;
}

static int handle_to_descriptor(struct sim_file *file, void *argument)
{
    struct drm_syncobj_handle *args = argument;
    if (args->pad || args->flags & ~DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE)
        return sim_refuse(EINVAL, "unknown sync object export flags 0x%x", args->flags);
    if (!args->flags)
        return export_object(file, args);
    struct sim_fence *fence = NULL;
    int error = sim_syncobj_get_fence(file, args->handle, 0, false, &fence);
    if (error)
        return error;
    args->fd = sim_sync_file_create(fence);
    sim_fence_unref(fence);
    return MIN(args->fd, 0);
}

static int descriptor_to_handle(struct sim_file *file, void *argument)
{
    struct drm_syncobj_handle *args = argument;
    if (args->pad || args->flags & ~DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE)
        return sim_refuse(EINVAL, "unknown sync object import flags 0x%x", args->flags);
    if (!args->flags)
        return import_object(file, args);
    struct sim_fence *fence = NULL;
    int error = sim_sync_file_get_fence(args->fd, &fence);
    if (!error)
        error = sim_syncobj_set_fence(file, args->handle, 0, fence);
    sim_fence_unref(fence);
    return error;
}

/* A wait keeps the first fence that it sees in each object, whatever becomes of the object later. */
struct waiter {
    struct syncobj *syncobj;
    struct sim_fence *fence;
};

static int wait_for_waiters(struct drm_syncobj_timeline_wait *args, struct waiter *waiters)
{
    const uint64_t *points = sim_user_pointer(args->points);
    const bool only_available = args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;
    const uint32_t needed = args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? args->count_handles : 1;
    do {
        uint32_t ready = 0;
        for (uint32_t i = 0; i < args->count_handles; i++) {
            struct waiter *waiter = &waiters[i];
            if (!waiter->fence)
                waiter->fence = sim_fence_ref(fence_of(waiter->syncobj, points ? points[i] : 0));
            if (!waiter->fence && !only_available && !(args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
                return -EINVAL;
            if (waiter->fence && (only_available || waiter->fence->signalled) && ready++ == 0)
                args->first_signaled = i;
        }
        if (ready >= needed)
            return 0;
    } while (sim_sleep_until(args->timeout_nsec));
    return -ETIME;
}

static int wait_timeline(struct sim_file *file, void *argument)
{
    struct drm_syncobj_timeline_wait *args = argument;
    const uint32_t *handles = sim_user_pointer(args->handles);
    if (args->flags & ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                        DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE))
        return sim_refuse(EINVAL, "unknown sync object wait flags 0x%x", args->flags);
    int error = check_handles(file, args->handles, args->count_handles);
    if (error)
        return error;
    struct waiter *waiters = calloc(args->count_handles, sizeof *waiters);
    if (!waiters)
        return -ENOMEM;
    for (uint32_t i = 0; i < args->count_handles; i++) {
        waiters[i].syncobj = find(file, handles[i]);
        waiters[i].syncobj->references++;
    }
    error = wait_for_waiters(args, waiters);
    for (uint32_t i = 0; i < args->count_handles; i++) {
        sim_fence_unref(waiters[i].fence);
        sim_syncobj_unref(waiters[i].syncobj);
    }
    free(waiters);
    return error;
}

static int wait_binary(struct sim_file *file, void *argument)
{
    struct drm_syncobj_wait *args = argument;
    if (args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE)
        return sim_refuse(EINVAL, "WAIT_AVAILABLE needs the timeline wait");
    struct drm_syncobj_timeline_wait timeline = {.handles = args->handles,
                                                 .timeout_nsec = args->timeout_nsec,
                                                 .count_handles = args->count_handles,
                                                 .flags = args->flags};
    int error = wait_timeline(file, &timeline);
    args->first_signaled = timeline.first_signaled;
    return error;
}

const struct sim_ioctl sim_syncobj_ioctls[] = {
    {DRM_IOCTL_SYNCOBJ_CREATE, create},
    {DRM_IOCTL_SYNCOBJ_DESTROY, destroy},
    {DRM_IOCTL_SYNCOBJ_RESET, reset},
    {DRM_IOCTL_SYNCOBJ_SIGNAL, signal_binary},
    {DRM_IOCTL_SYNCOBJ_WAIT, wait_binary},
    {DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, signal_timeline},
    {DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, wait_timeline},
    {DRM_IOCTL_SYNCOBJ_QUERY, query},
    {DRM_IOCTL_SYNCOBJ_TRANSFER, transfer},
    {DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, handle_to_descriptor},
    {DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, descriptor_to_handle},
    {0},
};
