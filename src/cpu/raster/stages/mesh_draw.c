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

static void planes_to_blocks(uint32_t *blocks, const char *planes, uint32_t plane_words, unsigned rows, unsigned width,
                             uint32_t count)
{
    for (uint32_t first = 0; first < count; first += width) {
        const uint32_t *source = (const uint32_t *)planes + first;
        for (unsigned row = 0; row < rows; row++, source += plane_words) {
            for (unsigned lane = 0; lane < width; lane += CPU_SUBGROUP_SIZE, blocks += CPU_SUBGROUP_SIZE)
                memcpy(blocks, source + lane, CPU_SUBGROUP_SIZE * sizeof *blocks);
        }
    }
}

enum { OUTPUT, VERTEX_BLOCKS, PRIMITIVE_BLOCKS, EMPTY_TASK, ARRAY_COUNT };

static void emit_group(struct raster_worker *worker, const struct cpu_graphics_pipeline *pipeline,
                       struct raster_mesh *mesh, void *const arrays[ARRAY_COUNT])
{
    const struct raster_mesh_stage *stage = &pipeline->stages->mesh;
    const struct raster_mesh_counts *counts = arrays[OUTPUT];
    char *output = arrays[OUTPUT];
    mesh->vertex_count = MIN(counts->vertices, stage->max_vertices);
    mesh->primitive_count = MIN(counts->primitives, stage->max_primitives);
    if (!mesh->vertex_count || !mesh->primitive_count)
        return;

    /* Culled primitives need not have had their indices written. */
    uint32_t *indices = (uint32_t *)(output + stage->indices_offset), last = mesh->vertex_count - 1;
    for (uint32_t i = 0, count = mesh->primitive_count * mesh->corners; i < count; i++)
        indices[i] = MIN(indices[i], last);
    mesh->indices = indices;
    planes_to_blocks(arrays[VERTEX_BLOCKS], output + stage->vertex_offset, stage->vertex_plane,
                     pipeline->last_layout.row_count, pipeline->width, mesh->vertex_count);
    planes_to_blocks(arrays[PRIMITIVE_BLOCKS], output + stage->primitive_offset, stage->primitive_plane,
                     pipeline->primitive_layout.row_count, pipeline->width, mesh->primitive_count);
    raster_emit(worker, mesh);
}

/* `first_instance` is where the task's record is, and `instance_count` is the view. */
static void run_mesh_groups(struct raster_worker *worker, const struct raster_piece *piece)
{
    const struct mesh_draw *draw = (const struct mesh_draw *)piece->draw;
    const struct cpu_graphics_pipeline *pipeline = raster_draw_pipeline(piece->draw);
    const struct raster_mesh_stage *stage = &pipeline->stages->mesh;
    const size_t sizes[] = {stage->output_size, stage->primitive_offset - stage->vertex_offset,
                            stage->output_size - stage->primitive_offset, stage->task_record_size};
    void *arrays[ARRAY_COUNT];
    if (!raster_stage_arrays(worker, ARRAY_COUNT, sizes, arrays))
        return;

    bool launched = piece->first_instance != NO_TASK;
    struct raster_mesh_call call = {arrays[EMPTY_TASK], arrays[OUTPUT], piece->instance_count, draw->draw_index};
    if (launched)
        call.task = (const void *)(worker->raster->task_memory.bytes + piece->first_instance);
    struct raster_mesh mesh = {piece->draw,
                               call.view,
                               call.draw_index,
                               arrays[VERTEX_BLOCKS],
                               .corners = pipeline->output_corners,
                               .primitive_outputs = sizes[PRIMITIVE_BLOCKS] ? arrays[PRIMITIVE_BLOCKS] : NULL};

    for (uint32_t index = piece->begin; index < piece->end; index++) {
        struct cpu_workgroups group =
            launched ? nth_group(call.task->groups, 0, index) : nth_group(draw->groups, draw->first, index);
        *(struct raster_mesh_counts *)call.output = (struct raster_mesh_counts){0};
        /* A primitive is not culled, and is on layer 0, unless this workgroup says so. */
        memset(call.output + stage->primitive_offset, 0, sizes[PRIMITIVE_BLOCKS]);
        raster_call_stage(piece->draw, IR_STAGE_MESH, &group, &call);
        emit_group(worker, pipeline, &mesh, arrays);
    }
    raster_count(worker, CPU_COUNT_MESH_INVOCATIONS, (uint64_t)(piece->end - piece->begin) * stage->mesh_invocations);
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
                          &(struct raster_mesh_call){batch_record(batch, index), NULL, batch->view, draw->draw_index});
    }
}

static void run_tasks(struct cpu_executor *executor, const struct mesh_draw *draw, uint32_t view)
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
    struct task_batch batch = {draw, NULL, stage->task_record_size, view,
                               .groups_per_job = DIV_ROUND_UP(JOB_INVOCATIONS, stage->task_invocations)};
    for (; batch.first < total; batch.first += batch.count) {
        if (TASK_MEMORY_SIZE - memory->used < batch.record_size) {
            raster_run_pieces(executor->raster);
            memory->used = 0;
        }
        batch.records = memory->bytes + memory->used;
        batch.count = MIN(total - batch.first, (TASK_MEMORY_SIZE - memory->used) / batch.record_size);
        cpu_jobs_run(executor->jobs, DIV_ROUND_UP(batch.count, batch.groups_per_job), run_task_groups, &batch);
        for (uint32_t i = 0; i < batch.count; i++, memory->used += batch.record_size)
            queue_mesh_groups(executor->raster, draw, view, memory->used,
                              count_groups(batch_record(&batch, i)->groups));
    }
    executor->counters[CPU_COUNT_TASK_INVOCATIONS] += (uint64_t)total * stage->task_invocations;
}

static void execute_draw(struct cpu_executor *executor, const struct cpu_command *command)
{
    const struct mesh_draw *draw = (const struct mesh_draw *)command;
    for_each_bit (view, raster_views(executor->raster)) {
        if (raster_draw_pipeline(&draw->base)->stages->mesh.task_invocations)
            run_tasks(executor, draw, view);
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
