/* Sampler states, and the border colours that they point to. */
#include <math.h>

#include "intel/vulkan/image.h"

enum { LOD_ONE = 256, MAX_LOD = 14, LEAST_ANISOTROPY = 2, CLAMP_LOD_AS_OPENGL = 2, ROUND_MIN = 0x15, ROUND_MAG = 0x2a };

void intel_init_border_colors(struct intel_device *device)
{
    struct intel_heap_header *header = device->heap.map;
    /* Vulkan lists transparent black, opaque black and white, each as floats and then as integers. */
    for (unsigned border = 0; border < INTEL_BORDER_COLORS; border++) {
        uint32_t one = border % 2 ? 1 : float_to_bits(1), *color = header->border_colors[border];
        color[0] = color[1] = color[2] = border >= VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE ? one : 0;
        color[3] = border >= VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK ? one : 0;
    }
    intel_ranges_init(&device->custom_borders, offsetof(struct intel_heap_header, custom_borders),
                      sizeof header->custom_borders);
}

/* The border passes through the surface's selection of channels, as texels do. */
static bool add_custom_border(struct intel_device *device, struct intel_sampler *sampler)
{
    pthread_mutex_lock(&device->lock);
    bool found = intel_ranges_take(&device->custom_borders, &sampler->custom_border, INTEL_SURFACE_STATE_BYTES,
                                   INTEL_SURFACE_STATE_BYTES);
    pthread_mutex_unlock(&device->lock);
    VkClearColorValue color = sampler->base.border_color;
    if (intel_format_support(sampler->base.border_format).swaps_red_and_blue)
        SWAP(color.uint32[0], color.uint32[2]);
    if (found)
        memcpy((char *)device->heap.map + sampler->custom_border.address, &color, sizeof color);
    return found;
}

static uint32_t fixed_lod(float lod)
{
    return lrintf(CLAMP(lod, 0, MAX_LOD) * LOD_ONE);
}

/* The anisotropic filter is always linear, so a sampler with two nearest filters goes without: it may be for integers.
 */
static bool is_anisotropic(const struct vk_sampler *sampler)
{
    return sampler->max_anisotropy >= LEAST_ANISOTROPY &&
           (sampler->min_filter == VK_FILTER_LINEAR || sampler->mag_filter == VK_FILTER_LINEAR);
}

static struct intel_sampler_state describe_sampler(const struct vk_sampler *sampler, uint32_t border)
{
    static const uint8_t wraps[] = {INTEL_WRAP_REPEAT, INTEL_WRAP_MIRROR, INTEL_WRAP_CLAMP, INTEL_WRAP_BORDER,
                                    INTEL_WRAP_MIRROR_ONCE};
    static const uint8_t reductions[] = {INTEL_REDUCTION_AVERAGE, INTEL_REDUCTION_MIN, INTEL_REDUCTION_MAX};
    /* The hardware's function says when a texel fails, and has the texel on its left. */
    static const uint8_t failures[] = {
        INTEL_COMPARE_ALWAYS,           INTEL_COMPARE_LESS_OR_EQUAL, INTEL_COMPARE_NOT_EQUAL, INTEL_COMPARE_LESS,
        INTEL_COMPARE_GREATER_OR_EQUAL, INTEL_COMPARE_EQUAL,         INTEL_COMPARE_GREATER,   INTEL_COMPARE_NEVER};
    unsigned linear = is_anisotropic(sampler) ? INTEL_FILTER_ANISOTROPIC : INTEL_FILTER_LINEAR;
    unsigned min_filter =
        sampler->min_filter == VK_FILTER_LINEAR || is_anisotropic(sampler) ? linear : INTEL_FILTER_NEAREST;
    unsigned mag_filter = sampler->mag_filter == VK_FILTER_LINEAR ? linear : INTEL_FILTER_NEAREST;
    unsigned mip = sampler->mipmap_mode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? INTEL_MIP_LINEAR : INTEL_MIP_NEAREST;
    return (struct intel_sampler_state){
        .elliptical = is_anisotropic(sampler),
        .anisotropy = (uint32_t)CLAMP(sampler->max_anisotropy, LEAST_ANISOTROPY, INTEL_MAX_ANISOTROPY) / 2 - 1,
        .bias = lrintf(sampler->lod_bias * LOD_ONE),
        .min_filter = min_filter,
        .mag_filter = mag_filter,
        .mip_filter = sampler->unnormalized ? INTEL_MIP_NONE : mip,
        .clamp_lod_first = CLAMP_LOD_AS_OPENGL,
        .cube_override = !sampler->non_seamless,
        .shadow_function = failures[sampler->compare_op],
        .max_lod = fixed_lod(sampler->max_lod),
        .min_lod = fixed_lod(sampler->min_lod),
        .border = border,
        .wrap_x = wraps[sampler->address_modes[0]],
        .wrap_y = wraps[sampler->address_modes[1]],
        .wrap_z = wraps[sampler->address_modes[2]],
        .unnormalized = sampler->unnormalized,
        .reduces = sampler->reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
        .reduction = reductions[sampler->reduction],
        .rounding = (min_filter ? ROUND_MIN : 0) | (mag_filter ? ROUND_MAG : 0),
    };
}

/* Applications may leave any value in the border of a sampler that has no use for it. */
VkResult backend_sampler_init(struct vk_device *device, struct vk_sampler *sampler)
{
    struct intel_sampler *self = CONTAINER_OF(sampler, struct intel_sampler, base);
    uint32_t border = offsetof(struct intel_heap_header, border_colors) +
                      (size_t)sampler->border % INTEL_BORDER_COLORS * INTEL_SURFACE_STATE_BYTES;
    if (sampler->border == VK_BORDER_COLOR_FLOAT_CUSTOM_EXT || sampler->border == VK_BORDER_COLOR_INT_CUSTOM_EXT) {
        if (!add_custom_border(intel_device_of(device), self))
            return VK_ERROR_OUT_OF_DEVICE_MEMORY;
        border = self->custom_border.address;
    }
    const struct intel_sampler_state state = describe_sampler(sampler, border);
    intel_pack_sampler_state(self->state, &state);
    return VK_SUCCESS;
}

void backend_sampler_finish(struct vk_device *device, struct vk_sampler *sampler)
{
    struct intel_range *border = &CONTAINER_OF(sampler, struct intel_sampler, base)->custom_border;
    struct intel_device *owner = intel_device_of(device);
    if (!border->size)
        return;
    pthread_mutex_lock(&owner->lock);
    intel_ranges_return(&owner->custom_borders, border);
    pthread_mutex_unlock(&owner->lock);
}
