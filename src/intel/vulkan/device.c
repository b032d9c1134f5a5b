/* The logical device and its memory. */
#include "intel/vulkan/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "intel/vulkan/commands.h"
#include "intel/vulkan/image.h"

/* Threads are numbered as if no part of the largest chip were fused off. */
enum { SCRATCH_THREADS = 32 * 16 * 8 };
enum { SCRATCH_NAME_SHIFT = 4 };

const struct backend_sizes backend_sizes = {
    .physical_device = sizeof(struct intel_physical_device),
    .device = sizeof(struct intel_device),
    .queue = sizeof(struct intel_queue),
    .memory = sizeof(struct intel_memory),
    .image = sizeof(struct intel_image),
    .image_view = sizeof(struct intel_image_view),
    .sampler = sizeof(struct intel_sampler),
    .pipeline = sizeof(struct intel_pipeline),
    .command_pool = sizeof(struct drm_command_pool),
    .command_buffer = sizeof(struct intel_command_buffer),
};

/* The functions down to backend_memory_init() need the device's lock. */

static bool list_buffer(struct intel_device *device, struct intel_allocation *allocation)
{
    if (device->buffer_count == device->buffer_capacity) {
        uint32_t capacity = MAX(2 * device->buffer_capacity, 64);
        struct intel_buffer *buffers = reallocarray(device->buffers, capacity, sizeof *buffers);
        device->buffers = buffers ? buffers : device->buffers;
        struct intel_allocation **owners = buffers ? reallocarray(device->owners, capacity, sizeof *owners) : NULL;
        if (!owners)
            return false;
        device->owners = owners;
        device->buffer_capacity = capacity;
    }
    allocation->is_listed = true;
    allocation->index = device->buffer_count++;
    device->buffers[allocation->index] = (struct intel_buffer){allocation->handle, allocation->range.address};
    device->owners[allocation->index] = allocation;
    return true;
}

static void move_in_list(struct intel_device *device, const struct intel_allocation *allocation, uint32_t to)
{
    uint32_t from = allocation->index;
    SWAP(device->buffers[from], device->buffers[to]);
    SWAP(device->owners[from], device->owners[to]);
    device->owners[from]->index = from;
    device->owners[to]->index = to;
}

static void unlist_buffer(struct intel_device *device, struct intel_allocation *allocation)
{
    if (allocation->is_listed)
        move_in_list(device, allocation, --device->buffer_count);
    allocation->is_listed = false;
}

static VkResult map_buffer(const struct intel_device *device, struct intel_allocation *allocation)
{
    uint64_t offset;
    int error = device->kernel->get_map_offset(device->fd, allocation->handle, &offset);
    if (error)
        return allocation->users ? drm_import_error(-error) : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    void *map = mmap(NULL, allocation->size, PROT_READ | PROT_WRITE, MAP_SHARED, device->fd, offset);
    allocation->map = map == MAP_FAILED ? NULL : map;
    return allocation->map ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static void close_buffer(const struct intel_device *device, struct intel_allocation *allocation)
{
    if (allocation->map)
        munmap(allocation->map, allocation->size);
    drmCloseBufferHandle(device->fd, allocation->handle);
    allocation->handle = 0;
}

/* The allocation has its range. */
static VkResult create_buffer(struct intel_device *device, struct intel_allocation *allocation, uint64_t size,
                              enum intel_placement placement)
{
    uint32_t handle;
    if (device->kernel->create_buffer(device->fd, size, placement, &handle))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    allocation->handle = handle;
    allocation->size = size;
    const bool is_mapped = placement == INTEL_IN_SYSTEM || placement == INTEL_IN_VISIBLE_DEVICE;
    VkResult result = is_mapped ? map_buffer(device, allocation) : VK_SUCCESS;
    if (result == VK_SUCCESS && !list_buffer(device, allocation))
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result != VK_SUCCESS)
        close_buffer(device, allocation);
    return result;
}

static VkResult allocate(struct intel_device *device, struct intel_allocation *allocation, uint64_t size,
                         enum vk_memory_use use, enum intel_placement placement)
{
    bool in_heap = use == VK_MEMORY_FOR_DESCRIPTORS;
    uint64_t alignment = placement == INTEL_IN_SYSTEM ? INTEL_SYSTEM_ALIGNMENT : INTEL_DEVICE_ALIGNMENT;
    if (!intel_ranges_take(&device->addresses[use], &allocation->range, size,
                           in_heap ? INTEL_SURFACE_STATE_BYTES : alignment))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (in_heap) {
        allocation->map = (char *)device->heap.map + (allocation->range.address - INTEL_HEAP_BASE);
        return VK_SUCCESS;
    }
    VkResult result = create_buffer(device, allocation, size, placement);
    if (result != VK_SUCCESS)
        intel_ranges_return(&device->addresses[use], &allocation->range);
    return result;
}

