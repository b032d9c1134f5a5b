/* Opens the device, and says which pipelines it can build. */
#include "pipebench.h"

struct gpu gpu;

static bool device_has(const char *need)
{
#define CORE(name)                    \
    {                                 \
#name, gpu.core.features.name \
    }
#define FEATURE(group, name)  \
    {                         \
#name, gpu.group.name \
    }
#define SUBGROUP(name, bit)                                               \
    {                                                                     \
        name, gpu.subgroup.supportedOperations &VK_SUBGROUP_FEATURE_##bit \
    }
    const struct {
        const char *name;
        bool present;
    } features[] = {
        {"vulkan1.1", gpu.properties.apiVersion >= VK_API_VERSION_1_1},
        {"vulkan1.2", gpu.properties.apiVersion >= VK_API_VERSION_1_2},
        {"vulkan1.3", gpu.properties.apiVersion >= VK_API_VERSION_1_3},
        CORE(geometryShader),
        CORE(tessellationShader),
        CORE(shaderFloat64),
        CORE(shaderInt64),
        CORE(shaderInt16),
        CORE(shaderTessellationAndGeometryPointSize),
        CORE(multiViewport),
        CORE(shaderImageGatherExtended),
        CORE(shaderStorageImageMultisample),
        CORE(imageCubeArray),
        CORE(shaderUniformBufferArrayDynamicIndexing),
        CORE(shaderSampledImageArrayDynamicIndexing),
        CORE(shaderStorageBufferArrayDynamicIndexing),
        CORE(shaderStorageImageArrayDynamicIndexing),
        CORE(shaderClipDistance),
        CORE(shaderCullDistance),
        CORE(sampleRateShading),
        CORE(shaderResourceResidency),
        CORE(shaderResourceMinLod),
        CORE(shaderStorageImageReadWithoutFormat),
        CORE(shaderStorageImageWriteWithoutFormat),
        FEATURE(v11, shaderDrawParameters),
        FEATURE(v11, storageBuffer16BitAccess),
        FEATURE(v11, multiview),
        FEATURE(v12, shaderFloat16),
        FEATURE(v12, shaderInt8),
        FEATURE(v12, shaderBufferInt64Atomics),
        FEATURE(v12, storageBuffer8BitAccess),
        FEATURE(v12, shaderOutputLayer),
        FEATURE(v12, shaderOutputViewportIndex),
        FEATURE(v12, descriptorIndexing),
        FEATURE(v12, runtimeDescriptorArray),
        FEATURE(v12, shaderSampledImageArrayNonUniformIndexing),
        FEATURE(v12, vulkanMemoryModel),
        FEATURE(v12, shaderStorageBufferArrayNonUniformIndexing),
        FEATURE(v12, bufferDeviceAddress),
        FEATURE(v13, shaderDemoteToHelperInvocation),
        FEATURE(v13, shaderIntegerDotProduct),
        FEATURE(mesh, meshShader),
        FEATURE(mesh, taskShader),
        FEATURE(rate, pipelineFragmentShadingRate),
        FEATURE(barycentric, fragmentShaderBarycentric),
        FEATURE(ray_query, rayQuery),
        SUBGROUP("subgroupVote", VOTE_BIT),
        SUBGROUP("subgroupArithmetic", ARITHMETIC_BIT),
        SUBGROUP("subgroupBallot", BALLOT_BIT),
        SUBGROUP("subgroupShuffle", SHUFFLE_BIT),
        SUBGROUP("subgroupShuffleRelative", SHUFFLE_RELATIVE_BIT),
        SUBGROUP("subgroupClustered", CLUSTERED_BIT),
        SUBGROUP("subgroupQuad", QUAD_BIT),
    };
    for (size_t i = 0; i < ARRAY_SIZE(features); i++)
        if (strcmp(need, features[i].name) == 0)
            return features[i].present;
    for (uint32_t i = 0; i < gpu.extension_count; i++)
        if (strcmp(need, gpu.extensions[i]) == 0)
            return true;
    return false;
}

