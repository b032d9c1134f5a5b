/* The depth and colour blocks: their registers, the tests, and writes to the attachments. */
#include <immintrin.h>
#include <math.h>

#include "sim/amd/graphics.h"

enum { CHANNELS = 4, ALL_CHANNELS = 0xf, RESOURCE_3D = 2, LOGIC_BITS = 4, SAMPLE_GRID = 16 };
enum { EXPORTED_DEPTH, EXPORTED_STENCIL, EXPORTED_MASK };

static void set_layout(struct sim_amd_attachment *attachment, struct amd_surface surface, uint32_t base,
                       uint32_t base_hi)
{
    surface.element_size = attachment->format->block_size;
    if (!amd_compute_layout(&surface, &attachment->layout) || attachment->level >= surface.levels)
        sim_fail("an attachment has swizzle mode %u, which is not modelled, or lacks its level", surface.mode);
    attachment->base = (base | (uint64_t)base_hi << 32) * AMD_ADDRESS_GRANULE;
    attachment->samples = surface.samples;
    attachment->width = DIV_ROUND_UP(surface.width, BIT(attachment->level));
    attachment->height = DIV_ROUND_UP(surface.height, BIT(attachment->level));
}

static struct format_info swap_channels(const struct format_info *format, enum amd_component_swap swap)
{
    struct format_info swapped = *format;
    memset(swapped.channels, 0, sizeof swapped.channels);
    for (unsigned i = 0; i < format->channel_count; i++) {
        unsigned component = amd_swapped_component(swap, format->channel_count, i);
        swapped.channels[component] = format->channels[i];
        if (format_is_srgb(format))
            swapped.channels[component].type = component == 3 ? FORMAT_UNORM : FORMAT_SRGB;
    }
    return swapped;
}

static VkBlendFactor translate_factor(unsigned factor)
{
    static const VkBlendFactor factors[] = {VK_BLEND_FACTOR_ZERO,
                                            VK_BLEND_FACTOR_ONE,
                                            VK_BLEND_FACTOR_SRC_COLOR,
                                            VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR,
                                            VK_BLEND_FACTOR_SRC_ALPHA,
                                            VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                            VK_BLEND_FACTOR_DST_ALPHA,
                                            VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA,
                                            VK_BLEND_FACTOR_DST_COLOR,
                                            VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR,
                                            VK_BLEND_FACTOR_SRC_ALPHA_SATURATE,
                                            [13] = VK_BLEND_FACTOR_CONSTANT_COLOR,
                                            VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR,
                                            VK_BLEND_FACTOR_SRC1_COLOR,
                                            VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR,
                                            VK_BLEND_FACTOR_SRC1_ALPHA,
                                            VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA,
                                            VK_BLEND_FACTOR_CONSTANT_ALPHA,
                                            VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA};
    if (factor >= ARRAY_SIZE(factors) || (factor && !factors[factor]))
        sim_fail("blend factor %u is not modelled", factor);
    return factors[factor];
}

static VkBlendOp translate_function(unsigned function)
{
    static const VkBlendOp functions[] = {VK_BLEND_OP_ADD, VK_BLEND_OP_SUBTRACT, VK_BLEND_OP_MIN, VK_BLEND_OP_MAX,
                                          VK_BLEND_OP_REVERSE_SUBTRACT};
    if (function >= ARRAY_SIZE(functions))
        sim_fail("unknown blend function %u", function);
    return functions[function];
}

static VkPipelineColorBlendAttachmentState read_blend(uint32_t control)
{
    if (!AMD_GET(control, CB_BLEND_CONTROL, ENABLE))
        return (VkPipelineColorBlendAttachmentState){0};
    /* The fields for alpha are those for colour, 16 bits up. */
    uint32_t alpha = AMD_GET(control, CB_BLEND_CONTROL, SEPARATE_ALPHA_BLEND)
                         ? control >> AMD_FIELD_LOW(CB_BLEND_CONTROL, ALPHA_SRCBLEND)
                         : control;
    return (VkPipelineColorBlendAttachmentState){
        .blendEnable = true,
        .srcColorBlendFactor = translate_factor(AMD_GET(control, CB_BLEND_CONTROL, COLOR_SRCBLEND)),
        .dstColorBlendFactor = translate_factor(AMD_GET(control, CB_BLEND_CONTROL, COLOR_DESTBLEND)),
        .colorBlendOp = translate_function(AMD_GET(control, CB_BLEND_CONTROL, COLOR_COMB_FCN)),
        .srcAlphaBlendFactor = translate_factor(AMD_GET(alpha, CB_BLEND_CONTROL, COLOR_SRCBLEND)),
        .dstAlphaBlendFactor = translate_factor(AMD_GET(alpha, CB_BLEND_CONTROL, COLOR_DESTBLEND)),
        .alphaBlendOp = translate_function(AMD_GET(alpha, CB_BLEND_CONTROL, COLOR_COMB_FCN)),
    };
}

