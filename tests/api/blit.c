/* Blits, against the specification's formula. */
#include <math.h>

#include "gpu.h"

struct blit_case {
    const char *name;
    VkFormat from_format, to_format;
    VkImageType type;
    VkExtent3D from_size, to_size;
    VkOffset3D from[2], to[2];
    VkFilter filter;
    uint32_t layers;
};

#define FORMATS(from, to) VK_FORMAT_##from, VK_FORMAT_##to

static const struct blit_case cases[] = {
    {"halves with a linear filter",
     FORMATS(R8G8B8A8_UNORM, R8G8B8A8_UNORM),
     VK_IMAGE_TYPE_2D,
     {80, 72, 1},
     {40, 36, 1},
     {{0}, {80, 72, 1}},
     {{0}, {40, 36, 1}},
     VK_FILTER_LINEAR,
     2},
    {"mirrors and enlarges a part",
     FORMATS(R8G8B8A8_UNORM, B8G8R8A8_UNORM),
     VK_IMAGE_TYPE_2D,
     {16, 16, 1},
     {40, 40, 1},
     {{12, 2, 0}, {4, 10, 1}},
     {{3, 37, 0}, {27, 5, 1}},
     VK_FILTER_NEAREST,
     1},
    {"filters sRGB as linear values",
     FORMATS(R8G8B8A8_SRGB, R32G32B32A32_SFLOAT),
     VK_IMAGE_TYPE_2D,
     {8, 8, 1},
     {16, 16, 1},
     {{0}, {8, 8, 1}},
     {{0}, {16, 16, 1}},
     VK_FILTER_LINEAR,
     1},
    {"moves a mirrored region",
     FORMATS(R8G8B8A8_UNORM, R8G8B8A8_UNORM),
     VK_IMAGE_TYPE_2D,
     {9, 9, 1},
     {9, 9, 1},
     {{7, 1, 0}, {2, 4, 1}},
     {{8, 5, 0}, {3, 8, 1}},
     VK_FILTER_LINEAR,
     1},
    {"scales a volume",
     FORMATS(R8G8B8A8_UNORM, R8G8B8A8_UNORM),
     VK_IMAGE_TYPE_3D,
     {8, 8, 8},
     {4, 4, 6},
     {{0}, {8, 8, 8}},
     {{0, 0, 5}, {4, 4, 1}},
     VK_FILTER_LINEAR,
     1},
    {"widens integers in a row",
     FORMATS(R8_SINT, R32G32_SINT),
     VK_IMAGE_TYPE_1D,
     {10, 1, 1},
     {30, 1, 1},
     {{0}, {10, 1, 1}},
     {{0}, {30, 1, 1}},
     VK_FILTER_NEAREST,
     1},
    {"enlarges depth",
     FORMATS(D16_UNORM, D16_UNORM),
     VK_IMAGE_TYPE_2D,
     {8, 8, 1},
     {24, 8, 1},
     {{0}, {8, 8, 1}},
     {{0}, {24, 8, 1}},
     VK_FILTER_NEAREST,
     1},
    {"enlarges stencil",
     FORMATS(S8_UINT, S8_UINT),
     VK_IMAGE_TYPE_2D,
     {8, 8, 1},
     {24, 8, 1},
     {{0}, {8, 8, 1}},
     {{0}, {24, 8, 1}},
     VK_FILTER_NEAREST,
     1},
};

struct picture {
    struct gpu_image image;
    const struct format_info *format;
    VkExtent3D size;
    uint8_t *texels;
};

static struct picture create_picture(const struct blit_case *test, VkFormat format, VkExtent3D size, bool noise)
{
    struct picture picture = {
        gpu_create_image((VkImageCreateInfo){
            .imageType = test->type, .format = format, .extent = size, .arrayLayers = test->layers}),
        format_describe(format),
        size,
    };
    size_t bytes = gpu_level_size(&picture.image, picture.format->aspects, 0);
    picture.texels = gpu_scratch(bytes);
    for (size_t i = 0; noise && i < bytes; i++)
        picture.texels[i] = gpu_random();
    gpu_upload(&picture.image, picture.format->aspects, 0, picture.texels);
    return picture;
}

