/* Buffers and images at integer coordinates, inside their bounds and outside. */
#include "storage.glsl.h"
#include "util/format.h"

enum { INVOCATIONS = 64 };

struct result {
    uint32_t x, y, z, w;
};

struct place {
    int x, y, z;
};

static struct place place_of(int index)
{
    return (struct place){(index & 3) - 1, (index >> 2 & 3) - 1, (index >> 4) - 1};
}

static bool is_below(int index, int count)
{
    return index >= 0 && index < count;
}

static struct gpu_buffer create_results(void)
{
    return gpu_create_buffer(INVOCATIONS * sizeof(struct result), NULL);
}

#define assert_result(results, index, ...)                                                               \
    assert_memory_equal((const struct result *)(results).map + (index), (&(struct result){__VA_ARGS__}), \
                        sizeof(struct result))

static struct gpu_buffer counting_buffer(uint32_t count)
{
    struct gpu_buffer buffer = gpu_create_buffer(count * sizeof(uint32_t), NULL);
    for (uint32_t i = 0; i < count; i++)
        ((uint32_t *)buffer.map)[i] = i + 1;
    return buffer;
}

static VkImageView view_as(const struct gpu_image *image, VkImageViewType type)
{
    return gpu_create_view(image, (VkImageViewCreateInfo){.viewType = type});
}

static void buffers_end_at_their_range(UNUSED void **state)
{
    enum { SKIPPED = 64, WORDS = 21, VECTORS = 16 };
    struct gpu_buffer results = create_results(), words = counting_buffer(256), vectors = counting_buffer(1024);
    gpu_run(&(struct gpu_dispatch){
        &buffers_comp,
        .descriptors = GPU_LIST(
            struct gpu_descriptor, GPU_STORAGE(0, results),
            {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, words.handle, SKIPPED * sizeof(uint32_t), WORDS * sizeof(uint32_t)},
            {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, vectors.handle, 0, VECTORS * sizeof(struct result)}),
        .push = &(int){VECTORS},
        .push_size = sizeof(int),
    });
    for (int i = -3; i < INVOCATIONS - 3; i++) {
        bool inside = is_below(i, WORDS);
        assert_result(results, i + 3, inside ? SKIPPED + i + 1 : 0, is_below(i, VECTORS) ? 4 * i + 4 : 0, inside,
                      WORDS);
        assert_int_equal(((uint32_t *)words.map)[SKIPPED + i], SKIPPED + i + 1 + (inside ? 1001 : 0));
    }
}

static void check_storage_image(const struct gpu_shader *shader)
{
    const uint16_t before[2][2][2][2] = {{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}},
                                         {{{9, 10}, {11, 12}}, {{13, 14}, {15, 16}}}};
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = VK_FORMAT_R16G16_UINT,
                                                                  .extent = {2, 2},
                                                                  .arrayLayers = 2,
                                                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT});
    gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, before);
    struct gpu_buffer results = create_results();
    gpu_run(&(struct gpu_dispatch){shader,
                                   .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                           {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                                            .view = view_as(&image, VK_IMAGE_VIEW_TYPE_2D_ARRAY)})});
    uint16_t(*after)[2][2][2] = gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    for (int i = 0; i < INVOCATIONS; i++) {
        struct place at = place_of(i);
        if (!is_below(at.x, 2) || !is_below(at.y, 2) || !is_below(at.z, 2)) {
            assert_result(results, i, 0, 0, 0, 1);
            continue;
        }
        const uint16_t *old = before[at.z][at.y][at.x], written[2] = {i, 7};
        assert_result(results, i, old[0], old[1], 0, 1);
        assert_memory_equal(after[at.z][at.y][at.x], i % 3 ? written : old, sizeof written);
    }
}

static void loads_and_stores_with_a_named_format(UNUSED void **state)
{
    check_storage_image(&named_comp);
}

static void loads_and_stores_without_one(UNUSED void **state)
{
    check_storage_image(&unnamed_comp);
}