static void read_color_target(const struct sim_amd_queue *queue, unsigned index, struct sim_amd_color_target *target)
{
    const uint32_t info = SIM_REG_AT(queue, CB_COLOR_INFO, index), view = SIM_REG_AT(queue, CB_COLOR_VIEW, index);
    const uint32_t size = SIM_REG_AT(queue, CB_COLOR_ATTRIB2, index), kind = SIM_REG_AT(queue, CB_COLOR_ATTRIB3, index);
    target->format = swap_channels(sim_amd_format(amd_format_number(AMD_GET(info, CB_COLOR_INFO, FORMAT),
                                                                    AMD_GET(info, CB_COLOR_INFO, NUMBER_TYPE))),
                                   AMD_GET(info, CB_COLOR_INFO, COMP_SWAP));
    target->attachment = (struct sim_amd_attachment){.format = &target->format,
                                                     .level = AMD_GET(view, CB_COLOR_VIEW, MIP_LEVEL),
                                                     .first_layer = AMD_GET(view, CB_COLOR_VIEW, SLICE_START),
                                                     .last_layer = AMD_GET(view, CB_COLOR_VIEW, SLICE_MAX)};
    const struct amd_surface surface = {.mode = AMD_GET(kind, CB_COLOR_ATTRIB3, COLOR_SW_MODE),
                                        .is_3d = AMD_GET(kind, CB_COLOR_ATTRIB3, RESOURCE_TYPE) == RESOURCE_3D,
                                        .width = AMD_GET(size, CB_COLOR_ATTRIB2, MIP0_WIDTH) + 1,
                                        .height = AMD_GET(size, CB_COLOR_ATTRIB2, MIP0_HEIGHT) + 1,
                                        .levels = AMD_GET(size, CB_COLOR_ATTRIB2, MAX_MIP) + 1,
                                        .samples = BIT(SIM_FIELD_AT(queue, CB_COLOR_ATTRIB, index, NUM_FRAGMENTS))};
    set_layout(&target->attachment, surface, SIM_REG_AT(queue, CB_COLOR_BASE, index),
               SIM_REG_AT(queue, CB_COLOR_BASE_EXT, index));
    target->blend = read_blend(SIM_REG_AT(queue, CB_BLEND_CONTROL, index));
}

static void read_colors(const struct sim_amd_queue *queue, struct sim_amd_output *output)
{
    const enum amd_color_mode mode = SIM_FIELD(queue, CB_COLOR_CONTROL, MODE);
    output->written_colors = 0;
    output->resolves = mode == AMD_CB_RESOLVE;
    if (mode == AMD_CB_DISABLE)
        return;
    /* The upper half of ROP3 is for a pattern, which Vulkan does not have. */
    const unsigned rop3 = SIM_FIELD(queue, CB_COLOR_CONTROL, ROP3);
    if ((mode != AMD_CB_NORMAL && !output->resolves) || rop3 >> LOGIC_BITS != (rop3 & bit_mask(LOGIC_BITS)))
        sim_fail("this colour mode or logic operation is not modelled");
    for (unsigned i = 0; i < CHANNELS; i++)
        output->blend_constants[i] = sim_amd_float_register(queue, AMD_REG_CB_BLEND_RED + i);
    const uint32_t masks = SIM_REG(queue, CB_TARGET_MASK) & SIM_REG(queue, CB_SHADER_MASK);
    for (unsigned i = 0; i < SIM_AMD_TARGETS; i++) {
        struct sim_amd_color_target *target = &output->colors[i];
        const unsigned mask = output->resolves ? (i < 2) * ALL_CHANNELS : masks >> i * CHANNELS & ALL_CHANNELS;
        target->export_target = i;
        target->export_format = SIM_REG(queue, SPI_SHADER_COL_FORMAT) >> i * CHANNELS & ALL_CHANNELS;
        if (!mask || (!target->export_format && !output->resolves) || !SIM_FIELD_AT(queue, CB_COLOR_INFO, i, FORMAT))
            continue;
        read_color_target(queue, i, target);
        target->blend.colorWriteMask = mask;
        const enum amd_number_type type = SIM_FIELD_AT(queue, CB_COLOR_INFO, i, NUMBER_TYPE);
        const bool takes_logic = type < AMD_NUMBER_SRGB && !SIM_FIELD_AT(queue, CB_BLEND_CONTROL, i, DISABLE_ROP3);
        target->rop3 = takes_logic ? rop3 : AMD_ROP3_COPY;
        output->written_colors |= BIT(i);
    }
}

