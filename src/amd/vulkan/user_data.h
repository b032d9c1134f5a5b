/* Sends the user SGPRs of shaders. Each is a copy of a word in the command buffer, and a pipeline lists which. */
#pragma once

#include "amd/vulkan/packets.h"

/* `index` is the shader's among the pipeline's. */
void amd_list_user_data(struct amd_shader *shader, unsigned index, VkPipelineBindPoint point);

/* Uploads what does not fit in SGPRs, and notes its address in `cmd->user_words`. */
void amd_upload_user_data(struct amd_command_buffer *cmd, const struct amd_shader *shader,
                          const struct vk_bindings *bindings);

/* Sets all but the rings', if anything that they hold is among `dirty`, an enum vk_dirty. */
static inline uint32_t *amd_put_user_data(uint32_t *out, struct amd_command_buffer *cmd,
                                          const struct amd_shader *shader, const struct vk_bindings *bindings,
                                          uint32_t dirty)
{
    if (!(dirty & shader->user_dirt))
        return out;
    if (dirty & shader->upload_dirt)
        amd_upload_user_data(cmd, shader, bindings);
    const unsigned first = AMD_SCRATCH_SGPR + 1, end = shader->user_data.changing;
    *out++ = amd_packet_header(AMD_PM4_SET_SH_REG, 1 + end - first);
    *out++ = shader->first_register + first - AMD_SH_REGISTERS;
    for (unsigned sgpr = first; sgpr < end; sgpr++)
        memcpy(out++, (const char *)cmd + shader->sources[sgpr], sizeof *out);
    return out;
}
