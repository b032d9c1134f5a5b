/* Packs the registers that follow from a graphics pipeline's shaders. */
#include "amd/vulkan/graphics.h"

enum { POSITION_FOUR_COMPONENTS = 4, INDEX_ONE_COMPONENT = 1, PRIMITIVE_GROUPS_IN_WAVE = 2 };
enum { POSITION_AT_SAMPLE = 2, NO_PARAMETER = 0x20, Z_LATE = 0, Z_EARLY_THEN_LATE = 1 };

static uint32_t *put_subgroup_shape(uint32_t *out, const struct amd_subgroup_shape *shape)
{
    const unsigned invocations = MAX(shape->invocations, 1);
    out = amd_set(out, VGT_SHADER_STAGES_EN,
                  shape->stages | AMD_SET(VGT_SHADER_STAGES_EN, PRIMGEN_EN, 1) |
                      AMD_SET(VGT_SHADER_STAGES_EN, GS_W32_EN, 1) |
                      AMD_SET(VGT_SHADER_STAGES_EN, MAX_PRIMGRP_IN_WAVE, PRIMITIVE_GROUPS_IN_WAVE));
    out = amd_set(out, VGT_GS_ONCHIP_CNTL,
                  AMD_SET(VGT_GS_ONCHIP_CNTL, ES_VERTS_PER_SUBGRP, shape->vertices_in) |
                      AMD_SET(VGT_GS_ONCHIP_CNTL, GS_PRIMS_PER_SUBGRP, shape->primitives_in) |
                      AMD_SET(VGT_GS_ONCHIP_CNTL, GS_INST_PRIMS_IN_SUBGRP, shape->primitives_in * invocations));
    out = amd_set(out, GE_MAX_OUTPUT_PER_SUBGROUP, shape->vertices_out);
    out = amd_set(out, GE_NGG_SUBGRP_CNTL, AMD_SET(GE_NGG_SUBGRP_CNTL, PRIM_AMP_FACTOR, shape->primitives_each));
    out = amd_set(out, VGT_GS_MAX_VERT_OUT, shape->threads_each);
    out =
        amd_set(out, VGT_GS_INSTANCE_CNT,
                AMD_SET(VGT_GS_INSTANCE_CNT, CNT, invocations) | AMD_SET(VGT_GS_INSTANCE_CNT, ENABLE, invocations > 1) |
                    AMD_SET(VGT_GS_INSTANCE_CNT, EN_MAX_VERT_OUT_PER_GS_INSTANCE, shape->splits_invocations));
    out = amd_set(out, VGT_PRIMITIVEID_EN, AMD_SET(VGT_PRIMITIVEID_EN, PRIMITIVEID_EN, shape->numbers_primitives));
    out = amd_set(out, VGT_ESGS_RING_ITEMSIZE, 1);
    return amd_set(out, GE_CNTL,
                   AMD_SET(GE_CNTL, BREAK_WAVE_AT_EOI, AMD_GET(shape->stages, VGT_SHADER_STAGES_EN, HS_EN)) |
                       AMD_SET(GE_CNTL, PRIM_GRP_SIZE, shape->primitives_in) |
                       AMD_SET(GE_CNTL, VERT_GRP_SIZE, shape->vertices_in));
}

static uint32_t *put_geometry_stage(uint32_t *out, const struct amd_shader *shader, const struct amd_binary *binary)
{
    const struct amd_vertex_outputs *outputs = &binary->vertex;
    uint32_t position_formats = 0;
    for (unsigned i = 0; i < outputs->positions; i++)
        position_formats |= POSITION_FOUR_COMPONENTS << 4 * i;
    out = amd_set(out, SPI_SHADER_PGM_LO_ES, AMD_LOW_HIGH(shader->address));
    out = amd_set(out, SPI_SHADER_PGM_RSRC1_GS, binary->rsrc1, binary->rsrc2);
    out = put_subgroup_shape(out, &binary->subgroup);
    out = amd_set(out, SPI_VS_OUT_CONFIG,
                  AMD_SET(SPI_VS_OUT_CONFIG, VS_EXPORT_COUNT, MAX(outputs->parameters, 1) - 1) |
                      AMD_SET(SPI_VS_OUT_CONFIG, PRIM_EXPORT_COUNT, outputs->primitive_parameters) |
                      AMD_SET(SPI_VS_OUT_CONFIG, NO_PC_EXPORT, !outputs->parameters && !outputs->primitive_parameters));
    out = amd_set(out, SPI_SHADER_IDX_FORMAT, INDEX_ONE_COMPONENT + outputs->has_primitive_payload, position_formats);
    out = amd_set(out, VGT_DRAW_PAYLOAD_CNTL,
                  AMD_SET(VGT_DRAW_PAYLOAD_CNTL, EN_PRIM_PAYLOAD, outputs->has_primitive_payload));
    return amd_set(out, PA_CL_VS_OUT_CNTL, outputs->control);
}

