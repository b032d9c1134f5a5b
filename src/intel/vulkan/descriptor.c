/* Surface and sampler states, which are the descriptors. */
#include <math.h>

#include "intel/vulkan/image.h"

enum { ALIGN_128_BYTES = 3, ALIGN_4_ROWS = 1, NO_MIP_TAIL = 15, ALL_FACES = 63, ROWS_PER_UNIT = 4, TILE_ROWS = 32 };
enum { BUFFER_WIDTH_BITS = 7, BUFFER_HEIGHT_BITS = 14 };
enum { LOD_ONE = 256, MAX_LOD = 14, CLAMP_LOD_AS_OPENGL = 2, ROUND_MIN = 0x15, ROUND_MAG = 0x2a };

static struct intel_surface_state plain_surface(unsigned type, unsigned format, uint64_t address, uint32_t pitch)
{
    return (struct intel_surface_state){
        .type = type,
        .format = format,
        .address = address,
        .last_pitch_byte = pitch - 1,
        .align_x = ALIGN_128_BYTES,
        .align_y = ALIGN_4_ROWS,
        .mocs = INTEL_MOCS_CACHED,
        .l1_policy = INTEL_L1_WRITE_BACK,
        .select_r = INTEL_SELECT_R,
        .select_g = INTEL_SELECT_G,
        .select_b = INTEL_SELECT_B,
        .select_a = INTEL_SELECT_A,
    };
}

void intel_pack_buffer(uint32_t *state, unsigned type, unsigned format, uint64_t address, uint32_t count,
                       uint32_t stride)
{
    struct intel_surface_state surface = plain_surface(count ? type : INTEL_SURFACE_NULL, format, address, stride);
    uint32_t last = count ? count - 1 : 0;
    surface.last_x = last & bit_mask(BUFFER_WIDTH_BITS);
    surface.last_y = last >> BUFFER_WIDTH_BITS & bit_mask(BUFFER_HEIGHT_BITS);
    surface.last_layer = last >> (BUFFER_WIDTH_BITS + BUFFER_HEIGHT_BITS);
    intel_pack_surface_state(state, &surface);
}

/* Bounds are checked by whole dwords. The size's low bits then say how much it was rounded up; see buffer_size. */
void intel_pack_raw_buffer(uint32_t *state, struct vk_range range)
{
    intel_pack_buffer(state, INTEL_SURFACE_BUFFER, INTEL_SURFACE_FORMAT_RAW, range.address,
                      2 * align_up(range.size, 4) - range.size, 1);
}

void backend_write_buffer_descriptor(UNUSED struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                     struct vk_range range)
{
    intel_pack_raw_buffer(descriptor, range);
}

VkResult backend_buffer_view_init(UNUSED struct vk_device *device, UNUSED struct vk_buffer_view *view)
{
    return VK_SUCCESS;
}

void backend_write_texel_descriptor(UNUSED struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                    const struct vk_buffer_view *view)
{
    if (view)
        intel_pack_buffer(descriptor, INTEL_SURFACE_BUFFER, intel_format_support(view->format).number,
                          view->range.address, view->texel_count, format_describe(view->format)->block_size);
    else
        intel_pack_raw_buffer(descriptor, (struct vk_range){0});
}

static unsigned channel_select(VkComponentSwizzle swizzle)
{
    return swizzle >= VK_COMPONENT_SWIZZLE_R ? INTEL_SELECT_R + (swizzle - VK_COMPONENT_SWIZZLE_R)
                                             : swizzle == VK_COMPONENT_SWIZZLE_ONE;
}

