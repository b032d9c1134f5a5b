/* A ring of the ranges in use, searched from the last one taken, so that taking one is quick however many there are. */
#include "intel/vulkan/ranges.h"

void intel_ranges_init(struct intel_ranges *ranges, uint64_t start, uint64_t size)
{
    *ranges = (struct intel_ranges){{start, 0, &ranges->head, &ranges->head}, &ranges->head, start + size};
}

bool intel_ranges_take(struct intel_ranges *ranges, struct intel_range *range, uint64_t size, uint64_t alignment)
{
    struct intel_range *before = ranges->last;
    size = align_up(size, alignment);
    do {
        uint64_t start = align_up(before->address + before->size, alignment);
        uint64_t end = before->next == &ranges->head ? ranges->end : before->next->address;
        if (size && start <= end && size <= end - start) {
            *range = (struct intel_range){start, size, before, before->next};
            range->next->previous = range;
            ranges->last = before->next = range;
            return true;
        }
        before = before->next;
    } while (before != ranges->last);
    return false;
}

void intel_ranges_return(struct intel_ranges *ranges, struct intel_range *range)
{
    range->previous->next = range->next;
    range->next->previous = range->previous;
    if (ranges->last == range)
        ranges->last = range->previous;
}
