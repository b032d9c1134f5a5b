/* What the fixed-function stages offer. */
#include "cpu/raster/raster.h"
#include "cpu/raster/stages/stages.h"
#include "cpu/raster/state.h"

static void describe_features(struct vk_features *features)
{
    features->fullDrawIndexUint32 = true;
    features->independentBlend = true;
    features->sampleRateShading = true;
    features->dualSrcBlend = true;
    features->logicOp = true;
    features->multiDrawIndirect = true;
    features->drawIndirectFirstInstance = true;
    features->drawIndirectCount = true;
    features->depthClamp = true;
    features->depthBiasClamp = true;
    features->fillModeNonSolid = true;
    features->depthBounds = true;
    features->wideLines = true;
    features->largePoints = true;
    features->alphaToOne = true;
    features->multiViewport = true;
    features->occlusionQueryPrecise = true;
    features->vertexPipelineStoresAndAtomics = true;
    features->fragmentStoresAndAtomics = true;
    features->shaderClipDistance = true;
    features->shaderCullDistance = true;
    features->variableMultisampleRate = true;
    features->multiview = true;
    features->shaderDrawParameters = true;
    features->shaderOutputViewportIndex = true;
    features->shaderOutputLayer = true;
    features->shaderDemoteToHelperInvocation = true;
    features->shaderTerminateInvocation = true;
}

static void describe_limits(struct vk_properties *limits)
{
    limits->maxVertexInputAttributes = VK_MAX_VERTEX_ATTRIBUTES;
    limits->maxVertexInputBindings = VK_MAX_VERTEX_BUFFERS;
    limits->maxVertexOutputComponents = limits->maxFragmentInputComponents = 4 * (IR_SLOT_PATCH - IR_SLOT_GENERIC);
    limits->maxFragmentOutputAttachments = limits->maxColorAttachments = VK_MAX_COLOR_ATTACHMENTS;
    limits->maxFragmentDualSrcAttachments = 1;
    limits->maxDrawIndexedIndexValue = limits->maxDrawIndirectCount = UINT32_MAX;
    limits->maxClipDistances = limits->maxCullDistances = limits->maxCombinedClipAndCullDistances =
        RASTER_MAX_DISTANCES;
    limits->maxMultiviewViewCount = VK_MAX_VIEWS;

    limits->maxViewports = VK_MAX_VIEWPORTS;
    limits->maxViewportDimensions[0] = limits->maxViewportDimensions[1] = RASTER_MAX_SIZE;
    limits->viewportBoundsRange[0] = -2 * RASTER_MAX_SIZE;
    limits->viewportBoundsRange[1] = 2 * RASTER_MAX_SIZE - 1;
    limits->maxFramebufferWidth = limits->maxFramebufferHeight = RASTER_MAX_SIZE;
    limits->maxFramebufferLayers = 2048;
    limits->subPixelPrecisionBits = limits->subPixelInterpolationOffsetBits = RASTER_SUBPIXEL_BITS;
    limits->minInterpolationOffset = -0.5f;
    limits->maxInterpolationOffset = 0.5f;
    limits->standardSampleLocations = true;
    limits->pointSizeRange[0] = limits->lineWidthRange[0] = 1;
    limits->pointSizeRange[1] = limits->lineWidthRange[1] = RASTER_MAX_POINT_SIZE;
    limits->pointSizeGranularity = limits->lineWidthGranularity = 2.0f / RASTER_SUBPIXELS;
    limits->strictLines = false;

    vk_describe_sample_counts(limits, RASTER_MAX_SAMPLES);
    limits->storageImageSampleCounts = limits->sampledImageColorSampleCounts;
}

/* All state reaches the rasteriser at the draw, so any of it may be dynamic. */
static void describe_dynamic_state(struct vk_device_extensions *extensions, struct vk_features *features)
{
    extensions->EXT_vertex_input_dynamic_state = features->vertexInputDynamicState = true;
    extensions->EXT_color_write_enable = features->colorWriteEnable = true;
    features->extendedDynamicState2LogicOp = true;

    extensions->EXT_extended_dynamic_state3 = true;
    features->extendedDynamicState3DepthClampEnable = true;
    features->extendedDynamicState3DepthClipEnable = true;
    features->extendedDynamicState3DepthClipNegativeOneToOne = true;
    features->extendedDynamicState3PolygonMode = true;
    features->extendedDynamicState3ProvokingVertexMode = true;
    features->extendedDynamicState3LineRasterizationMode = true;
    features->extendedDynamicState3LineStippleEnable = true;
    features->extendedDynamicState3RasterizationSamples = true;
    features->extendedDynamicState3SampleMask = true;
    features->extendedDynamicState3AlphaToCoverageEnable = true;
    features->extendedDynamicState3AlphaToOneEnable = true;
    features->extendedDynamicState3LogicOpEnable = true;
    features->extendedDynamicState3ColorBlendEnable = true;
    features->extendedDynamicState3ColorBlendEquation = true;
    features->extendedDynamicState3ColorWriteMask = true;
}

/* What OpenGL and Direct3D need on top of Vulkan. */
static void describe_extensions(struct vk_physical_device *physical)
{
    struct vk_device_extensions *extensions = &physical->extensions;
    struct vk_features *features = &physical->features;
    extensions->EXT_conditional_rendering = true;
    features->conditionalRendering = features->inheritedConditionalRendering = true;
    extensions->EXT_depth_clip_control = features->depthClipControl = true;
    extensions->EXT_depth_clip_enable = features->depthClipEnable = true;
    extensions->EXT_index_type_uint8 = features->indexTypeUint8 = true;
    extensions->EXT_line_rasterization = features->rectangularLines = features->bresenhamLines = true;
    features->smoothLines = features->stippledSmoothLines = true;
    features->stippledRectangularLines = features->stippledBresenhamLines = true;
    extensions->EXT_multi_draw = features->multiDraw = true;
    extensions->EXT_primitive_topology_list_restart = features->primitiveTopologyListRestart = true;
    extensions->EXT_provoking_vertex = features->provokingVertexLast = true;
    extensions->EXT_shader_stencil_export = true;
    extensions->EXT_vertex_attribute_divisor = true;
    features->vertexAttributeInstanceRateDivisor = features->vertexAttributeInstanceRateZeroDivisor = true;

    physical->properties.lineSubPixelPrecisionBits = RASTER_SUBPIXEL_BITS;
    physical->properties.maxMultiDrawCount = 1 << 16;
    physical->properties.maxVertexAttribDivisor = UINT32_MAX;
    physical->properties.provokingVertexModePerPipeline = true;
}

static void describe_feedback(struct vk_physical_device *physical)
{
    vk_describe_feedback(physical, RASTER_MAX_STREAMS);
    physical->extensions.EXT_primitives_generated_query = physical->features.primitivesGeneratedQuery = true;
    physical->features.primitivesGeneratedQueryWithRasterizerDiscard = true;
    physical->features.primitivesGeneratedQueryWithNonZeroStreams = true;
    physical->properties.transformFeedbackPreservesTriangleFanProvokingVertex = true;
    physical->properties.transformFeedbackRasterizationStreamSelect = true;
}

void cpu_raster_describe(struct vk_physical_device *physical)
{
    describe_features(&physical->features);
    describe_limits(&physical->properties);
    describe_dynamic_state(&physical->extensions, &physical->features);
    describe_extensions(physical);
    describe_feedback(physical);
    raster_stages_describe(physical);
}
