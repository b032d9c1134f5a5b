/* Finds and describes the GPUs.  */
#include <stdio.h>

#include "amd/hw/registers.h"
#include "amd/vulkan/device.h"
#include "drm/node.h"
#include "util/debug.h"

enum {
    PCI_VENDOR_AMD = 0x1002,

    MAX_SLICES = 2048,
    MAX_TEXEL_OFFSET = 31,
    CACHE_LINE = 128
};

static void describe_features(struct vk_features *features)
{
    features->shaderFloat64 = features->shaderFloat16 = true;
    features->shaderInt64 = features->shaderInt16 = features->shaderInt8 = true;
    features->storageBuffer16BitAccess = features->uniformAndStorageBuffer16BitAccess = true;
    features->storageBuffer8BitAccess = features->uniformAndStorageBuffer8BitAccess = true;
    features->storagePushConstant16 = features->storagePushConstant8 = true;
    features->shaderBufferInt64Atomics = features->shaderSharedInt64Atomics = true;
    features->scalarBlockLayout = features->bufferDeviceAddress = true;
    features->vulkanMemoryModel = features->vulkanMemoryModelDeviceScope = true;
    features->shaderSubgroupExtendedTypes = features->subgroupBroadcastDynamicId = true;
    features->subgroupSizeControl = features->computeFullSubgroups = true;
    features->shaderZeroInitializeWorkgroupMemory = features->shaderIntegerDotProduct = true;

    features->robustBufferAccess = features->robustBufferAccess2 = features->robustImageAccess = true;
    features->robustImageAccess2 = features->nullDescriptor = true;
    features->textureCompressionBC = features->samplerAnisotropy = features->samplerFilterMinmax = true;
    features->customBorderColors = features->customBorderColorWithoutFormat = true;
    features->imageCubeArray = features->samplerMirrorClampToEdge = features->shaderImageGatherExtended = true;
    features->shaderStorageImageExtendedFormats = features->shaderResourceMinLod = true;
    features->formatA4R4G4B4 = features->formatA4B4G4R4 = true;
    features->borderColorSwizzle = features->borderColorSwizzleFromImage = true;
    features->image2DViewOf3D = features->sampler2DViewOf3D = true;
    features->shaderStorageImageReadWithoutFormat = features->shaderStorageImageWriteWithoutFormat = true;

    features->mutableDescriptorType = true;
}

static void describe_shader_extensions(struct vk_physical_device *physical)
{
    struct vk_features *features = &physical->features;
    features->variablePointers = features->variablePointersStorageBuffer = true;
    features->vulkanMemoryModelAvailabilityVisibilityChains = features->storageInputOutput16 = true;
    struct vk_properties *limits = &physical->properties;
    limits->shaderSignedZeroInfNanPreserveFloat16 = limits->shaderRoundingModeRTEFloat16 = true;
    limits->shaderSignedZeroInfNanPreserveFloat32 = limits->shaderRoundingModeRTEFloat32 = true;
    limits->shaderSignedZeroInfNanPreserveFloat64 = limits->shaderRoundingModeRTEFloat64 = true;
    physical->extensions.EXT_shader_subgroup_ballot = physical->extensions.EXT_shader_subgroup_vote = true;
    physical->extensions.KHR_shader_subgroup_uniform_control_flow = features->shaderSubgroupUniformControlFlow = true;
    physical->extensions.KHR_workgroup_memory_explicit_layout = features->workgroupMemoryExplicitLayout = true;
    features->workgroupMemoryExplicitLayout8BitAccess = features->workgroupMemoryExplicitLayout16BitAccess = true;
    features->workgroupMemoryExplicitLayoutScalarBlockLayout = true;
    physical->extensions.EXT_shader_atomic_float = features->shaderSharedFloat32AtomicAdd = true;
    features->shaderBufferFloat32Atomics = features->shaderBufferFloat64Atomics = true;
    features->shaderSharedFloat32Atomics = features->shaderSharedFloat64Atomics = true;
}

