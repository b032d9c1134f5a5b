/* Leaves selection only the subgroup operations on 32-bit values that the hardware has a short way for.
 *
 * Booleans become integers. A 64-bit reduction or scan visits the active lanes in a loop:
 *
 *     r = inclusive_scan x, iadd      =>      for each active lane l:  if l <= my lane:  r += read_invocation x, l
 */
#include "amd/compiler/select.h"
#include "compiler/ir/reduction.h"
#include "compiler/ir/rewrite.h"

static bool is_reduction(const struct ir_instr *instr)
{
    return instr->op == IR_OP_REDUCE || instr->op == IR_OP_INCLUSIVE_SCAN || instr->op == IR_OP_EXCLUSIVE_SCAN;
}

static ir_ref contributes(struct ir_builder *b, const struct ir_instr *instr, ir_ref lane)
{
    ir_ref own = ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
    if (instr->op != IR_OP_REDUCE)
        return instr->op == IR_OP_INCLUSIVE_SCAN ? ir_uge(b, own, lane) : ir_ult(b, lane, own);
    return instr->attr[1] ? ir_ult(b, ir_ixor(b, own, lane), ir_imm32(b, instr->attr[1])) : ir_imm_bool(b, true);
}

static ir_ref reduce_in_loop(struct ir_builder *b, const struct ir_instr *instr)
{
    enum { LEFT, SUM };
    ir_ref values[] = {ir_ballot(b, ir_imm_bool(b, true)), ir_imm(b, 64, ir_reduction_identity(instr->attr[0], 64))};
    ir_push_loop(b, ARRAY_SIZE(values), values);
    ir_break_if(b, ir_ieq_imm(b, values[LEFT], 0), 1, &values[SUM]);
    ir_ref lane = ir_find_lsb(b, values[LEFT]);
    ir_ref sum =
        ir_alu(b, ir_reduction_op(instr->attr[0]), values[SUM], ir_read_invocation(b, instr->src[0], lane), IR_NONE);
    values[SUM] = ir_bcsel(b, contributes(b, instr, lane), sum, values[SUM]);
    values[LEFT] = ir_iand(b, values[LEFT], ir_iadd_imm(b, values[LEFT], -1));
    ir_pop_loop(b, ARRAY_SIZE(values), values, &sum);
    return sum;
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, UNUSED void *data)
{
    if (instr->bit_size == 64 && is_reduction(instr))
        return reduce_in_loop(b, instr);
    if (instr->bit_size != 1)
        return IR_KEEP;
    struct ir_instr wide = *instr;
    ir_ref sources[] = {ir_b2i(b, 32, instr->src[0]), instr->num_srcs > 1 ? instr->src[1] : IR_NONE};
    wide.src = sources;
    wide.bit_size = 32;
    return ir_ine_imm(b, ir_emit(b, &wide), 0);
}

bool amd_lower_subgroups(struct ir_shader *shader)
{
    return ir_lower(shader,
                    IR_OPS(IR_OP_READ_FIRST_INVOCATION, IR_OP_READ_INVOCATION, IR_OP_SHUFFLE, IR_OP_QUAD_SWIZZLE,
                           IR_OP_REDUCE, IR_OP_INCLUSIVE_SCAN, IR_OP_EXCLUSIVE_SCAN),
                    lower_instruction, NULL);
}
