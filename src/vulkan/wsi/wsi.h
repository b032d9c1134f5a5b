/* What surfaces and swapchains need from a window system. */
#pragma once

#include <drm_fourcc.h>
#include <sys/types.h>
#include <vulkan/vk_icd.h>

#include "vulkan/layer.h"

enum { WSI_MAX_IMAGES = 16, WSI_PIXEL_SIZE = 4 };

/* One frame as rows of B8G8R8A8: in a dma-buf, or in pages that a display server can map. */
struct wsi_pixels {
    VkExtent2D extent;
    uint32_t pitch;
    void *data; /* NULL for a dma-buf */
    size_t size;
    uint32_t segment;         /* X11: 0 if the server has not mapped the pages */
    uint32_t pixmap;          /* X11: of the dma-buf */
    struct wl_buffer *buffer; /* Wayland */
    bool held;                /* the server may still read them */
};

/* A swapchain's hold on its window. */
struct wsi_window {
    const VkIcdSurfaceBase *surface;
    VkPresentModeKHR mode;
    bool has_alpha;
    bool uses_dma_bufs;  /* open() clears it if the server takes none */
    dev_t server_device; /* the DRM node with which the server draws, or 0 */
    union {
        struct {
            uint32_t context, depth;
            bool has_modifiers;
            uint32_t selection; /* of Present's events */
            struct xcb_special_event *events;
            uint32_t pending;       /* the serial of the last request, until it is complete */
            uint64_t refresh_count; /* at the last completion */
            uint64_t next_check;    /* when a wait asks whether the window still exists */
            struct wsi_pixels *pixmaps[WSI_MAX_IMAGES];
            uint32_t pixmap_count;
        } x11;
        struct {
            struct wl_event_queue *queue;
            struct wl_surface *surface; /* the application's, wrapped for `queue` */
            struct wl_shm *shm;
            struct zwp_linux_dmabuf_v1 *dma_bufs;
            bool takes_linear[2];      /* by `has_alpha` */
            struct wl_callback *frame; /* until the compositor wants another frame */
        } wayland;
    };
};

struct wsi_description {
    VkExtent2D extent; /* all ones if the swapchain decides the size */
    VkCompositeAlphaFlagsKHR composite_alpha;
};

/* What a module exports. It can call nothing in the driver. */
struct wsi_platform {
    const char *version; /* the driver may have been replaced while the program ran */
    /* Vulkan promises that a Wayland surface is committed during vkQueuePresentKHR, so no thread may do it later. */
    bool shows_at_once;
    /* Without these two, every surface is supported. */
    bool (*supports_visual)(const VkIcdSurfaceBase *surface, uint32_t visual);
    VkResult (*supports)(const VkIcdSurfaceBase *surface, VkBool32 *supported);
    /* Changes what differs from a headless surface. */
    VkResult (*describe)(const VkIcdSurfaceBase *surface, struct wsi_description *description);
    bool (*is_same_window)(const VkIcdSurfaceBase *first, const VkIcdSurfaceBase *second);

    /* `retired` is NULL, or an earlier hold on the same window, which shares no more pixels. */
    VkResult (*open)(struct wsi_window *window, struct wsi_window *retired);
    void (*close)(struct wsi_window *window);
    /* Offers the server the file behind the pixels, and closes it. */
    VkResult (*share)(struct wsi_window *window, struct wsi_pixels *pixels, int file);
    /* Likewise. Gives VK_ERROR_FORMAT_NOT_SUPPORTED if the server declines. */
    VkResult (*share_dma_buf)(struct wsi_window *window, struct wsi_pixels *pixels, int file);
    void (*unshare)(struct wsi_window *window, struct wsi_pixels *pixels);
    /* Gives VK_SUBOPTIMAL_KHR if the window has another size. */
    VkResult (*show)(struct wsi_window *window, struct wsi_pixels *pixels);
    /* While the server holds pixels: handles its events, or waits a while for some. VK_TIMEOUT after the deadline. */
    VkResult (*wait)(struct wsi_window *window, uint64_t deadline);
};

EXPORT extern const struct wsi_platform scoria_platform;

static inline const VkIcdSurfaceBase *wsi_surface_from_handle(VkSurfaceKHR surface)
{
    return (const VkIcdSurfaceBase *)surface;
}

/* Gives NULL for a headless surface, which shows nothing. Returns false if the driver cannot serve the surface. */
bool wsi_find_platform(struct vk_instance *instance, const VkIcdSurfaceBase *surface,
                       const struct wsi_platform **platform);
