/* The optimiser, and the lowering of arithmetic. Each pass works on the main function and returns whether it changed
 * anything. */
#pragma once

#include "scoria/target.h"

/* Runs the passes that pay at any point of a compile, each a bounded number of times. Leaves no dead code. */
bool ir_optimize(struct ir_shader *shader);

/* Puts the shader in scalar mode, for good: vector arithmetic, constants and phis become scalar ones. */
bool ir_lower_to_scalar(struct ir_shader *shader);

/* Applies the builder's rules to code that has not seen them, as parsed code has not. */
bool ir_opt_algebra(struct ir_shader *shader);

/* Takes IR_INVARIANT away. What feeds only outputs that are not invariant is free again, and the rest becomes exact. */
bool ir_resolve_invariance(struct ir_shader *shader);

bool ir_opt_dead_code(struct ir_shader *shader);
bool ir_opt_if(struct ir_shader *shader);
bool ir_opt_loops(struct ir_shader *shader);
bool ir_opt_rotate_loops(struct ir_shader *shader);
bool ir_opt_offsets(struct ir_shader *shader);
bool ir_opt_motion(struct ir_shader *shader);
bool ir_opt_redundant_loads(struct ir_shader *shader);
bool ir_opt_merge_access(struct ir_shader *shader);
bool ir_opt_reciprocals(struct ir_shader *shader);
bool ir_opt_fuse_ffma(struct ir_shader *shader);

/* The lowerings need scalar mode. compiler_finish() runs the first two. */

/* Replaces what target->lowerings names. */
bool ir_lower_alu(struct ir_shader *shader);

/* Widens the 8-bit and 16-bit operations that target->widen picks. */
bool ir_lower_bit_size(struct ir_shader *shader);

/* Turns 64-bit integer arithmetic, conversions, selects and phis into 32-bit pairs, joined by pack_64 and unpack_64_*.
 * With `only_divergent`, it leaves alone what lacks the flag IR_DIVERGENT. The result needs no further lowering. */
bool ir_lower_int64(struct ir_shader *shader, bool only_divergent);
