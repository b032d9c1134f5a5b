/* The pixel back end: the depth and stencil buffers, and messages that write render targets. */
#include <math.h>

#include "sim/intel/draw.h"
#include "sim/pipe/output.h"

enum { HALF_CHANNELS = 16, ALPHA = 3 };

/* The hardware's list begins with "always", and is otherwise Vulkan's. */
static VkCompareOp compare_operation(unsigned function)
{
    return function ? function - 1 : VK_COMPARE_OP_ALWAYS;
}

static VkStencilOp stencil_operation(unsigned operation)
{
    static const VkStencilOp operations[] = {VK_STENCIL_OP_KEEP,
                                             VK_STENCIL_OP_ZERO,
                                             VK_STENCIL_OP_REPLACE,
                                             VK_STENCIL_OP_INCREMENT_AND_CLAMP,
                                             VK_STENCIL_OP_DECREMENT_AND_CLAMP,
                                             VK_STENCIL_OP_INCREMENT_AND_WRAP,
                                             VK_STENCIL_OP_DECREMENT_AND_WRAP,
                                             VK_STENCIL_OP_INVERT};
    return operations[operation];
}

static VkFormat depth_format(const struct intel_depth_buffer *buffer)
{
    switch (buffer->format) {
    case INTEL_DEPTH_FLOAT: return VK_FORMAT_D32_SFLOAT;
    case INTEL_DEPTH_UNORM24: return VK_FORMAT_X8_D24_UNORM_PACK32;
    case INTEL_DEPTH_UNORM16: return VK_FORMAT_D16_UNORM;
    default: sim_fail("there is no depth format %u", buffer->format);
    }
}

void sim_intel_begin_output(struct sim_intel_draw *draw)
{
    struct sim_intel_output_stage *output = &draw->output;
    struct intel_depth_stencil tests = output->tests = SIM_INTEL_COMMAND(draw->gpu, depth_stencil);
    struct intel_depth_buffer depth = SIM_INTEL_COMMAND(draw->gpu, depth_buffer);
    struct intel_depth_buffer stencil =
        intel_unpack_depth_buffer(sim_intel_command(draw->gpu, INTEL_LAYOUT_stencil_buffer));
    output->bounds = SIM_INTEL_COMMAND(draw->gpu, depth_bounds);
    if (depth.type != INTEL_SURFACE_NULL && !depth.address && (tests.test_depth || output->bounds.enable))
        sim_fail("depth is tested, but its buffer has no address");
    output->depth_writable = depth.writable && tests.write_depth;
    output->stencil_writable = stencil.writable && tests.write_stencil;
    sim_intel_load_depth_buffer(&output->depth, draw->gpu, &depth, depth_format(&depth), draw->raster.samples);
    sim_intel_load_depth_buffer(&output->stencil, draw->gpu, &stencil, VK_FORMAT_S8_UINT, draw->raster.samples);
    output->stencil_faces[0] = output->stencil_faces[1] = (VkStencilOpState){stencil_operation(tests.fail),
                                                                             stencil_operation(tests.pass),
                                                                             stencil_operation(tests.depth_fail),
                                                                             compare_operation(tests.function),
                                                                             tests.test_mask,
                                                                             tests.write_mask,
                                                                             tests.reference};
    if (tests.two_sided)
        output->stencil_faces[1] = (VkStencilOpState){stencil_operation(tests.back_fail),
                                                      stencil_operation(tests.back_pass),
                                                      stencil_operation(tests.back_depth_fail),
                                                      compare_operation(tests.back_function),
                                                      tests.back_test_mask,
                                                      tests.back_write_mask,
                                                      tests.back_reference};
}

