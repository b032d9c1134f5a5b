/* Finds when a loop ends, by running the few instructions that decide it. */
#pragma once

#include "compiler/ir/ir.h"

/* The turn of `loop`, counted from 1, in which `condition` is first known to be true; 0 if none of the first `limit`.
 * `cost` gets the cost of the instructions that would fold away in each turn. */
unsigned ir_find_last_turn(const struct ir_function *function, ir_ref loop, ir_ref condition, unsigned limit,
                           unsigned *cost);
