/* Removes loads of what an earlier load or store has in hand.
 *
 *     store_shared o, x                store_shared o, x
 *     a = load_ssbo d, p               a = load_ssbo d, p
 *     y = load_shared o        ->      (y is x)
 *     b = load_ssbo d, p               (b is a)
 *
 * A store to a buffer is not forwarded, since robust access may have dropped it. The builder shares constant loads.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/memory_access.h"
#include "compiler/passes/opt.h"

enum { MAX_KNOWN = 32 };

/* The latest accesses whose values memory still holds, oldest first. */
struct known {
    struct ir_memory_access items[MAX_KNOWN];
    unsigned count;
};

static void forget_overwritten(struct known *known, const struct ir_memory_access *write)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < known->count; i++) {
        if (!ir_accesses_conflict(&known->items[i], write))
            known->items[kept++] = known->items[i];
    }
    known->count = kept;
}

static void remember(struct known *known, const struct ir_memory_access *access)
{
    if (known->count == MAX_KNOWN) {
        known->count = MAX_KNOWN / 2;
        memcpy(known->items, known->items + known->count, known->count * sizeof *access);
    }
    known->items[known->count++] = *access;
}

/* The load is some components of `value`. */
struct reuse {
    ir_ref value;
    unsigned first;
};

static struct reuse look_up(const struct ir_shader *shader, const struct known *known,
                            const struct ir_memory_access *load)
{
    const struct ir_instr *code = shader->main.code.items;
    bool must_be_whole = shader->robust_buffers && load->load_op == IR_OP_LOAD_SSBO;
    unsigned bit_size = code[load->ref].bit_size, stride = DIV_ROUND_UP(bit_size, 8);
    for (const struct ir_memory_access *item = known->items; item < known->items + known->count; item++) {
        uint32_t skipped = load->offset - item->offset;
        if (ir_same_base(item, load) && code[item->value].bit_size == bit_size && skipped < item->size &&
            skipped + load->size <= item->size && skipped % stride == 0 && (!must_be_whole || load->size == item->size))
            return (struct reuse){item->value, skipped / stride};
    }
    return (struct reuse){IR_NONE};
}

static ir_ref next_write(const struct ir_function *function, ir_ref ref)
{
    while (ref < function->code.count &&
           (ir_op_infos[function->code.items[ref].op].traits & (IR_TRAIT_EFFECT | IR_TRAIT_FLOW)) != IR_TRAIT_EFFECT)
        ref++;
    return ref;
}

/* Returns a table by instruction, or NULL if no load is redundant. */
static struct reuse *find_reuses(const struct ir_shader *shader)
{
    const struct ir_function *function = &shader->main;
    const struct ir_instr *code = function->code.items;
    struct reuse *reuses = NULL;
    struct known known;
    known.count = 0;
    ir_ref write = IR_NONE;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &code[ref];
        if (instr->op == IR_OP_LOOP) {
            write = write > ref ? write : next_write(function, ref);
            known.count = write < instr->flow.end ? 0 : known.count;
        } else if (instr->op == IR_OP_ELSE || instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP) {
            while (known.count && known.items[known.count - 1].ref > instr->flow.start)
                known.count--;
        }
        if (!ir_has_trait(instr, IR_TRAIT_LOAD | IR_TRAIT_EFFECT) || ir_has_trait(instr, IR_TRAIT_FLOW) ||
            ir_is_pure(instr))
            continue;

        struct ir_memory_access access = ir_describe_access(code, ref);
        struct reuse reuse = access.load_op && !access.writes ? look_up(shader, &known, &access) : (struct reuse){0};
        if (access.writes)
            forget_overwritten(&known, &access);
        if (reuse.value) {
            reuses = reuses ? reuses : ir_scratch_new(shader, struct reuse, function->code.count);
            reuses[ref] = reuse;
        } else if (access.load_op && !(access.writes && access.space == IR_SPACE_BUFFER)) {
            remember(&known, &access);
        }
    }
    return reuses;
}

bool ir_opt_redundant_loads(struct ir_shader *shader)
{
    if (!ir_function_uses_any(&shader->main, IR_OPS(IR_OP_LOAD_SSBO, IR_OP_LOAD_GLOBAL, IR_OP_LOAD_SHARED,
                                                    IR_OP_LOAD_TASK_PAYLOAD, IR_OP_LOAD_SCRATCH)))
        return false;
    ir_scratch_reset(shader);
    const struct reuse *reuses = find_reuses(shader);
    if (!reuses)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    ir_for_each (ref, &rewrite.old) {
        if (reuses[ref].value)
            rewrite.map[ref] = ir_extract_range(&rewrite.b, rewrite.map[reuses[ref].value], reuses[ref].first,
                                                ir_rewrite_old(&rewrite, ref)->components);
        else
            ir_rewrite_copy(&rewrite, ref);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
