/* Level selection, wrapping and filtering, for any chip. The chip says where texels are. */
#pragma once

#include "util/format.h"

struct sim_texture {
    unsigned dimensions; /* 1 to 3; the coordinate after these is the layer */
    uint32_t size[3];    /* of level 0 */
    uint32_t layers, levels;
    bool is_cube; /* with two dimensions and six layers a cube; the coordinates are a direction and the cube */
    /* Only called inside the image. `at` is x, y, and z or the layer. */
    VkClearColorValue (*fetch)(const void *data, const int32_t at[3], unsigned level);
    const void *data;
};

struct sim_sampler {
    bool linear_min, linear_mag, linear_mip;
    bool unnormalized, compares;
    bool has_seams; /* each face of a cube wraps by itself */
    VkCompareOp compare;
    VkSamplerReductionMode reduction;
    VkSamplerAddressMode wrap[3];
    float bias, min_lod, max_lod;
    float max_anisotropy; /* up to 1 for none */
    VkClearColorValue border;
};

struct sim_lookup {
    float coordinates[4];
    int32_t offset[3];
    float lod; /* before the sampler's bias and limits */
    float reference;
    unsigned taps;       /* above 1, the filter is the mean of so many, */
    float major_axis[3]; /* which are spread over this stretch of the coordinates */
};

/* Decodes the texel at x and y of an image from the block that holds it, for any BC or uncompressed format. */
VkClearColorValue sim_unpack_texel(const struct format_info *format, const void *block, uint32_t x, uint32_t y);

/* The direction that points at s and t, which run from 0 to 1, on a face of a cube. */
void sim_cube_direction(unsigned face, float s, float t, float direction[3]);

/* Sets the level of detail and the taps of a lookup whose coordinates change so much from one pixel to the next. */
void sim_texture_aim(const struct sim_texture *texture, const struct sim_sampler *sampler, const float along_x[3],
                     const float along_y[3], struct sim_lookup *lookup);

VkClearColorValue sim_texture_sample(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                     const struct sim_lookup *lookup);
/* One component of the four texels that a linear filter would blend in level 0. */
VkClearColorValue sim_texture_gather(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                     const struct sim_lookup *lookup, unsigned component);
