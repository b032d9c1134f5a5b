/* Host allocation, the life of an object, and private data. */
#include <stdlib.h>
#include <vulkan/vk_icd.h>

#include "vulkan/layer.h"

enum { ALIGNMENT = 16 };

struct vk_private_slot {
    struct vk_object object;
    uint64_t id; /* never reused, so a destroyed slot's values cannot show through a new one */
};

struct vk_private_value {
    struct vk_private_value *next;
    uint64_t slot_id, value;
};

VK_DEFINE_CASTS(vk_private_slot, VkPrivateDataSlot)

/* vk_alloc() and vk_free() know this one by its missing functions. */
const VkAllocationCallbacks vk_default_allocator = {0};

void *vk_alloc(const VkAllocationCallbacks *allocator, size_t size, VkSystemAllocationScope scope)
{
    if (!allocator->pfnAllocation)
        return calloc(1, size);
    void *memory = allocator->pfnAllocation(allocator->pUserData, size, ALIGNMENT, scope);
    return memory ? memset(memory, 0, size) : NULL;
}

void vk_free(const VkAllocationCallbacks *allocator, void *memory)
{
    if (!allocator->pfnFree)
        free(memory);
    else if (memory)
        allocator->pfnFree(allocator->pUserData, memory);
}

struct vk_output vk_output_begin_sized(void *items, size_t item_size, uint32_t *count)
{
    struct vk_output output = {items, item_size, items ? *count : UINT32_MAX, count, VK_SUCCESS};
    *count = 0;
    return output;
}

void *vk_output_next(struct vk_output *output)
{
    if (*output->count == output->capacity) {
        output->result = VK_INCOMPLETE;
        return NULL;
    }
    uint32_t index = (*output->count)++;
    return output->items ? output->items + index * output->item_size : NULL;
}

void vk_init_dispatchable(struct vk_object *object)
{
    object->loader_data = ICD_LOADER_MAGIC;
}

void *vk_object_create(struct vk_device *device, const VkAllocationCallbacks *allocator, size_t size)
{
    return vk_alloc(vk_choose_allocator(allocator, &device->allocator), size, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
}

void vk_object_finish(struct vk_device *device, struct vk_object *object)
{
    while (object->private_values) {
        struct vk_private_value *value = object->private_values;
        object->private_values = value->next;
        vk_free(&device->allocator, value);
    }
}

void vk_object_destroy(struct vk_device *device, const VkAllocationCallbacks *allocator, void *object)
{
    if (!object)
        return;
    vk_object_finish(device, object);
    vk_free(vk_choose_allocator(allocator, &device->allocator), object);
}

VkResult vk_CreatePrivateDataSlot(VkDevice device_handle, UNUSED const VkPrivateDataSlotCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkPrivateDataSlot *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_private_slot *slot = vk_object_create(device, allocator, sizeof *slot);
    if (!slot)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    pthread_mutex_lock(&device->lock);
    slot->id = device->private_slot_count++;
    pthread_mutex_unlock(&device->lock);
    *handle = vk_private_slot_to_handle(slot);
    return VK_SUCCESS;
}

void vk_DestroyPrivateDataSlot(VkDevice device, VkPrivateDataSlot slot, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, slot);
}

/* The link that holds the slot's value, or the empty one at the end of the list. */
static struct vk_private_value **find_private_value(uint64_t object, VkPrivateDataSlot slot)
{
    struct vk_private_value **link = &((struct vk_object *)(uintptr_t)object)->private_values;
    while (*link && (*link)->slot_id != vk_private_slot_from_handle(slot)->id)
        link = &(*link)->next;
    return link;
}

VkResult vk_SetPrivateData(VkDevice device_handle, UNUSED VkObjectType type, uint64_t object, VkPrivateDataSlot slot,
                           uint64_t data)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    pthread_mutex_lock(&device->lock);
    struct vk_private_value **link = find_private_value(object, slot);
    if (!*link)
        *link = vk_alloc(&device->allocator, sizeof **link, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    struct vk_private_value *value = *link;
    if (value) {
        value->slot_id = vk_private_slot_from_handle(slot)->id;
        value->value = data;
    }
    pthread_mutex_unlock(&device->lock);
    return value ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

void vk_GetPrivateData(VkDevice device_handle, UNUSED VkObjectType type, uint64_t object, VkPrivateDataSlot slot,
                       uint64_t *data)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    pthread_mutex_lock(&device->lock);
    const struct vk_private_value *value = *find_private_value(object, slot);
    *data = value ? value->value : 0;
    pthread_mutex_unlock(&device->lock);
}
