/* Which values differ between the lanes of a vector, and what to do where the hardware cannot mask them. */
#pragma once

#include "compiler/ir/rewrite.h"

/* Sets IR_DIVERGENT on each value that may differ between active lanes, each `if` that they may take differently, each
 * `break` that may not take all the lanes in its loop, and each `loop` that has such a break. */
void ir_analyze_divergence(struct ir_shader *shader);

static inline bool ir_is_divergent(const struct ir_instr *instr)
{
    return instr->flags & IR_DIVERGENT;
}

/* Whether `mask` is true in any lane, active or not. */
static inline ir_ref ir_any_lane(struct ir_builder *b, ir_ref mask)
{
    return ir_is_const(b, mask) ? mask : ir_ine_imm(b, ir_lane_bits(b, mask), 0);
}

/* Lowers one instruction, as an ir_lowering does. `old` is its place in the analysed code, and `mask` is true in the
 * active lanes. Where the instruction is not pure, at least one is. */
typedef ir_ref ir_masked_lowering(struct ir_rewrite *rewrite, ir_ref old, const struct ir_instr *instr, ir_ref mask,
                                  void *data);

/* Makes all control flow uniform, and offers each instruction that is not arithmetic to `lower`. */
bool ir_lower_masks(struct ir_shader *shader, ir_masked_lowering *lower, void *data);
