/* Renderings: the attachments' registers. Clears and resolves are draws. */
#include "amd/hw/formats.h"
#include "amd/vulkan/graphics.h"
#include "vulkan/meta/meta.h"

enum { RESOURCE_1D, RESOURCE_2D, RESOURCE_3D };
enum { FLOAT_MANTISSA_BITS = 23 };

static uint32_t color_info(VkFormat format)
{
    const struct amd_texel_format *texel = amd_texel_format(format);
    const bool is_integer = texel->type == AMD_NUMBER_UINT || texel->type == AMD_NUMBER_SINT;
    const bool is_normalized = !is_integer && texel->type != AMD_NUMBER_FLOAT;
    return AMD_SET(CB_COLOR_INFO, FORMAT, texel->data) | AMD_SET(CB_COLOR_INFO, NUMBER_TYPE, texel->type) |
           AMD_SET(CB_COLOR_INFO, COMP_SWAP, texel->swap) | AMD_SET(CB_COLOR_INFO, BLEND_CLAMP, is_normalized) |
           AMD_SET(CB_COLOR_INFO, BLEND_BYPASS, is_integer) | AMD_SET(CB_COLOR_INFO, SIMPLE_FLOAT, 1) |
           AMD_SET(CB_COLOR_INFO, ROUND_MODE, !is_normalized);
}

