/* Wayland surfaces, with frames in pages going through wl_shm. The driver's objects have an event queue of their own.
 */
#define VK_USE_PLATFORM_WAYLAND_KHR
#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#include "util/clock.h"
#include "vulkan/wsi/wayland.h"

/* A compositor sends no frame events for a hidden window, and the application must go on all the same. */
enum { FRAME_TIMEOUT = 250000000, NANOSECONDS_PER_MILLISECOND = 1000000 };

static struct wl_display *display_of(const struct wsi_window *window)
{
    return ((const VkIcdSurfaceWayland *)window->surface)->display;
}

static struct wl_surface *surface_of(const VkIcdSurfaceBase *surface)
{
    return ((const VkIcdSurfaceWayland *)surface)->surface;
}

VkResult wayland_wait(struct wsi_window *window, uint64_t deadline)
{
    struct wl_display *display = display_of(window);
    struct wl_event_queue *queue = window->wayland.queue;
    VkResult result = VK_SUCCESS;
    if (wl_display_prepare_read_queue(display, queue) == 0) {
        bool blocked = wl_display_flush(display) < 0 && errno == EAGAIN;
        struct pollfd file = {wl_display_get_fd(display), POLLIN | (blocked ? POLLOUT : 0)};
        const uint64_t left = clock_time_left(deadline);
        int ready = poll(&file, 1, (int)MIN(DIV_ROUND_UP(left, NANOSECONDS_PER_MILLISECOND), INT32_MAX));
        if (ready > 0 && file.revents != POLLOUT)
            wl_display_read_events(display);
        else
            wl_display_cancel_read(display);
        if (ready == 0 && clock_now() >= deadline)
            result = VK_TIMEOUT;
    }
    return wl_display_dispatch_queue_pending(display, queue) < 0 ? VK_ERROR_SURFACE_LOST_KHR : result;
}

