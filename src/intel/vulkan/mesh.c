/* The task and mesh stages: their limits, their state and their draws. */
#include "intel/vulkan/commands.h"

enum { TASK_BLOCKS = 16, MAX_ENTRIES = 1548, MAX_GROUPS_IN_FLIGHT = 511, ENTRIES_FOR_BLOCK_RELEASE = 33 };
enum { MAX_INVOCATIONS = 256, MAX_OUTPUTS = 256, MAX_GROUPS = 1 << 22 };
enum { PAYLOAD_BYTES = 16 << 10, SHARED_BYTES = 32 << 10, OUTPUT_BYTES = 32 << 10 };

void intel_describe_mesh_stages(struct vk_physical_device *physical)
{
    struct vk_features *features = &physical->features;
    struct vk_properties *limits = &physical->properties;
    features->taskShader = features->meshShader = features->taskShaderNV = features->meshShaderNV = true;
    physical->extensions.EXT_mesh_shader = physical->extensions.NV_mesh_shader = features->multiviewMeshShader =
        features->meshShaderQueries = true;
    for (unsigned axis = 0; axis < 3; axis++) {
        limits->maxTaskWorkGroupCount[axis] = limits->maxMeshWorkGroupCount[axis] = UINT16_MAX;
        limits->maxTaskWorkGroupSize[axis] = limits->maxMeshWorkGroupSize[axis] = MAX_INVOCATIONS;
        limits->maxTaskWorkGroupSizeNV[axis] = limits->maxMeshWorkGroupSizeNV[axis] = axis ? 1 : MAX_INVOCATIONS;
    }
    limits->maxTaskWorkGroupTotalCount = limits->maxMeshWorkGroupTotalCount = MAX_GROUPS;
    limits->maxTaskWorkGroupInvocations = limits->maxMeshWorkGroupInvocations = MAX_INVOCATIONS;
    limits->maxTaskPayloadSize = PAYLOAD_BYTES;
    limits->maxTaskSharedMemorySize = limits->maxMeshSharedMemorySize = SHARED_BYTES;
    limits->maxTaskPayloadAndSharedMemorySize = limits->maxMeshPayloadAndSharedMemorySize =
        SHARED_BYTES + PAYLOAD_BYTES;
    limits->maxMeshOutputMemorySize = OUTPUT_BYTES;
    limits->maxMeshPayloadAndOutputMemorySize = OUTPUT_BYTES + PAYLOAD_BYTES;
    limits->maxMeshOutputComponents = limits->maxVertexOutputComponents;
    limits->maxMeshOutputVertices = limits->maxMeshOutputPrimitives = MAX_OUTPUTS;
    limits->maxMeshOutputLayers = limits->maxFramebufferLayers;
    limits->maxMeshMultiviewViewCount = limits->maxMeshMultiviewViewCountNV = VK_MAX_VIEWS;
    limits->subgroupSupportedStages |= VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    limits->meshOutputPerVertexGranularity = limits->meshOutputPerPrimitiveGranularity = 1;
    limits->maxPreferredTaskWorkGroupInvocations = limits->maxPreferredMeshWorkGroupInvocations = INTEL_SUBGROUP_SIZE;

    limits->maxDrawMeshTasksCountNV = MAX_GROUPS;
    limits->maxTaskOutputCountNV = UINT16_MAX;
    limits->maxTaskWorkGroupInvocationsNV = limits->maxMeshWorkGroupInvocationsNV = MAX_INVOCATIONS;
    limits->maxTaskTotalMemorySizeNV = limits->maxMeshTotalMemorySizeNV = PAYLOAD_BYTES;
    limits->maxMeshOutputVerticesNV = limits->maxMeshOutputPrimitivesNV = MAX_OUTPUTS;
    limits->meshOutputPerVertexGranularityNV = limits->meshOutputPerPrimitiveGranularityNV = 1;
}

static struct intel_urb_mesh divide_urb(const struct intel_stage *stage, unsigned start, unsigned blocks)
{
    struct intel_urb_vertex urb = intel_divide_urb(stage, start, blocks, MAX_ENTRIES);
    return (struct intel_urb_mesh){urb.last_entry_line, start, start, urb.entries, urb.entries};
}

