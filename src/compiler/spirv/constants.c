/* Constants and specialisation. They are emitted at the top of the function, so the builder evaluates OpSpecConstantOp.
 */
#include "compiler/spirv/reader.h"

static uint64_t specialize(struct spirv_reader *r, uint64_t value)
{
    uint32_t spec_id = spirv_decorations(r, r->instr.result).spec_id;
    if (spec_id == SPIRV_UNSET)
        return value;
    for (uint32_t i = 0; i < r->source->constant_count; i++) {
        if (r->source->constants[i].id == spec_id)
            return r->source->constants[i].value;
    }
    return value;
}

static void read_number(struct spirv_reader *r)
{
    unsigned bit_size = spirv_result_type(r, SPIRV_NUMBER, 1, 0)->bit_size;
    uint64_t value = spirv_word(r, 0);
    if (bit_size == 64)
        value |= (uint64_t)spirv_word(r, 1) << 32;
    if (r->instr.op == SpvOpSpecConstant)
        value = specialize(r, value);
    spirv_set_result(r, ir_imm(r->b, bit_size, value & bit_mask(bit_size)));
}

static void read_operation(struct spirv_reader *r)
{
    uint32_t op = spirv_word(r, 0);
    enum spirv_family family = op < spirv_opcode_count ? spirv_opcodes[op].family : SPIRV_FAMILY_UNKNOWN;
    if (family != SPIRV_FAMILY_ARITHMETIC && family != SPIRV_FAMILY_CONVERSION && family != SPIRV_FAMILY_COMPOSITE)
        spirv_fail_unsupported_value(r, "the operation", spirv_opcode_name(op), op);
    r->instr.op = op;
    spirv_skip_operands(r, 1);
    spirv_read_instruction(r);
}

void spirv_read_constant(struct spirv_reader *r)
{
    SpvOp op = r->instr.op;
    switch (op) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse: spirv_set_result(r, ir_imm_bool(r->b, op == SpvOpConstantTrue)); break;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
        spirv_set_result(r, ir_imm_bool(r->b, specialize(r, op == SpvOpSpecConstantTrue)));
        break;
    case SpvOpConstant:
    case SpvOpSpecConstant: read_number(r); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: spirv_set_value(r, spirv_construct(r)); break;
    case SpvOpConstantNull:
        /* Any pointer may be null, even one that nothing may then use. */
        if (r->instr.type->kind != SPIRV_TYPE_POINTER)
            spirv_require_value_type(r, r->instr.type);
        spirv_set_value(r, (struct spirv_value){.kind = SPIRV_VALUE_ZERO});
        break;
    case SpvOpSpecConstantOp: read_operation(r); break;
    default: spirv_fail_unsupported(r);
    }

    struct spirv_id *id = r->instr.result;
    if (id->decorations && spirv_decorations(r, id).builtin == SpvBuiltInWorkgroupSize) {
        spirv_result_type(r, SPIRV_INT, 3, 32);
        r->workgroup_size = id;
    }
}
