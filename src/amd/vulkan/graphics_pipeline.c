/* Packs the registers that follow from a graphics pipeline's shaders. */
#include "amd/vulkan/graphics.h"

enum { POSITION_AT_SAMPLE = 2, NO_PARAMETER = 0x20, Z_LATE = 0, Z_EARLY_THEN_LATE = 1 };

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
    uint32_t *end = amd_put_compute_shader(pipeline->task_packets, &pipeline->shaders[AMD_SHADER_TASK], binary, info);
    end = amd_put_ring_addresses(end, pipeline->device, &pipeline->shaders[AMD_SHADER_TASK]);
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

    if (shaders[IR_STAGE_TASK])
        VK_TRY(add_task_shader(pipeline, &binaries->task, shaders[IR_STAGE_TASK]));
    if (shaders[IR_STAGE_TESS_EVAL])
        VK_TRY(amd_add_shader(pipeline, AMD_SHADER_HULL, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, &binaries->hull));
    if (binaries->geometry.size)
        VK_TRY(amd_add_shader(pipeline, AMD_SHADER_GEOMETRY, last, &binaries->geometry));
    if (binaries->vertex.size)
        VK_TRY(amd_add_shader(pipeline, AMD_SHADER_VERTEX, last, &binaries->vertex));
    return amd_add_shader(pipeline, AMD_SHADER_PIXEL, VK_SHADER_STAGE_FRAGMENT_BIT, &binaries->pixel);
}

VkResult amd_graphics_pipeline_init(struct amd_pipeline *pipeline, const struct ir_shader_info *const *shaders,
                                    const struct amd_graphics_binaries *binaries)
{
    const struct amd_binary *pixel = &binaries->pixel;
    VK_TRY(add_shaders(pipeline, shaders, binaries));
    pipeline->has_mesh_shader = shaders[IR_STAGE_MESH];
    pipeline->is_legacy = binaries->vertex.size;
    pipeline->first_shader = binaries->hull.size       ? AMD_SHADER_HULL
                             : binaries->geometry.size ? AMD_SHADER_GEOMETRY
                                                       : AMD_SHADER_VERTEX;
    pipeline->later_shaders = (BIT(AMD_SHADER_PIXEL) | (binaries->geometry.size ? BIT(AMD_SHADER_GEOMETRY) : 0) |
                               (binaries->vertex.size ? BIT(AMD_SHADER_VERTEX) : 0)) &
                              ~BIT(pipeline->first_shader);
    pipeline->attributes =
        binaries->hull.vertex.attributes | binaries->geometry.vertex.attributes | binaries->vertex.vertex.attributes;
    pipeline->attribute_count = bit_count(pipeline->attributes);
    amd_list_fetches(pipeline->fetches, &pipeline->base.state->vertex_input, pipeline->attributes);
    pipeline->output = binaries->geometry.subgroup.output ?: binaries->vertex.subgroup.output;
    pipeline->stream_buffers = binaries->vertex.capture.stream_buffers;
    pipeline->color_mask = pixel->pixel.color_mask;
    pipeline->per_sample = pixel->pixel.per_sample;

    uint32_t *out = amd_put_geometry_stages(pipeline->packets, pipeline, binaries);
    for_each_bit (index, BIT(pipeline->first_shader) | pipeline->later_shaders)
        out = amd_put_ring_addresses(out, pipeline->device, &pipeline->shaders[index]);
    if (binaries->hull.size)
        out = amd_put_hull_stage(out, pipeline, &binaries->hull, shaders[IR_STAGE_TESS_EVAL]);
    out = amd_set(out, SPI_SHADER_PGM_LO_PS, AMD_LOW_HIGH(pipeline->shaders[AMD_SHADER_PIXEL].address), pixel->rsrc1,
                  pixel->rsrc2);
    out = put_pixel_inputs(out, &pixel->pixel);
    out = put_pixel_outputs(out, &pixel->pixel, shaders[IR_STAGE_FRAGMENT]);
    pipeline->packet_dwords = out - pipeline->packets;
    assert(pipeline->packet_dwords <= AMD_MAX_PIPELINE_DWORDS);
    return VK_SUCCESS;
}
