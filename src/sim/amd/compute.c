/* Dispatches: launches the workgroups that the compute registers describe. */
#include "sim/amd/wave.h"

enum { MAX_USER_SGPRS = 16, MAX_WORKGROUP_SIZE = 1024 };

struct dispatch {
    struct sim_amd_queue *queue;
    struct sim_amd_program program;
    uint32_t rsrc2;
    uint32_t user_data[MAX_USER_SGPRS];
    uint32_t first[3], count[3];       /* of workgroups */
    uint32_t size[3], size_of_last[3]; /* in threads */
    uint64_t started;                  /* the workgroups of earlier parts */
};

static void set_sgprs(const struct dispatch *dispatch, struct sim_amd_wave *wave, const uint32_t id[3], unsigned waves)
{
    unsigned next = AMD_GET(dispatch->rsrc2, COMPUTE_PGM_RSRC2, USER_SGPR);
    memcpy(wave->s, dispatch->user_data, next * sizeof *wave->s);
    for (unsigned axis = 0; axis < 3; axis++)
        if (AMD_GET(dispatch->rsrc2 >> axis, COMPUTE_PGM_RSRC2, TGID_X_EN))
            wave->s[next++] = id[axis];
    if (AMD_GET(dispatch->rsrc2, COMPUTE_PGM_RSRC2, TG_SIZE_EN))
        wave->s[next++] = AMD_SET(TG_SIZE, WAVES, waves) | AMD_SET(TG_SIZE, WAVE_INDEX, wave->index) |
                          AMD_SET(TG_SIZE, WAVE_ID, wave->index) | AMD_SET(TG_SIZE, FIRST_WAVE, wave->index == 0);
    if (dispatch->program.scratch_waves)
        wave->s[next] = sim_amd_scratch_offset(wave);
}

static void run_workgroup(void *data, uint64_t index, unsigned worker_index)
{
    const struct dispatch *dispatch = data;
    struct sim_amd_worker *worker = sim_amd_get_worker(dispatch->queue, worker_index);
    uint32_t id[3], size[3];
    index += dispatch->started;
    for (unsigned axis = 0; axis < 3; index /= dispatch->count[axis++]) {
        uint32_t place = index % dispatch->count[axis];
        id[axis] = dispatch->first[axis] + place;
        size[axis] = place + 1 == dispatch->count[axis] ? dispatch->size_of_last[axis] : dispatch->size[axis];
    }

    const unsigned wave_size = dispatch->program.wave_size, threads = size[0] * size[1] * size[2];
    const unsigned waves = DIV_ROUND_UP(threads, wave_size);
    sim_amd_count(dispatch->queue, AMD_STAT_COMPUTE_INVOCATIONS, threads);
    const unsigned last_axis = AMD_GET(dispatch->rsrc2, COMPUTE_PGM_RSRC2, TIDIG_COMP_CNT);
    for (unsigned i = 0; i < waves; i++) {
        unsigned lanes = MIN(threads - i * wave_size, wave_size);
        struct sim_amd_wave *wave = sim_amd_start_wave(worker, &dispatch->program, i, bit_mask(lanes));
        set_sgprs(dispatch, wave, id, waves);
        for (unsigned lane = 0; lane < lanes; lane++)
            for (unsigned axis = 0, rest = i * wave_size + lane; axis <= last_axis; rest /= size[axis++])
                wave->v[axis][lane] = rest % size[axis];
    }
    sim_amd_run_waves(worker, waves);
}

static void read_grid(struct dispatch *dispatch, const uint32_t size[3], uint32_t initiator)
{
    uint64_t threads = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t full = SIM_FIELD_AT(dispatch->queue, COMPUTE_NUM_THREAD, axis, NUM_THREAD_FULL);
        uint32_t partial = SIM_FIELD_AT(dispatch->queue, COMPUTE_NUM_THREAD, axis, NUM_THREAD_PARTIAL),
                 end = size[axis];
        threads *= full;
        if (!threads || threads > MAX_WORKGROUP_SIZE || partial > full)
            sim_fail("the workgroup is empty or too large");
        if (AMD_GET(initiator, COMPUTE_DISPATCH_INITIATOR, USE_THREAD_DIMENSIONS)) {
            end = DIV_ROUND_UP((uint64_t)size[axis], full);
            partial = size[axis] % full;
        } else if (!AMD_GET(initiator, COMPUTE_DISPATCH_INITIATOR, PARTIAL_TG_EN)) {
            partial = 0;
        }
        if (!AMD_GET(initiator, COMPUTE_DISPATCH_INITIATOR, FORCE_START_AT_000))
            dispatch->first[axis] = SIM_REG_AT(dispatch->queue, COMPUTE_START, axis);
        dispatch->count[axis] = end - MIN(end, dispatch->first[axis]);
        dispatch->size[axis] = full;
        dispatch->size_of_last[axis] = partial ?: full;
    }
}

