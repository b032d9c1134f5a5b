/* From the place of a texel to its byte. */
#include "intel/hw/surface.h"

enum { TILE4_WIDTH = 128, TILE4_ROWS = 32, TILE4_BYTES = 4096, TILE_X_WIDTH = 512, TILE_X_ROWS = 8 };

static uint32_t level_blocks(uint32_t size, unsigned level, unsigned block, unsigned alignment)
{
    return align_up(DIV_ROUND_UP(MAX(size >> level, 1), block), alignment);
}

VkExtent2D intel_level_size(const struct intel_image_layout *layout, unsigned level)
{
    return (VkExtent2D){level_blocks(layout->width, level, layout->block_width, layout->align_x),
                        level_blocks(layout->height, level, layout->block_height, layout->align_y)};
}

VkOffset2D intel_level_origin(const struct intel_image_layout *layout, unsigned level)
{
    VkOffset2D origin = {0, 0};
    for (unsigned before = 0; before < level; before++) {
        if (before == 1)
            origin.x += intel_level_size(layout, before).width;
        else
            origin.y += intel_level_size(layout, before).height;
    }
    return origin;
}

static uint32_t in_row_of_tiles(uint32_t byte, uint32_t row)
{
    uint32_t offset = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < ARRAY_SIZE(intel_tile4_fields); i++)
        offset += ((intel_tile4_fields[i].of_row ? row : byte) & intel_tile4_fields[i].mask)
                  << intel_tile4_fields[i].shift;
    return offset;
}

VkExtent2D intel_tile64_extent(const struct intel_image_layout *layout)
{
    uint32_t planes = MIN(layout->samples, INTEL_TILE64_SAMPLES);
    uint32_t width = (layout->block_size == 1 ? 256 : layout->block_size <= 4 ? 512 : 1024) / (planes > 1 ? 2 : 1);
    return (VkExtent2D){width, INTEL_TILE64_BYTES >> log2_floor(planes * width)};
}

/* Sixteen 4-kilobyte tiles, of up to four samples. */
static uint64_t tile64_offset(const struct intel_image_layout *layout, uint32_t byte, uint32_t y, uint32_t plane)
{
    VkExtent2D extent = intel_tile64_extent(layout);
    uint32_t planes = MIN(layout->samples, INTEL_TILE64_SAMPLES), width = extent.width, rows = extent.height;
    uint64_t row = y + (uint64_t)(plane >> log2_floor(planes)) * layout->layer_rows;
    uint64_t tile = (row >> log2_floor(rows)) * (layout->pitch >> log2_floor(width)) + (byte >> log2_floor(width));
    uint32_t small_tile = ((plane & (planes - 1)) * rows + (row & (rows - 1))) / TILE4_ROWS * (width / TILE4_WIDTH) +
                          (byte & (width - 1)) / TILE4_WIDTH;
    return tile * INTEL_TILE64_BYTES + small_tile * TILE4_BYTES + in_row_of_tiles(byte % TILE4_WIDTH, row);
}

uint64_t intel_block_offset(const struct intel_image_layout *layout, uint32_t x, uint32_t y, uint32_t layer,
                            uint32_t sample)
{
    uint32_t byte = x * layout->block_size, plane = layer * layout->samples + sample;
    uint64_t row = y + (uint64_t)plane * layout->layer_rows;
    switch (layout->tiling) {
    case INTEL_TILING_4: return (row - row % TILE4_ROWS) * layout->pitch + in_row_of_tiles(byte, row);
    case INTEL_TILING_X:
        return (row - row % TILE_X_ROWS) * layout->pitch +
               (byte / TILE_X_WIDTH * TILE_X_ROWS + row % TILE_X_ROWS) * TILE_X_WIDTH + byte % TILE_X_WIDTH;
    case INTEL_TILING_64: return tile64_offset(layout, byte, y, plane);
    default: return row * layout->pitch + byte;
    }
}
