/* Descriptor set layouts and pipeline layouts.
 *
 * Pipelines and sets go on using a set layout after the application has destroyed it, so it is counted, and it comes
 * from the device's allocator. */
#include "vulkan/layer.h"

/* Offsets in a set stay well inside 32 bits. */
enum { MAX_SET_SIZE = 1 << 30 };

static bool has_immutable_samplers(const VkDescriptorSetLayoutBinding *binding)
{
    VkDescriptorType type = binding->descriptorType;
    return (type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
           binding->pImmutableSamplers;
}

/* It has room for an image and a sampler only where they are no larger together than the other types. */
static struct vk_descriptor_format mutable_format(const struct vk_physical_device *physical)
{
    struct vk_descriptor_format format = {0};
    for (uint32_t type = 0; type < VK_DESCRIPTOR_TYPE_COUNT; type++) {
        if (type != VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && !vk_descriptor_is_dynamic(type))
            format = (struct vk_descriptor_format){MAX(format.size, physical->descriptors[type].size),
                                                   MAX(format.alignment, physical->descriptors[type].alignment)};
    }
    return format;
}

struct vk_descriptor_format vk_descriptor_format(const struct vk_physical_device *physical, VkDescriptorType type)
{
    if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return (struct vk_descriptor_format){1, physical->set_alignment};
    if (vk_descriptor_is_dynamic(type))
        return (struct vk_descriptor_format){0, 1};

    const struct vk_descriptor_format format =
        type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT ? mutable_format(physical) : physical->descriptors[type];
    return (struct vk_descriptor_format){format.size, MAX(format.alignment, 1)};
}

static bool mutable_types_fit(const struct vk_physical_device *physical, const VkDescriptorSetLayoutCreateInfo *info)
{
    const VkMutableDescriptorTypeCreateInfoEXT *lists =
        vk_find_struct(info->pNext, MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
    for (uint32_t i = 0; lists && i < lists->mutableDescriptorTypeListCount; i++) {
        const VkMutableDescriptorTypeListEXT *list = &lists->pMutableDescriptorTypeLists[i];
        for (uint32_t j = 0; j < list->descriptorTypeCount; j++) {
            const VkDescriptorType type = list->pDescriptorTypes[j];
            if ((unsigned)type >= VK_DESCRIPTOR_TYPE_COUNT ||
                physical->descriptors[type].size > mutable_format(physical).size)
                return false;
        }
    }
    return true;
}

static VkDescriptorBindingFlags binding_flags(const VkDescriptorSetLayoutCreateInfo *info, uint32_t index)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        vk_find_struct(info->pNext, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    return flags && flags->bindingCount ? flags->pBindingFlags[index] : 0;
}

static void place_bindings(const struct vk_physical_device *physical, struct vk_set_layout *layout)
{
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        struct vk_binding_layout *binding = &layout->bindings[i];
        struct vk_descriptor_format format = vk_descriptor_format(physical, binding->type);
        layout->size += binding->stores_last_index ? sizeof(uint32_t) : 0;
        binding->offset = binding->count ? align_up(layout->size, format.alignment) : layout->size;
        binding->stride = format.size;
        layout->binding_flags |= binding->flags;
        binding->dynamic_index = layout->dynamic_count;
        layout->size = binding->offset + binding->count * binding->stride;
        if (vk_descriptor_is_dynamic(binding->type))
            layout->dynamic_count += binding->count;
    }
}

bool vk_bounds_variable_arrays(const struct vk_device *device)
{
    return device->features.robustBufferAccess && device->features.descriptorBindingVariableDescriptorCount;
}

void vk_GetDescriptorSetLayoutSupport(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                      VkDescriptorSetLayoutSupport *support)
{
    const struct vk_physical_device *physical = vk_device_from_handle(device)->physical;
    const VkDescriptorSetLayoutBinding *variable = NULL;
    uint64_t size = 0, variable_size = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        struct vk_descriptor_format format = vk_descriptor_format(physical, binding->descriptorType);
        size += format.alignment + (uint64_t)binding->descriptorCount * format.size;
        if (binding_flags(info, i) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) {
            variable = binding;
            variable_size = format.size;
        }
    }
    support->supported = size <= MAX_SET_SIZE && mutable_types_fit(physical, info);

    VkDescriptorSetVariableDescriptorCountLayoutSupport *limit =
        vk_find_struct(support->pNext, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
    if (!limit)
        return;
    if (!variable || !support->supported)
        limit->maxVariableDescriptorCount = 0;
    else if (variable->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        limit->maxVariableDescriptorCount = physical->properties.maxInlineUniformBlockSize;
    else
        limit->maxVariableDescriptorCount = variable->descriptorCount + (MAX_SET_SIZE - size) / MAX(variable_size, 1);
}

static void make_key(struct vk_set_layout *layout)
{
    cache_key_add(&layout->key, &layout->flags, sizeof layout->flags);
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        if (layout->bindings[i].count) {
            layout->key.words[0] += i;
            cache_key_add(&layout->key, &layout->bindings[i],
                          offsetof(struct vk_binding_layout, flags) + sizeof(VkFlags));
        }
    }
}

VkResult vk_CreateDescriptorSetLayout(VkDevice device_handle, const VkDescriptorSetLayoutCreateInfo *info,
                                      UNUSED const VkAllocationCallbacks *allocator, VkDescriptorSetLayout *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    VkDescriptorSetLayoutSupport support = {0};
    vk_GetDescriptorSetLayoutSupport(device_handle, info, &support);
    if (!support.supported)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;

    size_t binding_count = 0, sampler_count = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        binding_count = MAX(binding_count, (size_t)info->pBindings[i].binding + 1);
        if (has_immutable_samplers(&info->pBindings[i]))
            sampler_count += info->pBindings[i].descriptorCount;
    }
    size_t size = sizeof(struct vk_set_layout) + binding_count * sizeof(struct vk_binding_layout);
    struct vk_set_layout *layout = vk_object_create(device, NULL, size + sampler_count * sizeof(void *));
    if (!layout)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    layout->references = 1;
    layout->flags = info->flags;
    layout->binding_count = binding_count;
    layout->has_immutable_samplers = sampler_count;

    struct vk_sampler **samplers = (struct vk_sampler **)((char *)layout + size);
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        layout->bindings[given->binding] = (struct vk_binding_layout){
            .type = given->descriptorType,
            .count = given->descriptorCount,
            .stages = given->stageFlags,
            .flags = binding_flags(info, i),
            .immutable_samplers = has_immutable_samplers(given) ? samplers : NULL,
            .stores_last_index = vk_bounds_variable_arrays(device) && given->descriptorCount &&
                                 binding_flags(info, i) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT &&
                                 given->descriptorType != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK,
        };
        for (uint32_t element = 0; has_immutable_samplers(given) && element < given->descriptorCount; element++)
            *samplers++ = vk_sampler_from_handle(given->pImmutableSamplers[element]);
    }
    place_bindings(device->physical, layout);
    make_key(layout);
    *handle = vk_set_layout_to_handle(layout);
    return VK_SUCCESS;
}

