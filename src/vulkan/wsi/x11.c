/* X11 windows, through xcb or Xlib. A frame in pages goes by MIT-SHM where the server can map them, else by
 * PutImage. */
#define VK_USE_PLATFORM_XCB_KHR
#define VK_USE_PLATFORM_XLIB_KHR
#include <X11/Xlib-xcb.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <vulkan/vulkan.h>
#include <xcb/shm.h>

#include "vulkan/wsi/x11.h"

enum { RED_MASK = 0xff0000, GREEN_MASK = 0xff00, BLUE_MASK = 0xff, DEPTH_WITH_ALPHA = 32 };
enum { SHM_MINOR_WITH_FILES = 2 };

xcb_connection_t *x11_connection(const VkIcdSurfaceBase *surface)
{
    if (surface->platform == VK_ICD_WSI_PLATFORM_XLIB)
        return XGetXCBConnection(((const VkIcdSurfaceXlib *)surface)->dpy);
    return ((const VkIcdSurfaceXcb *)surface)->connection;
}

xcb_window_t x11_window(const VkIcdSurfaceBase *surface)
{
    if (surface->platform == VK_ICD_WSI_PLATFORM_XLIB)
        return ((const VkIcdSurfaceXlib *)surface)->window;
    return ((const VkIcdSurfaceXcb *)surface)->window;
}

void x11_ignore_errors(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    xcb_discard_reply(connection, request.sequence);
}

bool x11_succeeds(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    xcb_generic_error_t *error = xcb_request_check(connection, request);
    bool success = !error && !xcb_connection_has_error(connection);
    free(error);
    return success;
}

/* The server chooses how many bits a pixel of each depth takes. */
static bool has_our_pixel_size(const xcb_setup_t *setup, uint8_t depth)
{
    const xcb_format_t *format = xcb_setup_pixmap_formats(setup);
    for (int left = xcb_setup_pixmap_formats_length(setup); left; left--, format++) {
        if (format->depth == depth)
            return format->bits_per_pixel == CHAR_BIT * WSI_PIXEL_SIZE;
    }
    return false;
}

static bool x11_supports_visual(const VkIcdSurfaceBase *surface, uint32_t id)
{
    const xcb_setup_t *setup = xcb_get_setup(x11_connection(surface));
    if (!setup || setup->image_byte_order != XCB_IMAGE_ORDER_LSB_FIRST)
        return false;
    for (xcb_screen_iterator_t screen = xcb_setup_roots_iterator(setup); screen.rem; xcb_screen_next(&screen)) {
        for (xcb_depth_iterator_t depth = xcb_screen_allowed_depths_iterator(screen.data); depth.rem;
             xcb_depth_next(&depth)) {
            const xcb_visualtype_t *visual = xcb_depth_visuals(depth.data);
            for (int left = xcb_depth_visuals_length(depth.data); left; left--, visual++) {
                if (visual->visual_id == id)
                    return visual->red_mask == RED_MASK && visual->green_mask == GREEN_MASK &&
                           visual->blue_mask == BLUE_MASK && has_our_pixel_size(setup, depth.data->depth);
            }
        }
    }
    return false;
}

static VkResult x11_supports(const VkIcdSurfaceBase *surface, VkBool32 *supported)
{
    xcb_connection_t *connection = x11_connection(surface);
    xcb_generic_error_t *error = NULL;
    xcb_get_window_attributes_reply_t *reply =
        xcb_get_window_attributes_reply(connection, xcb_get_window_attributes(connection, x11_window(surface)), &error);
    free(error);
    if (!reply)
        return VK_ERROR_SURFACE_LOST_KHR;
    *supported = reply->_class == XCB_WINDOW_CLASS_INPUT_OUTPUT && x11_supports_visual(surface, reply->visual);
    free(reply);
    return VK_SUCCESS;
}

static VkResult get_geometry(const VkIcdSurfaceBase *surface, VkExtent2D *extent, uint32_t *depth)
{
    xcb_connection_t *connection = x11_connection(surface);
    xcb_generic_error_t *error = NULL;
    xcb_get_geometry_reply_t *reply =
        xcb_get_geometry_reply(connection, xcb_get_geometry(connection, x11_window(surface)), &error);
    free(error);
    if (!reply)
        return VK_ERROR_SURFACE_LOST_KHR;
    *extent = (VkExtent2D){reply->width, reply->height};
    *depth = reply->depth;
    free(reply);
    return VK_SUCCESS;
}

VkResult x11_get_extent(const VkIcdSurfaceBase *surface, VkExtent2D *extent)
{
    return get_geometry(surface, extent, &(uint32_t){0});
}

/* A compositor blends a window that has alpha, and nothing that we send can stop it. */
static VkResult x11_describe(const VkIcdSurfaceBase *surface, struct wsi_description *description)
{
    uint32_t depth;
    VK_TRY(get_geometry(surface, &description->extent, &depth));
    if (depth == DEPTH_WITH_ALPHA)
        description->composite_alpha = VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR;
    return VK_SUCCESS;
}

static bool x11_is_same_window(const VkIcdSurfaceBase *first, const VkIcdSurfaceBase *second)
{
    return x11_window(first) == x11_window(second) && x11_connection(first) == x11_connection(second);
}

static void x11_close(struct wsi_window *window)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    x11_present_close(window);
    x11_ignore_errors(connection, xcb_free_gc_checked(connection, window->x11.context));
    xcb_flush(connection);
}

