/* Reads a graphics pipeline's state. A pointer that the specification says is ignored may be dangling, so each one is
 * followed only once it is known to matter. */
#include "vulkan/pipeline_state.h"

#include "vulkan/layer.h"

#define OFFSET(field) offsetof(struct vk_graphics_state, field)
#define SIZE(field) sizeof((struct vk_graphics_state *)0)->field

/* `count` fields of `size` bytes. Only the blend attachments have more than one. */
static const struct dynamic_field {
    VkDynamicState state;
    uint16_t offset, size, count;
} dynamic_fields[] = {
#define FIELD(state, field)                                     \
    {                                                           \
        VK_DYNAMIC_STATE_##state, OFFSET(field), SIZE(field), 1 \
    }
#define BLEND_FIELD(state, field)                                                                       \
    {                                                                                                   \
        VK_DYNAMIC_STATE_##state, OFFSET(blend.attachments[0].field), SIZE(blend.attachments[0].field), \
            VK_MAX_COLOR_ATTACHMENTS                                                                    \
    }
    FIELD(VERTEX_INPUT_EXT, vertex_input),
    FIELD(VERTEX_INPUT_EXT, vertex_strides),
    FIELD(VERTEX_INPUT_BINDING_STRIDE, vertex_strides),
    FIELD(PRIMITIVE_TOPOLOGY, assembly.topology),
    FIELD(PRIMITIVE_RESTART_ENABLE, assembly.primitive_restart),
    FIELD(PATCH_CONTROL_POINTS_EXT, assembly.patch_control_points),
    FIELD(TESSELLATION_DOMAIN_ORIGIN_EXT, assembly.domain_origin),
    FIELD(VIEWPORT, viewports.items),
    FIELD(VIEWPORT_WITH_COUNT, viewports.items),
    FIELD(VIEWPORT_WITH_COUNT, viewports.count),
    FIELD(DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, viewports.negative_one_to_one),
    FIELD(SCISSOR, scissors.items),
    FIELD(SCISSOR_WITH_COUNT, scissors),
    FIELD(RASTERIZER_DISCARD_ENABLE, raster.discard),
    FIELD(DEPTH_CLAMP_ENABLE_EXT, raster.depth_clamp),
    FIELD(DEPTH_CLIP_ENABLE_EXT, raster.depth_clip),
    FIELD(POLYGON_MODE_EXT, raster.polygon_mode),
    FIELD(CULL_MODE, raster.cull_mode),
    FIELD(FRONT_FACE, raster.front_face),
    FIELD(PROVOKING_VERTEX_MODE_EXT, raster.provoking_vertex),
    FIELD(LINE_RASTERIZATION_MODE_EXT, raster.line_mode),
    FIELD(LINE_WIDTH, raster.line_width),
    FIELD(LINE_STIPPLE_ENABLE_EXT, raster.line_stipple),
    FIELD(LINE_STIPPLE_EXT, raster.stipple_factor),
    FIELD(LINE_STIPPLE_EXT, raster.stipple_pattern),
    FIELD(DEPTH_BIAS_ENABLE, raster.depth_bias),
    FIELD(DEPTH_BIAS, depth_bias),
    FIELD(RASTERIZATION_SAMPLES_EXT, multisample.samples),
    FIELD(SAMPLE_MASK_EXT, multisample.sample_mask),
    FIELD(ALPHA_TO_COVERAGE_ENABLE_EXT, multisample.alpha_to_coverage),
    FIELD(ALPHA_TO_ONE_ENABLE_EXT, multisample.alpha_to_one),
    FIELD(DEPTH_TEST_ENABLE, depth_stencil.depth_test),
    FIELD(DEPTH_WRITE_ENABLE, depth_stencil.depth_write),
    FIELD(DEPTH_COMPARE_OP, depth_stencil.depth_compare),
    FIELD(DEPTH_BOUNDS_TEST_ENABLE, depth_stencil.depth_bounds_test),
    FIELD(STENCIL_TEST_ENABLE, depth_stencil.stencil_test),
    FIELD(STENCIL_OP, depth_stencil.stencil),
    FIELD(DEPTH_BOUNDS, depth_bounds),
    FIELD(STENCIL_COMPARE_MASK, stencil_values.compare_mask),
    FIELD(STENCIL_WRITE_MASK, stencil_values.write_mask),
    FIELD(STENCIL_REFERENCE, stencil_values.reference),
    FIELD(LOGIC_OP_ENABLE_EXT, blend.logic_op_enable),
    FIELD(LOGIC_OP_EXT, blend.logic_op),
    FIELD(COLOR_WRITE_ENABLE_EXT, blend.write_enables),
    BLEND_FIELD(COLOR_BLEND_ENABLE_EXT, enable),
    BLEND_FIELD(COLOR_WRITE_MASK_EXT, write_mask),
    BLEND_FIELD(COLOR_BLEND_EQUATION_EXT, equation),
    FIELD(BLEND_CONSTANTS, blend_constants),
};