/* Levels counted in blocks do not halve as the hardware expects, so the surface starts at the view's only level. */
static void show_blocks_as_texels(struct intel_surface_state *surface, const struct intel_image_layout *layout,
                                  const struct vk_image_view *view)
{
    VkOffset2D origin = intel_level_origin(layout, view->base_level);
    VkExtent3D extent = vk_image_level_extent(view->image, view->base_level);
    uint32_t row = origin.y + view->base_layer * layout->layer_rows;
    surface->address += intel_block_offset(layout, origin.x, row - row % TILE_ROWS, 0, 0);
    surface->offset_y = row % TILE_ROWS / ROWS_PER_UNIT;
    surface->last_x = DIV_ROUND_UP(extent.width, layout->block_width) - 1;
    surface->last_y = DIV_ROUND_UP(extent.height, layout->block_height) - 1;
    surface->last_layer = surface->last_view_layer;
    surface->is_array &= view->layer_count > 1;
    surface->first_layer = surface->level_or_count = 0;
}

VkResult backend_image_view_init(UNUSED struct vk_device *device, struct vk_image_view *view)
{
    struct intel_image_view *self = CONTAINER_OF(view, struct intel_image_view, base);
    const struct vk_image *image = view->image;
    const struct intel_plane *plane = intel_plane_of(image, view->aspects);
    const struct intel_image_layout *layout = &plane->layout;
    bool is_color = image->aspects == VK_IMAGE_ASPECT_COLOR_BIT;
    bool is_volume = view->type == VK_IMAGE_VIEW_TYPE_3D;
    struct intel_surface_state surface =
        plain_surface(is_volume ? INTEL_SURFACE_3D : INTEL_SURFACE_2D,
                      intel_format_support(is_color ? view->format : plane->format).number,
                      image->address + plane->offset, layout->pitch);
    if (layout->tiling != INTEL_TILING_64) {
        surface.align_x = log2_floor(layout->align_x * layout->block_size / 16);
        surface.align_y = log2_floor(layout->align_y / 2);
    }
    surface.log_samples = log2_floor(image->samples);
    surface.is_depth = !is_color;
    surface.interleaved = !is_color && image->samples > 1;
    surface.unorm_path = true;
    surface.tiling = layout->tiling;
    surface.sampler_l2 = true;
    surface.is_array = !is_volume;
    surface.layer_rows = layout->layer_rows / ROWS_PER_UNIT;
    surface.last_x = image->extent.width - 1;
    surface.last_y = image->extent.height - 1;
    surface.last_layer = (is_volume ? image->extent.depth : view->layer_count) - 1;
    surface.last_view_layer = (is_volume ? view->extent.depth : view->layer_count) - 1;
    surface.first_layer = view->base_layer;
    surface.first_tail_level = NO_MIP_TAIL;
    surface.level_or_count = view->base_level;
    if (layout->block_width > 1 && !format_describe(view->format)->compression)
        show_blocks_as_texels(&surface, layout, view);
    intel_pack_surface_state(self->storage, &surface);

    if (view->type == VK_IMAGE_VIEW_TYPE_CUBE || view->type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY) {
        surface.type = INTEL_SURFACE_CUBE;
        surface.cube_faces = ALL_FACES;
        surface.last_layer = surface.last_view_layer = view->layer_count / 6 - 1;
    }
    surface.first_level = surface.level_or_count;
    surface.level_or_count = view->level_count - 1;
    surface.select_r = channel_select(view->swizzle.r);
    surface.select_g = channel_select(view->swizzle.g);
    surface.select_b = channel_select(view->swizzle.b);
    surface.select_a = channel_select(view->swizzle.a);
    intel_pack_surface_state(self->sampled, &surface);
    return VK_SUCCESS;
}

void intel_pack_border_colors(struct intel_heap_header *header)
{
    /* Vulkan lists transparent black, opaque black and white, each as floats and then as integers. */
    for (unsigned border = 0; border < INTEL_BORDER_COLORS; border++) {
        uint32_t one = border % 2 ? 1 : float_to_bits(1), *color = header->border_colors[border];
        color[0] = color[1] = color[2] = border >= VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE ? one : 0;
        color[3] = border >= VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK ? one : 0;
    }
}

