/* The optional stages before the rasteriser: tessellation and geometry shaders after the vertex shader, or task and
 * mesh shaders in its place. */
#pragma once

#include "cpu/raster/geometry.h"
#include "util/tessellator.h"
#include "vulkan/device.h"

enum {
    RASTER_MAX_PATCH_SIZE = 32,
    RASTER_MAX_GEOMETRY_VERTICES = 1024,
    RASTER_MAX_MESH_OUTPUTS = 512, /* vertices or primitives */
    RASTER_MAX_PAYLOAD_SIZE = 32768,
    RASTER_MESH_BATCH = 128, /* the outputs of workgroups are collected up to this many vertices or primitives */
};

/* What a control shader writes for one patch is a record: four words for each of these slots in turn, then likewise
 * for each control point. */
struct raster_patch_layout {
    uint32_t patch_slots; /* from IR_SLOT_PATCH on, after the outer and the inner levels */
    uint64_t point_slots;
    uint32_t first_point, point_size, size; /* in bytes */
};

struct raster_tessellation {
    struct tess_mode mode;
    struct raster_patch_layout patch;
    uint32_t control_points;    /* that the control shader writes */
    uint32_t patches_per_group; /* of the control routine */
    struct raster_layout eval_layout;
    bool needs_patch_ids; /* a later stage reads the primitive id */
};

struct raster_geometry_stage {
    uint32_t invocations, max_vertices;
};

struct raster_mesh_stage {
    uint32_t max_vertices, max_primitives;
    uint32_t task_invocations; /* in a workgroup; 0 without a task shader */
    uint32_t mesh_invocations;
    uint32_t task_record_size;
    bool task_reads_view;

    /* Outputs go to planes, one for each row of the layout with a word for each vertex or primitive, so that
     * neighbouring lanes store side by side. These are the words in a plane, with room for earlier workgroups. */
    uint32_t vertex_plane, primitive_plane;
};

struct raster_stages {
    struct cpu_code code[IR_STAGE_COUNT];
    struct raster_tessellation tessellation;
    struct raster_geometry_stage geometry;
    struct raster_mesh_stage mesh;
};

/* Compiles whichever of these stages `shaders` has, inside arena_run(), and consumes them. The pipeline must have its
 * width, resources and layouts. */
void raster_stages_init(struct cpu_graphics_pipeline *pipeline, struct ir_shader *const shaders[IR_STAGE_COUNT]);
void raster_stages_finish(struct cpu_graphics_pipeline *pipeline);

/* Adds their features, limits and extensions to the rasteriser's. */
void raster_stages_describe(struct vk_physical_device *physical);

/* Cuts the worker's stage memory into arrays, aligned, with 256 spare bytes after each. False loses the device. */
bool raster_stage_arrays(struct raster_worker *worker, unsigned count, const size_t *sizes, void **arrays);

/* Both are a pipeline's `amplify`. */
void raster_run_tessellation(struct raster_worker *worker, const struct raster_mesh *patches);
void raster_run_geometry(struct raster_worker *worker, const struct raster_mesh *primitives);

/* The geometry stage in memory that the caller has, for primitives that are in the worker's stage memory. */
size_t raster_geometry_memory_size(const struct cpu_graphics_pipeline *pipeline);
void raster_run_geometry_in(struct raster_worker *worker, const struct raster_mesh *primitives, void *memory);

void raster_cmd_draw_mesh_indirect(struct vk_command_buffer *cmd, const struct vk_indirect_draw *indirect);

/* The payloads that queued mesh workgroups will read. The rasteriser has one; all zeros is a fresh one. */
struct raster_task_memory {
    char *bytes; /* for free() */
    size_t used;
};

/* The routines take the bindings as argument 0. */

enum { RASTER_ARGUMENT_CALL = 2 };

/* Patch `i` of this call is the primitive `first + i`, and gets record `i`. */
struct raster_control_call {
    const struct raster_mesh *patches;
    char *records;
    uint32_t first, count;
};

/* One patch. */
struct raster_eval_call {
    const char *record;
    const struct tess_patch *points;
    uint32_t *blocks;
    uint32_t id, view;
};

/* One vector of invocations, from `first` on; those of a primitive are neighbours. Each lane's vertex `n` goes to its
 * lane of block `n`, and one more block takes the vertices that are too many. */
struct raster_geometry_call {
    const struct raster_mesh *primitives;
    uint32_t *blocks;
    uint32_t *strip_positions; /* for each vertex, how many came before it in its strip */
    uint32_t first, end;
    uint32_t vertex_counts[CPU_MAX_WIDTH];
};

/* What a task workgroup leaves. */
struct raster_task_record {
    uint32_t groups[3];
    _Alignas(16) char payload[];
};

/* One task or mesh workgroup. */
struct raster_mesh_call {
    const struct raster_task_record *task;
    uint32_t view, draw_index;
    uint32_t *vertices, *primitives; /* where its outputs start in the first plane */
    uint32_t *indices;               /* with room for one primitive too many */
    uint32_t counts[2];              /* of vertices and primitives, from the shader */
};

static inline void raster_call_stage(const struct raster_draw *draw, enum ir_stage stage,
                                     const struct cpu_workgroups *workgroups, void *call)
{
    raster_draw_pipeline(draw)->stages->code[stage].run((uintptr_t)draw->bindings, (uintptr_t)workgroups,
                                                        (uintptr_t)call, 0, 0, 0);
}
