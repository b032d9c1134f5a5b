/* Reads and writes every format that the device offers, and compares with the conversions in util. */
#include <math.h>

#include "formats.glsl.h"
#include "util/format_bc.h"

enum { WIDTH = 32, HEIGHT = 16, TEXELS = WIDTH * HEIGHT, LARGEST_TEXEL = 16 };
enum kind { FLOATS, UNSIGNED, SIGNED };

static enum kind kind_of(const struct format_info *format)
{
    return format->channels[0].type == FORMAT_UINT   ? UNSIGNED
           : format->channels[0].type == FORMAT_SINT ? SIGNED
                                                     : FLOATS;
}

/* 64-bit channels need shaders of their own. */
static VkFormatProperties features_of(VkFormat format)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(gpu.physical, format, &properties);
    return format_as_words(format) == format ? properties : (VkFormatProperties){0};
}

static uint8_t *random_texels(void)
{
    uint8_t *bytes = gpu_scratch((size_t)TEXELS * LARGEST_TEXEL);
    for (unsigned i = 0; i < TEXELS * LARGEST_TEXEL; i++)
        bytes[i] = i < LARGEST_TEXEL ? UINT8_MAX : gpu_random();
    return bytes;
}

static struct gpu_image create_image(VkFormat format, VkImageUsageFlags usage)
{
    return gpu_create_image((VkImageCreateInfo){
        .imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {WIDTH, HEIGHT}, .usage = usage});
}

static const VkClearColorValue *run(const struct gpu_shader *shader, struct gpu_descriptor texels,
                                    const VkClearColorValue *values)
{
    struct gpu_buffer buffer = gpu_create_buffer(TEXELS * sizeof *values, values);
    /* Repeats do the same again, but make the CPU device compile the access into the shader. */
    uint32_t repeats = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU && gpu_random() % 3 == 0 ? 4096 : 1;
    gpu_run(&(struct gpu_dispatch){
        shader, {WIDTH / 16, HEIGHT / 4, repeats}, GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, buffer), texels)});
    return buffer.map;
}

