/* BC1 to BC5 two blocks at a time, one in each half of a vector, and BC7 with a vector for each channel. */
#include "cpu/runtime/blocks.h"

#include <immintrin.h>

#include "util/format_bptc.h"

#define VECTOR_CODE __attribute__((target("avx2,fma,bmi,bmi2")))
#define VECTOR_INLINE VECTOR_CODE __attribute__((always_inline)) static inline
#define IN_BOTH_HALVES(kind, ...) _mm256_setr_##kind(__VA_ARGS__, __VA_ARGS__)
#define EACH_BYTE UINT64_C(0x0101010101010101)

enum { HALF_BLOCK = 8 };

/* What BC1 makes of end points that are not in falling order. */
enum color_mode { ALWAYS_FOUR_COLORS, THREE_AND_BLACK, THREE_AND_TRANSPARENT };

VECTOR_INLINE __m256i load_pair(const uint8_t *first, size_t distance)
{
    return _mm256_setr_m128i(_mm_loadu_si64(first), _mm_loadu_si64(first + distance));
}

/* The excess over a half makes ties round upwards, whatever the error of the scale. */
VECTOR_INLINE __m256i mix_channel(__m256i ends, __m256i sixths, int shift, int largest, int place)
{
    __m256i pairs = _mm256_and_si256(_mm256_srli_epi16(ends, shift), _mm256_set1_epi16((short)largest));
    __m256 sums = _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, sixths));
    __m256 scaled = _mm256_fmadd_ps(sums, _mm256_set1_ps(UINT8_MAX / (6.0f * (float)largest)), _mm256_set1_ps(0.501f));
    return _mm256_slli_epi32(_mm256_cvttps_epi32(scaled), place);
}

VECTOR_INLINE __m256i color_palettes(__m256i blocks, enum color_mode mode)
{
    const __m256i ends = _mm256_shuffle_epi32(blocks, 0);
    const __m256i falls =
        mode == ALWAYS_FOUR_COLORS
            ? _mm256_set1_epi32(-1)
            : _mm256_cmpgt_epi32(_mm256_and_si256(ends, _mm256_set1_epi32(UINT16_MAX)), _mm256_srli_epi32(ends, 16));
    const __m256i sixths = _mm256_blendv_epi8(IN_BOTH_HALVES(epi16, 6, 0, 0, 6, 3, 3, 0, 0),
                                              IN_BOTH_HALVES(epi16, 6, 0, 0, 6, 4, 2, 2, 4), falls);
    const __m256i shown = falls | IN_BOTH_HALVES(epi32, -1, -1, -1, mode == THREE_AND_BLACK ? -1 : 0);
    return mix_channel(ends, sixths, 11, 31, 0) | mix_channel(ends, sixths, 5, 63, 8) |
           mix_channel(ends, sixths, 0, 31, 16) |
           (shown & _mm256_set1_epi32(mode == ALWAYS_FOUR_COLORS ? 0 : ~0xffffff));
}

/* `alphas` has a byte for each texel, and counts only with ALWAYS_FOUR_COLORS. */
VECTOR_INLINE void write_colors(__m256i blocks, enum color_mode mode, __m256i alphas, uint8_t *texels, size_t pitch)
{
    const __m256 palettes = (__m256)color_palettes(blocks, mode);
    __m256i indices = _mm256_srlv_epi32(_mm256_shuffle_epi32(blocks, 0x55), IN_BOTH_HALVES(epi32, 0, 2, 4, 6));
    const __m256i to_top = IN_BOTH_HALVES(epi32, 0x00ffffff, 0x01ffffff, 0x02ffffff, 0x03ffffff);
#pragma GCC unroll 4
    for (size_t row = 0; row < FORMAT_BC_SIDE; row++) {
        __m256i colors = (__m256i)_mm256_permutevar_ps(palettes, indices);
        if (mode == ALWAYS_FOUR_COLORS)
            colors |= _mm256_shuffle_epi8(alphas, to_top);
        _mm256_storeu_si256((__m256i *)(texels + row * pitch), colors);
        indices = _mm256_srli_epi32(indices, 8);
        alphas = _mm256_srli_si256(alphas, 4);
    }
}

