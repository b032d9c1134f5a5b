/* Views and samplers in the form that shaders read, and the descriptors that point to them. */
#include <math.h>

#include "cpu/runtime/image.h"
#include "cpu/vulkan/device.h"
#include "util/format_bc.h"

static VkResult find_table(struct vk_device *device, struct cpu_texture *texture, const struct cpu_view_key *key)
{
    texture->table = cpu_routines_table(&((struct cpu_device *)device)->routines, key);
    return texture->table ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static struct cpu_view_key view_key(const struct vk_image_view *view)
{
    const VkComponentMapping *swizzle = &view->swizzle;
    struct cpu_view_key key = {
        .format = format_as_words(format_of_aspect(view->format, BIT(lowest_bit(view->aspects)))),
        .type = view->type,
        .swizzle = {swizzle->r, swizzle->g, swizzle->b, swizzle->a},
        .has_levels = view->level_count > 1,
    };
    const struct format_info *format = format_describe(key.format);
    if (format->compression == FORMAT_UNCOMPRESSED)
        return key;

    key.live_blocks = view->image->usage & (VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    /* The decoded format may have an alpha that the view's lacks, which a border colour must not show. */
    key.format = format_bc_decoded(key.format);
    for (unsigned i = 0; i < 4; i++) {
        if (key.swizzle[i] == VK_COMPONENT_SWIZZLE_A && format->channels[3].type == FORMAT_NONE)
            key.swizzle[i] = VK_COMPONENT_SWIZZLE_ONE;
    }
    return key;
}

static void describe_levels(struct cpu_texture *texture, const struct vk_image_view *view)
{
    const struct cpu_image *image = (const struct cpu_image *)view->image;
    const struct cpu_level *levels = &image->levels[cpu_view_sampled_plane(view)][view->base_level];
    texture->texels = (const uint8_t *)image->base.address + levels[0].offset;
    texture->sample_pitch = levels[0].sample_pitch;
    for (uint32_t i = 0; i < view->level_count; i++) {
        struct cpu_texture_level *level = &texture->levels[i];
        *level = (struct cpu_texture_level){
            .offset = levels[i].offset - levels[0].offset + (uint64_t)view->base_layer * levels[i].slice_pitch,
            .pitch = {levels[i].row_pitch, levels[i].slice_pitch},
            .size = {MAX(view->extent.width >> i, 1), MAX(view->extent.height >> i, 1),
                     view->type == VK_IMAGE_VIEW_TYPE_3D ? MAX(view->extent.depth >> i, 1) : view->layer_count},
        };
        for (unsigned axis = 0; axis < 3; axis++) {
            level->last[axis] = level->size[axis] - 1;
            level->scale[axis] = level->size[axis] * CPU_SUBTEXEL_STEPS;
        }
    }
}

VkResult backend_image_view_init(struct vk_device *device, struct vk_image_view *view)
{
    struct cpu_texture *texture = &((struct cpu_image_view *)view)->texture;
    describe_levels(texture, view);
    texture->view = view;
    texture->level_count = view->level_count;
    texture->samples = view->image->samples;
    struct cpu_view_key key = view_key(view);
    return find_table(device, texture, &key);
}

VkResult backend_buffer_view_init(struct vk_device *device, struct vk_buffer_view *view)
{
    struct cpu_texture *texture = &((struct cpu_buffer_view *)view)->texture;
    texture->texels = (const uint8_t *)view->range.address;
    texture->levels[0].size[0] = view->texel_count;
    struct cpu_view_key key = {
        .format = format_as_words(view->format),
        .swizzle = {VK_COMPONENT_SWIZZLE_R, VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_B, VK_COMPONENT_SWIZZLE_A},
    };
    return find_table(device, texture, &key);
}

static int32_t fixed_lod(float lod, float limit)
{
    return (int32_t)lroundf(CLAMP(lod, -limit, limit) * CPU_SUBTEXEL_STEPS);
}

VkResult backend_sampler_init(UNUSED struct vk_device *device, struct vk_sampler *sampler)
{
    struct cpu_sampler_state *state = &((struct cpu_sampler *)sampler)->state;
    union cpu_sampler_key *key = &state->key;
    key->mag_linear = sampler->mag_filter == VK_FILTER_LINEAR;
    key->min_linear = sampler->min_filter == VK_FILTER_LINEAR;
    key->mip_linear = sampler->mipmap_mode == VK_SAMPLER_MIPMAP_MODE_LINEAR;
    key->base_level_only = sampler->max_lod <= (key->mip_linear ? 0.0f : 0.5f);
    key->keeps_zero = sampler->lod_bias <= 0 && sampler->min_lod <= 0;
    key->anisotropic = sampler->max_anisotropy > 1;
    key->unnormalized = sampler->unnormalized;
    key->non_seamless = sampler->non_seamless;
    key->address_u = sampler->address_modes[0];
    key->address_v = sampler->address_modes[1];
    key->address_w = sampler->address_modes[2];
    key->compare_op = sampler->compare ? sampler->compare_op : VK_COMPARE_OP_NEVER;
    key->reduction = sampler->reduction;

    state->lod_bias = fixed_lod(sampler->lod_bias, CPU_MAX_LOD_BIAS);
    state->min_lod = fixed_lod(sampler->min_lod, CPU_MAX_LOD);
    state->max_lod = fixed_lod(sampler->max_lod, CPU_MAX_LOD);
    state->max_anisotropy = MIN(sampler->max_anisotropy, CPU_MAX_ANISOTROPY);
    memcpy(state->border, &sampler->border_color, sizeof state->border);
    return VK_SUCCESS;
}

void backend_sampler_finish(UNUSED struct vk_device *device, UNUSED struct vk_sampler *sampler)
{
}

void backend_write_buffer_descriptor(UNUSED struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                     struct vk_range range)
{
    *(struct vk_range *)descriptor = range;
}

void backend_write_texel_descriptor(struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                    const struct vk_buffer_view *view)
{
    const struct cpu_texture *null = &((struct cpu_device *)device)->routines.null_texture;
    *(struct cpu_image_descriptor *)descriptor =
        (struct cpu_image_descriptor){.texture = view ? &((const struct cpu_buffer_view *)view)->texture : null};
}

void backend_write_image_descriptor(struct vk_device *device, void *descriptor, UNUSED VkDescriptorType type,
                                    const struct vk_image_view *view, const struct vk_sampler *sampler)
{
    static const struct cpu_sampler_state no_sampler;
    const struct cpu_texture *null = &((struct cpu_device *)device)->routines.null_texture;
    *(struct cpu_image_descriptor *)descriptor = (struct cpu_image_descriptor){
        .texture = view ? &((const struct cpu_image_view *)view)->texture : null,
        .sampler = sampler ? &((const struct cpu_sampler *)sampler)->state : &no_sampler,
    };
    const struct cpu_image_descriptor *written = descriptor;
    if (view && sampler && !sampler->compare && cpu_routines_wish(written->texture->table, written->sampler->key))
        cpu_signal_raise(&((struct cpu_queue *)device->queues[0])->submitted, 1);
}
