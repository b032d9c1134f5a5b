/* Transfers. Those between buffers are the shared shaders. An image is reached through a view of plain integers, so
 * the texture unit does the tiling. */
#include "amd/hw/formats.h"
#include "amd/vulkan/graphics.h"
#include "vulkan/shader.h"

enum { GROUP_SIDE = 8, ELEMENT_SIZES = 5, TO_BINDING = 0, FROM_BINDING = 1 };
enum kind {
    MEMORY_TO_IMAGE,
    IMAGE_TO_MEMORY,
    IMAGE_TO_IMAGE,
    FILL_IMAGE,
    COPY_SAMPLES,
    FILL_SAMPLES,
    SUM_COUNTS,
    KINDS
};

static_assert((int)KINDS * (int)ELEMENT_SIZES <= (int)AMD_TRANSFER_PIPELINES, "each has a place");

struct recipe {
    enum kind kind;
    unsigned element_log2;
};

struct constants {
    uint32_t to[3], from[3]; /* corners in the images */
    uint32_t width, height, samples;
    uint32_t row_pitch;
    union {
        struct {
            uint64_t address, slice_pitch;
        };
        uint32_t texel[4];
    };
};

struct vk_pipeline_layout amd_transfer_layout(struct arena *arena)
{
    struct vk_set_layout *set = arena_zalloc(arena, offsetof(struct vk_set_layout, bindings[FROM_BINDING + 1]));
    for (; set->binding_count <= FROM_BINDING; set->binding_count++)
        set->bindings[set->binding_count] =
            (struct vk_binding_layout){VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1,
                                       set->binding_count * AMD_IMAGE_DESCRIPTOR_SIZE, AMD_IMAGE_DESCRIPTOR_SIZE};
    return (struct vk_pipeline_layout){.set_count = 1, .sets = {set}};
}

#define CONSTANT(b, member)                                                \
    ir_load_push_constant(b, 1, 8 * sizeof((struct constants *)0)->member, \
                          ir_imm32(b, offsetof(struct constants, member)), 4, IR_ACCESS_CONSTANT)

static ir_ref place_in_image(struct ir_builder *b, size_t corner, const ir_ref at[3])
{
    return ir_iadd(b, ir_vec(b, 3, at), ir_load_push_constant(b, 3, 32, ir_imm32(b, corner), 4, IR_ACCESS_CONSTANT));
}

static ir_ref row_in_memory(struct ir_builder *b, const ir_ref at[3])
{
    ir_ref slice = ir_iadd(b, CONSTANT(b, address), ir_imul(b, ir_u2u(b, 64, at[2]), CONSTANT(b, slice_pitch)));
    return ir_iadd(b, slice, ir_imul(b, ir_u2u(b, 64, at[1]), ir_u2u(b, 64, CONSTANT(b, row_pitch))));
}

static void move_element(struct ir_builder *b, const struct recipe *recipe, const ir_ref at[3], ir_ref sample)
{
    const unsigned size = BIT(recipe->element_log2), components = DIV_ROUND_UP(size, 4), bits = 8 * MIN(size, 4),
                   align = MIN(size, 4);
    const enum ir_dim dim = sample ? IR_DIM_MS_ARRAY : IR_DIM_2D_ARRAY;
    ir_ref value, offset = ir_imul_imm(b, at[0], size), zero = ir_imm32(b, 0);
    if (recipe->kind == MEMORY_TO_IMAGE)
        value = ir_u2u(b, 32, ir_load_global(b, components, bits, row_in_memory(b, at), offset, align, 0));
    else if (recipe->kind == FILL_IMAGE || recipe->kind == FILL_SAMPLES)
        value = ir_load_push_constant(b, components, 32, ir_imm32(b, offsetof(struct constants, texel)), 4,
                                      IR_ACCESS_CONSTANT);
    else
        value = ir_image_load(b, components, 32, ir_descriptor(b, zero, 0, FROM_BINDING, 0),
                              place_in_image(b, offsetof(struct constants, from), at), sample, dim, IR_BASE_TYPE_UINT,
                              0, VK_FORMAT_UNDEFINED);
    if (recipe->kind == IMAGE_TO_MEMORY)
        ir_store_global(b, row_in_memory(b, at), offset, ir_u2u(b, bits, value), align, 0);
    else
        ir_image_store(b, ir_descriptor(b, zero, 0, TO_BINDING, 0),
                       place_in_image(b, offsetof(struct constants, to), at), sample, value, dim, IR_BASE_TYPE_UINT, 0,
                       VK_FORMAT_UNDEFINED);
}