static void check_setup(const struct sim_amd_queue *queue, uint32_t initiator, uint32_t rsrc2)
{
    SIM_CHECK_WORD(initiator, COMPUTE_DISPATCH_INITIATOR);
    if (!AMD_GET(initiator, COMPUTE_DISPATCH_INITIATOR, COMPUTE_SHADER_EN))
        sim_fail("the dispatch does not enable the compute shader");
    if (AMD_GET(rsrc2, COMPUTE_PGM_RSRC2, USER_SGPR) > MAX_USER_SGPRS ||
        AMD_GET(rsrc2, COMPUTE_PGM_RSRC2, TIDIG_COMP_CNT) > 2)
        sim_fail("COMPUTE_PGM_RSRC2 asks for too many user SGPRs or thread ids");
    uint32_t units = 0;
    for (unsigned i = 0; i < 2; i++)
        units |=
            SIM_REG_AT(queue, COMPUTE_STATIC_THREAD_MGMT_SE0, i) | SIM_REG_AT(queue, COMPUTE_STATIC_THREAD_MGMT_SE2, i);
    if (!units)
        sim_fail("hang: no compute unit is enabled");
    /* Hardware reads these, although no result here depends on them. */
    SIM_REG(queue, COMPUTE_RESOURCE_LIMITS);
    SIM_REG(queue, COMPUTE_PGM_RSRC3);
}

void sim_amd_dispatch_in_parts(struct sim_amd_queue *queue, const uint32_t size[3], uint32_t initiator,
                               uint64_t (*admit)(struct sim_amd_queue *queue, uint64_t finished, uint64_t waiting))
{
    static struct sim_counter dispatches = {.name = "dispatches"};
    const uint32_t rsrc2 = SIM_REG(queue, COMPUTE_PGM_RSRC2);
    check_setup(queue, initiator, rsrc2);
    struct dispatch dispatch = {
        .queue = queue,
        .rsrc2 = rsrc2,
        .program = {.stage = "compute",
                    .writer = SIM_AMD_COMPUTE,
                    .wave_size = AMD_GET(initiator, COMPUTE_DISPATCH_INITIATOR, CS_W32_EN) ? 32 : 64,
                    .lds_size = AMD_GET(rsrc2, COMPUTE_PGM_RSRC2, LDS_SIZE) * AMD_LDS_GRANULE},
    };
    sim_amd_configure_program(&dispatch.program, SIM_REG(queue, COMPUTE_PGM_LO), SIM_REG(queue, COMPUTE_PGM_HI),
                              SIM_REG(queue, COMPUTE_PGM_RSRC1));
    if (AMD_GET(rsrc2, COMPUTE_PGM_RSRC2, SCRATCH_EN))
        sim_amd_configure_scratch(&dispatch.program, SIM_REG(queue, COMPUTE_TMPRING_SIZE));
    sim_amd_read_user_data(queue, AMD_REG_COMPUTE_USER_DATA, MAX_USER_SGPRS, dispatch.user_data);
    read_grid(&dispatch, size, initiator);

    sim_count(&dispatches, 1);
    queue->coherence.work++;
    sim_amd_write_register(queue, AMD_REG_COMPUTE_DISPATCH_INITIATOR, initiator);
    sim_record_work(sim_amd_record_compute_state, queue, "dispatch of %ux%ux%u groups of %ux%ux%u", dispatch.count[0],
                    dispatch.count[1], dispatch.count[2], dispatch.size[0], dispatch.size[1], dispatch.size[2]);
    const uint64_t workgroups = (uint64_t)dispatch.count[0] * dispatch.count[1] * dispatch.count[2];
    for (uint64_t part = 0; (part = admit(queue, part, workgroups - dispatch.started)); dispatch.started += part)
        sim_parallel_for(part, run_workgroup, &dispatch);
}

static uint64_t admit_all(UNUSED struct sim_amd_queue *queue, UNUSED uint64_t finished, uint64_t waiting)
{
    return waiting;
}

void sim_amd_dispatch(struct sim_amd_queue *queue, const uint32_t size[3], uint32_t initiator)
{
    sim_amd_dispatch_in_parts(queue, size, initiator, admit_all);
}
