/* Creates and times one pipeline. */
#include <time.h>
#include <unistd.h>

#include "pipebench.h"

bool salts_modules;

/* Covers every thread, so a driver gains nothing by compiling in the background. */
double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static VkAttachmentReference attach(VkAttachmentDescription *all, uint32_t *count, VkFormat format,
                                    VkImageLayout layout)
{
    if (format == VK_FORMAT_UNDEFINED)
        return (VkAttachmentReference){VK_ATTACHMENT_UNUSED, layout};
    all[*count] = (VkAttachmentDescription){.format = format,
                                            .samples = VK_SAMPLE_COUNT_1_BIT,
                                            .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                            .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                            .finalLayout = layout};
    return (VkAttachmentReference){(*count)++, layout};
}

static VkRenderPass create_render_pass(const struct recipe *recipe)
{
    VkAttachmentDescription all[2 * MAX_ATTACHMENTS + 1];
    VkAttachmentReference colors[MAX_ATTACHMENTS], inputs[MAX_ATTACHMENTS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < recipe->color_count; i++)
        colors[i] = attach(all, &count, recipe->colors[i], VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    for (uint32_t i = 0; i < recipe->input_count; i++)
        inputs[i] = attach(all, &count, recipe->inputs[i], VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    VkAttachmentReference depth = attach(all, &count, DEPTH_FORMAT, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    VkSubpassDescription subpass = {.inputAttachmentCount = recipe->input_count,
                                    .pInputAttachments = inputs,
                                    .colorAttachmentCount = recipe->color_count,
                                    .pColorAttachments = colors,
                                    .pDepthStencilAttachment = &depth};
    VkRenderPassMultiviewCreateInfo views = {TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO), .subpassCount = 1,
                                             .pViewMasks = &recipe->view_mask};
    VkRenderPassCreateInfo info = {TYPE(RENDER_PASS_CREATE_INFO),
                                   recipe->view_mask ? &views : NULL,
                                   .attachmentCount = count,
                                   .pAttachments = all,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass};
    VkRenderPass pass;
    CHECK(vkCreateRenderPass(gpu.device, &info, NULL, &pass));
    return pass;
}

struct context create_context(const struct recipe *recipe)
{
    struct context context = {0};
    for (uint32_t i = 0; i < recipe->set_count; i++) {
        VkDescriptorSetLayoutCreateInfo set = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                               .bindingCount = recipe->sets[i].count,
                                               .pBindings = recipe->sets[i].bindings};
        CHECK(vkCreateDescriptorSetLayout(gpu.device, &set, NULL, &context.sets[i]));
    }
    VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = recipe->set_count,
                                         .pSetLayouts = context.sets, .pushConstantRangeCount = recipe->push.size != 0,
                                         .pPushConstantRanges = &recipe->push};
    CHECK(vkCreatePipelineLayout(gpu.device, &layout, NULL, &context.layout));
    if (recipe->stage_bits != VK_SHADER_STAGE_COMPUTE_BIT)
        context.pass = create_render_pass(recipe);
    return context;
}

void destroy_context(const struct context *context)
{
    vkDestroyRenderPass(gpu.device, context->pass, NULL);
    vkDestroyPipelineLayout(gpu.device, context->layout, NULL);
    for (size_t i = 0; i < MAX_SETS; i++)
        vkDestroyDescriptorSetLayout(gpu.device, context->sets[i], NULL);
}

/* Reads a module. With `salts_modules` it adds a unique OpSourceExtension string to it, so that a cache inside the
 * driver, keyed on the module's bytes, never hits. The caller frees pCode. */
static VkShaderModuleCreateInfo read_module(const char *path)
{
    enum {
        HEADER_WORDS = 5,
        SALT_WORDS = 9,
        OP_SOURCE_EXTENSION = 4,
        OP_EXTENSION = 10,
        OP_CAPABILITY = 17,
        OP_EXECUTION_MODE_ID = 331
    };
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END))
        err(EXIT_FAILURE, "%s", path);
    size_t count = (size_t)ftell(file) / 4, at = HEADER_WORDS;
    uint32_t *words = must(calloc(count + SALT_WORDS, 4));
    rewind(file);
    if (fread(words, 4, count, file) != count)
        errx(EXIT_FAILURE, "%s: short read", path);
    fclose(file);
    if (!salts_modules)
        return (VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = count * 4, .pCode = words};

    /* Opcodes 10 to 17 and OpExecutionModeId are all that precede the debug section. */
    for (; at < count && words[at] >> 16; at += words[at] >> 16) {
        uint32_t op = words[at] & 0xffff;
        if ((op < OP_EXTENSION || op > OP_CAPABILITY) && op != OP_EXECUTION_MODE_ID)
            break;
    }
    if (at >= count)
        errx(EXIT_FAILURE, "%s: not a SPIR-V module", path);
    static _Atomic uint32_t serial;
    memmove(words + at + SALT_WORDS, words + at, (count - at) * 4);
    words[at] = SALT_WORDS << 16 | OP_SOURCE_EXTENSION;
    snprintf((char *)&words[at + 1], (SALT_WORDS - 1) * 4, "salt_%08x_%08x_%08x", (uint32_t)time(NULL),
             (uint32_t)getpid(), serial++);
    return (VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = (count + SALT_WORDS) * 4,
                                      .pCode = words};
}

