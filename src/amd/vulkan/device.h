/* The AMD device's objects. */
#pragma once

#include "amd/compiler/compiler.h"
#include "amd/hw/layout.h"
#include "amd/kernel/amdgpu.h"
#include "drm/chunks.h"
#include "drm/code_heap.h"
#include "drm/queue.h"
#include "drm/transfer.h"

enum { AMD_GRAPHICS_FAMILY, AMD_COMPUTE_FAMILY };
enum { AMD_TRANSFER_PIPELINES = 40, AMD_MAX_SAMPLES = 8, AMD_MAX_IMAGE_SIDE = 1 << (AMD_MAX_LEVELS - 1) };

enum { AMD_MAX_BORDER_COLORS = 4096, AMD_MAX_ANISOTROPY = 16 };

struct amd_physical_device {
    struct vk_physical_device base;
    struct amd_kernel kernel;
};

struct amd_device {
    struct vk_device base;
    const struct amd_kernel *kernel;
    amdgpu_context_handle context;
    pthread_mutex_t list_lock; /* for the buffers that every submission lists */
    struct drm_amdgpu_bo_list_entry *listed;
    uint32_t listed_count, listed_capacity;
    struct drm_code_heap code_heap;
    struct drm_transfers transfers;
    _Atomic(struct vk_pipeline *) image_transfers[AMD_TRANSFER_PIPELINES];
    struct amd_buffer rings[AMD_RING_COUNT]; /* made with the features or the first shaders that need them */
    struct amd_ib task_starts[2];            /* what tells each family's ring of the task rings */
    _Atomic(struct vk_pipeline *) counter_shaders[2];
    struct amd_buffer border_colors;
    _Atomic bool border_is_taken[AMD_MAX_BORDER_COLORS];
};

struct amd_queue {
    struct drm_queue base;
    struct amd_preamble *preamble;      /* and, behind it, the outgrown ones that earlier work may still use */
    struct amd_preamble *task_preamble; /* likewise, of the compute ring that runs its task shaders */
};

struct amd_memory {
    struct vk_memory base;
    struct amd_buffer buffer;
};

struct amd_image {
    struct vk_image base;
    struct amd_plane {
        enum amd_swizzle_mode mode;
        uint64_t offset;
        struct amd_layout layout;
    } planes[2]; /* colour or depth, and stencil */
};

struct amd_image_view {
    struct vk_image_view base;
    uint32_t sampled[AMD_IMAGE_DESCRIPTOR_SIZE / sizeof(uint32_t)],
        storage[AMD_IMAGE_DESCRIPTOR_SIZE / sizeof(uint32_t)];
};

struct amd_buffer_view {
    struct vk_buffer_view base;
    uint32_t descriptor[AMD_BUFFER_DESCRIPTOR_SIZE / sizeof(uint32_t)];
};

struct amd_sampler {
    struct vk_sampler base;
    uint32_t descriptor[AMD_SAMPLER_DESCRIPTOR_SIZE / sizeof(uint32_t)];
};

/* The hardware's stages. A compute pipeline has only the first place. */
enum { AMD_SHADER_GEOMETRY, AMD_SHADER_PIXEL, AMD_SHADER_TASK, AMD_SHADER_HULL, AMD_SHADER_VERTEX, AMD_MAX_SHADERS };
enum { AMD_MAX_PIPELINE_DWORDS = 224, AMD_MAX_COMPUTE_DWORDS = 20 };

struct amd_shader {
    struct drm_code code;
    uint64_t address;        /* as the registers take it */
    uint16_t first_register; /* of its user SGPRs */
    struct amd_user_data user_data;
    uint16_t sources[AMD_MAX_USER_SGPRS]; /* of their values: offsets in the command buffer */
    uint32_t user_dirt, upload_dirt;      /* the dirty bits that outdate them, and the memory that they point to */
};

enum { AMD_VERTEX_DIRT = VK_DIRTY_VERTEX_INPUT | VK_DIRTY_VERTEX_STRIDES | VK_DIRTY_VERTEX_BUFFERS };

/* What an attribute's descriptor takes from the vertex input state. All zeros reads zeros. */
struct amd_fetch {
    uint16_t format, selects;
    uint16_t offset;
    uint8_t binding, size;
};

struct amd_pipeline {
    struct vk_pipeline base;
    struct amd_device *device;
    struct amd_shader shaders[AMD_MAX_SHADERS];
    uint32_t scratch_size; /* bytes for a lane */

    /* What dynamic state is combined with. */
    uint32_t attributes, color_mask;
    bool per_sample;
    enum ir_primitive output; /* IR_PRIMITIVE_NONE if it is the draw's */
    bool has_mesh_shader, is_legacy, is_internal;
    uint8_t first_shader;    /* the one with the vertex or mesh shader */
    uint8_t later_shaders;   /* a mask of the others on the graphics ring */
    uint16_t stream_buffers; /* VGT_STRMOUT_BUFFER_CONFIG */

    uint32_t attribute_count;
    struct amd_fetch fetches[VK_MAX_VERTEX_ATTRIBUTES]; /* unless the vertex input is dynamic */

    uint32_t packet_dwords;
    uint32_t packets[AMD_MAX_PIPELINE_DWORDS]; /* that bind it */
    uint32_t task_packet_dwords;
    uint32_t task_packets[AMD_MAX_COMPUTE_DWORDS];
};

/* The packets in one chunk, without the padding and the link to the next. */
struct amd_segment {
    const uint32_t *start;
    uint32_t dwords;
    struct amd_segment *next;
};

struct amd_command_buffer {
    struct drm_command_buffer base;
    uint32_t *next, *end; /* the room left in the last segment */
    struct amd_segment *first_segment, *last_segment;
    uint32_t *last_size; /* where that segment's size goes: into `ib`, or into the link to it */
    struct amd_ib ib;
    uint32_t scratch_size;
    uint64_t fence; /* a word to wait on, once needed */

    /* The packets for the compute ring wait in host memory, and become `task_ib` at the end. */
    struct amd_task_packets *first_tasks, *last_tasks;
    struct amd_ib task_ib;
    struct amd_segment *first_task_segment;
    bool tasks_may_run; /* that ring has waited for all barriers so far */

    const struct amd_pipeline *last_pipeline; /* of a draw */
    struct {
        uint32_t zero, state, grid[3];
        uint32_t first_vertex, first_instance;
        uint32_t vertex_table, feedback_table, uploads[AMD_MAX_SHADERS + 1]; /* the last is for compute */
    } user_words; /* the values of user SGPRs that the API layer does not keep */
    uint32_t
        instance_count; /* in its register; 0 if that, or the SGPRs of the first vertex and instance, are unknown */
    struct amd_fetch fetches[VK_MAX_VERTEX_ATTRIBUTES]; /* of a dynamic vertex input */
    uint32_t open_queries;
    uint64_t condition; /* the address, or 0 */
    bool inverts_condition, pauses_statistics;
    bool knows_count_control, counts_samples, attachments_are_flushed;
};

#define AMD_OBJECT(type, pointer) ((struct type *)(pointer))

/* Submits with the list of shared buffers. `displayed` may be NULL. */
VkResult amd_submit(struct amd_device *device, struct amd_submission *job, const struct vk_memory *displayed);

void amd_write_buffer_descriptor(uint32_t *descriptor, struct vk_range range);
const struct amd_texel_format *amd_texel_format(VkFormat format);
/* The layout of the driver's own compute shaders. */
struct vk_pipeline_layout amd_transfer_layout(struct arena *arena);
