/* Simplifies ifs. Short arms become selects:
 *
 *     if c
 *         x = fneg y             x = fneg y
 *     else x             ->      r = bcsel c, x, y
 *     end_if y
 *     r = phi
 *
 * An else arm that jumps becomes the then arm, so that the other follows the `if`. A test inside an `if` on the same
 * condition goes, and a phi of true and false becomes the condition.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/cost.h"
#include "compiler/passes/opt.h"

enum action { KEEP, FLATTEN, SWAP_ARMS, TAKE_THEN, TAKE_ELSE };
enum knowledge { UNKNOWN, KNOWN_TRUE, KNOWN_FALSE };

/* Above any target's limit, and small enough to add. */
enum { TOO_COSTLY = 1 << 20 };

struct open_arm {
    uint32_t cost;        /* of running both arms always */
    uint32_t first_known; /* in `learned` */
};

struct planner {
    const struct ir_function *function;
    const struct ir_instr *code;
    unsigned max_cost;
    uint8_t *actions; /* by `if` */
    uint8_t *known;   /* by condition */
    ir_ref *learned;  /* the conditions that are known, oldest first */
    uint32_t learned_count;
    struct open_arm *open; /* the innermost; the first stands for the function */
};

static void learn(struct planner *p, ir_ref condition, enum knowledge value)
{
    if (!p->known[condition]) {
        p->known[condition] = value;
        p->learned[p->learned_count++] = condition;
    }
}

static void forget_arm(struct planner *p)
{
    while (p->learned_count > p->open->first_known)
        p->known[p->learned[--p->learned_count]] = UNKNOWN;
}

static bool is_constant_bool_phi(const struct ir_instr *code, const struct ir_instr *start, unsigned index)
{
    const struct ir_instr *middle = &code[start->flow.middle], *end = &code[start->flow.end];
    const struct ir_instr *phi = end + 1 + index;
    return phi->bit_size == 1 && phi->components == 1 && middle->num_srcs && end->num_srcs &&
           code[middle->src[index]].op == IR_OP_LOAD_CONST && code[end->src[index]].op == IR_OP_LOAD_CONST;
}

static enum action choose(const struct planner *p, ir_ref ref, uint32_t cost)
{
    const struct ir_instr *start = &p->code[ref];
    if (cost <= p->max_cost)
        return FLATTEN;
    if (ir_is_jump(&p->code[start->flow.middle - 1]))
        return KEEP;
    return ir_is_jump(&p->code[start->flow.end - 1]) || p->code[start->src[0]].op == IR_OP_INOT ? SWAP_ARMS : KEEP;
}

/* Returns whether there is anything to do for this `if`. */
static bool close_if(struct planner *p, ir_ref ref)
{
    const struct ir_instr *start = &p->code[ref];
    forget_arm(p);
    uint32_t cost = p->open--->cost;
    if (p->actions[ref] == KEEP)
        p->actions[ref] = choose(p, ref, cost);
    if (ir_is_jump(&p->code[start->flow.middle - 1]))
        learn(p, start->src[0], KNOWN_FALSE);

    unsigned phi_count = ir_count_phis(p->function, start->flow.end);
    p->open->cost = MIN(p->open->cost + cost + phi_count, TOO_COSTLY);
    bool progress = p->actions[ref] != KEEP;
    for (unsigned i = 0; i < phi_count; i++)
        progress |= is_constant_bool_phi(p->code, start, i);
    return progress;
}

static bool plan(struct planner *p)
{
    bool progress = false;
    ir_for_each (ref, p->function) {
        const struct ir_instr *instr = &p->code[ref];
        switch (instr->op) {
        case IR_OP_IF:
            if (p->known[instr->src[0]])
                p->actions[ref] = p->known[instr->src[0]] == KNOWN_TRUE ? TAKE_THEN : TAKE_ELSE;
            *++p->open = (struct open_arm){0, p->learned_count};
            learn(p, instr->src[0], KNOWN_TRUE);
            break;
        case IR_OP_ELSE:
            forget_arm(p);
            learn(p, p->code[instr->flow.start].src[0], KNOWN_FALSE);
            break;
        case IR_OP_END_IF: progress |= close_if(p, instr->flow.start); break;
        case IR_OP_LOOP: *++p->open = (struct open_arm){TOO_COSTLY, p->learned_count}; break;
        case IR_OP_END_LOOP:
            forget_arm(p);
            (--p->open)->cost = TOO_COSTLY;
            break;
        case IR_OP_PHI: break;
        default:
            if (p->open->cost <= p->max_cost)
                p->open->cost +=
                    instr->op == IR_OP_DEMOTE || ir_can_speculate(p->code, instr) ? ir_cost(instr) : TOO_COSTLY;
        }
    }
    return progress;
}

struct pass {
    struct ir_rewrite rewrite;
    const uint8_t *actions;
    ir_ref *values; /* room for the phis of any `if` */
};

static unsigned map_passed(struct pass *pass, ir_ref marker)
{
    const struct ir_instr *old = ir_rewrite_old(&pass->rewrite, marker);
    for (unsigned i = 0; i < old->num_srcs; i++)
        pass->values[i] = pass->rewrite.map[old->src[i]];
    return old->num_srcs;
}

static ir_ref select_value(struct ir_builder *b, ir_ref condition, ir_ref x, ir_ref y)
{
    return ir_bcsel(b, ir_splat(b, condition, ir_get(b, x)->components), x, y);
}

