/* Runs the before-and-after cases in the folder that the argument names. Each is written so:
 *
 *     case TITLE
 *     passes [bare] NAME...     "bare" picks the target that lacks everything
 *     CODE
 *     becomes                   or "stays", with no code after it
 *     CODE
 */
#include <glob.h>
#include <unistd.h>

#include "compiler/ir/validate.h"
#include "library/passes.h"
#include "library/testing.h"
#include "library/text.h"

/* Ends the text before `separator`, and returns what follows that. */
static char *split(char *text, const char *separator)
{
    char *found = strstr(text, separator);
    if (!found)
        return NULL;
    *found = 0;
    return found + strlen(separator);
}

/* Divergence is an analysis, not part of what a pass makes. */
static const char *plain_text(struct ir_shader *shader)
{
    ir_for_each (ref, &shader->main)
        shader->main.code.items[ref].flags &= ~IR_DIVERGENT;
    return code_text(shader, false);
}

static void run_pass(struct ir_shader *shader, const char *name)
{
    for (unsigned i = 0; i < ARRAY_SIZE(passes); i++) {
        if (!strcmp(passes[i].name, name)) {
            passes[i].run(shader);
            ir_validate(shader);
            return;
        }
    }
    assert_string_equal(name, "bare");
    shader->target = &bare_target;
}

static void run_case(struct arena *arena, void *text)
{
    char *before = split(text, "\n"), *after = split(before, "\nbecomes\n"), *names = text;
    assert_true(after || split(before, "\nstays\n"));
    struct ir_shader *shader = parse_text(arena, &full_target, before);
    while (names)
        run_pass(shader, strsep(&names, " "));
    assert_string_equal(plain_text(shader), plain_text(parse_text(arena, &full_target, after ? after : before)));
}

static void test_case(void **state)
{
    struct arena arena = {0};
    assert_non_null(*state);
    if (arena_run(&arena, run_case, *state) != ARENA_OK)
        fail_msg("%s", arena.message);
    arena_finish(&arena);
}

static char *read_file(struct arena *arena, const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    if (!file || getdelim(&text, &(size_t){0}, 0, file) < 0)
        arena_fail(arena, "cannot read %s", path);
    fclose(file);
    char *kept = arena_printf(arena, "\n%s", text);
    free(text);
    return kept;
}

int main(int argc, char **argv)
{
    glob_t files;
    if (argc != 2 || chdir(argv[1]) || glob("*.ir", 0, NULL, &files))
        return EXIT_FAILURE;
    struct arena arena = {0};
    ARRAY(struct CMUnitTest) tests = {0};
    for (size_t i = 0; i < files.gl_pathc; i++) {
        for (char *title = split(read_file(&arena, files.gl_pathv[i]), "\ncase "), *next; title; title = next) {
            next = split(title, "\ncase ");
            array_push(&arena, &tests,
                       (struct CMUnitTest){title, test_case, .initial_state = split(title, "\npasses ")});
        }
    }
    int failures = _cmocka_run_group_tests("passes", tests.items, tests.count, NULL, NULL);
    globfree(&files);
    arena_finish(&arena);
    return failures;
}
