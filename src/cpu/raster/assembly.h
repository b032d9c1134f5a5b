/* Input assembly: which primitives a range of a draw's indices holds. */
#pragma once

#include "cpu/raster/context.h"

enum { RASTER_PIECE_CORNERS = 3 * RASTER_PIECE_PRIMITIVES };

/* Each primitive takes `corners` indices, and starts `step` after the one before. */
struct raster_topology {
    uint32_t corners, step;
};

static inline struct raster_topology raster_topology_of(const struct vk_assembly_state *assembly)
{
    static const uint8_t shapes[][2] = {
        [VK_PRIMITIVE_TOPOLOGY_POINT_LIST] = {1, 1},
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST] = {2, 2},
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP] = {2, 1},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST] = {3, 3},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP] = {3, 1},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN] = {3, 1},
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY] = {4, 4},
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY] = {4, 1},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY] = {6, 6},
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY] = {6, 2},
    };
    if (assembly->topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST)
        return (struct raster_topology){MAX(assembly->patch_control_points, 1), MAX(assembly->patch_control_points, 1)};
    return (struct raster_topology){shapes[assembly->topology][0], shapes[assembly->topology][1]};
}

/* Whether the stipple pattern runs on from one assembled line to the next. */
static inline bool raster_stipples_strips(const struct raster_state *state)
{
    return state->stipple_factor && !state->pipeline->amplify &&
           (state->assembly.topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP ||
            state->assembly.topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY);
}

/* The draw's count, without the indices that lie outside their buffer. */
uint32_t raster_draw_length(const struct raster_vertex_draw *draw);

/* A piece holds the primitives whose first index is from `begin` up to `end`. This moves its `strip_start` and
 * `first_primitive` on to those of the piece that follows. */
void raster_skip_piece(struct raster_piece *piece);

/* Writes the vertex index of each corner, and sets `corners`. Returns the number of primitives. */
uint32_t raster_assemble(const struct raster_piece *piece, uint32_t *elements, uint32_t *corners);

void raster_find_strips(const struct raster_piece *piece, struct raster_strips *strips);

/* vertex_stage.c */
void raster_run_vertex_piece(struct raster_worker *worker, const struct raster_piece *piece);

/* What a vertex routine gets after the bindings. Attributes come in blocks of four rows for each stream. */
enum {
    RASTER_ARGUMENT_VERTEX_VALUES = 1,
    RASTER_ARGUMENT_ATTRIBUTES,
    RASTER_ARGUMENT_OUTPUTS,
    RASTER_ARGUMENT_VERTEX_INDICES,
    RASTER_ARGUMENT_VERTEX_COUNT,
};

struct raster_vertex_values {
    const uint32_t *instance_indices; /* for each vertex, with RASTER_ROUTINE_INSTANCES */
    uint32_t instance_index, first_vertex, base_instance, draw_index, view_index;
};