static void describe_graphics(struct vk_features *features, struct vk_properties *limits)
{
    features->fullDrawIndexUint32 = features->independentBlend = features->sampleRateShading = true;
    features->dualSrcBlend = features->logicOp = features->fillModeNonSolid = true;
    features->multiDrawIndirect = features->drawIndirectFirstInstance = features->drawIndirectCount = true;
    features->depthClamp = features->depthBiasClamp = features->depthBounds = true;
    features->wideLines = features->largePoints = features->multiViewport = features->multiview = true;
    features->occlusionQueryPrecise = features->indexTypeUint8 = features->colorWriteEnable = true;
    features->vertexPipelineStoresAndAtomics = features->fragmentStoresAndAtomics = true;
    features->shaderClipDistance = features->shaderCullDistance = features->shaderDrawParameters = true;
    features->shaderOutputViewportIndex = features->shaderOutputLayer = true;
    features->shaderDemoteToHelperInvocation = features->shaderTerminateInvocation = true;
    features->shaderStorageImageMultisample = true;

    limits->maxVertexInputAttributes = VK_MAX_VERTEX_ATTRIBUTES;
    limits->maxVertexInputBindings = VK_MAX_VERTEX_BUFFERS;
    limits->maxVertexOutputComponents = limits->maxFragmentInputComponents = 4 * AMD_MAX_PARAMETERS;
    limits->maxFragmentOutputAttachments = limits->maxColorAttachments = VK_MAX_COLOR_ATTACHMENTS;
    limits->maxFragmentDualSrcAttachments = 1;
    limits->maxDrawIndexedIndexValue = limits->maxDrawIndirectCount = UINT32_MAX;
    limits->maxClipDistances = limits->maxCullDistances = limits->maxCombinedClipAndCullDistances = 8;
    limits->maxMultiviewViewCount = VK_MAX_VIEWS;
    limits->maxViewports = VK_MAX_VIEWPORTS;
    limits->maxViewportDimensions[0] = limits->maxViewportDimensions[1] = AMD_MAX_IMAGE_SIDE;
    limits->viewportBoundsRange[0] = INT16_MIN;
    limits->viewportBoundsRange[1] = INT16_MAX;
    limits->maxFramebufferWidth = limits->maxFramebufferHeight = AMD_MAX_IMAGE_SIDE;
    limits->maxFramebufferLayers = MAX_SLICES;
    limits->subPixelPrecisionBits = limits->subPixelInterpolationOffsetBits = 8;
    limits->minInterpolationOffset = -2;
    limits->maxInterpolationOffset = 2;
    limits->standardSampleLocations = true;
    /* The registers hold a radius in 16 bits, four of them a fraction. */
    limits->pointSizeGranularity = limits->lineWidthGranularity = limits->pointSizeRange[0] =
        limits->lineWidthRange[0] = 0.125f;
    limits->pointSizeRange[1] = limits->lineWidthRange[1] = UINT16_MAX * 0.125f;

    vk_describe_sample_counts(limits, AMD_MAX_SAMPLES);
    limits->storageImageSampleCounts = limits->sampledImageColorSampleCounts;
}

