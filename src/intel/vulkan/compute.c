/* Compute pipelines, and dispatches. */
#include "intel/hw/isa.h"
#include "intel/vulkan/commands.h"

enum { CODE_ALIGNMENT = 64, THREADS_PER_UNIT = 8, SMALLEST_SHARED_SIZE = 1024, SURFACE_POINTER_SHIFT = 4 };

static void describe_executable(struct vk_pipeline *pipeline, const struct intel_shader *shader)
{
    struct vk_executable *executable = vk_pipeline_add_executable(pipeline, VK_SHADER_STAGE_COMPUTE_BIT, shader->width);
    if (!executable)
        return;
    vk_executable_add_statistic(executable, "Instruction Count", "Instructions, with those that only wait",
                                shader->instructions);
    vk_executable_add_statistic(executable, "SEND Count", "Messages to other units", shader->messages);
    vk_executable_add_statistic(executable, "Code Size", "In bytes", shader->code_size);
    vk_executable_add_statistic(executable, "Registers", "General registers in use", shader->registers);
    vk_executable_add_statistic(executable, "Spill Count", "Values stored to scratch memory", shader->spills);
    vk_executable_add_statistic(executable, "Fill Count", "Values loaded back from scratch memory", shader->reloads);
    vk_executable_add_statistic(executable, "Scratch Memory Size", "In bytes, for a thread", shader->scratch_size);
    size_t length;
    FILE *text = pipeline->flags & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR
                     ? open_memstream(&executable->assembly, &length)
                     : NULL;
    if (text) {
        intel_disassemble(text, shader->code, shader->code_size);
        fclose(text);
    }
}

static struct intel_compute_walker describe_walker(const struct ir_shader_info *info, const struct intel_shader *shader,
                                                   uint64_t code)
{
    uint32_t last_lanes = ir_workgroup_invocations(info) - (shader->threads - 1) * shader->width;
    return (struct intel_compute_walker){
        .has_inline_data = true,
        .width = log2_floor(shader->width / INTEL_MIN_WIDTH),
        .last_thread_mask = bit_mask(last_lanes),
        .last_local_x = info->workgroup_size[0] - 1,
        .last_local_y = info->workgroup_size[1] - 1,
        .last_local_z = info->workgroup_size[2] - 1,
        .kernel = code - INTEL_DRIVER_BASE,
        .threads = shader->threads,
        .shared_size = shader->shared_size ? 1 + log2_ceil(DIV_ROUND_UP(shader->shared_size, SMALLEST_SHARED_SIZE)) : 0,
        .barriers = shader->uses_barrier,
        .write_mocs = INTEL_MOCS_CACHED,
    };
}

VkResult backend_pipeline_init(struct vk_device *device, struct vk_pipeline *pipeline,
                               const struct vk_pipeline_build *build)
{
    struct intel_pipeline *self = CONTAINER_OF(pipeline, struct intel_pipeline, base);
    struct ir_shader *source = build->shaders[IR_STAGE_COMPUTE];
    if (!source)
        arena_fail(&pipeline->arena, "the Intel device has no graphics pipelines");
    const struct intel_compile_options options = {&pipeline->layout, build->subgroups[IR_STAGE_COMPUTE].required_size,
                                                  pipeline->flags & VK_PIPELINE_CREATE_DISPATCH_BASE_BIT};
    struct intel_shader shader;
    intel_compile(source, &options, &shader);

    uint32_t constants_offset = align_up(shader.code_size, CODE_ALIGNMENT),
             size = constants_offset + source->info.constant_size;
    uint8_t *image = memcpy(arena_zalloc(&pipeline->arena, size), shader.code, shader.code_size);
    if (source->info.constant_size)
        memcpy(image + constants_offset, source->constant_data, source->info.constant_size);
    VkResult result = drm_code_upload(device, &intel_device_of(device)->code, image, size, CODE_ALIGNMENT, &self->code);
    if (result == VK_SUCCESS && shader.scratch_size)
        result = intel_get_scratch(intel_device_of(device), shader.scratch_size, &self->scratch_surface);
    if (result != VK_SUCCESS)
        return result;
    self->constant_data = self->code.address + constants_offset;
    self->inputs = shader.inputs;
    self->walker = describe_walker(&source->info, &shader, self->code.address);
    describe_executable(pipeline, &shader);
    return VK_SUCCESS;
}

void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline)
{
    drm_code_free(device, &intel_device_of(device)->code, &CONTAINER_OF(pipeline, struct intel_pipeline, base)->code);
}

