/* What tests share that drive a device through the real loader, with Khronos's validation layer on. The device is the
 * first that the loader offers. A call that fails, or any message from the layer, fails the test.
 *
 *     const struct CMUnitTest tests[] = {GPU_TEST(adds_numbers)};
 *     return cmocka_run_group_tests(tests, gpu_open, gpu_close);
 *
 * Objects last until the end of the test. Images are always in the general layout.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <vulkan/vulkan_core.h>

#include "util/format.h"

#define VK_TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define assert_vk(call) assert_int_equal(call, VK_SUCCESS)
#define GPU_TEST(function) cmocka_unit_test_teardown(function, gpu_end_test)
#define GPU_PROC(name) ((PFN_##name)vkGetDeviceProcAddr(gpu.device, #name))

/* Fills a pointer and the count behind it: `.descriptors = GPU_LIST(struct gpu_descriptor, {...}, {...})`. */
#define GPU_LIST(type, ...) (const type[]){__VA_ARGS__}, ARRAY_SIZE(((const type[]){__VA_ARGS__}))

extern struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue; /* of family 0 */
    VkCommandPool pool;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceFeatures features;
    VkPhysicalDeviceVulkan11Features features11;
    VkPhysicalDeviceVulkan12Features features12;
} gpu;

/* Both enable all features that the device has, but the first leaves robust access off. */
int gpu_open(void **state);
int gpu_open_robust(void **state);
/* For what the layer would refuse. */
int gpu_open_without_layer(void **state);
int gpu_open_robust_without_layer(void **state);
int gpu_close(void **state);
int gpu_end_test(void **state);

bool gpu_has_extension(const char *name);
/* Skips the rest of the test unless the device offers what it needs. */
void gpu_require(bool is_offered);

/* Has the object destroyed when the test ends. */
void gpu_own(VkObjectType type, void *handle);
/* Zeroed host memory that lasts as long. */
void *gpu_scratch(size_t size);
/* A fixed sequence, which each test starts again. */
uint32_t gpu_random(void);
float gpu_random_between(float low, float high);

/* The command buffer that is being recorded; the first call after gpu_finish() begins one. */
VkCommandBuffer gpu_commands(void);
/* Orders all earlier commands before all later ones and the host. */
void gpu_barrier(void);
/* Submits the commands and waits for them. */
void gpu_finish(void);

struct gpu_buffer {
    VkBuffer handle;
    void *map;
    VkDeviceMemory memory;
};

/* Has every usage. It holds `data`, or zeros for NULL. */
struct gpu_buffer gpu_create_buffer(size_t size, const void *data);
struct gpu_buffer gpu_create_buffer_for(VkBufferUsageFlags usage, size_t size, const void *data);
VkBufferView gpu_create_buffer_view(VkBuffer buffer, VkFormat format, size_t offset, VkDeviceSize range);

struct gpu_image {
    VkImage handle;
    VkImageCreateInfo info;
};

/* Counts and sizes of zero become one, and the transfer usages are added. Note that type zero is 1D. */
struct gpu_image gpu_create_image(VkImageCreateInfo info);
/* Zeros stand for the image's format, its aspects and all remaining levels and layers. */
VkImageView gpu_create_view(const struct gpu_image *image, VkImageViewCreateInfo info);
VkSampler gpu_create_sampler(VkSamplerCreateInfo info);
/* Also records their reset. */
VkQueryPool gpu_create_queries(uint32_t count, VkQueryType type, VkQueryPipelineStatisticFlags statistics);

VkExtent3D gpu_level_extent(const struct gpu_image *image, uint32_t level);
/* These are about one aspect of all layers of a level, tightly packed. A download finishes the commands. */
size_t gpu_level_size(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level);
void gpu_upload(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level, const void *texels);
void *gpu_download(const struct gpu_image *image, VkImageAspectFlags aspect, uint32_t level);

/* glsl.py makes one for each section of a .glsl file. */
struct gpu_shader {
    VkShaderStageFlagBits stage;
    const uint32_t *words;
    size_t size;
};

/* Neighbours with the same binding form an array. */
struct gpu_descriptor {
    uint32_t binding;
    VkDescriptorType type;
    VkBuffer buffer;
    VkDeviceSize offset, range; /* a range of zero is the whole buffer */
    VkBufferView texels;
    VkImageView view;
    VkSampler sampler;
    const void *data; /* of an inline block, `range` bytes */
    uint32_t spare;   /* in the last of all: its array has a variable length, and the layout allows so many more */
};

#define GPU_STORAGE(number, storage)                                \
    {                                                               \
        number, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, (storage).handle \
    }

enum { GPU_PUSH_SIZE = 128 };

/* Set 0, and a layout that has it and GPU_PUSH_SIZE bytes of push constants, all for all stages. */
struct gpu_set {
    VkDescriptorSet handle;
    VkPipelineLayout layout;
};

struct gpu_set gpu_create_set(const struct gpu_descriptor *descriptors, uint32_t count);

/* Specialisation constant i is constants[i]. `constants` must last until the pipeline is made. */
VkPipelineShaderStageCreateInfo gpu_stage(const struct gpu_shader *shader, const uint32_t *constants, uint32_t count);
VkPipeline gpu_create_compute_pipeline(VkPipelineLayout layout, VkPipelineShaderStageCreateInfo stage);
/* State that is left out draws filled triangle lists with one sample, no culling, no depth test and no blending, into
 * `target` alone, with a dynamic viewport and scissor. */
VkPipeline gpu_create_graphics_pipeline(VkGraphicsPipelineCreateInfo info, VkFormat target);

struct gpu_dispatch {
    const struct gpu_shader *shader;
    uint32_t groups[3]; /* zeros become one */
    const struct gpu_descriptor *descriptors;
    uint32_t descriptor_count;
    const uint32_t *constants;
    uint32_t constant_count;
    const void *push;
    uint32_t push_size;
};

/* Makes a pipeline, runs it and finishes the commands. */
void gpu_run(const struct gpu_dispatch *dispatch);

/* Begins rendering to a 2D image, cleared to zeros, with a viewport and scissor that cover it. */
void gpu_begin_rendering(const struct gpu_image *target);
