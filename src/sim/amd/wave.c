/* Starts waves and runs a workgroup's waves in turn. */
#include "sim/amd/wave.h"

#include <immintrin.h>
#include <inttypes.h>
#include <stdlib.h>

/* A signalling NaN, so that a register read before it is written shows in the result. */
#define RUBBISH 0x7fa5a5a5u
/* About what hardware runs before the kernel's time limit. */
#define MAX_STEPS BIT64(31)

/* A wave that spins on another lets the others run this often. */
enum { TIME_SLICE = 1 << 16 };

struct sim_amd_worker *sim_amd_get_worker(struct sim_amd_queue *queue, unsigned index)
{
    if (!queue->workers[index]) {
        queue->workers[index] = sim_amd_allocate(sizeof(struct sim_amd_worker));
        queue->workers[index]->port.queue = queue;
        queue->workers[index]->index = index;
    }
    return queue->workers[index];
}

static void count_work(const struct sim_amd_worker *worker)
{
    static struct sim_counter scalar = {.name = "instructions: scalar"}, vector = {.name = "instructions: vector"},
                              control = {.name = "instructions: branch and wait"}, lds = {.name = "instructions: LDS"},
                              scalar_load = {.name = "instructions: scalar load"},
                              memory = {.name = "instructions: vector memory"},
                              export = {.name = "instructions: export"}, loaded = {.name = "bytes loaded by shaders"},
                              stored = {.name = "bytes stored by shaders"}, all = {.name = "instructions"};
    for (enum amd_encoding encoding = 0; encoding < AMD_ENCODING_COUNT; encoding++) {
        struct sim_counter *counter = encoding < AMD_ENCODING_SOPP    ? &scalar
                                      : encoding == AMD_ENCODING_SOPP ? &control
                                      : encoding == AMD_ENCODING_SMEM ? &scalar_load
                                      : encoding < AMD_ENCODING_DS    ? &vector
                                      : encoding == AMD_ENCODING_DS   ? &lds
                                      : encoding == AMD_ENCODING_EXP  ? &export
                                                                      : &memory;
        sim_count(counter, worker->executed[encoding]);
        sim_count(&all, worker->executed[encoding]);
    }
    static struct sim_counter narrow = {.name = "waves of 32 lanes"}, wide = {.name = "waves of 64 lanes"};
    sim_count(&narrow, worker->narrow_waves);
    sim_count(&wide, worker->wide_waves);
    sim_count(&loaded, worker->bytes_loaded);
    sim_count(&stored, worker->bytes_stored);
}

void sim_amd_destroy_worker(struct sim_amd_worker *worker)
{
    if (!worker)
        return;
    count_work(worker);
    sim_amd_forget_code(worker);
    for (unsigned i = 0; i < SIM_AMD_MAX_WAVES; i++)
        free(worker->waves[i]);
    free(worker);
}

void sim_amd_configure_program(struct sim_amd_program *program, uint32_t address_lo, uint32_t address_hi,
                               uint32_t rsrc1)
{
    program->address = (address_lo | (uint64_t)address_hi << 32) * AMD_ADDRESS_GRANULE & SIM_ADDRESS_MASK;
    program->vgpr_count = (AMD_GET(rsrc1, COMPUTE_PGM_RSRC1, VGPRS) + 1) * amd_vgpr_granule(program->wave_size);
    program->float_mode = AMD_GET(rsrc1, COMPUTE_PGM_RSRC1, FLOAT_MODE);
    program->clamp_nan_to_zero = AMD_GET(rsrc1, COMPUTE_PGM_RSRC1, DX10_CLAMP);
    if (program->vgpr_count > AMD_VGPR_COUNT || program->lds_size > AMD_MAX_LDS_SIZE)
        sim_fail("the %s shader asks for %u VGPRs and %u bytes of LDS", program->stage, program->vgpr_count,
                 program->lds_size);
    if (program->float_mode & ~(AMD_FLOAT_DENORMALS_32 | AMD_FLOAT_DENORMALS_16_64))
        sim_fail("only rounding to nearest even is modelled");
}

void sim_amd_configure_scratch(struct sim_amd_program *program, uint32_t ring_size)
{
    program->scratch_waves = AMD_GET(ring_size, COMPUTE_TMPRING_SIZE, WAVES);
    program->scratch_wave_size = AMD_GET(ring_size, COMPUTE_TMPRING_SIZE, WAVESIZE) * AMD_SCRATCH_GRANULE;
    if (!program->scratch_waves || !program->scratch_wave_size)
        sim_fail("the %s shader needs scratch memory, but the ring is empty", program->stage);
}

/* Drivers leave SGPRs that a shader ignores unset, so only a use of one can be wrong. */
void sim_amd_read_user_data(const struct sim_amd_queue *queue, uint32_t first_register, unsigned count, uint32_t *sgprs)
{
    for (uint32_t i = 0, index = first_register; i < count; i++, index++)
        sgprs[i] = sim_amd_register_is_set(queue, index) ? sim_amd_read_register(queue, index) : RUBBISH;
}

