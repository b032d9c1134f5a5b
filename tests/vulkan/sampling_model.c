/* The reference for sampling. */
#include "sampling_model.h"

#include <math.h>

static const double DOUBT = 0.02;

struct lookup {
    const struct model *model;
    const struct probe *probe;
    unsigned dimensions;
    bool cube, certain;
    double coord[3];
    int layer, face;
};

struct blend {
    double values[4];
    bool started;
};

/* For each face: the axis that points out of it, across it and down it, each counted from 1 and with a sign. */
static const int face_axes[6][3] = {{1, -3, -2}, {-1, 3, -2}, {2, 1, 3}, {-2, 1, -3}, {3, 1, -2}, {-3, -1, -2}};

static double along(const double *vector, int axis)
{
    return axis < 0 ? -vector[-axis - 1] : vector[axis - 1];
}

static void onto_face(const double *direction, int face, double *coord)
{
    for (unsigned i = 0; i < 2; i++)
        coord[i] = along(direction, face_axes[face][i + 1]) / along(direction, face_axes[face][0]) / 2 + 0.5;
}

static int select_face(const double *direction, double *coord)
{
    int best = 0;
    for (int face = 1; face < 6; face++) {
        if (along(direction, face_axes[face][0]) > along(direction, face_axes[best][0]))
            best = face;
    }
    onto_face(direction, best, coord);
    return best;
}

static int cross_edge(int face, int size, int *index)
{
    double local[3] = {1, (2 * index[0] + 1.0) / size - 1, (2 * index[1] + 1.0) / size - 1}, direction[3], coord[2];
    for (unsigned i = 0; i < 3; i++) {
        int axis = face_axes[face][i];
        direction[axis < 0 ? -axis - 1 : axis - 1] = axis < 0 ? -local[i] : local[i];
    }
    face = select_face(direction, coord);
    index[0] = (int)(coord[0] * size);
    index[1] = (int)(coord[1] * size);
    return face;
}

static int mirror(int index)
{
    return index < 0 ? -1 - index : index;
}

static int wrap(VkSamplerAddressMode mode, int index, int size)
{
    switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return (index % size + size) % size;
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT:
        return size - 1 - mirror(wrap(VK_SAMPLER_ADDRESS_MODE_REPEAT, index, 2 * size) - size);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return CLAMP(index, 0, size - 1);
    case VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE: return MIN(mirror(index), size - 1);
    default: return index;
    }
}

static void level_sizes(const struct lookup *lookup, int level, int *sizes)
{
    VkExtent3D extent =
        gpu_level_extent(&lookup->model->image, lookup->model->view.subresourceRange.baseMipLevel + level);
    memcpy(sizes, &extent, sizeof extent);
}

static void finish_texel(struct lookup *lookup, float *texel, double *result)
{
    const struct model *model = lookup->model;
    if (model->sampler.compareEnable) {
        /* A VkCompareOp has a bit for each of less, equal and greater. */
        float reference = lookup->probe->compare;
        texel[0] = model->sampler.compareOp & (reference < texel[0] ? 1 : reference == texel[0] ? 2 : 4) ? 1 : 0;
        texel[1] = texel[2] = texel[3] = texel[0];
    }
    const VkComponentMapping *mapping = &model->view.components;
    const VkComponentSwizzle swizzles[4] = {mapping->r, mapping->g, mapping->b, mapping->a};
    for (unsigned i = 0; i < 4; i++) {
        const float choices[] = {texel[i], 0, 1, texel[0], texel[1], texel[2], texel[3]};
        result[i] = choices[swizzles[i]];
    }
}

static void read_texel(struct lookup *lookup, int level, int *index, double *result)
{
    const struct model *model = lookup->model;
    const VkSamplerAddressMode modes[3] = {model->sampler.addressModeU, model->sampler.addressModeV,
                                           model->sampler.addressModeW};
    int sizes[3], outside = 0, slice = lookup->layer;
    level_sizes(lookup, level, sizes);
    for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
        index[axis] =
            lookup->cube && !lookup->model->sampler.flags ? index[axis] : wrap(modes[axis], index[axis], sizes[axis]);
        outside += index[axis] < 0 || index[axis] >= sizes[axis];
    }
    if (lookup->cube) {
        lookup->certain &= outside < 2;
        slice += outside == 1 ? cross_edge(lookup->face, sizes[0], index) : lookup->face;
        outside = outside > 1;
    }

    const struct format_info *format = format_describe(model->image.info.format);
    size_t place = outside ? 0 : ((size_t)(slice + index[2]) * sizes[1] + index[1]) * sizes[0] + index[0];
    const uint8_t *texels = model->levels[model->view.subresourceRange.baseMipLevel + level];
    VkClearColorValue texel = format_unpack(format, texels + place * format->block_size);
    for (unsigned i = 0; outside && i < format->channel_count; i++)
        texel.float32[i] = model->border[i];
    finish_texel(lookup, texel.float32, result);
}