static const VkClearColorValue *sample(const struct gpu_image *image, VkImageAspectFlags aspect, VkFormat format)
{
    const struct gpu_shader *shaders[] = {&sample_float_comp, &sample_uint_comp, &sample_sint_comp};
    VkImageViewCreateInfo view = {
        .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format, .subresourceRange.aspectMask = aspect};
    view.pNext =
        &(VkImageViewUsageCreateInfo){VK_TYPE(IMAGE_VIEW_USAGE_CREATE_INFO), .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
    struct gpu_descriptor descriptor = {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                        .view = gpu_create_view(image, view),
                                        .sampler = gpu_create_sampler((VkSamplerCreateInfo){0})};
    return run(shaders[kind_of(format_describe(format_of_aspect(format, aspect)))], descriptor, NULL);
}

/* Division by a constant may be a multiplication, and sRGB is a polynomial. Both ends of a range are exact. */
static bool is_decoded(const struct format_channel *channel, const VkClearColorValue *got,
                       const VkClearColorValue *expected, unsigned index)
{
    float value = got->float32[index], wanted = expected->float32[index];
    if (got->uint32[index] == expected->uint32[index])
        return true;
    switch (channel->type) {
    case FORMAT_UNORM:
    case FORMAT_SNORM: return fabsf(wanted) != 1 && fabsf(value - wanted) <= 0x1p-23f * fabsf(wanted);
    case FORMAT_SRGB: return wanted != 1 && fabsf(value - wanted) <= 0.0002f * wanted;
    case FORMAT_SFLOAT:
    case FORMAT_UFLOAT: return isnan(value) && isnan(wanted);
    default: return false;
    }
}

static void check_decoded(const struct format_info *format, const uint8_t *texels, const VkClearColorValue *values)
{
    for (unsigned i = 0; i < TEXELS; i++) {
        VkClearColorValue expected = format_unpack(format, texels + i * format->block_size);
        for (unsigned channel = 0; channel < (format->aspects == VK_IMAGE_ASPECT_COLOR_BIT ? 4 : 1); channel++) {
            if (!is_decoded(&format->channels[channel], &values[i], &expected, channel)) {
                fail_msg("%s, texel %u: channel %u is %#x, not %#x", format->name, i, channel,
                         values[i].uint32[channel], expected.uint32[channel]);
            }
        }
    }
}

static void samples_each_format(UNUSED void **state)
{
    unsigned checked = 0;
    for (VkFormat format = 1; format <= VK_FORMAT_D32_SFLOAT_S8_UINT; format++) {
        if (!(features_of(format).optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT))
            continue;
        struct gpu_image image = create_image(format, VK_IMAGE_USAGE_SAMPLED_BIT);
        for_each_bit (aspect, format_describe(format)->aspects) {
            const struct format_info *plane = format_describe(format_of_aspect(format, BIT(aspect)));
            uint8_t *texels = random_texels();
            for (unsigned i = 0; plane->format == VK_FORMAT_D32_SFLOAT && i < TEXELS; i++)
                memcpy(texels + i * sizeof(float), &(float){gpu_random_between(0, 1)}, sizeof(float));
            gpu_upload(&image, BIT(aspect), 0, texels);
            check_decoded(plane, texels, sample(&image, BIT(aspect), format));
            checked++;
        }
    }
    assert_true(checked > 50);
}

static void reads_each_format_from_buffers(UNUSED void **state)
{
    const struct gpu_shader *shaders[] = {&buffer_float_comp, &buffer_uint_comp, &buffer_sint_comp};
    struct gpu_buffer texels = gpu_create_buffer_for(VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT,
                                                     (size_t)TEXELS * LARGEST_TEXEL, random_texels());
    unsigned checked = 0;
    for (VkFormat format = 1; format <= VK_FORMAT_E5B9G9R9_UFLOAT_PACK32; format++) {
        const struct format_info *info = format_describe(format);
        if (!(features_of(format).bufferFeatures & VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT))
            continue;
        struct gpu_descriptor descriptor = {
            1, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
            .texels = gpu_create_buffer_view(texels.handle, format, 0, (VkDeviceSize)TEXELS * info->block_size)};
        check_decoded(info, texels.map, run(shaders[kind_of(info)], descriptor, NULL));
        checked++;
    }
    assert_true(checked > 30);
}

static void check_encoded(const struct format_info *format, const VkClearColorValue *values, const uint8_t *texels)
{
    for (unsigned i = 0; i < TEXELS; i++) {
        uint8_t expected[LARGEST_TEXEL];
        format_pack(format, &values[i], expected);
        if (memcmp(expected, texels + i * format->block_size, format->block_size) != 0)
            fail_msg("%s, texel %u is wrong; red was %#x", format->name, i, values[i].uint32[0]);
    }
}

/* Values that the format holds exactly, and then some that a normalised one must clamp. */
static VkClearColorValue *values_to_store(const struct format_info *format)
{
    const uint8_t *texels = random_texels();
    VkClearColorValue *values = gpu_scratch(TEXELS * sizeof *values);
    bool normalized = format->channels[0].type == FORMAT_UNORM || format->channels[0].type == FORMAT_SNORM;
    for (unsigned i = 0; i < TEXELS; i++) {
        values[i] = format_unpack(format, texels + i * format->block_size);
        for (unsigned channel = 0; kind_of(format) == FLOATS && channel < 4; channel++) {
            float *value = &values[i].float32[channel];
            if (isnan(*value) || (normalized && i % 8 == 1))
                *value = gpu_random() % 2 ? 1.5f : -7;
        }
    }
    return values;
}

static void stores_each_format(UNUSED void **state)
{
    const struct gpu_shader *shaders[] = {&store_float_comp, &store_uint_comp, &store_sint_comp};
    unsigned checked = 0;
    for (VkFormat format = 1; format <= VK_FORMAT_E5B9G9R9_UFLOAT_PACK32; format++) {
        const struct format_info *info = format_describe(format);
        if (!(features_of(format).optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT))
            continue;
        struct gpu_image image = create_image(format, VK_IMAGE_USAGE_STORAGE_BIT);
        const VkClearColorValue *values = values_to_store(info);
        VkImageView view = gpu_create_view(&image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D});
        run(shaders[kind_of(info)], (struct gpu_descriptor){1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view}, values);
        check_encoded(info, values, gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0));
        checked++;
    }
    assert_true(checked > 30);
}

