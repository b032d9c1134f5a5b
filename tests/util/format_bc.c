/* Blocks whose texels were worked out by hand from the specification. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/format_bc.h"

#define assert_first_row(format, type, block, ...)                              \
    do {                                                                        \
        const type expected[] = {__VA_ARGS__};                                  \
        type texels[FORMAT_BC_SIDE][ARRAY_SIZE(expected)];                      \
        format_bc_decode(format, block, 1, (uint8_t *)texels, sizeof expected); \
        assert_memory_equal(texels[0], expected, sizeof expected);              \
    } while (0)

static void colors_have_thirds_or_a_hole(UNUSED void **state)
{
    const uint8_t red_to_blue[8] = {0x00, 0xf8, 0x1f, 0x00, 0xe4}, blue_to_red[8] = {0x1f, 0x00, 0x00, 0xf8, 0xe4};
    assert_first_row(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, uint32_t, red_to_blue, 0xff0000ff, 0xffff0000, 0xff5500aa,
                     0xffaa0055);
    assert_first_row(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, uint32_t, blue_to_red, 0xffff0000, 0xff0000ff, 0xff800080, 0);
    assert_first_row(VK_FORMAT_BC1_RGB_UNORM_BLOCK, uint32_t, blue_to_red, 0xffff0000, 0xff0000ff, 0xff800080,
                     0xff000000);

    const uint8_t with_alpha[16] = {0x10, 0xf8, [8] = 0x1f, 0x00, 0x00, 0xf8, 0xe4};
    assert_first_row(VK_FORMAT_BC2_UNORM_BLOCK, uint32_t, with_alpha, 0x00ff0000, 0x110000ff, 0x88aa0055, 0xff5500aa);
}

static void channels_have_sevenths_or_both_extremes(UNUSED void **state)
{
    /* The indices are 0, 2, 6 and 7. */
    const uint8_t falling[8] = {140, 70, 0x90, 0x0f}, rising[8] = {10, 60, 0x90, 0x0f},
                  lowest[8] = {0x80, 0xe5, 0x90, 0x0f};
    assert_first_row(VK_FORMAT_BC4_UNORM_BLOCK, uint8_t, falling, 140, 130, 90, 80);
    assert_first_row(VK_FORMAT_BC4_UNORM_BLOCK, uint8_t, rising, 10, 20, 0, 255);
    assert_first_row(VK_FORMAT_BC4_SNORM_BLOCK, int8_t, lowest, -127, -107, -127, 127);
}

static void bc6h_reaches_the_largest_half(UNUSED void **state)
{
    /* Mode 3: red goes from 0 to 1023, and the indices are 0, 15, 8 and 0. */
    const uint8_t block[16] = {0x03, 0, 0, 0, 0xf8, 0x1f, 0, 0, 0xf0, 0x08}, reserved[16] = {0x13, 0xff, 0xff};
    const uint64_t opaque = UINT64_C(0x3c00) << 48;
    assert_first_row(VK_FORMAT_BC6H_UFLOAT_BLOCK, uint64_t, block, opaque, opaque | 0x7bff, opaque | 0x41df, opaque);
    assert_first_row(VK_FORMAT_BC6H_UFLOAT_BLOCK, uint64_t, reserved, opaque, opaque, opaque, opaque);
}

static void bc7_appends_the_parity_bit(UNUSED void **state)
{
    /* Mode 6: red goes from 0 to 127, only the second end has its parity bit, and the indices are 0, 15, 8 and 0. */
    const uint8_t block[16] = {0x40, 0xc0, 0x1f, [8] = 0xf1, 0x08}, reserved[16] = {0, 0xff};
    assert_first_row(VK_FORMAT_BC7_UNORM_BLOCK, uint32_t, block, 0, 0x010101ff, 0x01010187, 0);
    assert_first_row(VK_FORMAT_BC7_UNORM_BLOCK, uint32_t, reserved, 0, 0, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colors_have_thirds_or_a_hole),
        cmocka_unit_test(channels_have_sevenths_or_both_extremes),
        cmocka_unit_test(bc6h_reaches_the_largest_half),
        cmocka_unit_test(bc7_appends_the_parity_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
