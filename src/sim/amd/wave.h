/* Waves: their registers, the decoded instructions that they run, and the units that execute those. */
#pragma once

#include "amd/hw/isa.h"
#include "sim/amd/queue.h"

enum { SIM_AMD_LANES = 64, SIM_AMD_HALF = 32, SIM_AMD_MAX_WAVES = 32, SIM_AMD_SCALARS = 128 };

struct sim_amd_wave;

/* An instruction, decoded when a thread first reaches it. */
struct sim_amd_step {
    struct amd_instruction instruction;
    const struct amd_opcode_info *info;
    uint64_t address;
    uint8_t wave_size, words;
    uint8_t result_sizes[AMD_MAX_RESULTS], source_sizes[AMD_MAX_SOURCES];
    uint8_t family; /* which group of vector operations has the opcode */

    /* The registers that it touches, by operand number. */
    struct sim_amd_range {
        uint16_t first, count;
    } ranges[AMD_MAX_RESULTS + AMD_MAX_SOURCES + AMD_MAX_EXTRA_ADDRESSES];
    uint8_t written_ranges, range_count; /* those written come first */
    uint16_t vgprs_needed;

    void (*run)(struct sim_amd_wave *wave, struct sim_amd_step *step);
    struct sim_amd_step *next, *target; /* NULL until needed */
    struct sim_amd_step *same_hash;
};

/* What all waves of a stage share in one draw or dispatch. */
struct sim_amd_program {
    const char *stage;
    uint64_t address;
    unsigned wave_size, vgpr_count, float_mode, lds_size;
    bool clamp_nan_to_zero;
    enum sim_amd_writer writer;
    unsigned scratch_waves, scratch_wave_size; /* zero without scratch */

    /* NULL in stages that lack them. */
    void (*export)(struct sim_amd_wave *wave, const struct amd_instruction *instruction);
    void (*message)(struct sim_amd_wave *wave, uint32_t message);
    /* An attribute's channel for a lane's primitive: at the second and third vertex less the first, and at the first.
     */
    void (*attribute)(const struct sim_amd_wave *wave, unsigned lane, unsigned attribute, unsigned channel,
                      uint32_t values[3]);
};

/* What s_waitcnt waits for. The operations of each kind end in order, but for scalar loads. */
enum sim_amd_counter {
    SIM_AMD_WAIT_VECTOR,
    SIM_AMD_WAIT_LDS,
    SIM_AMD_WAIT_SCALAR,
    SIM_AMD_WAIT_EXPORT,
    SIM_AMD_COUNTERS
};

enum sim_amd_wave_state { SIM_AMD_RUNNING, SIM_AMD_YIELDED, SIM_AMD_AT_BARRIER, SIM_AMD_ENDED };

struct sim_amd_wave {
    uint32_t v[AMD_VGPR_COUNT][SIM_AMD_LANES];
    uint32_t s[SIM_AMD_SCALARS]; /* by operand number, so with VCC, M0 and EXEC */
    bool scc;
    unsigned size, float_mode;
    uint32_t flat_scratch[2];

    const struct sim_amd_program *program;
    struct sim_amd_worker *worker;
    void *stage_data;
    unsigned index; /* in its workgroup */
    enum sim_amd_wave_state state;
    struct sim_amd_step *step, *jump;
    uint64_t steps_run;

    /* Operations are numbered from 1 on each counter. A register remembers the last one that uses it. */
    uint32_t issued[SIM_AMD_COUNTERS], ended[SIM_AMD_COUNTERS];
    bool any_in_flight, has_stores_in_flight;
    struct sim_amd_in_flight {
        uint64_t lanes;
        uint32_t number;
        uint8_t counter;
    } in_flight[AMD_V0 + AMD_VGPR_COUNT];
};

/* One thread's part of the GPU. It runs a workgroup at a time. */
struct sim_amd_worker {
    struct sim_amd_port port;
    unsigned index;
    struct sim_amd_wave *waves[SIM_AMD_MAX_WAVES];
    uint8_t lds[AMD_MAX_LDS_SIZE];
    struct sim_amd_step *steps[4096]; /* by a hash of the address */
    uint64_t executed[AMD_ENCODING_COUNT], bytes_loaded, bytes_stored;
    uint64_t narrow_waves, wide_waves;
};

struct sim_amd_worker *sim_amd_get_worker(struct sim_amd_queue *queue, unsigned index);
/* These two accept NULL. */
void sim_amd_destroy_worker(struct sim_amd_worker *worker);
void sim_amd_forget_code(struct sim_amd_worker *worker);
struct sim_amd_step *sim_amd_fetch(struct sim_amd_worker *worker, uint64_t address, unsigned wave_size);

/* Fills in what every stage's RSRC1 and scratch ring registers say alike. The wave size must be set. */
void sim_amd_configure_program(struct sim_amd_program *program, uint32_t address_lo, uint32_t address_hi,
                               uint32_t rsrc1);
void sim_amd_configure_scratch(struct sim_amd_program *program, uint32_t ring_size);
/* Copies user data registers to SGPRs. */
void sim_amd_read_user_data(const struct sim_amd_queue *queue, uint32_t first_register, unsigned count,
                            uint32_t *sgprs);

/* The registers hold rubbish; the caller sets those that the hardware would. */
struct sim_amd_wave *sim_amd_start_wave(struct sim_amd_worker *worker, const struct sim_amd_program *program,
                                        unsigned index, uint64_t lanes);
uint32_t sim_amd_scratch_offset(const struct sim_amd_wave *wave);
/* Runs the worker's first `count` waves, as one workgroup, to their ends. */
void sim_amd_run_waves(struct sim_amd_worker *worker, unsigned count);

static inline uint64_t sim_amd_read_mask(const struct sim_amd_wave *wave, unsigned operand)
{
    return operand == AMD_NULL ? 0 : wave->s[operand] | (wave->size == 64 ? (uint64_t)wave->s[operand + 1] << 32 : 0);
}

static inline uint64_t sim_amd_exec(const struct sim_amd_wave *wave)
{
    return sim_amd_read_mask(wave, AMD_EXEC);
}

static inline uint32_t *sim_amd_vgpr(struct sim_amd_wave *wave, unsigned operand)
{
    return wave->v[operand - AMD_V0];
}

/* A source that is not a VGPR, as an operand of the type that the opcode gives it. */
uint64_t sim_amd_scalar_source(const struct sim_amd_wave *wave, const struct sim_amd_step *step, unsigned index);
void sim_amd_write_scalar(struct sim_amd_wave *wave, unsigned operand, unsigned size, uint64_t value);
void sim_amd_apply_float_mode(unsigned denormal_bits);

void sim_amd_check_waits(const struct sim_amd_wave *wave, const struct sim_amd_step *step);
void sim_amd_note_in_flight(struct sim_amd_wave *wave, const struct sim_amd_step *step);
void sim_amd_wait(struct sim_amd_wave *wave, struct amd_wait_counts counts);

/* The units. */
void sim_amd_run_scalar(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_control(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_scalar_load(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_vector(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_interpolation(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_lds(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_buffer(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_flat(struct sim_amd_wave *wave, struct sim_amd_step *step);
void sim_amd_run_image(struct sim_amd_wave *wave, struct sim_amd_step *step);
