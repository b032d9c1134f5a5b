/* Turns the fixed-function state into registers. Each function covers what one or two dirty bits change. */
#include <math.h>

#include "amd/hw/samples.h"
#include "amd/vulkan/graphics.h"

enum { VIEWPORT_REGISTERS = 6, RASTER_RANGE = 32767, RADIUS_UNITS = 16, SLOPE_UNITS = 16, DITHERED_OFFSETS = 0x187 };
enum { SUPERTILE_FENCE_SIZE = 3, PRIMITIVE_TYPE_INDEX = 1 };

static const struct amd_pipeline *pipeline_of(const struct amd_command_buffer *cmd)
{
    return AMD_OBJECT(amd_pipeline, cmd->base.base.graphics.pipeline);
}

static enum amd_output_primitive output_of(const struct amd_pipeline *pipeline, VkPrimitiveTopology topology)
{
    if (pipeline->output)
        return AMD_OUT_POINTS + ir_primitive_vertices(pipeline->output) - 1;
    if (topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST)
        return AMD_OUT_POINTS;
    const uint32_t lines = BIT(VK_PRIMITIVE_TOPOLOGY_LINE_LIST) | BIT(VK_PRIMITIVE_TOPOLOGY_LINE_STRIP) |
                           BIT(VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY) |
                           BIT(VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY);
    return lines & BIT(topology) ? AMD_OUT_LINES : AMD_OUT_TRIANGLES;
}

/* Each mesh workgroup comes from a point. */
static uint32_t *put_assembly(uint32_t *out, const struct amd_pipeline *pipeline,
                              const struct vk_assembly_state *assembly)
{
    static const uint8_t types[] = {AMD_PRIM_POINTS,
                                    AMD_PRIM_LINES,
                                    AMD_PRIM_LINE_STRIP,
                                    AMD_PRIM_TRIANGLES,
                                    AMD_PRIM_TRIANGLE_STRIP,
                                    AMD_PRIM_TRIANGLE_FAN,
                                    AMD_PRIM_LINES_ADJACENCY,
                                    AMD_PRIM_LINE_STRIP_ADJACENCY,
                                    AMD_PRIM_TRIANGLES_ADJACENCY,
                                    AMD_PRIM_TRIANGLE_STRIP_ADJACENCY,
                                    AMD_PRIM_PATCHES};
    out = amd_set_indexed(out, VGT_PRIMITIVE_TYPE, PRIMITIVE_TYPE_INDEX,
                          pipeline->has_mesh_shader ? AMD_PRIM_POINTS : types[assembly->topology]);
    out = amd_set(out, GE_MULTI_PRIM_IB_RESET_EN,
                  AMD_SET(GE_MULTI_PRIM_IB_RESET_EN, RESET_EN, assembly->primitive_restart));
    return amd_set(out, VGT_GS_OUT_PRIM_TYPE, output_of(pipeline, assembly->topology));
}

/* Triangles are clipped only where they leave the rasteriser's range; wide points and lines are never dropped early. */
static uint32_t *put_guard_band(uint32_t *out, const struct amd_pipeline *pipeline,
                                const struct vk_graphics_state *state)
{
    float bands[2] = {INFINITY, INFINITY};
    for (const VkViewport *viewport = state->viewports.items;
         viewport < state->viewports.items + state->viewports.count; viewport++) {
        const float halves[2] = {viewport->height / 2, viewport->width / 2}, corner[2] = {viewport->y, viewport->x};
        for (unsigned i = 0; i < 2; i++)
            bands[i] = fminf(bands[i], (RASTER_RANGE - fabsf(corner[i] + halves[i])) / fmaxf(fabsf(halves[i]), 0.5f));
    }
    const bool is_polygon = output_of(pipeline, state->assembly.topology) == AMD_OUT_TRIANGLES &&
                            state->raster.polygon_mode == VK_POLYGON_MODE_FILL;
    return amd_set(out, PA_CL_GB_VERT_CLIP_ADJ, float_to_bits(bands[0]), float_to_bits(is_polygon ? 1 : bands[0]),
                   float_to_bits(bands[1]), float_to_bits(is_polygon ? 1 : bands[1]));
}

