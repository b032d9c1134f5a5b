/* Exports, attribute fetches and interpolation. */
#include "amd/compiler/select.h"

enum { BUFFER_DWORDS = 4 };

static void select_export(struct amd_selector *s, const struct ir_instr *instr)
{
    const bool compressed = instr->attr[1];
    struct amd_attributes attributes = {.immediate = instr->attr[0], .compressed = compressed, .done = instr->attr[2]};
    struct mir_operand uses[AMD_MAX_SOURCES] = {0};
    for (unsigned i = 0; i < AMD_MAX_SOURCES; i++) {
        if (!instr->src[i])
            continue;
        uses[i] = amd_in_vgprs(s, s->parts[instr->src[i]][0]);
        attributes.dmask |= compressed ? 3u << 2 * i : BIT(i);
    }
    amd_emit(s, AMD_EXP, AMD_NONE, uses, AMD_MAX_SOURCES, &attributes);
}

static void select_vertex_fetch(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const struct mir_operand descriptor = amd_temp(s, AMD_FILE_SCALAR, BUFFER_DWORDS);
    amd_emit(s, AMD_S_LOAD_DWORDX4, descriptor, AMD_USES(amd_value(s, instr->src[0]), amd_special(AMD_NULL)),
             &(struct amd_attributes){.immediate = instr->attr[0] * AMD_BUFFER_DESCRIPTOR_SIZE});
    amd_load_formatted(s, ref, amd_value(s, instr->src[1]), descriptor);
}

/* M0 has told the hardware since the start where the attributes are. */
static struct mir_operand select_interpolation(struct amd_selector *s, const struct ir_instr *instr)
{
    const struct amd_attributes attributes = {.immediate = instr->attr[0], .dim = instr->attr[1]};
    if (instr->op == IR_OP_AMD_LOAD_FLAT)
        return amd_emit(s, AMD_V_INTERP_MOV_F32, amd_temp(s, AMD_FILE_VECTOR, 1), NULL, 0, &attributes)->defs[0];
    const struct mir_operand first = amd_in_vgprs(s, amd_value(s, instr->src[0])),
                             second = amd_in_vgprs(s, amd_value(s, instr->src[1]));
    const struct mir_operand half_done = amd_vector_with(s, AMD_V_INTERP_P1_F32, AMD_USES(first), &attributes);
    return amd_vector_with(s, AMD_V_INTERP_P2_F32, AMD_USES(second, mir_flagged(half_done, MIR_TIED)), &attributes);
}

bool amd_select_graphics(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    switch (instr->op) {
    case IR_OP_AMD_EXPORT: select_export(s, instr); break;
    case IR_OP_AMD_LOAD_VERTEX: select_vertex_fetch(s, ref); break;
    case IR_OP_AMD_INTERPOLATE:
    case IR_OP_AMD_LOAD_FLAT: amd_define(s, ref, select_interpolation(s, instr)); break;
    case IR_OP_AMD_PACK_HALVES:
        amd_define(s, ref,
                   amd_vector(s, AMD_V_CVT_PKRTZ_F16_F32, amd_value(s, instr->src[0]), amd_value(s, instr->src[1])));
        break;
    case IR_OP_AMD_KEEP_PIXELS:
        amd_emit(s, AMD_S_AND_B32, amd_special(AMD_EXEC), AMD_USES(amd_special(AMD_EXEC), amd_value(s, instr->src[0])),
                 NULL);
        break;
    case IR_OP_AMD_MESSAGE:
        amd_emit(s, AMD_S_MOV_B32, amd_special(AMD_M0), AMD_USES(amd_as_scalar(s, amd_value(s, instr->src[0]))), NULL);
        amd_emit(s, AMD_S_SENDMSG, AMD_NONE, NULL, 0, &(struct amd_attributes){.immediate = instr->attr[0]});
        break;
    default: return false;
    }
    return true;
}
