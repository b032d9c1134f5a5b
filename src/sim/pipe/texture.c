/* Level selection, wrapping and filtering. Texel coordinates keep eight fractional bits, as GPUs do. */
#include "sim/pipe/texture.h"

#include <math.h>

#include "sim/pipe/output.h"

enum { SUBTEXELS = 256, FAR_TEXEL = 1 << 30 };

float sim_texture_lod(const struct sim_texture *texture, const float along_x[3], const float along_y[3])
{
    float squared_x = 0, squared_y = 0;
    for (unsigned i = 0; i < texture->dimensions; i++) {
        float x = along_x[i] * texture->size[i], y = along_y[i] * texture->size[i];
        squared_x += x * x;
        squared_y += y * y;
    }
    return log2f(fmaxf(squared_x, squared_y)) / 2;
}

static int32_t modulo(int32_t value, int32_t size)
{
    return (value % size + size) % size;
}

static int32_t mirror(int32_t value)
{
    return value < 0 ? -1 - value : value;
}

/* Negative for the border. */
static int32_t wrap(VkSamplerAddressMode mode, int32_t texel, int32_t size)
{
    switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return modulo(texel, size);
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return size - 1 - mirror(modulo(texel, 2 * size) - size);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER: return texel < size ? texel : -1;
    case VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE: return MIN(mirror(texel), size - 1);
    default: return CLAMP(texel, 0, size - 1);
    }
}

static void accumulate(VkClearColorValue *sum, VkClearColorValue value, float weight)
{
    for (unsigned i = 0; i < 4; i++)
        sum->float32[i] += value.float32[i] * weight;
}

/* Along one axis: the two texels that are blended, and the weight of the second. */
struct footprint {
    int32_t texels[2];
    float weight;
};

static struct footprint find_footprint(const struct sim_sampler *sampler, const struct sim_lookup *lookup,
                                       unsigned axis, int32_t size, bool linear)
{
    double position = (double)lookup->coordinates[axis] * (sampler->unnormalized ? 1 : size);
    position = rint(fmin(fmax(position, -FAR_TEXEL), FAR_TEXEL) * SUBTEXELS) / SUBTEXELS - (linear ? 0.5 : 0);
    int32_t first = (int32_t)floor(position) + lookup->offset[axis];
    return (struct footprint){{wrap(sampler->wrap[axis], first, size), wrap(sampler->wrap[axis], first + 1, size)},
                              linear ? position - floor(position) : 0};
}

static VkClearColorValue sample_level(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                      const struct sim_lookup *lookup, unsigned level, bool linear)
{
    int32_t layer = fminf(fmaxf(rintf(lookup->coordinates[texture->dimensions]), 0), texture->layers - 1);
    struct footprint axes[3] = {[2].texels[0] = layer};
    for (unsigned axis = 0; axis < texture->dimensions; axis++)
        axes[axis] = find_footprint(sampler, lookup, axis, MAX(texture->size[axis] >> level, 1), linear);

    VkClearColorValue sum = {0};
    for (unsigned corner = 0; corner < BIT(texture->dimensions); corner++) {
        int32_t at[3];
        float weight = 1;
        for (unsigned axis = 0; axis < 3; axis++) {
            at[axis] = axes[axis].texels[corner >> axis & 1];
            weight *= corner & BIT(axis) ? axes[axis].weight : 1 - axes[axis].weight;
        }
        if (weight == 0)
            continue;
        VkClearColorValue texel =
            (at[0] | at[1] | at[2]) < 0 ? sampler->border : texture->fetch(texture->data, at, level);
        if (sampler->compares)
            texel.float32[0] = sim_compare(sampler->compare, lookup->reference, texel.float32[0]);
        if (!linear)
            return texel;
        accumulate(&sum, texel, weight);
    }
    return sum;
}

VkClearColorValue sim_texture_sample(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                     const struct sim_lookup *lookup)
{
    float lod = fminf(fmaxf(lookup->lod + sampler->bias, sampler->min_lod), sampler->max_lod);
    bool linear = lod > 0 ? sampler->linear_min : sampler->linear_mag;
    lod = fminf(fmaxf(lod, 0), texture->levels - 1);
    if (!sampler->linear_mip || lod == floorf(lod))
        return sample_level(texture, sampler, lookup, ceilf(lod + 0.5f) - 1, linear);
    VkClearColorValue sum = {0};
    accumulate(&sum, sample_level(texture, sampler, lookup, lod, linear), ceilf(lod) - lod);
    accumulate(&sum, sample_level(texture, sampler, lookup, lod + 1, linear), lod - floorf(lod));
    return sum;
}