/* What OpenGL and Direct3D need of the fixed-function stages, and more of their state as commands. */
static void describe_state_extensions(struct vk_physical_device *physical)
{
    struct vk_device_extensions *extensions = &physical->extensions;
    struct vk_features *features = &physical->features;
    extensions->EXT_depth_clip_enable = features->depthClipEnable = true;
    extensions->EXT_depth_clip_control = features->depthClipControl = true;
    extensions->EXT_provoking_vertex = features->provokingVertexLast = true;
    physical->properties.provokingVertexModePerPipeline = true;
    extensions->EXT_line_rasterization = features->rectangularLines = true;
    features->bresenhamLines = features->stippledBresenhamLines = true;
    physical->properties.lineSubPixelPrecisionBits = physical->properties.subPixelPrecisionBits;
    extensions->EXT_vertex_input_dynamic_state = features->vertexInputDynamicState = true;
    extensions->EXT_vertex_attribute_divisor = features->vertexAttributeInstanceRateDivisor = true;
    features->vertexAttributeInstanceRateZeroDivisor = true;
    physical->properties.maxVertexAttribDivisor = physical->properties.maxMultiDrawCount = UINT32_MAX;
    extensions->EXT_multi_draw = features->multiDraw = true;
    features->variableMultisampleRate = features->inheritedQueries = true;

    extensions->EXT_extended_dynamic_state3 = features->extendedDynamicState2LogicOp = true;
    features->extendedDynamicState3DepthClampEnable = features->extendedDynamicState3DepthClipEnable = true;
    features->extendedDynamicState3DepthClipNegativeOneToOne = features->extendedDynamicState3PolygonMode = true;
    features->extendedDynamicState3LineRasterizationMode = features->extendedDynamicState3LineStippleEnable = true;
    features->extendedDynamicState3ProvokingVertexMode = features->extendedDynamicState3RasterizationSamples = true;
    features->extendedDynamicState3SampleMask = features->extendedDynamicState3AlphaToCoverageEnable = true;
    features->extendedDynamicState3LogicOpEnable = features->extendedDynamicState3ColorWriteMask = true;
    features->extendedDynamicState3ColorBlendEnable = features->extendedDynamicState3ColorBlendEquation = true;
}

/* Without gang submission, the two rings that task shaders need could wait for each other for ever. */
static void describe_mesh(struct vk_physical_device *physical, const struct amd_kernel *kernel)
{
    enum { MESH_SHARED_SIZE = 28 << 10, MESH_OUTPUT_SIZE = 32 << 10 };
    struct vk_features *features = &physical->features;
    struct vk_properties *limits = &physical->properties;
    physical->extensions.EXT_mesh_shader = physical->extensions.NV_mesh_shader = true;
    features->meshShader = features->meshShaderNV = features->multiviewMeshShader = true;
    features->taskShader = features->taskShaderNV = kernel->has_gangs;
    for (unsigned axis = 0; axis < 3; axis++) {
        limits->maxTaskWorkGroupCount[axis] = limits->maxMeshWorkGroupCount[axis] = UINT16_MAX;
        limits->maxTaskWorkGroupSize[axis] = AMD_MAX_INVOCATIONS;
        limits->maxMeshWorkGroupSize[axis] = AMD_MAX_MESH_THREADS;
        limits->maxTaskWorkGroupSizeNV[axis] = axis ? 1 : AMD_MAX_INVOCATIONS;
        limits->maxMeshWorkGroupSizeNV[axis] = axis ? 1 : AMD_MAX_MESH_THREADS;
    }
    limits->maxTaskWorkGroupTotalCount = limits->maxMeshWorkGroupTotalCount = AMD_MAX_MESH_WORKGROUPS;
    limits->maxDrawMeshTasksCountNV = limits->maxTaskOutputCountNV = UINT16_MAX;
    limits->maxTaskWorkGroupInvocations = limits->maxTaskWorkGroupInvocationsNV = AMD_MAX_INVOCATIONS;
    limits->maxMeshWorkGroupInvocations = limits->maxMeshWorkGroupInvocationsNV = AMD_MAX_MESH_THREADS;
    limits->maxMeshOutputVertices = limits->maxMeshOutputVerticesNV = AMD_MAX_MESH_THREADS;
    limits->maxMeshOutputPrimitives = limits->maxMeshOutputPrimitivesNV = AMD_MAX_MESH_THREADS;
    limits->maxTaskPayloadSize = limits->maxTaskTotalMemorySizeNV = limits->maxMeshTotalMemorySizeNV =
        AMD_MAX_PAYLOAD_SIZE;
    limits->maxTaskSharedMemorySize = limits->maxTaskPayloadAndSharedMemorySize = AMD_MAX_LDS_SIZE;
    limits->maxMeshSharedMemorySize = MESH_SHARED_SIZE;
    limits->maxMeshPayloadAndSharedMemorySize = MESH_SHARED_SIZE + AMD_MAX_PAYLOAD_SIZE;
    limits->maxMeshOutputMemorySize = MESH_OUTPUT_SIZE;
    limits->maxMeshPayloadAndOutputMemorySize = MESH_OUTPUT_SIZE + AMD_MAX_PAYLOAD_SIZE;
    limits->maxMeshOutputComponents = 4 * AMD_MAX_PARAMETERS;
    limits->maxMeshOutputLayers = AMD_FIELD_MAX(PRIMITIVE_PAYLOAD, LAYER) + 1;
    limits->maxMeshMultiviewViewCount = VK_MAX_VIEWS;
    limits->maxMeshMultiviewViewCountNV = 1;
    limits->meshOutputPerVertexGranularity = limits->meshOutputPerPrimitiveGranularity = 1;
    limits->meshOutputPerVertexGranularityNV = limits->meshOutputPerPrimitiveGranularityNV = 1;
    limits->maxPreferredTaskWorkGroupInvocations = 2 * AMD_WAVE_SIZE;
    limits->maxPreferredMeshWorkGroupInvocations = AMD_SUBGROUP_SIZE;
    limits->prefersLocalInvocationVertexOutput = limits->prefersLocalInvocationPrimitiveOutput = true;
    limits->prefersCompactVertexOutput = true;
    limits->subgroupSupportedStages |= VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    limits->requiredSubgroupSizeStages = limits->subgroupSupportedStages;
}