static uint32_t *put_pixel_inputs(uint32_t *out, const struct amd_pixel_interface *pixel)
{
    const unsigned parameters = bit_count(pixel->inputs), count = parameters + pixel->has_point_coordinates;
    const unsigned per_primitive = bit_count(pixel->per_primitive);
    out = amd_set(out, SPI_PS_INPUT_ENA, pixel->enabled, pixel->enabled);
    out = amd_set(out, SPI_PS_IN_CONTROL,
                  AMD_SET(SPI_PS_IN_CONTROL, NUM_INTERP, count) |
                      AMD_SET(SPI_PS_IN_CONTROL, NUM_PRIM_INTERP, per_primitive) |
                      AMD_SET(SPI_PS_IN_CONTROL, PS_W32_EN, 1));
    out = amd_set(out, SPI_BARYC_CNTL,
                  AMD_SET(SPI_BARYC_CNTL, FRONT_FACE_ALL_BITS, 1) |
                      AMD_SET(SPI_BARYC_CNTL, POS_FLOAT_LOCATION, pixel->per_sample ? POSITION_AT_SAMPLE : 0));
    if (count + per_primitive)
        out = amd_begin_registers(out, AMD_REG_SPI_PS_INPUT_CNTL, count + per_primitive);
    for (unsigned i = 0; i < parameters; i++)
        *out++ =
            AMD_SET(SPI_PS_INPUT_CNTL, OFFSET, i) | AMD_SET(SPI_PS_INPUT_CNTL, FLAT_SHADE, pixel->flat_inputs >> i & 1);
    if (pixel->has_point_coordinates)
        *out++ = AMD_SET(SPI_PS_INPUT_CNTL, OFFSET, NO_PARAMETER) | AMD_SET(SPI_PS_INPUT_CNTL, PT_SPRITE_TEX, 1);
    for (unsigned i = 0; i < per_primitive; i++)
        *out++ = AMD_SET(SPI_PS_INPUT_CNTL, OFFSET, parameters + i) | AMD_SET(SPI_PS_INPUT_CNTL, FLAT_SHADE, 1);
    return out;
}

/* A shader with side effects runs for hidden fragments too, unless it asks for early tests. */
static uint32_t *put_pixel_outputs(uint32_t *out, const struct amd_pixel_interface *pixel,
                                   const struct ir_shader_info *info)
{
    const bool early = info->fragment.early_tests;
    const enum amd_export_format depth_format = pixel->writes_sample_mask ? AMD_EXPORT_32_ABGR
                                                : pixel->writes_stencil   ? AMD_EXPORT_32_GR
                                                : pixel->writes_depth     ? AMD_EXPORT_32_R
                                                                          : AMD_EXPORT_ZERO;
    out = amd_set(out, SPI_SHADER_Z_FORMAT, depth_format, pixel->color_formats);
    out = amd_set(out, CB_SHADER_MASK, pixel->color_mask);
    return amd_set(out, DB_SHADER_CONTROL,
                   AMD_SET(DB_SHADER_CONTROL, Z_EXPORT_ENABLE, pixel->writes_depth) |
                       AMD_SET(DB_SHADER_CONTROL, STENCIL_TEST_VAL_EXPORT_ENABLE, pixel->writes_stencil) |
                       AMD_SET(DB_SHADER_CONTROL, MASK_EXPORT_ENABLE, pixel->writes_sample_mask) |
                       AMD_SET(DB_SHADER_CONTROL, KILL_ENABLE, pixel->discards) |
                       AMD_SET(DB_SHADER_CONTROL, Z_ORDER, info->writes_memory && !early ? Z_LATE : Z_EARLY_THEN_LATE) |
                       AMD_SET(DB_SHADER_CONTROL, DEPTH_BEFORE_SHADER, early) |
                       AMD_SET(DB_SHADER_CONTROL, EXEC_ON_HIER_FAIL, info->writes_memory) |
                       AMD_SET(DB_SHADER_CONTROL, EXEC_ON_NOOP, info->writes_memory));
}

