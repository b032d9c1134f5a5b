/* Allocates random programs for a small made-up machine with runs, ties, fixed registers, calls and both graphs. */
#include "common.h"
#include "compiler/backend/mir.h"

enum { SCALAR, LANES, MAX_PHIS = 24, MAX_DEPTH = 4 };

struct generator {
    struct mir_program program;
    ARRAY(struct mir_operand) visible;
    int budget;
    bool in_loop;
    uint32_t exit;
    unsigned num_results;
    struct mir_class results[MAX_PHIS];
};

static struct mir_class random_class(unsigned file)
{
    unsigned size = below(4) ? 1 : 2 + below(3);
    return (struct mir_class){file, size, file == SCALAR && size > 1 ? 2 : 1};
}

static struct mir_operand define(struct generator *g, struct mir_class class)
{
    array_push(g->program.arena, &g->visible, mir_new_temp(&g->program, class));
    return array_last(&g->visible);
}

static struct mir_operand pick(struct generator *g, unsigned file, unsigned size)
{
    for (unsigned tries = 0; tries < 20 && g->visible.count; tries++) {
        unsigned count = g->visible.count;
        struct mir_operand value = g->visible.items[count - 1 - below(below(3) ? MIN(count, 8) : count)];
        if (value.file == file && value.size >= size)
            return mir_part(value, below(value.size - size + 1), size);
    }
    return mir_new_constant_temp(&g->program, (struct mir_class){file, size, 1}, random());
}

static void add_operation(struct generator *g)
{
    struct mir_class class = random_class(below(2));
    struct mir_instr *instr = mir_append(&g->program, MIR_FIRST_TARGET_OP, 1, 3);
    for (unsigned i = 0; i < 3; i++)
        instr->uses[i] = mir_flagged(pick(g, below(2), 1), below(2) ? MIR_ANYWHERE : 0);
    unsigned kind = below(12);
    if (kind < 3)
        instr->uses[0] = mir_flagged(pick(g, class.file, class.size), MIR_TIED);
    if (kind == 3 || kind == 4)
        instr->uses[1] = mir_fixed(pick(g, below(2), 1), below(4));
    instr->flags = kind == 4 ? MIR_CALL : MIR_EFFECT;
    instr->defs[0] = mir_flagged(define(g, class), kind == 5 ? MIR_EARLY : 0);
    if (kind == 6)
        instr->defs[0] = mir_fixed(instr->defs[0], 2 * below(2));
}

static void add_collection(struct generator *g)
{
    struct mir_class class = random_class(below(2));
    struct mir_instr *instr = mir_append(&g->program, MIR_COLLECT, 1, class.size);
    for (unsigned i = 0; i < class.size; i++)
        instr->uses[i] = below(8) ? pick(g, class.file, 1) : mir_constant(random());
    instr->defs[0] = define(g, class);
}

static void add_edge(struct generator *g, uint32_t label, unsigned count, const struct mir_class *phis)
{
    struct mir_instr *edge = mir_append(&g->program, MIR_EDGE, 0, count);
    edge->attr[0] = label;
    edge->attr[1] = g->program.labels.items[label].graphs;
    for (unsigned i = 0; i < count; i++)
        edge->uses[i] = pick(g, phis[i].file, phis[i].size);
}

static void add_label(struct generator *g, uint32_t label, unsigned count, const struct mir_class *phis)
{
    struct mir_instr *instr = mir_append(&g->program, MIR_LABEL, count, 0);
    instr->attr[0] = label;
    for (unsigned i = 0; i < count; i++)
        instr->defs[i] = define(g, phis[i]);
}

static unsigned random_phis(struct mir_class *phis, bool lanes_only)
{
    unsigned count = below(below(6) ? 4 : MAX_PHIS);
    for (unsigned i = 0; i < count; i++)
        phis[i] = random_class(lanes_only ? LANES : below(2));
    return count;
}

static void add_code(struct generator *g, unsigned depth);

static void add_if(struct generator *g, unsigned depth, bool divergent)
{
    struct mir_class phis[MAX_PHIS];
    unsigned count = random_phis(phis, divergent), visible = g->visible.count;
    enum mir_graph graphs = divergent ? MIR_LOGICAL : MIR_BOTH_GRAPHS;
    uint32_t other = mir_new_label(&g->program, graphs), end = mir_new_label(&g->program, graphs);
    add_edge(g, other, 0, NULL);
    for (unsigned arm = 0; arm < 2; arm++) {
        uint32_t skip = mir_new_label(&g->program, MIR_LINEAR);
        if (divergent)
            add_edge(g, skip, 0, NULL);
        add_code(g, depth + 1);
        if (g->in_loop && !arm && !below(3))
            add_edge(g, g->exit, g->num_results, g->results);
        else
            add_edge(g, end, count, phis);
        g->visible.count = visible;
        if (divergent) {
            add_edge(g, skip, 0, NULL);
            add_label(g, skip, 0, NULL);
        }
        add_label(g, arm ? end : other, arm ? count : 0, phis);
    }
}

