/* Memory stays flat over many frames and many pipelines. Arguments: [FRAMES [PIPELINES]] */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "workload.h"

/* The C library keeps a few freed blocks of each size, and counts them as used. The CPU device's 1 MiB of task
 * payloads becomes resident as frames go round it. */
enum { WARM_UP = 20, HEAP_SLACK = 32 << 10, RESIDENT_SLACK = 3 << 19, PAGE = 4096 };

static unsigned frame_count = 1500, pipeline_count = 600;
static struct workload_device device;
static struct workload work;

struct usage {
    size_t heap, resident;
};

static struct usage measure(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(line, sizeof line, file));
    fclose(file);
    /* The third number counts the pages of files, such as code that runs for the first time. */
    char *rest;
    size_t resident = strtoul(strchr(line, ' '), &rest, 10), of_files = strtoul(rest, NULL, 10);
    struct mallinfo2 heap = mallinfo2();
    return (struct usage){heap.uordblks + heap.hblkhd, (resident - of_files) * PAGE};
}

static void require_flat(void (*step)(unsigned index), unsigned count)
{
    for (unsigned i = 0; i < WARM_UP; i++)
        step(i);
    struct usage before = measure();
    for (unsigned i = 0; i < count; i++)
        step(WARM_UP + i);
    struct usage after = measure();
    printf("heap: %zu, then %zu bytes; resident: %zu, then %zu bytes\n", before.heap, after.heap, before.resident,
           after.resident);
    assert_in_range(after.heap, 0, before.heap + HEAP_SLACK);
    /* Under a GPU driver the resident pages are mostly the simulator's, whose heap has a record of each buffer. */
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device.physical, &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        assert_in_range(after.resident, 0, before.resident + RESIDENT_SLACK);
}

static struct workload_pipelines lasting = {.number = 1};

static void run_frame(UNUSED unsigned index)
{
    assert_vk(workload_run_frame(&work, &lasting));
}

static void many_frames(UNUSED void **state)
{
    assert_vk(workload_create_pipelines(&work, &lasting));
    require_flat(run_frame, frame_count);
    workload_destroy_pipelines(&work, &lasting);
}

static void replace_pipelines(unsigned index)
{
    enum { DRAWN_ONE_IN = 16 };
    struct workload_pipelines pipelines = {index};
    assert_vk(workload_create_pipelines(&work, &pipelines));
    if (index % DRAWN_ONE_IN == 0)
        assert_vk(workload_run_frame(&work, &pipelines));
    workload_destroy_pipelines(&work, &pipelines);
}

static void many_pipelines(UNUSED void **state)
{
    require_flat(replace_pipelines, DIV_ROUND_UP(pipeline_count, WORKLOAD_PIPELINE_COUNT - !device.draw_meshes));
}

/* A pipeline cache is meant to grow. */
static int open_device(UNUSED void **state)
{
    work.device = &device;
    assert_vk(workload_open(&device));
    vkDestroyPipelineCache(device.handle, device.cache, NULL);
    device.cache = VK_NULL_HANDLE;
    return workload_create(&work);
}

static int close_device(UNUSED void **state)
{
    workload_destroy(&work);
    workload_close(&device);
    return 0;
}

int main(int argc, char **argv)
{
    frame_count = argc > 1 ? strtoul(argv[1], NULL, 10) : frame_count;
    pipeline_count = argc > 2 ? strtoul(argv[2], NULL, 10) : pipeline_count;
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_frames), cmocka_unit_test(many_pipelines)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
