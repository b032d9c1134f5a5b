/* Times single operations of the API on the loader's first device. Prints "NAME<tab>MICROSECONDS" for each: the best
 * wall time of many runs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common.h"

enum { SIDE = 2048, LEVELS = 12, IMAGE_BYTES = 4 * SIDE * SIDE, SETS = 1000, BINDINGS = 8, TIME_LIMIT_US = 300000 };
static const VkImageLayout GENERAL = VK_IMAGE_LAYOUT_GENERAL;
static const VkDescriptorType STORAGE = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

static struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;

    VkBuffer buffers[2];
    VkImage images[2]; /* RGBA with all levels, and BGRA */
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
} gpu;

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void open_device(void)
{
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    CHECK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL,
                           &gpu.instance));
    CHECK(vkEnumeratePhysicalDevices(gpu.instance, &(uint32_t){1}, &gpu.physical));
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    CHECK(vkCreateDevice(gpu.physical, &(VkDeviceCreateInfo){TYPE(DEVICE_CREATE_INFO), NULL, 0, 1, &queue}, NULL,
                         &gpu.device));
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
    CHECK(vkCreateCommandPool(gpu.device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &gpu.pool));
    VkCommandBufferAllocateInfo commands = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, gpu.pool,
                                            .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(gpu.device, &commands, &gpu.commands));
    CHECK(vkCreateFence(gpu.device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &gpu.fence));
}

static void barrier(void)
{
    const VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkMemoryBarrier memory = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                              VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
    vkCmdPipelineBarrier(gpu.commands, transfer, transfer, 0, 1, &memory, 0, NULL, 0, NULL);
}

/* Records the commands, submits them and waits. */
static void submit(void (*record)(void))
{
    CHECK(vkResetCommandPool(gpu.device, gpu.pool, 0));
    CHECK(vkBeginCommandBuffer(gpu.commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    record();
    barrier();
    CHECK(vkEndCommandBuffer(gpu.commands));
    CHECK(vkQueueSubmit(gpu.queue, 1, &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, &gpu.commands},
                        gpu.fence));
    CHECK(vkWaitForFences(gpu.device, 1, &gpu.fence, true, UINT64_MAX));
    CHECK(vkResetFences(gpu.device, 1, &gpu.fence));
}

static void create_resources(void)
{
    VkMemoryRequirements needs;
    for (int i = 0; i < 2; i++) {
        VkBufferCreateInfo buffer = {TYPE(BUFFER_CREATE_INFO), NULL, 0, IMAGE_BYTES,
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
        CHECK(vkCreateBuffer(gpu.device, &buffer, NULL, &gpu.buffers[i]));
        vkGetBufferMemoryRequirements(gpu.device, gpu.buffers[i], &needs);
        CHECK(vkBindBufferMemory(gpu.device, gpu.buffers[i], allocate_memory(gpu.physical, gpu.device, needs, 0), 0));

        VkImageCreateInfo image = {TYPE(IMAGE_CREATE_INFO),
                                   NULL,
                                   0,
                                   VK_IMAGE_TYPE_2D,
                                   i ? VK_FORMAT_B8G8R8A8_UNORM : VK_FORMAT_R8G8B8A8_UNORM,
                                   {SIDE, SIDE, 1},
                                   i ? 1 : LEVELS,
                                   1,
                                   1,
                                   .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
        CHECK(vkCreateImage(gpu.device, &image, NULL, &gpu.images[i]));
        vkGetImageMemoryRequirements(gpu.device, gpu.images[i], &needs);
        CHECK(vkBindImageMemory(gpu.device, gpu.images[i], allocate_memory(gpu.physical, gpu.device, needs, 0), 0));
    }

    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, STORAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo layout = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, 0, BINDINGS, bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu.device, &layout, NULL, &gpu.set_layout));
    VkDescriptorPoolCreateInfo pool = {
        TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, SETS, 1, &(VkDescriptorPoolSize){STORAGE, SETS * BINDINGS}};
    CHECK(vkCreateDescriptorPool(gpu.device, &pool, NULL, &gpu.descriptor_pool));
}

static void prepare_images(void)
{
    for (int i = 0; i < 2; i++) {
        VkImageMemoryBarrier first_use = {
            TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .newLayout = GENERAL,
            .image = gpu.images[i], .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, 1}};
        vkCmdPipelineBarrier(gpu.commands, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                             NULL, 1, &first_use);
    }
}

static VkImageSubresourceLayers level_of(uint32_t level)
{
    return (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1};
}

