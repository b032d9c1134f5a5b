/* The fixed stages from primitive assembly to blending. */
#include <math.h>

#include "intel/vulkan/errata.h"

enum { LINE_WIDTH_ONE = 128, OPENGL_RULES = 0, DIRECT3D_RULES = 1, CLAMP_TO_FORMAT = 2 };
enum { FORCE_ON = 2, STIPPLE_ONE = 1 << 16 };
enum { GUARD_BAND = 16384, LINEAR_BARYCENTRICS = 0x38, LINE_SUBPIXEL_BITS = 4 };

/* Returns memory for `dwords`, and its offset from the dynamic base. */
static uint32_t *new_state(struct intel_command_buffer *cmd, unsigned dwords, uint32_t *offset)
{
    uint64_t address = INTEL_HEAP_BASE;
    uint32_t *state = backend_cmd_alloc(&cmd->base.base, dwords * 4, VK_MEMORY_FOR_DESCRIPTORS, &address);
    *offset = address - INTEL_HEAP_BASE;
    return state ? state : cmd->discarded;
}

/* The two lists have one order, but the hardware's has quads after the fans. */
static unsigned topology_of(const struct vk_assembly_state *assembly)
{
    if (assembly->topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST)
        return INTEL_TOPOLOGY_PATCHES + assembly->patch_control_points - 1;
    if (assembly->topology >= VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY)
        return INTEL_TOPOLOGY_ADJACENT_LINES + assembly->topology - VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY;
    return INTEL_TOPOLOGY_POINTS + assembly->topology;
}

/* Without multisampled rasterisation, the hardware draws Bresenham's lines. */
static bool draws_thin_lines(const struct vk_graphics_state *state, unsigned corners)
{
    VkLineRasterizationModeEXT mode = state->raster.line_mode;
    bool is_line = corners == 3 ? state->raster.polygon_mode == VK_POLYGON_MODE_LINE : corners == 2;
    return is_line &&
           (mode == VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT ? state->multisample.samples <= 1
                                                           : mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT);
}

/* Without a write to any attachment the hardware would skip a shader that kills, which a query can tell. */
static void emit_windower(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    const struct intel_interface *fragment = &pipeline->fragment.shader.interface;
    const struct vk_raster_state *raster = &cmd->base.base.state.raster;
    INTEL_EMIT(cmd, windower, .barycentrics = fragment->barycentrics, .stipple = raster->line_stipple,
               .position_at = fragment->per_sample ? INTEL_POSITION_SAMPLE : INTEL_POSITION_PIXEL,
               .force_dispatch = fragment->writes_memory || intel_kills(cmd, pipeline) ? FORCE_ON : 0,
               .statistics = intel_counts(cmd),
               .early_tests = fragment->tests_early     ? INTEL_EARLY_TESTS_ALWAYS
                              : fragment->writes_memory ? INTEL_EARLY_TESTS_NEVER
                                                        : INTEL_EARLY_TESTS_IF_SAFE);
    unsigned factor = MAX(raster->stipple_factor, 1);
    if (raster->line_stipple)
        INTEL_EMIT(cmd, line_stipple, .pattern = raster->stipple_pattern, .factor = factor,
                   .inverse_factor = DIV_ROUND_UP(STIPPLE_ONE, factor));
}