static void move_samples(struct ir_builder *b, const struct recipe *recipe, const ir_ref at[3])
{
    ir_ref sample = ir_imm32(b, 0);
    ir_push_loop(b, 1, &sample);
    ir_break_if(b, ir_uge(b, sample, CONSTANT(b, samples)), 0, NULL);
    move_element(b, recipe, at, sample);
    sample = ir_iadd_imm(b, sample, 1);
    ir_pop_loop(b, 1, &sample, NULL);
}

static void sum_counts(struct ir_builder *b, ir_ref query)
{
    ir_ref slot = ir_iadd(b, CONSTANT(b, address), ir_imul_imm(b, ir_u2u(b, 64, query), sizeof(struct amd_query))),
           sum = ir_imm(b, 64, 0);
    for (unsigned i = 0; i < AMD_MAX_RENDER_BACKENDS; i++) {
        ir_ref counts =
            ir_load_global(b, 2, 64, slot, ir_imm32(b, offsetof(struct amd_query, backends[i])), 8, IR_ACCESS_COHERENT);
        sum = ir_iadd(b, sum, ir_isub(b, ir_extract(b, counts, 1), ir_extract(b, counts, 0)));
    }
    ir_store_global(b, slot, ir_imm32(b, offsetof(struct amd_query, value)), sum, 8, 0);
}

static void make_shader(struct arena *arena, const struct target *target, const void *key,
                        struct vk_pipeline_build *build)
{
    const struct recipe *recipe = key;
    struct ir_shader *shader = build->shaders[IR_STAGE_COMPUTE] =
        ir_shader_create(arena, target, IR_STAGE_COMPUTE, "image transfer");
    struct ir_builder builder, *b = &builder;
    shader->info.internal = shader->scalar = true;
    shader->info.push_constant_size = sizeof(struct constants);
    memcpy(shader->info.workgroup_size, (const uint16_t[]){GROUP_SIDE, GROUP_SIDE, 1},
           sizeof shader->info.workgroup_size);
    ir_builder_init(b, shader, &shader->main);
    ir_ref id = ir_load_system_value(b, 3, 32, IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID);
    const ir_ref at[] = {ir_extract(b, id, 0), ir_extract(b, id, 1), ir_extract(b, id, 2)};
    ir_ref inside = ir_ult(b, at[0], CONSTANT(b, width));
    ir_push_if(b, ir_iand(b, inside, ir_ult(b, at[1], CONSTANT(b, height))));
    if (recipe->kind == SUM_COUNTS)
        sum_counts(b, at[0]);
    else if (recipe->kind >= COPY_SAMPLES)
        move_samples(b, recipe, at);
    else
        move_element(b, recipe, at, IR_NONE);
    ir_pop_if(b, 0, NULL);
    ir_builder_finish(b);
    ir_gather_info(shader);
}

static void run(struct vk_command_buffer *cmd, struct recipe recipe, const struct constants *constants, uint32_t slices)
{
    _Atomic(struct vk_pipeline *) *pipeline =
        &AMD_OBJECT(amd_device, cmd->device)->image_transfers[recipe.kind * ELEMENT_SIZES + recipe.element_log2];
    const struct vk_dispatch dispatch = {
        .groups = {DIV_ROUND_UP(constants->width, GROUP_SIDE), DIV_ROUND_UP(constants->height, GROUP_SIDE), slices}};
    drm_run_internal_shader(cmd, pipeline, &(struct vk_internal_shaders){make_shader, &recipe}, constants,
                            sizeof *constants, &dispatch);
}

void amd_sum_sample_counts(struct vk_command_buffer *cmd, uint64_t first_slot, uint32_t count)
{
    run(cmd, (struct recipe){SUM_COUNTS}, &(struct constants){.width = count, .height = 1, .address = first_slot}, 1);
}

/* Slices lie in memory as layers do. */
static void describe_region(uint32_t *descriptor, uint32_t corner[3], const struct vk_image_region *region)
{
    static const enum amd_data_format integers[ELEMENT_SIZES] = {AMD_DATA_8, AMD_DATA_16, AMD_DATA_32, AMD_DATA_32_32,
                                                                 AMD_DATA_32_32_32_32};
    if (!region)
        return;
    const struct vk_image *image = region->image;
    const struct format_info *format = format_describe(image->format);
    const uint32_t first = amd_has_ragged_levels(image) ? region->first_slice : 0;
    amd_pack_image_descriptor(
        descriptor, &(struct amd_view_request){
                        .image = image,
                        .aspect = region->aspect,
                        .format = amd_format_number(integers[amd_plane_of(image, region->aspect)->layout.element_log2],
                                                    AMD_NUMBER_UINT),
                        .selects = AMD_SELECT_XYZW,
                        .dim = image->samples > 1 ? AMD_DIM_2D_MSAA_ARRAY : AMD_DIM_2D_ARRAY,
                        .first_level = region->level,
                        .level_count = 1,
                        .first_layer = first,
                        .layer_count = vk_image_slice_count(image, 0) - first,
                        .of_elements = true});
    memcpy(corner,
           (const uint32_t[]){region->x / format->block_width, region->y / format->block_height,
                              region->first_slice - first},
           3 * sizeof *corner);
}

