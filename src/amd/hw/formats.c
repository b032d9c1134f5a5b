/* The texel formats of buffers, images and colour targets. */
#include "amd/hw/formats.h"

static const struct data_format {
    uint8_t bits[4];
    uint8_t numbers[AMD_NUMBER_TYPE_COUNT];
} data_formats[AMD_DATA_FORMAT_COUNT] = {
    [AMD_DATA_8] = {{8}, {1, 2, 3, 4, 5, 6, 128}},
    [AMD_DATA_16] = {{16}, {7, 8, 9, 10, 11, 12, 0, 13}},
    [AMD_DATA_8_8] = {{8, 8}, {14, 15, 16, 17, 18, 19, 129}},
    [AMD_DATA_32] = {{32}, {0, 0, 0, 0, 20, 21, 0, 22}},
    [AMD_DATA_16_16] = {{16, 16}, {23, 24, 25, 26, 27, 28, 0, 29}},
    [AMD_DATA_10_11_11] = {{11, 11, 10}, {[AMD_NUMBER_FLOAT] = 36}},
    [AMD_DATA_10_10_10_2] = {{2, 10, 10, 10}, {44, 45, 0, 0, 48, 49}},
    [AMD_DATA_2_10_10_10] = {{10, 10, 10, 2}, {50, 51, 52, 53, 54, 55}},
    [AMD_DATA_8_8_8_8] = {{8, 8, 8, 8}, {56, 57, 58, 59, 60, 61, 130}},
    [AMD_DATA_32_32] = {{32, 32}, {0, 0, 0, 0, 62, 63, 0, 64}},
    [AMD_DATA_16_16_16_16] = {{16, 16, 16, 16}, {65, 66, 67, 68, 69, 70, 0, 71}},
    [AMD_DATA_32_32_32] = {{32, 32, 32}, {0, 0, 0, 0, 72, 73, 0, 74}},
    [AMD_DATA_32_32_32_32] = {{32, 32, 32, 32}, {0, 0, 0, 0, 75, 76, 0, 77}},
    [AMD_DATA_5_9_9_9] = {{9, 9, 9}, {[AMD_NUMBER_FLOAT] = 132}},
    [AMD_DATA_5_6_5] = {{5, 6, 5}, {133}},
    [AMD_DATA_1_5_5_5] = {{5, 5, 5, 1}, {134}},
    [AMD_DATA_5_5_5_1] = {{1, 5, 5, 5}, {135}},
    [AMD_DATA_4_4_4_4] = {{4, 4, 4, 4}, {136}},
};

/* The block-compressed formats are numbered in Vulkan's order. */
enum { FIRST_BC = 169, LAST_BC = FIRST_BC + VK_FORMAT_BC7_SRGB_BLOCK - VK_FORMAT_BC1_RGBA_UNORM_BLOCK };

static const uint8_t channel_types[AMD_NUMBER_TYPE_COUNT] = {FORMAT_UNORM, FORMAT_SNORM, FORMAT_USCALED, FORMAT_SSCALED,
                                                             FORMAT_UINT,  FORMAT_SINT,  FORMAT_SRGB,    FORMAT_SFLOAT};

unsigned amd_format_number(enum amd_data_format data, enum amd_number_type type)
{
    return data < AMD_DATA_FORMAT_COUNT ? data_formats[data].numbers[type] : 0;
}

static struct format_info describe(enum amd_data_format data, enum amd_number_type type)
{
    if (data == AMD_DATA_5_9_9_9)
        return *format_describe(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32);
    if (data == AMD_DATA_10_11_11)
        return *format_describe(VK_FORMAT_B10G11R11_UFLOAT_PACK32);
    const uint8_t *bits = data_formats[data].bits;
    struct format_info info = {.aspects = VK_IMAGE_ASPECT_COLOR_BIT, .block_width = 1, .block_height = 1};
    unsigned shift = 0;
    for (unsigned i = 0; i < 4 && bits[i]; shift += bits[i++]) {
        bool is_linear_alpha = type == AMD_NUMBER_SRGB && i == 3;
        info.channels[info.channel_count++] =
            (struct format_channel){is_linear_alpha ? FORMAT_UNORM : channel_types[type], bits[i], shift};
    }
    info.block_size = shift / 8;
    info.packed_bits = bits[0] % 8 ? shift : 0;
    return info;
}

