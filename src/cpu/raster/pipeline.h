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
#include "cpu/runtime/demand.h"
#include "cpu/shader/resources.h"
#include "vulkan/pipeline.h"

struct raster_worker;
struct raster_mesh;

struct raster_vertex_key {
    uint32_t formats[VK_MAX_VERTEX_ATTRIBUTES]; /* by location */
};

struct raster_fragment_key {
    VkFormat depth_format; /* of that aspect alone; undefined if depth is neither read nor written */
    uint8_t samples;
    uint8_t depth_compare;
    bool depth_write, depth_bounds_test, stencil_test;
    bool sample_shading, alpha_to_coverage, alpha_to_one, smooth_lines;
    uint8_t logic_op_mask; /* the colours that it applies to */
    uint8_t logic_op;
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

/* The routines of a variant. All but the first are only faster ways, compiled once enough work has come their way. */
enum raster_routine {
    RASTER_ROUTINE_GENERAL,
    RASTER_ROUTINE_INSTANCES, /* shades vertices of several instances in one vector */
    RASTER_ROUTINE_QUADS,     /* the first, with texture routines inside and vectors interleaved */
    RASTER_ROUTINE_WINDOWS,   /* shades windows that one triangle covers */
    RASTER_ROUTINE_PREPASS,   /* only brings depths to just behind the triangles */
    RASTER_ROUTINE_PREPASS_WINDOWS,
    RASTER_ROUTINE_COUNT,
};

struct raster_variant {
    struct raster_variant *next;
    struct cpu_graphics_pipeline *pipeline;
    struct raster_key key;
    struct cpu_lazy_code routines[RASTER_ROUTINE_COUNT];
    struct cpu_binary statistics; /* of the first, without the bytes */
};

/* What the code of a shader allows. */
struct raster_traits {
    bool harmless; /* running it on any input at all has no effect, cannot fault and ends */
    bool reads_push_constants, reads_attachments;
    bool assumes_one_draw; /* it may rely on a value being equal in all invocations of a draw */
    uint32_t cost;         /* roughly, in instructions */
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
    bool inlines;                                /* an example changes the fragment routines */
    const struct raster_stream_layout *feedback; /* for each stream, or NULL */
    uint8_t stream_mask;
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
                            const struct vk_graphics_state *state);
void raster_fragment_key_init(struct raster_key *key, const struct cpu_graphics_pipeline *pipeline,
                              const struct vk_graphics_state *state, const struct vk_attachment_formats *formats);

/* When the depth and stencil tests run. */
enum raster_test_order {
    RASTER_TESTS_EARLY,
    RASTER_TESTS_TWICE, /* before the shader to skip it, and after it to write what it has not discarded */
    RASTER_TESTS_LATE,
};

enum raster_test_order raster_order_tests(const struct cpu_graphics_pipeline *pipeline,
                                          const struct raster_fragment_key *key);

/* Finds or compiles a variant, on any thread. Returns NULL without memory. */
struct raster_variant *raster_get_variant(struct cpu_graphics_pipeline *pipeline, const struct raster_key *key);

/* Counts `work`, in instances or pixels, and returns NULL until there has been enough of it. `bindings` are those of a
 * fragment shader that is to run, or NULL. */
cpu_routine *raster_demand_routine(struct raster_variant *variant, enum raster_routine routine, uint32_t work,
                                   const struct cpu_bindings *bindings);

static inline cpu_routine *raster_general_routine(const struct raster_variant *variant)
{
    return variant->routines[RASTER_ROUTINE_GENERAL].code.run;
}

/* Both fill an empty shader with a routine. */
void raster_build_vertex_routine(struct ir_shader *shader, const struct raster_variant *variant,
                                 enum raster_routine kind);
void raster_build_fragment_routine(struct ir_shader *shader, const struct raster_variant *variant,
                                   enum raster_routine kind, const struct cpu_example *example);

struct raster_traits raster_find_traits(struct arena *arena, const struct ir_shader *shader);

/* Builds a routine with `build`, which gets an empty shader, and loads it. Returns false without memory. */
bool raster_compile(struct cpu_code *code, enum ir_stage stage, unsigned width,
                    void (*build)(struct ir_shader *routine, void *data), void *data);
