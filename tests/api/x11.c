/* Presents to windows of the X server in DISPLAY, and reads them back from it. */
#include <X11/Xlib-xcb.h>
#include <X11/Xutil.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <xcb/present.h>

#include "dri3.h"
#include "frugal_x11.h"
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

static void frugal_server_gets_whole_frames(UNUSED void **state)
{
    frugal_x11.longest_request = WIDTH / 2;
    struct screen screen = open_screen(XCB);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    assert_vk(show_frames(&screen));
    close_and_expect_last_frame(&screen);
    frugal_x11.longest_request = 0;
    assert_int_equal(frugal_x11.faults, 0);
}

static struct screen screen_of(xcb_connection_t *link, xcb_window_t window)
{
    struct screen screen = {window};
    VkXcbSurfaceCreateInfoKHR info = {VK_TYPE(XCB_SURFACE_CREATE_INFO_KHR), NULL, 0, link, window};
    assert_vk(vkCreateXcbSurfaceKHR(gpu.instance, &info, NULL, &screen.surface));
    return screen;
}

static void broken_connection_loses_the_surface(UNUSED void **state)
{
    struct screen owner = open_screen(XCB);
    xcb_connection_t *link = xcb_connect(NULL, NULL);
    struct screen screen = screen_of(link, owner.window);
    create_swapchain(&screen, VK_PRESENT_MODE_IMMEDIATE_KHR);
    assert_int_equal(shutdown(xcb_get_file_descriptor(link), SHUT_RDWR), 0);
    assert_int_equal(show_frames(&screen), VK_ERROR_SURFACE_LOST_KHR);
    close_screen(&screen);
    xcb_disconnect(link);
    close_screen(&owner);
    xcb_destroy_window(connection, owner.window);
}

static void window_without_our_pixels_is_not_supported(UNUSED void **state)
{
    struct screen screen = screen_of(connection, xcb_generate_id(connection));
    xcb_create_window(connection, 0, screen.window, DefaultRootWindow(display), 0, 0, WIDTH, HEIGHT, 0,
                      XCB_WINDOW_CLASS_INPUT_ONLY, XCB_COPY_FROM_PARENT, 0, NULL);
    VkBool32 supported;
    assert_vk(vkGetPhysicalDeviceSurfaceSupportKHR(gpu.physical, 0, screen.surface, &supported));
    close_screen(&screen);
    assert_false(supported);

    /* libxcb's copy of the setup stands in for a server that packs a pixel into three bytes. */
    xcb_format_t *format = xcb_setup_pixmap_formats(xcb_get_setup(connection));
    while (format->depth != DefaultDepth(display, 0))
        format++;
    for (format->bits_per_pixel = 24;; format->bits_per_pixel = 32) {
        supported = vkGetPhysicalDeviceXcbPresentationSupportKHR(gpu.physical, 0, connection,
                                                                 DefaultVisual(display, 0)->visualid);
        assert_int_equal(supported, format->bits_per_pixel == 32);
        if (supported)
            break;
    }
}

static void window_with_alpha_is_not_called_opaque(UNUSED void **state)
{
    XVisualInfo visual;
    assert_true(XMatchVisualInfo(display, 0, 32, TrueColor, &visual));
    const Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {.colormap = XCreateColormap(display, root, visual.visual, AllocNone)};
    struct screen screen =
        screen_of(connection, XCreateWindow(display, root, 0, 0, WIDTH, HEIGHT, 0, visual.depth, InputOutput,
                                            visual.visual, CWColormap | CWBorderPixel, &attributes));
    VkSurfaceCapabilitiesKHR capabilities;
    assert_vk(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical, screen.surface, &capabilities));
    close_screen(&screen);
    assert_int_equal(capabilities.supportedCompositeAlpha,
                     VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR);
}

static void window_has_one_swapchain(UNUSED void **state)
{
    struct screen first = open_screen(XLIB), second = screen_of(connection, first.window);
    create_swapchain(&first, VK_PRESENT_MODE_FIFO_KHR);
    assert_int_equal(try_swapchain(&second, VK_PRESENT_MODE_FIFO_KHR), VK_ERROR_NATIVE_WINDOW_IN_USE_KHR);
    close_screen(&first);
    create_swapchain(&second, VK_PRESENT_MODE_IMMEDIATE_KHR);
    assert_vk(show_frames(&second));
    close_and_expect_last_frame(&second);
}

/* The failure retires the old swapchain all the same. */
static void window_larger_than_any_image_is_refused(UNUSED void **state)
{
    struct screen screen = open_screen(XLIB);
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    VkSwapchainKHR retired = screen.swapchain;
    XResizeWindow(display, screen.window, gpu.properties.limits.maxImageDimension2D + 1, 1);
    assert_int_equal(try_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR), VK_ERROR_INITIALIZATION_FAILED);
    XResizeWindow(display, screen.window, WIDTH, HEIGHT);
    screen.swapchain = VK_NULL_HANDLE;
    create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    vkDestroySwapchainKHR(gpu.device, retired, NULL);
    close_screen(&screen);
}

/* A GPU's memory is not in files, but the simulator's is. */
static void limit_on_file_sizes_sends_no_signal(UNUSED void **state)
{
    gpu_require(gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
    struct screen screen = open_screen(XCB);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){WIDTH, before.rlim_max}), 0);
    const VkResult result = try_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(result, VK_ERROR_OUT_OF_HOST_MEMORY);
    close_screen(&screen);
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
        GPU_TEST(frugal_server_gets_whole_frames),
        GPU_TEST(broken_connection_loses_the_surface),
        GPU_TEST(window_without_our_pixels_is_not_supported),
        GPU_TEST(window_with_alpha_is_not_called_opaque),
    };
    /* The validation layer would answer before the driver. */
    const struct CMUnitTest refusals[] = {
        GPU_TEST(window_has_one_swapchain),
        GPU_TEST(window_larger_than_any_image_is_refused),
        GPU_TEST(limit_on_file_sizes_sends_no_signal),
    };
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    failures += cmocka_run_group_tests(refusals, gpu_open_without_layer, gpu_close);
    XCloseDisplay(display);
    return failures;
}