static void emit_rasterization(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    static const uint8_t culls[] = {INTEL_CULL_NONE, INTEL_CULL_FRONT, INTEL_CULL_BACK, INTEL_CULL_BOTH};
    const struct vk_graphics_state *state = &cmd->base.base.state;
    const struct vk_raster_state *raster = &state->raster;
    const struct intel_interface *vertex = pipeline->last;
    unsigned corners = vertex->corners ? vertex->corners : intel_corners_of(state->assembly.topology);
    bool thin_lines = draws_thin_lines(state, corners);
    unsigned last = raster->provoking_vertex == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
    if (!pipeline->mesh.shader.threads)
        INTEL_EMIT(cmd, topology, .topology = topology_of(&state->assembly));
    intel_emit_stream_output(cmd, pipeline);
    INTEL_EMIT(cmd, clip, .statistics = intel_counts(cmd), .early_cull = true, .provoking = 2 * last,
               .line_provoking = last, .fan_provoking = 1 + last,
               .linear_barycentrics = pipeline->fragment.shader.interface.barycentrics & LINEAR_BARYCENTRICS,
               .guard_band = true, .viewport_test = corners == 3 && raster->polygon_mode == VK_POLYGON_MODE_FILL,
               .zero_to_one = !state->viewports.negative_one_to_one, .enable = true,
               .force_layer_zero = !vertex->writes_layer,
               .last_viewport = vertex->writes_viewport ? MAX(state->viewports.count, 1) - 1 : 0,
               .clip_distances = intel_clip_mask(vertex), .cull_distances = intel_cull_mask(vertex),
               .max_point = INTEL_MAX_POINT_UNITS, .min_point = 1);
    INTEL_EMIT(cmd, setup, .statistics = intel_counts(cmd), .transform = true, .release_block = pipeline->release_block,
               .line_width = lrintf(CLAMP(raster->line_width, 1, INTEL_MAX_LINE_WIDTH) * LINE_WIDTH_ONE),
               .point_width = INTEL_POINT_UNITS, .fixed_point_width = !vertex->writes_point_size,
               .true_line_distance = true, .provoking = 2 * last, .line_provoking = last, .fan_provoking = 1 + last);
    INTEL_EMIT(cmd, raster, .clip_near = vk_clips_depth(raster), .clip_far = vk_clips_depth(raster), .scissor = true,
               .multisample = !thin_lines, .cull = culls[raster->cull_mode],
               .counter_clockwise = raster->front_face == VK_FRONT_FACE_COUNTER_CLOCKWISE,
               .api = thin_lines ? OPENGL_RULES : DIRECT3D_RULES, .front_fill = raster->polygon_mode,
               .back_fill = raster->polygon_mode, .bias_points = raster->depth_bias, .bias_lines = raster->depth_bias,
               .bias_solid = raster->depth_bias, .bias = state->depth_bias.constant,
               .bias_slope = state->depth_bias.slope, .bias_clamp = state->depth_bias.clamp);
    emit_windower(cmd, pipeline);
    INTEL_EMIT(cmd, multisample, .log_samples = log2_floor(state->multisample.samples | 1));
    INTEL_EMIT(cmd, sample_mask, .mask = state->multisample.sample_mask & UINT16_MAX);
}

static struct intel_viewport describe_viewport(const VkViewport *from, bool from_minus_one)
{
    float depth = (from->maxDepth - from->minDepth) / (from_minus_one ? 2 : 1);
    float band_x = GUARD_BAND / fmaxf(from->width / 2, 1), band_y = GUARD_BAND / fmaxf(fabsf(from->height / 2), 1);
    return (struct intel_viewport){
        .scale_x = from->width / 2,
        .scale_y = from->height / 2,
        .scale_z = depth,
        .offset_x = from->x + from->width / 2,
        .offset_y = from->y + from->height / 2,
        .offset_z = from->minDepth + (from_minus_one ? depth : 0),
        .band_left = -band_x,
        .band_right = band_x,
        .band_top = -band_y,
        .band_bottom = band_y,
        .min_x = from->x,
        .max_x = from->x + from->width - 1,
        .min_y = fminf(from->y, from->y + from->height),
        .max_y = fmaxf(from->y, from->y + from->height) - 1,
    };
}

static bool clamps_to_unit(const struct vk_graphics_state *state)
{
    for (uint32_t i = 0; i < state->viewports.count && state->raster.depth_clamp; i++)
        if (state->viewports.items[i].minDepth != 0 || state->viewports.items[i].maxDepth != 1)
            return false;
    return true;
}

/* The hardware always clamps depth to a range. Moving these is slow, so the usual ones have a place of their own. */
static void emit_depth_ranges(struct intel_command_buffer *cmd, const struct vk_graphics_state *state)
{
    const bool is_unit = clamps_to_unit(state);
    uint32_t offset = offsetof(struct intel_heap_header, unit_depths);
    cmd->clamps_depth = state->raster.depth_clamp;
    if (is_unit && cmd->has_unit_depths)
        return;
    cmd->has_unit_depths = is_unit;
    uint32_t *ranges = is_unit ? NULL : new_state(cmd, state->viewports.count * INTEL_DWORDS_depth_range, &offset);
    for (size_t i = 0; ranges && i < state->viewports.count; i++) {
        const VkViewport *from = &state->viewports.items[i];
        struct intel_depth_range range = {fminf(from->minDepth, from->maxDepth), fmaxf(from->minDepth, from->maxDepth)};
        intel_pack_depth_range(ranges + i * INTEL_DWORDS_depth_range, &range);
    }
    intel_before_depth_ranges(cmd);
    INTEL_EMIT(cmd, depth_ranges, .offset = offset);
}

