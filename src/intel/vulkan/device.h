/* The Intel device's objects. Each begins with the API layer's. */
#pragma once

#include "drm/code_heap.h"
#include "drm/node.h"
#include "drm/queue.h"
#include "drm/transfer.h"
#include "intel/compiler/compiler.h"
#include "intel/kernel/kernel.h"
#include "intel/vulkan/ranges.h"

/* Code is reached by a 32-bit offset, and a surface state by a 20-bit index, so each has addresses of its own. */
#define INTEL_DRIVER_BASE BIT64(32)
#define INTEL_DRIVER_SIZE (BIT64(32) - INTEL_DEVICE_ALIGNMENT)
#define INTEL_HEAP_BASE BIT64(33)
#define INTEL_HEAP_SIZE BIT64(26)
#define INTEL_APPLICATION_BASE BIT64(34)
#define INTEL_APPLICATION_SIZE (BIT64(47) - INTEL_APPLICATION_BASE)

/* The kernel's table of cache settings has, at this index, the one that keeps everything in L3. */
enum { INTEL_MOCS_CACHED = 3 << 1 };

enum { INTEL_MAX_LINE_WIDTH = 8, INTEL_MAX_POINT_SIZE = 255 };

enum {
    INTEL_SMALLEST_SCRATCH = 1024,
    INTEL_SCRATCH_SIZES = 9,
    INTEL_BORDER_COLORS = VK_BORDER_COLOR_INT_OPAQUE_WHITE + 1
};

/* The start of the descriptor heap. */
struct intel_heap_header {
    uint32_t heap[INTEL_DWORDS_surface_state];
    uint32_t scratch[INTEL_SCRATCH_SIZES][INTEL_DWORDS_surface_state];
    uint32_t border_colors[INTEL_BORDER_COLORS][INTEL_DWORDS_surface_state];
    uint32_t whole_pixels[VK_MAX_VIEWPORTS][8]; /* zeros, which turn coarse shading off */
    uint32_t unread[INTEL_DWORDS_surface_state];
};

struct intel_physical_device {
    struct vk_physical_device base;
    const struct intel_kernel *kernel;
    struct drm_node node;
    struct intel_card card;
};

/* A buffer of the kernel's, with its place in the address space. */
struct intel_allocation {
    struct intel_range range;
    uint32_t handle;
    uint64_t size;  /* without the padding of the range */
    uint32_t index; /* among the device's `buffers` */
    void *map;
};

struct intel_device {
    struct vk_device base;
    const struct intel_kernel *kernel;
    int fd;
    struct drm_code_heap code;
    struct drm_transfers transfers;

    pthread_mutex_t lock; /* for the rest */
    struct intel_ranges addresses[VK_MEMORY_FOR_DRIVER + 1];
    struct intel_buffer *buffers; /* all that exist, since any may be used through its address */
    struct intel_allocation **owners;
    uint32_t buffer_count, buffer_capacity;
    struct intel_allocation heap;
    struct intel_allocation scratch[INTEL_SCRATCH_SIZES]; /* made when first needed */
};

struct intel_memory {
    struct vk_memory base;
    struct intel_allocation allocation; /* for descriptors, only a range of the heap */
};

struct intel_stage {
    struct intel_shader shader; /* without its code */
    struct drm_code code;
    uint64_t constant_data;
    uint32_t scratch_surface; /* as commands name it, or 0; a larger one serves too */
};

struct intel_pipeline {
    struct vk_pipeline base;
    struct intel_stage first, fragment; /* the first is the compute or the vertex shader */
    struct intel_compute_walker walker;
};

struct intel_queue {
    struct drm_queue base;
    uint32_t context;
    struct vk_memory *preamble; /* sets the context's state; it is also the batch of a submission without commands */
    bool is_prepared;
};

static inline struct intel_device *intel_device_of(struct vk_device *device)
{
    return CONTAINER_OF(device, struct intel_device, base);
}

static inline const struct intel_card *intel_card_of(const struct vk_device *device)
{
    return &CONTAINER_OF(device->physical, struct intel_physical_device, base)->card;
}

static inline uint32_t intel_heap_handle(uint64_t address)
{
    return (address - INTEL_HEAP_BASE) << INTEL_HANDLE_SHIFT;
}

/* Names a surface that has `size` bytes for every thread that can run. */
VkResult intel_get_scratch(struct intel_device *device, uint32_t size, uint32_t *surface);
/* Runs the batch at the start of `batch`. */
VkResult intel_submit(struct intel_device *device, struct intel_job *job, const struct vk_memory *batch);

/* A buffer surface of `count` elements; a null surface for none. */
void intel_pack_buffer(uint32_t *state, unsigned type, unsigned format, uint64_t address, uint32_t count,
                       uint32_t stride);
void intel_pack_raw_buffer(uint32_t *state, struct vk_range range);
void intel_pack_border_colors(struct intel_heap_header *header);
