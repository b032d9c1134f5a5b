/* The Intel compiler for scoria-compile. */
#include "intel/compiler/compiler.h"
#include "vulkan/offline_layout.h"

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    struct vk_pipeline_layout layout = vk_offline_layout(arena, pipeline, intel_descriptor_size);
    struct intel_compile_options options = {&layout, .varyings = INTEL_MAX_VARYINGS, .attachments = UINT8_MAX};
    for (unsigned stage = IR_STAGE_COUNT; stage-- > 0;) {
        struct intel_shader result;
        if (!pipeline->stages[stage])
            continue;
        intel_compile(pipeline->stages[stage], &options, &result);
        options.varyings = result.interface.varyings;
    }
}

const struct offline_compiler intel_offline_compiler = {&intel_target, compile};
