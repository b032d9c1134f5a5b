/* Describes the CPU device. The rasteriser adds what belongs to the fixed-function stages. */
#include <stdio.h>
#include <unistd.h>

#include "cpu/raster/raster.h"
#include "cpu/vulkan/device.h"

enum {
    MAX_IMAGE_SIDE = 1 << (VK_MAX_LEVELS - 1),
    MAX_SLICES = 2048,
    MAX_INVOCATIONS = 1024,
    MAX_SHARED_SIZE = 64 << 10,
    LARGEST_TEXEL = 16,
    MAX_GATHER_OFFSET = 31,
};

/* Generated code takes offsets below this. */
#define OFFSET_RANGE BIT64(31)

static void describe_shader_features(struct vk_features *features)
{
    features->shaderFloat64 = features->shaderFloat16 = true;
    features->shaderInt64 = features->shaderInt16 = features->shaderInt8 = true;
    features->storageBuffer16BitAccess = features->uniformAndStorageBuffer16BitAccess = true;
    features->storageBuffer8BitAccess = features->uniformAndStorageBuffer8BitAccess = true;
    features->storagePushConstant16 = features->storagePushConstant8 = true;
    features->storageInputOutput16 = true;
    features->shaderBufferInt64Atomics = features->shaderSharedInt64Atomics = true;
    features->scalarBlockLayout = true;
    features->bufferDeviceAddress = true;
    features->variablePointers = features->variablePointersStorageBuffer = true;
    features->vulkanMemoryModel = features->vulkanMemoryModelDeviceScope = true;
    features->vulkanMemoryModelAvailabilityVisibilityChains = true;
    features->shaderSubgroupExtendedTypes = features->subgroupBroadcastDynamicId = true;
    features->subgroupSizeControl = features->computeFullSubgroups = true;
    features->shaderZeroInitializeWorkgroupMemory = true;
    features->shaderIntegerDotProduct = true;
    features->shaderDemoteToHelperInvocation = true;
}

static void describe_shader_extensions(struct vk_device_extensions *extensions, struct vk_features *features)
{
    extensions->EXT_shader_subgroup_ballot = extensions->EXT_shader_subgroup_vote = true;
    extensions->KHR_shader_subgroup_uniform_control_flow = features->shaderSubgroupUniformControlFlow = true;
    extensions->KHR_workgroup_memory_explicit_layout = features->workgroupMemoryExplicitLayout = true;
    features->workgroupMemoryExplicitLayoutScalarBlockLayout = true;
    features->workgroupMemoryExplicitLayout8BitAccess = features->workgroupMemoryExplicitLayout16BitAccess = true;
    extensions->EXT_shader_atomic_float = true;
    features->shaderBufferFloat32Atomics = features->shaderBufferFloat32AtomicAdd = true;
    features->shaderBufferFloat64Atomics = features->shaderBufferFloat64AtomicAdd = true;
    features->shaderSharedFloat32Atomics = features->shaderSharedFloat32AtomicAdd = true;
    features->shaderSharedFloat64Atomics = features->shaderSharedFloat64AtomicAdd = true;
    features->shaderImageFloat32Atomics = features->shaderImageFloat32AtomicAdd = true;
    extensions->EXT_shader_atomic_float2 = features->shaderImageFloat32AtomicMinMax = true;
    features->shaderBufferFloat32AtomicMinMax = features->shaderBufferFloat64AtomicMinMax = true;
    features->shaderSharedFloat32AtomicMinMax = features->shaderSharedFloat64AtomicMinMax = true;
    extensions->EXT_shader_image_atomic_int64 = features->shaderImageInt64Atomics = true;
}

static void describe_resource_features(struct vk_features *features)
{
    features->robustBufferAccess = features->robustBufferAccess2 = features->nullDescriptor = true;
    features->robustImageAccess = features->robustImageAccess2 = true;
    features->imageCubeArray = true;
    features->textureCompressionBC = true;
    features->formatA4R4G4B4 = features->formatA4B4G4R4 = true;
    features->samplerAnisotropy = features->samplerMirrorClampToEdge = features->samplerFilterMinmax = true;
    features->customBorderColors = features->customBorderColorWithoutFormat = true;
    features->borderColorSwizzle = features->borderColorSwizzleFromImage = true;
    features->image2DViewOf3D = features->sampler2DViewOf3D = true;
    features->shaderImageGatherExtended = features->shaderResourceMinLod = true;
    features->shaderStorageImageExtendedFormats = features->shaderStorageImageMultisample = true;
    features->shaderStorageImageReadWithoutFormat = features->shaderStorageImageWriteWithoutFormat = true;
    features->pipelineStatisticsQuery = features->inheritedQueries = true;
}

static void describe_descriptors(struct vk_physical_device *physical)
{
    vk_describe_descriptor_indexing(physical);

    static_assert(sizeof(struct cpu_image_descriptor) == sizeof(struct vk_range), "all descriptors have one size");
    for (unsigned type = 0; type < VK_DESCRIPTOR_TYPE_COUNT; type++)
        physical->descriptors[type] = (struct vk_descriptor_format){sizeof(struct vk_range), sizeof(struct vk_range)};
    physical->set_alignment = sizeof(struct vk_range);
}

