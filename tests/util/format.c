/* Format descriptions and conversions, against values worked out from the specification. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/format.h"

static uint64_t pack(VkFormat format, VkClearColorValue value)
{
    uint64_t texel = 0;
    format_pack(format_describe(format), &value, &texel);
    return texel;
}

#define PACK(format, ...) pack(VK_FORMAT_##format, (VkClearColorValue){.float32 = {__VA_ARGS__}})

static void places_channels(UNUSED void **state)
{
    assert_int_equal(PACK(R8G8B8A8_UNORM, 1, 0, 0, 0), 0x000000ff);
    assert_int_equal(PACK(B8G8R8A8_UNORM, 1, 0, 0, 0), 0x00ff0000);
    assert_int_equal(PACK(A8B8G8R8_UNORM_PACK32, 1, 0, 0, 0), 0x000000ff);
    assert_int_equal(PACK(R5G6B5_UNORM_PACK16, 1, 0, 0), 0xf800);
    assert_int_equal(PACK(B5G5R5A1_UNORM_PACK16, 1, 0, 0, 1), 0x003f);
    assert_int_equal(PACK(A2R10G10B10_UNORM_PACK32, 0, 0, 1, 1), 0xc00003ff);
    assert_int_equal(PACK(A4R4G4B4_UNORM_PACK16, 1, 0, 0, 0), 0x0f00);
    assert_int_equal(PACK(X8_D24_UNORM_PACK32, 1), 0x00ffffff);
}

static void clamps_and_rounds(UNUSED void **state)
{
    assert_int_equal(PACK(R8G8B8A8_UNORM, -1, 2, NAN, 0.25f), 0x4000ff00);
    assert_int_equal(PACK(R8G8_SNORM, -2, 1), 0x7f81);
    assert_int_equal(PACK(R8G8B8A8_SRGB, 0.5f, 0, 1, 0.25f), 0x40ff00bc);
    assert_int_equal(pack(VK_FORMAT_R8G8_SINT, (VkClearColorValue){.int32 = {-500, 500}}), 0x7f80);
    assert_int_equal(pack(VK_FORMAT_R16_UINT, (VkClearColorValue){.uint32 = {70000}}), 0xffff);
}

static void encodes_small_floats(UNUSED void **state)
{
    assert_int_equal(PACK(R16G16_SFLOAT, 1, -2), 0xc0003c00);
    assert_int_equal(PACK(R16G16_SFLOAT, 65519, 65520), 0x7c007bff);
    assert_int_equal(PACK(R16G16_SFLOAT, 0x1p-25f, 0x3p-25f), 0x00020000);
    assert_int_equal(PACK(B10G11R11_UFLOAT_PACK32, 1, 1, 1), 0x781e03c0);
    assert_int_equal(PACK(B10G11R11_UFLOAT_PACK32, 1e9f, -1, 0), 0x7bf);
    assert_int_equal(PACK(E5B9G9R9_UFLOAT_PACK32, 1, 0.5f, 0), 16u << 27 | 128 << 9 | 256);
    assert_int_equal(PACK(E5B9G9R9_UFLOAT_PACK32, 1e9f, 0, 0), 31u << 27 | 511);
}

static void fills_missing_channels(UNUSED void **state)
{
    const uint8_t texel = 0x80;
    VkClearColorValue snorm = format_unpack(format_describe(VK_FORMAT_R8_SNORM), &texel);
    VkClearColorValue sint = format_unpack(format_describe(VK_FORMAT_R8_SINT), &texel);
    assert_memory_equal(snorm.float32, ((float[]){-1, 0, 0, 1}), sizeof snorm);
    assert_memory_equal(sint.int32, ((int32_t[]){-128, 0, 0, 1}), sizeof sint);
}

static void every_short_texel_survives_a_round_trip(UNUSED void **state)
{
    const VkFormat formats[] = {VK_FORMAT_R8G8_SRGB, VK_FORMAT_R16_UNORM, VK_FORMAT_R16_SSCALED, VK_FORMAT_R16_SFLOAT,
                                VK_FORMAT_R5G6B5_UNORM_PACK16};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        for (uint32_t texel = 0; texel <= UINT16_MAX; texel++) {
            VkClearColorValue value = format_unpack(format_describe(formats[i]), &texel);
            if (!isnan(value.float32[0]))
                assert_int_equal(pack(formats[i], value), texel);
        }
    }
}

static void describes_all_core_formats(UNUSED void **state)
{
    for (VkFormat format = VK_FORMAT_R4G4_UNORM_PACK8; format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK; format++)
        assert_int_equal(format_describe(format)->format, format);
    assert_null(format_describe(VK_FORMAT_UNDEFINED));
    assert_null(format_describe(VK_FORMAT_G8_B8R8_2PLANE_420_UNORM));
    assert_int_equal(format_describe(VK_FORMAT_BC7_SRGB_BLOCK)->block_size, 16);
    assert_int_equal(format_describe(VK_FORMAT_ASTC_10x5_UNORM_BLOCK)->block_height, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_channels),
        cmocka_unit_test(clamps_and_rounds),
        cmocka_unit_test(encodes_small_floats),
        cmocka_unit_test(fills_missing_channels),
        cmocka_unit_test(every_short_texel_survives_a_round_trip),
        cmocka_unit_test(describes_all_core_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