static void check_packed_texels(VkFormat format, const struct gpu_shader *shader)
{
    const uint32_t finite = 0xf7dffbff; /* clears a bit of each small float's exponent */
    uint32_t texels[INVOCATIONS], ones;
    for (int i = 0; i < INVOCATIONS; i++)
        texels[i] = gpu_random() & finite;
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_1D,
                                                                  .format = format,
                                                                  .extent = {INVOCATIONS, 1},
                                                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT});
    gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, texels);
    struct gpu_buffer results = create_results();
    gpu_run(&(struct gpu_dispatch){shader, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                                   {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                                                    .view = view_as(&image, VK_IMAGE_VIEW_TYPE_1D)})});
    const uint32_t *after = gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    format_pack(format_describe(format), &(VkClearColorValue){.float32 = {1, 1, 1, 1}}, &ones);
    for (size_t i = 0; i < INVOCATIONS; i++) {
        const VkClearColorValue expected = format_unpack(format_describe(format), &texels[i]);
        for (size_t channel = 0; channel < 4; channel++)
            assert_float_equal(((float *)results.map)[4 * i + channel], expected.float32[channel], 1e-6);
        assert_int_equal(after[i], ones);
    }
}

static void loads_and_stores_packed_texels(UNUSED void **state)
{
    check_packed_texels(VK_FORMAT_B10G11R11_UFLOAT_PACK32, &packed_named_comp);
    check_packed_texels(VK_FORMAT_B10G11R11_UFLOAT_PACK32, &packed_unnamed_comp);
    check_packed_texels(VK_FORMAT_A2B10G10R10_UNORM_PACK32, &packed_unnamed_comp);
    check_packed_texels(VK_FORMAT_R8G8B8A8_UNORM, &packed_unnamed_comp);
}

static void fetches_from_each_level(UNUSED void **state)
{
    const uint8_t levels[2][4] = {{1, 2, 3, 4}, {5}};
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = VK_FORMAT_R8_UINT,
                                                                  .extent = {2, 2},
                                                                  .mipLevels = 2,
                                                                  .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
    for (uint32_t level = 0; level < 2; level++)
        gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, level, levels[level]);
    struct gpu_buffer results = create_results();
    gpu_run(
        &(struct gpu_dispatch){&fetch_comp, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                                    {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                                                     .view = view_as(&image, VK_IMAGE_VIEW_TYPE_2D)})});
    for (int i = 0; i < INVOCATIONS; i++) {
        struct place at = place_of(i);
        bool inside = is_below(at.z, 2) && is_below(at.x, 2 - at.z) && is_below(at.y, 2 - at.z);
        assert_result(results, i, inside ? levels[at.z][2 * at.y + at.x] : 0, 0, 0, 1);
    }
}

static struct gpu_descriptor sized_view(uint32_t binding, VkImageViewType type, VkExtent3D extent, uint32_t layers)
{
    struct gpu_image image = gpu_create_image(
        (VkImageCreateInfo){.flags = type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
                            .imageType = extent.depth    ? VK_IMAGE_TYPE_3D
                                         : extent.height ? VK_IMAGE_TYPE_2D
                                                         : VK_IMAGE_TYPE_1D,
                            .format = VK_FORMAT_R8_UNORM,
                            .extent = extent,
                            .mipLevels = 4,
                            .arrayLayers = layers,
                            .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
    VkImageViewCreateInfo view = {.viewType = type, .subresourceRange.baseMipLevel = 1};
    return (struct gpu_descriptor){binding, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, .view = gpu_create_view(&image, view)};
}

static void far_samples_are_outside(UNUSED void **state)
{
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = VK_FORMAT_R8_UNORM,
                                                                  .extent = {2, 2},
                                                                  .samples = VK_SAMPLE_COUNT_4_BIT,
                                                                  .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
    vkCmdClearColorImage(gpu_commands(), image.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){{1}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    gpu_barrier();
    struct gpu_buffer results = create_results();
    gpu_run(&(struct gpu_dispatch){&far_samples_comp,
                                   .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                           {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                                            .view = view_as(&image, VK_IMAGE_VIEW_TYPE_2D)})});
    for (int i = 0; i < INVOCATIONS; i++)
        assert_result(results, i, !place_of(i).x && !place_of(i).y, 0, 0, 1);
}

static void tells_sizes(UNUSED void **state)
{
    struct gpu_buffer results = create_results();
    VkBufferView texels = gpu_create_buffer_view(counting_buffer(64).handle, VK_FORMAT_R8G8_UNORM, 0, 34);
    gpu_run(&(struct gpu_dispatch){
        &sizes_comp, .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                             sized_view(1, VK_IMAGE_VIEW_TYPE_3D, (VkExtent3D){22, 5, 14}, 1),
                                             sized_view(2, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, (VkExtent3D){18, 18}, 12),
                                             sized_view(3, VK_IMAGE_VIEW_TYPE_1D_ARRAY, (VkExtent3D){30}, 7),
                                             {4, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, .texels = texels})});
    for (int level = 0; level < 3; level++) {
        assert_result(results, 3 * level, 11 >> level, MAX(2 >> level, 1), 7 >> level, 3);
        assert_result(results, 3 * level + 1, 9 >> level, 9 >> level, 2, 3);
        assert_result(results, 3 * level + 2, 15 >> level, 7, 17, 0);
    }
}

static void atomics_lose_no_update(UNUSED void **state)
{
    enum { GROUPS = 2000, ADDS = 4 * GROUPS, TOTAL = GROUPS * INVOCATIONS };
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = VK_FORMAT_R32_UINT,
                                                                  .extent = {2, 2},
                                                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT});
    gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, (uint32_t[4]){0});
    struct gpu_buffer results = create_results(), largest = gpu_create_buffer(sizeof(struct result), NULL);
    gpu_run(&(struct gpu_dispatch){
        &atomics_comp,
        {GROUPS},
        GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                 {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view_as(&image, VK_IMAGE_VIEW_TYPE_2D)},
                 {2, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                  .texels = gpu_create_buffer_view(largest.handle, VK_FORMAT_R32_UINT, 0, 3 * sizeof(uint32_t))})});
    assert_result(results, 0, 4 * (ADDS * (ADDS - 1) / 2));
    assert_result(largest, 0, TOTAL - 3, TOTAL - 2, TOTAL - 1, 0);
    assert_memory_equal(gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0), ((uint32_t[]){ADDS, ADDS, ADDS, ADDS}),
                        sizeof(struct result));
}