VECTOR_INLINE __m256i explicit_alphas(__m256i blocks)
{
    __m256i nibbles = _mm256_unpacklo_epi8(blocks, _mm256_srli_epi16(blocks, 4)) & _mm256_set1_epi8(15);
    return nibbles | _mm256_slli_epi16(nibbles, 4);
}

/* Flipping the sign bits makes signed end points unsigned ones. Both of the lowest then stand for -1. */
VECTOR_INLINE __m256i channel_palettes(__m256i blocks, bool is_signed)
{
    const __m256i flip = _mm256_set1_epi8(is_signed ? INT8_MIN : 0), least = _mm256_set1_epi8((char)is_signed);
    __m256i ends = _mm256_shuffle_epi8(blocks, _mm256_set1_epi16(0x0100)) ^ flip;
    const __m256i falls = _mm256_cmpgt_epi16(ends & _mm256_set1_epi16(UINT8_MAX), _mm256_srli_epi16(ends, 8));
    ends = _mm256_max_epu8(ends, least);

    /* With weights in 35ths, one division serves sevenths and fifths. */
    const __m256i weights =
        _mm256_blendv_epi8(IN_BOTH_HALVES(epi8, 35, 0, 0, 35, 28, 7, 21, 14, 14, 21, 7, 28, 0, 0, 0, 0),
                           IN_BOTH_HALVES(epi8, 35, 0, 0, 35, 30, 5, 25, 10, 20, 15, 15, 20, 10, 25, 5, 30), falls);
    __m256i sums = _mm256_add_epi16(_mm256_maddubs_epi16(ends, weights), _mm256_set1_epi16(35 / 2));
    __m256i values = _mm256_srli_epi16(_mm256_mulhi_epu16(sums, _mm256_set1_epi16((1 << 20) / 35 + 1)), 4);
    values |= ~falls & IN_BOTH_HALVES(epi16, 0, 0, 0, 0, 0, 0, is_signed, UINT8_MAX);
    return _mm256_packus_epi16(values, values) ^ flip;
}

/* A byte for each texel. Multiplying brings each index to the top of the two bytes that hold it. */
VECTOR_INLINE __m256i decode_channel(__m256i blocks, bool is_signed)
{
    const __m256i places = IN_BOTH_HALVES(epi8, 2, 3, 2, 3, 2, 3, 3, 4, 3, 4, 3, 4, 4, 5, 4, 5);
    const __m256i raise = IN_BOTH_HALVES(epi16, 1 << 13, 1 << 10, 1 << 7, 1 << 12, 1 << 9, 1 << 6, 1 << 11, 1 << 8);
    __m256i first = _mm256_mullo_epi16(_mm256_shuffle_epi8(blocks, places), raise);
    __m256i second = _mm256_mullo_epi16(_mm256_shuffle_epi8(_mm256_srli_si256(blocks, 3), places), raise);
    return _mm256_shuffle_epi8(channel_palettes(blocks, is_signed),
                               _mm256_packus_epi16(_mm256_srli_epi16(first, 13), _mm256_srli_epi16(second, 13)));
}

VECTOR_INLINE void write_two_rows(__m256i rows, uint8_t *upper, size_t pitch)
{
    _mm256_storeu2_m128i((__m128i *)(upper + pitch), (__m128i *)upper, rows);
}

