/* Between a shader's code and a string. */
#pragma once

#include <stdlib.h>

#include "compiler/ir/text.h"

static inline const char *code_text(const struct ir_shader *shader, bool consts)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        arena_fail(shader->arena, "out of memory");
    ir_print_code(file, shader, &(struct ir_print_options){.consts = consts});
    fclose(file);
    const char *kept = arena_copy(shader->arena, text, size + 1);
    free(text);
    return kept;
}

static inline struct ir_shader *parse_text(struct arena *arena, const struct target *target, const char *text)
{
    struct ir_shader *shader = ir_shader_create(arena, target, IR_STAGE_COMPUTE, NULL);
    ir_parse_code(shader, text, 1);
    return shader;
}
