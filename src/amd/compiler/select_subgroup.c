/* Subgroup operations. A reduction turns on all lanes, gives the inactive ones the identity, and combines lanes by DPP
 * within each row of 16. */
#include "amd/compiler/select.h"
#include "compiler/ir/reduction.h"

enum { ROW = 16, SWAP_NEIGHBOURS = 1 | 0 << 2 | 3 << 4 | 2 << 6, SWAP_PAIRS = 2 | 3 << 2 | 0 << 4 | 1 << 6 };

struct reduction {
    struct amd_selector *s;
    enum amd_opcode opcode;
    struct mir_operand identity;
};

/* Lanes without a source get `fallback`. */
static struct mir_operand move_lanes(struct amd_selector *s, struct mir_operand x, unsigned control,
                                     struct mir_operand fallback)
{
    return amd_vector_with(s, AMD_V_MOV_B32, AMD_USES(x, mir_flagged(amd_in_vgprs(s, fallback), MIR_TIED)),
                           &(struct amd_attributes){.dpp = true, .immediate = control});
}

/* Combines each lane with the one that `control` names, if there is one. */
static struct mir_operand combine(const struct reduction *reduction, struct mir_operand x, unsigned control)
{
    struct amd_selector *s = reduction->s;
    if (amd_opcodes[reduction->opcode].encoding != AMD_ENCODING_VOP2)
        return amd_vector(s, reduction->opcode, move_lanes(s, x, control, reduction->identity), x);
    return amd_vector_with(s, reduction->opcode, AMD_USES(x, x, mir_flagged(x, MIR_TIED)),
                           &(struct amd_attributes){.dpp = true, .immediate = control});
}

static struct mir_operand read_lane(struct amd_selector *s, struct mir_operand x, unsigned lane)
{
    return amd_vector(s, AMD_V_READLANE_B32, x, mir_constant(lane));
}

static struct mir_operand reduce(const struct reduction *reduction, struct mir_operand x, unsigned cluster)
{
    static const unsigned steps[] = {SWAP_NEIGHBOURS, SWAP_PAIRS, AMD_DPP_ROW_HALF_MIRROR, AMD_DPP_ROW_MIRROR};
    struct amd_selector *s = reduction->s;
    for (unsigned i = 0; i < MIN(log2_floor(cluster), ARRAY_SIZE(steps)); i++)
        x = combine(reduction, x, steps[i]);
    if (cluster <= ROW)
        return x;
    return read_lane(s, amd_vector(s, reduction->opcode, read_lane(s, x, 0), x), ROW);
}

static struct mir_operand scan(const struct reduction *reduction, struct mir_operand x, bool exclusive)
{
    struct amd_selector *s = reduction->s;
    if (exclusive) {
        const struct mir_operand across = read_lane(s, x, ROW - 1);
        x = move_lanes(s, x, AMD_DPP_ROW_SHR + 1, reduction->identity);
        x = amd_vector(s, AMD_V_WRITELANE_B32, across, mir_constant(ROW), mir_flagged(x, MIR_TIED));
    }
    for (unsigned distance = 1; distance < ROW; distance *= 2)
        x = combine(reduction, x, AMD_DPP_ROW_SHR + distance);
    const struct mir_operand both_rows = amd_vector(s, reduction->opcode, read_lane(s, x, ROW - 1), x);
    return amd_vector(s, AMD_V_CNDMASK_B32, both_rows, x, mir_constant(bit_mask(ROW)));
}

static struct mir_operand copy_to(struct amd_selector *s, enum amd_file file, struct mir_operand x)
{
    return amd_emit(s, AMD_V_MOV_B32, amd_temp(s, file, 1), &x, 1, NULL)->defs[0];
}

/* While all lanes are on, no ordinary VGPR is touched: its inactive lanes may belong to other values. */
static struct mir_operand select_reduction(struct amd_selector *s, const struct ir_instr *instr)
{
    const struct reduction reduction = {s, amd_vector_opcode(ir_reduction_op(instr->attr[0])),
                                        mir_constant(ir_reduction_identity(instr->attr[0], 32))};
    struct mir_operand x = copy_to(s, AMD_FILE_WAVE, amd_value(s, instr->src[0]));
    const struct mir_operand active = amd_temp(s, AMD_FILE_SCALAR, 1);
    amd_emit(s, AMD_S_OR_SAVEEXEC_B32, active, AMD_USES(mir_constant(UINT32_MAX)), NULL)->flags |= MIR_EFFECT;
    s->vector_file = AMD_FILE_WAVE;
    x = amd_vector(s, AMD_V_CNDMASK_B32, reduction.identity, x, active);
    if (instr->op == IR_OP_REDUCE)
        x = reduce(&reduction, x, instr->attr[1] ?: AMD_WAVE_SIZE);
    else
        x = scan(&reduction, x, instr->op == IR_OP_EXCLUSIVE_SCAN);
    s->vector_file = AMD_FILE_VECTOR;
    amd_emit(s, AMD_S_MOV_B32, amd_special(AMD_EXEC), &active, 1, NULL);
    return amd_is_vector(x) ? copy_to(s, AMD_FILE_VECTOR, x) : x;
}

