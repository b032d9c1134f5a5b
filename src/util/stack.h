/* The compiler recurses on the application's threads, whose stacks may be small. */
#pragma once

#include "util/arena.h"

/* So many levels may be entered between two checks. */
enum { STACK_CHECK_INTERVAL = 32 };

/* Leaves through arena_fail() unless the thread's stack has `size` bytes left, and a reserve for such an interval. */
void stack_require(struct arena *arena, size_t size);
