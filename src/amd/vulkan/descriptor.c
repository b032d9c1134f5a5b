/* The descriptors of buffers, images and samplers. Views and samplers pack theirs once, so a write is a copy. */
#include <math.h>
#include <stdatomic.h>

#include "amd/hw/formats.h"
#include "amd/vulkan/graphics.h"

enum { DEFAULT_PERFORMANCE_MODE = 4 };

/* The hardware checks every access against the size, so robustness costs nothing. */
void amd_write_buffer_descriptor(uint32_t *descriptor, struct vk_range range)
{
    amd_pack_buffer_descriptor(descriptor, range.address, 0, MIN(range.size, UINT32_MAX),
                               amd_format_number(AMD_DATA_32, AMD_NUMBER_FLOAT), AMD_SELECT_XYZW);
}

void backend_write_buffer_descriptor(UNUSED struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                     struct vk_range range)
{
    amd_write_buffer_descriptor(descriptor, range);
}

VkResult backend_buffer_view_init(UNUSED struct vk_device *device, struct vk_buffer_view *view)
{
    const struct amd_texel_format *format = amd_texel_format(view->format);
    amd_pack_buffer_descriptor(AMD_OBJECT(amd_buffer_view, view)->descriptor, view->range.address,
                               format_describe(view->format)->block_size, view->texel_count, format->number,
                               format->selects);
    return VK_SUCCESS;
}

static void copy_or_clear(void *descriptor, const void *words, size_t size)
{
    if (words)
        memcpy(descriptor, words, size);
    else
        memset(descriptor, 0, size);
}

void backend_write_texel_descriptor(UNUSED struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                    const struct vk_buffer_view *view)
{
    copy_or_clear(descriptor, view ? AMD_OBJECT(amd_buffer_view, view)->descriptor : NULL, AMD_BUFFER_DESCRIPTOR_SIZE);
}

static unsigned apply_swizzle(unsigned selects, const VkComponentMapping *mapping)
{
    const VkComponentSwizzle swizzles[] = {mapping->r, mapping->g, mapping->b, mapping->a};
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned select = swizzles[i] == VK_COMPONENT_SWIZZLE_ONE ? AMD_SELECT_1 : AMD_SELECT_0;
        if (swizzles[i] >= VK_COMPONENT_SWIZZLE_R)
            select = selects >> (swizzles[i] - VK_COMPONENT_SWIZZLE_R) * AMD_SELECT_BITS & (BIT(AMD_SELECT_BITS) - 1);
        result |= select << i * AMD_SELECT_BITS;
    }
    return result;
}

/* A view of one layer is an array's too if its image has more: otherwise DEPTH would be read as a pitch. */
static enum amd_image_dim dim_of(const struct vk_image_view *view, bool is_storage)
{
    const bool is_cube = view->type == VK_IMAGE_VIEW_TYPE_CUBE || view->type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    if (view->type == VK_IMAGE_VIEW_TYPE_3D)
        return AMD_DIM_3D;
    if (view->image->samples > 1)
        return view->image->layer_count > 1 || view->type == VK_IMAGE_VIEW_TYPE_2D_ARRAY ? AMD_DIM_2D_MSAA_ARRAY
                                                                                         : AMD_DIM_2D_MSAA;
    if (view->image->type == VK_IMAGE_TYPE_1D)
        return view->image->layer_count > 1 || view->type == VK_IMAGE_VIEW_TYPE_1D_ARRAY ? AMD_DIM_1D_ARRAY
                                                                                         : AMD_DIM_1D;
    if (is_cube && !is_storage)
        return AMD_DIM_CUBE;
    return vk_image_slice_count(view->image, 0) > 1 || view->type == VK_IMAGE_VIEW_TYPE_2D_ARRAY ? AMD_DIM_2D_ARRAY
                                                                                                 : AMD_DIM_2D;
}

