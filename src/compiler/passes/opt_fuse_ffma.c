/* Fuses a multiplication into the additions that use it, if nothing else does.
 *
 *     p = fmul x, y
 *     r = fsub z, p     ->     r = ffma (fneg x), y, z
 *
 * What is added to a short sum of products goes in first, so that a dot product plus a term needs no plain fmul.
 *
 * Exact instructions never fuse, so an invariant result is the same in every shader, whatever else uses its parts.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/opt.h"

/* A longer sum is an accumulation, whose factors would all stay alive until its end. */
enum { MAX_DOT_LENGTH = 4 };

struct product {
    uint16_t loop_depth;
    uint8_t sums; /* that use it; saturates */
    bool needed;  /* by something that cannot absorb it */
};

static bool is_sum(const struct ir_instr *instr)
{
    return (instr->op == IR_OP_FADD || instr->op == IR_OP_FSUB) && !(instr->flags & IR_EXACT) &&
           instr->src[0] != instr->src[1];
}

/* A sum deeper in loops would keep both factors alive in place of one product. */
static void find_uses(const struct ir_function *function, struct product *products)
{
    uint16_t loop_depth = 0;
    ir_for_each (ref, function) {
        const struct ir_instr *instr = &function->code.items[ref];
        loop_depth += (instr->op == IR_OP_LOOP) - (instr->op == IR_OP_END_LOOP);
        products[ref] = (struct product){loop_depth, 0, instr->op != IR_OP_FMUL || (instr->flags & IR_EXACT)};
        bool sum = is_sum(instr);
        for (unsigned i = 0; i < instr->num_srcs; i++) {
            struct product *product = &products[instr->src[i]];
            product->needed |= !sum || product->loop_depth != loop_depth;
            product->sums += product->sums < UINT8_MAX;
        }
    }
}

/* Which source of a sum to absorb, or -1. Of two, the one with fewer uses is more likely to disappear. */
static int pick_product(const struct ir_instr *instr, const struct product *products)
{
    if (!is_sum(instr))
        return -1;
    const struct product *first = &products[instr->src[0]], *second = &products[instr->src[1]];
    if (first->needed || second->needed)
        return first->needed && second->needed ? -1 : first->needed;
    return first->sums == second->sums ? instr->op == IR_OP_FADD : second->sums < first->sums;
}

/* The products of a sum that has nothing else, and that only one sum uses, last first. */
struct dot {
    ir_ref products[MAX_DOT_LENGTH];
    unsigned length;
    ir_ref addend;
};

static bool collect_dot(const struct ir_instr *code, const struct product *products, ir_ref ref, struct dot *dot)
{
    unsigned loop_depth = products[ref].loop_depth;
    for (dot->length = 0; dot->length < MAX_DOT_LENGTH && products[ref].sums == 1; ref = code[ref].src[0]) {
        if (!products[ref].needed) {
            dot->products[dot->length++] = ref;
            return dot->length > 1;
        }
        if (code[ref].op != IR_OP_FADD || !is_sum(&code[ref]) || products[ref].loop_depth != loop_depth ||
            products[code[ref].src[1]].needed)
            break;
        dot->products[dot->length++] = code[ref].src[1];
    }
    return false;
}

/* A running total stays last, since each turn of its loop would wait for the whole chain. */
static bool find_dot(const struct ir_instr *code, const struct product *products, ir_ref ref, struct dot *dot)
{
    const struct ir_instr *sum = &code[ref];
    for (unsigned i = 0; i < 2 && sum->op == IR_OP_FADD && is_sum(sum); i++) {
        dot->addend = sum->src[!i];
        if (code[sum->src[i]].op == IR_OP_FADD && products[sum->src[i]].loop_depth == products[ref].loop_depth &&
            code[dot->addend].op != IR_OP_PHI && code[dot->addend].op != IR_OP_FADD &&
            collect_dot(code, products, sum->src[i], dot))
            return true;
    }
    return false;
}

static ir_ref fuse_dot(struct ir_rewrite *rewrite, const struct dot *dot)
{
    ir_ref total = rewrite->map[dot->addend];
    for (unsigned i = dot->length; i-- > 0;) {
        const struct ir_instr *product = ir_rewrite_old(rewrite, dot->products[i]);
        total = ir_ffma(&rewrite->b, rewrite->map[product->src[0]], rewrite->map[product->src[1]], total);
    }
    return total;
}

static ir_ref fuse(struct ir_rewrite *rewrite, const struct ir_instr *sum, int which)
{
    struct ir_builder *b = &rewrite->b;
    const struct ir_instr *product = ir_rewrite_old(rewrite, sum->src[which]);
    ir_ref x = rewrite->map[product->src[0]], y = rewrite->map[product->src[1]], z = rewrite->map[sum->src[!which]];
    if (sum->op == IR_OP_FSUB && which == 0)
        z = ir_fneg(b, z);
    else if (sum->op == IR_OP_FSUB && ir_is_const(b, y))
        y = ir_fneg(b, y);
    else if (sum->op == IR_OP_FSUB)
        x = ir_fneg(b, x);
    return ir_ffma(b, x, y, z);
}

bool ir_opt_fuse_ffma(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (!ir_function_uses(function, IR_OP_FMUL))
        return false;
    ir_scratch_reset(shader);
    struct product *products = ir_scratch_new(shader, struct product, function->code.count);
    find_uses(function, products);
    ir_ref first = 1;
    while (first < function->code.count && pick_product(&function->code.items[first], products) < 0)
        first++;
    if (first == function->code.count)
        return false;

    struct ir_rewrite rewrite;
    ir_rewrite_begin(&rewrite, shader, function);
    ir_for_each (ref, &rewrite.old) {
        const struct ir_instr *instr = ir_rewrite_old(&rewrite, ref);
        int which = pick_product(instr, products);
        struct dot dot;
        ir_rewrite_take_source_line(&rewrite, ref);
        if (which >= 0)
            rewrite.map[ref] = fuse(&rewrite, instr, which);
        else if (find_dot(rewrite.old.code.items, products, ref, &dot))
            rewrite.map[ref] = fuse_dot(&rewrite, &dot);
        else
            ir_rewrite_copy(&rewrite, ref);
    }
    ir_rewrite_finish(&rewrite);
    return true;
}
