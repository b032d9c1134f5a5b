/* The pipeline layout that a device makes up for scoria-compile. It needs no part of the API layer to be linked. */
#pragma once

#include "scoria/offline.h"
#include "vulkan/descriptor.h"

static inline struct vk_pipeline_layout vk_offline_layout(struct arena *arena, const struct offline_pipeline *pipeline,
                                                          uint32_t (*descriptor_size)(VkDescriptorType type))
{
    struct vk_pipeline_layout layout = {.set_count = VK_MAX_SETS, .push_constant_size = VK_MAX_PUSH_CONSTANTS};
    /* Backwards, a set's first binding is its highest. */
    for (uint32_t i = pipeline->binding_count; i-- > 0;) {
        uint32_t number = pipeline->bindings[i].set;
        const VkDescriptorSetLayoutBinding *binding = &pipeline->bindings[i].layout;
        if (number >= VK_MAX_SETS)
            arena_fail(arena, "set %u is beyond the %d that a pipeline may have", number, VK_MAX_SETS);
        struct vk_set_layout *set = layout.sets[number];
        if (!set) {
            set = layout.sets[number] =
                arena_zalloc(arena, offsetof(struct vk_set_layout, bindings[(size_t)binding->binding + 1]));
            set->binding_count = binding->binding + 1;
        }
        uint32_t stride = descriptor_size(binding->descriptorType);
        set->bindings[binding->binding] =
            (struct vk_binding_layout){binding->descriptorType, binding->descriptorCount, set->size, stride};
        set->size += binding->descriptorCount * stride;
    }
    return layout;
}
