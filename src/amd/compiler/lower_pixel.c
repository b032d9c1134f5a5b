/* Lowers a fragment shader's inputs, outputs, derivatives and discards.
 *
 * If it takes derivatives, whole quads run from start to end. A variable says which lanes are real and alive: stores
 * depend on it, a discard clears it, and it decides who exports.
 */
#include "amd/compiler/lower.h"
#include "amd/hw/samples.h"
#include "util/format.h"

enum { RESULTS = IR_RESULT_COLOR + VK_MAX_COLOR_ATTACHMENTS, SAMPLES_IN_WORD = 4 };

struct pixel_stage {
    const struct amd_compile_options *options;
    struct amd_pixel_interface *info;
    const struct amd_user_data *plan;
    ir_ref alive; /* a deref */
    ir_ref outputs[RESULTS][IR_SLOT_WORDS];
};

static ir_ref input(struct ir_builder *b, enum amd_pixel_input which, unsigned component)
{
    return amd_lane_argument(b, amd_pixel_argument(which, component));
}

static ir_ref derivative(struct ir_builder *b, struct pixel_stage *stage, enum ir_op op, ir_ref x)
{
    unsigned to = op == IR_OP_DDX_COARSE ? IR_QUAD(1, 1, 1, 1) : IR_QUAD(2, 2, 2, 2), from = IR_QUAD(0, 0, 0, 0);
    if (op == IR_OP_DDX_FINE || op == IR_OP_DDY_FINE) {
        to = op == IR_OP_DDX_FINE ? IR_QUAD(1, 1, 3, 3) : IR_QUAD(2, 3, 2, 3);
        from = op == IR_OP_DDX_FINE ? IR_QUAD(0, 0, 2, 2) : IR_QUAD(0, 1, 0, 1);
    }
    stage->info->whole_quads = true;
    ir_ref end = ir_quad_swizzle(b, x, to);
    return ir_fsub(b, end, ir_quad_swizzle(b, x, from));
}

/* From the pixel's centre. */
static ir_ref sample_offset(struct ir_builder *b, const struct pixel_stage *stage, ir_ref sample, unsigned axis)
{
    ir_ref samples = amd_state_bits(b, stage->options, stage->plan, AMD_STATE_SAMPLES), word = ir_imm32(b, 0);
    for (unsigned count = 2; count <= 2 * SAMPLES_IN_WORD; count *= 2)
        word = ir_bcsel(b, ir_ieq_imm(b, samples, count), ir_imm32(b, amd_sample_places(count)), word);
    word = ir_bcsel(b, ir_ult(b, ir_umin(b, sample, ir_iadd_imm(b, samples, -1)), ir_imm32(b, SAMPLES_IN_WORD)), word,
                    ir_imm32(b, amd_sample_places(2 * SAMPLES_IN_WORD) >> 32));
    ir_ref nibble = ir_ushr(b, word, ir_iadd_imm(b, ir_imul_imm(b, sample, 8), 4 * axis));
    return ir_fmul_imm(b, ir_i2f(b, 32, ir_ishr_imm(b, ir_ishl_imm(b, nibble, 28), 28)), 1.0 / 16);
}

static ir_ref interpolate(struct ir_builder *b, struct pixel_stage *stage, const struct ir_instr *instr,
                          unsigned attribute)
{
    const enum ir_sampling sampling = instr->io.sampling;
    const bool moves = sampling == IR_SAMPLING_AT_OFFSET || sampling == IR_SAMPLING_AT_SAMPLE;
    enum amd_pixel_input which =
        sampling == IR_SAMPLING_CENTROID ? AMD_PS_PERSPECTIVE_CENTROID : AMD_PS_PERSPECTIVE_CENTER;
    if (!moves && stage->info->per_sample)
        which = AMD_PS_PERSPECTIVE_SAMPLE;
    if (instr->io.interpolation == IR_INTERPOLATION_NOPERSPECTIVE)
        which += AMD_PS_LINEAR_SAMPLE;
    ir_ref weights[2];
    for (unsigned i = 0; i < 2; i++) {
        weights[i] = input(b, which, i);
        for (unsigned axis = 0; moves && axis < 2; axis++) {
            ir_ref offset = sampling == IR_SAMPLING_AT_OFFSET ? ir_extract(b, instr->src[0], axis)
                                                              : sample_offset(b, stage, instr->src[0], axis);
            weights[i] = ir_ffma(b, derivative(b, stage, axis ? IR_OP_DDY_FINE : IR_OP_DDX_FINE, input(b, which, i)),
                                 offset, weights[i]);
        }
    }
    return ir_amd_interpolate(b, weights[0], weights[1], attribute, instr->io.component);
}