static void describe_amplifying_stages(struct vk_features *features, struct vk_properties *limits)
{
    enum { COMPONENTS = 4 * AMD_MAX_PARAMETERS, MAX_LEVEL = 64, MAX_INVOCATIONS = 32, MAX_EMITTED_COMPONENTS = 1024 };
    features->multiviewGeometryShader = features->multiviewTessellationShader = true;
    features->pipelineStatisticsQuery = features->conditionalRendering = true;
    features->primitiveTopologyListRestart = features->primitiveTopologyPatchListRestart = true;
    features->tessellationShader = features->geometryShader = features->shaderTessellationAndGeometryPointSize = true;
    limits->maxTessellationGenerationLevel = MAX_LEVEL;
    limits->maxTessellationPatchSize = AMD_WAVE_SIZE;
    limits->maxTessellationControlPerVertexInputComponents = COMPONENTS;
    limits->maxTessellationControlPerVertexOutputComponents = COMPONENTS;
    limits->maxTessellationControlPerPatchOutputComponents = COMPONENTS;
    limits->maxTessellationControlTotalOutputComponents = COMPONENTS * AMD_WAVE_SIZE;
    limits->maxTessellationEvaluationInputComponents = limits->maxTessellationEvaluationOutputComponents = COMPONENTS;
    limits->maxGeometryInputComponents = limits->maxGeometryOutputComponents = COMPONENTS;
    limits->maxGeometryShaderInvocations = MAX_INVOCATIONS;
    limits->maxGeometryOutputVertices = AMD_MAX_MESH_THREADS;
    limits->maxGeometryTotalOutputComponents = MAX_EMITTED_COMPONENTS;
}

static void describe_feedback(struct vk_physical_device *physical)
{
    vk_describe_feedback(physical, AMD_STREAMS);
    physical->properties.transformFeedbackPreservesTriangleFanProvokingVertex = true;
    physical->properties.transformFeedbackStreamsLinesTriangles = true;
}