/* The map has no value for an `if`, so there it holds the condition under which the code around it runs. */
static ir_ref flatten(struct pass *pass, ir_ref first)
{
    struct ir_rewrite *rewrite = &pass->rewrite;
    struct ir_builder *b = &rewrite->b;
    ir_ref *map = rewrite->map, last = ir_rewrite_old(rewrite, first)->flow.end;
    bool tracks_path = ir_function_uses(&rewrite->old, IR_OP_DEMOTE);
    ir_ref path = tracks_path ? ir_imm_bool(b, true) : IR_NONE;

    for (ir_ref ref = first; ref <= last; ref++) {
        const struct ir_instr *old = ir_rewrite_old(rewrite, ref);
        if (old->op == IR_OP_DEMOTE) {
            ir_demote(b, ir_iand(b, path, map[old->src[0]]));
        } else if (!ir_has_trait(old, IR_TRAIT_FLOW)) {
            ir_rewrite_copy(rewrite, ref);
        } else if (old->op != IR_OP_PHI) {
            const struct ir_instr *start = ir_rewrite_old(rewrite, old->flow.start);
            ir_ref condition = map[start->src[0]];
            if (old->op == IR_OP_IF)
                map[ref] = path;
            path = map[old->flow.start];
            if (tracks_path && old->op != IR_OP_END_IF)
                path = ir_iand(b, path, old->op == IR_OP_IF ? condition : ir_inot(b, condition));
            const ir_ref *then_values = ir_rewrite_old(rewrite, start->flow.middle)->src;
            for (unsigned i = 0; old->op == IR_OP_END_IF && i < old->num_srcs; i++)
                map[ref + 1 + i] = select_value(b, condition, map[then_values[i]], map[old->src[i]]);
        }
    }
    return last + 1;
}

static void replace_constant_bool_phis(struct pass *pass, const struct ir_instr *start)
{
    struct ir_rewrite *rewrite = &pass->rewrite;
    const struct ir_instr *code = rewrite->old.code.items, *end = &code[start->flow.end];
    for (unsigned i = 0; i < end->num_srcs; i++) {
        if (!is_constant_bool_phi(code, start, i))
            continue;
        ir_ref if_true = ir_imm_bool(&rewrite->b, code[code[start->flow.middle].src[i]].value);
        ir_ref if_false = ir_imm_bool(&rewrite->b, code[end->src[i]].value);
        rewrite->map[start->flow.end + 1 + i] = ir_bcsel(&rewrite->b, rewrite->map[start->src[0]], if_true, if_false);
    }
}

/* These return the old instruction to go on with. */
static ir_ref copy_if(struct pass *pass, ir_ref ref)
{
    struct ir_builder *b = &pass->rewrite.b;
    const struct ir_instr *start = ir_rewrite_old(&pass->rewrite, ref);
    ir_ref condition = pass->rewrite.map[start->src[0]];
    switch (pass->actions[ref]) {
    case FLATTEN: return flatten(pass, ref);
    case SWAP_ARMS: ir_push_if(b, ir_inot(b, condition)); return start->flow.middle + 1;
    case KEEP: ir_push_if(b, condition); return ref + 1;
    default: ir_push_if(b, ir_imm_bool(b, pass->actions[ref] == TAKE_THEN)); return ref + 1;
    }
}

static ir_ref copy_arm_end(struct pass *pass, ir_ref ref)
{
    struct ir_rewrite *rewrite = &pass->rewrite;
    ir_ref first = ir_rewrite_old(rewrite, ref)->flow.start;
    const struct ir_instr *start = ir_rewrite_old(rewrite, first);
    if (pass->actions[first] != SWAP_ARMS) {
        ir_rewrite_copy(rewrite, ref);
        if (ref == start->flow.middle)
            return ref + 1;
    } else if (ref == start->flow.end) {
        ir_push_else(&rewrite->b, map_passed(pass, ref), pass->values);
        return first + 1;
    } else {
        ir_pop_if(&rewrite->b, map_passed(pass, ref), pass->values);
        ir_rewrite_map_phis(rewrite, start->flow.end, pass->values);
    }
    replace_constant_bool_phis(pass, start);
    return start->flow.end + 1;
}

bool ir_opt_if(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (!ir_function_uses(function, IR_OP_IF))
        return false;
    uint32_t count = function->code.count;
    ir_scratch_reset(shader);
    struct planner planner = {
        .function = function,
        .code = function->code.items,
        .max_cost = shader->target->max_select_size,
        .actions = ir_scratch_new(shader, uint8_t, count),
        .known = ir_scratch_new(shader, uint8_t, count),
        .learned = ir_scratch_new(shader, ir_ref, count),
        .open = ir_scratch_new(shader, struct open_arm, count / 2 + 1),
    };
    planner.open->cost = TOO_COSTLY;
    if (!plan(&planner))
        return false;

    struct pass pass = {.actions = planner.actions, .values = planner.learned};
    ir_rewrite_begin(&pass.rewrite, shader, function);
    for (ir_ref ref = 1; ref < count;) {
        enum ir_op op = planner.code[ref].op;
        if (op == IR_OP_IF)
            ref = copy_if(&pass, ref);
        else if (op == IR_OP_ELSE || op == IR_OP_END_IF)
            ref = copy_arm_end(&pass, ref);
        else
            ir_rewrite_copy(&pass.rewrite, ref++);
    }
    ir_rewrite_finish(&pass.rewrite);
    return true;
}
