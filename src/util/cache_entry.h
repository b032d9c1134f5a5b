/* The keys and entries of shader caches. An entry has one form in memory, on disk and in an application's data, and
 * proves by itself that it is whole. */
#pragma once

#include "util/macros.h"

struct cache_key {
    uint64_t words[2];
};

struct cache_entry {
    uint64_t checksum; /* of all that follows */
    uint64_t size;     /* with this header; a multiple of 8 */
    struct cache_key key;
    uint8_t bytes[];
};

/* Makes the key depend on these bytes too, and on their place among the others. */
void cache_key_add(struct cache_key *key, const void *data, size_t size);

/* Adds what tells this build of the library from all others. Returns false if the linker left no build id. */
bool cache_key_add_build(struct cache_key *key);

static inline bool cache_keys_equal(struct cache_key one, struct cache_key other)
{
    return one.words[0] == other.words[0] && one.words[1] == other.words[1];
}

/* Fills in the header. */
void cache_entry_seal(struct cache_entry *entry, struct cache_key key, size_t size);

/* The size of the whole entry that `data` starts with, or 0. The bytes may be anything, and at any address. */
size_t cache_entry_check(const void *data, size_t available);
