/* Copies, fills and clears, small and large enough for several threads. */
#include "gpu.h"

static uint8_t *random_bytes(size_t size)
{
    uint8_t *bytes = gpu_scratch(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = gpu_random();
    return bytes;
}

static void copies_and_fills_just_the_range(UNUSED void **state)
{
    enum { SIZE = 35 << 20, FILL_START = 18 << 20 };
    const uint32_t sizes[] = {4, 60, 131076, 1000004, (16 << 20) + 1036}, value = 0x01020304;
    uint8_t *source = random_bytes(SIZE), *expected = gpu_scratch(SIZE);
    struct gpu_buffer from = gpu_create_buffer(SIZE, source), to = gpu_create_buffer(SIZE, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        vkCmdCopyBuffer(gpu_commands(), from.handle, to.handle, 1, &(VkBufferCopy){7, 3, sizes[i] - 1});
        vkCmdFillBuffer(gpu_commands(), to.handle, FILL_START + 4, sizes[i], value);
        gpu_finish();
        memcpy(expected + 3, source + 7, sizes[i] - 1);
        for (uint32_t offset = 0; offset < sizes[i]; offset += sizeof value)
            memcpy(expected + FILL_START + 4 + offset, &value, sizeof value);
        assert_true(memcmp(to.map, expected, SIZE) == 0);
    }
}

/* Both ends are tightly packed, and everything is counted in blocks. */
static void copy_box(uint8_t *to, VkExtent3D to_size, VkOffset3D to_corner, const uint8_t *from, VkExtent3D from_size,
                     VkOffset3D from_corner, VkExtent3D box, size_t block_size)
{
    for (size_t z = 0; z < box.depth; z++) {
        for (size_t y = 0; y < box.height; y++) {
            size_t to_block = ((to_corner.z + z) * to_size.height + to_corner.y + y) * to_size.width + to_corner.x;
            size_t from_block =
                ((from_corner.z + z) * from_size.height + from_corner.y + y) * from_size.width + from_corner.x;
            memcpy(to + to_block * block_size, from + from_block * block_size, box.width * block_size);
        }
    }
}

static uint8_t *upload_noise(const struct gpu_image *image, uint32_t level)
{
    uint8_t *texels = random_bytes(gpu_level_size(image, VK_IMAGE_ASPECT_COLOR_BIT, level));
    gpu_upload(image, VK_IMAGE_ASPECT_COLOR_BIT, level, texels);
    return texels;
}

static void check_level(const struct gpu_image *image, uint32_t level, const uint8_t *expected)
{
    size_t size = gpu_level_size(image, VK_IMAGE_ASPECT_COLOR_BIT, level);
    assert_true(memcmp(gpu_download(image, VK_IMAGE_ASPECT_COLOR_BIT, level), expected, size) == 0);
}

static void copies_boxes_between_layers_and_depths(UNUSED void **state)
{
    const VkFormat formats[] = {VK_FORMAT_R8_UINT, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R32G32B32A32_UINT};
    const VkExtent3D layers_size = {256, 101, 4}, volume_size = {203, 120, 5}, box = {190, 97, 3};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        struct gpu_image layers = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                       .format = formats[i],
                                                                       .extent = {512, 203},
                                                                       .mipLevels = 2,
                                                                       .arrayLayers = 4});
        struct gpu_image volume = gpu_create_image(
            (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_3D, .format = formats[i], .extent = volume_size});
        uint8_t *from = upload_noise(&layers, 1), *to = upload_noise(&volume, 0);
        VkImageCopy copy = {
            {VK_IMAGE_ASPECT_COLOR_BIT, 1, 1, 3}, {5, 3, 0}, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {11, 20, 2}, box};
        vkCmdCopyImage(gpu_commands(), layers.handle, VK_IMAGE_LAYOUT_GENERAL, volume.handle, VK_IMAGE_LAYOUT_GENERAL,
                       1, &copy);
        copy_box(to, volume_size, copy.dstOffset, from, layers_size, (VkOffset3D){5, 3, 1}, box,
                 format_describe(formats[i])->block_size);
        check_level(&volume, 0, to);
    }
}

