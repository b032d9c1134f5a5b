/* Reads the input as an application's cache data, and as the disk cache's file. No fuzzer guesses a checksum, so the
 * first byte may ask for entries to be sealed. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "vulkan/pipeline_cache.h"

enum { MIB = 1 << 20, INDEX_BYTES = 256 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void seal_entries(char *bytes, size_t size)
{
    for (size_t offset = 0; size - offset >= sizeof(struct cache_entry);) {
        struct cache_entry *entry = (struct cache_entry *)(bytes + offset);
        const size_t length = sizeof *entry + entry->size % 8 * sizeof(uint64_t);
        if (length > size - offset)
            return;
        cache_entry_seal(entry, entry->key, length);
        offset += length;
    }
}

/* What a cache hands out must give a cache of the same size. */
static void read_as_cache_data(char *data, size_t size)
{
    static struct vk_physical_device physical;
    static struct vk_device device = {.physical = &physical};
    device.allocator = vk_default_allocator;
    VkDevice handle = vk_device_to_handle(&device);
    for (int round = 0; round < 2; round++) {
        VkPipelineCacheCreateInfo info = {.initialDataSize = size, .pInitialData = data};
        VkPipelineCache cache;
        require(vk_CreatePipelineCache(handle, &info, NULL, &cache) == VK_SUCCESS);
        require(vk_GetPipelineCacheData(handle, cache, &size, data) == VK_SUCCESS);
        require(round == 0 || size == info.initialDataSize);
        vk_DestroyPipelineCache(handle, cache, NULL);
    }
}

/* The input stands for the cursor and the first bucket, and for the start of the ring. */
static void read_as_file(const char *bytes, size_t size)
{
    struct disk_cache cache = {true, true, memfd_create("cache", 0), (uint64_t)2 * MIB, PTHREAD_MUTEX_INITIALIZER};
    require(pwrite(cache.file, bytes, MIN(size, INDEX_BYTES), 0) >= 0 && pwrite(cache.file, bytes, size, MIB) >= 0);
    struct arena arena = {0};
    struct cache_entry fresh = {0};
    const struct cache_entry *entry = disk_cache_load(&cache, &arena, fresh.key);
    require(!entry || cache_entry_check(entry, entry->size));

    cache_entry_seal(&fresh, fresh.key, sizeof fresh);
    disk_cache_store(&cache, &fresh);
    entry = disk_cache_load(&cache, &arena, fresh.key);
    require(entry && entry->size == sizeof fresh && lseek(cache.file, 0, SEEK_END) <= (off_t)cache.limit);
    arena_finish(&arena);
    disk_cache_close(&cache);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const VkPipelineCacheHeaderVersionOne header = {sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE};
    char *data = size ? malloc(sizeof header + size - 1) : NULL;
    if (!data)
        return 0;
    memcpy(data, &header, sizeof header);
    char *entries = memcpy(data + sizeof header, bytes + 1, --size);
    if (bytes[0] & 1)
        seal_entries(entries, size);
    read_as_file(entries, size);
    read_as_cache_data(data, sizeof header + size);
    free(data);
    return 0;
}
