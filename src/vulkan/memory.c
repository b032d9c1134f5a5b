/* Device memory, buffers and buffer views. */
#include <sys/mman.h>
#include <unistd.h>

#include "vulkan/layer.h"

static const VkMemoryPropertyFlags MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

static _Atomic uint64_t *heap_usage(struct vk_physical_device *physical, const struct vk_memory *memory)
{
    return &physical->heap_usage[physical->memory.memoryTypes[memory->type_index].heapIndex];
}

static VkResult create_memory(struct vk_device *device, const struct vk_memory *request,
                              const VkAllocationCallbacks *allocator, struct vk_memory **created)
{
    const VkPhysicalDeviceMemoryProperties *properties = &device->physical->memory;
    const VkMemoryType *type = &properties->memoryTypes[request->type_index];
    if (request->size > properties->memoryHeaps[type->heapIndex].size)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;

    struct vk_memory *memory = vk_object_create(device, allocator, BACKEND_SIZE(memory));
    if (!memory)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *memory = *request;
    memory->flags = type->propertyFlags;
    VkResult result = backend_memory_init(device, memory);
    if (result != VK_SUCCESS) {
        vk_object_destroy(device, allocator, memory);
        return result;
    }
    *heap_usage(device->physical, memory) += memory->size;
    *created = memory;
    return VK_SUCCESS;
}

uint32_t vk_memory_types_with(const struct vk_physical_device *physical, VkMemoryPropertyFlags flags)
{
    uint32_t types = 0;
    for (uint32_t i = 0; i < physical->memory.memoryTypeCount; i++) {
        if ((physical->memory.memoryTypes[i].propertyFlags & flags) == flags)
            types |= BIT(i);
    }
    return types;
}

/* Cached if possible, since the host reads queries and copies descriptors. */
static uint32_t host_memory_type(const struct vk_physical_device *physical)
{
    uint32_t cached = vk_memory_types_with(physical, MAPPED | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return lowest_bit(cached ? cached : vk_memory_types_with(physical, MAPPED));
}

VkResult vk_memory_create(struct vk_device *device, uint64_t size, enum vk_memory_use use, struct vk_memory **memory)
{
    struct vk_memory request = {.size = MAX(size, 1), .type_index = host_memory_type(device->physical), .use = use};
    return create_memory(device, &request, NULL, memory);
}

VkResult vk_memory_import(struct vk_device *device, void *pages, uint64_t size, struct vk_memory **memory)
{
    struct vk_memory request = {.size = size, .type_index = host_memory_type(device->physical), .imported = pages};
    return create_memory(device, &request, NULL, memory);
}

void vk_memory_destroy(struct vk_device *device, struct vk_memory *memory)
{
    vk_FreeMemory(vk_device_to_handle(device), vk_memory_to_handle(memory), NULL);
}

/* Opens a file if the allocation is to be imported from a descriptor or exported as one. */
static VkResult open_file(const VkMemoryAllocateInfo *info, struct vk_shared_file *file, bool *is_import)
{
    const VkImportMemoryFdInfoKHR *import = vk_find_struct(info->pNext, IMPORT_MEMORY_FD_INFO_KHR);
    const VkExportMemoryAllocateInfo *export = vk_find_struct(info->pNext, EXPORT_MEMORY_ALLOCATE_INFO);
    size_t page = sysconf(_SC_PAGESIZE), size = align_up(info->allocationSize, page) + page;
    *is_import = import && import->handleType;
    if (*is_import)
        return vk_shared_file_import(file, size, import->fd);
    if (export && export->handleTypes & VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT)
        return vk_shared_file_create(file, size);
    return VK_SUCCESS;
}

VkResult vk_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator,
                           VkDeviceMemory *handle)
{
    const VkImportMemoryHostPointerInfoEXT *import = vk_find_struct(info->pNext, IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    struct vk_memory request = {
        .size = info->allocationSize,
        .type_index = info->memoryTypeIndex,
        .imported = import && import->handleType ? import->pHostPointer : NULL,
    };
    bool is_import;
    VK_TRY(open_file(info, &request.file, &is_import));
    if (request.file.map)
        request.imported = request.file.map;

    struct vk_memory *memory = NULL;
    VkResult result = create_memory(vk_device_from_handle(device), &request, allocator, &memory);
    /* After a failed import, the descriptor is still the application's. */
    if (result != VK_SUCCESS && is_import)
        munmap(request.file.map, request.file.size);
    else if (result != VK_SUCCESS)
        vk_shared_file_close(&request.file);
    *handle = vk_memory_to_handle(memory);
    return result;
}

void vk_FreeMemory(VkDevice device_handle, VkDeviceMemory handle, const VkAllocationCallbacks *allocator)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_memory *memory = vk_memory_from_handle(handle);
    if (!memory)
        return;
    *heap_usage(device->physical, memory) -= memory->size;
    backend_memory_finish(device, memory);
    vk_shared_file_close(&memory->file);
    vk_object_destroy(device, allocator, memory);
}

VkResult vk_GetMemoryFd(UNUSED VkDevice device, const VkMemoryGetFdInfoKHR *info, int *descriptor)
{
    return vk_shared_file_export(&vk_memory_from_handle(info->memory)->file, descriptor);
}

