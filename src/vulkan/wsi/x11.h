/* What the two X11 files share.
 *
 * An error must never reach the application's event queue: Xlib's default handler exits. So each request is checked,
 * and its error is either taken or discarded.
 */
#pragma once

#include <xcb/xcb.h>

#include "vulkan/wsi/wsi.h"

xcb_connection_t *x11_connection(const VkIcdSurfaceBase *surface);
xcb_window_t x11_window(const VkIcdSurfaceBase *surface);
void x11_ignore_errors(xcb_connection_t *connection, xcb_void_cookie_t request);
bool x11_succeeds(xcb_connection_t *connection, xcb_void_cookie_t request);
/* A request of an extension that the server lacks closes the connection. */
bool x11_has_extension(xcb_connection_t *connection, xcb_extension_t *extension);
/* Only a local socket does. */
bool x11_carries_files(xcb_connection_t *connection);
VkResult x11_get_extent(const VkIcdSurfaceBase *surface, VkExtent2D *extent);

/* x11_present.c. On a server without Present, the window takes no dma-bufs and nothing waits. */
VkResult x11_present_open(struct wsi_window *window);
void x11_present_close(struct wsi_window *window);
VkResult x11_share_dma_buf(struct wsi_window *window, struct wsi_pixels *pixels, int file);
VkResult x11_present_pixmap(struct wsi_window *window, struct wsi_pixels *pixels);
/* In FIFO mode, returns once the display has been refreshed since the last call. */
VkResult x11_wait_for_refresh(struct wsi_window *window);
VkResult x11_wait(struct wsi_window *window, uint64_t deadline);
