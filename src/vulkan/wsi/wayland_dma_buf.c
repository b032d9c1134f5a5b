/* Wayland's linux-dmabuf protocol. Version 3 lists its formats in events; version 4 has a table of them, and also names
 * the compositor's device. */
#include <sys/mman.h>
#include <unistd.h>

#include "vulkan/wsi/linux-dmabuf-client.h"
#include "vulkan/wsi/wayland.h"

struct table_entry {
    uint32_t format, padding;
    uint64_t modifier;
};

struct feedback {
    struct wsi_window *window;
    struct table_entry *table;
    size_t table_size;
};

static uint32_t format_of(bool has_alpha)
{
    return has_alpha ? DRM_FORMAT_ARGB8888 : DRM_FORMAT_XRGB8888;
}

static void note_format(struct wsi_window *window, uint32_t format, uint64_t modifier)
{
    const bool has_alpha = format == format_of(true);
    window->wayland.takes_linear[has_alpha] |= format == format_of(has_alpha) && modifier == DRM_FORMAT_MOD_LINEAR;
}

static void on_format(UNUSED void *data, UNUSED struct zwp_linux_dmabuf_v1 *global, UNUSED uint32_t format)
{
}

static void on_modifier(void *data, UNUSED struct zwp_linux_dmabuf_v1 *global, uint32_t format, uint32_t high,
                        uint32_t low)
{
    note_format(data, format, (uint64_t)high << 32 | low);
}

void wayland_offer_dma_buf(struct wsi_window *window, struct wl_registry *registry, uint32_t name,
                           const char *interface, uint32_t version)
{
    static const struct zwp_linux_dmabuf_v1_listener listener = {on_format, on_modifier};
    if (!window->uses_dma_bufs || window->wayland.dma_bufs || version < ZWP_LINUX_DMABUF_V1_MODIFIER_SINCE_VERSION ||
        strcmp(interface, zwp_linux_dmabuf_v1_interface.name) != 0)
        return;
    window->wayland.dma_bufs = wl_registry_bind(registry, name, &zwp_linux_dmabuf_v1_interface,
                                                MIN(version, ZWP_LINUX_DMABUF_V1_GET_DEFAULT_FEEDBACK_SINCE_VERSION));
    if (window->wayland.dma_bufs)
        zwp_linux_dmabuf_v1_add_listener(window->wayland.dma_bufs, &listener, window);
}

static void drop_table(struct feedback *feedback)
{
    if (feedback->table_size)
        munmap(feedback->table, feedback->table_size);
    feedback->table_size = 0;
}

static void on_table(void *data, UNUSED struct zwp_linux_dmabuf_feedback_v1 *source, int32_t file, uint32_t size)
{
    struct feedback *feedback = data;
    drop_table(feedback);
    feedback->table = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    feedback->table_size = feedback->table == MAP_FAILED ? 0 : size;
    close(file);
}

static void on_main_device(void *data, UNUSED struct zwp_linux_dmabuf_feedback_v1 *source, struct wl_array *device)
{
    if (device->size == sizeof(dev_t))
        memcpy(&((struct feedback *)data)->window->server_device, device->data, sizeof(dev_t));
}

static void on_formats(void *data, UNUSED struct zwp_linux_dmabuf_feedback_v1 *source, struct wl_array *indices)
{
    const struct feedback *feedback = data;
    for (size_t i = 0; i < indices->size / sizeof(uint16_t); i++) {
        const size_t index = ((const uint16_t *)indices->data)[i];
        if (index < feedback->table_size / sizeof *feedback->table)
            note_format(feedback->window, feedback->table[index].format, feedback->table[index].modifier);
    }
}

static void on_end(UNUSED void *data, UNUSED struct zwp_linux_dmabuf_feedback_v1 *source)
{
}

static void on_target_device(UNUSED void *data, UNUSED struct zwp_linux_dmabuf_feedback_v1 *source,
                             UNUSED struct wl_array *device)
{
}

static void on_flags(UNUSED void *data, UNUSED struct zwp_linux_dmabuf_feedback_v1 *source, UNUSED uint32_t flags)
{
}

