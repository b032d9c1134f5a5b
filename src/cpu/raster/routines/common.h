/* Small pieces of IR that all of the rasteriser's routines use. */
#pragma once

#include "compiler/ir/rewrite.h"
#include "cpu/compiler/compiler.h"

static inline ir_ref raster_pointer_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_argument(b, 1, 64, index);
}

static inline ir_ref raster_word_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_argument(b, 1, 32, index);
}

/* A word that does not change while the routine runs. */
static inline ir_ref raster_load_word(struct ir_builder *b, ir_ref base, ir_ref offset)
{
    return ir_load_global(b, 1, 32, base, offset, sizeof(uint32_t), IR_ACCESS_CONSTANT);
}

static inline ir_ref raster_load_field(struct ir_builder *b, ir_ref base, size_t offset)
{
    return raster_load_word(b, base, ir_imm32(b, offset));
}

/* A word for each lane. `access` is a mask of enum ir_access. */
static inline ir_ref raster_load_row(struct ir_builder *b, ir_ref base, ir_ref offset, unsigned access)
{
    return ir_load_lanes(b, 32, base, offset, sizeof(uint32_t), access, 0, 0);
}

static inline void raster_store_row(struct ir_builder *b, ir_ref base, ir_ref offset, ir_ref value)
{
    ir_store_lanes(b, base, offset, value, IR_NONE, sizeof(uint32_t), 0, 0, 0);
}

static inline uint32_t raster_row_bytes(const struct ir_builder *b)
{
    return b->shader->info.subgroup_size * sizeof(uint32_t);
}

/* A constant that repeats every `period` lanes. */
static inline ir_ref raster_lane_pattern(struct ir_builder *b, const uint8_t *values, unsigned period)
{
    uint32_t words[CPU_MAX_WIDTH / 4] = {0};
    for (unsigned lane = 0; lane < CPU_MAX_WIDTH; lane++)
        words[lane / 4] |= (uint32_t)values[lane % period] << 8 * (lane % 4);
    return ir_lane_constant(b, words[0], words[1], words[2], words[3]);
}

/* A loop that runs at least once, for `counter` from 0 in steps until it reaches `end`. */
static inline ir_ref raster_push_loop(struct ir_builder *b)
{
    ir_ref counter = ir_imm32(b, 0);
    ir_push_loop(b, 1, &counter);
    ir_set_loop_flags(b, IR_DONT_UNROLL);
    return counter;
}

static inline void raster_pop_loop(struct ir_builder *b, ir_ref counter, uint32_t step, ir_ref end)
{
    counter = ir_iadd_imm(b, counter, step);
    ir_break_if(b, ir_uge(b, counter, end), 0, NULL);
    ir_pop_loop(b, 1, &counter, NULL);
}
