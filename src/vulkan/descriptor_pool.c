/* Descriptor pools. A pool is one block of device memory; sets are taken from its end, or else from the first gap. */
#include "vulkan/layer.h"

struct vk_descriptor_pool {
    struct vk_object object;
    VkAllocationCallbacks allocator;
    struct vk_memory *memory;
    uint64_t used; /* bytes */
    uint32_t set_count, max_sets;
    struct vk_descriptor_set *first, *last;
    struct vk_descriptor_set *spare; /* freed, and still holding their layouts: most are soon wanted again */
};

VK_DEFINE_CASTS(vk_descriptor_pool, VkDescriptorPool)

static uint32_t largest_descriptor(const struct vk_physical_device *physical)
{
    uint32_t size = 0;
    for (uint32_t type = 0; type < VK_DESCRIPTOR_TYPE_COUNT; type++)
        size = MAX(size, physical->descriptors[type].size);
    return size;
}

/* Enough for any sets that the counts allow, however their bindings are padded. */
static uint64_t pool_size(const struct vk_device *device, const VkDescriptorPoolCreateInfo *info)
{
    const struct vk_physical_device *physical = device->physical;
    const VkDescriptorPoolInlineUniformBlockCreateInfo *blocks =
        vk_find_struct(info->pNext, DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO);
    uint64_t size =
        ((uint64_t)info->maxSets + (blocks ? blocks->maxInlineUniformBlockBindings : 0)) * physical->set_alignment;

    uint32_t grain = physical->set_alignment; /* every binding ends on a multiple of this */
    for (uint32_t i = 0; i < info->poolSizeCount; i++) {
        struct vk_descriptor_format format = vk_descriptor_format(physical, info->pPoolSizes[i].type);
        if (format.size)
            grain = MIN(grain, MIN(format.size, format.alignment));
    }
    for (uint32_t i = 0; i < info->poolSizeCount; i++) {
        struct vk_descriptor_format format = vk_descriptor_format(physical, info->pPoolSizes[i].type);
        uint32_t padding = format.size >= format.alignment ? format.alignment - grain : 0;
        size += (uint64_t)info->pPoolSizes[i].descriptorCount * (format.size + padding);
    }
    /* A last index, and the element that an empty array keeps. */
    if (vk_bounds_variable_arrays(device))
        size += (uint64_t)info->maxSets *
                (physical->set_alignment + align_up(largest_descriptor(physical), physical->set_alignment));
    return size;
}

VkResult vk_CreateDescriptorPool(VkDevice device_handle, const VkDescriptorPoolCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkDescriptorPool *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_descriptor_pool *pool = vk_object_create(device, allocator, sizeof *pool);
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pool->allocator = *vk_choose_allocator(allocator, &device->allocator);
    pool->max_sets = info->maxSets;
    VkResult result = vk_memory_create(device, pool_size(device, info), VK_MEMORY_FOR_DESCRIPTORS, &pool->memory);
    if (result == VK_SUCCESS)
        *handle = vk_descriptor_pool_to_handle(pool);
    else
        vk_object_destroy(device, allocator, pool);
    return result;
}

static void free_set(struct vk_device *device, struct vk_descriptor_pool *pool, struct vk_descriptor_set *set)
{
    *(set->previous ? &set->previous->next : &pool->first) = set->next;
    *(set->next ? &set->next->previous : &pool->last) = set->previous;
    pool->used -= set->size;
    pool->set_count--;
    vk_object_finish(device, &set->object);
    set->next = pool->spare;
    pool->spare = set;
}

static void destroy_spare_set(struct vk_device *device, struct vk_descriptor_pool *pool)
{
    struct vk_descriptor_set *set = pool->spare;
    pool->spare = set->next;
    vk_set_layout_release(device, set->layout);
    vk_free(&pool->allocator, set);
}

static struct vk_descriptor_set *take_set(struct vk_device *device, struct vk_descriptor_pool *pool,
                                          struct vk_set_layout *layout)
{
    struct vk_descriptor_set *set = pool->spare;
    if (set && set->layout == layout) {
        pool->spare = set->next;
        return set;
    }
    if (set)
        destroy_spare_set(device, pool);
    set =
        vk_object_create(device, &pool->allocator, sizeof *set + layout->dynamic_count * sizeof *set->dynamic_buffers);
    if (set) {
        vk_set_layout_retain(layout);
        set->layout = layout;
    }
    return set;
}

VkResult vk_ResetDescriptorPool(VkDevice device, VkDescriptorPool handle, UNUSED VkDescriptorPoolResetFlags flags)
{
    struct vk_descriptor_pool *pool = vk_descriptor_pool_from_handle(handle);
    while (pool->last)
        free_set(vk_device_from_handle(device), pool, pool->last);
    return VK_SUCCESS;
}

