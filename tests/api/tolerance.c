/* Invalid calls that real programs make. The validation layer is off. */
#include "canvas.h"
#include "tolerance.glsl.h"

static void fill(const struct gpu_image *image, float value)
{
    vkCmdClearColorImage(gpu_commands(), image->handle, VK_IMAGE_LAYOUT_GENERAL,
                         &(VkClearColorValue){{value, value, value, value}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    gpu_barrier();
}

static void a_resolve_stops_at_either_edge(UNUSED void **state)
{
    enum { HALF = CANVAS_SIZE / 2, TOO_LARGE = 4096 };
    const VkImageSubresourceLayers color = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
    struct gpu_image from = create_canvas(1, VK_SAMPLE_COUNT_4_BIT), to = create_canvas(1, VK_SAMPLE_COUNT_1_BIT);
    fill(&from, 1);
    for (int shift = 0; shift <= HALF; shift += HALF) {
        fill(&to, 0);
        VkImageResolve region = {color, {HALF - shift}, color, {shift}, {TOO_LARGE, TOO_LARGE, 1}};
        vkCmdResolveImage(gpu_commands(), from.handle, VK_IMAGE_LAYOUT_GENERAL, to.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                          &region);
        gpu_barrier();
        expect_halves(&to, 0, shift ? 0 : UINT32_MAX, shift ? UINT32_MAX : 0);
    }
}

/* VkFFT 1.2.26 binds one for a prime length. */
static void a_null_buffer_reads_zeros(UNUSED void **state)
{
    enum { LANES = 4 };
    struct gpu_buffer results = gpu_create_buffer(LANES * sizeof(uint32_t), NULL);
    gpu_run(&(struct gpu_dispatch){&reach_comp, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                                        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER})});
    for (unsigned i = 0; i < LANES; i++)
        assert_int_equal(((const uint32_t *)results.map)[i], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(a_resolve_stops_at_either_edge), GPU_TEST(a_null_buffer_reads_zeros)};
    gpu_open_without_layer(NULL);
    return cmocka_run_group_tests(tests, NULL, gpu_close);
}
