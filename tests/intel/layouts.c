/* Compares the layouts of two drivers, ANV and then Scoria, whose manifests are the arguments.
 *
 * Only their pitches may differ: ANV pads the rows of most tiled images to 512 bytes, which compression would need, and
 * does not pad linear ones. So places are compared as rows and columns. Vulkan allows asking only for a linear image's,
 * but for a tiled one both drivers name the tile in which the level begins.
 */
#include <stdlib.h>

#include "random_image.h"
#include "util/format.h"

enum { IMAGES = 1500, DRIVERS = 2, MAX_LEVELS = MAX_SIDE_LOG2 + 1, MAX_TEXELS = 1 << 22 };
enum { TILE_BYTES = 4096, TILE_ROWS = 32 };

struct sample {
    VkImageCreateInfo info;
    struct answer {
        VkDeviceSize all_rows, layer_rows, rows[MAX_LEVELS], columns[MAX_LEVELS];
    } answers[DRIVERS];
};

static const VkFormat colors[] = {VK_FORMAT_R8_UNORM,
                                  VK_FORMAT_R5G6B5_UNORM_PACK16,
                                  VK_FORMAT_R8G8B8A8_UNORM,
                                  VK_FORMAT_R16G16B16A16_SFLOAT,
                                  VK_FORMAT_R32G32B32A32_SFLOAT,
                                  VK_FORMAT_BC1_RGBA_UNORM_BLOCK,
                                  VK_FORMAT_BC7_UNORM_BLOCK};
enum { UNCOMPRESSED_COLORS = 5 };
static const VkFormat depths[] = {VK_FORMAT_D16_UNORM, VK_FORMAT_D32_SFLOAT, VK_FORMAT_S8_UINT};

static char **manifests;
static struct sample samples[IMAGES];

static struct answer ask(const VkImageCreateInfo *info)
{
    VkImage image;
    VkMemoryRequirements needs;
    assert_vk(vkCreateImage(gpu.device, info, NULL, &image));
    vkGetImageMemoryRequirements(gpu.device, image, &needs);
    bool is_tiled = info->tiling == VK_IMAGE_TILING_OPTIMAL;
    const struct format_info *format = format_describe(info->format);
    /* ANV's answers disagree with its own sizes in two cases: a later layer's place, where samples share a tile, and
     * the distance between layers of blocks. */
    uint32_t layer = info->samples > 1 && format->aspects == VK_IMAGE_ASPECT_COLOR_BIT ? 0 : info->arrayLayers - 1;
    bool has_distance = info->arrayLayers * info->extent.depth > 1 && !format->compression;
    struct answer answer = {0};
    for (uint32_t level = 0; level < info->mipLevels; level++) {
        const VkImageSubresource part = {format->aspects, level, layer};
        VkSubresourceLayout layout;
        vkGetImageSubresourceLayout(gpu.device, image, &part, &layout);
        VkDeviceSize row_size = layout.rowPitch * (is_tiled ? TILE_ROWS : 1);
        answer.rows[level] = layout.offset / row_size;
        answer.columns[level] = layout.offset % row_size / (is_tiled ? TILE_BYTES : 1);
        answer.all_rows = is_tiled ? needs.size / layout.rowPitch : 0;
        answer.layer_rows = has_distance ? layout.arrayPitch / layout.rowPitch : 0;
    }
    vkDestroyImage(gpu.device, image, NULL);
    return answer;
}

static void compare(void)
{
    for (unsigned i = 0; i < IMAGES; i++) {
        VkExtent3D *extent = &samples[i].info.extent;
        while ((uint64_t)extent->width * extent->height * extent->depth > MAX_TEXELS)
            *(extent->width < extent->height ? &extent->width : &extent->height) /= 2;
    }
    for (unsigned driver = 0; driver < DRIVERS; driver++) {
        setenv("VK_DRIVER_FILES", manifests[driver], true);
        gpu_open_without_layer(NULL);
        for (unsigned i = 0; i < IMAGES; i++)
            samples[i].answers[driver] = ask(&samples[i].info);
        gpu_close(NULL);
    }
    for (const struct sample *sample = samples; sample < samples + IMAGES; sample++) {
        const VkImageCreateInfo *info = &sample->info;
        const struct answer *answers = sample->answers;
        if (memcmp(&answers[0], &answers[1], sizeof *answers) != 0)
            fail_msg("%s, %ux%ux%u, %u levels, %u layers, %u samples: the layouts of %zu and %zu rows differ",
                     format_describe(info->format)->name, info->extent.width, info->extent.height, info->extent.depth,
                     info->mipLevels, info->arrayLayers, info->samples, (size_t)answers[0].all_rows,
                     (size_t)answers[1].all_rows);
    }
}

static void flat_images_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++)
        samples[i].info = random_image(colors[i % ARRAY_SIZE(colors)], VK_IMAGE_TYPE_2D);
    compare();
}

static void volumes_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++)
        samples[i].info = random_image(colors[i % ARRAY_SIZE(colors)], VK_IMAGE_TYPE_3D);
    compare();
}

static void depth_and_stencil_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++) {
        VkImageCreateInfo *info = &samples[i].info;
        *info = random_image(depths[i % ARRAY_SIZE(depths)], VK_IMAGE_TYPE_2D);
        info->usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
        if (i % 2) {
            info->samples = VK_SAMPLE_COUNT_2_BIT << gpu_random() % 4;
            info->mipLevels = 1;
            info->extent.height = DIV_ROUND_UP(info->extent.height, 8);
        }
    }
    compare();
}

static void multisampled_colors_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++) {
        VkImageCreateInfo *info = &samples[i].info;
        *info = random_image(colors[i % UNCOMPRESSED_COLORS], VK_IMAGE_TYPE_2D);
        info->usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
        info->samples = VK_SAMPLE_COUNT_2_BIT << gpu_random() % 4;
        info->mipLevels = 1;
        info->extent.height = DIV_ROUND_UP(info->extent.height, 32);
    }
    compare();
}

static void linear_levels_agree(UNUSED void **state)
{
    for (unsigned i = 0; i < IMAGES; i++) {
        samples[i].info = random_image(colors[i % UNCOMPRESSED_COLORS], VK_IMAGE_TYPE_2D);
        samples[i].info.tiling = VK_IMAGE_TILING_LINEAR;
    }
    compare();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat_images_agree), cmocka_unit_test(volumes_agree), cmocka_unit_test(depth_and_stencil_agree),
        cmocka_unit_test(multisampled_colors_agree), cmocka_unit_test(linear_levels_agree)};
    manifests = argv + 1;
    return argc == 1 + DRIVERS ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
