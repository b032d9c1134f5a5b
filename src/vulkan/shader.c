/* Shader modules, and the loading of a pipeline's stages. */
#include "vulkan/shader.h"

_Static_assert(VK_SHADER_STAGE_FRAGMENT_BIT == BIT(IR_STAGE_FRAGMENT) &&
                   VK_SHADER_STAGE_MESH_BIT_EXT == BIT(IR_STAGE_MESH),
               "a stage's number is that of its bit");

/* Subgroups may vary in size by default from this version of SPIR-V on. */
enum { SPIRV_VERSION_WORD = 1, SPIRV_1_6 = 0x10600 };

struct vk_shader_module {
    struct vk_object object;
    struct cache_key key;
    size_t size;
    uint32_t words[];
};

VK_DEFINE_CASTS(vk_shader_module, VkShaderModule)

VkResult vk_CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkShaderModule *handle)
{
    struct vk_shader_module *module =
        vk_object_create(vk_device_from_handle(device), allocator, sizeof *module + info->codeSize);
    if (!module)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    module->size = info->codeSize;
    if (info->codeSize)
        memcpy(module->words, info->pCode, info->codeSize);
    cache_key_add(&module->key, module->words, module->size);
    *handle = vk_shader_module_to_handle(module);
    return VK_SUCCESS;
}

void vk_DestroyShaderModule(VkDevice device, VkShaderModule module, const VkAllocationCallbacks *allocator)
{
    vk_object_destroy(vk_device_from_handle(device), allocator, module);
}

static uint32_t required_subgroup_size(const VkPipelineShaderStageCreateInfo *info)
{
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required =
        vk_find_struct(info->pNext, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    return required ? required->requiredSubgroupSize : 0;
}

struct cache_key vk_stage_key(const VkPipelineShaderStageCreateInfo *info, VkShaderStageFlags beside)
{
    const struct vk_shader_module *module = vk_shader_module_from_handle(info->module);
    const VkShaderModuleCreateInfo *inlined = vk_find_struct(info->pNext, SHADER_MODULE_CREATE_INFO);
    struct cache_key key = module ? module->key : (struct cache_key){0};
    if (!module && inlined)
        cache_key_add(&key, inlined->pCode, inlined->codeSize);

    const uint32_t options[] = {info->stage, info->flags, required_subgroup_size(info), beside};
    cache_key_add(&key, options, sizeof options);
    cache_key_add(&key, info->pName, info->pName ? strlen(info->pName) : 0);
    const VkSpecializationInfo *constants = info->pSpecializationInfo;
    if (constants && constants->mapEntryCount) {
        cache_key_add(&key, constants->pMapEntries, constants->mapEntryCount * sizeof *constants->pMapEntries);
        cache_key_add(&key, constants->pData, constants->dataSize);
    }
    return key;
}

static void read_constants(struct arena *arena, const VkSpecializationInfo *info, struct compiler_source *source)
{
    struct compiler_constant *constants = arena_new(arena, struct compiler_constant, info->mapEntryCount + 1);
    for (uint32_t i = 0; i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->offset > info->dataSize || entry->size > info->dataSize - entry->offset)
            arena_fail(arena, "specialization constant %u lies outside the data", entry->constantID);
        constants[i].id = entry->constantID;
        if (entry->size)
            memcpy(&constants[i].value, (const char *)info->pData + entry->offset,
                   MIN(entry->size, sizeof constants->value));
    }
    source->constants = constants;
    source->constant_count = info->mapEntryCount;
}

void vk_load_stage(struct arena *arena, const struct target *target, const VkPipelineShaderStageCreateInfo *info,
                   struct vk_pipeline_build *build)
{
    const struct vk_shader_module *module = vk_shader_module_from_handle(info->module);
    const VkShaderModuleCreateInfo *inlined = vk_find_struct(info->pNext, SHADER_MODULE_CREATE_INFO);
    if (!is_power_of_two(info->stage) || lowest_bit(info->stage) >= IR_STAGE_COUNT)
        arena_fail(arena, "shader stage %#x is not supported", info->stage);
    if (!module && !inlined)
        arena_fail(arena, "a shader stage has no module");

    struct compiler_source source = {
        .stage = (enum ir_stage)lowest_bit(info->stage),
        .words = module ? module->words : inlined->pCode,
        .word_count = (module ? module->size : inlined->codeSize) / sizeof(uint32_t),
        .entry_point = info->pName,
        .pipeline_stages = build->stages,
        .robust_buffers = build->robust_buffers,
    };
    if (info->pSpecializationInfo)
        read_constants(arena, info->pSpecializationInfo, &source);
    build->shaders[source.stage] = compiler_load(arena, target, &source);

    bool modern = source.words[SPIRV_VERSION_WORD] >= SPIRV_1_6;
    build->subgroups[source.stage] = (struct vk_subgroup_request){
        .required_size = required_subgroup_size(info),
        .varying = modern || info->flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT,
        .full = info->flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
    };
}