/* A multisampled image has its sample count where others have their levels. */
void amd_pack_image_descriptor(uint32_t *descriptor, const struct amd_view_request *request)
{
    const struct vk_image *image = request->image;
    const struct amd_placement place =
        amd_place_view(image, request->aspect, request->first_level, request->first_layer, request->of_elements);
    const enum amd_image_dim dim = place.is_stand_in ? AMD_DIM_2D : request->dim;
    const uint32_t depth = place.is_stand_in   ? MAX(place.pitch, 1)
                           : dim == AMD_DIM_3D ? image->extent.depth
                                               : request->first_layer + request->layer_count;
    const uint32_t last_level = place.level + (place.is_stand_in ? 0 : request->level_count - 1);
    const uint32_t last_x = place.extent.width - 1, samples_log2 = log2_floor(image->samples);
    const uint32_t words[AMD_IMAGE_DESCRIPTOR_SIZE / sizeof(uint32_t)] = {
        place.address,
        AMD_SET(IMAGE1, BASE_HI, place.address >> 32) | AMD_SET(IMAGE1, FORMAT, request->format) |
            AMD_SET(IMAGE1, WIDTH_LO, last_x),
        AMD_SET(IMAGE2, WIDTH_HI, last_x >> AMD_FIELD_WIDTH(IMAGE1, WIDTH_LO)) |
            AMD_SET(IMAGE2, HEIGHT, place.extent.height - 1) | AMD_SET(IMAGE2, RESOURCE_LEVEL, 1),
        AMD_SET(IMAGE3, DST_SEL, request->selects) | AMD_SET(IMAGE3, BASE_LEVEL, place.level) |
            AMD_SET(IMAGE3, LAST_LEVEL, samples_log2 ?: last_level) |
            AMD_SET(IMAGE3, SW_MODE, amd_plane_of(image, request->aspect)->mode) |
            AMD_SET(IMAGE3, BC_SWIZZLE, request->border_swizzle) | AMD_SET(IMAGE3, TYPE, AMD_IMAGE_TYPE_FIRST + dim),
        AMD_SET(IMAGE4, DEPTH, depth - 1) | AMD_SET(IMAGE4, BASE_ARRAY, place.layer),
        AMD_SET(IMAGE5, MAX_MIP, samples_log2 ?: place.levels - 1) |
            AMD_SET(IMAGE5, PERF_MOD, DEFAULT_PERFORMANCE_MODE),
    };
    memcpy(descriptor, words, sizeof words);
}

/* A border colour takes a texel's place, so it must be put in the order that the format has in memory. */
static unsigned border_swizzle_of(const struct amd_texel_format *format)
{
    enum { XYZW, XWYZ, WZYX, WXYZ, ZYXW };
    switch (format->selects & bit_mask(AMD_SELECT_BITS)) {
    case AMD_SELECT_X + 1: return WXYZ;
    case AMD_SELECT_X + 2: return ZYXW;
    case AMD_SELECT_X + 3: return WZYX;
    default: return XYZW;
    }
}

/* A view of both depth and stencil is only an attachment. */
static void pack_image(uint32_t *descriptor, const struct vk_image_view *view, bool is_storage)
{
    const VkImageAspectFlagBits aspect = BIT(lowest_bit(view->aspects));
    const struct amd_texel_format *format = amd_texel_format(format_of_aspect(view->format, aspect));
    amd_pack_image_descriptor(
        descriptor, &(struct amd_view_request){view->image, aspect, format->number,
                                               apply_swizzle(format->selects, &view->swizzle), dim_of(view, is_storage),
                                               view->base_level, view->level_count, view->base_layer, view->layer_count,
                                               !format_describe(view->format)->compression, border_swizzle_of(format)});
}

VkResult backend_image_view_init(UNUSED struct vk_device *device, struct vk_image_view *view)
{
    pack_image(AMD_OBJECT(amd_image_view, view)->sampled, view, false);
    pack_image(AMD_OBJECT(amd_image_view, view)->storage, view, true);
    return VK_SUCCESS;
}

static enum amd_wrap wrap_of(VkSamplerAddressMode mode)
{
    switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return AMD_WRAP_REPEAT;
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return AMD_WRAP_MIRROR;
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return AMD_WRAP_CLAMP;
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER: return AMD_WRAP_BORDER;
    default: return AMD_WRAP_MIRROR_ONCE;
    }
}

static int32_t fixed_lod(float lod, float lowest)
{
    return ldexpf(CLAMP(lod, lowest, AMD_MAX_LEVELS), AMD_LOD_FRACTION_BITS);
}