static uint32_t *put_viewports(uint32_t *out, const struct vk_viewport_state *viewports)
{
    const VkViewport *end = viewports->items + viewports->count;
    out = amd_begin_registers(out, AMD_REG_PA_CL_VPORT_XSCALE, viewports->count * VIEWPORT_REGISTERS);
    for (const VkViewport *viewport = viewports->items; viewport < end; viewport++) {
        const float x = viewport->width / 2, y = viewport->height / 2;
        const float z = (viewport->maxDepth - viewport->minDepth) / (viewports->negative_one_to_one ? 2 : 1);
        const float values[] = {
            x, viewport->x + x, y, viewport->y + y, z, viewport->minDepth + (viewports->negative_one_to_one ? z : 0)};
        out = amd_put_words(out, values, VIEWPORT_REGISTERS);
    }
    return out;
}

/* The hardware clamps every depth, a shader's too. */
static uint32_t *put_depth_ranges(uint32_t *out, const struct vk_graphics_state *state)
{
    const VkViewport whole = {.maxDepth = 1};
    if (state->viewports.count)
        out = amd_begin_registers(out, AMD_REG_PA_SC_VPORT_ZMIN, 2 * state->viewports.count);
    for (uint32_t i = 0; i < state->viewports.count; i++) {
        const VkViewport *range = state->raster.depth_clamp ? &state->viewports.items[i] : &whole;
        *out++ = float_to_bits(fminf(range->minDepth, range->maxDepth));
        *out++ = float_to_bits(fmaxf(range->minDepth, range->maxDepth));
    }
    return out;
}

/* With a guard band, it is the scissor that keeps pixels inside the viewport. */
static uint32_t *put_scissors(uint32_t *out, const struct vk_graphics_state *state)
{
    out = amd_begin_registers(out, AMD_REG_PA_SC_VPORT_SCISSOR_0_TL, 2 * state->viewports.count);
    for (uint32_t i = 0; i < state->viewports.count; i++) {
        const VkViewport *viewport = &state->viewports.items[i];
        const VkRect2D *scissor = &state->scissors.items[i];
        const float top = fminf(viewport->y, viewport->y + viewport->height), bottom = top + fabsf(viewport->height);
        *out++ = amd_corner(MAX(scissor->offset.x, (int64_t)floorf(viewport->x)),
                            MAX(scissor->offset.y, (int64_t)floorf(top))) |
                 AMD_SET(PA_SC_VPORT_SCISSOR_0_TL, WINDOW_OFFSET_DISABLE, 1);
        *out++ = amd_corner(
            MIN((int64_t)scissor->offset.x + scissor->extent.width, (int64_t)ceilf(viewport->x + viewport->width)),
            MIN((int64_t)scissor->offset.y + scissor->extent.height, (int64_t)ceilf(bottom)));
    }
    return out;
}

static bool has_rectangular_lines(const struct vk_raster_state *raster)
{
    return raster->line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT;
}

static uint32_t polygon_mode(VkPolygonMode mode)
{
    static const uint8_t types[] = {AMD_OUT_TRIANGLES, AMD_OUT_LINES, AMD_OUT_POINTS};
    return AMD_SET(PA_SU_SC_MODE_CNTL, POLY_MODE, mode != VK_POLYGON_MODE_FILL) |
           AMD_SET(PA_SU_SC_MODE_CNTL, KEEP_TOGETHER_ENABLE, mode != VK_POLYGON_MODE_FILL) |
           AMD_SET(PA_SU_SC_MODE_CNTL, POLYMODE_FRONT_PTYPE, types[mode]) |
           AMD_SET(PA_SU_SC_MODE_CNTL, POLYMODE_BACK_PTYPE, types[mode]);
}