#define put_target(out, name, index, ...) \
    amd_put_registers(out, AMD_REG_##name + (index)*AMD_STRIDE_##name, __VA_ARGS__)

static uint32_t *put_color(uint32_t *out, unsigned index, const struct vk_image_view *view)
{
    if (!view)
        return put_target(out, CB_COLOR_INFO, index, 0);
    const struct vk_image *image = view->image;
    const struct amd_placement place =
        amd_place_view(image, VK_IMAGE_ASPECT_COLOR_BIT, view->base_level, view->base_layer, true);
    const unsigned samples_log2 = log2_floor(image->samples),
                   mode = amd_plane_of(image, VK_IMAGE_ASPECT_COLOR_BIT)->mode;
    out = put_target(out, CB_COLOR_BASE, index, place.address);
    out = put_target(out, CB_COLOR_BASE_EXT, index, place.address >> 32);
    out = put_target(out, CB_COLOR_VIEW, index,
                     AMD_SET(CB_COLOR_VIEW, SLICE_START, place.layer) |
                         AMD_SET(CB_COLOR_VIEW, SLICE_MAX, place.layer + view->layer_count - 1) |
                         AMD_SET(CB_COLOR_VIEW, MIP_LEVEL, place.level),
                     color_info(view->format),
                     AMD_SET(CB_COLOR_ATTRIB, NUM_SAMPLES, samples_log2) |
                         AMD_SET(CB_COLOR_ATTRIB, NUM_FRAGMENTS, samples_log2) |
                         AMD_SET(CB_COLOR_ATTRIB, FORCE_DST_ALPHA_1, !format_describe(view->format)->channels[3].type));
    out = put_target(out, CB_COLOR_ATTRIB2, index,
                     AMD_SET(CB_COLOR_ATTRIB2, MIP0_WIDTH, place.extent.width - 1) |
                         AMD_SET(CB_COLOR_ATTRIB2, MIP0_HEIGHT, place.extent.height - 1) |
                         AMD_SET(CB_COLOR_ATTRIB2, MAX_MIP, place.levels - 1));
    return put_target(
        out, CB_COLOR_ATTRIB3, index,
        AMD_SET(CB_COLOR_ATTRIB3, MIP0_DEPTH, vk_image_slice_count(image, 0) - 1) |
            AMD_SET(CB_COLOR_ATTRIB3, COLOR_SW_MODE, mode) |
            AMD_SET(CB_COLOR_ATTRIB3, RESOURCE_TYPE, image->type == VK_IMAGE_TYPE_3D ? RESOURCE_3D : RESOURCE_2D) |
            AMD_SET(CB_COLOR_ATTRIB3, RESOURCE_LEVEL, 1));
}

static uint32_t *put_depth_stencil(uint32_t *out, const struct vk_image_view *view)
{
    if (!view)
        return amd_set(out, DB_Z_INFO, 0, 0);
    const struct vk_image *image = view->image;
    const bool has_depth = image->aspects & VK_IMAGE_ASPECT_DEPTH_BIT,
               has_stencil = image->aspects & VK_IMAGE_ASPECT_STENCIL_BIT;
    const bool is_float = has_depth && format_describe(image->format)->channels[0].type == FORMAT_SFLOAT;
    const uint64_t depth = amd_plane_address(image, VK_IMAGE_ASPECT_DEPTH_BIT),
                   stencil = amd_plane_address(image, VK_IMAGE_ASPECT_STENCIL_BIT);
    out = amd_set(out, DB_DEPTH_VIEW,
                  AMD_SET(DB_DEPTH_VIEW, SLICE_START, view->base_layer) |
                      AMD_SET(DB_DEPTH_VIEW, SLICE_MAX, view->base_layer + view->layer_count - 1) |
                      AMD_SET(DB_DEPTH_VIEW, MIPID, view->base_level));
    out = amd_set(out, DB_DEPTH_SIZE_XY,
                  AMD_SET(DB_DEPTH_SIZE_XY, X_MAX, image->extent.width - 1) |
                      AMD_SET(DB_DEPTH_SIZE_XY, Y_MAX, image->extent.height - 1));
    out =
        amd_set(out, DB_Z_INFO,
                AMD_SET(DB_Z_INFO, FORMAT,
                        !has_depth ? AMD_Z_NONE
                        : is_float ? AMD_Z_32_FLOAT
                                   : AMD_Z_16) |
                    AMD_SET(DB_Z_INFO, NUM_SAMPLES, log2_floor(image->samples)) |
                    AMD_SET(DB_Z_INFO, SW_MODE, AMD_SWIZZLE_64K_Z_X) |
                    AMD_SET(DB_Z_INFO, MAXMIP, image->level_count - 1) | AMD_SET(DB_Z_INFO, ZRANGE_PRECISION, 1),
                AMD_SET(DB_STENCIL_INFO, FORMAT, has_stencil) | AMD_SET(DB_STENCIL_INFO, SW_MODE, AMD_SWIZZLE_64K_Z_X) |
                    AMD_SET(DB_STENCIL_INFO, TILE_STENCIL_DISABLE, 1),
                depth, stencil, depth, stencil);
    out = amd_set(out, DB_Z_READ_BASE_HI, depth >> 32, stencil >> 32, depth >> 32, stencil >> 32);
    return amd_set(out, PA_SU_POLY_OFFSET_DB_FMT_CNTL,
                   AMD_SET(PA_SU_POLY_OFFSET_DB_FMT_CNTL, NEG_NUM_DB_BITS, is_float ? -FLOAT_MANTISSA_BITS : -16) |
                       AMD_SET(PA_SU_POLY_OFFSET_DB_FMT_CNTL, DB_IS_FLOAT_FMT, is_float));
}

void backend_cmd_begin_rendering(struct vk_command_buffer *cmd)
{
    struct amd_command_buffer *amd = AMD_OBJECT(amd_command_buffer, cmd);
    const struct vk_rendering *rendering = &cmd->rendering;
    const VkRect2D *area = &rendering->area;
    uint32_t *out = amd_cmd_reserve(amd, AMD_MAX_DRAW_DWORDS);
    if (!out)
        return;
    for (unsigned i = 0; i < VK_MAX_COLOR_ATTACHMENTS; i++)
        out = put_color(out, i, i < rendering->formats.color_count ? rendering->colors[i].view : NULL);
    out = put_depth_stencil(out, rendering->depth.view ?: rendering->stencil.view);
    amd->next = amd_set(
        out, PA_SC_WINDOW_SCISSOR_TL, amd_corner(area->offset.x, area->offset.y),
        amd_corner((int64_t)area->offset.x + area->extent.width, (int64_t)area->offset.y + area->extent.height));
    vk_meta_load_attachments(cmd);
}
