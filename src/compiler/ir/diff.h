/* Compares two printed shaders line by line. Values that were only renumbered count as equal. */
#pragma once

#include <stdio.h>

#include "util/arena.h"

struct ir_diff_line {
    const char *text;
    uint32_t length;
    uint32_t partner; /* the line in the other text that means the same, plus one; or 0 */
    bool unchanged;
};

struct ir_diff_text {
    ARRAY(struct ir_diff_line) lines;
};

struct ir_diff {
    struct ir_diff_text before, after;
};

struct ir_diff ir_diff(struct arena *arena, const char *before, const char *after);

/* Prints the lines that went, behind "-", and those that came, behind "+". */
void ir_print_diff(FILE *file, const struct ir_diff *diff);
