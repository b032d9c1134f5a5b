/* Joins uniform loads from one uniform buffer into blocks. A message brings up to 32 dwords, and each load is a part.
 *
 *     x = load_ubo d, 16; y = load_ubo d, 64     ->     send 16 dwords from byte 16
 *
 * The first load fetches the block, which serves the rest of the arm or loop that it is in.
 */
#include "intel/compiler/selector.h"

enum { WINDOW_BYTES = 128, SEARCHED_BLOCKS = 16 };

struct intel_block {
    ir_ref descriptor, base; /* of the offset; IR_NONE if that is a constant */
    uint32_t first, end;     /* bytes from there */
    unsigned depth;
    struct mir_operand dwords; /* undefined until the first load is selected */
};

struct open_blocks {
    ARRAY(struct intel_block *) list;
    unsigned depth;
};

/* With robust access, a sum that wraps around must be checked on its own. */
static bool may_join(const struct intel_selector *s, const struct ir_instr *load, struct intel_sum offset)
{
    return load->bit_size == 32 && load->memory.align >= 4 && !(offset.base && s->base.shader->robust_buffers) &&
           offset.constant % 4 == 0 && offset.constant % WINDOW_BYTES + 4 * load->components <= WINDOW_BYTES &&
           offset.constant <= INT32_MAX;
}

static struct intel_block *find_block(const struct open_blocks *open, ir_ref descriptor, struct intel_sum offset)
{
    for (uint32_t back = 1; back <= MIN(open->list.count, SEARCHED_BLOCKS); back++) {
        struct intel_block *block = open->list.items[open->list.count - back];
        if (block->descriptor == descriptor && block->base == offset.base &&
            block->first / WINDOW_BYTES == offset.constant / WINDOW_BYTES)
            return block;
    }
    return NULL;
}

static void plan_load(struct intel_selector *s, struct open_blocks *open, ir_ref ref)
{
    const struct ir_instr *load = intel_ir(s, ref);
    struct intel_sum offset = intel_split_sum(s, load->src[1]);
    if (!may_join(s, load, offset))
        return;
    struct intel_block *block = find_block(open, load->src[0], offset);
    if (!block && ir_is_divergent(load))
        return;
    if (!block) {
        block = arena_new(s->base.program->arena, struct intel_block, 1);
        *block = (struct intel_block){load->src[0], offset.base, offset.constant, offset.constant, open->depth};
        array_push(s->base.program->arena, &open->list, block);
    }
    block->first = MIN(block->first, offset.constant);
    block->end = MAX(block->end, offset.constant + 4 * load->components);
    s->values[ref].block = block;
}

void intel_plan_blocks(struct intel_selector *s)
{
    struct open_blocks open = {0};
    ir_for_each (ref, &s->base.shader->main) {
        enum ir_op op = intel_ir(s, ref)->op;
        if (op == IR_OP_LOAD_UBO)
            plan_load(s, &open, ref);
        while ((op == IR_OP_ELSE || op == IR_OP_END_IF || op == IR_OP_END_LOOP) && open.list.count &&
               array_last(&open.list)->depth == open.depth)
            open.list.count--;
        open.depth += (op == IR_OP_IF || op == IR_OP_LOOP) - (op == IR_OP_END_IF || op == IR_OP_END_LOOP);
    }
}

static void load_block(struct intel_selector *s, const struct ir_instr *load, struct intel_block *block)
{
    unsigned count = (block->end - block->first) / 4;
    struct mir_operand address = intel_new_run(s, 1), first = intel_immediate(block->first, INTEL_UD);
    if (block->base)
        intel_binary(s, INTEL_OP_ADD, address, intel_part(s, block->base, 0), first);
    else
        intel_unary(s, INTEL_OP_MOV, address, first);
    block->dwords = intel_load_uniformly(s, load, address, count <= 4 ? count : BIT(log2_ceil(count)));
}

void intel_select_from_block(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *load = intel_ir(s, ref);
    struct intel_block *block = s->values[ref].block;
    if (block->dwords.kind == MIR_UNDEFINED)
        load_block(s, load, block);
    unsigned first = (intel_split_sum(s, load->src[1]).constant - block->first) / 4;
    struct mir_operand *parts = intel_define_parts(s, ref, load->components);
    for (unsigned i = 0; i < load->components; i++)
        parts[i] = mir_part(block->dwords, first + i, 1);
}
