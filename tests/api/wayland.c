/* Presents to a small compositor that runs in a thread of this program and checks each frame. */
#include <pthread.h>
#include <sys/socket.h>
#include <wayland-client.h>
#include <wayland-server.h>

#include "presenting.h"

#include <vulkan/vulkan_wayland.h>

/* Like a compositor that draws in software, it holds each buffer until the next one comes. */
static struct {
    struct wl_display *display;
    struct wl_listener client_gone;
    pthread_t thread;
    struct wl_resource *attached, *shown, *frame;
    uint32_t commits, frame_events, faults, last_commit;
} server;

static struct {
    struct wl_display *display;
    struct wl_registry *registry;
    struct wl_compositor *compositor;
    struct wl_surface *surface;
} client;

static bool holds_frame(struct wl_resource *resource, uint32_t frame)
{
    struct wl_shm_buffer *buffer = wl_shm_buffer_get(resource);
    bool right = wl_shm_buffer_get_width(buffer) == WIDTH && wl_shm_buffer_get_height(buffer) == HEIGHT &&
                 wl_shm_buffer_get_stride(buffer) == WIDTH * sizeof(uint32_t) &&
                 wl_shm_buffer_get_format(buffer) == WL_SHM_FORMAT_XRGB8888;
    for (uint32_t i = 0; right && i < WIDTH * HEIGHT; i++)
        right = ((const uint32_t *)wl_shm_buffer_get_data(buffer))[i] == pixel_of(frame, i);
    return right;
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

static void on_commit(struct wl_client *owner, UNUSED struct wl_resource *surface)
{
    if (server.shown) {
        server.faults += !holds_frame(server.shown, server.commits);
        wl_buffer_send_release(server.shown);
    }
    server.shown = server.attached;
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
static struct screen connect_screen(VkPresentModeKHR mode, uint32_t last_commit)
{
    int sockets[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
    server =
        (__typeof__(server)){wl_display_create(), .client_gone.notify = on_client_gone, .last_commit = last_commit};
    assert_int_equal(wl_display_init_shm(server.display), 0);
    assert_non_null(wl_global_create(server.display, &wl_compositor_interface, 1, NULL, on_bind));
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
    wl_display_destroy(server.display);
    assert_int_equal(server.faults, 0);
}

static void compositor_gets_each_frame_and_keeps_it_intact(UNUSED void **state)
{
    for (VkPresentModeKHR mode = VK_PRESENT_MODE_MAILBOX_KHR; mode <= VK_PRESENT_MODE_FIFO_KHR; mode++) {
        struct screen screen = connect_screen(mode, 0);
        assert_vk(show_frames(&screen));
        disconnect_screen(&screen);
        assert_int_equal(server.commits, FRAMES);
        assert_int_equal(server.frame_events, mode == VK_PRESENT_MODE_FIFO_KHR ? FRAMES : 0);
    }
}

static void broken_connection_loses_the_surface(UNUSED void **state)
{
    struct screen screen = connect_screen(VK_PRESENT_MODE_FIFO_KHR, 2);
    assert_int_equal(show_frames(&screen), VK_ERROR_SURFACE_LOST_KHR);
    disconnect_screen(&screen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(compositor_gets_each_frame_and_keeps_it_intact),
        GPU_TEST(broken_connection_loses_the_surface),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
