/* X11's Present extension, which knows when the display refreshes, and DRI3, which makes pixmaps of dma-bufs. */
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xcb/dri3.h>
#include <xcb/present.h>

#include "util/clock.h"
#include "vulkan/wsi/x11.h"

/* Another thread may take our event off the socket, so no sleep is long. A closed window sends no event at all. */
enum { SLEEP_MILLISECONDS = 2, WINDOW_CHECK_INTERVAL = 100000000 };

enum { DRI3_MINOR_WITH_MODIFIERS = 2 };

/* All swapchains of a window get each other's events. */
static atomic_uint last_serial;

static bool query_present(xcb_connection_t *connection)
{
    if (!x11_has_extension(connection, &xcb_present_id))
        return false;
    xcb_generic_error_t *error = NULL;
    xcb_present_query_version_reply_t *reply =
        xcb_present_query_version_reply(connection, xcb_present_query_version(connection, 1, 0), &error);
    const bool answers = reply != NULL;
    free(error);
    free(reply);
    return answers;
}

static bool query_dri3(struct wsi_window *window)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    if (!x11_carries_files(connection) || !x11_has_extension(connection, &xcb_dri3_id))
        return false;
    xcb_generic_error_t *error = NULL;
    xcb_dri3_query_version_reply_t *reply = xcb_dri3_query_version_reply(
        connection, xcb_dri3_query_version(connection, 1, DRI3_MINOR_WITH_MODIFIERS), &error);
    const bool answers = reply != NULL;
    window->x11.has_modifiers = reply && reply->minor_version >= DRI3_MINOR_WITH_MODIFIERS;
    free(error);
    free(reply);
    return answers;
}

static dev_t find_server_device(const struct wsi_window *window)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    xcb_generic_error_t *error = NULL;
    xcb_dri3_open_reply_t *reply =
        xcb_dri3_open_reply(connection, xcb_dri3_open(connection, x11_window(window->surface), XCB_NONE), &error);
    struct stat status = {0};
    for (int i = 0; reply && i < reply->nfd; i++) {
        const int file = xcb_dri3_open_reply_fds(connection, reply)[i];
        fstat(file, &status);
        close(file);
    }
    free(error);
    free(reply);
    return status.st_rdev;
}

static bool select_events(const struct wsi_window *window, uint32_t mask)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    return x11_succeeds(connection, xcb_present_select_input_checked(connection, window->x11.selection,
                                                                     x11_window(window->surface), mask));
}

VkResult x11_present_open(struct wsi_window *window)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    const bool has_present = query_present(connection);
    window->uses_dma_bufs = window->uses_dma_bufs && has_present && query_dri3(window);
    if (window->uses_dma_bufs)
        window->server_device = find_server_device(window);
    else if (!has_present || window->mode != VK_PRESENT_MODE_FIFO_KHR)
        return VK_SUCCESS;

    window->x11.selection = xcb_generate_id(connection);
    window->x11.events = xcb_register_for_special_xge(connection, &xcb_present_id, window->x11.selection, NULL);
    if (!window->x11.events)
        return xcb_connection_has_error(connection) ? VK_ERROR_SURFACE_LOST_KHR : VK_ERROR_OUT_OF_HOST_MEMORY;
    return select_events(window, XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY | XCB_PRESENT_EVENT_MASK_IDLE_NOTIFY)
               ? VK_SUCCESS
               : VK_ERROR_SURFACE_LOST_KHR;
}

static void handle_event(struct wsi_window *window, const xcb_present_generic_event_t *event)
{
    const xcb_present_complete_notify_event_t *complete = (const void *)event;
    if (event->evtype == XCB_PRESENT_COMPLETE_NOTIFY && complete->serial == window->x11.pending) {
        window->x11.pending = 0;
        window->x11.refresh_count = complete->msc;
    }
    for (uint32_t i = 0; event->evtype == XCB_PRESENT_IDLE_NOTIFY && i < window->x11.pixmap_count; i++) {
        if (window->x11.pixmaps[i]->pixmap == ((const xcb_present_idle_notify_event_t *)event)->pixmap)
            window->x11.pixmaps[i]->held = false;
    }
}

static bool handle_events(struct wsi_window *window)
{
    bool has_any = false;
    for (void *event; (event = xcb_poll_for_special_event(x11_connection(window->surface), window->x11.events));) {
        handle_event(window, event);
        free(event);
        has_any = true;
    }
    return has_any;
}