/* This may not be asked about opaque descriptors, and no other kind can be imported. */
VkResult vk_GetMemoryFdProperties(UNUSED VkDevice device, UNUSED VkExternalMemoryHandleTypeFlagBits type,
                                  UNUSED int descriptor, UNUSED VkMemoryFdPropertiesKHR *properties)
{
    return VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VkResult vk_GetMemoryHostPointerProperties(VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
                                           UNUSED const void *pointer, VkMemoryHostPointerPropertiesEXT *properties)
{
    if (type != VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    properties->memoryTypeBits = BIT(host_memory_type(vk_device_from_handle(device)->physical));
    return VK_SUCCESS;
}

/* Host-visible memory is always mapped and always coherent. */
VkResult vk_MapMemory(UNUSED VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, UNUSED VkDeviceSize size,
                      UNUSED VkMemoryMapFlags flags, void **data)
{
    char *map = vk_memory_from_handle(handle)->map;
    *data = map ? map + offset : NULL;
    return map ? VK_SUCCESS : VK_ERROR_MEMORY_MAP_FAILED;
}

void vk_UnmapMemory(UNUSED VkDevice device, UNUSED VkDeviceMemory memory)
{
}

VkResult vk_FlushMappedMemoryRanges(UNUSED VkDevice device, UNUSED uint32_t count,
                                    UNUSED const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

VkResult vk_InvalidateMappedMemoryRanges(UNUSED VkDevice device, UNUSED uint32_t count,
                                         UNUSED const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

void vk_fill_memory_requirements(const struct vk_device *device, uint64_t size, uint64_t alignment,
                                 VkMemoryRequirements2 *requirements)
{
    requirements->memoryRequirements =
        (VkMemoryRequirements){size, alignment, vk_memory_types_with(device->physical, 0)};
    VkMemoryDedicatedRequirements *dedicated = vk_find_struct(requirements->pNext, MEMORY_DEDICATED_REQUIREMENTS);
    if (dedicated)
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
}

VkResult vk_CreateBuffer(VkDevice device_handle, const VkBufferCreateInfo *info, const VkAllocationCallbacks *allocator,
                         VkBuffer *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (info->size > device->physical->properties.maxBufferSize)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    struct vk_buffer *buffer = vk_object_create(device, allocator, sizeof *buffer);
    if (!buffer)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    buffer->size = info->size;
    buffer->usage = info->usage;
    *handle = vk_buffer_to_handle(buffer);
    return VK_SUCCESS;
}

void vk_DestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, buffer);
}

static void get_buffer_requirements(VkDevice handle, uint64_t size, VkMemoryRequirements2 *requirements)
{
    const struct vk_device *device = vk_device_from_handle(handle);
    const struct vk_properties *limits = &device->physical->properties;
    uint64_t alignment = MAX(MAX(device->physical->buffer_alignment, limits->minTexelBufferOffsetAlignment),
                             MAX(limits->minUniformBufferOffsetAlignment, limits->minStorageBufferOffsetAlignment));
    vk_fill_memory_requirements(device, MAX(align_up(size, alignment), size), alignment, requirements);
}

void vk_GetDeviceBufferMemoryRequirements(VkDevice device, const VkDeviceBufferMemoryRequirements *info,
                                          VkMemoryRequirements2 *requirements)
{
    get_buffer_requirements(device, info->pCreateInfo->size, requirements);
}

void vk_GetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                                     VkMemoryRequirements2 *requirements)
{
    get_buffer_requirements(device, vk_buffer_from_handle(info->buffer)->size, requirements);
}

void vk_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *requirements)
{
    VkMemoryRequirements2 chain = {VK_TYPE(MEMORY_REQUIREMENTS_2)};
    get_buffer_requirements(device, vk_buffer_from_handle(buffer)->size, &chain);
    *requirements = chain.memoryRequirements;
}

VkResult vk_BindBufferMemory(UNUSED VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset)
{
    vk_buffer_from_handle(buffer)->address = vk_memory_from_handle(memory)->address + offset;
    return VK_SUCCESS;
}

VkResult vk_BindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos)
{
    for (uint32_t i = 0; i < count; i++)
        vk_BindBufferMemory(device, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    return VK_SUCCESS;
}

VkDeviceAddress vk_GetBufferDeviceAddress(UNUSED VkDevice device, const VkBufferDeviceAddressInfo *info)
{
    return vk_buffer_address(info->buffer, 0);
}

VkResult vk_CreateBufferView(VkDevice device_handle, const VkBufferViewCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkBufferView *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_buffer_view *view = vk_object_create(device, allocator, BACKEND_SIZE(buffer_view));
    if (!view)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    view->format = info->format;
    view->usage = vk_buffer_from_handle(info->buffer)->usage;
    view->range = vk_buffer_range(info->buffer, info->offset, info->range);
    view->texel_count = view->range.size / format_describe(info->format)->block_size;

    VkResult result = backend_buffer_view_init(device, view);
    if (result == VK_SUCCESS)
        *handle = vk_buffer_view_to_handle(view);
    else
        vk_object_destroy(device, allocator, view);
    return result;
}

void vk_DestroyBufferView(VkDevice device, VkBufferView view, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, view);
}
