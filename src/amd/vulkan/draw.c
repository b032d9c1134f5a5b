/* Draws, and the state that they send first. */
#include "amd/hw/formats.h"
#include "amd/vulkan/graphics.h"
#include "amd/vulkan/user_data.h"

enum { INDEX_TYPE_INDEX = 2 };
enum { BINDING_DIRT = VK_DIRTY_SETS | VK_DIRTY_DYNAMIC_BUFFERS | VK_DIRTY_PUSH_CONSTANTS };

static const struct amd_pipeline *pipeline_of(const struct vk_command_buffer *cmd)
{
    return AMD_OBJECT(amd_pipeline, cmd->graphics.pipeline);
}

void amd_list_fetches(struct amd_fetch *fetches, const struct vk_vertex_input_state *input, uint32_t attributes)
{
    for_each_bit (location, attributes) {
        const struct vk_vertex_attribute *attribute = &input->attributes[location];
        const struct format_info *format =
            input->attribute_mask & BIT(location) ? format_describe(attribute->format) : NULL;
        const struct amd_texel_format *texel = amd_texel_format(attribute->format);
        *fetches++ = format ? (struct amd_fetch){texel->number, texel->selects, attribute->offset, attribute->binding,
                                                 format->block_size}
                            : (struct amd_fetch){0};
    }
}

/* A vertex is in bounds if all of the attribute is. Without a stride the bound is in bytes. */
static void write_attribute(uint32_t *descriptor, const struct vk_command_buffer *cmd, struct amd_fetch fetch)
{
    const struct vk_range *buffer = &cmd->vertex_buffers[fetch.binding];
    const uint32_t stride = cmd->state.vertex_strides[fetch.binding], end = fetch.offset + fetch.size;
    const uint64_t records = !fetch.size || buffer->size < end ? 0
                             : stride                          ? (buffer->size - end) / stride + 1
                                                               : fetch.size;
    amd_pack_buffer_descriptor(descriptor, buffer->address + fetch.offset, stride, MIN(records, UINT32_MAX),
                               fetch.format, fetch.selects);
}

/* No instance reaches the largest divisor, so that stands for zero. */
static uint32_t divisor_of(const struct vk_vertex_input_state *input, unsigned location)
{
    const unsigned binding = input->attributes[location].binding;
    return input->instanced_mask & BIT(binding) ? input->divisors[binding] ?: UINT32_MAX : AMD_PER_VERTEX;
}

static void upload_attributes(struct amd_command_buffer *cmd, const struct amd_pipeline *pipeline, uint32_t dirty)
{
    const struct vk_vertex_input_state *input = &cmd->base.base.state.vertex_input;
    const bool is_dynamic = pipeline->base.dynamic_groups & VK_DIRTY_VERTEX_INPUT;
    if (is_dynamic && dirty & VK_DIRTY_VERTEX_INPUT)
        amd_list_fetches(cmd->fetches, input, pipeline->attributes);

    const uint32_t count = pipeline->attribute_count;
    uint64_t address;
    uint32_t *out = amd_cmd_upload(cmd, count * (AMD_BUFFER_DESCRIPTOR_SIZE + is_dynamic * sizeof *out), &address);
    if (!out)
        return;
    cmd->user_words.vertex_table = address;
    const struct amd_fetch *fetches = is_dynamic ? cmd->fetches : pipeline->fetches;
    for (uint32_t i = 0; i < count; i++, out += AMD_BUFFER_DESCRIPTOR_SIZE / sizeof *out)
        write_attribute(out, &cmd->base.base, fetches[i]);
    for_each_bit (location, is_dynamic ? pipeline->attributes : 0)
        *out++ = divisor_of(input, location);
}

static const struct amd_shader *first_shader(const struct vk_command_buffer *cmd)
{
    return &pipeline_of(cmd)->shaders[pipeline_of(cmd)->first_shader];
}

/* Returns the groups of state that depend on what differs from the last pipeline. */
static uint32_t change_pipeline(struct amd_command_buffer *cmd, const struct amd_pipeline *pipeline)
{
    const struct amd_pipeline *last = cmd->last_pipeline;
    cmd->last_pipeline = pipeline;
    cmd->scratch_size = MAX(cmd->scratch_size, pipeline->scratch_size);
    if (!last)
        return VK_DIRTY_VERTEX_INPUT;
    return (last->attributes != pipeline->attributes ? VK_DIRTY_VERTEX_INPUT : 0) |
           (pipeline->base.dynamic_groups & ~last->base.dynamic_groups & VK_DIRTY_VERTEX_INPUT) |
           (last->color_mask != pipeline->color_mask ? VK_DIRTY_BLEND : 0) |
           (last->output != pipeline->output || last->has_mesh_shader != pipeline->has_mesh_shader ? VK_DIRTY_ASSEMBLY
                                                                                                   : 0) |
           (last->per_sample != pipeline->per_sample ? VK_DIRTY_MULTISAMPLE : 0);
}