static void fill_word(void)
{
    vkCmdFillBuffer(gpu.commands, gpu.buffers[0], 0, sizeof(uint32_t), 1);
}

static void fill_buffer(void)
{
    vkCmdFillBuffer(gpu.commands, gpu.buffers[0], 0, VK_WHOLE_SIZE, 0x01020304);
}

static void copy_buffer(void)
{
    vkCmdCopyBuffer(gpu.commands, gpu.buffers[0], gpu.buffers[1], 1, &(VkBufferCopy){.size = IMAGE_BYTES});
}

static void clear_image(void)
{
    vkCmdClearColorImage(gpu.commands, gpu.images[0], GENERAL, &(VkClearColorValue){{0.1f, 0.2f, 0.3f, 1}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
}

static void upload_image(void)
{
    VkBufferImageCopy copy = {.imageSubresource = level_of(0), .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyBufferToImage(gpu.commands, gpu.buffers[0], gpu.images[0], GENERAL, 1, &copy);
}

static void download_image(void)
{
    VkBufferImageCopy copy = {.imageSubresource = level_of(0), .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyImageToBuffer(gpu.commands, gpu.images[0], GENERAL, gpu.buffers[1], 1, &copy);
}

static void blit(VkImage to, uint32_t to_level, int32_t to_side, uint32_t from_level, int32_t from_side,
                 VkFilter filter)
{
    VkImageBlit region = {
        level_of(from_level), {{0}, {from_side, from_side, 1}}, level_of(to_level), {{0}, {to_side, to_side, 1}}};
    vkCmdBlitImage(gpu.commands, gpu.images[0], GENERAL, to, GENERAL, 1, &region, filter);
}

static void generate_levels(void)
{
    for (uint32_t level = 1; level < LEVELS; level++) {
        blit(gpu.images[0], level, SIDE >> level, level - 1, SIDE >> (level - 1), VK_FILTER_LINEAR);
        barrier();
    }
}

static void convert_image(void)
{
    blit(gpu.images[1], 0, SIDE, 0, SIDE, VK_FILTER_NEAREST);
}

static void enlarge_image(void)
{
    blit(gpu.images[1], 0, SIDE, 0, SIDE * 2 / 3, VK_FILTER_LINEAR);
}

static void write_sets(void)
{
    CHECK(vkResetDescriptorPool(gpu.device, gpu.descriptor_pool, 0));
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, gpu.descriptor_pool, 1,
                                        &gpu.set_layout};
    VkDescriptorBufferInfo buffer = {gpu.buffers[0], 0, 4096};
    VkWriteDescriptorSet writes[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++)
        writes[i] =
            (VkWriteDescriptorSet){TYPE(WRITE_DESCRIPTOR_SET), NULL, NULL, i, 0, 1, STORAGE, .pBufferInfo = &buffer};
    for (int left = SETS; left; left--) {
        VkDescriptorSet set;
        CHECK(vkAllocateDescriptorSets(gpu.device, &info, &set));
        for (uint32_t i = 0; i < BINDINGS; i++)
            writes[i].dstSet = set;
        vkUpdateDescriptorSets(gpu.device, BINDINGS, writes, 0, NULL);
    }
}

static const struct operation {
    const char *name;
    void (*run)(void);
    bool records;
} operations[] = {
    {"submit", fill_word, true},
    {"descriptor-sets", write_sets, false},
    {"fill-buffer", fill_buffer, true},
    {"copy-buffer", copy_buffer, true},
    {"clear-image", clear_image, true},
    {"upload-image", upload_image, true},
    {"download-image", download_image, true},
    {"blit-levels", generate_levels, true},
    {"blit-convert", convert_image, true},
    {"blit-enlarge", enlarge_image, true},
};

static double best_time(const struct operation *operation)
{
    double best = INFINITY;
    for (double start = now_us(), end = start + TIME_LIMIT_US; start < end; start = now_us()) {
        if (operation->records)
            submit(operation->run);
        else
            operation->run();
        best = fmin(best, now_us() - start);
    }
    return best;
}

int main(int argc, char **argv)
{
    double start = now_us();
    open_device();
    submit(barrier);
    printf("start-up\t%.2f\n", now_us() - start);

    create_resources();
    submit(prepare_images);
    for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
        if (argc < 2 || strstr(operations[i].name, argv[1]))
            printf("%s\t%.2f\n", operations[i].name, best_time(&operations[i]));
    }
    return EXIT_SUCCESS;
}
