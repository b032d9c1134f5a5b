/* Removes what only one side of an interface uses. If the fragment shader reads only slot 33, and slot 33 alone is
 * missing from the vertex shader:
 *
 *     store_output x, slot 32       =>    (nothing)
 *     y = load_input slot 33        =>    y = 0
 *
 * An output stays if its own stage reads it back, or if the tessellator, transform feedback or the rasteriser does.
 */
#include "compiler/passes/link.h"

static ir_ref remove_input(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct ir_interface *outputs = data;
    /* The rasteriser counts primitives when no stage gives them an id. */
    if (instr->io.slot == IR_SLOT_PRIMITIVE_ID)
        return IR_KEEP;
    for (unsigned i = ir_io_slot_count(b->shader, instr); i--;) {
        if (outputs->words[ir_io_word(instr) + i * IR_SLOT_WORDS].written)
            return IR_KEEP;
    }
    return ir_imm(b, instr->bit_size, 0);
}

bool ir_remove_unwritten_inputs(struct ir_shader *consumer, const struct ir_shader *producer)
{
    struct ir_interface outputs, inputs;
    ir_scan_interface(&outputs, producer, IR_MODE_OUTPUT);
    ir_scan_interface(&inputs, consumer, IR_MODE_INPUT);
    for (unsigned word = 0; word < IR_WORD_COUNT; word++) {
        if (inputs.words[word].read && !outputs.words[word].written)
            return ir_lower(consumer, IR_OPS(IR_OP_LOAD_INPUT, IR_OP_LOAD_INTERPOLATED_INPUT), remove_input, &outputs);
    }
    return false;
}

static bool fixed_function_reads(enum ir_stage next_stage, unsigned slot)
{
    if (next_stage == IR_STAGE_FRAGMENT)
        return slot < IR_SLOT_GENERIC;
    return next_stage == IR_STAGE_TESS_EVAL && (slot == IR_SLOT_TESS_LEVEL_OUTER || slot == IR_SLOT_TESS_LEVEL_INNER);
}

static ir_ref remove_output(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const bool *needed = data;
    for (unsigned i = ir_io_slot_count(b->shader, instr); i--;) {
        if (needed[ir_io_word(instr) + i * IR_SLOT_WORDS])
            return IR_KEEP;
    }
    return IR_REMOVE;
}

bool ir_remove_unread_outputs(struct ir_shader *producer, const struct ir_shader *consumer)
{
    struct ir_interface outputs, inputs;
    ir_scan_interface(&inputs, consumer, IR_MODE_INPUT);
    ir_scan_interface(&outputs, producer, IR_MODE_OUTPUT);
    bool needed[IR_WORD_COUNT], found = false;
    for (unsigned word = 0; word < IR_WORD_COUNT; word++) {
        bool captured = word < ARRAY_SIZE(producer->info.feedback.words) && producer->info.feedback.words[word].buffers;
        needed[word] = captured || inputs.words[word].read || outputs.words[word].read ||
                       fixed_function_reads(consumer->info.stage, word / IR_SLOT_WORDS);
        found |= outputs.words[word].written && !needed[word];
    }
    return found && ir_lower(producer, IR_OPS(IR_OP_STORE_OUTPUT), remove_output, needed);
}