/* With instances packed into one wave, the statistics of primitives with adjacency come out wrong. */
static uint32_t *put_index_type(uint32_t *out, const struct vk_command_buffer *cmd)
{
    const VkPrimitiveTopology topology = cmd->state.assembly.topology;
    const bool has_adjacency = topology >= VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY &&
                               topology <= VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY;
    const enum amd_index_type type = cmd->index_size == 4   ? AMD_INDEX_32
                                     : cmd->index_size == 1 ? AMD_INDEX_8
                                                            : AMD_INDEX_16;
    return amd_set_indexed(out, VGT_INDEX_TYPE, INDEX_TYPE_INDEX,
                           type | AMD_SET(VGT_INDEX_TYPE, DISABLE_INSTANCE_PACKING,
                                          has_adjacency && cmd->device->features.pipelineStatisticsQuery));
}

/* All but the user SGPRs. Adds what a new pipeline outdates to `dirty`. */
static uint32_t *put_fixed_functions(uint32_t *out, struct amd_command_buffer *amd, uint32_t *dirty)
{
    const struct vk_command_buffer *cmd = &amd->base.base;
    const struct amd_pipeline *pipeline = pipeline_of(cmd);
    if (*dirty & VK_DIRTY_PIPELINE) {
        /* Navi 21 hangs if the legacy stages follow NGG without this. */
        if (pipeline->is_legacy && !(amd->last_pipeline && amd->last_pipeline->is_legacy))
            out = amd_put_event(out, AMD_EVENT_VGT_FLUSH);
        *dirty |= change_pipeline(amd, pipeline);
        out = amd_put_count_control(amd_put_words(out, pipeline->packets, pipeline->packet_dwords), amd);
    }
    if (*dirty & ~(uint32_t)(BINDING_DIRT | AMD_VERTEX_DIRT | VK_DIRTY_PIPELINE | VK_DIRTY_INDEX_BUFFER)) {
        out = amd_put_state(out, amd, *dirty);
        amd->user_words.state = amd_state_word(&cmd->state);
    }
    if (*dirty & AMD_VERTEX_DIRT && pipeline->attributes)
        upload_attributes(amd, pipeline, *dirty);
    return *dirty & (VK_DIRTY_INDEX_BUFFER | VK_DIRTY_ASSEMBLY) ? put_index_type(out, cmd) : out;
}

static uint32_t *put_changes(uint32_t *out, struct amd_command_buffer *amd)
{
    struct vk_bindings *bindings = &amd->base.base.graphics;
    const struct amd_pipeline *pipeline = pipeline_of(&amd->base.base);
    uint32_t dirty = bindings->dirty;
    bindings->dirty = 0;
    if (dirty & ~(uint32_t)BINDING_DIRT)
        out = put_fixed_functions(out, amd, &dirty);
    for_each_bit (index, BIT(pipeline->first_shader) | pipeline->later_shaders)
        out = amd_put_user_data(out, amd, &pipeline->shaders[index], bindings, dirty);
    return out;
}

static inline uint32_t *prepare_draw(struct amd_command_buffer *amd)
{
    const struct vk_command_buffer *cmd = &amd->base.base;
    uint32_t *out = amd_cmd_reserve(amd, AMD_MAX_DRAW_DWORDS);
    if (!out)
        return NULL;
    amd->attachments_are_flushed = false;
    if (cmd->graphics.dirty)
        out = put_changes(out, amd);
    return UNLIKELY(amd->pauses_statistics != cmd->drawing_for_driver)
               ? amd_put_statistics_pause(out, amd, cmd->drawing_for_driver)
               : out;
}

uint32_t *amd_begin_draw(struct vk_command_buffer *cmd)
{
    AMD_OBJECT(amd_command_buffer, cmd)->instance_count = 0;
    return prepare_draw(AMD_OBJECT(amd_command_buffer, cmd));
}

