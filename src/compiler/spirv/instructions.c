/* Hands an instruction in a block to its family, and translates the few that have none. */
#include "compiler/spirv/reader.h"

enum { MAX_STREAMS = 4 };

static void read_extended(struct spirv_reader *r)
{
    const struct spirv_id *set = spirv_id(r, spirv_word(r, 0));
    if (set->kind == SPIRV_ID_GLSL)
        spirv_read_glsl(r);
    else
        spirv_require(r, set->kind == SPIRV_ID_NON_SEMANTIC, "%%%u is not an instruction set", set->number);
}

static uint32_t read_stream(struct spirv_reader *r)
{
    spirv_require_stage(r, SPIRV_STAGE(GEOMETRY));
    uint32_t stream = r->instr.count ? spirv_constant(r, 0) : 0;
    spirv_require(r, stream < MAX_STREAMS, "there is no stream %u", stream);
    return stream;
}

/* OpUndef may name these types, although no variable could hold the result. */
static bool may_be_only_undefined(const struct spirv_type *type)
{
    return type->kind == SPIRV_TYPE_VOID || type->kind == SPIRV_TYPE_POINTER ||
           (type->kind == SPIRV_TYPE_ARRAY && !type->length);
}

static void read_other(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    switch (r->instr.op) {
    case SpvOpNop:
    case SpvOpAssumeTrueKHR:
    case SpvOpSelectionMerge:
    case SpvOpLoopMerge: break;
    case SpvOpExtInst: read_extended(r); break;
    case SpvOpPhi: spirv_read_phi(r); break;
    case SpvOpFunctionCall: spirv_read_call(r); break;
    case SpvOpExpectKHR: spirv_set_value(r, spirv_operand(r, 0, r->instr.type)); break;
    case SpvOpUndef:
        if (!may_be_only_undefined(r->instr.type))
            spirv_require_value_type(r, r->instr.type);
        spirv_set_value(r, (struct spirv_value){.kind = SPIRV_VALUE_UNDEF});
        break;
    case SpvOpEmitVertex:
    case SpvOpEmitStreamVertex: ir_emit_vertex(b, read_stream(r)); break;
    case SpvOpEndPrimitive:
    case SpvOpEndStreamPrimitive: ir_end_primitive(b, read_stream(r)); break;
    case SpvOpDemoteToHelperInvocation:
        spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
        ir_demote(b, ir_imm_bool(b, true));
        break;
    case SpvOpIsHelperInvocationEXT:
        spirv_require_stage(r, SPIRV_STAGE(FRAGMENT));
        spirv_set_result(r, ir_is_helper(b));
        break;
    case SpvOpSetMeshOutputsEXT: {
        spirv_require_stage(r, SPIRV_STAGE(MESH));
        ir_ref vertices = spirv_uint32(r, 0, 1);
        ir_set_mesh_outputs(b, vertices, spirv_uint32(r, 1, 1));
        break;
    }
    case SpvOpWritePackedPrimitiveIndices4x8NV: spirv_read_packed_indices(r); break;
    default: spirv_fail_unsupported(r);
    }
}

void spirv_read_instruction(struct spirv_reader *r)
{
    const struct spirv_id *result = r->instr.result;
    r->b->flags = r->float_flags;
    if (result && result->decorations && spirv_decorations(r, result).no_contraction)
        r->b->flags = IR_EXACT;

    switch (spirv_opcodes[r->instr.op].family) {
    case SPIRV_FAMILY_DEBUG: break;
    case SPIRV_FAMILY_MEMORY: spirv_read_memory(r); break;
    case SPIRV_FAMILY_COMPOSITE: spirv_read_composite(r); break;
    case SPIRV_FAMILY_IMAGE: spirv_read_image(r); break;
    case SPIRV_FAMILY_CONVERSION: spirv_read_conversion(r); break;
    case SPIRV_FAMILY_ARITHMETIC: spirv_read_arithmetic(r); break;
    case SPIRV_FAMILY_DERIVATIVE: spirv_read_derivative(r); break;
    case SPIRV_FAMILY_ATOMIC: spirv_read_atomic(r); break;
    case SPIRV_FAMILY_BARRIER: spirv_read_barrier(r); break;
    case SPIRV_FAMILY_SUBGROUP: spirv_read_subgroup(r); break;
    default: read_other(r);
    }
}
