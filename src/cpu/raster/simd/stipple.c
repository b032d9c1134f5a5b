/* Removes the samples of lines that fall into the gaps of the stipple pattern. */
#include "cpu/raster/simd/setup.h"

enum { PATTERN_BITS = 16 };

words FOR_WIDTH(raster_stipple)(const struct raster_tile *tile, ints quads)
{
    const struct raster_state *state = tile->state;
    const floats *rows = (const floats *)tile->rows;
    floats record[4];
    load_records(record, tile->worker->memory + raster_vertex_size(&state->pipeline->last_layout), tile->corners[0], 1);
    const floats scale = record[1] / (float)state->stipple_factor;
    const floats step_x = (floats)permute((ints)(rows[RASTER_ROW_SECOND_X] * scale), quads);
    const floats step_y = (floats)permute((ints)(rows[RASTER_ROW_SECOND_Y] * scale), quads);
    const floats start = (floats)permute((ints)(record[0] / (float)state->stipple_factor), quads) +
                         step_x * (to_floats(x_of_quads(quads)) - (floats)permute((ints)rows[RASTER_ROW_X], quads)) +
                         step_y * (to_floats(y_of_quads(quads)) - (floats)permute((ints)rows[RASTER_ROW_Y], quads));

    const float subpixel = state->covers_whole_pixels ? 0 : 1.0f / RASTER_SUBPIXELS;
    words kept = {0};
    for (unsigned bit = 0; bit < 4u * state->samples; bit++) {
        float x = (float)(bit & 1) + subpixel * (float)raster_sample_offset(state->samples, bit / 4, 0);
        float y = (float)(bit >> 1 & 1) + subpixel * (float)raster_sample_offset(state->samples, bit / 4, 1);
        ints place = __builtin_convertvector(start + step_x * x + step_y * y, ints) & (PATTERN_BITS - 1);
        kept |= (words)(splat(state->stipple_pattern) >> place & 1) << bit;
    }
    return kept;
}
