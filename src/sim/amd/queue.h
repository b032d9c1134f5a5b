/* The state of a ring during one submission: its registers, and which writes each cache may not have seen yet. */
#pragma once

#include "amd/hw/packets.h"
#include "sim/amd/gpu.h"
#include "sim/kernel/record.h"

/* The simulator finishes each draw and dispatch before the next, and has no caches. To notice where hardware would
 * need a wait or a flush, each written dword is stamped with its writer and the number of the draw or dispatch. */
enum sim_amd_writer { SIM_AMD_COMPUTE, SIM_AMD_GRAPHICS, SIM_AMD_COLOR, SIM_AMD_DEPTH, SIM_AMD_WRITERS };
enum sim_amd_reader { SIM_AMD_VECTOR_CACHE, SIM_AMD_SCALAR_CACHE, SIM_AMD_L2, SIM_AMD_READERS, SIM_AMD_UNCHECKED };

struct sim_amd_coherence {
    uint32_t work;                                      /* the number of the current draw or dispatch */
    uint32_t visible[SIM_AMD_READERS][SIM_AMD_WRITERS]; /* the last work whose writes each reader is sure to see */
};

/* A way to memory for one thread. */
struct sim_amd_port {
    struct sim_amd_queue *queue;
    struct sim_amd_page {
        struct sim_tlb tlb;
        _Atomic(uint32_t *) *stamps;
    } pages[4];
    unsigned next_victim;
};

enum { SIM_AMD_SPACE_SIZE = 0x400, SIM_AMD_REGISTER_SLOTS = 3 * SIM_AMD_SPACE_SIZE };

/* As much of the global data share as a driver's counters take. */
enum { SIM_AMD_GDS_DWORDS = 64 };

struct sim_amd_queue {
    const struct sim_vm *vm;
    bool graphics_ring;
    unsigned resets_at_start;
    struct sim_amd_port port; /* the command processor's */

    uint32_t registers[SIM_AMD_REGISTER_SLOTS];
    bool is_set[SIM_AMD_REGISTER_SLOTS];

    /* What packets set, beside registers. */
    uint64_t indirect_base, index_base, task_control;
    uint32_t index_count, instance_count;
    _Atomic uint64_t samples_passed;
    bool counts_statistics, ngg_is_unflushed;
    _Atomic uint64_t statistics[AMD_STATISTICS];
    uint64_t stream_statistics[AMD_STREAMS][AMD_STREAM_STATISTICS];
    uint32_t streamout_offsets[AMD_STREAMOUT_BUFFERS]; /* in dwords */
    bool streamout_is_unflushed;
    uint32_t gds[SIM_AMD_GDS_DWORDS];

    struct sim_amd_coherence coherence;
    struct sim_amd_coherence released; /* what holds once the last RELEASE_MEM has been waited for */
    _Atomic(uint32_t *) *stamps;       /* for each mapping; NULL until it is written to */

    struct sim_amd_worker *workers[SIM_MAX_WORKERS];
    struct sim_amd_graphics *graphics; /* NULL before the first draw */
};

static inline void sim_amd_count(struct sim_amd_queue *queue, enum amd_statistic statistic, uint64_t count)
{
    if (queue->counts_statistics)
        queue->statistics[statistic] += count;
}

/* Fails for an unknown register or field. */
void sim_amd_write_register(struct sim_amd_queue *queue, uint32_t index, uint32_t value);
/* Fails if the register has not been set. */
uint32_t sim_amd_read_register(const struct sim_amd_queue *queue, uint32_t index);
bool sim_amd_register_is_set(const struct sim_amd_queue *queue, uint32_t index);
void sim_amd_clear_state(struct sim_amd_queue *queue);

#define SIM_REG_AT(queue, name, element) sim_amd_read_register(queue, AMD_REG_##name + (element)*AMD_STRIDE_##name)
#define SIM_REG(queue, name) SIM_REG_AT(queue, name, 0)
#define SIM_FIELD_AT(queue, name, element, field) AMD_GET(SIM_REG_AT(queue, name, element), name, field)
#define SIM_FIELD(queue, name, field) SIM_FIELD_AT(queue, name, 0, field)

/* Fails if a descriptor or packet word has a bit set outside its known fields. */
#define SIM_CHECK_WORD(value, word) sim_amd_check_word(value, AMD_KNOWN_##word, #word)
void sim_amd_check_word(uint32_t value, uint32_t known_bits, const char *name);

/* For --record. The last two suit sim_record_work(). */
void sim_amd_record_word(const char *word, uint32_t value);
void sim_amd_record_compute_state(const void *queue);
void sim_amd_record_graphics_state(const void *queue);

/* Zeroed memory, or sim_fail(). */
void *sim_amd_allocate(size_t size);

/* These give the host's address of a range. Reading fails if hardware could see older data than the simulator has. */
const void *sim_amd_load(struct sim_amd_port *port, uint64_t address, uint32_t size, enum sim_amd_reader reader);
void *sim_amd_store(struct sim_amd_port *port, uint64_t address, uint32_t size, enum sim_amd_writer writer);
/* For writes that need no flush: the command processor's, and those to a wave's own memory. */
void *sim_amd_store_coherent(struct sim_amd_port *port, uint64_t address, uint32_t size);
void sim_amd_free_stamps(struct sim_amd_queue *queue);

/* `writers` has a bit for each enum sim_amd_writer whose work so far has reached the L2 cache. */
void sim_amd_drain(struct sim_amd_coherence *coherence, unsigned writers);
void sim_amd_invalidate(struct sim_amd_coherence *coherence, enum sim_amd_reader cache);

/* `size` counts workgroups, or threads if the initiator says so. */
void sim_amd_dispatch(struct sim_amd_queue *queue, const uint32_t size[3], uint32_t initiator);
/* `admit` hears how many workgroups have ended since it was last called, and says how many of the rest may start. */
void sim_amd_dispatch_in_parts(struct sim_amd_queue *queue, const uint32_t size[3], uint32_t initiator,
                               uint64_t (*admit)(struct sim_amd_queue *queue, uint64_t finished, uint64_t waiting));

/* Waits for another ring or the host. False once all rings have stood still until the kernel's time limit. */
bool sim_amd_wait_until(const struct sim_amd_queue *queue, bool (*holds)(const void *data), const void *data);

struct sim_amd_draw {
    uint32_t count, instances;
    bool indexed;
    uint64_t index_address;
    uint32_t index_limit; /* indices beyond read as 0 */
    bool continues;       /* it is a further part of the draw before */
};

void sim_amd_draw(struct sim_amd_queue *queue, const struct sim_amd_draw *draw);
unsigned sim_amd_index_size(const struct sim_amd_queue *queue);

/* A packet's handler. It runs once the packet is known to have at least the dwords that the table asks for. */
struct sim_amd_packet {
    enum amd_packet opcode;
    const char *name;
    uint8_t min_body, max_body; /* in dwords; a maximum of 0 is none */
    bool graphics_only;
    void (*run)(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count);
};

void sim_amd_init_task_state(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count);
void sim_amd_dispatch_tasks(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count);
void sim_amd_dispatch_tasks_indirect(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count);
void sim_amd_draw_task_output(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count);
void sim_amd_draw_meshes_indirect(struct sim_amd_queue *queue, const uint32_t *body, uint32_t count);

extern const struct sim_amd_packet sim_amd_packets[]; /* ends with a zeroed entry */

static inline uint64_t sim_amd_address(const uint32_t words[2])
{
    return words[0] | (uint64_t)words[1] << 32;
}
