/* Graphics pipelines, and the variants of their routines.
 *
 * A routine is specialised by a key, which holds only state that changes its code. The variants that a pipeline's
 * static state calls for are compiled with it, and the others when a draw first needs them.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "cpu/compiler/compiler.h"
#include "cpu/raster/layout.h"
#include "cpu/shader/resources.h"
#include "vulkan/pipeline.h"

struct raster_worker;
struct raster_mesh;

struct raster_vertex_key {
    uint32_t formats[VK_MAX_VERTEX_ATTRIBUTES]; /* by location */
    bool mixed_instances;                       /* a vector may hold several instances */
};

struct raster_fragment_key {
    VkFormat depth_format; /* of that aspect alone; undefined if depth is neither read nor written */
    uint8_t samples;
    uint8_t depth_compare;
    bool depth_write, depth_bounds_test, stencil_test;
    bool sample_shading, sample_mask, alpha_to_coverage, alpha_to_one;
    bool logic_op_enable;
    uint8_t logic_op;
    bool depth_only; /* only narrows the depth buffer down to what will be visible */
    struct vk_stencil_ops stencil[2];
    struct raster_color_key {
        VkFormat format; /* undefined if nothing is written */
        struct vk_blend_attachment blend;
    } colors[VK_MAX_COLOR_ATTACHMENTS];
};

/* Compared as bytes. */
struct raster_key {
    enum ir_stage stage;
    union {
        struct raster_vertex_key vertex;
        struct raster_fragment_key fragment;
    };
};

/* A second routine of a variant, which is worth compiling only after enough work has come its way. */
struct raster_late_code {
    _Atomic(cpu_routine *) run;
    atomic_uint demand;
    struct cpu_code code;
};

struct raster_variant {
    struct raster_variant *next;
    struct cpu_graphics_pipeline *pipeline;
    struct raster_key key;
    struct cpu_code code;
    struct raster_late_code windows, prepass; /* of a fragment variant */
};

/* What the code of a shader allows. */
struct raster_traits {
    bool harmless; /* running it on any input at all has no effect, cannot fault and ends */
    uint32_t cost; /* roughly, in instructions */
};

struct cpu_graphics_pipeline {
    struct vk_pipeline base;
    struct cpu_resources resources;
    unsigned width; /* of all its routines */

    struct arena arena;                                /* holds the shaders, without what compiling them left behind */
    struct ir_shader *vertex_shader, *fragment_shader; /* either may be NULL */
    struct raster_traits vertex_traits, fragment_traits;
    uint32_t attribute_mask; /* the locations that the vertex shader reads */

    struct raster_layout vertex_layout; /* of the vertex shader */
    struct raster_layout last_layout;   /* of the last stage before rasterisation */
    struct raster_layout primitive_layout;
    bool needs_tags; /* the fragment shader reads the primitive's id or its outputs */

    /* Stages after the vertex shader set these. `amplify` then takes the place of raster_emit(). */
    void (*amplify)(struct raster_worker *worker, const struct raster_mesh *mesh);
    struct raster_stages *stages;
    uint8_t output_corners;    /* 1, 2 or 3 for each primitive of the last stage; 0 if the topology decides */
    uint32_t primitive_weight; /* how many primitives an assembled one may become; at least 1 */

    pthread_mutex_t lock; /* for adding variants */
    _Atomic(struct raster_variant *) variants;
    struct raster_variant *static_vertex, *static_fragment; /* NULL if dynamic state matters */
};

void raster_vertex_key_init(struct raster_key *key, const struct cpu_graphics_pipeline *pipeline,
                            const struct vk_graphics_state *state, bool mixed_instances);
void raster_fragment_key_init(struct raster_key *key, const struct cpu_graphics_pipeline *pipeline,
                              const struct vk_graphics_state *state, const struct vk_attachment_formats *formats);

/* Finds or compiles a variant, on any thread. Returns NULL without memory. */
struct raster_variant *raster_get_variant(struct cpu_graphics_pipeline *pipeline, const struct raster_key *key);

/* Both count `work`, and return NULL until there has been enough of it. */
cpu_routine *raster_window_routine(struct raster_variant *variant, uint32_t work);
cpu_routine *raster_prepass_routine(struct raster_variant *variant, uint32_t work);
