/* The disk cache: whatever happens to its file, a key gives its own entry or none. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "util/disk_cache.h"

enum { MIB = 1 << 20, ENTRY_SIZE = 4096, NOBODY = 65534 };
enum outcome { ABSENT, FOUND, WRONG };

static char folder[64], file_path[128];
static struct disk_cache cache;

/* The linker sends the cache's calls here, so that the disk can be full or read-only for any user. */
static size_t free_bytes;
static bool read_only;
ssize_t real_pwrite(int file, const void *data, size_t size, off_t offset) __asm__("__real_pwrite64");
ssize_t full_pwrite(int file, const void *data, size_t size, off_t offset) __asm__("__wrap_pwrite64");
int real_open(const char *path, int flags, mode_t mode) __asm__("__real_open64");
int guarded_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open64");

ssize_t full_pwrite(int file, const void *data, size_t size, off_t offset)
{
    size = MIN(size, free_bytes);
    free_bytes -= size;
    errno = ENOSPC;
    return size ? real_pwrite(file, data, size, offset) : -1;
}

int guarded_open(const char *path, int flags, mode_t mode)
{
    errno = EROFS;
    return read_only && flags & O_RDWR ? -1 : real_open(path, flags, mode);
}

static const struct cache_entry *make_entry(uint32_t number)
{
    static uint64_t words[ENTRY_SIZE / sizeof(uint64_t)];
    struct cache_key key = {0};
    cache_key_add(&key, &number, sizeof number);
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        words[i] = key.words[0] * i;
    cache_entry_seal((struct cache_entry *)words, key, sizeof words);
    return (const struct cache_entry *)words;
}

static void store(uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number < end; number++)
        disk_cache_store(&cache, make_entry(number));
}

static enum outcome load(uint32_t number)
{
    struct arena arena = {0};
    const struct cache_entry *expected = make_entry(number), *entry = disk_cache_load(&cache, &arena, expected->key);
    const enum outcome outcome = !entry ? ABSENT : memcmp(entry, expected, ENTRY_SIZE) ? WRONG : FOUND;
    arena_finish(&arena);
    return outcome;
}

static uint32_t count_found(uint32_t first, uint32_t end)
{
    uint32_t found = 0;
    for (uint32_t number = first; number < end; number++) {
        const enum outcome outcome = load(number);
        assert_int_not_equal(outcome, WRONG);
        found += outcome == FOUND;
    }
    return found;
}

static void reopen(void)
{
    disk_cache_close(&cache);
    disk_cache_open(&cache);
}

