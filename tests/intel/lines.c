/* A line of nonzero width is a parallelogram on this hardware, so it covers a centre even if it never leaves the
 * pixel's diamond. */
#include "../raster/canvas.h"

static void a_short_line_covers_its_centre(UNUSED void **state)
{
    struct vertex ends[] = {vertex_at(10.25, 20.5, 0), vertex_at(10.75, 20.5, 0)};
    float *expected = new_pixels();
    for (unsigned channel = 0; channel < 4; channel++)
        ends[0].color[channel] = ends[1].color[channel] = pixel(expected, 10, 20)[channel] = 1;
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST});
    canvas_draw(ends, 2);
    assert_pixels(canvas_end(&canvas), expected, 4, 1e-6f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(a_short_line_covers_its_centre)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