static void emit_viewports(struct intel_command_buffer *cmd, const struct vk_viewport_state *state)
{
    uint32_t count = MAX(state->count, 1), offset, *dwords = new_state(cmd, count * INTEL_DWORDS_viewport, &offset);
    for (size_t i = 0; i < count; i++) {
        struct intel_viewport viewport = describe_viewport(&state->items[i], state->negative_one_to_one);
        intel_pack_viewport(dwords + i * INTEL_DWORDS_viewport, &viewport);
    }
    INTEL_EMIT(cmd, viewports, .offset = offset);
}

/* The limits are inclusive, so an empty one has them crossed. */
static void pack_scissor(uint32_t *dwords, const VkRect2D *rect)
{
    struct intel_scissor scissor = {.min_x = 1, .min_y = 1};
    if (rect->extent.width && rect->extent.height)
        scissor = (struct intel_scissor){MIN(rect->offset.x, UINT16_MAX), MIN(rect->offset.y, UINT16_MAX),
                                         MIN(rect->offset.x + rect->extent.width - 1, UINT16_MAX),
                                         MIN(rect->offset.y + rect->extent.height - 1, UINT16_MAX)};
    intel_pack_scissor(dwords, &scissor);
}

static void emit_scissors(struct intel_command_buffer *cmd, const struct vk_scissor_state *state)
{
    uint32_t count = MAX(state->count, 1), offset, *dwords = new_state(cmd, count * INTEL_DWORDS_scissor, &offset);
    for (size_t i = 0; i < count; i++)
        pack_scissor(dwords + i * INTEL_DWORDS_scissor, &state->items[i]);
    INTEL_EMIT(cmd, scissors, .offset = offset);
}

/* The hardware's list begins with "always", and is otherwise Vulkan's. */
static unsigned comparison(VkCompareOp operation)
{
    return (operation + 1) % 8;
}

static void emit_depth_stencil(struct intel_command_buffer *cmd)
{
    static const uint8_t operations[] = {0, 1, 2, 3, 4, [VK_STENCIL_OP_INVERT] = 7, 5, 6};
    const struct vk_graphics_state *state = &cmd->base.base.state;
    const struct vk_depth_stencil_state *tests = &state->depth_stencil;
    const struct vk_stencil_ops *front = &tests->stencil[0], *back = &tests->stencil[1];
    const struct vk_stencil_values_state *values = &state->stencil_values;
    const struct vk_attachment_formats *formats = &cmd->base.base.rendering.formats;
    bool depth = tests->depth_test && formats->depth, stencil = tests->stencil_test && formats->stencil;
    INTEL_EMIT(cmd, depth_stencil, .write_depth = depth && tests->depth_write, .test_depth = depth,
               .write_stencil = stencil && (values->write_mask[0] | values->write_mask[1]), .test_stencil = stencil,
               .two_sided = true, .depth_function = comparison(tests->depth_compare),
               .function = comparison(front->compare), .pass = operations[front->pass],
               .depth_fail = operations[front->depth_fail], .fail = operations[front->fail],
               .back_function = comparison(back->compare), .back_pass = operations[back->pass],
               .back_depth_fail = operations[back->depth_fail], .back_fail = operations[back->fail],
               .write_mask = values->write_mask[0], .test_mask = values->compare_mask[0],
               .reference = values->reference[0], .back_write_mask = values->write_mask[1],
               .back_test_mask = values->compare_mask[1], .back_reference = values->reference[1]);
    intel_after_depth_writes(cmd, (depth && tests->depth_write) ||
                                      (stencil && (values->write_mask[0] | values->write_mask[1])));
    INTEL_EMIT(cmd, depth_bounds, .enable = tests->depth_bounds_test && formats->depth, .min = state->depth_bounds.min,
               .max = state->depth_bounds.max);
}

