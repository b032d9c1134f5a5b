/* The i915 kernel driver. Buffers are pinned to addresses of our choice, and each job lists them all. */
#include <errno.h>
#include <i915_drm.h>
#include <stdlib.h>
#include <xf86drm.h>

#include "intel/hw/layouts.h"
#include "intel/kernel/kernel.h"

enum { MAX_REGIONS = 8, MAX_TOPOLOGY_BYTES = 1024 };

static int call(int fd, unsigned long request, void *argument)
{
    return drmIoctl(fd, request, argument) ? -errno : 0;
}

/* 0 if the kernel does not know it. */
static int get_parameter(int fd, int parameter)
{
    int value = 0;
    return call(fd, DRM_IOCTL_I915_GETPARAM, &(struct drm_i915_getparam){parameter, &value}) ? 0 : value;
}

static int query(int fd, uint64_t id, void *answer, int32_t size)
{
    struct drm_i915_query_item item = {id, size, .data_ptr = (uintptr_t)memset(answer, 0, size)};
    int error = call(fd, DRM_IOCTL_I915_QUERY, &(struct drm_i915_query){.num_items = 1, .items_ptr = (uintptr_t)&item});
    return error ? error : MIN(item.length, 0);
}

/* The kernel reports one slice with all subslices. The query's flags, which are zero, name the render engine. */
static int describe_subslices(int fd, struct intel_card *card)
{
    union {
        struct drm_i915_query_topology_info topology;
        char room[MAX_TOPOLOGY_BYTES];
    } answer;
    int error = query(fd, DRM_I915_QUERY_GEOMETRY_SUBSLICES, &answer, sizeof answer);
    if (!error)
        memcpy(&card->drawing_subslices, &answer.topology.data[answer.topology.subslice_offset],
               MIN(answer.topology.subslice_stride, sizeof card->drawing_subslices));
    return error;
}

static int describe_memory(int fd, struct intel_card *card)
{
    union {
        struct drm_i915_query_memory_regions list;
        char room[sizeof(struct drm_i915_query_memory_regions) +
                  MAX_REGIONS * sizeof(struct drm_i915_memory_region_info)];
    } answer;
    int error = query(fd, DRM_I915_QUERY_MEMORY_REGIONS, &answer, sizeof answer);
    if (error)
        return error;
    for (uint32_t i = 0; i < answer.list.num_regions; i++) {
        const struct drm_i915_memory_region_info *region = &answer.list.regions[i];
        if (region->region.memory_class == I915_MEMORY_CLASS_SYSTEM) {
            card->system_memory = region->probed_size;
        } else if (region->region.memory_class == I915_MEMORY_CLASS_DEVICE && !region->region.memory_instance) {
            card->device_memory = region->probed_size;
            card->visible_memory = region->probed_cpu_visible_size;
            card->free_device_memory = region->unallocated_size;
            card->free_visible_memory = region->unallocated_cpu_visible_size;
        }
    }
    return 0;
}

static int describe_card(int fd, struct intel_card *card)
{
    *card = (struct intel_card){
        .execution_units = get_parameter(fd, I915_PARAM_EU_TOTAL),
        .timestamp_hertz = get_parameter(fd, I915_PARAM_CS_TIMESTAMP_FREQUENCY),
    };
    int error = describe_memory(fd, card);
    error = error ? error : describe_subslices(fd, card);
    /* Kernels before 6.0 do not say what is visible, and do not know the flag that asks for it. */
    bool is_complete = card->visible_memory && card->execution_units && card->timestamp_hertz &&
                       card->drawing_subslices && get_parameter(fd, I915_PARAM_HAS_EXEC_TIMELINE_FENCES);
    return error || is_complete ? error : -ENOTSUP;
}

static int create_buffer(int fd, uint64_t size, enum intel_placement placement, uint32_t *handle)
{
    /* The kernel wants system memory as the way out for a buffer that must stay visible, or that others import. */
    const struct drm_i915_gem_memory_class_instance regions[] = {{I915_MEMORY_CLASS_DEVICE},
                                                                 {I915_MEMORY_CLASS_SYSTEM}};
    struct drm_i915_gem_create_ext_memory_regions list = {
        .base.name = I915_GEM_CREATE_EXT_MEMORY_REGIONS,
        .num_regions = placement == INTEL_IN_VISIBLE_DEVICE || placement == INTEL_IN_SHARED_DEVICE ? 2 : 1,
        .regions = (uintptr_t)&regions[placement == INTEL_IN_SYSTEM],
    };
    struct drm_i915_gem_create_ext create = {
        .size = size,
        .flags = placement == INTEL_IN_VISIBLE_DEVICE ? I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS : 0,
        .extensions = (uintptr_t)&list,
    };
    int error = call(fd, DRM_IOCTL_I915_GEM_CREATE_EXT, &create);
    *handle = create.handle;
    return error;
}

