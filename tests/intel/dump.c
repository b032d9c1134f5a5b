/* INTEL_DEBUG=bat shows every command of a buffer, across its chunks. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu.h"

enum { EVENTS = 10000 };

static char folder[] = "/tmp/scoria-dump-XXXXXX";

static void names_each_command(UNUSED void **state)
{
    VkEvent event;
    assert_vk(vkCreateEvent(gpu.device, &(VkEventCreateInfo){VK_TYPE(EVENT_CREATE_INFO)}, NULL, &event));
    gpu_own(VK_OBJECT_TYPE_EVENT, event);
    for (unsigned i = 0; i < EVENTS; i++)
        vkCmdSetEvent(gpu_commands(), event, VK_PIPELINE_STAGE_TRANSFER_BIT);
    gpu_finish();

    char path[sizeof folder + sizeof "/commands.txt"], line[1024];
    snprintf(path, sizeof path, "%s/commands.txt", folder);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    unsigned stores = 0;
    while (fgets(line, sizeof line, file))
        stores += strstr(line, "store_data check_completion address=0x") && strstr(line, " value=0x1\n");
    fclose(file);
    unlink(path);
    assert_int_equal(stores, EVENTS);
    assert_string_equal(line, "    batch_end\n");
}

int main(void)
{
    if (!mkdtemp(folder) || setenv("SCORIA_DUMP_DIR", folder, true) || setenv("INTEL_DEBUG", "bat", true))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {GPU_TEST(names_each_command)};
    int failures = cmocka_run_group_tests(tests, gpu_open, gpu_close);
    rmdir(folder);
    return failures;
}
