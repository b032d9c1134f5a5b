/* Which writes each unit can see, and how PIPE_CONTROL changes that. The kernel flushes all between batches. */
#include "sim/intel/cache.h"

#include <inttypes.h>
#include <stdlib.h>

static void divide_history(struct sim_intel_gpu *gpu)
{
    struct sim_intel_state *state = gpu->state;
    uint64_t size = 0;
    for (uint32_t i = 0; i < gpu->vm->count; i++)
        size += gpu->vm->mappings[i].size;
    if (size > state->history_size || state->actions > UINT32_MAX / SIM_INTEL_HISTORY_STEP / 2) {
        free(state->history);
        state->actions = 0;
        state->history = calloc(1, size + size / 8);
        state->history_size = state->history ? size + size / 8 : 0;
    }
    if (!state->history)
        sim_fail("the simulator is out of memory");
    gpu->histories = sim_intel_allocate(gpu, gpu->vm->count * sizeof *gpu->histories);
    uint32_t *next = state->history;
    for (uint32_t i = 0; i < gpu->vm->count; next += gpu->vm->mappings[i++].size / sizeof *next)
        gpu->histories[i].writes = next;
}

void sim_intel_init_caches(struct sim_intel_gpu *gpu)
{
    divide_history(gpu);
    gpu->action = gpu->leaving_l3 = gpu->state->actions;
    for (unsigned writer = 0; writer < SIM_INTEL_WRITE_CACHES; writer++) {
        gpu->flushing[writer] = gpu->action;
        for (unsigned reader = 0; reader < SIM_INTEL_CACHES; reader++)
            gpu->visible[reader][writer] = gpu->action;
    }
    /* The pixel back end keeps the order of draws. */
    gpu->visible[SIM_INTEL_RENDER_CACHE][SIM_INTEL_RENDER_CACHE] = UINT32_MAX;
    gpu->visible[SIM_INTEL_DEPTH_CACHE][SIM_INTEL_DEPTH_CACHE] = UINT32_MAX;
}

/* The data cache has nothing to invalidate, so it sees exactly what has reached L3. */
static void reveal(struct sim_intel_gpu *gpu, enum sim_intel_cache reader, uint32_t last_action)
{
    for (unsigned writer = 0; writer < SIM_INTEL_WRITE_CACHES; writer++)
        gpu->visible[reader][writer] = MIN(gpu->visible[SIM_INTEL_DATA_CACHE][writer], last_action);
}

void sim_intel_control_caches(struct sim_intel_gpu *gpu, const struct intel_pipe_control *control)
{
    /* Invalidation happens as the command is parsed, so it does not wait for the same command's flushes. */
    if (control->texture_invalidate)
        reveal(gpu, SIM_INTEL_SAMPLER_CACHE, gpu->action);
    if (control->vertex_invalidate)
        reveal(gpu, SIM_INTEL_VERTEX_CACHE, gpu->action);
    if (control->constant_invalidate)
        reveal(gpu, SIM_INTEL_CONSTANT_CACHE, gpu->action);

    if (control->hdc_flush || control->data_flush)
        gpu->flushing[SIM_INTEL_DATA_CACHE] = gpu->action;
    if (control->render_flush)
        gpu->flushing[SIM_INTEL_RENDER_CACHE] = gpu->action;
    if (control->depth_flush)
        gpu->flushing[SIM_INTEL_DEPTH_CACHE] = gpu->action;
    gpu->flushing[SIM_INTEL_STREAM_OUTPUT] = gpu->action;
    if (control->data_flush || control->tile_flush)
        gpu->leaving_l3 = gpu->action;
    if (!control->streamer_stall)
        return;
    for (unsigned reader = 0; reader < SIM_INTEL_WRITE_CACHES; reader++)
        for (unsigned writer = 0; writer < SIM_INTEL_WRITE_CACHES; writer++)
            gpu->visible[reader][writer] = MAX(gpu->visible[reader][writer], gpu->flushing[writer]);
    reveal(gpu, SIM_INTEL_STREAMER, gpu->leaving_l3); /* it reads memory without L3 */
}

void sim_intel_find_page(struct sim_intel_port *port, uint64_t address, uint32_t size, enum sim_access access)
{
    const struct sim_vm *vm = port->gpu->vm;
    sim_tlb_fill(&port->tlb, vm, address, size, access);
    port->history = &port->gpu->histories[sim_vm_find(vm, address) - vm->mappings];
}

void sim_intel_stale_read(const struct sim_intel_port *port, uint64_t address, uint32_t write)
{
    static const char *const names[] = {"data cache",    "render cache", "depth cache",    "stream output",
                                        "sampler cache", "vertex cache", "constant cache", "command streamer"};
    unsigned writer = write % SIM_INTEL_HISTORY_STEP;
    bool flushed = write / SIM_INTEL_HISTORY_STEP <= port->gpu->visible[SIM_INTEL_DATA_CACHE][writer];
    const char *remedy = port->cache == SIM_INTEL_STREAMER ? "flushed L3 and stalled" : "invalidated the reader";
    sim_fail("missing flush: the %s reads 0x%" PRIx64
             ", which earlier work wrote through the %s; no PIPE_CONTROL has %s",
             names[port->cache], address, names[writer], flushed ? remedy : "flushed that and stalled");
}