void vk_set_layout_retain(struct vk_set_layout *layout)
{
    atomic_fetch_add_explicit(&layout->references, 1, memory_order_relaxed);
}

void vk_set_layout_release(struct vk_device *device, struct vk_set_layout *layout)
{
    if (layout && atomic_fetch_sub(&layout->references, 1) == 1)
        vk_object_destroy(device, NULL, layout);
}

void vk_DestroyDescriptorSetLayout(VkDevice device, VkDescriptorSetLayout layout,
                                   UNUSED const VkAllocationCallbacks *allocator)
{
    vk_set_layout_release(vk_device_from_handle(device), vk_set_layout_from_handle(layout));
}

void vk_pipeline_layout_merge(struct vk_pipeline_layout *layout, const struct vk_pipeline_layout *other)
{
    layout->set_count = MAX(layout->set_count, other->set_count);
    layout->push_constant_size = MAX(layout->push_constant_size, other->push_constant_size);
    layout->dynamic_count = 0;
    for (uint32_t i = 0; i < layout->set_count; i++) {
        if (!layout->sets[i] && other->sets[i]) {
            layout->sets[i] = other->sets[i];
            vk_set_layout_retain(layout->sets[i]);
        }
        layout->dynamic_start[i] = layout->dynamic_count;
        layout->dynamic_count += layout->sets[i] ? layout->sets[i]->dynamic_count : 0;
    }
}

void vk_pipeline_layout_finish(struct vk_device *device, struct vk_pipeline_layout *layout)
{
    for (uint32_t i = 0; i < layout->set_count; i++)
        vk_set_layout_release(device, layout->sets[i]);
}

VkResult vk_CreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkPipelineLayout *handle)
{
    struct vk_pipeline_layout *layout = vk_object_create(vk_device_from_handle(device), allocator, sizeof *layout);
    if (!layout)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct vk_pipeline_layout given = {.set_count = info->setLayoutCount};
    for (uint32_t i = 0; i < info->setLayoutCount; i++)
        given.sets[i] = vk_set_layout_from_handle(info->pSetLayouts[i]);
    for (uint32_t i = 0; i < info->pushConstantRangeCount; i++) {
        const VkPushConstantRange *range = &info->pPushConstantRanges[i];
        given.push_constant_size = MAX(given.push_constant_size, range->offset + range->size);
    }
    vk_pipeline_layout_merge(layout, &given);
    *handle = vk_pipeline_layout_to_handle(layout);
    return VK_SUCCESS;
}

void vk_DestroyPipelineLayout(VkDevice device_handle, VkPipelineLayout handle, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (handle)
        vk_pipeline_layout_finish(device, vk_pipeline_layout_from_handle(handle));
    vk_object_destroy(device, allocator, handle);
}
