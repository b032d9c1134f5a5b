/* Shares the tiles of the screen among the pixel pipes that a card has. */
#include "intel/hw/slices.h"

enum { SUBSLICES_PER_PIPE = 2, SIDE_BITS = 4, NIBBLES = 8 };

uint32_t intel_pixel_pipes(uint32_t subslices)
{
    uint32_t pipes = 0;
    for_each_bit (subslice, subslices)
        pipes |= BIT(subslice / SUBSLICES_PER_PIPE);
    return pipes;
}

/* Each row goes through the pipes in turn. It starts at its own number read backwards, as a fraction of their count,
 * so that neighbouring rows start far apart. */
void intel_fill_slice_tables(uint32_t tables[INTEL_SLICE_TABLE_DWORDS], uint32_t pipes)
{
    unsigned names[INTEL_SLICE_TABLE_SIDE] = {0}, count = 0;
    for_each_bit (pipe, pipes)
        names[count++] = pipe;
    for (unsigned dword = 0; dword < INTEL_SLICE_TABLE_DWORDS; dword++) {
        unsigned row = dword * NIBBLES / INTEL_SLICE_TABLE_SIDE % INTEL_SLICE_TABLE_SIDE, backwards = 0, entries = 0;
        for_each_bit (bit, row)
            backwards |= BIT(SIDE_BITS - 1 - bit);
        unsigned first = (backwards * count >> SIDE_BITS) + dword * NIBBLES % INTEL_SLICE_TABLE_SIDE;
        for (unsigned i = 0; i < NIBBLES; i++)
            entries |= names[(first + i) % MAX(count, 1)] << 4 * i;
        tables[dword] = entries;
    }
}
