/* amdgpu's files, buffers and address spaces. */
#include "sim/kernel/amdgpu.h"

#include <inttypes.h>
#include <stdlib.h>

/* Newer than Debian 12's headers. */
enum { GEM_CREATE_DISCARDABLE = 1 << 12, VM_PAGE_NOALLOC = 1 << 9 };

enum { ON_CHIP_DOMAINS = AMDGPU_GEM_DOMAIN_GDS | AMDGPU_GEM_DOMAIN_OA };

static int open_file(struct sim_file *file)
{
    struct sim_amdgpu_file *amdgpu = file->driver_data;
    if (!(amdgpu->space = calloc(1, sizeof *amdgpu->space)))
        return -ENOMEM;
    amdgpu->space->references = 1;
    return 0;
}

void sim_amdgpu_space_unref(struct sim_amdgpu_space *space)
{
    if (--space->references == 0) {
        sim_vm_finish(&space->vm);
        free(space);
    }
}

static void close_file(struct sim_file *file)
{
    struct sim_amdgpu_file *amdgpu = file->driver_data;
    sim_handles_finish(&amdgpu->contexts, sim_amdgpu_context_unref);
    sim_amdgpu_space_unref(amdgpu->space);
}

static uint64_t *heap_usage(struct sim_amdgpu_file *amdgpu, uint64_t domains)
{
    return domains & AMDGPU_GEM_DOMAIN_VRAM ? &amdgpu->vram_used : &amdgpu->gtt_used;
}

/* Jobs that were submitted before go on seeing the old page tables. */
static void wait_until_unused(const struct sim_buffer *buffer)
{
    if (buffer)
        sim_fence_wait(buffer->last_use, INT64_MAX);
}

static void import_buffer(struct sim_file *file, struct sim_buffer *buffer)
{
    *heap_usage(file->driver_data, buffer->placement) += buffer->size;
}

static void close_buffer(struct sim_file *file, struct sim_buffer *buffer)
{
    struct sim_amdgpu_file *amdgpu = file->driver_data;
    *heap_usage(amdgpu, buffer->placement) -= buffer->size;
    wait_until_unused(buffer);
    sim_vm_unmap_buffer(&amdgpu->space->vm, buffer);
}

static int create_buffer(struct sim_file *file, void *argument)
{
    union drm_amdgpu_gem_create *args = argument;
    const struct drm_amdgpu_gem_create_in in = args->in;
    if (in.domain_flags &
        ~(uint64_t)(AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED | AMDGPU_GEM_CREATE_NO_CPU_ACCESS |
                    AMDGPU_GEM_CREATE_CPU_GTT_USWC | AMDGPU_GEM_CREATE_VRAM_CLEARED |
                    AMDGPU_GEM_CREATE_VM_ALWAYS_VALID | AMDGPU_GEM_CREATE_EXPLICIT_SYNC | GEM_CREATE_DISCARDABLE))
        return sim_refuse(EINVAL, "buffer flags 0x%llx are not allowed", in.domain_flags);
    if (in.domains &
        ~(uint64_t)(AMDGPU_GEM_DOMAIN_CPU | AMDGPU_GEM_DOMAIN_GTT | AMDGPU_GEM_DOMAIN_VRAM | ON_CHIP_DOMAINS))
        return sim_refuse(EINVAL, "memory domains 0x%llx are not modelled", in.domains);
    if (in.domains & ON_CHIP_DOMAINS && in.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID)
        return sim_refuse(EINVAL, "a part of the global data share must be in a buffer list");
    if (in.bo_size >= sim_chip->vram_size)
        return -ENOMEM;

    struct sim_buffer *buffer;
    args->out = (struct drm_amdgpu_gem_create_out){0};
    int error = sim_buffer_create(file, in.bo_size, &args->out.handle, &buffer);
    if (error)
        return error;
    buffer->placement = in.domains;
    buffer->flags = in.domain_flags;
    buffer->is_private = in.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID;
    *heap_usage(file->driver_data, in.domains) += buffer->size;
    return 0;
}

static int map_for_cpu(struct sim_file *file, void *argument)
{
    union drm_amdgpu_gem_mmap *args = argument;
    const struct sim_buffer *buffer = sim_buffer_find(file, args->in.handle);
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->in.handle);
    if (buffer->flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS)
        return sim_refuse(EPERM, "buffer %u was created without CPU access", args->in.handle);
    args->out.addr_ptr = buffer->map_offset;
    return 0;
}

static int wait_for_buffer(struct sim_file *file, void *argument)
{
    union drm_amdgpu_gem_wait_idle *args = argument;
    const struct sim_buffer *buffer = sim_buffer_find(file, args->in.handle);
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->in.handle);
    bool idle = sim_fence_wait(buffer->last_use, MIN(args->in.timeout, (uint64_t)INT64_MAX));
    args->out = (struct drm_amdgpu_gem_wait_idle_out){.status = !idle};
    return 0;
}

/* What drivers leave on a buffer for those that import it. */
static int access_metadata(struct sim_file *file, void *argument)
{
    struct drm_amdgpu_gem_metadata *args = argument;
    struct sim_buffer *buffer = sim_buffer_find(file, args->handle);
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->handle);
    if (!buffer->driver_data && !(buffer->driver_data = calloc(1, sizeof args->data)))
        return -ENOMEM;
    if (args->op == AMDGPU_GEM_METADATA_OP_GET_METADATA)
        memcpy(&args->data, buffer->driver_data, sizeof args->data);
    else if (args->op == AMDGPU_GEM_METADATA_OP_SET_METADATA && args->data.data_size_bytes <= sizeof args->data.data)
        memcpy(buffer->driver_data, &args->data, sizeof args->data);
    else
        return sim_refuse(EINVAL, "metadata operation %u is unknown, or has too many bytes", args->op);
    return 0;
}

