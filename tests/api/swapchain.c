/* Presents to windows of the X server in DISPLAY, and reads them back from it. */
#include <X11/Xlib-xcb.h>
#include <stdlib.h>

#include "gpu.h"

#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

enum { WIDTH = 67, HEIGHT = 45, MAX_IMAGES = 16, FRAMES = 10, COLOR_BITS = 0xffffff };

static Display *display;
static xcb_connection_t *connection;

struct screen {
    xcb_window_t window;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkExtent2D extent;
    VkImage images[MAX_IMAGES];
};

enum surface_kind { XCB, XLIB, HEADLESS };

static struct screen open_screen(enum surface_kind kind)
{
    struct screen screen = {xcb_generate_id(connection)};
    xcb_create_window(connection, XCB_COPY_FROM_PARENT, screen.window, DefaultRootWindow(display), 0, 0, WIDTH, HEIGHT,
                      0, XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, NULL);
    xcb_map_window(connection, screen.window);
    VkXcbSurfaceCreateInfoKHR xcb = {VK_TYPE(XCB_SURFACE_CREATE_INFO_KHR), NULL, 0, connection, screen.window};
    VkXlibSurfaceCreateInfoKHR xlib = {VK_TYPE(XLIB_SURFACE_CREATE_INFO_KHR), NULL, 0, display, screen.window};
    VkHeadlessSurfaceCreateInfoEXT headless = {VK_TYPE(HEADLESS_SURFACE_CREATE_INFO_EXT)};
    assert_vk(kind == XCB    ? vkCreateXcbSurfaceKHR(gpu.instance, &xcb, NULL, &screen.surface)
              : kind == XLIB ? vkCreateXlibSurfaceKHR(gpu.instance, &xlib, NULL, &screen.surface)
                             : vkCreateHeadlessSurfaceEXT(gpu.instance, &headless, NULL, &screen.surface));
    VkBool32 supported;
    assert_vk(vkGetPhysicalDeviceSurfaceSupportKHR(gpu.physical, 0, screen.surface, &supported));
    assert_true(supported);
    return screen;
}

static void create_swapchain(struct screen *screen, VkPresentModeKHR mode)
{
    VkSurfaceCapabilitiesKHR capabilities;
    assert_vk(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical, screen->surface, &capabilities));
    screen->extent =
        capabilities.currentExtent.width == UINT32_MAX ? (VkExtent2D){WIDTH, HEIGHT} : capabilities.currentExtent;
    VkSwapchainCreateInfoKHR info = {
        VK_TYPE(SWAPCHAIN_CREATE_INFO_KHR),
        .surface = screen->surface,
        .minImageCount = capabilities.minImageCount + 1,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = screen->extent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = capabilities.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = mode,
        .oldSwapchain = screen->swapchain,
    };
    assert_vk(vkCreateSwapchainKHR(gpu.device, &info, NULL, &screen->swapchain));
    uint32_t count;
    assert_vk(vkGetSwapchainImagesKHR(gpu.device, screen->swapchain, &count, NULL));
    assert_in_range(count, info.minImageCount, MAX_IMAGES);
    assert_vk(vkGetSwapchainImagesKHR(gpu.device, screen->swapchain, &count, screen->images));
    vkDestroySwapchainKHR(gpu.device, info.oldSwapchain, NULL);
}

static VkSemaphore create_semaphore(void)
{
    VkSemaphore semaphore;
    assert_vk(
        vkCreateSemaphore(gpu.device, &(VkSemaphoreCreateInfo){VK_TYPE(SEMAPHORE_CREATE_INFO)}, NULL, &semaphore));
    gpu_own(VK_OBJECT_TYPE_SEMAPHORE, semaphore);
    return semaphore;
}

static uint32_t pixel_of(uint32_t frame, uint32_t index)
{
    return (index + 1) * 2654435761u + frame;
}

