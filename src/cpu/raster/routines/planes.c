/* How a fragment routine reads and writes the planes of its tile. */
#include "cpu/raster/routines/fragment.h"

static uint32_t plane_offset(unsigned attachment, unsigned word, unsigned sample)
{
    size_t plane = ((size_t)attachment * CPU_MAX_TEXEL_WORDS + word) * RASTER_MAX_SAMPLES + sample;
    return offsetof(struct raster_tile, planes) + plane * RASTER_PLANE_PITCH * sizeof(uint32_t);
}

ir_ref fragment_read(const struct fragment_routine *routine, unsigned attachment, unsigned word, unsigned sample)
{
    struct ir_builder *b = routine->b;
    uint32_t plane = plane_offset(attachment, word, sample);
    if (routine->whole_windows)
        return raster_load_row(b, routine->planes, ir_iadd_imm(b, routine->offsets[0], plane), 0);
    return ir_load_quads(b, routine->planes, routine->pipeline->width / 4, routine->offsets, plane);
}

/* Neighbouring triangles put the same quad into one vector, with different samples. Flipping the bits that change,
 * one quad after the other, lets each leave the other's samples alone without a masked store. */
void fragment_write(const struct fragment_routine *routine, unsigned attachment, unsigned word, unsigned sample,
                    ir_ref old, ir_ref value, ir_ref enable)
{
    struct ir_builder *b = routine->b;
    uint32_t plane = plane_offset(attachment, word, sample);
    if (!old)
        old = fragment_read(routine, attachment, word, sample);
    if (routine->whole_windows) {
        raster_store_row(b, routine->planes, ir_iadd_imm(b, routine->offsets[0], plane),
                         ir_bcsel(b, enable, value, old));
        return;
    }
    ir_ref flipped = ir_bcsel(b, enable, ir_ixor(b, old, value), ir_imm32(b, 0));
    ir_xor_quads(b, routine->planes, flipped, routine->pipeline->width / 4, routine->offsets, plane);
}

ir_ref fragment_merge_bits(struct ir_builder *b, ir_ref old, ir_ref value, ir_ref mask)
{
    return ir_ior(b, ir_iand(b, value, mask), ir_iand(b, old, ir_inot(b, mask)));
}
