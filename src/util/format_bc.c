/* BC1 to BC5, which are two end points and an index for each texel, and rows of blocks in any BC format. */
#include "util/format_bc.h"

union decoded_block {
    uint8_t bytes[FORMAT_BC_TEXELS * 8];
    uint8_t rgba[FORMAT_BC_TEXELS][4];
    uint16_t halves[FORMAT_BC_TEXELS][4];
};

/* What BC1 makes of end points that are not in falling order. */
enum color_mode { ALWAYS_FOUR_COLORS, THREE_AND_BLACK, THREE_AND_TRANSPARENT };

VkFormat format_bc_decoded(VkFormat format)
{
    switch (format) {
    case VK_FORMAT_BC4_UNORM_BLOCK: return VK_FORMAT_R8_UNORM;
    case VK_FORMAT_BC4_SNORM_BLOCK: return VK_FORMAT_R8_SNORM;
    case VK_FORMAT_BC5_UNORM_BLOCK: return VK_FORMAT_R8G8_UNORM;
    case VK_FORMAT_BC5_SNORM_BLOCK: return VK_FORMAT_R8G8_SNORM;
    case VK_FORMAT_BC6H_UFLOAT_BLOCK:
    case VK_FORMAT_BC6H_SFLOAT_BLOCK: return VK_FORMAT_R16G16B16A16_SFLOAT;
    default: return format_is_srgb(format_describe(format)) ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM;
    }
}

VkFormat format_bc_other_sign(VkFormat format)
{
    switch (format) {
    case VK_FORMAT_BC4_UNORM_BLOCK:
    case VK_FORMAT_BC5_UNORM_BLOCK:
    case VK_FORMAT_BC6H_UFLOAT_BLOCK: return format + 1;
    case VK_FORMAT_BC4_SNORM_BLOCK:
    case VK_FORMAT_BC5_SNORM_BLOCK:
    case VK_FORMAT_BC6H_SFLOAT_BLOCK: return format - 1;
    default: return VK_FORMAT_UNDEFINED;
    }
}

static uint64_t read_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The bias keeps the dividend positive, which makes the division a multiplication. */
static inline int divide_rounded(int dividend, unsigned divisor)
{
    const unsigned bias = UINT8_MAX + 1;
    return (int)((dividend + bias * divisor + divisor / 2) / divisor - bias);
}

/* One channel of the palette: 5 or 6 bits in the end points, and 8 in the result. */
__attribute__((always_inline)) static inline void fill_palette(uint32_t palette[4], unsigned channel, uint32_t ends,
                                                               unsigned shift, int largest, bool thirds)
{
    int first = (int)(ends >> shift & largest) * UINT8_MAX, second = (int)(ends >> (16 + shift) & largest) * UINT8_MAX;
    int third = divide_rounded(2 * first + second, 3 * largest), half = divide_rounded(first + second, 2 * largest);
    palette[0] |= divide_rounded(first, largest) << 8 * channel;
    palette[1] |= divide_rounded(second, largest) << 8 * channel;
    palette[2] |= (thirds ? third : half) << 8 * channel;
    palette[3] |= (thirds * divide_rounded(first + 2 * second, 3 * largest)) << 8 * channel;
}

static void decode_colors(const uint8_t *block, enum color_mode mode, uint8_t texels[FORMAT_BC_TEXELS][4])
{
    const uint32_t opaque = (uint32_t)UINT8_MAX << 24;
    uint64_t word = read_word(block);
    bool thirds = mode == ALWAYS_FOUR_COLORS || (uint16_t)word > (uint16_t)(word >> 16);
    uint32_t palette[4] = {opaque, opaque, opaque, thirds || mode == THREE_AND_BLACK ? opaque : 0};
    fill_palette(palette, 0, word, 11, 31, thirds);
    fill_palette(palette, 1, word, 5, 63, thirds);
    fill_palette(palette, 2, word, 0, 31, thirds);
    for (unsigned i = 0; i < FORMAT_BC_TEXELS; i++)
        memcpy(texels[i], &palette[word >> (32 + 2 * i) & 3], sizeof *palette);
}

static void decode_explicit_alpha(const uint8_t *block, uint8_t texels[FORMAT_BC_TEXELS][4])
{
    uint64_t word = read_word(block);
    for (unsigned i = 0; i < FORMAT_BC_TEXELS; i++)
        texels[i][3] = (word >> 4 * i & 15) * (UINT8_MAX / 15);
}

