/* Draws, and the state of the shaders and of vertex fetch. */
#include "intel/vulkan/errata.h"

enum { DRAW_VALUES_BUFFER = VK_MAX_VERTEX_BUFFERS, VERTEX_ID_COMPONENT = 2, INSTANCE_ID_COMPONENT = 3 };
enum { VERTEX_THREADS = 546, PIXEL_THREADS = 64 };
enum { DEPTH_ANYWHERE = 1, REGISTER_BYTES = 32 };
enum { BINDING_DIRT = VK_DIRTY_SETS | VK_DIRTY_DYNAMIC_BUFFERS | VK_DIRTY_PUSH_CONSTANTS };

static void emit_vertex_shader(struct intel_command_buffer *cmd, const struct intel_stage *stage)
{
    const struct intel_interface *interface = &stage->shader.interface;
    unsigned pairs = DIV_ROUND_UP(MAX(intel_vertex_elements(interface), 1), 2);
    INTEL_EMIT(cmd, vertex_shader, .kernel = stage->code.address - INTEL_DRIVER_BASE,
               .scratch_surface = stage->scratch_surface, .read_length = pairs,
               .first_register = interface->first_register, .enable = true, .simd8 = true,
               .statistics = intel_counts(cmd), .max_threads = VERTEX_THREADS - 1,
               .clip_distances = intel_clip_mask(interface), .cull_distances = intel_cull_mask(interface));
    unsigned last = bit_count(interface->attributes);
    INTEL_EMIT(cmd, vertex_ids, .vertex = interface->reads_draw_values, .vertex_element = last,
               .vertex_component = VERTEX_ID_COMPONENT, .instance = interface->reads_draw_values,
               .instance_element = last, .instance_component = INSTANCE_ID_COMPONENT);
}

static void emit_pixel_shader(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    const struct intel_stage *stage = &pipeline->fragment;
    const struct intel_shader *shader = &stage->shader;
    const struct intel_interface *interface = &shader->interface;
    bool kills = intel_kills(cmd, pipeline);
    bool counts_primitives =
        interface->distance_varyings & BIT(INTEL_PRIMITIVE_ID_VARYING) && !pipeline->last->writes_primitive_id;
    INTEL_EMIT(cmd, attributes, .id_attribute = counts_primitives ? intel_primitive_id_varying(interface) : 0,
               .id_components = counts_primitives ? bit_mask(4) : 0,
               .read_offset = intel_first_varying_slot(pipeline->last) / 2,
               .read_length = pipeline->mesh.shader.threads ? 0 : DIV_ROUND_UP(MAX(interface->varyings, 1), 2),
               .count = interface->varyings, .force_offset = !pipeline->mesh.shader.threads,
               .force_length = !pipeline->mesh.shader.threads,
               .point_coordinates = interface->reads_point_coordinates ? BIT(interface->varyings - 1) : 0,
               .flat = interface->flat_varyings, .components = UINT64_MAX);
    INTEL_EMIT(cmd, pixel_shader, .kernel_0 = shader->width ? stage->code.address - INTEL_DRIVER_BASE : 0,
               .binding_count = log2_ceil(interface->colors + 1), .run_helpers = interface->runs_helpers,
               .scratch_surface = stage->scratch_surface, .simd8 = shader->width == 8, .simd16 = shader->width == 16,
               .constants = intel_pushed_registers(&shader->inputs), .max_threads = PIXEL_THREADS - 1,
               .first_register_0 = interface->first_register);
    INTEL_EMIT(cmd, pixel_extra, .attributes = interface->varyings, .source_w = interface->reads_w,
               .source_depth = interface->reads_depth, .computed_depth = interface->writes_depth ? DEPTH_ANYWHERE : 0,
               .kills = kills, .coverage = interface->reads_coverage, .accesses_memory = interface->writes_memory,
               .computed_stencil = interface->writes_stencil, .per_sample = interface->per_sample,
               .sample_mask = interface->writes_mask, .valid = shader->width);
}

