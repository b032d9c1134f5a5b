#include "util/stack.h"

#include <pthread.h>

enum { RESERVE = 64 << 10 };

struct bounds {
    void *lowest;
    size_t size;
};

/* For the main thread the C library reads a file, so the answer is kept. */
static struct bounds find_bounds(void)
{
    static _Thread_local struct bounds bounds;
    pthread_attr_t attributes;
    if (!bounds.size && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &bounds.lowest, &bounds.size);
        pthread_attr_destroy(&attributes);
    }
    return bounds;
}

/* Nothing is known about the stack of a coroutine, which lies outside the thread's. */
void stack_require(struct arena *arena, size_t size)
{
    struct bounds bounds = find_bounds();
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bounds.lowest;
    if (left < bounds.size && left < size + RESERVE)
        arena_fail(arena, "the shader nests too deeply for this thread's stack of %zu KiB", bounds.size >> 10);
}