static uint32_t fixed_lod(float lod)
{
    return lrintf(CLAMP(lod, 0, MAX_LOD) * LOD_ONE);
}

VkResult backend_sampler_init(UNUSED struct vk_device *device, struct vk_sampler *sampler)
{
    static const uint8_t wraps[] = {INTEL_WRAP_REPEAT, INTEL_WRAP_MIRROR, INTEL_WRAP_CLAMP, INTEL_WRAP_BORDER,
                                    INTEL_WRAP_MIRROR_ONCE};
    static const uint8_t reductions[] = {INTEL_REDUCTION_AVERAGE, INTEL_REDUCTION_MIN, INTEL_REDUCTION_MAX};
    /* The hardware's function says when a texel fails, and has the texel on its left. */
    static const uint8_t failures[] = {
        INTEL_COMPARE_ALWAYS,           INTEL_COMPARE_LESS_OR_EQUAL, INTEL_COMPARE_NOT_EQUAL, INTEL_COMPARE_LESS,
        INTEL_COMPARE_GREATER_OR_EQUAL, INTEL_COMPARE_EQUAL,         INTEL_COMPARE_GREATER,   INTEL_COMPARE_NEVER};
    bool linear_min = sampler->min_filter == VK_FILTER_LINEAR, linear_mag = sampler->mag_filter == VK_FILTER_LINEAR;
    unsigned mip = sampler->mipmap_mode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? INTEL_MIP_LINEAR : INTEL_MIP_NEAREST;
    struct intel_sampler_state state = {
        .bias = lrintf(sampler->lod_bias * LOD_ONE),
        .min_filter = linear_min,
        .mag_filter = linear_mag,
        .mip_filter = sampler->unnormalized ? INTEL_MIP_NONE : mip,
        .clamp_lod_first = CLAMP_LOD_AS_OPENGL,
        .cube_override = true,
        .shadow_function = failures[sampler->compare ? sampler->compare_op : VK_COMPARE_OP_NEVER],
        .max_lod = fixed_lod(sampler->max_lod),
        .min_lod = fixed_lod(sampler->min_lod),
        .border = offsetof(struct intel_heap_header, border_colors) +
                  (size_t)sampler->border % INTEL_BORDER_COLORS * INTEL_SURFACE_STATE_BYTES,
        .wrap_x = wraps[sampler->address_modes[0]],
        .wrap_y = wraps[sampler->address_modes[1]],
        .wrap_z = wraps[sampler->address_modes[2]],
        .unnormalized = sampler->unnormalized,
        .reduces = sampler->reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
        .reduction = reductions[sampler->reduction],
        .rounding = (linear_min ? ROUND_MIN : 0) | (linear_mag ? ROUND_MAG : 0),
    };
    intel_pack_sampler_state(CONTAINER_OF(sampler, struct intel_sampler, base)->state, &state);
    return VK_SUCCESS;
}

void backend_sampler_finish(UNUSED struct vk_device *device, UNUSED struct vk_sampler *sampler)
{
}

/* A sampler comes after the surface, if there is one. */
void backend_write_image_descriptor(UNUSED struct vk_device *device, void *descriptor, VkDescriptorType type,
                                    const struct vk_image_view *view, const struct vk_sampler *sampler)
{
    if (view) {
        const struct intel_image_view *states = CONTAINER_OF(view, struct intel_image_view, base);
        memcpy(descriptor, type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? states->storage : states->sampled,
               sizeof states->storage);
    } else if (type != VK_DESCRIPTOR_TYPE_SAMPLER) {
        intel_pack_raw_buffer(descriptor, (struct vk_range){0});
    }
    if (sampler)
        memcpy((char *)descriptor + intel_descriptor_size(type) - INTEL_SURFACE_STATE_BYTES,
               CONTAINER_OF(sampler, struct intel_sampler, base)->state, INTEL_DWORDS_sampler_state * sizeof(uint32_t));
}
