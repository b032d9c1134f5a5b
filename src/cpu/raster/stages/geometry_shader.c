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

/* Adds the primitives of one lane, whose first vertex is number `vertex`, and returns the end of their indices. Every
 * second triangle of a strip is turned round, about the provoking vertex. */
static inline uint32_t *assemble_lane(const struct strip_assembler *assembler, unsigned corners, uint32_t *indices,
                                      const uint32_t *positions, uint32_t vertex, uint32_t count)
{
    const unsigned width = assembler->width;
    for (uint32_t i = corners - 1; i < count; i++) {
        uint32_t position = positions[i * width], turn = corners == 3 && position % 2 ? width : 0;
        for (unsigned corner = 0; corner < corners; corner++)
            indices[corner] = vertex + (i + 1 - corners + corner) * width;
        if (corners == 3 && assembler->last_provokes) {
            indices[0] += turn;
            indices[1] -= turn;
        } else if (corners == 3) {
            indices[1] += turn;
            indices[2] -= turn;
        }
        indices += position + 1 >= corners ? corners : 0;
    }
    return indices;
}

/* Returns the number of blocks that the call filled. Its first vertex is number `first`. */
static uint32_t assemble(struct strip_assembler *assembler, const struct raster_geometry_call *call, uint32_t first)
{
    const struct strip_assembler fixed = *assembler;
    uint32_t *indices = fixed.indices + fixed.index_count;
    uint32_t blocks = 0, lanes = MIN(fixed.width, call->end - call->first);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const uint32_t *positions = call->strip_positions + lane, count = call->vertex_counts[lane];
        indices = fixed.corners == 3 ? assemble_lane(&fixed, 3, indices, positions, first + lane, count)
                                     : assemble_lane(&fixed, fixed.corners, indices, positions, first + lane, count);
        blocks = MAX(blocks, count);
    }
    assembler->index_count = indices - fixed.indices;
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