static void push_arguments(struct intel_command_buffer *cmd, const struct intel_stage *stage, enum ir_stage id)
{
    uint32_t registers = intel_pushed_registers(&stage->shader.inputs);
    uint64_t address = 0;
    uint32_t *arguments = registers ? drm_cmd_alloc(&cmd->base, registers * REGISTER_BYTES, REGISTER_BYTES,
                                                    VK_MEMORY_FOR_DESCRIPTORS, &address)
                                    : NULL;
    if (arguments)
        intel_write_arguments(cmd, stage, NULL, arguments);
    uint32_t *dwords = intel_reserve(cmd, INTEL_DWORDS_constants_all + (arguments ? INTEL_DWORDS_constant_range : 0));
    intel_pack_constants_all(dwords, &(struct intel_constants_all){BIT(id), INTEL_MOCS_CACHED, arguments != NULL});
    if (arguments) {
        dwords[0] += INTEL_DWORDS_constant_range;
        intel_pack_constant_range(dwords + INTEL_DWORDS_constants_all,
                                  &(struct intel_constant_range){registers, address});
    }
    /* The constants take effect with this. */
    const uint32_t bindings[INTEL_DWORDS_bindings_vertex] = {intel_layouts[INTEL_LAYOUT_bindings_vertex + id].header};
    memcpy(intel_reserve(cmd, ARRAY_SIZE(bindings)), bindings, sizeof bindings);
}

static struct intel_vertex_element describe_element(VkFormat format, unsigned buffer, unsigned offset)
{
    const struct format_info *info = format_describe(format);
    unsigned controls[] = {INTEL_ELEMENT_ZERO, INTEL_ELEMENT_ZERO, INTEL_ELEMENT_ZERO,
                           info && format_is_integer(info) ? INTEL_ELEMENT_INT_ONE : INTEL_ELEMENT_FLOAT_ONE};
    for (unsigned i = 0; info && i < info->channel_count; i++)
        controls[i] = INTEL_ELEMENT_SOURCE;
    return (struct intel_vertex_element){.offset = offset,
                                         .format = intel_format_support(format).number,
                                         .valid = true,
                                         .buffer = buffer,
                                         .x = controls[0],
                                         .y = controls[1],
                                         .z = controls[2],
                                         .w = controls[3]};
}

/* The hardware needs one element even for a shader that reads none. */
void intel_pack_vertex_input(struct intel_vertex_input *packed, const struct vk_vertex_input_state *input,
                             const struct intel_interface *interface)
{
    const size_t count = MAX(intel_vertex_elements(interface), 1);
    uint32_t *list = packed->dwords + count * INTEL_DWORDS_vertex_instancing;
    *list++ = intel_layouts[INTEL_LAYOUT_vertex_elements].header + count * INTEL_DWORDS_vertex_element - 1;
    packed->count = list + count * INTEL_DWORDS_vertex_element - packed->dwords;
    packed->buffers = 0;
    uint32_t locations = interface->attributes;
    for (size_t i = 0; i < count; i++, locations &= locations - 1) {
        struct intel_vertex_instancing instancing = {.element = i};
        struct vk_vertex_attribute attribute = {.binding = DRAW_VALUES_BUFFER};
        if (locations && input->attribute_mask & BIT(lowest_bit(locations))) {
            attribute = input->attributes[lowest_bit(locations)];
            instancing.enable = input->instanced_mask & BIT(attribute.binding);
            instancing.rate = input->divisors[attribute.binding];
            packed->buffers |= BIT(attribute.binding);
        } else if (!locations && interface->reads_draw_values) {
            attribute.format = VK_FORMAT_R32G32_UINT;
        }
        const struct intel_vertex_element element =
            describe_element(attribute.format, attribute.binding, attribute.offset);
        intel_pack_vertex_instancing(packed->dwords + i * INTEL_DWORDS_vertex_instancing, &instancing);
        intel_pack_vertex_element(list + i * INTEL_DWORDS_vertex_element, &element);
    }
}