static bool test_sample(struct sim_intel_output_stage *output, const VkStencilOpState *face, const int32_t at[3],
                        unsigned sample, float z)
{
    struct sim_intel_surface *depth = &output->depth, *stencil = &output->stencil;
    uint64_t depth_address = 0, stencil_address = 0;
    bool has_depth = sim_intel_locate(depth, at, 0, sample, &depth_address), depth_passed = true;
    uint32_t packed = 0;
    if (has_depth)
        format_pack(depth->format, &(VkClearColorValue){.float32 = {z}}, &packed);
    if (has_depth && (output->tests.test_depth || output->bounds.enable)) {
        float stored =
            format_unpack(depth->format, sim_intel_read(&depth->port, depth_address, depth->format->block_size))
                .float32[0];
        if (output->bounds.enable && (stored < output->bounds.min || stored > output->bounds.max))
            return false;
        depth_passed =
            !output->tests.test_depth || sim_compare(compare_operation(output->tests.depth_function),
                                                     format_unpack(depth->format, &packed).float32[0], stored);
    }
    bool stencil_passed = true;
    if (output->tests.test_stencil && sim_intel_locate(stencil, at, 0, sample, &stencil_address)) {
        uint8_t stored = *(const uint8_t *)sim_intel_read(&stencil->port, stencil_address, 1);
        stencil_passed = sim_stencil_test(face, stored);
        if (output->stencil_writable)
            *(uint8_t *)sim_intel_write(&stencil->port, stencil_address, 1) =
                sim_stencil_update(face, stored, stencil_passed, depth_passed);
    }
    if (has_depth && depth_passed && stencil_passed && output->depth_writable)
        memcpy(sim_intel_write(&depth->port, depth_address, depth->format->block_size), &packed,
               depth->format->block_size);
    return depth_passed && stencil_passed;
}

void sim_intel_test_pixel(struct sim_intel_draw *draw, const struct sim_triangle *triangle, struct sim_quad *quad,
                          unsigned pixel, const float *depth, const uint8_t *stencil)
{
    bool has_buffers = draw->output.depth.type != INTEL_SURFACE_NULL || draw->output.stencil.type != INTEL_SURFACE_NULL;
    VkStencilOpState face = draw->output.stencil_faces[!triangle->front_facing];
    if (stencil)
        face.reference = *stencil;
    const int32_t at[] = {quad->x + pixel % 2, quad->y + pixel / 2, draw->layer};
    for_each_bit (sample, has_buffers ? quad->coverage[pixel] : 0) {
        float z = depth ? *depth
                        : sim_plane_at(&triangle->z, at[0] + draw->raster.sample_x[sample] / 16.0,
                                       at[1] + draw->raster.sample_y[sample] / 16.0);
        z = fminf(fmaxf(z, draw->depth_range.min), draw->depth_range.max);
        if (!test_sample(&draw->output, &face, at, sample, z))
            quad->coverage[pixel] &= ~BIT(sample);
    }
    if (draw->pixel.windower.statistics)
        draw->gpu->state->samples_passed += bit_count(quad->coverage[pixel]);
}

/* Bit 4 turns a factor into one minus it. */
static VkBlendFactor blend_factor(unsigned factor)
{
    static const VkBlendFactor factors[] = {[1] = VK_BLEND_FACTOR_ONE,      VK_BLEND_FACTOR_SRC_COLOR,
                                            VK_BLEND_FACTOR_SRC_ALPHA,      VK_BLEND_FACTOR_DST_ALPHA,
                                            VK_BLEND_FACTOR_DST_COLOR,      VK_BLEND_FACTOR_SRC_ALPHA_SATURATE,
                                            VK_BLEND_FACTOR_CONSTANT_COLOR, VK_BLEND_FACTOR_CONSTANT_ALPHA,
                                            VK_BLEND_FACTOR_SRC1_COLOR,     VK_BLEND_FACTOR_SRC1_ALPHA};
    unsigned plain = factor % 16;
    if (!plain || plain >= ARRAY_SIZE(factors))
        sim_fail("there is no blend factor %u", factor);
    return factor == plain                         ? factors[plain]
           : factors[plain] == VK_BLEND_FACTOR_ONE ? VK_BLEND_FACTOR_ZERO
                                                   : factors[plain] + 1;
}

struct target {
    struct sim_intel_surface *surface; /* NULL if nothing is written */
    struct intel_blend_header header;
    struct intel_blend state;
    VkPipelineColorBlendAttachmentState blend;
    float constants[4];
};