static void check_blocks(const struct gpu_image *image, VkFormat format, const uint8_t *blocks)
{
    const struct format_info *decoded = format_describe(format_bc_decoded(format));
    size_t pitch = (size_t)WIDTH * decoded->block_size, columns = WIDTH / FORMAT_BC_SIDE;
    uint8_t *texels = gpu_scratch(pitch * HEIGHT);
    for (unsigned row = 0; row < HEIGHT / FORMAT_BC_SIDE; row++) {
        format_bc_decode(format, blocks + row * columns * format_describe(format)->block_size, columns,
                         texels + row * pitch * FORMAT_BC_SIDE, pitch);
    }
    check_decoded(decoded, texels, sample(image, VK_IMAGE_ASPECT_COLOR_BIT, format));
}

static void samples_compressed_formats_with_either_sign(UNUSED void **state)
{
    for (VkFormat format = VK_FORMAT_BC1_RGB_UNORM_BLOCK; format <= VK_FORMAT_BC7_SRGB_BLOCK; format++) {
        struct gpu_image image = gpu_create_image((VkImageCreateInfo){.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
                                                                      .imageType = VK_IMAGE_TYPE_2D,
                                                                      .format = format,
                                                                      .extent = {WIDTH, HEIGHT},
                                                                      .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
        uint8_t *blocks = random_texels();
        /* The lowest bit that is set is a block's mode, so the later ones would be rare. */
        for (size_t i = 0; i < WIDTH * HEIGHT / FORMAT_BC_TEXELS && format >= VK_FORMAT_BC7_UNORM_BLOCK; i++)
            blocks[16 * i] = (blocks[16 * i] | 1) << i % 9;
        gpu_upload(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0, blocks);
        check_blocks(&image, format, blocks);
        if (format_bc_other_sign(format))
            check_blocks(&image, format_bc_other_sign(format), blocks);
    }
}

static void samples_blocks_that_a_shader_wrote(UNUSED void **state)
{
    struct gpu_image image = gpu_create_image((VkImageCreateInfo){
        .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT |
                 VK_IMAGE_CREATE_EXTENDED_USAGE_BIT,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = VK_FORMAT_BC7_UNORM_BLOCK,
        .extent = {WIDTH, HEIGHT},
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT});
    VkImageView view = gpu_create_view(
        &image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D, .format = VK_FORMAT_R32G32B32A32_UINT});
    const VkClearColorValue *values = (const VkClearColorValue *)random_texels();
    run(&store_uint_comp, (struct gpu_descriptor){1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = view}, values);
    const uint8_t *blocks = gpu_download(&image, VK_IMAGE_ASPECT_COLOR_BIT, 0);
    assert_memory_equal(blocks, values, WIDTH / FORMAT_BC_SIDE * sizeof *values);
    check_blocks(&image, image.info.format, blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(samples_each_format),
        GPU_TEST(reads_each_format_from_buffers),
        GPU_TEST(stores_each_format),
        GPU_TEST(samples_compressed_formats_with_either_sign),
        GPU_TEST(samples_blocks_that_a_shader_wrote),
    };
    return cmocka_run_group_tests(tests, gpu_open_robust, gpu_close);
}