static void describe_resource_limits(struct vk_properties *limits)
{
    limits->maxImageDimension1D = limits->maxImageDimension2D = limits->maxImageDimensionCube = MAX_IMAGE_SIDE;
    limits->maxImageDimension3D = limits->maxImageArrayLayers = MAX_SLICES;
    limits->maxTexelBufferElements = OFFSET_RANGE / LARGEST_TEXEL;
    limits->maxUniformBufferRange = 64 << 10;
    limits->maxStorageBufferRange = OFFSET_RANGE - 1;
    limits->maxMemoryAllocationSize = limits->maxBufferSize = OFFSET_RANGE;
    limits->robustUniformBufferAccessSizeAlignment = limits->robustStorageBufferAccessSizeAlignment = 1;
    limits->storageTexelBufferOffsetSingleTexelAlignment = limits->uniformTexelBufferOffsetSingleTexelAlignment = true;

    limits->maxSamplerAllocationCount = limits->maxCustomBorderColorSamplers = 1 << 20;
    limits->subTexelPrecisionBits = limits->mipmapPrecisionBits = CPU_SUBTEXEL_BITS;
    limits->maxSamplerLodBias = CPU_MAX_LOD_BIAS;
    limits->maxSamplerAnisotropy = CPU_MAX_ANISOTROPY;
    limits->minTexelOffset = limits->minTexelGatherOffset = -MAX_GATHER_OFFSET - 1;
    limits->maxTexelOffset = limits->maxTexelGatherOffset = MAX_GATHER_OFFSET;
    limits->filterMinmaxSingleComponentFormats = limits->filterMinmaxImageComponentMapping = true;
}

static void describe_shader_limits(struct vk_properties *limits)
{
    limits->maxComputeSharedMemorySize = MAX_SHARED_SIZE;
    limits->maxComputeWorkGroupInvocations = MAX_INVOCATIONS;
    for (unsigned axis = 0; axis < 3; axis++)
        limits->maxComputeWorkGroupSize[axis] = MAX_INVOCATIONS;
    limits->maxComputeWorkGroupCount[0] = INT32_MAX;

    limits->shaderSignedZeroInfNanPreserveFloat16 = limits->shaderRoundingModeRTEFloat16 = true;
    limits->shaderSignedZeroInfNanPreserveFloat32 = limits->shaderRoundingModeRTEFloat32 = true;
    limits->shaderSignedZeroInfNanPreserveFloat64 = limits->shaderRoundingModeRTEFloat64 = true;

    limits->subgroupSize = limits->minSubgroupSize = limits->maxSubgroupSize = CPU_SUBGROUP_SIZE;
    limits->maxComputeWorkgroupSubgroups = MAX_INVOCATIONS / CPU_SUBGROUP_SIZE;
    limits->requiredSubgroupSizeStages =
        VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    limits->subgroupSupportedStages = limits->requiredSubgroupSizeStages | VK_SHADER_STAGE_FRAGMENT_BIT;
    limits->subgroupSupportedOperations = VK_ALL_SUBGROUP_OPERATIONS;
}

static void describe_memory_and_queue(struct vk_physical_device *physical)
{
    physical->memory = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 1,
        .memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                        VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
        .memoryHeapCount = 1,
        .memoryHeaps[0] = {(uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
    };
    physical->extensions.EXT_external_memory_host = physical->extensions.EXT_memory_budget = true;
    physical->extensions.KHR_external_memory_fd = physical->extensions.KHR_external_semaphore_fd = true;
    physical->extensions.KHR_external_fence_fd = physical->shows_images_in_place = true;
    physical->properties.minImportedHostPointerAlignment = sysconf(_SC_PAGESIZE);
    physical->buffer_alignment = CPU_CACHE_LINE;
    physical->queue_family_count = 1;
    physical->queue_families[0] = (VkQueueFamilyProperties){
        .queueFlags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
        .queueCount = 1,
        .timestampValidBits = 64,
        .minImageTransferGranularity = {1, 1, 1},
    };
    physical->properties.timestampComputeAndGraphics = physical->extensions.EXT_calibrated_timestamps = true;
}

uint64_t backend_heap_available(UNUSED const struct vk_physical_device *physical, UNUSED uint32_t heap)
{
    return vk_available_host_memory();
}

VkResult backend_enumerate_devices(struct vk_instance *instance)
{
    if (!cpu_is_supported()) {
        vk_report(instance, VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
                  "no CPU device: it needs a processor with AVX2, FMA, F16C and BMI2");
        return VK_SUCCESS;
    }
    struct vk_physical_device *physical = vk_physical_device_add(instance);
    if (!physical)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    struct vk_properties *properties = &physical->properties;
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
    snprintf(properties->deviceName, sizeof properties->deviceName, "Scoria CPU (%s)",
             cpu_vector_width() == CPU_MAX_WIDTH ? "AVX-512" : "AVX2");
    physical->target = &cpu_target;
    physical->has_any_linear_image = true;
    physical->extensions.EXT_custom_border_color = physical->extensions.EXT_robustness2 = true;
    physical->extensions.EXT_border_color_swizzle = physical->extensions.EXT_image_2d_view_of_3d = true;
    physical->extensions.EXT_non_seamless_cube_map = physical->features.nonSeamlessCubeMap = true;
    describe_shader_features(&physical->features);
    describe_shader_extensions(&physical->extensions, &physical->features);
    describe_resource_features(&physical->features);
    describe_descriptors(physical);
    describe_resource_limits(properties);
    describe_shader_limits(properties);
    describe_memory_and_queue(physical);
    cpu_raster_describe(physical);
    return VK_SUCCESS;
}

void backend_physical_device_finish(UNUSED struct vk_physical_device *physical)
{
}
