/* The geometry stage: one workgroup shades a subgroup's vertices and primitives. As NGG, it also exports those to be
 * drawn. */
#include "sim/amd/graphics.h"

enum vgpr { VGPR_VERTICES_0_1, VGPR_VERTICES_2_3, VGPR_PRIMITIVE_ID, VGPR_INVOCATION, VGPR_VERTICES_4_5, VGPR_VERTEX };

static void allocate_outputs(struct sim_amd_wave *wave, uint32_t message)
{
    struct sim_amd_subgroup *subgroup = &((struct sim_amd_graphics *)wave->stage_data)->subgroup;
    const uint32_t request = wave->s[AMD_M0];
    if (message != AMD_MESSAGE_GS_ALLOC_REQ)
        sim_fail("the NGG stage cannot send this message");
    SIM_CHECK_WORD(request, GS_ALLOC_REQ);
    const unsigned vertices = AMD_GET(request, GS_ALLOC_REQ, VERTICES),
                   primitives = AMD_GET(request, GS_ALLOC_REQ, PRIMITIVES);
    if (subgroup->allocated || vertices > SIM_AMD_SUBGROUP_SIZE || primitives > SIM_AMD_SUBGROUP_SIZE)
        sim_fail("hang: the subgroup allocates twice, or too much");
    subgroup->allocated = true;
    subgroup->vertices_out = vertices;
    subgroup->primitives_out = primitives;
}

void sim_amd_export_geometry(struct sim_amd_wave *wave, const struct amd_instruction *instruction)
{
    struct sim_amd_subgroup *subgroup = &((struct sim_amd_graphics *)wave->stage_data)->subgroup;
    const unsigned target = instruction->export.target, position = target - AMD_EXPORT_POS0;
    if ((target < AMD_EXPORT_PARAM0 && target != AMD_EXPORT_PRIM && position >= SIM_AMD_POSITIONS) ||
        instruction->export.compressed)
        sim_fail("the geometry stage cannot export this");
    for_each_bit (lane, sim_amd_exec(wave)) {
        struct sim_amd_exports *exports = &subgroup->exports[wave->index * wave->size + lane];
        uint32_t *values = target == AMD_EXPORT_PRIM     ? exports->primitive
                           : target >= AMD_EXPORT_PARAM0 ? exports->parameters[target - AMD_EXPORT_PARAM0]
                                                         : exports->positions[position];
        for_each_bit (component, instruction->export.enable)
            values[component] = sim_amd_vgpr(wave, instruction->sources[component])[lane];
        exports->has_primitive |= target == AMD_EXPORT_PRIM && instruction->export.done;
        exports->has_position |= position < SIM_AMD_POSITIONS && instruction->export.done;
    }
}

void sim_amd_prepare_geometry(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_stage *stage = &graphics->geometry;
    const uint32_t rsrc2 = SIM_REG(queue, SPI_SHADER_PGM_RSRC2_GS);
    stage->program = (struct sim_amd_program){
        .stage = "geometry",
        .writer = SIM_AMD_GRAPHICS,
        .wave_size = AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, GS_W32_EN) ? 32 : 64,
        .lds_size = AMD_GET(rsrc2, SPI_SHADER_PGM_RSRC2_GS, LDS_SIZE) * AMD_LDS_GRANULE,
        .export = sim_amd_export_geometry,
        .message = allocate_outputs,
    };
    sim_amd_load_stage(queue, stage, SIM_AMD_STAGE_REGISTERS(ES, GS, AMD_REG_SPI_SHADER_USER_DATA_ADDR_LO_GS));
    if (sim_amd_is_ngg(graphics) && stage->program.lds_size > AMD_MAX_NGG_LDS_SIZE)
        sim_fail("the NGG stage reaches only %d bytes of LDS", AMD_MAX_NGG_LDS_SIZE);

    const uint32_t instancing = SIM_REG(queue, VGT_GS_INSTANCE_CNT);
    graphics->invocations =
        AMD_GET(instancing, VGT_GS_INSTANCE_CNT, ENABLE) ? AMD_GET(instancing, VGT_GS_INSTANCE_CNT, CNT) : 1;
    graphics->max_vertices = SIM_FIELD(queue, VGT_GS_ONCHIP_CNTL, ES_VERTS_PER_SUBGRP);
    graphics->max_primitives = SIM_FIELD(queue, VGT_GS_ONCHIP_CNTL, GS_INST_PRIMS_IN_SUBGRP);
    if (AMD_GET(instancing, VGT_GS_INSTANCE_CNT, EN_MAX_VERT_OUT_PER_GS_INSTANCE))
        graphics->max_primitives = 1;
    if (!graphics->max_vertices || !graphics->max_primitives ||
        MAX(graphics->max_vertices, graphics->max_primitives) > SIM_AMD_SUBGROUP_SIZE)
        sim_fail("hang: VGT_GS_ONCHIP_CNTL makes subgroups empty or too large");
    graphics->subgroup.vertex_count = graphics->subgroup.primitive_count = 0;
    if (!sim_amd_is_ngg(graphics))
        sim_amd_prepare_legacy_geometry(graphics);
}

