/* Unrolls loops that are known to end after a few turns, or that never go round. Their breaks become ifs:
 *
 *     loop 0
 *         i = phi                          a(0)
 *         if (uge i, 2) break x            if c(0)
 *         a(i)                    ->       else y
 *         if c(i) break y                      a(1)
 *     end_loop (iadd i, 1)                     ... likewise
 *     r = phi                              end_if
 *                                          r = phi
 *
 * In a loop that stays, a phi that never changes gives way to its first value.
 */
#include "compiler/ir/rewrite.h"
#include "compiler/ir/scratch.h"
#include "compiler/passes/cost.h"
#include "compiler/passes/opt.h"
#include "compiler/passes/trip_count.h"

/* Unrolled loops and the ifs that leave them are copied by recursion, no deeper than this. */
enum { MAX_HEIGHT = 32 };

/* Each early exit of each turn nests the rest, and a GPU has a register for each divergent level. */
enum { MAX_ADDED_NESTING = 32 };

/* One run adds at most this many instructions to a function, and as many again as it had. It adds none past the
 * second number, so that unrolling is not what takes a shader over the limit on length. */
enum { GROWTH_BUDGET = 1 << 16, LONGEST_GROWN = 1 << 18 };

/* For a loop that asks to be unrolled, or whose unrolling lets an array live in registers. */
enum { EAGER_SIZE = 4096 };

/* The longest array that is worth it, in a loop that may leave early and in one that does not. */
enum { SHORT_ARRAY = 16, LONG_ARRAY = 128 };

/* For each `if` and `loop`, at its start. */
struct construct {
    ir_ref parent, loop;   /* `loop` is the innermost one, which may be this */
    uint32_t cost, length; /* of what is inside, with loops unrolled */
    uint8_t height;
    uint8_t nesting; /* the most that unrolling adds inside */
    bool has_loop;
    uint32_t shortest_array; /* of those with an index that changes in a loop; UINT32_MAX if none */

    bool breaks;  /* an `if` that holds a break of its loop */
    bool tangled; /* a loop with a break that if and else cannot express */
    uint32_t break_count;
    uint32_t turns; /* of a loop to unroll */
    uint8_t unrolled_nesting;
    ir_ref last_exit; /* the `if` that is taken in the last turn */
};

struct pass {
    struct ir_rewrite rewrite;
    struct ir_shader *shader;
    const struct ir_instr *code;
    uint32_t *index; /* of the construct that an instruction starts */
    struct construct *constructs;
    uint64_t budget;
    unsigned turns_to_try; /* in search of trip counts, which costs time even where nothing comes of it */
};

static struct construct *construct_at(const struct pass *pass, ir_ref start)
{
    return &pass->constructs[pass->index[start]];
}

/* Whether all that follows the `if` is, in effect, its else arm. */
static bool is_exit(const struct ir_instr *code, ir_ref ref)
{
    const struct ir_instr *start = &code[ref];
    return ir_is_jump(&code[start->flow.middle - 1]) && start->flow.end == start->flow.middle + 1 &&
           !code[start->flow.end].num_srcs;
}

static unsigned size_limit(const struct pass *pass, ir_ref start, const struct construct *loop, bool exact)
{
    unsigned usual = pass->shader->target->max_unrolled_size;
    if ((pass->code[start].flags & IR_UNROLL) || loop->shortest_array <= (exact ? LONG_ARRAY : SHORT_ARRAY))
        return MAX(usual, EAGER_SIZE);
    return loop->has_loop ? 0 : exact ? usual : usual / 4;
}

static void choose_turns(struct pass *pass, ir_ref start, struct construct *loop)
{
    const struct ir_instr *code = pass->code;
    ir_ref end = code[start].flow.end;
    if (ir_is_jump(&code[end - 1])) {
        loop->turns = 1;
        return;
    }
    if (code[start].flags & IR_DONT_UNROLL)
        return;

    /* The last turn mostly stops at the test, so it is not counted. */
    unsigned limit = size_limit(pass, start, loop, true) / MAX(loop->cost / 2, 1) + 2;
    for (ir_ref ref = start + 1; ref < end; ref++) {
        if (code[ref].op != IR_OP_IF && code[ref].op != IR_OP_LOOP)
            continue;
        struct ir_trip_count count = {0};
        if (code[ref].op == IR_OP_IF && construct_at(pass, ref)->breaks)
            count = ir_find_trip_count(&pass->shader->main, start, code[ref].src[0], limit, &pass->turns_to_try);
        uint64_t full_turns = count.turns - 1u, turn_cost = loop->cost - MIN(loop->cost, count.folded + 2);
        uint64_t nesting = loop->nesting + (uint64_t)count.turns * (loop->break_count - count.exact);
        if (count.turns && full_turns * loop->length <= pass->budget && nesting <= MAX_ADDED_NESTING &&
            (full_turns <= 1 ||
             full_turns * turn_cost <= size_limit(pass, start, loop, count.exact && loop->break_count == 1))) {
            loop->turns = count.turns;
            loop->last_exit = ref;
            loop->unrolled_nesting = nesting;
            limit = full_turns;
        }
        ref = code[ref].flow.end;
    }
}

