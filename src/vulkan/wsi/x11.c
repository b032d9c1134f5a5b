/* X11 windows, through xcb or Xlib. Frames go by MIT-SHM where the server can map our memory, else by PutImage. */
#define VK_USE_PLATFORM_XCB_KHR
#define VK_USE_PLATFORM_XLIB_KHR
#include <X11/Xlib-xcb.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <vulkan/vulkan.h>
#include <xcb/shm.h>

#include "vulkan/wsi/wsi.h"

enum { RED_MASK = 0xff0000, GREEN_MASK = 0xff00, BLUE_MASK = 0xff };

static xcb_connection_t *connection_of(const VkIcdSurfaceBase *surface)
{
    if (surface->platform == VK_ICD_WSI_PLATFORM_XLIB)
        return XGetXCBConnection(((const VkIcdSurfaceXlib *)surface)->dpy);
    return ((const VkIcdSurfaceXcb *)surface)->connection;
}

static xcb_window_t window_of(const VkIcdSurfaceBase *surface)
{
    if (surface->platform == VK_ICD_WSI_PLATFORM_XLIB)
        return ((const VkIcdSurfaceXlib *)surface)->window;
    return ((const VkIcdSurfaceXcb *)surface)->window;
}

/* An error must never reach the application's event queue: Xlib's default handler exits. So each request is checked,
 * and its error is either taken or discarded. */
static void ignore_errors(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    xcb_discard_reply(connection, request.sequence);
}

static bool succeeds(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    xcb_generic_error_t *error = xcb_request_check(connection, request);
    bool success = !error && !xcb_connection_has_error(connection);
    free(error);
    return success;
}

static bool visual_is_bgra(xcb_connection_t *connection, xcb_visualid_t id)
{
    const xcb_setup_t *setup = xcb_get_setup(connection);
    if (!setup || setup->image_byte_order != XCB_IMAGE_ORDER_LSB_FIRST)
        return false;
    for (xcb_screen_iterator_t screen = xcb_setup_roots_iterator(setup); screen.rem; xcb_screen_next(&screen)) {
        for (xcb_depth_iterator_t depth = xcb_screen_allowed_depths_iterator(screen.data); depth.rem;
             xcb_depth_next(&depth)) {
            const xcb_visualtype_t *visual = xcb_depth_visuals(depth.data);
            for (int left = xcb_depth_visuals_length(depth.data); left; left--, visual++) {
                if (visual->visual_id == id)
                    return visual->red_mask == RED_MASK && visual->green_mask == GREEN_MASK &&
                           visual->blue_mask == BLUE_MASK;
            }
        }
    }
    return false;
}

static VkResult x11_supports(const VkIcdSurfaceBase *surface, VkBool32 *supported)
{
    xcb_connection_t *connection = connection_of(surface);
    xcb_generic_error_t *error = NULL;
    xcb_get_window_attributes_reply_t *reply =
        xcb_get_window_attributes_reply(connection, xcb_get_window_attributes(connection, window_of(surface)), &error);
    free(error);
    if (!reply)
        return VK_ERROR_SURFACE_LOST_KHR;
    *supported = visual_is_bgra(connection, reply->visual);
    free(reply);
    return VK_SUCCESS;
}

static VkResult get_geometry(const VkIcdSurfaceBase *surface, VkExtent2D *extent, uint32_t *depth)
{
    xcb_connection_t *connection = connection_of(surface);
    xcb_generic_error_t *error = NULL;
    xcb_get_geometry_reply_t *reply =
        xcb_get_geometry_reply(connection, xcb_get_geometry(connection, window_of(surface)), &error);
    free(error);
    if (!reply)
        return VK_ERROR_SURFACE_LOST_KHR;
    *extent = (VkExtent2D){reply->width, reply->height};
    *depth = reply->depth;
    free(reply);
    return VK_SUCCESS;
}

static VkResult x11_get_extent(const VkIcdSurfaceBase *surface, VkExtent2D *extent)
{
    return get_geometry(surface, extent, &(uint32_t){0});
}

static VkResult x11_open(struct wsi_window *window)
{
    xcb_connection_t *connection = connection_of(window->surface);
    VkResult result = get_geometry(window->surface, &(VkExtent2D){0}, &window->x11.depth);
    if (result != VK_SUCCESS)
        return result;
    window->x11.context = xcb_generate_id(connection);
    xcb_void_cookie_t request =
        xcb_create_gc_checked(connection, window->x11.context, window_of(window->surface), 0, NULL);
    return succeeds(connection, request) ? VK_SUCCESS : VK_ERROR_SURFACE_LOST_KHR;
}

