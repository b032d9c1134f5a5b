/* Compute pipelines and dispatches. */
#include <stdlib.h>

#include "amd/hw/isa.h"
#include "amd/vulkan/packets.h"

enum {
    DWORD = sizeof(uint32_t),
    MAX_DISPATCH_DWORDS = AMD_MAX_PIPELINE_DWORDS + 2 + AMD_MAX_USER_SGPRS + 16,
    SIMDS = 4
};

static void pack_state(struct amd_pipeline *pipeline, const struct amd_binary *binary,
                       const struct ir_shader_info *info)
{
    const uint64_t address = (pipeline->code.address & bit_mask(48)) / AMD_ADDRESS_GRANULE;
    /* Waves are dealt to the SIMDs in turn if they divide evenly, and workgroups of one wave go in pairs. */
    const unsigned waves = DIV_ROUND_UP(ir_workgroup_invocations(info), AMD_WAVE_SIZE);
    const uint32_t limits = AMD_SET(COMPUTE_RESOURCE_LIMITS, SIMD_DEST_CNTL, waves % SIMDS == 0) |
                            AMD_SET(COMPUTE_RESOURCE_LIMITS, CU_GROUP_COUNT, waves == 1);

    uint32_t *out = amd_put_sh(pipeline->packets, COMPUTE_PGM_LO, AMD_LOW_HIGH(address));
    out = amd_put_sh(out, COMPUTE_PGM_RSRC1, binary->rsrc1, binary->rsrc2);
    out = amd_put_sh(out, COMPUTE_RESOURCE_LIMITS, limits);
    out =
        amd_put_sh(out, COMPUTE_NUM_THREAD, info->workgroup_size[0], info->workgroup_size[1], info->workgroup_size[2]);
    pipeline->packet_dwords = out - pipeline->packets;
}

static VkResult describe_executable(struct vk_pipeline *pipeline, const struct amd_binary *binary)
{
    struct vk_executable *executable = vk_pipeline_add_executable(pipeline, VK_SHADER_STAGE_COMPUTE_BIT, AMD_WAVE_SIZE);
    if (!executable)
        return VK_SUCCESS;
    vk_executable_add_statistic(executable, "Instructions", "Machine instructions", binary->instructions);
    vk_executable_add_statistic(executable, "Code size", "Bytes of machine code", binary->code_size);
    vk_executable_add_statistic(executable, "VGPRs", "Vector registers in use", binary->vgprs);
    vk_executable_add_statistic(executable, "SGPRs", "Scalar registers in use", binary->sgprs);
    vk_executable_add_statistic(executable, "Spills", "Stores of values that lost their register", binary->spills);
    vk_executable_add_statistic(executable, "LDS size", "Bytes of shared memory in a workgroup", binary->lds_size);
    vk_executable_add_statistic(executable, "Scratch size", "Bytes of private memory in an invocation",
                                binary->scratch_size);
    if (!(pipeline->flags & VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR))
        return VK_SUCCESS;
    size_t length;
    FILE *text = open_memstream(&executable->assembly, &length);
    if (text)
        amd_disassemble(text, binary->words, binary->code_size / DWORD, AMD_WAVE_SIZE);
    return text && fclose(text) == 0 ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult backend_pipeline_init(struct vk_device *base_device, struct vk_pipeline *base,
                               const struct vk_pipeline_build *build)
{
    struct amd_device *device = AMD_OBJECT(amd_device, base_device);
    struct amd_pipeline *pipeline = AMD_OBJECT(amd_pipeline, base);
    struct ir_shader *shader = build->shaders[IR_STAGE_COMPUTE];
    if (!shader)
        arena_fail(&base->arena, "the AMD device has only compute pipelines");
    const struct amd_binary binary =
        amd_compile(shader, &(struct amd_compile_options){&base->layout, device->kernel->address_high});
    VK_TRY(drm_code_upload(base_device, &device->code_heap, binary.words, binary.size, AMD_ADDRESS_GRANULE,
                           &pipeline->code));
    pipeline->user_data = binary.user_data;
    pipeline->scratch_size = binary.scratch_size;
    pack_state(pipeline, &binary, &shader->info);
    return describe_executable(base, &binary);
}

void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline)
{
    drm_code_free(device, &AMD_OBJECT(amd_device, device)->code_heap, &AMD_OBJECT(amd_pipeline, pipeline)->code);
}

