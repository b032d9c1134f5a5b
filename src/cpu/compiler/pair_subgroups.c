/* Runs two subgroups side by side in one AVX-512 vector, by keeping each subgroup operation within its half.
 *
 *     sum = reduce x (iadd)      =>      sum = reduce x (iadd, cluster_size 8)
 *     y = shuffle x, from                y = shuffle x, (from & 7) | (lane & 8)
 */
#include "cpu/compiler/lower.h"

static ir_ref half_start(struct ir_builder *b)
{
    return ir_iand_imm(b, cpu_lane_index(b), CPU_SUBGROUP_SIZE);
}

static ir_ref invocation(struct ir_builder *b)
{
    return ir_iand_imm(b, cpu_lane_index(b), CPU_SUBGROUP_SIZE - 1);
}

static ir_ref half_ballot(struct ir_builder *b, ir_ref x)
{
    return ir_iand_imm(b, ir_ushr(b, ir_ballot(b, x), half_start(b)), bit_mask(CPU_SUBGROUP_SIZE));
}

/* The lowest active bit of each half, as a mask. */
static ir_ref elect(struct ir_builder *b)
{
    ir_ref active = ir_ballot(b, ir_imm_bool(b, true)), firsts = ir_imm32(b, 0);
    for (unsigned start = 0; start < CPU_MAX_WIDTH; start += CPU_SUBGROUP_SIZE) {
        ir_ref half = ir_iand_imm(b, active, bit_mask(CPU_SUBGROUP_SIZE) << start);
        firsts = ir_ior(b, firsts, ir_iand(b, half, ir_ineg(b, half)));
    }
    return ir_inverse_ballot(b, firsts);
}

static ir_ref scan(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref is_upper = ir_ine_imm(b, half_start(b), 0);
    ir_push_if(b, is_upper);
    ir_ref result = ir_emit(b, instr);
    ir_push_else(b, 1, &result);
    result = ir_emit(b, instr);
    ir_pop_if(b, 1, &result);
    return result;
}

ir_ref cpu_pair_subgroups(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref x = instr->num_srcs ? instr->src[0] : IR_NONE;
    switch (instr->op) {
    case IR_OP_ELECT: return elect(b);
    case IR_OP_BALLOT: return half_ballot(b, x);
    case IR_OP_VOTE_ANY: return ir_ine_imm(b, half_ballot(b, x), 0);
    case IR_OP_VOTE_ALL: return ir_ieq_imm(b, half_ballot(b, ir_inot(b, x)), 0);
    case IR_OP_INVERSE_BALLOT: return ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, x, invocation(b)), 1), 0);
    case IR_OP_SHUFFLE:
        return ir_shuffle(b, x, ir_ior(b, ir_iand_imm(b, instr->src[1], CPU_SUBGROUP_SIZE - 1), half_start(b)));
    case IR_OP_REDUCE:
        return instr->attr[1] && instr->attr[1] < CPU_SUBGROUP_SIZE
                   ? IR_KEEP
                   : ir_reduce(b, x, instr->attr[0], CPU_SUBGROUP_SIZE);
    case IR_OP_INCLUSIVE_SCAN:
    case IR_OP_EXCLUSIVE_SCAN: return scan(b, instr);
    default: return IR_KEEP;
    }
}
