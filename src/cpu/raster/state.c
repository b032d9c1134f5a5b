/* Takes the snapshots of state.h while commands are recorded, when the state that they stem from has changed. */
#include "cpu/raster/state.h"

#include <math.h>

#include "cpu/raster/kernels.h"
#include "cpu/raster/raster.h"
#include "vulkan/image.h"

enum {
    STREAM_GROUPS = VK_DIRTY_VERTEX_INPUT | VK_DIRTY_VERTEX_STRIDES | VK_DIRTY_VERTEX_BUFFERS | VK_DIRTY_INDEX_BUFFER |
                    VK_DIRTY_PIPELINE,
    FRAGMENT_KEY_GROUPS =
        VK_DIRTY_MULTISAMPLE | VK_DIRTY_DEPTH_STENCIL | VK_DIRTY_BLEND | VK_DIRTY_PIPELINE | VK_DIRTY_RENDERING,
    STATE_GROUPS = FRAGMENT_KEY_GROUPS | VK_DIRTY_VERTEX_INPUT | VK_DIRTY_ASSEMBLY | VK_DIRTY_VIEWPORTS |
                   VK_DIRTY_SCISSORS | VK_DIRTY_RASTER | VK_DIRTY_DEPTH_BIAS | VK_DIRTY_DEPTH_BOUNDS |
                   VK_DIRTY_STENCIL_VALUES | VK_DIRTY_BLEND_CONSTANTS,
};

static enum raster_shape primitive_shape(const struct cpu_graphics_pipeline *pipeline, VkPrimitiveTopology topology)
{
    if (pipeline->output_corners)
        return pipeline->output_corners;
    switch (topology) {
    case VK_PRIMITIVE_TOPOLOGY_POINT_LIST: return RASTER_SHAPE_POINT;
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST:
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP:
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY:
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY: return RASTER_SHAPE_LINE;
    default: return RASTER_SHAPE_TRIANGLE;
    }
}

/* A parallelogram of a whole width covers what Vulkan allows in the place of Bresenham's lines. */
static void describe_lines(struct raster_state *state, const struct vk_raster_state *raster)
{
    float width = CLAMP(raster->line_width, 1, RASTER_MAX_POINT_SIZE);
    bool smooth = raster->line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT;
    bool bresenham = raster->line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT;
    state->rectangular_lines = smooth || raster->line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT;
    state->covers_whole_pixels = smooth || bresenham;
    state->constants.smooth = smooth;
    if (raster->line_stipple) {
        state->stipple_factor = MAX(raster->stipple_factor, 1);
        state->stipple_pattern = raster->stipple_pattern;
    }
    state->line_radius =
        (int32_t)lrintf((bresenham ? rintf(width) : width + (float)smooth) * (RASTER_SUBPIXELS / 2.0f));
}

/* The pixels whose centres are in the viewport. */
static struct raster_rect viewport_rect(const VkViewport *viewport)
{
    float top = MIN(viewport->y, viewport->y + viewport->height), bottom = top + fabsf(viewport->height);
    return (struct raster_rect){(int32_t)ceilf(viewport->x - 0.5f), (int32_t)ceilf(top - 0.5f),
                                (int32_t)ceilf(viewport->x + viewport->width - 0.5f) - 1,
                                (int32_t)ceilf(bottom - 0.5f) - 1};
}

/* The scissor stands in for the sides of the view volume. As on GPUs, it also keeps wide points and lines inside. */
static struct raster_viewport describe_viewport(const struct vk_graphics_state *source, uint32_t index)
{
    const VkViewport *viewport = &source->viewports.items[index];
    float half_width = viewport->width / 2, half_height = viewport->height / 2;
    float depth = viewport->maxDepth - viewport->minDepth;
    struct raster_viewport result = {
        .scale = {half_width * RASTER_SUBPIXELS, half_height * RASTER_SUBPIXELS, depth},
        .offset = {(viewport->x + half_width - 0.5f) * RASTER_SUBPIXELS,
                   (viewport->y + half_height - 0.5f) * RASTER_SUBPIXELS, viewport->minDepth},
        .depth_range = {0, 1},
        .scissor = raster_intersect(raster_rect_of(source->scissors.items[index]), viewport_rect(viewport)),
    };
    if (source->viewports.negative_one_to_one) {
        result.scale[2] = depth / 2;
        result.offset[2] += depth / 2;
    }
    if (source->raster.depth_clamp) {
        result.depth_range[0] = MIN(viewport->minDepth, viewport->maxDepth);
        result.depth_range[1] = MAX(viewport->minDepth, viewport->maxDepth);
    }
    return result;
}