struct sim_amd_wave *sim_amd_start_wave(struct sim_amd_worker *worker, const struct sim_amd_program *program,
                                        unsigned index, uint64_t lanes)
{
    if (!worker->waves[index])
        worker->waves[index] = sim_amd_allocate(sizeof(struct sim_amd_wave));
    struct sim_amd_wave *wave = worker->waves[index];
    for (unsigned i = 0; i < program->vgpr_count; i++)
        for (unsigned lane = 0; lane < SIM_AMD_LANES; lane++)
            wave->v[i][lane] = RUBBISH;
    for (unsigned i = 0; i < SIM_AMD_SCALARS; i++)
        wave->s[i] = RUBBISH;
    wave->s[AMD_NULL] = 0;
    sim_amd_write_scalar(wave, AMD_EXEC, 2, lanes);
    wave->flat_scratch[0] = wave->flat_scratch[1] = 0;
    wave->size = program->wave_size;
    ++*(wave->size == SIM_AMD_LANES ? &worker->wide_waves : &worker->narrow_waves);
    wave->float_mode = program->float_mode;
    wave->program = program;
    wave->worker = worker;
    wave->index = index;
    wave->state = SIM_AMD_RUNNING;
    wave->step = sim_amd_fetch(worker, program->address, program->wave_size);
    wave->steps_run = 0;
    wave->has_stores_in_flight = false;
    sim_amd_wait(wave, (struct amd_wait_counts){0});
    return wave;
}

uint32_t sim_amd_scratch_offset(const struct sim_amd_wave *wave)
{
    unsigned slot = wave->worker->index * SIM_AMD_MAX_WAVES + wave->index;
    if (slot >= wave->program->scratch_waves)
        sim_fail("a scratch ring of only %u waves is not modelled", wave->program->scratch_waves);
    return slot * wave->program->scratch_wave_size;
}

/* The host's flags stand for the mode of 32-bit floats while a wave runs. */
void sim_amd_apply_float_mode(unsigned denormal_bits)
{
    const unsigned flush = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
    _mm_setcsr(denormal_bits ? _mm_getcsr() & ~flush : _mm_getcsr() | flush);
}

static void describe_wave(FILE *out, const void *data)
{
    const struct sim_amd_wave *wave = data;
    amd_print_instruction(out, &wave->step->instruction, wave->size);
    fprintf(out, "\n    at offset 0x%" PRIx64 " of the %s shader at 0x%" PRIx64 ", wave %u, exec 0x%" PRIx64,
            wave->step->address - wave->program->address, wave->program->stage, wave->program->address, wave->index,
            sim_amd_exec(wave));
}

static void run_step(struct sim_amd_wave *wave)
{
    struct sim_amd_step *step = wave->step;
    if (UNLIKELY(step->vgprs_needed > wave->program->vgpr_count))
        sim_fail("the shader has only %u VGPRs", wave->program->vgpr_count);
    if (wave->any_in_flight)
        sim_amd_check_waits(wave, step);
    wave->worker->executed[step->info->encoding]++;
    wave->jump = NULL;
    step->run(wave, step);
    if (step->info->encoding >= AMD_ENCODING_DS || step->info->encoding == AMD_ENCODING_SMEM)
        sim_amd_note_in_flight(wave, step);
    if (!step->next && !wave->jump && wave->state != SIM_AMD_ENDED)
        step->next = sim_amd_fetch(wave->worker, step->address + step->words * sizeof(uint32_t), wave->size);
    wave->step = wave->jump ?: step->next;
}

static void run_wave(struct sim_amd_wave *wave)
{
    struct sim_place place = {describe_wave, wave};
    sim_enter(&place);
    sim_amd_apply_float_mode(wave->float_mode & AMD_FLOAT_DENORMALS_32);
    wave->state = SIM_AMD_RUNNING;
    unsigned steps = 0;
    for (; wave->state == SIM_AMD_RUNNING && steps < TIME_SLICE; steps++)
        run_step(wave);
    sim_amd_apply_float_mode(AMD_FLOAT_DENORMALS_32);
    if ((wave->steps_run += steps) > MAX_STEPS && wave->state != SIM_AMD_ENDED)
        sim_fail("hang: the wave does not end");
    sim_leave(&place);
}

void sim_amd_run_waves(struct sim_amd_worker *worker, unsigned count)
{
    for (bool all_ended = false; !all_ended;) {
        bool all_stopped = true;
        all_ended = true;
        for (unsigned i = 0; i < count; i++) {
            struct sim_amd_wave *wave = worker->waves[i];
            if (wave->state < SIM_AMD_AT_BARRIER)
                run_wave(wave);
            all_stopped &= wave->state >= SIM_AMD_AT_BARRIER;
            all_ended &= wave->state == SIM_AMD_ENDED;
        }
        for (unsigned i = 0; all_stopped && i < count; i++)
            if (worker->waves[i]->state == SIM_AMD_AT_BARRIER)
                worker->waves[i]->state = SIM_AMD_RUNNING;
    }
}
