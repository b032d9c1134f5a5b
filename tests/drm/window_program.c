/* Presents to two windows, and checks what each failure leaves behind. The frames' contents are not its subject. */
#include "window_program.h"

#include <stdlib.h>
#include <xcb/xcb.h>

#include "dri3.h"
#include "side.h"

#include <vulkan/vulkan_xcb.h>

enum { WINDOWS = 2, SIDE = 8, IMAGES = 2, ROUNDS = IMAGES + 1 };
enum { OPAQUE = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT };

struct program {
    const VkAllocationCallbacks *allocator;
    VkResult error;
    VkInstance instance;
    struct side side; /* a fence and a semaphore for each window, then a fence that shares each semaphore's payload */
    VkSurfaceKHR surfaces[WINDOWS];
    VkSwapchainKHR swapchains[WINDOWS];
    uint32_t images[WINDOWS];
};

static xcb_connection_t *connection;
static xcb_window_t windows[WINDOWS];

static bool is_out_of_memory(VkResult result)
{
    return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

/* Returns whether to make the command again. */
static bool must_repeat(struct program *program, VkResult result, const char *call)
{
    if (result == VK_SUCCESS)
        return false;
    if (program->error || !is_out_of_memory(result))
        fail_msg("%s gave %d, and the error before it was %d", call, result, program->error);
    program->error = result;
    return true;
}

#define STEP(call)                            \
    while (must_repeat(program, call, #call)) \
    continue

static void open_windows(void)
{
    connection = xcb_connect(NULL, NULL);
    assert_false(xcb_connection_has_error(connection));
    const xcb_window_t root = xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root;
    for (unsigned i = 0; i < WINDOWS; i++) {
        windows[i] = xcb_generate_id(connection);
        xcb_create_window(connection, XCB_COPY_FROM_PARENT, windows[i], root, 0, 0, SIDE, SIDE, 0,
                          XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, NULL);
    }
    dri3 = (struct dri3){.is_offered = true, .minor_version = 2};
}

static void create_device(struct program *program)
{
    const char *surfaces[] = {VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XCB_SURFACE_EXTENSION_NAME};
    VkApplicationInfo application = {VK_TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {VK_TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                     .enabledExtensionCount = ARRAY_SIZE(surfaces), surfaces};
    STEP(vkCreateInstance(&instance, program->allocator, &program->instance));
    VkPhysicalDevice physical = NULL;
    STEP(vkEnumeratePhysicalDevices(program->instance, &(uint32_t){1}, &physical));
    assert_non_null(physical);

    const char *extensions[] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_KHR_EXTERNAL_FENCE_FD_EXTENSION_NAME,
                                VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
    VkDeviceQueueCreateInfo queue = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    VkDeviceCreateInfo device = {
        VK_TYPE(DEVICE_CREATE_INFO), NULL, 0, 1, &queue, .enabledExtensionCount = ARRAY_SIZE(extensions), extensions};
    STEP(vkCreateDevice(physical, &device, program->allocator, &program->side.device));
    vkGetDeviceQueue(program->side.device, 0, 0, &program->side.queue);
}

static void create_sync_objects(struct program *program, unsigned window)
{
    struct side *side = &program->side;
    STEP(side_create_fence(side, window, OPAQUE));
    STEP(side_create_semaphore(side, window, VK_SEMAPHORE_TYPE_BINARY, OPAQUE));
    STEP(side_create_fence(side, WINDOWS + window, 0));
    int payload;
    STEP(side_export_semaphore(side, window, OPAQUE, &payload));
    STEP(side_import_fence(side, WINDOWS + window, OPAQUE, payload));
}

static VkResult create_swapchain(struct program *program, unsigned window)
{
    VkSwapchainCreateInfoKHR info = {
        VK_TYPE(SWAPCHAIN_CREATE_INFO_KHR),
        .surface = program->surfaces[window],
        .minImageCount = IMAGES,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = {SIDE, SIDE},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_IMMEDIATE_KHR,
    };
    /* The second window's server takes no dma-bufs. */
    dri3.refuses_buffers = window;
    return vkCreateSwapchainKHR(program->side.device, &info, program->allocator, &program->swapchains[window]);
}

static VkResult acquire(struct program *program, unsigned window)
{
    const struct side *side = &program->side;
    const VkResult result =
        vkAcquireNextImageKHR(side->device, program->swapchains[window], UINT64_MAX, side->semaphores[window],
                              side->fences[window], &program->images[window]);
    for (unsigned fence = window; result != VK_SUCCESS && fence < 2 * WINDOWS; fence += WINDOWS)
        assert_int_equal(vkGetFenceStatus(side->device, side->fences[fence]), VK_NOT_READY);
    return result;
}

/* Either all windows get their frame or none does. */
static VkResult present(const struct program *program)
{
    VkResult results[WINDOWS];
    VkPresentInfoKHR info = {VK_TYPE(PRESENT_INFO_KHR), NULL,    WINDOWS,
                             program->side.semaphores,  WINDOWS, program->swapchains,
                             program->images,           results};
    const VkResult result = vkQueuePresentKHR(program->side.queue, &info);
    for (unsigned i = 0; i < WINDOWS; i++)
        assert_int_equal(results[i], result);
    return result;
}

/* What a kernel has taken cannot be undone, so a failure after that loses the device. */
static bool show_frames(struct program *program)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        STEP(vkResetFences(program->side.device, WINDOWS, program->side.fences));
        for (unsigned i = 0; i < WINDOWS; i++)
            STEP(acquire(program, i));
        const VkResult result = present(program);
        if (result == VK_ERROR_DEVICE_LOST)
            return false;
        if (must_repeat(program, result, "present"))
            assert_vk(present(program));
        STEP(vkQueueWaitIdle(program->side.queue));
    }
    return true;
}

VkResult run_window_program(const VkAllocationCallbacks *allocator)
{
    open_windows();
    struct program *program = &(struct program){allocator};
    create_device(program);
    for (unsigned i = 0; i < WINDOWS; i++) {
        create_sync_objects(program, i);
        VkXcbSurfaceCreateInfoKHR info = {VK_TYPE(XCB_SURFACE_CREATE_INFO_KHR), NULL, 0, connection, windows[i]};
        STEP(vkCreateXcbSurfaceKHR(program->instance, &info, allocator, &program->surfaces[i]));
        STEP(create_swapchain(program, i));
    }
    const bool is_lost = !show_frames(program);

    for (unsigned i = 0; i < WINDOWS; i++) {
        vkDestroySwapchainKHR(program->side.device, program->swapchains[i], allocator);
        if (is_lost)
            assert_int_equal(create_swapchain(program, i), VK_ERROR_DEVICE_LOST);
        vkDestroySurfaceKHR(program->instance, program->surfaces[i], allocator);
    }
    for (unsigned i = 0; i < MAX_SIDE_OBJECTS; i++) {
        vkDestroyFence(program->side.device, program->side.fences[i], NULL);
        vkDestroySemaphore(program->side.device, program->side.semaphores[i], NULL);
    }
    vkDestroyDevice(program->side.device, allocator);
    vkDestroyInstance(program->instance, allocator);
    xcb_disconnect(connection);
    return is_lost ? VK_ERROR_DEVICE_LOST : program->error;
}
