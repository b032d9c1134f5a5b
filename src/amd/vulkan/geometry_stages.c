/* The registers of the stages that make primitives for the rasteriser: NGG, or the legacy geometry and vertex stages.
 */
#include "amd/vulkan/graphics.h"

enum { POSITION_FOUR_COMPONENTS = 4, INDEX_ONE_COMPONENT = 1, PRIMITIVE_GROUPS_IN_WAVE = 2 };
enum { USUAL_PRIMITIVE_GROUP = 128, NO_VERTEX_GROUPS = 256, LAST_CUT_MODE = 3 };

static uint32_t *put_subgroups(uint32_t *out, const struct amd_shader *shader, const struct amd_binary *binary)
{
    const struct amd_subgroup_shape *shape = &binary->subgroup;
    const unsigned invocations = MAX(shape->invocations, 1);
    const bool is_instanced = invocations > 1 || binary->stage == AMD_STAGE_LEGACY_GEOMETRY;
    out = amd_set(out, SPI_SHADER_PGM_LO_ES, AMD_LOW_HIGH(shader->address));
    out = amd_set(out, SPI_SHADER_PGM_RSRC1_GS, binary->rsrc1, binary->rsrc2);
    out = amd_set(out, VGT_GS_ONCHIP_CNTL,
                  AMD_SET(VGT_GS_ONCHIP_CNTL, ES_VERTS_PER_SUBGRP, shape->vertices_in) |
                      AMD_SET(VGT_GS_ONCHIP_CNTL, GS_PRIMS_PER_SUBGRP, shape->primitives_in) |
                      AMD_SET(VGT_GS_ONCHIP_CNTL, GS_INST_PRIMS_IN_SUBGRP, shape->primitives_in * invocations));
    out = amd_set(out, VGT_GS_MAX_VERT_OUT, shape->threads_each);
    out = amd_set(out, VGT_GS_INSTANCE_CNT,
                  AMD_SET(VGT_GS_INSTANCE_CNT, CNT, invocations) | AMD_SET(VGT_GS_INSTANCE_CNT, ENABLE, is_instanced) |
                      AMD_SET(VGT_GS_INSTANCE_CNT, EN_MAX_VERT_OUT_PER_GS_INSTANCE, shape->splits_invocations));
    /* This only scales the vertex numbers that the shader gets. */
    return amd_set(out, VGT_ESGS_RING_ITEMSIZE, 1);
}

static uint32_t *put_ngg(uint32_t *out, const struct amd_binary *binary)
{
    const struct amd_subgroup_shape *shape = &binary->subgroup;
    out = amd_set(out, GE_MAX_OUTPUT_PER_SUBGROUP, shape->vertices_out);
    out = amd_set(out, GE_NGG_SUBGRP_CNTL, AMD_SET(GE_NGG_SUBGRP_CNTL, PRIM_AMP_FACTOR, shape->primitives_each));
    return amd_set(out, SPI_SHADER_IDX_FORMAT, INDEX_ONE_COMPONENT + binary->vertex.has_primitive_payload);
}

/* The sizes are in dwords for one lane. */
static uint32_t *put_emitted_layout(uint32_t *out, const struct amd_binary *binary)
{
    const uint8_t *words = binary->emitted.words;
    const uint32_t vertices = binary->emitted.vertices;
    uint32_t ends[AMD_STREAMS];
    for (unsigned stream = 0, end = 0; stream < AMD_STREAMS; stream++)
        ends[stream] = end += words[stream] * vertices;
    out = amd_set(out, VGT_GSVS_RING_OFFSET, ends[0], ends[1], ends[2]);
    out = amd_set(out, VGT_GSVS_RING_ITEMSIZE, ends[3]);
    out = amd_set(out, VGT_GS_VERT_ITEMSIZE, words[0], words[1], words[2], words[3]);
    out = amd_set(out, VGT_GS_MAX_PRIMS_PER_SUBGROUP,
                  binary->subgroup.primitives_in * binary->subgroup.invocations * vertices);
    return amd_set(out, VGT_GS_MODE,
                   AMD_SET(VGT_GS_MODE, MODE, AMD_GS_SCENARIO_G) |
                       AMD_SET(VGT_GS_MODE, CUT_MODE, MIN(log2_floor(AMD_MAX_CUT_VERTICES / vertices), LAST_CUT_MODE)) |
                       AMD_SET(VGT_GS_MODE, GS_WRITE_OPTIMIZE, 1) | AMD_SET(VGT_GS_MODE, ONCHIP, 1));
}

static bool needs_primitive_ids(const struct amd_binary *last)
{
    return last->vertex.has_primitive_id || last->vertex.needs_patch_id;
}

