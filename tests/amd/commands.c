/* SCORIA_DEBUG=commands shows what is submitted. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu.h"

/* Submits the commands, and returns what that wrote to stderr. */
static const char *finish_and_read_dump(void)
{
    FILE *file = tmpfile();
    const int original = dup(STDERR_FILENO);
    assert_true(file && original >= 0);
    dup2(fileno(file), STDERR_FILENO);
    gpu_finish();
    const off_t size = lseek(STDERR_FILENO, 0, SEEK_END);
    dup2(original, STDERR_FILENO);
    close(original);
    char *text = gpu_scratch(size + 1);
    assert_int_equal(pread(fileno(file), text, size, 0), size);
    fclose(file);
    return text;
}

static const char *expect(const char *text, const char *wanted)
{
    const char *found = strstr(text, wanted);
    if (!found)
        fail_msg("the dump lacks \"%s\"", wanted);
    return found;
}

/* There are enough fills for several chunks. */
static void dumps_all_packets_in_order(UNUSED void **state)
{
    enum { FILLS = 2000, MARK = 0x5c0a0000 };
    const struct gpu_buffer buffer = gpu_create_buffer(FILLS * sizeof(uint32_t), NULL);
    for (uint32_t i = 0; i < FILLS; i++)
        vkCmdFillBuffer(gpu_commands(), buffer.handle, i * sizeof i, sizeof i, MARK + i);
    const char *text = finish_and_read_dump();
    assert_null(strchr(text, '?'));
    text = expect(text, "/// preamble (submission 1)\n");
    text = expect(text, "  ACQUIRE_MEM\n");
    text = expect(text, "    ffffffff  COMPUTE_STATIC_THREAD_MGMT_SE0");
    text = expect(text, "/// commands (submission 1)\n");
    for (uint32_t i = 0; i < FILLS; i++) {
        char word[16];
        snprintf(word, sizeof word, "    %08x", MARK + i);
        text = expect(text, word);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(dumps_all_packets_in_order)};
    setenv("SCORIA_DEBUG", "commands", true);
    unsetenv("SCORIA_DUMP_DIR");
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
