/* Tessellation: a workgroup of the merged LS and HS stage shades some patches and leaves their levels in the factor
 * ring. The tessellator's primitives then go to the geometry stage, which finds the patches in the off-chip ring. */
#include "sim/amd/graphics.h"

enum vgpr { VGPR_PATCH_ID, VGPR_RELATIVE_IDS, VGPR_VERTEX };
enum { VERTEX_VGPR_THREAD = 1, MAX_CONTROL_POINTS = 32, MAX_FACTORS = 6 };

static struct tess_mode read_mode(uint32_t parameters)
{
    static const enum tess_domain domains[] = {
        [AMD_TESS_ISOLINES] = TESS_ISOLINES, [AMD_TESS_TRIANGLES] = TESS_TRIANGLES, [AMD_TESS_QUADS] = TESS_QUADS};
    const enum amd_tess_type type = AMD_GET(parameters, VGT_TF_PARAM, TYPE);
    const enum amd_tess_partitioning partitioning = AMD_GET(parameters, VGT_TF_PARAM, PARTITIONING);
    const enum amd_tess_topology topology = AMD_GET(parameters, VGT_TF_PARAM, TOPOLOGY);
    if (type > AMD_TESS_QUADS || partitioning == AMD_PARTITION_POWER_OF_2 || partitioning > AMD_PARTITION_EVEN ||
        topology > AMD_TOPOLOGY_COUNTER_CLOCKWISE ||
        (topology != AMD_TOPOLOGY_POINTS && (topology == AMD_TOPOLOGY_LINES) != (type == AMD_TESS_ISOLINES)))
        sim_fail("VGT_TF_PARAM 0x%x is not modelled", parameters);
    return (struct tess_mode){
        .domain = domains[type],
        .spacing = partitioning == AMD_PARTITION_ODD    ? TESS_FRACTIONAL_ODD
                   : partitioning == AMD_PARTITION_EVEN ? TESS_FRACTIONAL_EVEN
                                                        : TESS_EQUAL,
        .clockwise = topology == AMD_TOPOLOGY_CLOCKWISE,
        .points = topology == AMD_TOPOLOGY_POINTS,
    };
}

static void prepare_program(const struct sim_amd_graphics *graphics, struct sim_amd_stage *stage)
{
    const struct sim_amd_queue *queue = graphics->queue;
    const uint32_t rsrc2 = SIM_REG(queue, SPI_SHADER_PGM_RSRC2_HS);
    stage->program = (struct sim_amd_program){
        .stage = "hull",
        .writer = SIM_AMD_GRAPHICS,
        .wave_size = AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, HS_W32_EN) ? 32 : 64,
        .lds_size = AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_HS, LDS_SIZE) * AMD_LDS_GRANULE,
    };
    sim_amd_load_stage(queue, stage, SIM_AMD_STAGE_REGISTERS(LS, HS, AMD_REG_SPI_SHADER_USER_DATA_ADDR_LO_HS));
}

void sim_amd_prepare_tessellation(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_hull *hull = &graphics->hull;
    const bool evaluates = sim_amd_has_subgroups(graphics)
                               ? AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, ES_EN) == AMD_ES_FROM_TESSELLATOR &&
                                     SIM_FIELD(queue, SPI_SHADER_PGM_RSRC2_GS, OC_LDS_EN)
                               : SIM_FIELD(queue, SPI_SHADER_PGM_RSRC2_VS, OC_LDS_EN);
    if (AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, LS_EN) != 1 ||
        !AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, DYNAMIC_HS) || !evaluates)
        sim_fail("tessellation needs LS_EN, DYNAMIC_HS, and a geometry stage that reads the off-chip ring");
    if (sim_amd_float_register(queue, AMD_REG_VGT_HOS_MAX_TESS_LEVEL) != TESS_MAX_LEVEL ||
        sim_amd_float_register(queue, AMD_REG_VGT_HOS_MIN_TESS_LEVEL) != 0)
        sim_fail("only tessellation levels from 0 to %d are modelled", TESS_MAX_LEVEL);
    prepare_program(graphics, &hull->stage);
    hull->mode = read_mode(SIM_REG(queue, VGT_TF_PARAM));
    hull->max_patches = SIM_FIELD(queue, VGT_LS_HS_CONFIG, NUM_PATCHES);
    hull->input_points = SIM_FIELD(queue, VGT_LS_HS_CONFIG, HS_NUM_INPUT_CP);
    hull->output_points = SIM_FIELD(queue, VGT_LS_HS_CONFIG, HS_NUM_OUTPUT_CP);
    hull->patch_count = 0;
    const unsigned points = MAX(hull->input_points, hull->output_points);
    if (!hull->max_patches || !hull->input_points || !hull->output_points || points > MAX_CONTROL_POINTS ||
        hull->max_patches * points > SIM_AMD_SUBGROUP_SIZE)
        sim_fail("hang: VGT_LS_HS_CONFIG makes workgroups empty or too large");
}