static void release(struct intel_device *device, struct intel_allocation *allocation, enum vk_memory_use use)
{
    if (allocation->handle) {
        unlist_buffer(device, allocation);
        close_buffer(device, allocation);
    }
    intel_ranges_return(&device->addresses[use], &allocation->range);
}

static void release_shared(struct intel_device *device, struct intel_allocation *allocation)
{
    if (--allocation->users)
        return;
    release(device, allocation, VK_MEMORY_FOR_APPLICATION);
    vk_free(&device->base.allocator, allocation);
}

static VkResult allocate_shared(struct intel_device *device, struct intel_memory *memory,
                                enum intel_placement placement)
{
    struct intel_allocation *allocation =
        vk_alloc(&device->base.allocator, sizeof *allocation, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!allocation)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = allocate(device, allocation, memory->base.size, VK_MEMORY_FOR_APPLICATION, placement);
    if (result != VK_SUCCESS) {
        vk_free(&device->base.allocator, allocation);
        return result;
    }
    if (memory->base.sharing == VK_MEMORY_DISPLAYED)
        unlist_buffer(device, allocation);
    allocation->users = 1;
    memory->shared = allocation;
    return VK_SUCCESS;
}

/* Takes over the handle. The buffer may be in device memory, so it is aligned for that. */
static VkResult adopt_buffer(struct intel_device *device, uint32_t handle, uint64_t size,
                             struct intel_allocation **adopted)
{
    struct intel_allocation *allocation =
        vk_alloc(&device->base.allocator, sizeof *allocation, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!allocation || !intel_ranges_take(&device->addresses[VK_MEMORY_FOR_APPLICATION], &allocation->range, size,
                                          INTEL_DEVICE_ALIGNMENT)) {
        drmCloseBufferHandle(device->fd, handle);
        vk_free(&device->base.allocator, allocation);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    allocation->handle = handle;
    allocation->size = size;
    allocation->users = 1;
    *adopted = allocation;
    return list_buffer(device, allocation) ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* The kernel has one handle for a buffer however often it is imported, and a job may list it only once. */
static VkResult import_shared(struct intel_device *device, struct intel_memory *memory, bool is_mapped)
{
    uint32_t handle, index = 0;
    if (drmPrimeFDToHandle(device->fd, memory->base.dma_buf, &handle))
        return drm_import_error(errno);
    const off_t size = lseek(memory->base.dma_buf, 0, SEEK_END);
    while (index < device->buffer_count && device->buffers[index].handle != handle)
        index++;
    if (index < device->buffer_count)
        (memory->shared = device->owners[index])->users++;
    else
        VK_TRY(adopt_buffer(device, handle, MAX(size, 1), &memory->shared));
    if (size < (off_t)memory->base.size)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    return is_mapped && !memory->shared->map ? map_buffer(device, memory->shared) : VK_SUCCESS;
}

static struct intel_allocation *allocation_of(const struct vk_memory *memory)
{
    struct intel_memory *self = CONTAINER_OF(memory, struct intel_memory, base);
    return self->shared ? self->shared : &self->allocation;
}

static VkResult provide_memory(struct intel_device *device, struct intel_memory *memory, enum intel_placement placement)
{
    if (!memory->base.sharing)
        return allocate(device, &memory->allocation, memory->base.size, memory->base.use, placement);
    if (memory->base.sharing != VK_MEMORY_IMPORTED)
        return allocate_shared(device, memory, placement == INTEL_IN_DEVICE ? INTEL_IN_SHARED_DEVICE : placement);
    VkResult result = import_shared(device, memory, placement != INTEL_IN_DEVICE);
    if (result != VK_SUCCESS && memory->shared)
        release_shared(device, memory->shared);
    return result;
}

VkResult backend_memory_init(struct vk_device *device, struct vk_memory *memory)
{
    struct intel_device *self = intel_device_of(device);
    if (memory->size > device->physical->properties.maxMemoryAllocationSize)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    enum intel_placement placement = INTEL_IN_SYSTEM;
    if (memory->flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        placement = memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT ? INTEL_IN_VISIBLE_DEVICE : INTEL_IN_DEVICE;
    pthread_mutex_lock(&self->lock);
    VkResult result = provide_memory(self, CONTAINER_OF(memory, struct intel_memory, base), placement);
    if (result == VK_SUCCESS) {
        memory->address = allocation_of(memory)->range.address;
        memory->map = allocation_of(memory)->map;
    }
    pthread_mutex_unlock(&self->lock);
    return result;
}

void backend_memory_finish(struct vk_device *device, struct vk_memory *memory)
{
    struct intel_device *self = intel_device_of(device);
    pthread_mutex_lock(&self->lock);
    if (memory->sharing)
        release_shared(self, allocation_of(memory));
    else
        release(self, allocation_of(memory), memory->use);
    pthread_mutex_unlock(&self->lock);
}

VkResult backend_memory_export(struct vk_device *device, const struct vk_memory *memory, int *dma_buf)
{
    return drmPrimeHandleToFD(intel_device_of(device)->fd, allocation_of(memory)->handle, DRM_CLOEXEC | DRM_RDWR,
                              dma_buf)
               ? drm_export_error(errno)
               : VK_SUCCESS;
}

VkResult intel_get_scratch(struct intel_device *device, uint32_t size, uint32_t *surface)
{
    unsigned index = log2_ceil(DIV_ROUND_UP(size, INTEL_SMALLEST_SCRATCH));
    uint32_t pitch = INTEL_SMALLEST_SCRATCH << index;
    struct intel_allocation *scratch = &device->scratch[index];
    struct intel_heap_header *header = device->heap.map;
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&device->lock);
    if (!scratch->handle) {
        result =
            allocate(device, scratch, (uint64_t)pitch * SCRATCH_THREADS, VK_MEMORY_FOR_APPLICATION, INTEL_IN_DEVICE);
        intel_pack_buffer(header->scratch[index], INTEL_SURFACE_SCRATCH, INTEL_SURFACE_FORMAT_RAW,
                          scratch->range.address, SCRATCH_THREADS, pitch);
    }
    pthread_mutex_unlock(&device->lock);
    *surface = offsetof(struct intel_heap_header, scratch[index]) >> SCRATCH_NAME_SHIFT;
    return result;
}

/* The lock keeps every listed buffer alive until the kernel has taken it. */
VkResult intel_submit(struct intel_device *device, struct intel_job *job, const struct vk_memory *batch,
                      const struct vk_memory *displayed)
{
    pthread_mutex_lock(&device->lock);
    int error = -ENOMEM;
    if (!displayed || list_buffer(device, allocation_of(displayed))) {
        move_in_list(device, allocation_of(batch), 0);
        job->buffers = device->buffers;
        job->buffer_count = device->buffer_count;
        job->displayed = displayed ? allocation_of(displayed)->handle : 0;
        error = device->kernel->submit(device->fd, job);
    }
    if (displayed)
        unlist_buffer(device, allocation_of(displayed));
    pthread_mutex_unlock(&device->lock);
    if (error == -ENOMEM)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (error)
        vk_report_error(device->base.physical->instance, "the kernel refused a submission: %s", strerror(-error));
    return error ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult backend_device_init(struct vk_device *device)
{
    struct intel_device *self = intel_device_of(device);
    const struct intel_physical_device *physical = CONTAINER_OF(device->physical, struct intel_physical_device, base);
    self->kernel = physical->kernel;
    self->transfers.tiled_offset = intel_build_tile4_offset;
    self->fd = open(physical->node.path, O_RDWR | O_CLOEXEC);
    if (self->fd < 0) {
        vk_report_error(device->physical->instance, "cannot open %s: %s", physical->node.path, strerror(errno));
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    pthread_mutex_init(&self->lock, NULL);
    const uint64_t header_size = sizeof(struct intel_heap_header);
    intel_ranges_init(&self->addresses[VK_MEMORY_FOR_APPLICATION], INTEL_APPLICATION_BASE, INTEL_APPLICATION_SIZE);
    intel_ranges_init(&self->addresses[VK_MEMORY_FOR_DESCRIPTORS], INTEL_HEAP_BASE + header_size,
                      INTEL_HEAP_SIZE - header_size);
    intel_ranges_init(&self->addresses[VK_MEMORY_FOR_DRIVER], INTEL_DRIVER_BASE, INTEL_DRIVER_SIZE);

    self->heap.range.address = INTEL_HEAP_BASE;
    VkResult result = create_buffer(self, &self->heap, INTEL_HEAP_SIZE, INTEL_IN_VISIBLE_DEVICE);
    if (result != VK_SUCCESS) {
        backend_device_finish(device);
        return result;
    }
    struct intel_heap_header *header = self->heap.map;
    static_assert(offsetof(struct intel_heap_header, lock) == INTEL_HEAP_LOCK, "shaders know where the lock is");
    for (unsigned i = 0; i < VK_MAX_VIEWPORTS; i++)
        intel_pack_depth_range(header->unit_depths[i], &(struct intel_depth_range){0, 1});
    intel_fill_slice_tables(header->slice_tables, intel_pixel_pipes(physical->card.drawing_subslices));
    intel_pack_raw_buffer(header->heap, (struct vk_range){INTEL_HEAP_BASE, INTEL_HEAP_SIZE});
    intel_init_border_colors(self);
    return VK_SUCCESS;
}

void backend_device_finish(struct vk_device *device)
{
    struct intel_device *self = intel_device_of(device);
    drm_transfers_finish(device, &self->transfers);
    intel_finish_sample_copies(self);
    drm_code_heap_finish(device, &self->code);
    for (uint32_t i = 0; i < INTEL_SCRATCH_SIZES; i++)
        if (self->scratch[i].handle)
            close_buffer(self, &self->scratch[i]);
    if (self->heap.handle)
        close_buffer(self, &self->heap);
    free(self->buffers);
    free(self->owners);
    pthread_mutex_destroy(&self->lock);
    close(self->fd);
}
