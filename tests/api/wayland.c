/* Presents to a small compositor that runs in a thread of this program and checks each frame. */
#include <drm_fourcc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <wayland-client.h>
#include <wayland-server.h>

#include "dma_buf_reader.h"
#include "linux-dmabuf-server.h"
#include "stand_in.h"

#include <vulkan/vulkan_wayland.h>

/* What the compositor has of linux-dmabuf: nothing if the version is 0. */
struct dma_buf_support {
    int version;
    uint64_t modifier;
    bool refuses_buffers, answers_late;
};

struct dma_buf {
    int file;
    uint32_t pitch;
};

/* Like a compositor that draws in software, it holds each buffer until the next one comes. */
static struct {
    struct wl_display *display;
    struct wl_listener client_gone;
    pthread_t thread;
    struct wl_resource *attached, *shown, *frame;
    uint32_t commits, frame_events, faults, last_commit, dma_buf_commits;
    uint32_t objects; /* the client's, at its last commit */
    struct dma_buf_support dma_bufs;
    struct dma_buf plane; /* of the buffer that is being made */
    struct wl_resource *request;
    struct wl_event_source *answer_timer;
} server;

static struct {
    struct wl_display *display;
    struct wl_registry *registry;
    struct wl_compositor *compositor;
    struct wl_surface *surface;
} client;

static int wrappers_until_failure = -1;

EXPORT void *wl_proxy_create_wrapper(void *proxy)
{
    return wrappers_until_failure-- == 0 ? NULL : NEXT(wl_proxy_create_wrapper)(proxy);
}

static bool read_buffer(struct wl_resource *resource, uint32_t *pixels)
{
    struct wl_shm_buffer *buffer = wl_shm_buffer_get(resource);
    if (!buffer) {
        const struct dma_buf *plane = wl_resource_get_user_data(resource);
        return read_dma_buf(plane->file, plane->pitch, (VkExtent2D){WIDTH, HEIGHT}, pixels);
    }
    if (wl_shm_buffer_get_width(buffer) != WIDTH || wl_shm_buffer_get_height(buffer) != HEIGHT ||
        wl_shm_buffer_get_format(buffer) != WL_SHM_FORMAT_XRGB8888)
        return false;
    const char *row = wl_shm_buffer_get_data(buffer);
    for (size_t y = 0; y < HEIGHT; y++, row += wl_shm_buffer_get_stride(buffer))
        memcpy(pixels + y * WIDTH, row, WIDTH * sizeof *pixels);
    return true;
}

static bool holds_frame(struct wl_resource *resource, uint32_t frame)
{
    uint32_t pixels[WIDTH * HEIGHT];
    bool right = read_buffer(resource, pixels);
    for (uint32_t i = 0; right && i < WIDTH * HEIGHT; i++)
        right = pixels[i] == pixel_of(frame, i);
    return right;
}

static void on_destroy(UNUSED struct wl_client *owner, struct wl_resource *resource)
{
    wl_resource_destroy(resource);
}

static void free_dma_buf(struct wl_resource *buffer)
{
    struct dma_buf *plane = wl_resource_get_user_data(buffer);
    close(plane->file);
    free(plane);
}

static void on_add_plane(UNUSED struct wl_client *owner, UNUSED struct wl_resource *request, int32_t file,
                         uint32_t plane, uint32_t offset, uint32_t pitch, uint32_t high, uint32_t low)
{
    server.faults += plane || offset || ((uint64_t)high << 32 | low) != server.dma_bufs.modifier;
    server.plane = (struct dma_buf){file, pitch};
}

static int answer_request(UNUSED void *data)
{
    struct wl_resource *request = server.request;
    static const struct wl_buffer_interface implementation = {on_destroy};
    struct dma_buf *plane = server.dma_bufs.refuses_buffers ? NULL : malloc(sizeof *plane);
    if (!plane) {
        close(server.plane.file);
        zwp_linux_buffer_params_v1_send_failed(request);
        return 0;
    }
    *plane = server.plane;
    struct wl_resource *buffer = wl_resource_create(wl_resource_get_client(request), &wl_buffer_interface, 1, 0);
    wl_resource_set_implementation(buffer, &implementation, plane, free_dma_buf);
    zwp_linux_buffer_params_v1_send_created(request, buffer);
    return 0;
}

