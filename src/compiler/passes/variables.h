/* The passes between the front end and the linker: control flow that ends early, and variables. Each works on the main
 * function and returns whether it changed anything. */
#pragma once

#include "scoria/target.h"

/* Removes `return` and `halt`, so that every invocation reaches the end of the function. */
bool ir_lower_returns(struct ir_shader *shader);

bool ir_lower_textures(struct ir_shader *shader);

/* Needs a function without returns. */
bool ir_lower_io_to_temporaries(struct ir_shader *shader);

bool ir_lower_globals_to_locals(struct ir_shader *shader);
bool ir_split_copies(struct ir_shader *shader);
bool ir_opt_propagate_copies(struct ir_shader *shader);
bool ir_lower_copies(struct ir_shader *shader);
bool ir_lower_variables_to_ssa(struct ir_shader *shader);
bool ir_remove_dead_locals(struct ir_shader *shader);

/* These two need a function without copies. */
bool ir_opt_large_constants(struct ir_shader *shader);
bool ir_lower_indirect_locals(struct ir_shader *shader);

/* Runs the passes that leave no local variable, and optimises. */
void compiler_lower_locals(struct ir_shader *shader);
