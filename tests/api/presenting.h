/* Draws numbered frames of noise to a swapchain. */
#pragma once

#include "gpu.h"

enum { WIDTH = 67, HEIGHT = 45, MIN_IMAGES = 3, MAX_IMAGES = 16, FRAMES = 10, COLOR_BITS = 0xffffff };

struct screen {
    uint32_t window; /* on X11 */
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkExtent2D extent;
    VkImage images[MAX_IMAGES];
};

/* Replaces the screen's swapchain, if it has one. */
void create_swapchain(struct screen *screen, VkPresentModeKHR mode);
/* Retires the screen's swapchain, if it has one, but does not destroy it. */
VkResult try_swapchain(struct screen *screen, VkPresentModeKHR mode);
/* Shows frames 1 to FRAMES, and returns the first result that is not a plain success. */
VkResult show_frames(const struct screen *screen);
void close_screen(const struct screen *screen);

static inline uint32_t pixel_of(uint32_t frame, uint32_t index)
{
    return (index + 1) * 2654435761u + frame;
}