static struct intel_mesh_shader describe_shader(const struct ir_shader_info *info, const struct intel_stage *stage)
{
    struct intel_compute_walker walker = intel_describe_walker(info, stage);
    return (struct intel_mesh_shader){
        .kernel = walker.kernel,
        .last_local_x = ir_workgroup_invocations(info) - 1,
        .threads = walker.threads,
        .shared_size = walker.shared_size,
        .barriers = walker.barriers,
        .local_ids = true,
        .has_inline_data = true,
        .needs_parameter = stage->shader.inputs.reads_draw_index,
        .message_width = walker.width,
        .width = walker.width,
        .last_thread_mask = walker.last_thread_mask,
    };
}

void intel_init_mesh_stages(struct intel_pipeline *pipeline, const struct ir_shader_info *task,
                            const struct ir_shader_info *mesh)
{
    struct intel_mesh_state *state = &pipeline->mesh;
    const struct intel_mesh_layout *layout = &pipeline->first.shader.interface.mesh;
    unsigned first_block = INTEL_URB_START + (task ? TASK_BLOCKS : 0);
    state->is_nv = mesh->mesh.nv;
    state->urb = divide_urb(&pipeline->first, first_block, INTEL_URB_END - first_block);
    pipeline->release_block =
        state->urb.entries >= ENTRIES_FOR_BLOCK_RELEASE ? INTEL_RELEASE_MESH : INTEL_RELEASE_PER_PRIMITIVE;
    state->shader = describe_shader(mesh, &pipeline->first);
    state->shader.last_primitive = layout->max_primitives - 1;
    state->shader.last_corner = pipeline->first.shader.interface.corners - 1;
    state->shader.index_format = INTEL_MESH_INDEX_DWORDS;
    state->shader.vertex_pitch = pipeline->first.shader.interface.vertex_slots / 2;
    state->shader.has_primitive_data = layout->primitive_rows;
    state->shader.primitive_pitch = layout->primitive_rows;
    if (task) {
        state->task_urb = divide_urb(&state->task, INTEL_URB_START, TASK_BLOCKS);
        state->task_shader = describe_shader(task, &state->task);
    }
}

static void emit_task_control(struct intel_command_buffer *cmd, const struct intel_mesh_state *state, bool counts)
{
    INTEL_EMIT_AS(cmd, INTEL_LAYOUT_task_control, mesh_control, .max_groups = MAX_GROUPS_IN_FLIGHT,
                  .statistics = counts, .enable = true, .scratch_surface = state->task.scratch_surface);
}

static void emit_task_stage(struct intel_command_buffer *cmd, const struct intel_mesh_state *state)
{
    uint32_t dwords[INTEL_DWORDS_mesh_shader];
    intel_pack_urb_mesh(dwords, &state->task_urb);
    intel_emit_as(cmd, INTEL_LAYOUT_urb_task, dwords);
    if (!state->task_shader.threads) {
        intel_emit_empty(cmd, INTEL_LAYOUT_task_control);
        return;
    }
    emit_task_control(cmd, state, true);
    intel_pack_mesh_shader(dwords, &state->task_shader);
    intel_emit_as(cmd, INTEL_LAYOUT_task_shader, dwords);
    /* A task's mesh workgroups stay in its slice, which has its payload. The sizes are Intel's advice for a full chip.
     */
    INTEL_EMIT(cmd, task_distribution, .by_mesh_batch = true, .log_mesh_batch = 3, .log_small_task = 1,
               .accumulator = 1);
}

void intel_emit_mesh_stages(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    const struct intel_mesh_state *state = &pipeline->mesh;
    const struct intel_interface *mesh = pipeline->last;
    const struct intel_interface *fragment = &pipeline->fragment.shader.interface;
    for (enum intel_layout_id id = INTEL_LAYOUT_urb_vertex; id <= INTEL_LAYOUT_urb_geometry; id++)
        intel_emit_empty(cmd, id);
    for (enum intel_layout_id id = INTEL_LAYOUT_vertex_shader; id <= INTEL_LAYOUT_geometry_shader; id++)
        intel_emit_empty(cmd, id);
    cmd->has_plain_stages = false;
    emit_task_stage(cmd, state);
    intel_pack_urb_mesh(intel_reserve(cmd, INTEL_DWORDS_urb_mesh), &state->urb);
    INTEL_EMIT(cmd, mesh_control, .max_groups = MAX_GROUPS_IN_FLIGHT, .statistics = true, .enable = true,
               .scratch_surface = pipeline->first.scratch_surface);
    intel_pack_mesh_shader(intel_reserve(cmd, INTEL_DWORDS_mesh_shader), &state->shader);
    INTEL_EMIT(cmd, mesh_distribution, .whenever_free = true, .log_mesh_batch = 3, .log_task_batch = 4);
    INTEL_EMIT(cmd, mesh_clip, intel_cull_mask(mesh), intel_clip_mask(mesh), mesh->mesh.primitive_header_rows);
    INTEL_EMIT(cmd, mesh_attributes, .read_length = DIV_ROUND_UP(fragment->varyings, 2),
               .read_offset = intel_first_varying_slot(mesh) / 2, .primitive_read_length = fragment->primitive_rows,
               .primitive_read_offset = mesh->mesh.primitive_header_rows);
}

