#include "spirv_writer.h"

#include "compiler/passes/lower_arithmetic.h"

static bool is_buffer_access(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_SSBO || instr->op == IR_OP_STORE_SSBO;
}

/* A load if `value` is IR_NONE. */
static ir_ref emit_access(struct ir_builder *b, const struct ir_instr *model, ir_ref offset, unsigned bit_size,
                          ir_ref value)
{
    if (!is_buffer_access(model)) {
        bool shared = model->op == IR_OP_LOAD_SHARED || model->op == IR_OP_STORE_SHARED;
        if (!value)
            return (shared ? ir_load_shared : ir_load_scratch)(b, 1, bit_size, offset, 4, 0);
        (shared ? ir_store_shared : ir_store_scratch)(b, offset, value, 4, 0);
    } else if (value) {
        ir_store_ssbo(b, model->src[0], offset, value, bit_size / 8, 0);
    } else {
        return ir_load_ssbo(b, 1, bit_size, model->src[0], offset, bit_size / 8, 0);
    }
    return IR_NONE;
}

static ir_ref access_scalar(struct ir_builder *b, const struct ir_instr *model, ir_ref offset, unsigned bit_size,
                            ir_ref value)
{
    if (bit_size == 32 || is_buffer_access(model))
        return emit_access(b, model, offset, bit_size, value);
    if (bit_size == 64) {
        ir_ref low = emit_access(b, model, offset, 32, value ? ir_unpack_64_low(b, value) : IR_NONE);
        ir_ref second = ir_iadd_imm(b, offset, 4);
        ir_ref high = emit_access(b, model, second, 32, value ? ir_unpack_64_high(b, value) : IR_NONE);
        return value ? IR_NONE : ir_pack_64(b, low, high);
    }
    ir_ref start = ir_iand_imm(b, offset, ~3u), shift = ir_ishl_imm(b, ir_iand_imm(b, offset, 3), 3);
    ir_ref word = emit_access(b, model, start, 32, IR_NONE);
    if (!value)
        return ir_u2u(b, bit_size, ir_ushr(b, word, shift));
    ir_ref wide = ir_u2u(b, 32, value);
    return emit_access(b, model, start, 32, ir_bitfield_insert(b, word, wide, shift, ir_imm32(b, bit_size)));
}

static ir_ref split_access(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref offset = instr->src[is_buffer_access(instr)], parts[IR_MAX_COMPONENTS];
    ir_ref value = instr->components ? IR_NONE : instr->src[instr->num_srcs - 1];
    const struct ir_instr *data = value ? ir_get(b, value) : instr;
    for (unsigned c = 0; c < data->components; c++) {
        ir_ref part = value ? ir_extract(b, value, c) : IR_NONE;
        parts[c] = access_scalar(b, instr, ir_iadd_imm(b, offset, c * data->bit_size / 8), data->bit_size, part);
    }
    return value ? IR_REMOVE : ir_vec(b, data->components, parts);
}

static ir_ref swizzle_by_shuffle(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref lane = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
    ir_ref shift = ir_ishl_imm(b, ir_iand_imm(b, lane, 3), 1), first = ir_iand_imm(b, lane, ~3u);
    ir_ref place = ir_iand_imm(b, ir_ushr(b, ir_imm32(b, instr->attr[0]), shift), 3);
    return ir_shuffle(b, instr->src[0], ir_ior(b, first, place));
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    switch (instr->op) {
    case IR_OP_QUAD_SWIZZLE: return swizzle_by_shuffle(b, instr);
    case IR_OP_BITFIELD_REVERSE:
    case IR_OP_BIT_COUNT:
    case IR_OP_FIND_LSB:
    case IR_OP_UFIND_MSB:
    case IR_OP_IFIND_MSB: /* Vulkan has these at 32 bits only */
        return ir_operand_size(b, instr) < 32 ? ir_expand_narrow(b, instr, 32) : ir_expand_int64(b, instr, NULL);
    case IR_OP_SSBO_ATOMIC:
    case IR_OP_SHARED_ATOMIC: return IR_KEEP;
    default: return ir_op_infos[instr->op].offset_source < 0 ? IR_KEEP : split_access(b, instr);
    }
}

void spirv_writer_prepare(struct ir_shader *shader)
{
    ir_lower_to_scalar(shader);
    ir_lower(shader, NULL, lower, NULL);
    ir_opt_dead_code(shader);
}