static void load_blend(const struct sim_intel_gpu *gpu, unsigned index, struct target *target)
{
    uint32_t offset = SIM_INTEL_COMMAND(gpu, blend_pointer).offset;
    struct intel_blend blend = target->state =
        SIM_INTEL_DYNAMIC(gpu, blend, offset + 4 * (INTEL_DWORDS_blend_header + index * INTEL_DWORDS_blend));
    VkColorComponentFlags written = (blend.keep_r | blend.keep_g << 1 | blend.keep_b << 2 | blend.keep_a << 3) ^ 15;
    target->blend.colorWriteMask = written;
    if (!blend.enable)
        return;
    if (blend.logic)
        sim_fail("blending and a logic operation are both on");
    bool separate = target->header.separate_alpha;
    struct intel_blend_constants color =
        SIM_INTEL_DYNAMIC(gpu, blend_constants, SIM_INTEL_COMMAND(gpu, blend_constants_pointer).offset);
    memcpy(target->constants, (float[]){color.r, color.g, color.b, color.a}, sizeof target->constants);
    target->blend = (VkPipelineColorBlendAttachmentState){
        .blendEnable = true,
        .srcColorBlendFactor = blend_factor(blend.source),
        .dstColorBlendFactor = blend_factor(blend.destination),
        .colorBlendOp = blend.function,
        .srcAlphaBlendFactor = blend_factor(separate ? blend.source_alpha : blend.source),
        .dstAlphaBlendFactor = blend_factor(separate ? blend.destination_alpha : blend.destination),
        .alphaBlendOp = separate ? blend.alpha_function : blend.function,
        .colorWriteMask = written,
    };
}

static void write_pixel(const struct target *target, const int32_t at[3], uint16_t coverage, VkClearColorValue color,
                        const float *second)
{
    struct sim_intel_surface *surface = target->surface;
    const struct format_info *format = surface->format;
    if (target->header.alpha_to_one && format && !format_is_integer(format))
        color.float32[ALPHA] = 1;
    VkClearColorValue placed = color;
    for (unsigned i = 0; i < 4; i++)
        if (surface->selects[i] >= INTEL_SELECT_R)
            placed.uint32[surface->selects[i] - INTEL_SELECT_R] = color.uint32[i];
    bool replaces = !target->blend.blendEnable && !target->state.logic && target->blend.colorWriteMask == bit_mask(4);
    const void *finished = NULL;
    for_each_bit (sample, format ? coverage : 0) {
        uint64_t address;
        if (!sim_intel_locate(surface, at, 0, sample, &address))
            continue;
        if (target->blend.blendEnable || target->state.logic)
            sim_intel_read(&surface->port, address, format->block_size);
        void *texel = sim_intel_write(&surface->port, address, format->block_size);
        if (finished) {
            memcpy(texel, finished, format->block_size);
            continue;
        }
        finished = replaces ? texel : NULL;
        sim_write_colors(&target->blend, target->constants, format,
                         target->state.logic ? sim_logic_operation(target->state.logic_function, format, placed, texel)
                                             : placed,
                         second, texel);
    }
}

/* The parts of a message, in their order; NULL for those that it lacks. */
struct parts {
    unsigned channels;
    bool replicated;
    const float *first_alpha; /* of target 0 */
    const uint16_t *masks;
    const uint32_t *color;
    const float *second, *depth;
    const uint8_t *stencil;
};

static const void *take_part(const struct sim_intel_message *message, unsigned *taken, unsigned registers)
{
    *taken += registers;
    return registers ? message->payload + (size_t)(*taken - registers) * INTEL_GRF_DWORDS : NULL;
}

