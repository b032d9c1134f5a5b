/* Level selection, wrapping and filtering. Texel coordinates keep eight fractional bits, as GPUs do. */
#include "sim/pipe/texture.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "sim/pipe/output.h"
#include "util/format_bc.h"

enum { SUBTEXELS = 256, FAR_TEXEL = 1 << 30 };

/* For each face, the axes that s, t and the face itself lie along, counted from 1 and with their signs. */
static const int8_t face_axes[6][3] = {{-3, -2, 1}, {3, -2, -1}, {1, 3, 2}, {1, -3, -2}, {1, -2, 3}, {-1, -2, -3}};

static unsigned find_face(const float direction[3])
{
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    unsigned axis = z >= x && z >= y ? 2 : y >= x;
    return 2 * axis + (direction[axis] < 0);
}

static void turn_to_face(unsigned face, const float vector[3], float turned[3])
{
    for (unsigned i = 0; i < 3; i++)
        turned[i] = face_axes[face][i] < 0 ? -vector[-face_axes[face][i] - 1] : vector[face_axes[face][i] - 1];
}

static void turn_from_face(unsigned face, const float on_face[3], float vector[3])
{
    for (unsigned i = 0; i < 3; i++)
        vector[abs(face_axes[face][i]) - 1] = face_axes[face][i] < 0 ? -on_face[i] : on_face[i];
}

/* An edge is moved just inside, so that it stays on its face. */
void sim_cube_direction(unsigned face, float s, float t, float direction[3])
{
    const float edge = 1 - FLT_EPSILON;
    turn_from_face(face, (const float[]){fminf(fmaxf(2 * s - 1, -edge), edge), fminf(fmaxf(2 * t - 1, -edge), edge), 1},
                   direction);
}

VkClearColorValue sim_unpack_texel(const struct format_info *format, const void *block, uint32_t x, uint32_t y)
{
    if (!format->compression)
        return format_unpack(format, block);
    const struct format_info *decoded = format_describe(format_bc_decoded(format->format));
    uint8_t rows[FORMAT_BC_SIDE][FORMAT_BC_SIDE * sizeof(VkClearColorValue)];
    format_bc_decode(format->format, block, 1, rows[0], sizeof rows[0]);
    return format_unpack(decoded, &rows[y % FORMAT_BC_SIDE][(size_t)(x % FORMAT_BC_SIDE) * decoded->block_size]);
}

/* How many texels of the first level a step of the coordinates crosses. On a cube, both are directions. */
static float texels_crossed(const struct sim_texture *texture, const float at[3], const float step[3])
{
    float on_face[3], turned[3], squared = 0;
    if (texture->is_cube) {
        turn_to_face(find_face(at), at, on_face);
        turn_to_face(find_face(at), step, turned);
        for (unsigned i = 0; i < 2; i++)
            turned[i] = (turned[i] - on_face[i] * turned[2] / on_face[2]) / (2 * on_face[2]);
        step = turned;
    }
    for (unsigned i = 0; i < texture->dimensions; i++)
        squared += step[i] * texture->size[i] * step[i] * texture->size[i];
    return sqrtf(squared);
}

