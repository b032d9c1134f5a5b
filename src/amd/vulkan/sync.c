/* Barriers and events. Shaders store straight to the L2 cache, which the command processor reads too; the colour and
 * depth blocks have caches of their own in front of it. */
#include "amd/vulkan/packets.h"

enum { POLL_INTERVAL = 10, ALL_MEMORY_HIGH = 0xffffff, MAX_BARRIER_DWORDS = 40 };

uint32_t *amd_put_partial_flush(uint32_t *out, enum amd_event event)
{
    return amd_put_packet(out, EVENT_WRITE,
                          AMD_SET(EVENT, TYPE, event) | AMD_SET(EVENT, INDEX, AMD_EVENT_INDEX_PARTIAL_FLUSH));
}

uint32_t *amd_put_acquire(uint32_t *out, uint32_t caches)
{
    return caches ? amd_put_packet(out, ACQUIRE_MEM, 0, UINT32_MAX, ALL_MEMORY_HIGH, 0, 0, POLL_INTERVAL, caches) : out;
}

static uint32_t *put_release(uint32_t *out, enum amd_event event, uint64_t address, enum amd_release_data data,
                             uint32_t value)
{
    return amd_put_packet(
        out, RELEASE_MEM,
        AMD_SET(RELEASE_MEM1, TYPE, event) | AMD_SET(RELEASE_MEM1, INDEX, AMD_EVENT_INDEX_END_OF_PIPE),
        AMD_SET(RELEASE_MEM2, DATA_SEL, data) | AMD_SET(RELEASE_MEM2, INT_SEL, AMD_RELEASE_AFTER_WRITE_CONFIRM),
        AMD_LOW_HIGH(address), value, 0, 0);
}

uint32_t *amd_put_wait_for_one(uint32_t *out, uint64_t address)
{
    return amd_put_packet(out, WAIT_REG_MEM,
                          AMD_SET(WAIT_REG_MEM, FUNCTION, AMD_WAIT_EQUAL) | AMD_SET(WAIT_REG_MEM, MEM_SPACE, 1),
                          AMD_LOW_HIGH(address), 1, UINT32_MAX, POLL_INTERVAL);
}

uint32_t *amd_put_write(uint32_t *out, uint64_t address, uint32_t value)
{
    return amd_put_packet(out, WRITE_DATA,
                          AMD_SET(WRITE_DATA, DST_SEL, AMD_DATA_MEMORY) | AMD_SET(WRITE_DATA, WR_CONFIRM, 1),
                          AMD_LOW_HIGH(address), value);
}

uint32_t *amd_put_drain(uint32_t *out, enum amd_event event, uint64_t fence)
{
    out = amd_put_write(out, fence, 0);
    return amd_put_wait_for_one(put_release(out, event, fence, AMD_RELEASE_32, 1), fence);
}

/* The graphics ring's prefetcher, which reads indirect arguments, must not run ahead of a wait. */
static uint32_t *put_barrier_end(uint32_t *out, struct amd_command_buffer *cmd, uint32_t caches)
{
    cmd->tasks_may_run = false;
    out = amd_put_acquire(out, caches);
    return amd_has_graphics(cmd) ? amd_put_packet(out, PFP_SYNC_ME, 0) : out;
}

/* A compute command buffer may run on several queues at once, so it owns no word to wait on. Its shaders are all
 * that it has to wait for. */
void amd_cmd_drain(struct amd_command_buffer *cmd, enum amd_event event, uint32_t caches)
{
    const bool needs_fence = amd_has_graphics(cmd);
    if (needs_fence && !cmd->fence &&
        !backend_cmd_alloc(&cmd->base.base, sizeof(uint32_t), VK_MEMORY_FOR_DRIVER, &cmd->fence))
        return;
    uint32_t *out = amd_cmd_reserve(cmd, MAX_BARRIER_DWORDS);
    if (!out)
        return;
    out = amd_put_partial_flush(out, AMD_EVENT_CS_PARTIAL_FLUSH);
    cmd->next = put_barrier_end(needs_fence ? amd_put_drain(out, event, cmd->fence) : out, cmd, caches);
}

void backend_cmd_barrier(struct vk_command_buffer *cmd, const struct vk_barrier *barrier)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const VkPipelineStageFlags2 idle = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_HOST_BIT;
    const VkPipelineStageFlags2 dispatches = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT |
                                             VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | VK_PIPELINE_STAGE_2_COPY_BIT |
                                             VK_PIPELINE_STAGE_2_CLEAR_BIT;
    const VkAccessFlags2 attachments =
        VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT |
        VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT |
        VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;
    uint32_t caches = barrier->dst_access & ~(VK_ACCESS_2_HOST_READ_BIT | VK_ACCESS_2_HOST_WRITE_BIT)
                          ? AMD_INVALIDATE_SHADER_CACHES
                          : 0;
    if ((barrier->src_stages | barrier->dst_stages) & VK_PIPELINE_STAGE_2_HOST_BIT)
        caches |= AMD_SYNC_L2;
    if (amd_has_graphics(amd) && !amd->attachments_are_flushed &&
        (barrier->src_access | barrier->dst_access) & attachments) {
        amd_cmd_drain(amd, AMD_EVENT_CACHE_FLUSH_AND_INV_TS, caches);
        amd->attachments_are_flushed = true;
        return;
    }
    uint32_t *out = amd_cmd_reserve(amd, MAX_BARRIER_DWORDS);
    if (!out)
        return;
    if (amd_has_graphics(amd) && !amd->attachments_are_flushed && barrier->src_stages & ~(idle | dispatches)) {
        out = amd_put_partial_flush(out, AMD_EVENT_VS_PARTIAL_FLUSH);
        out = amd_put_partial_flush(out, AMD_EVENT_PS_PARTIAL_FLUSH);
    }
    if (barrier->src_stages & ~idle)
        out = amd_put_partial_flush(out, AMD_EVENT_CS_PARTIAL_FLUSH);
    amd->next = put_barrier_end(out, amd, caches);
}

void amd_cmd_release(struct vk_command_buffer *cmd, uint64_t address, enum amd_release_data data, uint32_t value)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    if (amd_cmd_reserve(amd, MAX_BARRIER_DWORDS))
        amd->next = put_release(amd->next, AMD_EVENT_BOTTOM_OF_PIPE_TS, address, data, value);
}

void backend_cmd_write_event(struct vk_command_buffer *cmd, uint64_t address, uint32_t value,
                             UNUSED VkPipelineStageFlags2 stages)
{
    amd_cmd_release(cmd, address, AMD_RELEASE_32, value);
}

void backend_cmd_wait_event(struct vk_command_buffer *cmd, uint64_t address)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    amd->tasks_may_run = false;
    if (amd_cmd_reserve(amd, MAX_BARRIER_DWORDS))
        amd->next = amd_put_wait_for_one(amd->next, address);
}
