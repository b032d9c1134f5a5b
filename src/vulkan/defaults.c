/* What a physical device offers before its device has described it: what the API layer does by itself, and limits that
 * are the layer's own or the least that Vulkan 1.3 allows. Also the parts of a description that devices share. */
#include <xxhash.h>

#include "vulkan/layer.h"
#include "vulkan/tables.h"

/* Sets are plain memory, so nothing but their size bounds the descriptors. */
enum { MAX_DESCRIPTORS = 1 << 20, MAX_INLINE_BLOCKS = 32, MAX_INLINE_BLOCK_SIZE = 4096 };
enum { SAMPLE_COUNTS = VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT };

static const struct vk_features default_features = {
    .imagelessFramebuffer = true,
    .separateDepthStencilLayouts = true,
    .hostQueryReset = true,
    .timelineSemaphore = true,
    .inlineUniformBlock = true,
    .pipelineCreationCacheControl = true,
    .privateData = true,
    .synchronization2 = true,
    .dynamicRendering = true,
    .maintenance4 = true,
    .extendedDynamicState = true,
    .extendedDynamicState2 = true,
    .pipelineExecutableInfo = true,
    .texelBufferAlignment = true,

    /* The SPIR-V reader resolves these for every device. */
    .uniformBufferStandardLayout = true,
    .shaderTerminateInvocation = true,
};

#define DESCRIPTOR_LIMITS(kind)                                                                \
    .maxPerStageDescriptor##kind = MAX_DESCRIPTORS, .maxDescriptorSet##kind = MAX_DESCRIPTORS, \
    .maxPerStageDescriptorUpdateAfterBind##kind = MAX_DESCRIPTORS,                             \
    .maxDescriptorSetUpdateAfterBind##kind = MAX_DESCRIPTORS

