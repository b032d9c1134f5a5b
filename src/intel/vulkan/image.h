/* Images, views and samplers, with their state ready packed. */
#pragma once

#include "intel/vulkan/device.h"

struct intel_plane {
    struct intel_image_layout layout;
    VkFormat format;
    uint64_t offset, layer_size; /* the size only with several samples, where a layer is whole tiles */
};

/* A 1D image is a 2D one of one row, and the slices of a 3D image are its layers. Stencil has the second plane. */
struct intel_image {
    struct vk_image base;
    struct intel_plane planes[2];
};

struct intel_image_view {
    struct vk_image_view base;
    uint32_t sampled[INTEL_DWORDS_surface_state];
    uint32_t storage[2][INTEL_DWORDS_surface_state]; /* as a descriptor has them; the first is also for rendering */
};

struct intel_sampler {
    struct vk_sampler base;
    uint32_t state[INTEL_DWORDS_sampler_state];
    struct intel_range custom_border; /* empty without one */
};

static inline const struct intel_plane *intel_plane_of(const struct vk_image *image, VkImageAspectFlags aspects)
{
    return &CONTAINER_OF(image, struct intel_image, base)->planes[aspects == VK_IMAGE_ASPECT_STENCIL_BIT];
}

void intel_init_border_colors(struct intel_device *device);

void intel_copy_samples(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                        const struct vk_image_region *from);
void intel_finish_sample_copies(struct intel_device *device);

/* For struct drm_transfers. */
ir_ref intel_build_tile4_offset(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref row_pitch);
