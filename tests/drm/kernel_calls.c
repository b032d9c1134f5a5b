/* Fails each call to the kernel in turn, through the life of a device that draws and shares. This program's ioctl() and
 * mmap() come before the simulator's. */
#undef _FILE_OFFSET_BITS /* it would rename mmap() */
#include <amdgpu_drm.h>
#include <dlfcn.h>
#include <errno.h>
#include <i915_drm.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel_calls.glsl.h"
#include "side.h"
#include "window_program.h"

enum { OPAQUE = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, SYNC_FILE = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT };
enum { MAX_FILES = 256, MAX_HANDLES = 1024, SIDE = 8 };

static atomic_uint call_count, failing_call; /* from 1 */
static bool interrupts;                      /* every call, once */
static atomic_int live_objects;
static atomic_bool has_buffer[MAX_FILES][MAX_HANDLES];

/* These free something or only read, and the kernel needs no memory for them. */
static bool cannot_fail(unsigned long request, const void *argument)
{
    switch (request) {
    case DRM_IOCTL_VERSION:
    case DRM_IOCTL_GET_CLIENT:
    case DRM_IOCTL_I915_GETPARAM:
    case DRM_IOCTL_GEM_CLOSE:
    case DRM_IOCTL_SYNCOBJ_DESTROY:
    case DRM_IOCTL_I915_GEM_CONTEXT_DESTROY:
    case DRM_IOCTL_I915_GET_RESET_STATS: return true;
    case DRM_IOCTL_AMDGPU_CTX: return ((const union drm_amdgpu_ctx *)argument)->in.op != AMDGPU_CTX_OP_ALLOC_CTX;
    default: return false;
    }
}

static void note_buffer(int fd, uint32_t handle, bool exists)
{
    if (atomic_exchange(&has_buffer[fd % MAX_FILES][handle % MAX_HANDLES], exists) != exists)
        live_objects += exists ? 1 : -1;
}

/* `before` is the first word of the argument as it went in. */
static void count_objects(int fd, unsigned long request, const void *argument, uint32_t before)
{
    const uint32_t first = *(const uint32_t *)argument;
    switch (request) {
    case DRM_IOCTL_AMDGPU_GEM_CREATE:
    case DRM_IOCTL_PRIME_FD_TO_HANDLE: note_buffer(fd, first, true); break;
    case DRM_IOCTL_I915_GEM_CREATE_EXT:
        note_buffer(fd, ((const struct drm_i915_gem_create_ext *)argument)->handle, true);
        break;
    case DRM_IOCTL_GEM_CLOSE: note_buffer(fd, first, false); break;
    case DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE: live_objects += !((const struct drm_syncobj_handle *)argument)->flags; break;
    case DRM_IOCTL_SYNCOBJ_CREATE:
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT: live_objects++; break;
    case DRM_IOCTL_SYNCOBJ_DESTROY:
    case DRM_IOCTL_I915_GEM_CONTEXT_DESTROY: live_objects--; break;
    case DRM_IOCTL_AMDGPU_CTX:
        live_objects += (before == AMDGPU_CTX_OP_ALLOC_CTX) - (before == AMDGPU_CTX_OP_FREE_CTX);
        break;
    default: break;
    }
}

static int fail_with(int error)
{
    errno = error;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    static _Thread_local bool was_interrupted;
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return next(fd, request, argument);

    if ((was_interrupted = interrupts && !was_interrupted))
        return fail_with(++call_count % 2 ? EINTR : EAGAIN);
    if (!interrupts && !cannot_fail(request, argument) && ++call_count == failing_call)
        return fail_with(ENOMEM);
    const uint32_t before = *(const uint32_t *)argument;
    const int result = next(fd, request, argument);
    if (result == 0)
        count_objects(fd, request, argument, before);
    return result;
}

EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    if (fd >= 0 && ++call_count == failing_call) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    return ((__typeof__(&mmap64))dlsym(RTLD_NEXT, "mmap64"))(address, size, protection, flags, fd, offset);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

struct program {
    struct side side;
    VkDeviceMemory imported, image_memory;
    VkImage image;
    VkImageView view;
    VkShaderModule modules[2];
    VkPipelineLayout layout;
    VkPipeline pipeline;
    int descriptor; /* until an import takes it */
    bool is_submitting;
};

