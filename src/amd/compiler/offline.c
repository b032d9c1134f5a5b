/* The AMD compiler for scoria-compile. */
#include "amd/compiler/compiler.h"
#include "vulkan/offline_layout.h"

/* Where libdrm_amdgpu puts its 32-bit range. */
#define USUAL_ADDRESS_HIGH 0xffff8000

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    const struct vk_pipeline_layout layout = vk_offline_layout(arena, pipeline, amd_descriptor_size);
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
        if (pipeline->stages[stage])
            amd_compile(pipeline->stages[stage], &(struct amd_compile_options){&layout, USUAL_ADDRESS_HIGH});
}

const struct offline_compiler amd_offline_compiler = {&amd_target, compile};
