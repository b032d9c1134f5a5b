/* Checks that a shader keeps the rules of ir.h and of the operation tables. */
#pragma once

#include "compiler/ir/ir.h"

struct ir_fault {
    ir_ref ref; /* the instruction at fault */
    char cause[160];
};

/* Returns whether the function is valid, and if not, fills in `fault`. */
bool ir_check_function(const struct ir_shader *shader, const struct ir_function *function, struct ir_fault *fault);

/* Returns NULL, or a message in the shader's arena that says what is wrong and where. */
const char *ir_find_fault(const struct ir_shader *shader);

/* Leaves through arena_fail() with that message. */
void ir_validate(const struct ir_shader *shader);
