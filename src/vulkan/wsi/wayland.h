/* What the two Wayland files share. */
#pragma once

#include <wayland-client.h>

#include "vulkan/wsi/wsi.h"

/* The result for a call to libwayland that has failed. */
VkResult wayland_failure(const struct wsi_window *window);
/* Handles the events that have come, or else waits for some. Gives VK_TIMEOUT only after the deadline. */
VkResult wayland_wait(struct wsi_window *window, uint64_t deadline);
/* Returns once the compositor has handled all requests so far. */
VkResult wayland_round_trip(struct wsi_window *window);
/* Makes the buffer that of the pixels. */
void wayland_adopt_buffer(struct wsi_pixels *pixels, struct wl_buffer *buffer);

/* wayland_dma_buf.c */

/* Binds the global if it is linux-dmabuf. */
void wayland_offer_dma_buf(struct wsi_window *window, struct wl_registry *registry, uint32_t name,
                           const char *interface, uint32_t version);
/* After the globals: finds out whether the compositor takes our dma-bufs, and on which device. */
VkResult wayland_dma_buf_open(struct wsi_window *window);
/* Instead of that: takes the global, and what is known of it, from the window's last swapchain. */
void wayland_dma_buf_take_over(struct wsi_window *window, struct wsi_window *retired);
void wayland_dma_buf_close(struct wsi_window *window);
VkResult wayland_share_dma_buf(struct wsi_window *window, struct wsi_pixels *pixels, int file);
