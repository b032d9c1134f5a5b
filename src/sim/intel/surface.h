/* Surfaces: buffers and images as their state describes them. */
#pragma once

#include "intel/hw/surface.h"
#include "sim/intel/cache.h"
#include "util/format.h"

struct sim_intel_surface {
    uint64_t state_address;
    struct sim_intel_port port;
    uint8_t type;
    const struct format_info *format; /* NULL for a raw buffer */
    uint64_t address;
    uint64_t size; /* of a buffer, in bytes; 0 for a null surface */
    struct intel_image_layout layout;
    VkOffset2D origin;      /* of the image in its plane */
    uint32_t width, height; /* of level 0, in pixels */
    uint32_t depth;         /* of level 0 of a 3D image, or the number of layers in the view */
    uint32_t first_layer, first_level, levels;
    uint32_t samples;
    bool interleaved; /* a pixel's samples lie next to each other */
    uint8_t selects[4];
};

/* A surface that is read through the sampler cache has a range of levels; any other has one. */
void sim_intel_load_surface(struct sim_intel_surface *surface, const struct sim_intel_gpu *gpu, uint64_t address,
                            enum sim_intel_cache cache);
/* For the stencil buffer too, which has the format VK_FORMAT_S8_UINT. */
void sim_intel_load_depth_buffer(struct sim_intel_surface *surface, const struct sim_intel_gpu *gpu,
                                 const struct intel_depth_buffer *state, VkFormat format, uint32_t samples);

/* `at` is x, y, and z or the layer; `level` and the layer count from the view's first. False outside the surface. */
bool sim_intel_locate(const struct sim_intel_surface *surface, const int32_t at[3], uint32_t level, uint32_t sample,
                      uint64_t *address);
VkClearColorValue sim_intel_select_channels(const struct sim_intel_surface *surface, VkClearColorValue stored);
/* With the surface's selection of channels. A texel outside is zeros, with an alpha of one if the format has none:
 * ANV offers robustImageAccess2 on that alone. */
VkClearColorValue sim_intel_fetch(struct sim_intel_surface *surface, const int32_t at[3], uint32_t level,
                                  uint32_t sample);
