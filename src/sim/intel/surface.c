/* Reads surface state, and finds texels. */
#include "sim/intel/surface.h"

#include <inttypes.h>

#include "sim/pipe/texture.h"

enum { BUFFER_WIDTH_BITS = 7, BUFFER_HEIGHT_BITS = 14, OFFSET_UNIT = 4, TILE_ALIGNMENT = 4096 };

static const struct format_info *find_format(unsigned number)
{
    const struct format_info *format = format_describe(intel_surface_format(number));
    if (!format)
        sim_fail("surface format %u is not modelled", number);
    return format;
}

static void load_buffer(struct sim_intel_surface *surface, const struct intel_surface_state *state)
{
    if (state->last_x >= BIT(BUFFER_WIDTH_BITS))
        sim_fail("a buffer's width has more than %d bits", BUFFER_WIDTH_BITS);
    uint64_t last =
        (((uint64_t)state->last_layer << BUFFER_HEIGHT_BITS) + state->last_y) << BUFFER_WIDTH_BITS | state->last_x;
    surface->size = (last + 1) * surface->layout.pitch;
    if (state->format != INTEL_SURFACE_FORMAT_RAW)
        surface->format = find_format(state->format);
}

static void finish_image(struct sim_intel_surface *surface)
{
    struct intel_image_layout *layout = &surface->layout;
    layout->block_size = surface->format->block_size;
    layout->block_width = surface->format->block_width;
    layout->block_height = surface->format->block_height;
    layout->samples = surface->interleaved ? 1 : surface->samples;
    layout->width = surface->width;
    layout->height = surface->height;
    if (layout->tiling != INTEL_TILING_LINEAR && (surface->address % TILE_ALIGNMENT || layout->pitch % 128))
        sim_fail("a tiled surface at 0x%" PRIx64 " has a misaligned address or pitch", surface->address);
    if (surface->samples > 1 && layout->tiling != INTEL_TILING_64)
        sim_fail("a multisampled surface must have 64-kilobyte tiles");
    if (layout->tiling == INTEL_TILING_64 && surface->first_level + surface->levels > 1)
        sim_fail("levels of a surface with 64-kilobyte tiles are not modelled");
}

static void load_image(struct sim_intel_surface *surface, const struct intel_surface_state *state)
{
    bool sampled = surface->port.cache == SIM_INTEL_SAMPLER_CACHE;
    surface->format = find_format(state->format);
    if (surface->format->compression && !sampled)
        sim_fail("only the sampler can read a compressed surface");
    unsigned block_size = surface->format->block_size;
    surface->layout.tiling = state->tiling;
    surface->layout.align_x = (16u << state->align_x) / (is_power_of_two(block_size) ? block_size : 1);
    surface->layout.align_y = 2u << state->align_y;
    surface->layout.layer_rows = state->layer_rows * OFFSET_UNIT;
    surface->origin = (VkOffset2D){state->offset_x * OFFSET_UNIT, state->offset_y * OFFSET_UNIT};
    surface->width = state->last_x + 1;
    surface->height = state->last_y + 1;
    surface->depth = (state->last_layer + 1) * (state->type == INTEL_SURFACE_CUBE ? 6 : 1);
    surface->first_layer = state->first_layer;
    surface->first_level = sampled ? state->first_level : state->level_or_count;
    surface->levels = sampled ? state->level_or_count + 1 : 1;
    surface->samples = BIT(state->log_samples);
    surface->interleaved = state->interleaved;
    if (state->type == INTEL_SURFACE_1D && state->tiling == INTEL_TILING_LINEAR &&
        (state->last_layer || state->level_or_count))
        sim_fail("levels and layers of a linear 1D surface are not modelled");
    finish_image(surface);
}

void sim_intel_load_surface(struct sim_intel_surface *surface, const struct sim_intel_gpu *gpu, uint64_t address,
                            enum sim_intel_cache cache)
{
    struct intel_surface_state state =
        SIM_INTEL_UNPACK(surface_state, sim_vm_translate(gpu->vm, address, INTEL_SURFACE_STATE_BYTES, SIM_READ));
    *surface = (struct sim_intel_surface){
        .state_address = address,
        .port = {gpu, cache},
        .type = state.type,
        .address = state.address,
        .layout.pitch = state.last_pitch_byte + 1,
        .selects = {state.select_r, state.select_g, state.select_b, state.select_a},
    };
    if (state.type == INTEL_SURFACE_BUFFER || state.type == INTEL_SURFACE_SCRATCH)
        load_buffer(surface, &state);
    else if (state.type != INTEL_SURFACE_NULL)
        load_image(surface, &state);
}