static VkResult create_target(struct program *program)
{
    VkDevice device = program->side.device;
    VkImageCreateInfo image = {VK_TYPE(IMAGE_CREATE_INFO),
                               NULL,
                               0,
                               VK_IMAGE_TYPE_2D,
                               VK_FORMAT_R32_UINT,
                               {SIDE, SIDE, 1},
                               1,
                               1,
                               1,
                               .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    TRY(vkCreateImage(device, &image, NULL, &program->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, program->image, &needs);
    TRY(vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_TYPE(MEMORY_ALLOCATE_INFO), NULL, needs.size}, NULL,
                         &program->image_memory));
    TRY(vkBindImageMemory(device, program->image, program->image_memory, 0));
    VkImageViewCreateInfo view = {VK_TYPE(IMAGE_VIEW_CREATE_INFO),
                                  NULL,
                                  0,
                                  program->image,
                                  VK_IMAGE_VIEW_TYPE_2D,
                                  image.format,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    return vkCreateImageView(device, &view, NULL, &program->view);
}

static VkResult create_pipeline(struct program *program)
{
    VkDevice device = program->side.device;
    const struct gpu_shader *shaders[] = {&cover_vert, &paint_frag};
    VkPipelineShaderStageCreateInfo stages[ARRAY_SIZE(shaders)];
    for (size_t i = 0; i < ARRAY_SIZE(shaders); i++) {
        VkShaderModuleCreateInfo module = {VK_TYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, shaders[i]->size,
                                           shaders[i]->words};
        TRY(vkCreateShaderModule(device, &module, NULL, &program->modules[i]));
        stages[i] = (VkPipelineShaderStageCreateInfo){
            VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), NULL, 0, shaders[i]->stage, program->modules[i], "main"};
    }
    TRY(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO)}, NULL,
                               &program->layout));
    VkGraphicsPipelineCreateInfo info = {
        VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        &(VkPipelineRenderingCreateInfo){VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1,
                                         &(VkFormat){VK_FORMAT_R32_UINT}},
        .stageCount = ARRAY_SIZE(stages),
        .pStages = stages,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){VK_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1,
                                                               &(VkViewport){0, 0, SIDE, SIDE, 0, 1}, 1,
                                                               &(VkRect2D){.extent = {SIDE, SIDE}}},
        .pRasterizationState = &(
            VkPipelineRasterizationStateCreateInfo){VK_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){VK_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                                     .rasterizationSamples = 1},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                &(VkPipelineColorBlendAttachmentState){.colorWriteMask = VK_COLOR_COMPONENT_R_BIT}},
        .layout = program->layout,
    };
    return vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &program->pipeline);
}