static ir_ref lower_input(struct ir_builder *b, struct pixel_stage *stage, const struct ir_instr *instr)
{
    const struct amd_pixel_interface *info = stage->info;
    const uint64_t earlier = bit_mask(instr->io.slot);
    const unsigned attribute =
        info->per_primitive & BIT64(instr->io.slot)
            ? bit_count(info->inputs) + info->has_point_coordinates + bit_count(info->per_primitive & earlier)
            : bit_count(info->inputs & earlier);
    if (instr->op == IR_OP_LOAD_INTERPOLATED_INPUT)
        return interpolate(b, stage, instr, attribute);
    stage->info->flat_inputs |= BIT(attribute);
    return ir_amd_load_flat(b, attribute, instr->io.component);
}

/* The attribute after all others. */
static ir_ref point_coordinates(struct ir_builder *b, struct pixel_stage *stage)
{
    struct ir_instr load = {.io.sampling = IR_SAMPLING_CENTER};
    ir_ref coordinates[2];
    for (; load.io.component < 2; load.io.component++)
        coordinates[load.io.component] = interpolate(b, stage, &load, bit_count(stage->info->inputs));
    return ir_vec(b, 2, coordinates);
}

static ir_ref is_alive(struct ir_builder *b, const struct pixel_stage *stage)
{
    return ir_load_deref(b, 1, 1, stage->alive);
}

static ir_ref lower_system_value(struct ir_builder *b, struct pixel_stage *stage, enum ir_system_value value)
{
    ir_ref sample = AMD_IR_FIELD(b, input(b, AMD_PS_ANCILLARY, 0), ANCILLARY, SAMPLE);
    ir_ref layer = AMD_IR_FIELD(b, input(b, AMD_PS_ANCILLARY, 0), ANCILLARY, LAYER);
    ir_ref x = input(b, AMD_PS_X, 0), y = input(b, AMD_PS_Y, 0), coverage = input(b, AMD_PS_COVERAGE, 0);
    switch (value) {
    case IR_SYSTEM_VALUE_FRAG_COORD:
        return ir_vec(b, 4, (ir_ref[]){x, y, input(b, AMD_PS_Z, 0), ir_frcp(b, input(b, AMD_PS_W, 0))});
    case IR_SYSTEM_VALUE_POINT_COORD: return point_coordinates(b, stage);
    case IR_SYSTEM_VALUE_FRONT_FACE: return ir_ine_imm(b, input(b, AMD_PS_FRONT_FACE, 0), 0);
    case IR_SYSTEM_VALUE_SAMPLE_ID: return sample;
    case IR_SYSTEM_VALUE_SAMPLE_POSITION: return ir_vec(b, 2, (ir_ref[]){ir_ffract(b, x), ir_ffract(b, y)});
    case IR_SYSTEM_VALUE_SAMPLE_MASK_IN:
        return stage->info->per_sample ? ir_iand(b, coverage, ir_ishl(b, ir_imm32(b, 1), sample)) : coverage;
    case IR_SYSTEM_VALUE_HELPER_INVOCATION: return ir_inot(b, is_alive(b, stage));
    case IR_SYSTEM_VALUE_LAYER: return layer;
    case IR_SYSTEM_VALUE_VIEW_INDEX: return stage->options->formats->view_mask ? layer : ir_imm32(b, 0);
    default: return IR_KEEP;
    }
}

