/* Gives a stage the constants that the stage before it writes, and makes it read one of several equal outputs. The
 * outputs are then unread. After a vertex shader with
 *
 *     store_output 1.0, slot 32
 *     store_output x, slot 33
 *     store_output x, slot 34
 *
 *     a = load_input slot 32          a = 1.0
 *     b = load_input slot 33    =>    b = load_input slot 33
 *     c = load_input slot 34          c = b
 */
#include "compiler/passes/link.h"

enum { FIRST_GENERIC_WORD = IR_SLOT_GENERIC * IR_SLOT_WORDS };

struct propagation {
    const struct ir_instr *constants[IR_WORD_COUNT];
    uint16_t originals[IR_WORD_COUNT]; /* a lower word with the same value, or 0 */
};

static uint16_t find_original(const struct ir_interface *outputs, const struct ir_interface *inputs, unsigned word)
{
    /* These stages write each output once, at the end. In the others one value may go to different vertices. */
    enum ir_stage stage = outputs->shader->info.stage;
    if (stage != IR_STAGE_VERTEX && stage != IR_STAGE_TESS_EVAL)
        return 0;
    for (unsigned other = FIRST_GENERIC_WORD; other < word; other++) {
        /* A slot is interpolated in one way. */
        if (outputs->words[other].value == outputs->words[word].value && !outputs->words[other].varies &&
            inputs->words[other].read && inputs->words[other].interpolation == inputs->words[word].interpolation)
            return other;
    }
    return 0;
}

static ir_ref replace_input(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct propagation *propagation = data;
    unsigned word = ir_io_word(instr);
    if (instr->src[IR_IO_OFFSET])
        return IR_KEEP;
    if (propagation->constants[word])
        return ir_imm(b, instr->bit_size, propagation->constants[word]->value & bit_mask(instr->bit_size));
    if (!propagation->originals[word])
        return IR_KEEP;
    struct ir_instr load = *instr;
    load.io.slot = propagation->originals[word] / IR_SLOT_WORDS;
    load.io.component = propagation->originals[word] % IR_SLOT_WORDS;
    return ir_emit(b, &load);
}

bool ir_propagate_outputs(struct ir_shader *consumer, const struct ir_shader *producer)
{
    struct ir_interface outputs, inputs;
    ir_scan_interface(&outputs, producer, IR_MODE_OUTPUT);
    ir_scan_interface(&inputs, consumer, IR_MODE_INPUT);
    struct propagation propagation = {0};
    bool found = false;
    for (unsigned word = FIRST_GENERIC_WORD; word < IR_WORD_COUNT; word++) {
        const struct ir_word_use *output = &outputs.words[word];
        if (!inputs.words[word].read || !output->written || output->varies)
            continue;
        const struct ir_instr *value = &producer->main.code.items[output->value];
        if (value->op == IR_OP_LOAD_CONST)
            propagation.constants[word] = value;
        else
            propagation.originals[word] = find_original(&outputs, &inputs, word);
        found |= propagation.constants[word] || propagation.originals[word];
    }
    return found &&
           ir_lower(consumer, IR_OPS(IR_OP_LOAD_INPUT, IR_OP_LOAD_INTERPOLATED_INPUT), replace_input, &propagation);
}
