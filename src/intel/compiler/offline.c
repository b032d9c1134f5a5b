/* The Intel compiler for scoria-compile. */
#include "intel/compiler/compiler.h"
#include "vulkan/offline_layout.h"

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    struct vk_pipeline_layout layout = vk_offline_layout(arena, pipeline, intel_descriptor_size);
    struct intel_compile_options options = {&layout, .varyings = INTEL_MAX_VARYINGS, .attachments = UINT8_MAX};
    options.patch_vertices = 3;
    intel_plan_stages(&options, pipeline->stages);
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++) {
        enum ir_stage stage = intel_stage_order[i];
        struct intel_shader result;
        if (!pipeline->stages[stage])
            continue;
        intel_compile(pipeline->stages[stage], &options, &result);
        intel_note_inputs(&options, stage, &result.interface);
    }
}

const struct offline_compiler intel_offline_compiler = {&intel_target, compile};
