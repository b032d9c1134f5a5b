/* Two devices share memory, fences and semaphores through descriptors. Mesa's drivers pass this on the simulator too.
 * The validation layer is off: it cannot follow a signal from another device. */
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "side.h"

#define SIDES_TEST(function) cmocka_unit_test_setup_teardown(function, open_sides, close_sides)

enum {
    OPAQUE = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, /* the same bit for fences and semaphores */
    DMA_BUF = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
    FENCE_FILE = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT,
    SEMAPHORE_FILE = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT,
    LONG_POLL = 20000,
};

static struct side first, second;

static int open_sides(UNUSED void **state)
{
    assert_vk(side_open(&first, false));
    assert_vk(side_open(&second, true));
    return 0;
}

static int close_sides(UNUSED void **state)
{
    side_close(&first);
    side_close(&second);
    return 0;
}

/* Every device with these also has sync files. */
static void require_dma_bufs(void)
{
    gpu_require(gpu_has_extension(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME));
}

static int export_memory(VkFlags type)
{
    int descriptor;
    assert_vk(side_export_memory(&first, type, &descriptor));
    return descriptor;
}

/* The first side is to copy word 0 to word 1 once its event is set, and the second side word 1 to word 2. */
static void record_relay(VkFlags type)
{
    assert_vk(side_create_buffer(&first, type, -1));
    assert_vk(side_create_buffer(&second, type, export_memory(type)));
    memset(first.words, 0, BUFFER_SIZE);
    first.words[0] = PATTERN;
    side_record_gate(&first);
    side_record_copy(&first, 0);
    side_record_copy(&second, 1);
    assert_vk(side_create_fence(&second, 0, 0));
}

static void finish_relay(void)
{
    assert_int_equal(vkWaitForFences(second.device, 1, second.fences, true, SHORT_WAIT), VK_TIMEOUT);
    assert_vk(vkSetEvent(first.device, first.event));
    assert_vk(vkWaitForFences(second.device, 1, second.fences, true, LONG_WAIT));
    assert_int_equal(first.words[2], PATTERN);
    assert_int_equal(second.words[2], PATTERN);
}

static void relay_through_a_semaphore(VkFlags memory_type, VkFlags type)
{
    int descriptor;
    record_relay(memory_type);
    assert_vk(side_create_semaphore(&first, 0, VK_SEMAPHORE_TYPE_BINARY, type));
    assert_vk(side_create_semaphore(&second, 0, VK_SEMAPHORE_TYPE_BINARY, 0));
    assert_vk(side_submit(&first, NULL, first.semaphores[0], NULL));
    assert_vk(side_export_semaphore(&first, 0, type, &descriptor));
    assert_vk(side_import_semaphore(&second, 0, type, descriptor));
    assert_vk(side_submit(&second, second.semaphores[0], NULL, second.fences[0]));
    finish_relay();
}

static void an_opaque_semaphore_orders_two_devices(UNUSED void **state)
{
    relay_through_a_semaphore(OPAQUE, OPAQUE);
}

static void a_sync_file_orders_two_devices(UNUSED void **state)
{
    require_dma_bufs();
    relay_through_a_semaphore(DMA_BUF, SEMAPHORE_FILE);
}

static void a_timeline_wait_may_come_before_the_other_devices_signal(UNUSED void **state)
{
    int descriptor;
    record_relay(OPAQUE);
    assert_vk(side_create_semaphore(&first, 0, VK_SEMAPHORE_TYPE_TIMELINE, OPAQUE));
    assert_vk(side_create_semaphore(&second, 0, VK_SEMAPHORE_TYPE_TIMELINE, 0));
    assert_vk(side_export_semaphore(&first, 0, OPAQUE, &descriptor));
    assert_vk(side_import_semaphore(&second, 0, OPAQUE, descriptor));
    assert_vk(side_wait_for_value(&second, 0, 0, 0));
    assert_vk(side_submit(&second, second.semaphores[0], NULL, second.fences[0]));
    assert_int_equal(side_wait_for_value(&second, 0, 1, SHORT_WAIT), VK_TIMEOUT);
    assert_vk(side_submit(&first, NULL, first.semaphores[0], NULL));
    finish_relay();
    uint64_t value;
    assert_vk(vkGetSemaphoreCounterValue(second.device, second.semaphores[0], &value));
    assert_int_equal(value, 2);
}

