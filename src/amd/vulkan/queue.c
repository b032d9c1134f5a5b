/* Queues. Each submission starts with a preamble, since other processes leave anything in registers and caches. */
#include <stdlib.h>

#include "amd/vulkan/graphics.h"
#include "util/debug.h"

enum { PREAMBLE_SIZE = 4096, SCRATCH_WAVES_PER_UNIT = 32, MIN_SCRATCH_WAVES = 512, COHERENCE_START_DELAY = 0x20 };

/* A larger ring gives fewer waves a place. */
#define USUAL_SCRATCH_LIMIT BIT64(30)

struct amd_preamble {
    struct amd_buffer commands, scratch;
    uint32_t dwords;
    uint32_t scratch_size; /* bytes for a lane */
    struct amd_preamble *older;
};

/* Draws and dispatches run side by side, so each kind has half of the scratch memory. */
static uint32_t *put_graphics_preamble(uint32_t *out, const struct amd_kernel *kernel,
                                       const struct amd_preamble *preamble, uint32_t scratch_ring)
{
    const uint32_t scratch = (preamble->scratch.address + preamble->scratch.size / 2) >> AMD_SCRATCH_ADDRESS_SHIFT;
    out = amd_put_graphics_defaults(out, kernel);
    out = amd_put_drain(out, AMD_EVENT_CACHE_FLUSH_AND_INV_TS,
                        preamble->commands.address + PREAMBLE_SIZE - sizeof(uint32_t));
    out = amd_set(out, SPI_TMPRING_SIZE, scratch_ring);
    out = amd_set(out, SPI_SHADER_USER_DATA_HS + AMD_SCRATCH_SGPR, scratch);
    out = amd_set(out, SPI_SHADER_USER_DATA_VS + AMD_SCRATCH_SGPR, scratch);
    out = amd_set(out, SPI_SHADER_USER_DATA_GS + AMD_SCRATCH_SGPR, scratch);
    return amd_set(out, SPI_SHADER_USER_DATA_PS + AMD_SCRATCH_SGPR, scratch);
}

static void write_preamble(const struct amd_device *device, uint32_t family, struct amd_preamble *preamble,
                           uint32_t scratch_ring)
{
    const uint64_t borders = (device->border_colors.address & bit_mask(48)) / AMD_ADDRESS_GRANULE;
    uint32_t *start = preamble->commands.map, *out = start;
    if (family == AMD_GRAPHICS_FAMILY) {
        out = put_graphics_preamble(out, device->kernel, preamble, scratch_ring);
        out = amd_put_ring_sizes(out, device);
        out = amd_set(out, TA_BC_BASE_ADDR, AMD_LOW_HIGH(borders));
    }
    out = amd_put_partial_flush(out, AMD_EVENT_CS_PARTIAL_FLUSH);
    out = amd_set(out, TA_CS_BC_BASE_ADDR, AMD_LOW_HIGH(borders));
    out = amd_put_acquire(out, AMD_INVALIDATE_SHADER_CACHES | AMD_SYNC_L2 | AMD_SET(GCR_CNTL, GLI_INV, 1));
    if (device->base.features.pipelineStatisticsQuery)
        out = amd_put_event(out, AMD_EVENT_PIPELINESTAT_START);
    out = amd_set(out, COMPUTE_START, 0, 0, 0);
    out = amd_set(out, COMPUTE_STATIC_THREAD_MGMT_SE0, UINT32_MAX, UINT32_MAX);
    out = amd_set(out, COMPUTE_STATIC_THREAD_MGMT_SE2, UINT32_MAX, UINT32_MAX);
    out = amd_set(out, CP_COHER_START_DELAY, COHERENCE_START_DELAY);
    out = amd_set(out, COMPUTE_USER_ACCUM, 0, 0, 0, 0);
    out = amd_set(out, COMPUTE_PGM_RSRC3, 0);
    out = amd_set(out, COMPUTE_TMPRING_SIZE, scratch_ring);
    out = amd_set(out, COMPUTE_USER_DATA + AMD_SCRATCH_SGPR, preamble->scratch.address >> AMD_SCRATCH_ADDRESS_SHIFT);
    preamble->dwords = amd_put_padding(out, start, 0) - start;
}

