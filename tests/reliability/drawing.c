#include "drawing.h"

static struct gpu_image target;

void drawing_begin(struct drawing drawing)
{
    VkPipelineShaderStageCreateInfo stages[DRAWING_MAX_STAGES];
    uint32_t count = 0;
    for (; count < DRAWING_MAX_STAGES && drawing.shaders[count]; count++)
        stages[count] = gpu_stage(drawing.shaders[count], NULL, 0);
    struct gpu_set set = gpu_create_set(drawing.descriptors, drawing.descriptor_count);
    VkPipelineInputAssemblyStateCreateInfo points = {VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                     .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    VkGraphicsPipelineCreateInfo info = {.stageCount = count,
                                         .pStages = stages,
                                         .pVertexInputState = drawing.vertices,
                                         .pInputAssemblyState = &points,
                                         .layout = set.layout};
    VkPipeline pipeline = gpu_create_graphics_pipeline(info, VK_FORMAT_R32_UINT);
    target = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                  .format = VK_FORMAT_R32_UINT,
                                                  .extent = {DRAWING_SIDE, DRAWING_SIDE},
                                                  .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
    gpu_begin_rendering(&target);
    vkCmdBindPipeline(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindDescriptorSets(gpu_commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, set.layout, 0, 1, &set.handle, 0, NULL);
}

const uint32_t *drawing_end(void)
{
    vkCmdEndRendering(gpu_commands());
    return gpu_download(&target, VK_IMAGE_ASPECT_COLOR_BIT, 0);
}