static int describe_buffer(struct sim_file *file, void *argument)
{
    const struct drm_amdgpu_gem_op *args = argument;
    const struct sim_buffer *buffer = sim_buffer_find(file, args->handle);
    if (!buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->handle);
    if (args->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO)
        return sim_refuse(EINVAL, "buffer operation %u is not modelled", args->op);
    if (!args->value)
        return -EFAULT;
    *(struct drm_amdgpu_gem_create_in *)sim_user_pointer(args->value) =
        (struct drm_amdgpu_gem_create_in){buffer->size, SIM_PAGE_SIZE, buffer->placement, buffer->flags};
    return 0;
}

static int check_address_change(const struct drm_amdgpu_gem_va *args)
{
    const uint32_t allowed = AMDGPU_VM_DELAY_UPDATE | AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE |
                             AMDGPU_VM_PAGE_EXECUTABLE | AMDGPU_VM_MTYPE_MASK | VM_PAGE_NOALLOC;
    const uint64_t address = args->va_address, top = SIM_ADDRESS_MASK + 1 - SIM_AMDGPU_RESERVED_ADDRESSES;
    if (address < SIM_AMDGPU_RESERVED_ADDRESSES ||
        (address >= SIM_AMDGPU_HOLE_START && address < SIM_AMDGPU_HOLE_END) || args->map_size > top ||
        (address & SIM_ADDRESS_MASK) + args->map_size > top)
        return sim_refuse(EINVAL, "address 0x%" PRIx64 " is reserved or in the hole", address);
    if (args->flags & ~allowed && args->flags & ~(AMDGPU_VM_DELAY_UPDATE | AMDGPU_VM_PAGE_PRT))
        return sim_refuse(EINVAL, "page flags 0x%x are unknown or not modelled", args->flags);
    if ((address | args->offset_in_bo | args->map_size) % SIM_PAGE_SIZE)
        return sim_refuse(EINVAL, "the mapping at 0x%" PRIx64 " is not made of whole pages", address);
    return 0;
}

static int unmap(struct sim_vm *vm, const struct sim_buffer *buffer, uint64_t address)
{
    wait_until_unused(buffer);
    const struct sim_mapping *mapping = sim_vm_find(vm, address);
    if (!mapping || mapping->buffer != buffer || mapping->address != (address & SIM_ADDRESS_MASK))
        return sim_refuse(ENOENT, "no mapping of the buffer starts at 0x%" PRIx64, address);
    return sim_vm_unmap(vm, mapping->address, mapping->size);
}

static int change_addresses(struct sim_file *file, void *argument)
{
    const struct drm_amdgpu_gem_va *args = argument;
    struct sim_vm *vm = &((struct sim_amdgpu_file *)file->driver_data)->space->vm;
    int error = check_address_change(args);
    if (error)
        return error;
    if (args->operation == AMDGPU_VA_OP_CLEAR)
        return sim_vm_unmap(vm, args->va_address, args->map_size);
    /* The holes of a sparse resource stay unmapped, so an access to one is a fault and not the hardware's zero. */
    if (args->flags & AMDGPU_VM_PAGE_PRT)
        return args->operation == AMDGPU_VA_OP_REPLACE ? sim_vm_unmap(vm, args->va_address, args->map_size) : 0;

    struct sim_mapping mapping = {args->va_address, args->map_size, sim_buffer_find(file, args->handle),
                                  args->offset_in_bo};
    if (!mapping.buffer)
        return sim_refuse(ENOENT, "buffer %u does not exist", args->handle);
    mapping.access = (args->flags & AMDGPU_VM_PAGE_READABLE ? SIM_READ : 0) |
                     (args->flags & AMDGPU_VM_PAGE_WRITEABLE ? SIM_WRITE : 0) |
                     (args->flags & AMDGPU_VM_PAGE_EXECUTABLE ? SIM_EXECUTE : 0);
    switch (args->operation) {
    case AMDGPU_VA_OP_MAP: return sim_vm_map(vm, mapping);
    case AMDGPU_VA_OP_UNMAP: return unmap(vm, mapping.buffer, mapping.address);
    case AMDGPU_VA_OP_REPLACE: return sim_vm_unmap(vm, mapping.address, mapping.size) ?: sim_vm_map(vm, mapping);
    default: return sim_refuse(EINVAL, "unknown address operation %u", args->operation);
    }
}

static const struct sim_ioctl ioctls[] = {
    {DRM_IOCTL_AMDGPU_INFO, sim_amdgpu_info},
    {DRM_IOCTL_AMDGPU_GEM_CREATE, create_buffer},
    {DRM_IOCTL_AMDGPU_GEM_MMAP, map_for_cpu},
    {DRM_IOCTL_AMDGPU_GEM_WAIT_IDLE, wait_for_buffer},
    {DRM_IOCTL_AMDGPU_GEM_METADATA, access_metadata},
    {DRM_IOCTL_AMDGPU_GEM_OP, describe_buffer},
    {DRM_IOCTL_AMDGPU_GEM_VA, change_addresses},
    {DRM_IOCTL_AMDGPU_CTX, sim_amdgpu_context},
    {DRM_IOCTL_AMDGPU_CS, sim_amdgpu_submit},
    {DRM_IOCTL_AMDGPU_WAIT_CS, sim_amdgpu_wait},
    {0},
};

const struct sim_driver sim_amdgpu_driver = {
    .name = "amdgpu",
    .major = 3,
    .minor = 49,
    .ioctls = ioctls,
    .file_data_size = sizeof(struct sim_amdgpu_file),
    .open_file = open_file,
    .import_buffer = import_buffer,
    .close_buffer = close_buffer,
    .close_file = close_file,
};