static void describe_primitives(struct raster_state *state, const struct vk_graphics_state *source)
{
    const struct vk_raster_state *raster = &source->raster;
    state->shape = primitive_shape(state->pipeline, source->assembly.topology);
    bool polygons = state->shape == RASTER_SHAPE_TRIANGLE;
    bool keeps_front = !polygons || !(raster->cull_mode & VK_CULL_MODE_FRONT_BIT);
    bool keeps_back = !polygons || !(raster->cull_mode & VK_CULL_MODE_BACK_BIT);

    if (polygons && raster->polygon_mode != VK_POLYGON_MODE_FILL)
        state->shape = raster->polygon_mode == VK_POLYGON_MODE_LINE ? RASTER_SHAPE_LINE : RASTER_SHAPE_POINT;
    if (state->shape == RASTER_SHAPE_LINE)
        describe_lines(state, raster);

    state->assembly = source->assembly;
    state->stream = raster->stream;
    state->last_provokes = raster->provoking_vertex == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
    state->clips_depth = vk_clips_depth(raster);
    state->negative_one_to_one = source->viewports.negative_one_to_one;
    state->front_is_clockwise = raster->front_face == VK_FRONT_FACE_CLOCKWISE;
    state->keeps_clockwise = state->front_is_clockwise ? keeps_front : keeps_back;
    state->keeps_counterclockwise = state->front_is_clockwise ? keeps_back : keeps_front;
    state->has_depth_bias = polygons && raster->depth_bias;
    state->depth_bias = source->depth_bias;

    for (uint32_t i = 0; i < state->viewport_count; i++)
        state->viewports[i] = describe_viewport(source, i);
}

static bool writes_stencil(const struct raster_fragment_key *key, const struct vk_stencil_values_state *values)
{
    for (unsigned face = 0; face < 2; face++) {
        const struct vk_stencil_ops *ops = &key->stencil[face];
        if (values->write_mask[face] && (ops->fail || ops->pass || ops->depth_fail))
            return true;
    }
    return false;
}

static void describe_attachments(struct raster_state *state, const struct vk_graphics_state *source)
{
    const struct raster_fragment_key *key = &state->fragment->key.fragment;
    unsigned colors = 0;
    for (unsigned i = 0; i < VK_MAX_COLOR_ATTACHMENTS; i++)
        colors |= key->colors[i].format ? BIT(i) : 0;
    state->attachments = colors | (key->depth_format ? BIT(RASTER_DEPTH) : 0) | key->stencil_test << RASTER_STENCIL;
    state->written_attachments =
        colors | key->depth_write << RASTER_DEPTH | writes_stencil(key, &source->stencil_values) << RASTER_STENCIL;
}

static void describe_fragments(struct raster_state *state, const struct vk_graphics_state *source, VkFormat depth)
{
    state->samples = state->fragment->key.fragment.samples;
    for_each_bit (sample, source->multisample.sample_mask & bit_mask(state->samples))
        state->quad_mask |= 0xfu << 4 * sample;
    state->drops_samples = state->quad_mask != bit_mask(4 * state->samples) || state->stipple_factor;

    if (depth) {
        const struct format_channel *channel = &format_describe(depth)->channels[0];
        state->depth_unit = channel->type == FORMAT_UNORM ? 1.0f / (float)bit_mask(channel->bits) : 0;
    }

    struct raster_constants *constants = &state->constants;
    memcpy(constants->blend, source->blend_constants, sizeof constants->blend);
    constants->depth_bounds[0] = source->depth_bounds.min;
    constants->depth_bounds[1] = source->depth_bounds.max;
    for (unsigned face = 0; face < 2; face++) {
        constants->stencil_compare_mask[face] = source->stencil_values.compare_mask[face];
        constants->stencil_write_mask[face] = source->stencil_values.write_mask[face];
        constants->stencil_reference[face] = source->stencil_values.reference[face];
    }
}

