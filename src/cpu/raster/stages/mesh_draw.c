/* Mesh draws. The leader runs a batch of task workgroups on all cores, then queues what each launched as pieces, in
 * order. A piece names a range of mesh workgroups, and the payloads are in memory of a fixed size that is reused once
 * the queue has run, so no launch needs memory in proportion to its size. */
#include <stdlib.h>

#include "cpu/raster/context.h"
#include "cpu/raster/stages/stages.h"
#include "scoria/backend.h"

enum {
    TASK_MEMORY_SIZE = 1 << 20,
    NO_TASK = TASK_MEMORY_SIZE,
    MIN_GROUP_COST = 8,    /* in primitives */
    JOB_INVOCATIONS = 256, /* of task shaders, that a thread takes at a time */
};

struct mesh_draw {
    struct raster_draw base;
    uint32_t groups[3];
    uint32_t first; /* workgroup along x */
    uint32_t draw_index;
};

struct indirect_mesh_draw {
    struct raster_draw base;
    struct vk_indirect_draw indirect;
};

/* A grid too large to count is far past the limits, and draws nothing. */
static uint32_t count_groups(const uint32_t groups[3])
{
    uint32_t count;
    bool overflows =
        __builtin_mul_overflow(groups[0], groups[1], &count) || __builtin_mul_overflow(count, groups[2], &count);
    return overflows ? 0 : count;
}

static struct cpu_workgroups nth_group(const uint32_t groups[3], uint32_t first, uint32_t index)
{
    uint32_t row = index / groups[0];
    return (struct cpu_workgroups){
        {first + index % groups[0], row % groups[1], row / groups[1]}, 1, {groups[0], groups[1], groups[2]}};
}

/* The vertices or the primitives that have been collected. */
struct outputs {
    uint32_t *planes, *blocks;
    uint32_t plane, rows, count;
};

struct mesh_batch {
    struct raster_worker *worker;
    const struct cpu_graphics_pipeline *pipeline;
    struct outputs vertices, primitives;
    uint32_t *indices;
    struct raster_mesh_call call;
};

static bool begin_batch(struct mesh_batch *batch)
{
    const struct cpu_graphics_pipeline *pipeline = batch->pipeline;
    const struct raster_mesh_stage *stage = &pipeline->stages->mesh;
    size_t vertex_size = sizeof(uint32_t) * stage->vertex_plane * pipeline->last_layout.row_count;
    size_t primitive_size = sizeof(uint32_t) * stage->primitive_plane * pipeline->primitive_layout.row_count;
    size_t index_size = sizeof(uint32_t) * stage->primitive_plane * pipeline->output_corners;
    const size_t sizes[] = {vertex_size,    vertex_size, primitive_size,
                            primitive_size, index_size,  stage->task_record_size};
    void *arrays[ARRAY_SIZE(sizes)];
    if (!raster_stage_arrays(batch->worker, ARRAY_SIZE(sizes), sizes, arrays))
        return false;
    batch->vertices = (struct outputs){arrays[0], arrays[1], stage->vertex_plane, pipeline->last_layout.row_count};
    batch->primitives =
        (struct outputs){arrays[2], arrays[3], stage->primitive_plane, pipeline->primitive_layout.row_count};
    batch->indices = arrays[4];
    batch->call.task = arrays[5]; /* a payload to read even without a task shader */
    return true;
}

static const uint32_t *make_blocks(const struct outputs *outputs, unsigned width)
{
    uint32_t *blocks = outputs->blocks;
    for (uint32_t first = 0; first < outputs->count; first += width) {
        const uint32_t *source = outputs->planes + first;
        for (unsigned row = 0; row < outputs->rows; row++, source += outputs->plane, blocks += width)
            memcpy(blocks, source, CPU_MAX_WIDTH * sizeof *blocks); /* any excess is overwritten, or in the slack */
    }
    return outputs->rows ? outputs->blocks : NULL;
}

static void emit_batch(struct mesh_batch *batch, const struct raster_draw *draw)
{
    unsigned width = batch->pipeline->width;
    struct raster_mesh mesh = {.draw = draw,
                               .view = batch->call.view,
                               .draw_index = batch->call.draw_index,
                               .vertices = make_blocks(&batch->vertices, width),
                               .vertex_count = batch->vertices.count,
                               .indices = batch->indices,
                               .corners = batch->pipeline->output_corners,
                               .primitive_count = batch->primitives.count,
                               .primitive_outputs = make_blocks(&batch->primitives, width)};
    raster_count(batch->worker, CPU_COUNT_MESH_PRIMITIVES, mesh.primitive_count);
    if (mesh.primitive_count)
        raster_emit(batch->worker, &mesh);
    batch->vertices.count = batch->primitives.count = 0;
}