static void change_layout(VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {VK_TYPE(IMAGE_MEMORY_BARRIER),
                                    NULL,
                                    VK_ACCESS_MEMORY_WRITE_BIT,
                                    VK_ACCESS_MEMORY_WRITE_BIT,
                                    from,
                                    to,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(gpu_commands(), all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void draw_frame(const struct screen *screen, uint32_t index, uint32_t frame)
{
    VkExtent2D size = screen->extent;
    struct gpu_buffer pixels = gpu_create_buffer(size.width * size.height * sizeof(uint32_t), NULL);
    for (uint32_t i = 0; i < size.width * size.height; i++)
        ((uint32_t *)pixels.map)[i] = pixel_of(frame, i);
    VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = {size.width, size.height, 1}};
    change_layout(screen->images[index], VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyBufferToImage(gpu_commands(), pixels.handle, screen->images[index], VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    change_layout(screen->images[index], VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    gpu_finish();
}

/* Returns the first result that is not a plain success. */
static VkResult show_frames(const struct screen *screen)
{
    for (uint32_t frame = 1; frame <= FRAMES; frame++) {
        VkSemaphore acquired = create_semaphore(), drawn = create_semaphore();
        uint32_t index;
        VkResult result = vkAcquireNextImageKHR(gpu.device, screen->swapchain, UINT64_MAX, acquired, NULL, &index);
        if (result != VK_SUCCESS)
            return result;
        const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        assert_vk(vkQueueSubmit(gpu.queue, 1, &(VkSubmitInfo){VK_TYPE(SUBMIT_INFO), NULL, 1, &acquired, &all}, NULL));
        draw_frame(screen, index, frame);
        VkSubmitInfo signal = {VK_TYPE(SUBMIT_INFO), .signalSemaphoreCount = 1, &drawn};
        assert_vk(vkQueueSubmit(gpu.queue, 1, &signal, NULL));
        result = vkQueuePresentKHR(
            gpu.queue, &(VkPresentInfoKHR){VK_TYPE(PRESENT_INFO_KHR), NULL, 1, &drawn, 1, &screen->swapchain, &index});
        if (result != VK_SUCCESS)
            return result;
    }
    return VK_SUCCESS;
}

static void close_screen(const struct screen *screen)
{
    assert_vk(vkDeviceWaitIdle(gpu.device));
    vkDestroySwapchainKHR(gpu.device, screen->swapchain, NULL);
    vkDestroySurfaceKHR(gpu.instance, screen->surface, NULL);
}

/* Destroying a swapchain waits for its last frame. */
static void close_and_expect_last_frame(const struct screen *screen)
{
    close_screen(screen);
    VkExtent2D size = screen->extent;
    xcb_get_image_cookie_t request =
        xcb_get_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, screen->window, 0, 0, size.width, size.height, COLOR_BITS);
    xcb_get_image_reply_t *reply = xcb_get_image_reply(connection, request, NULL);
    assert_non_null(reply);
    const uint32_t *pixels = (const uint32_t *)xcb_get_image_data(reply);
    for (uint32_t i = 0; i < size.width * size.height; i++)
        assert_int_equal(pixels[i] & COLOR_BITS, pixel_of(FRAMES, i) & COLOR_BITS);
    free(reply);
    xcb_destroy_window(connection, screen->window);
}

static void xcb_window_shows_the_last_frame_in_each_mode(UNUSED void **state)
{
    for (VkPresentModeKHR mode = VK_PRESENT_MODE_IMMEDIATE_KHR; mode <= VK_PRESENT_MODE_FIFO_KHR; mode++) {
        struct screen screen = open_screen(XCB);
        create_swapchain(&screen, mode);
        assert_vk(show_frames(&screen));
        close_and_expect_last_frame(&screen);
    }
}

static void xlib_window_can_be_resized(UNUSED void **state)
{
    struct screen screen = open_screen(XLIB);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    XResizeWindow(display, screen.window, 2 * WIDTH, HEIGHT + 1);
    XSync(display, False);
    assert_int_equal(show_frames(&screen), VK_SUBOPTIMAL_KHR);
    assert_vk(vkDeviceWaitIdle(gpu.device));
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    assert_int_equal(screen.extent.width, 2 * WIDTH);
    assert_vk(show_frames(&screen));
    close_and_expect_last_frame(&screen);
}

/* Xlib would end the program if one of the driver's requests left it an error. */
static void closed_window_loses_the_surface(UNUSED void **state)
{
    struct screen screen = open_screen(XLIB);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    XDestroyWindow(display, screen.window);
    XSync(display, False);
    assert_int_equal(show_frames(&screen), VK_ERROR_SURFACE_LOST_KHR);
    close_screen(&screen);
    XSync(display, False);
}

static void headless_surface_takes_frames(UNUSED void **state)
{
    struct screen screen = open_screen(HEADLESS);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    assert_vk(show_frames(&screen));
    close_screen(&screen);
    xcb_destroy_window(connection, screen.window);
}

int main(void)
{
    if (!XInitThreads() || !(display = XOpenDisplay(NULL)))
        return EXIT_FAILURE;
    connection = XGetXCBConnection(display);
    const struct CMUnitTest tests[] = {
        GPU_TEST(xcb_window_shows_the_last_frame_in_each_mode),
        GPU_TEST(xlib_window_can_be_resized),
        GPU_TEST(closed_window_loses_the_surface),
        GPU_TEST(headless_surface_takes_frames),
    };
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    XCloseDisplay(display);
    return failures;
}