static VkResult x11_open(struct wsi_window *window, UNUSED struct wsi_window *retired)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    VK_TRY(get_geometry(window->surface, &(VkExtent2D){0}, &window->x11.depth));
    window->x11.context = xcb_generate_id(connection);
    xcb_void_cookie_t request =
        xcb_create_gc_checked(connection, window->x11.context, x11_window(window->surface), 0, NULL);
    VkResult result = x11_succeeds(connection, request) ? x11_present_open(window) : VK_ERROR_SURFACE_LOST_KHR;
    if (result != VK_SUCCESS)
        x11_close(window);
    return result;
}

bool x11_has_extension(xcb_connection_t *connection, xcb_extension_t *extension)
{
    const xcb_query_extension_reply_t *reply = xcb_get_extension_data(connection, extension);
    return reply && reply->present;
}

bool x11_carries_files(xcb_connection_t *connection)
{
    int domain;
    socklen_t size = sizeof domain;
    return !getsockopt(xcb_get_file_descriptor(connection), SOL_SOCKET, SO_DOMAIN, &domain, &size) && domain == AF_UNIX;
}

static bool can_map_files(xcb_connection_t *connection)
{
    if (!x11_carries_files(connection) || !x11_has_extension(connection, &xcb_shm_id))
        return false;
    xcb_generic_error_t *error = NULL;
    xcb_shm_query_version_reply_t *reply =
        xcb_shm_query_version_reply(connection, xcb_shm_query_version(connection), &error);
    const bool is_new_enough = reply && (reply->major_version > 1 || reply->minor_version >= SHM_MINOR_WITH_FILES);
    free(error);
    free(reply);
    return is_new_enough;
}

static VkResult x11_share(struct wsi_window *window, struct wsi_pixels *pixels, int file)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    if (!can_map_files(connection)) {
        close(file);
        return VK_SUCCESS;
    }
    xcb_shm_seg_t segment = xcb_generate_id(connection);
    if (x11_succeeds(connection, xcb_shm_attach_fd_checked(connection, segment, file, true)))
        pixels->segment = segment;
    return VK_SUCCESS;
}

static void x11_unshare(struct wsi_window *window, struct wsi_pixels *pixels)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    if (pixels->segment)
        x11_ignore_errors(connection, xcb_shm_detach_checked(connection, pixels->segment));
    if (pixels->pixmap)
        x11_ignore_errors(connection, xcb_free_pixmap_checked(connection, pixels->pixmap));
}

/* The request has no pitch, so padding goes as pixels that are clipped. One that is too long would close the
 * connection, and the protocol promises room for only 4,090 pixels, so even a row may have to go in parts. */
static void put_rows(const struct wsi_window *window, const struct wsi_pixels *pixels)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    const uint32_t header = sizeof(xcb_put_image_request_t) / WSI_PIXEL_SIZE + 1; /* with a big request's length */
    const uint32_t limit = xcb_get_maximum_request_length(connection);            /* in words, as are pixels */
    if (limit <= header)
        return; /* the connection is broken */
    const uint32_t width = pixels->pitch / WSI_PIXEL_SIZE, height = pixels->extent.height;
    const VkExtent2D step = {MIN(limit - header, width), CLAMP((limit - header) / width, 1, height)};
    const xcb_rectangle_t picture = {0, 0, pixels->extent.width, height};
    x11_ignore_errors(connection, xcb_set_clip_rectangles_checked(connection, XCB_CLIP_ORDERING_UNSORTED,
                                                                  window->x11.context, 0, 0, 1, &picture));
    for (uint32_t y = 0; y < height; y += step.height) {
        for (uint32_t x = 0; x < width; x += step.width) {
            const uint32_t columns = MIN(step.width, width - x), rows = MIN(step.height, height - y);
            const uint8_t *first = (const uint8_t *)pixels->data + ((size_t)y * width + x) * WSI_PIXEL_SIZE;
            x11_ignore_errors(connection,
                              xcb_put_image_checked(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, x11_window(window->surface),
                                                    window->x11.context, columns, rows, x, y, 0, window->x11.depth,
                                                    columns * rows * WSI_PIXEL_SIZE, first));
        }
    }
}

static VkResult put_pages(struct wsi_window *window, const struct wsi_pixels *pixels)
{
    VK_TRY(x11_wait_for_refresh(window));
    xcb_connection_t *connection = x11_connection(window->surface);
    VkExtent2D size = pixels->extent;
    if (pixels->segment)
        x11_ignore_errors(connection, xcb_shm_put_image_checked(
                                          connection, x11_window(window->surface), window->x11.context,
                                          pixels->pitch / WSI_PIXEL_SIZE, size.height, 0, 0, size.width, size.height, 0,
                                          0, window->x11.depth, XCB_IMAGE_FORMAT_Z_PIXMAP, false, pixels->segment, 0));
    else
        put_rows(window, pixels);
    return VK_SUCCESS;
}

static VkResult x11_show(struct wsi_window *window, struct wsi_pixels *pixels)
{
    VK_TRY(pixels->pixmap ? x11_present_pixmap(window, pixels) : put_pages(window, pixels));

    /* The server answers in order, so this reply also says that it has read the pages. */
    VkExtent2D now;
    VkResult result = x11_get_extent(window->surface, &now);
    if (result == VK_SUCCESS && (now.width != pixels->extent.width || now.height != pixels->extent.height))
        return VK_SUBOPTIMAL_KHR;
    return result;
}

const struct wsi_platform scoria_platform = {
    .version = SCORIA_VERSION,
    .supports_visual = x11_supports_visual,
    .supports = x11_supports,
    .describe = x11_describe,
    .is_same_window = x11_is_same_window,
    .open = x11_open,
    .close = x11_close,
    .share = x11_share,
    .share_dma_buf = x11_share_dma_buf,
    .unshare = x11_unshare,
    .show = x11_show,
    .wait = x11_wait,
};