static void run_group(struct mesh_batch *batch, const struct raster_draw *draw, const struct cpu_workgroups *group)
{
    const struct raster_mesh_stage *stage = &batch->pipeline->stages->mesh;
    struct raster_mesh_call *call = &batch->call;
    uint32_t first = batch->vertices.count, corners = batch->pipeline->output_corners;
    uint32_t *indices = call->indices = batch->indices + batch->primitives.count * corners;
    call->vertices = batch->vertices.planes + first;
    call->primitives = batch->primitives.planes + batch->primitives.count;
    call->counts[0] = call->counts[1] = 0;
    /* A primitive is not culled, and is on layer 0, unless this workgroup says so. */
    for (unsigned row = 0; row < batch->primitives.rows; row++)
        memset(call->primitives + row * batch->primitives.plane, 0, stage->max_primitives * sizeof(uint32_t));
    raster_call_stage(draw, IR_STAGE_MESH, group, call);

    uint32_t vertices = MIN(call->counts[0], stage->max_vertices);
    uint32_t primitives = MIN(call->counts[1], stage->max_primitives);
    if (!vertices || !primitives)
        return;
    /* Culled primitives need not have had their indices written. */
    for (uint32_t i = 0; i < primitives * corners; i++)
        indices[i] = first + MIN(indices[i], vertices - 1);
    batch->vertices.count += vertices;
    batch->primitives.count += primitives;
}

/* `first_instance` is where the task's record is, and `instance_count` is the view. */
static void run_mesh_groups(struct raster_worker *worker, const struct raster_piece *piece)
{
    const struct mesh_draw *draw = (const struct mesh_draw *)piece->draw;
    struct mesh_batch batch = {worker, raster_draw_pipeline(piece->draw),
                               .call = {.view = piece->instance_count, .draw_index = draw->draw_index}};
    if (!begin_batch(&batch))
        return;
    bool launched = piece->first_instance != NO_TASK;
    if (launched)
        batch.call.task = (const void *)(worker->raster->task_memory.bytes + piece->first_instance);

    for (uint32_t index = piece->begin; index < piece->end; index++) {
        struct cpu_workgroups group =
            launched ? nth_group(batch.call.task->groups, 0, index) : nth_group(draw->groups, draw->first, index);
        run_group(&batch, piece->draw, &group);
        if (MAX(batch.vertices.count, batch.primitives.count) >= RASTER_MESH_BATCH || index + 1 == piece->end)
            emit_batch(&batch, piece->draw);
    }
    raster_count(worker, CPU_COUNT_MESH_INVOCATIONS,
                 (uint64_t)(piece->end - piece->begin) * batch.pipeline->stages->mesh.mesh_invocations);
}

static void queue_mesh_groups(struct cpu_raster *raster, const struct mesh_draw *draw, uint32_t view, uint32_t task,
                              uint32_t count)
{
    const struct raster_mesh_stage *stage = &raster_draw_pipeline(&draw->base)->stages->mesh;
    uint32_t cost = MAX(stage->max_primitives, MIN_GROUP_COST), step = MAX(RASTER_PIECE_PRIMITIVES / cost, 1);
    struct raster_piece piece = {run_mesh_groups, &draw->base, .first_instance = task, .instance_count = view};
    while (piece.end < count) {
        piece.begin = piece.end;
        piece.end += MIN(step, count - piece.begin);
        raster_queue(raster, &piece, (piece.end - piece.begin) * cost);
    }
}

struct task_batch {
    const struct mesh_draw *draw;
    char *records;
    uint32_t record_size;
    uint32_t view, first, count, groups_per_job;
};

static struct raster_task_record *batch_record(const struct task_batch *batch, uint32_t index)
{
    return (struct raster_task_record *)(batch->records + index * batch->record_size);
}

static void run_task_groups(void *data, uint32_t job, UNUSED unsigned thread)
{
    const struct task_batch *batch = data;
    const struct mesh_draw *draw = batch->draw;
    uint32_t begin = job * batch->groups_per_job, end = MIN(begin + batch->groups_per_job, batch->count);
    for (uint32_t index = begin; index < end; index++) {
        struct cpu_workgroups group = nth_group(draw->groups, draw->first, batch->first + index);
        raster_call_stage(&draw->base, IR_STAGE_TASK, &group,
                          &(struct raster_mesh_call){batch_record(batch, index), batch->view, draw->draw_index});
    }
}