static const struct vk_properties default_properties = {
    .apiVersion = VK_API_VERSION_1_3 | VK_HEADER_VERSION,
    .driverName = "Scoria",
    .driverInfo = "Scoria " SCORIA_VERSION,

    .maxImageDimension1D = 4096,
    .maxImageDimension2D = 4096,
    .maxImageDimension3D = 256,
    .maxImageDimensionCube = 4096,
    .maxImageArrayLayers = 256,
    .maxTexelBufferElements = 65536,
    .maxUniformBufferRange = 16384,
    .maxStorageBufferRange = 1 << 27,
    .maxPushConstantsSize = VK_MAX_PUSH_CONSTANTS,
    .maxMemoryAllocationCount = UINT32_MAX,
    .maxMemoryAllocationSize = 1 << 30,
    .maxBufferSize = 1 << 30,
    .maxSamplerAllocationCount = 4000,
    .bufferImageGranularity = 1,

    .maxBoundDescriptorSets = VK_MAX_SETS,
    DESCRIPTOR_LIMITS(Samplers),
    DESCRIPTOR_LIMITS(UniformBuffers),
    DESCRIPTOR_LIMITS(StorageBuffers),
    DESCRIPTOR_LIMITS(SampledImages),
    DESCRIPTOR_LIMITS(StorageImages),
    DESCRIPTOR_LIMITS(InputAttachments),
    .maxPerStageResources = MAX_DESCRIPTORS,
    .maxPerStageUpdateAfterBindResources = MAX_DESCRIPTORS,
    .maxPerSetDescriptors = MAX_DESCRIPTORS,
    .maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX,
    .maxDescriptorSetUniformBuffersDynamic = VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetStorageBuffersDynamic = VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = VK_MAX_DYNAMIC_BUFFERS / 2,
    .maxInlineUniformBlockSize = MAX_INLINE_BLOCK_SIZE,
    .maxInlineUniformTotalSize = MAX_INLINE_BLOCKS * MAX_INLINE_BLOCK_SIZE,
    .maxPerStageDescriptorInlineUniformBlocks = MAX_INLINE_BLOCKS,
    .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = MAX_INLINE_BLOCKS,
    .maxDescriptorSetInlineUniformBlocks = MAX_INLINE_BLOCKS,
    .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = MAX_INLINE_BLOCKS,
    .maxPushDescriptors = VK_MAX_PUSH_DESCRIPTORS,

    .maxVertexInputAttributes = VK_MAX_VERTEX_ATTRIBUTES,
    .maxVertexInputBindings = VK_MAX_VERTEX_BUFFERS,
    .maxVertexInputAttributeOffset = 2047,
    .maxVertexInputBindingStride = 2048,
    .maxVertexOutputComponents = 64,
    .maxFragmentInputComponents = 64,
    .maxFragmentOutputAttachments = VK_MAX_COLOR_ATTACHMENTS,
    .maxFragmentCombinedOutputResources = MAX_DESCRIPTORS,
    .maxComputeSharedMemorySize = 16384,
    .maxComputeWorkGroupCount = {65535, 65535, 65535},
    .maxComputeWorkGroupInvocations = 128,
    .maxComputeWorkGroupSize = {128, 128, 64},

    .subPixelPrecisionBits = 4,
    .subTexelPrecisionBits = 4,
    .mipmapPrecisionBits = 4,
    .maxDrawIndexedIndexValue = (1 << 24) - 1,
    .maxDrawIndirectCount = 1,
    .maxSamplerLodBias = 2,
    .maxSamplerAnisotropy = 1,
    .maxViewports = 1,
    .maxViewportDimensions = {4096, 4096},
    .viewportBoundsRange = {-8192, 8191},
    .minTexelOffset = -8,
    .maxTexelOffset = 7,

    .minMemoryMapAlignment = 64,
    .minTexelBufferOffsetAlignment = 16,
    .minUniformBufferOffsetAlignment = 16,
    .minStorageBufferOffsetAlignment = 16,
    .storageTexelBufferOffsetAlignmentBytes = 16,
    .uniformTexelBufferOffsetAlignmentBytes = 16,
    .optimalBufferCopyOffsetAlignment = 64,
    .optimalBufferCopyRowPitchAlignment = 64,
    .nonCoherentAtomSize = 64,

    .maxFramebufferWidth = 4096,
    .maxFramebufferHeight = 4096,
    .maxFramebufferLayers = 256,
    .maxColorAttachments = VK_MAX_COLOR_ATTACHMENTS,
    .framebufferColorSampleCounts = SAMPLE_COUNTS,
    .framebufferIntegerColorSampleCounts = VK_SAMPLE_COUNT_1_BIT,
    .framebufferDepthSampleCounts = SAMPLE_COUNTS,
    .framebufferStencilSampleCounts = SAMPLE_COUNTS,
    .framebufferNoAttachmentsSampleCounts = SAMPLE_COUNTS,
    .sampledImageColorSampleCounts = SAMPLE_COUNTS,
    .sampledImageIntegerSampleCounts = VK_SAMPLE_COUNT_1_BIT,
    .sampledImageDepthSampleCounts = SAMPLE_COUNTS,
    .sampledImageStencilSampleCounts = SAMPLE_COUNTS,
    .storageImageSampleCounts = VK_SAMPLE_COUNT_1_BIT,
    .maxSampleMaskWords = 1,
    .supportedDepthResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
    .supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
    .maxMultiviewViewCount = VK_MAX_VIEWS,
    .maxMultiviewInstanceIndex = (1 << 27) - 1,

    .timestampPeriod = 1,
    .discreteQueuePriorities = 2,
    .pointSizeRange = {1, 1},
    .lineWidthRange = {1, 1},
    .maxTimelineSemaphoreValueDifference = UINT64_MAX,
    .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
    .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
    .subgroupSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT,
    .subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT,
};

void vk_physical_device_set_defaults(struct vk_physical_device *physical)
{
    physical->features = default_features;
    physical->properties = default_properties;
    const uint32_t version[] = {SCORIA_VERSION_NUMBERS};
    physical->properties.driverVersion = VK_MAKE_API_VERSION(0, version[0], version[1], version[2]);

    struct vk_device_extensions *extensions = &physical->extensions;
    for (uint32_t i = 0; i < VK_DEVICE_EXTENSION_COUNT; i++)
        extensions->all[i] = vk_device_extension_table[i].promoted;
    extensions->KHR_incremental_present = true;
    extensions->KHR_pipeline_executable_properties = true;
    extensions->KHR_push_descriptor = true;
    extensions->KHR_swapchain = true;
    extensions->KHR_swapchain_mutable_format = true;
    vk_describe_maintenance5(physical);
}