static VkResult create_graphics(const struct recipe *recipe, const struct context *context,
                                const VkPipelineShaderStageCreateInfo *stages, VkPipelineCreateFlags flags,
                                VkPipeline *out)
{
    VkVertexInputBindingDescription binding = {.stride = recipe->stride};
    VkPipelineVertexInputStateCreateInfo vertex = {
        TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), .vertexBindingDescriptionCount = recipe->attribute_count != 0,
        .pVertexBindingDescriptions = &binding, .vertexAttributeDescriptionCount = recipe->attribute_count,
        .pVertexAttributeDescriptions = recipe->attributes};
    VkPipelineInputAssemblyStateCreateInfo assembly = {TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                       .topology = recipe->topology};
    VkPipelineTessellationStateCreateInfo tessellation = {TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO),
                                                          .patchControlPoints = recipe->patch_points};
    VkPipelineViewportStateCreateInfo viewport = {TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1,
                                                  .pViewports = &(VkViewport){0, 0, EXTENT, EXTENT, 0, 1},
                                                  .scissorCount = 1,
                                                  .pScissors = &(VkRect2D){.extent = {EXTENT, EXTENT}}};
    VkPipelineRasterizationStateCreateInfo raster = {TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                     .cullMode = VK_CULL_MODE_BACK_BIT, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo multisample = {TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineDepthStencilStateCreateInfo depth = {TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
                                                   .depthTestEnable = VK_TRUE, .depthWriteEnable = VK_TRUE,
                                                   .depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL};
    VkPipelineColorBlendAttachmentState targets[MAX_ATTACHMENTS];
    for (size_t i = 0; i < MAX_ATTACHMENTS; i++)
        targets[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
    VkPipelineColorBlendStateCreateInfo blend = {TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                                 .attachmentCount = recipe->color_count, .pAttachments = targets};
    bool has_vertex = recipe->stage_bits & VK_SHADER_STAGE_VERTEX_BIT;
    VkGraphicsPipelineCreateInfo info = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
                                         .flags = flags,
                                         .stageCount = recipe->stage_count,
                                         .pStages = stages,
                                         .pVertexInputState = has_vertex ? &vertex : NULL,
                                         .pInputAssemblyState = has_vertex ? &assembly : NULL,
                                         .pTessellationState = recipe->patch_points ? &tessellation : NULL,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &raster,
                                         .pMultisampleState = &multisample,
                                         .pDepthStencilState = &depth,
                                         .pColorBlendState = &blend,
                                         .layout = context->layout,
                                         .renderPass = context->pass};
    return vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, out);
}

/* *ns covers shader module and pipeline creation: a driver may do its work in either. */
VkResult create_pipeline(const struct recipe *recipe, const struct context *context, VkPipelineCreateFlags flags,
                         VkPipeline *out, double *ns)
{
    VkShaderModuleCreateInfo modules[MAX_STAGES];
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
    for (uint32_t i = 0; i < recipe->stage_count; i++) {
        modules[i] = read_module(recipe->stages[i].path);
        stages[i] = (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                      .stage = recipe->stages[i].bit, .pName = recipe->stages[i].entry};
    }
    *out = VK_NULL_HANDLE;
    VkResult result = VK_SUCCESS;
    double start = cpu_ns();
    for (uint32_t i = 0; i < recipe->stage_count && result == VK_SUCCESS; i++)
        result = vkCreateShaderModule(gpu.device, &modules[i], NULL, &stages[i].module);
    if (result == VK_SUCCESS && context->pass) {
        result = create_graphics(recipe, context, stages, flags, out);
    } else if (result == VK_SUCCESS) {
        VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .flags = flags, .stage = stages[0],
                                            .layout = context->layout};
        result = vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, out);
    }
    *ns = cpu_ns() - start;
    for (uint32_t i = 0; i < recipe->stage_count; i++) {
        vkDestroyShaderModule(gpu.device, stages[i].module, NULL);
        free((void *)modules[i].pCode);
    }
    return result;
}
