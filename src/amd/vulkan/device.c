/* Devices and their memory. */
#include "amd/vulkan/graphics.h"

#include <stdlib.h>

#include "vulkan/layer.h"

const struct backend_sizes backend_sizes = {
    .physical_device = sizeof(struct amd_physical_device),
    .device = sizeof(struct amd_device),
    .queue = sizeof(struct amd_queue),
    .memory = sizeof(struct amd_memory),
    .buffer_view = sizeof(struct amd_buffer_view),
    .image = sizeof(struct amd_image),
    .image_view = sizeof(struct amd_image_view),
    .sampler = sizeof(struct amd_sampler),
    .pipeline = sizeof(struct amd_pipeline),
    .command_pool = sizeof(struct drm_command_pool),
    .command_buffer = sizeof(struct amd_command_buffer),
};

VkResult backend_device_init(struct vk_device *device)
{
    struct amd_device *amd = AMD_OBJECT(amd_device, device);
    amd->list_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    amd->kernel = &AMD_OBJECT(amd_physical_device, device->physical)->kernel;
    VK_TRY(amd_buffer_create(
        amd->kernel, &(struct amd_buffer_request){AMD_MAX_BORDER_COLORS * sizeof(VkClearColorValue), .mapped = true},
        &amd->border_colors));
    VkResult result = amd_rings_init(amd);
    if (result == VK_SUCCESS)
        result = amd_context_create(amd->kernel, &amd->context);
    if (result != VK_SUCCESS) {
        amd_rings_finish(amd);
        amd_buffer_destroy(amd->kernel, &amd->border_colors);
    }
    return result;
}

void backend_device_finish(struct vk_device *device)
{
    struct amd_device *amd = AMD_OBJECT(amd_device, device);
    for (unsigned i = 0; i < AMD_TRANSFER_PIPELINES; i++)
        vk_DestroyPipeline(vk_device_to_handle(device), vk_pipeline_to_handle(amd->image_transfers[i]), NULL);
    drm_transfers_finish(device, &amd->transfers);
    for (unsigned i = 0; i < ARRAY_SIZE(amd->counter_shaders); i++)
        vk_DestroyPipeline(vk_device_to_handle(device), vk_pipeline_to_handle(amd->counter_shaders[i]), NULL);
    amd_rings_finish(amd);
    drm_code_heap_finish(device, &amd->code_heap);
    amd_buffer_destroy(amd->kernel, &amd->border_colors);
    amdgpu_cs_ctx_free(amd->context);
    free(amd->listed);
}

static bool is_always_listed(const struct vk_memory *memory)
{
    return memory->sharing == VK_MEMORY_EXPORTED || memory->sharing == VK_MEMORY_IMPORTED;
}

/* These two need the lock. A buffer that was imported twice is listed twice, which the kernel allows. */

static VkResult list_memory(struct amd_device *device, const struct vk_memory *memory)
{
    if (device->listed_count == device->listed_capacity) {
        const uint32_t capacity = MAX(2 * device->listed_capacity, 16);
        struct drm_amdgpu_bo_list_entry *grown = reallocarray(device->listed, capacity, sizeof *grown);
        if (!grown)
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        device->listed = grown;
        device->listed_capacity = capacity;
    }
    device->listed[device->listed_count++] =
        (struct drm_amdgpu_bo_list_entry){AMD_OBJECT(amd_memory, memory)->buffer.listed_handle};
    return VK_SUCCESS;
}

static void unlist_memory(struct amd_device *device, const struct vk_memory *memory)
{
    uint32_t index = --device->listed_count;
    while (device->listed[index].bo_handle != AMD_OBJECT(amd_memory, memory)->buffer.listed_handle)
        index--;
    device->listed[index] = device->listed[device->listed_count];
}

VkResult amd_submit(struct amd_device *device, struct amd_submission *job, const struct vk_memory *displayed)
{
    pthread_mutex_lock(&device->list_lock);
    VkResult result = displayed ? list_memory(device, displayed) : VK_SUCCESS;
    if (result == VK_SUCCESS) {
        job->buffers = device->listed;
        job->buffer_count = device->listed_count;
        result = amd_context_submit(device->kernel, device->context, job);
        if (displayed)
            unlist_memory(device, displayed);
    }
    pthread_mutex_unlock(&device->list_lock);
    return result;
}

/* The CPU reads the driver's own memory too, so that is cached system memory. Shaders reach descriptors through
 * 32-bit pointers. */
VkResult backend_memory_init(struct vk_device *device, struct vk_memory *memory)
{
    struct amd_buffer *buffer = &AMD_OBJECT(amd_memory, memory)->buffer;
    struct amd_buffer_request request = {memory->size, .mapped = true,
                                         .in_32_bit_range = memory->use == VK_MEMORY_FOR_DESCRIPTORS,
                                         .sharing = memory->sharing, .dma_buf = memory->dma_buf};
    if (memory->use == VK_MEMORY_FOR_APPLICATION) {
        request.in_vram = memory->flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
        request.mapped = memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
        request.write_combined = !(memory->flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    }
    struct amd_device *amd = AMD_OBJECT(amd_device, device);
    VK_TRY(amd_buffer_create(amd->kernel, &request, buffer));
    memory->address = buffer->address;
    memory->map = buffer->map;
    if (!is_always_listed(memory))
        return VK_SUCCESS;
    pthread_mutex_lock(&amd->list_lock);
    VkResult result = list_memory(amd, memory);
    pthread_mutex_unlock(&amd->list_lock);
    if (result != VK_SUCCESS)
        amd_buffer_destroy(amd->kernel, buffer);
    return result;
}

void backend_memory_finish(struct vk_device *device, struct vk_memory *memory)
{
    struct amd_device *amd = AMD_OBJECT(amd_device, device);
    if (is_always_listed(memory)) {
        pthread_mutex_lock(&amd->list_lock);
        unlist_memory(amd, memory);
        pthread_mutex_unlock(&amd->list_lock);
    }
    amd_buffer_destroy(amd->kernel, &AMD_OBJECT(amd_memory, memory)->buffer);
}

VkResult backend_memory_export(UNUSED struct vk_device *device, const struct vk_memory *memory, int *dma_buf)
{
    return amd_buffer_export(&AMD_OBJECT(amd_memory, memory)->buffer, dma_buf);
}