static bool is_trivial_phi(const struct ir_instr *code, ir_ref loop, unsigned index)
{
    const struct ir_instr *end = &code[code[loop].flow.end];
    return !end->num_srcs || end->src[index] == loop + 1 + index || end->src[index] == code[loop].src[index];
}

/* Returns whether there is anything to do for this loop. */
static bool close_loop(struct pass *pass, ir_ref start, struct construct *loop)
{
    if (!loop->tangled && loop->height < MAX_HEIGHT)
        choose_turns(pass, start, loop);
    if (loop->turns) {
        pass->budget -= (loop->turns - 1ull) * loop->length;
        loop->cost *= MAX(loop->turns - 1, 1);
        loop->length *= loop->turns;
        loop->height++;
        loop->nesting = MAX(loop->nesting, loop->unrolled_nesting);
        return true;
    }
    loop->has_loop = true;
    for (unsigned i = 0; i < pass->code[start].num_srcs; i++) {
        if (is_trivial_phi(pass->code, start, i))
            return true;
    }
    return false;
}

static void close_construct(struct pass *pass, ir_ref start, struct construct *inner)
{
    struct construct *outer = construct_at(pass, inner->parent);
    if (inner->breaks) {
        construct_at(pass, inner->loop)->tangled |= !is_exit(pass->code, start);
        outer->breaks = inner->parent != inner->loop;
        inner->height += inner->height < MAX_HEIGHT;
    }
    outer->cost += inner->cost;
    outer->length += inner->length;
    outer->height = MAX(outer->height, inner->height);
    outer->nesting = MAX(outer->nesting, inner->nesting);
    outer->has_loop |= inner->has_loop;
    outer->shortest_array = MIN(outer->shortest_array, inner->shortest_array);
}

static void note_array_index(const struct ir_instr *code, const struct ir_instr *deref, struct construct *open)
{
    if (deref->src[1] > open->loop && code[deref->src[1]].op != IR_OP_LOAD_CONST)
        open->shortest_array = MIN(open->shortest_array, code[deref->src[0]].deref.type->length);
}

static bool plan(struct pass *pass)
{
    bool progress = false;
    uint32_t count = 1;
    ir_ref start = IR_NONE;
    struct construct *open = pass->constructs;
    ir_for_each (ref, &pass->shader->main) {
        const struct ir_instr *instr = &pass->code[ref];
        open->cost += ir_cost(instr) + (instr->op == IR_OP_TEX ? pass->shader->target->sampling_size : 0);
        open->length++;
        if (instr->op == IR_OP_DEREF_ARRAY) {
            note_array_index(pass->code, instr, open);
        } else if (instr->op == IR_OP_IF || instr->op == IR_OP_LOOP) {
            pass->index[ref] = count;
            pass->constructs[count] = (struct construct){
                .parent = start, .loop = instr->op == IR_OP_LOOP ? ref : open->loop, .shortest_array = UINT32_MAX};
            open = &pass->constructs[count++];
            start = ref;
        } else if (instr->op == IR_OP_END_IF || instr->op == IR_OP_END_LOOP) {
            progress |= instr->op == IR_OP_END_LOOP && close_loop(pass, start, open);
            close_construct(pass, start, open);
            start = open->parent;
            open = construct_at(pass, start);
        } else if (instr->op == IR_OP_BREAK) {
            open->breaks = start != open->loop;
            construct_at(pass, open->loop)->break_count++;
        }
    }
    return progress;
}

/* A loop that is being unrolled. */
struct unrolling {
    ir_ref start;
    ir_ref forced_exit;
    unsigned result_count;
    ir_ref *results; /* what the way that was copied last leaves with */
};

static ir_ref copy_next(struct pass *pass, ir_ref ref);

static void close_ifs(struct pass *pass, const struct unrolling *loop, unsigned count)
{
    while (count--)
        ir_pop_if(&pass->rewrite.b, loop->result_count, loop->results);
}

/* Copies a turn, or an arm that leaves it. Each exit leaves an else arm open, which `open_ifs` counts. Returns whether
 * the code has left the loop. */
