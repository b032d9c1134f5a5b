/* COMPUTE_WALKER: starts the threads of each group, and lets them take turns until all have ended. */
#include "sim/intel/thread.h"

enum { MAX_SHARED_CODE = 7, WIDEST = 2, GARBAGE = 0xcd };

struct dispatch {
    struct sim_intel_program program;
    const struct sim_intel_kernel *kernel;
    const struct intel_compute_walker *walker;
};

void sim_intel_count_width(unsigned width, uint64_t threads)
{
    static struct sim_counter counters[] = {{.name = "compute and pixel threads of 8 lanes"},
                                            {.name = "compute and pixel threads of 16 lanes"},
                                            {.name = "compute and pixel threads of 32 lanes"}};
    sim_count(&counters[width], threads);
}

struct sim_intel_group *sim_intel_group(struct sim_intel_gpu *gpu, unsigned worker)
{
    if (!gpu->groups[worker])
        gpu->groups[worker] = sim_intel_allocate(gpu, sizeof(struct sim_intel_group));
    return gpu->groups[worker];
}

void sim_intel_run_group(struct sim_intel_gpu *gpu, unsigned worker, uint32_t threads, bool has_barrier,
                         uint32_t shared_size)
{
    struct sim_intel_group *group = gpu->groups[worker];
    if (shared_size > MAX_SHARED_CODE)
        sim_fail("the size of shared memory is out of range");
    group->barrier = (struct sim_intel_barrier){
        .threads = has_barrier ? threads : 0,
        .shared_memory = group->shared_memory,
        .shared_size = shared_size ? 512u << shared_size : 0,
    };
    memset(group->shared_memory, GARBAGE, group->barrier.shared_size);
    for (uint32_t i = 0; i < threads; i++) {
        group->threads[i].barrier = &group->barrier;
        group->threads[i].slot = worker * SIM_INTEL_GROUP_THREADS + i;
    }
    for (bool progress = true; progress;) {
        progress = false;
        for (uint32_t i = 0; i < threads; i++)
            progress |= sim_intel_run_thread(&group->threads[i]);
    }
    for (uint32_t i = 0; i < threads; i++)
        if (group->threads[i].step)
            sim_fail("thread %u of a %s group waits at a barrier that the others never reach", i,
                     group->threads[i].program->stage);
}

static void start_thread(const struct dispatch *dispatch, struct intel_compute_header *header,
                         struct sim_intel_thread *thread)
{
    const struct intel_compute_walker *walker = dispatch->walker;
    uint32_t channels = bit_mask(8u << walker->width);
    sim_intel_start_thread(thread, &dispatch->program, dispatch->kernel,
                           header->thread + 1 == walker->threads ? channels & walker->last_thread_mask : channels);
    intel_pack_compute_header(sim_intel_grf(thread, 0), header);
    if (walker->has_inline_data) {
        const uint64_t data[] = {walker->inline_0, walker->inline_1, walker->inline_2, walker->inline_3};
        memcpy(sim_intel_grf(thread, 1), data, sizeof data);
    }
}

static void run_group(void *data, uint64_t index, unsigned worker)
{
    const struct dispatch *dispatch = data;
    const struct intel_compute_walker *walker = dispatch->walker;
    struct sim_intel_group *group = dispatch->program.gpu->groups[worker];
    struct intel_compute_header header = {
        .data_offset = walker->data_offset,
        .group_x = index % walker->groups_x,
        .group_y = index / walker->groups_x % walker->groups_y,
        .group_z = index / walker->groups_x / walker->groups_y,
        .threads = walker->threads,
        .samplers = walker->samplers,
        .binding_table = walker->binding_table,
        .scratch_surface = dispatch->program.scratch_surface,
    };
    for (; header.thread < walker->threads; header.thread++)
        start_thread(dispatch, &header, &group->threads[header.thread]);
    sim_intel_run_group(dispatch->program.gpu, worker, walker->threads, walker->barriers, walker->shared_size);
}

void sim_intel_dispatch(struct sim_intel_gpu *gpu, const struct intel_compute_walker *walker)
{
    static struct sim_counter dispatches = {.name = "dispatches"};
    struct intel_compute_front_end front_end = SIM_INTEL_COMMAND(gpu, compute_front_end);
    if (walker->width > WIDEST || !walker->threads ||
        walker->threads > MIN(SIM_INTEL_GROUP_THREADS, front_end.max_threads) || !walker->last_thread_mask)
        sim_fail("the width or the number of threads is out of range");
    struct dispatch dispatch = {
        .program = {gpu, "compute", walker->binding_table, walker->samplers, front_end.scratch_surface,
                    INTEL_UNIT_GATEWAY},
        .kernel = sim_intel_load_kernel(gpu, walker->kernel),
        .walker = walker,
    };
    for (unsigned worker = 0; worker < SIM_MAX_WORKERS; worker++)
        sim_intel_group(gpu, worker);
    uint64_t groups = (uint64_t)walker->groups_x * walker->groups_y * walker->groups_z;
    uint32_t channels = 8u << walker->width;
    sim_parallel_for(groups, run_group, &dispatch);
    sim_intel_tally(gpu, true, INTEL_REGISTER_COMPUTE_INVOCATIONS,
                    groups *
                        ((walker->threads - 1) * channels + bit_count(walker->last_thread_mask & bit_mask(channels))));
    sim_intel_count_width(walker->width, groups * walker->threads);
    sim_count(&dispatches, 1);
}