static void set_primitive_vgprs(const struct sim_amd_graphics *graphics, struct sim_amd_wave *wave, unsigned lane,
                                const struct sim_amd_input_primitive *primitive)
{
    static const enum vgpr pairs[] = {VGPR_VERTICES_0_1, VGPR_VERTICES_2_3, VGPR_VERTICES_4_5};
    const uint8_t *vertices = primitive->vertices;
    /* A primitive of six vertices gets all registers, whatever the count says. */
    const unsigned last = primitive->vertex_count == SIM_AMD_PRIMITIVE_VERTICES
                              ? VGPR_INVOCATION
                              : SIM_FIELD(graphics->queue, SPI_SHADER_PGM_RSRC1_GS, GS_VGPR_COMP_CNT);
    const uint32_t scale = SIM_REG(graphics->queue, VGT_ESGS_RING_ITEMSIZE);
    for (unsigned i = 0; i < ARRAY_SIZE(pairs); i++)
        if (MIN(pairs[i], VGPR_INVOCATION) <= last)
            wave->v[pairs[i]][lane] = vertices[2 * i] * scale | vertices[2 * i + 1] * scale << 16;
    if (AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, PRIMGEN_PASSTHRU_EN))
        wave->v[VGPR_VERTICES_0_1][lane] = AMD_SET(PRIMITIVE, INDEX0, vertices[0]) |
                                           AMD_SET(PRIMITIVE, INDEX1, vertices[1]) |
                                           AMD_SET(PRIMITIVE, INDEX2, vertices[2]);
    if (last >= VGPR_PRIMITIVE_ID)
        wave->v[VGPR_PRIMITIVE_ID][lane] = primitive->id;
    if (last >= VGPR_INVOCATION)
        wave->v[VGPR_INVOCATION][lane] = primitive->invocation;
}

/* What a subgroup is told that it has. With a geometry shader, that is the most which its primitives can emit. */
static uint32_t group_info(const struct sim_amd_graphics *graphics)
{
    unsigned vertices = graphics->subgroup.vertex_count, primitives = graphics->subgroup.primitive_count;
    if (AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, GS_EN)) {
        vertices = primitives * SIM_REG(graphics->queue, VGT_GS_MAX_VERT_OUT);
        primitives *= SIM_FIELD(graphics->queue, GE_NGG_SUBGRP_CNTL, PRIM_AMP_FACTOR);
    }
    if (MAX(vertices, primitives) > SIM_AMD_SUBGROUP_SIZE)
        sim_fail("hang: the subgroup needs %u threads", MAX(vertices, primitives));
    const bool is_numbered = AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, NGG_WAVE_ID_EN);
    return AMD_SET(GS_TG_INFO, ORDERED_ID, is_numbered ? graphics->subgroup.number : 0) |
           AMD_SET(GS_TG_INFO, VERTICES, vertices) | AMD_SET(GS_TG_INFO, PRIMITIVES, primitives);
}