bool amd_describe_format(unsigned number, struct format_info *info)
{
    if (number >= FIRST_BC && number <= LAST_BC) {
        *info = *format_describe(VK_FORMAT_BC1_RGBA_UNORM_BLOCK + number - FIRST_BC);
        return true;
    }
    for (enum amd_data_format data = 0; number && data < AMD_DATA_FORMAT_COUNT; data++) {
        for (enum amd_number_type type = 0; type < AMD_NUMBER_TYPE_COUNT; type++) {
            if (data_formats[data].numbers[type] == number) {
                *info = describe(data, type);
                return true;
            }
        }
    }
    return false;
}

/* Whether each of the wanted channels is one of the candidate's. */
static bool match_channels(const struct format_info *wanted, const struct format_info *candidate, unsigned *select)
{
    *select = 0;
    for (unsigned i = 0; i < 4; i++) {
        const struct format_channel *channel = &wanted->channels[i];
        unsigned source = 0;
        while (source < 4 && memcmp(channel, &candidate->channels[source], sizeof *channel) != 0)
            source++;
        if (channel->type == FORMAT_NONE)
            *select |= (i == 3 ? AMD_SELECT_1 : AMD_SELECT_0) << i * AMD_SELECT_BITS;
        else if (source < 4)
            *select |= (AMD_SELECT_X + source) << i * AMD_SELECT_BITS;
        else
            return false;
    }
    return wanted->block_size == candidate->block_size && wanted->channel_count == candidate->channel_count;
}

unsigned amd_swapped_component(enum amd_component_swap swap, unsigned channel_count, unsigned channel)
{
    static const char *const orders[4][4] = {
        {"0", "01", "012", "0123"}, {"1", "03", "013", "2103"}, {"2", "10", "210", "3210"}, {"3", "30", "310", "3012"}};
    return orders[swap][channel_count - 1][channel] - '0';
}

static bool swap_gives(enum amd_component_swap swap, unsigned channel_count, unsigned selects)
{
    for (unsigned channel = 0; channel < channel_count; channel++) {
        unsigned shift = amd_swapped_component(swap, channel_count, channel) * AMD_SELECT_BITS;
        if ((selects >> shift & bit_mask(AMD_SELECT_BITS)) != AMD_SELECT_X + channel)
            return false;
    }
    return true;
}

/* BC1 without alpha is BC1 whose alpha is not looked at. */
static struct amd_texel_format translate_compressed(VkFormat format)
{
    const bool lacks_alpha = format < VK_FORMAT_BC1_RGBA_UNORM_BLOCK;
    const unsigned channels = format_describe(format)->channel_count;
    unsigned selects = AMD_SELECT_XYZW & bit_mask(channels * AMD_SELECT_BITS);
    if (channels < 4)
        selects |= AMD_SELECT_1 << 3 * AMD_SELECT_BITS;
    return (struct amd_texel_format){
        FIRST_BC + format - (lacks_alpha ? VK_FORMAT_BC1_RGB_UNORM_BLOCK : VK_FORMAT_BC1_RGBA_UNORM_BLOCK), selects};
}

struct amd_texel_format amd_translate_format(VkFormat format)
{
    const struct format_info *info = format_describe(format);
    if (format >= VK_FORMAT_BC1_RGB_UNORM_BLOCK && format <= VK_FORMAT_BC7_SRGB_BLOCK)
        return translate_compressed(format);
    for (enum amd_data_format data = 0; data < AMD_DATA_FORMAT_COUNT; data++) {
        for (enum amd_number_type type = 0; type < AMD_NUMBER_TYPE_COUNT; type++) {
            unsigned selects, swap = AMD_SWAP_STANDARD;
            const struct format_info candidate = describe(data, type);
            if (!data_formats[data].numbers[type] || !match_channels(info, &candidate, &selects))
                continue;
            while (swap <= AMD_SWAP_ALTERNATE_REVERSE && !swap_gives(swap, info->channel_count, selects))
                swap++;
            return (struct amd_texel_format){data_formats[data].numbers[type],  selects, data, type, swap,
                                             swap <= AMD_SWAP_ALTERNATE_REVERSE};
        }
    }
    return (struct amd_texel_format){0};
}
