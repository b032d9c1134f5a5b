/* Runs the first of two shaders that share a hardware stage. It leaves each vertex's outputs at the start of LDS. */
#include "amd/compiler/lower.h"
#include "compiler/passes/link.h"

enum { DWORD = sizeof(uint32_t) };

struct merged_shader {
    const struct amd_compile_options *options;
    const struct amd_binary *binary;
    uint64_t slots;
    ir_ref (*variables)[IR_SLOT_WORDS];
    ir_ref thread;
    uint32_t constant_start;
};

ir_ref amd_merged_thread(struct ir_builder *b)
{
    if (b->shader->info.stage == IR_STAGE_TESS_CONTROL)
        return amd_lane_index(b);
    ir_ref wave = AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_WAVE_INFO), MERGED_WAVE_INFO, WAVE_INDEX);
    return ir_iadd(b, ir_imul_imm(b, wave, AMD_WAVE_SIZE), amd_lane_index(b));
}

ir_ref amd_slot_offset(struct ir_builder *b, uint64_t slots, ir_ref vertex, const struct ir_instr *instr)
{
    ir_ref slot = ir_iadd(b, ir_imul_imm(b, vertex, bit_count(slots)), instr->src[IR_IO_OFFSET] ?: ir_imm32(b, 0));
    return ir_iadd_imm(b, ir_imul_imm(b, slot, AMD_SLOT_SIZE),
                       bit_count(slots & bit_mask(instr->io.slot)) * AMD_SLOT_SIZE + instr->io.component * DWORD);
}

ir_ref amd_load_word(struct ir_builder *b, const struct ir_instr *load, ir_ref offset)
{
    return ir_u2u(b, load->bit_size, ir_load_shared(b, 1, 32, offset, amd_word_alignment(load), 0));
}

ir_ref amd_store_word(struct ir_builder *b, const struct ir_instr *store, ir_ref offset)
{
    ir_store_shared(b, offset, ir_u2u(b, 32, store->src[IR_IO_VALUE]), amd_word_alignment(store), 0);
    return IR_REMOVE;
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct merged_shader *merged = data;
    if (instr->op == IR_OP_LOAD_CONSTANT)
        return ir_load_constant(b, instr->components, instr->bit_size,
                                ir_iadd_imm(b, instr->src[0], merged->constant_start), instr->memory.align,
                                instr->memory.access);
    if (instr->op != IR_OP_STORE_OUTPUT)
        return amd_lower_vertex_input(b, instr, merged->options->merged->info.stage, merged->options, merged->binary);
    ir_ref variable = merged->variables ? merged->variables[instr->io.slot][instr->io.component] : IR_NONE;
    if (variable)
        ir_store_deref(b, variable, ir_u2u(b, 32, instr->src[IR_IO_VALUE]), 1);
    return merged->slots & BIT64(instr->io.slot)
               ? amd_store_word(b, instr, amd_slot_offset(b, merged->slots, merged->thread, instr))
               : IR_REMOVE;
}

/* The first shader's constant data follows the second's. */
void amd_run_merged_shader(struct ir_builder *b, const struct amd_compile_options *options,
                           const struct amd_binary *binary, uint64_t slots, ir_ref (*variables)[IR_SLOT_WORDS])
{
    struct ir_shader *shader = b->shader;
    const struct ir_shader *first = options->merged;
    struct merged_shader merged = {
        options, binary, slots, variables, amd_merged_thread(b), align_up(shader->info.constant_size, AMD_SLOT_SIZE)};
    const uint32_t size = merged.constant_start + first->info.constant_size;
    uint8_t *constants = arena_zalloc(shader->arena, size);
    if (shader->info.constant_size)
        memcpy(constants, shader->constant_data, shader->info.constant_size);
    if (first->info.constant_size)
        memcpy(constants + merged.constant_start, first->constant_data, first->info.constant_size);

    ir_push_if(b, AMD_IS_LANE_OF(b, FIRST_LANES));
    ir_embed(b, first, lower_instruction, &merged);
    ir_pop_if(b, 0, NULL);
    ir_shared_memory_barrier(b);
    shader->constant_data = constants;
    shader->info.constant_size = size;
    shader->info.writes_memory |= first->info.writes_memory;
}