static ir_ref guard_write(struct ir_builder *b, const struct pixel_stage *stage, const struct ir_instr *instr)
{
    ir_push_if(b, is_alive(b, stage));
    ir_ref result = ir_emit(b, instr);
    const unsigned count = instr->components != 0;
    ir_push_else(b, count, &result);
    result = count ? ir_undef(b, 1, instr->bit_size) : IR_REMOVE;
    ir_pop_if(b, count, &result);
    return result;
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    struct pixel_stage *stage = data;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT:
    case IR_OP_LOAD_INTERPOLATED_INPUT: return lower_input(b, stage, instr);
    case IR_OP_LOAD_SYSTEM_VALUE: return lower_system_value(b, stage, instr->attr[0]);
    case IR_OP_STORE_OUTPUT:
        stage->outputs[instr->io.slot][instr->io.component] = instr->src[IR_IO_VALUE];
        return IR_REMOVE;
    case IR_OP_IS_HELPER: return ir_inot(b, is_alive(b, stage));
    case IR_OP_DEMOTE:
        stage->info->discards = true;
        ir_store_deref(b, stage->alive, ir_iand(b, is_alive(b, stage), ir_inot(b, instr->src[0])), 1);
        return IR_REMOVE;
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE:
    case IR_OP_DDX_COARSE:
    case IR_OP_DDY_COARSE: return derivative(b, stage, instr->op, instr->src[0]);
    case IR_OP_TEX:
        stage->info->whole_quads |= instr->image.mode == IR_TEX_MODE_IMPLICIT ||
                                    instr->image.mode == IR_TEX_MODE_BIAS || instr->image.mode == IR_TEX_MODE_QUERY_LOD;
        return IR_KEEP;
    case IR_OP_QUAD_SWIZZLE: stage->info->whole_quads = true; return IR_KEEP;
    case IR_OP_STORE_SSBO:
    case IR_OP_STORE_GLOBAL:
    case IR_OP_IMAGE_STORE:
    case IR_OP_SSBO_ATOMIC:
    case IR_OP_GLOBAL_ATOMIC:
    case IR_OP_IMAGE_ATOMIC: return guard_write(b, stage, instr);
    default: return IR_KEEP;
    }
}

/* A half float has too few bits to blend into normalised channels of more than eight. */
static enum amd_export_format export_format_of(VkFormat attachment)
{
    const struct format_info *format = format_describe(attachment);
    if (!format)
        return AMD_EXPORT_ZERO;
    const struct format_channel *channel = &format->channels[0];
    if (channel->bits > 16 || (channel->bits > 8 && (channel->type == FORMAT_UNORM || channel->type == FORMAT_SNORM)))
        return AMD_EXPORT_32_ABGR;
    return channel->type == FORMAT_UINT   ? AMD_EXPORT_UINT16
           : channel->type == FORMAT_SINT ? AMD_EXPORT_SINT16
                                          : AMD_EXPORT_FP16;
}

struct export
{
    ir_ref values[IR_SLOT_WORDS];
    unsigned target;
    bool compressed;
};

static struct export prepare_color(struct ir_builder *b, const ir_ref color[IR_SLOT_WORDS], unsigned target,
                                   enum amd_export_format format)
{
    struct export export = {
        {color[0], color[1], color[2], color[3]}, AMD_EXPORT_MRT0 + target, format != AMD_EXPORT_32_ABGR};
    for (unsigned i = 0; export.compressed && i < 2; i++) {
        ir_ref low = color[2 * i] ?: ir_imm32(b, 0), high = color[2 * i + 1] ?: ir_imm32(b, 0);
        export.values[i] = format == AMD_EXPORT_FP16
                               ? ir_amd_pack_halves(b, low, high)
                               : ir_ior(b, ir_iand_imm(b, low, UINT16_MAX), ir_ishl_imm(b, high, 16));
        export.values[2 + i] = IR_NONE;
    }
    return export;
}

static bool is_written(const ir_ref color[IR_SLOT_WORDS])
{
    return color[0] || color[1] || color[2] || color[3];
}

/* A second source goes to the second target, in the first's format. If blending is dynamic, both targets need a
 * format that suits either use. */
static void choose_formats(const struct pixel_stage *stage, enum amd_export_format formats[VK_MAX_COLOR_ATTACHMENTS])
{
    const struct amd_compile_options *options = stage->options;
    for (unsigned i = 0; i < options->formats->color_count; i++)
        formats[i] = export_format_of(options->formats->colors[i]);
    const bool may_blend_two =
        options->dynamic_groups & VK_DIRTY_BLEND && formats[0] && is_written(stage->outputs[IR_RESULT_SECOND_COLOR]);
    if (amd_blends_two_sources(options->state->blend.attachments) || (may_blend_two && !formats[1]))
        formats[1] = formats[0];
    else if (may_blend_two && formats[0] != formats[1])
        formats[0] = formats[1] = AMD_EXPORT_32_ABGR;
    if (!formats[0] &&
        (options->state->multisample.alpha_to_coverage || options->dynamic_groups & VK_DIRTY_MULTISAMPLE))
        formats[0] = AMD_EXPORT_32_ABGR;
}

