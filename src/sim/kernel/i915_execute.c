/* Submission to i915. A batch sees exactly the buffers that it lists, each at the address that it is pinned to. */
#include <stdlib.h>

#include "sim/kernel/i915.h"

/* A page directory entry holds only device or only system pages, so device memory takes whole ones. */
enum { DEVICE_ALIGNMENT = 2 << 20, BATCH_ALIGNMENT = 8, BANNING_HANGS = 3 };

enum {
    MODELLED_FLAGS = I915_EXEC_RING_MASK | I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT | I915_EXEC_BATCH_FIRST |
                     I915_EXEC_FENCE_ARRAY | I915_EXEC_USE_EXTENSIONS
};

struct submission {
    struct sim_job job;
    struct i915_context *context;
    struct sim_intel_state *state;
    struct sim_vm vm;
    uint64_t batch;
};

struct fence_list {
    const struct drm_i915_gem_exec_fence *fences;
    const uint64_t *points; /* NULL for binary sync objects */
    uint64_t count;
};

static struct sim_ring render_ring;

static int check_object(const struct drm_i915_gem_exec_object2 *object, const struct sim_buffer *buffer,
                        const struct i915_context *context)
{
    uint64_t alignment = MAX(object->alignment, buffer->placement & I915_IN_DEVICE ? DEVICE_ALIGNMENT : SIM_PAGE_SIZE);
    uint64_t end = (object->offset & SIM_ADDRESS_MASK) + buffer->size;
    const char *fault = NULL;
    if (object->relocation_count)
        fault = "has relocations, which DG2 lacks";
    else if (object->flags & (__EXEC_OBJECT_UNKNOWN_FLAGS | EXEC_OBJECT_NEEDS_GTT))
        fault = "has flags that are not allowed";
    else if (!(object->flags & EXEC_OBJECT_PINNED))
        fault = "is not pinned, so its address is unknown";
    else if (object->flags & EXEC_OBJECT_CAPTURE && context->recoverable)
        fault = "is to be captured, which needs a context that is not recoverable";
    else if ((int64_t)object->offset != sign_extend(object->offset, 48))
        fault = "has an address that is not canonical";
    else if ((object->alignment && !is_power_of_two(object->alignment)) || object->offset % alignment)
        fault = "is misaligned";
    else if (end > (object->flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS ? SIM_ADDRESS_MASK + 1 : BIT64(32)))
        fault = "ends beyond the addresses that its flags allow";
    return fault ? sim_refuse(EINVAL, "buffer %u at 0x%llx %s", object->handle, object->offset, fault) : 0;
}

static int check_padding(const struct sim_vm *vm)
{
    for (const struct sim_mapping *next = vm->mappings + 1; next < vm->mappings + vm->count; next++)
        if (next[-1].buffer->placement & I915_IN_DEVICE &&
            next->address < align_up(next[-1].address + next[-1].size, DEVICE_ALIGNMENT))
            return sim_refuse(ENOSPC, "a buffer shares a 2 MiB block of addresses with device memory");
    return 0;
}

