/* Values of any size as the 32-bit lanes that x86 moves. */
#include "cpu/compiler/lower.h"

unsigned cpu_split_words(struct ir_builder *b, ir_ref value, ir_ref words[CPU_MAX_WORDS])
{
    unsigned components = ir_get(b, value)->components, bit_size = ir_get(b, value)->bit_size, count = 0;
    bool packed = bit_size < cpu_word_size(components, bit_size);
    for (unsigned i = 0; i < components; i++) {
        ir_ref x = components > 1 ? ir_extract(b, value, i) : value;
        unsigned shift = i * bit_size % 32;
        if (bit_size == 64) {
            words[count++] = ir_unpack_64_low(b, x);
            words[count++] = ir_unpack_64_high(b, x);
        } else if (packed && shift) {
            words[count - 1] = ir_ior(b, words[count - 1], ir_ishl_imm(b, ir_u2u(b, 32, x), shift));
        } else {
            words[count++] = packed ? ir_u2u(b, 32, x) : x;
        }
    }
    return count;
}

ir_ref cpu_join_words(struct ir_builder *b, const ir_ref *words, unsigned components, unsigned bit_size)
{
    ir_ref values[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < components; i++) {
        if (bit_size == 64)
            values[i] = ir_pack_64(b, words[2 * i], words[2 * i + 1]);
        else if (bit_size < cpu_word_size(components, bit_size))
            values[i] = ir_u2u(b, bit_size, ir_ushr_imm(b, words[i * bit_size / 32], i * bit_size % 32));
        else
            values[i] = words[i];
    }
    return ir_vec(b, components, values);
}

static ir_ref move_lanes(struct ir_builder *b, ir_ref (*move)(struct ir_builder *, ir_ref, ir_ref), ir_ref x,
                         ir_ref lane)
{
    switch (ir_get(b, x)->bit_size) {
    case 32: return move(b, x, lane);
    case 1: return ir_ine_imm(b, move(b, ir_b2i(b, 32, x), lane), 0);
    case 64: {
        ir_ref low = move(b, ir_unpack_64_low(b, x), lane);
        return ir_pack_64(b, low, move(b, ir_unpack_64_high(b, x), lane));
    }
    default: return ir_u2u(b, ir_get(b, x)->bit_size, move(b, ir_u2u(b, 32, x), lane));
    }
}

ir_ref cpu_value_in_lane(struct ir_builder *b, ir_ref x, ir_ref lane)
{
    return ir_is_const(b, x) ? x : move_lanes(b, ir_lane_value, x, lane);
}

ir_ref cpu_permute(struct ir_builder *b, ir_ref x, ir_ref lane)
{
    return ir_is_const(b, x) ? x : move_lanes(b, ir_permute_lanes, x, lane);
}

ir_ref cpu_by_lane(struct ir_builder *b, const uint8_t bytes[CPU_MAX_WIDTH])
{
    uint32_t words[CPU_MAX_WIDTH / 4];
    memcpy(words, bytes, sizeof words);
    return ir_lane_constant(b, words[0], words[1], words[2], words[3]);
}

ir_ref cpu_lane_index(struct ir_builder *b)
{
    return cpu_by_lane(b, (const uint8_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
}
