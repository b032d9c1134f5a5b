/* Pipelines: their code, and what their shaders need at a draw or dispatch. */
#include "intel/hw/isa.h"
#include "intel/vulkan/device.h"

enum { CODE_ALIGNMENT = 64, SMALLEST_SHARED_SIZE = 1024 };

static void describe_executable(struct vk_pipeline *pipeline, enum ir_stage stage, const struct intel_shader *shader)
{
    struct vk_executable *executable = vk_pipeline_add_executable(pipeline, BIT(stage), shader->width);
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
    if (!(pipeline->flags & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR))
        return;
    size_t length;
    FILE *text = open_memstream(&executable->assembly, &length);
    if (text) {
        intel_disassemble(text, shader->code, shader->code_size);
        fclose(text);
    }
}

uint64_t backend_code_variant(UNUSED const struct vk_device *device, UNUSED VkShaderStageFlags stages)
{
    return 0;
}

/* The shader's constant data follows its code. */
static void write_stage(struct blob_writer *program, const struct ir_shader *source, const struct intel_shader *shader)
{
    struct intel_shader *plain = blob_write(program, shader, sizeof *shader);
    plain->code = NULL;
    const uint32_t constants_offset = align_up(shader->code_size, CODE_ALIGNMENT);
    uint8_t *image = blob_append(program, constants_offset + source->info.constant_size);
    memcpy(image, shader->code, shader->code_size);
    if (source->info.constant_size)
        memcpy(image + constants_offset, source->constant_data, source->info.constant_size);
}

static VkResult add_stage(struct vk_pipeline *pipeline, const struct ir_shader_info *info, struct blob_reader *program,
                          struct intel_stage *stage)
{
    struct intel_device *device = intel_device_of(pipeline->device);
    struct intel_shader shader = stage->shader = *blob_read_value(program, struct intel_shader);
    const uint32_t constants_offset = align_up(shader.code_size, CODE_ALIGNMENT);
    const uint32_t size = constants_offset + info->constant_size;
    shader.code = blob_read(program, size);
    describe_executable(pipeline, info->stage, &shader);
    VK_TRY(drm_code_upload(&device->base, &device->code, shader.code, size, CODE_ALIGNMENT, &stage->code));
    stage->constant_data = stage->code.address + constants_offset;
    return shader.scratch_size ? intel_get_scratch(device, shader.scratch_size, &stage->scratch_surface) : VK_SUCCESS;
}

struct intel_compute_walker intel_describe_walker(const struct ir_shader_info *info, const struct intel_stage *stage)
{
    const struct intel_shader *shader = &stage->shader;
    uint32_t last_lanes = ir_workgroup_invocations(info) - (shader->threads - 1) * shader->width;
    return (struct intel_compute_walker){
        .has_inline_data = true,
        .width = log2_floor(shader->width / INTEL_MIN_WIDTH),
        .last_thread_mask = bit_mask(last_lanes),
        .last_local_x = info->workgroup_size[0] - 1,
        .last_local_y = info->workgroup_size[1] - 1,
        .last_local_z = info->workgroup_size[2] - 1,
        .kernel = stage->code.address - INTEL_DRIVER_BASE,
        .threads = shader->threads,
        .shared_size = shader->shared_size ? 1 + log2_ceil(DIV_ROUND_UP(shader->shared_size, SMALLEST_SHARED_SIZE)) : 0,
        .barriers = shader->uses_barrier,
        .write_mocs = INTEL_MOCS_CACHED,
    };
}

static void compile_graphics(const struct vk_pipeline_build *build, struct intel_shader shaders[IR_STAGE_COUNT])
{
    const struct vk_multisample_state *multisample = &build->state.multisample;
    struct intel_compile_options options = {
        .layout = build->layout,
        .patch_vertices = build->state.assembly.patch_control_points,
        .samples = multisample->samples,
        .multiview = build->formats.view_mask,
        .per_sample = multisample->sample_shading && multisample->min_sample_shading * (float)multisample->samples > 1,
        .alpha_to_coverage = multisample->alpha_to_coverage,
    };
    for (uint32_t i = 0; i < build->formats.color_count; i++)
        options.attachments |= build->formats.colors[i] != VK_FORMAT_UNDEFINED ? BIT(i) : 0;
    intel_plan_stages(&options, build->shaders);
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++) {
        enum ir_stage id = intel_stage_order[i];
        if (!build->shaders[id])
            continue;
        intel_compile(build->shaders[id], &options, &shaders[id]);
        intel_note_inputs(&options, id, &shaders[id].interface);
    }
}

void backend_compile(UNUSED const struct vk_device *device, const struct vk_pipeline_build *build,
                     struct blob_writer *program)
{
    struct intel_shader *shaders = arena_new(program->arena, struct intel_shader, IR_STAGE_COUNT);
    if (build->shaders[IR_STAGE_COMPUTE]) {
        const struct intel_compile_options options = {build->layout, build->subgroups[IR_STAGE_COMPUTE].required_size,
                                                      build->flags & VK_PIPELINE_CREATE_DISPATCH_BASE_BIT};
        intel_compile(build->shaders[IR_STAGE_COMPUTE], &options, &shaders[IR_STAGE_COMPUTE]);
        shaders[IR_STAGE_COMPUTE].is_internal = build->internal;
    } else {
        compile_graphics(build, shaders);
    }
    vk_write_stage_infos(program, build->shaders);
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++) {
        enum ir_stage id = intel_stage_order[i];
        if (build->shaders[id])
            write_stage(program, build->shaders[id], &shaders[id]);
    }
}

VkResult backend_pipeline_init(UNUSED struct vk_device *device, struct vk_pipeline *pipeline,
                               struct blob_reader *program)
{
    struct intel_pipeline *self = CONTAINER_OF(pipeline, struct intel_pipeline, base);
    const struct ir_shader_info *infos[IR_STAGE_COUNT];
    vk_read_stage_infos(program, infos);
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++) {
        enum ir_stage id = intel_stage_order[i];
        if (!infos[id])
            continue;
        struct intel_stage *stage = intel_stage_of(self, id);
        VK_TRY(add_stage(pipeline, infos[id], program, stage));
        if (!self->last && id != IR_STAGE_FRAGMENT)
            self->last = &stage->shader.interface;
    }
    if (infos[IR_STAGE_COMPUTE])
        self->walker = intel_describe_walker(infos[IR_STAGE_COMPUTE], &self->first);
    else if (infos[IR_STAGE_MESH])
        intel_init_mesh_stages(self, infos[IR_STAGE_TASK], infos[IR_STAGE_MESH]);
    else
        intel_init_primitive_stages(self, infos);
    if (infos[IR_STAGE_VERTEX])
        intel_pack_vertex_input(&self->vertex_input, &pipeline->state->vertex_input, &self->first.shader.interface);
    return VK_SUCCESS;
}

void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline)
{
    const struct intel_pipeline *self = CONTAINER_OF(pipeline, struct intel_pipeline, base);
    /* The compute and the mesh shader are where the vertex shader is. */
    for_each_bit (stage, bit_mask(IR_STAGE_FRAGMENT + 1) | BIT(IR_STAGE_TASK))
        drm_code_free(device, &intel_device_of(device)->code, &intel_stage_of(self, stage)->code);
}
