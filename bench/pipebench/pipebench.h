/* A benchmark of any Vulkan driver's CPU time: pipeline creation and command recording.
 * manifest.py writes its input and documents the format. */
#pragma once

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

#define LOAD(name) PFN_##name name = (PFN_##name)vkGetDeviceProcAddr(gpu.device, #name)

enum { MAX_STAGES = 5, MAX_SETS = 8, MAX_BINDINGS = 64, MAX_ATTACHMENTS = 8, MAX_NEEDS = 48 };
enum { TIMEOUT_SECONDS = 120, DRAWS = 1000, EXTENT = 64, RECORD_PUSH_BYTES = 128 };
static const VkFormat DEPTH_FORMAT = VK_FORMAT_D16_UNORM;

struct stage {
    VkShaderStageFlagBits bit;
    char *entry, *path;
};

struct recipe {
    char *name, *skip, *needs[MAX_NEEDS];
    uint32_t need_count, stage_count, set_count, attribute_count, color_count, input_count;
    struct stage stages[MAX_STAGES];
    VkShaderStageFlags stage_bits;
    struct {
        uint32_t count;
        VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    } sets[MAX_SETS];
    VkPushConstantRange push;
    VkVertexInputAttributeDescription attributes[32];
    VkFormat colors[MAX_ATTACHMENTS], inputs[MAX_ATTACHMENTS];
    VkPrimitiveTopology topology;
    uint32_t stride, patch_points, view_mask;
};

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    bool has_graphics;
    uint32_t queue_family, extension_count;
    const char *extensions[16];
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceSubgroupProperties subgroup;
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh;
    VkPhysicalDeviceFragmentShadingRateFeaturesKHR rate;
    VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR barycentric;
    VkPhysicalDeviceAccelerationStructureFeaturesKHR acceleration;
    VkPhysicalDeviceRayQueryFeaturesKHR ray_query;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executable;
};

/* The objects a pipeline is created against. */
struct context {
    VkDescriptorSetLayout sets[MAX_SETS];
    VkPipelineLayout layout;
    VkRenderPass pass;
};

extern struct recipe *recipes;
extern size_t recipe_count;
extern struct gpu gpu;
extern bool salts_modules; /* so that no cache inside the driver hits */

void read_manifest(const char *path, const char *filter);
const char *skip_reason(const struct recipe *recipe);
void open_device(void);
struct context create_context(const struct recipe *recipe);
void destroy_context(const struct context *context);
VkResult create_pipeline(const struct recipe *recipe, const struct context *context, VkPipelineCreateFlags flags,
                         VkPipeline *out, double *ns);
int compile_mode(int runs, bool executables);
int once_mode(void);
int parallel_mode(int runs);
int record_mode(int runs, bool submit);
double cpu_ns(void);