static void x11_close(struct wsi_window *window)
{
    xcb_connection_t *connection = connection_of(window->surface);
    ignore_errors(connection, xcb_free_gc_checked(connection, window->x11.context));
    xcb_flush(connection);
}

/* Only a local socket carries files, and a request of an extension that the server lacks closes the connection. */
static bool can_share_files(xcb_connection_t *connection)
{
    int domain;
    if (getsockopt(xcb_get_file_descriptor(connection), SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain}) !=
        0)
        return false;
    const xcb_query_extension_reply_t *extension = xcb_get_extension_data(connection, &xcb_shm_id);
    return domain == AF_UNIX && extension && extension->present;
}

static VkResult x11_share(struct wsi_window *window, struct wsi_pixels *pixels, int file)
{
    xcb_connection_t *connection = connection_of(window->surface);
    if (!can_share_files(connection)) {
        close(file);
        return VK_SUCCESS;
    }
    xcb_shm_seg_t segment = xcb_generate_id(connection);
    if (succeeds(connection, xcb_shm_attach_fd_checked(connection, segment, file, true)))
        pixels->segment = segment;
    return VK_SUCCESS;
}

static void x11_unshare(struct wsi_window *window, struct wsi_pixels *pixels)
{
    xcb_connection_t *connection = connection_of(window->surface);
    if (pixels->segment)
        ignore_errors(connection, xcb_shm_detach_checked(connection, pixels->segment));
}

static void put_rows(const struct wsi_window *window, const struct wsi_pixels *pixels)
{
    xcb_connection_t *connection = connection_of(window->surface);
    uint32_t pitch = pixels->extent.width * WSI_PIXEL_SIZE;
    uint64_t limit = (uint64_t)xcb_get_maximum_request_length(connection) * sizeof(uint32_t);
    uint64_t header = sizeof(xcb_put_image_request_t) + sizeof(uint32_t); /* with a big request's length */
    uint32_t step = limit > header + pitch ? (limit - header) / pitch : 1;
    for (uint32_t y = 0; y < pixels->extent.height; y += step) {
        uint32_t rows = MIN(step, pixels->extent.height - y);
        ignore_errors(connection,
                      xcb_put_image_checked(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window_of(window->surface),
                                            window->x11.context, pixels->extent.width, rows, 0, y, 0, window->x11.depth,
                                            rows * pitch, (const uint8_t *)pixels->data + (size_t)y * pitch));
    }
}

static VkResult x11_show(struct wsi_window *window, struct wsi_pixels *pixels)
{
    xcb_connection_t *connection = connection_of(window->surface);
    VkExtent2D size = pixels->extent;
    if (pixels->segment)
        ignore_errors(connection,
                      xcb_shm_put_image_checked(connection, window_of(window->surface), window->x11.context, size.width,
                                                size.height, 0, 0, size.width, size.height, 0, 0, window->x11.depth,
                                                XCB_IMAGE_FORMAT_Z_PIXMAP, false, pixels->segment, 0));
    else
        put_rows(window, pixels);

    /* The server answers in order, so this reply also says that it has read the pixels. */
    VkExtent2D now;
    VkResult result = x11_get_extent(window->surface, &now);
    if (result == VK_SUCCESS && (now.width != size.width || now.height != size.height))
        return VK_SUBOPTIMAL_KHR;
    return result;
}

const struct wsi_platform wsi_x11 = {
    .supports = x11_supports,
    .get_extent = x11_get_extent,
    .open = x11_open,
    .close = x11_close,
    .share = x11_share,
    .unshare = x11_unshare,
    .show = x11_show,
};

VkResult vk_CreateXcbSurface(VkInstance instance, const VkXcbSurfaceCreateInfoKHR *info,
                             const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceXcb surface = {{VK_ICD_WSI_PLATFORM_XCB}, info->connection, info->window};
    return wsi_create_surface(instance, &surface, sizeof surface, allocator, handle);
}

VkResult vk_CreateXlibSurface(VkInstance instance, const VkXlibSurfaceCreateInfoKHR *info,
                              const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    VkIcdSurfaceXlib surface = {{VK_ICD_WSI_PLATFORM_XLIB}, info->dpy, info->window};
    return wsi_create_surface(instance, &surface, sizeof surface, allocator, handle);
}

VkBool32 vk_GetPhysicalDeviceXcbPresentationSupport(UNUSED VkPhysicalDevice physical, UNUSED uint32_t family,
                                                    xcb_connection_t *connection, xcb_visualid_t visual)
{
    return visual_is_bgra(connection, visual);
}

VkBool32 vk_GetPhysicalDeviceXlibPresentationSupport(UNUSED VkPhysicalDevice physical, UNUSED uint32_t family,
                                                     Display *display, VisualID visual)
{
    return visual_is_bgra(XGetXCBConnection(display), visual);
}