static uint32_t *put_raster(uint32_t *out, const struct vk_graphics_state *state)
{
    const struct vk_raster_state *raster = &state->raster;
    const bool unclipped = !vk_clips_depth(raster);
    out = amd_set(out, PA_CL_CLIP_CNTL,
                  AMD_SET(PA_CL_CLIP_CNTL, DX_CLIP_SPACE_DEF, !state->viewports.negative_one_to_one) |
                      AMD_SET(PA_CL_CLIP_CNTL, DX_LINEAR_ATTR_CLIP_ENA, 1) |
                      AMD_SET(PA_CL_CLIP_CNTL, DX_RASTERIZATION_KILL, raster->discard) |
                      AMD_SET(PA_CL_CLIP_CNTL, ZCLIP_NEAR_DISABLE, unclipped) |
                      AMD_SET(PA_CL_CLIP_CNTL, ZCLIP_FAR_DISABLE, unclipped),
                  AMD_SET(PA_SU_SC_MODE_CNTL, CULL_FRONT, (raster->cull_mode & VK_CULL_MODE_FRONT_BIT) != 0) |
                      AMD_SET(PA_SU_SC_MODE_CNTL, CULL_BACK, (raster->cull_mode & VK_CULL_MODE_BACK_BIT) != 0) |
                      AMD_SET(PA_SU_SC_MODE_CNTL, FACE, raster->front_face == VK_FRONT_FACE_CLOCKWISE) |
                      polygon_mode(raster->polygon_mode) |
                      AMD_SET(PA_SU_SC_MODE_CNTL, KEEP_TOGETHER_ENABLE, has_rectangular_lines(raster)) |
                      AMD_SET(PA_SU_SC_MODE_CNTL, PROVOKING_VTX_LAST, raster->provoking_vertex) |
                      AMD_SET(PA_SU_SC_MODE_CNTL, POLY_OFFSET_FRONT_ENABLE, raster->depth_bias) |
                      AMD_SET(PA_SU_SC_MODE_CNTL, POLY_OFFSET_BACK_ENABLE, raster->depth_bias));
    return amd_set(out, PA_SU_LINE_CNTL,
                   AMD_SET(PA_SU_LINE_CNTL, WIDTH, fminf(raster->line_width / 2 * RADIUS_UNITS, UINT16_MAX)));
}

static uint32_t *put_depth_bias(uint32_t *out, const struct vk_depth_bias_state *bias)
{
    const uint32_t slope = float_to_bits(bias->slope * SLOPE_UNITS), constant = float_to_bits(bias->constant);
    return amd_set(out, PA_SU_POLY_OFFSET_CLAMP, float_to_bits(bias->clamp), slope, constant, slope, constant);
}

static uint32_t *put_sample_places(uint32_t *out, unsigned samples)
{
    /* The centroid is the first covered sample of a list of 16, nearest first. */
    uint64_t order = 0;
    for (unsigned i = 0; i < 16; i++)
        order |= (uint64_t)(i % samples) << 4 * i;
    out = amd_set(out, PA_SC_CENTROID_PRIORITY, AMD_LOW_HIGH(order));
    out = amd_begin_registers(out, AMD_REG_PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0, 16);
    for (unsigned pixel = 0; pixel < 4; pixel++)
        out = amd_put_words(out, (const uint64_t[]){amd_sample_places(samples), 0}, 4);
    return out;
}

/* A Bresenham line covers whole pixels, and the diamond rule holds only with one sample. */
static unsigned rasterised_samples(const struct amd_pipeline *pipeline, const struct vk_graphics_state *state)
{
    const struct vk_raster_state *raster = &state->raster;
    if (state->multisample.samples <= 1 || raster->line_mode != VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT)
        return MAX(state->multisample.samples, 1);
    const enum amd_output_primitive output = output_of(pipeline, state->assembly.topology);
    const bool has_lines =
        output == AMD_OUT_LINES || (output == AMD_OUT_TRIANGLES && raster->polygon_mode == VK_POLYGON_MODE_LINE);
    return has_lines ? 1 : state->multisample.samples;
}

