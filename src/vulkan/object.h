/* What all API objects share: handles, host allocation and walking `pNext` chains. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "util/macros.h"

struct vk_object {
    uintptr_t loader_data; /* the loader keeps its dispatch table in the first word of a dispatchable object */
    struct vk_private_value *private_values;
};

/* A handle is the object's address. This defines NAME_from_handle() and NAME_to_handle(). */
#define VK_DEFINE_CASTS(name, handle_type)                            \
    static inline struct name *name##_from_handle(handle_type handle) \
    {                                                                 \
        return (struct name *)handle;                                 \
    }                                                                 \
    static inline handle_type name##_to_handle(struct name *object)   \
    {                                                                 \
        return (handle_type)object;                                   \
    }

/* Declares `item` and visits each struct of a chain. */
#define vk_for_each_struct(item, chain) \
    for (VkBaseOutStructure *item = (VkBaseOutStructure *)(chain); (item); (item) = (item)->pNext)

static inline void *vk_find_struct_of_type(const void *chain, VkStructureType type)
{
    vk_for_each_struct (item, chain) {
        if (item->sType == type)
            return item;
    }
    return NULL;
}

#define VK_TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define vk_find_struct(chain, name) vk_find_struct_of_type(chain, VK_STRUCTURE_TYPE_##name)

/* Returns the result of a call that does not succeed. For functions whose caller cleans up. */
#define VK_TRY(call)             \
    do {                         \
        VkResult tried = (call); \
        if (tried != VK_SUCCESS) \
            return tried;        \
    } while (0)

/* The callbacks that use the C library. */
extern const VkAllocationCallbacks vk_default_allocator;

/* Zeroed memory, aligned to 16 bytes, or NULL. */
void *vk_alloc(const VkAllocationCallbacks *allocator, size_t size, VkSystemAllocationScope scope);
void vk_free(const VkAllocationCallbacks *allocator, void *memory);

/* Serves the calls that either count items or fill an array:
 *
 *     struct vk_output output = vk_output_begin(items, count);
 *     if ((item = vk_output_next(&output))) ...
 *     return output.result;
 */
struct vk_output {
    char *items;
    size_t item_size;
    uint32_t capacity, *count;
    VkResult result;
};

#define vk_output_begin(items, count) vk_output_begin_sized(items, sizeof *(items), count)
struct vk_output vk_output_begin_sized(void *items, size_t item_size, uint32_t *count);
void *vk_output_next(struct vk_output *output);
