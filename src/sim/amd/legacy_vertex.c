/* The legacy vertex stage: one wave shades the vertices of some primitives. For transform feedback no vertex is shared,
 * and the wave is told how many fit and where they go; the stores are its own. */
#include "sim/amd/graphics.h"

static void export_vertices(struct sim_amd_wave *wave, const struct amd_instruction *instruction)
{
    if (instruction->export.target == AMD_EXPORT_PRIM)
        sim_fail("the legacy vertex stage cannot export primitives");
    sim_amd_export_geometry(wave, instruction);
}

void sim_amd_prepare_vertex_stage(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_stage *stage = &graphics->vertex_wave.stage;
    const uint32_t stages = graphics->stages;
    const enum amd_vs_source source = AMD_GET(stages, VGT_SHADER_STAGES_EN, GS_EN)   ? AMD_VS_FROM_RING
                                      : AMD_GET(stages, VGT_SHADER_STAGES_EN, HS_EN) ? AMD_VS_FROM_TESSELLATOR
                                                                                     : AMD_VS_FROM_VERTICES;
    if (AMD_GET(stages, VGT_SHADER_STAGES_EN, VS_EN) != source ||
        (source != AMD_VS_FROM_RING && SIM_FIELD(queue, VGT_GS_MODE, MODE) > AMD_GS_SCENARIO_A))
        sim_fail("hang: VS_EN or VGT_GS_MODE does not suit the stages before the vertex stage");
    stage->program = (struct sim_amd_program){
        .stage = "vertex",
        .writer = SIM_AMD_GRAPHICS,
        .wave_size = AMD_GET(stages, VGT_SHADER_STAGES_EN, VS_W32_EN) ? 32 : 64,
        .export = export_vertices,
    };
    sim_amd_load_stage(queue, stage, SIM_AMD_STAGE_REGISTERS(VS, VS, 0));
    memset(graphics->vertex_wave.captured, 0, sizeof graphics->vertex_wave.captured);
    /* Hardware reads these, although no result here depends on them. */
    SIM_REG(queue, SPI_SHADER_PGM_RSRC3_VS);
    SIM_REG(queue, SPI_SHADER_LATE_ALLOC_VS);
}

static bool is_captured(const struct sim_amd_queue *queue, unsigned stream)
{
    return SIM_FIELD(queue, VGT_STRMOUT_CONFIG, STREAMOUT_EN) >> stream & 1;
}

static uint32_t buffers_of(const struct sim_amd_queue *queue, unsigned stream)
{
    const uint32_t all = is_captured(queue, stream) ? SIM_REG(queue, VGT_STRMOUT_BUFFER_CONFIG) : 0;
    return all >> stream * AMD_STREAMOUT_BUFFERS & bit_mask(AMD_STREAMOUT_BUFFERS);
}

/* Returns how many vertices are written: those of the whole primitives that fit in all the stream's buffers. */
static unsigned reserve_vertices(struct sim_amd_queue *queue, struct sim_amd_vertex_wave *batch)
{
    if (!is_captured(queue, batch->stream))
        return 0;
    const uint32_t buffers = buffers_of(queue, batch->stream);
    uint32_t fitting = buffers ? batch->primitive_count : 0;
    for_each_bit (i, buffers) {
        const uint32_t size = SIM_REG_AT(queue, VGT_STRMOUT_BUFFER_SIZE, i),
                       stride = SIM_REG_AT(queue, VGT_STRMOUT_VTX_STRIDE, i);
        if (stride)
            fitting = MIN(fitting, (size - MIN(size, queue->streamout_offsets[i])) / (stride * batch->corners));
    }
    for_each_bit (i, buffers)
        queue->streamout_offsets[i] += fitting * batch->corners * SIM_REG_AT(queue, VGT_STRMOUT_VTX_STRIDE, i);
    queue->stream_statistics[batch->stream][AMD_STREAM_NEEDED] += batch->primitive_count;
    queue->stream_statistics[batch->stream][AMD_STREAM_WRITTEN] += fitting;
    queue->streamout_is_unflushed = true;
    batch->captured[batch->stream] += fitting * batch->corners;
    return fitting * batch->corners;
}