static void on_create_dma_buf(UNUSED struct wl_client *owner, struct wl_resource *request, int32_t width,
                              int32_t height, uint32_t format, uint32_t flags)
{
    enum { DELAY_MILLISECONDS = 20 };
    server.faults += width != WIDTH || height != HEIGHT || format != DRM_FORMAT_XRGB8888 || flags;
    server.request = request;
    if (server.dma_bufs.answers_late)
        wl_event_source_timer_update(server.answer_timer, DELAY_MILLISECONDS);
    else
        answer_request(NULL);
}

static void on_create_request(struct wl_client *owner, UNUSED struct wl_resource *global, uint32_t id)
{
    static const struct zwp_linux_buffer_params_v1_interface implementation = {on_destroy, on_add_plane,
                                                                               on_create_dma_buf};
    wl_resource_set_implementation(wl_resource_create(owner, &zwp_linux_buffer_params_v1_interface, 1, id),
                                   &implementation, NULL, NULL);
}

/* The table's first entry is linear, but no tranche names it. The last index lies outside. */
static void on_get_feedback(struct wl_client *owner, UNUSED struct wl_resource *global, uint32_t id)
{
    static const struct zwp_linux_dmabuf_feedback_v1_interface implementation = {on_destroy};
    struct wl_resource *feedback = wl_resource_create(owner, &zwp_linux_dmabuf_feedback_v1_interface, 1, id);
    wl_resource_set_implementation(feedback, &implementation, NULL, NULL);
    const uint64_t table[] = {DRM_FORMAT_XRGB8888, DRM_FORMAT_MOD_LINEAR, DRM_FORMAT_XRGB8888,
                              server.dma_bufs.modifier};
    const int file = memfd_create("formats", MFD_CLOEXEC);
    server.faults += write(file, table, sizeof table) != sizeof table;
    zwp_linux_dmabuf_feedback_v1_send_format_table(feedback, file, sizeof table);
    close(file);
    struct wl_array device = {sizeof(dev_t), .data = &(dev_t){SIMULATED_NODE}};
    zwp_linux_dmabuf_feedback_v1_send_main_device(feedback, &device);
    zwp_linux_dmabuf_feedback_v1_send_tranche_target_device(feedback, &device);
    zwp_linux_dmabuf_feedback_v1_send_tranche_flags(feedback, 0);
    zwp_linux_dmabuf_feedback_v1_send_tranche_formats(
        feedback, &(struct wl_array){2 * sizeof(uint16_t), .data = (uint16_t[]){1, UINT16_MAX}});
    zwp_linux_dmabuf_feedback_v1_send_tranche_done(feedback);
    zwp_linux_dmabuf_feedback_v1_send_done(feedback);
}

static void on_bind_dma_bufs(struct wl_client *owner, UNUSED void *data, uint32_t version, uint32_t id)
{
    static const struct zwp_linux_dmabuf_v1_interface implementation = {on_destroy, on_create_request, on_get_feedback};
    struct wl_resource *global = wl_resource_create(owner, &zwp_linux_dmabuf_v1_interface, (int)version, id);
    wl_resource_set_implementation(global, &implementation, NULL, NULL);
    if (version == ZWP_LINUX_DMABUF_V1_MODIFIER_SINCE_VERSION)
        zwp_linux_dmabuf_v1_send_modifier(global, DRM_FORMAT_XRGB8888, server.dma_bufs.modifier >> 32,
                                          server.dma_bufs.modifier);
}

static void on_attach(UNUSED struct wl_client *owner, UNUSED struct wl_resource *surface, struct wl_resource *buffer,
                      UNUSED int32_t x, UNUSED int32_t y)
{
    server.attached = buffer;
}

static void on_damage(UNUSED struct wl_client *owner, UNUSED struct wl_resource *surface, int32_t x, int32_t y,
                      int32_t width, int32_t height)
{
    server.faults += x > 0 || y > 0 || width < WIDTH || height < HEIGHT;
}

static void on_frame(struct wl_client *owner, UNUSED struct wl_resource *surface, uint32_t id)
{
    server.frame = wl_resource_create(owner, &wl_callback_interface, 1, id);
}