static VkResult add_task_shader(struct amd_pipeline *pipeline, const struct amd_binary *binary,
                                const struct ir_shader_info *info)
{
    VK_TRY(amd_add_shader(pipeline, AMD_SHADER_TASK, VK_SHADER_STAGE_TASK_BIT_EXT, binary));
    const uint32_t *end =
        amd_put_compute_shader(pipeline->task_packets, &pipeline->shaders[AMD_SHADER_TASK], binary, info);
    pipeline->task_packet_dwords = end - pipeline->task_packets;
    return VK_SUCCESS;
}

static VkResult add_shaders(struct amd_pipeline *pipeline, const struct ir_shader_info *const *shaders,
                            const struct amd_graphics_binaries *binaries)
{
    const VkShaderStageFlagBits last = shaders[IR_STAGE_MESH]        ? VK_SHADER_STAGE_MESH_BIT_EXT
                                       : shaders[IR_STAGE_GEOMETRY]  ? VK_SHADER_STAGE_GEOMETRY_BIT
                                       : shaders[IR_STAGE_TESS_EVAL] ? VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT
                                                                     : VK_SHADER_STAGE_VERTEX_BIT;
    VK_TRY(amd_provide_mesh_rings(pipeline->device, &binaries->ngg.user_data.mesh));
    if (shaders[IR_STAGE_TASK])
        VK_TRY(add_task_shader(pipeline, &binaries->task, shaders[IR_STAGE_TASK]));
    if (shaders[IR_STAGE_TESS_EVAL])
        VK_TRY(amd_add_shader(pipeline, AMD_SHADER_HULL, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, &binaries->hull));
    VK_TRY(amd_add_shader(pipeline, AMD_SHADER_GEOMETRY, last, &binaries->ngg));
    return amd_add_shader(pipeline, AMD_SHADER_PIXEL, VK_SHADER_STAGE_FRAGMENT_BIT, &binaries->pixel);
}

VkResult amd_graphics_pipeline_init(struct amd_pipeline *pipeline, const struct ir_shader_info *const *shaders,
                                    const struct amd_graphics_binaries *binaries)
{
    const struct amd_binary *pixel = &binaries->pixel;
    VK_TRY(add_shaders(pipeline, shaders, binaries));
    pipeline->has_mesh_shader = shaders[IR_STAGE_MESH];
    pipeline->tessellates = shaders[IR_STAGE_TESS_EVAL];
    pipeline->attributes = binaries->hull.vertex.attributes | binaries->ngg.vertex.attributes;
    pipeline->output = binaries->ngg.subgroup.output;
    pipeline->color_mask = pixel->pixel.color_mask;
    pipeline->per_sample = pixel->pixel.per_sample;

    uint32_t *out = put_geometry_stage(pipeline->packets, &pipeline->shaders[AMD_SHADER_GEOMETRY], &binaries->ngg);
    if (pipeline->tessellates)
        out = amd_put_hull_stage(out, pipeline, &binaries->hull, shaders[IR_STAGE_TESS_EVAL]);
    out = amd_set(out, SPI_SHADER_PGM_LO_PS, AMD_LOW_HIGH(pipeline->shaders[AMD_SHADER_PIXEL].address), pixel->rsrc1,
                  pixel->rsrc2);
    out = put_pixel_inputs(out, &pixel->pixel);
    out = put_pixel_outputs(out, &pixel->pixel, shaders[IR_STAGE_FRAGMENT]);
    pipeline->packet_dwords = out - pipeline->packets;
    assert(pipeline->packet_dwords <= AMD_MAX_PIPELINE_DWORDS);
    return VK_SUCCESS;
}