static struct stat status_of(const char *path)
{
    struct stat status = {0};
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void expect_success(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static int set_up(UNUSED void **state)
{
    snprintf(folder, sizeof folder, "/tmp/scoria cache XXXXXX");
    if (!mkdtemp(folder))
        return -1;
    snprintf(file_path, sizeof file_path, "%s/.cache/scoria/shaders.1", folder);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("SCORIA_CACHE_SIZE");
    unsetenv("MESA_SHADER_CACHE_DISABLE");
    setenv("HOME", folder, true);
    free_bytes = SIZE_MAX;
    read_only = false;
    disk_cache_open(&cache);
    return 0;
}

static int remove_path(const char *path, UNUSED const struct stat *status, UNUSED int type, UNUSED struct FTW *place)
{
    return remove(path);
}

static int tear_down(UNUSED void **state)
{
    disk_cache_close(&cache);
    return nftw(folder, remove_path, 4, FTW_DEPTH | FTW_PHYS);
}

static void entries_outlast_the_process_and_are_private(UNUSED void **state)
{
    store(0, 100);
    reopen();
    assert_int_equal(count_found(0, 200), 100);
    assert_int_equal(status_of(file_path).st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
    *strrchr(file_path, '/') = '\0';
    assert_int_equal(status_of(file_path).st_mode & ACCESSPERMS, S_IRWXU);
}

static void variables_move_and_switch_off_the_cache(UNUSED void **state)
{
    static const struct {
        const char *name, *value;
        uint64_t limit; /* in MiB; 0 is off */
    } settings[] = {
        {"SCORIA_CACHE_SIZE", "0", 0},        {"SCORIA_CACHE_SIZE", "off", 0},
        {"SCORIA_CACHE_SIZE", " 64\r\n", 64}, {"SCORIA_CACHE_SIZE", "1 gb", 1024},
        {"SCORIA_CACHE_SIZE", "", 256},       {"SCORIA_CACHE_SIZE", "1K", 2},
        {"XDG_CACHE_HOME", "relative", 256},  {"MESA_SHADER_CACHE_DISABLE", "True ", 0},
        {"XDG_CACHE_HOME", "/dev/null/a", 0}, {"MESA_SHADER_CACHE_DISABLE", "false", 256},
    };
    store(0, 1);
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        setenv(settings[i].name, settings[i].value, true);
        reopen();
        unsetenv(settings[i].name);
        assert_int_equal(load(0) == FOUND ? cache.limit / MIB : 0, settings[i].limit);
    }
    setenv("XDG_CACHE_HOME", folder, true);
    reopen();
    store(1, 2);
    assert_int_equal(load(0), ABSENT);
    assert_int_equal(load(1), FOUND);
}

static void oldest_entries_give_way_at_the_limit(UNUSED void **state)
{
    store(0, 1000);
    setenv("SCORIA_CACHE_SIZE", "2M", true);
    reopen();
    assert_in_range(status_of(file_path).st_size, MIB, 2 * MIB);
    store(1000, 2000);
    assert_in_range(status_of(file_path).st_size, MIB, 2 * MIB);
    assert_int_equal(count_found(0, 1700), 0);
    assert_int_equal(count_found(1800, 2000), 200);
}

static void damaged_file_is_rebuilt(UNUSED void **state)
{
    static uint8_t noise[2 * MIB];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (i + 1) * 0x9e3779b97f4a7c15 >> 56;
    store(0, 50);
    assert_int_equal(pwrite(cache.file, noise, 1, status_of(file_path).st_size - 100), 1);
    assert_int_equal(count_found(0, 50), 49);

    assert_int_equal(pwrite(cache.file, noise, sizeof noise, 0), sizeof noise);
    assert_int_equal(count_found(0, 50), 0);
    store(0, 50);
    assert_int_equal(count_found(0, 50), 50);
}

static void short_file_is_rebuilt(UNUSED void **state)
{
    const off_t lengths[] = {MIB + 10 * ENTRY_SIZE + 1, MIB / 2, 3, 0};
    for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
        store(0, 50);
        assert_int_equal(count_found(0, 50), 50);
        assert_int_equal(truncate(file_path, lengths[i]), 0);
        assert_int_equal(count_found(0, 50), i ? 0 : 10);
    }
}

static void processes_may_write_at_once(UNUSED void **state)
{
    enum { WRITERS = 4, EACH = 1000 };
    pid_t children[WRITERS];
    for (uint32_t i = 0; i < WRITERS; i++) {
        if ((children[i] = fork()) != 0)
            continue;
        reopen();
        bool wrong = false;
        for (uint32_t number = 0; number < EACH; number++) {
            disk_cache_store(&cache, make_entry(number * WRITERS + i));
            wrong |= load(number * WRITERS + (i + 1) % WRITERS) == WRONG;
        }
        _exit(wrong);
    }
    for (uint32_t i = 0; i < WRITERS; i++)
        expect_success(children[i]);
    assert_true(count_found(0, WRITERS * EACH) > 0);
    store(0, WRITERS * EACH);
    assert_int_equal(count_found(0, WRITERS * EACH), WRITERS * EACH);
}

static void full_or_read_only_disk_keeps_what_it_has(UNUSED void **state)
{
    store(0, 10);
    for (size_t room = 0; room <= ENTRY_SIZE; room += ENTRY_SIZE / 8) {
        free_bytes = room;
        store(10, 12);
        assert_int_equal(count_found(0, 20), 10);
    }
    free_bytes = SIZE_MAX;
    read_only = true;
    reopen();
    store(10, 20);
    assert_int_equal(count_found(0, 20), 10);
}

static void limit_on_file_sizes_sends_no_signal(UNUSED void **state)
{
    const pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB / 2, MIB / 2});
        reopen();
        store(0, 10);
        _exit(0);
    }
    expect_success(child);
}

static void file_that_others_can_reach_is_not_used(UNUSED void **state)
{
    char moved[sizeof file_path + 1];
    snprintf(moved, sizeof moved, "%s~", file_path);
    store(0, 1);
    assert_int_equal(chmod(file_path, DEFFILEMODE), 0);
    reopen();
    assert_int_equal(load(0), ABSENT);

    assert_int_equal(chmod(file_path, S_IRUSR | S_IWUSR) | rename(file_path, moved) | symlink(moved, file_path), 0);
    reopen();
    assert_int_equal(load(0), ABSENT);

    assert_int_equal(rename(moved, file_path), 0);
    const bool given_away = chown(file_path, NOBODY, NOBODY) == 0;
    reopen();
    assert_int_equal(load(0), given_away ? ABSENT : FOUND);
}

/* To the kernel, a program whose real and effective users differ is set-uid. Only root can arrange that. */
static void set_uid_program_has_no_cache(UNUSED void **state)
{
    if (geteuid() != 0)
        skip();
    const pid_t child = fork();
    if (!child) {
        if (setresuid(NOBODY, 0, 0) == 0)
            execl("/proc/self/exe", "disk_cache", "--expect-none", NULL);
        _exit(1);
    }
    expect_success(child);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(int count, UNUSED char **arguments)
{
    if (count > 1) {
        disk_cache_open(&cache);
        _exit(cache.readable);
    }
    const struct CMUnitTest tests[] = {
        TEST(entries_outlast_the_process_and_are_private),
        TEST(variables_move_and_switch_off_the_cache),
        TEST(oldest_entries_give_way_at_the_limit),
        TEST(damaged_file_is_rebuilt),
        TEST(short_file_is_rebuilt),
        TEST(processes_may_write_at_once),
        TEST(full_or_read_only_disk_keeps_what_it_has),
        TEST(limit_on_file_sizes_sends_no_signal),
        TEST(file_that_others_can_reach_is_not_used),
        TEST(set_uid_program_has_no_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