static void transfer_slices(struct vk_command_buffer *cmd, enum kind kind, const struct vk_image_region *to,
                            const struct vk_image_region *from, struct constants constants)
{
    const struct vk_image_region *region = to ?: from;
    const uint64_t bound_set = cmd->compute.sets[0];
    uint32_t *set =
        backend_cmd_alloc(cmd, 2 * AMD_IMAGE_DESCRIPTOR_SIZE, VK_MEMORY_FOR_DESCRIPTORS, &cmd->compute.sets[0]);
    if (!set)
        return;
    describe_region(set, constants.to, to);
    describe_region(set + AMD_IMAGE_DESCRIPTOR_SIZE / sizeof *set, constants.from, from);
    const struct format_info *format = format_describe(region->image->format);
    constants.width = DIV_ROUND_UP(region->width, format->block_width);
    constants.height = DIV_ROUND_UP(region->height, format->block_height);
    constants.samples = region->image->samples;
    run(cmd, (struct recipe){kind, amd_plane_of(region->image, region->aspect)->layout.element_log2}, &constants,
        region->slice_count);
    cmd->compute.sets[0] = bound_set;
}

static const struct vk_image_region *pick_slice(const struct vk_image_region *region, uint32_t index,
                                                struct vk_image_region *slice)
{
    if (!region)
        return NULL;
    *slice = *region;
    slice->first_slice += index;
    slice->slice_count = 1;
    return slice;
}

/* One of the regions may be NULL. */
static void transfer(struct vk_command_buffer *cmd, enum kind kind, const struct vk_image_region *to,
                     const struct vk_image_region *from, struct constants constants)
{
    const struct vk_image_region *region = to ?: from;
    if (!amd_has_ragged_levels(region->image) && !(from && amd_has_ragged_levels(from->image))) {
        transfer_slices(cmd, kind, to, from, constants);
        return;
    }
    for (uint32_t i = 0; i < region->slice_count; i++, constants.address += constants.slice_pitch) {
        struct vk_image_region slices[2];
        transfer_slices(cmd, kind, pick_slice(to, i, &slices[0]), pick_slice(from, i, &slices[1]), constants);
    }
}

static struct constants constants_of(const struct vk_texel_memory *memory)
{
    return (struct constants){
        .row_pitch = memory->row_pitch, .address = memory->address, .slice_pitch = memory->slice_pitch};
}

void backend_cmd_copy_memory_to_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                                      const struct vk_texel_memory *from)
{
    transfer(cmd, MEMORY_TO_IMAGE, to, NULL, constants_of(from));
}

void backend_cmd_copy_image_to_memory(struct vk_command_buffer *cmd, const struct vk_texel_memory *to,
                                      const struct vk_image_region *from)
{
    transfer(cmd, IMAGE_TO_MEMORY, NULL, from, constants_of(to));
}

void backend_cmd_copy_image(struct vk_command_buffer *cmd, const struct vk_image_region *to,
                            const struct vk_image_region *from)
{
    transfer(cmd, to->image->samples > 1 ? COPY_SAMPLES : IMAGE_TO_IMAGE, to, from, (struct constants){0});
}

/* A depth is where a colour's first float is. */
void backend_cmd_clear_image(struct vk_command_buffer *cmd, const struct vk_image_region *region,
                             const VkClearValue *value)
{
    struct constants constants = {0};
    if (region->aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        constants.texel[0] = value->depthStencil.stencil & UINT8_MAX;
    else
        format_pack(format_describe(format_of_aspect(region->image->format, region->aspect)), &value->color,
                    constants.texel);
    transfer(cmd, region->image->samples > 1 ? FILL_SAMPLES : FILL_IMAGE, region, NULL, constants);
}

void backend_cmd_copy_memory(struct vk_command_buffer *cmd, uint64_t to, uint64_t from, uint64_t size)
{
    drm_copy_box(cmd, &AMD_OBJECT(amd_device, cmd->device)->transfers, &(struct drm_place){to},
                 &(struct drm_place){from}, (struct drm_box){size, 1, 1});
}

void backend_cmd_fill_memory(struct vk_command_buffer *cmd, struct vk_range range, uint32_t value)
{
    drm_fill_box(cmd, &AMD_OBJECT(amd_device, cmd->device)->transfers, &(struct drm_place){range.address},
                 (struct drm_box){range.size, 1, 1}, &value, sizeof value);
}