static uint32_t *put_legacy(uint32_t *out, const struct amd_shader *shader,
                            const struct amd_graphics_binaries *binaries)
{
    const struct amd_binary *vertex = &binaries->vertex;
    out = amd_set(out, SPI_SHADER_PGM_LO_VS, AMD_LOW_HIGH(shader->address), vertex->rsrc1, vertex->rsrc2);
    for (unsigned i = 0; i < AMD_STREAMOUT_BUFFERS; i++)
        out = amd_set(out, VGT_STRMOUT_VTX_STRIDE + i * AMD_STRIDE_VGT_STRMOUT_VTX_STRIDE, vertex->capture.strides[i]);
    if (binaries->geometry.size)
        return put_emitted_layout(out, &binaries->geometry);
    return amd_set(out, VGT_GS_MODE, needs_primitive_ids(vertex) ? AMD_GS_SCENARIO_A : AMD_GS_OFF);
}

static uint32_t *put_exports(uint32_t *out, const struct amd_binary *binary)
{
    const struct amd_vertex_outputs *outputs = &binary->vertex;
    uint32_t position_formats = 0;
    for (unsigned i = 0; i < outputs->positions; i++)
        position_formats |= POSITION_FOUR_COMPONENTS << 4 * i;
    out = amd_set(out, SPI_SHADER_POS_FORMAT, position_formats);
    out = amd_set(out, SPI_VS_OUT_CONFIG,
                  AMD_SET(SPI_VS_OUT_CONFIG, VS_EXPORT_COUNT, MAX(outputs->parameters, 1) - 1) |
                      AMD_SET(SPI_VS_OUT_CONFIG, PRIM_EXPORT_COUNT, outputs->primitive_parameters) |
                      AMD_SET(SPI_VS_OUT_CONFIG, NO_PC_EXPORT, !outputs->parameters && !outputs->primitive_parameters));

    out = amd_set(out, VGT_DRAW_PAYLOAD_CNTL,
                  AMD_SET(VGT_DRAW_PAYLOAD_CNTL, EN_PRIM_PAYLOAD, outputs->has_primitive_payload));
    return amd_set(out, PA_CL_VS_OUT_CNTL, outputs->control);
}

/* How the draw's primitives are dealt to the shader engines. */
static uint32_t group_sizes(const struct amd_graphics_binaries *binaries)
{
    const struct amd_subgroup_shape *shape = &binaries->geometry.subgroup;
    const uint32_t patches = AMD_GET(binaries->hull.patch_config, VGT_LS_HS_CONFIG, NUM_PATCHES);
    const bool is_legacy = binaries->vertex.size;
    return AMD_SET(GE_CNTL, BREAK_WAVE_AT_EOI, patches != 0) |
           AMD_SET(GE_CNTL, PRIM_GRP_SIZE, is_legacy && patches ? patches : shape->primitives_in ?: USUAL_PRIMITIVE_GROUP) |
           AMD_SET(GE_CNTL, VERT_GRP_SIZE, is_legacy ? NO_VERTEX_GROUPS : shape->vertices_in);
}

uint32_t *amd_put_geometry_stages(uint32_t *out, const struct amd_pipeline *pipeline,
                                  const struct amd_graphics_binaries *binaries)
{
    const struct amd_binary *geometry = &binaries->geometry, *vertex = &binaries->vertex;
    const bool is_legacy = vertex->size;
    const struct amd_binary *last = is_legacy ? vertex : geometry;
    out = amd_set(
        out, VGT_SHADER_STAGES_EN,
        geometry->subgroup.stages | vertex->subgroup.stages | AMD_SET(VGT_SHADER_STAGES_EN, PRIMGEN_EN, !is_legacy) |
            AMD_SET(VGT_SHADER_STAGES_EN, GS_W32_EN, !is_legacy) | AMD_SET(VGT_SHADER_STAGES_EN, VS_W32_EN, 1) |
            AMD_SET(VGT_SHADER_STAGES_EN, MAX_PRIMGRP_IN_WAVE, PRIMITIVE_GROUPS_IN_WAVE));
    out = amd_set(out, GE_CNTL, group_sizes(binaries));
    out =
        amd_set(out, VGT_PRIMITIVEID_EN,
                AMD_SET(VGT_PRIMITIVEID_EN, PRIMITIVEID_EN, needs_primitive_ids(last)) |
                    AMD_SET(VGT_PRIMITIVEID_EN, NGG_DISABLE_PROVOK_REUSE, last->vertex.has_primitive_id && !is_legacy));
    if (geometry->size)
        out = put_subgroups(out, &pipeline->shaders[AMD_SHADER_GEOMETRY], geometry);
    out = is_legacy ? put_legacy(out, &pipeline->shaders[AMD_SHADER_VERTEX], binaries) : put_ngg(out, geometry);
    return put_exports(out, last);
}