static void emit_arguments(struct intel_command_buffer *cmd, enum intel_layout_id id, const struct intel_stage *stage)
{
    uint32_t packed[INTEL_DWORDS_mesh_data] = {0};
    intel_write_arguments(cmd, stage, NULL, packed + INTEL_DWORDS_mesh_data - 1 - INTEL_INLINE_DWORDS);
    intel_emit_as(cmd, id, packed);
}

void intel_emit_mesh_arguments(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    if (pipeline->mesh.task_shader.threads)
        emit_arguments(cmd, INTEL_LAYOUT_task_data, &pipeline->mesh.task);
    emit_arguments(cmd, INTEL_LAYOUT_mesh_data, &pipeline->first);
}

/* Each view repeats the draw. The conformance tests want its tasks counted once, so only the first view counts them. */
static void begin_view(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline, unsigned view)
{
    uint32_t views = intel_views_of(cmd);
    intel_set_indices(cmd, pipeline, view, cmd->draw);
    if (pipeline->mesh.task_shader.threads && views != BIT(view))
        emit_task_control(cmd, &pipeline->mesh, !(views & bit_mask(view)));
}

void backend_cmd_draw_mesh(struct vk_command_buffer *cmd, const uint32_t groups[3], uint32_t first)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_pipeline *pipeline = intel_prepare_draw(self);
    for_each_bit (view, intel_views_of(self)) {
        begin_view(self, pipeline, view);
        if (pipeline->mesh.is_nv)
            INTEL_EMIT(self, mesh_draw_1d, .predicated = self->has_condition, .groups = groups[0],
                       .first_group = first);
        else
            INTEL_EMIT(self, mesh_draw, .predicated = self->has_condition, .groups_x = groups[0], .groups_y = groups[1],
                       .groups_z = groups[2]);
    }
}

/* The draw's index is an extended parameter, which takes one more dword even when it comes from a register. */
void intel_draw_meshes_indirectly(struct intel_command_buffer *cmd, const struct vk_indirect_draw *draw)
{
    static const uint16_t registers[2][3] = {
        {INTEL_REGISTER_GROUP_COUNT, INTEL_REGISTER_EXTENDED_1, INTEL_REGISTER_EXTENDED_2},
        {INTEL_REGISTER_GROUP_COUNT, INTEL_REGISTER_FIRST_GROUP},
    };
    bool is_nv = draw->kind == VK_INDIRECT_MESH_NV;
    enum intel_layout_id id = is_nv ? INTEL_LAYOUT_mesh_draw_1d : INTEL_LAYOUT_mesh_draw;
    const struct intel_pipeline *pipeline = intel_prepare_draw(cmd);
    for (uint32_t i = 0; i < draw->count; i++) {
        for (uint64_t field = 0; field < 3u - is_nv; field++)
            INTEL_EMIT(cmd, load_register, .offset = registers[is_nv][field],
                       .address = draw->address + (uint64_t)i * draw->stride + 4 * field);
        intel_set_register(cmd, INTEL_REGISTER_EXTENDED_0, i);
        uint32_t packed[INTEL_DWORDS_mesh_draw + 1] = {0}, dwords = intel_layouts[id].dwords + 1;
        intel_pack_mesh_draw(packed, &(struct intel_mesh_draw){.predicated = intel_predicate_draw(cmd, draw, i),
                                                               .indirect = true,
                                                               .has_parameter = true});
        packed[0] += intel_layouts[id].header + 1 - intel_layouts[INTEL_LAYOUT_mesh_draw].header;
        for_each_bit (view, intel_views_of(cmd)) {
            begin_view(cmd, pipeline, view);
            memcpy(intel_reserve(cmd, dwords), packed, dwords * sizeof *packed);
        }
    }
}
