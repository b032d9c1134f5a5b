/* Memory and semaphores as file descriptors. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu.h"

#define LONG_WAIT UINT64_C(20000000000)
enum { SHORT_WAIT = 2000000, SIZE = 8192, PATTERN = 0x5c071a00 };
enum { MEMORY_FD = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT };
enum { SEMAPHORE_FD = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT };

static VkResult allocate(const void *sharing, VkDeviceSize size, VkDeviceMemory *memory)
{
    return vkAllocateMemory(gpu.device, &(VkMemoryAllocateInfo){VK_TYPE(MEMORY_ALLOCATE_INFO), sharing, size}, NULL,
                            memory);
}

static VkResult import_memory(int descriptor, VkDeviceSize size, VkDeviceMemory *memory)
{
    return allocate(&(VkImportMemoryFdInfoKHR){VK_TYPE(IMPORT_MEMORY_FD_INFO_KHR), NULL, (int)MEMORY_FD, descriptor},
                    size, memory);
}

static int export_new_memory(VkDeviceMemory *memory)
{
    assert_vk(
        allocate(&(VkExportMemoryAllocateInfo){VK_TYPE(EXPORT_MEMORY_ALLOCATE_INFO), NULL, MEMORY_FD}, SIZE, memory));
    int descriptor;
    VkMemoryGetFdInfoKHR info = {VK_TYPE(MEMORY_GET_FD_INFO_KHR), NULL, *memory, (int)MEMORY_FD};
    assert_vk(GPU_PROC(vkGetMemoryFdKHR)(gpu.device, &info, &descriptor));
    return descriptor;
}

static VkSemaphore create_semaphore(VkSemaphoreType type, bool exportable)
{
    VkExportSemaphoreCreateInfo export = {VK_TYPE(EXPORT_SEMAPHORE_CREATE_INFO), NULL, SEMAPHORE_FD};
    VkSemaphoreTypeCreateInfo kind = {VK_TYPE(SEMAPHORE_TYPE_CREATE_INFO), exportable ? &export : NULL, type};
    VkSemaphoreCreateInfo info = {VK_TYPE(SEMAPHORE_CREATE_INFO), &kind};
    VkSemaphore semaphore;
    assert_vk(vkCreateSemaphore(gpu.device, &info, NULL, &semaphore));
    gpu_own(VK_OBJECT_TYPE_SEMAPHORE, semaphore);
    return semaphore;
}

static int export_semaphore(VkSemaphore semaphore)
{
    int descriptor;
    VkSemaphoreGetFdInfoKHR info = {VK_TYPE(SEMAPHORE_GET_FD_INFO_KHR), NULL, semaphore, (int)SEMAPHORE_FD};
    assert_vk(GPU_PROC(vkGetSemaphoreFdKHR)(gpu.device, &info, &descriptor));
    return descriptor;
}

static VkResult import_semaphore(VkSemaphore semaphore, int descriptor, VkSemaphoreImportFlags flags)
{
    VkImportSemaphoreFdInfoKHR info = {
        VK_TYPE(IMPORT_SEMAPHORE_FD_INFO_KHR), NULL, semaphore, flags, (int)SEMAPHORE_FD, descriptor};
    return GPU_PROC(vkImportSemaphoreFdKHR)(gpu.device, &info);
}

/* Waits for value 1 and signals value 2. Each argument may be null. */
static void submit(VkSemaphore wait, VkCommandBuffer commands, VkSemaphore signal)
{
    VkTimelineSemaphoreSubmitInfo values = {
        VK_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, wait != NULL, &(uint64_t){1}, signal != NULL, &(uint64_t){2}};
    VkSubmitInfo info = {VK_TYPE(SUBMIT_INFO),
                         &values,
                         wait != NULL,
                         &wait,
                         &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                         commands != NULL,
                         &commands,
                         signal != NULL,
                         &signal};
    assert_vk(vkQueueSubmit(gpu.queue, 1, &info, VK_NULL_HANDLE));
}

static VkResult wait_for(VkSemaphore semaphore, uint64_t value, uint64_t timeout)
{
    VkSemaphoreWaitInfo info = {VK_TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, &value};
    return vkWaitSemaphores(gpu.device, &info, timeout);
}

