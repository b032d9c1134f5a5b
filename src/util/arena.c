#include "util/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan_core.h>

#ifdef SCORIA_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

/* Small enough for malloc to recycle, instead of mapping pages that would fault again in each compile. */
enum { CHUNK_SIZE = 64 * 1024 };

struct arena_chunk {
    struct arena_chunk *next;
    PFN_vkFreeFunction release; /* NULL if the chunk came from malloc() */
    void *user;
    size_t room; /* bytes not yet taken; only the sanitizer's build keeps it */
    char bytes[];
};

static _Noreturn void escape(struct arena *arena, enum arena_status status)
{
    if (!arena->escape) {
        fprintf(stderr, "scoria: %s\n", arena->message);
        abort();
    }
    longjmp(*arena->escape, status);
}

void arena_run_out_of_memory(struct arena *arena)
{
    snprintf(arena->message, sizeof arena->message, "out of memory");
    escape(arena, ARENA_OUT_OF_MEMORY);
}

enum arena_status arena_run(struct arena *arena, void (*work)(struct arena *arena, void *data), void *data)
{
    jmp_buf here;
    jmp_buf *const outer = arena->escape;
    arena->escape = &here;
    switch (setjmp(here)) {
    case ARENA_OK:
        work(arena, data);
        arena->escape = outer;
        return ARENA_OK;
    case ARENA_OUT_OF_MEMORY: arena->escape = outer; return ARENA_OUT_OF_MEMORY;
    default: arena->escape = outer; return ARENA_FAILED;
    }
}

void arena_fail(struct arena *arena, const char *format, ...)
{
    char message[sizeof arena->message]; /* an argument may be the arena's last message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(arena->message, message, sizeof message);
    escape(arena, ARENA_FAILED);
}

void arena_finish(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->release)
            chunk->release(chunk->user, chunk);
        else
            free(chunk);
    }
    arena->chunks = NULL;
    arena->next = arena->end = NULL;
    arena->reserved = 0;
}

static struct arena_chunk *add_chunk(struct arena *arena, size_t capacity)
{
    if (capacity > ((size_t)ARENA_MAX_MEBIBYTES << 20) - arena->reserved)
        arena_fail(arena, "compiling needs more than the limit of %d MiB", ARENA_MAX_MEBIBYTES);
    const VkAllocationCallbacks *allocator = arena->allocator;
    bool is_given = allocator && allocator->pfnAllocation;
    size_t size = sizeof(struct arena_chunk) + capacity;
    struct arena_chunk *chunk = is_given ? allocator->pfnAllocation(allocator->pUserData, size, ARENA_ALIGNMENT,
                                                                    VK_SYSTEM_ALLOCATION_SCOPE_OBJECT)
                                         : malloc(size);
    if (!chunk)
        arena_run_out_of_memory(arena);
    chunk->next = arena->chunks;
    chunk->release = is_given ? allocator->pfnFree : NULL;
    chunk->user = is_given ? allocator->pUserData : NULL;
    arena->chunks = chunk;
    arena->reserved += capacity;
    return chunk;
}

#ifdef SCORIA_ADDRESS_SANITIZER
/* Leaves a poisoned gap beside each block. The arena itself shows no room, so every allocation comes here. */
void *arena_alloc_in_new_chunk(struct arena *arena, size_t size)
{
    enum { GAP = 32 };
    struct arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->room < GAP || size > chunk->room - GAP) {
        size_t capacity = MAX(size, CHUNK_SIZE) + GAP;
        chunk = add_chunk(arena, capacity);
        chunk->room = capacity;
        ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity);
    }
    chunk->room -= GAP + size;
    ASAN_UNPOISON_MEMORY_REGION(chunk->bytes + chunk->room, size);
    return chunk->bytes + chunk->room;
}
#else
void *arena_alloc_in_new_chunk(struct arena *arena, size_t size)
{
    /* A large block gets a chunk of its own, so that the rest of the current one is not lost. */
    bool alone = size > CHUNK_SIZE / 4;
    size_t capacity = alone ? size : CHUNK_SIZE;
    struct arena_chunk *chunk = add_chunk(arena, capacity);
    if (!alone) {
        arena->next = chunk->bytes + size;
        arena->end = chunk->bytes + capacity;
    }
    return chunk->bytes;
}
#endif

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow_array(struct arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = MAX(MAX(needed, 2 * (size_t)*capacity), 4);
    if (grown > UINT32_MAX)
        arena_run_out_of_memory(arena);
    void *moved = arena_alloc(arena, grown * item_size);
    if (*capacity)
        memcpy(moved, items, *capacity * item_size);
    *capacity = grown;
    return moved;
}
