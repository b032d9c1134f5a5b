/* Descriptor sets and layouts. A set is plain device memory: element `i` of a binding is at `offset + i * stride`. */
#pragma once

#include <stdatomic.h>

#include "util/cache_entry.h"
#include "vulkan/memory.h"

enum {
    VK_MAX_SETS = 8,
    VK_MAX_DYNAMIC_BUFFERS = 32, /* in a pipeline layout: half uniform, half storage */
    VK_MAX_PUSH_CONSTANTS = 256, /* bytes */
    VK_MAX_PUSH_DESCRIPTORS = 32,
};

struct vk_binding_layout {
    VkDescriptorType type;
    uint32_t count;          /* 0 for a number that is not used; bytes for an inline block */
    uint32_t offset, stride; /* in bytes; the stride is 1 for an inline block and 0 for a dynamic buffer */
    uint32_t dynamic_index;  /* of the first element, among the set's dynamic buffers */
    VkShaderStageFlags stages;
    VkDescriptorBindingFlags flags;
    struct vk_sampler **immutable_samplers; /* or NULL; they are written into the set like any other */
    /* With robust access, an array of variable length follows a dword with the index of its last element. */
    bool stores_last_index;
};

static inline uint32_t vk_last_index_offset(const struct vk_binding_layout *binding)
{
    return binding->offset - sizeof(uint32_t);
}

struct vk_set_layout {
    struct vk_object object;
    atomic_uint references;
    struct cache_key key; /* of the rest, but not of the samplers: no code may depend on them */
    VkDescriptorSetLayoutCreateFlags flags;
    uint32_t size; /* with the largest count of a variable binding */
    uint32_t dynamic_count;
    VkDescriptorBindingFlags binding_flags; /* of any binding */
    bool has_immutable_samplers;
    uint32_t binding_count;
    struct vk_binding_layout bindings[]; /* by binding number */
};

struct vk_pipeline_layout {
    struct vk_object object;
    uint32_t set_count;
    struct vk_set_layout *sets[VK_MAX_SETS]; /* one may be NULL */
    uint8_t dynamic_start[VK_MAX_SETS];      /* where a set's dynamic buffers are in `struct vk_bindings` */
    uint32_t dynamic_count;
    uint32_t push_constant_size;
};

struct vk_descriptor_set {
    struct vk_object object;
    struct vk_set_layout *layout;
    uint64_t address;
    char *map;
    uint32_t size;
    struct vk_descriptor_set *previous, *next; /* in the pool, by address */
    struct vk_range dynamic_buffers[];
};

VK_DEFINE_CASTS(vk_set_layout, VkDescriptorSetLayout)
VK_DEFINE_CASTS(vk_pipeline_layout, VkPipelineLayout)
VK_DEFINE_CASTS(vk_descriptor_set, VkDescriptorSet)

static inline bool vk_descriptor_is_dynamic(VkDescriptorType type)
{
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

/* NULL if the layout has no such binding. */
static inline const struct vk_binding_layout *vk_find_binding(const struct vk_pipeline_layout *layout, uint32_t set,
                                                              uint32_t binding)
{
    const struct vk_set_layout *set_layout = set < layout->set_count ? layout->sets[set] : NULL;
    if (!set_layout || binding >= set_layout->binding_count || !set_layout->bindings[binding].count)
        return NULL;
    return &set_layout->bindings[binding];
}
