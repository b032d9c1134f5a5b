/* Many threads compile, record, submit and wait at once. */
#include <pthread.h>

#include "threads.glsl.h"

enum { THREADS = 16, ROUNDS = 12 };

static struct gpu_set set;
static VkPipelineCache cache;
static VkPipelineShaderStageCreateInfo stage;
static struct gpu_image images[THREADS];
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

/* cmocka's assertions belong to the main thread, so a worker only counts its failures. */
struct worker {
    uint32_t index, failures;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
};

#define TRY(call) (worker->failures += (call) != VK_SUCCESS)

static void record(struct worker *worker, VkPipeline pipeline)
{
    VkCommandBuffer commands = worker->commands;
    TRY(vkResetCommandPool(gpu.device, worker->pool, 0));
    TRY(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set.layout, 0, 1, &set.handle, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);

    /* The threads race to create the pipelines behind this. */
    VkImage image = images[worker->index].handle;
    VkImageBlit blit = {
        {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {{0}, {4, 4, 1}}, {VK_IMAGE_ASPECT_COLOR_BIT, 1, 0, 1}, {{0}, {2, 2, 1}}};
    vkCmdBlitImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, image, VK_IMAGE_LAYOUT_GENERAL, 1, &blit,
                   VK_FILTER_LINEAR);

    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkMemoryBarrier barrier = {VK_TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    TRY(vkEndCommandBuffer(commands));
}

static void add_term(struct worker *worker, uint32_t term)
{
    const uint32_t constants[] = {worker->index, term};
    const VkSpecializationMapEntry entries[] = {{0, 0, sizeof term}, {1, sizeof term, sizeof term}};
    VkComputePipelineCreateInfo info = {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = stage, .layout = set.layout};
    info.stage.pSpecializationInfo = &(VkSpecializationInfo){2, entries, sizeof constants, constants};
    VkPipeline pipeline;
    TRY(vkCreateComputePipelines(gpu.device, cache, 1, &info, NULL, &pipeline));
    TRY(vkGetPipelineCacheData(gpu.device, cache, &(size_t){0}, NULL));
    record(worker, pipeline);

    pthread_mutex_lock(&queue_lock);
    TRY(vkQueueSubmit(gpu.queue, 1, &(VkSubmitInfo){VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1, &worker->commands},
                      worker->fence));
    pthread_mutex_unlock(&queue_lock);
    TRY(vkWaitForFences(gpu.device, 1, &worker->fence, true, UINT64_MAX));
    TRY(vkResetFences(gpu.device, 1, &worker->fence));
    vkDestroyPipeline(gpu.device, pipeline, NULL);
}

static void *work(void *data)
{
    struct worker *worker = data;
    TRY(vkCreateCommandPool(gpu.device, &(VkCommandPoolCreateInfo){VK_TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                            &worker->pool));
    VkCommandBufferAllocateInfo info = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, worker->pool,
                                        .commandBufferCount = 1};
    TRY(vkAllocateCommandBuffers(gpu.device, &info, &worker->commands));
    TRY(vkCreateFence(gpu.device, &(VkFenceCreateInfo){VK_TYPE(FENCE_CREATE_INFO)}, NULL, &worker->fence));
    for (uint32_t round = 1; round <= ROUNDS && !worker->failures; round++)
        add_term(worker, round * (worker->index + 1));
    vkDestroyFence(gpu.device, worker->fence, NULL);
    vkDestroyCommandPool(gpu.device, worker->pool, NULL);
    return NULL;
}

static void each_thread_gets_its_own_results(UNUSED void **state)
{
    struct gpu_buffer results = gpu_create_buffer(THREADS * sizeof(uint32_t), NULL);
    set = gpu_create_set(GPU_LIST(struct gpu_descriptor, GPU_STORAGE(0, results)));
    stage = gpu_stage(&add_comp, NULL, 0);
    assert_vk(vkCreatePipelineCache(gpu.device, &(VkPipelineCacheCreateInfo){VK_TYPE(PIPELINE_CACHE_CREATE_INFO)}, NULL,
                                    &cache));
    gpu_own(VK_OBJECT_TYPE_PIPELINE_CACHE, cache);
    for (uint32_t i = 0; i < THREADS; i++) {
        VkFormat format = i % 2 ? VK_FORMAT_R8G8B8A8_UNORM : VK_FORMAT_B8G8R8A8_UNORM;
        images[i] = gpu_create_image(
            (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {4, 4}, .mipLevels = 2});
        gpu_upload(&images[i], VK_IMAGE_ASPECT_COLOR_BIT, 0, memset(gpu_scratch(64), (int)i + 1, 64));
    }
    gpu_finish();

    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){i};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].failures, 0);
        assert_int_equal(((uint32_t *)results.map)[i], (i + 1) * ROUNDS * (ROUNDS + 1) / 2);
        assert_int_equal(*(uint32_t *)gpu_download(&images[i], VK_IMAGE_ASPECT_COLOR_BIT, 1), (i + 1) * 0x01010101);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {GPU_TEST(each_thread_gets_its_own_results)};
    return cmocka_run_group_tests(tests, gpu_open, gpu_close);
}
