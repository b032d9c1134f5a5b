/* A tile while a thread draws it. Fragment routines get this struct as argument 1.
 *
 * An attachment is kept as planes of 32-bit words, one plane for each word of a texel and each sample. A plane holds
 * rows of quads, and a quad's four words are adjacent. A window is 8 x 8 pixels, so a tile has 64.
 */
#pragma once

#include "cpu/raster/context.h"

enum {
    RASTER_QUAD_BYTES = 16,
    RASTER_TILE_QUADS = RASTER_TILE_SIZE / 2, /* along a side */
    RASTER_QUAD_ROW_BYTES = RASTER_TILE_QUADS * RASTER_QUAD_BYTES,
    RASTER_WINDOW_SIZE = 8,
    RASTER_TILE_WINDOWS = RASTER_TILE_SIZE / RASTER_WINDOW_SIZE, /* along a side */
    RASTER_PLANE_WORDS = RASTER_TILE_SIZE * RASTER_TILE_SIZE,
    RASTER_PLANE_PITCH = RASTER_PLANE_WORDS + 16, /* a cache line more, so that planes fall into different sets */
    RASTER_MAX_QUADS = 1024,
    RASTER_QUAD_VECTORS = 2, /* that a routine may take from a list at once */
};

/* A quad to shade is a word. Its coverage has four bits, one for each pixel, for each sample. Samples past
 * RASTER_QUAD_SAMPLES share those bits with the first ones, and routines then read `full_coverage`. */
enum {
    RASTER_QUAD_SAMPLES = 4,
    RASTER_QUAD_TRIANGLE = 0xf,
    RASTER_QUAD_OFFSET = 0x3ff0, /* in a plane, in bytes */
    RASTER_QUAD_X_SHIFT = 4,
    RASTER_QUAD_Y_SHIFT = 9,
    RASTER_QUAD_COVERAGE_SHIFT = 16,
};

/* Triangles are set up a vector at a time, into rows with one word for each. With dx and dy the distance in pixels
 * from the first vertex, the second has the weight SECOND_X * dx + SECOND_Y * dy. */
enum raster_row {
    RASTER_ROW_X, /* of the first vertex, from the centre of the tile's first pixel */
    RASTER_ROW_Y,
    RASTER_ROW_SECOND_X,
    RASTER_ROW_SECOND_Y,
    RASTER_ROW_THIRD_X,
    RASTER_ROW_THIRD_Y,
    RASTER_ROW_INVERSE_W, /* of the first vertex */
    RASTER_ROW_SECOND_Q,  /* the first vertex's w divided by the second's */
    RASTER_ROW_THIRD_Q,
    RASTER_ROW_Z,
    RASTER_ROW_Z_X,
    RASTER_ROW_Z_Y,
    RASTER_ROW_FACING, /* negative for the back */
    RASTER_ROW_TAG,
    /* For each varying, its value at the first vertex and the differences to the others. Then a row for each of the
     * primitive's outputs. */
    RASTER_ROW_VARYINGS,
    RASTER_ROW_COUNT = RASTER_ROW_VARYINGS + 4 * RASTER_MAX_ROWS,
};

/* A place in a bin. `run` is NULL at the end. */
struct raster_cursor {
    const struct raster_run *run;
    uint32_t index;
};

struct raster_tile {
    /* For routines. */
    float origin[2]; /* the centre of the first pixel */
    uint32_t layer, view, viewport;
    uint32_t perspective; /* a mask of the triangles whose vertices differ in w */
    float depth_range[2];
    struct raster_constants constants;
    uint32_t counts;         /* whether a query is open */
    uint32_t samples_passed; /* in one call */

    struct raster_worker *worker;
    struct raster_rect rect;   /* inside the render area, from the tile's corner */
    struct raster_rect bounds; /* likewise, and inside the scissor */
    int32_t x, y;
    uint32_t slice;
    uint32_t stored;          /* see struct raster_bin */
    uint32_t loaded, written; /* masks of attachments */

    bool in_prepass;
    struct raster_cursor blocks_ahead, vertices_ahead;

    /* See simd/occlusion.c. */
    int32_t depth_direction;
    uint32_t unmeasured_quads;
    float farthest_anywhere;
    alignas(CPU_CACHE_LINE) float farthest[RASTER_TILE_WINDOWS * RASTER_TILE_WINDOWS];

    /* The triangles that wait to be set up, and what they share. */
    const struct raster_state *state;
    const struct cpu_bindings *bindings;
    const struct raster_draw *draw;
    uint32_t route;
    uint32_t triangle_count;
    alignas(CPU_CACHE_LINE) uint32_t corners[3][CPU_MAX_WIDTH];
    uint32_t tags[CPU_MAX_WIDTH];

    uint32_t rows[RASTER_ROW_COUNT * CPU_MAX_WIDTH];
    /* Each list has a vector of room on both sides. */
    uint32_t quads[RASTER_MAX_QUADS + 3 * CPU_MAX_WIDTH];
    uint32_t separated_quads[4 * RASTER_MAX_QUADS + 5 * CPU_MAX_WIDTH];
    uint32_t planes[RASTER_ATTACHMENT_COUNT][CPU_MAX_TEXEL_WORDS][RASTER_MAX_SAMPLES][RASTER_PLANE_PITCH];
    uint32_t full_coverage[4 * RASTER_MAX_QUADS + 5 * CPU_MAX_WIDTH]; /* of each quad in the routine's list */
};

/* The arguments of a fragment routine after the bindings. */
enum {
    RASTER_ARGUMENT_TILE = 1,
    RASTER_ARGUMENT_QUADS = 2, /* the general routine: a list of whole vectors, in none of which samples repeat */
    RASTER_ARGUMENT_QUAD_COUNT = 3,
    RASTER_ARGUMENT_WINDOWS = 2, /* the routine for windows: the offset of each column of vectors */
    RASTER_ARGUMENT_WINDOW_COUNT = 3,
    RASTER_ARGUMENT_TRIANGLE = 4,
};

enum raster_tile_end {
    RASTER_TILE_PAUSE,  /* keep what was drawn */
    RASTER_TILE_FLUSH,  /* also do the clears that are still due */
    RASTER_TILE_FINISH, /* do the store operations and resolves */
};

void raster_draw_tile(struct raster_worker *worker, uint32_t bin, enum raster_tile_end end);

/* attachments.c */
void raster_load_attachments(struct raster_tile *tile, uint32_t attachments);
void raster_store_attachments(struct raster_tile *tile, enum raster_tile_end end);
void raster_clear_tile(struct raster_tile *tile, const struct raster_clear *clear);

/* One sample of an image, from the tile's corner on. */
struct raster_rows {
    uint8_t *texels;
    uint32_t pitch, texel_size;
    struct raster_rect rect;
    bool streams; /* writes may bypass the caches */
};

/* texels.c. `planes` is the plane of the sample's first word. */
void raster_load_rows(const struct raster_rows *rows, uint32_t *planes);
void raster_store_rows(const struct raster_rows *rows, const uint32_t *planes);
void raster_fill_rows(const struct raster_rows *rows, const uint32_t *words);

static inline size_t raster_plane_index(int x, int y)
{
    return (size_t)(y & ~1) * RASTER_TILE_SIZE + (size_t)(2 * (x & ~1) + 2 * (y & 1) + (x & 1));
}

/* Whether all of a texel is bytes that stand for 0 to 1. */
static inline bool raster_is_unorm8(const struct format_info *format)
{
    return format->channels[0].type == FORMAT_UNORM && format->channels[0].bits == 8;
}
