/* amdgpu's contexts and command submission. */
#include <stdlib.h>

#include "amd/hw/packets.h"
#include "sim/amd/gpu.h"
#include "sim/kernel/amdgpu.h"

enum { RING_COUNT = 1 + SIM_AMDGPU_COMPUTE_RINGS, MAX_IBS = 192, RECENT_JOBS = 32, GANG_SIZE = 4 };

/* A context's place on one ring. Its jobs are numbered from 1. */
struct entity {
    uint64_t last_number;
    struct recent_job {
        struct sim_fence *scheduled, *done;
    } recent[RECENT_JOBS];
};

struct context {
    uint32_t references;
    bool guilty; /* one of its jobs faulted */
    struct entity entities[RING_COUNT];
};

struct job {
    struct sim_job base;
    struct context *context;
    struct sim_amdgpu_space *space;
    int ring;
    uint64_t number;
    struct sim_fence *scheduled; /* signals when the job goes to its ring */

    struct sim_amd_ib ibs[MAX_IBS];
    uint32_t ib_count;
    struct sim_buffer **buffers;
    uint32_t buffer_count;
    struct sim_buffer *user_fence; /* gets the job's number when it ends */
    uint32_t user_fence_offset;

    struct sim_vm vm;
};

/* One call's jobs, one for each ring that it names. With more than one it is a gang, whose jobs run at the same time.
 * The job of the last command buffer leads: the call's fence is that job's alone. */
struct submission {
    struct sim_file *file;
    struct context *context;
    struct job *jobs[GANG_SIZE], *leader;
    unsigned job_count;
};

/* The kernel lets one gang run at a time, so that two cannot each hold a ring that the other needs. */
static struct sim_fence *last_gang;

/* The graphics ring, then the compute rings. They run side by side. */
static struct sim_ring rings[RING_COUNT];

void sim_amdgpu_context_unref(void *object)
{
    struct context *context = object;
    if (!context || --context->references)
        return;
    for (unsigned ring = 0; ring < RING_COUNT; ring++) {
        for (unsigned i = 0; i < RECENT_JOBS; i++) {
            sim_fence_unref(context->entities[ring].recent[i].scheduled);
            sim_fence_unref(context->entities[ring].recent[i].done);
        }
    }
    free(context);
}

static struct sim_handles *contexts_of(const struct sim_file *file)
{
    return &((struct sim_amdgpu_file *)file->driver_data)->contexts;
}

static int create_context(struct sim_file *file, int32_t priority, uint32_t *id)
{
    if (priority > AMDGPU_CTX_PRIORITY_NORMAL)
        return -EACCES; /* as for a process without CAP_SYS_NICE */
    struct context *context = calloc(1, sizeof *context);
    if (!context || sim_handles_add(contexts_of(file), context, id)) {
        free(context);
        return -ENOMEM;
    }
    context->references = 1;
    return 0;
}

int sim_amdgpu_context(struct sim_file *file, void *argument)
{
    union drm_amdgpu_ctx *args = argument;
    const struct drm_amdgpu_ctx_in in = args->in;
    memset(args, 0, sizeof *args);
    if (in.op == AMDGPU_CTX_OP_ALLOC_CTX)
        return create_context(file, in.priority, &args->out.alloc.ctx_id);
    const struct context *context = sim_handles_find(contexts_of(file), in.ctx_id);
    if (!context)
        return sim_refuse(EINVAL, "context %u does not exist", in.ctx_id);
    switch (in.op) {
    case AMDGPU_CTX_OP_FREE_CTX: sim_amdgpu_context_unref(sim_handles_remove(contexts_of(file), in.ctx_id)); return 0;
    case AMDGPU_CTX_OP_QUERY_STATE:
        args->out.state.reset_status = context->guilty ? AMDGPU_CTX_UNKNOWN_RESET : AMDGPU_CTX_NO_RESET;
        return 0;
    case AMDGPU_CTX_OP_QUERY_STATE2:
        args->out.state.flags = context->guilty ? AMDGPU_CTX_QUERY2_FLAGS_RESET | AMDGPU_CTX_QUERY2_FLAGS_GUILTY : 0;
        return 0;
    default: return sim_refuse(EINVAL, "context operation %u is not modelled", in.op);
    }
}

/* An index into `rings`, or a negative errno. */
static int find_ring(uint32_t type, uint32_t instance, uint32_t ring)
{
    if (instance == 0 && type == AMDGPU_HW_IP_GFX && ring == 0)
        return 0;
    if (instance == 0 && type == AMDGPU_HW_IP_COMPUTE && ring < SIM_AMDGPU_COMPUTE_RINGS)
        return 1 + ring;
    return sim_refuse(EINVAL, "engine %u has no instance %u with a ring %u", type, instance, ring);
}