VkResult x11_wait(struct wsi_window *window, uint64_t deadline)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    xcb_flush(connection);
    if (handle_events(window)) {
        window->x11.next_check = clock_deadline(WINDOW_CHECK_INTERVAL);
        return VK_SUCCESS;
    }
    if (clock_now() >= deadline)
        return VK_TIMEOUT;
    if (clock_now() >= window->x11.next_check || xcb_connection_has_error(connection)) {
        window->x11.next_check = clock_deadline(WINDOW_CHECK_INTERVAL);
        return x11_get_extent(window->surface, &(VkExtent2D){0});
    }
    poll(&(struct pollfd){xcb_get_file_descriptor(connection), POLLIN}, 1, SLEEP_MILLISECONDS);
    return VK_SUCCESS;
}

static VkResult wait_for_completion(struct wsi_window *window)
{
    while (window->x11.pending)
        VK_TRY(x11_wait(window, INT64_MAX));
    return VK_SUCCESS;
}

/* Once the server has answered, it sends no more events, which would go to the application. */
void x11_present_close(struct wsi_window *window)
{
    if (!window->x11.events)
        return;
    window->x11.pixmap_count = 0;
    wait_for_completion(window);
    select_events(window, XCB_PRESENT_EVENT_MASK_NO_EVENT);
    xcb_unregister_for_special_event(x11_connection(window->surface), window->x11.events);
}

static uint32_t take_serial(struct wsi_window *window)
{
    do
        window->x11.pending = ++last_serial;
    while (!window->x11.pending);
    return window->x11.pending;
}

VkResult x11_wait_for_refresh(struct wsi_window *window)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    if (!window->x11.events || window->mode != VK_PRESENT_MODE_FIFO_KHR)
        return VK_SUCCESS;
    xcb_void_cookie_t request = xcb_present_notify_msc_checked(
        connection, x11_window(window->surface), take_serial(window), window->x11.refresh_count + 1, 0, 0);
    if (!x11_succeeds(connection, request))
        window->x11.pending = 0; /* no event will come */
    return wait_for_completion(window);
}

/* The server replaces a pixmap that waits for the same refresh, which is all that mailbox mode needs. */
VkResult x11_present_pixmap(struct wsi_window *window, struct wsi_pixels *pixels)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    const bool is_fifo = window->mode == VK_PRESENT_MODE_FIFO_KHR;
    if (is_fifo)
        VK_TRY(wait_for_completion(window));
    const uint32_t options =
        window->mode == VK_PRESENT_MODE_IMMEDIATE_KHR ? XCB_PRESENT_OPTION_ASYNC : XCB_PRESENT_OPTION_NONE;
    xcb_void_cookie_t request = xcb_present_pixmap_checked(
        connection, x11_window(window->surface), pixels->pixmap, take_serial(window), XCB_NONE, XCB_NONE, 0, 0,
        XCB_NONE, XCB_NONE, XCB_NONE, options, is_fifo ? window->x11.refresh_count + 1 : 0, 0, 0, 0, NULL);
    pixels->held = x11_succeeds(connection, request);
    if (!pixels->held)
        window->x11.pending = 0;
    return pixels->held ? VK_SUCCESS : VK_ERROR_SURFACE_LOST_KHR;
}

/* Before modifiers, a server took the layout from the kernel, to which ours is linear too. */
VkResult x11_share_dma_buf(struct wsi_window *window, struct wsi_pixels *pixels, int file)
{
    xcb_connection_t *connection = x11_connection(window->surface);
    if (!window->x11.has_modifiers && pixels->pitch > UINT16_MAX) {
        close(file);
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    }
    const xcb_pixmap_t pixmap = xcb_generate_id(connection);
    const xcb_window_t target = x11_window(window->surface);
    const VkExtent2D size = pixels->extent;
    const uint8_t depth = window->x11.depth, bits = 8 * WSI_PIXEL_SIZE;
    xcb_void_cookie_t request =
        window->x11.has_modifiers
            ? xcb_dri3_pixmap_from_buffers_checked(connection, pixmap, target, 1, size.width, size.height,
                                                   pixels->pitch, 0, 0, 0, 0, 0, 0, 0, depth, bits,
                                                   DRM_FORMAT_MOD_LINEAR, &file)
            : xcb_dri3_pixmap_from_buffer_checked(connection, pixmap, target, pixels->size, size.width, size.height,
                                                  pixels->pitch, depth, bits, file);
    if (!x11_succeeds(connection, request))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    pixels->pixmap = pixmap;
    window->x11.pixmaps[window->x11.pixmap_count++] = pixels;
    return VK_SUCCESS;
}