static void set_registers(struct sim_amd_graphics *graphics, struct sim_amd_wave *wave, unsigned waves)
{
    struct sim_amd_subgroup *subgroup = &graphics->subgroup;
    const unsigned vertices = sim_amd_lanes_in_wave(subgroup->vertex_count, wave),
                   primitives = sim_amd_lanes_in_wave(subgroup->primitive_count, wave);
    const unsigned first = wave->index * wave->size;
    wave->stage_data = graphics;
    memcpy(wave->s, graphics->geometry.sgprs, graphics->geometry.sgpr_count * sizeof *wave->s);
    wave->s[SIM_AMD_SGPR_GROUP_INFO] =
        sim_amd_is_ngg(graphics) ? group_info(graphics) : graphics->emitted.ring_offsets[wave->index];
    wave->s[SIM_AMD_SGPR_WAVE_INFO] =
        AMD_SET(MERGED_WAVE_INFO, FIRST_LANES, vertices) | AMD_SET(MERGED_WAVE_INFO, SECOND_LANES, primitives) |
        AMD_SET(MERGED_WAVE_INFO, WAVE_INDEX, wave->index) | AMD_SET(MERGED_WAVE_INFO, WAVES, waves);
    if (!sim_amd_is_ngg(graphics))
        wave->s[SIM_AMD_SGPR_WAVE_INFO] |=
            AMD_SET(MERGED_WAVE_INFO, GS_WAVE_ID, graphics->emitted.first_wave_id + wave->index);
    if (wave->program->scratch_waves)
        wave->s[SIM_AMD_SGPR_SCRATCH_OFFSET] = sim_amd_scratch_offset(wave);
    for (unsigned i = 0; i <= SIM_FIELD(graphics->queue, SPI_SHADER_PGM_RSRC2_GS, ES_VGPR_COMP_CNT); i++)
        for (unsigned lane = 0; lane < vertices; lane++)
            wave->v[VGPR_VERTEX + i][lane] = subgroup->vertices[first + lane].vgprs[i];
    for (unsigned lane = 0; lane < primitives; lane++)
        set_primitive_vgprs(graphics, wave, lane, &subgroup->primitives[first + lane]);
}

/* The hardware waits for exactly the exports that the subgroup announced. */
static void check_exports(const struct sim_amd_subgroup *subgroup)
{
    if (!subgroup->allocated)
        sim_fail("hang: the geometry shader ended without GS_ALLOC_REQ");
    for (unsigned i = 0; i < SIM_AMD_SUBGROUP_SIZE; i++)
        if (subgroup->exports[i].has_position != (i < subgroup->vertices_out) ||
            subgroup->exports[i].has_primitive != (i < subgroup->primitives_out))
            sim_fail("hang: the exports of thread %u do not match the %u vertices and %u primitives allocated", i,
                     subgroup->vertices_out, subgroup->primitives_out);
}

static void draw_exports(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_subgroup *subgroup = &graphics->subgroup;
    check_exports(subgroup);
    for (unsigned i = 0; i < subgroup->primitives_out; i++)
        if (!AMD_GET(subgroup->exports[i].primitive[0], PRIMITIVE, CULLED))
            sim_amd_rasterize(graphics, &subgroup->exports[i]);
    sim_amd_shade_quads(graphics);
}

static void run_subgroup(struct sim_amd_graphics *graphics)
{
    struct sim_amd_subgroup *subgroup = &graphics->subgroup;
    const uint32_t info = sim_amd_is_ngg(graphics) ? group_info(graphics) : 0;
    const unsigned amplified = MAX(AMD_GET(info, GS_TG_INFO, VERTICES), AMD_GET(info, GS_TG_INFO, PRIMITIVES));
    const unsigned threads = MAX(MAX(subgroup->vertex_count, subgroup->primitive_count), amplified);
    const unsigned waves = DIV_ROUND_UP(threads, graphics->geometry.program.wave_size);
    subgroup->number++;
    subgroup->allocated = false;
    for (unsigned i = 0; i < SIM_AMD_SUBGROUP_SIZE; i++)
        subgroup->exports[i].has_position = subgroup->exports[i].has_primitive = false;
    if (!sim_amd_is_ngg(graphics))
        sim_amd_start_legacy_subgroup(graphics, waves);

    /* A merged shader sets EXEC by itself. */
    struct sim_amd_worker *worker = sim_amd_get_worker(graphics->queue, 0);
    for (unsigned i = 0; i < waves; i++)
        set_registers(graphics, sim_amd_start_wave(worker, &graphics->geometry.program, i, BIT64(32) | 1), waves);
    sim_amd_run_waves(worker, waves);
    if (sim_amd_is_ngg(graphics))
        draw_exports(graphics);
    else
        sim_amd_finish_legacy_subgroup(graphics);
}