static void copies_blocks_from_a_padded_buffer(UNUSED void **state)
{
    enum { BLOCK_SIZE = 8 };
    const VkExtent3D buffer_size = {10, 7, 2}, image_size = {6, 4, 2};
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){
        .imageType = VK_IMAGE_TYPE_2D, .format = VK_FORMAT_BC1_RGB_UNORM_BLOCK, .extent = {22, 13}, .arrayLayers = 2});
    uint8_t *to = upload_noise(&image, 0), *from = random_bytes(2048);
    VkBufferImageCopy copy = {BLOCK_SIZE, 40, 28, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2}, {8, 4, 0}, {14, 9, 1}};
    vkCmdCopyBufferToImage(gpu_commands(), gpu_create_buffer(2048, from).handle, image.handle, VK_IMAGE_LAYOUT_GENERAL,
                           1, &copy);
    copy_box(to, image_size, (VkOffset3D){2, 1, 0}, from, buffer_size, (VkOffset3D){1, 0, 0}, (VkExtent3D){4, 3, 2},
             BLOCK_SIZE);
    check_level(&image, 0, to);
}

/* Halving a level's blocks may give fewer than the next one has, or more. All levels are written before any is read. */
static void keeps_the_blocks_of_uneven_levels_apart(UNUSED void **state)
{
    const VkExtent3D sizes[] = {{22, 13}, {258, 131}, {515, 70}, {1029, 523}, {20, 1026}, {135, 1}};
    for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
        const VkExtent3D size = sizes[i / 2];
        struct gpu_image image = gpu_create_image(
            (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                .format = i % 2 ? VK_FORMAT_BC1_RGB_UNORM_BLOCK : VK_FORMAT_BC3_UNORM_BLOCK,
                                .extent = size,
                                .mipLevels = log2_floor(MAX(size.width, size.height)) + 1,
                                .arrayLayers = 3});
        const uint8_t **levels = gpu_scratch(image.info.mipLevels * sizeof *levels);
        for (uint32_t level = 0; level < image.info.mipLevels; level++)
            levels[level] = upload_noise(&image, level);
        for (uint32_t level = 0; level < image.info.mipLevels; level++)
            check_level(&image, level, levels[level]);
    }
}

static void renders_to_the_blocks_of_a_compressed_level(UNUSED void **state)
{
    const VkClearColorValue block = {.uint32 = {1, 2, 3, 4}};
    for (uint32_t i = 0; i < 8; i++) {
        const uint32_t level = i % 4;
        struct gpu_image image = gpu_create_image(
            (VkImageCreateInfo){.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT |
                                         VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT,
                                .imageType = VK_IMAGE_TYPE_2D,
                                .format = VK_FORMAT_BC3_UNORM_BLOCK,
                                .extent = {i < 4 ? 128 : 135, 64},
                                .mipLevels = 4,
                                .arrayLayers = 2,
                                .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
        uint8_t *expected = upload_noise(&image, level);
        const VkExtent3D size = gpu_level_extent(&image, level);
        const VkExtent2D blocks = {DIV_ROUND_UP(size.width, 4), DIV_ROUND_UP(size.height, 4)};
        const VkRenderingAttachmentInfo target = {
            VK_TYPE(RENDERING_ATTACHMENT_INFO),
            .imageView = gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                                         .format = VK_FORMAT_R32G32B32A32_UINT,
                                                                         .subresourceRange = {0, level, 1, 1, 1}}),
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .clearValue.color = block};
        gpu_barrier();
        vkCmdBeginRendering(gpu_commands(),
                            &(VkRenderingInfo){VK_TYPE(RENDERING_INFO), .renderArea.extent = blocks, .layerCount = 1,
                                               .colorAttachmentCount = 1, .pColorAttachments = &target});
        vkCmdEndRendering(gpu_commands());
        gpu_barrier();
        for (size_t count = (size_t)blocks.width * blocks.height, index = count; index < 2 * count; index++)
            memcpy(expected + index * sizeof block, &block, sizeof block);
        check_level(&image, level, expected);
    }
}

