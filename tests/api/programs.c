/* Runs vulkaninfo and vkcube, unmodified, on the X server in DISPLAY: programs DRIVER_MANIFEST PEER_MANIFEST */
#include <stdio.h>
#include <stdlib.h>
#include <xcb/xcb.h>

#include "gpu.h"

enum { SIDE = 200, BYTES = SIDE * SIDE * 4, COLOR_BITS = 0xffffff, TOLERANCE = 4 };

static const char *ours, *peer;

/* Returns what the command printed, after checking that it succeeded. The caller frees it. */
static char *run_on(const char *manifest, const char *command)
{
    assert_int_equal(setenv("VK_DRIVER_FILES", manifest, true), 0);
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    char *output = NULL;
    assert_true(getdelim(&output, &(size_t){0}, '\0', pipe) > 0);
    assert_int_equal(pclose(pipe), 0);
    return output;
}

static void vulkaninfo_runs_clean(UNUSED void **state)
{
    char *output = run_on(ours, "vulkaninfo 2>&1");
    assert_non_null(strstr(output, "Scoria CPU"));
    assert_non_null(strstr(output, "FORMAT_B8G8R8A8_SRGB"));
    assert_null(strstr(output, "ERROR"));
    assert_null(strstr(output, "WARNING"));
    free(output);
}

/* The server never repaints a window that has no background, so vkcube's last frame stays behind on it. */
static xcb_get_image_reply_t *last_frame_of_vkcube(xcb_connection_t *connection, const char *manifest)
{
    xcb_window_t root = xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root;
    xcb_window_t backdrop = xcb_generate_id(connection);
    xcb_clear_area(connection, false, root, 0, 0, 0, 0);
    xcb_create_window(connection, XCB_COPY_FROM_PARENT, backdrop, root, 0, 0, SIDE, SIDE, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, NULL);
    assert_null(xcb_request_check(connection, xcb_map_window_checked(connection, backdrop)));
    char *output = run_on(manifest, "vkcube --validate --c 12 --width 200 --height 200 2>&1");
    assert_null(strstr(output, "Validation Error"));
    free(output);
    xcb_get_image_cookie_t request =
        xcb_get_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, backdrop, 0, 0, SIDE, SIDE, COLOR_BITS);
    xcb_get_image_reply_t *picture = xcb_get_image_reply(connection, request, NULL);
    assert_non_null(picture);
    xcb_destroy_window(connection, backdrop);
    return picture;
}

static void vkcube_matches_the_peer(UNUSED void **state)
{
    xcb_connection_t *connection = xcb_connect(NULL, NULL);
    assert_false(xcb_connection_has_error(connection));
    xcb_get_image_reply_t *actual = last_frame_of_vkcube(connection, ours);
    xcb_get_image_reply_t *expected = last_frame_of_vkcube(connection, peer);
    uint32_t bright = 0, different = 0;
    for (uint32_t i = 0; i < BYTES; i++) {
        bright += xcb_get_image_data(expected)[i] > 80;
        different += abs(xcb_get_image_data(actual)[i] - xcb_get_image_data(expected)[i]) > TOLERANCE;
    }
    free(actual);
    free(expected);
    xcb_disconnect(connection);

    /* Vulkan leaves the precision of vertex positions open, so a few pixels on edges may differ. */
    assert_in_range(bright, BYTES / 100, BYTES / 2);
    assert_in_range(different, 0, BYTES / 2000);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    ours = argv[1];
    peer = argv[2];
    const struct CMUnitTest tests[] = {cmocka_unit_test(vulkaninfo_runs_clean),
                                       cmocka_unit_test(vkcube_matches_the_peer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
