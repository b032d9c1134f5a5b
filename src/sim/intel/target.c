/* The pixel back end: the depth and stencil buffers, and messages that write render targets. */
#include <math.h>

#include "sim/intel/draw.h"
#include "sim/pipe/output.h"

enum { HALF_CHANNELS = 16 };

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

static bool test_sample(struct sim_intel_output_stage *output, bool front_facing, const int32_t at[3], unsigned sample,
                        float z)
{
    struct sim_intel_surface *depth = &output->depth, *stencil = &output->stencil;
    const VkStencilOpState *face = &output->stencil_faces[!front_facing];
    uint64_t depth_address = 0, stencil_address = 0;
    bool has_depth = sim_intel_locate(depth, at, 0, sample, &depth_address), depth_passed = true;
    uint32_t packed = 0;
    if (has_depth) {
        format_pack(depth->format, &(VkClearColorValue){.float32 = {z}}, &packed);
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
                          unsigned pixel, const float *depth)
{
    if (draw->output.depth.type == INTEL_SURFACE_NULL && draw->output.stencil.type == INTEL_SURFACE_NULL)
        return;
    const int32_t at[] = {quad->x + pixel % 2, quad->y + pixel / 2, draw->layer};
    for_each_bit (sample, quad->coverage[pixel]) {
        float z = depth ? *depth
                        : sim_plane_at(&triangle->z, at[0] + draw->raster.sample_x[sample] / 16.0,
                                       at[1] + draw->raster.sample_y[sample] / 16.0);
        z = fminf(fmaxf(z, draw->depth_range.min), draw->depth_range.max);
        if (!test_sample(&draw->output, triangle->front_facing, at, sample, z))
            quad->coverage[pixel] &= ~BIT(sample);
    }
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

static VkPipelineColorBlendAttachmentState load_blend(const struct sim_intel_gpu *gpu, unsigned target,
                                                      float constants[4])
{
    uint32_t offset = SIM_INTEL_COMMAND(gpu, blend_pointer).offset;
    bool separate = SIM_INTEL_DYNAMIC(gpu, blend_header, offset).separate_alpha;
    struct intel_blend blend =
        SIM_INTEL_DYNAMIC(gpu, blend, offset + 4 * (INTEL_DWORDS_blend_header + target * INTEL_DWORDS_blend));
    VkColorComponentFlags written = (blend.keep_r | blend.keep_g << 1 | blend.keep_b << 2 | blend.keep_a << 3) ^ 15;
    if (!blend.enable)
        return (VkPipelineColorBlendAttachmentState){.colorWriteMask = written};
    struct intel_blend_constants color =
        SIM_INTEL_DYNAMIC(gpu, blend_constants, SIM_INTEL_COMMAND(gpu, blend_constants_pointer).offset);
    memcpy(constants, (float[]){color.r, color.g, color.b, color.a}, 4 * sizeof *constants);
    return (VkPipelineColorBlendAttachmentState){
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

struct target {
    struct sim_intel_surface *surface;
    VkPipelineColorBlendAttachmentState blend;
    float constants[4];
};

static void write_pixel(const struct target *target, const int32_t at[3], uint16_t coverage, VkClearColorValue color)
{
    struct sim_intel_surface *surface = target->surface;
    VkClearColorValue placed = color;
    for (unsigned i = 0; i < 4; i++)
        if (surface->selects[i] >= INTEL_SELECT_R)
            placed.uint32[surface->selects[i] - INTEL_SELECT_R] = color.uint32[i];
    for_each_bit (sample, coverage) {
        uint64_t address;
        if (!sim_intel_locate(surface, at, 0, sample, &address))
            continue;
        if (target->blend.blendEnable)
            sim_intel_read(&surface->port, address, surface->format->block_size);
        sim_write_color(&target->blend, target->constants, surface->format, placed,
                        sim_intel_write(&surface->port, address, surface->format->block_size));
    }
}

/* The message has an optional register of sample masks, four components, and optionally depth. */
void sim_intel_write_target(struct sim_intel_thread *thread, const struct sim_intel_message *message)
{
    struct sim_intel_draw *draw = thread->program->data;
    struct sim_intel_pixels *pixels = &draw->pixel.pixels;
    const struct intel_pixel_extra *extra = &draw->pixel.extra;
    struct intel_target_message desc = SIM_INTEL_UNPACK(target_message, &message->desc);
    struct intel_extended_target_message extended = SIM_INTEL_UNPACK(extended_target_message, &message->ex_desc);
    bool replicated = desc.shape == INTEL_TARGET_REPLICATED;
    unsigned channels = desc.shape == INTEL_TARGET_SIMD8 ? 8 : HALF_CHANNELS, registers = channels / INTEL_GRF_DWORDS;
    if (desc.operation != INTEL_TARGET_WRITE || (desc.shape > INTEL_TARGET_REPLICATED && channels != 8))
        sim_fail("this message to the render cache is not modelled");
    if (message->inst->size != channels || message->inst->first_channel != desc.high_slots * HALF_CHANNELS)
        sim_fail("the instruction's channels are not the message's");
    sim_intel_expect_lengths(message, replicated ? 1 : extra->sample_mask + (extra->computed_depth ? 5 : 4) * registers,
                             0);

    struct target target = {0};
    if (!extended.null_target && SIM_INTEL_COMMAND(draw->gpu, pixel_blend).writes_target) {
        target.surface = sim_intel_bound_surface(thread, desc.surface, 0, SIM_INTEL_RENDER_CACHE);
        target.blend = load_blend(draw->gpu, extended.target, target.constants);
    }
    const uint32_t *components = message->payload + extra->sample_mask * INTEL_GRF_DWORDS;
    for_each_bit (i, message->mask) {
        unsigned channel = message->inst->first_channel + i, pixel = channel % SIM_QUAD_PIXELS;
        if (channel / SIM_QUAD_PIXELS >= pixels->count)
            break;
        struct sim_quad *quad = &pixels->quads[channel / SIM_QUAD_PIXELS];
        if (extra->sample_mask)
            quad->coverage[pixel] &= ((const uint16_t *)message->payload)[i];
        if (!(pixels->tested & BIT(channel)))
            sim_intel_test_pixel(draw, pixels->triangle, quad, pixel,
                                 extra->computed_depth ? (const float *)&components[4 * channels + i] : NULL);
        pixels->tested |= BIT(channel);
        VkClearColorValue color;
        for (unsigned component = 0; component < 4; component++)
            color.uint32[component] = components[replicated ? component : component * channels + i];
        if (target.surface)
            write_pixel(&target, (int32_t[]){quad->x + pixel % 2, quad->y + pixel / 2, draw->layer},
                        quad->coverage[pixel], color);
    }
}
