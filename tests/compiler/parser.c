/* IR text: the exact form of a dump, what people type, and where and why bad text is refused. */
#include "compiler/passes/opt.h"
#include "library/random.h"
#include "library/testing.h"
#include "library/text.h"

static const char dump[] =
    "variable var_0 input [2]float32x4 \"a\\x22b\\x0a\" (slot=33, component=1, interpolation=flat, arrayed)\n"
    "variable var_2 local {uint8, [3]{bool1x2}}\n"
    "constant_data 0000803f 01\n"
    "main\n"
    "    vec2 32 ssa_1 = load_const (0x40000000 /* 2.000000 */, 0x3f000000 /* 0.500000 */)\n"
    "    vec2 32 ssa_2 = load_input (slot=32, component=0)\n"
    "    vec2 32 ssa_3 = fmul ssa_2, ssa_1 /*(0x40000000, 0x3f000000) = (2.000000, 0.500000)*/ [exact]\n"
    "    vec1 32 ssa_4 = deref_var (variable=2)\n"
    "    vec1 32 ssa_5 = deref_struct ssa_4 (member=0)\n"
    "    loop ssa_3 [dont_unroll]\n"
    "        vec2 32 ssa_7 = phi\n"
    "        vec1 8 ssa_8 = load_deref ssa_5\n"
    "        vec1 1 ssa_9 = ult ssa_8, ssa_8\n"
    "        if ssa_9\n"
    "            break ssa_8\n"
    "        else\n"
    "        end_if\n"
    "    end_loop ssa_7\n"
    "    vec1 8 ssa_15 = phi\n"
    "    barrier (execution=none, memory=device, semantics=acquire|image)\n"
    "    store_output value=ssa_3 (slot=4, component=0)\n"
    "end\n";

static void dump_reads_back(UNUSED void **state)
{
    struct arena arena = {0};
    assert_string_equal(code_text(parse_text(&arena, &full_target, dump), true), dump);
    arena_finish(&arena);
}

static void typed_text_reads_like_a_dump(UNUSED void **state)
{
    struct arena arena = {0};
    const char *typed = "// a note\r\n\r\n MAIN\r\n\t16 h=Load_Const(-1.5)\r\n8 n = load_const ( -2 ) // more\r\nEnd";
    assert_string_equal(code_text(parse_text(&arena, &full_target, typed), false),
                        "main\n"
                        "    vec1 16 ssa_1 = load_const (0xbe00 /* -1.500000 */)\n"
                        "    vec1 8 ssa_2 = load_const (0xfe)\n"
                        "end\n");
    arena_finish(&arena);
}

static void parse(struct arena *arena, void *text)
{
    parse_text(arena, &full_target, text);
}

static void errors_give_place_and_cause(UNUSED void **state)
{
#define MAIN(lines) "main\n32 x = undef\n1 c = undef\n" lines "\nend\n"
    static const char *const cases[][2] = {
        {"", "1:1: expected a declaration or `main`"},
        {"main\n", "2:1: expected an instruction or `end`"},
        {"main\nend\nmain", "3:1: nothing may follow the main function"},
        {"variable var_0 local float7", "1:22: the bit size must be 1, 8, 16, 32 or 64"},
        {"constant_data 123", "1:15: expected pairs of hexadecimal digits"},
        {MAIN("32 y = fadd x, z"), "4:16: 'z' is not defined"},
        {MAIN("32 x = undef"), "4:4: 'x' is defined twice"},
        {MAIN("32 y = add x, x"), "4:8: 'add' is not an operation"},
        {MAIN("8 y = load_const (256)"), "4:19: 256 is above the limit of 255"},
        {MAIN("barrier (memory=moon)"), "4:17: 'moon' is not a known memory"},
        {MAIN("  32 y = fadd x"), "4:3: fadd: there are 1 sources instead of 2"},
        {MAIN("32 y = iadd x, c"), "4:1: iadd: y has 1 bits instead of 32"},
        {MAIN("32 y = extract x (component=1)"), "4:1: extract: no such component"},
        {MAIN("32 y = load_shared x (align=3)"), "4:1: load_shared: the alignment 3 is not a power of two"},
        {MAIN("32 y = deref_var (variable=0)"), "4:1: deref_var: there is no such variable, element or member"},
        {MAIN("break"), "4:1: break: it is not in a loop, or not linked with it"},
        {MAIN("loop"), "4:1: loop: it has no end"},
        {MAIN("if c\nend_if"), "5:1: end_if: `else` must come first"},
        {MAIN("halt\ndemote c"), "5:1: demote: it follows a jump"},
        {MAIN("32 p = phi"), "4:1: phi: it does not follow `end_if`, `loop` or `end_loop`"},
        {MAIN("if c\nelse x\nend_if\n32 p = phi"), "6:1: end_if: it passes 0 values instead of 1"},
        {MAIN("if c\nelse x\nend_if c\n32 p = phi"), "6:1: end_if: ssa_2 does not have the size of its phi, ssa_6"},
        {MAIN("if c\n1 d = inot c\nelse\nend_if\ndemote d"),
         "8:1: demote: condition is ssa_4, which is not a value that is visible here"},
    };
#undef MAIN
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        struct arena arena = {0};
        assert_int_equal(arena_run(&arena, parse, (void *)cases[i][0]), ARENA_FAILED);
        assert_string_equal(arena.message, cases[i][1]);
        arena_finish(&arena);
    }
}

static void parse_and_optimize(struct arena *arena, void *text)
{
    ir_optimize(parse_text(arena, &full_target, text));
}

/* Replaces a stretch of the dump with another stretch of it. */
static void damaged_text_is_read_or_refused(UNUSED void **state)
{
    struct random random = {0};
    unsigned outcomes[ARENA_FAILED + 1] = {0};
    for (unsigned trial = 0; trial < 20000; trial++) {
        unsigned length = sizeof dump - 1, cut = random_below(&random, length), from = random_below(&random, length);
        unsigned removed = random_pick(&random, 0, 1, 1, 2, 9, 40), inserted = random_pick(&random, 0, 1, 1, 2, 9, 40);
        struct arena arena = {0};
        char *text =
            arena_printf(&arena, "%.*s%.*s%s", cut, dump, inserted, dump + from, dump + MIN(cut + removed, length));
        enum arena_status status = arena_run(&arena, parse_and_optimize, text);
        if (status != ARENA_OK && !strchr("123456789", arena.message[0]))
            fail_msg("no place in \"%s\" for:\n%s", arena.message, text);
        outcomes[status]++;
        arena_finish(&arena);
    }
    assert_true(outcomes[ARENA_OK] && outcomes[ARENA_FAILED] && !outcomes[ARENA_OUT_OF_MEMORY]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dump_reads_back),
        cmocka_unit_test(typed_text_reads_like_a_dump),
        cmocka_unit_test(errors_give_place_and_cause),
        cmocka_unit_test(damaged_text_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