void vk_DestroyDescriptorPool(VkDevice device_handle, VkDescriptorPool handle, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_descriptor_pool *pool = vk_descriptor_pool_from_handle(handle);
    if (!pool)
        return;
    vk_ResetDescriptorPool(device_handle, handle, 0);
    while (pool->spare)
        destroy_spare_set(device, pool);
    vk_memory_destroy(device, pool->memory);
    vk_object_destroy(device, allocator, handle);
}

/* Where the gap after `previous`, or the one at the start of the pool, begins. */
static uint64_t gap_start(const struct vk_descriptor_pool *pool, const struct vk_descriptor_set *previous)
{
    return previous ? previous->address + previous->size : pool->memory->address;
}

/* Finds the set after which `size` bytes are free; NULL stands for the start of the pool. */
static VkResult find_gap(const struct vk_descriptor_pool *pool, uint32_t size, struct vk_descriptor_set **previous)
{
    if (pool->set_count == pool->max_sets || pool->used + size > pool->memory->size)
        return VK_ERROR_OUT_OF_POOL_MEMORY;
    *previous = pool->last;
    if (gap_start(pool, pool->last) + size <= pool->memory->address + pool->memory->size)
        return VK_SUCCESS;
    for (const struct vk_descriptor_set *set = pool->first; set; set = set->next) {
        *previous = set->previous;
        if (gap_start(pool, set->previous) + size <= set->address)
            return VK_SUCCESS;
    }
    return VK_ERROR_FRAGMENTED_POOL;
}

static const struct vk_binding_layout *variable_binding(const struct vk_set_layout *layout)
{
    const struct vk_binding_layout *last = layout->binding_count ? &layout->bindings[layout->binding_count - 1] : NULL;
    return last && last->flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT ? last : NULL;
}

static uint32_t set_size(const struct vk_set_layout *layout, uint32_t variable_count)
{
    const struct vk_binding_layout *last = variable_binding(layout);
    return last ? last->offset + MAX(variable_count, last->stores_last_index) * last->stride : layout->size;
}

/* Shaders clamp their indices to this. An empty array gets one element of zeros for them to land on. */
static void store_last_index(const struct vk_binding_layout *binding, char *map, uint32_t count)
{
    const uint32_t last = MAX(count, 1) - 1;
    memcpy(map + vk_last_index_offset(binding), &last, sizeof last);
    if (!count)
        memset(map + binding->offset, 0, binding->stride);
}

static VkResult allocate_set(struct vk_device *device, struct vk_descriptor_pool *pool, struct vk_set_layout *layout,
                             uint32_t variable_count, VkDescriptorSet *handle)
{
    uint32_t size = align_up(set_size(layout, variable_count), device->physical->set_alignment);
    struct vk_descriptor_set *previous;
    VkResult result = find_gap(pool, size, &previous);
    if (result != VK_SUCCESS)
        return result;
    struct vk_descriptor_set *set = take_set(device, pool, layout);
    if (!set)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    set->size = size;
    set->address = gap_start(pool, previous);
    set->map = (char *)pool->memory->map + (set->address - pool->memory->address);
    set->previous = previous;
    set->next = previous ? previous->next : pool->first;
    *(previous ? &previous->next : &pool->first) = set;
    *(set->next ? &set->next->previous : &pool->last) = set;
    pool->used += size;
    pool->set_count++;

    const struct vk_binding_layout *variable = variable_binding(layout);
    if (variable && variable->stores_last_index)
        store_last_index(variable, set->map, variable_count);
    if (layout->has_immutable_samplers)
        vk_write_immutable_samplers(device, layout, set->map, size);
    *handle = vk_descriptor_set_to_handle(set);
    return VK_SUCCESS;
}

VkResult vk_FreeDescriptorSets(VkDevice device, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet *sets)
{
    for (uint32_t i = 0; i < count; i++) {
        if (sets[i])
            free_set(vk_device_from_handle(device), vk_descriptor_pool_from_handle(pool),
                     vk_descriptor_set_from_handle(sets[i]));
    }
    return VK_SUCCESS;
}

VkResult vk_AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info, VkDescriptorSet *sets)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *counts =
        vk_find_struct(info->pNext, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        VkResult result =
            allocate_set(vk_device_from_handle(device), vk_descriptor_pool_from_handle(info->descriptorPool),
                         vk_set_layout_from_handle(info->pSetLayouts[i]),
                         counts && counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0, &sets[i]);
        if (result != VK_SUCCESS) {
            vk_FreeDescriptorSets(device, info->descriptorPool, i, sets);
            memset(sets, 0, info->descriptorSetCount * sizeof *sets);
            return result;
        }
    }
    return VK_SUCCESS;
}
