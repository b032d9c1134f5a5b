/* The user's cache of compiled shaders, which all processes, devices and builds share. Nothing here can fail: whatever
 * goes wrong only makes an entry absent. */
#pragma once

#include <pthread.h>

#include "util/arena.h"
#include "util/cache_entry.h"

/* All zeros is a cache that is off. */
struct disk_cache {
    bool readable, writable;
    int file;
    uint64_t limit;       /* of the file's size */
    pthread_mutex_t lock; /* only for taking room in the file */
};

/* Follows XDG_CACHE_HOME, HOME, SCORIA_CACHE_SIZE and MESA_SHADER_CACHE_DISABLE. A set-uid program gets no cache. */
void disk_cache_open(struct disk_cache *cache);
void disk_cache_close(struct disk_cache *cache);

/* Any thread may call these. The first runs inside arena_run(), and returns a whole entry or NULL. */
const struct cache_entry *disk_cache_load(const struct disk_cache *cache, struct arena *arena, struct cache_key key);
void disk_cache_store(struct disk_cache *cache, const struct cache_entry *entry);