static void destroy_preambles(struct amd_device *device, struct amd_preamble *preamble)
{
    for (struct amd_preamble *older; preamble; preamble = older) {
        older = preamble->older;
        amd_buffer_destroy(device->kernel, &preamble->commands);
        amd_buffer_destroy(device->kernel, &preamble->scratch);
        free(preamble);
    }
}

static VkResult replace_preamble(struct amd_device *device, uint32_t family, struct amd_preamble **newest,
                                 uint32_t scratch_size)
{
    static_assert(AMD_BUFFER_ALIGNMENT >> AMD_SCRATCH_ADDRESS_SHIFT,
                  "shaders get the ring's address without its low bits");
    struct amd_preamble *preamble = calloc(1, sizeof *preamble);
    if (!preamble)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const uint64_t wave_size = align_up(scratch_size * AMD_WAVE_SIZE, AMD_SCRATCH_GRANULE);
    const unsigned rings = family == AMD_GRAPHICS_FAMILY ? 2 : 1;
    const uint64_t all_waves = device->kernel->chip.cu_active_number * SCRATCH_WAVES_PER_UNIT;
    const uint64_t waves = wave_size ? MIN(all_waves, MAX(USUAL_SCRATCH_LIMIT / wave_size, MIN_SCRATCH_WAVES)) : 0;
    VkResult result = amd_buffer_create(device->kernel, &(struct amd_buffer_request){PREAMBLE_SIZE, .mapped = true},
                                        &preamble->commands);
    if (result == VK_SUCCESS && waves)
        result = amd_buffer_create(
            device->kernel,
            &(struct amd_buffer_request){align_up(waves * wave_size, AMD_BUFFER_ALIGNMENT) * rings, .in_vram = true},
            &preamble->scratch);
    if (result != VK_SUCCESS) {
        destroy_preambles(device, preamble);
        return result;
    }
    write_preamble(device, family, preamble,
                   AMD_SET(COMPUTE_TMPRING_SIZE, WAVES, waves) |
                       AMD_SET(COMPUTE_TMPRING_SIZE, WAVESIZE, wave_size / AMD_SCRATCH_GRANULE));
    preamble->scratch_size = wave_size / AMD_WAVE_SIZE;
    preamble->older = *newest;
    *newest = preamble;
    return VK_SUCCESS;
}

VkResult backend_queue_init(struct vk_queue *queue)
{
    struct amd_queue *amd = AMD_OBJECT(amd_queue, queue);
    VK_TRY(drm_queue_init(&amd->base, AMD_OBJECT(amd_device, queue->device)->kernel->fd));
    VkResult result = replace_preamble(AMD_OBJECT(amd_device, queue->device), queue->family, &amd->preamble, 0);
    if (result != VK_SUCCESS)
        drm_queue_finish(&amd->base);
    return result;
}

void backend_queue_finish(struct vk_queue *queue)
{
    struct amd_queue *amd = AMD_OBJECT(amd_queue, queue);
    destroy_preambles(AMD_OBJECT(amd_device, queue->device), amd->preamble);
    destroy_preambles(AMD_OBJECT(amd_device, queue->device), amd->task_preamble);
    drm_queue_finish(&amd->base);
}

/* The ring at least doubles, so that the outgrown ones together are smaller than the last. */
static VkResult provide_preamble(struct amd_device *device, uint32_t family, struct amd_preamble **newest,
                                 uint32_t scratch_size)
{
    const uint32_t present = *newest ? (*newest)->scratch_size : 0;
    if (*newest && scratch_size <= present)
        return VK_SUCCESS;
    return replace_preamble(device, family, newest, CLAMP(2 * present, scratch_size, (uint32_t)AMD_MAX_SCRATCH_SIZE));
}

