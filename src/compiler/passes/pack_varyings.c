/* Packs the words between two stages into the lowest slots, in both stages alike.
 *
 *     store_output x, slot 34, component 1          store_output x, slot 32, component 0
 *     store_output y, slot 40, component 0    =>    store_output y, slot 32, component 1
 *
 * Words share a slot only if they have the same size, rate and interpolation. Arrays that were not split, outputs for
 * each view, and those that transform feedback captures stay where they are.
 */
#include "compiler/passes/link.h"

enum { SLOTS_IN_RANGE = 32 };

/* A word's class has these bits above its interpolation. */
enum { CLASS_NARROW = BIT(2), CLASS_PER_PRIMITIVE = BIT(3), CLASS_COUNT = BIT(4) };

static unsigned word_class(const struct ir_interface *outputs, const struct ir_interface *inputs, unsigned word)
{
    const struct ir_word_use *use = inputs->words[word].read ? &inputs->words[word] : &outputs->words[word];
    unsigned slot = word / IR_SLOT_WORDS;
    bool per_primitive = slot < IR_SLOT_PATCH && outputs->shader->info.per_primitive_outputs & BIT64(slot);
    return use->interpolation | (use->bit_size < 32 ? CLASS_NARROW : 0) | (per_primitive ? CLASS_PER_PRIMITIVE : 0);
}

/* Packs the generic or the patch slots. Returns false if they would not fit, which takes a mixed slot to start with. */
static bool plan_range(struct ir_packing *packing, const struct ir_interface *outputs,
                       const struct ir_interface *inputs, const struct ir_slot_set *fixed, unsigned first_slot)
{
    unsigned next_word[CLASS_COUNT] = {0};
    unsigned free_slot = first_slot, end_slot = first_slot + SLOTS_IN_RANGE;
    for (unsigned word = first_slot * IR_SLOT_WORDS; word < end_slot * IR_SLOT_WORDS; word++) {
        bool used = inputs->words[word].bit_size || outputs->words[word].bit_size;
        if (!used || bitset_test(fixed->words, word / IR_SLOT_WORDS))
            continue;
        unsigned class = word_class(outputs, inputs, word);
        if (next_word[class] % IR_SLOT_WORDS == 0) {
            while (free_slot < end_slot && bitset_test(fixed->words, free_slot))
                free_slot++;
            if (free_slot == end_slot)
                return false;
            if (class & CLASS_PER_PRIMITIVE)
                packing->per_primitive |= BIT64(free_slot);
            next_word[class] = free_slot++ * IR_SLOT_WORDS;
        }
        packing->words[word] = next_word[class]++;
    }
    return true;
}

bool ir_plan_packing(struct ir_packing *packing, const struct ir_shader *producer, const struct ir_shader *consumer)
{
    struct ir_interface outputs, inputs;
    ir_scan_interface(&outputs, producer, IR_MODE_OUTPUT);
    ir_scan_interface(&inputs, consumer, IR_MODE_INPUT);
    struct ir_slot_set fixed = {{producer->info.per_view_outputs | producer->info.feedback.slots}};
    ir_slots_add(&fixed, producer->info.indexed_outputs);
    ir_slots_add(&fixed, consumer->info.indexed_inputs);

    packing->per_primitive = producer->info.per_primitive_outputs & fixed.words[0] & ~bit_mask(IR_SLOT_GENERIC);
    for (unsigned word = 0; word < IR_WORD_COUNT; word++)
        packing->words[word] = word;
    if (!plan_range(packing, &outputs, &inputs, &fixed, IR_SLOT_GENERIC) ||
        !plan_range(packing, &outputs, &inputs, &fixed, IR_SLOT_PATCH))
        return false;
    for (unsigned word = 0; word < IR_WORD_COUNT; word++) {
        if (packing->words[word] != word)
            return true;
    }
    return false;
}

static ir_ref move_word(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct ir_packing *packing = data;
    unsigned word = packing->words[ir_io_word(instr)];
    if (word == ir_io_word(instr))
        return IR_KEEP;
    struct ir_instr moved = *instr;
    moved.io.slot = word / IR_SLOT_WORDS;
    moved.io.component = word % IR_SLOT_WORDS;
    ir_ref result = ir_emit(b, &moved);
    return instr->components ? result : IR_REMOVE;
}

bool ir_pack_varyings(struct ir_shader *shader, enum ir_mode mode, const struct ir_packing *packing)
{
    bool is_input = mode == IR_MODE_INPUT;
    uint64_t *per_primitive = is_input ? &shader->info.per_primitive_inputs : &shader->info.per_primitive_outputs;
    *per_primitive = (*per_primitive & bit_mask(IR_SLOT_GENERIC)) | packing->per_primitive;
    return ir_lower(shader,
                    is_input ? IR_OPS(IR_OP_LOAD_INPUT, IR_OP_LOAD_INTERPOLATED_INPUT)
                             : IR_OPS(IR_OP_LOAD_OUTPUT, IR_OP_STORE_OUTPUT),
                    move_word, (void *)packing);
}