static void an_opaque_fence_has_one_state_on_both_devices(UNUSED void **state)
{
    int descriptor;
    assert_vk(side_create_fence(&first, 0, OPAQUE));
    assert_vk(side_create_fence(&second, 0, 0));
    assert_vk(side_export_fence(&first, 0, OPAQUE, &descriptor));
    assert_vk(side_import_fence(&second, 0, OPAQUE, descriptor));
    assert_int_equal(vkGetFenceStatus(second.device, second.fences[0]), VK_NOT_READY);
    assert_vk(side_submit(&first, NULL, NULL, first.fences[0]));
    assert_vk(vkWaitForFences(second.device, 1, second.fences, true, LONG_WAIT));
    assert_vk(vkResetFences(second.device, 1, second.fences));
    assert_int_equal(vkGetFenceStatus(first.device, first.fences[0]), VK_NOT_READY);
}

static bool becomes_ready(int sync_file, int milliseconds)
{
    return poll(&(struct pollfd){sync_file, POLLIN}, 1, milliseconds) == 1;
}

static int submit_gated_work(void)
{
    int sync_file;
    assert_vk(side_create_fence(&first, 0, FENCE_FILE));
    side_record_gate(&first);
    assert_vk(side_submit(&first, NULL, NULL, first.fences[0]));
    assert_vk(side_export_fence(&first, 0, FENCE_FILE, &sync_file));
    return sync_file;
}

static void a_sync_file_takes_the_signal_out_of_its_fence(UNUSED void **state)
{
    require_dma_bufs();
    const int sync_file = submit_gated_work();
    assert_vk(side_create_fence(&second, 0, 0));
    assert_vk(side_import_fence(&second, 0, FENCE_FILE, dup(sync_file)));
    assert_false(becomes_ready(sync_file, 0));
    assert_int_equal(vkGetFenceStatus(second.device, second.fences[0]), VK_NOT_READY);
    assert_vk(vkSetEvent(first.device, first.event));
    assert_true(becomes_ready(sync_file, LONG_POLL));
    assert_vk(vkWaitForFences(second.device, 1, second.fences, true, LONG_WAIT));
    assert_int_equal(vkGetFenceStatus(first.device, first.fences[0]), VK_NOT_READY);
    close(sync_file);

    assert_vk(vkResetFences(second.device, 1, second.fences));
    assert_int_equal(vkGetFenceStatus(second.device, second.fences[0]), VK_NOT_READY);
    assert_vk(side_import_fence(&second, 0, FENCE_FILE, -1));
    assert_vk(vkGetFenceStatus(second.device, second.fences[0]));
}

static int fences_of(int dma_buf, uint32_t access)
{
    struct dma_buf_export_sync_file request = {access};
    assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &request), 0);
    return request.fd;
}

static void a_reader_of_a_dma_buf_holds_up_only_writers(UNUSED void **state)
{
    require_dma_bufs();
    int dma_buf;
    assert_vk(side_create_buffer(&second, DMA_BUF, -1));
    assert_vk(side_export_memory(&second, DMA_BUF, &dma_buf));
    struct dma_buf_import_sync_file reading = {DMA_BUF_SYNC_READ, submit_gated_work()};
    assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &reading), 0);
    assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &(struct dma_buf_export_sync_file){0}), -1);
    const int files[] = {fences_of(dma_buf, DMA_BUF_SYNC_READ), fences_of(dma_buf, DMA_BUF_SYNC_WRITE), reading.fd,
                         dma_buf};
    assert_true(becomes_ready(files[0], LONG_POLL));
    assert_false(becomes_ready(files[1], 0));
    assert_vk(vkSetEvent(first.device, first.event));
    assert_true(becomes_ready(files[1], LONG_POLL));
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        close(files[i]);
}