/* Gives no fences for a job that has long ended. */
static int find_job(const struct sim_file *file, struct drm_amdgpu_cs_chunk_dep name, struct recent_job *found)
{
    const struct context *context = sim_handles_find(contexts_of(file), name.ctx_id);
    int ring = find_ring(name.ip_type, name.ip_instance, name.ring);
    if (!context || ring < 0)
        return sim_refuse(EINVAL, "context %u or its ring does not exist", name.ctx_id);
    const struct entity *entity = &context->entities[ring];
    uint64_t number = name.handle == UINT64_MAX ? entity->last_number : name.handle;
    if (number > entity->last_number)
        return sim_refuse(EINVAL, "job %llu has not been submitted", name.handle);
    *found = entity->last_number - number < RECENT_JOBS ? entity->recent[number % RECENT_JOBS] : (struct recent_job){0};
    return 0;
}

int sim_amdgpu_wait(struct sim_file *file, void *argument)
{
    union drm_amdgpu_wait_cs *args = argument;
    const struct drm_amdgpu_wait_cs_in in = args->in;
    struct recent_job job = {0};
    int error = find_job(
        file, (struct drm_amdgpu_cs_chunk_dep){in.ip_type, in.ip_instance, in.ring, in.ctx_id, in.handle}, &job);
    if (error)
        return error;
    struct sim_fence *fence = sim_fence_ref(job.done);
    args->out.status = !sim_fence_wait(fence, MIN(in.timeout, (uint64_t)INT64_MAX));
    error = fence ? fence->error : 0;
    sim_fence_unref(fence);
    return error;
}

/* The job sees the buffers that it lists and those that are always valid. Any other may have been evicted. */
static int prepare_job(struct sim_job *base)
{
    static uint64_t stamp;
    struct job *job = CONTAINER_OF(base, struct job, base);
    sim_fence_signal(job->scheduled, 0);
    if (job->context->guilty)
        return -ECANCELED;
    stamp++;
    for (uint32_t i = 0; i < job->buffer_count; i++)
        job->buffers[i]->stamp = stamp;
    int error = 0;
    for (uint32_t i = 0; i < job->space->vm.count && !error; i++) {
        const struct sim_mapping *mapping = &job->space->vm.mappings[i];
        if (mapping->buffer->stamp == stamp || mapping->buffer->flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID)
            error = sim_vm_map(&job->vm, *mapping);
    }
    return error;
}

static void run_job(struct sim_job *base)
{
    struct job *job = CONTAINER_OF(base, struct job, base);
    sim_amd_run(&job->vm, job->ring == 0, job->ibs, job->ib_count);
}

static void destroy_job(struct job *job)
{
    for (uint32_t i = 0; i < job->buffer_count; i++)
        sim_buffer_unref(job->buffers[i]);
    free(job->buffers);
    sim_buffer_unref(job->user_fence);
    sim_fence_unref(job->base.dependency);
    sim_fence_unref(job->scheduled);
    sim_vm_finish(&job->vm);
    sim_amdgpu_space_unref(job->space);
    sim_amdgpu_context_unref(job->context);
    free(job);
}

static void finish_job(struct sim_job *base, int error)
{
    struct job *job = CONTAINER_OF(base, struct job, base);
    if (error)
        job->context->guilty = true;
    else if (job->user_fence)
        memcpy(job->user_fence->data + job->user_fence_offset, &job->number, sizeof job->number);
    destroy_job(job);
}

static struct job *create_job(const struct submission *submission, int ring)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job || !(job->scheduled = sim_fence_create())) {
        free(job);
        return NULL;
    }
    job->base = (struct sim_job){.prepare = prepare_job, .run = run_job, .finish = finish_job};
    job->ring = ring;
    job->context = submission->context;
    job->space = ((struct sim_amdgpu_file *)submission->file->driver_data)->space;
    job->context->references++;
    job->space->references++;
    return job;
}

static int add_ib(struct submission *submission, const struct drm_amdgpu_cs_chunk_ib *ib)
{
    int ring = find_ring(ib->ip_type, ib->ip_instance, ib->ring);
    if (ring < 0)
        return ring;
    unsigned member = 0;
    while (member < submission->job_count && submission->jobs[member]->ring != ring)
        member++;
    if (member == GANG_SIZE)
        return sim_refuse(EINVAL, "a gang has at most %d jobs", GANG_SIZE);
    if (member == submission->job_count && !(submission->jobs[member] = create_job(submission, ring)))
        return -ENOMEM;
    submission->job_count = MAX(submission->job_count, member + 1);
    struct job *job = submission->leader = submission->jobs[member];
    if (job->ib_count == MAX_IBS)
        return sim_refuse(EINVAL, "more than %d command buffers do not fit on the ring", MAX_IBS);
    if (ib->flags & ~(AMDGPU_IB_FLAG_PREAMBLE | AMDGPU_IB_FLAG_PREEMPT | AMDGPU_IB_FLAG_TC_WB_NOT_INVALIDATE))
        return sim_refuse(EINVAL, "command buffer flags 0x%x are not modelled", ib->flags);
    job->ibs[job->ib_count++] = (struct sim_amd_ib){ib->va_start, ib->ib_bytes / sizeof(uint32_t)};
    return 0;
}

