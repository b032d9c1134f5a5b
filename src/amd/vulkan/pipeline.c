/* What compute and graphics pipelines share: their code, statistics and user SGPRs. */
#include "amd/vulkan/graphics.h"
#include "amd/vulkan/user_data.h"

enum { DWORD = sizeof(uint32_t) };

static VkResult describe_executable(struct vk_pipeline *pipeline, VkShaderStageFlagBits stage,
                                    const struct amd_binary *binary)
{
    struct vk_executable *executable =
        pipeline->stages & stage ? vk_pipeline_add_executable(pipeline, stage, amd_wave_size(binary->stage)) : NULL;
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
        amd_disassemble(text, binary->words, binary->code_size / DWORD, amd_wave_size(binary->stage));
    return text && fclose(text) == 0 ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult amd_add_shader(struct amd_pipeline *pipeline, unsigned index, VkShaderStageFlagBits stage,
                        const struct amd_binary *binary)
{
    struct amd_shader *shader = &pipeline->shaders[index];
    static const uint16_t first_registers[] = {
        [AMD_STAGE_COMPUTE] = AMD_REG_COMPUTE_USER_DATA,
        [AMD_STAGE_PIXEL] = AMD_REG_SPI_SHADER_USER_DATA_PS,
        [AMD_STAGE_LEGACY_VERTEX] = AMD_REG_SPI_SHADER_USER_DATA_VS,
        [AMD_STAGE_HULL] = AMD_REG_SPI_SHADER_USER_DATA_HS,
        [AMD_STAGE_NGG] = AMD_REG_SPI_SHADER_USER_DATA_GS,
        [AMD_STAGE_LEGACY_GEOMETRY] = AMD_REG_SPI_SHADER_USER_DATA_GS,
    };
    VK_TRY(amd_provide_rings(pipeline->device, &binary->user_data));
    VK_TRY(drm_code_upload(&pipeline->device->base, &pipeline->device->code_heap, binary->words, binary->size,
                           AMD_ADDRESS_GRANULE, &shader->code));
    shader->address = (shader->code.address & bit_mask(48)) / AMD_ADDRESS_GRANULE;
    shader->user_data = binary->user_data;
    pipeline->scratch_size =
        MAX(pipeline->scratch_size, binary->scratch_size * (amd_wave_size(binary->stage) / AMD_WAVE_SIZE));
    shader->first_register = first_registers[binary->stage];
    amd_list_user_data(shader, index, pipeline->base.bind_point);
    return describe_executable(&pipeline->base, stage, binary);
}

/* Waves are dealt to the SIMDs in turn if they divide evenly, and workgroups of one wave go in pairs. */
uint32_t *amd_put_compute_shader(uint32_t *out, const struct amd_shader *shader, const struct amd_binary *binary,
                                 const struct ir_shader_info *info)
{
    enum { SIMDS = 4 };
    const uint16_t *size = info->workgroup_size;
    const unsigned waves = DIV_ROUND_UP(ir_workgroup_invocations(info), AMD_WAVE_SIZE);
    out = amd_set(out, COMPUTE_PGM_LO, AMD_LOW_HIGH(shader->address));
    out = amd_set(out, COMPUTE_PGM_RSRC1, binary->rsrc1, binary->rsrc2);
    out = amd_set(out, COMPUTE_RESOURCE_LIMITS,
                  AMD_SET(COMPUTE_RESOURCE_LIMITS, SIMD_DEST_CNTL, waves % SIMDS == 0) |
                      AMD_SET(COMPUTE_RESOURCE_LIMITS, CU_GROUP_COUNT, waves == 1));
    return amd_set(out, COMPUTE_NUM_THREAD, size[0], size[1], size[2]);
}

uint64_t backend_code_variant(const struct vk_device *device, VkShaderStageFlags stages)
{
    const struct amd_device *amd = AMD_OBJECT(amd_device, device);
    const bool counts = stages & VK_SHADER_STAGE_GEOMETRY_BIT && device->features.pipelineStatisticsQuery;
    return amd->kernel->address_high | (uint64_t)counts << 32;
}

static void write_binary(struct blob_writer *program, const struct amd_binary *binary)
{
    struct amd_binary *plain = blob_write(program, binary, sizeof *binary);
    plain->words = NULL;
    blob_write(program, binary->words, binary->size);
}

static struct amd_binary read_binary(struct blob_reader *program)
{
    struct amd_binary binary = *blob_read_value(program, struct amd_binary);
    binary.words = blob_read(program, binary.size);
    return binary;
}

void backend_compile(const struct vk_device *device, const struct vk_pipeline_build *build, struct blob_writer *program)
{
    const struct amd_device *amd = AMD_OBJECT(amd_device, device);
    struct amd_compile_options options = {build->layout, amd->kernel->address_high, &build->state, &build->formats,
                                          build->dynamic_groups};
    options.counts_primitives = device->features.pipelineStatisticsQuery;
    struct ir_shader *shaders[IR_STAGE_COUNT];
    memcpy(shaders, build->shaders, sizeof shaders);
    if (shaders[IR_STAGE_COMPUTE]) {
        struct vk_pipeline_layout layout;
        if (build->internal) {
            layout = amd_transfer_layout(program->arena);
            options.layout = &layout;
        }
        const struct amd_binary binary = amd_compile(shaders[IR_STAGE_COMPUTE], &options);
        vk_write_stage_infos(program, shaders);
        write_binary(program, &binary);
        return;
    }
    const struct amd_graphics_binaries binaries = amd_compile_graphics(shaders, options);
    vk_write_stage_infos(program, shaders);
    write_binary(program, &binaries.task);
    write_binary(program, &binaries.hull);
    write_binary(program, &binaries.geometry);
    write_binary(program, &binaries.vertex);
    write_binary(program, &binaries.pixel);
}

static VkResult init_compute(struct amd_pipeline *pipeline, const struct ir_shader_info *info,
                             struct blob_reader *program)
{
    const struct amd_binary binary = read_binary(program);
    VK_TRY(amd_add_shader(pipeline, 0, VK_SHADER_STAGE_COMPUTE_BIT, &binary));
    pipeline->is_internal = binary.is_internal;
    pipeline->packet_dwords =
        amd_put_compute_shader(pipeline->packets, &pipeline->shaders[0], &binary, info) - pipeline->packets;
    return VK_SUCCESS;
}

VkResult backend_pipeline_init(struct vk_device *device, struct vk_pipeline *pipeline, struct blob_reader *program)
{
    struct amd_pipeline *amd = AMD_OBJECT(amd_pipeline, pipeline);
    amd->device = AMD_OBJECT(amd_device, device);
    const struct ir_shader_info *infos[IR_STAGE_COUNT];
    vk_read_stage_infos(program, infos);
    if (infos[IR_STAGE_COMPUTE])
        return init_compute(amd, infos[IR_STAGE_COMPUTE], program);
    struct amd_graphics_binaries binaries;
    binaries.task = read_binary(program);
    binaries.hull = read_binary(program);
    binaries.geometry = read_binary(program);
    binaries.vertex = read_binary(program);
    binaries.pixel = read_binary(program);
    return amd_graphics_pipeline_init(amd, infos, &binaries);
}

void backend_pipeline_finish(struct vk_device *device, struct vk_pipeline *pipeline)
{
    for (unsigned i = 0; i < AMD_MAX_SHADERS; i++)
        drm_code_free(device, &AMD_OBJECT(amd_device, device)->code_heap,
                      &AMD_OBJECT(amd_pipeline, pipeline)->shaders[i].code);
}