/* The hardware hangs on a gap among the colour formats, or if a shader exports with none. */
static void export_pixel(struct ir_builder *b, struct pixel_stage *stage)
{
    struct amd_pixel_interface *info = stage->info;
    struct export exports[VK_MAX_COLOR_ATTACHMENTS + 1] = {
        {{stage->outputs[IR_RESULT_DEPTH][0], stage->outputs[IR_RESULT_STENCIL][0],
          stage->outputs[IR_RESULT_SAMPLE_MASK][0]},
         AMD_EXPORT_MRTZ}};
    info->writes_depth = exports[0].values[0];
    info->writes_stencil = exports[0].values[1];
    info->writes_sample_mask = exports[0].values[2];
    unsigned count = info->writes_depth || info->writes_stencil || info->writes_sample_mask, targets = !count;

    enum amd_export_format formats[VK_MAX_COLOR_ATTACHMENTS] = {AMD_EXPORT_ZERO};
    choose_formats(stage, formats);
    for (unsigned i = 0; i < VK_MAX_COLOR_ATTACHMENTS; i++) {
        const ir_ref *color = stage->outputs[IR_RESULT_COLOR + i];
        const enum amd_export_format format = formats[i];
        /* Blending waits for a second source. */
        if (i == 1 && !is_written(color) && amd_blends_two_sources(stage->options->state->blend.attachments))
            color = stage->outputs[IR_RESULT_COLOR];
        if (!format || !is_written(color))
            continue;
        exports[count++] = prepare_color(b, color, i, format);
        info->color_formats |= format << 4 * i;
        info->color_mask |= 0xfu << 4 * i;
        targets = i + 1;
    }
    for (unsigned i = 0; i < targets; i++)
        info->color_formats |= info->color_mask >> 4 * i & 1 ? 0 : AMD_EXPORT_32_R << 4 * i;
    if (!count)
        exports[count++] = (struct export){.target = AMD_EXPORT_NULL};

    if (info->discards)
        ir_amd_keep_pixels(b, is_alive(b, stage));
    for (const struct export *export = exports; export < exports + count; export ++)
        ir_amd_export(b, export->values[0], export->values[1], export->values[2], export->values[3], export->target,
                      export->compressed, export + 1 == exports + count);
}

bool amd_lower_pixel(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    const struct vk_multisample_state *multisample = &options->state->multisample;
    struct pixel_stage stage = {options, &binary->pixel, &binary->user_data};
    stage.info->inputs = shader->info.inputs_read & ~options->per_primitive;
    stage.info->per_primitive = options->per_primitive;
    stage.info->has_point_coordinates = bitset_test(shader->info.system_values_read, IR_SYSTEM_VALUE_POINT_COORD);
    stage.info->per_sample =
        shader->info.uses_sample_shading ||
        (multisample->sample_shading && multisample->min_sample_shading * (multisample->samples ?: UINT8_MAX) > 1);

    const struct ir_variable alive = {"alive", ir_vector_type(shader->arena, IR_BASE_TYPE_BOOL, 1, 1), IR_MODE_LOCAL};
    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    stage.alive = ir_deref_var(b, ir_shader_add_variable(shader, &alive));
    ir_store_deref(b, stage.alive, ir_inverse_ballot(b, amd_argument(b, AMD_ARGUMENT_COVERED_LANES)), 1);
    amd_rewrite_body(&rewrite, lower_instruction, &stage);
    export_pixel(b, &stage);
    ir_rewrite_finish(&rewrite);
    if (bit_count(options->parameters) + stage.info->has_point_coordinates > AMD_MAX_PARAMETERS)
        arena_fail(shader->arena, "a fragment shader has at most %d input locations", AMD_MAX_PARAMETERS);
    return true;
}