void sim_texture_aim(const struct sim_texture *texture, const struct sim_sampler *sampler, const float along_x[3],
                     const float along_y[3], struct sim_lookup *lookup)
{
    const float x = texels_crossed(texture, lookup->coordinates, along_x);
    const float y = texels_crossed(texture, lookup->coordinates, along_y), longer = fmaxf(x, y);
    const float ratio = fmaxf(fminf(longer / fminf(x, y), sampler->max_anisotropy), 1);
    lookup->lod = log2f(longer / ratio);
    lookup->taps = ceilf(fminf(ratio, longer));
    memcpy(lookup->major_axis, x > y ? along_x : along_y, sizeof lookup->major_axis);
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

static VkClearColorValue start_filter(const struct sim_sampler *sampler)
{
    const float start = sampler->reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE ? 0 : NAN;
    return (VkClearColorValue){.float32 = {start, start, start, start}};
}

static void filter(const struct sim_sampler *sampler, VkClearColorValue *result, VkClearColorValue value, float weight)
{
    if (sampler->reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
        accumulate(result, value, weight);
        return;
    }
    for (unsigned i = 0; i < 4; i++)
        result->float32[i] =
            (sampler->reduction == VK_SAMPLER_REDUCTION_MODE_MIN ? fminf : fmaxf)(result->float32[i], value.float32[i]);
}

/* The texels of one level that a filter blends: two along each axis, with the weight of the second. */
struct footprint {
    const struct sim_texture *texture;
    const struct sim_sampler *sampler;
    float reference;
    unsigned level;
    int32_t first[3]; /* before wrapping; the last is the layer of a 1D or 2D texture */
    float weights[3];
};

static int32_t level_size(const struct footprint *footprint, unsigned axis)
{
    return MAX(footprint->texture->size[axis] >> footprint->level, 1);
}

static struct footprint find_footprint(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                       const struct sim_lookup *lookup, unsigned level, bool linear)
{
    struct footprint footprint = {texture, sampler, lookup->reference, level};
    float at[3] = {lookup->coordinates[0], lookup->coordinates[1], lookup->coordinates[2]};
    unsigned faces = texture->is_cube ? 6 : 1, last = texture->layers / faces - 1;
    footprint.first[2] =
        faces * fminf(fmaxf(rintf(lookup->coordinates[texture->is_cube ? 3 : texture->dimensions]), 0), last);
    if (texture->is_cube) {
        unsigned face = find_face(lookup->coordinates);
        turn_to_face(face, lookup->coordinates, at);
        footprint.first[2] += face;
        for (unsigned i = 0; i < 2; i++)
            at[i] = (at[i] / at[2] + 1) / 2;
    }
    for (unsigned axis = 0; axis < texture->dimensions; axis++) {
        double position = (double)at[axis] * (sampler->unnormalized ? 1 : level_size(&footprint, axis));
        position = fmin(fmax(position, -FAR_TEXEL), FAR_TEXEL);
        position = linear ? rint(position * SUBTEXELS) / SUBTEXELS - 0.5 : floor(position);
        footprint.first[axis] = (int32_t)floor(position) + lookup->offset[axis];
        footprint.weights[axis] = position - floor(position);
        if (texture->is_cube && !sampler->has_seams && !linear)
            footprint.first[axis] = CLAMP(footprint.first[axis], 0, level_size(&footprint, axis) - 1);
    }
    return footprint;
}

/* Moves a texel that is just beyond one edge of its face onto the neighbouring face. */
static void cross_edge(int32_t at[3], int32_t size)
{
    unsigned face = at[2] % 6;
    const float on_face[] = {2 * at[0] + 1 - size, 2 * at[1] + 1 - size, size};
    float direction[3], turned[3];
    turn_from_face(face, on_face, direction);
    turn_to_face(find_face(direction), direction, turned);
    for (unsigned i = 0; i < 2; i++)
        at[i] = fminf((turned[i] / turned[2] + 1) / 2 * size, size - 1);
    at[2] += find_face(direction) - face;
}

static VkClearColorValue read_texel(const struct footprint *footprint, int32_t x, int32_t y, int32_t z)
{
    const struct sim_texture *texture = footprint->texture;
    int32_t at[] = {x, y, z}, side = level_size(footprint, 0);
    VkClearColorValue texel = {0};
    const bool crosses_edges = texture->is_cube && !footprint->sampler->has_seams;
    if (crosses_edges && (uint32_t)x >= (uint32_t)side && (uint32_t)y >= (uint32_t)side) {
        int32_t inside_x = CLAMP(x, 0, side - 1), inside_y = CLAMP(y, 0, side - 1); /* three texels meet at a corner */
        accumulate(&texel, read_texel(footprint, inside_x, inside_y, z), 1.0f / 3);
        accumulate(&texel, read_texel(footprint, x, inside_y, z), 1.0f / 3);
        accumulate(&texel, read_texel(footprint, inside_x, y, z), 1.0f / 3);
        return texel;
    }
    if (crosses_edges && ((uint32_t)x >= (uint32_t)side || (uint32_t)y >= (uint32_t)side))
        cross_edge(at, side);
    for (unsigned axis = 0; axis < texture->dimensions && !crosses_edges; axis++)
        at[axis] = wrap(footprint->sampler->wrap[axis], at[axis], level_size(footprint, axis));
    texel =
        (at[0] | at[1] | at[2]) < 0 ? footprint->sampler->border : texture->fetch(texture->data, at, footprint->level);
    if (footprint->sampler->compares)
        texel.float32[0] = sim_compare(footprint->sampler->compare, footprint->reference, texel.float32[0]);
    return texel;
}

static VkClearColorValue read_corner(const struct footprint *footprint, unsigned corner)
{
    const int32_t *first = footprint->first;
    return read_texel(footprint, first[0] + (corner & 1), first[1] + (corner >> 1 & 1), first[2] + (corner >> 2));
}

static VkClearColorValue sample_level(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                      const struct sim_lookup *lookup, unsigned level, bool linear)
{
    struct footprint footprint = find_footprint(texture, sampler, lookup, level, linear);
    if (!linear)
        return read_corner(&footprint, 0);
    VkClearColorValue sum = start_filter(sampler);
    for (unsigned corner = 0; corner < BIT(texture->dimensions); corner++) {
        float weight = 1;
        for (unsigned axis = 0; axis < texture->dimensions; axis++)
            weight *= corner & BIT(axis) ? footprint.weights[axis] : 1 - footprint.weights[axis];
        if (weight != 0)
            filter(sampler, &sum, read_corner(&footprint, corner), weight);
    }
    return sum;
}

VkClearColorValue sim_texture_gather(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                     const struct sim_lookup *lookup, unsigned component)
{
    static const uint8_t corners[] = {2, 3, 1, 0};
    struct footprint footprint = find_footprint(texture, sampler, lookup, 0, true);
    VkClearColorValue gathered;
    for (unsigned i = 0; i < ARRAY_SIZE(corners); i++)
        gathered.uint32[i] = read_corner(&footprint, corners[i]).uint32[component];
    return gathered;
}

static VkClearColorValue sample_levels(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                       const struct sim_lookup *lookup, float lod, bool linear)
{
    if (!sampler->linear_mip || lod == floorf(lod))
        return sample_level(texture, sampler, lookup, ceilf(lod + 0.5f) - 1, linear);
    VkClearColorValue sum = start_filter(sampler);
    filter(sampler, &sum, sample_level(texture, sampler, lookup, lod, linear), ceilf(lod) - lod);
    filter(sampler, &sum, sample_level(texture, sampler, lookup, ceilf(lod), linear), lod - floorf(lod));
    return sum;
}

VkClearColorValue sim_texture_sample(const struct sim_texture *texture, const struct sim_sampler *sampler,
                                     const struct sim_lookup *lookup)
{
    float lod = fminf(fmaxf(lookup->lod + sampler->bias, sampler->min_lod), sampler->max_lod);
    bool linear = lod > 0 ? sampler->linear_min : sampler->linear_mag;
    lod = fminf(fmaxf(lod, 0), texture->levels - 1);
    if (lookup->taps <= 1 || !sampler->linear_min)
        return sample_levels(texture, sampler, lookup, lod, linear);
    VkClearColorValue sum = start_filter(sampler);
    struct sim_lookup tap = *lookup;
    for (unsigned i = 0; i < lookup->taps; i++) {
        for (unsigned axis = 0; axis < (texture->is_cube ? 3 : texture->dimensions); axis++)
            tap.coordinates[axis] =
                lookup->coordinates[axis] + lookup->major_axis[axis] * ((i + 0.5f) / lookup->taps - 0.5f);
        filter(sampler, &sum, sample_levels(texture, sampler, &tap, lod, linear), 1.0f / lookup->taps);
    }
    return sum;
}