static void clears_one_layer_of_one_level(UNUSED void **state)
{
    const VkFormat formats[] = {VK_FORMAT_R8_UNORM, VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_B8G8R8A8_SRGB,
                                VK_FORMAT_R32G32B32A32_SFLOAT};
    const VkClearColorValue color = {{0.25f, 1, 0, 0.75f}};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        const struct format_info *format = format_describe(formats[i]);
        struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                      .format = formats[i],
                                                                      .extent = {301, 250},
                                                                      .mipLevels = 2,
                                                                      .arrayLayers = 3});
        uint8_t *first = upload_noise(&image, 0), *second = upload_noise(&image, 1);
        vkCmdClearColorImage(gpu_commands(), image.handle, VK_IMAGE_LAYOUT_GENERAL, &color, 1,
                             &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1, 1});
        size_t layer_size = gpu_level_size(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0) / 3;
        format_pack(format, &color, first + layer_size);
        for (size_t offset = layer_size + format->block_size; offset < 2 * layer_size; offset++)
            first[offset] = first[offset - format->block_size];
        check_level(&image, 0, first);
        check_level(&image, 1, second);
    }
}

static void clears_depth_and_stencil_apart(UNUSED void **state)
{
    struct gpu_image image = gpu_create_image(
        (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, .format = VK_FORMAT_D32_SFLOAT_S8_UINT, .extent = {9, 7}});
    VkImageSubresourceRange range = {VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT, 0, 1, 0, 1};
    vkCmdClearDepthStencilImage(gpu_commands(), image.handle, VK_IMAGE_LAYOUT_GENERAL,
                                &(VkClearDepthStencilValue){0.25f, 1}, 1, &range);
    gpu_barrier();
    range.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
    vkCmdClearDepthStencilImage(gpu_commands(), image.handle, VK_IMAGE_LAYOUT_GENERAL,
                                &(VkClearDepthStencilValue){1, 0x142}, 1, &range);
    const float *depths = gpu_download(&image, VK_IMAGE_ASPECT_DEPTH_BIT, 0);
    const uint8_t *stencils = gpu_download(&image, VK_IMAGE_ASPECT_STENCIL_BIT, 0);
    for (unsigned i = 0; i < 9 * 7; i++) {
        assert_true(depths[i] == 0.25f);
        assert_int_equal(stencils[i], 0x42);
    }
}

static void keeps_linear_levels_and_layers_apart(UNUSED void **state)
{
    enum { LEVELS = 3, LAYERS = 2 };
    const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    VkImageFormatProperties limits;
    assert_vk(vkGetPhysicalDeviceImageFormatProperties(gpu.physical, format, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_LINEAR,
                                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT, 0, &limits));
    gpu_require(limits.maxMipLevels >= LEVELS && limits.maxArrayLayers >= LAYERS);
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = format,
                                                                  .extent = {21, 9},
                                                                  .mipLevels = LEVELS,
                                                                  .arrayLayers = LAYERS,
                                                                  .tiling = VK_IMAGE_TILING_LINEAR});
    VkDeviceSize starts[LEVELS * LAYERS], ends[LEVELS * LAYERS];
    for (uint32_t i = 0; i < LEVELS * LAYERS; i++) {
        const VkExtent3D extent = gpu_level_extent(&image, i / LAYERS);
        VkSubresourceLayout layout;
        vkGetImageSubresourceLayout(gpu.device, image.handle,
                                    &(VkImageSubresource){VK_IMAGE_ASPECT_COLOR_BIT, i / LAYERS, i % LAYERS}, &layout);
        assert_true(layout.rowPitch >= sizeof(uint32_t) * extent.width &&
                    layout.size >= layout.rowPitch * extent.height);
        starts[i] = layout.offset;
        ends[i] = layout.offset + layout.rowPitch * extent.height;
        for (uint32_t other = 0; other < i; other++)
            assert_true(ends[other] <= starts[i] || ends[i] <= starts[other]);
    }
}

/* An argument names tests to leave out. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(copies_and_fills_just_the_range),
        GPU_TEST(copies_boxes_between_layers_and_depths),
        GPU_TEST(copies_blocks_from_a_padded_buffer),
        GPU_TEST(keeps_the_blocks_of_uneven_levels_apart),
        GPU_TEST(renders_to_the_blocks_of_a_compressed_level),
        GPU_TEST(clears_one_layer_of_one_level),
        GPU_TEST(clears_depth_and_stencil_apart),
        GPU_TEST(keeps_linear_levels_and_layers_apart),
    };
    if (argc > 1)
        cmocka_set_skip_filter(argv[1]);
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
