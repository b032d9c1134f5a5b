/* Commands that set dynamic state. Setting a value that is already there dirties nothing. */
#include "vulkan/layer.h"
#include "vulkan/pipeline_state.h"

static inline void set_bytes(VkCommandBuffer handle, void *field, const void *value, size_t size, enum vk_dirty dirty)
{
    if (memcmp(field, value, size) != 0) {
        memcpy(field, value, size);
        vk_command_buffer_from_handle(handle)->graphics.dirty |= dirty;
    }
}

#define STATE(handle) (vk_command_buffer_from_handle(handle)->state)

#define SET(handle, group, field, ...)                                                     \
    do {                                                                                   \
        __typeof__(STATE(handle).field) wanted = __VA_ARGS__;                              \
        set_bytes(handle, &STATE(handle).field, &wanted, sizeof wanted, VK_DIRTY_##group); \
    } while (0)

/* Defines the command that sets one field. */
#define SETTER(name, type, group, field)                     \
    void vk_CmdSet##name(VkCommandBuffer handle, type value) \
    {                                                        \
        SET(handle, group, field, value);                    \
    }

SETTER(PrimitiveTopology, VkPrimitiveTopology, ASSEMBLY, assembly.topology)
SETTER(PrimitiveRestartEnable, VkBool32, ASSEMBLY, assembly.primitive_restart)
SETTER(PatchControlPoints, uint32_t, ASSEMBLY, assembly.patch_control_points)
SETTER(TessellationDomainOrigin, VkTessellationDomainOrigin, ASSEMBLY, assembly.domain_origin)
SETTER(DepthClipNegativeOneToOne, VkBool32, VIEWPORTS, viewports.negative_one_to_one)
SETTER(RasterizerDiscardEnable, VkBool32, RASTER, raster.discard)
SETTER(DepthClampEnable, VkBool32, RASTER, raster.depth_clamp)
SETTER(PolygonMode, VkPolygonMode, RASTER, raster.polygon_mode)
SETTER(CullMode, VkCullModeFlags, RASTER, raster.cull_mode)
SETTER(FrontFace, VkFrontFace, RASTER, raster.front_face)
SETTER(ProvokingVertexMode, VkProvokingVertexModeEXT, RASTER, raster.provoking_vertex)
SETTER(LineRasterizationMode, VkLineRasterizationModeEXT, RASTER, raster.line_mode)
SETTER(RasterizationStream, uint32_t, RASTER, raster.stream)
SETTER(LineWidth, float, RASTER, raster.line_width)
SETTER(LineStippleEnable, VkBool32, RASTER, raster.line_stipple)
SETTER(DepthBiasEnable, VkBool32, RASTER, raster.depth_bias)
SETTER(RasterizationSamples, VkSampleCountFlagBits, MULTISAMPLE, multisample.samples)
SETTER(AlphaToCoverageEnable, VkBool32, MULTISAMPLE, multisample.alpha_to_coverage)
SETTER(AlphaToOneEnable, VkBool32, MULTISAMPLE, multisample.alpha_to_one)
SETTER(DepthTestEnable, VkBool32, DEPTH_STENCIL, depth_stencil.depth_test)
SETTER(DepthWriteEnable, VkBool32, DEPTH_STENCIL, depth_stencil.depth_write)
SETTER(DepthCompareOp, VkCompareOp, DEPTH_STENCIL, depth_stencil.depth_compare)
SETTER(DepthBoundsTestEnable, VkBool32, DEPTH_STENCIL, depth_stencil.depth_bounds_test)
SETTER(StencilTestEnable, VkBool32, DEPTH_STENCIL, depth_stencil.stencil_test)
SETTER(LogicOpEnable, VkBool32, BLEND, blend.logic_op_enable)
SETTER(LogicOp, VkLogicOp, BLEND, blend.logic_op)

void vk_CmdSetVertexInput(VkCommandBuffer handle, uint32_t binding_count,
                          const VkVertexInputBindingDescription2EXT *bindings, uint32_t attribute_count,
                          const VkVertexInputAttributeDescription2EXT *attributes)
{
    uint32_t instanced_mask = 0, attribute_mask = 0;
    for (const VkVertexInputBindingDescription2EXT *binding = bindings; binding_count--; binding++) {
        SET(handle, VERTEX_STRIDES, vertex_strides[binding->binding], binding->stride);
        if (binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE) {
            instanced_mask |= BIT(binding->binding);
            SET(handle, VERTEX_INPUT, vertex_input.divisors[binding->binding], binding->divisor);
        }
    }
    for (const VkVertexInputAttributeDescription2EXT *attribute = attributes; attribute_count--; attribute++) {
        attribute_mask |= BIT(attribute->location);
        SET(handle, VERTEX_INPUT, vertex_input.attributes[attribute->location],
            {attribute->format, attribute->binding, attribute->offset});
    }
    SET(handle, VERTEX_INPUT, vertex_input.instanced_mask, instanced_mask);
    SET(handle, VERTEX_INPUT, vertex_input.attribute_mask, attribute_mask);
}

void vk_CmdSetViewport(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkViewport *viewports)
{
    set_bytes(handle, &STATE(handle).viewports.items[first], viewports, count * sizeof *viewports, VK_DIRTY_VIEWPORTS);
}

void vk_CmdSetViewportWithCount(VkCommandBuffer handle, uint32_t count, const VkViewport *viewports)
{
    SET(handle, VIEWPORTS, viewports.count, count);
    vk_CmdSetViewport(handle, 0, count, viewports);
}

void vk_CmdSetScissor(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkRect2D *scissors)
{
    set_bytes(handle, &STATE(handle).scissors.items[first], scissors, count * sizeof *scissors, VK_DIRTY_SCISSORS);
}

void vk_CmdSetScissorWithCount(VkCommandBuffer handle, uint32_t count, const VkRect2D *scissors)
{
    SET(handle, SCISSORS, scissors.count, count);
    vk_CmdSetScissor(handle, 0, count, scissors);
}

void vk_CmdSetDepthClipEnable(VkCommandBuffer handle, VkBool32 enable)
{
    SET(handle, RASTER, raster.depth_clip, enable ? VK_DEPTH_CLIP_ON : VK_DEPTH_CLIP_OFF);
}

void vk_CmdSetLineStipple(VkCommandBuffer handle, uint32_t factor, uint16_t pattern)
{
    SET(handle, RASTER, raster.stipple_factor, factor);
    SET(handle, RASTER, raster.stipple_pattern, pattern);
}

void vk_CmdSetDepthBias(VkCommandBuffer handle, float constant, float clamp, float slope)
{
    SET(handle, DEPTH_BIAS, depth_bias.constant, constant);
    SET(handle, DEPTH_BIAS, depth_bias.clamp, clamp);
    SET(handle, DEPTH_BIAS, depth_bias.slope, slope);
}

void vk_CmdSetSampleMask(VkCommandBuffer handle, UNUSED VkSampleCountFlagBits samples, const VkSampleMask *mask)
{
    SET(handle, MULTISAMPLE, multisample.sample_mask, mask[0]);
}

void vk_CmdSetDepthBounds(VkCommandBuffer handle, float min, float max)
{
    SET(handle, DEPTH_BOUNDS, depth_bounds, {min, max});
}

/* Bit 0 of a face mask is the front and bit 1 the back, as the arrays have them. */
void vk_CmdSetStencilOp(VkCommandBuffer handle, VkStencilFaceFlags faces, VkStencilOp fail, VkStencilOp pass,
                        VkStencilOp depth_fail, VkCompareOp compare)
{
    for_each_bit (face, faces & VK_STENCIL_FACE_FRONT_AND_BACK)
        SET(handle, DEPTH_STENCIL, depth_stencil.stencil[face], {fail, pass, depth_fail, compare});
}

#define STENCIL_SETTER(name, field)                                                               \
    void vk_CmdSetStencil##name(VkCommandBuffer handle, VkStencilFaceFlags faces, uint32_t value) \
    {                                                                                             \
        for_each_bit (face, faces & VK_STENCIL_FACE_FRONT_AND_BACK)                               \
            SET(handle, STENCIL_VALUES, stencil_values.field[face], value);                       \
    }

STENCIL_SETTER(CompareMask, compare_mask)
STENCIL_SETTER(WriteMask, write_mask)
STENCIL_SETTER(Reference, reference)

void vk_CmdSetBlendConstants(VkCommandBuffer handle, const float constants[4])
{
    set_bytes(handle, STATE(handle).blend_constants, constants, 4 * sizeof *constants, VK_DIRTY_BLEND_CONSTANTS);
}

void vk_CmdSetColorWriteEnable(VkCommandBuffer handle, uint32_t count, const VkBool32 *enables)
{
    SET(handle, BLEND, blend.write_enables, vk_pack_write_enables(count, enables));
}

void vk_CmdSetColorBlendEnable(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkBool32 *enables)
{
    for (uint32_t i = 0; i < count; i++)
        SET(handle, BLEND, blend.attachments[first + i].enable, enables[i]);
}

void vk_CmdSetColorWriteMask(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkColorComponentFlags *masks)
{
    for (uint32_t i = 0; i < count; i++)
        SET(handle, BLEND, blend.attachments[first + i].write_mask, masks[i]);
}

void vk_CmdSetColorBlendEquation(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                 const VkColorBlendEquationEXT *equations)
{
    for (uint32_t i = 0; i < count; i++)
        SET(handle, BLEND, blend.attachments[first + i].equation, VK_BLEND_EQUATION(&equations[i]));
}
