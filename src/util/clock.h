/* Time, in nanoseconds of CLOCK_MONOTONIC. */
#pragma once

#include <stdint.h>
#include <time.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

static inline uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

/* The time `timeout` from now. It is 0 for no timeout, which is always past, and never more than INT64_MAX. */
static inline uint64_t clock_deadline(uint64_t timeout)
{
    if (!timeout || timeout >= INT64_MAX / 2)
        return timeout ? INT64_MAX : 0;
    return clock_now() + timeout;
}

static inline uint64_t clock_time_left(uint64_t deadline)
{
    const uint64_t now = clock_now();
    return deadline > now ? deadline - now : 0;
}

static inline struct timespec clock_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / NANOSECONDS_PER_SECOND), (long)(time % NANOSECONDS_PER_SECOND)};
}
