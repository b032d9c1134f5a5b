/* Runs a rendering: queues pieces of draws, and alternates between geometry and tiles on all threads. */
#include "cpu/raster/context.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "cpu/raster/raster.h"
#include "cpu/raster/tile.h"

/* Every thread should get several batches, but larger ones leave longer runs in the bins. */
enum { MIN_BATCH_COST = 256, MAX_BATCH_COST = 4 * RASTER_PIECE_PRIMITIVES, BATCHES_PER_THREAD = 8 };

enum { SMALL_SCENE_BYTES = 1 << 20 };

/* All of the rasteriser's fixed memory. It is one mapping, of which only the pages in use exist. */
struct mapping {
    uint8_t bins[RASTER_BIN_MEMORY];
    struct raster_piece pieces[RASTER_MAX_PIECES];
    uint32_t piece_costs[RASTER_MAX_PIECES], batch_ends[RASTER_MAX_PIECES], batch_captures[RASTER_MAX_PIECES];
    uint8_t made_draws[RASTER_MAX_MADE_DRAWS * RASTER_MADE_DRAW_SIZE];
    struct raster_worker workers[CPU_MAX_THREADS];
    struct raster_tile tiles[];
};

static size_t mapping_size(unsigned worker_count)
{
    return sizeof(struct mapping) + worker_count * sizeof(struct raster_tile);
}

struct cpu_raster *cpu_raster_create(struct cpu_executor *executor)
{
    struct cpu_raster *raster = aligned_alloc(alignof(struct cpu_raster), sizeof *raster);
    if (raster)
        *raster = (struct cpu_raster){.executor = executor};
    return raster;
}

void cpu_raster_destroy(struct cpu_raster *raster)
{
    if (!raster)
        return;
    for (struct raster_worker *worker = raster->workers; worker != raster->workers + raster->worker_count; worker++) {
        free(worker->assembly.memory);
        free(worker->vertices.memory);
        free(worker->stages.memory);
        free(worker->bin_sizes.memory);
    }
    if (raster->memory)
        munmap(raster->memory, mapping_size(raster->worker_count));
    raster_free_resolvers(raster);
    free(raster->bins);
    free(raster->used_bins);
    free(raster->task_memory.bytes);
    free(raster);
}

void raster_fail(struct cpu_raster *raster)
{
    if (!atomic_exchange(&raster->failed, true))
        cpu_device_lose(raster->executor->device, "the rasteriser ran out of memory");
}

void *raster_reserve(struct raster_worker *worker, struct raster_scratch *scratch, size_t size)
{
    if (LIKELY(size <= scratch->size && scratch->memory))
        return scratch->memory;
    free(scratch->memory);
    scratch->size = align_up(size + size / 2 + 1, CPU_CACHE_LINE);
    scratch->memory = aligned_alloc(CPU_CACHE_LINE, scratch->size);
    if (!scratch->memory)
        raster_fail(worker->raster);
    return scratch->memory;
}

