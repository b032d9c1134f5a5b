/* 3DMESH: task and mesh groups, which run like compute groups and leave their results in one URB entry each. */
#include "sim/intel/draw.h"

enum { WIDEST = 2, ROW_DWORDS = 4 * SIM_INTEL_ROW_SLOTS, LOCAL_IDS_PER_REGISTER = 16, MAX_GROUPS = 1 << 22 };

struct stage {
    struct sim_intel_draw *draw;
    enum sim_intel_stage id;
    struct sim_intel_program program;
    const struct sim_intel_kernel *kernel;
    struct intel_task_shader state;
    struct intel_mesh_data data;
    bool has_statistics;
};

static void begin_stage(struct stage *stage, struct sim_intel_draw *draw, enum sim_intel_stage id, bool has_parameter)
{
    struct sim_intel_gpu *gpu = draw->gpu;
    bool is_task = id == SIM_INTEL_TASK;
    struct intel_mesh_control control = intel_unpack_mesh_control(
        sim_intel_command(gpu, is_task ? INTEL_LAYOUT_task_control : INTEL_LAYOUT_mesh_control));
    struct intel_task_shader state =
        intel_unpack_task_shader(sim_intel_command(gpu, is_task ? INTEL_LAYOUT_task_shader : INTEL_LAYOUT_mesh_shader));
    if (state.width > WIDEST || state.threads - 1 >= SIM_INTEL_GROUP_THREADS || !state.local_ids ||
        state.last_local_x + 1 != (state.threads - 1) * (8u << state.width) + bit_count(state.last_thread_mask))
        sim_fail("the width, the number of threads and the size of the group do not agree");
    *stage = (struct stage){
        .draw = draw,
        .id = id,
        /* These stages have no tables, and any use of one faults. */
        .program = {gpu, is_task ? "task" : "mesh", UINT32_MAX, UINT32_MAX, control.scratch_surface, INTEL_UNIT_GATEWAY,
                    BIT(INTEL_UNIT_URB), sim_intel_access_urb, draw},
        .kernel = sim_intel_load_kernel(gpu, state.kernel),
        .state = state,
        .has_statistics = control.statistics,
    };
    stage->state.needs_parameter &= has_parameter;
    if (state.has_inline_data)
        stage->data =
            intel_unpack_mesh_data(sim_intel_command(gpu, is_task ? INTEL_LAYOUT_task_data : INTEL_LAYOUT_mesh_data));
}

/* After the header come the local indices as words, and then the inline data. */
static void start_thread(const struct stage *stage, struct sim_intel_thread *thread,
                         const struct intel_mesh_header *header)
{
    const struct intel_task_shader *state = &stage->state;
    unsigned channels = 8u << state->width;
    sim_intel_start_thread(thread, &stage->program, stage->kernel,
                           header->thread + 1 == state->threads ? state->last_thread_mask : bit_mask(channels));
    intel_pack_mesh_header(sim_intel_grf(thread, 0), header);
    for (unsigned channel = 0; channel < channels; channel++)
        ((uint16_t *)sim_intel_grf(thread, 1))[channel] = header->thread * channels + channel;
    if (state->has_inline_data)
        memcpy(sim_intel_grf(thread, 1 + DIV_ROUND_UP(channels, LOCAL_IDS_PER_REGISTER)), &stage->data,
               sizeof stage->data);
}

/* Returns the handle of the group's new entry. */
static uint32_t run_group(const struct stage *stage, struct intel_mesh_header header)
{
    struct sim_intel_group *group = sim_intel_group(stage->draw->gpu, 0);
    header.output = sim_intel_new_entry(stage->draw, stage->id, &stage->program);
    header.threads = stage->state.threads;
    header.scratch_surface = stage->program.scratch_surface;
    header.parameter = stage->state.needs_parameter ? header.parameter : 0;
    for (header.thread = 0; header.thread < header.threads; header.thread++)
        start_thread(stage, &group->threads[header.thread], &header);
    sim_intel_run_group(stage->draw->gpu, 0, header.threads, stage->state.barriers, stage->state.shared_size);
    for (uint32_t i = 0; i < header.threads; i++)
        if (group->threads[i].urb_needs_fence)
            sim_fail("a %s thread ends without a fence after its writes to the URB", stage->program.stage);
    sim_intel_tally(stage->draw->gpu, stage->has_statistics,
                    stage->id == SIM_INTEL_TASK ? INTEL_REGISTER_TASK_INVOCATIONS : INTEL_REGISTER_MESH_INVOCATIONS,
                    stage->state.last_local_x + 1);
    return header.output;
}

static uint32_t read_dword(struct sim_intel_entry entry, uint32_t dword)
{
    return sim_intel_part(entry, dword / 4, 1).slots[0][dword % 4];
}

