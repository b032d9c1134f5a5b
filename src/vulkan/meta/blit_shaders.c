/* The shaders of blits, resolves and clears, written as they are after linking. */
#include "compiler/ir/builder.h"
#include "vulkan/meta/meta.h"

static struct ir_shader *begin_shader(struct ir_builder *b, struct arena *arena, const struct target *target,
                                      enum ir_stage stage, enum ir_stage next_stage)
{
    struct ir_shader *shader = ir_shader_create(arena, target, stage, "blit");
    shader->info.internal = true;
    shader->info.next_stage = next_stage;
    shader->scalar = true;
    ir_builder_init(b, shader, &shader->main);
    return shader;
}

static void end_shader(struct ir_builder *b, struct vk_pipeline_build *build)
{
    struct ir_shader *shader = b->shader;
    ir_builder_finish(b);
    ir_gather_info(shader);
    build->shaders[shader->info.stage] = shader;
}

/* Vertices 0, 1 and 2 are (-1, -1), (3, -1) and (-1, 3): one triangle that covers the viewport. */
static void cover_viewport(struct ir_builder *b)
{
    ir_ref index = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_VERTEX_INDEX);
    ir_ref position[] = {
        ir_bcsel(b, ir_ieq_imm(b, index, 1), ir_immf(b, 3), ir_immf(b, -1)),
        ir_bcsel(b, ir_ieq_imm(b, index, 2), ir_immf(b, 3), ir_immf(b, -1)),
        ir_immf(b, 0),
        ir_immf(b, 1),
    };
    for (unsigned i = 0; i < ARRAY_SIZE(position); i++)
        ir_store_output(b, IR_NONE, IR_NONE, position[i], IR_SLOT_POSITION, i);
}

static ir_ref load_constant(struct ir_builder *b, size_t offset)
{
    return ir_load_push_constant(b, 1, 32, ir_imm32(b, offset), sizeof(float), 0);
}

static ir_ref source_coordinates(struct ir_builder *b, unsigned dimensions)
{
    ir_ref fragment = ir_load_system_value(b, 4, 32, IR_SYSTEM_VALUE_FRAG_COORD);
    ir_ref coordinates[3] = {[2] = load_constant(b, offsetof(struct vk_blit_constants, z))};
    for (unsigned i = 0; i < 2; i++) {
        size_t axis = offsetof(struct vk_blit_constants, axes) + i * sizeof(struct vk_blit_axis);
        coordinates[i] =
            ir_ffma(b, ir_extract(b, fragment, i), load_constant(b, axis + offsetof(struct vk_blit_axis, scale)),
                    load_constant(b, axis + offsetof(struct vk_blit_axis, offset)));
    }
    return ir_vec(b, dimensions, coordinates);
}

/* Only depth and stencil have a least and a greatest sample. */
static ir_ref combine_samples(struct ir_builder *b, const struct vk_blit_key *key, ir_ref first, ir_ref second)
{
    const bool is_stencil = key->aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
    switch (key->resolve_mode) {
    case VK_RESOLVE_MODE_MIN_BIT: return is_stencil ? ir_umin(b, first, second) : ir_fmin(b, first, second);
    case VK_RESOLVE_MODE_MAX_BIT: return is_stencil ? ir_umax(b, first, second) : ir_fmax(b, first, second);
    default: return ir_fadd(b, first, second);
    }
}

static ir_ref resolve_source(struct ir_builder *b, const struct vk_blit_key *key, ir_ref source, enum ir_base_type type)
{
    const unsigned count = key->resolve_mode == VK_RESOLVE_MODE_SAMPLE_ZERO_BIT ? 1 : key->source_samples;
    ir_ref place = ir_f2i(b, 32, source_coordinates(b, 2)), result = IR_NONE;
    for (unsigned i = 0; i < count; i++) {
        ir_ref texel = ir_tex_fetch(b, 4, 32, source, place, ir_imm32(b, i), IR_NONE, IR_DIM_MS, type, 0);
        result = i ? combine_samples(b, key, result, texel) : texel;
    }
    return key->resolve_mode == VK_RESOLVE_MODE_AVERAGE_BIT ? ir_fmul_imm(b, result, 1.0 / count) : result;
}

static void sample_source(struct ir_builder *b, const struct vk_blit_key *key)
{
    static const enum ir_dim dims[] = {
        [VK_IMAGE_TYPE_1D] = IR_DIM_1D, [VK_IMAGE_TYPE_2D] = IR_DIM_2D, [VK_IMAGE_TYPE_3D] = IR_DIM_3D};
    enum format_type channel = format_describe(format_of_aspect(key->format, key->aspect))->channels[0].type;
    enum ir_base_type type = channel == FORMAT_UINT   ? IR_BASE_TYPE_UINT
                             : channel == FORMAT_SINT ? IR_BASE_TYPE_INT
                                                      : IR_BASE_TYPE_FLOAT;
    ir_ref source = ir_descriptor(b, ir_imm32(b, 0), 0, 0, 0);
    ir_ref texel =
        key->source_samples > 1
            ? resolve_source(b, key, source, type)
            : ir_tex(b, 4, 32, source, source, source_coordinates(b, key->source_type + 1), ir_immf(b, 0), IR_NONE,
                     IR_NONE, IR_NONE, IR_NONE, IR_NONE, dims[key->source_type], type, 0, IR_TEX_MODE_LOD);

    enum ir_result result = key->aspect == VK_IMAGE_ASPECT_COLOR_BIT   ? IR_RESULT_COLOR
                            : key->aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? IR_RESULT_DEPTH
                                                                       : IR_RESULT_STENCIL;
    for (unsigned i = 0; i < (result == IR_RESULT_COLOR ? 4 : 1); i++)
        ir_store_output(b, IR_NONE, IR_NONE, ir_extract(b, texel, i), result, i);
}

void vk_make_blit_shaders(struct arena *arena, const struct target *target, const void *key,
                          struct vk_pipeline_build *build)
{
    struct ir_builder b;
    begin_shader(&b, arena, target, IR_STAGE_VERTEX, IR_STAGE_FRAGMENT);
    cover_viewport(&b);
    end_shader(&b, build);

    struct ir_shader *fragment = begin_shader(&b, arena, target, IR_STAGE_FRAGMENT, IR_STAGE_NONE);
    fragment->info.num_textures = 1;
    fragment->info.push_constant_size = sizeof(struct vk_blit_constants);
    sample_source(&b, key);
    end_shader(&b, build);
}

void vk_make_clear_shaders(struct arena *arena, const struct target *target, const void *key,
                           struct vk_pipeline_build *build)
{
    const struct vk_meta_targets *targets = key;
    struct ir_builder b;
    begin_shader(&b, arena, target, IR_STAGE_VERTEX, IR_STAGE_FRAGMENT);
    cover_viewport(&b);
    if (!targets->formats.view_mask)
        ir_store_output(&b, IR_NONE, IR_NONE, ir_load_system_value(&b, 1, 32, IR_SYSTEM_VALUE_INSTANCE_INDEX),
                        IR_SLOT_LAYER, 0);
    end_shader(&b, build);

    begin_shader(&b, arena, target, IR_STAGE_FRAGMENT, IR_STAGE_NONE)->info.push_constant_size =
        sizeof(VkClearColorValue);
    for (unsigned i = 0; targets->aspects & VK_IMAGE_ASPECT_COLOR_BIT && i < 4; i++)
        ir_store_output(&b, IR_NONE, IR_NONE, load_constant(&b, i * sizeof(float)), IR_RESULT_COLOR + targets->color,
                        i);
    end_shader(&b, build);
}