static VkResult read_feedback(struct wsi_window *window)
{
    static const struct zwp_linux_dmabuf_feedback_v1_listener listener = {
        on_end, on_table, on_main_device, on_end, on_target_device, on_formats, on_flags};
    struct feedback feedback = {window};
    struct zwp_linux_dmabuf_feedback_v1 *source = zwp_linux_dmabuf_v1_get_default_feedback(window->wayland.dma_bufs);
    if (!source)
        return wayland_failure(window);
    zwp_linux_dmabuf_feedback_v1_add_listener(source, &listener, &feedback);
    const VkResult result = wayland_round_trip(window);
    zwp_linux_dmabuf_feedback_v1_destroy(source);
    drop_table(&feedback);
    return result;
}

VkResult wayland_dma_buf_open(struct wsi_window *window)
{
    struct zwp_linux_dmabuf_v1 *global = window->wayland.dma_bufs;
    if (global && zwp_linux_dmabuf_v1_get_version(global) >= ZWP_LINUX_DMABUF_V1_GET_DEFAULT_FEEDBACK_SINCE_VERSION)
        VK_TRY(read_feedback(window));
    else if (global)
        VK_TRY(wayland_round_trip(window));
    window->uses_dma_bufs = window->wayland.takes_linear[window->has_alpha];
    return VK_SUCCESS;
}

void wayland_dma_buf_take_over(struct wsi_window *window, struct wsi_window *retired)
{
    SWAP(window->wayland.dma_bufs, retired->wayland.dma_bufs);
    if (window->wayland.dma_bufs) {
        wl_proxy_set_queue((struct wl_proxy *)window->wayland.dma_bufs, window->wayland.queue);
        zwp_linux_dmabuf_v1_set_user_data(window->wayland.dma_bufs, window);
    }
    memcpy(window->wayland.takes_linear, retired->wayland.takes_linear, sizeof window->wayland.takes_linear);
    window->server_device = retired->server_device;
    window->uses_dma_bufs = window->wayland.takes_linear[window->has_alpha];
}

void wayland_dma_buf_close(struct wsi_window *window)
{
    if (window->wayland.dma_bufs)
        zwp_linux_dmabuf_v1_destroy(window->wayland.dma_bufs);
}

struct answer {
    bool has_come;
    struct wl_buffer *buffer;
};

static void on_created(void *data, UNUSED struct zwp_linux_buffer_params_v1 *request, struct wl_buffer *buffer)
{
    *(struct answer *)data = (struct answer){true, buffer};
}

static void on_failed(void *data, UNUSED struct zwp_linux_buffer_params_v1 *request)
{
    ((struct answer *)data)->has_come = true;
}

/* A refusal of create_immed could end the connection, so this waits for the answer to create, which may take longer
 * than a round trip. */
VkResult wayland_share_dma_buf(struct wsi_window *window, struct wsi_pixels *pixels, int file)
{
    static const struct zwp_linux_buffer_params_v1_listener listener = {on_created, on_failed};
    struct zwp_linux_buffer_params_v1 *request = zwp_linux_dmabuf_v1_create_params(window->wayland.dma_bufs);
    if (request)
        zwp_linux_buffer_params_v1_add(request, file, 0, 0, pixels->pitch, DRM_FORMAT_MOD_LINEAR >> 32,
                                       (uint32_t)DRM_FORMAT_MOD_LINEAR);
    close(file);
    if (!request)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct answer answer = {0};
    zwp_linux_buffer_params_v1_add_listener(request, &listener, &answer);
    zwp_linux_buffer_params_v1_create(request, (int32_t)pixels->extent.width, (int32_t)pixels->extent.height,
                                      format_of(window->has_alpha), 0);
    VkResult result = VK_SUCCESS;
    while (result == VK_SUCCESS && !answer.has_come)
        result = wayland_wait(window, INT64_MAX);
    zwp_linux_buffer_params_v1_destroy(request);
    if (answer.buffer)
        wayland_adopt_buffer(pixels, answer.buffer);
    return result != VK_SUCCESS || answer.buffer ? result : VK_ERROR_FORMAT_NOT_SUPPORTED;
}