/* The hardware has three colours of its own. Each other one takes an entry of the device's table. */
static VkResult choose_border(struct amd_device *device, const struct vk_sampler *sampler, uint32_t *word)
{
    const uint32_t *color = sampler->border_color.uint32;
    if (sampler->border != VK_BORDER_COLOR_FLOAT_CUSTOM_EXT && sampler->border != VK_BORDER_COLOR_INT_CUSTOM_EXT) {
        *word = AMD_SET(SAMPLER3, BORDER_COLOR_TYPE,
                        color[0]   ? AMD_BORDER_WHITE
                        : color[3] ? AMD_BORDER_BLACK
                                   : AMD_BORDER_TRANSPARENT);
        return VK_SUCCESS;
    }
    for (unsigned i = 0; i < AMD_MAX_BORDER_COLORS; i++) {
        if (!atomic_exchange(&device->border_is_taken[i], true)) {
            ((VkClearColorValue *)device->border_colors.map)[i] = sampler->border_color;
            *word = AMD_SET(SAMPLER3, BORDER_COLOR_TYPE, AMD_BORDER_TABLE) | AMD_SET(SAMPLER3, BORDER_COLOR_PTR, i);
            return VK_SUCCESS;
        }
    }
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

/* Nearest filtering needs TRUNC_COORD to round as Vulkan does. Reductions have Vulkan's numbers. */
VkResult backend_sampler_init(struct vk_device *device, struct vk_sampler *sampler)
{
    uint32_t *descriptor = AMD_OBJECT(amd_sampler, sampler)->descriptor;
    const unsigned anisotropy = log2_floor(CLAMP(sampler->max_anisotropy, 1, AMD_MAX_ANISOTROPY));
    const unsigned filter = anisotropy ? AMD_FILTER_ANISOTROPIC : 0;
    const bool linear_min = sampler->min_filter == VK_FILTER_LINEAR,
               linear_mag = sampler->mag_filter == VK_FILTER_LINEAR;
    descriptor[0] =
        AMD_SET(SAMPLER0, CLAMP_X, wrap_of(sampler->address_modes[0])) |
        AMD_SET(SAMPLER0, CLAMP_Y, wrap_of(sampler->address_modes[1])) |
        AMD_SET(SAMPLER0, CLAMP_Z, wrap_of(sampler->address_modes[2])) |
        AMD_SET(SAMPLER0, DEPTH_COMPARE_FUNC, sampler->compare ? sampler->compare_op : 0) |
        AMD_SET(SAMPLER0, FORCE_UNNORMALIZED, sampler->unnormalized) | AMD_SET(SAMPLER0, MAX_ANISO_RATIO, anisotropy) |
        AMD_SET(SAMPLER0, ANISO_THRESHOLD, anisotropy / 2) | AMD_SET(SAMPLER0, ANISO_BIAS, anisotropy) |
        AMD_SET(SAMPLER0, DISABLE_CUBE_WRAP, sampler->non_seamless) |
        AMD_SET(SAMPLER0, FILTER_MODE, sampler->reduction) | AMD_SET(SAMPLER0, TRUNC_COORD, !linear_min && !linear_mag);
    descriptor[1] = AMD_SET(SAMPLER1, MIN_LOD, fixed_lod(sampler->min_lod, 0)) |
                    AMD_SET(SAMPLER1, MAX_LOD, fixed_lod(sampler->max_lod, 0));
    descriptor[2] = AMD_SET(SAMPLER2, LOD_BIAS, fixed_lod(sampler->lod_bias, -AMD_MAX_LEVELS)) |
                    AMD_SET(SAMPLER2, XY_MAG_FILTER, filter | linear_mag) |
                    AMD_SET(SAMPLER2, XY_MIN_FILTER, filter | linear_min) |
                    AMD_SET(SAMPLER2, MIP_FILTER,
                            sampler->mipmap_mode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? AMD_MIP_LINEAR : AMD_MIP_POINT);
    return choose_border(AMD_OBJECT(amd_device, device), sampler, &descriptor[3]);
}

void backend_sampler_finish(struct vk_device *device, struct vk_sampler *sampler)
{
    const uint32_t word = AMD_OBJECT(amd_sampler, sampler)->descriptor[3];
    if (AMD_GET(word, SAMPLER3, BORDER_COLOR_TYPE) == AMD_BORDER_TABLE)
        AMD_OBJECT(amd_device, device)->border_is_taken[AMD_GET(word, SAMPLER3, BORDER_COLOR_PTR)] = false;
}

void backend_write_image_descriptor(UNUSED struct vk_device *device, void *descriptor, VkDescriptorType type,
                                    const struct vk_image_view *view, const struct vk_sampler *sampler)
{
    const struct amd_image_view *packed = AMD_OBJECT(amd_image_view, view);
    const bool has_image = type != VK_DESCRIPTOR_TYPE_SAMPLER;
    if (has_image)
        copy_or_clear(descriptor,
                      !view                                      ? NULL
                      : type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? packed->storage
                                                                 : packed->sampled,
                      AMD_IMAGE_DESCRIPTOR_SIZE);
    if (sampler)
        memcpy((char *)descriptor + (has_image ? AMD_IMAGE_DESCRIPTOR_SIZE : 0),
               AMD_OBJECT(amd_sampler, sampler)->descriptor, AMD_SAMPLER_DESCRIPTOR_SIZE);
}