static VkStencilOp translate_stencil(unsigned operation)
{
    enum { ONES = 2, REPLACE_WITH_OPERAND = 4 };
    static const VkStencilOp operations[] = {VK_STENCIL_OP_KEEP,
                                             VK_STENCIL_OP_ZERO,
                                             [3] = VK_STENCIL_OP_REPLACE,
                                             [5] = VK_STENCIL_OP_INCREMENT_AND_CLAMP,
                                             VK_STENCIL_OP_DECREMENT_AND_CLAMP,
                                             VK_STENCIL_OP_INVERT,
                                             VK_STENCIL_OP_INCREMENT_AND_WRAP,
                                             VK_STENCIL_OP_DECREMENT_AND_WRAP};
    if (operation >= ARRAY_SIZE(operations) || operation == ONES || operation == REPLACE_WITH_OPERAND)
        sim_fail("stencil operation %u is not modelled", operation);
    return operations[operation];
}

static VkStencilOpState read_stencil_face(const struct sim_amd_queue *queue, uint32_t control, bool back)
{
    const uint32_t operations =
        SIM_REG(queue, DB_STENCIL_CONTROL) >> (back ? AMD_FIELD_LOW(DB_STENCIL_CONTROL, STENCILFAIL_BF) : 0);
    const uint32_t values = SIM_REG_AT(queue, DB_STENCILREFMASK, back);
    return (VkStencilOpState){
        .failOp = translate_stencil(AMD_GET(operations, DB_STENCIL_CONTROL, STENCILFAIL)),
        .passOp = translate_stencil(AMD_GET(operations, DB_STENCIL_CONTROL, STENCILZPASS)),
        .depthFailOp = translate_stencil(AMD_GET(operations, DB_STENCIL_CONTROL, STENCILZFAIL)),
        .compareOp =
            back ? AMD_GET(control, DB_DEPTH_CONTROL, STENCILFUNC_BF) : AMD_GET(control, DB_DEPTH_CONTROL, STENCILFUNC),
        .compareMask = AMD_GET(values, DB_STENCILREFMASK, STENCILMASK),
        .writeMask = AMD_GET(values, DB_STENCILREFMASK, STENCILWRITEMASK),
        .reference = AMD_GET(values, DB_STENCILREFMASK, STENCILTESTVAL),
    };
}

/* Depth and stencil lie apart, and share all but their address, format and swizzle mode. */
static void read_aspect(const struct sim_amd_queue *queue, struct sim_amd_attachment *attachment, VkFormat format,
                        bool is_stencil)
{
    const uint32_t view = SIM_REG(queue, DB_DEPTH_VIEW);
    const unsigned high = AMD_FIELD_WIDTH(DB_DEPTH_VIEW, SLICE_START);
    *attachment = (struct sim_amd_attachment){
        .format = format_describe(format),
        .level = AMD_GET(view, DB_DEPTH_VIEW, MIPID),
        .first_layer = AMD_GET(view, DB_DEPTH_VIEW, SLICE_START) | AMD_GET(view, DB_DEPTH_VIEW, SLICE_START_HI) << high,
        .last_layer = AMD_GET(view, DB_DEPTH_VIEW, SLICE_MAX) | AMD_GET(view, DB_DEPTH_VIEW, SLICE_MAX_HI) << high};
    const struct amd_surface surface = {.mode = is_stencil ? SIM_FIELD(queue, DB_STENCIL_INFO, SW_MODE)
                                                           : SIM_FIELD(queue, DB_Z_INFO, SW_MODE),
                                        .width = SIM_FIELD(queue, DB_DEPTH_SIZE_XY, X_MAX) + 1,
                                        .height = SIM_FIELD(queue, DB_DEPTH_SIZE_XY, Y_MAX) + 1,
                                        .levels = SIM_FIELD(queue, DB_Z_INFO, MAXMIP) + 1,
                                        .samples = BIT(SIM_FIELD(queue, DB_Z_INFO, NUM_SAMPLES))};
    const uint32_t base = sim_amd_read_register(queue, AMD_REG_DB_Z_READ_BASE + is_stencil);
    if (base != sim_amd_read_register(queue, AMD_REG_DB_Z_WRITE_BASE + is_stencil))
        sim_fail("reading one depth buffer and writing another is not modelled");
    set_layout(attachment, surface, base, sim_amd_read_register(queue, AMD_REG_DB_Z_READ_BASE_HI + is_stencil));
}

