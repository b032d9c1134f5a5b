/* BC6H and BC7, as the Khronos Data Format Specification defines them. A block's mode splits its texels into subsets,
 * each with two end points. */
#include "util/format_bptc.h"

#define EACH_FIELD UINT64_C(0x0001000100010001)
#define COLOR_BYTES UINT64_C(0x000000ff00ff00ff)
#define ALPHA_BYTE UINT64_C(0x00ff000000000000)

enum { FIELD_BITS = 16 };
enum { HALF_ONE = 0x3c00, HALF_SIGN = 0x8000 };

const struct bptc_partition bptc_partitions[64] = {
    {0xcccc, 15, {3, 15}, 0xaa685050},  {0x8888, 15, {3, 8}, 0x6a5a5040},  {0xeeee, 15, {15, 8}, 0x5a5a4200},
    {0xecc8, 15, {15, 3}, 0x5450a0a8},  {0xc880, 15, {8, 15}, 0xa5a50000}, {0xfeec, 15, {3, 15}, 0xa0a05050},
    {0xfec8, 15, {15, 3}, 0x5555a0a0},  {0xec80, 15, {15, 8}, 0x5a5a5050}, {0xc800, 15, {8, 15}, 0xaa550000},
    {0xffec, 15, {8, 15}, 0xaa555500},  {0xfe80, 15, {6, 15}, 0xaaaa5500}, {0xe800, 15, {6, 15}, 0x90909090},
    {0xffe8, 15, {6, 15}, 0x94949494},  {0xff00, 15, {5, 15}, 0xa4a4a4a4}, {0xfff0, 15, {3, 15}, 0xa9a59450},
    {0xf000, 15, {3, 8}, 0x2a0a4250},   {0xf710, 15, {3, 15}, 0xa5945040}, {0x008e, 2, {3, 8}, 0x0a425054},
    {0x7100, 8, {8, 15}, 0xa5a5a500},   {0x08ce, 2, {15, 3}, 0x55a0a0a0},  {0x008c, 2, {3, 15}, 0xa8a85454},
    {0x7310, 8, {3, 8}, 0x6a6a4040},    {0x3100, 8, {6, 15}, 0xa4a45000},  {0x8cce, 15, {10, 8}, 0x1a1a0500},
    {0x088c, 2, {5, 3}, 0x0050a4a4},    {0x3110, 8, {8, 15}, 0xaaa59090},  {0x6666, 2, {8, 6}, 0x14696914},
    {0x366c, 2, {6, 10}, 0x69691400},   {0x17e8, 8, {8, 15}, 0xa08585a0},  {0x0ff0, 8, {5, 15}, 0xaa821414},
    {0x718e, 2, {15, 10}, 0x50a4a450},  {0x399c, 2, {15, 8}, 0x6a5a0200},  {0xaaaa, 15, {8, 15}, 0xa9a58000},
    {0xf0f0, 15, {15, 3}, 0x5090a0a8},  {0x5a5a, 6, {3, 15}, 0xa8a09050},  {0x33cc, 8, {5, 10}, 0x24242424},
    {0x3c3c, 2, {6, 10}, 0x00aa5500},   {0x55aa, 8, {10, 8}, 0x24924924},  {0x9696, 15, {8, 9}, 0x24499224},
    {0xa55a, 15, {15, 10}, 0x50a50a50}, {0x73ce, 2, {15, 6}, 0x500aa550},  {0x13c8, 8, {3, 15}, 0xaaaa4444},
    {0x324c, 2, {15, 8}, 0x66660000},   {0x3bdc, 2, {5, 15}, 0xa5a0a5a0},  {0x6996, 2, {15, 3}, 0x50a050a0},
    {0xc33c, 15, {15, 6}, 0x69286928},  {0x9966, 15, {15, 6}, 0x44aaaa44}, {0x0660, 6, {15, 8}, 0x66666600},
    {0x0272, 6, {3, 15}, 0xaa444444},   {0x04e4, 2, {15, 3}, 0x54a854a8},  {0x4e40, 6, {5, 15}, 0x95809580},
    {0x2720, 8, {5, 15}, 0x96969600},   {0xc936, 15, {5, 15}, 0xa85454a8}, {0x936c, 15, {8, 15}, 0x80959580},
    {0x39c6, 2, {5, 15}, 0xaa141414},   {0x639c, 2, {10, 15}, 0x96960000}, {0x9336, 15, {5, 15}, 0xaaaa1414},
    {0x9cc6, 15, {10, 15}, 0xa05050a0}, {0x817e, 15, {8, 15}, 0xa0a5a5a0}, {0xe718, 15, {13, 15}, 0x96000000},
    {0xccf0, 15, {15, 3}, 0x40804080},  {0x0fcc, 2, {12, 15}, 0xa9a8a9a8}, {0x7744, 2, {3, 15}, 0xaaaaaa44},
    {0xee22, 15, {3, 8}, 0x2a4a5254},
};

