/* Writes subgroup operations with those that are selected: ballot, shuffle, read_invocation, some quad swizzles, and
 * most reductions and inclusive scans of 32 bits.
 *
 *     r = read_first_invocation x     ->     r = read_invocation x, (find_lsb (ballot true))
 *
 * Any other scan follows links from each lane to the active one before it, and doubles their reach in each step.
 */
#include <math.h>

#include "compiler/ir/reduction.h"
#include "intel/compiler/lower.h"
#include "intel/compiler/machine.h"

static ir_ref own_lane(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
}

static ir_ref active_lanes(struct ir_builder *b)
{
    return ir_ballot(b, ir_imm_bool(b, true));
}

static ir_ref first_lane(struct ir_builder *b)
{
    return ir_find_lsb(b, active_lanes(b));
}

static bool is_selected(const struct ir_instr *instr)
{
    return instr->bit_size == 32 && instr->attr[0] != IR_REDUCTION_IMUL;
}

static ir_ref lower_scan(struct ir_builder *b, const struct ir_instr *instr)
{
    unsigned width = b->shader->info.subgroup_size;
    unsigned cluster = instr->op == IR_OP_REDUCE && instr->attr[1] ? MIN(instr->attr[1], width) : width;
    ir_ref lane = own_lane(b), members = active_lanes(b), none = ir_imm32(b, UINT32_MAX);
    if (cluster < width)
        members =
            ir_iand(b, members, ir_ishl(b, ir_imm32(b, bit_mask(cluster)), ir_iand_imm(b, lane, width - cluster)));
    ir_ref before = ir_ufind_msb(b, ir_iand(b, members, ir_inot(b, ir_ishl(b, none, lane))));

    ir_ref sum = is_selected(instr) ? ir_inclusive_scan(b, instr->src[0], instr->attr[0]) : instr->src[0],
           link = before;
    for (unsigned reach = 1; reach < cluster && !is_selected(instr); reach *= 2) {
        ir_ref at_start = ir_ieq(b, link, none);
        ir_ref longer = ir_alu(b, ir_reduction_op(instr->attr[0]), ir_shuffle(b, sum, link), sum, IR_NONE);
        sum = ir_bcsel(b, at_start, sum, longer);
        link = ir_bcsel(b, at_start, none, ir_shuffle(b, link, link));
    }
    if (instr->op == IR_OP_INCLUSIVE_SCAN)
        return sum;
    if (instr->op == IR_OP_REDUCE)
        return (cluster < width ? ir_shuffle : ir_read_invocation)(b, sum, ir_ufind_msb(b, members));
    if (instr->attr[0] == IR_REDUCTION_IADD || instr->attr[0] == IR_REDUCTION_IXOR)
        return (instr->attr[0] == IR_REDUCTION_IADD ? ir_isub : ir_ixor)(b, sum, instr->src[0]);
    ir_ref identity = ir_imm(b, instr->bit_size, ir_reduction_identity(instr->attr[0], instr->bit_size));
    return ir_bcsel(b, ir_ieq(b, before, none), identity, ir_shuffle(b, sum, before));
}

static ir_ref lower(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    ir_ref x = instr->num_srcs ? instr->src[0] : IR_NONE;
    switch (instr->op) {
    case IR_OP_ELECT: return ir_ieq(b, own_lane(b), first_lane(b));
    case IR_OP_VOTE_ANY: return ir_ine_imm(b, ir_ballot(b, x), 0);
    case IR_OP_VOTE_ALL: return ir_ieq_imm(b, ir_ballot(b, ir_inot(b, x)), 0);
    case IR_OP_INVERSE_BALLOT: return ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, x, own_lane(b)), 1), 0);
    case IR_OP_READ_FIRST_INVOCATION: return ir_read_invocation(b, x, first_lane(b));
    case IR_OP_QUAD_SWIZZLE: {
        if (intel_swizzle_run(instr->attr[0]))
            return IR_KEEP;
        ir_ref lane = own_lane(b), shift = ir_ishl_imm(b, ir_iand_imm(b, lane, 3), 1);
        ir_ref within = ir_iand_imm(b, ir_ushr(b, ir_imm32(b, instr->attr[0]), shift), 3);
        return ir_shuffle(b, x, ir_ior(b, ir_iand_imm(b, lane, ~3u), within));
    }
    case IR_OP_REDUCE:
    case IR_OP_INCLUSIVE_SCAN: return is_selected(instr) ? IR_KEEP : lower_scan(b, instr);
    default: return lower_scan(b, instr);
    }
}

bool intel_lower_subgroups(struct ir_shader *shader)
{
    return ir_lower(shader,
                    IR_OPS(IR_OP_ELECT, IR_OP_VOTE_ANY, IR_OP_VOTE_ALL, IR_OP_INVERSE_BALLOT,
                           IR_OP_READ_FIRST_INVOCATION, IR_OP_QUAD_SWIZZLE, IR_OP_REDUCE, IR_OP_INCLUSIVE_SCAN,
                           IR_OP_EXCLUSIVE_SCAN),
                    lower, NULL);
}