void sim_intel_load_depth_buffer(struct sim_intel_surface *surface, const struct sim_intel_gpu *gpu,
                                 const struct intel_depth_buffer *state, VkFormat format, uint32_t samples)
{
    bool is_stencil = format == VK_FORMAT_S8_UINT;
    *surface = (struct sim_intel_surface){
        .port = {gpu, SIM_INTEL_DEPTH_CACHE},
        .type = state->type,
        .format = format_describe(format),
        .address = state->address,
        .layout = {.tiling = state->tiling,
                   .align_x = is_stencil ? 16 : 8,
                   .align_y = is_stencil || format == VK_FORMAT_D16_UNORM ? 8 : 4,
                   .pitch = state->last_pitch_byte + 1,
                   .layer_rows = state->layer_rows * OFFSET_UNIT},
        .width = state->last_x + 1,
        .height = state->last_y + 1,
        .depth = state->last_view_layer + 1,
        .first_layer = state->first_layer,
        .first_level = state->level,
        .levels = 1,
        .samples = samples,
        .interleaved = true,
    };
    /* Without an address, the depth buffer's state only gives the stencil buffer its size. */
    if (!state->address && !state->writable && !is_stencil)
        surface->type = INTEL_SURFACE_NULL;
    if (surface->type != INTEL_SURFACE_NULL)
        finish_image(surface);
}

bool sim_intel_locate(const struct sim_intel_surface *surface, const int32_t at[3], uint32_t level, uint32_t sample,
                      uint64_t *address)
{
    uint32_t x = at[0], y = at[1], layer = at[2];
    if (surface->type == INTEL_SURFACE_BUFFER) {
        *address = surface->address + (uint64_t)x * surface->layout.pitch;
        return surface->format && *address < surface->address + surface->size;
    }
    if (surface->type == INTEL_SURFACE_NULL || level >= surface->levels || sample >= surface->samples)
        return false;
    level += surface->first_level;
    if (x >= MAX(surface->width >> level, 1) || y >= MAX(surface->height >> level, 1) ||
        layer >= MAX(surface->depth >> (surface->type == INTEL_SURFACE_3D ? level : 0), 1))
        return false;
    if (surface->interleaved) {
        x = intel_interleave(x, surface->samples, sample, 0);
        y = intel_interleave(y, surface->samples, sample, 1);
        sample = 0;
    }
    if (surface->format->compression) {
        x /= surface->layout.block_width;
        y /= surface->layout.block_height;
    }
    VkOffset2D origin = intel_level_origin(&surface->layout, level);
    *address =
        surface->address + intel_block_offset(&surface->layout, surface->origin.x + origin.x + x,
                                              surface->origin.y + origin.y + y, surface->first_layer + layer, sample);
    return true;
}

VkClearColorValue sim_intel_select_channels(const struct sim_intel_surface *surface, VkClearColorValue stored)
{
    VkClearColorValue selected = {0};
    for (unsigned i = 0; i < 4; i++) {
        if (surface->selects[i] >= INTEL_SELECT_R)
            selected.uint32[i] = stored.uint32[surface->selects[i] - INTEL_SELECT_R];
        else if (surface->selects[i] == INTEL_SELECT_ONE)
            selected.uint32[i] = format_is_integer(surface->format) ? 1 : float_to_bits(1);
    }
    return selected;
}

VkClearColorValue sim_intel_fetch(struct sim_intel_surface *surface, const int32_t at[3], uint32_t level,
                                  uint32_t sample)
{
    uint64_t address;
    bool inside = sim_intel_locate(surface, at, level, sample, &address);
    if (!inside && (!surface->format || surface->format->compression))
        return (VkClearColorValue){0};
    const void *block =
        inside ? sim_intel_read(&surface->port, address, surface->format->block_size) : &(VkClearColorValue){0};
    return sim_intel_select_channels(surface, sim_unpack_texel(surface->format, block, at[0], at[1]));
}
