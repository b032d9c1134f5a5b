/* Moves the constant part of each byte offset to the outside.
 *
 *     load (ishl (iadd i, 1), 2)     ->     load (iadd (ishl i, 2), 4)
 *
 * Neighbouring accesses then share a base, and the constant can become part of the machine's address. Other users of
 * the arithmetic keep it as it was.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/opt.h"

/* Each operation that a constant passes may end up computed twice. */
enum { MAX_DISTANCE = 10 };

/* A value is its base plus `constant`. */
struct split {
    uint32_t constant;
    ir_ref base;      /* in the new code */
    uint8_t distance; /* operations from the furthest constant; 0 if the value is its own base */
    bool needed;
};

static void split_value(const struct ir_instr *code, struct split *splits, ir_ref ref)
{
    const struct ir_instr *instr = &code[ref], *second = &code[instr->src[1]];
    const struct split *x = &splits[instr->src[0]], *y = &splits[instr->src[1]];
    bool by_constant = second->op == IR_OP_LOAD_CONST;
    unsigned distance = MAX(x->distance, y->distance);
    uint32_t constant;
    if (instr->op == IR_OP_IADD)
        constant = x->constant + (by_constant ? (uint32_t)second->value : y->constant);
    else if (instr->op == IR_OP_ISUB)
        constant = x->constant - y->constant;
    else if (by_constant)
        constant = instr->op == IR_OP_IMUL ? x->constant * (uint32_t)second->value : x->constant << second->value % 32;
    else
        return;
    if ((distance || (by_constant && instr->op == IR_OP_IADD)) && distance < MAX_DISTANCE)
        splits[ref] = (struct split){.constant = constant, .distance = distance + 1};
}

static ir_ref offset_of(const struct ir_instr *instr)
{
    int index = ir_op_infos[instr->op].offset_source;
    return index < 0 ? IR_NONE : instr->src[index];
}

static bool find_splits(const struct ir_function *function, struct split *splits)
{
    bool progress = false;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        enum ir_op op = instr->op;
        if (op == IR_OP_IADD || op == IR_OP_ISUB || op == IR_OP_IMUL || op == IR_OP_ISHL) {
            if (instr->bit_size == 32 && instr->components == 1)
                split_value(function->code.items, splits, ref);
        } else if (splits[offset_of(instr)].distance > 1) {
            progress = splits[offset_of(instr)].needed = true;
        }
    }
    return progress;
}

static ir_ref base_of(const struct ir_rewrite *rewrite, const struct split *splits, ir_ref ref)
{
    return splits[ref].distance ? splits[ref].base : rewrite->map[ref];
}

static ir_ref emit_base(struct ir_rewrite *rewrite, const struct split *splits, const struct ir_instr *old)
{
    ir_ref x = base_of(rewrite, splits, old->src[0]);
    if (old->op == IR_OP_IADD && ir_rewrite_old(rewrite, old->src[1])->op == IR_OP_LOAD_CONST)
        return x;
    return ir_alu(&rewrite->b, old->op, x, base_of(rewrite, splits, old->src[1]), IR_NONE);
}

static void copy_access(struct ir_rewrite *rewrite, const struct split *offset, ir_ref ref)
{
    ir_ref old_offset = offset_of(ir_rewrite_old(rewrite, ref)), original = rewrite->map[old_offset];
    rewrite->map[old_offset] = ir_iadd_imm(&rewrite->b, offset->base, offset->constant);
    ir_rewrite_copy(rewrite, ref);
    rewrite->map[old_offset] = original;
}

bool ir_opt_offsets(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (!ir_function_uses(function, IR_OP_IADD))
        return false;
    ir_scratch_reset(shader);
    struct split *splits = ir_scratch_new(shader, struct split, function->code.count);
    if (!find_splits(function, splits))
        return false;
    ir_for_each_reverse (ref, function) {
        for (unsigned i = 0; splits[ref].needed && i < 2; i++) {
            struct split *source = &splits[function->code.items[ref].src[i]];
            source->needed = source->distance;
        }
    }

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, function);
    ir_for_each (ref, &rewrite.old) {
        const struct ir_instr *old = ir_rewrite_old(&rewrite, ref);
        if (splits[offset_of(old)].distance > 1)
            copy_access(&rewrite, &splits[offset_of(old)], ref);
        else
            ir_rewrite_copy(&rewrite, ref);
        if (splits[ref].needed)
            splits[ref].base = emit_base(&rewrite, splits, old);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