static bool is_conditional(const struct amd_command_buffer *cmd)
{
    return UNLIKELY(cmd->condition) && (!cmd->base.base.drawing_for_driver || cmd->base.clears_attachments);
}

/* Between these two go the packets of the draw itself. */
static uint32_t *begin_packets(struct vk_command_buffer *cmd)
{
    const struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    uint32_t *out = amd_begin_draw(cmd);
    return out && is_conditional(amd) ? amd_begin_conditional(out, amd) : out;
}

static void end_packets(struct vk_command_buffer *cmd, uint32_t *start, uint32_t *end)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    if (is_conditional(amd))
        amd_end_conditional(start, end, amd);
    amd->next = end;
}

uint32_t *amd_put_view(uint32_t *out, const struct amd_pipeline *pipeline, uint32_t view)
{
    for_each_bit (index, BIT(pipeline->first_shader) | pipeline->later_shaders) {
        const struct amd_shader *shader = &pipeline->shaders[index];
        if (shader->user_data.view)
            out = amd_put_registers(out, shader->first_register + shader->user_data.view, view);
    }
    return out;
}

static uint32_t draw_register(const struct vk_command_buffer *cmd)
{
    return first_shader(cmd)->first_register + first_shader(cmd)->user_data.draw;
}

static uint32_t *put_draw_values(uint32_t *out, const struct vk_command_buffer *cmd, uint32_t first_vertex,
                                 uint32_t first_instance, uint32_t index, uint32_t view)
{
    if (cmd->rendering.formats.view_mask)
        out = amd_put_view(out, pipeline_of(cmd), view);
    if (first_shader(cmd)->user_data.draw_count > AMD_DRAW_INDEX)
        return amd_put_registers(out, draw_register(cmd), first_vertex, first_instance, index);
    return amd_put_registers(out, draw_register(cmd), first_vertex, first_instance);
}

static uint32_t initiator_of(bool indexed)
{
    return AMD_SET(VGT_DRAW_INITIATOR, SOURCE_SELECT, indexed ? AMD_DRAW_FROM_INDICES : AMD_DRAW_AUTO_INDEX);
}

struct indices {
    uint64_t address;
    uint32_t count;
};

/* Navi 2x hangs on an empty index buffer, so one of a single zero stands in. */
static __attribute__((noinline)) struct indices no_indices(struct vk_command_buffer *cmd)
{
    struct indices zero = {.count = 1};
    uint32_t *index = backend_cmd_alloc(cmd, sizeof *index, VK_MEMORY_FOR_DRIVER, &zero.address);
    if (index)
        *index = 0;
    return zero;
}

/* Those past the end read as zero. */
static inline struct indices indices_from(struct vk_command_buffer *cmd, uint32_t first)
{
    const uint32_t count = MIN(cmd->index_buffer.size >> log2_floor(cmd->index_size), UINT32_MAX);
    if (UNLIKELY(first >= count))
        return no_indices(cmd);
    return (struct indices){cmd->index_buffer.address + (uint64_t)first * cmd->index_size, count - first};
}

static uint32_t first_vertex_of(const struct vk_draw *draw)
{
    return draw->indexed ? (uint32_t)draw->vertex_offset : draw->first;
}

static inline uint32_t *put_draw(uint32_t *out, struct vk_command_buffer *cmd, const struct vk_draw *draw)
{
    if (!draw->indexed)
        return amd_put_packet(out, DRAW_INDEX_AUTO, draw->count, initiator_of(false));
    const struct indices indices = indices_from(cmd, draw->first);
    return amd_put_packet(out, DRAW_INDEX_2, indices.count, AMD_LOW_HIGH(indices.address), draw->count,
                          initiator_of(true));
}

/* With views, each a draw of its own, a condition or a number. */
static __attribute__((noinline)) void draw_in_full(struct vk_command_buffer *cmd, const struct vk_draw *draw)
{
    uint32_t *start = begin_packets(cmd), *out = start;
    if (!out)
        return;
    out = amd_put_packet(out, NUM_INSTANCES, draw->instance_count);
    for_each_bit (view, cmd->rendering.formats.view_mask ?: 1)
        out = put_draw(put_draw_values(out, cmd, first_vertex_of(draw), draw->first_instance, draw->index, view), cmd,
                       draw);
    end_packets(cmd, start, out);
}

