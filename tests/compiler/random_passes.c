/* Random shaders give the same result after every pass, and their text parses back to itself. */
#include "compiler/backend/divergence.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/opt.h"
#include "library/random.h"
#include "library/random_shader.h"
#include "library/testing.h"
#include "library/text.h"
#include "scoria/compiler.h"

enum { SUBGROUP_SIZE = 8, SHUFFLED_PASSES = 10 };

static bool lower_all_int64(struct ir_shader *shader)
{
    return ir_lower_int64(shader, false);
}

static bool lower_divergent_int64(struct ir_shader *shader)
{
    ir_analyze_divergence(shader);
    return ir_lower_int64(shader, true);
}

static bool finish(struct ir_shader *shader)
{
    compiler_finish(shader);
    return true;
}

static const struct pass {
    const char *name;
    bool (*run)(struct ir_shader *shader);
    bool needs_scalar;
} passes[] = {
    {"algebra", ir_opt_algebra},
    {"dead_code", ir_opt_dead_code},
    {"if", ir_opt_if},
    {"loops", ir_opt_loops},
    {"offsets", ir_opt_offsets},
    {"redundant_loads", ir_opt_redundant_loads},
    {"merge_access", ir_opt_merge_access},
    {"rotate_loops", ir_opt_rotate_loops},
    {"motion", ir_opt_motion},
    {"to_scalar", ir_lower_to_scalar},
    {"fuse_ffma", ir_opt_fuse_ffma},
    {"bit_size", ir_lower_bit_size, true},
    {"divergent int64", lower_divergent_int64, true},
    {"alu", ir_lower_alu, true},
    {"int64", lower_all_int64, true},
    {"optimize", ir_optimize},
    {"finish", finish},
};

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
    struct ir_shader *parsed = ir_shader_create(arena, &full_target, IR_STAGE_COMPUTE, NULL);
    ir_parse_code(parsed, code_text(shader, seed % 3 == 0), 1);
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