static void record_draw(const struct program *program)
{
    VkCommandBuffer commands = program->side.commands;
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkImageMemoryBarrier barrier = {VK_TYPE(IMAGE_MEMORY_BARRIER),
                                    NULL,
                                    VK_ACCESS_MEMORY_WRITE_BIT,
                                    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .image = program->image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
    VkRenderingAttachmentInfo target = {VK_TYPE(RENDERING_ATTACHMENT_INFO), NULL, program->view,
                                        VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    vkCmdBeginRendering(
        commands, &(VkRenderingInfo){VK_TYPE(RENDERING_INFO), .renderArea.extent = {SIDE, SIDE}, 1, 0, 1, &target});
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program->pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    barrier.oldLayout = VK_IMAGE_LAYOUT_GENERAL;
    vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
    VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {1, 1, 1}};
    vkCmdCopyImageToBuffer(commands, program->image, VK_IMAGE_LAYOUT_GENERAL, program->side.buffer, 1, &copy);
    vkCmdPipelineBarrier(
        commands, all, all, 0, 1,
        &(VkMemoryBarrier){VK_TYPE(MEMORY_BARRIER), NULL, barrier.srcAccessMask, barrier.dstAccessMask}, 0, NULL, 0,
        NULL);
    side_record_copy(&program->side, 0);
}

static VkResult take_descriptor(struct program *program, VkResult import)
{
    if (import != VK_SUCCESS)
        assert_int_equal(close(program->descriptor), 0);
    return import;
}

static VkResult share_objects(struct program *program)
{
    struct side *side = &program->side;
    TRY(side_create_buffer(side, OPAQUE, -1));
    TRY(side_export_memory(side, OPAQUE, &program->descriptor));
    TRY(take_descriptor(program, side_allocate(side, OPAQUE, program->descriptor, BUFFER_SIZE, &program->imported)));
    TRY(side_create_fence(side, 0, SYNC_FILE));
    TRY(side_create_fence(side, 1, 0));
    TRY(side_create_semaphore(side, 0, VK_SEMAPHORE_TYPE_TIMELINE, OPAQUE));
    TRY(side_create_semaphore(side, 1, VK_SEMAPHORE_TYPE_TIMELINE, 0));
    TRY(side_export_semaphore(side, 0, OPAQUE, &program->descriptor));
    TRY(take_descriptor(program, side_import_semaphore(side, 1, OPAQUE, program->descriptor)));
    return vkSignalSemaphore(side->device,
                             &(VkSemaphoreSignalInfo){VK_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, side->semaphores[0], 1});
}

static VkResult run_steps(struct program *program)
{
    struct side *side = &program->side;
    TRY(side_open(side, false));
    TRY(share_objects(program));
    TRY(create_target(program));
    TRY(create_pipeline(program));
    record_draw(program);
    program->is_submitting = true;
    TRY(side_submit(side, side->semaphores[1], side->semaphores[1], side->fences[0]));
    program->is_submitting = false;
    TRY(side_export_fence(side, 0, SYNC_FILE, &program->descriptor));
    TRY(take_descriptor(program, side_import_fence(side, 1, SYNC_FILE, program->descriptor)));
    TRY(vkWaitForFences(side->device, 1, &side->fences[1], true, UINT64_MAX));
    TRY(side_wait_for_value(side, 0, 2, UINT64_MAX));
    assert_int_equal(side->words[1], PATTERN);
    return VK_SUCCESS;
}

/* A submission that fails after the kernel has taken it cannot be undone, so only that may lose the device. */
static VkResult run_program(void)
{
    struct program program = {0};
    const VkResult result = run_steps(&program);
    if (result != VK_SUCCESS && result != VK_ERROR_OUT_OF_HOST_MEMORY && result != VK_ERROR_OUT_OF_DEVICE_MEMORY &&
        !(result == VK_ERROR_DEVICE_LOST && program.is_submitting))
        fail_msg("failing call %u gave result %d", failing_call, result);
    VkDevice device = program.side.device;
    if (device) {
        vkDeviceWaitIdle(device);
        vkDestroyPipeline(device, program.pipeline, NULL);
        vkDestroyPipelineLayout(device, program.layout, NULL);
        for (size_t i = 0; i < ARRAY_SIZE(program.modules); i++)
            vkDestroyShaderModule(device, program.modules[i], NULL);
        vkDestroyImageView(device, program.view, NULL);
        vkDestroyImage(device, program.image, NULL);
        vkFreeMemory(device, program.image_memory, NULL);
        vkFreeMemory(device, program.imported, NULL);
    }
    side_close(&program.side);
    return result;
}

static void fail_each_call(VkResult (*run)(void))
{
    assert_vk(run());
    const int objects = live_objects;
    const unsigned files = count_open_files();
    unsigned failures = 0;
    for (failing_call = 1;; failing_call++) {
        call_count = 0;
        const VkResult result = run();
        if (live_objects != objects || count_open_files() != files)
            fail_msg("failing call %u left %d objects and %d files", failing_call, live_objects - objects,
                     (int)(count_open_files() - files));
        failures += result != VK_SUCCESS;
        if (call_count < failing_call) {
            assert_vk(result);
            break;
        }
    }
    assert_true(failures > failing_call / 2);
    failing_call = 0;
}

static void each_call_may_fail_and_nothing_leaks(UNUSED void **state)
{
    fail_each_call(run_program);
}

static VkResult run_with_windows(void)
{
    return run_window_program(NULL);
}

static void each_call_for_an_instance_with_windows_may_fail(UNUSED void **state)
{
    fail_each_call(run_with_windows);
}

static void interrupted_calls_are_made_again(UNUSED void **state)
{
    interrupts = true;
    call_count = 0;
    assert_vk(run_program());
    assert_true(call_count > 0);
    interrupts = false;
}

static void *open_gate_later(void *data)
{
    enum { DELAY = 50000 };
    const struct side *side = data;
    usleep(DELAY);
    vkSetEvent(side->device, side->event);
    return NULL;
}

/* The second batch is held until the host's signal, and then the kernel refuses it. */
static void earlier_work_ends_before_the_device_is_reported_lost(UNUSED void **state)
{
    struct side side = {0};
    assert_vk(side_open(&side, false));
    assert_vk(side_create_buffer(&side, 0, -1));
    assert_vk(side_create_fence(&side, 0, OPAQUE));
    assert_vk(side_create_semaphore(&side, 0, VK_SEMAPHORE_TYPE_TIMELINE, 0));
    side.words[0] = PATTERN;
    side_record_gate(&side);
    side_record_copy(&side, 0);
    assert_vk(side_submit(&side, NULL, NULL, NULL));
    const VkSemaphoreSubmitInfo wait = {VK_TYPE(SEMAPHORE_SUBMIT_INFO), NULL, side.semaphores[0], 1};
    assert_vk(
        vkQueueSubmit2(side.queue, 1, &(VkSubmitInfo2){VK_TYPE(SUBMIT_INFO_2), NULL, 0, 1, &wait}, side.fences[0]));

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, open_gate_later, &side), 0);
    failing_call = call_count + 1;
    const VkResult result = vkSignalSemaphore(
        side.device, &(VkSemaphoreSignalInfo){VK_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, side.semaphores[0], 1});
    const uint32_t copied = side.words[1];
    failing_call = 0;
    assert_int_equal(pthread_join(thread, NULL), 0);
    side_close(&side);
    assert_int_equal(result, VK_ERROR_DEVICE_LOST);
    assert_int_equal(copied, PATTERN);
}

/* An argument asks for the test that needs an X server. */
int main(int argc, UNUSED char **argv)
{
    const struct CMUnitTest with_windows[] = {cmocka_unit_test(each_call_for_an_instance_with_windows_may_fail)};
    if (argc > 1)
        return cmocka_run_group_tests(with_windows, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_may_fail_and_nothing_leaks),
        cmocka_unit_test(interrupted_calls_are_made_again),
        cmocka_unit_test(earlier_work_ends_before_the_device_is_reported_lost),
    };
    gpu_open_without_layer(NULL);
    return cmocka_run_group_tests(tests, NULL, gpu_close);
}
