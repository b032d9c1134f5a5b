/* The instance and the device, the lifetime of objects, and submission. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"

#define FINISH_TIMEOUT UINT64_C(60000000000)

enum { MAX_EXTENSIONS = 512, SEED = 0x5c041a };

struct owned {
    VkObjectType type; /* unknown for host memory */
    void *handle;
    struct owned *next;
};

struct gpu gpu;

static VkDebugUtilsMessengerEXT messenger;
static bool has_layer;
static atomic_uint message_count;
static struct owned *owned;
static VkCommandBuffer commands;
static uint64_t random_state = SEED;

static VkBool32 count_message(UNUSED VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                              VkDebugUtilsMessageTypeFlagsEXT types, const VkDebugUtilsMessengerCallbackDataEXT *data,
                              UNUSED void *user)
{
    fprintf(stderr, "%s\n", data->pMessage);
    if (types & VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT)
        message_count++;
    return VK_FALSE;
}

static const char *const instance_extensions[] = {
    "VK_EXT_debug_utils",  "VK_KHR_surface",         "VK_KHR_xcb_surface",
    "VK_KHR_xlib_surface", "VK_KHR_wayland_surface", "VK_EXT_headless_surface",
};

/* Of the device, or without one of the instance. */
/* Like an application, this asks for a list once. Without a device, it is the instance's. */
static bool has_extension(VkPhysicalDevice physical, const char *name)
{
    static VkExtensionProperties offered[MAX_EXTENSIONS];
    static uint32_t total;
    static VkPhysicalDevice listed;
    if (!total || listed != physical) {
        total = MAX_EXTENSIONS;
        listed = physical;
        assert_vk(physical ? vkEnumerateDeviceExtensionProperties(physical, NULL, &total, offered)
                           : vkEnumerateInstanceExtensionProperties(NULL, &total, offered));
    }
    uint32_t count = total;
    while (count && strcmp(offered[count - 1].extensionName, name) != 0)
        count--;
    return count > 0;
}

bool gpu_has_extension(const char *name)
{
    return has_extension(gpu.physical, name);
}

void gpu_require(bool is_offered)
{
    if (!is_offered)
        skip();
}

static void create_instance(bool validated)
{
    /* For long runs, and for the thread sanitizer, which cannot see how the layer's own threads agree. */
    validated &= !getenv("SCORIA_TEST_WITHOUT_LAYER");
    VkDebugUtilsMessengerCreateInfoEXT messages = {
        VK_TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT),
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = count_message,
    };
    const char *extensions[ARRAY_SIZE(instance_extensions)];
    VkInstanceCreateInfo info = {
        VK_TYPE(INSTANCE_CREATE_INFO),
        .pNext = &messages,
        .pApplicationInfo = &(VkApplicationInfo){VK_TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3},
        .enabledLayerCount = validated,
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .ppEnabledExtensionNames = extensions,
    };
    for (size_t i = 0; i < ARRAY_SIZE(instance_extensions); i++) {
        if (has_extension(VK_NULL_HANDLE, instance_extensions[i]))
            extensions[info.enabledExtensionCount++] = instance_extensions[i];
    }
    has_layer = validated;
    assert_vk(vkCreateInstance(&info, NULL, &gpu.instance));
    PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(gpu.instance, "vkCreateDebugUtilsMessengerEXT");
    assert_vk(create(gpu.instance, &messages, NULL, &messenger));

    uint32_t count = 1;
    assert_true(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical) >= VK_SUCCESS);
    assert_int_equal(count, 1);
    vkGetPhysicalDeviceProperties(gpu.physical, &gpu.properties);
}

