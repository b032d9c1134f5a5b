/* All fixed-function state, whether it comes from a pipeline or from a command.
 *
 * A field of type uint8_t holds the Vulkan enum or mask that it is named after. Each group has one dirty bit and starts
 * on a 64-bit word, so that binding a pipeline merges a short list of words. Padding is always zero: groups can be
 * hashed and compared as bytes.
 */
#pragma once

#include <stdalign.h>

#include "vulkan/object.h"

enum {
    VK_MAX_VERTEX_ATTRIBUTES = 32,
    VK_MAX_VERTEX_BUFFERS = 32,
    VK_MAX_VIEWPORTS = 16,
    VK_MAX_COLOR_ATTACHMENTS = 8,
    VK_MAX_VIEWS = 8,
    VK_MAX_FEEDBACK_BUFFERS = 4,
};

enum vk_dirty {
    /* The groups of `struct vk_graphics_state`. */
    VK_DIRTY_VERTEX_INPUT = BIT(0),
    VK_DIRTY_VERTEX_STRIDES = BIT(1),
    VK_DIRTY_ASSEMBLY = BIT(2),
    VK_DIRTY_VIEWPORTS = BIT(3),
    VK_DIRTY_SCISSORS = BIT(4),
    VK_DIRTY_RASTER = BIT(5),
    VK_DIRTY_DEPTH_BIAS = BIT(6),
    VK_DIRTY_MULTISAMPLE = BIT(7),
    VK_DIRTY_DEPTH_STENCIL = BIT(8),
    VK_DIRTY_DEPTH_BOUNDS = BIT(9),
    VK_DIRTY_STENCIL_VALUES = BIT(10),
    VK_DIRTY_BLEND = BIT(11),
    VK_DIRTY_BLEND_CONSTANTS = BIT(12),

    /* The rest of a command buffer's state. */
    VK_DIRTY_PIPELINE = BIT(13),
    VK_DIRTY_SETS = BIT(14),
    VK_DIRTY_DYNAMIC_BUFFERS = BIT(15),
    VK_DIRTY_PUSH_CONSTANTS = BIT(16),
    VK_DIRTY_VERTEX_BUFFERS = BIT(17),
    VK_DIRTY_INDEX_BUFFER = BIT(18),
    VK_DIRTY_RENDERING = BIT(19),

    VK_DIRTY_ALL = BIT(20) - 1,
};

struct vk_vertex_input_state {
    alignas(8) uint32_t attribute_mask; /* by location; other attributes hold stale values */
    uint32_t instanced_mask;            /* by binding */
    struct vk_vertex_attribute {
        VkFormat format;
        uint16_t binding, offset;
    } attributes[VK_MAX_VERTEX_ATTRIBUTES];
    uint32_t divisors[VK_MAX_VERTEX_BUFFERS]; /* of instanced bindings */
};

struct vk_assembly_state {
    alignas(8) uint8_t topology;
    bool primitive_restart;
    uint8_t patch_control_points, domain_origin;
};

struct vk_viewport_state {
    alignas(8) uint32_t count;
    bool negative_one_to_one;
    alignas(8) VkViewport items[VK_MAX_VIEWPORTS];
};

struct vk_scissor_state {
    alignas(8) uint32_t count;
    alignas(8) VkRect2D items[VK_MAX_VIEWPORTS];
};

enum vk_depth_clip { VK_DEPTH_CLIP_UNLESS_CLAMPED, VK_DEPTH_CLIP_OFF, VK_DEPTH_CLIP_ON };

struct vk_raster_state {
    alignas(8) bool discard;
    bool depth_clamp;
    uint8_t depth_clip; /* see vk_clips_depth() */
    uint8_t polygon_mode, cull_mode, front_face, provoking_vertex, line_mode;
    float line_width;
    bool depth_bias, line_stipple;
    uint16_t stipple_factor, stipple_pattern;
    uint8_t stream;
};

struct vk_depth_bias_state {
    alignas(8) float constant;
    float clamp, slope;
};

struct vk_multisample_state {
    alignas(8) uint8_t samples;
    bool sample_shading, alpha_to_coverage, alpha_to_one;
    uint32_t sample_mask;
    float min_sample_shading;
};

/* A test may be on while the rendering has no such attachment. It then passes. */
struct vk_depth_stencil_state {
    alignas(8) bool depth_test;
    bool depth_write, depth_bounds_test, stencil_test;
    uint8_t depth_compare;
    struct vk_stencil_ops {
        uint8_t fail, pass, depth_fail, compare;
    } stencil[2]; /* front, back */
};

struct vk_depth_bounds_state {
    alignas(8) float min;
    float max;
};

struct vk_stencil_values_state {
    alignas(8) uint8_t compare_mask[2]; /* front, back */
    uint8_t write_mask[2], reference[2];
};

struct vk_blend_state {
    alignas(8) bool logic_op_enable;
    uint8_t logic_op;
    uint8_t write_enables; /* a bit for each attachment; see vk_color_write_mask() */
    alignas(8) struct vk_blend_attachment {
        bool enable;
        uint8_t write_mask;
        struct vk_blend_equation {
            uint8_t src_color, dst_color, color_op, src_alpha, dst_alpha, alpha_op;
        } equation;
    } attachments[VK_MAX_COLOR_ATTACHMENTS];
};

struct vk_graphics_state {
    struct vk_assembly_state assembly;
    struct vk_raster_state raster;
    struct vk_depth_bias_state depth_bias;
    struct vk_multisample_state multisample;
    struct vk_depth_stencil_state depth_stencil;
    struct vk_depth_bounds_state depth_bounds;
    struct vk_stencil_values_state stencil_values;
    struct vk_blend_state blend;
    alignas(8) float blend_constants[4];
    alignas(8) uint16_t vertex_strides[VK_MAX_VERTEX_BUFFERS];
    struct vk_vertex_input_state vertex_input;
    struct vk_viewport_state viewports;
    struct vk_scissor_state scissors;
};

/* The attachments as a pipeline or a secondary command buffer knows them. An unused one is VK_FORMAT_UNDEFINED. */
struct vk_attachment_formats {
    uint32_t view_mask, color_count;
    VkFormat colors[VK_MAX_COLOR_ATTACHMENTS], depth, stencil;
};

static inline bool vk_clips_depth(const struct vk_raster_state *raster)
{
    return raster->depth_clip == VK_DEPTH_CLIP_UNLESS_CLAMPED ? !raster->depth_clamp
                                                              : raster->depth_clip == VK_DEPTH_CLIP_ON;
}

static inline VkColorComponentFlags vk_color_write_mask(const struct vk_blend_state *blend, uint32_t attachment)
{
    return blend->write_enables & BIT(attachment) ? blend->attachments[attachment].write_mask : 0;
}
