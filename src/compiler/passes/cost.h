/* What an instruction costs, and whether it may run where the program would not have run it. */
#pragma once

#include "compiler/ir/ir.h"

/* Roughly in machine instructions. */
static inline unsigned ir_cost(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOAD_CONST:
    case IR_OP_UNDEF:
    case IR_OP_VEC:
    case IR_OP_EXTRACT:
    case IR_OP_PHI:
    case IR_OP_ELSE:
    case IR_OP_END_IF:
    case IR_OP_DESCRIPTOR:
    case IR_OP_DEREF_VAR:
    case IR_OP_DEREF_ARRAY:
    case IR_OP_DEREF_STRUCT: return 0;
    case IR_OP_FDIV:
    case IR_OP_FRCP:
    case IR_OP_FRSQ:
    case IR_OP_FSQRT: return 2 * instr->components;
    case IR_OP_FEXP2:
    case IR_OP_FLOG2:
    case IR_OP_FSIN:
    case IR_OP_FCOS: return 4 * instr->components;
    case IR_OP_FPOW:
    case IR_OP_IDIV:
    case IR_OP_IREM:
    case IR_OP_IMOD:
    case IR_OP_UDIV:
    case IR_OP_UMOD: return 8 * instr->components;
    case IR_OP_TEX: return 8;
    default: return ir_has_trait(instr, IR_TRAIT_ALU) ? instr->components : 1;
    }
}

static inline bool ir_sources_are_constant(const struct ir_instr *code, const struct ir_instr *instr)
{
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (instr->src[i] && code[instr->src[i]].op != IR_OP_LOAD_CONST)
            return false;
    }
    return true;
}

/* A branch may be all that keeps an index in range or a descriptor from being read. */
static inline bool ir_can_speculate(const struct ir_instr *code, const struct ir_instr *instr)
{
    if (ir_has_trait(instr, IR_TRAIT_ALU))
        return true;
    switch (instr->op) {
    case IR_OP_VEC:
    case IR_OP_EXTRACT: return true;
    case IR_OP_DESCRIPTOR:
    case IR_OP_LOAD_PUSH_CONSTANT:
    case IR_OP_LOAD_CONSTANT:
    case IR_OP_LOAD_INPUT:
    case IR_OP_LOAD_INTERPOLATED_INPUT: return ir_sources_are_constant(code, instr);
    default: return ir_is_pure(instr) && (!instr->num_srcs || (ir_access_of(instr) & IR_ACCESS_SPECULATE));
    }
}
