/* Presents to windows of the X server in DISPLAY, and reads them back from it. */
#include <X11/Xlib-xcb.h>
#include <stdlib.h>
#include <xcb/present.h>

#include "dri3.h"
#include "presenting.h"

#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

static Display *display;
static xcb_connection_t *connection;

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

static uint64_t count_refreshes(xcb_window_t window)
{
    const uint32_t selection = xcb_generate_id(connection);
    xcb_special_event_t *events = xcb_register_for_special_xge(connection, &xcb_present_id, selection, NULL);
    xcb_present_select_input(connection, selection, window, XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
    xcb_present_notify_msc(connection, window, 0, 0, 0, 0);
    xcb_present_select_input(connection, selection, window, XCB_PRESENT_EVENT_MASK_NO_EVENT);
    xcb_flush(connection);
    xcb_present_complete_notify_event_t *event = (void *)xcb_wait_for_special_event(connection, events);
    assert_non_null(event);
    const uint64_t count = event->msc;
    free(event);
    xcb_unregister_for_special_event(connection, events);
    return count;
}

static void fifo_takes_a_refresh_for_each_frame(UNUSED void **state)
{
    struct screen screen = open_screen(XCB);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    const uint64_t before = count_refreshes(DefaultRootWindow(display));
    assert_vk(show_frames(&screen));
    close_and_expect_last_frame(&screen);
    assert_true(count_refreshes(DefaultRootWindow(display)) - before >= FRAMES - 1);
    assert_null(xcb_poll_for_event(connection));
}

/* The server never answers a wait for the refresh of a window that has gone meanwhile. */
static void window_may_close_while_frames_wait(UNUSED void **state)
{
    struct screen screen = open_screen(XCB);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    assert_vk(show_frames(&screen));
    xcb_destroy_window(connection, screen.window);
    assert_int_equal(show_frames(&screen), VK_ERROR_SURFACE_LOST_KHR);
    close_screen(&screen);
}

static void a_gpu_presents_dma_bufs_unless_the_server_refuses(void **state)
{
    const bool has_dma_bufs = gpu_has_extension(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
    const struct dri3 servers[] = {{true, false, 0}, {true, false, 2}, {true, true, 2}};
    for (size_t i = 0; i < ARRAY_SIZE(servers); i++) {
        dri3 = servers[i];
        fifo_takes_a_refresh_for_each_frame(state);
        assert_int_equal(dri3.presented, has_dma_bufs && !dri3.refuses_buffers ? FRAMES : 0);
        xcb_window_shows_the_last_frame_in_each_mode(state);
        xlib_window_can_be_resized(state);
        window_may_close_while_frames_wait(state);
        assert_int_equal(dri3.faults, 0);
    }
    dri3.is_offered = false;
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
        GPU_TEST(fifo_takes_a_refresh_for_each_frame),
        GPU_TEST(window_may_close_while_frames_wait),
        GPU_TEST(a_gpu_presents_dma_bufs_unless_the_server_refuses),
        GPU_TEST(headless_surface_takes_frames),
    };
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    XCloseDisplay(display);
    return failures;
}
