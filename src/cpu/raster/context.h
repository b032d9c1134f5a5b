/* The rasteriser's memory while it runs: the bins that geometry fills and tiles drain, and each thread's scratch. */
#pragma once

#include "cpu/raster/stages/stages.h"
#include "cpu/raster/state.h"
#include "cpu/runtime/image.h"
#include "cpu/shader/format.h"

enum {
    RASTER_TILE_BITS = 6,
    RASTER_TILE_SIZE = 1 << RASTER_TILE_BITS,
    RASTER_RECORD_ALIGNMENT = 16,
    RASTER_MAX_ENTRIES = 4096, /* that a worker collects before it adds them to the bins */
    RASTER_BIN_LISTS = 4,
    RASTER_MAX_PIECES = 8192,
    RASTER_MAX_MADE_DRAWS = 4096,
    RASTER_MADE_DRAW_SIZE = 256,
};

/* Everything in the bins is named by its 32-bit offset in their memory. Offset 0 is nothing. */

/* A vertex that must be clipped has this `x`, and in `y` a bit for each plane that it is outside of. */
enum { RASTER_UNPROJECTED = INT32_MIN };

/* A record follows the varyings of a point, with its size, and those of a stippled line's first vertex, with the place
 * in the pattern there and what that gains up to the second. */
struct raster_vertex {
    int32_t x, y;
    float z, inverse_w;
    uint32_t varyings[];
};

static inline uint32_t raster_vertex_size(const struct raster_layout *layout)
{
    return sizeof(struct raster_vertex) + layout->varying_count * sizeof(uint32_t);
}

enum { RASTER_ROUTE_LAYER_SHIFT = 8 };

/* Up to one vector of triangles, or a clear. */
struct raster_block {
    const struct raster_state *state; /* NULL for a clear */
    union {
        const struct cpu_bindings *bindings;
        const struct raster_clear *clear;
    };
    const struct raster_draw *draw; /* NULL if its triangles may share vectors with those of other draws */
    uint32_t route;                 /* the viewport, and above RASTER_ROUTE_LAYER_SHIFT the layer that shaders see */
    uint32_t tags;                  /* an array with each triangle's primitive id, or with the offset of its outputs */
    uint32_t corners[];             /* three vertices for each triangle */
};

struct raster_entry {
    uint32_t block;
    uint32_t triangles; /* a mask of those that may touch the tile */
};

/* What one batch of pieces left for one tile. */
struct raster_run {
    uint32_t next, batch, count;
    struct raster_entry entries[];
};

/* Batches take turns at the lists, so that a tile can wait for the memory of several runs at once. */
struct raster_bin {
    atomic_uint runs[RASTER_BIN_LISTS]; /* about newest first */
    atomic_bool used;
    uint16_t stored; /* a mask of attachments whose load operation is done, and whose memory is current */
};

struct raster_attachment {
    struct cpu_surface surface, resolved;
    bool load, clear, store;
    uint8_t resolve_mode; /* VkResolveModeFlagBits */
    uint32_t clear_words[CPU_MAX_TEXEL_WORDS];
};

struct raster_pass {
    struct raster_rect area;
    uint32_t layer_count, view_mask;
    uint32_t attachment_mask;
    bool for_driver;    /* a blit, which queries and conditions do not apply to */
    bool clears_inputs; /* a cleared attachment may also be read as an input attachment */
    struct raster_attachment attachments[RASTER_ATTACHMENT_COUNT];
};

struct raster_clear {
    struct raster_draw base;
    uint32_t attachment;
    struct raster_rect rect;
    uint32_t first_layer, layer_count;
    uint32_t words[CPU_MAX_TEXEL_WORDS];
};

/* Which lines of a piece go on from the one before. */
struct raster_strips {
    bool is_cut; /* the draw has other pieces, and all run one after the other */
    uint64_t continuing[BITSET_WORDS(RASTER_PIECE_PRIMITIVES)];
};

/* Grows, and keeps nothing when it does. */
struct raster_scratch {
    void *memory;
    size_t size;
};

/* Where the primitives of a mesh are going. */
struct raster_target {
    const struct raster_mesh *mesh;
    const struct raster_state *state;
    const struct raster_layout *layout;
    const struct raster_viewport *viewport;
    uint32_t viewport_index, route;
    struct raster_rect scissor; /* inside the render area */
    uint32_t first_bin;         /* of the layer */
    uint32_t vertices, vertex_size;
    uint32_t primitive_outputs;
    float stipple_place; /* where the next line starts, in pixels */
    bool is_visible;     /* some primitive has reached the bins */
};

struct raster_worker {
    alignas(CPU_CACHE_LINE) struct cpu_raster *raster;
    uint8_t *memory;    /* of the bins */
    uint32_t next, end; /* the part of it that this worker fills */
    uint32_t batch;
    uint32_t *next_capture; /* the end of the batch's list */
    uint64_t counters[CPU_COUNTER_COUNT];

    struct raster_target target;
    /* What clipping leaves, and points and lines, which name three vertices too; see simd/shapes.h. */
    uint32_t made_count;
    uint32_t made_corners[3 * CPU_MAX_WIDTH], made_tags[CPU_MAX_WIDTH];

    struct raster_scratch assembly, vertices, stages;
    struct raster_scratch bin_sizes; /* a word for each bin, zero between batches */
    struct raster_tile *tile;

    uint32_t entry_count;
    struct raster_new_entry {
        uint32_t bin;
        struct raster_entry entry;
    } entries[RASTER_MAX_ENTRIES];
};

