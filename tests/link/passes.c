/* Runs each file in the folder that the argument names: a line "passes: LIST", shaders, a line "becomes", and what
 * those shaders must become. Values may have any names, and header lines that follow from the code may be left out. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "compiler/ir/header.h"
#include "compiler/ir/validate.h"
#include "tools/compile/tool.h"

static const struct target target = {
    .name = "test", .max_select_size = 8, .max_indexed_size = 4, .payload_needs_shared = true};

/* Ends the text before the line that starts with `start`, and returns that line. */
static char *cut_before(char *text, const char *start)
{
    for (char *found = text; (found = strchr(found, '\n')); found++) {
        if (!strncmp(found + 1, start, strlen(start))) {
            *found = 0;
            return found + 1;
        }
    }
    return NULL;
}

static void parse_stages(struct arena *arena, char *text, struct ir_shader *stages[IR_STAGE_COUNT])
{
    for (char *next; text; text = next) {
        next = cut_before(text, "shader:");
        struct ir_shader *shader = ir_parse_shader(arena, &target, text, 1);
        stages[shader->info.stage] = shader;
    }
}

static void run_case(struct arena *arena, void *text)
{
    char *passes = cut_before(text, "passes:"), *before = cut_before(passes, "shader:");
    char *after = cut_before(cut_before(before, "becomes"), "shader:");
    struct ir_shader *stages[IR_STAGE_COUNT] = {0}, *expected[IR_STAGE_COUNT] = {0};
    struct debug_item unknown;
    assert_non_null(after);
    passes += strlen("passes:");
    assert_false(tool_find_unknown_pass(passes, &unknown));
    parse_stages(arena, before, stages);
    parse_stages(arena, after, expected);
    tool_run_passes(stages, passes);

    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        assert_int_equal(!stages[stage], !expected[stage]);
        if (!stages[stage])
            continue;
        ir_validate(stages[stage]);
        const char *result = ir_shader_to_text(stages[stage]);
        assert_string_equal(result, ir_shader_to_text(expected[stage]));
        assert_string_equal(result, ir_shader_to_text(ir_parse_shader(arena, &target, result, 1)));
    }
}

static void test_case(void **state)
{
    FILE *file = fopen(*state, "r");
    char *text = NULL;
    assert_non_null(file);
    assert_true(getdelim(&text, &(size_t){0}, 0, file) > 0);
    fclose(file);
    struct arena arena = {0};
    if (arena_run(&arena, run_case, text) != ARENA_OK)
        fail_msg("%s", arena.message);
    arena_finish(&arena);
    free(text);
}

int main(int argc, char **argv)
{
    glob_t cases;
    if (argc != 2 || chdir(argv[1]) || glob("*.ir", 0, NULL, &cases))
        return EXIT_FAILURE;
    struct CMUnitTest tests[cases.gl_pathc];
    for (size_t i = 0; i < cases.gl_pathc; i++)
        tests[i] = (struct CMUnitTest){cases.gl_pathv[i], test_case, .initial_state = cases.gl_pathv[i]};
    int failures = _cmocka_run_group_tests("passes", tests, cases.gl_pathc, NULL, NULL);
    globfree(&cases);
    return failures;
}
