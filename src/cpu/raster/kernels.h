/* The vector code that no state changes, and that therefore need not be generated. It is built once for each width. */
#pragma once

#include "cpu/raster/tile.h"

/* Triangles of the worker's target. The vertex at an index is at the offset `base + index * stride`. */
struct raster_triangles {
    const uint32_t *indices;
    uint32_t base, stride;
    uint32_t count;
    uint32_t first_primitive; /* of the mesh */
    const uint32_t *tags;     /* for triangles that are not the mesh's, else NULL */
};

struct raster_kernels {
    uint32_t width;

    /* Reads 16 bytes of each element into four rows of blocks, `pitch` words apart. Outside the buffer they are zero.
     */
    void (*fetch)(const struct raster_stream *stream, const uint32_t *elements, uint32_t count, uint32_t *rows,
                  size_t pitch);
    /* Fills the target's vertices from its mesh. */
    void (*project)(const struct raster_worker *worker);
    /* Culls and bins. */
    void (*bin_triangles)(struct raster_worker *worker, const struct raster_triangles *triangles);
    /* Sets up, rasterises and shades the triangles that wait in the tile. */
    void (*draw_triangles)(struct raster_tile *tile);
};

extern const struct raster_kernels raster_kernels_8, raster_kernels_16;

/* The sides of the view volume, in the order of the bits of an unprojected vertex. The distances follow. */
enum raster_plane {
    RASTER_PLANE_NEAR,
    RASTER_PLANE_FAR,
    RASTER_PLANE_LEFT,
    RASTER_PLANE_RIGHT,
    RASTER_PLANE_TOP,
    RASTER_PLANE_BOTTOM,
    RASTER_PLANE_DISTANCES,
};