const struct bc7_mode bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 2, {3, 0}}, {2, 6, 0, 0, 6, 0, 1, {3, 0}}, {3, 6, 0, 0, 5, 0, 0, {2, 0}},
    {2, 6, 0, 0, 7, 0, 2, {2, 0}}, {1, 0, 2, 1, 5, 6, 0, {2, 3}}, {1, 0, 2, 0, 7, 8, 0, {2, 2}},
    {1, 0, 0, 0, 7, 7, 2, {4, 0}}, {2, 6, 0, 0, 5, 5, 2, {2, 0}},
};

const uint8_t bptc_weights[5][16] = {
    [2] = {0, 21, 43, 64},
    [3] = {0, 9, 18, 27, 37, 46, 55, 64},
    [4] = {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64},
};

enum bc6h_value { R0, G0, B0, R1, G1, B1, R2, G2, B2, R3, G3, B3, BC6H_VALUES };

/* By the mode's number. Reserved ones have no subsets. */
static const struct bc6h_mode {
    uint8_t subsets, bits;
    uint8_t delta_bits[3]; /* zero if the end points are not differences from the first */
    struct bc6h_field {
        uint8_t value, first_bit, last_bit;
    } fields[23];
} bc6h_modes[32] = {
    [0x00] = {2,
              10,
              {5, 5, 5},
              {{G2, 4, 4},
               {B2, 4, 4},
               {B3, 4, 4},
               {R0, 0, 9},
               {G0, 0, 9},
               {B0, 0, 9},
               {R1, 0, 4},
               {G3, 4, 4},
               {G2, 0, 3},
               {G1, 0, 4},
               {B3, 0, 0},
               {G3, 0, 3},
               {B1, 0, 4},
               {B3, 1, 1},
               {B2, 0, 3},
               {R2, 0, 4},
               {B3, 2, 2},
               {R3, 0, 4},
               {B3, 3, 3}}},
    [0x01] = {2, 7, {6, 6, 6}, {{G2, 5, 5}, {G3, 4, 4}, {G3, 5, 5}, {R0, 0, 6}, {B3, 0, 0}, {B3, 1, 1},
                                {B2, 4, 4}, {G0, 0, 6}, {B2, 5, 5}, {B3, 2, 2}, {G2, 4, 4}, {B0, 0, 6},
                                {B3, 3, 3}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3}, {G1, 0, 5},
                                {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 5}, {R3, 0, 5}}},
    [0x02] = {2,
              11,
              {5, 4, 4},
              {{R0, 0, 9},
               {G0, 0, 9},
               {B0, 0, 9},
               {R1, 0, 4},
               {R0, 10, 10},
               {G2, 0, 3},
               {G1, 0, 3},
               {G0, 10, 10},
               {B3, 0, 0},
               {G3, 0, 3},
               {B1, 0, 3},
               {B0, 10, 10},
               {B3, 1, 1},
               {B2, 0, 3},
               {R2, 0, 4},
               {B3, 2, 2},
               {R3, 0, 4},
               {B3, 3, 3}}},
    [0x03] = {1, 10, {0, 0, 0}, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 9}, {G1, 0, 9}, {B1, 0, 9}}},
    [0x06] = {2, 11, {4, 5, 4}, {{R0, 0, 9}, {G0, 0, 9},   {B0, 0, 9}, {R1, 0, 3}, {R0, 10, 10}, {G3, 4, 4}, {G2, 0, 3},
                                 {G1, 0, 4}, {G0, 10, 10}, {G3, 0, 3}, {B1, 0, 3}, {B0, 10, 10}, {B3, 1, 1}, {B2, 0, 3},
                                 {R2, 0, 3}, {B3, 0, 0},   {B3, 2, 2}, {R3, 0, 3}, {G2, 4, 4},   {B3, 3, 3}}},
    [0x07] = {1,
              11,
              {9, 9, 9},
              {{R0, 0, 9},
               {G0, 0, 9},
               {B0, 0, 9},
               {R1, 0, 8},
               {R0, 10, 10},
               {G1, 0, 8},
               {G0, 10, 10},
               {B1, 0, 8},
               {B0, 10, 10}}},
    [0x0a] = {2, 11, {4, 4, 5}, {{R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9},   {R1, 0, 3},   {R0, 10, 10},
                                 {B2, 4, 4}, {G2, 0, 3}, {G1, 0, 3},   {G0, 10, 10}, {B3, 0, 0},
                                 {G3, 0, 3}, {B1, 0, 4}, {B0, 10, 10}, {B2, 0, 3},   {R2, 0, 3},
                                 {B3, 1, 1}, {B3, 2, 2}, {R3, 0, 3},   {B3, 4, 4},   {B3, 3, 3}}},
    [0x0b] = {1,
              12,
              {8, 8, 8},
              {{R0, 0, 9},
               {G0, 0, 9},
               {B0, 0, 9},
               {R1, 0, 7},
               {R0, 11, 10},
               {G1, 0, 7},
               {G0, 11, 10},
               {B1, 0, 7},
               {B0, 11, 10}}},
    [0x0e] = {2,
              9,
              {5, 5, 5},
              {{R0, 0, 8},
               {B2, 4, 4},
               {G0, 0, 8},
               {G2, 4, 4},
               {B0, 0, 8},
               {B3, 4, 4},
               {R1, 0, 4},
               {G3, 4, 4},
               {G2, 0, 3},
               {G1, 0, 4},
               {B3, 0, 0},
               {G3, 0, 3},
               {B1, 0, 4},
               {B3, 1, 1},
               {B2, 0, 3},
               {R2, 0, 4},
               {B3, 2, 2},
               {R3, 0, 4},
               {B3, 3, 3}}},
    [0x0f] = {1,
              16,
              {4, 4, 4},
              {{R0, 0, 9},
               {G0, 0, 9},
               {B0, 0, 9},
               {R1, 0, 3},
               {R0, 15, 10},
               {G1, 0, 3},
               {G0, 15, 10},
               {B1, 0, 3},
               {B0, 15, 10}}},
    [0x12] = {2,
              8,
              {6, 5, 5},
              {{R0, 0, 7},
               {G3, 4, 4},
               {B2, 4, 4},
               {G0, 0, 7},
               {B3, 2, 2},
               {G2, 4, 4},
               {B0, 0, 7},
               {B3, 3, 3},
               {B3, 4, 4},
               {R1, 0, 5},
               {G2, 0, 3},
               {G1, 0, 4},
               {B3, 0, 0},
               {G3, 0, 3},
               {B1, 0, 4},
               {B3, 1, 1},
               {B2, 0, 3},
               {R2, 0, 5},
               {R3, 0, 5}}},
    [0x16] = {2, 8, {5, 6, 5}, {{R0, 0, 7}, {B3, 0, 0}, {B2, 4, 4}, {G0, 0, 7}, {G2, 5, 5}, {G2, 4, 4}, {B0, 0, 7},
                                {G3, 5, 5}, {B3, 4, 4}, {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 5}, {G3, 0, 3},
                                {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4}, {B3, 3, 3}}},
    [0x1a] = {2, 8, {5, 5, 6}, {{R0, 0, 7}, {B3, 1, 1}, {B2, 4, 4}, {G0, 0, 7}, {B2, 5, 5}, {G2, 4, 4}, {B0, 0, 7},
                                {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 4}, {B3, 0, 0},
                                {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4}, {B3, 3, 3}}},
    [0x1e] = {2, 6, {0, 0, 0}, {{R0, 0, 5}, {G3, 4, 4}, {B3, 0, 0}, {B3, 1, 1}, {B2, 4, 4}, {G0, 0, 5},
                                {G2, 5, 5}, {B2, 5, 5}, {B3, 2, 2}, {G2, 4, 4}, {B0, 0, 5}, {G3, 5, 5},
                                {B3, 3, 3}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3}, {G1, 0, 5},
                                {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 5}, {R3, 0, 5}}},
};

