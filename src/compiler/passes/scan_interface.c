/* Finds what a stage does with each word of its inputs or outputs, for the passes that link two stages. */
#include "compiler/passes/link.h"

static void note_store(struct ir_word_use *use, const struct ir_function *function, ir_ref value)
{
    const struct ir_instr *old = &function->code.items[use->value], *new = &function->code.items[value];
    /* Equal constants in two branches are two instructions. */
    bool same = old->op == IR_OP_LOAD_CONST && new->op == IR_OP_LOAD_CONST && old->value == new->value;
    use->varies |= use->written && !same;
    use->written = true;
    use->value = value;
}

void ir_scan_interface(struct ir_interface *interface, const struct ir_shader *shader, enum ir_mode mode)
{
    *interface = (struct ir_interface){shader};
    const struct ir_function *function = &shader->main;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        bool stores = instr->op == IR_OP_STORE_OUTPUT;
        if (mode == IR_MODE_INPUT ? !ir_loads_input(instr) : !stores && instr->op != IR_OP_LOAD_OUTPUT)
            continue;

        const struct ir_instr *value = stores ? &function->code.items[instr->src[IR_IO_VALUE]] : instr;
        if (instr->io.slot >= IR_SLOT_COUNT || instr->io.component >= IR_SLOT_WORDS || value->components != 1)
            arena_fail(shader->arena, "ssa_%u: linking needs each input and output to be one word of a slot", ref);

        unsigned slots = ir_io_slot_count(shader, instr);
        for (unsigned i = 0; i < slots; i++) {
            struct ir_word_use *use = &interface->words[ir_io_word(instr) + i * IR_SLOT_WORDS];
            use->bit_size = value->bit_size;
            use->interpolation =
                instr->op == IR_OP_LOAD_INTERPOLATED_INPUT ? instr->io.interpolation : IR_INTERPOLATION_FLAT;
            if (stores)
                note_store(use, function, instr->src[IR_IO_VALUE]);
            else
                use->read = true;
        }
    }
}
