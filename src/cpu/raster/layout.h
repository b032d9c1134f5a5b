/* Where a stage's outputs are in memory.
 *
 * Shaders write blocks: for `width` vertices or primitives, one row of `width` words for each output component.
 */
#pragma once

#include "compiler/ir/builder.h"

enum {
    RASTER_NO_ROW = UINT8_MAX,
    RASTER_POSITION_ROWS = 4,
    RASTER_MAX_ROWS = 176, /* all generic and built-in outputs, and padding */
    RASTER_MAX_DISTANCES = 8,
    RASTER_MAX_STREAMS = 4,
    /* A geometry shader's vertex has its stream here, unless that is always 0. */
    RASTER_SLOT_STREAM = IR_SLOT_CULL_PRIMITIVE,
};

/* The position comes first, but not for primitives. The varyings follow, which the fragment shader reads, padded to a
 * multiple of four. Then come the outputs that only fixed functions or other stages use. */
struct raster_layout {
    uint8_t rows[IR_SLOT_PATCH][4]; /* by slot and component */
    uint8_t row_count;              /* a multiple of four */
    uint8_t varying_count;          /* likewise */
    uint8_t distance_count, clip_distance_count;
    uint8_t distances[2 * RASTER_MAX_DISTANCES]; /* rows: clip distances, then cull distances */
    uint64_t flat[BITSET_WORDS(RASTER_MAX_ROWS)];
    uint64_t linear[BITSET_WORDS(RASTER_MAX_ROWS)]; /* rows that are interpolated without perspective */
};

/* What transform feedback captures from one stream. */
struct raster_stream_layout {
    uint16_t strides[IR_FEEDBACK_BUFFERS]; /* 0 for the buffers of other streams */
    uint32_t word_count;
    struct raster_captured_word {
        uint8_t row, buffer, index;
    } words[RASTER_MAX_ROWS];
};

/* Returns one layout for each stream. */
struct raster_stream_layout *raster_lay_out_feedback(struct arena *arena, const struct ir_feedback *feedback,
                                                     const struct raster_layout *outputs);

/* Lays out the outputs of `producer` for each vertex, or for each primitive. `fragment` is NULL unless it is next. */
void raster_layout_init(struct raster_layout *layout, const struct ir_shader *producer,
                        const struct ir_shader *fragment, bool per_primitive);

/* The index of one word in an array of blocks. `width` is a power of two. */
static inline size_t raster_block_word(const struct raster_layout *layout, unsigned width, uint32_t item, unsigned row)
{
    return (size_t)(item & ~(width - 1)) * layout->row_count + row * width + (item & (width - 1));
}

/* The word that stands for a 16-bit or 32-bit output in `row`. */
ir_ref raster_output_word(struct ir_builder *b, const struct raster_layout *layout, unsigned row, ir_ref value);