/* The hardware applies the factors even to a minimum or maximum. */
static unsigned blend_factor(VkBlendFactor factor, VkBlendOp operation)
{
    static const uint8_t factors[] = {17, 1, 2, 18, 5, 21, 3, 19, 4, 20, 7, 23, 8, 24, 6, 9, 25, 10, 26};
    return factors[operation >= VK_BLEND_OP_MIN ? VK_BLEND_FACTOR_ONE : factor];
}

static bool uses_second_color(const struct vk_blend_equation *equation)
{
    return MAX(MAX(equation->src_color, equation->dst_color), MAX(equation->src_alpha, equation->dst_alpha)) >=
           VK_BLEND_FACTOR_SRC1_COLOR;
}

/* A factor of a second colour that the shader does not send would hang the GPU. */
static struct intel_blend describe_blend(const struct vk_blend_attachment *attachment, VkColorComponentFlags written,
                                         bool has_second)
{
    const struct vk_blend_equation *equation = &attachment->equation;
    return (struct intel_blend){
        .keep_r = !(written & VK_COLOR_COMPONENT_R_BIT),
        .keep_g = !(written & VK_COLOR_COMPONENT_G_BIT),
        .keep_b = !(written & VK_COLOR_COMPONENT_B_BIT),
        .keep_a = !(written & VK_COLOR_COMPONENT_A_BIT),
        .enable = attachment->enable && written && (has_second || !uses_second_color(equation)),
        .function = equation->color_op,
        .source = blend_factor(equation->src_color, equation->color_op),
        .destination = blend_factor(equation->dst_color, equation->color_op),
        .alpha_function = equation->alpha_op,
        .source_alpha = blend_factor(equation->src_alpha, equation->alpha_op),
        .destination_alpha = blend_factor(equation->dst_alpha, equation->alpha_op),
        .clamp_after = true,
        .clamp_before = true,
        .clamp_range = CLAMP_TO_FORMAT,
    };
}

/* Vulkan's operation is its table of results, read from the other end. Floats and sRGB pass unchanged. */
static void apply_logic(struct intel_blend *blend, VkLogicOp operation, const struct format_info *format)
{
    blend->enable = false;
    blend->logic = format &&
                   (format_is_integer(format) || format->channels[0].type == FORMAT_UNORM ||
                    format->channels[0].type == FORMAT_SNORM) &&
                   !format_is_srgb(format);
    for_each_bit (bit, operation)
        blend->logic_function |= 8u >> bit;
}

static void emit_blend(struct intel_command_buffer *cmd, const struct intel_interface *fragment)
{
    const struct vk_graphics_state *state = &cmd->base.base.state;
    unsigned count = MAX(log2_ceil(fragment->colors + 1), 1), any_written = 0;
    uint32_t offset, *dwords = new_state(cmd, INTEL_DWORDS_blend_header + count * INTEL_DWORDS_blend, &offset);
    intel_pack_blend_header(dwords,
                            &(struct intel_blend_header){.separate_alpha = true,
                                                         .alpha_to_one = state->multisample.alpha_to_one,
                                                         .alpha_to_coverage = state->multisample.alpha_to_coverage});
    struct intel_blend blend = {0};
    for (unsigned i = count; i-- > 0;) {
        VkColorComponentFlags written = fragment->colors & BIT(i) ? vk_color_write_mask(&state->blend, i) : 0;
        blend = describe_blend(&state->blend.attachments[i], written, fragment->two_sources);
        if (state->blend.logic_op_enable && written)
            apply_logic(&blend, state->blend.logic_op, format_describe(cmd->base.base.rendering.formats.colors[i]));
        intel_pack_blend(dwords + INTEL_DWORDS_blend_header + i * INTEL_DWORDS_blend, &blend);
        any_written |= written;
    }
    INTEL_EMIT(cmd, blend_pointer, .valid = true, .offset = offset);
    /* The pixel stage has its own copy of the first attachment's state. */
    INTEL_EMIT(cmd, pixel_blend, .separate_alpha = true, .destination = blend.destination, .source = blend.source,
               .destination_alpha = blend.destination_alpha, .source_alpha = blend.source_alpha, .blend = blend.enable,
               .writes_target = any_written, .alpha_to_coverage = state->multisample.alpha_to_coverage);
}

