/* What surfaces and swapchains need from a window system. */
#pragma once

#include <vulkan/vk_icd.h>

#include "vulkan/layer.h"

enum { WSI_MAX_IMAGES = 16, WSI_PIXEL_SIZE = 4 };

/* One frame as rows of B8G8R8A8 without padding, in pages that a display server can map. */
struct wsi_pixels {
    VkExtent2D extent;
    void *data;
    size_t size;
    uint32_t server_id; /* 0 if the server has not mapped them */
};

/* A swapchain's hold on its window. */
struct wsi_window {
    const VkIcdSurfaceBase *surface;
    uint32_t context, depth;
};

struct wsi_platform {
    VkResult (*supports)(const VkIcdSurfaceBase *surface, VkBool32 *supported);
    VkResult (*get_extent)(const VkIcdSurfaceBase *surface, VkExtent2D *extent);
    VkResult (*open)(struct wsi_window *window);
    void (*close)(struct wsi_window *window);
    /* Offers the server the file behind the pixels, and closes it. */
    void (*share)(struct wsi_window *window, struct wsi_pixels *pixels, int file);
    void (*unshare)(struct wsi_window *window, struct wsi_pixels *pixels);
    /* Returns once the pixels may change again, with VK_SUBOPTIMAL_KHR if the window has another size. */
    VkResult (*show)(struct wsi_window *window, const struct wsi_pixels *pixels);
};

extern const struct wsi_platform wsi_x11;

static inline const VkIcdSurfaceBase *wsi_surface_from_handle(VkSurfaceKHR surface)
{
    return (const VkIcdSurfaceBase *)surface;
}

/* NULL for a headless surface, which shows nothing. */
static inline const struct wsi_platform *wsi_platform_of(const VkIcdSurfaceBase *surface)
{
    return surface->platform == VK_ICD_WSI_PLATFORM_HEADLESS ? NULL : &wsi_x11;
}

/* Surfaces have the loader's layout, so it makes no difference which of us created one. */
VkResult wsi_create_surface(VkInstance instance, const void *surface, size_t size,
                            const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle);