static VkClearColorValue texel_at(const struct picture *picture, const int position[3], uint32_t layer)
{
    VkExtent3D size = picture->size;
    size_t slice = layer + CLAMP(position[2], 0, (int)size.depth - 1);
    size_t row = slice * size.height + CLAMP(position[1], 0, (int)size.height - 1);
    size_t index = row * size.width + CLAMP(position[0], 0, (int)size.width - 1);
    return format_unpack(picture->format, picture->texels + index * picture->format->block_size);
}

static VkClearColorValue sample(const struct picture *picture, const double place[3], uint32_t layer, VkFilter filter)
{
    if (filter == VK_FILTER_NEAREST)
        return texel_at(picture, (int[]){floor(place[0]), floor(place[1]), floor(place[2])}, layer);
    VkClearColorValue sum = {0};
    for (int corner = 0; corner < 8; corner++) {
        int position[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            position[axis] = (int)floor(place[axis] - 0.5) + (corner >> axis & 1);
            weight *= 1 - fabs(place[axis] - 0.5 - position[axis]);
        }
        VkClearColorValue texel = texel_at(picture, position, layer);
        for (int channel = 0; channel < 4; channel++)
            sum.float32[channel] += (float)weight * texel.float32[channel];
    }
    return sum;
}

static double source_place(int position, int to_start, int to_end, int from_start, int from_end, bool *inside)
{
    double share = (position + 0.5 - to_start) / (to_end - to_start);
    *inside &= share > 0 && share < 1;
    return from_start + share * (from_end - from_start);
}

static void check_texel(const struct blit_case *test, const struct picture *from, const struct picture *to,
                        const int position[3], uint32_t layer)
{
    bool inside = true;
    const double place[] = {
        source_place(position[0], test->to[0].x, test->to[1].x, test->from[0].x, test->from[1].x, &inside),
        source_place(position[1], test->to[0].y, test->to[1].y, test->from[0].y, test->from[1].y, &inside),
        source_place(position[2], test->to[0].z, test->to[1].z, test->from[0].z, test->from[1].z, &inside),
    };
    VkClearColorValue expected = inside ? sample(from, place, layer, test->filter) : (VkClearColorValue){0};
    VkClearColorValue actual = texel_at(to, position, layer);
    float tolerance = test->filter == VK_FILTER_LINEAR ? 2.5f / 255 : 1e-6f;
    for (unsigned i = 0; i < to->format->channel_count; i++) {
        if (format_is_integer(to->format) ? actual.int32[i] != expected.int32[i]
                                          : !(fabsf(actual.float32[i] - expected.float32[i]) <= tolerance))
            fail_msg("channel %u at (%d, %d, %d) is %#x, not %#x", i, position[0], position[1], position[2],
                     actual.uint32[i], expected.uint32[i]);
    }
}

static bool has_feature(VkFormat format, VkFormatFeatureFlags feature)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(gpu.physical, format, &properties);
    return properties.optimalTilingFeatures & feature;
}

static void blits(void **state)
{
    const struct blit_case *test = *state;
    gpu_require(has_feature(test->from_format, VK_FORMAT_FEATURE_BLIT_SRC_BIT) &&
                has_feature(test->to_format, VK_FORMAT_FEATURE_BLIT_DST_BIT));
    struct picture from = create_picture(test, test->from_format, test->from_size, true);
    struct picture to = create_picture(test, test->to_format, test->to_size, false);
    VkImageSubresourceLayers layers = {from.format->aspects, 0, 0, test->layers};
    VkImageBlit2 region = {VK_TYPE(IMAGE_BLIT_2),          NULL,   layers,
                           {test->from[0], test->from[1]}, layers, {test->to[0], test->to[1]}};
    gpu_barrier();
    vkCmdBlitImage2(gpu_commands(),
                    &(VkBlitImageInfo2){VK_TYPE(BLIT_IMAGE_INFO_2), NULL, from.image.handle, VK_IMAGE_LAYOUT_GENERAL,
                                        to.image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region, test->filter});
    to.texels = gpu_download(&to.image, to.format->aspects, 0);

    VkExtent3D size = to.size;
    for (uint32_t layer = 0; layer < test->layers; layer++) {
        for (uint32_t i = 0; i < size.width * size.height * size.depth; i++)
            check_texel(test, &from, &to,
                        (int[]){i % size.width, i / size.width % size.height, i / size.width / size.height}, layer);
    }
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(cases)];
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        tests[i] = (struct CMUnitTest){cases[i].name, blits, NULL, gpu_end_test, (void *)&cases[i]};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
