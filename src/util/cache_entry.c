/* Hashing for shader caches. */
#include "util/cache_entry.h"

#include <link.h>
#include <xxhash.h>

void cache_key_add(struct cache_key *key, const void *data, size_t size)
{
    const XXH128_hash_t added = XXH3_128bits(data, size);
    const uint64_t both[] = {key->words[0], key->words[1], added.low64, added.high64};
    const XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
    *key = (struct cache_key){{hash.low64, hash.high64}};
}

static bool add_build_note(struct cache_key *key, const char *notes, const Elf64_Phdr *segment)
{
    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
        offset = align_up(offset + sizeof *note + note->n_namesz, segment->p_align);
        if (note->n_type == NT_GNU_BUILD_ID) {
            cache_key_add(key, notes + offset, note->n_descsz);
            return true;
        }
        offset = align_up(offset + note->n_descsz, segment->p_align);
    }
    return false;
}

/* The linker's symbol for the start of the library that this code is in, from which its addresses count. */
extern const char own_file[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

bool cache_key_add_build(struct cache_key *key)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)own_file;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(own_file + file->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + file->e_phnum; segment++) {
        if (segment->p_type == PT_NOTE && add_build_note(key, own_file + segment->p_vaddr, segment))
            return true;
    }
    return false;
}

static uint64_t checksum(const void *entry, size_t size)
{
    const size_t start = offsetof(struct cache_entry, size);
    return XXH3_64bits((const char *)entry + start, size - start);
}

void cache_entry_seal(struct cache_entry *entry, struct cache_key key, size_t size)
{
    entry->size = size;
    entry->key = key;
    entry->checksum = checksum(entry, size);
}

size_t cache_entry_check(const void *data, size_t available)
{
    struct cache_entry header;
    if (available < sizeof header)
        return 0;
    memcpy(&header, data, sizeof header);
    if (header.size < sizeof header || header.size > available || header.size % sizeof(uint64_t))
        return 0;
    return header.checksum == checksum(data, header.size) ? header.size : 0;
}
