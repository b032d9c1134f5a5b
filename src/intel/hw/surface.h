/* How DG2 names formats, and where it keeps each texel of an image. */
#pragma once

#include <vulkan/vulkan_core.h>

#include "intel/hw/layouts.h"

enum { INTEL_SURFACE_FORMAT_RAW = 511, INTEL_SURFACE_STATE_BYTES = 64 };
enum { INTEL_TILE64_BYTES = 65536, INTEL_TILE64_SAMPLES = 4, INTEL_MAX_LOG_SAMPLES = 4 };

/* VK_FORMAT_UNDEFINED for a number that Vulkan has no name for. */
VkFormat intel_surface_format(unsigned number);

enum {
    INTEL_CAN_SAMPLE = BIT(0),
    INTEL_CAN_FILTER = BIT(1),
    INTEL_CAN_STORE = BIT(2),
    INTEL_CAN_RENDER = BIT(3),
    INTEL_CAN_BLEND = BIT(4),
    INTEL_CAN_FETCH = BIT(5), /* as a vertex attribute */
    INTEL_CAN_LOAD = BIT(6),  /* through the data port */
};

/* No abilities for a format that the hardware lacks. */
struct intel_format_support {
    uint16_t number;
    uint8_t abilities;
    bool swaps_red_and_blue; /* `number` is the format with those two the other way round */
} intel_format_support(VkFormat format);

/* Where the bits of a byte's column and row go in a row of Tile4 tiles. A tile is 128 bytes by 32 rows: 2 by 4 blocks,
 * each of 4 by 2 cache lines, each of 16 bytes by 4 rows. */
static const struct intel_tile_field {
    bool of_row;
    uint32_t mask;
    uint8_t shift;
} intel_tile4_fields[] = {{false, 15, 0}, {true, 3, 4},  {false, 48, 2},   {true, 4, 6},
                          {false, 64, 3}, {true, 24, 7}, {false, ~127u, 5}};

struct intel_image_layout {
    uint8_t tiling, block_size, block_width, block_height;
    uint8_t samples;          /* those kept as planes; interleaved ones are part of the size */
    uint8_t align_x, align_y; /* of each level, in blocks */
    uint32_t width, height;   /* of level 0, in texels */
    uint32_t pitch;           /* bytes */
    uint32_t layer_rows;      /* rows of blocks from one layer to the next */
};

/* All levels of a layer share one plane: level 1 lies below level 0, and the rest in a column to its right. */
VkOffset2D intel_level_origin(const struct intel_image_layout *layout, unsigned level);
/* In blocks, with the padding. */
VkExtent2D intel_level_size(const struct intel_image_layout *layout, unsigned level);

/* Depth and stencil interleave their samples, which double the width, then the height, and so on. */
static inline unsigned intel_interleave_shift(uint32_t samples, unsigned axis)
{
    return (log2_floor(samples) + !axis) / 2;
}

/* Pairs of pixels alternate with the same pair's other samples. */
static inline uint32_t intel_interleave(uint32_t position, uint32_t samples, uint32_t sample, unsigned axis)
{
    uint32_t own = sample >> axis;
    return (position & ~1u) << intel_interleave_shift(samples, axis) | (own & 4) | (own & 1) << 1 | (position & 1);
}

/* Bytes by rows, for each of the samples that share the tile. */
VkExtent2D intel_tile64_extent(const struct intel_image_layout *layout);

/* The byte at which a block begins; `x` and `y` count blocks in the plane. */
uint64_t intel_block_offset(const struct intel_image_layout *layout, uint32_t x, uint32_t y, uint32_t layer,
                            uint32_t sample);
