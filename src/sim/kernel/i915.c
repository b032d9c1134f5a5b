/* i915's buffers and contexts, and its table of ioctls. */
#include "sim/kernel/i915.h"

#include <stdlib.h>

enum { DEVICE_PAGE_SIZE = 64 << 10, MAX_EXTENSIONS = 512, RENDER_TIMESTAMP = 0x2358 };
#define GLOBAL_SPACE_SIZE BIT64(32)

int i915_walk_extensions(uint64_t chain, int (*apply)(void *data, const struct i915_user_extension *extension),
                         void *data)
{
    for (unsigned count = 0; chain; count++) {
        const struct i915_user_extension *link = sim_user_pointer(chain);
        if (count == MAX_EXTENSIONS)
            return sim_refuse(E2BIG, "a chain of extensions does not end");
        if (link->flags || link->rsvd[0] || link->rsvd[1] || link->rsvd[2] || link->rsvd[3])
            return sim_refuse(EINVAL, "reserved fields of extension %u are set", link->name);
        int error = apply(data, link);
        if (error)
            return error;
        chain = link->next_extension;
    }
    return 0;
}

static int create_placed(struct sim_file *file, __u64 *size, uint32_t *handle, unsigned placement)
{
    if (placement == I915_IN_DEVICE && *size > sim_chip->vram_size)
        return -E2BIG;
    struct sim_buffer *buffer;
    uint64_t page = placement & I915_IN_DEVICE ? DEVICE_PAGE_SIZE : SIM_PAGE_SIZE;
    int error = sim_buffer_create(file, align_up(*size, page), handle, &buffer);
    if (error)
        return error;
    buffer->placement = placement;
    *size = buffer->size;
    return 0;
}

static int create_buffer(struct sim_file *file, void *argument)
{
    struct drm_i915_gem_create *args = argument;
    return create_placed(file, &args->size, &args->handle, I915_IN_SYSTEM);
}

static int read_placement(void *data, const struct i915_user_extension *extension)
{
    unsigned *placement = data;
    const struct drm_i915_gem_create_ext_memory_regions *list = (const void *)extension;
    if (extension->name != I915_GEM_CREATE_EXT_MEMORY_REGIONS)
        return sim_refuse(EINVAL, "buffer extension %u is not modelled", extension->name);
    if (list->pad || !list->num_regions || *placement)
        return sim_refuse(EINVAL, "a buffer needs one list of regions, not empty and with zero padding");
    const struct drm_i915_gem_memory_class_instance *regions = sim_user_pointer(list->regions);
    if (!regions)
        return -EFAULT;
    for (uint32_t i = 0; i < list->num_regions; i++) {
        if (regions[i].memory_class > I915_MEMORY_CLASS_DEVICE || regions[i].memory_instance ||
            *placement & BIT(regions[i].memory_class))
            return sim_refuse(EINVAL, "region %u of a buffer does not exist or is listed twice", i);
        *placement |= BIT(regions[i].memory_class);
    }
    return 0;
}

static int create_buffer_in_regions(struct sim_file *file, void *argument)
{
    struct drm_i915_gem_create_ext *args = argument;
    unsigned placement = 0;
    int error = i915_walk_extensions(args->extensions, read_placement, &placement);
    if (error)
        return error;
    if (args->flags & ~I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS)
        return sim_refuse(EINVAL, "unknown buffer flags 0x%x", args->flags);
    if (args->flags && placement != (I915_IN_SYSTEM | I915_IN_DEVICE))
        return sim_refuse(EINVAL, "a buffer that needs CPU access must list both device and system memory");
    return create_placed(file, &args->size, &args->handle, placement ? placement : I915_IN_SYSTEM);
}

static int get_map_offset(struct sim_file *file, void *argument)
{
    struct drm_i915_gem_mmap_offset *args = argument;
    const struct sim_buffer *buffer = sim_buffer_find(file, args->handle);
    if (args->extensions || args->flags > I915_MMAP_OFFSET_FIXED)
        return sim_refuse(EINVAL, "unknown flags or extensions for a mapping");
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->handle);
    if (args->flags != I915_MMAP_OFFSET_FIXED)
        return sim_refuse(ENODEV, "a discrete card maps buffers only with I915_MMAP_OFFSET_FIXED");
    args->offset = buffer->map_offset;
    return 0;
}

