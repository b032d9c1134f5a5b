/* Copies of part of a multisampled image, which cross the tiles of both images at different places. */
#include "../raster/canvas.h"

enum { SAMPLES = 4, TRIANGLES = 12 };

static const VkImageSubresourceLayers LAYER = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

static uint8_t *paint(struct canvas *canvas)
{
    canvas_begin(canvas);
    canvas_use(canvas, (struct style){0});
    for (unsigned i = 0; i < TRIANGLES; i++) {
        struct vertex corners[3];
        random_triangle(corners, HEIGHT);
        canvas_draw(corners, 3);
    }
    return canvas_end(canvas);
}

static void copies_each_sample_of_a_rectangle(UNUSED void **state)
{
    const VkFormat formats[] = {VK_FORMAT_R8_UNORM, VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R8G8B8A8_UNORM,
                                VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT};
    const VkImageCopy copy = {LAYER, {5, 14}, LAYER, {18, 3}, {181, 131, 1}};
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        struct canvas from = {.format = formats[i], .samples = SAMPLES}, to = from;
        uint8_t *source = paint(&from), *expected = paint(&to);
        size_t size = format_describe(formats[i])->block_size;
        for (size_t y = 0; y < copy.extent.height; y++)
            memcpy(expected + ((copy.dstOffset.y + y) * WIDTH + copy.dstOffset.x) * size,
                   source + ((copy.srcOffset.y + y) * WIDTH + copy.srcOffset.x) * size, copy.extent.width * size);
        vkCmdCopyImage(gpu_commands(), from.color.handle, general, to.color.handle, general, 1, &copy);
        gpu_barrier();
        vkCmdResolveImage(gpu_commands(), to.color.handle, general, to.resolved.handle, general, 1,
                          &(VkImageResolve){LAYER, {0}, LAYER, {0}, {WIDTH, HEIGHT, 1}});
        gpu_barrier();
        assert_memory_equal(gpu_download(&to.resolved, VK_IMAGE_ASPECT_COLOR_BIT, 0), expected, PIXELS * size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(copies_each_sample_of_a_rectangle)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