static void keeps_64_bit_texels_whole(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_SHADER_IMAGE_ATOMIC_INT64_EXTENSION_NAME));
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                                                  .format = VK_FORMAT_R64_UINT,
                                                                  .extent = {3, 1},
                                                                  .usage = VK_IMAGE_USAGE_STORAGE_BIT});
    const uint64_t given = 0x123456789abcdef0;
    gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, (uint64_t[]){1, given, 0});
    gpu_run(&(struct gpu_dispatch){&wide_comp,
                                   .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, create_results()),
                                                           {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                                            .view = view_as(&image, VK_IMAGE_VIEW_TYPE_2D)})});
    assert_memory_equal(gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0),
                        ((uint64_t[]){1 + INVOCATIONS * (uint64_t)UINT32_MAX, given, 3 * given + 1}),
                        sizeof(uint64_t[3]));
}

static void keeps_samples_apart(UNUSED void **state)
{
    gpu_require(gpu.features.shaderStorageImageMultisample);
    struct gpu_image image =
        gpu_create_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D,
                                             .format = VK_FORMAT_R32_UINT,
                                             .extent = {4, 4},
                                             .samples = VK_SAMPLE_COUNT_4_BIT,
                                             .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT});
    struct gpu_buffer results = create_results();
    VkImageView view = view_as(&image, VK_IMAGE_VIEW_TYPE_2D);
    for (uint32_t pass = 0; pass < 2; pass++) {
        gpu_run(&(struct gpu_dispatch){&samples_comp,
                                       .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                               {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view},
                                                               {2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, .view = view}),
                                       GPU_LIST(uint32_t, pass == 0)});
    }
    for (int i = 0; i < INVOCATIONS; i++)
        assert_result(results, i, i, 4);
}

static void null_descriptors_read_as_zero(UNUSED void **state)
{
    gpu_require(gpu_has_extension(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME));
    struct gpu_buffer results = create_results();
    gpu_run(&(struct gpu_dispatch){&nothing_comp,
                                   .descriptors = GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results),
                                                           {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                                            .sampler = gpu_create_sampler((VkSamplerCreateInfo){0})},
                                                           {2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE},
                                                           {3, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER})});
    for (int i = 0; i < INVOCATIONS; i++)
        assert_result(results, i, 0, 0, 0, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(buffers_end_at_their_range),
        GPU_TEST(loads_and_stores_with_a_named_format),
        GPU_TEST(loads_and_stores_without_one),
        GPU_TEST(loads_and_stores_packed_texels),
        GPU_TEST(fetches_from_each_level),
        GPU_TEST(far_samples_are_outside),
        GPU_TEST(tells_sizes),
        GPU_TEST(atomics_lose_no_update),
        GPU_TEST(keeps_64_bit_texels_whole),
        GPU_TEST(keeps_samples_apart),
        GPU_TEST(null_descriptors_read_as_zero),
    };
    return cmocka_run_group_tests(tests, gpu_open_robust, gpu_close);
}