void sim_amd_flush_subgroup(struct sim_amd_graphics *graphics)
{
    struct sim_amd_subgroup *subgroup = &graphics->subgroup;
    if (subgroup->primitive_count) {
        sim_amd_count(graphics->queue, sim_amd_vertex_statistic(graphics), subgroup->vertex_count);
        if (AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, GS_EN))
            sim_amd_count(graphics->queue, AMD_STAT_GEOMETRY_INVOCATIONS, subgroup->primitive_count);
        run_subgroup(graphics);
    }
    subgroup->vertex_count = subgroup->primitive_count = 0;
    sim_amd_flush_vertex_wave(graphics);
}

/* The legacy stage looks at its limit only after it has taken a whole primitive. */
static bool has_room(const struct sim_amd_graphics *graphics, unsigned vertices)
{
    return graphics->subgroup.vertex_count + (sim_amd_is_ngg(graphics) ? vertices : 1) <= graphics->max_vertices;
}

static void add_without_subgroup(struct sim_amd_graphics *graphics, const struct sim_amd_input_vertex *vertices,
                                 unsigned count, uint32_t id)
{
    enum { LEGACY_VGPR_PRIMITIVE_ID = 2 };
    const bool is_numbered = SIM_FIELD(graphics->queue, VGT_GS_MODE, MODE) == AMD_GS_SCENARIO_A &&
                             SIM_FIELD(graphics->queue, VGT_PRIMITIVEID_EN, PRIMITIVEID_EN) &&
                             !AMD_GET(graphics->stages, VGT_SHADER_STAGES_EN, HS_EN);
    struct sim_amd_input_vertex corners[3];
    for (unsigned i = 0; i < count; i++) {
        corners[i] = vertices[i];
        if (is_numbered)
            corners[i].vgprs[LEGACY_VGPR_PRIMITIVE_ID] = id;
    }
    sim_amd_add_to_vertex_wave(graphics, corners, count, 0);
}

void sim_amd_add_primitive(struct sim_amd_graphics *graphics, const struct sim_amd_input_vertex *vertices,
                           unsigned count, uint32_t id)
{
    struct sim_amd_subgroup *subgroup = &graphics->subgroup;
    if (!sim_amd_has_subgroups(graphics)) {
        add_without_subgroup(graphics, vertices, count, id);
        return;
    }
    /* A vertex that carries its primitive's id cannot serve two. */
    const bool shares = !SIM_FIELD(graphics->queue, VGT_PRIMITIVEID_EN, NGG_DISABLE_PROVOK_REUSE);
    struct sim_amd_input_primitive primitive = {.vertex_count = count, .id = id};
    for (; primitive.invocation < graphics->invocations; primitive.invocation++) {
        bool is_full = subgroup->primitive_count == graphics->max_primitives ||
                       (!primitive.invocation && !has_room(graphics, count));
        if (is_full)
            sim_amd_flush_subgroup(graphics);
        for (unsigned i = 0; i < count && (is_full || !primitive.invocation); i++) {
            primitive.vertices[i] = shares
                                        ? sim_amd_find_vertex(subgroup->vertices, subgroup->vertex_count, &vertices[i])
                                        : subgroup->vertex_count;
            if (primitive.vertices[i] == subgroup->vertex_count)
                subgroup->vertices[subgroup->vertex_count++] = vertices[i];
        }
        subgroup->primitives[subgroup->primitive_count++] = primitive;
    }
}
