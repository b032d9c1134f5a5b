/* Where the texels of an image lie in memory, on a chip with 16 pipes and 16 packers. */
#pragma once

#include "util/macros.h"

/* The block size, then the order inside it: standard, display, depth (Z) or render. */
enum amd_swizzle_mode {
    AMD_SWIZZLE_LINEAR = 0,
    AMD_SWIZZLE_4K_S_X = 21,
    AMD_SWIZZLE_4K_D_X = 22,
    AMD_SWIZZLE_64K_Z_X = 24,
    AMD_SWIZZLE_64K_S_X = 25,
    AMD_SWIZZLE_64K_D_X = 26,
    AMD_SWIZZLE_64K_R_X = 27,
};

enum { AMD_MAX_LEVELS = 15, AMD_AXES = 4, AMD_PATTERN_BITS = 9 };

/* Sizes count elements: texels, or the blocks of a compressed format. */
struct amd_surface {
    enum amd_swizzle_mode mode;
    bool is_3d;
    uint32_t element_size, width, height, levels, samples;
    uint32_t pitch; /* of a linear image with one level; 0 for the least */
};

struct amd_layout {
    uint8_t element_log2, block_log2; /* of bytes */
    uint8_t extent_log2[3];           /* of a block */
    uint64_t slab_size;               /* all levels of as many layers or slices as a block is deep */
    struct amd_level {
        uint64_t offset;
        uint32_t pitch;          /* in blocks */
        uint32_t tail_x, tail_y; /* small levels share a block */
    } levels[AMD_MAX_LEVELS];
    uint8_t first_in_tail, tail_log2[2]; /* the first of those, and the most that it can measure */
    /* The address bits that each bit of x, y, z and the sample flips. */
    uint16_t flips[AMD_AXES][AMD_PATTERN_BITS];
};

/* False if the combination is not known. */
bool amd_compute_layout(const struct amd_surface *surface, struct amd_layout *layout);

/* `at` is x, y, the layer or slice, and the sample. A surface's address may have bits set below the block size: they
 * flip the same bits inside every block, which spreads surfaces over the memory channels. */
uint64_t amd_element_address(const struct amd_layout *layout, uint64_t base, unsigned level,
                             const uint32_t at[AMD_AXES]);

/* The same for the first block of a level in one layer or slice: the address of a surface that begins there. */
uint64_t amd_level_address(const struct amd_layout *layout, uint64_t base, unsigned level, uint32_t layer);