void sim_amd_prepare_output(struct sim_amd_graphics *graphics)
{
    const struct sim_amd_queue *queue = graphics->queue;
    struct sim_amd_output *output = &graphics->output;
    const uint32_t control = output->depth_control = SIM_REG(queue, DB_DEPTH_CONTROL);
    const enum amd_depth_format depth_format = SIM_FIELD(queue, DB_Z_INFO, FORMAT);
    read_colors(queue, output);
    output->shader_control = SIM_REG(queue, DB_SHADER_CONTROL);
    if (AMD_GET(output->shader_control, DB_SHADER_CONTROL, DEPTH_BEFORE_SHADER))
        output->shader_control &= ~(AMD_SET(DB_SHADER_CONTROL, Z_EXPORT_ENABLE, 1) |
                                    AMD_SET(DB_SHADER_CONTROL, STENCIL_TEST_VAL_EXPORT_ENABLE, 1));
    output->counts_samples = SIM_FIELD(queue, DB_COUNT_CONTROL, ZPASS_ENABLE);
    output->alpha_to_coverage = SIM_FIELD(queue, DB_ALPHA_TO_MASK, ALPHA_TO_MASK_ENABLE) &&
                                !AMD_GET(output->shader_control, DB_SHADER_CONTROL, ALPHA_TO_MASK_DISABLE);
    output->depth.format = output->stencil.format = NULL;
    if (depth_format == AMD_Z_24)
        sim_fail("this chip has no 24-bit depth");
    if (depth_format &&
        (AMD_GET(control, DB_DEPTH_CONTROL, Z_ENABLE) || AMD_GET(control, DB_DEPTH_CONTROL, DEPTH_BOUNDS_ENABLE)))
        read_aspect(queue, &output->depth, depth_format == AMD_Z_16 ? VK_FORMAT_R16_UNORM : VK_FORMAT_R32_SFLOAT,
                    false);
    if (AMD_GET(control, DB_DEPTH_CONTROL, STENCIL_ENABLE) && SIM_FIELD(queue, DB_STENCIL_INFO, FORMAT))
        read_aspect(queue, &output->stencil, VK_FORMAT_R8_UINT, true);
    for (unsigned i = 0; i < 2; i++) {
        output->depth_bounds[i] = sim_amd_float_register(queue, AMD_REG_DB_DEPTH_BOUNDS_MIN + i);
        output->stencil_faces[i] =
            read_stencil_face(queue, control, i && AMD_GET(control, DB_DEPTH_CONTROL, BACKFACE_ENABLE));
    }
}

VkClearColorValue sim_amd_exported_color(enum amd_export_format format, const uint32_t dwords[4])
{
    static const VkFormat packed[] = {VK_FORMAT_R16G16B16A16_UNORM, VK_FORMAT_R16G16B16A16_SNORM,
                                      VK_FORMAT_R16G16B16A16_UINT, VK_FORMAT_R16G16B16A16_SINT};
    if (format == AMD_EXPORT_FP16) {
        VkClearColorValue color;
        _mm_storeu_ps(color.float32, _mm_cvtph_ps(_mm_setr_epi32(dwords[0], dwords[1], 0, 0)));
        return color;
    }
    if (format > AMD_EXPORT_FP16 && format <= AMD_EXPORT_SINT16)
        return format_unpack(format_describe(packed[format - AMD_EXPORT_FP16 - 1]), dwords);
    if (format == AMD_EXPORT_32_AR)
        return (VkClearColorValue){.uint32 = {dwords[0], 0, 0, dwords[1]}};
    return (VkClearColorValue){.uint32 = {dwords[0], dwords[1], dwords[2], dwords[3]}};
}

