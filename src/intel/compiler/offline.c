/* The Intel compiler for scoria-compile, with the pipeline layout that the shader's bindings imply. */
#include "scoria/offline.h"
#include "intel/compiler/compiler.h"

enum { MAX_BINDING = 1 << 16 };

static struct vk_pipeline_layout *make_layout(struct arena *arena, const struct offline_pipeline *pipeline)
{
    struct vk_pipeline_layout *layout = arena_new(arena, struct vk_pipeline_layout, 1);
    layout->set_count = VK_MAX_SETS;
    /* Backwards, so that a set's highest binding comes first. */
    for (uint32_t i = pipeline->binding_count; i-- > 0;) {
        const struct offline_binding *binding = &pipeline->bindings[i];
        uint32_t number = binding->layout.binding, stride = intel_descriptor_size(binding->layout.descriptorType);
        if (binding->set >= VK_MAX_SETS || number >= MAX_BINDING)
            arena_fail(arena, "set %u, binding %u is beyond the device's limits", binding->set, number);
        struct vk_set_layout **set = &layout->sets[binding->set];
        if (!*set) {
            *set = arena_zalloc(arena, sizeof **set + (number + 1) * sizeof(struct vk_binding_layout));
            (*set)->binding_count = number + 1;
        }
        uint32_t count = MAX(binding->layout.descriptorCount, 1);
        (*set)->bindings[number] =
            (struct vk_binding_layout){binding->layout.descriptorType, count, (*set)->size, stride};
        (*set)->size += count * stride;
    }
    return layout;
}

static void compile(struct arena *arena, struct offline_pipeline *pipeline)
{
    struct intel_compile_options options = {.layout = make_layout(arena, pipeline)};
    struct intel_shader result;
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++)
        if (pipeline->stages[stage])
            intel_compile(pipeline->stages[stage], &options, &result);
}

const struct offline_compiler intel_offline_compiler = {&intel_target, compile};
