/* Command buffers: the state that they track, and the arguments of the actions that a device records. */
#pragma once

#include "vulkan/descriptor.h"
#include "vulkan/graphics_state.h"

struct vk_command_pool {
    struct vk_object object;
    struct vk_device *device;
    VkAllocationCallbacks allocator;
    uint32_t family;
    struct vk_command_buffer *in_use, *spare;
};

/* What is bound for graphics, or for compute. */
struct vk_bindings {
    uint32_t dirty;      /* enum vk_dirty */
    uint32_t dirty_sets; /* which sets made VK_DIRTY_SETS; the device clears it if it uses it */
    struct vk_pipeline *pipeline;
    uint64_t sets[VK_MAX_SETS];                              /* addresses */
    struct vk_range dynamic_buffers[VK_MAX_DYNAMIC_BUFFERS]; /* with their offsets added */
};

/* Resuming and suspending are already turned into loading and storing. */
struct vk_attachment {
    struct vk_image_view *view; /* NULL if unused */
    bool load, clear, store;    /* with neither `load` nor `clear`, the contents may be anything */
    VkClearValue clear_value;
    VkResolveModeFlagBits resolve_mode;
    struct vk_image_view *resolve_view; /* NULL for no resolve */
};

/* A secondary command buffer that continues a rendering knows only `formats` and `samples`. */
struct vk_rendering {
    bool active;
    struct vk_attachment_formats formats;
    uint32_t samples; /* 0 without attachments */
    VkRect2D area;
    uint32_t layer_count; /* with multiview, one past the highest view */
    struct vk_attachment colors[VK_MAX_COLOR_ATTACHMENTS], depth, stencil;
};

struct vk_command_buffer {
    struct vk_object object;
    struct vk_device *device;
    struct vk_command_pool *pool;
    struct vk_command_buffer *previous, *next; /* in the pool */
    VkCommandBufferLevel level;
    VkCommandBufferUsageFlags usage;
    VkResult result;        /* the first failure */
    bool recorded;          /* begun since the last reset */
    struct vk_owned *owned; /* host memory that goes with the next reset */

    /* Everything from here on is zeroed, and dirty, when recording begins. */
    struct vk_bindings graphics, compute;
    alignas(16) uint8_t push_constants[VK_MAX_PUSH_CONSTANTS];
    struct vk_range index_buffer;
    uint32_t index_size;           /* in bytes */
    uint32_t dirty_vertex_buffers; /* which ones made VK_DIRTY_VERTEX_BUFFERS; the device clears it if it uses it */
    struct vk_range vertex_buffers[VK_MAX_VERTEX_BUFFERS];
    struct vk_range feedback_buffers[VK_MAX_FEEDBACK_BUFFERS];
    struct vk_graphics_state state;
    struct vk_rendering rendering;
    bool drawing_for_driver;          /* the draws belong to a blit, and no query counts them */
    bool may_inherit_occlusion;       /* a secondary one may run inside an occlusion query */
    struct vk_pass_instance *pass;    /* the current render pass, or the last one */
    struct vk_push_set *push_sets[2]; /* by bind point */
};

/* The union of the memory, buffer and image barriers of one command. */
struct vk_barrier {
    VkPipelineStageFlags2 src_stages, dst_stages;
    VkAccessFlags2 src_access, dst_access;
};

struct vk_dispatch {
    uint32_t base[3], groups[3];
    uint64_t indirect; /* if not 0, the address of the three group counts */
};

struct vk_draw {
    bool indexed;
    uint32_t count, first; /* vertices or indices */
    int32_t vertex_offset; /* added to each index */
    uint32_t instance_count, first_instance;
    uint32_t index; /* what shaders read as DrawIndex; only VK_EXT_multi_draw sets it */
};

enum vk_indirect_kind { VK_INDIRECT_VERTICES, VK_INDIRECT_INDICES, VK_INDIRECT_MESH, VK_INDIRECT_MESH_NV };

struct vk_indirect_draw {
    enum vk_indirect_kind kind;
    uint64_t address;
    uint32_t stride, count;
    uint64_t count_address; /* if not 0, a 32-bit count that `count` limits */
};

/* For each buffer of transform feedback, a 32-bit count of the bytes in it, or 0. */
struct vk_feedback_counters {
    uint64_t addresses[VK_MAX_FEEDBACK_BUFFERS];
};

/* Draws (counter - skipped) / stride vertices. */
struct vk_feedback_draw {
    uint64_t counter;
    uint32_t skipped, stride;
    uint32_t instance_count, first_instance;
};

VK_DEFINE_CASTS(vk_command_pool, VkCommandPool)
VK_DEFINE_CASTS(vk_command_buffer, VkCommandBuffer)

/* vkEndCommandBuffer will return the first failure. Commands keep coming until then. */
static inline void vk_command_buffer_fail(struct vk_command_buffer *cmd, VkResult result)
{
    if (cmd->result == VK_SUCCESS)
        cmd->result = result;
}

static inline struct vk_bindings *vk_bindings_at(struct vk_command_buffer *cmd, VkPipelineBindPoint point)
{
    return point == VK_PIPELINE_BIND_POINT_COMPUTE ? &cmd->compute : &cmd->graphics;
}

/* `size` is a multiple of 4. For so few bytes, a call to memcpy() would be much of the cost of a draw. */
static inline void vk_copy_push_constants(void *to, const void *from, size_t size)
{
    enum { PIECE = 16, WORD = 4 };
    size_t done = 0;
    for (; done + PIECE <= size; done += PIECE)
        memcpy((char *)to + done, (const char *)from + done, PIECE);
    for (; done < size; done += WORD)
        memcpy((char *)to + done, (const char *)from + done, WORD);
}

/* Zeroed host memory that lasts until the reset. Returns NULL after failing the command buffer. */
void *vk_command_buffer_alloc(struct vk_command_buffer *cmd, size_t size);