static uint32_t *put_scan_conversion(uint32_t *out, const struct amd_pipeline *pipeline,
                                     const struct vk_graphics_state *state)
{
    const struct vk_raster_state *raster = &state->raster;
    const unsigned samples = rasterised_samples(pipeline, state), topology = state->assembly.topology;
    const bool is_strip = pipeline->output || topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP ||
                          topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY;
    if (raster->line_stipple)
        out = amd_set(out, PA_SC_LINE_STIPPLE,
                      AMD_SET(PA_SC_LINE_STIPPLE, LINE_PATTERN, raster->stipple_pattern) |
                          AMD_SET(PA_SC_LINE_STIPPLE, REPEAT_COUNT, raster->stipple_factor - 1) |
                          AMD_SET(PA_SC_LINE_STIPPLE, AUTO_RESET_CNTL,
                                  is_strip ? AMD_STIPPLE_RESET_EACH_PACKET : AMD_STIPPLE_RESET_EACH_LINE));
    out = amd_set(out, PA_SC_LINE_CNTL,
                  AMD_SET(PA_SC_LINE_CNTL, PERPENDICULAR_ENDCAP_ENA, has_rectangular_lines(raster)));
    return amd_set(out, PA_SC_MODE_CNTL_0,
                   AMD_SET(PA_SC_MODE_CNTL_0, MSAA_ENABLE, samples > 1) |
                       AMD_SET(PA_SC_MODE_CNTL_0, VPORT_SCISSOR_ENABLE, 1) |
                       AMD_SET(PA_SC_MODE_CNTL_0, LINE_STIPPLE_ENABLE, raster->line_stipple) |
                       AMD_SET(PA_SC_MODE_CNTL_0, ALTERNATE_RBS_PER_TILE, 1));
}

static uint32_t *put_multisample(uint32_t *out, const struct amd_pipeline *pipeline,
                                 const struct vk_graphics_state *state)
{
    const struct vk_multisample_state *multisample = &state->multisample;
    const bool per_sample = pipeline->per_sample;
    static const uint8_t farthest_sample[] = {0, 4, 6, 7};
    const unsigned samples = rasterised_samples(pipeline, state), log2 = log2_floor(samples);
    const uint32_t mask = (multisample->sample_mask & UINT16_MAX) * 0x10001;
    out = put_sample_places(out, samples);
    out = amd_set(out, PA_SC_AA_MASK_X0Y0_X1Y0, mask, mask);
    out = amd_set(out, PA_SC_AA_CONFIG,
                  AMD_SET(PA_SC_AA_CONFIG, MSAA_NUM_SAMPLES, log2) |
                      AMD_SET(PA_SC_AA_CONFIG, MSAA_EXPOSED_SAMPLES, log2) |
                      AMD_SET(PA_SC_AA_CONFIG, MAX_SAMPLE_DIST, farthest_sample[log2]) |
                      AMD_SET(PA_SC_AA_CONFIG, COVERED_CENTROID_IS_CENTER, log2 != 0));
    out = amd_set(
        out, DB_EQAA,
        AMD_SET(DB_EQAA, MAX_ANCHOR_SAMPLES, log2) | AMD_SET(DB_EQAA, PS_ITER_SAMPLES, per_sample ? log2 : 0) |
            AMD_SET(DB_EQAA, MASK_EXPORT_NUM_SAMPLES, log2) | AMD_SET(DB_EQAA, ALPHA_TO_MASK_NUM_SAMPLES, log2) |
            AMD_SET(DB_EQAA, HIGH_QUALITY_INTERSECTIONS, 1) | AMD_SET(DB_EQAA, INCOHERENT_EQAA_READS, 1) |
            AMD_SET(DB_EQAA, INTERPOLATE_COMP_Z, 1) | AMD_SET(DB_EQAA, STATIC_ANCHOR_ASSOCIATIONS, 1));
    out = amd_set(out, DB_ALPHA_TO_MASK,
                  AMD_SET(DB_ALPHA_TO_MASK, ALPHA_TO_MASK_ENABLE, multisample->alpha_to_coverage) |
                      AMD_SET(DB_ALPHA_TO_MASK, OFFSETS, DITHERED_OFFSETS));
    return amd_set(
        out, PA_SC_MODE_CNTL_1,
        AMD_SET(SCAN_MODE, WALK_FENCE_ENABLE, 1) | AMD_SET(SCAN_MODE, WALK_FENCE_SIZE, SUPERTILE_FENCE_SIZE) |
            AMD_SET(SCAN_MODE, WALK_ALIGN8_PRIM_FITS_ST, 1) | AMD_SET(SCAN_MODE, SUPERTILE_WALK_ORDER_ENABLE, 1) |
            AMD_SET(SCAN_MODE, TILE_WALK_ORDER_ENABLE, 1) |
            AMD_SET(SCAN_MODE, MULTI_SHADER_ENGINE_PRIM_DISCARD_ENABLE, 1) |
            AMD_SET(SCAN_MODE, FORCE_EOV_CNTDWN_ENABLE, 1) | AMD_SET(SCAN_MODE, FORCE_EOV_REZ_ENABLE, 1) |
            AMD_SET(SCAN_MODE, PS_ITER_SAMPLE, per_sample && log2));
}