/* Runs the task workgroups once, and what they launch for each of `views`. */
static void run_tasks(struct cpu_executor *executor, const struct mesh_draw *draw, uint32_t views)
{
    const struct raster_mesh_stage *stage = &raster_draw_pipeline(&draw->base)->stages->mesh;
    struct raster_task_memory *memory = &executor->raster->task_memory;
    if (!memory->bytes)
        memory->bytes = aligned_alloc(CPU_CACHE_LINE, TASK_MEMORY_SIZE);
    if (!memory->bytes) {
        cpu_device_lose(executor->device, "no memory for task payloads");
        return;
    }

    uint32_t total = count_groups(draw->groups);
    struct task_batch batch = {draw, NULL, stage->task_record_size, lowest_bit(views),
                               .groups_per_job = DIV_ROUND_UP(JOB_INVOCATIONS, stage->task_invocations)};
    for (; batch.first < total; batch.first += batch.count) {
        if (TASK_MEMORY_SIZE - memory->used < batch.record_size) {
            raster_run_pieces(executor->raster);
            memory->used = 0;
        }
        batch.records = memory->bytes + memory->used;
        batch.count = MIN(total - batch.first, (TASK_MEMORY_SIZE - memory->used) / batch.record_size);
        cpu_jobs_run(executor->jobs, DIV_ROUND_UP(batch.count, batch.groups_per_job), run_task_groups, &batch);
        for (uint32_t i = 0; i < batch.count; i++, memory->used += batch.record_size) {
            uint32_t launched = count_groups(batch_record(&batch, i)->groups);
            for_each_bit (view, views)
                queue_mesh_groups(executor->raster, draw, view, memory->used, launched);
        }
    }
    executor->counters[CPU_COUNT_TASK_INVOCATIONS] += (uint64_t)total * stage->task_invocations;
}

static void execute_draw(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct mesh_draw *draw = (const struct mesh_draw *)command;
    if (raster_skips(executor->raster))
        return;
    const struct raster_mesh_stage *stage = &raster_draw_pipeline(&draw->base)->stages->mesh;
    if (stage->task_invocations && !stage->task_reads_view) {
        run_tasks(executor, draw, raster_views(executor->raster));
        return;
    }
    for_each_bit (view, raster_views(executor->raster)) {
        if (stage->task_invocations)
            run_tasks(executor, draw, BIT(view));
        else
            queue_mesh_groups(executor->raster, draw, view, NO_TASK, count_groups(draw->groups));
    }
}

void backend_cmd_draw_mesh(struct vk_command_buffer *cmd, const uint32_t groups[3], uint32_t first)
{
    struct mesh_draw *draw = raster_record_draw(cmd, execute_draw, sizeof *draw);
    if (draw)
        *draw = (struct mesh_draw){draw->base, {groups[0], groups[1], groups[2]}, first};
}

static void execute_indirect_draw(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct indirect_mesh_draw *draws = (const struct indirect_mesh_draw *)command;
    const struct vk_indirect_draw *indirect = &draws->indirect;
    uint32_t count = indirect->count;
    if (indirect->count_address)
        count = MIN(count, *(const uint32_t *)(uintptr_t)indirect->count_address);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *words = (const uint32_t *)(uintptr_t)(indirect->address + (uint64_t)i * indirect->stride);
        struct mesh_draw next = indirect->kind == VK_INDIRECT_MESH_NV
                                    ? (struct mesh_draw){draws->base, {words[0], 1, 1}, words[1], i}
                                    : (struct mesh_draw){draws->base, {words[0], words[1], words[2]}, 0, i};
        struct mesh_draw *draw = count_groups(next.groups) ? raster_alloc_draw(executor->raster, sizeof *draw) : NULL;
        if (draw) {
            *draw = next;
            execute_draw(executor, &draw->base.command);
        }
    }
}

void raster_cmd_draw_mesh_indirect(struct vk_command_buffer *cmd, const struct vk_indirect_draw *indirect)
{
    struct indirect_mesh_draw *draw = raster_record_draw(cmd, execute_indirect_draw, sizeof *draw);
    if (draw)
        draw->indirect = *indirect;
}
