/* Conversions between numbers, and bit casts. */
#include "compiler/spirv/reader.h"

static ir_ref join(struct ir_builder *b, const ir_ref *parts, unsigned count)
{
    if (count == 1)
        return parts[0];
    ir_ref low = join(b, parts, count / 2), high = join(b, parts + count / 2, count / 2);
    unsigned half = spirv_bit_size(b, low);
    if (half == 32)
        return ir_pack_64(b, low, high);
    high = ir_ishl_imm(b, ir_u2u(b, 2 * half, high), half);
    return ir_ior(b, ir_u2u(b, 2 * half, low), high);
}

static void cut(struct ir_builder *b, ir_ref x, ir_ref *parts, unsigned count)
{
    if (count == 1) {
        parts[0] = x;
        return;
    }
    unsigned half = spirv_bit_size(b, x) / 2;
    cut(b, half == 32 ? ir_unpack_64_low(b, x) : ir_u2u(b, half, x), parts, count / 2);
    cut(b, half == 32 ? ir_unpack_64_high(b, x) : ir_u2u(b, half, ir_ushr_imm(b, x, half)), parts + count / 2,
        count / 2);
}

/* The bits of `x` must fill one to four components of `bit_size`. */
ir_ref spirv_bitcast(struct ir_builder *b, ir_ref x, unsigned bit_size)
{
    unsigned old_size = spirv_bit_size(b, x);
    if (old_size == bit_size)
        return x;
    ir_ref old[IR_MAX_COMPONENTS] = {0}, parts[IR_MAX_COMPONENTS];
    unsigned old_count = spirv_split(b, x, old), count = old_count * old_size / bit_size;
    if (bit_size > old_size) {
        for (unsigned i = 0; i < count; i++)
            parts[i] = join(b, old + i * (bit_size / old_size), bit_size / old_size);
    } else {
        for (unsigned i = 0; i < old_count; i++)
            cut(b, old[i], parts + i * (old_size / bit_size), old_size / bit_size);
    }
    return ir_vec(b, count, parts);
}

static bool is_address(const struct spirv_type *type)
{
    return type->kind == SPIRV_TYPE_POINTER && type->storage == SpvStorageClassPhysicalStorageBuffer;
}

static ir_ref number_or_address(struct spirv_reader *r)
{
    const struct spirv_type *type = spirv_operand_type(r, 0);
    return is_address(type) ? spirv_bits(r, type, spirv_operand(r, 0, type)) : spirv_vector(r, 0, SPIRV_NUMBER, 0, 0);
}

static ir_ref convert(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    const struct spirv_type *type =
        is_address(r->instr.type) ? r->instr.type : spirv_result_type(r, SPIRV_NUMBER, 0, 0);
    unsigned size = type->bit_size;
    switch (r->instr.op) {
    case SpvOpConvertFToU: return ir_f2u(b, size, spirv_vector(r, 0, SPIRV_FLOAT, 0, 0));
    case SpvOpConvertFToS: return ir_f2i(b, size, spirv_vector(r, 0, SPIRV_FLOAT, 0, 0));
    case SpvOpConvertSToF:
        spirv_result_type(r, SPIRV_FLOAT, 0, 0);
        return ir_i2f(b, size, spirv_vector(r, 0, SPIRV_INT, 0, 0));
    case SpvOpConvertUToF:
        spirv_result_type(r, SPIRV_FLOAT, 0, 0);
        return ir_u2f(b, size, spirv_vector(r, 0, SPIRV_INT, 0, 0));
    case SpvOpUConvert: return spirv_convert(b, IR_OP_U2U, size, spirv_vector(r, 0, SPIRV_INT, 0, 0));
    case SpvOpSConvert: return spirv_convert(b, IR_OP_I2I, size, spirv_vector(r, 0, SPIRV_INT, 0, 0));
    case SpvOpFConvert: {
        spirv_result_type(r, SPIRV_FLOAT, 0, 0);
        ir_ref x = spirv_vector(r, 0, SPIRV_FLOAT, 0, 0);
        if (size < spirv_bit_size(b, x) && spirv_decorations(r, r->instr.result).rounding == SpvFPRoundingModeRTZ)
            return ir_f2f_rtz(b, size, x);
        return spirv_convert(b, IR_OP_F2F, size, x);
    }
    case SpvOpQuantizeToF16: return ir_fquantize2f16(b, spirv_vector(r, 0, SPIRV_FLOAT, 0, 32));
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr: return spirv_convert(b, IR_OP_U2U, size, number_or_address(r));
    case SpvOpBitcast: {
        ir_ref x = number_or_address(r);
        spirv_require(r, spirv_bit_size(b, x) * spirv_components(b, x) == size * type->components,
                      "the operand and the result differ in size");
        return spirv_bitcast(b, x, size);
    }
    default: spirv_fail_unsupported(r);
    }
}

void spirv_read_conversion(struct spirv_reader *r)
{
    if (!r->instr.type)
        spirv_fail_unsupported(r);
    spirv_set_result(r, convert(r));
}