static int wait_for_buffer(struct sim_file *file, void *argument)
{
    struct drm_i915_gem_wait *args = argument;
    const struct sim_buffer *buffer = sim_buffer_find(file, args->bo_handle);
    if (args->flags)
        return sim_refuse(EINVAL, "a wait takes no flags");
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->bo_handle);
    int64_t now = sim_now();
    int64_t deadline = args->timeout_ns < 0 || args->timeout_ns > INT64_MAX - now ? INT64_MAX : now + args->timeout_ns;
    bool idle = sim_fence_wait(buffer->last_use, deadline);
    if (args->timeout_ns > 0)
        args->timeout_ns = MAX(deadline - sim_now(), 0);
    return idle ? 0 : -ETIME;
}

/* Drivers try these and carry on. */

static int lacks_cache_modes(UNUSED struct sim_file *file, UNUSED void *argument)
{
    return -ENODEV;
}

static int lacks_fence_registers(UNUSED struct sim_file *file, UNUSED void *argument)
{
    return -EOPNOTSUPP;
}

static int get_aperture(UNUSED struct sim_file *file, void *argument)
{
    *(struct drm_i915_gem_get_aperture *)argument =
        (struct drm_i915_gem_get_aperture){GLOBAL_SPACE_SIZE, GLOBAL_SPACE_SIZE};
    return 0;
}

static int read_register(UNUSED struct sim_file *file, void *argument)
{
    struct drm_i915_reg_read *args = argument;
    if ((args->offset & ~I915_REG_READ_8B_WA) != RENDER_TIMESTAMP)
        return sim_refuse(EINVAL, "register 0x%llx may not be read", args->offset);
    args->val = sim_intel_timestamp();
    return 0;
}

static struct i915_context *new_context(void)
{
    struct i915_context *context = malloc(sizeof *context);
    if (context)
        *context = (struct i915_context){.references = 1, .recoverable = true};
    return context;
}

void i915_context_unref(void *context)
{
    struct i915_context *self = context;
    if (--self->references)
        return;
    for (unsigned i = 0; i < I915_MAX_ENGINES; i++) {
        sim_intel_reset_state(self->states[i]);
        free(self->states[i]);
    }
    free(self);
}

struct i915_context *i915_find_context(const struct sim_file *file, uint32_t id)
{
    const struct i915_file *self = file->driver_data;
    struct i915_context *context = id ? sim_handles_find(&self->contexts, id) : self->default_context;
    if (!context)
        sim_refuse(ENOENT, "context %u does not exist", id);
    return context;
}

static int set_engines(struct i915_context *context, const struct drm_i915_gem_context_param *parameter)
{
    const struct i915_context_param_engines *map = sim_user_pointer(parameter->value);
    uint32_t count = (parameter->size - sizeof *map) / sizeof map->engines[0];
    if (context->has_engine_map || parameter->size != sizeof *map + count * sizeof map->engines[0] ||
        count > I915_MAX_ENGINES)
        return sim_refuse(EINVAL, "a context takes one map of at most %d engines", I915_MAX_ENGINES);
    if (!map)
        return -EFAULT;
    if (map->extensions)
        return sim_refuse(EINVAL, "balanced, bonded and parallel engines are not modelled");
    for (uint32_t i = 0; i < count; i++) {
        if (!i915_has_engine(map->engines[i]))
            return sim_refuse(ENOENT, "engine %u of a context does not exist", i);
        context->engine_classes[i] = map->engines[i].engine_class;
    }
    context->has_engine_map = true;
    context->engine_count = count;
    return 0;
}

static int set_parameter(struct i915_context *context, const struct drm_i915_gem_context_param *parameter)
{
    int64_t value = parameter->value;
    if (parameter->size)
        return sim_refuse(EINVAL, "context parameter 0x%llx has no size, or is set too late", parameter->param);
    switch (parameter->param) {
    case I915_CONTEXT_PARAM_RECOVERABLE: context->recoverable = value; return 0;
    case I915_CONTEXT_PARAM_PROTECTED_CONTENT: return -ENODEV; /* drivers probe, so this is no mistake */
    case I915_CONTEXT_PARAM_PRIORITY:
        if (value < I915_CONTEXT_MIN_USER_PRIORITY || value > I915_CONTEXT_MAX_USER_PRIORITY)
            return sim_refuse(EINVAL, "a context's priority is out of range");
        return value > I915_CONTEXT_DEFAULT_PRIORITY ? -EPERM : 0;
    default: return sim_refuse(EINVAL, "context parameter 0x%llx is not modelled", parameter->param);
    }
}

