/* What the pass macro checks, the flags that only devices act on, and dumps from several threads. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/ir/builder.h"
#include "compiler/ir/dump.h"
#include "compiler/ir/pass.h"
#include "run_tool.h"

enum { THREADS = 4, DUMPS = 50, LINES = 2000 };

static void set_flags(const char *variable, const char *value)
{
    setenv(variable, value, true);
    debug_reload();
    if (!strcmp(variable, "RADV_DEBUG"))
        debug_read_variable(DEBUG_VARIABLE_RADV);
    if (!strcmp(variable, "INTEL_DEBUG"))
        debug_read_variable(DEBUG_VARIABLE_INTEL);
    unsetenv(variable);
}

static void test_flag_values(UNUSED void **state)
{
    static const struct {
        const char *variable, *value;
        uint32_t flags;
        bool bypasses_caches;
    } cases[] = {
        {"SCORIA_DEBUG", "commands startup sync", DEBUG_COMMANDS | DEBUG_STARTUP | DEBUG_SYNC, false},
        {"SCORIA_DEBUG", "nocache", DEBUG_NO_CACHE, true},
        {"SCORIA_DEBUG", "stats", DEBUG_STATS, true},
        {"NIR_DEBUG", "print_ms", DEBUG_PRINT, true},
        {"NIR_SKIP", "optimize", DEBUG_SKIP, true},
        {"RADV_DEBUG", "syncshaders,startup,metashaders", DEBUG_SYNC | DEBUG_STARTUP | DEBUG_INTERNAL, false},
        {"RADV_DEBUG", "nocache,spirv,preoptir", DEBUG_NO_CACHE | DEBUG_SPIRV | DEBUG_LOADED_IR, true},
        {"INTEL_DEBUG", "bat,sync", DEBUG_COMMANDS | DEBUG_SYNC, false},
        {"INTEL_DEBUG", "noccs,nohiz,nofc", 0, false},
        {"INTEL_DEBUG", "wm", DEBUG_FINAL_IR | DEBUG_DISASSEMBLY, true},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        set_flags(cases[i].variable, cases[i].value);
        assert_int_equal(debug_settings.flags & ~DEBUG_VALIDATE, cases[i].flags);
        assert_int_equal(debug_bypasses_caches(), cases[i].bypasses_caches);
    }
    assert_int_equal(debug_settings.code_stages, BIT(IR_STAGE_FRAGMENT));
}

static bool add_store(struct ir_shader *shader, bool valid, bool admits)
{
    struct ir_builder b;
    ir_builder_init(&b, shader, &shader->main);
    ir_ref offset = ir_imm32(&b, 0);
    ir_store_shared(&b, offset, offset, 4, 0);
    ir_builder_finish(&b);
    if (!valid)
        shader->main.code.items[offset].bit_size = 16;
    return admits;
}

static void run_pass(struct arena *arena, void *data)
{
    const bool *arguments = data;
    struct ir_shader *shader = ir_shader_create(arena, NULL, IR_STAGE_COMPUTE, "test");
    IR_PASS(shader, add_store, arguments[0], arguments[1]);
}

static void test_validation(UNUSED void **state)
{
    struct arena arena = {0};
    set_flags("NIR_DEBUG", "validate");
    assert_int_equal(arena_run(&arena, run_pass, (bool[]){true, true}), ARENA_OK);
    assert_int_equal(arena_run(&arena, run_pass, (bool[]){false, true}), ARENA_FAILED);
    assert_has(arena.message, "invalid IR after add_store: ");
    assert_int_equal(arena_run(&arena, run_pass, (bool[]){true, false}), ARENA_FAILED);
    assert_string_equal(arena.message, "add_store changed the shader but reported no progress");
    set_flags("NIR_DEBUG", "novalidate");
    assert_int_equal(arena_run(&arena, run_pass, (bool[]){false, false}), ARENA_OK);
    arena_finish(&arena);
}

static void *write_dumps(void *letter)
{
    struct debug_dump dump;
    for (unsigned i = 0; i < DUMPS && debug_dump_begin(&dump); i++) {
        for (unsigned line = 0; line < LINES; line++)
            fprintf(dump.file, "%c\n", *(const char *)letter);
        debug_dump_end(&dump, "test.txt");
    }
    return NULL;
}

static void test_dumps_do_not_interleave(UNUSED void **state)
{
    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, write_dumps, (void *)&"abcd"[i]);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    dup2(saved, STDERR_FILENO);
    close(saved);

    rewind(log);
    for (unsigned i = 0; i < THREADS * DUMPS; i++) {
        char text[2 * LINES];
        assert_int_equal(fread(text, sizeof text, 1, log), 1);
        assert_memory_equal(text, text + 2, sizeof text - 2);
    }
    fclose(log);
}

int main(void)
{
    clearenv();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flag_values),
        cmocka_unit_test(test_validation),
        cmocka_unit_test(test_dumps_do_not_interleave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
