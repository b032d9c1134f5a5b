/* Devices and their memory. */
#include "amd/vulkan/graphics.h"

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
    amd->kernel = &AMD_OBJECT(amd_physical_device, device->physical)->kernel;
    VK_TRY(amd_buffer_create(
        amd->kernel, &(struct amd_buffer_request){AMD_MAX_BORDER_COLORS * sizeof(VkClearColorValue), .mapped = true},
        &amd->border_colors));
    VkResult result = device->features.tessellationShader ? amd_create_tessellation_rings(amd) : VK_SUCCESS;
    if (result == VK_SUCCESS)
        result = amd_context_create(amd->kernel, &amd->context);
    if (result != VK_SUCCESS) {
        amd_buffer_destroy(amd->kernel, &amd->tessellation_rings);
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
    amd_buffer_destroy(amd->kernel, &amd->overflow_ring);
    amd_buffer_destroy(amd->kernel, &amd->task_rings);
    amd_buffer_destroy(amd->kernel, &amd->tessellation_rings);
    drm_code_heap_finish(device, &amd->code_heap);
    amd_buffer_destroy(amd->kernel, &amd->border_colors);
    amdgpu_cs_ctx_free(amd->context);
}

/* The CPU reads the driver's own memory too, so that is cached system memory. Shaders reach descriptors through
 * 32-bit pointers. */
VkResult backend_memory_init(struct vk_device *device, struct vk_memory *memory)
{
    struct amd_buffer *buffer = &AMD_OBJECT(amd_memory, memory)->buffer;
    struct amd_buffer_request request = {memory->size, .mapped = true,
                                         .in_32_bit_range = memory->use == VK_MEMORY_FOR_DESCRIPTORS};
    if (memory->use == VK_MEMORY_FOR_APPLICATION) {
        request.in_vram = memory->flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
        request.mapped = memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
        request.write_combined = !(memory->flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    }
    VK_TRY(amd_buffer_create(AMD_OBJECT(amd_device, device)->kernel, &request, buffer));
    memory->address = buffer->address;
    memory->map = buffer->map;
    return VK_SUCCESS;
}

void backend_memory_finish(struct vk_device *device, struct vk_memory *memory)
{
    amd_buffer_destroy(AMD_OBJECT(amd_device, device)->kernel, &AMD_OBJECT(amd_memory, memory)->buffer);
}
