/* The AMD compiler for scoria-compile. */
#include "amd/compiler/compiler.h"
#include "vulkan/offline_layout.h"

/* Where libdrm_amdgpu puts its 32-bit range. */
#define USUAL_ADDRESS_HIGH 0xffff8000

enum { USUAL_PATCH_POINTS = 4 };

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    const struct vk_pipeline_layout layout = vk_offline_layout(arena, pipeline, amd_descriptor_size);
    const struct vk_graphics_state state = {.assembly.patch_control_points = USUAL_PATCH_POINTS,
                                            .multisample.samples = 1,
                                            .vertex_input.attribute_mask = UINT32_MAX};
    struct vk_attachment_formats formats = {.color_count = VK_MAX_COLOR_ATTACHMENTS};
    for (unsigned i = 0; i < VK_MAX_COLOR_ATTACHMENTS; i++)
        formats.colors[i] = VK_FORMAT_R8G8B8A8_UNORM;
    const struct amd_compile_options options = {&layout, USUAL_ADDRESS_HIGH, &state, &formats};
    if (pipeline->stages[IR_STAGE_COMPUTE])
        amd_compile(pipeline->stages[IR_STAGE_COMPUTE], &options);
    else
        amd_compile_graphics(pipeline->stages, options);
}

const struct offline_compiler amd_offline_compiler = {&amd_target, compile};
