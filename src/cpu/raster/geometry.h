/* How draws become primitives in bins, on all cores and in order.
 *
 * The leader cuts draws into pieces and queues them. Workers run the pieces in any order. What a piece hands to
 * raster_emit() is drawn in the order of the queue, and then of the calls. Tiles are drawn between pieces when the bins
 * are full, so memory is bounded if each piece's output is.
 */
#pragma once

#include "cpu/raster/pipeline.h"
#include "cpu/runtime/command.h"

/* The most primitives that one piece should make. Cheap pieces are run together. */
enum { RASTER_PIECE_PRIMITIVES = 2048 };

/* What every kind of draw starts with. It must last until the tiles are drawn. */
struct raster_draw {
    struct cpu_command command;
    const struct raster_state *state;
    const struct cpu_bindings *bindings;
    const struct cpu_bindings *fragment_bindings; /* an older snapshot, if the fragment shader cannot tell */
};

struct raster_piece {
    void (*run)(struct raster_worker *worker, const struct raster_piece *piece);
    const struct raster_draw *draw;

    /* The rest is for `run` alone. */
    uint32_t begin, end;
    uint32_t first_instance, instance_count;
    uint32_t strip_start, first_primitive;
};

/* Shaded vertices, and the primitives on them. Each array must be readable for 256 bytes after its end. */
struct raster_mesh {
    const struct raster_draw *draw;
    uint32_t view; /* 0 without multiview */
    uint32_t draw_index;

    const uint32_t *vertices; /* whole blocks of the pipeline's width, aligned to 64 bytes; see layout.h */
    uint32_t vertex_count;

    /* `corners` numbers below `vertex_count` for each primitive. The first is the provoking vertex, or with
     * VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT the last. Only `amplify` gets adjacent vertices and patches. */
    const uint32_t *indices;
    uint32_t corners, primitive_count;
    const uint32_t *primitive_outputs; /* blocks in `primitive_layout`, or NULL */

    /* Primitive `i` has the id `first_id + i % id_period`, unless the last stage writes one. 0 is no period. */
    uint32_t first_id, id_period;

    /* For stippled lines that come straight from the vertex shader, else NULL. */
    const struct raster_strips *strips;
};

/* While recording: adds a command of `size` bytes with the current state. Returns NULL after a failure. */
void *raster_record_draw(struct vk_command_buffer *cmd, cpu_command_function *execute, size_t size);
const struct cpu_graphics_pipeline *raster_draw_pipeline(const struct raster_draw *draw);

/* On the leader: whether draws have no effect now, as under a false condition. */
bool raster_skips(const struct cpu_raster *raster);
/* `cost` is about the number of primitives. */
void raster_queue(struct cpu_raster *raster, const struct raster_piece *piece, uint32_t cost);
/* Runs the queued pieces, so that the memory which only they read can be used again. */
void raster_run_pieces(struct cpu_raster *raster);
/* Memory for a draw that a command makes as it runs, up to 256 bytes. Any call may finish the earlier draws and reuse
 * their memory, so queue all pieces of a draw before the next. */
void *raster_alloc_draw(struct cpu_raster *raster, size_t size);
/* The views to draw: the view mask, or 1 without multiview. */
uint32_t raster_views(const struct cpu_raster *raster);

/* On a worker. Clips, culls and bins the primitives; nothing of `mesh` but the draw is needed afterwards. */
void raster_emit(struct raster_worker *worker, const struct raster_mesh *mesh);
/* Memory for the stages after the vertex shader, aligned to 64 bytes, until the next call. NULL loses the device. */
void *raster_stage_memory(struct raster_worker *worker, size_t size);
void raster_count(struct raster_worker *worker, enum cpu_counter counter, uint64_t amount);
struct cpu_raster *raster_of_worker(const struct raster_worker *worker);
