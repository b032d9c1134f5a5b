/* Runs the tessellation stages on a worker: the control shader for a few patches, then for each of them the tessellator
 * and the evaluation shader. The points of small patches are collected, so that the next stage gets full vectors. */
#include "cpu/raster/stages/stages.h"
#include "cpu/raster/state.h"

enum {
    CONTROL_BATCH = 24, /* patches: whole workgroups of triangles or quads, and bounded memory for their records */
    LEVEL_WORDS = 8,    /* a slot of outer levels and a slot of inner ones */
    FLUSH_POINTS = 256,
    FLUSH_INDICES = 1024,
    MAX_POINTS = FLUSH_POINTS + TESS_MAX_POINTS + CPU_MAX_WIDTH,
    MAX_INDICES = FLUSH_INDICES + TESS_MAX_INDICES,
};

struct tessellator {
    struct raster_worker *worker;
    const struct cpu_graphics_pipeline *pipeline;
    const struct raster_tessellation *stage;
    struct tess_mode mode;

    uint32_t written_levels[LEVEL_WORDS]; /* of the last patch; all zeros discards it, as at the start */
    bool is_visible;
    struct tess_levels levels; /* of `patch` */
    struct tess_patch *patch;
    char *records;
    uint32_t *blocks, *indices;
    void *geometry_memory;
    struct raster_mesh output;
    uint32_t index_count;
};

static bool allocate(struct tessellator *tessellator)
{
    const struct cpu_graphics_pipeline *pipeline = tessellator->pipeline;
    const size_t sizes[] = {
        sizeof(struct tess_patch),
        CONTROL_BATCH * tessellator->stage->patch.size,
        MAX_POINTS * sizeof(uint32_t) * tessellator->stage->eval_layout.row_count,
        MAX_INDICES * sizeof(uint32_t),
        pipeline->stages->code[IR_STAGE_GEOMETRY].run ? raster_geometry_memory_size(pipeline) : 0,
    };
    void *parts[ARRAY_SIZE(sizes)];
    if (!raster_stage_arrays(tessellator->worker, ARRAY_SIZE(sizes), sizes, parts))
        return false;
    tessellator->patch = parts[0];
    tessellator->records = parts[1];
    tessellator->output.vertices = tessellator->blocks = parts[2];
    tessellator->output.indices = tessellator->indices = parts[3];
    tessellator->geometry_memory = sizes[4] ? parts[4] : NULL;
    return true;
}

static void flush(struct tessellator *tessellator)
{
    struct raster_mesh *output = &tessellator->output;
    output->primitive_count = tessellator->index_count / output->corners;
    if (output->primitive_count && tessellator->geometry_memory)
        raster_run_geometry_in(tessellator->worker, output, tessellator->geometry_memory);
    else if (output->primitive_count)
        raster_emit(tessellator->worker, output);
    output->vertex_count = tessellator->index_count = 0;
}

/* Neighbours often have the same levels. Returns false if the patch is discarded. */
static bool tessellate(struct tessellator *tessellator, const char *record)
{
    if (!memcmp(record, tessellator->written_levels, sizeof tessellator->written_levels))
        return tessellator->is_visible;
    memcpy(tessellator->written_levels, record, sizeof tessellator->written_levels);
    struct tess_levels levels;
    const float *outer = (const float *)record;
    tessellator->is_visible = tess_round_levels(&levels, &tessellator->mode, outer, outer + 4);
    if (tessellator->is_visible && memcmp(&levels, &tessellator->levels, sizeof levels) != 0) {
        tessellator->levels = levels;
        tess_generate(tessellator->patch, &tessellator->mode, &levels);
    }
    return tessellator->is_visible;
}

static void evaluate(struct tessellator *tessellator, const char *record, uint32_t id)
{
    if (!tessellate(tessellator, record))
        return;
    const struct tess_patch *patch = tessellator->patch;
    struct raster_mesh *output = &tessellator->output;
    uint32_t first = align_up(output->vertex_count, tessellator->pipeline->width);
    uint32_t *blocks = tessellator->blocks + first * tessellator->stage->eval_layout.row_count;
    raster_call_stage(output->draw, IR_STAGE_TESS_EVAL, NULL,
                      &(struct raster_eval_call){record, patch, blocks, id, output->view});
    raster_count(tessellator->worker, CPU_COUNT_TESS_EVAL_INVOCATIONS, patch->point_count);

    uint32_t *indices = tessellator->indices + tessellator->index_count, count = patch->index_count;
    for (uint32_t i = 0; i < count; i++)
        indices[i] = first + patch->indices[i];
    tessellator->index_count += count;
    output->vertex_count = first + patch->point_count;
    output->first_id = id;
    if (tessellator->stage->needs_patch_ids || output->vertex_count >= FLUSH_POINTS ||
        tessellator->index_count >= FLUSH_INDICES)
        flush(tessellator);
}

void raster_run_tessellation(struct raster_worker *worker, const struct raster_mesh *patches)
{
    const struct cpu_graphics_pipeline *pipeline = raster_draw_pipeline(patches->draw);
    const struct raster_tessellation *stage = &pipeline->stages->tessellation;
    struct tessellator tessellator = {worker, pipeline, stage, stage->mode};
    if (patches->draw->state->assembly.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT)
        tessellator.mode.clockwise = !stage->mode.clockwise;
    tessellator.output = (struct raster_mesh){patches->draw, patches->view, patches->draw_index,
                                              .corners = tess_corners(&stage->mode), .id_period = 1};
    if (!allocate(&tessellator))
        return;

    for (uint32_t first = 0; first < patches->primitive_count; first += CONTROL_BATCH) {
        uint32_t count = MIN(CONTROL_BATCH, patches->primitive_count - first);
        uint32_t groups = DIV_ROUND_UP(count, stage->patches_per_group);
        /* Levels that are never written discard the patch, whatever ran here before. */
        for (uint32_t i = 0; i < count; i++)
            memset(tessellator.records + i * stage->patch.size, 0, LEVEL_WORDS * sizeof(float));
        raster_call_stage(patches->draw, IR_STAGE_TESS_CONTROL,
                          &(struct cpu_workgroups){.count = groups, .grid = {groups, 1, 1}},
                          &(struct raster_control_call){patches, tessellator.records, first, count});
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = patches->id_period ? (first + i) % patches->id_period : first + i;
            evaluate(&tessellator, tessellator.records + i * stage->patch.size, patches->first_id + index);
        }
    }
    flush(&tessellator);
    raster_count(worker, CPU_COUNT_PATCHES, patches->primitive_count);
}
