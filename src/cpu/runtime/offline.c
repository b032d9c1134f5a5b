/* Compiles for scoria-compile: makes up a layout and state, creates the pipeline and destroys it. */
#include "scoria/offline.h"

#include "cpu/raster/raster.h"
#include "cpu/runtime/compute.h"
#include "vulkan/offline_layout.h"

static uint32_t descriptor_size(UNUSED VkDescriptorType type)
{
    return sizeof(struct vk_range);
}

struct graphics_job {
    struct cpu_graphics_pipeline pipeline;
    struct vk_pipeline_build build;
    struct vk_graphics_state state;
};

static void make_state(struct vk_graphics_state *state, struct vk_attachment_formats *formats)
{
    state->assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    state->assembly.patch_control_points = 3;
    state->multisample = (struct vk_multisample_state){.samples = 1, .sample_mask = UINT32_MAX};
    state->vertex_input.attribute_mask = bit_mask(VK_MAX_VERTEX_ATTRIBUTES);
    for (unsigned i = 0; i < VK_MAX_VERTEX_ATTRIBUTES; i++)
        state->vertex_input.attributes[i].format = VK_FORMAT_R32G32B32A32_SFLOAT;
    state->blend.write_enables = bit_mask(VK_MAX_COLOR_ATTACHMENTS);
    formats->color_count = VK_MAX_COLOR_ATTACHMENTS;
    for (unsigned i = 0; i < VK_MAX_COLOR_ATTACHMENTS; i++) {
        state->blend.attachments[i].write_mask = bit_mask(4);
        formats->colors[i] = VK_FORMAT_R8G8B8A8_UNORM;
    }
}

static void init_graphics(struct arena *arena, void *data)
{
    struct graphics_job *job = data;
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (job->build.shaders[stage])
            job->build.shaders[stage] = ir_shader_clone(arena, job->build.shaders[stage]);
    }
    if (cpu_graphics_pipeline_init(NULL, &job->pipeline.base, &job->build) != VK_SUCCESS)
        arena_fail(arena, "the pipeline's code could not be generated");
}

static void compile_graphics(struct arena *arena, const struct offline_pipeline *source)
{
    struct graphics_job *job = arena_new(arena, struct graphics_job, 1);
    struct vk_pipeline *pipeline = &job->pipeline.base;
    memcpy(job->build.shaders, source->stages, sizeof source->stages);
    make_state(&job->state, &pipeline->formats);
    job->state.raster.discard = !source->stages[IR_STAGE_FRAGMENT];
    pipeline->state = &job->state;
    pipeline->layout = vk_offline_layout(arena, source, descriptor_size);

    enum arena_status status = arena_run(&pipeline->arena, init_graphics, job);
    char message[sizeof pipeline->arena.message];
    memcpy(message, pipeline->arena.message, sizeof message);
    cpu_graphics_pipeline_finish(NULL, pipeline);
    arena_finish(&pipeline->arena);
    if (status != ARENA_OK)
        arena_fail(arena, "%s", message);
}

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    if (!cpu_is_supported())
        arena_fail(arena, "compiling for the CPU device needs a processor with AVX2, FMA, F16C and BMI2");
    if (!pipeline->stages[IR_STAGE_COMPUTE]) {
        compile_graphics(arena, pipeline);
        return;
    }
    struct vk_pipeline_layout layout = vk_offline_layout(arena, pipeline, descriptor_size);
    cpu_compile_compute(pipeline->stages[IR_STAGE_COMPUTE], &(struct cpu_resources){.layout = &layout});
}

const struct offline_compiler cpu_offline_compiler = {&cpu_target, compile};
