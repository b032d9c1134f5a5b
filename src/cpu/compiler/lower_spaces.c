/* Gives scratch memory and constant data their addresses. Scratch words are interleaved by lane, so that a uniform
 * index is one vector load.
 *
 *     x = load_scratch offset      =>      x = load_global (frame_address), offset * width + lane * 4
 */
#include "cpu/compiler/lower.h"

static ir_ref scratch_offset(struct ir_builder *b, ir_ref offset, unsigned word, unsigned bit_size)
{
    offset = ir_iadd_imm(b, offset, word * bit_size / 8);
    ir_ref within = ir_imul_imm(b, cpu_lane_index(b), 4);
    if (bit_size < 32) {
        within = ir_iadd(b, within, ir_iand_imm(b, offset, 3));
        offset = ir_iand_imm(b, offset, ~3u);
    }
    return ir_iadd(b, ir_imul_imm(b, offset, cpu_width(b)), within);
}

static ir_ref load_scratch(struct ir_builder *b, const struct ir_instr *instr, ir_ref base)
{
    ir_ref values[IR_MAX_COMPONENTS], words[2];
    unsigned word_size = MIN(instr->bit_size, 32), per_value = instr->bit_size / word_size;
    for (unsigned i = 0; i < instr->components; i++) {
        for (unsigned half = 0; half < per_value; half++) {
            ir_ref offset = scratch_offset(b, instr->src[0], i * per_value + half, word_size);
            words[half] = ir_load_global(b, 1, word_size, base, offset, word_size / 8, 0);
        }
        values[i] = cpu_join_words(b, words, 1, instr->bit_size);
    }
    return ir_vec(b, instr->components, values);
}

static void store_scratch(struct ir_builder *b, const struct ir_instr *instr, ir_ref base)
{
    const struct ir_instr *value = ir_get(b, instr->src[1]);
    unsigned word_size = MIN(value->bit_size, 32), word = 0;
    for (unsigned i = 0; i < value->components; i++) {
        ir_ref words[CPU_MAX_WORDS];
        unsigned count =
            cpu_split_words(b, value->components > 1 ? ir_extract(b, instr->src[1], i) : instr->src[1], words);
        for (unsigned half = 0; half < count; half++)
            ir_store_global(b, base, scratch_offset(b, instr->src[0], word++, word_size), words[half], word_size / 8,
                            0);
    }
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    uint32_t scratch = *(const uint32_t *)data;
    switch (instr->op) {
    case IR_OP_LOAD_SCRATCH: return load_scratch(b, instr, ir_frame_address(b, scratch));
    case IR_OP_STORE_SCRATCH: store_scratch(b, instr, ir_frame_address(b, scratch)); return IR_REMOVE;
    case IR_OP_LOAD_CONSTANT:
        return ir_load_global(b, instr->components, instr->bit_size, ir_constant_address(b), instr->src[0],
                              instr->memory.align, IR_ACCESS_CONSTANT);
    default:
        return instr->attr[0] == IR_SYSTEM_VALUE_SUBGROUP_SIZE         ? ir_imm32(b, cpu_width(b))
               : instr->attr[0] == IR_SYSTEM_VALUE_SUBGROUP_INVOCATION ? cpu_lane_index(b)
                                                                       : IR_KEEP;
    }
}

bool cpu_lower_spaces(struct ir_shader *shader)
{
    uint64_t size = align_up(shader->info.scratch_size, 4) * shader->info.subgroup_size;
    uint32_t scratch = ir_shader_reserve_frame(shader, MIN(size, CPU_MAX_STACK_SIZE));
    return ir_lower(shader,
                    IR_OPS(IR_OP_LOAD_SCRATCH, IR_OP_STORE_SCRATCH, IR_OP_LOAD_CONSTANT, IR_OP_LOAD_SYSTEM_VALUE),
                    lower, &scratch);
}