static void describe_limits(struct vk_properties *limits, const struct amd_kernel *kernel)
{
    limits->maxImageDimension1D = limits->maxImageDimension2D = limits->maxImageDimensionCube = AMD_MAX_IMAGE_SIDE;
    limits->maxImageDimension3D = limits->maxImageArrayLayers = MAX_SLICES;
    limits->maxTexelBufferElements = limits->maxUniformBufferRange = limits->maxStorageBufferRange = INT32_MAX;
    limits->maxMemoryAllocationSize = limits->maxBufferSize = BIT64(32) - AMD_BUFFER_ALIGNMENT;
    limits->subTexelPrecisionBits = limits->mipmapPrecisionBits = AMD_LOD_FRACTION_BITS;
    limits->maxSamplerAnisotropy = AMD_MAX_ANISOTROPY;
    limits->maxCustomBorderColorSamplers = AMD_MAX_BORDER_COLORS;
    limits->filterMinmaxSingleComponentFormats = limits->filterMinmaxImageComponentMapping = true;
    limits->robustStorageBufferAccessSizeAlignment = limits->robustUniformBufferAccessSizeAlignment = sizeof(uint32_t);
    limits->maxSamplerLodBias = AMD_MAX_LEVELS;
    limits->minTexelOffset = limits->minTexelGatherOffset = -MAX_TEXEL_OFFSET - 1;
    limits->maxTexelOffset = limits->maxTexelGatherOffset = MAX_TEXEL_OFFSET;
    limits->timestampComputeAndGraphics = true;
    limits->timestampPeriod = 1e6f / kernel->chip.gpu_counter_freq; /* which is in kHz */

    limits->maxComputeSharedMemorySize = AMD_MAX_LDS_SIZE;
    limits->maxComputeWorkGroupInvocations = AMD_MAX_INVOCATIONS;
    for (unsigned axis = 0; axis < 3; axis++)
        limits->maxComputeWorkGroupSize[axis] = AMD_MAX_INVOCATIONS;
    limits->subgroupSize = limits->minSubgroupSize = limits->maxSubgroupSize = AMD_WAVE_SIZE;
    limits->maxComputeWorkgroupSubgroups = AMD_MAX_INVOCATIONS / AMD_WAVE_SIZE;
    limits->subgroupSupportedStages = limits->requiredSubgroupSizeStages =
        VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_ALL_GRAPHICS;
    limits->subgroupQuadOperationsInAllStages = true;
    limits->integerDotProduct4x8BitPackedSignedAccelerated = true;
    limits->integerDotProduct4x8BitPackedUnsignedAccelerated = true;
    limits->subgroupSupportedOperations = VK_ALL_SUBGROUP_OPERATIONS;
}

enum { VRAM, SYSTEM, VISIBLE_VRAM };