/* A buffer's offset is the one at the start of the draw, and the write index counts the vertices since. */
static void set_sgprs(struct sim_amd_graphics *graphics, struct sim_amd_wave *wave)
{
    struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_vertex_wave *batch = &graphics->vertex_wave;
    const uint32_t rsrc2 = SIM_REG(queue, SPI_SHADER_PGM_RSRC2_VS), vertices = reserve_vertices(queue, batch);
    const bool captures = AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_VS, SO_EN),
               evaluates = AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_VS, OC_LDS_EN);
    uint32_t *next = &wave->s[batch->stage.sgpr_count];
    memcpy(wave->s, batch->stage.sgprs, batch->stage.sgpr_count * sizeof *wave->s);
    if (captures || evaluates)
        *next++ = AMD_SET(STREAMOUT_INFO, VERTICES, vertices) | AMD_SET(STREAMOUT_INFO, STREAM, batch->stream);
    if (captures)
        *next++ = batch->captured[batch->stream] - vertices;
    for_each_bit (i, AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_VS, SO_BASE_EN))
        *next++ =
            queue->streamout_offsets[i] - batch->captured[batch->stream] * SIM_REG_AT(queue, VGT_STRMOUT_VTX_STRIDE, i);
    if (evaluates)
        *next++ = graphics->geometry.sgprs[SIM_AMD_SGPR_OFFCHIP_OFFSET];
    if (wave->program->scratch_waves)
        *next = sim_amd_scratch_offset(wave);
}

static void run_wave(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_vertex_wave *batch = &graphics->vertex_wave;
    struct sim_amd_worker *worker = sim_amd_get_worker(graphics->queue, 0);
    struct sim_amd_wave *wave = sim_amd_start_wave(worker, &batch->stage.program, 0, bit_mask(batch->vertex_count));
    wave->stage_data = graphics;
    set_sgprs(graphics, wave);
    for (unsigned lane = 0; lane < batch->vertex_count; lane++) {
        graphics->subgroup.exports[lane].has_position = false;
        for (unsigned i = 0; i <= SIM_FIELD(graphics->queue, SPI_SHADER_PGM_RSRC1_VS, VGPR_COMP_CNT); i++)
            wave->v[i][lane] = batch->vertices[lane].vgprs[i];
    }
    sim_amd_run_waves(worker, 1);
    for (unsigned lane = 0; lane < batch->vertex_count; lane++)
        if (graphics->subgroup.exports[lane].has_position != (batch->stream == 0))
            sim_fail("hang: the vertices of stream 0, and no others, must export a position");
}

void sim_amd_flush_vertex_wave(struct sim_amd_graphics *graphics)
{
    struct sim_amd_vertex_wave *batch = &graphics->vertex_wave;
    if (!batch->primitive_count)
        return;
    run_wave(graphics);
    if (!sim_amd_has_subgroups(graphics))
        sim_amd_count(graphics->queue, sim_amd_vertex_statistic(graphics), batch->vertex_count);
    graphics->subgroup.vertices_out = batch->vertex_count;
    struct sim_amd_exports own = {0};
    for (unsigned i = 0; i < batch->primitive_count && batch->stream == 0; i++) {
        const uint8_t *corners = batch->primitives[i];
        own.primitive[0] = AMD_SET(PRIMITIVE, INDEX0, corners[0]) | AMD_SET(PRIMITIVE, INDEX1, corners[1]) |
                           AMD_SET(PRIMITIVE, INDEX2, corners[2]);
        sim_amd_rasterize(graphics, &own);
    }
    sim_amd_shade_quads(graphics);
    batch->vertex_count = batch->primitive_count = 0;
}

void sim_amd_add_to_vertex_wave(struct sim_amd_graphics *graphics, const struct sim_amd_input_vertex *vertices,
                                unsigned count, unsigned stream)
{
    struct sim_amd_vertex_wave *batch = &graphics->vertex_wave;
    const bool captures = is_captured(graphics->queue, stream);
    if (stream && !captures)
        return;
    if (stream != batch->stream ||
        MAX(batch->vertex_count + count, batch->primitive_count + 1) > batch->stage.program.wave_size)
        sim_amd_flush_vertex_wave(graphics);
    batch->stream = stream;
    batch->corners = count;
    uint8_t *corners = batch->primitives[batch->primitive_count++];
    for (unsigned i = 0; i < count; i++) {
        corners[i] =
            captures ? batch->vertex_count : sim_amd_find_vertex(batch->vertices, batch->vertex_count, &vertices[i]);
        if (corners[i] == batch->vertex_count)
            batch->vertices[batch->vertex_count++] = vertices[i];
    }
}
