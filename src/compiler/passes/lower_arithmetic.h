/* What the lowerings of arithmetic share. Each takes an instruction and emits what replaces it. */
#pragma once

#include "compiler/ir/rewrite.h"
#include "compiler/passes/opt.h"

/* idiv, irem, imod, udiv or umod, of any size. */
ir_ref ir_expand_division(struct ir_builder *b, const struct ir_instr *instr);

/* imul_high or umul_high, of any size. */
ir_ref ir_expand_mul_high(struct ir_builder *b, const struct ir_instr *instr);

/* Any operation on 64-bit integers; IR_KEEP for others. */
ir_ref ir_expand_int64(struct ir_builder *b, const struct ir_instr *instr, void *data);

/* An operation on 8 or 16 bits, done with `wide` bits. */
ir_ref ir_expand_narrow(struct ir_builder *b, const struct ir_instr *instr, unsigned wide);

/* The size that an operation works at: that of its sources for a comparison or a bit count. */
static inline unsigned ir_operand_size(const struct ir_builder *b, const struct ir_instr *instr)
{
    return ir_get(b, instr->src[instr->op == IR_OP_BCSEL])->bit_size;
}
