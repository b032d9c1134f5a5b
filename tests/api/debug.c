/* Runs with SCORIA_DEBUG=commands,sync. */
#include <stdio.h>
#include <unistd.h>

#include "gpu.h"

enum { SIZE = 32 << 20 };

static void submit_fill(struct gpu_buffer buffer)
{
    gpu_commands(); /* makes the pool */
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu.pool,
                                        .commandBufferCount = 1};
    assert_vk(vkAllocateCommandBuffers(gpu.device, &info, &commands));
    assert_vk(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdFillBuffer(commands, buffer.handle, 0, SIZE, 7);
    assert_vk(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = {VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    assert_vk(vkQueueSubmit(gpu.queue, 1, &submit, VK_NULL_HANDLE));
}

static void a_submission_is_complete_when_it_returns(UNUSED void **state)
{
    struct gpu_buffer buffer = gpu_create_buffer(SIZE, NULL);
    submit_fill(buffer);
    assert_int_equal(((const volatile uint32_t *)buffer.map)[SIZE / 4 - 1], 7);
    assert_vk(vkQueueWaitIdle(gpu.queue));
}

static void submitted_commands_are_listed(UNUSED void **state)
{
    struct gpu_buffer buffer = gpu_create_buffer(SIZE, NULL);
    FILE *log = tmpfile();
    int original = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    submit_fill(buffer);
    dup2(original, STDERR_FILENO);
    close(original);
    assert_vk(vkQueueWaitIdle(gpu.queue));

    char text[64] = {0};
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "/// command buffer\ntransfer\n");
    fclose(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(a_submission_is_complete_when_it_returns),
        GPU_TEST(submitted_commands_are_listed),
    };
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
