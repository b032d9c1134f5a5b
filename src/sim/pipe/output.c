/* Depth and stencil tests, and blending. */
#include "sim/pipe/output.h"

#include <math.h>

#include "sim/kernel/report.h"

enum { ALPHA = 3, ALL_CHANNELS = 15 };

bool sim_compare(VkCompareOp operation, float value, float stored)
{
    switch (operation) {
    case VK_COMPARE_OP_NEVER: return false;
    case VK_COMPARE_OP_LESS: return value < stored;
    case VK_COMPARE_OP_EQUAL: return value == stored;
    case VK_COMPARE_OP_LESS_OR_EQUAL: return value <= stored;
    case VK_COMPARE_OP_GREATER: return value > stored;
    case VK_COMPARE_OP_NOT_EQUAL: return value != stored;
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return value >= stored;
    default: return true;
    }
}

bool sim_stencil_test(const VkStencilOpState *state, uint8_t stored)
{
    return sim_compare(state->compareOp, state->reference & state->compareMask, stored & state->compareMask);
}

static uint8_t stencil_operation(VkStencilOp operation, uint8_t stored, uint8_t reference)
{
    switch (operation) {
    case VK_STENCIL_OP_ZERO: return 0;
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return stored + (stored < UINT8_MAX);
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return stored - (stored > 0);
    case VK_STENCIL_OP_INVERT: return ~stored;
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return stored + 1;
    case VK_STENCIL_OP_DECREMENT_AND_WRAP: return stored - 1;
    default: return stored;
    }
}

uint8_t sim_stencil_update(const VkStencilOpState *state, uint8_t stored, bool stencil_passed, bool depth_passed)
{
    VkStencilOp operation = !stencil_passed ? state->failOp : depth_passed ? state->passOp : state->depthFailOp;
    return (stencil_operation(operation, stored, state->reference) & state->writeMask) | (stored & ~state->writeMask);
}

struct blend_inputs {
    float source[4], second[4], destination[4], constants[4];
};

static float blend_factor(VkBlendFactor factor, const struct blend_inputs *in, unsigned channel)
{
    switch (factor) {
    case VK_BLEND_FACTOR_ZERO: return 0;
    case VK_BLEND_FACTOR_ONE: return 1;
    case VK_BLEND_FACTOR_SRC_COLOR: return in->source[channel];
    case VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR: return 1 - in->source[channel];
    case VK_BLEND_FACTOR_DST_COLOR: return in->destination[channel];
    case VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR: return 1 - in->destination[channel];
    case VK_BLEND_FACTOR_SRC_ALPHA: return in->source[ALPHA];
    case VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA: return 1 - in->source[ALPHA];
    case VK_BLEND_FACTOR_DST_ALPHA: return in->destination[ALPHA];
    case VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA: return 1 - in->destination[ALPHA];
    case VK_BLEND_FACTOR_CONSTANT_COLOR: return in->constants[channel];
    case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR: return 1 - in->constants[channel];
    case VK_BLEND_FACTOR_CONSTANT_ALPHA: return in->constants[ALPHA];
    case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA: return 1 - in->constants[ALPHA];
    case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE:
        return channel == ALPHA ? 1 : fminf(in->source[ALPHA], 1 - in->destination[ALPHA]);
    case VK_BLEND_FACTOR_SRC1_COLOR: return in->second[channel];
    case VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR: return 1 - in->second[channel];
    case VK_BLEND_FACTOR_SRC1_ALPHA: return in->second[ALPHA];
    default: return 1 - in->second[ALPHA];
    }
}

static float blend_channel(const VkPipelineColorBlendAttachmentState *state, const struct blend_inputs *in,
                           unsigned channel)
{
    bool is_alpha = channel == ALPHA;
    float source = in->source[channel], destination = in->destination[channel];
    float from_source = blend_factor(is_alpha ? state->srcAlphaBlendFactor : state->srcColorBlendFactor, in, channel);
    float from_destination =
        blend_factor(is_alpha ? state->dstAlphaBlendFactor : state->dstColorBlendFactor, in, channel);
    switch (is_alpha ? state->alphaBlendOp : state->colorBlendOp) {
    case VK_BLEND_OP_SUBTRACT: return source * from_source - destination * from_destination;
    case VK_BLEND_OP_REVERSE_SUBTRACT: return destination * from_destination - source * from_source;
    case VK_BLEND_OP_MIN: return fminf(source, destination);
    case VK_BLEND_OP_MAX: return fmaxf(source, destination);
    default: return source * from_source + destination * from_destination;
    }
}

static float clamp_to_format(const struct format_info *format, float value)
{
    enum format_type type = format->channels[0].type;
    if (type == FORMAT_SFLOAT || type == FORMAT_UFLOAT)
        return value;
    return fminf(fmaxf(value, type == FORMAT_SNORM ? -1 : 0), 1);
}

void sim_write_color(const VkPipelineColorBlendAttachmentState *state, const float constants[4],
                     const struct format_info *format, VkClearColorValue color, void *texel)
{
    sim_write_colors(state, constants, format, color, NULL, texel);
}

void sim_write_colors(const VkPipelineColorBlendAttachmentState *state, const float constants[4],
                      const struct format_info *format, VkClearColorValue color, const float *second, void *texel)
{
    bool blends = state->blendEnable && !format_is_integer(format);
    if (blends && !second &&
        MAX(MAX(state->srcColorBlendFactor, state->dstColorBlendFactor),
            MAX(state->srcAlphaBlendFactor, state->dstAlphaBlendFactor)) >= VK_BLEND_FACTOR_SRC1_COLOR)
        sim_fail("blending needs a second colour, and the shader gave none");
    if (blends || state->colorWriteMask != ALL_CHANNELS) {
        VkClearColorValue stored = format_unpack(format, texel);
        struct blend_inputs in;
        for (unsigned i = 0; i < 4; i++) {
            in.source[i] = clamp_to_format(format, color.float32[i]);
            in.second[i] = second ? clamp_to_format(format, second[i]) : 0;
            in.constants[i] = clamp_to_format(format, constants[i]);
            in.destination[i] = stored.float32[i];
        }
        for (unsigned i = 0; i < 4; i++) {
            if (!(state->colorWriteMask & BIT(i)))
                color.uint32[i] = stored.uint32[i];
            else if (blends)
                color.float32[i] = blend_channel(state, &in, i);
        }
    }
    format_pack(format, &color, texel);
}

VkClearColorValue sim_logic_operation(unsigned table, const struct format_info *format, VkClearColorValue color,
                                      const void *texel)
{
    uint8_t bytes[sizeof color];
    format_pack(format, &color, bytes);
    for (unsigned i = 0; i < format->block_size; i++) {
        unsigned source = bytes[i], stored = ((const uint8_t *)texel)[i];
        bytes[i] = 0;
        for_each_bit (row, table)
            bytes[i] |= (row & 2 ? source : ~source) & (row & 1 ? stored : ~stored);
    }
    return format_unpack(format, bytes);
}
