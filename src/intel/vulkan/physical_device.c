/* Finds Arc cards, and describes what the driver can do with them. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "intel/vulkan/image.h"
#include "util/debug.h"

enum { PCI_VENDOR = 0x8086, TIMESTAMP_BITS = 36, CACHE_LINE = 64 };
enum { MAX_IMAGE_SIDE = 16384, MAX_SLICES = 2048, MAX_TEXEL_BUFFER = 1 << 27, SUBTEXEL_BITS = 8, MAX_LOD_BIAS = 15 };
enum { DEVICE_HEAP, SYSTEM_HEAP, WINDOW_HEAP };
enum { MAX_SAMPLERS = 1 << 16, MAX_GATHER_OFFSET = 31 };

static bool is_dg2(uint16_t device)
{
    static const struct {
        uint16_t first, last;
    } ranges[] = {{0x5690, 0x5698}, {0x56a0, 0x56a6}, {0x56b0, 0x56b3}, {0x56ba, 0x56bf}, {0x56c0, 0x56c2}};
    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
        if (device >= ranges[i].first && device <= ranges[i].last)
            return true;
    return false;
}

static void describe_features(struct vk_features *features)
{
    features->shaderInt64 = features->shaderInt16 = features->shaderInt8 = features->shaderFloat16 = true;
    features->storageBuffer16BitAccess = features->uniformAndStorageBuffer16BitAccess = true;
    features->storageBuffer8BitAccess = features->uniformAndStorageBuffer8BitAccess = true;
    features->storagePushConstant16 = features->storagePushConstant8 = true;
    features->scalarBlockLayout = features->bufferDeviceAddress = true;
    features->shaderSubgroupExtendedTypes = features->subgroupBroadcastDynamicId = true;
    features->subgroupSizeControl = features->computeFullSubgroups = true;
    features->shaderZeroInitializeWorkgroupMemory = features->shaderIntegerDotProduct = true;
    features->robustBufferAccess = features->robustImageAccess = true;
    features->samplerMirrorClampToEdge = features->samplerFilterMinmax = true;
    features->textureCompressionBC = features->imageCubeArray = true;
    features->fullDrawIndexUint32 = features->drawIndirectCount = features->multiDrawIndirect =
        features->drawIndirectFirstInstance = true;
    features->independentBlend = features->depthClamp = features->occlusionQueryPrecise = true;
    features->logicOp = features->dualSrcBlend = features->alphaToOne = features->sampleRateShading = true;
    features->depthBounds = features->depthBiasClamp = features->fillModeNonSolid = features->wideLines =
        features->largePoints = true;
    features->shaderClipDistance = features->shaderCullDistance = features->multiViewport =
        features->shaderOutputViewportIndex = true;
    features->vertexPipelineStoresAndAtomics = features->fragmentStoresAndAtomics = true;
    features->conditionalRendering = features->inheritedConditionalRendering = true;
    features->pipelineStatisticsQuery = features->inheritedQueries = true;
    features->multiview = features->shaderDrawParameters = true;
    features->shaderDemoteToHelperInvocation = features->shaderOutputLayer = true;
    features->shaderStorageImageReadWithoutFormat = features->shaderStorageImageWriteWithoutFormat = true;
}

static void describe_images(struct vk_physical_device *physical)
{
    struct vk_device_extensions *extensions = &physical->extensions;
    struct vk_features *features = &physical->features;
    struct vk_properties *limits = &physical->properties;
    features->samplerAnisotropy = features->shaderImageGatherExtended = features->shaderResourceMinLod = true;
    features->shaderStorageImageExtendedFormats = features->formatA4R4G4B4 = true;
    extensions->EXT_custom_border_color = features->customBorderColors = true;
    features->customBorderColorWithoutFormat = true;
    extensions->EXT_border_color_swizzle = features->borderColorSwizzle = features->borderColorSwizzleFromImage = true;
    extensions->EXT_image_2d_view_of_3d = features->image2DViewOf3D = features->sampler2DViewOf3D = true;
    extensions->EXT_non_seamless_cube_map = features->nonSeamlessCubeMap = true;
    extensions->EXT_robustness2 = features->nullDescriptor = true;
    features->mutableDescriptorType = true;
    features->robustBufferAccess2 = features->robustImageAccess2 = true;

    limits->robustStorageBufferAccessSizeAlignment = limits->robustUniformBufferAccessSizeAlignment = 4;
    limits->maxSamplerAllocationCount = MAX_SAMPLERS;
    limits->maxCustomBorderColorSamplers = INTEL_CUSTOM_BORDERS;
    limits->maxSamplerAnisotropy = INTEL_MAX_ANISOTROPY;
    limits->minTexelGatherOffset = -MAX_GATHER_OFFSET - 1;
    limits->maxTexelGatherOffset = MAX_GATHER_OFFSET;
    limits->filterMinmaxImageComponentMapping = true;

    vk_describe_sample_counts(limits, BIT(INTEL_MAX_LOG_SAMPLES));
}

static void describe_shaders(struct vk_device_extensions *extensions, struct vk_features *features)
{
    features->vulkanMemoryModel = features->vulkanMemoryModelDeviceScope = true;
    features->vulkanMemoryModelAvailabilityVisibilityChains = true;
    features->variablePointers = features->variablePointersStorageBuffer = features->storageInputOutput16 = true;
    features->shaderBufferInt64Atomics = features->shaderSharedInt64Atomics = true;
    extensions->EXT_shader_atomic_float = features->shaderSharedFloat32Atomics = true;
    features->shaderBufferFloat32Atomics = features->shaderBufferFloat32AtomicAdd = true;
    extensions->EXT_shader_subgroup_ballot = extensions->EXT_shader_subgroup_vote = true;
    extensions->KHR_shader_subgroup_uniform_control_flow = features->shaderSubgroupUniformControlFlow = true;
    extensions->KHR_workgroup_memory_explicit_layout = features->workgroupMemoryExplicitLayout = true;
    features->workgroupMemoryExplicitLayoutScalarBlockLayout = true;
    features->workgroupMemoryExplicitLayout8BitAccess = features->workgroupMemoryExplicitLayout16BitAccess = true;
}

static void describe_limits(struct vk_properties *limits, const struct intel_card *card)
{
    limits->maxImageDimension1D = limits->maxImageDimension2D = limits->maxImageDimensionCube = MAX_IMAGE_SIDE;
    limits->maxImageDimension3D = limits->maxImageArrayLayers = MAX_SLICES;
    limits->maxTexelBufferElements = MAX_TEXEL_BUFFER;
    limits->maxUniformBufferRange = limits->maxStorageBufferRange = BIT(30);
    limits->maxMemoryAllocationSize = limits->maxBufferSize = BIT(31);
    limits->maxUpdateAfterBindDescriptorsInAllPools = limits->maxPerSetDescriptors =
        (INTEL_HEAP_SIZE - sizeof(struct intel_heap_header)) / intel_descriptor_size(VK_DESCRIPTOR_TYPE_SAMPLER);
    limits->subTexelPrecisionBits = limits->mipmapPrecisionBits = SUBTEXEL_BITS;
    limits->filterMinmaxSingleComponentFormats = true;
    limits->maxSamplerLodBias = MAX_LOD_BIAS;
    limits->maxVertexInputAttributes = INTEL_MAX_ATTRIBUTES;
    limits->maxVertexOutputComponents = limits->maxFragmentInputComponents =
        4 * (INTEL_MAX_VARYINGS - INTEL_RESERVED_VARYINGS);
    limits->maxDrawIndexedIndexValue = limits->maxDrawIndirectCount = UINT32_MAX;
    limits->maxFramebufferWidth = limits->maxFramebufferHeight = MAX_IMAGE_SIDE;
    limits->maxViewportDimensions[0] = limits->maxViewportDimensions[1] = MAX_IMAGE_SIDE;
    limits->viewportBoundsRange[0] = -2 * MAX_IMAGE_SIDE;
    limits->viewportBoundsRange[1] = 2 * MAX_IMAGE_SIDE - 1;
    limits->maxFramebufferLayers = MAX_SLICES;
    limits->standardSampleLocations = true;
    limits->maxViewports = VK_MAX_VIEWPORTS;
    limits->maxClipDistances = limits->maxCullDistances = limits->maxCombinedClipAndCullDistances =
        4 * INTEL_DISTANCE_SLOTS;
    limits->maxFragmentDualSrcAttachments = 1;
    limits->minInterpolationOffset = -0.5f;
    limits->maxInterpolationOffset = 0.5f - 1.0f / 16;
    limits->subPixelInterpolationOffsetBits = 4;
    limits->lineWidthRange[1] = INTEL_MAX_LINE_WIDTH;
    limits->pointSizeRange[0] = 1.0f / INTEL_POINT_UNITS;
    limits->pointSizeRange[1] = (float)INTEL_MAX_POINT_UNITS / INTEL_POINT_UNITS;
    limits->lineWidthGranularity = limits->pointSizeGranularity = 1.0f / 8;
    limits->subPixelPrecisionBits = SUBTEXEL_BITS;
    limits->timestampPeriod = 1e9f / card->timestamp_hertz;
    limits->timestampComputeAndGraphics = true;

    limits->maxComputeSharedMemorySize = INTEL_MAX_SHARED_BYTES;
    limits->maxComputeWorkGroupInvocations = INTEL_MAX_INVOCATIONS;
    for (unsigned axis = 0; axis < 3; axis++)
        limits->maxComputeWorkGroupSize[axis] = INTEL_MAX_INVOCATIONS;
    limits->subgroupSize = INTEL_SUBGROUP_SIZE;
    limits->minSubgroupSize = INTEL_MIN_WIDTH;
    limits->maxSubgroupSize = INTEL_MAX_WIDTH;
    limits->maxComputeWorkgroupSubgroups = INTEL_MAX_INVOCATIONS / INTEL_MIN_WIDTH;
    limits->requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
    limits->subgroupSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
    limits->integerDotProduct4x8BitPackedSignedAccelerated = true;
    limits->integerDotProduct4x8BitPackedUnsignedAccelerated = true;
    limits->subgroupSupportedOperations = VK_ALL_SUBGROUP_OPERATIONS;
}

/* With a small window into the card's memory, what is behind it is a heap of its own. */
static void describe_memory(VkPhysicalDeviceMemoryProperties *memory, const struct intel_card *card)
{
    const VkMemoryPropertyFlags mapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    bool has_window = card->visible_memory < card->device_memory;
    *memory = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 3,
        .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, DEVICE_HEAP},
                        {mapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, SYSTEM_HEAP},
                        {mapped | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, has_window ? WINDOW_HEAP : DEVICE_HEAP}},
        .memoryHeapCount = 2 + has_window,
        .memoryHeaps = {{card->device_memory - (has_window ? card->visible_memory : 0),
                         VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
                        {card->system_memory / 4 * 3},
                        {card->visible_memory, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
    };
}

uint64_t backend_heap_available(const struct vk_physical_device *physical, uint32_t heap)
{
    const struct intel_physical_device *self = CONTAINER_OF(physical, struct intel_physical_device, base);
    struct intel_card now;
    int fd = open(self->node.path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return 0;
    int error = self->kernel->describe_card(fd, &now);
    close(fd);
    if (error)
        return 0;
    if (heap != DEVICE_HEAP)
        return heap == SYSTEM_HEAP ? vk_available_host_memory() : now.free_visible_memory;
    bool has_window = physical->memory.memoryHeapCount > WINDOW_HEAP;
    return now.free_device_memory - (has_window ? MIN(now.free_visible_memory, now.free_device_memory) : 0);
}

VkResult backend_read_clock(struct vk_device *device, uint64_t *ticks)
{
    const struct intel_device *self = intel_device_of(device);
    return self->kernel->read_clock(self->fd, ticks) ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

static void describe(struct intel_physical_device *self)
{
    struct vk_physical_device *physical = &self->base;
    drm_describe_node(physical, &self->node);
    physical->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    snprintf(physical->properties.deviceName, sizeof physical->properties.deviceName,
             "Scoria Intel DG2 (%u vector engines)", self->card.execution_units);
    physical->target = &intel_target;
    physical->extensions.EXT_memory_budget = physical->extensions.EXT_calibrated_timestamps = true;
    physical->extensions.EXT_shader_stencil_export = true;

    physical->extensions.EXT_conditional_rendering = true;
    describe_features(&physical->features);
    vk_describe_descriptor_indexing(physical);
    describe_images(physical);
    describe_shaders(&physical->extensions, &physical->features);
    describe_limits(&physical->properties, &self->card);
    intel_describe_primitive_stages(physical);
    intel_describe_fixed_state(physical);
    intel_describe_mesh_stages(physical);
    intel_describe_feedback(physical);
    describe_memory(&physical->memory, &self->card);
    for (unsigned type = 0; type < VK_DESCRIPTOR_TYPE_COUNT; type++)
        physical->descriptors[type] =
            (struct vk_descriptor_format){intel_descriptor_size(type), INTEL_SURFACE_STATE_BYTES};
    physical->set_alignment = INTEL_SURFACE_STATE_BYTES;
    physical->buffer_alignment = CACHE_LINE;
    physical->queue_family_count = 1;
    physical->queue_families[0] = (VkQueueFamilyProperties){
        .queueFlags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
        .queueCount = 1,
        .timestampValidBits = TIMESTAMP_BITS,
        .minImageTransferGranularity = {1, 1, 1},
    };
}

static VkResult probe(struct vk_instance *instance, const struct drm_node *node)
{
    const struct intel_kernel *kernel = &intel_i915;
    struct intel_card card;
    if (!is_dg2(node->pci.device_id)) {
        debug_startup("%s: device 0x%04x is not a DG2", node->path, node->pci.device_id);
        return VK_SUCCESS;
    }
    int error = kernel->describe_card(node->fd, &card);
    if (error == -ENOMEM)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (error) {
        vk_report(instance, VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
                  "%s is left out: its kernel driver cannot describe it (%s); Linux 6.0 or later is needed", node->path,
                  strerror(-error));
        return VK_SUCCESS;
    }
    struct vk_physical_device *physical = vk_physical_device_add(instance);
    if (!physical)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct intel_physical_device *self = CONTAINER_OF(physical, struct intel_physical_device, base);
    self->kernel = kernel;
    self->node = *node;
    self->card = card;
    describe(self);
    return VK_SUCCESS;
}

VkResult backend_enumerate_devices(struct vk_instance *instance)
{
    debug_read_variable(DEBUG_VARIABLE_INTEL);
    return drm_probe_nodes(instance, PCI_VENDOR, intel_i915.name, probe);
}

void backend_physical_device_finish(UNUSED struct vk_physical_device *physical)
{
}