static uint32_t stencil_operations(const struct vk_stencil_ops *face)
{
    static const uint8_t operations[] = {AMD_STENCIL_KEEP,      AMD_STENCIL_ZERO,           AMD_STENCIL_REPLACE,
                                         AMD_STENCIL_ADD_CLAMP, AMD_STENCIL_SUBTRACT_CLAMP, AMD_STENCIL_INVERT,
                                         AMD_STENCIL_ADD_WRAP,  AMD_STENCIL_SUBTRACT_WRAP};
    return AMD_SET(DB_STENCIL_CONTROL, STENCILFAIL, operations[face->fail]) |
           AMD_SET(DB_STENCIL_CONTROL, STENCILZPASS, operations[face->pass]) |
           AMD_SET(DB_STENCIL_CONTROL, STENCILZFAIL, operations[face->depth_fail]);
}

/* Comparisons have Vulkan's numbers. */
static uint32_t *put_depth_stencil(uint32_t *out, const struct vk_depth_stencil_state *state,
                                   const struct vk_attachment_formats *formats)
{
    const bool depth = state->depth_test && formats->depth, stencil = state->stencil_test && formats->stencil;
    out = amd_set(out, DB_DEPTH_CONTROL,
                  AMD_SET(DB_DEPTH_CONTROL, Z_ENABLE, depth) |
                      AMD_SET(DB_DEPTH_CONTROL, Z_WRITE_ENABLE, depth && state->depth_write) |
                      AMD_SET(DB_DEPTH_CONTROL, ZFUNC, state->depth_compare) |
                      AMD_SET(DB_DEPTH_CONTROL, DEPTH_BOUNDS_ENABLE, state->depth_bounds_test && formats->depth) |
                      AMD_SET(DB_DEPTH_CONTROL, STENCIL_ENABLE, stencil) |
                      AMD_SET(DB_DEPTH_CONTROL, BACKFACE_ENABLE, stencil) |
                      AMD_SET(DB_DEPTH_CONTROL, STENCILFUNC, state->stencil[0].compare) |
                      AMD_SET(DB_DEPTH_CONTROL, STENCILFUNC_BF, state->stencil[1].compare));
    return amd_set(out, DB_STENCIL_CONTROL,
                   stencil_operations(&state->stencil[0]) | stencil_operations(&state->stencil[1])
                                                                << AMD_FIELD_LOW(DB_STENCIL_CONTROL, STENCILFAIL_BF));
}

static uint32_t stencil_values(const struct vk_stencil_values_state *values, unsigned face)
{
    return AMD_SET(DB_STENCILREFMASK, STENCILTESTVAL, values->reference[face]) |
           AMD_SET(DB_STENCILREFMASK, STENCILMASK, values->compare_mask[face]) |
           AMD_SET(DB_STENCILREFMASK, STENCILWRITEMASK, values->write_mask[face]) |
           AMD_SET(DB_STENCILREFMASK, STENCILOPVAL, 1);
}

