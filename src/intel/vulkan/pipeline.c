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

/* The shader's constant data follows its code. */
static VkResult add_stage(struct vk_device *device, struct vk_pipeline *pipeline, struct ir_shader *source,
                          const struct intel_compile_options *options, struct intel_stage *stage)
{
    struct intel_shader *shader = &stage->shader;
    intel_compile(source, options, shader);
    describe_executable(pipeline, source->info.stage, shader);
    uint32_t constants_offset = align_up(shader->code_size, CODE_ALIGNMENT),
             size = constants_offset + source->info.constant_size;
    uint8_t *image = memcpy(arena_zalloc(&pipeline->arena, size), shader->code, shader->code_size);
    if (source->info.constant_size)
        memcpy(image + constants_offset, source->constant_data, source->info.constant_size);
    shader->code = NULL;
    VkResult result =
        drm_code_upload(device, &intel_device_of(device)->code, image, size, CODE_ALIGNMENT, &stage->code);
    stage->constant_data = stage->code.address + constants_offset;
    if (result != VK_SUCCESS || !shader->scratch_size)
        return result;
    return intel_get_scratch(intel_device_of(device), shader->scratch_size, &stage->scratch_surface);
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

static bool blends_two_sources(const struct vk_blend_attachment *attachment)
{
    const struct vk_blend_equation *equation = &attachment->equation;
    return attachment->enable && MAX(MAX(equation->src_color, equation->dst_color),
                                     MAX(equation->src_alpha, equation->dst_alpha)) >= VK_BLEND_FACTOR_SRC1_COLOR;
}

static VkResult init_graphics(struct vk_device *device, struct intel_pipeline *self,
                              const struct vk_pipeline_build *build)
{
    struct vk_pipeline *pipeline = &self->base;
    const struct vk_multisample_state *multisample = &pipeline->state->multisample;
    struct intel_compile_options options = {
        .layout = &pipeline->layout,
        .patch_vertices = pipeline->state->assembly.patch_control_points,
        .samples = multisample->samples,
        .multiview = pipeline->formats.view_mask,
        .per_sample = multisample->sample_shading && multisample->min_sample_shading * (float)multisample->samples > 1,
        .alpha_to_coverage = multisample->alpha_to_coverage,
        .two_sources = blends_two_sources(&pipeline->state->blend.attachments[0]),
    };
    for (uint32_t i = 0; i < pipeline->formats.color_count; i++)
        options.attachments |= pipeline->formats.colors[i] != VK_FORMAT_UNDEFINED ? BIT(i) : 0;
    intel_plan_stages(&options, build->shaders);
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++) {
        enum ir_stage id = intel_stage_order[i];
        struct intel_stage *stage = intel_stage_of(self, id);
        if (!build->shaders[id])
            continue;
        VkResult result = add_stage(device, pipeline, build->shaders[id], &options, stage);
        if (result != VK_SUCCESS)
            return result;
        intel_note_inputs(&options, id, &stage->shader.interface);
        if (!self->last && id != IR_STAGE_FRAGMENT)
            self->last = &stage->shader.interface;
    }
    if (build->shaders[IR_STAGE_MESH])
        intel_init_mesh_stages(self, build->shaders[IR_STAGE_TASK], build->shaders[IR_STAGE_MESH]);
    else
        intel_init_primitive_stages(self, build->shaders);
    return VK_SUCCESS;
}

VkResult backend_pipeline_init(struct vk_device *device, struct vk_pipeline *pipeline,
                               const struct vk_pipeline_build *build)
{
    struct intel_pipeline *self = CONTAINER_OF(pipeline, struct intel_pipeline, base);
    struct ir_shader *compute = build->shaders[IR_STAGE_COMPUTE];
    if (!compute)
        return init_graphics(device, self, build);
    const struct intel_compile_options options = {&pipeline->layout, build->subgroups[IR_STAGE_COMPUTE].required_size,
                                                  pipeline->flags & VK_PIPELINE_CREATE_DISPATCH_BASE_BIT};
    VkResult result = add_stage(device, pipeline, compute, &options, &self->first);
    if (result == VK_SUCCESS)
        self->walker = intel_describe_walker(&compute->info, &self->first);
    return result;
}

void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline)
{
    const struct intel_pipeline *self = CONTAINER_OF(pipeline, struct intel_pipeline, base);
    /* The compute and the mesh shader are where the vertex shader is. */
    for_each_bit (stage, bit_mask(IR_STAGE_FRAGMENT + 1) | BIT(IR_STAGE_TASK))
        drm_code_free(device, &intel_device_of(device)->code, &intel_stage_of(self, stage)->code);
}
