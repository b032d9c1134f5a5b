/* Parses text as a dump of the IR. What the parser accepts must print as text that reads back the same. */
#include <stdlib.h>

#include "compiler/ir/header.h"
#include "fuzz.h"
#include "scoria/target.h"

struct trial {
    const char *text;
    bool accepted;
};

static void parse_and_print(struct arena *arena, void *data)
{
    static const struct target target = {.name = "fuzz"};
    struct trial *trial = data;
    const struct ir_shader *shader = ir_parse_shader(arena, &target, trial->text, 1);
    trial->accepted = true;
    const char *printed = ir_shader_to_text(shader);
    const char *again = ir_shader_to_text(ir_parse_shader(arena, &target, printed, 1));
    if (strcmp(printed, again) != 0) {
        fprintf(stderr, "%s\nreads back as\n%s\n", printed, again);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    struct trial trial = {text};
    struct arena arena = {0};
    if (text && arena_run(&arena, parse_and_print, &trial) != ARENA_OK && trial.accepted) {
        fprintf(stderr, "the printed shader is refused: %s\n", arena.message);
        abort();
    }
    arena_finish(&arena);
    free(text);
    return 0;
}