static struct mir_operand select_lane_move(struct amd_selector *s, const struct ir_instr *instr)
{
    const struct mir_operand x = amd_value(s, instr->src[0]);
    if (!amd_is_vector(x) || instr->op == IR_OP_READ_FIRST_INVOCATION)
        return amd_as_scalar(s, x);
    if (instr->op == IR_OP_QUAD_SWIZZLE)
        return amd_vector_with(
            s, AMD_V_MOV_B32, AMD_USES(x),
            &(struct amd_attributes){.dpp = true, .zero_outside = true, .immediate = instr->attr[0]});
    const struct mir_operand lane = amd_value(s, instr->src[1]);
    if (instr->op == IR_OP_READ_INVOCATION || !amd_is_vector(lane))
        return amd_vector(s, AMD_V_READLANE_B32, x,
                          lane.kind == MIR_CONSTANT ? mir_constant(lane.constant % AMD_WAVE_SIZE)
                                                    : amd_as_scalar(s, lane));
    const struct mir_operand address = amd_vector(s, AMD_V_LSHLREV_B32, mir_constant(2), lane);
    return amd_emit(s, AMD_DS_BPERMUTE_B32, amd_temp(s, AMD_FILE_VECTOR, 1), AMD_USES(address, x), NULL)->defs[0];
}

/* The 32-bit instruction could not make a mask of all lanes. */
struct mir_operand amd_first_lanes(struct amd_selector *s, const struct ir_instr *instr, struct mir_operand pair)
{
    return amd_emit(s, AMD_S_BFM_B64, pair, AMD_USES(amd_as_scalar(s, amd_value(s, instr->src[0])), mir_constant(0)),
                    NULL)
        ->defs[0];
}

bool amd_select_subgroup(struct amd_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = amd_ir(s, ref);
    const struct mir_operand exec = amd_special(AMD_EXEC), all = mir_constant(UINT32_MAX), none = mir_constant(0);
    struct mir_operand result;
    switch (instr->op) {
    case IR_OP_LOAD_SYSTEM_VALUE: result = amd_vector(s, AMD_V_MBCNT_LO_U32_B32, all, none); break;
    case IR_OP_AMD_FIRST_LANES:
        result = mir_part(amd_first_lanes(s, instr, amd_temp(s, AMD_FILE_SCALAR, 2)), 0, 1);
        break;
    case IR_OP_ELECT:
        result = amd_scalar(s, AMD_S_LSHL_B32, mir_constant(1), amd_scalar(s, AMD_S_FF1_I32_B32, exec));
        break;
    case IR_OP_BALLOT: result = amd_scalar(s, AMD_S_AND_B32, amd_value(s, instr->src[0]), exec); break;
    case IR_OP_VOTE_ANY:
        result = amd_choose(s, (struct amd_test){AMD_S_AND_B32, exec, amd_value(s, instr->src[0])}, all, none);
        break;
    case IR_OP_VOTE_ALL:
        result = amd_choose(s, (struct amd_test){AMD_S_ANDN2_B32, exec, amd_value(s, instr->src[0])}, none, all);
        break;
    case IR_OP_INVERSE_BALLOT: result = amd_as_scalar(s, amd_value(s, instr->src[0])); break;
    case IR_OP_READ_FIRST_INVOCATION:
    case IR_OP_READ_INVOCATION:
    case IR_OP_SHUFFLE:
    case IR_OP_QUAD_SWIZZLE: result = select_lane_move(s, instr); break;
    case IR_OP_REDUCE:
    case IR_OP_INCLUSIVE_SCAN:
    case IR_OP_EXCLUSIVE_SCAN: result = select_reduction(s, instr); break;
    default: return false;
    }
    amd_define(s, ref, result);
    return true;
}
