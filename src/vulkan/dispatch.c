/* Finds entry points and extensions by name. */
#include "vulkan/dispatch.h"

#include <stdlib.h>

#include "util/bitset.h"
#include "vulkan/layer.h"
#include "vulkan/tables.h"

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct vk_entry_point *)entry)->name);
}

static const struct vk_entry_point *find_entry_point(const char *name)
{
    return name ? bsearch(name, vk_entry_points, vk_entry_point_count, sizeof *vk_entry_points, compare_name) : NULL;
}

static bool instance_extension_brings(const struct vk_instance *instance, const struct vk_entry_point *entry)
{
    for_each_bit (index, entry->instance_extensions) {
        if (instance->extensions.all[index])
            return true;
    }
    return false;
}

static bool device_extension_brings(const struct vk_device *device, const struct vk_entry_point *entry)
{
    bitset_for_each (index, entry->device_extensions, VK_DEVICE_EXTENSION_COUNT) {
        if (device->extensions.all[index])
            return true;
    }
    return false;
}

PFN_vkVoidFunction vk_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    const struct vk_instance *instance = vk_instance_from_handle(handle);
    const struct vk_entry_point *entry = find_entry_point(name);
    if (!entry)
        return NULL;
    if (entry->level == VK_LEVEL_GLOBAL || entry->function == (PFN_vkVoidFunction)vk_GetInstanceProcAddr)
        return entry->function;
    if (!instance || (entry->instance_extensions && !instance_extension_brings(instance, entry)))
        return NULL;
    return entry->function;
}

PFN_vkVoidFunction vk_find_physical_device_function(VkInstance instance, const char *name)
{
    const struct vk_entry_point *entry = find_entry_point(name);
    return entry && entry->level == VK_LEVEL_PHYSICAL_DEVICE ? vk_GetInstanceProcAddr(instance, name) : NULL;
}

PFN_vkVoidFunction vk_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    const struct vk_device *device = vk_device_from_handle(handle);
    const struct vk_entry_point *entry = find_entry_point(name);
    if (!device || !entry || entry->level != VK_LEVEL_DEVICE)
        return NULL;
    const struct vk_instance *instance = device->physical->instance;
    bool in_core = entry->core_version && entry->core_version <= instance->api_version;
    if (in_core || instance_extension_brings(instance, entry) || device_extension_brings(device, entry))
        return entry->function;
    return NULL;
}

VkResult vk_list_extensions(const struct vk_extension *table, const bool *offered, uint32_t table_size, uint32_t *count,
                            VkExtensionProperties *properties)
{
    struct vk_output output = vk_output_begin(properties, count);
    for (uint32_t i = 0; i < table_size; i++) {
        VkExtensionProperties *item = offered[i] ? vk_output_next(&output) : NULL;
        if (item) {
            item->specVersion = table[i].version;
            memcpy(item->extensionName, table[i].name, strlen(table[i].name) + 1);
        }
    }
    return output.result;
}

VkResult vk_enable_extensions(const struct vk_extension *table, const bool *offered, uint32_t table_size,
                              const char *const *names, uint32_t name_count, bool *enabled)
{
    for (uint32_t i = 0; i < name_count; i++) {
        uint32_t index = 0;
        while (index < table_size && strcmp(table[index].name, names[i]) != 0)
            index++;
        if (index == table_size || !offered[index])
            return VK_ERROR_EXTENSION_NOT_PRESENT;
        enabled[index] = true;
    }
    return VK_SUCCESS;
}
