/* The source lines that a module's debug information names, for dumps. */
#pragma once

#include "util/arena.h"

/* Returns, for each word that starts an instruction, "FILE:LINE: TEXT" or NULL; the text is there if the module holds
 * it. Returns NULL if no dump can show them. The header must be sound; damaged debug information is ignored. */
const char **spirv_find_source_lines(struct arena *arena, const uint32_t *words, size_t word_count);