#define ALLOW_INDEXING(features, kind)                                                                    \
    ((features)->shader##kind##ArrayDynamicIndexing = (features)->shader##kind##ArrayNonUniformIndexing = \
         (features)->descriptorBinding##kind##UpdateAfterBind = true)

void vk_describe_descriptor_indexing(struct vk_physical_device *physical)
{
    struct vk_features *features = &physical->features;
    ALLOW_INDEXING(features, UniformBuffer);
    ALLOW_INDEXING(features, StorageBuffer);
    ALLOW_INDEXING(features, SampledImage);
    ALLOW_INDEXING(features, StorageImage);
    ALLOW_INDEXING(features, UniformTexelBuffer);
    ALLOW_INDEXING(features, StorageTexelBuffer);
    features->shaderInputAttachmentArrayDynamicIndexing = features->shaderInputAttachmentArrayNonUniformIndexing = true;
    features->descriptorIndexing = features->runtimeDescriptorArray = true;
    features->descriptorBindingInlineUniformBlockUpdateAfterBind = true;
    features->descriptorBindingUpdateUnusedWhilePending = true;
    features->descriptorBindingPartiallyBound = features->descriptorBindingVariableDescriptorCount = true;
    physical->properties.robustBufferAccessUpdateAfterBind = true;
}

void vk_describe_sample_counts(struct vk_properties *limits, uint32_t max_samples)
{
    const VkSampleCountFlags samples = 2 * max_samples - 1;
    limits->framebufferColorSampleCounts = limits->sampledImageColorSampleCounts = samples;
    limits->framebufferIntegerColorSampleCounts = limits->sampledImageIntegerSampleCounts = samples;
    limits->framebufferDepthSampleCounts = limits->sampledImageDepthSampleCounts = samples;
    limits->framebufferStencilSampleCounts = limits->sampledImageStencilSampleCounts = samples;
    limits->framebufferNoAttachmentsSampleCounts = samples;
    limits->supportedStencilResolveModes =
        VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT;
    limits->supportedDepthResolveModes = limits->supportedStencilResolveModes | VK_RESOLVE_MODE_AVERAGE_BIT;
    limits->independentResolve = limits->independentResolveNone = true;
}

void vk_describe_feedback(struct vk_physical_device *physical, uint32_t streams)
{
    struct vk_properties *limits = &physical->properties;
    physical->extensions.EXT_transform_feedback = true;
    physical->features.transformFeedback = physical->features.geometryStreams = true;
    physical->features.transformFeedbackPreservesProvokingVertex = true;
    limits->maxTransformFeedbackStreams = streams;
    limits->maxTransformFeedbackBuffers = VK_MAX_FEEDBACK_BUFFERS;
    limits->maxTransformFeedbackBufferSize = UINT32_MAX;
    limits->maxTransformFeedbackBufferDataSize = IR_FEEDBACK_MAX_BYTES;
    limits->maxTransformFeedbackStreamDataSize = VK_MAX_FEEDBACK_BUFFERS * IR_FEEDBACK_MAX_BYTES;
    limits->maxTransformFeedbackBufferDataStride = IR_FEEDBACK_MAX_STRIDE;
    limits->transformFeedbackQueries = limits->transformFeedbackDraw = true;
}

/* Offering one of these promises a feature that Vulkan 1.3 itself leaves optional. */
static void match_extensions_to_features(struct vk_device_extensions *extensions, const struct vk_features *features)
{
    extensions->EXT_4444_formats = features->formatA4R4G4B4;
    extensions->EXT_descriptor_indexing = features->descriptorIndexing;
    extensions->EXT_image_robustness = features->robustImageAccess;
    extensions->EXT_sampler_filter_minmax = features->samplerFilterMinmax;
    extensions->EXT_scalar_block_layout = features->scalarBlockLayout;
    extensions->EXT_shader_demote_to_helper_invocation = features->shaderDemoteToHelperInvocation;
    extensions->EXT_shader_viewport_index_layer = features->shaderOutputViewportIndex && features->shaderOutputLayer;
    extensions->EXT_subgroup_size_control = features->subgroupSizeControl;
    extensions->EXT_texture_compression_astc_hdr = features->textureCompressionASTC_HDR;
    extensions->EXT_ycbcr_2plane_444_formats = features->ycbcr2plane444Formats;
    extensions->KHR_16bit_storage = features->storageBuffer16BitAccess;
    extensions->KHR_8bit_storage = features->storageBuffer8BitAccess;
    extensions->KHR_buffer_device_address = features->bufferDeviceAddress;
    extensions->KHR_draw_indirect_count = features->drawIndirectCount;
    extensions->KHR_multiview = features->multiview;
    extensions->KHR_sampler_mirror_clamp_to_edge = features->samplerMirrorClampToEdge;
    extensions->KHR_sampler_ycbcr_conversion = features->samplerYcbcrConversion;
    extensions->KHR_shader_atomic_int64 = features->shaderBufferInt64Atomics;
    extensions->KHR_shader_draw_parameters = features->shaderDrawParameters;
    extensions->KHR_shader_float16_int8 = features->shaderFloat16 || features->shaderInt8;
    extensions->KHR_shader_integer_dot_product = features->shaderIntegerDotProduct;
    extensions->KHR_shader_subgroup_extended_types = features->shaderSubgroupExtendedTypes;
    extensions->KHR_variable_pointers = features->variablePointersStorageBuffer;
    extensions->KHR_vulkan_memory_model = features->vulkanMemoryModel;
    extensions->KHR_zero_initialize_workgroup_memory = features->shaderZeroInitializeWorkgroupMemory;
}

/* Then a shader finds a descriptor in the same way whatever its type, and a binding may hold any.
 * Another device offers mutable descriptors if its shaders go by the binding's stride. */
static bool has_one_descriptor_format(const struct vk_physical_device *physical)
{
    for (uint32_t type = 0; type < VK_DESCRIPTOR_TYPE_COUNT; type++) {
        if (!vk_descriptor_is_dynamic(type) &&
            memcmp(&physical->descriptors[type], physical->descriptors, sizeof *physical->descriptors) != 0)
            return false;
    }
    return true;
}

static void hash_to_uuid(uint8_t uuid[VK_UUID_SIZE], const void *data, size_t size, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, seed);
    memcpy(uuid, &hash, VK_UUID_SIZE);
}

