/* Finds when a loop ends, by running the few instructions that decide it. */
#pragma once

#include "compiler/ir/ir.h"

struct ir_trip_count {
    unsigned turns;  /* the turn, counted from 1, in which the condition is first known to be true; or 0 */
    bool exact;      /* it is known to be false before */
    unsigned folded; /* the cost of what would fold away in each turn */
};

/* Looks at no more than `limit` turns, nor than `*allowance`, from which it takes them. */
struct ir_trip_count ir_find_trip_count(const struct ir_function *function, ir_ref loop, ir_ref condition,
                                        unsigned limit, unsigned *allowance);