struct bit_reader {
    unsigned __int128 bits;
    unsigned position;
};

struct texel_indices {
    uint64_t packed;
    const uint8_t *weights;
    unsigned bits;
    uint32_t subsets;
    unsigned subset_bits;
};

static struct bit_reader start_reading(const uint8_t *block)
{
    struct bit_reader reader = {0};
    memcpy(&reader.bits, block, sizeof reader.bits);
    return reader;
}

static uint32_t read_bits(struct bit_reader *reader, unsigned count)
{
    uint32_t value = (uint32_t)reader->bits & (BIT(count) - 1);
    reader->bits >>= count % 32;
    reader->position += count;
    return value;
}

static struct texel_indices read_indices(struct bit_reader *reader, unsigned subsets, unsigned number, unsigned bits)
{
    const struct bptc_partition *partition = &bptc_partitions[number];
    struct texel_indices indices = {bptc_even_indices((uint64_t)reader->bits, subsets, number, bits),
                                    bptc_weights[bits], bits};
    reader->bits >>= FORMAT_BC_TEXELS * bits - subsets;
    indices.subsets = subsets == 3 ? partition->of_three : subsets == 2 ? partition->of_two : 0;
    indices.subset_bits = subsets == 3 ? 2 : 1;
    return indices;
}

struct texel_index {
    unsigned subset, weight;
};