static void a_dma_buf_outlives_its_device(UNUSED void **state)
{
    require_dma_bufs();
    assert_vk(side_create_buffer(&first, DMA_BUF, -1));
    first.words[0] = PATTERN;
    const int dma_buf = export_memory(DMA_BUF);
    side_close(&first);
    assert_true(lseek(dma_buf, 0, SEEK_END) >= BUFFER_SIZE);
    uint32_t *words = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_SHARED, dma_buf, 0);
    assert_ptr_not_equal(words, MAP_FAILED);
    assert_int_equal(words[0], PATTERN);
    munmap(words, BUFFER_SIZE);

    VkMemoryFdPropertiesKHR properties = {VK_TYPE(MEMORY_FD_PROPERTIES_KHR)};
    assert_vk(SIDE_PROC(&second, vkGetMemoryFdPropertiesKHR)(second.device, (int)DMA_BUF, dma_buf, &properties));
    assert_true(properties.memoryTypeBits & BIT(host_memory_type()));
    assert_vk(side_create_buffer(&second, DMA_BUF, dma_buf));
    assert_int_equal(second.words[0], PATTERN);
}

/* The kernel gives each import the same handle, which must outlast the first of them. */
static void a_device_may_import_its_own_memory_again(UNUSED void **state)
{
    VkDeviceMemory imports[2];
    assert_vk(side_create_buffer(&first, OPAQUE, -1));
    for (size_t i = 0; i < ARRAY_SIZE(imports); i++)
        assert_vk(side_allocate(&first, OPAQUE, export_memory(OPAQUE), BUFFER_SIZE, &imports[i]));
    vkFreeMemory(first.device, imports[0], NULL);
    first.words[0] = PATTERN;
    side_record_copy(&first, 0);
    assert_vk(side_submit(&first, NULL, NULL, NULL));
    assert_vk(vkQueueWaitIdle(first.queue));
    assert_int_equal(first.words[1], PATTERN);
    vkFreeMemory(first.device, imports[1], NULL);
}

static void scoria_refuses_a_wrong_descriptor_and_leaves_it_open(UNUSED void **state)
{
    require_dma_bufs();
    gpu_require(strstr(gpu.properties.deviceName, "Scoria"));
    VkDeviceMemory memory;
    assert_vk(side_create_buffer(&first, DMA_BUF, -1));
    assert_vk(side_create_fence(&second, 0, 0));
    const int dma_buf = export_memory(DMA_BUF), plain = memfd_create("plain", MFD_CLOEXEC);
    const VkResult refused = VK_ERROR_INVALID_EXTERNAL_HANDLE;
    assert_int_equal(side_allocate(&second, DMA_BUF, plain, BUFFER_SIZE, &memory), refused);
    assert_int_equal(side_allocate(&second, DMA_BUF, dma_buf, BUFFER_SIZE << 10, &memory), refused);
    assert_int_equal(side_import_fence(&second, 0, OPAQUE, dma_buf), refused);
    assert_int_equal(side_import_fence(&second, 0, FENCE_FILE, plain), refused);
    assert_int_equal(close(plain), 0);
    assert_int_equal(close(dma_buf), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SIDES_TEST(an_opaque_semaphore_orders_two_devices),
        SIDES_TEST(a_sync_file_orders_two_devices),
        SIDES_TEST(a_timeline_wait_may_come_before_the_other_devices_signal),
        SIDES_TEST(an_opaque_fence_has_one_state_on_both_devices),
        SIDES_TEST(a_sync_file_takes_the_signal_out_of_its_fence),
        SIDES_TEST(a_reader_of_a_dma_buf_holds_up_only_writers),
        SIDES_TEST(a_dma_buf_outlives_its_device),
        SIDES_TEST(a_device_may_import_its_own_memory_again),
        SIDES_TEST(scoria_refuses_a_wrong_descriptor_and_leaves_it_open),
    };
    gpu_open_without_layer(NULL);
    return cmocka_run_group_tests(tests, NULL, gpu_close);
}
