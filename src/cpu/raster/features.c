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

    const VkSampleCountFlags samples = VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT;
    limits->framebufferColorSampleCounts = limits->framebufferIntegerColorSampleCounts = samples;
    limits->framebufferDepthSampleCounts = limits->framebufferStencilSampleCounts = samples;
    limits->framebufferNoAttachmentsSampleCounts = samples;
    limits->supportedDepthResolveModes = limits->supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
    limits->independentResolve = limits->independentResolveNone = true;
}

void cpu_raster_describe(struct vk_physical_device *physical)
{
    describe_features(&physical->features);
    describe_limits(&physical->properties);
    raster_stages_describe(physical);
}
