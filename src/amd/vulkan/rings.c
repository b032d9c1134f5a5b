/* The device's own buffers that shaders use. All are in the 32-bit range, so one user SGPR finds each. */
#include "amd/vulkan/graphics.h"

enum { DWORD = sizeof(uint32_t) };

/* Between the control block and the draw ring lies, for each ring, a command buffer that tells it of them. */
static struct amd_ib write_start(const struct amd_buffer *rings, bool for_compute)
{
    const uint32_t offset = AMD_DRAW_RING_OFFSET - (1 + for_compute) * AMD_IB_ALIGNMENT * DWORD;
    uint32_t *start = (uint32_t *)rings->map + offset / DWORD;
    amd_put_padding(amd_put_packet(start, DISPATCH_TASK_STATE_INIT, AMD_LOW_HIGH(rings->address)), start, 0);
    *start |= AMD_SET(PACKET, COMPUTE, for_compute);
    return (struct amd_ib){rings->address + offset, AMD_IB_ALIGNMENT};
}

static void start_task_rings(struct amd_device *device)
{
    const struct amd_buffer *rings = &device->rings[AMD_RING_TASKS];
    memset(rings->map, 0, AMD_PAYLOAD_RING_OFFSET);
    *(struct amd_task_control *)rings->map =
        (struct amd_task_control){AMD_TASK_ENTRIES,
                                  AMD_TASK_ENTRIES,
                                  AMD_TASK_ENTRIES,
                                  AMD_TASK_ENTRIES,
                                  {AMD_LOW_HIGH(rings->address + AMD_DRAW_RING_OFFSET)}};
    for (unsigned i = 0; i < ARRAY_SIZE(device->task_starts); i++)
        device->task_starts[i] = write_start(rings, i == AMD_COMPUTE_FAMILY);
}

static VkResult create_ring(struct amd_device *device, enum amd_ring ring)
{
    static const uint32_t sizes[AMD_RING_COUNT] = {
        [AMD_RING_TESSELLATION] = AMD_FACTOR_RING_SIZE + AMD_OFFCHIP_BLOCKS * AMD_OFFCHIP_BLOCK_SIZE,
        [AMD_RING_EMITTED] = AMD_EMITTED_RING_SIZE,
        [AMD_RING_COUNTER] = sizeof(uint64_t),
        [AMD_RING_TASKS] = AMD_PAYLOAD_RING_OFFSET + AMD_TASK_ENTRIES * AMD_MAX_PAYLOAD_SIZE,
        [AMD_RING_OVERFLOW] = AMD_OVERFLOW_ENTRIES * AMD_OVERFLOW_ENTRY_SIZE,
    };
    const bool for_tasks = ring == AMD_RING_TASKS;
    const struct amd_buffer_request request = {sizes[ring], .in_vram = true, .mapped = for_tasks,
                                               .write_combined = for_tasks, .in_32_bit_range = true};
    VK_TRY(amd_buffer_create(device->kernel, &request, &device->rings[ring]));
    if (for_tasks)
        start_task_rings(device);
    return VK_SUCCESS;
}

/* Preambles and queries name these two before any shader does. */
VkResult amd_rings_init(struct amd_device *device)
{
    if (device->base.features.tessellationShader)
        VK_TRY(create_ring(device, AMD_RING_TESSELLATION));
    return device->base.features.pipelineStatisticsQuery ? create_ring(device, AMD_RING_COUNTER) : VK_SUCCESS;
}

void amd_rings_finish(struct amd_device *device)
{
    for (enum amd_ring ring = 0; ring < AMD_RING_COUNT; ring++)
        amd_buffer_destroy(device->kernel, &device->rings[ring]);
}

VkResult amd_provide_rings(struct amd_device *device, const struct amd_user_data *plan)
{
    if (plan->changing == plan->count)
        return VK_SUCCESS;
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&device->code_heap.lock);
    for (enum amd_ring ring = 0; ring < AMD_RING_COUNT && result == VK_SUCCESS; ring++)
        if (plan->rings[ring] && !device->rings[ring].size)
            result = create_ring(device, ring);
    pthread_mutex_unlock(&device->code_heap.lock);
    return result;
}

/* The rings can change only while the geometry engine is idle and flushed. */
uint32_t *amd_put_ring_sizes(uint32_t *out, const struct amd_device *device)
{
    if (!device->base.features.geometryShader && !device->base.features.tessellationShader)
        return out;
    out = amd_put_event(out, AMD_EVENT_VGT_FLUSH);
    if (device->base.features.geometryShader)
        out = amd_set(out, VGT_ESGS_RING_SIZE, 0, AMD_EMITTED_RING_SIZE / AMD_ADDRESS_GRANULE);
    return device->base.features.tessellationShader ? amd_put_tessellation_rings(out, device) : out;
}

uint32_t *amd_put_ring_addresses(uint32_t *out, const struct amd_device *device, const struct amd_shader *shader)
{
    for (enum amd_ring ring = 0; ring < AMD_RING_COUNT; ring++)
        if (shader->user_data.rings[ring])
            out = amd_put_registers(out, shader->first_register + shader->user_data.rings[ring],
                                    device->rings[ring].address);
    return out;
}
