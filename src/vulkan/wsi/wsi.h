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
            bool takes_linear;
            struct wl_callback *frame; /* until the compositor wants another frame */
        } wayland;
    };
};

struct wsi_platform {
    bool blends; /* with premultiplied alpha, on request */
    /* Vulkan promises that a Wayland surface is committed during vkQueuePresentKHR, so no thread may do it later. */
    bool shows_at_once;
    /* Without these two, every surface is supported and takes the swapchain's size. */
    VkResult (*supports)(const VkIcdSurfaceBase *surface, VkBool32 *supported);
    VkResult (*get_extent)(const VkIcdSurfaceBase *surface, VkExtent2D *extent);

    VkResult (*open)(struct wsi_window *window);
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

extern const struct wsi_platform wsi_wayland, wsi_x11;

static inline const VkIcdSurfaceBase *wsi_surface_from_handle(VkSurfaceKHR surface)
{
    return (const VkIcdSurfaceBase *)surface;
}

/* NULL for a headless surface, which shows nothing. */
static inline const struct wsi_platform *wsi_platform_of(const VkIcdSurfaceBase *surface)
{
    if (surface->platform == VK_ICD_WSI_PLATFORM_HEADLESS)
        return NULL;
    return surface->platform == VK_ICD_WSI_PLATFORM_WAYLAND ? &wsi_wayland : &wsi_x11;
}

/* Surfaces have the loader's layout, so it makes no difference which of us created one. */
VkResult wsi_create_surface(VkInstance instance, const void *surface, size_t size,
                            const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle);