/* In the order of the struct. */
static const struct {
    uint32_t offset;
    enum vk_dirty dirty;
} groups[] = {
    {OFFSET(assembly), VK_DIRTY_ASSEMBLY},
    {OFFSET(raster), VK_DIRTY_RASTER},
    {OFFSET(depth_bias), VK_DIRTY_DEPTH_BIAS},
    {OFFSET(multisample), VK_DIRTY_MULTISAMPLE},
    {OFFSET(depth_stencil), VK_DIRTY_DEPTH_STENCIL},
    {OFFSET(depth_bounds), VK_DIRTY_DEPTH_BOUNDS},
    {OFFSET(stencil_values), VK_DIRTY_STENCIL_VALUES},
    {OFFSET(blend), VK_DIRTY_BLEND},
    {OFFSET(blend_constants), VK_DIRTY_BLEND_CONSTANTS},
    {OFFSET(vertex_strides), VK_DIRTY_VERTEX_STRIDES},
    {OFFSET(vertex_input), VK_DIRTY_VERTEX_INPUT},
    {OFFSET(viewports), VK_DIRTY_VIEWPORTS},
    {OFFSET(scissors), VK_DIRTY_SCISSORS},
};

static enum vk_dirty group_at(uint32_t offset)
{
    size_t index = ARRAY_SIZE(groups) - 1;
    while (groups[index].offset > offset)
        index--;
    return groups[index].dirty;
}

static bool is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state)
{
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++) {
        if (info->pDynamicState->pDynamicStates[i] == state)
            return true;
    }
    return false;
}

#define DYNAMIC(state) is_dynamic(info, VK_DYNAMIC_STATE_##state)

/* Makes a bind set the field to the value that it has in the recipe. */
#define FIX(field) memset(&recipe->mask.field, UINT8_MAX, sizeof recipe->mask.field)
#define SET(field, ...) (recipe->values.field = __VA_ARGS__, FIX(field))

static void read_vertex_input(struct vk_state_recipe *recipe, const VkPipelineVertexInputStateCreateInfo *input)
{
    uint32_t instanced_mask = 0, attribute_mask = 0;
    for (uint32_t i = 0; i < input->vertexBindingDescriptionCount; i++) {
        const VkVertexInputBindingDescription *binding = &input->pVertexBindingDescriptions[i];
        SET(vertex_strides[binding->binding], binding->stride);
        if (binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE) {
            instanced_mask |= BIT(binding->binding);
            SET(vertex_input.divisors[binding->binding], 1);
        }
    }
    const VkPipelineVertexInputDivisorStateCreateInfoEXT *divisors =
        vk_find_struct(input->pNext, PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT);
    for (uint32_t i = 0; divisors && i < divisors->vertexBindingDivisorCount; i++)
        SET(vertex_input.divisors[divisors->pVertexBindingDivisors[i].binding],
            divisors->pVertexBindingDivisors[i].divisor);
    for (uint32_t i = 0; i < input->vertexAttributeDescriptionCount; i++) {
        const VkVertexInputAttributeDescription *given = &input->pVertexAttributeDescriptions[i];
        attribute_mask |= BIT(given->location);
        SET(vertex_input.attributes[given->location],
            (struct vk_vertex_attribute){given->format, given->binding, given->offset});
    }
    SET(vertex_input.instanced_mask, instanced_mask);
    SET(vertex_input.attribute_mask, attribute_mask);
}

static void read_input_part(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info)
{
    if (!DYNAMIC(VERTEX_INPUT_EXT) && info->pVertexInputState)
        read_vertex_input(recipe, info->pVertexInputState);
    if (info->pInputAssemblyState) {
        SET(assembly.topology, info->pInputAssemblyState->topology);
        SET(assembly.primitive_restart, info->pInputAssemblyState->primitiveRestartEnable);
    }
}