void intel_emit_fixed_state(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline, uint32_t dirty)
{
    const struct vk_graphics_state *state = &cmd->base.base.state;
    if (dirty & (VK_DIRTY_PIPELINE | VK_DIRTY_ASSEMBLY | VK_DIRTY_RASTER | VK_DIRTY_DEPTH_BIAS | VK_DIRTY_MULTISAMPLE |
                 VK_DIRTY_VIEWPORTS))
        emit_rasterization(cmd, pipeline);
    if (dirty & VK_DIRTY_VIEWPORTS || cmd->clamps_depth != state->raster.depth_clamp)
        emit_depth_ranges(cmd, state);
    if (dirty & VK_DIRTY_VIEWPORTS)
        emit_viewports(cmd, &state->viewports);
    if (dirty & VK_DIRTY_SCISSORS)
        emit_scissors(cmd, &state->scissors);
    if (dirty & (VK_DIRTY_RENDERING | VK_DIRTY_DEPTH_STENCIL | VK_DIRTY_DEPTH_BOUNDS | VK_DIRTY_STENCIL_VALUES))
        emit_depth_stencil(cmd);
    const struct intel_interface *fragment = &pipeline->fragment.shader.interface;
    const uint16_t outputs = fragment->colors | fragment->two_sources << VK_MAX_COLOR_ATTACHMENTS;
    if (dirty & (VK_DIRTY_RENDERING | VK_DIRTY_BLEND | VK_DIRTY_MULTISAMPLE) || outputs != cmd->blended_outputs)
        emit_blend(cmd, fragment);
    cmd->blended_outputs = outputs;
    if (dirty & VK_DIRTY_BLEND_CONSTANTS) {
        const float *color = state->blend_constants;
        uint32_t offset;
        intel_pack_blend_constants(new_state(cmd, INTEL_DWORDS_blend_constants, &offset),
                                   &(struct intel_blend_constants){color[0], color[1], color[2], color[3]});
        INTEL_EMIT(cmd, blend_constants_pointer, .valid = true, .offset = offset);
    }
}

static void describe_dynamic_state(struct vk_device_extensions *extensions, struct vk_features *features)
{
    extensions->EXT_vertex_input_dynamic_state = features->vertexInputDynamicState = true;
    extensions->EXT_color_write_enable = features->colorWriteEnable = true;
    extensions->EXT_extended_dynamic_state3 = features->extendedDynamicState2LogicOp = true;
    features->extendedDynamicState3DepthClampEnable = features->extendedDynamicState3DepthClipEnable = true;
    features->extendedDynamicState3DepthClipNegativeOneToOne = features->extendedDynamicState3PolygonMode = true;
    features->extendedDynamicState3ProvokingVertexMode = features->extendedDynamicState3LineRasterizationMode = true;
    features->extendedDynamicState3SampleMask = features->extendedDynamicState3AlphaToOneEnable = true;
    features->extendedDynamicState3LogicOpEnable = features->extendedDynamicState3ColorWriteMask = true;
    features->extendedDynamicState3ColorBlendEnable = features->extendedDynamicState3ColorBlendEquation = true;
}

void intel_describe_fixed_state(struct vk_physical_device *physical)
{
    struct vk_device_extensions *extensions = &physical->extensions;
    struct vk_features *features = &physical->features;
    describe_dynamic_state(extensions, features);
    extensions->EXT_depth_clip_control = features->depthClipControl = true;
    extensions->EXT_depth_clip_enable = features->depthClipEnable = true;
    extensions->EXT_index_type_uint8 = features->indexTypeUint8 = true;
    extensions->EXT_line_rasterization = features->rectangularLines = features->bresenhamLines = true;
    features->stippledBresenhamLines = features->extendedDynamicState3LineStippleEnable = true;
    extensions->EXT_primitive_topology_list_restart = features->primitiveTopologyListRestart = true;
    extensions->EXT_provoking_vertex = features->provokingVertexLast = true;
    extensions->EXT_vertex_attribute_divisor = true;
    features->vertexAttributeInstanceRateDivisor = features->vertexAttributeInstanceRateZeroDivisor = true;
    extensions->EXT_multi_draw = features->multiDraw = true;
    features->variableMultisampleRate = true;

    physical->properties.lineSubPixelPrecisionBits = LINE_SUBPIXEL_BITS;
    physical->properties.maxMultiDrawCount = physical->properties.maxVertexAttribDivisor = UINT32_MAX;
    physical->properties.provokingVertexModePerPipeline = true;
}