/* The other process: its queue waits for 1, copies the first word of the memory to the second, and signals 2. */
static void copy_as_the_other_process(int memory_descriptor, int semaphore_descriptor)
{
    gpu_open_without_layer(NULL);
    VkDeviceMemory memory;
    assert_vk(import_memory(memory_descriptor, SIZE, &memory));
    VkSemaphore semaphore = create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE, false);
    assert_vk(import_semaphore(semaphore, semaphore_descriptor, 0));
    VkExternalMemoryBufferCreateInfo external = {VK_TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO), NULL, MEMORY_FD};
    VkBufferCreateInfo info = {VK_TYPE(BUFFER_CREATE_INFO), &external, 0, SIZE,
                               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    assert_vk(vkCreateBuffer(gpu.device, &info, NULL, &buffer));
    assert_vk(vkBindBufferMemory(gpu.device, buffer, memory, 0));
    vkCmdCopyBuffer(gpu_commands(), buffer, buffer, 1, &(VkBufferCopy){0, 4, 4});
    assert_vk(vkEndCommandBuffer(gpu_commands()));
    submit(semaphore, gpu_commands(), semaphore);
    assert_int_equal(wait_for(semaphore, 2, SHORT_WAIT), VK_TIMEOUT);
    puts("submitted");
    fflush(stdout);
    assert_vk(vkQueueWaitIdle(gpu.queue));
}

static void two_processes_share_memory_and_a_timeline(UNUSED void **state)
{
    VkDeviceMemory memory;
    VkSemaphore semaphore = create_semaphore(VK_SEMAPHORE_TYPE_TIMELINE, true);
    const int descriptors[] = {export_new_memory(&memory), export_semaphore(semaphore)};
    uint32_t *words;
    assert_vk(vkMapMemory(gpu.device, memory, 0, SIZE, 0, (void **)&words));
    char command[64];
    snprintf(command, sizeof command, "/proc/%d/exe %d %d", getpid(), descriptors[0], descriptors[1]);
    for (unsigned i = 0; i < 2; i++)
        fcntl(descriptors[i], F_SETFD, 0);
    FILE *other = popen(command, "r");
    assert_non_null(other);
    assert_non_null(fgets(command, sizeof command, other));

    words[0] = PATTERN;
    assert_vk(
        vkSignalSemaphore(gpu.device, &(VkSemaphoreSignalInfo){VK_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, semaphore, 1}));
    assert_vk(wait_for(semaphore, 2, LONG_WAIT));
    assert_int_equal(words[1], PATTERN);
    uint64_t value;
    assert_vk(vkGetSemaphoreCounterValue(gpu.device, semaphore, &value));
    assert_int_equal(value, 2);
    assert_int_equal(pclose(other), 0);
    for (unsigned i = 0; i < 2; i++)
        close(descriptors[i]);
    vkFreeMemory(gpu.device, memory, NULL);
}

/* If the import outlived its wait, the last signal would go to the wrong payload and the queue would never finish. */
static void a_temporary_import_ends_with_its_wait(UNUSED void **state)
{
    VkSemaphore source = create_semaphore(VK_SEMAPHORE_TYPE_BINARY, true);
    VkSemaphore borrower = create_semaphore(VK_SEMAPHORE_TYPE_BINARY, true);
    VkSemaphore witness = create_semaphore(VK_SEMAPHORE_TYPE_BINARY, false);
    assert_vk(import_semaphore(witness, export_semaphore(borrower), 0));
    for (unsigned round = 0; round < 3; round++) {
        submit(NULL, NULL, source);
        assert_vk(import_semaphore(borrower, export_semaphore(source), VK_SEMAPHORE_IMPORT_TEMPORARY_BIT));
        submit(borrower, NULL, NULL);
        submit(NULL, NULL, borrower);
        submit(witness, NULL, NULL);
        assert_vk(vkQueueWaitIdle(gpu.queue));
    }
}

static unsigned count_open_files(void)
{
    unsigned count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void a_wrong_descriptor_is_refused_and_stays_open(UNUSED void **state)
{
    const unsigned open_files = count_open_files();
    VkDeviceMemory exported, imported;
    int unsealed = memfd_create("unsealed", 0), descriptor = export_new_memory(&exported);
    assert_int_equal(ftruncate(unsealed, lseek(descriptor, 0, SEEK_END)), 0);
    assert_int_equal(import_memory(unsealed, SIZE, &imported), VK_ERROR_INVALID_EXTERNAL_HANDLE);
    assert_int_equal(import_memory(descriptor, 2 * SIZE, &imported), VK_ERROR_INVALID_EXTERNAL_HANDLE);
    assert_int_equal(import_semaphore(create_semaphore(VK_SEMAPHORE_TYPE_BINARY, false), descriptor, 0),
                     VK_ERROR_INVALID_EXTERNAL_HANDLE);
    assert_int_equal(close(unsealed), 0);

    vkFreeMemory(gpu.device, exported, NULL);
    assert_vk(import_memory(descriptor, SIZE, &imported));
    vkFreeMemory(gpu.device, imported, NULL);
    assert_int_equal(count_open_files(), open_files);
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        copy_as_the_other_process(atoi(argv[1]), atoi(argv[2]));
        _exit(EXIT_SUCCESS);
    }
    const struct CMUnitTest tests[] = {
        GPU_TEST(a_wrong_descriptor_is_refused_and_stays_open),
        GPU_TEST(two_processes_share_memory_and_a_timeline),
        GPU_TEST(a_temporary_import_ends_with_its_wait),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
