/* Dispatches. */
#include "amd/vulkan/graphics.h"
#include "amd/vulkan/user_data.h"

enum { MAX_DISPATCH_DWORDS = 80 };

static uint32_t *put_user_data(uint32_t *out, struct vk_command_buffer *cmd, const struct amd_shader *shader,
                               const struct vk_dispatch *dispatch)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const struct amd_user_data *plan = &shader->user_data;
    memcpy(amd->user_words.grid, dispatch->groups, sizeof dispatch->groups);
    out = amd_put_user_data(out, amd, shader, &cmd->compute, VK_DIRTY_ALL);
    if (plan->grid && dispatch->indirect)
        out = amd_put_packet(out, LOAD_SH_REG_INDEX, AMD_LOW_HIGH(dispatch->indirect),
                             AMD_REG_COMPUTE_USER_DATA + plan->grid - AMD_SH_REGISTERS, 3);
    return out;
}

static uint32_t *put_indirect_dispatch(uint32_t *out, const struct amd_command_buffer *cmd, uint64_t address,
                                       uint32_t initiator)
{
    if (!amd_has_graphics(cmd))
        return amd_put_packet(out, DISPATCH_INDIRECT, AMD_LOW_HIGH(address), initiator);
    uint32_t *base = out;
    out = amd_put_packet(out, SET_BASE, AMD_BASE_INDIRECT_ARGUMENTS, AMD_LOW_HIGH(address));
    *base |= AMD_SET(PACKET, COMPUTE, 1);
    return amd_put_packet(out, DISPATCH_INDIRECT, 0, initiator);
}

void backend_cmd_dispatch(struct vk_command_buffer *cmd, const struct vk_dispatch *dispatch)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const struct amd_pipeline *pipeline = AMD_OBJECT(amd_pipeline, cmd->compute.pipeline);
    const struct amd_user_data *plan = &pipeline->shaders[0].user_data;
    uint32_t *out = amd_cmd_reserve(amd, MAX_DISPATCH_DWORDS);
    if (!out)
        return;
    if (cmd->compute.dirty & VK_DIRTY_PIPELINE) {
        out = amd_put_words(out, pipeline->packets, pipeline->packet_dwords);
        amd->scratch_size = MAX(amd->scratch_size, pipeline->scratch_size);
    }
    if (cmd->compute.dirty || plan->grid)
        out = put_user_data(out, cmd, &pipeline->shaders[0], dispatch);
    cmd->compute.dirty = 0;
    out = amd_put_statistics_pause(out, amd, pipeline->is_internal);

    /* With a base, the packet takes where the grid ends. */
    const uint32_t *first = dispatch->base, *count = dispatch->groups;
    const bool has_base = first[0] || first[1] || first[2];
    const uint32_t initiator = AMD_SET(COMPUTE_DISPATCH_INITIATOR, COMPUTE_SHADER_EN, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, CS_W32_EN, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, ORDER_MODE, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, FORCE_START_AT_000, !has_base);
    if (has_base)
        out = amd_set(out, COMPUTE_START, first[0], first[1], first[2]);
    const bool is_conditional = amd->condition && !pipeline->is_internal;
    if (is_conditional)
        out = amd_begin_conditional(out, amd);
    if (dispatch->indirect)
        amd->next = put_indirect_dispatch(out, amd, dispatch->indirect, initiator);
    else
        amd->next = amd_put_packet(out, DISPATCH_DIRECT, first[0] + count[0], first[1] + count[1], first[2] + count[2],
                                   initiator);
    if (is_conditional)
        amd_end_conditional(out, amd->next, amd);
}
