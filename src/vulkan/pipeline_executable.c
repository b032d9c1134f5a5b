/* VK_KHR_pipeline_executable_properties. */
#include <stdio.h>

#include "vulkan/layer.h"

static const char *const stage_names[IR_STAGE_COUNT] = {
    "Vertex", "Tessellation Control", "Tessellation Evaluation", "Geometry", "Fragment", "Compute", "Task", "Mesh",
};

struct vk_executable *vk_pipeline_add_executable(struct vk_pipeline *pipeline, VkShaderStageFlags stages,
                                                 uint32_t subgroup_size)
{
    if (!pipeline->executables)
        return NULL;
    assert(pipeline->executable_count < VK_MAX_EXECUTABLES);
    struct vk_executable *executable = &pipeline->executables[pipeline->executable_count++];
    executable->stages = stages;
    executable->subgroup_size = subgroup_size;
    return executable;
}

static void set_text(char text[VK_MAX_DESCRIPTION_SIZE], const char *value)
{
    snprintf(text, VK_MAX_DESCRIPTION_SIZE, "%s", value);
}

VkResult vk_GetPipelineExecutableProperties(UNUSED VkDevice device, const VkPipelineInfoKHR *info, uint32_t *count,
                                            VkPipelineExecutablePropertiesKHR *properties)
{
    const struct vk_pipeline *pipeline = vk_pipeline_from_handle(info->pipeline);
    struct vk_output output = vk_output_begin(properties, count);
    for (uint32_t i = 0; i < pipeline->executable_count; i++) {
        const struct vk_executable *executable = &pipeline->executables[i];
        VkPipelineExecutablePropertiesKHR *item = vk_output_next(&output);
        if (!item)
            continue;
        const char *stage = stage_names[log2_floor(executable->stages)];
        item->stages = executable->stages;
        item->subgroupSize = executable->subgroup_size;
        snprintf(item->name, sizeof item->name, "%s Shader", stage);
        snprintf(item->description, sizeof item->description, "%s shader, %u invocations wide", stage,
                 executable->subgroup_size);
    }
    return output.result;
}

static const struct vk_executable *find_executable(const VkPipelineExecutableInfoKHR *info)
{
    return &vk_pipeline_from_handle(info->pipeline)->executables[info->executableIndex];
}

VkResult vk_GetPipelineExecutableStatistics(UNUSED VkDevice device, const VkPipelineExecutableInfoKHR *info,
                                            uint32_t *count, VkPipelineExecutableStatisticKHR *statistics)
{
    const struct vk_executable *executable = find_executable(info);
    struct vk_output output = vk_output_begin(statistics, count);
    for (uint32_t i = 0; i < executable->statistic_count; i++) {
        VkPipelineExecutableStatisticKHR *item = vk_output_next(&output);
        if (!item)
            continue;
        set_text(item->name, executable->statistics[i].name);
        set_text(item->description, executable->statistics[i].description);
        item->format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
        item->value.u64 = executable->statistics[i].value;
    }
    return output.result;
}

VkResult vk_GetPipelineExecutableInternalRepresentations(UNUSED VkDevice device,
                                                         const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                                                         VkPipelineExecutableInternalRepresentationKHR *items)
{
    const char *assembly = find_executable(info)->assembly;
    struct vk_output output = vk_output_begin(items, count);
    VkPipelineExecutableInternalRepresentationKHR *item = assembly ? vk_output_next(&output) : NULL;
    if (!item)
        return output.result;
    set_text(item->name, "Assembly");
    set_text(item->description, "The machine code");
    item->isText = VK_TRUE;

    size_t size = strlen(assembly) + 1;
    item->dataSize = item->pData ? MIN(item->dataSize, size) : size;
    if (item->pData)
        snprintf(item->pData, item->dataSize, "%s", assembly);
    return item->dataSize < size ? VK_INCOMPLETE : VK_SUCCESS;
}