/* The colour half of CB_BLEND_CONTROL. Minimum and maximum would apply their factors. */
static uint32_t blend_equation(VkBlendFactor source, VkBlendFactor destination, VkBlendOp operation)
{
    static const uint8_t factors[] = {AMD_BLEND_ZERO,
                                      AMD_BLEND_ONE,
                                      AMD_BLEND_SOURCE_COLOR,
                                      AMD_BLEND_SOURCE_COLOR + 1,
                                      AMD_BLEND_DESTINATION_COLOR,
                                      AMD_BLEND_DESTINATION_COLOR + 1,
                                      AMD_BLEND_SOURCE_ALPHA,
                                      AMD_BLEND_SOURCE_ALPHA + 1,
                                      AMD_BLEND_DESTINATION_ALPHA,
                                      AMD_BLEND_DESTINATION_ALPHA + 1,
                                      AMD_BLEND_CONSTANT_COLOR,
                                      AMD_BLEND_CONSTANT_COLOR + 1,
                                      AMD_BLEND_CONSTANT_ALPHA,
                                      AMD_BLEND_CONSTANT_ALPHA + 1,
                                      AMD_BLEND_SOURCE_ALPHA_SATURATE,
                                      AMD_BLEND_SECOND_COLOR,
                                      AMD_BLEND_SECOND_COLOR + 1,
                                      AMD_BLEND_SECOND_ALPHA,
                                      AMD_BLEND_SECOND_ALPHA + 1};
    static const uint8_t functions[] = {AMD_BLEND_ADD, AMD_BLEND_SUBTRACT, AMD_BLEND_REVERSE_SUBTRACT, AMD_BLEND_MIN,
                                        AMD_BLEND_MAX};
    const bool has_factors = operation < VK_BLEND_OP_MIN;
    return AMD_SET(CB_BLEND_CONTROL, COLOR_SRCBLEND, has_factors ? factors[source] : AMD_BLEND_ONE) |
           AMD_SET(CB_BLEND_CONTROL, COLOR_DESTBLEND, has_factors ? factors[destination] : AMD_BLEND_ONE) |
           AMD_SET(CB_BLEND_CONTROL, COLOR_COMB_FCN, functions[operation]);
}

/* Vulkan's number is the truth table in the opposite order. ROP3 has it twice, for each value of a pattern. */
static uint32_t rop3_of(VkLogicOp operation)
{
    uint32_t table = 0;
    for_each_bit (row, operation)
        table |= BIT(3 - row);
    return table << 4 | table;
}

static bool takes_logic(const struct vk_attachment_formats *formats, unsigned index)
{
    const struct format_info *format = index < formats->color_count ? format_describe(formats->colors[index]) : NULL;
    return format && (format_is_integer(format) || format->channels[0].type == FORMAT_UNORM ||
                      format->channels[0].type == FORMAT_SNORM);
}