#define EXT_WITH_FEATURES(NAME, Name)                                          \
    {                                                                          \
        VK_EXT_##NAME##_EXTENSION_NAME, &(VkPhysicalDevice##Name##FeaturesEXT) \
        {                                                                      \
            VK_TYPE(PHYSICAL_DEVICE_##NAME##_FEATURES_EXT)                     \
        }                                                                      \
    }

static void create_device(bool robust)
{
    VkPhysicalDeviceVulkan13Features core13 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
    VkPhysicalDeviceVulkan12Features core12 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &core13};
    VkPhysicalDeviceVulkan11Features core11 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &core12};
    VkPhysicalDeviceFeatures2 core = {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &core11};
    VkPhysicalDeviceRobustness2FeaturesEXT robustness = {VK_TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT)};
    VkPhysicalDeviceCustomBorderColorFeaturesEXT border = {VK_TYPE(PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT)};
    VkPhysicalDevice4444FormatsFeaturesEXT formats = {VK_TYPE(PHYSICAL_DEVICE_4444_FORMATS_FEATURES_EXT)};
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {VK_TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT)};
    VkPhysicalDeviceMeshShaderFeaturesNV nv_mesh = {VK_TYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_NV)};
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library = {
        VK_TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT)};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables = {
        VK_TYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)};
    VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT mutable = {
        VK_TYPE(PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT)};
    const struct {
        const char *name;
        void *features;
    } wanted[] = {
        {VK_EXT_ROBUSTNESS_2_EXTENSION_NAME, &robustness},
        {VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME, &border},
        {VK_EXT_4444_FORMATS_EXTENSION_NAME, &formats},
        {VK_EXT_MESH_SHADER_EXTENSION_NAME, &mesh},
        {VK_NV_MESH_SHADER_EXTENSION_NAME, &nv_mesh},
        {VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME, &library},
        {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, &executables},
        {VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME},
        {VK_EXT_MUTABLE_DESCRIPTOR_TYPE_EXTENSION_NAME, &mutable},
        {VK_KHR_SWAPCHAIN_EXTENSION_NAME},
        {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME},
#ifdef VK_KHR_maintenance5
        /* The validation layer may be older than the headers. */
        {has_layer ? "" : VK_KHR_MAINTENANCE_5_EXTENSION_NAME,
         &(VkPhysicalDeviceMaintenance5FeaturesKHR){VK_TYPE(PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR)}},
#endif
        {VK_EXT_SHADER_STENCIL_EXPORT_EXTENSION_NAME},
        {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME},
        {VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME},
        {VK_KHR_EXTERNAL_FENCE_FD_EXTENSION_NAME},
        {VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME},
        {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME},
        EXT_WITH_FEATURES(BORDER_COLOR_SWIZZLE, BorderColorSwizzle),
        EXT_WITH_FEATURES(IMAGE_2D_VIEW_OF_3D, Image2DViewOf3D),
        EXT_WITH_FEATURES(COLOR_WRITE_ENABLE, ColorWriteEnable),
        EXT_WITH_FEATURES(CONDITIONAL_RENDERING, ConditionalRendering),
        EXT_WITH_FEATURES(DEPTH_CLIP_CONTROL, DepthClipControl),
        EXT_WITH_FEATURES(DEPTH_CLIP_ENABLE, DepthClipEnable),
        EXT_WITH_FEATURES(EXTENDED_DYNAMIC_STATE_2, ExtendedDynamicState2),
        EXT_WITH_FEATURES(EXTENDED_DYNAMIC_STATE_3, ExtendedDynamicState3),
        EXT_WITH_FEATURES(INDEX_TYPE_UINT8, IndexTypeUint8),
        EXT_WITH_FEATURES(LINE_RASTERIZATION, LineRasterization),
        EXT_WITH_FEATURES(MULTI_DRAW, MultiDraw),
        EXT_WITH_FEATURES(NON_SEAMLESS_CUBE_MAP, NonSeamlessCubeMap),
        EXT_WITH_FEATURES(PRIMITIVES_GENERATED_QUERY, PrimitivesGeneratedQuery),
        EXT_WITH_FEATURES(SHADER_IMAGE_ATOMIC_INT64, ShaderImageAtomicInt64),
        EXT_WITH_FEATURES(PRIMITIVE_TOPOLOGY_LIST_RESTART, PrimitiveTopologyListRestart),
        EXT_WITH_FEATURES(PROVOKING_VERTEX, ProvokingVertex),
        EXT_WITH_FEATURES(TRANSFORM_FEEDBACK, TransformFeedback),
        EXT_WITH_FEATURES(VERTEX_ATTRIBUTE_DIVISOR, VertexAttributeDivisor),
        EXT_WITH_FEATURES(VERTEX_INPUT_DYNAMIC_STATE, VertexInputDynamicState),
    };
    const char *extensions[ARRAY_SIZE(wanted)];
    uint32_t extension_count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        if (!has_extension(gpu.physical, wanted[i].name))
            continue;
        extensions[extension_count++] = wanted[i].name;
        if (wanted[i].features) {
            ((VkBaseOutStructure *)wanted[i].features)->pNext = core.pNext;
            core.pNext = wanted[i].features;
        }
    }

    vkGetPhysicalDeviceFeatures2(gpu.physical, &core);
    mesh.primitiveFragmentShadingRateMeshShader = false;
    if (!robust) {
        core.features.robustBufferAccess = core13.robustImageAccess = false;
        robustness.robustBufferAccess2 = robustness.robustImageAccess2 = robustness.nullDescriptor = false;
    }
    gpu.features = core.features;
    gpu.features11 = core11;
    gpu.features12 = core12;
    gpu.features11.pNext = gpu.features12.pNext = NULL;
    VkDeviceQueueCreateInfo queue = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    VkDeviceCreateInfo info = {
        VK_TYPE(DEVICE_CREATE_INFO),
        .pNext = &core,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = extension_count,
        .ppEnabledExtensionNames = extensions,
    };
    assert_vk(vkCreateDevice(gpu.physical, &info, NULL, &gpu.device));
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
}