static bool copy_until_exit(struct pass *pass, const struct unrolling *loop, ir_ref ref, ir_ref end, unsigned *open_ifs)
{
    struct ir_builder *b = &pass->rewrite.b;
    const ir_ref *map = pass->rewrite.map;
    while (ref < end) {
        const struct ir_instr *old = &pass->code[ref];
        if (old->op == IR_OP_BREAK && old->flow.start == loop->start) {
            for (unsigned i = 0; i < old->num_srcs; i++)
                loop->results[i] = map[old->src[i]];
            return true;
        }
        if (old->op != IR_OP_IF || !construct_at(pass, ref)->breaks || construct_at(pass, ref)->loop != loop->start) {
            ref = copy_next(pass, ref);
            continue;
        }

        const struct ir_instr *condition = ir_get(b, map[old->src[0]]);
        if (ref == loop->forced_exit || (condition->op == IR_OP_LOAD_CONST && condition->value))
            return copy_until_exit(pass, loop, ref + 1, old->flow.middle, open_ifs);
        if (condition->op != IR_OP_LOAD_CONST) {
            unsigned inner_ifs = 0;
            ir_push_if(b, map[old->src[0]]);
            copy_until_exit(pass, loop, ref + 1, old->flow.middle, &inner_ifs);
            close_ifs(pass, loop, inner_ifs);
            ir_push_else(b, loop->result_count, loop->results);
            ++*open_ifs;
        }
        ref = old->flow.end + 1;
    }

    /* A halt or a return has no results. */
    const struct ir_instr *phis = &pass->code[pass->code[loop->start].flow.end + 1];
    for (unsigned i = 0; b->unreachable && i < loop->result_count; i++)
        loop->results[i] = ir_undef(b, phis[i].components, phis[i].bit_size);
    return b->unreachable;
}

static void unroll(struct pass *pass, ir_ref start)
{
    struct ir_rewrite *rewrite = &pass->rewrite;
    const struct construct *plan = construct_at(pass, start);
    ir_ref end = pass->code[start].flow.end;
    unsigned phi_count = pass->code[start].num_srcs, result_count = ir_count_phis(&rewrite->old, end), open_ifs = 0;
    struct unrolling loop = {start, IR_NONE, result_count, ir_scratch_new(pass->shader, ir_ref, result_count)};

    for (unsigned turn = 1;; turn++) {
        assert(turn <= plan->turns);
        ir_rewrite_map_phis(rewrite, start, ir_rewrite_mapped(rewrite, turn == 1 ? start : end).src);
        loop.forced_exit = turn == plan->turns ? plan->last_exit : IR_NONE;
        if (copy_until_exit(pass, &loop, start + 1 + phi_count, end, &open_ifs))
            break;
    }
    close_ifs(pass, &loop, open_ifs);
    ir_rewrite_map_phis(rewrite, end, loop.results);
}

/* Copies an instruction, or a whole loop that is unrolled, and returns what follows. */
static ir_ref copy_next(struct pass *pass, ir_ref ref)
{
    const struct ir_instr *old = &pass->code[ref];
    if (old->op == IR_OP_LOOP && construct_at(pass, ref)->turns) {
        unroll(pass, ref);
        return old->flow.end + 1;
    }
    ir_rewrite_copy(&pass->rewrite, ref);
    for (unsigned i = 0; old->op == IR_OP_LOOP && i < old->num_srcs; i++) {
        if (is_trivial_phi(pass->code, ref, i))
            pass->rewrite.map[ref + 1 + i] = pass->rewrite.map[old->src[i]];
    }
    return ref + 1;
}

bool ir_opt_loops(struct ir_shader *shader)
{
    struct ir_function *function = &shader->main;
    if (!ir_function_uses(function, IR_OP_LOOP))
        return false;
    uint32_t count = function->code.count;
    ir_scratch_reset(shader);
    struct pass pass = {
        .shader = shader,
        .code = function->code.items,
        .index = ir_scratch_new(shader, uint32_t, count),
        .constructs = ir_scratch_new(shader, struct construct, ir_count_constructs(function) + 1),
        .budget = MIN(GROWTH_BUDGET + count, LONGEST_GROWN - MIN(count, LONGEST_GROWN)),
        .turns_to_try = GROWTH_BUDGET,
    };
    if (!plan(&pass))
        return false;

    ir_rewrite_begin(&pass.rewrite, shader, function);
    for (ir_ref ref = 1; ref < count;)
        ref = copy_next(&pass, ref);
    ir_rewrite_finish(&pass.rewrite);
    return true;
}
