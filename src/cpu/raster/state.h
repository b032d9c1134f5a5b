/* Snapshots of the state that draws need, in the form that the rasteriser uses. They live in the command buffer. */
#pragma once

#include "cpu/raster/geometry.h"

/* Positions are in 1/256 of a pixel, and shifted so that pixel centres are multiples of RASTER_SUBPIXELS. Vertices
 * stay inside the guard band, in pixels, so that with a wide point around them they differ by less than 2^23. */
enum {
    RASTER_SUBPIXEL_BITS = 8,
    RASTER_SUBPIXELS = 1 << RASTER_SUBPIXEL_BITS,
    RASTER_MAX_SIZE = 16384,
    RASTER_MAX_POINT_SIZE = 1024,
    RASTER_GUARD_MIN = -7500,
    RASTER_GUARD_MAX = RASTER_MAX_SIZE + 7500,
    RASTER_MAX_SAMPLES = 8,
};

/* Vulkan's standard location of a sample, from the pixel's centre. */
static inline int32_t raster_sample_offset(unsigned samples, unsigned sample, unsigned axis)
{
    static const int8_t offsets[2 * RASTER_MAX_SAMPLES][2] = {
        [2] = {64, 64}, {-64, -64}, [4] = {-32, -96}, {96, -32}, {-96, 32},   {32, 96},  [8] = {16, -48},
        {-16, 48},      {80, 16},   {-48, -80},       {-80, 80}, {-112, -16}, {48, 112}, {112, -112},
    };
    return offsets[samples + sample][axis];
}

/* How far those are from the centre along an axis, at most. */
static inline int32_t raster_sample_reach(unsigned samples)
{
    return RASTER_SUBPIXELS / 2 - (RASTER_SUBPIXELS / 2 >> lowest_bit(samples));
}

/* Attachments are numbered with the colours first. */
enum { RASTER_DEPTH = VK_MAX_COLOR_ATTACHMENTS, RASTER_STENCIL, RASTER_ATTACHMENT_COUNT };

/* In pixels, with both ends included. */
struct raster_rect {
    int32_t min_x, min_y, max_x, max_y;
};

struct raster_viewport {
    float scale[3], offset[3]; /* from normalised device coordinates to a position and a depth */
    float depth_range[2];      /* what a fragment's depth is clamped to */
    struct raster_rect scissor;
};

/* What fragment routines read. */
struct raster_constants {
    float blend[4];
    float depth_bounds[2];
    uint32_t smooth; /* whether the primitives are smooth lines, whose outlines are half a pixel further out */
    uint32_t stencil_compare_mask[2], stencil_write_mask[2], stencil_reference[2]; /* front, back */
};

/* What primitives are drawn as. */
enum raster_shape { RASTER_SHAPE_POINT = 1, RASTER_SHAPE_LINE, RASTER_SHAPE_TRIANGLE };

struct raster_state {
    const struct cpu_graphics_pipeline *pipeline;
    const struct raster_kernels *kernels;
    struct raster_variant *vertex;   /* NULL with a mesh shader */
    struct raster_variant *fragment; /* NULL if primitives are discarded */

    struct vk_assembly_state assembly;
    uint8_t shape; /* enum raster_shape */
    uint8_t samples, stream;
    bool last_provokes, clips_depth, negative_one_to_one, rectangular_lines;
    bool covers_whole_pixels; /* coverage is decided at the centres, even with several samples */
    bool front_is_clockwise, keeps_clockwise, keeps_counterclockwise;
    bool has_depth_bias;
    bool drops_samples;                        /* by the sample mask or a stipple pattern */
    uint16_t stipple_factor, stipple_pattern;  /* the factor is 0 for solid primitives */
    uint32_t quad_mask;                        /* the sample mask, with four bits for each sample */
    uint16_t attachments, written_attachments; /* masks */
    /* 1 or -1 if depths pass by being less or greater, else 0. */
    int8_t depth_direction;
    bool hides;       /* a fragment that fails the depth test has no effect */
    bool fills_depth; /* every sample that passes it writes its depth */
    bool is_opaque;   /* and leaves nothing of the colours before it */
    bool overwrites;  /* there is no test, and every covered sample gets new colours */
    int32_t line_radius;
    struct vk_depth_bias_state depth_bias;
    float depth_unit; /* the least difference that the depth format resolves; 0 for floats */
    struct raster_constants constants;

    uint32_t viewport_count;
    struct raster_viewport viewports[];
};

/* Where a vertex attribute comes from. */
struct raster_stream {
    const uint8_t *address;
    uint32_t stride;
    uint32_t count;   /* of the elements that lie inside the buffer */
    uint32_t divisor; /* if `instanced` */
    bool instanced;
};

struct raster_streams {
    struct vk_range indices;
    uint32_t index_size;
    uint32_t count;
    struct raster_stream items[]; /* for each location that the vertex shader reads */
};

/* A draw that starts with a vertex shader. */
struct raster_vertex_draw {
    struct raster_draw base;
    const struct raster_streams *streams;
    struct vk_draw arguments;
};

static inline struct raster_rect raster_intersect(struct raster_rect a, struct raster_rect b)
{
    return (struct raster_rect){MAX(a.min_x, b.min_x), MAX(a.min_y, b.min_y), MIN(a.max_x, b.max_x),
                                MIN(a.max_y, b.max_y)};
}

static inline bool raster_is_empty(struct raster_rect rect)
{
    return rect.min_x > rect.max_x || rect.min_y > rect.max_y;
}

static inline struct raster_rect raster_rect_of(VkRect2D rect)
{
    return (struct raster_rect){rect.offset.x, rect.offset.y,
                                (int32_t)MIN((int64_t)rect.offset.x + rect.extent.width, RASTER_MAX_SIZE) - 1,
                                (int32_t)MIN((int64_t)rect.offset.y + rect.extent.height, RASTER_MAX_SIZE) - 1};
}