static struct parts find_parts(const struct intel_pixel_extra *extra, const struct sim_intel_message *message)
{
    struct intel_target_message desc = SIM_INTEL_UNPACK(target_message, &message->desc);
    struct parts parts = {desc.shape <= INTEL_TARGET_REPLICATED ? HALF_CHANNELS : INTEL_GRF_DWORDS,
                          desc.shape == INTEL_TARGET_REPLICATED};
    bool two_sources = desc.shape == INTEL_TARGET_TWO_SOURCES_LOW || desc.shape == INTEL_TARGET_TWO_SOURCES_HIGH;
    unsigned first = desc.high_slots * HALF_CHANNELS + (desc.shape == INTEL_TARGET_TWO_SOURCES_HIGH) * parts.channels;
    if (desc.operation != INTEL_TARGET_WRITE || desc.shape > INTEL_TARGET_SIMD8)
        sim_fail("this message to the render cache is not modelled");
    if (message->inst->size != parts.channels || message->inst->first_channel != first)
        sim_fail("the instruction's channels are not the message's");
    unsigned taken = 0, registers = parts.channels / INTEL_GRF_DWORDS;
    parts.first_alpha =
        take_part(message, &taken, intel_unpack_extended_target_message(&message->ex_desc).first_alpha * registers);
    parts.masks = take_part(message, &taken, extra->sample_mask);
    parts.color = take_part(message, &taken, parts.replicated ? 1 : 4 * registers);
    parts.second = take_part(message, &taken, two_sources ? 4 * registers : 0);
    parts.depth = take_part(message, &taken, extra->computed_depth ? registers : 0);
    parts.stencil = take_part(message, &taken, extra->computed_stencil);
    sim_intel_expect_lengths(message, taken, 0);
    return parts;
}

static void write_channel(struct sim_intel_draw *draw, const struct target *target, const struct parts *parts,
                          unsigned place, unsigned channel)
{
    struct sim_intel_pixels *pixels = &draw->pixel.pixels;
    struct sim_quad *quad = &pixels->quads[channel / SIM_QUAD_PIXELS];
    unsigned pixel = channel % SIM_QUAD_PIXELS;
    VkClearColorValue color;
    float second[4];
    for (unsigned i = 0; i < 4; i++) {
        color.uint32[i] = parts->color[parts->replicated ? i : i * parts->channels + place];
        second[i] = parts->second ? parts->second[i * parts->channels + place] : 0;
    }
    uint16_t coverage = quad->coverage[pixel] & (parts->masks ? parts->masks[channel % HALF_CHANNELS] : UINT16_MAX);
    /* A mask from the shader turns alpha to coverage off. */
    if (target->header.alpha_to_coverage && !parts->masks) {
        float alpha = parts->first_alpha ? parts->first_alpha[place] : color.float32[ALPHA];
        coverage &= bit_mask(lrintf(fminf(fmaxf(alpha, 0), 1) * draw->raster.samples));
    }
    if (!(pixels->tested & BIT(channel))) {
        quad->coverage[pixel] = coverage;
        sim_intel_test_pixel(draw, pixels->triangle, quad, pixel, parts->depth ? &parts->depth[place] : NULL,
                             parts->stencil ? &parts->stencil[place] : NULL);
        pixels->tested |= BIT(channel);
    }
    if (target->surface)
        write_pixel(target, (int32_t[]){quad->x + pixel % 2, quad->y + pixel / 2, draw->layer},
                    coverage & quad->coverage[pixel], color, parts->second ? second : NULL);
}

void sim_intel_write_target(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct sim_intel_draw *draw = thread->program->data;
    struct parts parts = find_parts(&draw->pixel.extra, message);
    struct intel_extended_target_message extended = SIM_INTEL_UNPACK(extended_target_message, &message->ex_desc);
    struct intel_pixel_blend summary = SIM_INTEL_COMMAND(draw->gpu, pixel_blend);
    bool writes = !extended.null_target && summary.writes_target;
    struct target target = {0};
    if (writes || summary.alpha_to_coverage)
        target.header = SIM_INTEL_DYNAMIC(draw->gpu, blend_header, SIM_INTEL_COMMAND(draw->gpu, blend_pointer).offset);
    if (writes) {
        target.surface = sim_intel_bound_surface(thread, intel_unpack_target_message(&message->desc).surface, 0,
                                                 SIM_INTEL_RENDER_CACHE);
        load_blend(draw->gpu, extended.target, &target);
    }
    for_each_bit (i, message->mask)
        if ((message->inst->first_channel + i) / SIM_QUAD_PIXELS < draw->pixel.pixels.count)
            write_channel(draw, &target, &parts, i, message->inst->first_channel + i);
}
