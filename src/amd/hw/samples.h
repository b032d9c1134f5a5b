/* Vulkan's standard sample positions, as PA_SC_AA_SAMPLE_LOCS takes them. */
#pragma once

#include "util/macros.h"

#define AMD_SAMPLE(index, x, y) ((uint64_t)(((x)&0xf) | ((y)&0xf) << 4) << 8 * (index))

/* A byte for each sample: x and y in signed sixteenths of a pixel from its centre. They are ordered by distance. */
static inline uint64_t amd_sample_places(unsigned samples)
{
    switch (samples) {
    case 2: return AMD_SAMPLE(0, 4, 4) | AMD_SAMPLE(1, -4, -4);
    case 4: return AMD_SAMPLE(0, -2, -6) | AMD_SAMPLE(1, 6, -2) | AMD_SAMPLE(2, -6, 2) | AMD_SAMPLE(3, 2, 6);
    case 8:
        return AMD_SAMPLE(0, 1, -3) | AMD_SAMPLE(1, -1, 3) | AMD_SAMPLE(2, 5, 1) | AMD_SAMPLE(3, -3, -5) |
               AMD_SAMPLE(4, -5, 5) | AMD_SAMPLE(5, -7, -1) | AMD_SAMPLE(6, 3, 7) | AMD_SAMPLE(7, 7, -7);
    default: return 0;
    }
}
