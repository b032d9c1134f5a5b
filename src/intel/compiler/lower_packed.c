/* The data port stores texels of 10-bit and 11-bit channels, but cannot load them. So a storage descriptor has a second
 * surface, of plain dwords, and the shader unpacks.
 *
 *     x = image_load d, p (A2B10G10R10_UINT)     ->     w = image_load (d + 64), p (R32_UINT)
 *                                                       x = ubfe w, (0, 10, 20, 30), (10, 10, 10, 2)
 *
 * A load that names no format reads it from the first surface.
 */
#include "intel/compiler/lower.h"
#include "util/format.h"

enum { FORMAT_SHIFT = 18, FORMAT_BITS = 9, HALF_BITS = 15 /* without the sign */ };

static const VkFormat packed_formats[] = {VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_A2B10G10R10_UINT_PACK32,
                                          VK_FORMAT_B10G11R11_UFLOAT_PACK32};

static ir_ref unpack_channel(struct ir_builder *b, ir_ref dword, struct format_channel channel)
{
    ir_ref bits = ir_iand_imm(b, ir_ushr_imm(b, dword, channel.shift), bit_mask(channel.bits));
    switch (channel.type) {
    case FORMAT_UINT: return bits;
    case FORMAT_UNORM: return ir_fmul_imm(b, ir_u2f(b, 32, bits), 1.0 / bit_mask(channel.bits));
    case FORMAT_UFLOAT: return ir_f2f(b, 32, ir_u2u(b, 16, ir_ishl_imm(b, bits, HALF_BITS - channel.bits)));
    default: return ir_immf(b, 1);
    }
}

static ir_ref unpack(struct ir_builder *b, ir_ref dword, VkFormat format, unsigned components)
{
    ir_ref channels[4];
    for (unsigned i = 0; i < components; i++)
        channels[i] = unpack_channel(b, dword, format_describe(format)->channels[i]);
    return ir_vec(b, components, channels);
}

static ir_ref load_dword(struct ir_builder *b, const struct ir_instr *load)
{
    ir_ref second = ir_iadd_imm(b, ir_unpack_64_low(b, load->src[0]), INTEL_SURFACE_STATE_BYTES << INTEL_HANDLE_SHIFT);
    ir_ref sources[] = {ir_pack_64(b, second, ir_imm32(b, 0)), load->src[1], load->src[2]};
    struct ir_instr raw = *load;
    raw.src = sources;
    raw.components = 1;
    raw.image.type = IR_BASE_TYPE_UINT;
    raw.image.format = VK_FORMAT_R32_UINT;
    return intel_emit_with_one_surface(b, &raw, sources);
}

static bool may_be(const struct ir_instr *load, VkFormat format)
{
    return load->image.type == (format_is_integer(format_describe(format)) ? IR_BASE_TYPE_UINT : IR_BASE_TYPE_FLOAT);
}

static ir_ref load_any_format(struct ir_builder *b, const struct ir_instr *load, ir_ref *sources)
{
    ir_ref state = ir_ushr_imm(b, ir_unpack_64_low(b, sources[0]), INTEL_HANDLE_SHIFT);
    ir_ref number =
        ir_iand_imm(b, ir_ushr_imm(b, intel_load_heap(b, 1, 32, state, 4), FORMAT_SHIFT), bit_mask(FORMAT_BITS));
    ir_ref is_format[ARRAY_SIZE(packed_formats)] = {0}, is_packed = ir_imm(b, 1, false), texel = IR_NONE;
    for (size_t i = 0; i < ARRAY_SIZE(packed_formats); i++) {
        if (may_be(load, packed_formats[i])) {
            is_format[i] = ir_ieq_imm(b, number, intel_format_support(packed_formats[i]).number);
            is_packed = ir_ior(b, is_packed, is_format[i]);
        }
    }
    ir_push_if(b, is_packed);
    ir_ref dword = load_dword(b, load);
    for (size_t i = 0; i < ARRAY_SIZE(packed_formats); i++) {
        if (is_format[i]) {
            ir_ref unpacked = unpack(b, dword, packed_formats[i], load->components);
            texel = texel ? ir_bcsel(b, ir_splat(b, is_format[i], load->components), unpacked, texel) : unpacked;
        }
    }
    ir_push_else(b, 1, &texel);
    texel = intel_emit_with_one_surface(b, load, sources);
    ir_pop_if(b, 1, &texel);
    return texel;
}

ir_ref intel_lower_storage_load(struct ir_builder *b, const struct ir_instr *load, ir_ref *sources)
{
    if (!load->image.format && load->image.type != IR_BASE_TYPE_INT)
        return load_any_format(b, load, sources);
    for (size_t i = 0; i < ARRAY_SIZE(packed_formats); i++)
        if (load->image.format == packed_formats[i])
            return unpack(b, load_dword(b, load), packed_formats[i], load->components);
    return intel_emit_with_one_surface(b, load, sources);
}