/* Returns the buffers that have come into use. */
static uint32_t emit_vertex_elements(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    struct intel_vertex_input dynamic;
    const struct intel_vertex_input *packed = &pipeline->vertex_input;
    if (pipeline->base.dynamic_groups & VK_DIRTY_VERTEX_INPUT) {
        intel_pack_vertex_input(&dynamic, &cmd->base.base.state.vertex_input, &pipeline->first.shader.interface);
        packed = &dynamic;
    }
    memcpy(intel_reserve(cmd, packed->count), packed->dwords, packed->count * sizeof *packed->dwords);
    const uint32_t added = packed->buffers & ~cmd->vertex_buffers;
    cmd->vertex_buffers = packed->buffers;
    return added;
}

static void emit_vertex_buffer(struct intel_command_buffer *cmd, unsigned index, struct vk_range range, unsigned stride)
{
    struct intel_vertex_buffer buffer = {.stride = stride,
                                         .null = !range.size,
                                         .set_address = true,
                                         .mocs = INTEL_MOCS_CACHED,
                                         .through_l3 = true,
                                         .index = index,
                                         .address = range.address,
                                         .size = range.size};
    intel_pack_vertex_buffer(intel_reserve_list(cmd, INTEL_LAYOUT_vertex_buffers, INTEL_DWORDS_vertex_buffer), &buffer);
}

/* The sizes of the batches are Intel's advice. Ids are only right if a slice gets whole instances (14019166699), and a
 * threshold for that must be off (14014851047). */
static void emit_distribution(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    const struct intel_primitive_state *stages = &pipeline->primitives;
    bool restart = cmd->base.base.state.assembly.primitive_restart;
    unsigned key = 1 | restart << 1 | stages->counts_primitives << 2 | stages->hull.enable << 3;
    if (cmd->distribution != key)
        INTEL_EMIT(cmd, vertex_distribution, .no_threshold = true, .restart = restart,
                   .whenever_free = !stages->hull.enable,
                   .granularity = stages->counts_primitives ? INTEL_GRANULARITY_INSTANCE : INTEL_GRANULARITY_BATCH,
                   .point_batch = 2, .line_batch = 1, .triangle_batch = 2, .strip_batch = 3, .patch_batch = 1,
                   .patch_multiplier = 31);
    cmd->distribution = key;
}

static void emit_vertex_input(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline, uint32_t dirty)
{
    struct vk_command_buffer *base = &cmd->base.base;
    const uint32_t added =
        dirty & (VK_DIRTY_PIPELINE | VK_DIRTY_VERTEX_INPUT) ? emit_vertex_elements(cmd, pipeline) : 0;
    for_each_bit (binding, dirty & (VK_DIRTY_VERTEX_BUFFERS | VK_DIRTY_VERTEX_STRIDES) ? cmd->vertex_buffers : added)
        emit_vertex_buffer(cmd, binding, base->vertex_buffers[binding], base->state.vertex_strides[binding]);
    if (dirty & VK_DIRTY_INDEX_BUFFER && base->index_size)
        INTEL_EMIT(cmd, index_buffer, .mocs = INTEL_MOCS_CACHED, .log_index_size = log2_floor(base->index_size),
                   .through_l3 = true, .address = base->index_buffer.address, .size = base->index_buffer.size);
    if (dirty & (VK_DIRTY_PIPELINE | VK_DIRTY_INDEX_BUFFER | VK_DIRTY_ASSEMBLY)) {
        intel_before_vertex_fetch(cmd);
        INTEL_EMIT(cmd, vertex_fetch, .restart = base->state.assembly.primitive_restart, .distribute = true,
                   .restart_index = bit_mask(8 * base->index_size));
        emit_distribution(cmd, pipeline);
    }
}

