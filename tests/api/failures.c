/* What the driver does with bad shaders, missing features and no memory. The validation layer is off, since it would
 * answer before the driver. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "failures.glsl.h"

#define TRY(call)                \
    do {                         \
        VkResult tried = (call); \
        if (tried != VK_SUCCESS) \
            return tried;        \
    } while (0)

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDebugUtilsMessengerEXT messenger;
static char last_message[1024];

static VkBool32 keep_message(UNUSED VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                             UNUSED VkDebugUtilsMessageTypeFlagsEXT types,
                             const VkDebugUtilsMessengerCallbackDataEXT *data, UNUSED void *user)
{
    if (data->pMessageIdName && strcmp(data->pMessageIdName, "Scoria") == 0)
        snprintf(last_message, sizeof last_message, "%s", data->pMessage);
    return VK_FALSE;
}

#define INSTANCE_PROC(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

static uint32_t mapped_type;

static int open_instance(UNUSED void **state)
{
    VkApplicationInfo application = {VK_TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}};
    assert_vk(vkCreateInstance(&info, NULL, &instance));
    VkDebugUtilsMessengerCreateInfoEXT messages = {
        VK_TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT), NULL,        0, VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,    keep_message};
    assert_vk(INSTANCE_PROC(vkCreateDebugUtilsMessengerEXT)(instance, &messages, NULL, &messenger));
    assert_vk(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    while (!(memory.memoryTypes[mapped_type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        mapped_type++;
    return 0;
}

static int close_instance(UNUSED void **state)
{
    INSTANCE_PROC(vkDestroyDebugUtilsMessengerEXT)(instance, messenger, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}

/* The objects of a program that blits an image and then counts to one in a buffer. */
struct program {
    const VkAllocationCallbacks *allocator; /* the device's; its objects inherit it */
    const VkPhysicalDeviceFeatures *features;
    const void *newer_features;
    struct gpu_shader shader;
    const char *entry_point;

    VkDevice device;
    VkDeviceMemory memory;
    VkBuffer buffer;
    VkImage image;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkShaderModule module;
    VkPipeline pipeline;
    VkCommandPool pool;
    VkFence fence;
    uint32_t *result;
};

enum { MEMORY_SIZE = 1 << 20, IMAGE_OFFSET = 1 << 16 };
static const VkDescriptorType STORAGE = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

static VkResult create_resources(struct program *program)
{
    VkDeviceQueueCreateInfo queue = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    VkDeviceCreateInfo info = {VK_TYPE(DEVICE_CREATE_INFO),          program->newer_features, 0, 1, &queue,
                               .pEnabledFeatures = program->features};
    TRY(vkCreateDevice(physical, &info, program->allocator, &program->device));
    VkDevice device = program->device;
    TRY(vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_TYPE(MEMORY_ALLOCATE_INFO), NULL, MEMORY_SIZE, mapped_type},
                         NULL, &program->memory));
    TRY(vkMapMemory(device, program->memory, 0, VK_WHOLE_SIZE, 0, (void **)&program->result));
    memset(program->result, 0, MEMORY_SIZE);
    VkBufferCreateInfo buffer = {VK_TYPE(BUFFER_CREATE_INFO), NULL, 0, 4,
                                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    TRY(vkCreateBuffer(device, &buffer, NULL, &program->buffer));
    TRY(vkBindBufferMemory(device, program->buffer, program->memory, 0));
    VkImageCreateInfo image = {VK_TYPE(IMAGE_CREATE_INFO),
                               NULL,
                               0,
                               VK_IMAGE_TYPE_2D,
                               VK_FORMAT_R8G8B8A8_UNORM,
                               {2, 2, 1},
                               2,
                               1,
                               1,
                               .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    TRY(vkCreateImage(device, &image, NULL, &program->image));
    return vkBindImageMemory(device, program->image, program->memory, IMAGE_OFFSET);
}

static VkResult create_pipeline(struct program *program)
{
    VkDevice device = program->device;
    VkDescriptorSetLayoutBinding binding = {0, STORAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set_layout = {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, 0, 1, &binding};
    TRY(vkCreateDescriptorSetLayout(device, &set_layout, NULL, &program->set_layout));
    VkDescriptorPoolCreateInfo pool = {VK_TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, 1, 1,
                                       &(VkDescriptorPoolSize){STORAGE, 1}};
    TRY(vkCreateDescriptorPool(device, &pool, NULL, &program->descriptor_pool));
    VkDescriptorSetAllocateInfo set = {VK_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, program->descriptor_pool, 1,
                                       &program->set_layout};
    TRY(vkAllocateDescriptorSets(device, &set, &program->set));
    VkWriteDescriptorSet write = {VK_TYPE(WRITE_DESCRIPTOR_SET),
                                  NULL,
                                  program->set,
                                  0,
                                  0,
                                  1,
                                  STORAGE,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){program->buffer, 0, 4}};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);

    VkPipelineLayoutCreateInfo layout = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, 1, &program->set_layout};
    TRY(vkCreatePipelineLayout(device, &layout, NULL, &program->layout));
    VkShaderModuleCreateInfo module = {VK_TYPE(SHADER_MODULE_CREATE_INFO), NULL, 0, program->shader.size,
                                       program->shader.words};
    TRY(vkCreateShaderModule(device, &module, NULL, &program->module));
    VkPipelineShaderStageCreateInfo stage = {VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                             NULL,
                                             0,
                                             VK_SHADER_STAGE_COMPUTE_BIT,
                                             program->module,
                                             program->entry_point};
    VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), NULL, 0, stage, program->layout};
    return vkCreateComputePipelines(device, NULL, 1, &info, NULL, &program->pipeline);
}

