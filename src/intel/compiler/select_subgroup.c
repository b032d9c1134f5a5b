/* Selects the operations that cross lanes. A value is first copied to a run of the scalar file, where all its lanes are
 * next to each other and may be written without the mask. */
#include "compiler/ir/reduction.h"
#include "intel/compiler/lower.h"
#include "intel/compiler/selector.h"

static struct mir_operand flag_register(struct intel_selector *s)
{
    return intel_typed(mir_register(INTEL_ARCHITECTURE_FILE, INTEL_ARF_FLAG, 1),
                       s->program->width > 16 ? INTEL_UD : INTEL_UW);
}

/* A test changes only the bits of active lanes. */
static struct mir_operand ballot(struct intel_selector *s, struct mir_operand value)
{
    struct mir_operand zero = intel_immediate(0, INTEL_UW);
    intel_append(s, INTEL_MIR(INTEL_OP_MOV), flag_register(s), 1, &zero)->attr[INTEL_ATTR_CONTROLS] = INTEL_ONCE;
    intel_append(s, INTEL_MIR(INTEL_OP_MOV), intel_null(INTEL_UD), 1, &value)->attr[INTEL_ATTR_CONDITION] =
        INTEL_COND_NE;
    s->flag = IR_NONE;
    return intel_unary(s, INTEL_OP_MOV, intel_new_scalar(s), flag_register(s));
}

static struct mir_operand new_lanes(struct intel_selector *s)
{
    return intel_modified(intel_new_run(s, s->program->width), INTEL_PER_LANE);
}

static struct mir_operand new_beside(struct intel_selector *s, struct mir_operand operand)
{
    return intel_is_per_lane(operand) ? intel_new_vector(s, 1) : intel_new_scalar(s);
}

static struct mir_operand pick_lane(struct intel_selector *s, struct mir_operand value, struct mir_operand lane)
{
    if (!intel_is_per_lane(value))
        return value;
    unsigned last = s->program->width - 1;
    struct mir_operand lanes = intel_unary(s, INTEL_OP_MOV, new_lanes(s), value), result = new_beside(s, lane);
    if (lane.kind == MIR_CONSTANT)
        return intel_unary(s, INTEL_OP_MOV, result,
                           intel_modified(mir_part(lanes, lane.constant & last, 1), INTEL_PER_LANE));
    lane = intel_binary(s, INTEL_OP_AND, new_beside(s, lane), lane, intel_immediate(last, INTEL_UD));
    lane = intel_binary(s, INTEL_OP_SHL, new_beside(s, lane), lane, intel_immediate(2, INTEL_UD));
    intel_append(s, INTEL_MIR_PICK_LANE, result, 2, (struct mir_operand[]){lanes, lane});
    return result;
}

struct mir_operand intel_in_scalar(struct intel_selector *s, struct mir_operand operand)
{
    if (!intel_is_per_lane(operand))
        return operand;
    struct mir_operand active = ballot(s, intel_immediate(UINT32_MAX, INTEL_UD));
    return pick_lane(s, operand, intel_unary(s, INTEL_OP_FBL, intel_new_scalar(s), active));
}

static struct mir_operand reduce(struct intel_selector *s, const struct ir_instr *source)
{
    static const struct {
        uint8_t opcode, type, condition;
    } steps[] = {
        [IR_REDUCTION_IADD] = {INTEL_OP_ADD, INTEL_D},
        [IR_REDUCTION_FADD] = {INTEL_OP_ADD, INTEL_F},
        [IR_REDUCTION_FMUL] = {INTEL_OP_MUL, INTEL_F},
        [IR_REDUCTION_IMIN] = {INTEL_OP_SEL, INTEL_D, INTEL_COND_LT},
        [IR_REDUCTION_UMIN] = {INTEL_OP_SEL, INTEL_UD, INTEL_COND_LT},
        [IR_REDUCTION_FMIN] = {INTEL_OP_SEL, INTEL_F, INTEL_COND_LT},
        [IR_REDUCTION_IMAX] = {INTEL_OP_SEL, INTEL_D, INTEL_COND_GE},
        [IR_REDUCTION_UMAX] = {INTEL_OP_SEL, INTEL_UD, INTEL_COND_GE},
        [IR_REDUCTION_FMAX] = {INTEL_OP_SEL, INTEL_F, INTEL_COND_GE},
        [IR_REDUCTION_IAND] = {INTEL_OP_AND, INTEL_UD},
        [IR_REDUCTION_IOR] = {INTEL_OP_OR, INTEL_UD},
        [IR_REDUCTION_IXOR] = {INTEL_OP_XOR, INTEL_UD},
    };
    const enum ir_reduction reduction = source->attr[0];
    const unsigned cluster = source->op == IR_OP_REDUCE ? source->attr[1] : 0;
    const bool is_whole = source->op == IR_OP_REDUCE && !cluster;
    struct mir_operand result = is_whole ? intel_new_scalar(s) : intel_new_vector(s, 1), lanes = new_lanes(s);
    struct mir_instr *instr =
        mir_append(s->base.program, is_whole ? INTEL_MIR_REDUCE : INTEL_MIR_SCAN, 2 + is_whole, 2);
    instr->defs[0] = intel_typed(result, steps[reduction].type);
    instr->defs[1] = mir_flagged(lanes, MIR_EARLY);
    if (is_whole)
        instr->defs[2] = mir_flagged(intel_new_run(s, 1), MIR_EARLY);
    instr->uses[0] = intel_part(s, source->src[0], 0);
    instr->attr[INTEL_ATTR_CLUSTER] = cluster;
    instr->uses[1] = intel_immediate(ir_reduction_identity(reduction, 32), INTEL_UD);
    instr->attr[INTEL_ATTR_OPCODE] = steps[reduction].opcode;
    instr->attr[INTEL_ATTR_CONDITION] = steps[reduction].condition;
    return result;
}

bool intel_select_subgroup(struct intel_selector *s, ir_ref ref)
{
    const struct ir_instr *instr = intel_ir(s, ref);
    if (instr->op == IR_OP_BALLOT) {
        intel_define(s, ref, ballot(s, intel_part(s, instr->src[0], 0)));
    } else if (instr->op == IR_OP_REDUCE || instr->op == IR_OP_INCLUSIVE_SCAN) {
        intel_define(s, ref, reduce(s, instr));
    } else if (instr->op == IR_OP_QUAD_SWIZZLE) {
        unsigned dwords = DIV_ROUND_UP(instr->bit_size, 32), run = intel_swizzle_run(instr->attr[0]);
        struct mir_operand *parts = intel_define_parts(s, ref, dwords);
        for (unsigned i = 0; i < dwords; i++) {
            struct mir_operand value = intel_part(s, instr->src[0], i);
            parts[i] = intel_is_per_lane(value) ? intel_spread(s, value, instr->attr[0] % 4, run, run) : value;
        }
    } else if (instr->op == IR_OP_SHUFFLE || instr->op == IR_OP_READ_INVOCATION) {
        struct mir_operand lane = intel_part(s, instr->src[1], 0);
        if (!ir_is_divergent(instr))
            lane = intel_in_scalar(s, lane);
        unsigned dwords = DIV_ROUND_UP(instr->bit_size, 32);
        struct mir_operand *parts = intel_define_parts(s, ref, dwords);
        for (unsigned i = 0; i < dwords; i++)
            parts[i] = pick_lane(s, intel_part(s, instr->src[0], i), lane);
    } else {
        return false;
    }
    return true;
}