static uint64_t locate(const struct sim_amd_attachment *attachment, const struct sim_amd_fragment *fragment,
                       unsigned sample)
{
    if (fragment->x >= attachment->width || fragment->y >= attachment->height)
        sim_fail("pixel %u, %u is outside its attachment", fragment->x, fragment->y);
    const uint32_t layer = MIN(attachment->first_layer + fragment->primitive->layer, attachment->last_layer);
    return amd_element_address(&attachment->layout, attachment->base, attachment->level,
                               (const uint32_t[]){fragment->x, fragment->y, layer, sample % attachment->samples});
}

static float sample_depth(const struct sim_amd_graphics *graphics, const struct sim_amd_fragment *fragment,
                          unsigned sample)
{
    const struct sim_raster_state *raster = &graphics->raster;
    float depth =
        sim_plane_at(&fragment->primitive->triangle.z, fragment->x + (double)raster->sample_x[sample] / SAMPLE_GRID,
                     fragment->y + (double)raster->sample_y[sample] / SAMPLE_GRID);
    if (AMD_GET(graphics->output.shader_control, DB_SHADER_CONTROL, Z_EXPORT_ENABLE))
        depth = bits_to_float(fragment->exports[AMD_EXPORT_MRTZ][EXPORTED_DEPTH]);
    return fminf(fmaxf(depth, fragment->primitive->depth_range[0]), fragment->primitive->depth_range[1]);
}

/* Without a depth export, stencil and mask are 16-bit values in the first two dwords. */
static uint32_t exported_value(const struct sim_amd_graphics *graphics, const struct sim_amd_fragment *fragment,
                               unsigned which)
{
    const uint32_t *dwords = fragment->exports[AMD_EXPORT_MRTZ];
    if (SIM_REG(graphics->queue, SPI_SHADER_Z_FORMAT) != AMD_EXPORT_UINT16)
        return dwords[which];
    return which == EXPORTED_STENCIL ? dwords[0] >> 16 : dwords[1] & UINT16_MAX;
}

static bool test_sample(const struct sim_amd_graphics *graphics, struct sim_amd_port *port,
                        const struct sim_amd_fragment *fragment, unsigned sample)
{
    const struct sim_amd_output *output = &graphics->output;
    const uint32_t control = output->depth_control;
    const struct format_info *format = output->depth.format;
    bool depth_passed = true, stencil_passed = true;
    uint64_t depth_address = 0;
    uint32_t depth = 0;
    if (format) {
        depth_address = locate(&output->depth, fragment, sample);
        float stored =
            format_unpack(format, sim_amd_load(port, depth_address, format->block_size, SIM_AMD_UNCHECKED)).float32[0];
        if (AMD_GET(control, DB_DEPTH_CONTROL, DEPTH_BOUNDS_ENABLE) &&
            (stored < output->depth_bounds[0] || stored > output->depth_bounds[1]))
            return false;
        format_pack(format, &(VkClearColorValue){.float32 = {sample_depth(graphics, fragment, sample)}}, &depth);
        if (AMD_GET(control, DB_DEPTH_CONTROL, Z_ENABLE))
            depth_passed = sim_compare(AMD_GET(control, DB_DEPTH_CONTROL, ZFUNC),
                                       format_unpack(format, &depth).float32[0], stored);
    }
    if (output->stencil.format) {
        VkStencilOpState face =
            output->stencil_faces[fragment->primitive->is_polygon && !fragment->primitive->triangle.front_facing];
        if (AMD_GET(output->shader_control, DB_SHADER_CONTROL, STENCIL_TEST_VAL_EXPORT_ENABLE))
            face.reference = exported_value(graphics, fragment, EXPORTED_STENCIL) & UINT8_MAX;
        uint8_t *stencil = sim_amd_store(port, locate(&output->stencil, fragment, sample), 1, SIM_AMD_DEPTH);
        stencil_passed = sim_stencil_test(&face, *stencil);
        *stencil = sim_stencil_update(&face, *stencil, stencil_passed, depth_passed);
    }
    if (format && depth_passed && stencil_passed && AMD_GET(control, DB_DEPTH_CONTROL, Z_ENABLE) &&
        AMD_GET(control, DB_DEPTH_CONTROL, Z_WRITE_ENABLE))
        memcpy(sim_amd_store(port, depth_address, format->block_size, SIM_AMD_DEPTH), &depth, format->block_size);
    return depth_passed && stencil_passed;
}

