/* The tables that define BC7's blocks. BC6H shares the partitions and weights. */
#pragma once

#include "util/format_bc.h"

/* A subset's anchor is the texel whose index leaves out its highest bit. That of the first subset is texel 0. */
extern const struct bptc_partition {
    uint16_t of_two; /* a bit for each texel */
    uint8_t anchor_of_two, anchors_of_three[2];
    uint32_t of_three; /* two bits for each texel */
} bptc_partitions[64];

extern const struct bc7_mode {
    uint8_t subsets, partition_bits, rotation_bits, selector_bits;
    uint8_t color_bits, alpha_bits;
    uint8_t parity_bits; /* in a subset: one more bit for all channels of each end point, or of both */
    uint8_t index_bits[2];
} bc7_modes[8];

/* The second end point's share in 64ths, by the size of an index and the index. */
extern const uint8_t bptc_weights[5][16];

/* Puts the anchors' missing bits in, so that all indices have one size. */
static inline uint64_t bptc_even_indices(uint64_t packed, unsigned subsets, unsigned number, unsigned bits)
{
    const struct bptc_partition *partition = &bptc_partitions[number];
    uint32_t anchors = BIT(0);
    if (subsets == 2)
        anchors |= BIT(partition->anchor_of_two);
    else if (subsets == 3)
        anchors |= BIT(partition->anchors_of_three[0]) | BIT(partition->anchors_of_three[1]);
    for_each_bit (anchor, anchors)
        packed += packed & ~bit_mask((anchor + 1) * bits - 1);
    return packed;
}