VECTOR_INLINE void write_one_channel(__m256i values, uint8_t *texels, size_t pitch)
{
    values = _mm256_permutevar8x32_epi32(values, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#pragma GCC unroll 4
    for (size_t row = 0; row < FORMAT_BC_SIDE; row++)
        memcpy(texels + row * pitch, &(int64_t){values[row]}, sizeof(int64_t));
}

VECTOR_INLINE void write_two_channels(__m256i red, __m256i green, uint8_t *texels, size_t pitch)
{
    enum { BY_ROW = _MM_SHUFFLE(3, 1, 2, 0) };
    write_two_rows(_mm256_permute4x64_epi64(_mm256_unpacklo_epi8(red, green), BY_ROW), texels, pitch);
    write_two_rows(_mm256_permute4x64_epi64(_mm256_unpackhi_epi8(red, green), BY_ROW), texels + 2 * pitch, pitch);
}

VECTOR_INLINE void decode_pair(VkFormat format, const uint8_t *blocks, size_t size, uint8_t *texels, size_t pitch)
{
    const __m256i first = load_pair(blocks, size), second = load_pair(blocks + size - HALF_BLOCK, size);
    const bool is_signed = format == VK_FORMAT_BC4_SNORM_BLOCK || format == VK_FORMAT_BC5_SNORM_BLOCK;
    switch (format) {
    case VK_FORMAT_BC1_RGB_UNORM_BLOCK:
    case VK_FORMAT_BC1_RGB_SRGB_BLOCK: write_colors(first, THREE_AND_BLACK, first, texels, pitch); break;
    case VK_FORMAT_BC1_RGBA_UNORM_BLOCK:
    case VK_FORMAT_BC1_RGBA_SRGB_BLOCK: write_colors(first, THREE_AND_TRANSPARENT, first, texels, pitch); break;
    case VK_FORMAT_BC2_UNORM_BLOCK:
    case VK_FORMAT_BC2_SRGB_BLOCK:
        write_colors(second, ALWAYS_FOUR_COLORS, explicit_alphas(first), texels, pitch);
        break;
    case VK_FORMAT_BC3_UNORM_BLOCK:
    case VK_FORMAT_BC3_SRGB_BLOCK:
        write_colors(second, ALWAYS_FOUR_COLORS, decode_channel(first, false), texels, pitch);
        break;
    case VK_FORMAT_BC4_UNORM_BLOCK:
    case VK_FORMAT_BC4_SNORM_BLOCK: write_one_channel(decode_channel(first, is_signed), texels, pitch); break;
    default:
        write_two_channels(decode_channel(first, is_signed), decode_channel(second, is_signed), texels, pitch);
        break;
    }
}

/* The lowest eight fields of `size` bits, each at the bottom of a byte. */
VECTOR_INLINE uint64_t spread(uint64_t fields, unsigned size)
{
    return _pdep_u64(fields, EACH_BYTE * bit_mask(size));
}

/* A 16-bit lane for each texel. */
VECTOR_INLINE __m256i spread_texels(uint64_t fields, unsigned size)
{
    return _mm256_cvtepu8_epi16(
        _mm_set_epi64x((int64_t)spread(fields >> 8 * size, size), (int64_t)spread(fields, size)));
}

/* For each texel, a byte for the weight of each end point. */
VECTOR_INLINE __m256i weigh_texels(uint64_t packed, unsigned subsets, unsigned partition, unsigned bits)
{
    __m256i indices = spread_texels(bptc_even_indices(packed, subsets, partition, bits), bits);
    __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)bptc_weights[bits]));
    __m256i second = _mm256_shuffle_epi8(table, indices);
    return _mm256_slli_epi16(second, 8) | _mm256_sub_epi16(_mm256_set1_epi16(64), second);
}

/* One channel of all end points, a byte each. Their top bits repeat below the parity bit. */
VECTOR_INLINE uint64_t widen_ends(uint64_t fields, unsigned size, uint64_t parities, unsigned extra)
{
    const unsigned precision = size + extra;
    const uint64_t ends = (spread(fields, size) << extra | parities) << (8 - precision);
    return ends | (ends >> precision & EACH_BYTE * bit_mask(8 - precision));
}

VECTOR_INLINE __m256i interpolate(uint64_t ends, __m256i picks, __m256i weights)
{
    __m256i sums = _mm256_maddubs_epi16(_mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t)ends), picks), weights);
    return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << (15 - 6)));
}

/* Up to 57 bits of a block, or all up to its end. */
VECTOR_INLINE uint64_t bits_at(const uint8_t *block, unsigned position)
{
    const unsigned byte = MIN(position / 8, HALF_BLOCK);
    uint64_t word;
    memcpy(&word, block + byte, sizeof word);
    return word >> (position - 8 * byte);
}