void sim_amd_mask_fragment(const struct sim_amd_graphics *graphics, struct sim_amd_fragment *fragment)
{
    const struct sim_amd_output *output = &graphics->output;
    if (AMD_GET(output->shader_control, DB_SHADER_CONTROL, MASK_EXPORT_ENABLE))
        fragment->coverage &= exported_value(graphics, fragment, EXPORTED_MASK);
    if (output->alpha_to_coverage) {
        float alpha =
            sim_amd_exported_color(SIM_REG(graphics->queue, SPI_SHADER_COL_FORMAT) & ALL_CHANNELS, fragment->exports[0])
                .float32[3];
        fragment->coverage &= bit_mask(lrintf(fminf(fmaxf(alpha, 0), 1) * graphics->raster.samples));
    }
}

void sim_amd_test_fragment(const struct sim_amd_graphics *graphics, struct sim_amd_port *port,
                           struct sim_amd_fragment *fragment)
{
    const struct sim_amd_output *output = &graphics->output;
    for_each_bit (sample, output->depth.format || output->stencil.format ? fragment->coverage : 0)
        if (!test_sample(graphics, port, fragment, sample))
            fragment->coverage &= ~BIT(sample);
    if (output->counts_samples)
        graphics->queue->samples_passed += bit_count(fragment->coverage);
}

/* The second target gets the mean of the first's samples. */
static void resolve(const struct sim_amd_graphics *graphics, struct sim_amd_port *port,
                    const struct sim_amd_fragment *fragment)
{
    const struct sim_amd_attachment *from = &graphics->output.colors[0].attachment,
                                    *to = &graphics->output.colors[1].attachment;
    if (graphics->output.written_colors != 3 || format_is_integer(from->format))
        sim_fail("a resolve needs two targets that are not integers");
    VkClearColorValue mean = {0};
    for (unsigned sample = 0; sample < from->samples; sample++) {
        const void *texel =
            sim_amd_load(port, locate(from, fragment, sample), from->format->block_size, SIM_AMD_UNCHECKED);
        for (unsigned i = 0; i < CHANNELS; i++)
            mean.float32[i] += format_unpack(from->format, texel).float32[i] / from->samples;
    }
    format_pack(to->format, &mean, sim_amd_store(port, locate(to, fragment, 0), to->format->block_size, SIM_AMD_COLOR));
}

void sim_amd_write_fragment(const struct sim_amd_graphics *graphics, struct sim_amd_port *port,
                            const struct sim_amd_fragment *fragment)
{
    const struct sim_amd_output *output = &graphics->output;
    if (output->resolves) {
        resolve(graphics, port, fragment);
        return;
    }
    for_each_bit (index, output->written_colors) {
        const struct sim_amd_color_target *target = &output->colors[index];
        const VkClearColorValue color =
            sim_amd_exported_color(target->export_format, fragment->exports[target->export_target]);
        /* The second colour of dual-source blending is the export after the first. */
        const VkClearColorValue second =
            target->blend.blendEnable
                ? sim_amd_exported_color(target->export_format, fragment->exports[target->export_target + 1])
                : color;
        /* A fragment of one sample covers all of a pixel that has more. */
        for_each_bit (sample, (graphics->raster.samples == 1 ? -fragment->coverage : fragment->coverage) &
                                  bit_mask(target->attachment.samples)) {
            void *texel = sim_amd_store(port, locate(&target->attachment, fragment, sample), target->format.block_size,
                                        SIM_AMD_COLOR);
            const VkClearColorValue result =
                target->rop3 == AMD_ROP3_COPY
                    ? color
                    : sim_logic_operation(target->rop3 & bit_mask(LOGIC_BITS), &target->format, color, texel);
            sim_write_colors(&target->blend, output->blend_constants, &target->format, result, second.float32, texel);
        }
    }
}
