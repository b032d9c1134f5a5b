/* Draws, and the state that they send first. */
#include "amd/hw/formats.h"
#include "amd/vulkan/graphics.h"

enum { INDEX_TYPE_INDEX = 2 };
enum { USER_DATA_DIRT = VK_DIRTY_PIPELINE | VK_DIRTY_SETS | VK_DIRTY_DYNAMIC_BUFFERS | VK_DIRTY_PUSH_CONSTANTS };
enum { VERTEX_DIRT = VK_DIRTY_VERTEX_INPUT | VK_DIRTY_VERTEX_STRIDES | VK_DIRTY_VERTEX_BUFFERS };

static const struct amd_pipeline *pipeline_of(const struct vk_command_buffer *cmd)
{
    return AMD_OBJECT(amd_pipeline, cmd->graphics.pipeline);
}

/* A vertex is in bounds if all of the attribute is. Without a stride the bound is in bytes. */
static void write_attribute(uint32_t *descriptor, const struct vk_command_buffer *cmd,
                            const struct vk_vertex_attribute *attribute)
{
    const struct format_info *format = format_describe(attribute->format);
    const struct vk_range *buffer = &cmd->vertex_buffers[attribute->binding];
    const uint32_t stride = cmd->state.vertex_strides[attribute->binding], end = attribute->offset + format->block_size;
    const uint64_t records = buffer->size < end ? 0 : stride ? (buffer->size - end) / stride + 1 : format->block_size;
    const struct amd_texel_format *texel = amd_texel_format(attribute->format);
    amd_pack_buffer_descriptor(descriptor, buffer->address + attribute->offset, stride, MIN(records, UINT32_MAX),
                               texel->number, texel->selects);
}

/* No instance reaches the largest divisor, so that stands for zero. */
static uint32_t divisor_of(const struct vk_vertex_input_state *input, unsigned location)
{
    const unsigned binding = input->attributes[location].binding;
    return input->instanced_mask & BIT(binding) ? input->divisors[binding] ?: UINT32_MAX : AMD_PER_VERTEX;
}

/* Returns the low half of the table's address. */
static uint32_t upload_attributes(struct vk_command_buffer *cmd, uint32_t attributes)
{
    const struct vk_vertex_input_state *input = &cmd->state.vertex_input;
    const bool is_dynamic = cmd->graphics.pipeline->dynamic_groups & VK_DIRTY_VERTEX_INPUT;
    const uint32_t size = bit_count(attributes) * (AMD_BUFFER_DESCRIPTOR_SIZE + is_dynamic * sizeof(uint32_t));
    uint64_t address = 0;
    uint32_t *out = backend_cmd_alloc(cmd, size, VK_MEMORY_FOR_DESCRIPTORS, &address);
    for_each_bit (location, out ? attributes : 0) {
        if (input->attribute_mask & BIT(location))
            write_attribute(out, cmd, &input->attributes[location]);
        else
            memset(out, 0, AMD_BUFFER_DESCRIPTOR_SIZE);
        out += AMD_BUFFER_DESCRIPTOR_SIZE / sizeof *out;
    }
    for_each_bit (location, out && is_dynamic ? attributes : 0)
        *out++ = divisor_of(input, location);
    return address;
}

static const struct amd_shader *first_shader(const struct vk_command_buffer *cmd)
{
    return &pipeline_of(cmd)->shaders[pipeline_of(cmd)->first_shader];
}

static uint32_t *put_stage_data(uint32_t *out, struct amd_command_buffer *cmd, const struct amd_shader *shader)
{
    const struct amd_user_data *plan = &shader->user_data;
    uint32_t sgprs[AMD_MAX_USER_SGPRS] = {0};
    amd_gather_user_data(&cmd->base.base, &cmd->base.base.graphics, plan, sgprs);
    sgprs[plan->vertex_buffers] = cmd->vertex_table;
    sgprs[plan->state] = amd_state_word(&cmd->base.base.state);
    sgprs[plan->feedback] = cmd->feedback_table;
    return amd_put_user_data(out, shader->first_register, plan, sgprs);
}

static uint32_t *put_user_data(uint32_t *out, struct amd_command_buffer *cmd, uint32_t dirty)
{
    struct vk_command_buffer *base = &cmd->base.base;
    const struct amd_pipeline *pipeline = pipeline_of(base);
    if (dirty & VERTEX_DIRT && pipeline->attributes)
        cmd->vertex_table = upload_attributes(base, pipeline->attributes);
    out = put_stage_data(out, cmd, first_shader(base));
    for_each_bit (index, dirty & USER_DATA_DIRT ? pipeline->later_shaders : 0)
        out = put_stage_data(out, cmd, &pipeline->shaders[index]);
    return out;
}

/* Returns the groups of state that depend on what differs from the last pipeline. */
static uint32_t change_pipeline(struct amd_command_buffer *cmd, const struct amd_pipeline *pipeline)
{
    const struct amd_pipeline *last = cmd->last_pipeline;
    cmd->last_pipeline = pipeline;
    cmd->scratch_size = MAX(cmd->scratch_size, pipeline->scratch_size);
    if (!last)
        return 0;
    return (last->attributes != pipeline->attributes ? VK_DIRTY_VERTEX_INPUT : 0) |
           (pipeline->base.dynamic_groups & ~last->base.dynamic_groups & VK_DIRTY_VERTEX_INPUT) |
           (last->color_mask != pipeline->color_mask ? VK_DIRTY_BLEND : 0) |
           (last->output != pipeline->output || last->has_mesh_shader != pipeline->has_mesh_shader ? VK_DIRTY_ASSEMBLY
                                                                                                   : 0) |
           (last->per_sample != pipeline->per_sample ? VK_DIRTY_MULTISAMPLE : 0);
}