static enum wl_iterator_result count_object(UNUSED struct wl_resource *resource, UNUSED void *data)
{
    server.objects++;
    return WL_ITERATOR_CONTINUE;
}

static void on_commit(struct wl_client *owner, UNUSED struct wl_resource *surface)
{
    server.objects = 0;
    wl_client_for_each_resource(owner, count_object, NULL);
    if (server.shown) {
        server.faults += !holds_frame(server.shown, server.commits);
        wl_buffer_send_release(server.shown);
    }
    server.shown = server.attached;
    server.dma_buf_commits += !wl_shm_buffer_get(server.shown);
    server.faults += !holds_frame(server.shown, ++server.commits);
    if (server.frame) {
        wl_callback_send_done(server.frame, 0);
        wl_resource_destroy(server.frame);
        server.frame = NULL;
        server.frame_events++;
    }
    if (server.commits == server.last_commit)
        wl_client_post_no_memory(owner);
}

static void on_create_surface(struct wl_client *owner, UNUSED struct wl_resource *compositor, uint32_t id)
{
    static const struct wl_surface_interface surface = {
        .attach = on_attach, .damage = on_damage, .frame = on_frame, .commit = on_commit};
    wl_resource_set_implementation(wl_resource_create(owner, &wl_surface_interface, 1, id), &surface, NULL, NULL);
}

static void on_bind(struct wl_client *owner, UNUSED void *data, UNUSED uint32_t version, uint32_t id)
{
    static const struct wl_compositor_interface compositor = {.create_surface = on_create_surface};
    wl_resource_set_implementation(wl_resource_create(owner, &wl_compositor_interface, 1, id), &compositor, NULL, NULL);
}

static void on_client_gone(UNUSED struct wl_listener *listener, UNUSED void *data)
{
    wl_display_terminate(server.display);
}

static void *serve(UNUSED void *data)
{
    wl_display_run(server.display);
    return NULL;
}

static void on_global(UNUSED void *data, struct wl_registry *registry, uint32_t name, const char *interface,
                      UNUSED uint32_t version)
{
    if (strcmp(interface, wl_compositor_interface.name) == 0)
        client.compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
}