static int map_objects(struct sim_file *file, const struct drm_i915_gem_execbuffer2 *args,
                       struct submission *submission)
{
    static uint64_t stamp;
    const struct drm_i915_gem_exec_object2 *objects = sim_user_pointer(args->buffers_ptr);
    stamp++;
    for (const struct drm_i915_gem_exec_object2 *object = objects; object < objects + args->buffer_count; object++) {
        struct sim_buffer *buffer = sim_buffer_find(file, object->handle);
        if (!buffer)
            return sim_refuse(ENOENT, "buffer %u does not exist", object->handle);
        if (buffer->stamp == stamp)
            return sim_refuse(EINVAL, "buffer %u is listed twice", object->handle);
        buffer->stamp = stamp;
        struct sim_mapping mapping = {object->offset, buffer->size, buffer, 0, SIM_READ | SIM_WRITE | SIM_EXECUTE};
        int error = check_object(object, buffer, submission->context);
        if (!error)
            error = sim_vm_map(&submission->vm, mapping);
        if (!error && !(object->flags & EXEC_OBJECT_ASYNC))
            error =
                sim_job_depend(&submission->job, sim_buffer_fence_before(buffer, object->flags & EXEC_OBJECT_WRITE));
        if (error)
            return error;
    }
    const struct drm_i915_gem_exec_object2 *batch =
        &objects[args->flags & I915_EXEC_BATCH_FIRST ? 0 : args->buffer_count - 1];
    uint64_t size = sim_buffer_find(file, batch->handle)->size;
    if (batch->flags & EXEC_OBJECT_WRITE)
        return sim_refuse(EINVAL, "the batch buffer is marked as written");
    if (args->batch_start_offset >= size || args->batch_len > size - args->batch_start_offset)
        return sim_refuse(EINVAL, "the batch leaves its buffer");
    submission->batch = (batch->offset & SIM_ADDRESS_MASK) + args->batch_start_offset;
    return check_padding(&submission->vm);
}

static int read_timeline_fences(void *data, const struct i915_user_extension *extension)
{
    struct fence_list *list = data;
    const struct drm_i915_gem_execbuffer_ext_timeline_fences *link = (const void *)extension;
    if (extension->name != DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES || list->count)
        return sim_refuse(EINVAL, "only one extension, with timeline fences, is modelled");
    *list =
        (struct fence_list){sim_user_pointer(link->handles_ptr), sim_user_pointer(link->values_ptr), link->fence_count};
    return list->count && !list->points ? -EFAULT : 0;
}

static int find_fences(const struct drm_i915_gem_execbuffer2 *args, struct fence_list *list)
{
    if (args->flags & I915_EXEC_USE_EXTENSIONS) {
        if (args->flags & I915_EXEC_FENCE_ARRAY || args->num_cliprects)
            return sim_refuse(EINVAL, "extensions and an array of fences exclude each other");
        return i915_walk_extensions(args->cliprects_ptr, read_timeline_fences, list);
    }
    if (!(args->flags & I915_EXEC_FENCE_ARRAY) && (args->num_cliprects || args->cliprects_ptr))
        return sim_refuse(EINVAL, "clip rectangles are given");
    *list = (struct fence_list){sim_user_pointer(args->cliprects_ptr), NULL, args->num_cliprects};
    return 0;
}

static int await_fence(struct sim_file *file, struct drm_i915_gem_exec_fence entry, uint64_t point, struct sim_job *job)
{
    bool signals = entry.flags & I915_EXEC_FENCE_SIGNAL, waits = entry.flags & I915_EXEC_FENCE_WAIT;
    if (entry.flags & __I915_EXEC_FENCE_UNKNOWN_FLAGS || (point && signals && waits))
        return sim_refuse(EINVAL, "sync object %u has flags 0x%x", entry.handle, entry.flags);
    if (!sim_syncobj_exists(file, entry.handle))
        return sim_refuse(ENOENT, "sync object %u does not exist", entry.handle);
    if (!waits)
        return 0;
    struct sim_fence *fence;
    int error = sim_syncobj_get_fence(file, entry.handle, point, false, &fence);
    if (error)
        return signals ? 0 : error;
    error = sim_job_depend(job, fence);
    sim_fence_unref(fence);
    return error;
}

static int find_state(const struct drm_i915_gem_execbuffer2 *args, struct submission *submission)
{
    struct i915_context *context = submission->context;
    unsigned engine = args->flags & I915_EXEC_RING_MASK;
    if (context->has_engine_map && engine >= context->engine_count)
        return sim_refuse(EINVAL, "the context has no engine %u", engine);
    if (context->has_engine_map ? context->engine_classes[engine] != I915_ENGINE_CLASS_RENDER
                                : engine > I915_EXEC_RENDER)
        return sim_refuse(EINVAL, "only the render engine is modelled");
    if (!context->has_engine_map)
        engine = 0;
    if (!context->states[engine])
        context->states[engine] = calloc(1, sizeof(struct sim_intel_state));
    submission->state = context->states[engine];
    return submission->state ? 0 : -ENOMEM;
}

