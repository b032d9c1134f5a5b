/* Threads of the execution units, the code that they run, and the units that they send messages to. */
#pragma once

#include "intel/hw/isa.h"
#include "sim/intel/surface.h"

enum { SIM_INTEL_CHANNELS = 32 };

/* A thread's registers are one array of bytes: the general ones, then these. */
enum {
    SIM_INTEL_ADDRESS_BYTE = INTEL_GRF_COUNT * INTEL_GRF_BYTES,
    SIM_INTEL_FLAG_BYTE = SIM_INTEL_ADDRESS_BYTE + 32,
    SIM_INTEL_ENABLE_BYTE = SIM_INTEL_FLAG_BYTE + 8,
    SIM_INTEL_STATE_BYTE = SIM_INTEL_ENABLE_BYTE + 4,
    SIM_INTEL_CONTROL_BYTE = SIM_INTEL_STATE_BYTE + 16,
    SIM_INTEL_FILE_BYTES = SIM_INTEL_CONTROL_BYTE + 4 + 2 * INTEL_GRF_BYTES, /* packed loads may read too much */
};

/* A bit for each general register. */
struct sim_intel_registers {
    uint64_t low, high;
};

enum sim_intel_place {
    SIM_INTEL_NOWHERE,
    SIM_INTEL_CONSTANT, /* one immediate */
    SIM_INTEL_VECTOR,   /* a packed immediate */
    SIM_INTEL_SCALAR,   /* one element of the registers */
    SIM_INTEL_PACKED,   /* consecutive dwords */
    SIM_INTEL_REGION,   /* any other direct operand */
    SIM_INTEL_INDIRECT,
    SIM_INTEL_ACCUMULATOR,
};

struct sim_intel_operand {
    uint8_t place;
    uint16_t base;                       /* the first channel's byte */
    uint8_t offsets[SIM_INTEL_CHANNELS]; /* of each channel from there */
};

/* An instruction, decoded and checked once. */
struct sim_intel_step {
    struct intel_inst inst;
    uint32_t offset;   /* in the kernel */
    uint32_t jip, uip; /* as indices */
    uint8_t format, sources;
    uint8_t pipe, awaited_pipe;
    bool computes_floats;
    bool is_plain, compares_unsigned; /* see plain_alu.c */
    bool reads_address, writes_address;
    struct sim_intel_operand dst, src[3];
    struct sim_intel_registers reads, writes; /* those known before it runs */
};

struct sim_intel_kernel {
    struct sim_intel_kernel *next;
    uint64_t address;
    uint32_t count;
    struct sim_intel_step steps[];
};

/* The instructions that may not have finished. */
struct sim_intel_scoreboard {
    struct sim_intel_pipe {
        uint64_t issued, retired;                                           /* counts */
        uint64_t last_read[INTEL_GRF_COUNT], last_written[INTEL_GRF_COUNT]; /* `issued` just after that */
    } pipes[2];
    uint64_t address_written; /* the integer pipe's count then */
    uint16_t busy_tokens;
    struct sim_intel_registers token_reads[INTEL_TOKEN_COUNT], token_writes[INTEL_TOKEN_COUNT];
};

/* The threads that share memory and a barrier. */
struct sim_intel_barrier {
    uint32_t threads, arrived, generation;
    uint8_t *shared_memory;
    uint32_t shared_size;
};

struct sim_intel_thread;

struct sim_intel_message {
    const struct intel_inst *inst;
    uint32_t desc, ex_desc;
    uint32_t mask;                                 /* the channels that take part, from bit 0 */
    uint32_t length, data_length, response_length; /* in registers */
    const uint32_t *payload;                       /* both parts, joined */
    uint32_t *response;
};

/* What the threads of one stage of a draw or dispatch have in common. */
struct sim_intel_program {
    struct sim_intel_gpu *gpu;
    const char *stage;
    uint32_t binding_table, samplers, scratch_surface;
    enum intel_unit last_unit; /* which receives a thread's last message */
    uint32_t own_units;        /* a bit for each unit of the 3D pipeline that `receive` stands for */
    void (*receive)(struct sim_intel_thread *thread, const struct sim_intel_message *message);
    void *data;
};

enum { SIM_INTEL_KEPT_SURFACES = 4 };

struct sim_intel_thread {
    _Alignas(16) uint8_t registers[SIM_INTEL_FILE_BYTES];
    int64_t accumulator[SIM_INTEL_CHANNELS];
    const struct sim_intel_program *program;
    const struct sim_intel_kernel *kernel;
    const struct sim_intel_step *step; /* NULL after the end */
    uint32_t active, waiting;
    uint32_t resume[SIM_INTEL_CHANNELS]; /* for a waiting channel, twice a step's index; odd for just after it */
    uint64_t executed;
    struct sim_intel_scoreboard scoreboard;
    struct sim_intel_barrier *barrier; /* NULL if it has none */
    uint32_t barriers_sent;
    bool urb_needs_fence;
    uint32_t slot; /* no two threads that run at once have the same */
    struct sim_intel_port memory;
    struct sim_intel_surface surfaces[SIM_INTEL_KEPT_SURFACES]; /* those used last */
    uint32_t surfaces_loaded, surfaces_action;
};

