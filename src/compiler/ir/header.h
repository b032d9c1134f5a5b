/* The "key: value" lines at the top of a printed shader. */
#pragma once

#include <stdio.h>

#include "compiler/ir/ir.h"

/* Prints the lines, from "shader: " on, with the values that the code has now. */
void ir_print_header(const struct ir_shader *shader, FILE *file);

/* Reads one such line, without its end, into shader->info. Returns NULL, or what is wrong with it. Any line may be left
 * out but "shader:". */
const char *ir_parse_header_line(struct ir_shader *shader, const char *line, size_t length);

/* "vs", "tcs", "tes", "gs", "fs", "cs", "ts" or "ms". */
const char *ir_stage_abbreviation(enum ir_stage stage);