/* Returns the low half of the address. */
static uint32_t upload_constants(struct vk_command_buffer *cmd, const struct vk_pipeline_layout *layout)
{
    const uint32_t offset = amd_dynamic_buffers_offset(layout);
    uint64_t address = 0;
    char *upload = backend_cmd_alloc(cmd, offset + layout->dynamic_count * AMD_BUFFER_DESCRIPTOR_SIZE,
                                     VK_MEMORY_FOR_DESCRIPTORS, &address);
    if (upload)
        memcpy(upload, cmd->push_constants, offset);
    for (uint32_t i = 0; upload && i < layout->dynamic_count; i++)
        amd_write_buffer_descriptor((uint32_t *)(upload + offset + i * AMD_BUFFER_DESCRIPTOR_SIZE),
                                    cmd->compute.dynamic_buffers[i]);
    return address;
}

static uint32_t *put_user_data(uint32_t *out, struct vk_command_buffer *cmd, const struct amd_pipeline *pipeline,
                               const struct vk_dispatch *dispatch)
{
    const struct amd_user_data *plan = &pipeline->user_data;
    const unsigned first = AMD_SCRATCH_SGPR + 1;
    if (plan->count == first)
        return out;
    uint32_t sgprs[AMD_MAX_USER_SGPRS], *constant = &sgprs[plan->constants];
    for (unsigned set = 0; set < VK_MAX_SETS; set++)
        sgprs[plan->sets[set]] = cmd->compute.sets[set];
    for_each_bit (dword, plan->constant_mask)
        memcpy(constant++, &cmd->push_constants[dword * DWORD], DWORD);
    if (plan->upload)
        sgprs[plan->upload] = upload_constants(cmd, &pipeline->base.layout);
    if (plan->grid)
        memcpy(&sgprs[plan->grid], dispatch->groups, sizeof dispatch->groups);

    *out++ = amd_packet_header(AMD_PM4_SET_SH_REG, 1 + plan->count - first);
    *out++ = AMD_REG_COMPUTE_USER_DATA + first - AMD_SH_REGISTERS;
    out = amd_put_words(out, &sgprs[first], plan->count - first);
    if (plan->grid && dispatch->indirect)
        out = amd_put_packet(out, LOAD_SH_REG_INDEX, AMD_LOW_HIGH(dispatch->indirect),
                             AMD_REG_COMPUTE_USER_DATA + plan->grid - AMD_SH_REGISTERS, 3);
    return out;
}

void backend_cmd_dispatch(struct vk_command_buffer *base, const struct vk_dispatch *dispatch)
{
    struct amd_command_buffer *cmd = AMD_OBJECT(amd_command_buffer, base);
    const struct amd_pipeline *pipeline = AMD_OBJECT(amd_pipeline, base->compute.pipeline);
    uint32_t *out = amd_cmd_reserve(cmd, MAX_DISPATCH_DWORDS);
    if (!out)
        return;
    if (base->compute.dirty & VK_DIRTY_PIPELINE) {
        out = amd_put_words(out, pipeline->packets, pipeline->packet_dwords);
        cmd->scratch_size = MAX(cmd->scratch_size, pipeline->scratch_size);
    }
    if (base->compute.dirty || pipeline->user_data.grid)
        out = put_user_data(out, base, pipeline, dispatch);
    base->compute.dirty = 0;

    /* With a base, the packet takes where the grid ends. */
    const uint32_t *first = dispatch->base, *count = dispatch->groups;
    const bool has_base = first[0] || first[1] || first[2];
    const uint32_t initiator = AMD_SET(COMPUTE_DISPATCH_INITIATOR, COMPUTE_SHADER_EN, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, CS_W32_EN, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, ORDER_MODE, 1) |
                               AMD_SET(COMPUTE_DISPATCH_INITIATOR, FORCE_START_AT_000, !has_base);
    if (has_base)
        out = amd_put_sh(out, COMPUTE_START, first[0], first[1], first[2]);
    if (dispatch->indirect)
        cmd->next = amd_put_packet(out, DISPATCH_INDIRECT, AMD_LOW_HIGH(dispatch->indirect), initiator);
    else
        cmd->next = amd_put_packet(out, DISPATCH_DIRECT, first[0] + count[0], first[1] + count[1], first[2] + count[2],
                                   initiator);
}