VECTOR_INLINE void write_channels(const __m256i channels[4], uint8_t *texels, size_t pitch)
{
    __m256i low = channels[0] | _mm256_slli_epi16(channels[1], 8),
            high = channels[2] | _mm256_slli_epi16(channels[3], 8);
    write_two_rows(_mm256_unpacklo_epi16(low, high), texels, 2 * pitch);
    write_two_rows(_mm256_unpackhi_epi16(low, high), texels + pitch, 2 * pitch);
}

VECTOR_INLINE void decode_bc7(const uint8_t *block, uint8_t *texels, size_t pitch)
{
    if (UNLIKELY(!block[0])) {
        write_channels((__m256i[4]){0}, texels, pitch);
        return;
    }
    const unsigned number = lowest_bit(block[0]);
    const struct bc7_mode *mode = &bc7_modes[number];
    const uint32_t header = bits_at(block, number + 1);
    const unsigned partition = _bzhi_u32(header, mode->partition_bits),
                   rotation = _bzhi_u32(header, mode->rotation_bits);
    const unsigned count = 2 * mode->subsets, extra = mode->parity_bits > 0, channel_size = count * mode->color_bits;
    const unsigned red_start = number + 1 + mode->partition_bits + mode->rotation_bits + mode->selector_bits;
    const unsigned parity_start = red_start + 3 * channel_size + count * mode->alpha_bits;
    const unsigned index_start = parity_start + mode->subsets * mode->parity_bits;

    __m256i color_weights = weigh_texels(bits_at(block, index_start), mode->subsets, partition, mode->index_bits[0]);
    __m256i alpha_weights = color_weights;
    if (mode->index_bits[1]) {
        const unsigned start = index_start + FORMAT_BC_TEXELS * mode->index_bits[0] - 1;
        alpha_weights = weigh_texels(bits_at(block, start), 1, 0, mode->index_bits[1]);
        if (header >> mode->rotation_bits & mode->selector_bits)
            SWAP(color_weights, alpha_weights);
    }
    const uint32_t subsets = mode->subsets == 3
                                 ? bptc_partitions[partition].of_three
                                 : _pdep_u32(bptc_partitions[partition].of_two * (mode->subsets - 1), 0x55555555);
    const __m256i picks =
        _mm256_mullo_epi16(spread_texels(subsets, 2), _mm256_set1_epi16(0x0202)) | _mm256_set1_epi16(0x0100);
    const uint64_t parities = mode->parity_bits == 1 ? _pdep_u64(bits_at(block, parity_start), 0x10001) * 0x101
                                                     : spread(bits_at(block, parity_start), extra);
    __m256i channels[4];
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        uint64_t ends = widen_ends(bits_at(block, red_start + i * channel_size), mode->color_bits, parities, extra);
        channels[i] = interpolate(ends, picks, color_weights);
    }
    const uint64_t alphas = widen_ends(bits_at(block, red_start + 3 * channel_size), mode->alpha_bits, parities, extra);
    channels[3] = interpolate(mode->alpha_bits ? alphas : UINT64_MAX, picks, alpha_weights);
    SWAP(channels[3], channels[(rotation + 3) % 4]);
    write_channels(channels, texels, pitch);
}

VECTOR_CODE void cpu_decode_blocks(VkFormat format, const uint8_t *blocks, uint32_t count, uint8_t *texels,
                                   size_t pitch)
{
    const size_t block_size = format_describe(format)->block_size;
    const size_t row_size = (size_t)FORMAT_BC_SIDE * format_describe(format_bc_decoded(format))->block_size;
    uint32_t done = 0;
    if (format >= VK_FORMAT_BC7_UNORM_BLOCK) {
        for (; done < count; done++)
            decode_bc7(blocks + done * block_size, texels + done * row_size, pitch);
    } else if (format < VK_FORMAT_BC6H_UFLOAT_BLOCK) {
        for (; done + 2 <= count; done += 2)
            decode_pair(format, blocks + done * block_size, block_size, texels + done * row_size, pitch);
    }
    if (done < count)
        format_bc_decode(format, blocks + done * block_size, count - done, texels + done * row_size, pitch);
}