static struct sim_fence *foreign_use(const struct job *job, const struct sim_buffer *buffer)
{
    struct sim_fence *fence = buffer->is_shared ? sim_buffer_fence_before(buffer, true) : NULL;
    return fence && fence->owner == job->space ? NULL : fence;
}

static int add_buffers(struct sim_file *file, struct job *job, const struct drm_amdgpu_bo_list_in *list)
{
    if (job->buffers || list->bo_info_size < sizeof(uint32_t))
        return sim_refuse(EINVAL, "a second or malformed buffer list");
    if (!(job->buffers = calloc(list->bo_number + (size_t)1, sizeof *job->buffers)))
        return -ENOMEM;
    for (size_t i = 0; i < list->bo_number; i++) {
        uint32_t handle = *(const uint32_t *)sim_user_pointer(list->bo_info_ptr + i * list->bo_info_size);
        struct sim_buffer *buffer = sim_buffer_find(file, handle);
        if (!buffer)
            return sim_refuse(ENOENT, "listed buffer %u does not exist", handle);
        job->buffers[job->buffer_count++] = sim_buffer_ref(buffer);
        /* Every listed buffer counts as written. Within one address space, the order is up to the driver. */
        if (!(buffer->flags & AMDGPU_GEM_CREATE_EXPLICIT_SYNC) && sim_job_depend(&job->base, foreign_use(job, buffer)))
            return -ENOMEM;
    }
    return 0;
}

static int add_user_fence(struct sim_file *file, struct job *job, const struct drm_amdgpu_cs_chunk_fence *fence)
{
    struct sim_buffer *buffer = sim_buffer_find(file, fence->handle);
    if (job->user_fence || !buffer || buffer->size != SIM_PAGE_SIZE || fence->offset > SIM_PAGE_SIZE - sizeof(uint64_t))
        return sim_refuse(EINVAL, "the user fence is not inside a buffer of one page");
    job->user_fence = sim_buffer_ref(buffer);
    job->user_fence_offset = fence->offset;
    return 0;
}

static int depend_on_syncobj(struct sim_file *file, struct job *job, struct drm_amdgpu_cs_chunk_syncobj wait)
{
    struct sim_fence *fence;
    bool wait_for_submit = wait.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
    int error = sim_syncobj_get_fence(file, wait.handle, wait.point, wait_for_submit, &fence);
    if (error)
        return sim_refuse(-error, "sync object %u has no fence for point %llu", wait.handle, wait.point);
    error = sim_job_depend(&job->base, fence);
    sim_fence_unref(fence);
    return error;
}

/* The size of a chunk's items; 0 for an unknown chunk. */
static size_t item_size(uint32_t chunk_id)
{
    switch (chunk_id) {
    case AMDGPU_CHUNK_ID_IB: return sizeof(struct drm_amdgpu_cs_chunk_ib);
    case AMDGPU_CHUNK_ID_FENCE: return sizeof(struct drm_amdgpu_cs_chunk_fence);
    case AMDGPU_CHUNK_ID_BO_HANDLES: return sizeof(struct drm_amdgpu_bo_list_in);
    case AMDGPU_CHUNK_ID_SCHEDULED_DEPENDENCIES:
    case AMDGPU_CHUNK_ID_DEPENDENCIES: return sizeof(struct drm_amdgpu_cs_chunk_dep);
    case AMDGPU_CHUNK_ID_SYNCOBJ_IN:
    case AMDGPU_CHUNK_ID_SYNCOBJ_OUT: return sizeof(struct drm_amdgpu_cs_chunk_sem);
    case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT:
    case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL: return sizeof(struct drm_amdgpu_cs_chunk_syncobj);
    default: return 0;
    }
}

static int read_ib_item(struct submission *submission, UNUSED struct job *job, uint32_t chunk_id, const void *item)
{
    return chunk_id == AMDGPU_CHUNK_ID_IB ? add_ib(submission, item) : 0;
}

