/* What a machine tells the shared compiler about itself. Each device has one or more of these tables. */
#pragma once

#include "compiler/ir/ir.h"

/* Operations that a target lacks; ir_lower_alu() writes them with others. */
enum target_lowering {
    TARGET_LOWER_FDIV = BIT(0),                 /* to frcp */
    TARGET_LOWER_FPOW = BIT(1),                 /* to fexp2 and flog2 */
    TARGET_LOWER_FSAT = BIT(2),                 /* to fmin and fmax */
    TARGET_LOWER_FFRACT = BIT(3),               /* to ffloor */
    TARGET_LOWER_FSUB = BIT(4),                 /* to fadd and fneg */
    TARGET_LOWER_SIGN = BIT(5),                 /* fsign, isign */
    TARGET_LOWER_LDEXP = BIT(6),                /* and fquantize2f16 */
    TARGET_LOWER_IDIV = BIT(7),                 /* idiv, irem, imod, udiv, umod */
    TARGET_LOWER_MUL_HIGH = BIT(8),             /* imul_high, umul_high */
    TARGET_LOWER_BITFIELD = BIT(9),             /* ubfe, ibfe, bitfield_insert: to shifts */
    TARGET_LOWER_BIT_SCAN = BIT(10),            /* bit_count, find_lsb, ufind_msb, ifind_msb, bitfield_reverse */
    TARGET_LOWER_UNSIGNED_CONVERSION = BIT(11), /* u2f, f2u: to the signed ones */
};

struct target {
    const char *name;
    uint32_t lowerings; /* enum target_lowering */

    /* The bit size that an 8-bit or 16-bit operation is widened to, or 0 to leave it. */
    unsigned (*widen)(const struct ir_instr *instr, unsigned bit_size);

    uint16_t max_unrolled_size; /* instructions in a loop after unrolling */
    uint16_t sampling_size;     /* instructions that a `tex` adds to that, if the target samples by program */
    uint16_t max_select_size;   /* instructions in the arms of an `if` that becomes selects */
    uint16_t max_indexed_size;  /* elements of a local array that is indexed with selects; longer ones go to scratch */
    uint16_t max_loop_values;   /* phis and hoisted values that a loop can keep in registers; 0 for any number */
    uint16_t max_shared_rise;   /* instructions that a load of shared memory passes to be merged; 0 for any number */
    uint8_t max_access_bytes;   /* what adjacent loads or stores are merged up to; 0 merges none */
    bool packs_narrow_access;   /* adjacent 8-bit and 16-bit values in memory move as dwords */
    bool has_byte_dots;         /* idot_4x8 and udot_4x8 */
    bool texels_diverge;        /* an image answers each lane, and making one value of that costs more than it saves */
    bool payload_needs_shared;  /* the task payload cannot take atomics or 8-bit and 16-bit access */
    bool zeroes_variables;      /* a variable in registers is zero until its first store, as many shaders assume */
    bool widens_interface;      /* 16-bit inputs and outputs are converted from and to 32 bits */
};