static void read_tessellation(struct vk_state_recipe *recipe, const VkPipelineTessellationStateCreateInfo *given)
{
    const VkPipelineTessellationDomainOriginStateCreateInfo *origin =
        given ? vk_find_struct(given->pNext, PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO) : NULL;
    SET(assembly.patch_control_points, given ? given->patchControlPoints : 0);
    SET(assembly.domain_origin, origin ? origin->domainOrigin : VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT);
}

static void read_viewports(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineViewportStateCreateInfo *given = info->pViewportState;
    const VkPipelineViewportDepthClipControlCreateInfoEXT *control =
        given ? vk_find_struct(given->pNext, PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT) : NULL;
    SET(viewports.negative_one_to_one, control && control->negativeOneToOne);
    if (!given)
        return;
    SET(viewports.count, given->viewportCount);
    SET(scissors.count, given->scissorCount);
    for (uint32_t i = 0; i < given->viewportCount && !DYNAMIC(VIEWPORT) && !DYNAMIC(VIEWPORT_WITH_COUNT); i++)
        SET(viewports.items[i], given->pViewports[i]);
    for (uint32_t i = 0; i < given->scissorCount && !DYNAMIC(SCISSOR) && !DYNAMIC(SCISSOR_WITH_COUNT); i++)
        SET(scissors.items[i], given->pScissors[i]);
}

static void read_raster(struct vk_state_recipe *recipe, const VkPipelineRasterizationStateCreateInfo *given)
{
    struct vk_raster_state *raster = &recipe->values.raster;
    FIX(raster);
    FIX(depth_bias);
    if (!given)
        return;
    raster->discard = given->rasterizerDiscardEnable;
    raster->depth_clamp = given->depthClampEnable;
    raster->polygon_mode = given->polygonMode;
    raster->cull_mode = given->cullMode;
    raster->front_face = given->frontFace;
    raster->line_width = given->lineWidth;
    raster->depth_bias = given->depthBiasEnable;
    recipe->values.depth_bias.constant = given->depthBiasConstantFactor;
    recipe->values.depth_bias.clamp = given->depthBiasClamp;
    recipe->values.depth_bias.slope = given->depthBiasSlopeFactor;

    const VkPipelineRasterizationDepthClipStateCreateInfoEXT *clip =
        vk_find_struct(given->pNext, PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT);
    const VkPipelineRasterizationProvokingVertexStateCreateInfoEXT *provoking =
        vk_find_struct(given->pNext, PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT);
    const VkPipelineRasterizationLineStateCreateInfoEXT *lines =
        vk_find_struct(given->pNext, PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT);
    const VkPipelineRasterizationStateStreamCreateInfoEXT *stream =
        vk_find_struct(given->pNext, PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT);
    if (stream)
        raster->stream = stream->rasterizationStream;
    if (clip)
        raster->depth_clip = clip->depthClipEnable ? VK_DEPTH_CLIP_ON : VK_DEPTH_CLIP_OFF;
    if (provoking)
        raster->provoking_vertex = provoking->provokingVertexMode;
    if (lines) {
        raster->line_mode = lines->lineRasterizationMode;
        raster->line_stipple = lines->stippledLineEnable;
        raster->stipple_factor = lines->lineStippleFactor;
        raster->stipple_pattern = lines->lineStipplePattern;
    }
}

static void read_multisample(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info,
                             const VkPipelineMultisampleStateCreateInfo *given)
{
    struct vk_multisample_state *multisample = &recipe->values.multisample;
    FIX(multisample);
    multisample->samples = given ? given->rasterizationSamples : 1;
    multisample->sample_mask =
        given && given->pSampleMask && !DYNAMIC(SAMPLE_MASK_EXT) ? given->pSampleMask[0] : UINT32_MAX;
    if (!given)
        return;
    multisample->sample_shading = given->sampleShadingEnable;
    multisample->min_sample_shading = given->sampleShadingEnable ? given->minSampleShading : 0;
    multisample->alpha_to_coverage = given->alphaToCoverageEnable;
    multisample->alpha_to_one = given->alphaToOneEnable;
}

