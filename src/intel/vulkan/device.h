/* The Intel device's objects. Each begins with the API layer's. */
#pragma once

#include "drm/code_heap.h"
#include "drm/node.h"
#include "drm/queue.h"
#include "drm/transfer.h"
#include "intel/compiler/compiler.h"
#include "intel/hw/slices.h"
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

enum { INTEL_MAX_LINE_WIDTH = 8, INTEL_MAX_ANISOTROPY = 16 };
enum { INTEL_POINT_UNITS = 8, INTEL_MAX_POINT_UNITS = 2047 }; /* in a pixel, and in the largest point */

enum {
    INTEL_SMALLEST_SCRATCH = 1024,
    INTEL_SCRATCH_SIZES = 9,
    INTEL_BORDER_COLORS = VK_BORDER_COLOR_INT_OPAQUE_WHITE + 1,
    INTEL_CUSTOM_BORDERS = 4096,
    INTEL_TEXEL_SIZES = 5,
};

/* The start of the descriptor heap. */
struct intel_heap_header {
    uint32_t heap[INTEL_DWORDS_surface_state];
    uint32_t lock[INTEL_DWORDS_surface_state]; /* at INTEL_HEAP_LOCK */
    uint32_t unit_depths[VK_MAX_VIEWPORTS][INTEL_DWORDS_depth_range];
    uint32_t slice_tables[INTEL_SLICE_TABLE_DWORDS];
    uint32_t scratch[INTEL_SCRATCH_SIZES][INTEL_DWORDS_surface_state];
    uint32_t border_colors[INTEL_BORDER_COLORS][INTEL_DWORDS_surface_state];
    uint32_t custom_borders[INTEL_CUSTOM_BORDERS][INTEL_DWORDS_surface_state]; /* a sampler reaches only 16 MiB */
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
    uint32_t users; /* the memory objects that have it as `shared` */
    bool is_listed;
    void *map;
};

struct intel_device {
    struct vk_device base;
    const struct intel_kernel *kernel;
    int fd;
    struct drm_code_heap code;
    struct drm_transfers transfers;
    _Atomic(struct vk_pipeline *) sample_copies[INTEL_TEXEL_SIZES * INTEL_MAX_LOG_SAMPLES * 2];

    pthread_mutex_t lock; /* for the rest */
    struct intel_ranges addresses[VK_MEMORY_FOR_DRIVER + 1];
    struct intel_ranges custom_borders; /* offsets in the heap */
    struct intel_buffer *buffers;       /* all that exist, since any may be used through its address */
    struct intel_allocation **owners;
    uint32_t buffer_count, buffer_capacity;
    struct intel_allocation heap;
    struct intel_allocation scratch[INTEL_SCRATCH_SIZES]; /* made when first needed */
};

struct intel_memory {
    struct vk_memory base;
    struct intel_allocation allocation; /* for descriptors, only a range of the heap */
    struct intel_allocation *shared;    /* in its place, unless the memory is private */
};

struct intel_stage {
    struct intel_shader shader; /* without its code */
    struct drm_code code;
    uint64_t constant_data;
    uint32_t scratch_surface; /* as commands name it, or 0; a larger one serves too */
};

/* The stages that are off have zeros. */
struct intel_primitive_state {
    struct intel_stage stages[IR_STAGE_FRAGMENT - IR_STAGE_TESS_CONTROL];
    struct intel_urb_vertex urb[IR_STAGE_FRAGMENT];
    struct intel_hull_shader hull;
    struct intel_tessellator tessellator;
    struct intel_domain_shader domain;
    struct intel_geometry_shader geometry;
    bool counts_primitives; /* some stage reads the primitive's id */
};

struct intel_mesh_state {
    struct intel_stage task;
    struct intel_mesh_shader shader, task_shader;
    struct intel_urb_mesh urb, task_urb;
    bool is_nv;
};

struct intel_feedback_state {
    struct intel_stream_declarations header;
    uint16_t pitches[INTEL_STREAM_BUFFERS];
    uint32_t row_count; /* 0 if nothing is captured */
    uint16_t rows[INTEL_MAX_DECLARATIONS][INTEL_STREAMS];
};

/* The commands that describe the vertex elements, ready to copy. */
struct intel_vertex_input {
    uint32_t buffers; /* a mask of the bindings that they read */
    uint32_t count;
    uint32_t dwords[1 + (INTEL_MAX_ATTRIBUTES + 1) * (INTEL_DWORDS_vertex_instancing + INTEL_DWORDS_vertex_element)];
};

struct intel_pipeline {
    struct vk_pipeline base;
    struct intel_stage first, fragment; /* the first is the compute, the vertex or the mesh shader */
    const struct intel_interface *last; /* of the stage before the rasteriser */
    uint8_t release_block;
    struct intel_compute_walker walker;
    struct intel_vertex_input vertex_input; /* unless it is dynamic */
    struct intel_primitive_state primitives;
    struct intel_mesh_state mesh;
    struct intel_feedback_state feedback;
};

static inline struct intel_stage *intel_stage_of(const struct intel_pipeline *pipeline, enum ir_stage stage)
{
    if (stage > IR_STAGE_VERTEX && stage < IR_STAGE_FRAGMENT)
        return (struct intel_stage *)&pipeline->primitives.stages[stage - IR_STAGE_TESS_CONTROL];
    return (struct intel_stage *)(stage == IR_STAGE_FRAGMENT ? &pipeline->fragment
                                  : stage == IR_STAGE_TASK   ? &pipeline->mesh.task
                                                             : &pipeline->first);
}

struct intel_compute_walker intel_describe_walker(const struct ir_shader_info *info, const struct intel_stage *stage);
/* `start` and `blocks` count 8 kilobytes. */
struct intel_urb_vertex intel_divide_urb(const struct intel_stage *stage, unsigned start, unsigned blocks,
                                         unsigned max_entries);
void intel_pack_vertex_input(struct intel_vertex_input *packed, const struct vk_vertex_input_state *input,
                             const struct intel_interface *interface);
/* These follow the compiling of the stages. */
void intel_init_primitive_stages(struct intel_pipeline *pipeline,
                                 const struct ir_shader_info *const shaders[IR_STAGE_COUNT]);
void intel_init_mesh_stages(struct intel_pipeline *pipeline, const struct ir_shader_info *task,
                            const struct ir_shader_info *mesh);
void intel_init_feedback(struct intel_pipeline *pipeline, const struct ir_feedback *feedback);
void intel_describe_feedback(struct vk_physical_device *physical);
void intel_describe_primitive_stages(struct vk_physical_device *physical);
void intel_describe_fixed_state(struct vk_physical_device *physical);
void intel_describe_mesh_stages(struct vk_physical_device *physical);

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
/* Runs the batch at the start of `batch`. `displayed` may be NULL. */
VkResult intel_submit(struct intel_device *device, struct intel_job *job, const struct vk_memory *batch,
                      const struct vk_memory *displayed);

/* A buffer surface of `count` elements; a null surface for none. */
void intel_pack_buffer(uint32_t *state, unsigned type, unsigned format, uint64_t address, uint32_t count,
                       uint32_t stride);
void intel_pack_raw_buffer(uint32_t *state, struct vk_range range);
