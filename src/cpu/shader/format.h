/* Conversion between texels in memory and values, as IR, for uncompressed formats with one aspect and channels of up
 * to 32 bits.
 *
 * A texel travels as `words`: its bytes in 32-bit values, lowest first. Values are 32-bit floats, or integers for an
 * integer format, in the order red, green, blue, alpha. Depth or stencil is the first. What nobody uses costs nothing.
 */
#pragma once

#include "compiler/ir/builder.h"
#include "util/format.h"

enum { CPU_MAX_TEXEL_WORDS = 4 };

static inline unsigned cpu_format_words(const struct format_info *format)
{
    return DIV_ROUND_UP(format->block_size, 4);
}

static inline ir_ref cpu_format_one(struct ir_builder *b, const struct format_info *format)
{
    return format_is_integer(format) ? ir_imm32(b, 1) : ir_immf(b, 1);
}

/* Reads each active lane's texel, at any alignment. `access` is a mask of enum ir_access. */
void cpu_format_load(struct ir_builder *b, const struct format_info *format, ir_ref base, ir_ref offset,
                     unsigned access, ir_ref *words);
/* Lanes outside `mask` get zeros. */
void cpu_format_load_masked(struct ir_builder *b, const struct format_info *format, ir_ref base, ir_ref offset,
                            ir_ref mask, unsigned access, ir_ref *words);
/* Writes just the texel's bytes, in the lanes that are active and in `mask`. Its size is a power of two. */
void cpu_format_store(struct ir_builder *b, const struct format_info *format, ir_ref base, ir_ref offset, ir_ref mask,
                      const ir_ref *words);

/* Missing channels read as 0, 0, 0, 1. sRGB is converted. */
void cpu_format_decode(struct ir_builder *b, const struct format_info *format, const ir_ref *words, ir_ref values[4]);
/* Clamps and rounds. Bits that belong to no channel are zero. The format has no shared exponent. */
void cpu_format_encode(struct ir_builder *b, const struct format_info *format, const ir_ref values[4], ir_ref *words);

/* The bits of one word that hold the channels in `channels`, a VkColorComponentFlags. */
uint32_t cpu_format_word_mask(const struct format_info *format, unsigned channels, unsigned word);

/* Both take values from 0 to 1, and are exact enough for 8-bit texels. */
ir_ref cpu_srgb_to_linear(struct ir_builder *b, ir_ref value);
ir_ref cpu_linear_to_srgb(struct ir_builder *b, ir_ref value);

/* `x OP y` on floats. */
ir_ref cpu_compare_floats(struct ir_builder *b, VkCompareOp op, ir_ref x, ir_ref y);

/* For reads of an image. A vector's pixels span more than two vector loads if its texels are larger. */
static inline unsigned cpu_nearby_access(const struct format_info *format)
{
    return format->block_size <= 8 && is_power_of_two(format->block_size) ? IR_ACCESS_NEARBY : 0;
}
