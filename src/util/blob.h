/* Flat data without addresses, which can be stored and read by another process of the same build.
 *
 * Pieces are read in the order in which they were written. Both ends work inside arena_run(). */
#pragma once

#include "util/arena.h"

enum { BLOB_ALIGNMENT = 8 };

struct blob_writer {
    struct arena *arena;
    ARRAY(uint8_t) bytes;
};

struct blob_reader {
    struct arena *arena;
    const uint8_t *next, *end;
};

/* Appends a zeroed piece, which may move with the next. */
static inline void *blob_append(struct blob_writer *writer, size_t size)
{
    const size_t start = writer->bytes.count, padded = align_up(size, BLOB_ALIGNMENT);
    array_reserve(writer->arena, &writer->bytes, start + padded + 1);
    writer->bytes.count += padded;
    return memset(writer->bytes.items + start, 0, padded);
}

/* Returns the copy, as blob_append() does. */
static inline void *blob_write(struct blob_writer *writer, const void *data, size_t size)
{
    void *piece = blob_append(writer, size);
    return size ? memcpy(piece, data, size) : piece;
}

static inline const void *blob_read(struct blob_reader *reader, size_t size)
{
    const uint8_t *piece = reader->next;
    if (size > (size_t)(reader->end - piece))
        arena_fail(reader->arena, "stored data ends too early");
    reader->next += align_up(size, BLOB_ALIGNMENT);
    return piece;
}

/* Both give a pointer to the value in the blob. */
#define blob_write_value(writer, type, ...) ((type *)blob_write(writer, (const type[]){__VA_ARGS__}, sizeof(type)))
#define blob_read_value(reader, type) ((const type *)blob_read(reader, sizeof(type)))
