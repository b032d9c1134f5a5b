/* Reduces state to the keys of routines. State that has no effect is left zero, so that it makes no new variants. */
#include "cpu/raster/pipeline.h"
#include "util/format.h"

void raster_vertex_key_init(struct raster_key *key, const struct cpu_graphics_pipeline *pipeline,
                            const struct vk_graphics_state *state)
{
    memset(key, 0, sizeof *key);
    key->stage = IR_STAGE_VERTEX;
    for_each_bit (location, pipeline->attribute_mask & state->vertex_input.attribute_mask)
        key->vertex.formats[location] = state->vertex_input.attributes[location].format;
}

static void add_depth_and_stencil(struct raster_fragment_key *key, const struct vk_depth_stencil_state *state,
                                  const struct vk_attachment_formats *formats)
{
    bool tests = formats->depth && state->depth_test;
    key->depth_compare = tests ? state->depth_compare : VK_COMPARE_OP_ALWAYS;
    key->depth_write = tests && state->depth_write;
    key->depth_bounds_test = formats->depth && state->depth_bounds_test;
    if (key->depth_compare != VK_COMPARE_OP_ALWAYS || key->depth_write || key->depth_bounds_test)
        key->depth_format = format_of_aspect(formats->depth, VK_IMAGE_ASPECT_DEPTH_BIT);

    key->stencil_test = formats->stencil && state->stencil_test;
    if (key->stencil_test)
        memcpy(key->stencil, state->stencil, sizeof key->stencil);
}

static bool takes_logic_op(const struct format_info *format)
{
    enum format_type type = format->channels[0].type;
    return type != FORMAT_SFLOAT && type != FORMAT_UFLOAT && type != FORMAT_SRGB;
}

static void add_color(struct raster_fragment_key *key, unsigned index, const struct vk_blend_state *blend,
                      VkFormat format)
{
    struct raster_color_key *color = &key->colors[index];
    const struct format_info *info = format_describe(format);
    for_each_bit (channel, vk_color_write_mask(blend, index) & bit_mask(4))
        color->blend.write_mask |= info->channels[channel].type != FORMAT_NONE ? BIT(channel) : 0;
    if (!color->blend.write_mask)
        return;

    color->format = format;
    if (blend->logic_op_enable && takes_logic_op(info)) {
        key->logic_op_mask |= BIT(index);
        key->logic_op = blend->logic_op;
    }
    color->blend.enable = blend->attachments[index].enable && !blend->logic_op_enable && !format_is_integer(info);
    if (color->blend.enable)
        color->blend.equation = blend->attachments[index].equation;
}

static void fill_fragment_key(struct raster_fragment_key *key, const struct cpu_graphics_pipeline *pipeline,
                              const struct vk_graphics_state *state, const struct vk_attachment_formats *formats)
{
    const struct vk_multisample_state *multisample = &state->multisample;
    const struct ir_shader *shader = pipeline->fragment_shader;
    key->samples = MAX(multisample->samples, 1);
    add_depth_and_stencil(key, &state->depth_stencil, formats);
    if (!shader)
        return;

    bool shades_samples = multisample->sample_shading && multisample->min_sample_shading * key->samples > 1;
    key->sample_shading = key->samples > 1 && (shades_samples || shader->info.uses_sample_shading);
    key->alpha_to_coverage = multisample->alpha_to_coverage;
    key->smooth_lines = state->raster.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT;
    key->alpha_to_one = multisample->alpha_to_one;
    for (unsigned i = 0; i < formats->color_count; i++) {
        if (formats->colors[i] && shader->info.outputs_written & BIT64(IR_RESULT_COLOR + i))
            add_color(key, i, &state->blend, formats->colors[i]);
    }
}

void raster_fragment_key_init(struct raster_key *key, const struct cpu_graphics_pipeline *pipeline,
                              const struct vk_graphics_state *state, const struct vk_attachment_formats *formats)
{
    memset(key, 0, sizeof *key);
    key->stage = IR_STAGE_FRAGMENT;
    fill_fragment_key(&key->fragment, pipeline, state, formats);
}

enum raster_test_order raster_order_tests(const struct cpu_graphics_pipeline *pipeline,
                                          const struct raster_fragment_key *key)
{
    const struct ir_shader *shader = pipeline->fragment_shader;
    if (!shader || shader->info.fragment.early_tests)
        return RASTER_TESTS_EARLY;
    const struct ir_shader_info *info = &shader->info;
    if (info->writes_memory || info->outputs_written & (BIT64(IR_RESULT_DEPTH) | BIT64(IR_RESULT_STENCIL)))
        return RASTER_TESTS_LATE;
    if (!info->uses_demote && !key->alpha_to_coverage && !(info->outputs_written & BIT64(IR_RESULT_SAMPLE_MASK)))
        return RASTER_TESTS_EARLY;
    return key->stencil_test ? RASTER_TESTS_LATE : RASTER_TESTS_TWICE;
}
