/* The cache is one file, so that storing creates none and the size needs no cleaning up:
 *
 *     cursor | index: buckets of slots, by key | ring of entries, where the newest overwrite the oldest
 *
 * Processes take no lock. The cursor and the index are only hints, and an entry counts only if it has the key that was
 * asked for and the right checksum. So a race, a crash or a full disk loses entries and does nothing worse. The file is
 * never mapped, since a mapping faults when somebody cuts the file short.
 */
#include "util/disk_cache.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/debug.h"

/* The number changes with the file's layout. */
#define FILE_NAME "shaders.1"

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30, DEFAULT_LIMIT = 256 * MIB, SMALLEST_LIMIT = 2 * MIB };
enum { BUCKET_SLOTS = 8, BUCKET_COUNT = 8191, LARGEST_SHARE = 4 /* an entry has at most this part of the ring */ };

struct cursor {
    uint32_t offset; /* where the next entry goes */
    uint32_t serial; /* counts the entries */
};

struct bucket {
    struct slot {
        uint32_t tag; /* from the key */
        uint32_t size;
        struct cursor place;
    } slots[BUCKET_SLOTS];
};

/* The cursor has the room of one bucket. */
enum { RING_START = (1 + BUCKET_COUNT) * sizeof(struct bucket) };

static bool mesa_switch_is_set(void)
{
    const char *list = secure_getenv("MESA_SHADER_CACHE_DISABLE");
    struct debug_item value;
    return debug_list_next(&list, "", &value) &&
           (debug_item_is(value, "true") || debug_item_is(value, "1") || debug_item_is(value, "yes"));
}

/* A number of MiB, or one with a unit such as "2G" or "64 MiB". */
static uint64_t wanted_size(void)
{
    const char *list = secure_getenv("SCORIA_CACHE_SIZE");
    struct debug_item setting;
    if (!debug_list_next(&list, "", &setting))
        return DEFAULT_LIMIT;
    char *unit;
    const uint64_t number = strtoull(setting.text, &unit, 10);
    const int letter = toupper((unsigned char)unit[strspn(unit, " \t\r\n")]);
    if (!isdigit((unsigned char)setting.text[0]) || !strchr("KMG", letter)) {
        debug_message("the disk cache is off: SCORIA_CACHE_SIZE=%.*s is no size such as 0, 64M or 2G",
                      (int)setting.length, setting.text);
        return 0;
    }
    const uint64_t bytes = MIN(number, UINT32_MAX) * (letter == 'K' ? KIB : letter == 'G' ? GIB : MIB);
    return bytes ? CLAMP(bytes, SMALLEST_LIMIT, UINT32_MAX) : 0;
}

/* The base directory specification ignores relative paths. */
static bool find_path(char path[PATH_MAX])
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *below = "";
    if (!base || base[0] != '/') {
        base = secure_getenv("HOME");
        below = "/.cache";
    }
    return base && base[0] == '/' && snprintf(path, PATH_MAX, "%s%s/scoria/" FILE_NAME, base, below) < PATH_MAX;
}

/* Makes the folders above `path`. Under sudo, one of root's in the user's home would lock the user out. */
static bool prepare_parent(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash == path)
        return geteuid() == 0;
    *slash = '\0';
    struct stat folder;
    const bool ready = stat(path, &folder) == 0
                           ? folder.st_uid == geteuid() || folder.st_mode & S_ISVTX
                           : errno == ENOENT && prepare_parent(path) && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
    *slash = '/';
    return ready;
}

static void open_file(struct disk_cache *cache, char *path)
{
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    cache->file = open(path, O_RDWR | flags);
    if (cache->file < 0 && errno == ENOENT && prepare_parent(path))
        cache->file = open(path, O_RDWR | O_CREAT | flags, S_IRUSR | S_IWUSR);
    cache->writable = cache->file >= 0;
    if (!cache->writable)
        cache->file = open(path, O_RDONLY | flags);
    cache->readable = cache->file >= 0;
}

/* Entries hold code that will run, so nobody else may have written them. */
static bool is_private(const struct stat *file)
{
    return S_ISREG(file->st_mode) && file->st_uid == geteuid() && !(file->st_mode & (S_IRWXG | S_IRWXO));
}