static bool map_memory(struct cpu_raster *raster)
{
    unsigned count = cpu_jobs_thread_count(raster->executor->jobs);
    struct mapping *mapping =
        mmap(NULL, mapping_size(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    /* Tiles read all over the bins. Small scenes stay in the first pages, and do not pay for clearing a huge one. */
    madvise(mapping->bins + SMALL_SCENE_BYTES, sizeof mapping->bins - SMALL_SCENE_BYTES, MADV_HUGEPAGE);
    raster->memory = mapping->bins;
    raster->pieces = mapping->pieces;
    raster->piece_costs = mapping->piece_costs;
    raster->batch_ends = mapping->batch_ends;
    raster->batch_captures = mapping->batch_captures;
    raster->made_draws = mapping->made_draws;
    raster->workers = mapping->workers;
    raster->worker_count = count;
    for (unsigned i = 0; i < count; i++) {
        raster->workers[i].raster = raster;
        raster->workers[i].memory = mapping->bins;
        raster->workers[i].tile = &mapping->tiles[i];
    }
    raster_empty_bins(raster);
    return true;
}

static bool grow_bins(struct cpu_raster *raster, uint32_t count)
{
    free(raster->bins);
    free(raster->used_bins);
    raster->bins = calloc(count, sizeof *raster->bins);
    raster->used_bins = calloc(count, sizeof *raster->used_bins);
    bool complete = raster->bins && raster->used_bins;
    for (unsigned i = 0; i < raster->worker_count; i++) {
        struct raster_scratch *sizes = &raster->workers[i].bin_sizes;
        free(sizes->memory);
        sizes->memory = calloc(count, sizeof(uint32_t));
        complete = complete && sizes->memory;
    }
    raster->bin_capacity = complete ? count : 0;
    return complete;
}

static bool prepare_attachments(struct cpu_raster *raster, const struct raster_pass *pass)
{
    raster->tile_bytes = 0;
    for_each_bit (index, pass->attachment_mask) {
        const struct raster_attachment *attachment = &pass->attachments[index];
        const struct format_info *format = attachment->surface.format;
        raster->tile_bytes += format->block_size * attachment->surface.samples * RASTER_TILE_SIZE * RASTER_TILE_SIZE;
        if (attachment->resolve_mode == VK_RESOLVE_MODE_AVERAGE_BIT && !raster_is_unorm8(format)) {
            raster->resolves[index] = raster_get_resolver(raster, &attachment->surface);
            if (!raster->resolves[index])
                return false;
        }
    }
    return true;
}

void raster_begin(struct cpu_raster *raster, const struct raster_pass *pass)
{
    if (raster->failed)
        return;
    raster->first_column = pass->area.min_x >> RASTER_TILE_BITS;
    raster->first_row = pass->area.min_y >> RASTER_TILE_BITS;
    raster->columns = (pass->area.max_x >> RASTER_TILE_BITS) - raster->first_column + 1;
    raster->rows = (pass->area.max_y >> RASTER_TILE_BITS) - raster->first_row + 1;
    /* Without any pixels, shaders before the rasteriser still have their effects. */
    if (raster_is_empty(pass->area))
        raster->columns = raster->rows = 0;
    raster->bin_count = raster->columns * raster->rows * pass->layer_count;
    raster->all_stored = false;
    raster->made_draw_count = 0;

    if ((raster->memory || map_memory(raster)) &&
        (raster->bin_count <= raster->bin_capacity || grow_bins(raster, raster->bin_count)) &&
        prepare_attachments(raster, pass))
        raster->pass = pass;
    else
        raster_fail(raster);
}

static void draw_used_tile(void *data, uint32_t index, unsigned thread)
{
    struct cpu_raster *raster = data;
    raster_draw_tile(&raster->workers[thread], raster->used_bins[index], RASTER_TILE_PAUSE);
}

static void flush_tile(void *data, uint32_t index, unsigned thread)
{
    raster_draw_tile(&((struct cpu_raster *)data)->workers[thread], index, RASTER_TILE_FLUSH);
}

static void finish_tile(void *data, uint32_t index, unsigned thread)
{
    raster_draw_tile(&((struct cpu_raster *)data)->workers[thread], index, RASTER_TILE_FINISH);
}

static void draw_tiles(struct cpu_raster *raster, uint32_t count, cpu_job *job)
{
    if (count)
        cpu_jobs_run(raster->executor->jobs, count, job, raster);
    raster_empty_bins(raster);
}

/* Batches are taken in order and always finished, so those that are done when all workers stop have no gap. */
static void run_batches(void *data, UNUSED uint32_t index, unsigned thread)
{
    struct cpu_raster *raster = data;
    struct raster_worker *worker = &raster->workers[thread];
    while (!raster_bins_are_full(raster)) {
        uint32_t batch = atomic_fetch_add_explicit(&raster->next_batch, 1, memory_order_relaxed);
        if (batch >= raster->batch_count)
            return;
        worker->batch = raster->first_batch + batch;
        if (raster->feedback.active) {
            worker->next_capture = &raster->batch_captures[batch];
            *worker->next_capture = 0;
        }
        for (uint32_t i = batch ? raster->batch_ends[batch - 1] : 0; i < raster->batch_ends[batch]; i++)
            raster->pieces[i].run(worker, &raster->pieces[i]);
        raster_publish_entries(worker);
    }
}

static void form_batches(struct cpu_raster *raster)
{
    uint32_t share = raster->queued_cost / (BATCHES_PER_THREAD * raster->worker_count), cost = 0;
    for (uint32_t i = 0; i < raster->piece_count; i++) {
        cost += raster->piece_costs[i];
        if (cost >= CLAMP(share, MIN_BATCH_COST, MAX_BATCH_COST) || i + 1 == raster->piece_count) {
            raster->batch_ends[raster->batch_count++] = i + 1;
            cost = 0;
        }
    }
}

void raster_run_pieces(struct cpu_raster *raster)
{
    if (!raster->piece_count)
        return;
    form_batches(raster);
    raster->next_batch = 0;
    while (raster->next_batch < raster->batch_count) {
        if (raster_bins_are_full(raster))
            draw_tiles(raster, raster->used_bin_count, draw_used_tile);
        uint32_t first = raster->next_batch;
        cpu_jobs_run(raster->executor->jobs, MIN(raster->batch_count - first, raster->worker_count), run_batches,
                     raster);
        uint32_t end = raster->next_batch;
        if (raster->feedback.active)
            raster_write_captures(raster, first, MIN(end, raster->batch_count));
    }
    raster->first_batch += raster->batch_count;
    raster->piece_count = raster->queued_cost = raster->batch_count = 0;
}

bool raster_skips(const struct cpu_raster *raster)
{
    return !raster->pass || (raster->executor->skips && !raster->pass->for_driver);
}

void raster_queue(struct cpu_raster *raster, const struct raster_piece *piece, uint32_t cost)
{
    if (UNLIKELY(raster_skips(raster)))
        return;
    /* Shaders read attachments from memory, and a load operation comes before that without any barrier. */
    const struct raster_state *state = piece->draw->state;
    if (UNLIKELY(raster->pass->clears_inputs) && !raster->all_stored && state &&
        (state->pipeline->fragment_traits.reads_attachments || state->pipeline->base.flags & VK_FEEDBACK_LOOP_FLAGS))
        cpu_raster_flush(raster->executor);

    raster->queued_cost += raster->piece_costs[raster->piece_count] = MIN(cost, MAX_BATCH_COST) + 1;
    raster->pieces[raster->piece_count++] = *piece;
    if (UNLIKELY(raster->piece_count == RASTER_MAX_PIECES))
        raster_run_pieces(raster);
}

static void finish_round(struct cpu_raster *raster, cpu_job *every_tile)
{
    raster_run_pieces(raster);
    if (every_tile)
        draw_tiles(raster, raster->bin_count, every_tile);
    else
        draw_tiles(raster, raster->used_bin_count, draw_used_tile);
    raster->first_batch = 0;

    for (unsigned i = 0; i < raster->worker_count; i++) {
        uint64_t *counters = raster->workers[i].counters;
        for (unsigned counter = 0; counter < CPU_COUNTER_COUNT && !raster->pass->for_driver; counter++)
            raster->executor->counters[counter] += counters[counter];
        memset(counters, 0, sizeof raster->workers[i].counters);
    }
}

void cpu_raster_finish_draws(struct cpu_executor *executor)
{
    if (executor->raster->pass)
        finish_round(executor->raster, NULL);
}

void cpu_raster_flush(struct cpu_executor *executor)
{
    struct cpu_raster *raster = executor->raster;
    if (!raster->pass)
        return;
    finish_round(raster, raster->all_stored ? NULL : flush_tile);
    raster->all_stored = true;
}

void raster_end(struct cpu_raster *raster)
{
    if (raster->pass)
        finish_round(raster, finish_tile);
    raster->pass = NULL;
}

void *raster_alloc_draw(struct cpu_raster *raster, UNUSED size_t size)
{
    /* Nothing is queued outside a rendering, as after a failure, so the draw is never read. */
    static _Thread_local alignas(8) uint8_t unused[RASTER_MADE_DRAW_SIZE];
    assert(size <= RASTER_MADE_DRAW_SIZE);
    if (!raster->pass)
        return unused;
    if (raster->made_draw_count == RASTER_MAX_MADE_DRAWS) {
        finish_round(raster, NULL);
        raster->made_draw_count = 0;
    }
    return &raster->made_draws[(size_t)raster->made_draw_count++ * RASTER_MADE_DRAW_SIZE];
}

uint32_t raster_views(const struct cpu_raster *raster)
{
    return raster->pass && raster->pass->view_mask ? raster->pass->view_mask : 1;
}

void *raster_stage_memory(struct raster_worker *worker, size_t size)
{
    return raster_reserve(worker, &worker->stages, size);
}

void raster_count(struct raster_worker *worker, enum cpu_counter counter, uint64_t amount)
{
    worker->counters[counter] += amount;
}

struct cpu_raster *raster_of_worker(const struct raster_worker *worker)
{
    return worker->raster;
}