static unsigned factors_of(enum tess_domain domain)
{
    return domain == TESS_ISOLINES ? 2 : domain == TESS_TRIANGLES ? 4 : 6;
}

/* Gives the next workgroup its place in both rings. */
static void advance_rings(const struct sim_amd_queue *queue, struct sim_amd_hull *hull)
{
    const uint32_t block_size = AMD_OFFCHIP_BLOCK_SIZE >> SIM_FIELD(queue, VGT_HS_OFFCHIP_PARAM, OFFCHIP_GRANULARITY);
    hull->offchip_offset += block_size;
    if (hull->offchip_offset / block_size > SIM_FIELD(queue, VGT_HS_OFFCHIP_PARAM, OFFCHIP_BUFFERING))
        hull->offchip_offset = 0;

    const uint32_t ring_size = SIM_FIELD(queue, VGT_TF_RING_SIZE, SIZE) * sizeof(float);
    const uint32_t size = hull->patch_count * factors_of(hull->mode.domain) * sizeof(float);
    if (size > ring_size)
        sim_fail("hang: the levels of one workgroup do not fit in the factor ring");
    hull->factor_offset = hull->factors_end + size > ring_size ? 0 : hull->factors_end;
    hull->factors_end = hull->factor_offset + size;
}

static void set_registers(const struct sim_amd_graphics *graphics, struct sim_amd_wave *wave, unsigned waves)
{
    const struct sim_amd_hull *hull = &graphics->hull;
    const unsigned inputs = sim_amd_lanes_in_wave(hull->patch_count * hull->input_points, wave),
                   outputs = sim_amd_lanes_in_wave(hull->patch_count * hull->output_points, wave);
    const unsigned first = wave->index * wave->size;
    memcpy(wave->s, hull->stage.sgprs, hull->stage.sgpr_count * sizeof *wave->s);
    wave->s[SIM_AMD_SGPR_HULL_OFFCHIP_OFFSET] = hull->offchip_offset;
    wave->s[SIM_AMD_SGPR_HULL_FACTOR_OFFSET] = hull->factor_offset;
    wave->s[SIM_AMD_SGPR_WAVE_INFO] =
        AMD_SET(MERGED_WAVE_INFO, FIRST_LANES, inputs) | AMD_SET(MERGED_WAVE_INFO, SECOND_LANES, outputs) |
        AMD_SET(MERGED_WAVE_INFO, WAVE_INDEX, wave->index) | AMD_SET(MERGED_WAVE_INFO, WAVES, waves);
    if (wave->program->scratch_waves)
        wave->s[SIM_AMD_SGPR_SCRATCH_OFFSET] = sim_amd_scratch_offset(wave);
    for (unsigned i = 0; i <= SIM_FIELD(graphics->queue, SPI_SHADER_PGM_RSRC1_HS, LS_VGPR_COMP_CNT); i++)
        for (unsigned lane = 0; lane < inputs; lane++)
            wave->v[VGPR_VERTEX + i][lane] =
                i == VERTEX_VGPR_THREAD ? first + lane : hull->vertices[first + lane].vgprs[i];
    for (unsigned lane = 0; lane < outputs; lane++) {
        const unsigned patch = (first + lane) / hull->output_points, point = (first + lane) % hull->output_points;
        wave->v[VGPR_PATCH_ID][lane] = hull->patch_ids[patch];
        wave->v[VGPR_RELATIVE_IDS][lane] = AMD_SET(HS_REL_IDS, PATCH, patch) | AMD_SET(HS_REL_IDS, POINT, point);
    }
}

