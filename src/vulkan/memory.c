/* Device memory, buffers and buffer views. */
#include <stdio.h>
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

VkResult vk_memory_create_displayed(struct vk_device *device, uint64_t size, bool is_local, struct vk_memory **memory)
{
    const uint32_t local_types = vk_memory_types_with(device->physical, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    struct vk_memory request = {.size = size,
                                .type_index = is_local ? lowest_bit(local_types) : host_memory_type(device->physical),
                                .sharing = VK_MEMORY_DISPLAYED};
    return create_memory(device, &request, NULL, memory);
}

/* Without dma-bufs, a descriptor stands for host pages. */
static VkResult share_pages(struct vk_memory *request, const VkImportMemoryFdInfoKHR *import)
{
    size_t page = sysconf(_SC_PAGESIZE), size = align_up(request->size, page) + page;
    VK_TRY(import ? vk_shared_file_import(&request->file, size, import->fd)
                  : vk_shared_file_create(&request->file, size));
    request->imported = request->file.map;
    return VK_SUCCESS;
}

VkResult vk_AllocateMemory(VkDevice device_handle, const VkMemoryAllocateInfo *info,
                           const VkAllocationCallbacks *allocator, VkDeviceMemory *handle)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    const VkImportMemoryHostPointerInfoEXT *pages = vk_find_struct(info->pNext, IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    const VkImportMemoryFdInfoKHR *import = vk_find_struct(info->pNext, IMPORT_MEMORY_FD_INFO_KHR);
    const VkExportMemoryAllocateInfo *export = vk_find_struct(info->pNext, EXPORT_MEMORY_ALLOCATE_INFO);
    import = import && import->handleType ? import : NULL;
    struct vk_memory request = {
        .size = info->allocationSize,
        .type_index = info->memoryTypeIndex,
        .imported = pages && pages->handleType ? pages->pHostPointer : NULL,
        .dma_buf = import ? import->fd : -1,
    };
    *handle = VK_NULL_HANDLE;
    if (import || (export && export->handleTypes & VK_MEMORY_DESCRIPTOR_TYPES)) {
        if (device->physical->extensions.EXT_external_memory_dma_buf)
            request.sharing = import ? VK_MEMORY_IMPORTED : VK_MEMORY_EXPORTED;
        else
            VK_TRY(share_pages(&request, import));
    }

    struct vk_memory *memory = NULL;
    VkResult result = create_memory(device, &request, allocator, &memory);
    if (result != VK_SUCCESS)
        vk_shared_file_close(&request.file);
    else if (import)
        close(import->fd);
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

VkResult vk_GetMemoryFd(VkDevice device, const VkMemoryGetFdInfoKHR *info, int *descriptor)
{
    const struct vk_memory *memory = vk_memory_from_handle(info->memory);
    return memory->sharing ? backend_memory_export(vk_device_from_handle(device), memory, descriptor)
                           : vk_shared_file_export(&memory->file, descriptor);
}

/* A trial import tells whether the host can map the dma-buf. If not, only the other types are left. */
VkResult vk_GetMemoryFdProperties(VkDevice handle, VkExternalMemoryHandleTypeFlagBits type, int descriptor,
                                  VkMemoryFdPropertiesKHR *properties)
{
    struct vk_device *device = vk_device_from_handle(handle);
    const struct vk_physical_device *physical = device->physical;
    if (type != VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT || !physical->extensions.EXT_external_memory_dma_buf)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    struct vk_memory request = {
        .size = 1, .type_index = host_memory_type(physical), .sharing = VK_MEMORY_IMPORTED, .dma_buf = descriptor};
    struct vk_memory *trial = NULL;
    properties->memoryTypeBits = vk_memory_types_with(physical, 0);
    VkResult result = create_memory(device, &request, NULL, &trial);
    if (result == VK_ERROR_INVALID_EXTERNAL_HANDLE) {
        properties->memoryTypeBits &= ~vk_memory_types_with(physical, MAPPED);
        request.type_index = lowest_bit(properties->memoryTypeBits);
        result = create_memory(device, &request, NULL, &trial);
    }
    vk_memory_destroy(device, trial);
    return result == VK_ERROR_OUT_OF_DEVICE_MEMORY ? VK_ERROR_OUT_OF_HOST_MEMORY : result;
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

/* Unlike the count of free pages, MemAvailable includes the caches that the kernel would give up. */
uint64_t vk_available_host_memory(void)
{
    unsigned long kibibytes;
    FILE *file = fopen("/proc/meminfo", "re");
    bool known = file && fscanf(file, "MemTotal: %*u kB MemFree: %*u kB MemAvailable: %lu", &kibibytes) == 1;
    if (file)
        fclose(file);
    return known ? kibibytes << 10 : (uint64_t)sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
}
