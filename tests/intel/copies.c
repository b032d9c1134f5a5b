/* Copies of part of a multisampled image, which cross the tiles of both images at different places. */
#include "../raster/canvas.h"

enum { TRIANGLES = 6 };

/* Returns the mean of each pixel's samples. */
static uint8_t *paint(struct canvas *canvas, unsigned triangles)
{
    canvas_begin(canvas);
    canvas_use(canvas, (struct style){.depth = {.depthTestEnable = true,
                                                .depthWriteEnable = true,
                                                .depthCompareOp = VK_COMPARE_OP_ALWAYS}});
    for (unsigned i = 0; i < triangles; i++) {
        struct vertex corners[3];
        random_triangle(corners, HEIGHT);
        canvas_draw(corners, 3);
    }
    uint8_t *colors = canvas_end(canvas);
    return canvas->depth_format ? gpu_download(&canvas->resolved_depth, VK_IMAGE_ASPECT_DEPTH_BIT, 0) : colors;
}

static void copy_rectangle(struct canvas from)
{
    bool is_depth = from.depth_format;
    const VkImageSubresourceLayers layer = {is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageCopy copy = {layer, {5, 14}, layer, {18, 3}, {181, 131, 1}};
    struct canvas to = from;
    uint8_t *source = paint(&from, TRIANGLES), *expected = paint(&to, TRIANGLES);
    size_t size = format_describe(is_depth ? from.depth_format : from.format)->block_size;
    for (size_t y = 0; y < copy.extent.height; y++)
        memcpy(expected + ((copy.dstOffset.y + y) * WIDTH + copy.dstOffset.x) * size,
               source + ((copy.srcOffset.y + y) * WIDTH + copy.srcOffset.x) * size, copy.extent.width * size);
    vkCmdCopyImage(gpu_commands(), (is_depth ? from.depth : from.color).handle, VK_IMAGE_LAYOUT_GENERAL,
                   (is_depth ? to.depth : to.color).handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    gpu_barrier();
    to.keeps = true;
    assert_memory_equal(paint(&to, 0), expected, PIXELS * size);
}

static void copies_each_sample_of_a_rectangle(UNUSED void **state)
{
    copy_rectangle((struct canvas){.format = VK_FORMAT_R8_UNORM, .samples = 16});
    copy_rectangle((struct canvas){.format = VK_FORMAT_R5G6B5_UNORM_PACK16, .samples = 8});
    copy_rectangle((struct canvas){.format = VK_FORMAT_R8G8B8A8_UNORM, .samples = 4});
    copy_rectangle((struct canvas){.format = VK_FORMAT_R16G16B16A16_SFLOAT, .samples = 2});
    copy_rectangle((struct canvas){.format = VK_FORMAT_R32G32B32A32_SFLOAT, .samples = 4});
}

/* The offsets are odd, so pixels leave the pairs in which they are interleaved. */
static void copies_interleaved_depth(UNUSED void **state)
{
    for (uint32_t samples = 2; samples <= 16; samples *= 2)
        copy_rectangle(
            (struct canvas){.format = VK_FORMAT_R8_UNORM,
                            .depth_format = log2_floor(samples) % 2 ? VK_FORMAT_D16_UNORM : VK_FORMAT_D32_SFLOAT,
                            .samples = samples,
                            .depth_resolve = VK_RESOLVE_MODE_AVERAGE_BIT});
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(copies_each_sample_of_a_rectangle), GPU_TEST(copies_interleaved_depth)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
