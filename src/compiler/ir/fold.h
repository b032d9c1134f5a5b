/* The value of arithmetic on constants. */
#pragma once

#include "compiler/ir/ir.h"

/* Computes one component from one component of each source; `bits` is the size of the first source. Returns false for
 * an operation whose table gives no value. */
bool ir_evaluate(const struct ir_instr *instr, unsigned bits, const uint64_t *sources, uint64_t *result);

/* Between a float of 16, 32 or 64 bits and its value. Rounds to the nearest even. */
double ir_float_value(uint64_t bits, unsigned bit_size);
uint64_t ir_float_bits(double value, unsigned bit_size);