/* The ring has a patch's outer levels, then its inner ones. Those of isolines are the other way round than Vulkan's. */
static bool read_levels(struct sim_amd_graphics *graphics, unsigned patch, struct tess_levels *levels)
{
    struct sim_amd_queue *queue = graphics->queue;
    const struct sim_amd_hull *hull = &graphics->hull;
    const uint32_t base[] = {SIM_REG(queue, VGT_TF_MEMORY_BASE), SIM_REG(queue, VGT_TF_MEMORY_BASE_HI)};
    const uint32_t size = factors_of(hull->mode.domain) * sizeof(float);
    const uint64_t address = sim_amd_address(base) * AMD_ADDRESS_GRANULE + hull->factor_offset + (uint64_t)patch * size;
    float factors[MAX_FACTORS] = {0};
    memcpy(factors, sim_amd_load(&queue->port, address, size, SIM_AMD_L2), size);
    if (hull->mode.domain == TESS_ISOLINES)
        return tess_round_levels(levels, &hull->mode, (const float[4]){factors[1], factors[0]}, &factors[2]);
    return tess_round_levels(levels, &hull->mode, factors, &factors[hull->mode.domain == TESS_QUADS ? 4 : 3]);
}

static void tessellate(struct sim_amd_graphics *graphics, unsigned patch)
{
    struct sim_amd_hull *hull = &graphics->hull;
    struct tess_levels levels;
    if (!read_levels(graphics, patch, &levels))
        return;
    tess_generate(&hull->domain, &hull->mode, &levels);
    const unsigned corners = tess_corners(&hull->mode);
    for (uint32_t first = 0; first < hull->domain.index_count; first += corners) {
        struct sim_amd_input_vertex vertices[3];
        for (unsigned i = 0; i < corners; i++) {
            const unsigned point = hull->domain.indices[first + i];
            vertices[i] =
                (struct sim_amd_input_vertex){{float_to_bits(hull->domain.u[point]),
                                               float_to_bits(hull->domain.v[point]), patch, hull->patch_ids[patch]}};
        }
        sim_amd_add_primitive(graphics, vertices, corners, hull->patch_ids[patch]);
    }
}

void sim_amd_flush_patches(struct sim_amd_graphics *graphics)
{
    struct sim_amd_hull *hull = &graphics->hull;
    if (!hull->patch_count)
        return;
    advance_rings(graphics->queue, hull);
    struct sim_amd_worker *worker = sim_amd_get_worker(graphics->queue, 0);
    const unsigned threads = hull->patch_count * MAX(hull->input_points, hull->output_points);
    const unsigned waves = DIV_ROUND_UP(threads, hull->stage.program.wave_size);
    for (unsigned i = 0; i < waves; i++)
        set_registers(graphics, sim_amd_start_wave(worker, &hull->stage.program, i, 1), waves);
    sim_amd_run_waves(worker, waves);
    sim_amd_count(graphics->queue, AMD_STAT_PATCHES, hull->patch_count);
    sim_amd_count(graphics->queue, AMD_STAT_VERTEX_INVOCATIONS, (uint64_t)hull->patch_count * hull->input_points);

    /* A subgroup has one off-chip offset, so it ends with the workgroup's patches. */
    graphics->geometry.sgprs[SIM_AMD_SGPR_OFFCHIP_OFFSET] = hull->offchip_offset;
    for (unsigned patch = 0; patch < hull->patch_count; patch++)
        tessellate(graphics, patch);
    sim_amd_flush_subgroup(graphics);
    hull->patch_count = 0;
}

struct sim_amd_input_vertex *sim_amd_add_patch(struct sim_amd_graphics *graphics, uint32_t id)
{
    struct sim_amd_hull *hull = &graphics->hull;
    if (hull->patch_count == hull->max_patches)
        sim_amd_flush_patches(graphics);
    hull->patch_ids[hull->patch_count] = id;
    return &hull->vertices[(size_t)hull->patch_count++ * hull->input_points];
}
