/* What the two Wayland files share. */
#pragma once

#include <wayland-client.h>

#include "vulkan/wsi/wsi.h"

/* Returns once the compositor has answered all requests so far, and false if the connection is broken. */
bool wayland_round_trip(struct wsi_window *window);
/* Makes the buffer that of the pixels. */
void wayland_adopt_buffer(struct wsi_pixels *pixels, struct wl_buffer *buffer);

/* wayland_dma_buf.c */

/* Binds the global if it is linux-dmabuf. */
void wayland_offer_dma_buf(struct wsi_window *window, struct wl_registry *registry, uint32_t name,
                           const char *interface, uint32_t version);
/* After the globals: finds out whether the compositor takes our dma-bufs, and on which device. */
void wayland_dma_buf_open(struct wsi_window *window);
void wayland_dma_buf_close(struct wsi_window *window);
VkResult wayland_share_dma_buf(struct wsi_window *window, struct wsi_pixels *pixels, int file);
