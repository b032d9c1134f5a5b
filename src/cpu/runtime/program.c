/* A pipeline's program is its linked IR, since draws may ask for variants at any time. Each routine that is made from
 * it is a program of its own. */
#include "cpu/runtime/program.h"

#include "compiler/ir/serialize.h"
#include "cpu/raster/raster.h"
#include "cpu/runtime/compute.h"
#include "scoria/backend.h"

struct requests {
    struct vk_subgroup_request subgroups[IR_STAGE_COUNT];
    bool robust_buffers, robust_images, internal;
};

uint64_t backend_code_variant(UNUSED const struct vk_device *device, UNUSED VkShaderStageFlags stages)
{
    return cpu_vector_width();
}

void backend_compile(const struct vk_device *device, const struct vk_pipeline_build *build, struct blob_writer *program)
{
    struct requests *requests = blob_append(program, sizeof *requests);
    memcpy(requests->subgroups, build->subgroups, sizeof requests->subgroups);
    /* A null descriptor is an empty range, which only the bounds check makes harmless. */
    requests->robust_buffers = build->robust_buffers || device->features.nullDescriptor;
    requests->robust_images = build->robust_images;
    requests->internal = build->internal;
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (build->shaders[stage])
            ir_write_shader(program, build->shaders[stage]);
    }
}

VkResult backend_pipeline_init(struct vk_device *device, struct vk_pipeline *pipeline, struct blob_reader *program)
{
    const struct requests *requests = blob_read_value(program, struct requests);
    struct vk_pipeline_build build = {
        .robust_buffers = requests->robust_buffers,
        .robust_images = requests->robust_images,
        .internal = requests->internal,
    };
    memcpy(build.subgroups, requests->subgroups, sizeof build.subgroups);
    for_each_bit (stage, pipeline->stages)
        build.shaders[stage] = ir_read_shader(program, &cpu_target);
    if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE)
        return cpu_compute_pipeline_init(pipeline, &build);
    return cpu_graphics_pipeline_init(device, pipeline, &build);
}

void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline)
{
    if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE)
        cpu_compute_pipeline_finish(pipeline);
    else
        cpu_graphics_pipeline_finish(device, pipeline);
}

/* The address of a C function means nothing to another process. */
static bool calls_fixed_address(const struct ir_function *function)
{
    if (!ir_function_uses(function, IR_OP_CALL_ROUTINE))
        return false;
    array_for_each (instr, &function->code) {
        if (instr->op == IR_OP_CALL_ROUTINE && function->code.items[instr->src[0]].op == IR_OP_LOAD_CONST)
            return true;
    }
    return false;
}

static bool compile_routine(struct blob_writer *program, void *data)
{
    const struct cpu_routine_source *source = data;
    struct ir_shader *routine = source->build(program->arena, source->data);
    const bool portable = !calls_fixed_address(&routine->main);
    const struct cpu_binary binary = cpu_generate(routine);
    blob_write_value(program, struct cpu_binary, binary)->bytes = NULL;
    blob_write(program, binary.bytes, binary.size);
    return portable;
}

bool cpu_obtain_routine(struct arena *arena, const struct vk_pipeline *pipeline,
                        const struct cpu_routine_source *source, struct cpu_code *code, struct cpu_binary *statistics)
{
    struct blob_reader program = vk_obtain_program(
        arena, pipeline,
        &(struct vk_program_source){source->variant, source->variant_size, compile_routine, (void *)source});
    if (!program.next)
        return false;
    struct cpu_binary binary = *statistics = *blob_read_value(&program, struct cpu_binary);
    binary.bytes = blob_read(&program, binary.size);
    return cpu_code_load(code, &binary);
}
