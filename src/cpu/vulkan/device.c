/* The logical device, its memory and its pipelines. */
#include "cpu/vulkan/device.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "cpu/raster/raster.h"
#include "cpu/runtime/compute.h"
#include "cpu/runtime/image.h"

enum {
    PAGE_SIZE = 4 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
    LARGEST_HEAP_ALLOCATION = 32 << 10,
};

/* Zeros after an allocation. GPUs forgive a shader that overruns a buffer a little, so programs do it unawares. */
enum { MARGIN = 512 };
static_assert((int)MARGIN >= (int)CPU_MEMORY_SLACK, "vectors are read whole");

const struct backend_sizes backend_sizes = {
    .device = sizeof(struct cpu_device),
    .queue = sizeof(struct cpu_queue),
    .buffer_view = sizeof(struct cpu_buffer_view),
    .image = sizeof(struct cpu_image),
    .image_view = sizeof(struct cpu_image_view),
    .sampler = sizeof(struct cpu_sampler),
    .pipeline = MAX(sizeof(struct cpu_compute_pipeline), sizeof(struct cpu_graphics_pipeline)),
    .command_pool = sizeof(struct cpu_command_pool),
    .command_buffer = sizeof(struct cpu_command_buffer),
};

VkResult backend_device_init(struct vk_device *device)
{
    return cpu_routines_init(&((struct cpu_device *)device)->routines, device);
}

static size_t null_buffer_size(const struct vk_device *device)
{
    return (size_t)device->physical->properties.maxStorageBufferRange + MARGIN;
}

/* GPUs forgive such a descriptor, and shaders here have no bounds checks unless the program asks for them. So it gets
 * addresses for every offset, which cost no memory until they are written. */
uint64_t backend_null_buffer_address(struct vk_device *device)
{
    struct cpu_device *self = (struct cpu_device *)device;
    if (!self->null_buffer) {
        const size_t size = null_buffer_size(device);
        void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (map == MAP_FAILED)
            cpu_device_lose(device, "a descriptor has a null buffer, and there is no room to stand in for it");
        else if (!atomic_compare_exchange_strong(&self->null_buffer, &(void *){NULL}, map))
            munmap(map, size);
    }
    return (uintptr_t)self->null_buffer;
}

void backend_device_finish(struct vk_device *device)
{
    void *null_buffer = ((struct cpu_device *)device)->null_buffer;
    if (null_buffer)
        munmap(null_buffer, null_buffer_size(device));
    cpu_routines_finish(&((struct cpu_device *)device)->routines);
}

void cpu_device_lose(struct vk_device *device, const char *reason)
{
    if (!atomic_exchange(&((struct cpu_device *)device)->failed, true))
        vk_report_error(device->physical->instance, "the device is lost: %s", reason);
}

bool cpu_device_has_failed(const struct vk_device *device)
{
    return ((const struct cpu_device *)device)->failed || device->lost;
}

static size_t mapping_size(const struct vk_memory *memory)
{
    return align_up(memory->size + MARGIN, PAGE_SIZE);
}

/* Huge pages spare the TLB, and fault in several times faster. The kernel gives them only to aligned addresses. */
static void *map_pages(size_t size)
{
    size_t extra = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 0;
    char *start = mmap(NULL, size + extra, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (!extra)
        return start;

    size_t skipped = align_up((uintptr_t)start, HUGE_PAGE_SIZE) - (uintptr_t)start;
    if (skipped)
        munmap(start, skipped);
    munmap(start + skipped + size, extra - skipped);
    madvise(start + skipped, size, MADV_HUGEPAGE);
    return start + skipped;
}

static void *allocate_from_heap(size_t size)
{
    size = align_up(size + MARGIN, CPU_CACHE_LINE);
    void *memory = aligned_alloc(CPU_CACHE_LINE, size);
    return memory ? memset(memory, 0, size) : NULL;
}

VkResult backend_memory_init(struct vk_device *device, struct vk_memory *memory)
{
    if (memory->size > device->physical->properties.maxMemoryAllocationSize)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (memory->imported)
        memory->map = memory->imported;
    else if (memory->size <= LARGEST_HEAP_ALLOCATION)
        memory->map = allocate_from_heap(memory->size);
    else
        memory->map = map_pages(mapping_size(memory));
    memory->address = (uintptr_t)memory->map;
    return memory->map ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

void backend_memory_finish(UNUSED struct vk_device *device, struct vk_memory *memory)
{
    if (memory->imported)
        return;
    if (memory->size <= LARGEST_HEAP_ALLOCATION)
        free(memory->map);
    else
        munmap(memory->map, mapping_size(memory));
}