enum { SIM_INTEL_GROUP_THREADS = 128, SIM_INTEL_SHARED_BYTES = 64 << 10 };

struct sim_intel_group {
    struct sim_intel_thread threads[SIM_INTEL_GROUP_THREADS];
    struct sim_intel_barrier barrier;
    _Alignas(16) uint8_t shared_memory[SIM_INTEL_SHARED_BYTES];
};

static inline uint32_t *sim_intel_grf(struct sim_intel_thread *thread, unsigned number)
{
    return (uint32_t *)&thread->registers[number * INTEL_GRF_BYTES];
}

static inline uint64_t *sim_intel_flags(struct sim_intel_thread *thread)
{
    return (uint64_t *)&thread->registers[SIM_INTEL_FLAG_BYTE];
}

static inline uint32_t *sim_intel_control(struct sim_intel_thread *thread)
{
    return (uint32_t *)&thread->registers[SIM_INTEL_CONTROL_BYTE];
}

/* `offset` is from the instruction base address. Not for parallel loops. */
const struct sim_intel_kernel *sim_intel_load_kernel(struct sim_intel_gpu *gpu, uint64_t offset);
/* Why the hardware cannot run the instruction, or NULL. */
const char *sim_intel_broken_rule(const struct intel_inst *inst);
void sim_intel_describe_step(FILE *out, const struct sim_intel_kernel *kernel, const struct sim_intel_step *step);

/* Leaves garbage in all registers, for the caller to put the payload in. */
void sim_intel_start_thread(struct sim_intel_thread *thread, const struct sim_intel_program *program,
                            const struct sim_intel_kernel *kernel, uint32_t channels);
/* Runs until the thread ends, waits at a barrier or has had a long turn. False if it could do nothing. */
bool sim_intel_run_thread(struct sim_intel_thread *thread);

/* Lets the first threads of a worker's group, which have been started, take turns until all have ended. `shared_size`
 * is as commands encode it. */
void sim_intel_run_group(struct sim_intel_gpu *gpu, unsigned worker, uint32_t threads, bool has_barrier,
                         uint32_t shared_size);
/* For --stats. `width` is as commands encode it. */
void sim_intel_count_width(unsigned width, uint64_t threads);
/* Not for parallel loops. */
struct sim_intel_group *sim_intel_group(struct sim_intel_gpu *gpu, unsigned worker);

/* Follows the placing of the operands. */
void sim_intel_classify_alu(struct sim_intel_step *step);
/* With rounding to even. Returns the channels in which the condition holds. */
uint32_t sim_intel_run_plain_alu(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t mask,
                                 uint32_t chosen);
/* `mask` has the channels that run, and `chosen` those whose predicate is true, both from bit 0. */
void sim_intel_run_alu(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t mask,
                       uint32_t chosen);
void sim_intel_send(struct sim_intel_thread *thread, const struct sim_intel_step *step, uint32_t mask);

/* The scoreboard: first the waits that an instruction asks for, then the check that they cover its registers. */
struct sim_intel_registers sim_intel_register_range(unsigned first_byte, unsigned bytes);
void sim_intel_wait(struct sim_intel_scoreboard *board, const struct sim_intel_step *step);
void sim_intel_issue(struct sim_intel_scoreboard *board, const struct sim_intel_step *step,
                     struct sim_intel_registers reads, struct sim_intel_registers writes);

static inline struct sim_intel_registers sim_intel_union(struct sim_intel_registers a, struct sim_intel_registers b)
{
    return (struct sim_intel_registers){a.low | b.low, a.high | b.high};
}

/* Surfaces by binding table index or bindless offset. The result lasts until the thread's next message. */
struct sim_intel_surface *sim_intel_surface_at(struct sim_intel_thread *thread, uint64_t address,
                                               enum sim_intel_cache cache);
struct sim_intel_surface *sim_intel_bound_surface(struct sim_intel_thread *thread, uint32_t index, uint32_t ex_desc,
                                                  enum sim_intel_cache cache);
void sim_intel_expect_lengths(const struct sim_intel_message *message, unsigned payload, unsigned response);

void sim_intel_run_lsc(struct sim_intel_thread *thread, const struct sim_intel_message *message);
/* One atomic of the load-store cache on 4 or 8 bytes; returns what was there. */
uint64_t sim_intel_update(void *memory, unsigned bytes, unsigned operation, const uint64_t operands[2]);
void sim_intel_run_typed(struct sim_intel_thread *thread, const struct sim_intel_message *message);
void sim_intel_run_sampler(struct sim_intel_thread *thread, const struct sim_intel_message *message);
