/* Copies part of a multisampled image. No run of bytes is sure to stay together, so an invocation moves one sample. */
#include "intel/vulkan/image.h"
#include "vulkan/shader.h"

enum { GROUP_SIDE = 8 };

struct constants {
    struct side {
        uint64_t address; /* of the layer */
        uint32_t x, y, tiles_in_row, layer_rows;
    } to, from;
    uint32_t width, height;
};

struct recipe {
    const struct intel_image_layout *layout;
    uint32_t samples;
};

static ir_ref load_dword(struct ir_builder *b, size_t offset)
{
    return ir_load_push_constant(b, 1, 32, ir_imm32(b, offset), 4, IR_ACCESS_CONSTANT);
}

static ir_ref quotient(struct ir_builder *b, ir_ref value, uint32_t power_of_two)
{
    return ir_ushr_imm(b, value, log2_floor(power_of_two));
}

/* intel_interleave(), for a shader. */
static ir_ref interleave(struct ir_builder *b, ir_ref position, uint32_t samples, ir_ref sample, unsigned axis)
{
    ir_ref own = ir_ushr_imm(b, sample, axis);
    ir_ref between = ir_ior(b, ir_ishl_imm(b, ir_iand_imm(b, own, 1), 1), ir_iand_imm(b, own, 4));
    ir_ref pair = ir_ishl_imm(b, ir_iand_imm(b, position, ~1u), intel_interleave_shift(samples, axis));
    return ir_ior(b, ir_ior(b, pair, between), ir_iand_imm(b, position, 1));
}

#define SIDE(member) load_dword(b, side + offsetof(struct side, member))

/* intel_block_offset() for Tile64, whose tile is like a small Tile4 image with a slice for each of its samples. */
static ir_ref find_offset(struct ir_builder *b, const struct recipe *recipe, size_t side, ir_ref id)
{
    const struct intel_image_layout *layout = recipe->layout;
    const VkExtent2D tile = intel_tile64_extent(layout);
    const uint32_t planes = MIN(layout->samples, INTEL_TILE64_SAMPLES);
    ir_ref x = ir_iadd(b, ir_extract(b, id, 0), SIDE(x)), y = ir_iadd(b, ir_extract(b, id, 1), SIDE(y));
    ir_ref sample = ir_extract(b, id, 2);
    if (layout->samples == 1) {
        x = interleave(b, x, recipe->samples, sample, 0);
        y = interleave(b, y, recipe->samples, sample, 1);
        sample = ir_imm32(b, 0);
    }
    ir_ref byte = ir_imul_imm(b, x, layout->block_size);
    ir_ref row = ir_iadd(b, y, ir_imul(b, quotient(b, sample, planes), SIDE(layer_rows)));
    ir_ref tiles =
        ir_iadd(b, ir_imul(b, quotient(b, row, tile.height), SIDE(tiles_in_row)), quotient(b, byte, tile.width));
    ir_ref row_in_tile = ir_iadd(b, ir_imul_imm(b, ir_iand_imm(b, sample, planes - 1), tile.height),
                                 ir_iand_imm(b, row, tile.height - 1));
    return ir_iadd(
        b, ir_imul_imm(b, tiles, INTEL_TILE64_BYTES),
        intel_build_tile4_offset(b, ir_iand_imm(b, byte, tile.width - 1), row_in_tile, ir_imm32(b, tile.width)));
}

static ir_ref find_base(struct ir_builder *b, size_t side)
{
    ir_ref low = load_dword(b, side);
    return ir_pack_64(b, low, load_dword(b, side + 4));
}

static void make_shader(struct arena *arena, const struct target *target, const void *key,
                        struct vk_pipeline_build *build)
{
    const struct recipe *recipe = key;
    const size_t from = offsetof(struct constants, from), to = offsetof(struct constants, to);
    const unsigned size = recipe->layout->block_size;
    struct ir_shader *shader = build->shaders[IR_STAGE_COMPUTE] =
        ir_shader_create(arena, target, IR_STAGE_COMPUTE, "copy_samples");
    shader->info.internal = shader->scalar = true;
    shader->info.push_constant_size = sizeof(struct constants);
    shader->info.workgroup_size[0] = shader->info.workgroup_size[1] = GROUP_SIDE;
    shader->info.workgroup_size[2] = 1;
    struct ir_builder builder, *b = &builder;
    ir_builder_init(b, shader, &shader->main);
    ir_ref id = ir_load_system_value(b, 3, 32, IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID);
    ir_ref in_row = ir_ult(b, ir_extract(b, id, 0), load_dword(b, offsetof(struct constants, width)));
    ir_push_if(b,
               ir_iand(b, in_row, ir_ult(b, ir_extract(b, id, 1), load_dword(b, offsetof(struct constants, height)))));
    ir_ref value = ir_load_global(b, DIV_ROUND_UP(size, 4), 8 * MIN(size, 4), find_base(b, from),
                                  find_offset(b, recipe, from, id), size, 0);
    ir_store_global(b, find_base(b, to), find_offset(b, recipe, to, id), value, size, 0);
    ir_pop_if(b, 0, NULL);
    ir_builder_finish(b);
    ir_gather_info(shader);
}

static struct side describe_side(const struct vk_image_region *region, uint32_t slice)
{
    const struct intel_plane *plane = intel_plane_of(region->image, region->aspect);
    return (struct side){region->image->address + plane->offset + (region->first_slice + slice) * plane->layer_size,
                         region->x, region->y, plane->layout.pitch / intel_tile64_extent(&plane->layout).width,
                         plane->layout.layer_rows};
}

void intel_copy_samples(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                        const struct vk_image_region *from)
{
    const struct recipe recipe = {&intel_plane_of(from->image, from->aspect)->layout, from->image->samples};
    const struct vk_dispatch dispatch = {
        .groups = {DIV_ROUND_UP(from->width, GROUP_SIDE), DIV_ROUND_UP(from->height, GROUP_SIDE), recipe.samples}};
    unsigned kind =
        (log2_floor(recipe.layout->block_size) * INTEL_MAX_LOG_SAMPLES + log2_floor(recipe.samples) - 1) * 2 +
        (recipe.layout->samples == 1);
    for (uint32_t slice = 0; slice < from->slice_count; slice++) {
        const struct constants constants = {describe_side(to, slice), describe_side(from, slice), from->width,
                                            from->height};
        drm_run_internal_shader(cmd, &intel_device_of(cmd->device)->sample_copies[kind],
                                &(struct vk_internal_shaders){make_shader, &recipe}, &constants, sizeof constants,
                                &dispatch);
    }
}

void intel_finish_sample_copies(struct intel_device *device)
{
    for (size_t i = 0; i < ARRAY_SIZE(device->sample_copies); i++)
        vk_DestroyPipeline(vk_device_to_handle(&device->base), vk_pipeline_to_handle(device->sample_copies[i]), NULL);
}