static struct sim_intel_entry rows_of(struct sim_intel_entry entry, uint64_t first_row, uint32_t rows)
{
    return sim_intel_part(entry, first_row * SIM_INTEL_ROW_SLOTS, rows * SIM_INTEL_ROW_SLOTS);
}

static void draw_mesh(struct sim_intel_draw *draw, struct sim_intel_entry entry)
{
    static const uint32_t no_header[4];
    struct intel_mesh_shader state = SIM_INTEL_COMMAND(draw->gpu, mesh_shader);
    bool has_headers = SIM_INTEL_COMMAND(draw->gpu, mesh_clip).primitive_header;
    uint32_t count = entry.slots[0][0], most = state.last_primitive + 1, corners = state.last_corner + 1;
    if (state.index_format != INTEL_MESH_INDEX_DWORDS || corners > 3)
        sim_fail("only points, lines and triangles with indices of 32 bits are modelled");
    if (count > most)
        sim_fail("a mesh has %u primitives, and room for %u", count, most);
    uint32_t pitch = state.has_primitive_data ? state.primitive_pitch : 0;
    uint32_t first_primitive = DIV_ROUND_UP(1 + most * corners, ROW_DWORDS);
    for (uint32_t i = 0; i < count; i++) {
        struct sim_intel_shape shape = {
            .own = rows_of(entry, first_primitive + i * pitch, pitch),
            .id = i,
            .count = corners,
            .provoking = sim_intel_provoking(draw, corners, false),
        };
        shape.header = has_headers ? sim_intel_part(shape.own, SIM_INTEL_HEADER_SLOT, 1).slots[0] : no_header;
        if (shape.header[SIM_INTEL_HEADER_CULL] & 1)
            continue;
        for (unsigned corner = 0; corner < corners; corner++) {
            uint64_t vertex = read_dword(entry, 1 + i * corners + corner);
            shape.vertices[corner] =
                rows_of(entry, first_primitive + most * pitch + vertex * state.vertex_pitch, state.vertex_pitch);
        }
        sim_intel_rasterize(draw, &shape);
    }
}

static void run_mesh(const struct stage *mesh, struct intel_mesh_header header)
{
    uint32_t handle = run_group(mesh, header);
    struct sim_intel_entry entry = sim_intel_entry(mesh->draw, handle);
    sim_intel_tally(mesh->draw->gpu, mesh->has_statistics, INTEL_REGISTER_MESH_PRIMITIVES, entry.slots[0][0]);
    draw_mesh(mesh->draw, entry);
    mesh->draw->urb.count = handle;
}

/* A task's entry begins with the number of mesh groups and its three factors. */
static void run_task(const struct stage *task, const struct stage *mesh, struct intel_mesh_header header)
{
    header.task = run_group(task, header);
    const uint32_t *launch = sim_intel_entry(task->draw, header.task).slots[0];
    if (launch[0] > MAX_GROUPS)
        sim_fail("a task launches %u mesh groups", launch[0]);
    header.groups_x = (uint16_t)launch[1];
    header.groups_y = (uint16_t)launch[2];
    header.groups_z = (uint16_t)launch[3];
    for (header.group = 0; header.group < launch[0]; header.group++)
        run_mesh(mesh, header);
    task->draw->urb.count = header.task;
}

void sim_intel_draw_meshes(struct sim_intel_gpu *gpu, const struct sim_intel_mesh_draw *groups)
{
    struct sim_intel_draw *draw = sim_intel_begin_draw(gpu, true);
    bool has_task = intel_unpack_mesh_control(sim_intel_command(gpu, INTEL_LAYOUT_task_control)).enable;
    struct stage task, mesh;
    sim_intel_begin_urb(draw, BIT(SIM_INTEL_MESH) | (has_task ? BIT(SIM_INTEL_TASK) : 0));
    begin_stage(&mesh, draw, SIM_INTEL_MESH, groups->has_parameter);
    if (has_task)
        begin_stage(&task, draw, SIM_INTEL_TASK, groups->has_parameter);
    struct intel_mesh_header header = {.parameter = groups->parameter, .task = UINT16_MAX};
    if (groups->has_dimensions) {
        if ((groups->groups[0] | groups->groups[1] | groups->groups[2]) > UINT16_MAX)
            sim_fail("a dimension of the draw does not fit 16 bits");
        header.groups_x = groups->groups[0];
        header.groups_y = groups->groups[1];
        header.groups_z = groups->groups[2];
    }
    for (uint64_t i = 0; i < (uint64_t)groups->groups[0] * groups->groups[1] * groups->groups[2]; i++) {
        header.group = groups->first_group + i;
        if (has_task)
            run_task(&task, &mesh, header);
        else
            run_mesh(&mesh, header);
    }
}
