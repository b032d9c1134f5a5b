/* Surface states, and the descriptors that are made of them and of sampler states. */
#include "intel/vulkan/image.h"

enum { ALIGN_128_BYTES = 3, ALIGN_4_ROWS = 1, NO_MIP_TAIL = 15, ALL_FACES = 63, ROWS_PER_UNIT = 4, TILE_ROWS = 32 };
enum { BUFFER_WIDTH_BITS = 7, BUFFER_HEIGHT_BITS = 14 };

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

/* A shader that asks for the size finds that of a null surface wrapping to zero, and knows one by its pitch. */
void intel_pack_buffer(uint32_t *state, unsigned type, unsigned format, uint64_t address, uint32_t count,
                       uint32_t stride)
{
    struct intel_surface_state surface =
        plain_surface(count ? type : INTEL_SURFACE_NULL, format, address, count ? stride : 1);
    uint32_t last = count - 1;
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

static void write_null(uint32_t (*states)[INTEL_DWORDS_surface_state], VkDescriptorType type)
{
    for (unsigned i = 0; i < intel_descriptor_size(type) / INTEL_SURFACE_STATE_BYTES; i++)
        intel_pack_raw_buffer(states[i], (struct vk_range){0});
}

/* The format of a storage descriptor's second surface; see lower_packed.c. */
static unsigned loadable_format(struct intel_format_support format)
{
    return format.abilities & INTEL_CAN_LOAD ? format.number : intel_format_support(VK_FORMAT_R32_UINT).number;
}

void backend_write_texel_descriptor(UNUSED struct vk_device *device, void *descriptor, VkDescriptorType type,
                                    const struct vk_buffer_view *view)
{
    uint32_t(*states)[INTEL_DWORDS_surface_state] = descriptor;
    if (!view) {
        write_null(states, type);
        return;
    }
    struct intel_format_support format = intel_format_support(view->format);
    for (unsigned i = 0; i < intel_descriptor_size(type) / INTEL_SURFACE_STATE_BYTES; i++)
        intel_pack_buffer(states[i], INTEL_SURFACE_BUFFER, i ? loadable_format(format) : format.number,
                          view->range.address, view->texel_count, format_describe(view->format)->block_size);
}

static unsigned channel_select(VkComponentSwizzle swizzle, struct intel_format_support format)
{
    if (format.swaps_red_and_blue && (swizzle == VK_COMPONENT_SWIZZLE_R || swizzle == VK_COMPONENT_SWIZZLE_B))
        return swizzle == VK_COMPONENT_SWIZZLE_R ? INTEL_SELECT_B : INTEL_SELECT_R;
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

/* The view's first level, as the data port and the render cache see it. */
static struct intel_surface_state describe_level(const struct vk_image_view *view, unsigned format)
{
    const struct vk_image *image = view->image;
    const struct intel_plane *plane = intel_plane_of(image, view->aspects);
    const struct intel_image_layout *layout = &plane->layout;
    bool is_color = image->aspects == VK_IMAGE_ASPECT_COLOR_BIT;
    bool is_volume = view->type == VK_IMAGE_VIEW_TYPE_3D;
    struct intel_surface_state surface = plain_surface(is_volume ? INTEL_SURFACE_3D : INTEL_SURFACE_2D, format,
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
    return surface;
}

VkResult backend_image_view_init(UNUSED struct vk_device *device, struct vk_image_view *view)
{
    struct intel_image_view *self = CONTAINER_OF(view, struct intel_image_view, base);
    bool is_color = view->image->aspects == VK_IMAGE_ASPECT_COLOR_BIT;
    struct intel_format_support format =
        intel_format_support(is_color ? view->format : intel_plane_of(view->image, view->aspects)->format);
    struct intel_surface_state surface = describe_level(view, format.number), loadable = surface;
    loadable.format = loadable_format(format);
    intel_pack_surface_state(self->storage[0], &surface);
    intel_pack_surface_state(self->storage[1], &loadable);

    if (view->type == VK_IMAGE_VIEW_TYPE_CUBE || view->type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY) {
        surface.type = INTEL_SURFACE_CUBE;
        surface.cube_faces = ALL_FACES;
        surface.last_layer = surface.last_view_layer = view->layer_count / 6 - 1;
    }
    surface.first_level = surface.level_or_count;
    surface.level_or_count = view->level_count - 1;
    surface.select_r = channel_select(view->swizzle.r, format);
    surface.select_g = channel_select(view->swizzle.g, format);
    surface.select_b = channel_select(view->swizzle.b, format);
    surface.select_a = channel_select(view->swizzle.a, format);
    intel_pack_surface_state(self->sampled, &surface);
    return VK_SUCCESS;
}

void backend_write_image_descriptor(UNUSED struct vk_device *device, void *descriptor, VkDescriptorType type,
                                    const struct vk_image_view *view, const struct vk_sampler *sampler)
{
    uint32_t(*states)[INTEL_DWORDS_surface_state] = descriptor;
    const struct intel_image_view *self = view ? CONTAINER_OF(view, struct intel_image_view, base) : NULL;
    if (self && type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
        memcpy(states, self->storage, sizeof self->storage);
    else if (self)
        memcpy(states, self->sampled, sizeof self->sampled);
    else if (type != VK_DESCRIPTOR_TYPE_SAMPLER)
        write_null(states, type);
    if (sampler)
        memcpy(states[1], CONTAINER_OF(sampler, struct intel_sampler, base)->state,
               INTEL_DWORDS_sampler_state * sizeof(uint32_t));
}
