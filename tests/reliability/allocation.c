/* Each host allocation of a whole program fails in turn. The driver that this loads is linked with --wrap, so its calls
 * to the C library come here, like those to the application's allocator. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "side.h"
#include "window_program.h"
#include "workload.h"

enum { MAX_BLOCKS = 4096, PAGE = 4096, NEVER = -1 };

static struct {
    pthread_mutex_t lock;
    pthread_t application;
    long countdown; /* allocations until the one that fails */
    bool failed_in_driver_thread, failed_in_callback;
    unsigned stray_callbacks; /* on a thread of the driver's */
    size_t callback_bytes, mapped_bytes;
    void *blocks[MAX_BLOCKS];
    unsigned block_count;
} heap = {PTHREAD_MUTEX_INITIALIZER};

static bool on_application_thread(void)
{
    return pthread_equal(pthread_self(), heap.application);
}

static bool is_refused(bool is_callback)
{
    pthread_mutex_lock(&heap.lock);
    bool refused = heap.countdown-- == 0;
    if (refused) {
        heap.failed_in_driver_thread = !on_application_thread();
        heap.failed_in_callback = is_callback;
    }
    pthread_mutex_unlock(&heap.lock);
    if (refused)
        errno = ENOMEM;
    return refused;
}

static void *remember(void *block)
{
    pthread_mutex_lock(&heap.lock);
    if (heap.block_count == MAX_BLOCKS)
        abort();
    if (block)
        heap.blocks[heap.block_count++] = block;
    pthread_mutex_unlock(&heap.lock);
    return block;
}

/* The driver also frees blocks that other libraries made. */
static void *forget(void *block)
{
    pthread_mutex_lock(&heap.lock);
    for (unsigned i = heap.block_count; i-- > 0;) {
        if (heap.blocks[i] == block)
            heap.blocks[i] = heap.blocks[--heap.block_count];
    }
    pthread_mutex_unlock(&heap.lock);
    return block;
}

static void count_pages(size_t added, size_t removed)
{
    pthread_mutex_lock(&heap.lock);
    heap.mapped_bytes += align_up(added, PAGE) - align_up(removed, PAGE);
    pthread_mutex_unlock(&heap.lock);
}

#define WRAPPER(type, name, ...)                                   \
    EXPORT type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type wrap_##name(__VA_ARGS__)

WRAPPER(void *, malloc, size_t size)
{
    return is_refused(false) ? NULL : remember(malloc(size));
}

WRAPPER(void *, calloc, size_t count, size_t size)
{
    return is_refused(false) ? NULL : remember(calloc(count, size));
}

WRAPPER(void *, realloc, void *block, size_t size)
{
    return is_refused(false) ? NULL : remember(realloc(forget(block), size));
}

WRAPPER(void *, aligned_alloc, size_t alignment, size_t size)
{
    return is_refused(false) ? NULL : remember(aligned_alloc(alignment, size));
}

WRAPPER(void, free, void *block)
{
    free(forget(block));
}

WRAPPER(void *, mmap64, void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    void *pages = is_refused(false) ? MAP_FAILED : mmap(address, size, protection, flags, file, offset);
    count_pages(pages == MAP_FAILED || flags & MAP_FIXED ? 0 : size, 0);
    return pages;
}

WRAPPER(int, munmap, void *address, size_t size)
{
    count_pages(0, size);
    return munmap(address, size);
}

WRAPPER(int, mprotect, void *address, size_t size, int protection)
{
    return is_refused(false) ? -1 : mprotect(address, size, protection);
}

WRAPPER(int, memfd_create, const char *name, unsigned flags)
{
    return is_refused(false) ? -1 : memfd_create(name, flags);
}

WRAPPER(int, ftruncate64, int file, off_t size)
{
    return is_refused(false) ? -1 : ftruncate(file, size);
}

WRAPPER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data)
{
    return is_refused(false) ? EAGAIN : pthread_create(thread, attributes, run, data);
}

static void note_callback(size_t size)
{
    pthread_mutex_lock(&heap.lock);
    heap.stray_callbacks += !on_application_thread();
    heap.callback_bytes += size;
    pthread_mutex_unlock(&heap.lock);
}

/* The loader uses the application's allocator too, and is not what is tested. */
static void *allocate(UNUSED void *user, size_t size, size_t alignment, UNUSED VkSystemAllocationScope scope)
{
    Dl_info caller;
    bool from_driver = dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libwrapped_");
    note_callback(size);
    if (from_driver && is_refused(true))
        return NULL;
    void *block = aligned_alloc(alignment, align_up(size, alignment));
    return from_driver ? remember(block) : block;
}

static void *reallocate(UNUSED void *user, void *block, size_t size, UNUSED size_t alignment,
                        UNUSED VkSystemAllocationScope scope)
{
    return realloc(block, size);
}

static void release(UNUSED void *user, void *block)
{
    note_callback(0);
    free(forget(block));
}

static const VkAllocationCallbacks allocator = {NULL, allocate, reallocate, release};