static int get_map_offset(int fd, uint32_t handle, uint64_t *offset)
{
    struct drm_i915_gem_mmap_offset request = {.handle = handle, .flags = I915_MMAP_OFFSET_FIXED};
    int error = call(fd, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &request);
    *offset = request.offset;
    return error;
}

static int create_context(int fd, uint32_t *context)
{
    /* A recovered context would have lost the state that our batches count on. */
    struct drm_i915_gem_context_create_ext_setparam no_recovery = {
        .base.name = I915_CONTEXT_CREATE_EXT_SETPARAM,
        .param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = false},
    };
    struct drm_i915_gem_context_create_ext create = {.flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS,
                                                     .extensions = (uintptr_t)&no_recovery};
    int error = call(fd, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, &create);
    *context = create.ctx_id;
    return error;
}

static void destroy_context(int fd, uint32_t context)
{
    call(fd, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &(struct drm_i915_gem_context_destroy){.ctx_id = context});
}

static bool was_reset(int fd, uint32_t context)
{
    struct drm_i915_reset_stats statistics = {.ctx_id = context};
    return call(fd, DRM_IOCTL_I915_GET_RESET_STATS, &statistics) || statistics.batch_active || statistics.batch_pending;
}

static int submit(int fd, const struct intel_job *job)
{
    struct drm_i915_gem_exec_object2 *objects = reallocarray(NULL, job->buffer_count, sizeof *objects);
    if (!objects)
        return -ENOMEM;
    for (uint32_t i = 0; i < job->buffer_count; i++)
        objects[i] = (struct drm_i915_gem_exec_object2){
            .handle = job->buffers[i].handle,
            .offset = job->buffers[i].address,
            .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS |
                     (job->buffers[i].handle == job->displayed ? EXEC_OBJECT_WRITE : EXEC_OBJECT_ASYNC),
        };
    struct drm_i915_gem_exec_fence timelines[ARRAY_SIZE(job->waits.points) + 1];
    uint64_t points[ARRAY_SIZE(timelines)];
    for (uint32_t i = 0; i < job->waits.count; i++) {
        timelines[i] = (struct drm_i915_gem_exec_fence){job->waits.points[i].timeline, I915_EXEC_FENCE_WAIT};
        points[i] = job->waits.points[i].value;
    }
    timelines[job->waits.count] = (struct drm_i915_gem_exec_fence){job->timeline, I915_EXEC_FENCE_SIGNAL};
    points[job->waits.count] = job->point;
    struct drm_i915_gem_execbuffer_ext_timeline_fences fences = {
        .base.name = DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES,
        .fence_count = job->waits.count + (job->point != 0),
        .handles_ptr = (uintptr_t)timelines,
        .values_ptr = (uintptr_t)points,
    };
    struct drm_i915_gem_execbuffer2 request = {
        .buffers_ptr = (uintptr_t)objects,
        .buffer_count = job->buffer_count,
        .cliprects_ptr = (uintptr_t)&fences,
        .flags = I915_EXEC_RENDER | I915_EXEC_NO_RELOC | I915_EXEC_BATCH_FIRST | I915_EXEC_USE_EXTENSIONS,
    };
    i915_execbuffer2_set_context_id(request, job->context);
    int error = call(fd, DRM_IOCTL_I915_GEM_EXECBUFFER2, &request);
    free(objects);
    return error;
}

static int read_clock(int fd, uint64_t *ticks)
{
    struct drm_i915_reg_read request = {.offset = INTEL_REGISTER_TIMESTAMP | I915_REG_READ_8B_WA};
    int error = call(fd, DRM_IOCTL_I915_REG_READ, &request);
    *ticks = request.val;
    return error;
}

const struct intel_kernel intel_i915 = {
    "i915",          describe_card, create_buffer, get_map_offset, create_context,
    destroy_context, was_reset,     submit,        read_clock,
};