static void decode_channel(const uint8_t *block, bool is_signed, uint8_t *values, size_t stride)
{
    int first = is_signed ? (int)sign_extend(block[0], 8) : block[0];
    int second = is_signed ? (int)sign_extend(block[1], 8) : block[1];
    bool sevenths = first > second;
    first = MAX(first, -INT8_MAX);
    second = MAX(second, -INT8_MAX);

    uint8_t palette[8] = {first, second, [6] = is_signed ? -INT8_MAX : 0, is_signed ? INT8_MAX : UINT8_MAX};
    for (int i = 1; i < (sevenths ? 7 : 5); i++) {
        palette[i + 1] = sevenths ? divide_rounded((7 - i) * first + i * second, 7)
                                  : divide_rounded((5 - i) * first + i * second, 5);
    }
    uint64_t indices = read_word(block) >> 16;
    for (unsigned i = 0; i < FORMAT_BC_TEXELS; i++)
        values[i * stride] = palette[indices >> 3 * i & 7];
}

static void decode_block(VkFormat format, const uint8_t *block, union decoded_block *decoded)
{
    switch (format) {
    case VK_FORMAT_BC1_RGB_UNORM_BLOCK:
    case VK_FORMAT_BC1_RGB_SRGB_BLOCK: decode_colors(block, THREE_AND_BLACK, decoded->rgba); break;
    case VK_FORMAT_BC1_RGBA_UNORM_BLOCK:
    case VK_FORMAT_BC1_RGBA_SRGB_BLOCK: decode_colors(block, THREE_AND_TRANSPARENT, decoded->rgba); break;
    case VK_FORMAT_BC2_UNORM_BLOCK:
    case VK_FORMAT_BC2_SRGB_BLOCK:
        decode_colors(block + 8, ALWAYS_FOUR_COLORS, decoded->rgba);
        decode_explicit_alpha(block, decoded->rgba);
        break;
    case VK_FORMAT_BC3_UNORM_BLOCK:
    case VK_FORMAT_BC3_SRGB_BLOCK:
        decode_colors(block + 8, ALWAYS_FOUR_COLORS, decoded->rgba);
        decode_channel(block, false, decoded->bytes + 3, 4);
        break;
    case VK_FORMAT_BC4_UNORM_BLOCK:
    case VK_FORMAT_BC4_SNORM_BLOCK:
        decode_channel(block, format == VK_FORMAT_BC4_SNORM_BLOCK, decoded->bytes, 1);
        break;
    case VK_FORMAT_BC5_UNORM_BLOCK:
    case VK_FORMAT_BC5_SNORM_BLOCK:
        decode_channel(block, format == VK_FORMAT_BC5_SNORM_BLOCK, decoded->bytes, 2);
        decode_channel(block + 8, format == VK_FORMAT_BC5_SNORM_BLOCK, decoded->bytes + 1, 2);
        break;
    case VK_FORMAT_BC6H_UFLOAT_BLOCK:
    case VK_FORMAT_BC6H_SFLOAT_BLOCK:
        format_bc6h_decode_block(block, format == VK_FORMAT_BC6H_SFLOAT_BLOCK, decoded->halves);
        break;
    default: format_bc7_decode_block(block, decoded->rgba); break;
    }
}

/* Blocks are copied out one turn after they were decoded, when the small stores that made them have left the queue. */
__attribute__((always_inline)) static inline void decode_blocks(VkFormat format, const uint8_t *blocks, uint32_t count,
                                                                uint8_t *texels, size_t pitch, size_t row_size)
{
    size_t block_size = format_describe(format)->block_size;
    union decoded_block decoded[2];
    for (uint32_t i = 0; i <= count; i++) {
        if (i < count)
            decode_block(format, blocks + i * block_size, &decoded[i % 2]);
        for (unsigned row = 0; i && row < FORMAT_BC_SIDE; row++)
            memcpy(texels + row * pitch + (i - 1) * row_size, decoded[(i - 1) % 2].bytes + row * row_size, row_size);
    }
}

void format_bc_decode(VkFormat format, const uint8_t *blocks, uint32_t count, uint8_t *texels, size_t pitch)
{
    switch (FORMAT_BC_SIDE * format_describe(format_bc_decoded(format))->block_size) {
    case 4: decode_blocks(format, blocks, count, texels, pitch, 4); break;
    case 8: decode_blocks(format, blocks, count, texels, pitch, 8); break;
    case 16: decode_blocks(format, blocks, count, texels, pitch, 16); break;
    default: decode_blocks(format, blocks, count, texels, pitch, 32); break;
    }
}