static struct texel_index next_index(struct texel_indices *indices)
{
    struct texel_index index = {indices->subsets & (BIT(indices->subset_bits) - 1),
                                indices->weights[indices->packed & (BIT(indices->bits) - 1)]};
    indices->subsets >>= indices->subset_bits;
    indices->packed >>= indices->bits;
    return index;
}

static int interpolate(int first, int second, int weight)
{
    return (first * (64 - weight) + second * weight + 32) >> 6;
}

/* Each end point has its channels in 16-bit fields, so that one multiplication weighs them all. */
static void read_bc7_ends(struct bit_reader *reader, const struct bc7_mode *mode, uint64_t *ends)
{
    unsigned count = 2 * mode->subsets, extra = mode->parity_bits > 0, parity = 0;
    for (unsigned channel = 0; channel < (mode->alpha_bits ? 4 : 3); channel++) {
        unsigned bits = channel < 3 ? mode->color_bits : mode->alpha_bits;
        for (unsigned end = 0; end < count; end++)
            ends[end] |= (uint64_t)read_bits(reader, bits) << (FIELD_BITS * channel + 8 - bits);
    }
    /* Alpha has as many bits as a colour wherever there are parity bits. */
    unsigned color_bits = mode->color_bits + extra, alpha_bits = mode->alpha_bits + extra;
    for (unsigned end = 0; end < count; end++) {
        if (end % 2 < mode->parity_bits)
            parity = read_bits(reader, 1);
        uint64_t value = ends[end] | parity * EACH_FIELD << (8 - color_bits);
        uint64_t alpha = mode->alpha_bits ? value | value >> alpha_bits : UINT64_MAX;
        ends[end] = ((value | value >> color_bits) & COLOR_BYTES) | (alpha & ALPHA_BYTE);
    }
}

static uint64_t interpolate_fields(const uint64_t *ends, struct texel_index index)
{
    const uint64_t *pair = &ends[2 * index.subset];
    return (pair[0] * (64 - index.weight) + pair[1] * index.weight + 32 * EACH_FIELD) >> 6;
}