int gpu_open(UNUSED void **state)
{
    create_instance(true);
    create_device(false);
    return 0;
}

int gpu_open_robust(UNUSED void **state)
{
    create_instance(true);
    create_device(true);
    return 0;
}

int gpu_open_without_layer(UNUSED void **state)
{
    create_instance(false);
    create_device(false);
    return 0;
}

int gpu_open_robust_without_layer(UNUSED void **state)
{
    create_instance(false);
    create_device(true);
    return 0;
}

int gpu_close(UNUSED void **state)
{
    vkDestroyDevice(gpu.device, NULL);
    PFN_vkDestroyDebugUtilsMessengerEXT destroy =
        (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(gpu.instance, "vkDestroyDebugUtilsMessengerEXT");
    destroy(gpu.instance, messenger, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    /* cmocka does not count a group's failed teardown. */
    if (message_count)
        exit(EXIT_FAILURE);
    return 0;
}

void gpu_own(VkObjectType type, void *handle)
{
    struct owned *entry = malloc(sizeof *entry);
    assert_non_null(entry);
    *entry = (struct owned){type, handle, owned};
    owned = entry;
}

void *gpu_scratch(size_t size)
{
    void *memory = calloc(1, size);
    assert_non_null(memory);
    gpu_own(VK_OBJECT_TYPE_UNKNOWN, memory);
    return memory;
}

static void destroy_object(VkObjectType type, void *handle)
{
    switch (type) {
    case VK_OBJECT_TYPE_UNKNOWN: free(handle); break;
    case VK_OBJECT_TYPE_DEVICE_MEMORY: vkFreeMemory(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_BUFFER: vkDestroyBuffer(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_BUFFER_VIEW: vkDestroyBufferView(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_IMAGE: vkDestroyImage(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_IMAGE_VIEW: vkDestroyImageView(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_SAMPLER: vkDestroySampler(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT: vkDestroyDescriptorSetLayout(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_DESCRIPTOR_POOL: vkDestroyDescriptorPool(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_PIPELINE_LAYOUT: vkDestroyPipelineLayout(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_SHADER_MODULE: vkDestroyShaderModule(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_PIPELINE: vkDestroyPipeline(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_PIPELINE_CACHE: vkDestroyPipelineCache(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_RENDER_PASS: vkDestroyRenderPass(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_FRAMEBUFFER: vkDestroyFramebuffer(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_COMMAND_POOL: vkDestroyCommandPool(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_QUERY_POOL: vkDestroyQueryPool(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_EVENT: vkDestroyEvent(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_FENCE: vkDestroyFence(gpu.device, handle, NULL); break;
    case VK_OBJECT_TYPE_SEMAPHORE: vkDestroySemaphore(gpu.device, handle, NULL); break;
    default: fail_msg("objects of type %d cannot be owned", type);
    }
}

int gpu_end_test(UNUSED void **state)
{
    VkResult result = vkDeviceWaitIdle(gpu.device);
    vkDestroyCommandPool(gpu.device, gpu.pool, NULL);
    gpu.pool = VK_NULL_HANDLE;
    commands = VK_NULL_HANDLE;
    for (struct owned *next; owned; owned = next) {
        next = owned->next;
        destroy_object(owned->type, owned->handle);
        free(owned);
    }
    random_state = SEED;
    return atomic_exchange(&message_count, 0) || result != VK_SUCCESS ? -1 : 0;
}

uint32_t gpu_random(void)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return random_state >> 32;
}

float gpu_random_between(float low, float high)
{
    return low + (high - low) * (float)(gpu_random() >> 8) * 0x1p-24f;
}

VkCommandBuffer gpu_commands(void)
{
    if (commands)
        return commands;
    if (!gpu.pool)
        assert_vk(vkCreateCommandPool(gpu.device, &(VkCommandPoolCreateInfo){VK_TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                                      &gpu.pool));
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu.pool,
                                        .commandBufferCount = 1};
    assert_vk(vkAllocateCommandBuffers(gpu.device, &info, &commands));
    assert_vk(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    return commands;
}

void gpu_barrier(void)
{
    VkMemoryBarrier barrier = {
        VK_TYPE(MEMORY_BARRIER),
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(gpu_commands(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0,
                         NULL);
}

void gpu_finish(void)
{
    gpu_barrier();
    assert_vk(vkEndCommandBuffer(commands));
    VkFence fence;
    assert_vk(vkCreateFence(gpu.device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO)}, NULL, &fence));
    VkSubmitInfo submit = {VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    assert_vk(vkQueueSubmit(gpu.queue, 1, &submit, fence));
    assert_vk(vkWaitForFences(gpu.device, 1, &fence, true, FINISH_TIMEOUT));
    vkDestroyFence(gpu.device, fence, NULL);
    vkFreeCommandBuffers(gpu.device, gpu.pool, 1, &commands);
    commands = VK_NULL_HANDLE;
    assert_int_equal(message_count, 0);
}
