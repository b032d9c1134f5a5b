// fft LENGTH [BATCH SECONDS]: transforms random numbers with VkFFT on the first device, and prints the error against a
// plain DFT. With a batch, it then prints the best time of so many transforms at once.
#include <chrono>
#include <complex>
#include <random>
#include <vector>

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

// Debian 12's VkFFT fills in the resource limits of an older glslang. They go here, and glslang gets its defaults.
struct OlderResources {
    int counts[93];
    glslang_limits_t limits;
    const glslang_resource_t *operator&() const
    {
        return glslang_default_resource();
    }
};

#define glslang_resource_t OlderResources
#define VKFFT_BACKEND 0
#include <vkFFT.h>

#define CHECK(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(EXIT_FAILURE)))

using Sample = std::complex<float>;

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkFence fence;

static void open_device()
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&info, nullptr, &instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    printf("device: %s\n", properties.deviceName);

    const float priority = 1;
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queues};
    CHECK(vkCreateDevice(physical, &device_info, nullptr, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    CHECK(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
    VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(device, &fence_info, nullptr, &fence));
}

static Sample *create_buffer(uint64_t size, VkBuffer *buffer)
{
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size,
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CHECK(vkCreateBuffer(device, &info, nullptr, buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, *buffer, &needs);
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(physical, &types);
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
    while (!(types.memoryTypes[allocation.memoryTypeIndex].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        allocation.memoryTypeIndex++;
    VkDeviceMemory memory;
    void *map;
    CHECK(vkAllocateMemory(device, &allocation, nullptr, &memory));
    CHECK(vkBindBufferMemory(device, *buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, size, 0, &map));
    return static_cast<Sample *>(map);
}

static VkCommandBuffer record_transform(VkBuffer buffer, uint64_t length, uint64_t batch)
{
    uint64_t size = length * batch * sizeof(Sample);
    VkFFTConfiguration configuration = {1, {length}, &physical, &device, &queue, &pool, &fence};
    configuration.numberBatches = batch;
    configuration.bufferSize = &size;
    VkFFTApplication fft = {};
    CHECK(initializeVkFFT(&fft, configuration));

    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    // Given the buffer any earlier, VkFFT 1.2.26 writes descriptors for a prime length before it has made their buffers.
    VkFFTLaunchParams launch = {&commands, &buffer};
    CHECK(VkFFTAppend(&fft, -1, &launch));
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static double run_for_seconds(VkCommandBuffer commands)
{
    const auto start = std::chrono::steady_clock::now();
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Root mean square, relative to that of the result. A long transform is checked at a few hundred frequencies.
static double relative_error(const std::vector<Sample> &input, const Sample *output)
{
    const size_t length = input.size();
    double error = 0, power = 0;
    for (size_t frequency = 0; frequency < length; frequency += length / 256 | 1) {
        std::complex<double> sum;
        for (size_t time = 0; time < length; time++)
            sum +=
                std::complex<double>(input[time]) * std::polar(1.0, -2 * M_PI * (frequency * time % length) / length);
        error += std::norm(sum - std::complex<double>(output[frequency]));
        power += std::norm(sum);
    }
    return sqrt(error / power);
}

int main(int argc, char **argv)
{
    CHECK(argc != 2 && argc != 4);
    const uint64_t batch = argc == 4 ? std::stoul(argv[2]) : 1;
    std::vector<Sample> input(std::stoul(argv[1]));
    std::mt19937 generator;
    std::uniform_real_distribution<float> number(-1, 1);
    for (Sample &sample : input)
        sample = {number(generator), number(generator)};

    open_device();
    VkBuffer buffer;
    Sample *data = create_buffer(input.size() * batch * sizeof(Sample), &buffer);
    VkCommandBuffer commands = record_transform(buffer, input.size(), batch);
    auto transform = [&] {
        for (uint64_t i = 0; i < batch; i++)
            std::copy(input.begin(), input.end(), data + i * input.size());
        return run_for_seconds(commands);
    };
    double best = transform();
    printf("error: %g\n", relative_error(input, data + (batch - 1) * input.size()));
    if (argc == 2)
        return 0;
    for (double left = std::stod(argv[3]), seconds; left > 0; left -= seconds)
        best = std::min(best, seconds = transform());
    printf("milliseconds: %g\n", 1000 * best);
}