VkResult wayland_failure(const struct wsi_window *window)
{
    return wl_display_get_error(display_of(window)) ? VK_ERROR_SURFACE_LOST_KHR : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult wayland_round_trip(struct wsi_window *window)
{
    return wl_display_roundtrip_queue(display_of(window), window->wayland.queue) < 0 ? wayland_failure(window)
                                                                                     : VK_SUCCESS;
}

static void *wrap(void *proxy, struct wl_event_queue *queue)
{
    struct wl_proxy *wrapper = wl_proxy_create_wrapper(proxy);
    if (wrapper)
        wl_proxy_set_queue(wrapper, queue);
    return wrapper;
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name, const char *interface, uint32_t version)
{
    struct wsi_window *window = data;
    if (!window->wayland.shm && strcmp(interface, wl_shm_interface.name) == 0)
        window->wayland.shm = wl_registry_bind(registry, name, &wl_shm_interface, 1);
    wayland_offer_dma_buf(window, registry, name, interface, version);
}

static void on_global_removed(UNUSED void *data, UNUSED struct wl_registry *registry, UNUSED uint32_t name)
{
}

static VkResult find_globals(struct wsi_window *window)
{
    static const struct wl_registry_listener listener = {on_global, on_global_removed};
    struct wl_display *display = wrap(display_of(window), window->wayland.queue);
    if (!display)
        return wayland_failure(window);
    struct wl_registry *registry = wl_display_get_registry(display);
    wl_proxy_wrapper_destroy(display);
    if (!registry)
        return wayland_failure(window);
    wl_registry_add_listener(registry, &listener, window);
    const VkResult result = wayland_round_trip(window);
    wl_registry_destroy(registry);
    VK_TRY(result);
    return window->wayland.shm ? wayland_dma_buf_open(window) : wayland_failure(window);
}

/* The compositor keeps a registry and a wl_shm until the client disconnects, so a resize must not ask for new ones. */
static void take_over_globals(struct wsi_window *window, struct wsi_window *retired)
{
    SWAP(window->wayland.shm, retired->wayland.shm);
    wl_proxy_set_queue((struct wl_proxy *)window->wayland.shm, window->wayland.queue);
    wayland_dma_buf_take_over(window, retired);
}

static void forget_frame(struct wsi_window *window)
{
    if (window->wayland.frame)
        wl_callback_destroy(window->wayland.frame);
    window->wayland.frame = NULL;
}

static void wayland_close(struct wsi_window *window)
{
    forget_frame(window);
    wayland_dma_buf_close(window);
    if (window->wayland.shm)
        wl_shm_destroy(window->wayland.shm);
    if (window->wayland.surface)
        wl_proxy_wrapper_destroy(window->wayland.surface);
    wl_event_queue_destroy(window->wayland.queue);
    wl_display_flush(display_of(window));
}

static VkResult wayland_open(struct wsi_window *window, struct wsi_window *retired)
{
    window->wayland.queue = wl_display_create_queue(display_of(window));
    if (!window->wayland.queue)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    window->wayland.surface = wrap(surface_of(window->surface), window->wayland.queue);
    VkResult result = VK_SUCCESS;
    if (!window->wayland.surface || wl_display_get_error(display_of(window)))
        result = wayland_failure(window);
    else if (retired && retired->wayland.shm)
        take_over_globals(window, retired);
    else
        result = find_globals(window);
    if (result != VK_SUCCESS)
        wayland_close(window);
    return result;
}

static void on_release(void *data, UNUSED struct wl_buffer *buffer)
{
    ((struct wsi_pixels *)data)->held = false;
}

void wayland_adopt_buffer(struct wsi_pixels *pixels, struct wl_buffer *buffer)
{
    static const struct wl_buffer_listener listener = {on_release};
    pixels->buffer = buffer;
    wl_buffer_add_listener(buffer, &listener, pixels);
}

static VkResult wayland_share(struct wsi_window *window, struct wsi_pixels *pixels, int file)
{
    struct wl_shm_pool *pool = wl_shm_create_pool(window->wayland.shm, file, (int32_t)pixels->size);
    close(file);
    if (!pool)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    int32_t width = (int32_t)pixels->extent.width, height = (int32_t)pixels->extent.height;
    struct wl_buffer *buffer =
        wl_shm_pool_create_buffer(pool, 0, width, height, (int32_t)pixels->pitch,
                                  window->has_alpha ? WL_SHM_FORMAT_ARGB8888 : WL_SHM_FORMAT_XRGB8888);
    wl_shm_pool_destroy(pool);
    if (!buffer)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    wayland_adopt_buffer(pixels, buffer);
    return VK_SUCCESS;
}

static void wayland_unshare(UNUSED struct wsi_window *window, struct wsi_pixels *pixels)
{
    if (pixels->buffer)
        wl_buffer_destroy(pixels->buffer);
}

static void on_frame(void *data, UNUSED struct wl_callback *callback, UNUSED uint32_t time)
{
    forget_frame(data);
}

static VkResult wayland_show(struct wsi_window *window, struct wsi_pixels *pixels)
{
    static const struct wl_callback_listener listener = {on_frame};
    for (uint64_t deadline = clock_deadline(FRAME_TIMEOUT); window->wayland.frame;) {
        if (wayland_wait(window, deadline) != VK_SUCCESS)
            forget_frame(window);
    }

    struct wl_surface *surface = window->wayland.surface;
    if (window->mode == VK_PRESENT_MODE_FIFO_KHR && (window->wayland.frame = wl_surface_frame(surface)))
        wl_callback_add_listener(window->wayland.frame, &listener, window);
    wl_surface_attach(surface, pixels->buffer, 0, 0);
    wl_surface_damage(surface, 0, 0, INT32_MAX, INT32_MAX);
    wl_surface_commit(surface);
    pixels->held = true;
    wl_display_flush(display_of(window));
    return wl_display_get_error(display_of(window)) ? VK_ERROR_SURFACE_LOST_KHR : VK_SUCCESS;
}

/* Every compositor has wl_shm, with alpha and without. */
static VkResult wayland_describe(UNUSED const VkIcdSurfaceBase *surface, struct wsi_description *description)
{
    description->composite_alpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR;
    return VK_SUCCESS;
}

static bool wayland_is_same_window(const VkIcdSurfaceBase *first, const VkIcdSurfaceBase *second)
{
    return surface_of(first) == surface_of(second);
}

const struct wsi_platform scoria_platform = {
    .version = SCORIA_VERSION,
    .shows_at_once = true,
    .describe = wayland_describe,
    .is_same_window = wayland_is_same_window,
    .open = wayland_open,
    .close = wayland_close,
    .share = wayland_share,
    .share_dma_buf = wayland_share_dma_buf,
    .unshare = wayland_unshare,
    .show = wayland_show,
    .wait = wayland_wait,
};