static void read_depth_stencil(struct vk_state_recipe *recipe, const VkPipelineDepthStencilStateCreateInfo *given)
{
    struct vk_graphics_state *state = &recipe->values;
    FIX(depth_stencil);
    if (!given)
        return;
    state->depth_stencil.depth_test = given->depthTestEnable;
    state->depth_stencil.depth_write = given->depthWriteEnable;
    state->depth_stencil.depth_compare = given->depthCompareOp;
    state->depth_stencil.depth_bounds_test = given->depthBoundsTestEnable;
    state->depth_stencil.stencil_test = given->stencilTestEnable;
    SET(depth_bounds, (struct vk_depth_bounds_state){given->minDepthBounds, given->maxDepthBounds});
    for (int face = 0; face < 2; face++) {
        const VkStencilOpState *ops = face ? &given->back : &given->front;
        SET(depth_stencil.stencil[face],
            (struct vk_stencil_ops){ops->failOp, ops->passOp, ops->depthFailOp, ops->compareOp});
        SET(stencil_values.compare_mask[face], ops->compareMask);
        SET(stencil_values.write_mask[face], ops->writeMask);
        SET(stencil_values.reference[face], ops->reference);
    }
}

static void read_blend(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info,
                       const VkPipelineColorBlendStateCreateInfo *given)
{
    const VkPipelineColorWriteCreateInfoEXT *writes =
        given && !DYNAMIC(COLOR_WRITE_ENABLE_EXT) ? vk_find_struct(given->pNext, PIPELINE_COLOR_WRITE_CREATE_INFO_EXT)
                                                  : NULL;
    SET(blend.write_enables,
        writes ? vk_pack_write_enables(writes->attachmentCount, writes->pColorWriteEnables) : UINT8_MAX);
    SET(blend.logic_op_enable, given && given->logicOpEnable);
    SET(blend.logic_op, given ? given->logicOp : 0);
    for (uint32_t i = 0; i < recipe->formats.color_count; i++)
        FIX(blend.attachments[i]);
    if (!given)
        return;
    for (int i = 0; i < 4; i++)
        SET(blend_constants[i], given->blendConstants[i]);
    if (DYNAMIC(COLOR_BLEND_ENABLE_EXT) && DYNAMIC(COLOR_BLEND_EQUATION_EXT) && DYNAMIC(COLOR_WRITE_MASK_EXT))
        return;
    for (uint32_t i = 0; i < MIN(given->attachmentCount, recipe->formats.color_count); i++) {
        const VkPipelineColorBlendAttachmentState *attachment = &given->pAttachments[i];
        SET(blend.attachments[i], (struct vk_blend_attachment){attachment->blendEnable, attachment->colorWriteMask});
        if (attachment->blendEnable || DYNAMIC(COLOR_BLEND_ENABLE_EXT))
            SET(blend.attachments[i].equation, VK_BLEND_EQUATION(attachment));
    }
}

static void read_formats(struct vk_attachment_formats *formats, const VkGraphicsPipelineCreateInfo *info, bool output)
{
    if (info->renderPass) {
        vk_subpass_formats(info->renderPass, info->subpass, formats, &(uint32_t){0});
        return;
    }
    const VkPipelineRenderingCreateInfo *given = vk_find_struct(info->pNext, PIPELINE_RENDERING_CREATE_INFO);
    formats->view_mask = given ? given->viewMask : 0;
    if (!given || !output)
        return;
    formats->color_count = given->colorAttachmentCount;
    for (uint32_t i = 0; i < formats->color_count; i++)
        formats->colors[i] = given->pColorAttachmentFormats[i];
    formats->depth = given->depthAttachmentFormat;
    formats->stencil = given->stencilAttachmentFormat;
}

static void remove_dynamic_fields(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info)
{
    for (const struct dynamic_field *field = dynamic_fields; field < dynamic_fields + ARRAY_SIZE(dynamic_fields);
         field++) {
        if (!is_dynamic(info, field->state))
            continue;
        recipe->dynamic_groups |= group_at(field->offset);
        for (uint32_t i = 0; i < field->count; i++) {
            size_t offset = field->offset + i * sizeof(struct vk_blend_attachment);
            memset((char *)&recipe->values + offset, 0, field->size);
            memset((char *)&recipe->mask + offset, 0, field->size);
        }
    }
}

#define LEAVE(field) memset(&recipe->mask.field, 0, sizeof recipe->mask.field)

/* A bind need not set what only a feature that is off would read. */
static void leave_unread_fields(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info)
{
    const struct vk_graphics_state *state = &recipe->values;
    if (!state->raster.depth_bias && !DYNAMIC(DEPTH_BIAS_ENABLE))
        LEAVE(depth_bias);
    if (!state->depth_stencil.depth_bounds_test && !DYNAMIC(DEPTH_BOUNDS_TEST_ENABLE))
        LEAVE(depth_bounds);
    if (!state->depth_stencil.stencil_test && !DYNAMIC(STENCIL_TEST_ENABLE))
        LEAVE(stencil_values);
    bool blends = DYNAMIC(COLOR_BLEND_ENABLE_EXT);
    for (uint32_t i = 0; i < recipe->formats.color_count; i++)
        blends |= state->blend.attachments[i].enable;
    if (!blends)
        LEAVE(blend_constants);
}

