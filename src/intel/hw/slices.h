/* The table that gives each tile of the screen to a pixel pipe. Without it, a card with parts fused off would send
 * pixels to pipes that it lacks. */
#pragma once

#include "util/macros.h"

/* There is a table for each number of slices from two to eight, but the hardware may take the wrong one. */
enum { INTEL_SLICE_TABLES = 7, INTEL_SLICE_TABLE_SIDE = 16 };
enum { INTEL_SLICE_TABLE_DWORDS = INTEL_SLICE_TABLES * INTEL_SLICE_TABLE_SIDE * INTEL_SLICE_TABLE_SIDE / 8 };

/* From a mask of the dual subslices that can draw to one of pixel pipes. */
uint32_t intel_pixel_pipes(uint32_t subslices);
void intel_fill_slice_tables(uint32_t tables[INTEL_SLICE_TABLE_DWORDS], uint32_t pipes);
