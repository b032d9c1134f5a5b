/* Questions about a physical device: features, properties, queues and memory. */
#include "vulkan/layer.h"
#include "vulkan/tables.h"

static const struct vk_chained_struct *find_layout(const struct vk_chained_struct *table, VkStructureType type)
{
    while (table->member_count && table->type != type)
        table++;
    return table; /* an unknown struct gets the end of the table, which has no members */
}

void vk_GetPhysicalDeviceFeatures2(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *features)
{
    const bool *offered = (const bool *)&vk_physical_device_from_handle(handle)->features;
    vk_for_each_struct (item, features) {
        const struct vk_chained_struct *layout = find_layout(vk_features_structs, item->sType);
        for (uint32_t i = 0; i < layout->member_count; i++)
            *(VkBool32 *)((char *)item + layout->members[i].offset) = offered[layout->members[i].flat_offset];
    }
}

void vk_GetPhysicalDeviceFeatures(VkPhysicalDevice handle, VkPhysicalDeviceFeatures *features)
{
    VkPhysicalDeviceFeatures2 chain = {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2)};
    vk_GetPhysicalDeviceFeatures2(handle, &chain);
    *features = chain.features;
}

VkResult vk_enable_features(struct vk_device *device, const VkDeviceCreateInfo *info)
{
    const bool *offered = (const bool *)&device->physical->features;
    bool *enabled = (bool *)&device->features;
    VkPhysicalDeviceFeatures2 chain = {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), (void *)info->pNext};
    if (info->pEnabledFeatures)
        chain.features = *info->pEnabledFeatures;

    vk_for_each_struct (item, &chain) {
        const struct vk_chained_struct *layout = find_layout(vk_features_structs, item->sType);
        for (uint32_t i = 0; i < layout->member_count; i++) {
            const struct vk_chained_member *member = &layout->members[i];
            VkBool32 wanted;
            memcpy(&wanted, (const char *)item + member->offset, sizeof wanted);
            if (wanted && !offered[member->flat_offset]) {
                vk_report_error(device->physical->instance, "%s lacks the feature %s",
                                device->physical->properties.deviceName, vk_feature_names[member->flat_offset]);
                return VK_ERROR_FEATURE_NOT_PRESENT;
            }
            enabled[member->flat_offset] |= wanted != VK_FALSE;
        }
    }
    return VK_SUCCESS;
}

void vk_GetPhysicalDeviceProperties2(VkPhysicalDevice handle, VkPhysicalDeviceProperties2 *properties)
{
    const char *flat = (const char *)&vk_physical_device_from_handle(handle)->properties;
    vk_for_each_struct (item, properties) {
        const struct vk_chained_struct *layout = find_layout(vk_properties_structs, item->sType);
        for (uint32_t i = 0; i < layout->member_count; i++) {
            const struct vk_chained_member *member = &layout->members[i];
            memcpy((char *)item + member->offset, flat + member->flat_offset, member->size);
        }
    }
}

void vk_GetPhysicalDeviceProperties(VkPhysicalDevice handle, VkPhysicalDeviceProperties *properties)
{
    VkPhysicalDeviceProperties2 chain = {VK_TYPE(PHYSICAL_DEVICE_PROPERTIES_2)};
    vk_GetPhysicalDeviceProperties2(handle, &chain);
    *properties = chain.properties;
}

void vk_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice handle, uint32_t *count,
                                               VkQueueFamilyProperties *families)
{
    const struct vk_physical_device *physical = vk_physical_device_from_handle(handle);
    *count = families ? MIN(*count, physical->queue_family_count) : physical->queue_family_count;
    for (uint32_t i = 0; families && i < *count; i++)
        families[i] = physical->queue_families[i];
}

void vk_GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice handle, uint32_t *count,
                                                VkQueueFamilyProperties2 *families)
{
    VkQueueFamilyProperties plain[VK_MAX_QUEUE_FAMILIES];
    vk_GetPhysicalDeviceQueueFamilyProperties(handle, count, families ? plain : NULL);
    for (uint32_t i = 0; families && i < *count; i++)
        families[i].queueFamilyProperties = plain[i];
}

void vk_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties *properties)
{
    *properties = vk_physical_device_from_handle(handle)->memory;
}

void vk_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties2 *properties)
{
    vk_GetPhysicalDeviceMemoryProperties(handle, &properties->memoryProperties);
    struct vk_physical_device *physical = vk_physical_device_from_handle(handle);
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        vk_find_struct(properties->pNext, PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    if (!budget || !physical->extensions.EXT_memory_budget)
        return;
    *budget = (VkPhysicalDeviceMemoryBudgetPropertiesEXT){budget->sType, budget->pNext};
    for (uint32_t heap = 0; heap < physical->memory.memoryHeapCount; heap++) {
        uint64_t usage = budget->heapUsage[heap] = physical->heap_usage[heap];
        budget->heapBudget[heap] =
            CLAMP(usage + backend_heap_available(physical, heap), 1, physical->memory.memoryHeaps[heap].size);
    }
}

VkResult vk_EnumerateDeviceExtensionProperties(VkPhysicalDevice handle, const char *layer, uint32_t *count,
                                               VkExtensionProperties *properties)
{
    if (layer)
        return VK_ERROR_LAYER_NOT_PRESENT;
    return vk_list_extensions(vk_device_extension_table, vk_physical_device_from_handle(handle)->extensions.all,
                              VK_DEVICE_EXTENSION_COUNT, count, properties);
}

VkResult vk_EnumerateDeviceLayerProperties(UNUSED VkPhysicalDevice handle, uint32_t *count,
                                           VkLayerProperties *properties)
{
    return vk_EnumerateInstanceLayerProperties(count, properties);
}

VkResult vk_GetPhysicalDeviceToolProperties(UNUSED VkPhysicalDevice handle, uint32_t *count,
                                            UNUSED VkPhysicalDeviceToolProperties *tools)
{
    *count = 0;
    return VK_SUCCESS;
}
