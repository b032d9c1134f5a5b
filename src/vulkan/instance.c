/* Instances, and the list of their physical devices. */
#include "util/debug.h"
#include "vulkan/layer.h"
#include "vulkan/tables.h"

/* Every instance extension in the tables is implemented. */
static struct vk_instance_extensions offered_extensions(void)
{
    struct vk_instance_extensions offered;
    memset(offered.all, true, sizeof offered.all);
    return offered;
}

VkResult vk_EnumerateInstanceVersion(uint32_t *version)
{
    *version = VK_API_VERSION_1_3 | VK_HEADER_VERSION;
    return VK_SUCCESS;
}

VkResult vk_EnumerateInstanceLayerProperties(uint32_t *count, UNUSED VkLayerProperties *properties)
{
    *count = 0;
    return VK_SUCCESS;
}

VkResult vk_EnumerateInstanceExtensionProperties(const char *layer, uint32_t *count, VkExtensionProperties *properties)
{
    if (layer)
        return VK_ERROR_LAYER_NOT_PRESENT;
    struct vk_instance_extensions offered = offered_extensions();
    return vk_list_extensions(vk_instance_extension_table, offered.all, VK_INSTANCE_EXTENSION_COUNT, count, properties);
}

VkResult vk_CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    struct vk_instance_extensions offered = offered_extensions(), enabled = {0};
    VkResult result = vk_enable_extensions(vk_instance_extension_table, offered.all, VK_INSTANCE_EXTENSION_COUNT,
                                           info->ppEnabledExtensionNames, info->enabledExtensionCount, enabled.all);
    if (result != VK_SUCCESS)
        return result;

    allocator = vk_choose_allocator(allocator, &vk_default_allocator);
    struct vk_instance *instance = vk_alloc(allocator, sizeof *instance, VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    vk_init_dispatchable(&instance->object);
    instance->allocator = *allocator;
    instance->api_version = MAX(info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0, VK_API_VERSION_1_0);
    instance->extensions = enabled;
    pthread_mutex_init(&instance->lock, NULL);
    pthread_mutex_init(&instance->messenger_lock, NULL);
    *handle = vk_instance_to_handle(instance);
    return VK_SUCCESS;
}

struct vk_physical_device *vk_physical_device_add(struct vk_instance *instance)
{
    struct vk_physical_device *physical =
        vk_alloc(&instance->allocator, BACKEND_SIZE(physical_device), VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    if (!physical)
        return NULL;
    vk_init_dispatchable(&physical->object);
    physical->instance = instance;
    vk_physical_device_set_defaults(physical);

    struct vk_physical_device **link = &instance->physical_devices;
    while (*link)
        link = &(*link)->next;
    *link = physical;
    return physical;
}

static void destroy_physical_devices(struct vk_instance *instance)
{
    while (instance->physical_devices) {
        struct vk_physical_device *physical = instance->physical_devices;
        instance->physical_devices = physical->next;
        backend_physical_device_finish(physical);
        vk_free(&instance->allocator, physical);
    }
}

void vk_DestroyInstance(VkInstance handle, UNUSED const VkAllocationCallbacks *allocator)
{
    struct vk_instance *instance = vk_instance_from_handle(handle);
    if (!instance)
        return;
    destroy_physical_devices(instance);
    vk_unload_window_systems(instance);
    pthread_mutex_destroy(&instance->lock);
    pthread_mutex_destroy(&instance->messenger_lock);
    vk_free(&instance->allocator, instance);
}

static VkResult find_physical_devices(struct vk_instance *instance)
{
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&instance->lock);
    if (!instance->enumerated) {
        result = backend_enumerate_devices(instance);
        instance->enumerated = result == VK_SUCCESS;
        if (result != VK_SUCCESS)
            destroy_physical_devices(instance);
        for (struct vk_physical_device *physical = instance->physical_devices; physical; physical = physical->next) {
            vk_physical_device_complete(physical);
            debug_startup("taking %s", physical->properties.deviceName);
        }
    }
    pthread_mutex_unlock(&instance->lock);
    return result;
}

VkResult vk_EnumeratePhysicalDevices(VkInstance handle, uint32_t *count, VkPhysicalDevice *devices)
{
    struct vk_instance *instance = vk_instance_from_handle(handle);
    VkResult result = find_physical_devices(instance);
    if (result != VK_SUCCESS)
        return result;

    struct vk_output output = vk_output_begin(devices, count);
    for (struct vk_physical_device *physical = instance->physical_devices; physical; physical = physical->next) {
        VkPhysicalDevice *item = vk_output_next(&output);
        if (item)
            *item = vk_physical_device_to_handle(physical);
    }
    return output.result;
}

VkResult vk_EnumeratePhysicalDeviceGroups(VkInstance handle, uint32_t *count, VkPhysicalDeviceGroupProperties *groups)
{
    struct vk_instance *instance = vk_instance_from_handle(handle);
    VkResult result = find_physical_devices(instance);
    if (result != VK_SUCCESS)
        return result;

    struct vk_output output = vk_output_begin(groups, count);
    for (struct vk_physical_device *physical = instance->physical_devices; physical; physical = physical->next) {
        VkPhysicalDeviceGroupProperties *group = vk_output_next(&output);
        if (group)
            *group = (VkPhysicalDeviceGroupProperties){group->sType, group->pNext, .physicalDeviceCount = 1,
                                                       .physicalDevices = {vk_physical_device_to_handle(physical)}};
    }
    return output.result;
}
