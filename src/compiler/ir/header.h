/* A whole shader as text: the "key: value" lines of the header, then the code of text.h. */
#pragma once

#include <stdio.h>

#include "compiler/ir/ir.h"

/* The header has the values that the code has now. print_consts applies. */
void ir_print_shader(FILE *file, const struct ir_shader *shader);

/* The same text, in the shader's arena. */
const char *ir_shader_to_text(const struct ir_shader *shader);

/* The reverse. Any header line but "shader:" may be left out. Errors count lines from `first_line`. */
struct ir_shader *ir_parse_shader(struct arena *arena, const struct target *target, const char *text,
                                  unsigned first_line);

/* "vs", "tcs", "tes", "gs", "fs", "cs", "ts" or "ms". */
const char *ir_stage_abbreviation(enum ir_stage stage);
