/* The bins' memory, and the lists of runs that keep primitives in order without a lock. */
#include "cpu/raster/context.h"

enum {
    CHUNK_SIZE = 32 << 10,
    MIN_BUDGET = 4 << 20,
    BUDGET_PER_WORKER = 512 << 10,
    MAX_BUDGET = 32 << 20,
    SLACK = 256, /* vectors are read and written past the end of an allocation's last record */
};

void raster_empty_bins(struct cpu_raster *raster)
{
    raster->used_bytes = CPU_CACHE_LINE;
    raster->used_bin_count = 0;
    for (unsigned i = 0; i < raster->worker_count; i++)
        raster->workers[i].next = raster->workers[i].end = 0;
}

/* Drawing tiles early keeps the geometry in cache, but costs storing and loading them once more. So the more tiles
 * the geometry is spread over, the more of it is collected. */
bool raster_bins_are_full(const struct cpu_raster *raster)
{
    uint64_t tiles = (uint64_t)atomic_load_explicit(&raster->used_bin_count, memory_order_relaxed) * raster->tile_bytes;
    uint64_t budget = CLAMP(tiles, MIN_BUDGET, MAX_BUDGET) + (uint64_t)raster->worker_count * BUDGET_PER_WORKER;
    return atomic_load_explicit(&raster->used_bytes, memory_order_relaxed) > budget;
}

uint32_t raster_alloc_from_shared(struct raster_worker *worker, size_t size)
{
    bool alone = size > CHUNK_SIZE / 4;
    uint64_t taken = alone ? align_up(size, CPU_CACHE_LINE) : CHUNK_SIZE;
    uint64_t offset = atomic_fetch_add_explicit(&worker->raster->used_bytes, taken, memory_order_relaxed);
    if (offset + taken > RASTER_BIN_MEMORY - SLACK) {
        raster_fail(worker->raster);
        return 0;
    }
    if (!alone) {
        worker->next = offset + size;
        worker->end = offset + taken;
    }
    return offset;
}

static void push_run(struct raster_worker *worker, uint32_t index, uint32_t offset)
{
    struct cpu_raster *raster = worker->raster;
    struct raster_run *run = raster_at(worker, offset);
    struct raster_bin *bin = &raster->bins[index];
    run->next = atomic_exchange_explicit(&bin->runs[run->batch % RASTER_BIN_LISTS], offset, memory_order_relaxed);
    if (!run->next && !atomic_exchange_explicit(&bin->used, true, memory_order_relaxed))
        raster->used_bins[atomic_fetch_add_explicit(&raster->used_bin_count, 1, memory_order_relaxed)] = index;
}

/* A counting sort by bin. A bin's word holds its count first, and then the offset of its run. */
void raster_publish_entries(struct raster_worker *worker)
{
    uint32_t *words = worker->bin_sizes.memory;
    uint32_t bins[RASTER_MAX_ENTRIES], bin_count = 0;
    const struct raster_new_entry *end = worker->entries + worker->entry_count;
    for (const struct raster_new_entry *item = worker->entries; item != end; item++) {
        bins[bin_count] = item->bin;
        bin_count += !words[item->bin]++;
    }

    size_t size = bin_count * sizeof(struct raster_run) + worker->entry_count * sizeof(struct raster_entry);
    uint32_t offset = size ? raster_alloc(worker, size) : 0;
    if (offset) {
        for (uint32_t i = 0; i < bin_count; i++) {
            uint32_t count = words[bins[i]];
            *(struct raster_run *)raster_at(worker, offset) = (struct raster_run){.batch = worker->batch};
            push_run(worker, bins[i], offset);
            words[bins[i]] = offset;
            offset += sizeof(struct raster_run) + count * sizeof(struct raster_entry);
        }
        for (const struct raster_new_entry *item = worker->entries; item != end; item++) {
            struct raster_run *run = raster_at(worker, words[item->bin]);
            run->entries[run->count++] = item->entry;
        }
    }
    for (uint32_t i = 0; i < bin_count; i++)
        words[bins[i]] = 0;
    worker->entry_count = 0;
}

static struct raster_run *run_at(const struct cpu_raster *raster, uint32_t offset)
{
    return (struct raster_run *)(raster->memory + offset);
}

/* Takes the newest of the lists' first runs, or returns 0. */
static uint32_t take_newest(const struct cpu_raster *raster, uint32_t lists[RASTER_BIN_LISTS])
{
    uint32_t *newest = &lists[0];
    for (uint32_t *list = lists + 1; list != lists + RASTER_BIN_LISTS; list++) {
        if (*list && (!*newest || run_at(raster, *list)->batch > run_at(raster, *newest)->batch))
            newest = list;
    }
    uint32_t offset = *newest;
    *newest = offset ? run_at(raster, offset)->next : 0;
    return offset;
}

/* An insertion sort: a run is out of place by no more than the batches that ran beside it. */
uint32_t raster_take_runs(struct cpu_raster *raster, struct raster_bin *bin)
{
    uint32_t lists[RASTER_BIN_LISTS], sorted = 0;
    for (unsigned i = 0; i < RASTER_BIN_LISTS; i++) {
        lists[i] = atomic_load_explicit(&bin->runs[i], memory_order_relaxed);
        atomic_store_explicit(&bin->runs[i], 0, memory_order_relaxed);
    }
    atomic_store_explicit(&bin->used, false, memory_order_relaxed);

    for (uint32_t offset; (offset = take_newest(raster, lists));) {
        struct raster_run *run = run_at(raster, offset);
        uint32_t *link = &sorted;
        while (*link && run_at(raster, *link)->batch < run->batch)
            link = &run_at(raster, *link)->next;
        run->next = *link;
        *link = offset;
    }
    return sorted;
}