static void check_error(long index, VkResult result)
{
    /* No command can report what fails while the CPU device runs a submission. What fails in the C library may be the
     * device's memory. */
    bool fitting = heap.failed_in_driver_thread
                       ? result == VK_ERROR_DEVICE_LOST
                       : result == VK_ERROR_OUT_OF_HOST_MEMORY ||
                             (result == VK_ERROR_OUT_OF_DEVICE_MEMORY && !heap.failed_in_callback);
    if (!fitting || heap.countdown >= 0)
        fail_msg("allocation %ld: the result is %d", index, result);
}

/* After an error the program tries again, on the same device unless that is lost. Returns whether there was one. */
static bool run_with_failure(long index)
{
    struct workload_device device = {&allocator};
    heap.countdown = index;
    VkResult result = workload_open(&device);
    bool opened = result == VK_SUCCESS;
    if (opened)
        result = workload_run_once(&device, 1);
    if (result != VK_SUCCESS) {
        check_error(index, result);
        if (!opened || result == VK_ERROR_DEVICE_LOST) {
            workload_close(&device);
            assert_vk(workload_open(&device));
        }
        VkResult again = workload_run_once(&device, 1);
        if (again != VK_SUCCESS)
            fail_msg("allocation %ld: the next attempt gives %d", index, again);
    }
    workload_close(&device);
    return result != VK_SUCCESS;
}

static bool run_windows_with_failure(long index)
{
    heap.countdown = index;
    return run_window_program(&allocator) != VK_SUCCESS;
}

static void fail_each_allocation(bool (*run)(long index))
{
    enum { LEAST_ERRORS = 40 };
    assert_false(run(NEVER));
    const unsigned files = count_open_files();
    long index = 0, errors = 0;
    do {
        errors += run(index);
        if (heap.block_count || heap.mapped_bytes)
            fail_msg("allocation %ld: %u blocks and %zu mapped bytes leak", index, heap.block_count, heap.mapped_bytes);
        assert_int_equal(heap.stray_callbacks, 0);
        assert_int_equal(count_open_files(), files);
        index++;
    } while (heap.countdown < 0);
    printf("%ld allocations, of which %ld end in an error\n", index - 1, errors);
    assert_in_range(errors, LEAST_ERRORS, index);
}

static void each_allocation_may_fail(UNUSED void **state)
{
    fail_each_allocation(run_with_failure);
}

static void each_allocation_for_windows_may_fail(UNUSED void **state)
{
    fail_each_allocation(run_windows_with_failure);
}

static void the_compiler_uses_the_applications_allocator(UNUSED void **state)
{
    enum { SMALLEST_ARENA = 64 << 10 };
    struct workload_device device = {&allocator};
    struct workload work = {&device};
    struct workload_pipelines pipelines = {1};
    heap.countdown = NEVER;
    assert_vk(workload_open(&device));
    assert_vk(workload_create(&work));
    size_t before = heap.callback_bytes;
    assert_vk(workload_create_pipelines(&work, &pipelines));
    assert_true(heap.callback_bytes - before > 2 * (size_t)SMALLEST_ARENA);
    workload_destroy_pipelines(&work, &pipelines);
    workload_destroy(&work);
    workload_close(&device);
}

/* On a GPU, a thread of the driver's submits the batch. The devices inherit the instance's allocator. */
static void batch_that_waits_for_another_device_makes_no_stray_callback(UNUSED void **state)
{
    enum { OPAQUE = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT };
    struct workload_device owner = {&allocator};
    heap.countdown = NEVER;
    assert_vk(workload_open(&owner));
    gpu.physical = owner.physical;
    struct side waiter = {0}, signaller = {0};
    int payload;
    assert_vk(side_open(&waiter, false));
    assert_vk(side_open(&signaller, false));
    assert_vk(side_create_semaphore(&waiter, 0, VK_SEMAPHORE_TYPE_TIMELINE, OPAQUE));
    assert_vk(side_create_semaphore(&signaller, 0, VK_SEMAPHORE_TYPE_TIMELINE, 0));
    assert_vk(side_export_semaphore(&waiter, 0, OPAQUE, &payload));
    assert_vk(side_import_semaphore(&signaller, 0, OPAQUE, payload));
    assert_vk(side_create_fence(&waiter, 0, 0));
    assert_vk(side_submit(&waiter, waiter.semaphores[0], NULL, waiter.fences[0]));
    assert_vk(vkSignalSemaphore(
        signaller.device, &(VkSemaphoreSignalInfo){VK_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, signaller.semaphores[0], 1}));
    assert_vk(vkWaitForFences(waiter.device, 1, waiter.fences, true, LONG_WAIT));
    side_close(&waiter);
    side_close(&signaller);
    workload_close(&owner);
    assert_int_equal(heap.stray_callbacks, 0);
}

/* An argument asks for the test that needs an X server. */
int main(int argc, UNUSED char **argv)
{
    heap.application = pthread_self();
    const struct CMUnitTest with_windows[] = {cmocka_unit_test(each_allocation_for_windows_may_fail)};
    if (argc > 1)
        return cmocka_run_group_tests(with_windows, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(the_compiler_uses_the_applications_allocator),
        cmocka_unit_test(batch_that_waits_for_another_device_makes_no_stray_callback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
