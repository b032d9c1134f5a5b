/* What becomes of a shaded sample, for any chip: tests and blending. Vulkan's enums are the common words. */
#pragma once

#include "util/format.h"

bool sim_compare(VkCompareOp operation, float value, float stored);

/* Whether the stencil test passes; the two results decide what sim_stencil_update() then returns for storing. */
bool sim_stencil_test(const VkStencilOpState *state, uint8_t stored);
uint8_t sim_stencil_update(const VkStencilOpState *state, uint8_t stored, bool stencil_passed, bool depth_passed);

/* Blends `color` into the texel, in the channels that the state lets it write. */
void sim_write_color(const VkPipelineColorBlendAttachmentState *state, const float constants[4],
                     const struct format_info *format, VkClearColorValue color, void *texel);
/* The same for a shader with two colours. `second` may be NULL. */
void sim_write_colors(const VkPipelineColorBlendAttachmentState *state, const float constants[4],
                      const struct format_info *format, VkClearColorValue color, const float *second, void *texel);

/* Bit 2 * s + d of `table` is the result for a bit s of the colour and d of the texel. */
VkClearColorValue sim_logic_operation(unsigned table, const struct format_info *format, VkClearColorValue color,
                                      const void *texel);