static VkResult begin_commands(struct program *program, VkCommandBuffer *commands)
{
    VkDevice device = program->device;
    TRY(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){VK_TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                            &program->pool));
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, program->pool,
                                        .commandBufferCount = 1};
    TRY(vkAllocateCommandBuffers(device, &info, commands));
    VkCommandBufferBeginInfo begin = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    return vkBeginCommandBuffer(*commands, &begin);
}

static VkResult execute(struct program *program)
{
    VkDevice device = program->device;
    VkCommandBuffer commands;
    TRY(begin_commands(program, &commands));
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    VkImageMemoryBarrier first_use = {VK_TYPE(IMAGE_MEMORY_BARRIER), .newLayout = general, .image = program->image,
                                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 2, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
                         &first_use);
    VkImageBlit blit = {
        {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {{0}, {2, 2, 1}}, {VK_IMAGE_ASPECT_COLOR_BIT, 1, 0, 1}, {{0}, {1, 1, 1}}};
    vkCmdBlitImage(commands, program->image, general, program->image, general, 1, &blit, VK_FILTER_LINEAR);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->layout, 0, 1, &program->set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    TRY(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    TRY(vkCreateFence(device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO)}, NULL, &program->fence));
    TRY(vkQueueSubmit(queue, 1, &(VkSubmitInfo){VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, &commands},
                      program->fence));
    TRY(vkWaitForFences(device, 1, &program->fence, true, UINT64_MAX));
    assert_int_equal(*program->result, 1);
    return VK_SUCCESS;
}

static void destroy(const struct program *program)
{
    VkDevice device = program->device;
    vkDestroyFence(device, program->fence, NULL);
    vkDestroyCommandPool(device, program->pool, NULL);
    vkDestroyPipeline(device, program->pipeline, NULL);
    vkDestroyShaderModule(device, program->module, NULL);
    vkDestroyPipelineLayout(device, program->layout, NULL);
    vkDestroyDescriptorPool(device, program->descriptor_pool, NULL);
    vkDestroyDescriptorSetLayout(device, program->set_layout, NULL);
    vkDestroyImage(device, program->image, NULL);
    vkDestroyBuffer(device, program->buffer, NULL);
    vkFreeMemory(device, program->memory, NULL);
    vkDestroyDevice(device, program->allocator);
}

static VkResult run(struct program program)
{
    last_message[0] = '\0';
    VkResult result = create_resources(&program);
    if (result == VK_SUCCESS)
        result = create_pipeline(&program);
    if (result == VK_SUCCESS)
        result = execute(&program);
    if (program.device)
        destroy(&program);
    return result;
}

static void missing_feature_is_named(UNUSED void **state)
{
    struct program program = {.features = &(VkPhysicalDeviceFeatures){.sparseResidency16Samples = true}};
    assert_int_equal(run(program), VK_ERROR_FEATURE_NOT_PRESENT);
    assert_non_null(strstr(last_message, "sparseResidency16Samples"));
}

static void shader_that_is_cut_short_is_refused(UNUSED void **state)
{
    struct program program = {.shader = count_comp, .entry_point = "main"};
    for (program.shader.size = 4; program.shader.size < count_comp.size; program.shader.size += 52) {
        assert_int_equal(run(program), VK_ERROR_UNKNOWN);
        assert_non_null(strstr(last_message, "cannot create the pipeline"));
    }
}

static void pointer_is_refused_where_it_would_defeat_robust_access(UNUSED void **state)
{
    struct program program = {
        .features = &(VkPhysicalDeviceFeatures){.robustBufferAccess = true}, .shader = pointer_comp, "main"};
    assert_int_equal(run(program), VK_ERROR_UNKNOWN);
    assert_non_null(strstr(last_message, "bufferDeviceAddress is not enabled"));
}

