/* The Intel compiler for scoria-compile. */
#include "intel/compiler/compiler.h"
#include "vulkan/offline_layout.h"

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    struct vk_pipeline_layout layout = vk_offline_layout(arena, pipeline, intel_descriptor_size);
    struct intel_shader result;
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
        if (pipeline->stages[stage])
            intel_compile(pipeline->stages[stage], &(struct intel_compile_options){.layout = &layout}, &result);
}

const struct offline_compiler intel_offline_compiler = {&intel_target, compile};
