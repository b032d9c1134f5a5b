/* The model of DG2's render engine: the state that it keeps, and what its units offer each other. */
#pragma once

#include "intel/hw/layouts.h"
#include "sim/kernel/memory.h"

enum { SIM_INTEL_TIMESTAMP_HERTZ = 19200000, SIM_INTEL_URB_KILOBYTES = 768 };
enum { SIM_INTEL_REGISTER_BYTES = 0x5290, SIM_INTEL_VERTEX_BUFFERS = 34, SIM_INTEL_VERTEX_ELEMENTS = 34 };
enum { SIM_INTEL_CONSTANT_RANGES = 4 };

/* In the order of the commands that each has one of. */
enum sim_intel_stage {
    SIM_INTEL_VERTEX,
    SIM_INTEL_HULL,
    SIM_INTEL_DOMAIN,
    SIM_INTEL_GEOMETRY,
    SIM_INTEL_PIXEL,
    SIM_INTEL_STAGES,
    /* These two have no tables and no pushed constants. */
    SIM_INTEL_MESH = SIM_INTEL_STAGES,
    SIM_INTEL_TASK,
    SIM_INTEL_ALL_STAGES
};

/* What a context keeps from one batch to the next. All zeros is a new one, in which nothing has been set. */
struct sim_intel_state {
    uint32_t registers[SIM_INTEL_REGISTER_BYTES / 4];
    bool was_sent[INTEL_COMMAND_COUNT];
    uint32_t commands[INTEL_COMMAND_COUNT][INTEL_LONGEST_COMMAND]; /* the last of each kind */
    struct intel_base_addresses bases;
    struct intel_vertex_buffer vertex_buffers[SIM_INTEL_VERTEX_BUFFERS];
    struct intel_vertex_element vertex_elements[SIM_INTEL_VERTEX_ELEMENTS];
    struct intel_vertex_instancing instancing[SIM_INTEL_VERTEX_ELEMENTS];
    uint32_t vertex_element_count;
    struct intel_constant_range constants[SIM_INTEL_STAGES][SIM_INTEL_CONSTANT_RANGES];
    struct intel_stream_declaration declarations[INTEL_STREAMS][INTEL_MAX_DECLARATIONS];
    uint64_t samples_passed;
    struct sim_intel_allocation *allocations; /* of the batch that is running */
    /* Each batch divides this among its mappings. It sees all that earlier actions wrote, so nothing is cleared. */
    uint32_t *history;
    uint64_t history_size;
    uint32_t actions;
};

/* The paths to memory. The first three hold writes back until a PIPE_CONTROL flushes them and waits; stream output
 * needs only the wait. The next three keep old data until one invalidates them after that. */
enum sim_intel_cache {
    SIM_INTEL_DATA_CACHE,
    SIM_INTEL_RENDER_CACHE,
    SIM_INTEL_DEPTH_CACHE,
    SIM_INTEL_STREAM_OUTPUT,
    SIM_INTEL_SAMPLER_CACHE,
    SIM_INTEL_VERTEX_CACHE,
    SIM_INTEL_CONSTANT_CACHE,
    SIM_INTEL_STREAMER,
    SIM_INTEL_CACHES,
    SIM_INTEL_WRITE_CACHES = SIM_INTEL_SAMPLER_CACHE
};

/* One batch while it runs. Draws and dispatches are its actions, counted on from the last batch's. */
struct sim_intel_gpu {
    struct sim_intel_state *state;
    const struct sim_vm *vm;
    uint32_t action;
    struct sim_intel_history *histories;       /* one for each mapping */
    uint32_t flushing[SIM_INTEL_WRITE_CACHES]; /* the last action whose writes have been told to leave the cache */
    uint32_t leaving_l3;
    uint32_t visible[SIM_INTEL_CACHES][SIM_INTEL_WRITE_CACHES]; /* by reader and writer, the last action it sees */
    struct sim_intel_kernel *kernels;
    struct sim_intel_group *groups[SIM_MAX_WORKERS];
    struct sim_intel_draw *draw;
};

/* Runs inside sim_guard(). However that ends, sim_intel_end_batch() follows. */
void sim_intel_run_batch(struct sim_intel_state *state, const struct sim_vm *vm, uint64_t address);
void sim_intel_end_batch(struct sim_intel_state *state);
/* Frees what it holds, and leaves it new. */
void sim_intel_reset_state(struct sim_intel_state *state);
uint64_t sim_intel_timestamp(void);

/* Zeroed memory that lasts as long as the batch. Not for parallel loops. */
void *sim_intel_allocate(struct sim_intel_gpu *gpu, size_t size);

/* The last command of a kind; a fault if the context never had one. */
const uint32_t *sim_intel_command(const struct sim_intel_gpu *gpu, enum intel_layout_id id);
#define SIM_INTEL_COMMAND(gpu, name) intel_unpack_##name(sim_intel_command(gpu, INTEL_LAYOUT_##name))

/* Returns `dwords`, after a fault for any bit that the layout does not name. */
const uint32_t *sim_intel_check_bits(enum intel_layout_id id, const uint32_t *dwords);
#define SIM_INTEL_UNPACK(name, dwords) intel_unpack_##name(sim_intel_check_bits(INTEL_LAYOUT_##name, dwords))

/* State at an offset from the dynamic base address. */
const uint32_t *sim_intel_dynamic_state(const struct sim_intel_gpu *gpu, uint32_t offset, uint32_t dwords);
#define SIM_INTEL_DYNAMIC(gpu, name, offset) \
    SIM_INTEL_UNPACK(name, sim_intel_dynamic_state(gpu, offset, INTEL_DWORDS_##name))

uint32_t *sim_intel_register(struct sim_intel_gpu *gpu, uint32_t offset);
/* Adds to a counter of the statistics, if the stage has been told to. */
void sim_intel_tally(struct sim_intel_gpu *gpu, bool is_on, uint32_t offset, uint64_t count);
void sim_intel_declare_streams(struct sim_intel_state *state, const uint32_t *dwords, uint32_t count);
void sim_intel_run_streamer_command(struct sim_intel_gpu *gpu, enum intel_layout_id id, const uint32_t *dwords,
                                    uint32_t count);
void sim_intel_dispatch(struct sim_intel_gpu *gpu, const struct intel_compute_walker *walker);

struct sim_intel_mesh_draw {
    uint32_t groups[3], first_group, parameter;
    bool has_dimensions, has_parameter;
};

void sim_intel_draw_meshes(struct sim_intel_gpu *gpu, const struct sim_intel_mesh_draw *groups);
void sim_intel_draw(struct sim_intel_gpu *gpu, const struct intel_primitive *primitive);