/* Fused, two execution units share an instruction stream, and each would run the other's uniform branches too. */
static void prepare_front_end(struct intel_command_buffer *cmd, uint32_t scratch_surface)
{
    if (cmd->has_front_end && cmd->scratch_surface >= scratch_surface)
        return;
    intel_settle(cmd, INTEL_OWES_FLUSH); /* running threads still use the old scratch surface */
    INTEL_EMIT(cmd, compute_front_end, .scratch_surface = scratch_surface >> SURFACE_POINTER_SHIFT, .no_fusion = true,
               .max_threads = intel_card_of(cmd->base.base.device)->execution_units * THREADS_PER_UNIT);
    cmd->has_front_end = true;
    cmd->scratch_surface = scratch_surface;
}

static void prepare_dynamic_buffers(struct intel_command_buffer *cmd, uint32_t count)
{
    struct vk_bindings *bindings = &cmd->base.base.compute;
    if (!(bindings->dirty & VK_DIRTY_DYNAMIC_BUFFERS) && count <= cmd->dynamic_count)
        return;
    uint64_t address;
    uint32_t *states =
        backend_cmd_alloc(&cmd->base.base, count * INTEL_SURFACE_STATE_BYTES, VK_MEMORY_FOR_DESCRIPTORS, &address);
    if (!states)
        return;
    for (uint32_t i = 0; i < count; i++)
        intel_pack_raw_buffer(states + i * INTEL_DWORDS_surface_state, bindings->dynamic_buffers[i]);
    cmd->dynamic_buffers = intel_heap_handle(address);
    cmd->dynamic_count = count;
    bindings->dirty &= ~VK_DIRTY_DYNAMIC_BUFFERS;
}

/* Returns the address of its copy in the heap, or 0 if the shader needs none. */
static uint64_t prepare_root(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline,
                             const struct vk_dispatch *dispatch, struct intel_root *root)
{
    struct vk_command_buffer *base = &cmd->base.base;
    if (pipeline->inputs.reads_dynamic_buffers)
        prepare_dynamic_buffers(cmd, pipeline->base.layout.dynamic_count);
    for (uint32_t set = 0; set < VK_MAX_SETS; set++)
        root->sets[set] = intel_heap_handle(base->compute.sets[set]);
    root->dynamic_buffers = cmd->dynamic_buffers;
    memcpy(root->groups, dispatch->groups, sizeof root->groups);
    memcpy(root->base_group, dispatch->base, sizeof root->base_group);
    memcpy(root->constant_data, &pipeline->constant_data, sizeof root->constant_data);
    memcpy(root->push_constants, base->push_constants, sizeof root->push_constants);
    uint64_t address = 0;
    void *copy =
        pipeline->inputs.reads_root ? backend_cmd_alloc(base, sizeof *root, VK_MEMORY_FOR_DESCRIPTORS, &address) : NULL;
    if (copy)
        memcpy(copy, root, sizeof *root);
    return address;
}

static void load_group_counts(struct intel_command_buffer *cmd, uint64_t counts, uint64_t root)
{
    for (uint32_t offset = 0; offset < sizeof(VkDispatchIndirectCommand); offset += 4) {
        INTEL_EMIT(cmd, load_register, .offset = INTEL_REGISTER_DISPATCH_X + offset, .address = counts + offset);
        if (root)
            INTEL_EMIT(cmd, copy_dword, .to = root + offsetof(struct intel_root, groups) + offset,
                       .from = counts + offset);
    }
    if (root) {
        cmd->debts |= INTEL_OWES_L3_FLUSH; /* the root's line may be in a cache from an earlier run */
        intel_settle(cmd, INTEL_OWES_L3_FLUSH);
    }
}

void backend_cmd_dispatch(struct vk_command_buffer *cmd, const struct vk_dispatch *dispatch)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_pipeline *pipeline = CONTAINER_OF(cmd->compute.pipeline, struct intel_pipeline, base);
    prepare_front_end(self, pipeline->scratch_surface);
    union {
        struct intel_root fields;
        uint32_t dwords[sizeof(struct intel_root) / 4];
    } root;
    uint64_t root_address = prepare_root(self, pipeline, dispatch, &root.fields);
    if (dispatch->indirect)
        load_group_counts(self, dispatch->indirect, pipeline->inputs.reads_group_count ? root_address : 0);

    struct intel_compute_walker walker = pipeline->walker;
    walker.indirect = dispatch->indirect;
    walker.groups_x = dispatch->groups[0];
    walker.groups_y = dispatch->groups[1];
    walker.groups_z = dispatch->groups[2];
    uint32_t *dwords = intel_reserve(self, INTEL_DWORDS_compute_walker);
    intel_pack_compute_walker(dwords, &walker);
    uint32_t *inline_data = dwords + INTEL_DWORDS_compute_walker - INTEL_INLINE_DWORDS;
    inline_data[-1] = root_address - INTEL_HEAP_BASE;
    for (unsigned i = 0; i < pipeline->inputs.inline_count; i++)
        inline_data[i] = root.dwords[pipeline->inputs.inline_dwords[i]];
    self->debts = INTEL_OWES_ALL;
}