const char *skip_reason(const struct recipe *recipe)
{
    const VkPhysicalDeviceLimits *limits = &gpu.properties.limits;
    if (recipe->skip)
        return recipe->skip;
    if (!recipe->stage_count)
        return "no-stages";
    if (recipe->stage_bits != VK_SHADER_STAGE_COMPUTE_BIT && !gpu.has_graphics)
        return "graphics";
    for (uint32_t i = 0; i < recipe->need_count; i++)
        if (!device_has(recipe->needs[i]))
            return recipe->needs[i];
    if (recipe->push.size > limits->maxPushConstantsSize)
        return "maxPushConstantsSize";
    if (recipe->set_count > limits->maxBoundDescriptorSets)
        return "maxBoundDescriptorSets";
    if (recipe->color_count > limits->maxColorAttachments)
        return "maxColorAttachments";
    if (recipe->attribute_count > limits->maxVertexInputAttributes)
        return "maxVertexInputAttributes";
    return NULL;
}

static void chain_features(void *features, VkStructureType type)
{
    *(VkBaseOutStructure *)features = (VkBaseOutStructure){type, gpu.core.pNext};
    gpu.core.pNext = features;
}

static void choose_extensions(void)
{
#define FEATURES(member, name) &gpu.member, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
    static const struct {
        const char *name;
        void *features;
        VkStructureType type;
    } wanted[] = {
        {"VK_EXT_mesh_shader", FEATURES(mesh, MESH_SHADER_FEATURES_EXT)},
        {"VK_KHR_fragment_shading_rate", FEATURES(rate, FRAGMENT_SHADING_RATE_FEATURES_KHR)},
        {"VK_KHR_fragment_shader_barycentric", FEATURES(barycentric, FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR)},
        {"VK_KHR_acceleration_structure", FEATURES(acceleration, ACCELERATION_STRUCTURE_FEATURES_KHR)},
        {"VK_KHR_ray_query", FEATURES(ray_query, RAY_QUERY_FEATURES_KHR)},
        {"VK_KHR_pipeline_executable_properties", FEATURES(executable, PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)},
        {.name = "VK_KHR_deferred_host_operations"},
        {.name = "VK_KHR_shader_non_semantic_info"},
        {.name = "VK_EXT_shader_viewport_index_layer"},
    };
    uint32_t count;
    CHECK(vkEnumerateDeviceExtensionProperties(gpu.physical, NULL, &count, NULL));
    VkExtensionProperties *offered = must(calloc(count + 1, sizeof *offered));
    CHECK(vkEnumerateDeviceExtensionProperties(gpu.physical, NULL, &count, offered));
    for (size_t want = 0; want < ARRAY_SIZE(wanted); want++) {
        for (uint32_t i = 0; i < count; i++) {
            if (strcmp(wanted[want].name, offered[i].extensionName) != 0)
                continue;
            gpu.extensions[gpu.extension_count++] = wanted[want].name;
            if (wanted[want].features)
                chain_features(wanted[want].features, wanted[want].type);
        }
    }
    free(offered);
    if (gpu.properties.apiVersion >= VK_API_VERSION_1_2) {
        chain_features(FEATURES(v11, VULKAN_1_1_FEATURES));
        chain_features(FEATURES(v12, VULKAN_1_2_FEATURES));
    }
    if (gpu.properties.apiVersion >= VK_API_VERSION_1_3)
        chain_features(FEATURES(v13, VULKAN_1_3_FEATURES));
}

/* Opens the first device with everything it offers, except robustness: that changes the code. */
void open_device(void)
{
    VkApplicationInfo app = {TYPE(APPLICATION_INFO), .pApplicationName = "pipebench", .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &app};
    CHECK(vkCreateInstance(&instance, NULL, &gpu.instance));
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical) < 0 || !count)
        errx(EXIT_FAILURE, "no Vulkan device");

    gpu.subgroup.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
    VkPhysicalDeviceProperties2 properties = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &gpu.subgroup};
    vkGetPhysicalDeviceProperties2(gpu.physical, &properties);
    gpu.properties = properties.properties;
    gpu.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    choose_extensions();
    vkGetPhysicalDeviceFeatures2(gpu.physical, &gpu.core);
    gpu.core.features.robustBufferAccess = gpu.v13.robustImageAccess = VK_FALSE;

    VkQueueFamilyProperties families[16];
    count = ARRAY_SIZE(families);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families);
    for (uint32_t i = count; i--;) {
        if (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) {
            gpu.queue_family = i;
            gpu.has_graphics = true;
        }
    }
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = gpu.queue_family,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO),
                                 &gpu.core,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = gpu.extension_count,
                                 .ppEnabledExtensionNames = gpu.extensions};
    CHECK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
    fprintf(stderr, "device: %s\n", gpu.properties.deviceName);
}
