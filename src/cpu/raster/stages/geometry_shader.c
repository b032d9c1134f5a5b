/* Runs a geometry shader on a worker, a vector of invocations at a time, and turns the strips that each invocation
 * emits into primitives, in order. */
#include "cpu/raster/stages/stages.h"
#include "cpu/raster/state.h"

/* Vertices are collected until there are this many. */
enum { FLUSH_VERTICES = 256 };

struct strip_assembler {
    unsigned width, corners;
    bool last_provokes;
    uint32_t *indices;
    uint32_t index_count;
};

static size_t max_vertices(const struct cpu_graphics_pipeline *pipeline)
{
    return FLUSH_VERTICES + (pipeline->stages->geometry.max_vertices + 1) * pipeline->width;
}

/* For each vertex: its outputs, its place in its strip, and the primitive that it may complete. */
size_t raster_geometry_memory_size(const struct cpu_graphics_pipeline *pipeline)
{
    return max_vertices(pipeline) * (pipeline->last_layout.row_count + 1 + pipeline->output_corners) * sizeof(uint32_t);
}

/* Adds the primitive that ends in `vertex`. Every second triangle of a strip is turned round, about the provoking
 * vertex. */
static void add_primitive(struct strip_assembler *assembler, uint32_t vertex, uint32_t strip_position)
{
    uint32_t *indices = assembler->indices + assembler->index_count;
    unsigned corners = assembler->corners;
    for (unsigned i = 0; i < corners; i++)
        indices[i] = vertex - (corners - 1 - i) * assembler->width;
    if (corners == 3 && strip_position % 2)
        SWAP(indices[1], indices[assembler->last_provokes ? 0 : 2]);
    assembler->index_count += corners;
}

/* Returns the number of blocks that the call filled. Its first vertex is number `first`. */
static uint32_t assemble(struct strip_assembler *assembler, const struct raster_geometry_call *call, uint32_t first)
{
    uint32_t blocks = 0, lanes = MIN(assembler->width, call->end - call->first);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint32_t count = call->vertex_counts[lane];
        for (uint32_t vertex = lane; vertex < count * assembler->width; vertex += assembler->width) {
            if (call->strip_positions[vertex] + 1 >= assembler->corners)
                add_primitive(assembler, first + vertex, call->strip_positions[vertex]);
        }
        blocks = MAX(blocks, count);
    }
    return blocks;
}

void raster_run_geometry_in(struct raster_worker *worker, const struct raster_mesh *primitives, void *memory)
{
    const struct raster_draw *draw = primitives->draw;
    const struct cpu_graphics_pipeline *pipeline = raster_draw_pipeline(draw);
    unsigned width = pipeline->width, rows = pipeline->last_layout.row_count;
    uint32_t *blocks = memory, *strip_positions = blocks + max_vertices(pipeline) * rows;
    struct strip_assembler assembler = {width, pipeline->output_corners, draw->state->last_provokes,
                                        strip_positions + max_vertices(pipeline)};
    struct raster_mesh output = {draw,
                                 primitives->view,
                                 primitives->draw_index,
                                 blocks,
                                 .indices = assembler.indices,
                                 .corners = assembler.corners};
    struct raster_geometry_call call = {primitives, .strip_positions = strip_positions,
                                        .end = primitives->primitive_count * pipeline->stages->geometry.invocations};

    for (; call.first < call.end; call.first += width) {
        call.blocks = blocks + output.vertex_count * rows;
        raster_call_stage(draw, IR_STAGE_GEOMETRY, NULL, &call);
        output.vertex_count += assemble(&assembler, &call, output.vertex_count) * width;
        if (output.vertex_count < FLUSH_VERTICES && call.first + width < call.end)
            continue;
        output.primitive_count = assembler.index_count / assembler.corners;
        if (output.primitive_count)
            raster_emit(worker, &output);
        raster_count(worker, CPU_COUNT_GEOMETRY_PRIMITIVES, output.primitive_count);
        output.first_id += output.primitive_count;
        output.vertex_count = assembler.index_count = 0;
    }
    raster_count(worker, CPU_COUNT_GEOMETRY_INVOCATIONS, call.end);
}

void raster_run_geometry(struct raster_worker *worker, const struct raster_mesh *primitives)
{
    size_t size = raster_geometry_memory_size(raster_draw_pipeline(primitives->draw));
    void *memory;
    if (raster_stage_arrays(worker, 1, &size, &memory))
        raster_run_geometry_in(worker, primitives, memory);
}
