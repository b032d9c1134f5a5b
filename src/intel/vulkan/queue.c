/* The queue: a context of the kernel's, with one job for each command buffer. */
#include "intel/vulkan/commands.h"

enum { PREAMBLE_SIZE = 4096, PAGE_SIZE = 4096, ALL_PAGES = (1 << 20) - 1, SELECT_MASK = 0x13 };

static struct intel_queue *queue_of(struct vk_queue *queue)
{
    return CONTAINER_OF(queue, struct intel_queue, base.base);
}

#define PUT(next, name, ...) \
    (intel_pack_##name(next, &(struct intel_##name){__VA_ARGS__}), (next) += INTEL_DWORDS_##name)

/* Selecting a pipeline and moving the bases both need the caches flushed before, and invalidated. */
static void write_preamble(uint32_t *next)
{
    const struct intel_pipe_control invalidate = {.state_invalidate = true,
                                                  .constant_invalidate = true,
                                                  .texture_invalidate = true,
                                                  .instruction_invalidate = true};
    PUT(next, pipe_control, .hdc_flush = true, .render_flush = true, .depth_flush = true, .depth_stall = true,
        .streamer_stall = true);
    PUT(next, base_addresses, .set_general = true, .general_mocs = INTEL_MOCS_CACHED,
        .stateless_mocs = INTEL_MOCS_CACHED, .l1_policy = INTEL_L1_WRITE_BACK, .set_surface = true,
        .surface_mocs = INTEL_MOCS_CACHED, .surface = INTEL_HEAP_BASE, .set_dynamic = true,
        .dynamic_mocs = INTEL_MOCS_CACHED, .dynamic = INTEL_HEAP_BASE, .set_indirect = true,
        .indirect_mocs = INTEL_MOCS_CACHED, .set_instruction = true, .instruction_mocs = INTEL_MOCS_CACHED,
        .instruction = INTEL_DRIVER_BASE, .set_general_size = true, .general_pages = ALL_PAGES,
        .set_dynamic_size = true, .dynamic_pages = INTEL_HEAP_SIZE / PAGE_SIZE, .set_indirect_size = true,
        .indirect_pages = ALL_PAGES, .set_instruction_size = true, .instruction_pages = ALL_PAGES, .set_bindless = true,
        .bindless_mocs = INTEL_MOCS_CACHED, .bindless = INTEL_HEAP_BASE,
        .last_bindless_surface = INTEL_HEAP_SIZE / INTEL_SURFACE_STATE_BYTES - 1, .set_bindless_sampler = true,
        .bindless_sampler_mocs = INTEL_MOCS_CACHED);
    intel_pack_pipe_control(next, &invalidate);
    next += INTEL_DWORDS_pipe_control;
    PUT(next, pipeline_select, .pipeline = INTEL_PIPELINE_COMPUTE, .media_clock_gating = true, .mask = SELECT_MASK);
    *next = intel_layouts[INTEL_LAYOUT_batch_end].header;
}

VkResult backend_queue_init(struct vk_queue *queue)
{
    struct intel_queue *self = queue_of(queue);
    const struct intel_device *device = intel_device_of(queue->device);
    if (device->kernel->create_context(device->fd, &self->context))
        return VK_ERROR_INITIALIZATION_FAILED;
    VkResult result = drm_queue_init(&self->base, device->fd);
    if (result == VK_SUCCESS) {
        result = vk_memory_create(queue->device, PREAMBLE_SIZE, VK_MEMORY_FOR_DRIVER, &self->preamble);
        if (result == VK_SUCCESS) {
            write_preamble(self->preamble->map);
            return VK_SUCCESS;
        }
        drm_queue_finish(&self->base);
    }
    device->kernel->destroy_context(device->fd, self->context);
    return result;
}

void backend_queue_finish(struct vk_queue *queue)
{
    struct intel_queue *self = queue_of(queue);
    const struct intel_device *device = intel_device_of(queue->device);
    vk_memory_destroy(queue->device, self->preamble);
    drm_queue_finish(&self->base);
    device->kernel->destroy_context(device->fd, self->context);
}

/* The device has one queue, so a submission never waits for another. */
VkResult backend_queue_submit(struct vk_queue *queue, const struct vk_submission *submission)
{
    struct intel_queue *self = queue_of(queue);
    struct intel_device *device = intel_device_of(queue->device);
    struct intel_job job = {.context = self->context, .timeline = self->base.timeline};
    uint32_t count = submission->command_buffer_count;
    VkResult result = VK_SUCCESS;
    if (!self->is_prepared || !count) {
        job.point = count ? 0 : submission->serial;
        result = intel_submit(device, &job, self->preamble);
        self->is_prepared = true;
    }
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++) {
        job.point = i + 1 == count ? submission->serial : 0;
        result = intel_submit(device, &job, intel_commands_of(submission->command_buffers[i])->first_chunk);
    }
    return result;
}

VkResult backend_queue_wait(struct vk_queue *queue, uint64_t serial, uint64_t deadline)
{
    const struct intel_queue *self = queue_of(queue);
    const struct intel_device *device = intel_device_of(queue->device);
    VkResult result = drm_queue_wait(&self->base, serial, deadline);
    return result == VK_SUCCESS && device->kernel->was_reset(device->fd, self->context) ? VK_ERROR_DEVICE_LOST : result;
}
