/* Random shaders give the same result after every pass, and their text parses back to itself. */
#include "compiler/ir/validate.h"
#include "library/passes.h"
#include "library/random.h"
#include "library/random_shader.h"
#include "library/testing.h"
#include "library/text.h"

enum { SUBGROUP_SIZE = 8, SHUFFLED_PASSES = 10 };

static unsigned changes[ARRAY_SIZE(passes)];

static void check_pass(struct ir_shader *shader, unsigned index, uint64_t seed, const struct random_memory *expected)
{
    const struct pass *pass = &passes[index];
    if ((pass->needs_scalar && !shader->scalar) || !pass->run(shader))
        return;
    changes[index]++;
    const char *fault = ir_find_fault(shader);
    if (fault)
        arena_fail(shader->arena, "after %s: %s", pass->name, fault);
    struct random_memory actual;
    random_memory_init(&actual, seed);
    random_memory_interpret(&actual, shader, SUBGROUP_SIZE);
    random_memory_compare(shader->arena, expected, &actual, pass->name);
}

static void check_passes(struct ir_shader *shader, uint64_t seed, bool shuffled)
{
    struct random random = {seed};
    if (random_one_in(&random, 3))
        shader->target = &bare_target;
    ir_validate(shader);
    struct random_memory expected;
    random_memory_init(&expected, seed);
    random_memory_interpret(&expected, shader, SUBGROUP_SIZE);
    for (unsigned i = 0; i < (shuffled ? SHUFFLED_PASSES : ARRAY_SIZE(passes)); i++)
        check_pass(shader, shuffled ? random_below(&random, ARRAY_SIZE(passes)) : i, seed, &expected);
}

static void check_in_order(struct ir_shader *shader, uint64_t seed)
{
    check_passes(shader, seed, false);
}

static void check_shuffled(struct ir_shader *shader, uint64_t seed)
{
    check_passes(shader, seed, true);
}

static void check_text(struct ir_shader *shader, uint64_t seed)
{
    struct arena *arena = shader->arena;
    if (seed % 2)
        ir_optimize(shader);
    struct ir_shader *parsed = parse_text(arena, &full_target, code_text(shader, seed % 3 == 0));
    if (strcmp(code_text(ir_shader_clone(arena, parsed), false), code_text(shader, false)) != 0)
        arena_fail(arena, "the text parses back to another shader");
}

static void passes_keep_results(UNUSED void **state)
{
    assert_true(random_shaders_pass(&full_target, RANDOM_ALL_FEATURES, 360, check_in_order));
    for (unsigned i = 0; i < ARRAY_SIZE(passes) && !getenv("SCORIA_TEST_SEEDS"); i++) {
        if (!changes[i])
            fail_msg("no shader gave %s anything to do", passes[i].name);
    }
}

static void passes_work_in_any_order(UNUSED void **state)
{
    assert_true(random_shaders_pass(&full_target, RANDOM_ALL_FEATURES, 360, check_shuffled));
}

static void text_parses_back(UNUSED void **state)
{
    assert_true(random_shaders_pass(&full_target, RANDOM_ALL_FEATURES, 360, check_text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_keep_results),
        cmocka_unit_test(passes_work_in_any_order),
        cmocka_unit_test(text_parses_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
