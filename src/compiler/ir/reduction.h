/* The arithmetic behind each subgroup reduction and scan. */
#pragma once

#include <math.h>

#include "compiler/ir/fold.h"

static inline enum ir_op ir_reduction_op(enum ir_reduction reduction)
{
    static const enum ir_op ops[] = {
        [IR_REDUCTION_IADD] = IR_OP_IADD, [IR_REDUCTION_FADD] = IR_OP_FADD, [IR_REDUCTION_IMUL] = IR_OP_IMUL,
        [IR_REDUCTION_FMUL] = IR_OP_FMUL, [IR_REDUCTION_IMIN] = IR_OP_IMIN, [IR_REDUCTION_UMIN] = IR_OP_UMIN,
        [IR_REDUCTION_FMIN] = IR_OP_FMIN, [IR_REDUCTION_IMAX] = IR_OP_IMAX, [IR_REDUCTION_UMAX] = IR_OP_UMAX,
        [IR_REDUCTION_FMAX] = IR_OP_FMAX, [IR_REDUCTION_IAND] = IR_OP_IAND, [IR_REDUCTION_IOR] = IR_OP_IOR,
        [IR_REDUCTION_IXOR] = IR_OP_IXOR,
    };
    return ops[reduction];
}

/* The bits of the value that leaves any other unchanged. */
static inline uint64_t ir_reduction_identity(enum ir_reduction reduction, unsigned bit_size)
{
    switch (reduction) {
    case IR_REDUCTION_IMUL: return 1;
    case IR_REDUCTION_FMUL: return ir_float_bits(1, bit_size);
    case IR_REDUCTION_IMIN: return bit_mask(bit_size - 1);
    case IR_REDUCTION_IMAX: return BIT64(bit_size - 1);
    case IR_REDUCTION_FMIN: return ir_float_bits(INFINITY, bit_size);
    case IR_REDUCTION_FMAX: return ir_float_bits(-INFINITY, bit_size);
    case IR_REDUCTION_UMIN:
    case IR_REDUCTION_IAND: return bit_mask(bit_size);
    default: return 0;
    }
}