/* Lanes leave it by the logical graph; the vector leaves at its end. */
static void add_loop(struct generator *g, unsigned depth)
{
    struct generator outer = *g;
    struct mir_class phis[MAX_PHIS];
    unsigned count = random_phis(phis, false);
    uint32_t header = mir_new_label(&g->program, MIR_BOTH_GRAPHS), body = mir_new_label(&g->program, MIR_LOGICAL);
    g->in_loop = true;
    g->exit = mir_new_label(&g->program, MIR_LOGICAL);
    g->num_results = random_phis(g->results, true);

    add_edge(g, header, count, phis);
    add_label(g, header, count, phis);
    add_edge(g, body, 0, NULL);
    add_edge(g, g->exit, g->num_results, g->results);
    add_label(g, body, 0, NULL);
    add_code(g, depth + 1);
    add_edge(g, header, count, phis);
    g->visible.count = outer.visible.count;
    add_label(g, g->exit, g->num_results, g->results);

    g->in_loop = outer.in_loop;
    g->exit = outer.exit;
    g->num_results = outer.num_results;
    memcpy(g->results, outer.results, sizeof g->results);
}

static void add_code(struct generator *g, unsigned depth)
{
    for (unsigned steps = depth ? below(12) : 40; steps && g->budget-- > 0; steps--) {
        unsigned kind = below(depth < MAX_DEPTH ? 13 : 10);
        if (kind < 8)
            add_operation(g);
        else if (kind < 10)
            add_collection(g);
        else if (kind < 12)
            add_if(g, depth, kind == 11);
        else
            add_loop(g, depth);
    }
}

static void generate(struct generator *g, struct arena *arena, unsigned seed)
{
    srandom(seed);
    *g = (struct generator){.budget = 300};
    g->program = (struct mir_program){
        arena, {[SCALAR] = {'s', 20 + below(8), MIR_LINEAR}, [LANES] = {'v', 20 + below(120), MIR_LOGICAL}}, 2};
    add_operation(g);
    add_code(g, 0);
    mir_remove_dead_code(&g->program);
}

static void allocate_and_check(UNUSED struct arena *arena, void *program)
{
    mir_allocate(program);
    mir_check_allocation(program);
}

static void check(UNUSED struct arena *arena, void *program)
{
    mir_check_allocation(program);
}

static void random_programs_keep_their_values(UNUSED void **state)
{
    unsigned with_spills = 0;
    for (unsigned seed = 1; seed <= 1500; seed++) {
        struct arena arena = {0};
        struct generator g;
        generate(&g, &arena, seed);
        if (arena_run(&arena, allocate_and_check, &g.program) != ARENA_OK)
            fail_msg("seed %u: %s", seed, arena.message);
        with_spills += g.program.spills > 0;
        arena_finish(&arena);
    }
    assert_true(with_spills > 1000);
}

static void checker_finds_a_missing_spill(UNUSED void **state)
{
    struct arena arena = {0};
    struct generator g;
    generate(&g, &arena, 1);
    assert_int_equal(arena_run(&arena, allocate_and_check, &g.program), ARENA_OK);
    array_for_each (instr, &g.program.code) {
        if (instr->op == MIR_MOVE && instr->defs[0].kind == MIR_SLOT)
            *instr = (struct mir_instr){MIR_NOP};
    }
    assert_int_equal(arena_run(&arena, check, &g.program), ARENA_FAILED);
    assert_non_null(strstr(arena.message, "wrong allocation"));
    arena_finish(&arena);
}

/* A counter that is stepped in place needs one register and no move. */
static void loop_counter_stays_in_its_register(UNUSED void **state)
{
    struct arena arena = {0};
    struct mir_program program = {&arena, {{'s', 4, MIR_LINEAR}}, 1};
    struct mir_class class = {0, 1, 1};
    struct mir_operand first = mir_new_temp(&program, class), counter = mir_new_temp(&program, class);
    struct mir_operand next = mir_new_temp(&program, class);
    mir_new_label(&program, MIR_LINEAR);
    mir_append(&program, MIR_FIRST_TARGET_OP, 1, 0)->defs[0] = mir_fixed(first, 3);
    mir_append(&program, MIR_EDGE, 0, 1)->uses[0] = first;
    array_last(&program.code).attr[1] = MIR_LINEAR;
    mir_append(&program, MIR_LABEL, 1, 0)->defs[0] = counter;
    mir_append(&program, MIR_FIRST_TARGET_OP, 1, 1)->defs[0] = next;
    array_last(&program.code).uses[0] = counter;
    mir_append(&program, MIR_EDGE, 0, 1)->uses[0] = next;
    array_last(&program.code).attr[1] = MIR_LINEAR;

    assert_int_equal(arena_run(&arena, allocate_and_check, &program), ARENA_OK);
    assert_int_equal(program.code.count, 5);
    assert_int_equal(program.code.items[3].defs[0].reg, 3);
    arena_finish(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_keep_their_values),
        cmocka_unit_test(checker_finds_a_missing_spill),
        cmocka_unit_test(loop_counter_stays_in_its_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