static int apply_context_extension(void *data, const struct i915_user_extension *extension)
{
    const struct drm_i915_gem_context_create_ext_setparam *link = (const void *)extension;
    if (extension->name != I915_CONTEXT_CREATE_EXT_SETPARAM || link->param.ctx_id)
        return sim_refuse(EINVAL, "a context's extension is unknown or names a context");
    return (link->param.param == I915_CONTEXT_PARAM_ENGINES ? set_engines : set_parameter)(data, &link->param);
}

static int create_context(struct sim_file *file, void *argument)
{
    struct drm_i915_gem_context_create_ext *args = argument;
    struct i915_file *self = file->driver_data;
    if (args->flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN)
        return sim_refuse(EINVAL, "unknown context flags 0x%x", args->flags);
    struct i915_context *context = new_context();
    if (!context)
        return -ENOMEM;
    uint64_t chain = args->flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS ? args->extensions : 0;
    int error = i915_walk_extensions(chain, apply_context_extension, context);
    if (!error)
        error = sim_handles_add(&self->contexts, context, &args->ctx_id);
    if (error)
        i915_context_unref(context);
    return error;
}

static int destroy_context(struct sim_file *file, void *argument)
{
    const struct drm_i915_gem_context_destroy *args = argument;
    struct i915_file *self = file->driver_data;
    if (args->pad)
        return sim_refuse(EINVAL, "padding is not zero");
    struct i915_context *context = sim_handles_remove(&self->contexts, args->ctx_id);
    if (!context)
        return sim_refuse(ENOENT, "context %u does not exist", args->ctx_id);
    i915_context_unref(context);
    return 0;
}

static int set_context_parameter(struct sim_file *file, void *argument)
{
    const struct drm_i915_gem_context_param *args = argument;
    struct i915_context *context = i915_find_context(file, args->ctx_id);
    return context ? set_parameter(context, args) : -ENOENT;
}

static int get_context_parameter(struct sim_file *file, void *argument)
{
    struct drm_i915_gem_context_param *args = argument;
    if (!i915_find_context(file, args->ctx_id))
        return -ENOENT;
    if (args->param != I915_CONTEXT_PARAM_GTT_SIZE)
        return -EINVAL; /* drivers probe, so this is no mistake */
    args->size = 0;
    args->value = SIM_ADDRESS_MASK + 1;
    return 0;
}

static int get_reset_statistics(struct sim_file *file, void *argument)
{
    struct drm_i915_reset_stats *args = argument;
    if (args->flags || args->pad)
        return sim_refuse(EINVAL, "reset statistics take no flags");
    const struct i915_context *context = i915_find_context(file, args->ctx_id);
    if (!context)
        return -ENOENT;
    *args = (struct drm_i915_reset_stats){.ctx_id = args->ctx_id, .batch_active = context->hangs};
    return 0;
}

static int open_file(struct sim_file *file)
{
    struct i915_file *self = file->driver_data;
    self->default_context = new_context();
    return self->default_context ? 0 : -ENOMEM;
}

static void close_file(struct sim_file *file)
{
    struct i915_file *self = file->driver_data;
    sim_handles_finish(&self->contexts, i915_context_unref);
    i915_context_unref(self->default_context);
}

static const struct sim_ioctl ioctls[] = {
    {DRM_IOCTL_I915_GETPARAM, i915_get_parameter},
    {DRM_IOCTL_I915_QUERY, i915_query},
    {DRM_IOCTL_I915_GEM_GET_APERTURE, get_aperture},
    {DRM_IOCTL_I915_REG_READ, read_register},
    {DRM_IOCTL_I915_GEM_CREATE, create_buffer},
    {DRM_IOCTL_I915_GEM_CREATE_EXT, create_buffer_in_regions},
    {DRM_IOCTL_I915_GEM_MMAP_OFFSET, get_map_offset},
    {DRM_IOCTL_I915_GEM_SET_CACHING, lacks_cache_modes},
    {DRM_IOCTL_I915_GEM_SET_TILING, lacks_fence_registers},
    {DRM_IOCTL_I915_GEM_GET_TILING, lacks_fence_registers},
    {DRM_IOCTL_I915_GEM_WAIT, wait_for_buffer},
    {DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, create_context},
    {DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, destroy_context},
    {DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, get_context_parameter},
    {DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, set_context_parameter},
    {DRM_IOCTL_I915_GET_RESET_STATS, get_reset_statistics},
    {DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, i915_execute},
    {0},
};

const struct sim_driver sim_i915_driver = {
    .name = "i915",
    .major = 1,
    .minor = 6,
    .ioctls = ioctls,
    .file_data_size = sizeof(struct i915_file),
    .open_file = open_file,
    .close_file = close_file,
};
