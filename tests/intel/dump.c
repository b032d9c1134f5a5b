/* INTEL_DEBUG=bat shows every command of a buffer, across its chunks, and so those that errata demand. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../raster/canvas.h"

enum { EVENTS = 10000, LINE_BYTES = 1024 };

static char folder[] = "/tmp/scoria-dump-XXXXXX";

static FILE *take_dump(void)
{
    char path[sizeof folder + sizeof "/commands.txt"];
    snprintf(path, sizeof path, "%s/commands.txt", folder);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    unlink(path);
    return file;
}

static void names_each_command(UNUSED void **state)
{
    VkEvent event;
    assert_vk(vkCreateEvent(gpu.device, &(VkEventCreateInfo){VK_TYPE(EVENT_CREATE_INFO)}, NULL, &event));
    gpu_own(VK_OBJECT_TYPE_EVENT, event);
    for (unsigned i = 0; i < EVENTS; i++)
        vkCmdSetEvent(gpu_commands(), event, VK_PIPELINE_STAGE_TRANSFER_BIT);
    gpu_finish();

    char line[LINE_BYTES];
    FILE *file = take_dump();
    unsigned stores = 0;
    while (fgets(line, sizeof line, file))
        stores += strstr(line, "store_data check_completion address=0x") && strstr(line, " value=0x1\n");
    fclose(file);
    assert_int_equal(stores, EVENTS);
    assert_string_equal(line, "    batch_end\n");
}

static bool is_command(const char *line, const char *name)
{
    return strncmp(line + strspn(line, " "), name, strlen(name)) == 0;
}

/* The simulator cannot insist on these, since ANV 22.3 does not follow them all. */
static void draws_follow_the_errata(UNUSED void **state)
{
    enum { DRAWS = 8 };
    struct canvas canvas = {0};
    canvas_begin(&canvas);
    canvas_use(&canvas, (struct style){.points = true});
    canvas_bind(random_triangles(DRAWS), 3 * DRAWS);
    for (unsigned vertices = 1; vertices <= DRAWS; vertices++)
        vkCmdDraw(gpu_commands(), vertices, 1, 0, 0);
    canvas_end(&canvas);

    char line[LINE_BYTES], before[LINE_BYTES] = "";
    FILE *file = take_dump();
    unsigned draws = 0, short_draws = 0, in_a_row = 0;
    for (; fgets(line, sizeof line, file); memcpy(before, line, sizeof line)) {
        draws += is_command(line, "primitive ");
        in_a_row = is_command(line, "pipe_control") ? 0 : in_a_row + is_command(line, "primitive ");
        assert_in_range(in_a_row, 0, 3);
        if (is_command(line, "vertex_fetch"))
            assert_true(is_command(before, "vertex_statistics"));
        if (is_command(before, "primitive count=0x1 ") || is_command(before, "primitive count=0x2 "))
            short_draws += is_command(line, "pipe_control write=0x1");
    }
    fclose(file);
    assert_true(draws >= DRAWS);
    assert_int_equal(short_draws, 2);
}

int main(void)
{
    if (!mkdtemp(folder) || setenv("SCORIA_DUMP_DIR", folder, true) || setenv("INTEL_DEBUG", "bat", true))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {GPU_TEST(names_each_command), GPU_TEST(draws_follow_the_errata)};
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    rmdir(folder);
    return failures;
}