struct raster_feedback {
    bool active;
    struct vk_range buffers[VK_MAX_FEEDBACK_BUFFERS];
    uint64_t offsets[VK_MAX_FEEDBACK_BUFFERS];
};

struct raster_resolver;

struct cpu_raster {
    struct cpu_executor *executor;
    struct raster_worker *workers;
    unsigned worker_count;
    uint8_t *memory;
    struct raster_resolver *resolvers;

    /* The rendering in progress. */
    const struct raster_pass *pass; /* or NULL */
    cpu_routine *resolves[RASTER_ATTACHMENT_COUNT];
    uint32_t first_column, first_row, columns, rows, bin_count; /* in tiles */
    uint32_t tile_bytes;                                        /* of all attachments */
    bool all_stored;
    struct raster_feedback feedback;
    float stipple_places[VK_MAX_VIEWS]; /* where the last piece of a cut line strip ended */
    struct raster_bin *bins;
    uint32_t *used_bins; /* those that have runs */
    uint32_t bin_capacity;

    /* A batch is the pieces that one worker takes at once. */
    uint32_t piece_count, queued_cost, batch_count, first_batch, made_draw_count;
    struct raster_piece *pieces;
    uint32_t *piece_costs, *batch_ends, *batch_captures;
    uint8_t *made_draws;
    struct raster_task_memory task_memory;

    alignas(CPU_CACHE_LINE) atomic_uint next_batch;
    _Atomic uint64_t used_bytes;
    atomic_uint used_bin_count;
    atomic_bool failed;
};

/* context.c */
void raster_begin(struct cpu_raster *raster, const struct raster_pass *pass);
void raster_end(struct cpu_raster *raster);
/* Aligned to a cache line. Returns NULL after losing the device. */
void *raster_reserve(struct raster_worker *worker, struct raster_scratch *scratch, size_t size);
void raster_fail(struct cpu_raster *raster);

/* bins.c */
enum { RASTER_BIN_MEMORY = 1 << 30 };
void raster_empty_bins(struct cpu_raster *raster);
bool raster_bins_are_full(const struct cpu_raster *raster);
uint32_t raster_alloc_from_shared(struct raster_worker *worker, size_t size);
void raster_publish_entries(struct raster_worker *worker);
/* Takes a bin's runs out of it, and returns the first of them in drawing order. */
uint32_t raster_take_runs(struct cpu_raster *raster, struct raster_bin *bin);

/* Returns 0 after losing the device. */
static inline uint32_t raster_alloc(struct raster_worker *worker, size_t size)
{
    size = align_up(size, RASTER_RECORD_ALIGNMENT);
    if (UNLIKELY(size > worker->end - worker->next))
        return raster_alloc_from_shared(worker, size);
    worker->next += size;
    return worker->next - size;
}

/* Hands back memory that the worker allocated. It is used again if that is easy. */
static inline void raster_give_back(struct raster_worker *worker, uint32_t from, uint32_t end)
{
    if (end == worker->next) {
        worker->next = from;
    } else if (end - from > worker->end - worker->next) {
        worker->next = from;
        worker->end = end;
    }
}

static inline void *raster_at(const struct raster_worker *worker, uint32_t offset)
{
    return worker->memory + offset;
}

/* `column` and `row` count tiles from the corner of the attachments. */
static inline uint32_t raster_bin_in_layer(const struct cpu_raster *raster, uint32_t column, uint32_t row)
{
    return (row - raster->first_row) * raster->columns + column - raster->first_column;
}

static inline void raster_add_entry(struct raster_worker *worker, uint32_t bin, uint32_t block, uint32_t triangles)
{
    worker->entries[worker->entry_count++] = (struct raster_new_entry){bin, {block, triangles}};
    if (UNLIKELY(worker->entry_count == RASTER_MAX_ENTRIES))
        raster_publish_entries(worker);
}

/* emit.c */
uint32_t raster_primitive_tag(const struct raster_target *target, uint32_t primitive);
/* `vertices` are the corners of a primitive, or of what clipping left of it. An unfilled polygon has a point, or a
 * line to the next corner, at those in the mask `marked`. */
void raster_add_primitive(struct raster_worker *worker, const uint32_t *vertices, unsigned count, uint32_t marked,
                          uint32_t tag);
void raster_flush_triangles(struct raster_worker *worker);

/* stipple.c. The first comes before each primitive. The second takes the line's provoking vertex and its other one,
 * and returns a copy of the former with its stipple record, or 0. */
void raster_start_stipple(struct raster_worker *worker, uint32_t primitive);
uint32_t raster_stipple_line(struct raster_worker *worker, uint32_t provoking, uint32_t other, bool backwards);

/* feedback.c */
void raster_capture(struct raster_worker *worker, const struct raster_mesh *mesh);
void raster_count_generated(struct raster_worker *worker, const struct raster_mesh *mesh);
void raster_write_captures(struct cpu_raster *raster, uint32_t first_batch, uint32_t end_batch);

/* clip.c. Clips a primitive of the target's mesh, and adds the triangles that draw the rest. */
void raster_clip_primitive(struct raster_worker *worker, uint32_t primitive);

/* resolve.c. The routine that averages the samples of a tile's planes, or NULL without memory. */
cpu_routine *raster_get_resolver(struct cpu_raster *raster, const struct cpu_surface *surface);
void raster_free_resolvers(struct cpu_raster *raster);