static VkResult provide_preambles(struct amd_queue *queue, const struct vk_submission *submission)
{
    struct amd_device *device = AMD_OBJECT(amd_device, queue->base.base.device);
    for (uint32_t i = 0; i < submission->command_buffer_count; i++) {
        const struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, submission->command_buffers[i]);
        VK_TRY(provide_preamble(device, queue->base.base.family, &queue->preamble, cmd->scratch_size));
        if (cmd->task_ib.dwords)
            VK_TRY(provide_preamble(device, AMD_COMPUTE_FAMILY, &queue->task_preamble, cmd->scratch_size));
    }
    return VK_SUCCESS;
}

static void add_commands(struct amd_submission *job, const struct amd_queue *queue,
                         const struct amd_command_buffer *cmd)
{
    const struct amd_device *device = AMD_OBJECT(amd_device, queue->base.base.device);
    if (cmd->task_ib.dwords && !job->task_ib_count) {
        job->task_ibs[job->task_ib_count++] =
            (struct amd_ib){queue->task_preamble->commands.address, queue->task_preamble->dwords};
        job->task_ibs[job->task_ib_count++] = device->task_starts[AMD_COMPUTE_FAMILY];
        job->ibs[job->ib_count++] = device->task_starts[AMD_GRAPHICS_FAMILY];
    }
    if (cmd->task_ib.dwords)
        job->task_ibs[job->task_ib_count++] = cmd->task_ib;
    if (cmd->ib.dwords)
        job->ibs[job->ib_count++] = cmd->ib;
}

static void dump_submission(const struct amd_queue *queue, const struct vk_submission *submission)
{
    amd_dump_packets("preamble", submission->serial,
                     &(struct amd_segment){queue->preamble->commands.map, queue->preamble->dwords});
    for (uint32_t i = 0; i < submission->command_buffer_count; i++) {
        const struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, submission->command_buffers[i]);
        amd_dump_packets("commands", submission->serial, cmd->first_segment);
        amd_dump_packets("task commands", submission->serial, cmd->first_task_segment);
    }
}

VkResult backend_drm_submit(struct vk_queue *queue, const struct vk_submission *submission,
                            const struct drm_waits *waits)
{
    static_assert((int)VK_MAX_QUEUES <= (int)AMD_MAX_SUBMITTED_WAITS, "a submission can wait for every queue");
    struct amd_queue *amd = AMD_OBJECT(amd_queue, queue);
    struct amd_device *device = AMD_OBJECT(amd_device, queue->device);
    VK_TRY(provide_preambles(amd, submission));
    if (debug_enabled(DEBUG_COMMANDS))
        dump_submission(amd, submission);

    struct amd_submission job = {queue->family == AMD_GRAPHICS_FAMILY ? AMDGPU_HW_IP_GFX : AMDGPU_HW_IP_COMPUTE,
                                 queue->index_in_family, .ib_count = 1};
    job.ibs[0] = (struct amd_ib){amd->preamble->commands.address, amd->preamble->dwords};
    for (; job.wait_count < waits->count; job.wait_count++)
        job.waits[job.wait_count] = (struct drm_amdgpu_cs_chunk_syncobj){waits->points[job.wait_count].timeline,
                                                                         .point = waits->points[job.wait_count].value};

    /* Once a part has gone to the kernel, a failure cannot be undone. */
    bool has_begun = false;
    for (uint32_t i = 0; i < submission->command_buffer_count; i++) {
        if (job.ib_count + 2 > AMD_MAX_SUBMITTED_IBS) {
            if (amd_submit(device, &job, submission->displayed) != VK_SUCCESS)
                return VK_ERROR_DEVICE_LOST;
            has_begun = true;
            job.ib_count = 1;
            job.task_ib_count = 0;
        }
        add_commands(&job, amd, AMD_OBJECT(amd_command_buffer, submission->command_buffers[i]));
    }
    job.signal = (struct drm_amdgpu_cs_chunk_syncobj){amd->base.timeline, .point = submission->serial};
    VkResult result = amd_submit(device, &job, submission->displayed);
    return result != VK_SUCCESS && has_begun ? VK_ERROR_DEVICE_LOST : result;
}

bool backend_drm_was_reset(struct vk_queue *queue)
{
    return amd_context_is_lost(AMD_OBJECT(amd_device, queue->device)->context);
}