void backend_cmd_draw(struct vk_command_buffer *cmd, const struct vk_draw *draw)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    if (UNLIKELY(cmd->rendering.formats.view_mask || amd->condition || draw->index)) {
        draw_in_full(cmd, draw);
        return;
    }
    uint32_t *out = prepare_draw(amd);
    if (!out)
        return;
    const uint32_t first_vertex = first_vertex_of(draw);
    if (!amd->instance_count || first_vertex != amd->user_words.first_vertex ||
        draw->first_instance != amd->user_words.first_instance) {
        amd->user_words.first_vertex = first_vertex;
        amd->user_words.first_instance = draw->first_instance;
        out = put_draw_values(out, cmd, first_vertex, draw->first_instance, 0, 0);
    }
    if (draw->instance_count != amd->instance_count) {
        amd->instance_count = draw->instance_count;
        out = amd_put_packet(out, NUM_INSTANCES, draw->instance_count);
    }
    amd->next = put_draw(out, cmd, draw);
}

/* The prefetcher loads the counter, and must not run ahead of its write. */
void amd_cmd_draw_opaque(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source)
{
    uint32_t *start = begin_packets(cmd), *out = start;
    if (!out)
        return;
    out = amd_set(out, VGT_STRMOUT_DRAW_OPAQUE_OFFSET, source->skipped);
    out = amd_set(out, VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE, source->stride);
    out = amd_put_packet(out, PFP_SYNC_ME, 0);
    out = amd_put_packet(out, LOAD_CONTEXT_REG_INDEX, AMD_LOW_HIGH(source->counter),
                         AMD_REG_VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE - AMD_CONTEXT_REGISTERS, 1);
    out = amd_put_packet(out, NUM_INSTANCES, source->instance_count);
    for_each_bit (view, cmd->rendering.formats.view_mask ?: 1) {
        out = put_draw_values(out, cmd, 0, source->first_instance, 0, view);
        out = amd_put_packet(out, DRAW_INDEX_AUTO, 0, initiator_of(false) | AMD_SET(VGT_DRAW_INITIATOR, USE_OPAQUE, 1));
    }
    end_packets(cmd, start, out);
}

void backend_cmd_draw_indirect(struct vk_command_buffer *cmd, const struct vk_indirect_draw *draw)
{
    if (draw->kind == VK_INDIRECT_MESH || draw->kind == VK_INDIRECT_MESH_NV) {
        amd_cmd_draw_mesh_indirect(AMD_OBJECT(amd_command_buffer, cmd), draw);
        return;
    }
    const bool indexed = draw->kind == VK_INDIRECT_INDICES;
    uint32_t *start = draw->count ? begin_packets(cmd) : NULL, *out = start;
    if (!out)
        return;
    if (indexed) {
        const struct indices indices = indices_from(cmd, 0);
        out = amd_put_packet(out, INDEX_BASE, AMD_LOW_HIGH(indices.address));
        out = amd_put_packet(out, INDEX_BUFFER_SIZE, indices.count);
    }
    out = amd_put_packet(out, SET_BASE, AMD_BASE_INDIRECT_ARGUMENTS, AMD_LOW_HIGH(draw->address));
    const bool numbers_draws = first_shader(cmd)->user_data.draw_count > AMD_DRAW_INDEX;
    const uint32_t first = draw_register(cmd) - AMD_SH_REGISTERS;
    const uint32_t body[] = {0,
                             first + AMD_DRAW_FIRST_VERTEX,
                             first + AMD_DRAW_FIRST_INSTANCE,
                             AMD_SET(DRAW_MULTI, DRAW_INDEX_REG, numbers_draws ? first + AMD_DRAW_INDEX : 0) |
                                 AMD_SET(DRAW_MULTI, DRAW_INDEX_ENABLE, numbers_draws) |
                                 AMD_SET(DRAW_MULTI, COUNT_INDIRECT_ENABLE, draw->count_address != 0),
                             draw->count,
                             AMD_LOW_HIGH(draw->count_address),
                             draw->stride,
                             initiator_of(indexed)};
    for_each_bit (view, cmd->rendering.formats.view_mask ?: 1) {
        out = put_draw_values(out, cmd, 0, 0, 0, view);
        *out++ = amd_packet_header(indexed ? AMD_PM4_DRAW_INDEX_INDIRECT_MULTI : AMD_PM4_DRAW_INDIRECT_MULTI,
                                   ARRAY_SIZE(body));
        out = amd_put_words(out, body, ARRAY_SIZE(body));
    }
    end_packets(cmd, start, out);
}