static bool has_color_attachment(const struct vk_attachment_formats *formats)
{
    bool any = false;
    for (uint32_t i = 0; i < formats->color_count; i++)
        any |= formats->colors[i] != VK_FORMAT_UNDEFINED;
    return any;
}

void vk_read_graphics_state(struct vk_state_recipe *recipe, const VkGraphicsPipelineCreateInfo *info,
                            VkGraphicsPipelineLibraryFlagsEXT parts)
{
    bool geometry = parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
    bool fragment = parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    bool output = parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
    VkShaderStageFlags stages = 0;
    for (uint32_t i = 0; geometry && i < info->stageCount; i++)
        stages |= info->pStages[i].stage;

    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT && !(stages & VK_SHADER_STAGE_MESH_BIT_EXT))
        read_input_part(recipe, info);
    if (stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
        read_tessellation(recipe, info->pTessellationState);
    if (geometry)
        read_raster(recipe, info->pRasterizationState);
    bool rasterizes = !recipe->values.raster.discard || DYNAMIC(RASTERIZER_DISCARD_ENABLE);
    if (geometry && rasterizes)
        read_viewports(recipe, info);

    struct vk_attachment_formats *formats = &recipe->formats;
    if (geometry || fragment || output)
        read_formats(formats, info, output && rasterizes);
    if (output || (fragment && rasterizes && info->pMultisampleState))
        read_multisample(recipe, info, rasterizes ? info->pMultisampleState : NULL);
    bool may_have_depth = formats->depth || formats->stencil || (!output && !info->renderPass);
    if (fragment)
        read_depth_stencil(recipe, rasterizes && may_have_depth ? info->pDepthStencilState : NULL);
    if (output)
        read_blend(recipe, info, rasterizes && has_color_attachment(formats) ? info->pColorBlendState : NULL);
    remove_dynamic_fields(recipe, info);
    leave_unread_fields(recipe, info);
}

void vk_add_graphics_state(struct vk_state_recipe *recipe, const struct vk_state_recipe *other)
{
    for (size_t i = 0; i < sizeof recipe->values; i++) {
        ((uint8_t *)&recipe->values)[i] |= ((const uint8_t *)&other->values)[i];
        ((uint8_t *)&recipe->mask)[i] |= ((const uint8_t *)&other->mask)[i];
    }
    recipe->dynamic_groups |= other->dynamic_groups;

    uint32_t view_mask = recipe->formats.view_mask | other->formats.view_mask;
    if (other->formats.color_count || other->formats.depth || other->formats.stencil)
        recipe->formats = other->formats;
    recipe->formats.view_mask = view_mask;
}

uint32_t vk_copy_state_for_code(struct vk_graphics_state *to, const struct vk_graphics_state *from)
{
    const uint32_t left_out = VK_DIRTY_DEPTH_BIAS | VK_DIRTY_DEPTH_STENCIL | VK_DIRTY_DEPTH_BOUNDS |
                              VK_DIRTY_STENCIL_VALUES | VK_DIRTY_BLEND_CONSTANTS | VK_DIRTY_SCISSORS;
    for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
        const size_t start = groups[i].offset, next = i + 1 < ARRAY_SIZE(groups) ? groups[i + 1].offset : sizeof *to;
        const size_t end = groups[i].dirty == VK_DIRTY_VIEWPORTS ? OFFSET(viewports.items) : next;
        if (!(groups[i].dirty & left_out))
            memcpy((char *)to + start, (const char *)from + start, end - start);
    }
    return ~left_out;
}

uint32_t vk_list_state_words(const struct vk_state_recipe *recipe, struct vk_state_word words[VK_STATE_WORD_COUNT])
{
    uint32_t count = 0;
    for (uint32_t offset = 0; offset < sizeof recipe->values; offset += sizeof(uint64_t)) {
        uint64_t mask, value;
        memcpy(&mask, (const char *)&recipe->mask + offset, sizeof mask);
        memcpy(&value, (const char *)&recipe->values + offset, sizeof value);
        if (mask)
            words[count++] = (struct vk_state_word){mask, value, offset, group_at(offset)};
    }
    return count;
}