void format_bc7_decode_block(const uint8_t *block, uint8_t texels[FORMAT_BC_TEXELS][4])
{
    if (!block[0]) {
        memset(texels, 0, FORMAT_BC_TEXELS * sizeof *texels);
        return;
    }
    struct bit_reader reader = start_reading(block);
    const struct bc7_mode *mode = &bc7_modes[lowest_bit(block[0])];
    read_bits(&reader, lowest_bit(block[0]) + 1);
    unsigned partition = read_bits(&reader, mode->partition_bits), rotation = read_bits(&reader, mode->rotation_bits);
    bool crossed = read_bits(&reader, mode->selector_bits);
    uint64_t ends[6] = {0};
    read_bc7_ends(&reader, mode, ends);

    struct texel_indices color = read_indices(&reader, mode->subsets, partition, mode->index_bits[0]);
    struct texel_indices alpha = mode->index_bits[1] ? read_indices(&reader, 1, 0, mode->index_bits[1]) : color;
    if (crossed)
        SWAP(color, alpha);
    for (unsigned i = 0; i < FORMAT_BC_TEXELS; i++) {
        uint64_t fields = (interpolate_fields(ends, next_index(&color)) & COLOR_BYTES) |
                          (interpolate_fields(ends, next_index(&alpha)) & ALPHA_BYTE);
        fields |= fields >> 8;
        uint32_t texel = (uint16_t)fields | (uint32_t)(fields >> 32) << 16;
        memcpy(texels[i], &texel, sizeof texel);
    }
    for (unsigned i = 0; rotation && i < FORMAT_BC_TEXELS; i++)
        SWAP(texels[i][3], texels[i][rotation - 1]);
}

/* Stretches an end point to 16 bits. */
static int unquantize(int value, unsigned bits, bool is_signed)
{
    int magnitude = value < 0 ? -value : value, largest = (int)bit_mask(bits - is_signed);
    if (bits == 16 || !value)
        return value;
    int stretched = magnitude >= largest ? UINT16_MAX >> is_signed : (2 * magnitude + 1) << (15 - bits);
    return value < 0 ? -stretched : stretched;
}

static void read_bc6h_ends(struct bit_reader *reader, const struct bc6h_mode *mode, bool is_signed, int *ends)
{
    uint32_t values[BC6H_VALUES] = {0};
    unsigned header_bits = mode->subsets == 2 ? 77 : 65;
    for (const struct bc6h_field *field = mode->fields; reader->position < header_bits; field++) {
        if (field->first_bit <= field->last_bit) {
            values[field->value] |= read_bits(reader, field->last_bit - field->first_bit + 1) << field->first_bit;
            continue;
        }
        for (unsigned bit = field->first_bit; bit >= field->last_bit; bit--)
            values[field->value] |= read_bits(reader, 1) << bit;
    }
    for (unsigned i = 0; i < BC6H_VALUES; i++) {
        uint32_t value = values[i];
        if (i >= R1 && mode->delta_bits[0])
            value = (values[i % 3] + sign_extend(value, mode->delta_bits[i % 3])) & bit_mask(mode->bits);
        ends[i] = unquantize(is_signed ? (int)sign_extend(value, mode->bits) : (int)value, mode->bits, is_signed);
    }
}

/* The scale maps the largest value to the largest finite half. */
static uint16_t to_half(int value, bool is_signed)
{
    return value < 0 ? HALF_SIGN | -value * 31 >> 5 : value * 31 >> (is_signed ? 5 : 6);
}

void format_bc6h_decode_block(const uint8_t *block, bool is_signed, uint16_t texels[FORMAT_BC_TEXELS][4])
{
    struct bit_reader reader = start_reading(block);
    const struct bc6h_mode *mode = &bc6h_modes[read_bits(&reader, block[0] & 2 ? 5 : 2)];
    int ends[BC6H_VALUES] = {0};
    struct texel_indices indices = {.weights = &(const uint8_t){0}};
    if (mode->subsets) {
        read_bc6h_ends(&reader, mode, is_signed, ends);
        unsigned partition = mode->subsets == 2 ? read_bits(&reader, 5) : 0;
        indices = read_indices(&reader, mode->subsets, partition, mode->subsets == 2 ? 3 : 4);
    }
    for (unsigned i = 0; i < FORMAT_BC_TEXELS; i++) {
        struct texel_index index = next_index(&indices);
        const int *first = &ends[index.subset ? R2 : R0], *second = first + 3;
        for (unsigned channel = 0; channel < 3; channel++)
            texels[i][channel] = to_half(interpolate(first[channel], second[channel], index.weight), is_signed);
        texels[i][3] = HALF_ONE;
    }
}
