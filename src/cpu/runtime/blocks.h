/* Decodes compressed blocks with vector code. */
#pragma once

#include "util/format_bc.h"

/* Gives the same bytes as format_bc_decode(). */
void cpu_decode_blocks(VkFormat format, const uint8_t *blocks, uint32_t count, uint8_t *texels, size_t pitch);