/* The compositor drops the connection after `last_commit` frames, unless that is 0. */
static struct screen connect_screen(VkPresentModeKHR mode, uint32_t last_commit, struct dma_buf_support dma_bufs)
{
    int sockets[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
    server = (__typeof__(server)){wl_display_create(), .client_gone.notify = on_client_gone, .last_commit = last_commit,
                                  .dma_bufs = dma_bufs};
    server.answer_timer = wl_event_loop_add_timer(wl_display_get_event_loop(server.display), answer_request, NULL);
    assert_int_equal(wl_display_init_shm(server.display), 0);
    assert_non_null(wl_global_create(server.display, &wl_compositor_interface, 1, NULL, on_bind));
    if (dma_bufs.version)
        assert_non_null(
            wl_global_create(server.display, &zwp_linux_dmabuf_v1_interface, dma_bufs.version, NULL, on_bind_dma_bufs));
    wl_client_add_destroy_listener(wl_client_create(server.display, sockets[0]), &server.client_gone);
    assert_int_equal(pthread_create(&server.thread, NULL, serve, NULL), 0);

    static const struct wl_registry_listener listener = {.global = on_global};
    client.display = wl_display_connect_to_fd(sockets[1]);
    client.registry = wl_display_get_registry(client.display);
    wl_registry_add_listener(client.registry, &listener, NULL);
    assert_true(wl_display_roundtrip(client.display) >= 0);
    client.surface = wl_compositor_create_surface(client.compositor);

    struct screen screen = {0};
    VkWaylandSurfaceCreateInfoKHR info = {VK_TYPE(WAYLAND_SURFACE_CREATE_INFO_KHR), NULL, 0, client.display,
                                          client.surface};
    assert_vk(vkCreateWaylandSurfaceKHR(gpu.instance, &info, NULL, &screen.surface));
    create_swapchain(&screen, mode);
    return screen;
}

static void disconnect_screen(const struct screen *screen)
{
    close_screen(screen);
    wl_display_roundtrip(client.display);
    wl_proxy_destroy((struct wl_proxy *)client.surface);
    wl_compositor_destroy(client.compositor);
    wl_registry_destroy(client.registry);
    wl_display_disconnect(client.display);
    assert_int_equal(pthread_join(server.thread, NULL), 0);
    wl_event_source_remove(server.answer_timer);
    wl_display_destroy(server.display);
    assert_int_equal(server.faults, 0);
}

static void compositor_gets_each_frame_and_keeps_it_intact(UNUSED void **state)
{
    for (VkPresentModeKHR mode = VK_PRESENT_MODE_MAILBOX_KHR; mode <= VK_PRESENT_MODE_FIFO_KHR; mode++) {
        struct screen screen = connect_screen(mode, 0, (struct dma_buf_support){0});
        assert_vk(show_frames(&screen));
        disconnect_screen(&screen);
        assert_int_equal(server.commits, FRAMES);
        assert_int_equal(server.frame_events, mode == VK_PRESENT_MODE_FIFO_KHR ? FRAMES : 0);
    }
}

static void a_gpu_presents_dma_bufs_where_the_compositor_takes_them(UNUSED void **state)
{
    const bool has_dma_bufs = gpu_has_extension(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
    const struct dma_buf_support kinds[] = {{3},
                                            {4},
                                            {3, I915_FORMAT_MOD_X_TILED},
                                            {4, I915_FORMAT_MOD_X_TILED},
                                            {4, .refuses_buffers = true},
                                            {4, .answers_late = true}};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        struct screen screen = connect_screen(VK_PRESENT_MODE_FIFO_KHR, 0, kinds[i]);
        assert_vk(show_frames(&screen));
        disconnect_screen(&screen);
        assert_int_equal(server.commits, FRAMES);
        const bool are_taken = has_dma_bufs && kinds[i].modifier == DRM_FORMAT_MOD_LINEAR && !kinds[i].refuses_buffers;
        assert_int_equal(server.dma_buf_commits, are_taken ? FRAMES : 0);
    }
}

static void broken_connection_loses_the_surface(UNUSED void **state)
{
    struct screen screen = connect_screen(VK_PRESENT_MODE_FIFO_KHR, 2, (struct dma_buf_support){3});
    assert_int_equal(show_frames(&screen), VK_ERROR_SURFACE_LOST_KHR);
    disconnect_screen(&screen);
}

/* A compositor keeps a registry, and a wl_shm, for as long as the connection. */
static void resizing_leaves_nothing_in_the_compositor(UNUSED void **state)
{
    uint32_t objects[3];
    for (unsigned resizes = 0; resizes < ARRAY_SIZE(objects); resizes++) {
        struct screen screen = connect_screen(VK_PRESENT_MODE_FIFO_KHR, 0, (struct dma_buf_support){4});
        for (unsigned i = 0; i < resizes; i++)
            create_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
        assert_vk(show_frames(&screen));
        disconnect_screen(&screen);
        objects[resizes] = server.objects;
        assert_int_equal(objects[resizes], objects[0]);
        assert_int_equal(server.dma_buf_commits,
                         gpu_has_extension(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME) ? FRAMES : 0);
    }
}

static void no_memory_in_libwayland_does_not_lose_the_surface(UNUSED void **state)
{
    struct screen screen = connect_screen(VK_PRESENT_MODE_FIFO_KHR, 0, (struct dma_buf_support){4});
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    int allowed = 0;
    for (; result == VK_ERROR_OUT_OF_HOST_MEMORY; allowed++) {
        vkDestroySwapchainKHR(gpu.device, screen.swapchain, NULL);
        screen.swapchain = VK_NULL_HANDLE;
        wrappers_until_failure = allowed;
        result = try_swapchain(&screen, VK_PRESENT_MODE_FIFO_KHR);
    }
    wrappers_until_failure = -1;
    disconnect_screen(&screen);
    assert_vk(result);
    assert_true(allowed > 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(compositor_gets_each_frame_and_keeps_it_intact),
        GPU_TEST(a_gpu_presents_dma_bufs_where_the_compositor_takes_them),
        GPU_TEST(broken_connection_loses_the_surface),
        GPU_TEST(resizing_leaves_nothing_in_the_compositor),
        GPU_TEST(no_memory_in_libwayland_does_not_lose_the_surface),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