static uint32_t *put_blend(uint32_t *out, const struct vk_blend_state *blend, const struct amd_pipeline *pipeline,
                           const struct vk_attachment_formats *formats)
{
    uint32_t mask = 0;
    out = amd_begin_registers(out, AMD_REG_CB_BLEND_CONTROL, VK_MAX_COLOR_ATTACHMENTS);
    for (unsigned i = 0; i < VK_MAX_COLOR_ATTACHMENTS; i++) {
        const struct vk_blend_equation *equation = &blend->attachments[i].equation;
        if (i < formats->color_count && formats->colors[i])
            mask |= vk_color_write_mask(blend, i) << 4 * i;
        /* The hardware would wait for ever for a second source that the shader does not export. */
        const bool lacks_source = amd_blends_two_sources(&blend->attachments[i]) && !(pipeline->color_mask >> 4 & 1);
        *out++ = blend->logic_op_enable ? AMD_SET(CB_BLEND_CONTROL, DISABLE_ROP3, !takes_logic(formats, i))
                 : !blend->attachments[i].enable || lacks_source
                     ? 0
                     : AMD_SET(CB_BLEND_CONTROL, ENABLE, 1) | AMD_SET(CB_BLEND_CONTROL, SEPARATE_ALPHA_BLEND, 1) |
                           blend_equation(equation->src_color, equation->dst_color, equation->color_op) |
                           blend_equation(equation->src_alpha, equation->dst_alpha, equation->alpha_op)
                               << AMD_FIELD_LOW(CB_BLEND_CONTROL, ALPHA_SRCBLEND);
    }
    mask &= pipeline->color_mask;
    out = amd_set(out, CB_TARGET_MASK, mask);
    return amd_set(
        out, CB_COLOR_CONTROL,
        AMD_SET(CB_COLOR_CONTROL, MODE, mask ? AMD_CB_NORMAL : AMD_CB_DISABLE) |
            AMD_SET(CB_COLOR_CONTROL, ROP3, blend->logic_op_enable ? rop3_of(blend->logic_op) : AMD_ROP3_COPY) |
            AMD_SET(CB_COLOR_CONTROL, DISABLE_DUAL_QUAD, 1));
}

uint32_t *amd_put_state(uint32_t *out, const struct amd_command_buffer *cmd, uint32_t dirty)
{
    const struct vk_graphics_state *state = &cmd->base.base.state;
    const struct amd_pipeline *pipeline = pipeline_of(cmd);
    if (dirty & VK_DIRTY_ASSEMBLY)
        out = put_assembly(out, pipeline, &state->assembly);
    if (dirty & VK_DIRTY_VIEWPORTS && state->viewports.count)
        out = put_viewports(out, &state->viewports);
    if (dirty & (VK_DIRTY_VIEWPORTS | VK_DIRTY_ASSEMBLY | VK_DIRTY_RASTER) && state->viewports.count)
        out = put_guard_band(out, pipeline, state);
    if (dirty & (VK_DIRTY_VIEWPORTS | VK_DIRTY_SCISSORS) && state->viewports.count)
        out = put_scissors(out, state);
    if (dirty & (VK_DIRTY_VIEWPORTS | VK_DIRTY_RASTER))
        out = put_raster(put_depth_ranges(out, state), state);
    if (dirty & (VK_DIRTY_ASSEMBLY | VK_DIRTY_RASTER | VK_DIRTY_MULTISAMPLE))
        out = put_scan_conversion(out, pipeline, state);
    if (dirty & VK_DIRTY_DEPTH_BIAS)
        out = put_depth_bias(out, &state->depth_bias);
    if (dirty & VK_DIRTY_MULTISAMPLE ||
        (state->multisample.samples > 1 && dirty & (VK_DIRTY_ASSEMBLY | VK_DIRTY_RASTER)))
        out = put_multisample(out, pipeline, state);
    if (dirty & (VK_DIRTY_DEPTH_STENCIL | VK_DIRTY_RENDERING))
        out = put_depth_stencil(out, &state->depth_stencil, &cmd->base.base.rendering.formats);
    if (dirty & VK_DIRTY_DEPTH_BOUNDS)
        out = amd_set(out, DB_DEPTH_BOUNDS_MIN, float_to_bits(state->depth_bounds.min),
                      float_to_bits(state->depth_bounds.max));
    if (dirty & VK_DIRTY_STENCIL_VALUES)
        out = amd_set(out, DB_STENCILREFMASK, stencil_values(&state->stencil_values, 0),
                      stencil_values(&state->stencil_values, 1));
    if (dirty & (VK_DIRTY_BLEND | VK_DIRTY_RENDERING))
        out = put_blend(out, &state->blend, pipeline, &cmd->base.base.rendering.formats);
    if (dirty & VK_DIRTY_BLEND_CONSTANTS)
        out = amd_put_words(amd_begin_registers(out, AMD_REG_CB_BLEND_RED, 4), state->blend_constants, 4);
    return out;
}