static void message_quotes_a_name_as_plain_text(UNUSED void **state)
{
    assert_int_equal(run((struct program){.shader = count_comp, .entry_point = "absent\033[2J"}), VK_ERROR_UNKNOWN);
    assert_non_null(strstr(last_message, "absent"));
    assert_null(strchr(last_message, '\033'));
}

struct budget {
    _Atomic int left, live;
};

static void *allocate(void *user, size_t size, size_t alignment, UNUSED VkSystemAllocationScope scope)
{
    struct budget *budget = user;
    if (budget->left-- == 0)
        return NULL;
    budget->live++;
    return aligned_alloc(alignment, align_up(size, alignment));
}

static void release(void *user, void *memory)
{
    ((struct budget *)user)->live -= memory != NULL;
    free(memory);
}

static void *reallocate(void *user, void *memory, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
    return memory ? realloc(memory, size) : allocate(user, size, alignment, scope);
}

static void each_allocation_may_fail(UNUSED void **state)
{
    int failures = 0;
    for (int allowed = 0;; allowed++) {
        struct budget budget = {allowed};
        VkAllocationCallbacks allocator = {&budget, allocate, reallocate, release};
        VkResult result = run((struct program){&allocator, .shader = count_comp, .entry_point = "main"});
        assert_int_equal(budget.live, 0);
        if (budget.left >= 0) {
            assert_vk(result);
            break;
        }
        if (result != VK_SUCCESS) {
            assert_int_equal(result, VK_ERROR_OUT_OF_HOST_MEMORY);
            failures++;
        }
    }
    assert_true(failures > 15);
}

/* Sets the first event, waits for the second, which is never set, and writes to the buffer. */
static VkCommandBuffer record_stalled_writes(struct program *program, const VkEvent events[2])
{
    VkCommandBuffer commands = NULL;
    assert_vk(begin_commands(program, &commands));
    vkCmdSetEvent(commands, events[0], VK_PIPELINE_STAGE_TRANSFER_BIT);
    vkCmdWaitEvents(commands, 1, &events[1], VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, NULL, 0,
                    NULL, 0, NULL);
    vkCmdFillBuffer(commands, program->buffer, 0, VK_WHOLE_SIZE, 2);
    assert_vk(vkEndCommandBuffer(commands));
    return commands;
}

/* The second batch is held until the host's signal, and then finds no memory. */
static void nothing_runs_once_the_device_is_reported_lost(UNUSED void **state)
{
    enum { NEVER = -1, PAUSE = 1000, GRACE = 50000 };
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    gpu_require(properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU); /* a kernel protects a GPU's memory */
    struct budget budget = {NEVER};
    VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {VK_TYPE(PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES), NULL,
                                                           true};
    struct program program = {&(VkAllocationCallbacks){&budget, allocate, reallocate, release}, NULL, &timelines};
    assert_vk(create_resources(&program));
    VkDevice device = program.device;
    VkEvent events[2];
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        assert_vk(vkCreateEvent(device, &(VkEventCreateInfo){VK_TYPE(EVENT_CREATE_INFO)}, NULL, &events[i]));
    VkSemaphoreTypeCreateInfo kind = {VK_TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore gate;
    assert_vk(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){VK_TYPE(SEMAPHORE_CREATE_INFO), &kind}, NULL, &gate));

    VkCommandBuffer commands = record_stalled_writes(&program, events);
    VkTimelineSemaphoreSubmitInfo value = {VK_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &(uint64_t){1}};
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo batches[] = {{VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, &commands},
                                    {VK_TYPE(SUBMIT_INFO), &value, 1, &gate, &all, 1, &commands}};
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    assert_vk(vkQueueSubmit(queue, ARRAY_SIZE(batches), batches, NULL));
    while (vkGetEventStatus(device, events[0]) == VK_EVENT_RESET)
        usleep(PAUSE);
    budget.left = 0;
    assert_int_equal(vkSignalSemaphore(device, &(VkSemaphoreSignalInfo){VK_TYPE(SEMAPHORE_SIGNAL_INFO), NULL, gate, 1}),
                     VK_ERROR_DEVICE_LOST);
    assert_int_equal(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
    volatile uint32_t *word = program.result;
    *word = 0;
    usleep(GRACE);
    assert_int_equal(*word, 0);

    vkDestroySemaphore(device, gate, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        vkDestroyEvent(device, events[i], NULL);
    destroy(&program);
    assert_int_equal(budget.live, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_feature_is_named),
        cmocka_unit_test(shader_that_is_cut_short_is_refused),
        cmocka_unit_test(pointer_is_refused_where_it_would_defeat_robust_access),
        cmocka_unit_test(message_quotes_a_name_as_plain_text),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(nothing_runs_once_the_device_is_reported_lost),
    };
    return cmocka_run_group_tests(tests, open_instance, close_instance);
}
