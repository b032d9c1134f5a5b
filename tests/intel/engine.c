#include "engine.h"

#include <stdlib.h>
#include <unistd.h>

#include "sim/intel/gpu.h"

enum { MAX_THREADS = 4096, ALL_PAGES = (1 << 20) - 1, SELECT_MASK = 3 };

struct job {
    struct sim_intel_state state;
    struct sim_vm vm;
};

void engine_begin(struct engine *engine)
{
    static uint8_t *memory;
    memory = memory ? memory : malloc(ENGINE_SIZE);
    assert_non_null(memory);
    *engine = (struct engine){memset(memory, 0, ENGINE_CODE), (uint32_t *)(memory + ENGINE_BATCH)};
    ENGINE_EMIT(engine, pipeline_select, .pipeline = INTEL_PIPELINE_COMPUTE, .mask = SELECT_MASK);
    ENGINE_EMIT(engine, base_addresses, .set_surface = true, .surface = ENGINE_BASE, .set_instruction = true,
                .instruction = ENGINE_BASE, .set_instruction_size = true, .instruction_pages = ALL_PAGES,
                .set_bindless = true, .bindless = ENGINE_BASE, .last_bindless_surface = ALL_PAGES);
    ENGINE_EMIT(engine, compute_front_end, .max_threads = MAX_THREADS);
}

void engine_set_surface(struct engine *engine, unsigned index, unsigned type, uint32_t offset, uint32_t count,
                        uint32_t stride)
{
    enum { WIDTH = 128 };
    struct intel_surface_state state = {.type = type,
                                        .format = INTEL_SURFACE_FORMAT_RAW,
                                        .address = ENGINE_BASE + offset,
                                        .last_x = (count - 1) % WIDTH,
                                        .last_y = (count - 1) / WIDTH,
                                        .last_pitch_byte = stride - 1};
    intel_pack_surface_state((uint32_t *)(engine->memory + ENGINE_SURFACES) + index * INTEL_DWORDS_surface_state,
                             &state);
}

static void run_job(void *data)
{
    struct job *job = data;
    sim_intel_run_batch(&job->state, &job->vm, ENGINE_BASE + ENGINE_BATCH);
}

bool engine_run(struct engine *engine)
{
    *engine->next = intel_layouts[INTEL_LAYOUT_batch_end].header;
    struct sim_buffer buffer = {.size = ENGINE_SIZE, .data = engine->memory};
    struct sim_mapping mapping = {ENGINE_BASE, ENGINE_SIZE, &buffer, 0, SIM_READ | SIM_WRITE | SIM_EXECUTE};
    struct job job = {.vm = {&mapping, 1, 1}};

    FILE *messages = tmpfile();
    int saved = dup(STDERR_FILENO);
    assert_true(messages && saved >= 0 && dup2(fileno(messages), STDERR_FILENO) >= 0);
    bool finished = sim_guard(run_job, &job);
    sim_intel_end_batch(&job.state);
    sim_intel_reset_state(&job.state);
    dup2(saved, STDERR_FILENO);
    close(saved);
    rewind(messages);
    engine->fault[fread(engine->fault, 1, sizeof engine->fault - 1, messages)] = '\0';
    fclose(messages);
    return finished;
}
