/* A small program that goes through most kinds of object, and hands every error back. Each frame blits, dispatches,
 * draws with vertices and with meshes into a multisampled target, and checks the pixels. */
#pragma once

#include <pthread.h>

#include "gpu.h"

#define WORKLOAD_WRONG_PIXEL VK_ERROR_VALIDATION_FAILED_EXT

/* Set `allocator`, or leave all zero. */
struct workload_device {
    const VkAllocationCallbacks *allocator;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice handle;
    VkQueue queue;
    pthread_mutex_t queue_lock;
    PFN_vkCmdDrawMeshTasksEXT draw_meshes; /* NULL if the device has none */
    VkPipelineCache cache;
};

enum { WORKLOAD_TEXTURE, WORKLOAD_SAMPLES, WORKLOAD_TARGET, WORKLOAD_IMAGE_COUNT };
enum { WORKLOAD_COMPUTE, WORKLOAD_VERTICES, WORKLOAD_MESHES, WORKLOAD_PIPELINE_COUNT };

/* Each shader holds `number`, so that other numbers give other code and other pixels. */
struct workload_pipelines {
    uint32_t number;
    VkPipeline handles[WORKLOAD_PIPELINE_COUNT];
};

/* Set `device`, and leave the rest zero. */
struct workload {
    struct workload_device *device;
    VkDeviceMemory memory[WORKLOAD_IMAGE_COUNT + 1];
    VkBuffer buffer;
    uint32_t *words;
    VkImage images[WORKLOAD_IMAGE_COUNT];
    VkImageView views[WORKLOAD_IMAGE_COUNT];
    VkSampler sampler;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkRenderPass render_pass;
    VkFramebuffer framebuffer;
    VkQueryPool queries;
    VkCommandPool pool;
    VkCommandBuffer commands, secondary;
    VkFence fence;
};

/* After a failure, the matching close or destroy frees what was made. */
VkResult workload_open(struct workload_device *device);
void workload_close(struct workload_device *device);
VkResult workload_create(struct workload *work);
void workload_destroy(struct workload *work);
VkResult workload_create_pipelines(const struct workload *work, struct workload_pipelines *pipelines);
void workload_destroy_pipelines(const struct workload *work, struct workload_pipelines *pipelines);

/* Records, submits and waits. The pipelines may be those of another workload on the device. */
VkResult workload_run_frame(struct workload *work, const struct workload_pipelines *pipelines);

/* Creates the objects, runs a frame and destroys them. */
VkResult workload_run_once(struct workload_device *device, uint32_t number);
