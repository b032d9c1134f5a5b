/* Sampling as the Vulkan specification words it, in doubles. */
#pragma once

#include "gpu.h"

enum { MODEL_MAX_LEVELS = 15 };

/* As in sampling.glsl. */
struct probe {
    float coord[4], ddx[4], ddy[4];
    float lod, compare;
    int32_t offset[2];
};

struct model {
    struct gpu_image image;
    const uint8_t *levels[MODEL_MAX_LEVELS];
    VkImageViewCreateInfo view; /* from its base level and layer on */
    VkSamplerCreateInfo sampler;
    VkSamplerReductionMode reduction;
    float border[4];
    bool gradients;
    bool gathers; /* green, or the comparison */
};

/* Returns false where the specification allows results that are far apart, as next to the edge of a nearest texel. */
bool model_sample(const struct model *model, const struct probe *probe, double result[4]);
