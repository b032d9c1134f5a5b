/* Bump allocation for work that ends all at once, such as a compile.
 *
 * An arena is also how such work fails. Running out of memory, or a call to arena_fail(), jumps back to arena_run().
 * Since all memory belongs to the arena, nothing leaks and no caller in between checks a result.
 */
#pragma once

#include <setjmp.h>

#include "util/macros.h"

enum arena_status { ARENA_OK, ARENA_OUT_OF_MEMORY, ARENA_FAILED };

/* All zeros is an empty arena. */
struct arena {
    char *next, *end;
    struct arena_chunk *chunks;
    size_t reserved; /* bytes in all chunks */
    /* Where new chunks come from; NULL, or one without functions, is malloc(). Vulkan allows calls to an application's
     * allocator only inside a command and on its thread, so set this to NULL before the command returns. */
    const struct VkAllocationCallbacks *allocator;
    jmp_buf *escape;
    char message[256]; /* why arena_run() did not return ARENA_OK */
};

enum { ARENA_ALIGNMENT = 8, ARENA_MAX_MEBIBYTES = 768 /* work that needs more fails */ };

/* Calls `work`, which may allocate and fail. The memory stays until arena_finish(). */
enum arena_status arena_run(struct arena *arena, void (*work)(struct arena *arena, void *data), void *data);
_Noreturn void arena_fail(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void arena_run_out_of_memory(struct arena *arena);
void arena_finish(struct arena *arena);

void *arena_alloc_in_new_chunk(struct arena *arena, size_t size);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Never returns NULL for a size above zero. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    size = align_up(size, ARENA_ALIGNMENT);
    if (UNLIKELY(size >= (size_t)(arena->end - arena->next)))
        return arena_alloc_in_new_chunk(arena, size);
    void *memory = arena->next;
    arena->next += size;
    return memory;
}

static inline void *arena_zalloc(struct arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

static inline void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

/* `count` zeroed values of `type`. */
#define arena_new(arena, type, count) ((type *)arena_zalloc(arena, sizeof(type) * (size_t)(count)))

/* A growing array in an arena; all zeros is an empty one. Growing leaves the old items readable where they were. */
#define ARRAY(type)               \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

void *arena_grow_array(struct arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size);

#define array_reserve(arena, array, needed)           \
    ((void)(UNLIKELY((needed) > (array)->capacity) && \
            ((array)->items =                         \
                 arena_grow_array(arena, (array)->items, &(array)->capacity, needed, sizeof *(array)->items))))

/* Appends an item that is not initialised, and gives its address. */
#define array_add(arena, array) (array_reserve(arena, array, (array)->count + 1), &(array)->items[(array)->count++])

#define array_push(arena, array, ...)                       \
    do {                                                    \
        __typeof__(*(array)->items) pushed = (__VA_ARGS__); \
        *array_add(arena, array) = pushed;                  \
    } while (0)

#define array_last(array) ((array)->items[(array)->count - 1])
#define array_pop(array) ((array)->items[--(array)->count])

/* Declares `item`, a pointer to each item in turn. */
#define array_for_each(item, array)                                                                               \
    for (__typeof__(*(array)->items) *item = (array)->items; (item) && (item) != (array)->items + (array)->count; \
         (item)++)