static int8_t depth_direction(VkCompareOp compare)
{
    if (compare == VK_COMPARE_OP_LESS || compare == VK_COMPARE_OP_LESS_OR_EQUAL)
        return 1;
    return compare == VK_COMPARE_OP_GREATER || compare == VK_COMPARE_OP_GREATER_OR_EQUAL ? -1 : 0;
}

static bool replaces_colors(const struct raster_fragment_key *key)
{
    for (const struct raster_color_key *color = key->colors; color != key->colors + VK_MAX_COLOR_ATTACHMENTS; color++) {
        if (color->format &&
            (color->blend.enable || bit_count(color->blend.write_mask) < format_describe(color->format)->channel_count))
            return false;
    }
    return !key->logic_op_mask;
}

static void describe_occlusion(struct raster_state *state)
{
    const struct raster_fragment_key *key = &state->fragment->key.fragment;
    const struct ir_shader *shader = state->pipeline->fragment_shader;
    enum raster_test_order order = raster_order_tests(state->pipeline, key);
    state->depth_direction = depth_direction(key->depth_compare);
    state->hides = state->depth_direction && order != RASTER_TESTS_LATE && !key->stencil_test;
    state->fills_depth = state->hides && order == RASTER_TESTS_EARLY && key->depth_write && !key->depth_bounds_test &&
                         !state->drops_samples;

    bool replaces = shader && order == RASTER_TESTS_EARLY && !shader->info.fragment.early_tests && replaces_colors(key);
    state->is_opaque = replaces && state->fills_depth;
    state->overwrites = replaces && !key->depth_format && !key->stencil_test;
}

static struct raster_variant *find_vertex_variant(const struct vk_command_buffer *cmd,
                                                  struct cpu_graphics_pipeline *pipeline)
{
    if (pipeline->static_vertex)
        return pipeline->static_vertex;
    struct raster_key key;
    raster_vertex_key_init(&key, pipeline, &cmd->state);
    return raster_get_variant(pipeline, &key);
}

static struct raster_variant *find_fragment_variant(const struct vk_command_buffer *cmd,
                                                    struct cpu_graphics_pipeline *pipeline,
                                                    const struct raster_state *last)
{
    /* The line mode is in a group that is often dynamic, so it has a check of its own. */
    bool smooth = cmd->state.raster.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT;
    if (last && last->fragment && !(cmd->graphics.dirty & FRAGMENT_KEY_GROUPS) &&
        last->fragment->key.fragment.smooth_lines >= smooth)
        return last->fragment;
    if (pipeline->static_fragment && pipeline->static_fragment->key.fragment.smooth_lines >= smooth &&
        !memcmp(&pipeline->base.formats, &cmd->rendering.formats, sizeof(struct vk_attachment_formats)))
        return pipeline->static_fragment;
    struct raster_key key;
    raster_fragment_key_init(&key, pipeline, &cmd->state, &cmd->rendering.formats);
    return raster_get_variant(pipeline, &key);
}

static const struct raster_state *record_state(struct vk_command_buffer *cmd, const struct raster_state *last)
{
    struct cpu_graphics_pipeline *pipeline = (struct cpu_graphics_pipeline *)cmd->graphics.pipeline;
    const struct vk_graphics_state *source = &cmd->state;
    uint32_t viewport_count = source->raster.discard ? 0 : source->viewports.count;
    struct raster_state *state = cpu_cmd_alloc(cmd, sizeof *state + viewport_count * sizeof *state->viewports);
    if (!state)
        return NULL;

    *state = (struct raster_state){
        .pipeline = pipeline,
        .kernels = pipeline->width == CPU_MAX_WIDTH ? &raster_kernels_16 : &raster_kernels_8,
        .vertex = pipeline->vertex_shader ? find_vertex_variant(cmd, pipeline) : NULL,
        .fragment = viewport_count ? find_fragment_variant(cmd, pipeline, last) : NULL,
        .viewport_count = viewport_count,
    };
    if ((pipeline->vertex_shader && !state->vertex) || (viewport_count && !state->fragment)) {
        vk_command_buffer_fail(cmd, VK_ERROR_OUT_OF_HOST_MEMORY);
        return NULL;
    }
    describe_primitives(state, source);
    if (state->fragment) {
        describe_attachments(state, source);
        describe_fragments(state, source, cmd->rendering.formats.depth);
        describe_occlusion(state);
    }
    return state;
}