static bool reads_state(const struct amd_pipeline *pipeline)
{
    return pipeline->shaders[AMD_SHADER_GEOMETRY].user_data.state ||
           pipeline->shaders[AMD_SHADER_PIXEL].user_data.state;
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

uint32_t *amd_begin_draw(struct vk_command_buffer *cmd)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    uint32_t *out = amd_cmd_reserve(amd, AMD_MAX_DRAW_DWORDS), dirty = cmd->graphics.dirty;
    if (!out)
        return NULL;
    amd->attachments_are_flushed = false;
    cmd->graphics.dirty = 0;
    if (dirty & VK_DIRTY_PIPELINE) {
        const struct amd_pipeline *pipeline = pipeline_of(cmd);
        /* Navi 21 hangs if the legacy stages follow NGG without this. */
        if (pipeline->is_legacy && !(amd->last_pipeline && amd->last_pipeline->is_legacy))
            out = amd_put_event(out, AMD_EVENT_VGT_FLUSH);
        dirty |= change_pipeline(amd, pipeline);
        out = amd_put_count_control(amd_put_words(out, pipeline->packets, pipeline->packet_dwords), amd);
    }
    if (dirty & ~(uint32_t)USER_DATA_DIRT)
        out = amd_put_state(out, amd, dirty);
    if (dirty & (VK_DIRTY_RASTER | VK_DIRTY_MULTISAMPLE) && reads_state(pipeline_of(cmd)))
        dirty |= VK_DIRTY_PUSH_CONSTANTS;
    if (dirty & (USER_DATA_DIRT | VERTEX_DIRT))
        out = put_user_data(out, amd, dirty);
    if (dirty & (VK_DIRTY_INDEX_BUFFER | VK_DIRTY_ASSEMBLY))
        out = put_index_type(out, cmd);
    return UNLIKELY(amd->pauses_statistics != cmd->drawing_for_driver)
               ? amd_put_statistics_pause(out, amd, cmd->drawing_for_driver)
               : out;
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
                                 uint32_t first_instance, uint32_t view)
{
    if (cmd->rendering.formats.view_mask)
        out = amd_put_view(out, pipeline_of(cmd), view);
    if (first_shader(cmd)->user_data.draw_count > AMD_DRAW_INDEX)
        return amd_put_registers(out, draw_register(cmd), first_vertex, first_instance, 0);
    return amd_put_registers(out, draw_register(cmd), first_vertex, first_instance);
}

static uint32_t initiator_of(bool indexed)
{
    return AMD_SET(VGT_DRAW_INITIATOR, SOURCE_SELECT, indexed ? AMD_DRAW_FROM_INDICES : AMD_DRAW_AUTO_INDEX);
}

static uint32_t index_count(const struct vk_command_buffer *cmd)
{
    return MIN(cmd->index_buffer.size >> log2_floor(cmd->index_size), UINT32_MAX);
}

/* Each view is a draw of its own. Navi 2x hangs on an empty index buffer, where any index would be out of bounds. */
void backend_cmd_draw(struct vk_command_buffer *cmd, const struct vk_draw *draw)
{
    if (draw->indexed && draw->first >= index_count(cmd))
        return;
    uint32_t *start = begin_packets(cmd), *out = start;
    if (!out)
        return;
    out = amd_put_packet(out, NUM_INSTANCES, draw->instance_count);
    for_each_bit (view, cmd->rendering.formats.view_mask ?: 1) {
        out = put_draw_values(out, cmd, draw->indexed ? (uint32_t)draw->vertex_offset : draw->first,
                              draw->first_instance, view);
        const uint64_t indices = cmd->index_buffer.address + (uint64_t)draw->first * cmd->index_size;
        if (draw->indexed)
            out = amd_put_packet(out, DRAW_INDEX_2, index_count(cmd) - draw->first, AMD_LOW_HIGH(indices), draw->count,
                                 initiator_of(true));
        else
            out = amd_put_packet(out, DRAW_INDEX_AUTO, draw->count, initiator_of(false));
    }
    end_packets(cmd, start, out);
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
        out = put_draw_values(out, cmd, 0, source->first_instance, view);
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
    uint32_t *start = draw->count && (!indexed || index_count(cmd)) ? begin_packets(cmd) : NULL, *out = start;
    if (!out)
        return;
    if (indexed) {
        out = amd_put_packet(out, INDEX_BASE, AMD_LOW_HIGH(cmd->index_buffer.address));
        out = amd_put_packet(out, INDEX_BUFFER_SIZE, index_count(cmd));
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
        out = put_draw_values(out, cmd, 0, 0, view);
        *out++ = amd_packet_header(indexed ? AMD_PM4_DRAW_INDEX_INDIRECT_MULTI : AMD_PM4_DRAW_INDIRECT_MULTI,
                                   ARRAY_SIZE(body));
        out = amd_put_words(out, body, ARRAY_SIZE(body));
    }
    end_packets(cmd, start, out);
}