static void add_weighted(const struct model *model, struct blend *blend, const double *values, double weight)
{
    for (unsigned i = 0; weight > 0 && i < 4; i++) {
        double *sum = &blend->values[i];
        if (model->reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)
            *sum += weight * values[i];
        else if (!blend->started || (values[i] < *sum) == (model->reduction == VK_SAMPLER_REDUCTION_MODE_MIN))
            *sum = values[i];
    }
    blend->started |= weight > 0;
}

static int floor_with_doubt(struct lookup *lookup, double value, bool matters)
{
    lookup->certain &= !matters || fabs(value - round(value)) > DOUBT;
    return (int)floor(value);
}

static struct blend sample_level(struct lookup *lookup, int level, bool linear)
{
    const struct model *model = lookup->model;
    int sizes[3], first[3] = {0};
    double fractions[3] = {0};
    level_sizes(lookup, level, sizes);
    for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
        double position = lookup->coord[axis] * (model->sampler.unnormalizedCoordinates ? 1 : sizes[axis]);
        position += (axis < 2 ? lookup->probe->offset[axis] : 0) - (linear ? 0.5 : 0);
        first[axis] = floor_with_doubt(lookup, position, !linear || model->gathers || model->reduction);
        fractions[axis] = linear ? position - first[axis] : 0;
    }

    struct blend blend = {0};
    for (unsigned corner = 0; corner < (linear ? BIT(lookup->dimensions) : 1); corner++) {
        int index[3];
        double weight = 1, texel[4];
        for (unsigned axis = 0; axis < 3; axis++) {
            index[axis] = first[axis] + (int)(corner >> axis & 1);
            weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
        }
        read_texel(lookup, level, index, texel);
        if (model->gathers)
            blend.values[(int[]){3, 2, 0, 1}[corner]] = texel[1];
        else
            add_weighted(model, &blend, texel, weight);
    }
    return blend;
}

/* On a cube, the gradient on the face comes from a small step. */
static double gradient_length(const struct lookup *lookup, const float *gradient)
{
    const double step = 1e-6;
    double change[3] = {gradient[0], gradient[1], gradient[2]}, sum = 0;
    if (lookup->cube) {
        double moved[3];
        for (unsigned i = 0; i < 3; i++)
            moved[i] = lookup->probe->coord[i] + step * gradient[i];
        onto_face(moved, lookup->face, change);
        for (unsigned i = 0; i < 2; i++)
            change[i] = (change[i] - lookup->coord[i]) / step;
    }
    int sizes[3];
    level_sizes(lookup, 0, sizes);
    for (unsigned axis = 0; axis < lookup->dimensions; axis++)
        sum += pow(change[axis] * sizes[axis], 2);
    return sqrt(sum);
}

static struct lookup begin_lookup(const struct model *model, const struct probe *probe)
{
    VkImageViewType type = model->view.viewType;
    struct lookup lookup = {model, probe, model->image.info.imageType + 1, .certain = true};
    lookup.cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    const double coord[3] = {probe->coord[0], probe->coord[1], probe->coord[2]};
    memcpy(lookup.coord, coord, sizeof coord);
    if (lookup.cube)
        lookup.face = select_face(coord, lookup.coord);

    lookup.layer = (int)model->view.subresourceRange.baseArrayLayer;
    if (type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY) {
        int step = lookup.cube ? 6 : 1, last = ((int)model->image.info.arrayLayers - lookup.layer) / step - 1;
        lookup.layer += step * CLAMP((int)rintf(probe->coord[lookup.dimensions + lookup.cube]), 0, last);
    }
    return lookup;
}

bool model_sample(const struct model *model, const struct probe *probe, double result[4])
{
    const VkSamplerCreateInfo *sampler = &model->sampler;
    struct lookup lookup = begin_lookup(model, probe);
    double lod = probe->lod;
    if (model->gradients)
        lod = log2(fmax(gradient_length(&lookup, probe->ddx), gradient_length(&lookup, probe->ddy)));
    lod = model->gathers ? 0 : CLAMP(lod + sampler->mipLodBias, sampler->minLod, sampler->maxLod);
    lookup.certain &= sampler->minFilter == sampler->magFilter || lod == 0 || lod > DOUBT;
    bool linear = model->gathers || (lod > 0 ? sampler->minFilter : sampler->magFilter) == VK_FILTER_LINEAR;

    double level = fmin(lod, model->image.info.mipLevels - model->view.subresourceRange.baseMipLevel - 1);
    if (sampler->mipmapMode == VK_SAMPLER_MIPMAP_MODE_NEAREST)
        level = floor_with_doubt(&lookup, level + 0.5, true);
    int first = floor_with_doubt(&lookup, level, model->reduction && level != floor(level));
    struct blend blend = {0};
    for (int i = first; i <= ceil(level); i++) {
        struct blend part = sample_level(&lookup, i, linear);
        add_weighted(model, &blend, part.values, 1 - fabs(level - i));
    }
    memcpy(result, blend.values, sizeof blend.values);
    return lookup.certain;
}