const struct intel_pipeline *intel_prepare_draw(struct intel_command_buffer *cmd)
{
    struct vk_bindings *bindings = &cmd->base.base.graphics;
    const struct intel_pipeline *pipeline = CONTAINER_OF(bindings->pipeline, struct intel_pipeline, base);
    uint32_t dirty = bindings->dirty;
    bool is_mesh = pipeline->mesh.shader.threads;
    if (dirty & VK_DIRTY_PIPELINE) {
        intel_before_stages(cmd, pipeline);
        (is_mesh ? intel_emit_mesh_stages : intel_emit_primitive_stages)(cmd, pipeline);
        if (!is_mesh)
            emit_vertex_shader(cmd, &pipeline->first);
        emit_pixel_shader(cmd, pipeline);
        cmd->has_draw_values = false;
    }
    if (dirty & VK_DIRTY_DYNAMIC_BUFFERS)
        cmd->dynamic_buffers[VK_PIPELINE_BIND_POINT_GRAPHICS].count = 0;
    if (dirty & (VK_DIRTY_PIPELINE | BINDING_DIRT | VK_DIRTY_RENDERING)) {
        if (is_mesh)
            intel_emit_mesh_arguments(cmd, pipeline);
        for_each_bit (id, pipeline->base.stages & bit_mask(IR_STAGE_FRAGMENT))
            if (dirty & VK_DIRTY_PIPELINE || intel_pushed_registers(&intel_stage_of(pipeline, id)->shader.inputs))
                push_arguments(cmd, intel_stage_of(pipeline, id), id);
        if (dirty & (VK_DIRTY_PIPELINE | VK_DIRTY_RENDERING) ||
            intel_pushed_registers(&pipeline->fragment.shader.inputs))
            push_arguments(cmd, &pipeline->fragment, IR_STAGE_FRAGMENT);
    }
    if (dirty & ~(uint32_t)BINDING_DIRT) {
        if (!is_mesh)
            emit_vertex_input(cmd, pipeline, dirty);
        intel_emit_fixed_state(cmd, pipeline, dirty);
    }
    cmd->debts = INTEL_OWES_ALL;
    bindings->dirty = is_mesh ? dirty & (VK_DIRTY_VERTEX_INPUT | VK_DIRTY_VERTEX_BUFFERS | VK_DIRTY_VERTEX_STRIDES |
                                         VK_DIRTY_INDEX_BUFFER)
                              : 0;
    return pipeline;
}

void intel_set_indices(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline, uint32_t view,
                       uint32_t draw)
{
    bool is_new_view = cmd->view != view, is_new_draw = cmd->draw != draw;
    if (!is_new_view && !is_new_draw)
        return;
    cmd->view = view;
    cmd->draw = draw;
    if (pipeline->mesh.shader.threads)
        intel_emit_mesh_arguments(cmd, pipeline);
    for_each_bit (id, pipeline->base.stages & bit_mask(IR_STAGE_FRAGMENT)) {
        const struct intel_stage *stage = intel_stage_of(pipeline, id);
        if ((is_new_view && stage->shader.inputs.reads_view) || (is_new_draw && stage->shader.inputs.reads_draw_index))
            push_arguments(cmd, stage, id);
    }
}

static inline void emit_primitive(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline,
                                  const struct intel_primitive *primitive, uint32_t index)
{
    for_each_bit (view, intel_views_of(cmd)) {
        if (UNLIKELY(cmd->view != view || cmd->draw != index))
            intel_set_indices(cmd, pipeline, view, index);
        intel_before_primitive(cmd, pipeline);
        intel_pack_primitive(intel_reserve(cmd, INTEL_DWORDS_primitive), primitive);
        intel_after_primitive(cmd, primitive->indirect ? INTEL_UNKNOWN_VERTICES : primitive->count);
    }
}

static void set_draw_values(struct intel_command_buffer *cmd, const uint32_t values[2])
{
    if (cmd->has_draw_values && memcmp(cmd->draw_values, values, sizeof cmd->draw_values) == 0)
        return;
    struct vk_range range = {.size = sizeof cmd->draw_values};
    void *copy = backend_cmd_alloc(&cmd->base.base, range.size, VK_MEMORY_FOR_DESCRIPTORS, &range.address);
    if (!copy)
        return;
    memcpy(copy, memcpy(cmd->draw_values, values, range.size), range.size);
    cmd->has_draw_values = true;
    emit_vertex_buffer(cmd, DRAW_VALUES_BUFFER, range, 0);
}