void disk_cache_open(struct disk_cache *cache)
{
    char path[PATH_MAX];
    *cache = (struct disk_cache){.limit = wanted_size(), .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!cache->limit || mesa_switch_is_set() || !find_path(path))
        return;
    open_file(cache, path);
    struct stat file;
    if (!cache->readable || fstat(cache->file, &file) != 0 || !is_private(&file)) {
        debug_startup("the disk cache is off: %s cannot be opened, or is not a file of this user's alone", path);
        disk_cache_close(cache);
        return;
    }
    posix_fadvise(cache->file, 0, 0, POSIX_FADV_RANDOM);
    if (cache->writable && (uint64_t)file.st_size > cache->limit)
        cache->writable = ftruncate(cache->file, (off_t)cache->limit) == 0;

    /* Writing past this limit would end the process with SIGXFSZ. */
    struct rlimit allowed;
    cache->writable &= getrlimit(RLIMIT_FSIZE, &allowed) == 0 && allowed.rlim_cur >= cache->limit;
}

void disk_cache_close(struct disk_cache *cache)
{
    if (cache->readable)
        close(cache->file);
    cache->readable = cache->writable = false;
}

static bool read_at(const struct disk_cache *cache, void *data, size_t size, off_t offset)
{
    return pread(cache->file, data, size, offset) == (ssize_t)size;
}

static bool write_at(const struct disk_cache *cache, const void *data, size_t size, off_t offset)
{
    return pwrite(cache->file, data, size, offset) == (ssize_t)size;
}

static off_t bucket_offset(struct cache_key key)
{
    return (off_t)((1 + key.words[0] % BUCKET_COUNT) * sizeof(struct bucket));
}

static struct slot *find_slot(struct bucket *bucket, struct cache_key key)
{
    for (struct slot *slot = bucket->slots; slot < bucket->slots + BUCKET_SLOTS; slot++) {
        if (slot->size && slot->tag == (uint32_t)key.words[1])
            return slot;
    }
    return NULL;
}

static bool fits(const struct disk_cache *cache, uint64_t size)
{
    return size <= (cache->limit - RING_START) / LARGEST_SHARE;
}

const struct cache_entry *disk_cache_load(const struct disk_cache *cache, struct arena *arena, struct cache_key key)
{
    struct bucket bucket;
    if (!cache->readable || !read_at(cache, &bucket, sizeof bucket, bucket_offset(key)))
        return NULL;
    const struct slot *slot = find_slot(&bucket, key);
    if (!slot || !fits(cache, slot->size))
        return NULL;
    struct cache_entry *entry = arena_alloc(arena, slot->size);
    const bool whole = read_at(cache, entry, slot->size, slot->place.offset) && cache_entry_check(entry, slot->size);
    return whole && cache_keys_equal(entry->key, key) ? entry : NULL;
}

static bool take_room(struct disk_cache *cache, uint32_t size, struct cursor *place)
{
    pthread_mutex_lock(&cache->lock);
    if (!read_at(cache, place, sizeof *place, 0))
        *place = (struct cursor){0};
    if (place->offset < RING_START || place->offset > cache->limit - size)
        place->offset = RING_START;
    const bool taken = write_at(cache, &(struct cursor){place->offset + size, place->serial + 1}, sizeof *place, 0);
    pthread_mutex_unlock(&cache->lock);
    return taken;
}

static struct slot *oldest_slot(struct bucket *bucket, uint32_t now)
{
    struct slot *oldest = bucket->slots;
    for (struct slot *slot = bucket->slots; slot < bucket->slots + BUCKET_SLOTS; slot++) {
        if (!slot->size)
            return slot;
        if (now - slot->place.serial > now - oldest->place.serial)
            oldest = slot;
    }
    return oldest;
}

void disk_cache_store(struct disk_cache *cache, const struct cache_entry *entry)
{
    struct cursor place;
    struct bucket bucket;
    const off_t offset = bucket_offset(entry->key);
    if (!cache->writable || !fits(cache, entry->size) || !take_room(cache, entry->size, &place) ||
        !write_at(cache, entry, entry->size, place.offset) || !read_at(cache, &bucket, sizeof bucket, offset))
        return;
    struct slot *slot = find_slot(&bucket, entry->key) ?: oldest_slot(&bucket, place.serial);
    *slot = (struct slot){(uint32_t)entry->key.words[1], entry->size, place};
    write_at(cache, slot, sizeof *slot, offset + ((char *)slot - (char *)&bucket));
}