void vk_physical_device_complete(struct vk_physical_device *physical)
{
    bool graphics = false;
    for (uint32_t i = 0; i < physical->queue_family_count; i++)
        graphics |= physical->queue_families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT;
    physical->features.graphicsPipelineLibrary = graphics;
    physical->properties.graphicsPipelineLibraryIndependentInterpolationDecoration = graphics;
    physical->extensions.EXT_graphics_pipeline_library = graphics;
    physical->extensions.KHR_pipeline_library = graphics;
    physical->extensions.EXT_load_store_op_none = graphics;
    /* No device compresses images, so a layout changes nothing. */
    physical->extensions.EXT_attachment_feedback_loop_layout = graphics;
    physical->features.attachmentFeedbackLoopLayout = graphics;
    physical->features.mutableDescriptorType |= has_one_descriptor_format(physical);
    physical->extensions.EXT_mutable_descriptor_type = physical->features.mutableDescriptorType;
    match_extensions_to_features(&physical->extensions, &physical->features);

    struct vk_properties *properties = &physical->properties;
    const uint32_t place[] = {properties->vendorID, properties->deviceID,  properties->pciDomain,
                              properties->pciBus,   properties->pciDevice, properties->pciFunction};
    hash_to_uuid(properties->deviceUUID, place, sizeof place, 0);
    hash_to_uuid(properties->driverUUID, properties->driverInfo, strlen(properties->driverInfo), 0);
    struct cache_key build = {0};
    cache_key_add_build(&build);
    hash_to_uuid(properties->pipelineCacheUUID, &build, sizeof build, properties->deviceID);
}