static struct raster_stream describe_stream(const struct vk_command_buffer *cmd, unsigned location)
{
    static const uint8_t nothing[RASTER_RECORD_ALIGNMENT];
    const struct vk_vertex_input_state *input = &cmd->state.vertex_input;
    const struct vk_vertex_attribute *attribute = &input->attributes[location];
    if (!(input->attribute_mask & BIT(location)))
        return (struct raster_stream){.address = nothing};

    struct vk_range buffer = cmd->vertex_buffers[attribute->binding];
    uint64_t size = MIN(buffer.size, UINT32_MAX);
    uint64_t first_end = attribute->offset + format_describe(attribute->format)->block_size;
    if (size < first_end)
        return (struct raster_stream){.address = nothing};

    uint32_t stride = cmd->state.vertex_strides[attribute->binding];
    return (struct raster_stream){
        .address = (const uint8_t *)(uintptr_t)buffer.address + attribute->offset,
        .stride = stride,
        .count = stride ? (uint32_t)(size - first_end) / stride + 1 : UINT32_MAX,
        .divisor = input->divisors[attribute->binding],
        .instanced = input->instanced_mask & BIT(attribute->binding),
    };
}

static const struct raster_streams *record_streams(struct vk_command_buffer *cmd, uint32_t attribute_mask)
{
    struct raster_streams *streams =
        cpu_cmd_alloc(cmd, sizeof *streams + bit_count(attribute_mask) * sizeof *streams->items);
    if (!streams)
        return NULL;
    *streams = (struct raster_streams){.indices = cmd->index_buffer, .index_size = cmd->index_size};
    for_each_bit (location, attribute_mask)
        streams->items[streams->count++] = describe_stream(cmd, location);
    return streams;
}

/* Tiles shade the triangles of several draws together as long as this stays the same. */
static bool changes_fragment_bindings(const struct cpu_graphics_pipeline *pipeline, uint32_t dirty)
{
    const struct ir_shader *shader = pipeline->fragment_shader;
    uint32_t groups = VK_DIRTY_PIPELINE;
    if (shader && shader->info.descriptor_sets)
        groups |= VK_DIRTY_SETS | VK_DIRTY_DYNAMIC_BUFFERS;
    if (pipeline->fragment_traits.reads_push_constants)
        groups |= VK_DIRTY_PUSH_CONSTANTS;
    return dirty & groups;
}

void *raster_record_draw(struct vk_command_buffer *cmd, cpu_command_function *execute, size_t size)
{
    struct raster_recording *recording = &((struct cpu_command_buffer *)cmd)->raster;
    const struct cpu_graphics_pipeline *pipeline = (const struct cpu_graphics_pipeline *)cmd->graphics.pipeline;
    uint32_t dirty = cmd->graphics.dirty;

    const struct cpu_bindings *bindings = cpu_cmd_bindings(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS);
    if (changes_fragment_bindings(pipeline, dirty))
        recording->fragment_bindings = bindings;
    if (dirty & STATE_GROUPS)
        recording->state = record_state(cmd, recording->state);
    if (dirty & STREAM_GROUPS)
        recording->streams = record_streams(cmd, pipeline->attribute_mask);
    cmd->graphics.dirty = 0;
    if (UNLIKELY(cmd->result != VK_SUCCESS))
        return NULL;

    struct raster_draw *draw = cpu_cmd_add(cmd, "draw", execute, size);
    if (LIKELY(draw)) {
        draw->state = recording->state;
        draw->bindings = bindings;
        draw->fragment_bindings = recording->fragment_bindings;
    }
    return draw;
}

const struct cpu_graphics_pipeline *raster_draw_pipeline(const struct raster_draw *draw)
{
    return draw->state->pipeline;
}