void backend_cmd_draw(struct vk_command_buffer *cmd, const struct vk_draw *draw)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_pipeline *pipeline = CONTAINER_OF(cmd->graphics.pipeline, struct intel_pipeline, base);
    if (cmd->graphics.dirty)
        intel_prepare_draw(self);
    self->debts = INTEL_OWES_ALL;
    if (pipeline->first.shader.interface.reads_draw_values)
        set_draw_values(
            self, (uint32_t[]){draw->indexed ? (uint32_t)draw->vertex_offset : draw->first, draw->first_instance});
    const struct intel_primitive primitive = {
        .predicated = self->has_condition && (!cmd->drawing_for_driver || self->base.clears_attachments),
        .indexed = draw->indexed,
        .count = draw->count,
        .first = draw->first,
        .instances = draw->instance_count,
        .first_instance = draw->first_instance,
        .base_vertex = draw->indexed ? draw->vertex_offset : 0,
    };
    emit_primitive(self, pipeline, &primitive, draw->index);
}

void intel_draw_counted(struct intel_command_buffer *cmd, uint32_t instances, uint32_t first_instance)
{
    const struct intel_pipeline *pipeline = intel_prepare_draw(cmd);
    if (pipeline->first.shader.interface.reads_draw_values)
        set_draw_values(cmd, (uint32_t[]){0, first_instance});
    intel_set_register(cmd, INTEL_REGISTER_DRAW_INSTANCE_COUNT, instances);
    intel_set_register(cmd, INTEL_REGISTER_DRAW_START_INSTANCE, first_instance);
    intel_set_register(cmd, INTEL_REGISTER_DRAW_START_VERTEX, 0);
    intel_set_register(cmd, INTEL_REGISTER_DRAW_BASE_VERTEX, 0);
    emit_primitive(cmd, pipeline, &(struct intel_primitive){.predicated = cmd->has_condition, .indirect = true}, 0);
}

static void draw_indirectly(struct intel_command_buffer *cmd, const struct vk_indirect_draw *draw)
{
    static const uint16_t registers[2][5] = {
        {INTEL_REGISTER_DRAW_VERTEX_COUNT, INTEL_REGISTER_DRAW_INSTANCE_COUNT, INTEL_REGISTER_DRAW_START_VERTEX,
         INTEL_REGISTER_DRAW_START_INSTANCE},
        {INTEL_REGISTER_DRAW_VERTEX_COUNT, INTEL_REGISTER_DRAW_INSTANCE_COUNT, INTEL_REGISTER_DRAW_START_VERTEX,
         INTEL_REGISTER_DRAW_BASE_VERTEX, INTEL_REGISTER_DRAW_START_INSTANCE},
    };
    const struct intel_pipeline *pipeline = intel_prepare_draw(cmd);
    bool indexed = draw->kind == VK_INDIRECT_INDICES;
    unsigned fields = 4 + indexed;
    if (!indexed)
        intel_set_register(cmd, INTEL_REGISTER_DRAW_BASE_VERTEX, 0);
    for (uint32_t i = 0; i < draw->count; i++) {
        bool predicated = intel_predicate_draw(cmd, draw, i);
        uint64_t address = draw->address + (uint64_t)i * draw->stride;
        for (unsigned field = 0; field < fields; field++)
            INTEL_EMIT(cmd, load_register, .offset = registers[indexed][field], .address = address + 4 * field);
        if (pipeline->first.shader.interface.reads_draw_values) /* they are the last two fields */
            emit_vertex_buffer(cmd, DRAW_VALUES_BUFFER,
                               (struct vk_range){address + 4 * (fields - 2), sizeof cmd->draw_values}, 0);
        emit_primitive(cmd, pipeline,
                       &(struct intel_primitive){.predicated = predicated, .indirect = true, .indexed = indexed}, i);
    }
    cmd->has_draw_values = false;
}

void backend_cmd_draw_indirect(struct vk_command_buffer *cmd, const struct vk_indirect_draw *draw)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    (draw->kind >= VK_INDIRECT_MESH ? intel_draw_meshes_indirectly : draw_indirectly)(self, draw);
    if (draw->count_address && self->has_condition)
        intel_restore_condition(self);
}