/* Without a resizable BAR the CPU reaches only a little of the VRAM, which is then a heap of its own. */
static void describe_memory(VkPhysicalDeviceMemoryProperties *memory, const struct drm_amdgpu_memory_info *sizes)
{
    const VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    const VkMemoryPropertyFlags mapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const uint64_t vram = sizes->vram.total_heap_size, visible = sizes->cpu_accessible_vram.total_heap_size;
    const bool is_split = visible < vram / 10 * 9;
    *memory = (VkPhysicalDeviceMemoryProperties){
        .memoryHeapCount = 2 + is_split,
        .memoryHeaps = {[VRAM] = {is_split ? vram - visible : vram, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
                        [SYSTEM] = {sizes->gtt.total_heap_size},
                        [VISIBLE_VRAM] = {visible, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
        .memoryTypeCount = 4,
        .memoryTypes = {{local, VRAM},
                        {mapped, SYSTEM},
                        {local | mapped, is_split ? VISIBLE_VRAM : VRAM},
                        {mapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, SYSTEM}},
    };
}

static uint64_t room_in(const struct drm_amdgpu_heap_info *heap)
{
    return heap->usable_heap_size - MIN(heap->heap_usage, heap->usable_heap_size);
}

uint64_t backend_heap_available(const struct vk_physical_device *physical, uint32_t heap)
{
    struct drm_amdgpu_memory_info now;
    if (amdgpu_query_info(AMD_OBJECT(amd_physical_device, physical)->kernel.handle, AMDGPU_INFO_MEMORY, sizeof now,
                          &now))
        return 0;
    const uint64_t vram = room_in(&now.vram), visible = room_in(&now.cpu_accessible_vram);
    if (heap != VRAM)
        return heap == SYSTEM ? room_in(&now.gtt) : visible;
    return physical->memory.memoryHeapCount > VISIBLE_VRAM ? vram - MIN(visible, vram) : vram;
}

VkResult backend_read_clock(struct vk_device *device, uint64_t *ticks)
{
    const int error =
        amdgpu_query_info(AMD_OBJECT(amd_device, device)->kernel->handle, AMDGPU_INFO_TIMESTAMP, sizeof *ticks, ticks);
    return error ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

static void describe(struct vk_physical_device *physical, const struct amd_kernel *kernel)
{
    physical->target = &amd_target;
    physical->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    snprintf(physical->properties.deviceName, sizeof physical->properties.deviceName, "Scoria AMD (%s)",
             kernel->chip_name);
    physical->extensions.EXT_custom_border_color = physical->extensions.EXT_robustness2 = true;
    physical->extensions.EXT_index_type_uint8 = physical->extensions.EXT_color_write_enable = true;
    physical->extensions.EXT_shader_stencil_export = physical->extensions.EXT_memory_budget = true;
    physical->extensions.EXT_calibrated_timestamps = true;
    physical->extensions.EXT_shader_image_atomic_int64 = physical->features.shaderImageInt64Atomics = true;
    physical->extensions.EXT_non_seamless_cube_map = physical->features.nonSeamlessCubeMap = true;
    physical->extensions.EXT_border_color_swizzle = physical->extensions.EXT_image_2d_view_of_3d = true;
    physical->extensions.EXT_conditional_rendering = physical->extensions.EXT_primitive_topology_list_restart = true;
    describe_features(&physical->features);
    vk_describe_descriptor_indexing(physical);
    describe_limits(&physical->properties, kernel);
    describe_graphics(&physical->features, &physical->properties);
    describe_state_extensions(physical);
    describe_mesh(physical, kernel);
    describe_feedback(physical);
    describe_shader_extensions(physical);
    describe_amplifying_stages(&physical->features, &physical->properties);
    describe_memory(&physical->memory, &kernel->memory);
    physical->buffer_alignment = CACHE_LINE;
    physical->set_alignment = AMD_IMAGE_DESCRIPTOR_SIZE;
    for (unsigned type = 0; type < VK_DESCRIPTOR_TYPE_COUNT; type++)
        physical->descriptors[type] =
            (struct vk_descriptor_format){amd_descriptor_size(type), AMD_BUFFER_DESCRIPTOR_SIZE};
    physical->queue_family_count = 2;
    physical->queue_families[AMD_GRAPHICS_FAMILY] = physical->queue_families[AMD_COMPUTE_FAMILY] =
        (VkQueueFamilyProperties){
            .queueFlags = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
            .queueCount = 1,
            .timestampValidBits = 64,
            .minImageTransferGranularity = {1, 1, 1},
        };
    physical->queue_families[AMD_GRAPHICS_FAMILY].queueFlags |= VK_QUEUE_GRAPHICS_BIT;
    physical->queue_families[AMD_COMPUTE_FAMILY].queueCount = MIN(kernel->compute_rings, VK_MAX_QUEUES - 1);
}

static VkResult probe(struct vk_instance *instance, const struct drm_node *node)
{
    struct amd_kernel kernel = {0};
    VkResult result = amd_kernel_open(node->fd, &kernel);
    if (result != VK_SUCCESS)
        return result == VK_ERROR_INCOMPATIBLE_DRIVER ? VK_SUCCESS : result;
    struct vk_physical_device *physical = vk_physical_device_add(instance);
    if (!physical) {
        amd_kernel_close(&kernel);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    AMD_OBJECT(amd_physical_device, physical)->kernel = kernel;
    drm_describe_node(physical, node);
    describe(physical, &kernel);
    return VK_SUCCESS;
}

VkResult backend_enumerate_devices(struct vk_instance *instance)
{
    debug_read_variable(DEBUG_VARIABLE_RADV);
    return drm_probe_nodes(instance, PCI_VENDOR_AMD, "amdgpu", probe);
}

void backend_physical_device_finish(struct vk_physical_device *physical)
{
    amd_kernel_close(&AMD_OBJECT(amd_physical_device, physical)->kernel);
}