/* All jobs of a gang have the same buffers and wait for the same fences. */
static int read_item(struct submission *submission, struct job *job, uint32_t chunk_id, const void *item)
{
    struct sim_file *file = submission->file;
    uint32_t handle = *(const uint32_t *)item;
    struct recent_job earlier = {0};
    switch (chunk_id) {
    case AMDGPU_CHUNK_ID_IB: return 0;
    case AMDGPU_CHUNK_ID_FENCE: return job == submission->leader ? add_user_fence(file, job, item) : 0;
    case AMDGPU_CHUNK_ID_BO_HANDLES: return add_buffers(file, job, item);
    case AMDGPU_CHUNK_ID_SCHEDULED_DEPENDENCIES:
    case AMDGPU_CHUNK_ID_DEPENDENCIES:
        return find_job(file, *(const struct drm_amdgpu_cs_chunk_dep *)item, &earlier)
                   ?: sim_job_depend(&job->base,
                                     chunk_id == AMDGPU_CHUNK_ID_DEPENDENCIES ? earlier.done : earlier.scheduled);
    case AMDGPU_CHUNK_ID_SYNCOBJ_IN: return depend_on_syncobj(file, job, (struct drm_amdgpu_cs_chunk_syncobj){handle});
    case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT:
        return depend_on_syncobj(file, job, *(const struct drm_amdgpu_cs_chunk_syncobj *)item);
    default: return sim_syncobj_exists(file, handle) ? 0 : sim_refuse(EINVAL, "sync object %u does not exist", handle);
    }
}

static int signal_item(struct submission *submission, struct job *job, uint32_t chunk_id, const void *item)
{
    const struct drm_amdgpu_cs_chunk_syncobj *timeline = item;
    if (chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_OUT)
        return sim_syncobj_set_fence(submission->file, *(const uint32_t *)item, 0, job->base.done);
    if (chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL)
        return sim_syncobj_set_fence(submission->file, timeline->handle, timeline->point, job->base.done);
    return 0;
}

static int visit_items(struct submission *submission, struct job *job, const struct drm_amdgpu_cs_in *in,
                       int (*visit)(struct submission *submission, struct job *job, uint32_t chunk_id,
                                    const void *item))
{
    const uint64_t *chunks = sim_user_pointer(in->chunks);
    int error = 0;
    for (uint32_t i = 0; i < in->num_chunks && !error; i++) {
        const struct drm_amdgpu_cs_chunk *chunk = sim_user_pointer(chunks[i]);
        size_t size = item_size(chunk->chunk_id), length = chunk->length_dw * sizeof(uint32_t);
        if (!size || length % size)
            return sim_refuse(EINVAL, "chunk %u is unknown or has the wrong length", chunk->chunk_id);
        for (size_t at = 0; at < length && !error; at += size)
            error = visit(submission, job, chunk->chunk_id, sim_user_pointer(chunk->chunk_data + at));
    }
    return error;
}

static int read_submission(struct submission *submission, const struct drm_amdgpu_cs_in *in)
{
    int error = visit_items(submission, NULL, in, read_ib_item);
    if (!error && !submission->leader)
        return sim_refuse(EINVAL, "the submission has no command buffer");
    for (unsigned i = 0; i < submission->job_count && !error; i++) {
        struct job *job = submission->jobs[i];
        error = visit_items(submission, job, in, read_item);
        if (!error && submission->job_count > 1)
            error = sim_job_depend(&job->base, last_gang);
        if (!error && job != submission->leader)
            error = sim_job_depend(&submission->leader->base, job->scheduled);
    }
    return error;
}

static int record_submission(const struct submission *submission)
{
    struct job *job = submission->leader;
    struct entity *entity = &job->context->entities[job->ring];
    job->number = ++entity->last_number;
    sim_fence_assign(&entity->recent[job->number % RECENT_JOBS].scheduled, job->scheduled);
    sim_fence_assign(&entity->recent[job->number % RECENT_JOBS].done, job->base.done);
    if (submission->job_count > 1)
        sim_fence_assign(&last_gang, job->base.done);
    job->base.done->owner = job->space;
    int error = 0;
    for (uint32_t i = 0; i < job->buffer_count && !error; i++)
        error = sim_buffer_add_use(job->buffers[i], job->base.done, true);
    return error;
}

int sim_amdgpu_submit(struct sim_file *file, void *argument)
{
    union drm_amdgpu_cs *args = argument;
    const struct drm_amdgpu_cs_in in = args->in;
    struct submission submission = {file, sim_handles_find(contexts_of(file), in.ctx_id)};
    if (!submission.context || in.bo_list_handle)
        return sim_refuse(EINVAL, "context %u or buffer list %u does not exist", in.ctx_id, in.bo_list_handle);
    if (submission.context->guilty)
        return -ECANCELED;

    int error = read_submission(&submission, &in);
    for (unsigned i = 0; i < submission.job_count; i++) {
        struct job *job = submission.jobs[i];
        if (error || (error = sim_ring_submit(&rings[job->ring], &job->base))) {
            sim_fence_signal(job->scheduled, error);
            destroy_job(job);
        }
    }
    if (error)
        return error;
    error = record_submission(&submission);
    args->out.handle = submission.leader->number;
    return error ?: visit_items(&submission, submission.leader, &in, signal_item);
}
