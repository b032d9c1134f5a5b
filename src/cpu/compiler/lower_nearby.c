/* Reads texels that lie close together with two vector loads, in place of a gather. One starts at the first lane's
 * texel, and the other ends at the last lane's. That covers two rows of pixels that sample an upright image at its own
 * size or larger, as full-screen passes, video and user interfaces do. It also covers the exchanges of a sort.
 *
 *     x = gather base, offset     =>     if each offset is in one of the two
 *                                            x = bcsel in_first, (permute first, index), (permute second, index)
 *                                        else
 *                                            x = gather base, offset
 */
#include "cpu/compiler/lower.h"

struct cpu_nearby cpu_push_nearby(struct ir_builder *b, ir_ref offset, unsigned align)
{
    const unsigned reach = 4 * (cpu_width(b) - 1);
    ir_ref last_lane = ir_imm32(b, cpu_width(b) - 1), zero = ir_imm32(b, 0), limit = ir_imm32(b, reach + 1);
    ir_ref last = ir_umax(b, ir_permute_lanes(b, offset, last_lane), ir_imm32(b, reach));
    ir_ref second = ir_iadd_imm(b, last, -(uint64_t)reach);
    ir_ref into_first = ir_isub(b, offset, ir_permute_lanes(b, offset, zero));

    struct cpu_nearby nearby = {
        .starts = {ir_lane_value(b, offset, zero), ir_lane_value(b, second, zero)},
        .in_first = ir_ult(b, into_first, limit),
    };
    ir_ref distance = ir_bcsel(b, nearby.in_first, into_first, ir_isub(b, offset, second));
    ir_push_if(b, cpu_all(b, ir_ult(b, distance, limit)));
    nearby.index = ir_ushr_imm(b, distance, 2);
    if (cpu_width(b) == CPU_MAX_WIDTH)
        nearby.index = ir_bcsel(b, nearby.in_first, nearby.index, ir_iadd_imm(b, nearby.index, CPU_MAX_WIDTH));
    nearby.shift = align < 4 ? ir_ishl_imm(b, ir_iand_imm(b, distance, 3), 3) : IR_NONE;
    return nearby;
}

static ir_ref load_vector(struct ir_builder *b, const struct cpu_nearby *nearby, ir_ref base, unsigned word,
                          bool second)
{
    return ir_load_lanes(b, 32, base, ir_iadd_imm(b, nearby->starts[second], 4 * word), 1, 0, 0, 0);
}

static ir_ref pick(struct ir_builder *b, const struct cpu_nearby *nearby, ir_ref base, unsigned word)
{
    ir_ref first = load_vector(b, nearby, base, word, false);
    if (cpu_width(b) == CPU_MAX_WIDTH)
        return ir_permute_pair(b, first, load_vector(b, nearby, base, word, true), nearby->index);
    first = ir_permute_lanes(b, first, nearby->index);
    return ir_bcsel(b, nearby->in_first, first,
                    ir_permute_lanes(b, load_vector(b, nearby, base, word, true), nearby->index));
}

ir_ref cpu_nearby_word(struct ir_builder *b, const struct cpu_nearby *nearby, ir_ref base, unsigned word, bool whole)
{
    ir_ref low = pick(b, nearby, base, word);
    if (!nearby->shift)
        return low;
    low = ir_ushr(b, low, nearby->shift);
    if (!whole)
        return low;
    ir_ref high = ir_ishl_imm(b, pick(b, nearby, base, word + 1), 8);
    return ir_ior(b, low, ir_ishl(b, high, ir_isub(b, ir_imm32(b, 24), nearby->shift)));
}
