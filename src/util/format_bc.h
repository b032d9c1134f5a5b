/* Decodes the block-compressed formats BC1 to BC7. */
#pragma once

#include "util/format.h"

enum { FORMAT_BC_SIDE = 4, FORMAT_BC_TEXELS = FORMAT_BC_SIDE * FORMAT_BC_SIDE };

/* The uncompressed format that holds a format's texels. */
VkFormat format_bc_decoded(VkFormat format);

/* The signed format for an unsigned one and the reverse, or VK_FORMAT_UNDEFINED. */
VkFormat format_bc_other_sign(VkFormat format);

/* Turns a row of `count` blocks into four rows of texels, `pitch` bytes apart. */
void format_bc_decode(VkFormat format, const uint8_t *blocks, uint32_t count, uint8_t *texels, size_t pitch);

/* One block, as RGBA in bytes or in halves. */
void format_bc7_decode_block(const uint8_t *block, uint8_t texels[FORMAT_BC_TEXELS][4]);
void format_bc6h_decode_block(const uint8_t *block, bool is_signed, uint16_t texels[FORMAT_BC_TEXELS][4]);