static int cancel_if_banned(struct sim_job *job)
{
    return CONTAINER_OF(job, struct submission, job)->context->banned ? -EIO : 0;
}

static void run(struct sim_job *job)
{
    struct submission *submission = CONTAINER_OF(job, struct submission, job);
    sim_intel_run_batch(submission->state, &submission->vm, submission->batch);
}

static void finish(struct sim_job *job, int error)
{
    struct submission *submission = CONTAINER_OF(job, struct submission, job);
    struct i915_context *context = submission->context;
    if (submission->state)
        sim_intel_end_batch(submission->state);
    if (error == -ETIME) {
        context->hangs++;
        context->banned = !context->recoverable || context->hangs >= BANNING_HANGS;
        sim_intel_reset_state(submission->state);
    }
    sim_vm_finish(&submission->vm);
    i915_context_unref(context);
    free(submission);
}

static int queue(struct sim_file *file, const struct drm_i915_gem_execbuffer2 *args, const struct fence_list *list,
                 struct submission *submission)
{
    int error = map_objects(file, args, submission);
    for (uint64_t i = 0; i < list->count && !error; i++)
        error = await_fence(file, list->fences[i], list->points ? list->points[i] : 0, &submission->job);
    if (!error)
        error = find_state(args, submission);
    if (!error)
        error = sim_ring_submit(&render_ring, &submission->job);
    if (error) {
        sim_fence_unref(submission->job.dependency);
        submission->state = NULL; /* another job may be using it */
        finish(&submission->job, 0);
    }
    return error;
}

int i915_execute(struct sim_file *file, void *argument)
{
    const struct drm_i915_gem_execbuffer2 *args = argument;
    if (args->flags & ~(uint64_t)MODELLED_FLAGS)
        return sim_refuse(EINVAL, "submission flags 0x%llx are not modelled", args->flags & ~(uint64_t)MODELLED_FLAGS);
    if (!args->buffer_count || args->DR1 || args->DR4 || (args->batch_start_offset | args->batch_len) % BATCH_ALIGNMENT)
        return sim_refuse(EINVAL, "a submission has no buffers, a misaligned batch or a drawing rectangle");
    struct fence_list list = {0};
    int error = find_fences(args, &list);
    if (error)
        return error;
    if (!args->buffers_ptr || (list.count && !list.fences))
        return -EFAULT;
    struct i915_context *context = i915_find_context(file, args->rsvd1 & I915_EXEC_CONTEXT_ID_MASK);
    if (!context || context->banned)
        return context ? -EIO : -ENOENT;

    struct submission *submission = malloc(sizeof *submission);
    if (!submission)
        return -ENOMEM;
    *submission = (struct submission){.job = {cancel_if_banned, run, finish}, .context = context};
    context->references++;
    error = queue(file, args, &list, submission);
    if (error)
        return error;

    struct sim_fence *done = submission->job.done;
    const struct drm_i915_gem_exec_object2 *objects = sim_user_pointer(args->buffers_ptr);
    for (uint32_t i = 0; i < args->buffer_count && !error; i++)
        error =
            sim_buffer_add_use(sim_buffer_find(file, objects[i].handle), done, objects[i].flags & EXEC_OBJECT_WRITE);
    for (uint64_t i = 0; i < list.count && !error; i++)
        if (list.fences[i].flags & I915_EXEC_FENCE_SIGNAL)
            error = sim_syncobj_set_fence(file, list.fences[i].handle, list.points ? list.points[i] : 0, done);
    return error;
}
