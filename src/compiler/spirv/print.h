/* A plain listing of a module, for dumps. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* One instruction a line: its result, name and type, then its other words as numbers or text. */
void spirv_print(FILE *file, const uint32_t *words, size_t word_count);
