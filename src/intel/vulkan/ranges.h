/* Hands out ranges of addresses. A range is its own record, so nothing here allocates, and freeing cannot fail. */
#pragma once

#include "util/macros.h"

struct intel_range {
    uint64_t address, size;
    struct intel_range *previous, *next; /* by address */
};

struct intel_ranges {
    struct intel_range head;  /* empty, at the start */
    struct intel_range *last; /* the search goes on after the range that was taken last */
    uint64_t end;
};

void intel_ranges_init(struct intel_ranges *ranges, uint64_t start, uint64_t size);
/* Rounds the size up to `alignment`, a power of two. False if no gap is large enough. */
bool intel_ranges_take(struct intel_ranges *ranges, struct intel_range *range, uint64_t size, uint64_t alignment);
void intel_ranges_return(struct intel_ranges *ranges, struct intel_range *range);
