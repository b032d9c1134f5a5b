/* Compares what one expression gives before and after passes, on many inputs at once. */
#pragma once

#include "compiler/ir/builder.h"

enum { EXPRESSION_LANES = 32, EXPRESSION_INPUTS = 4 };

struct expression_values {
    uint64_t inputs[EXPRESSION_LANES][EXPRESSION_INPUTS];
    uint64_t results[EXPRESSION_LANES];
};

/* Starts a verbatim builder on a new shader. */
void expression_begin(struct ir_builder *b, struct arena *arena, const struct target *target);

/* The low bits of one of the lane's inputs. */
ir_ref expression_input(struct ir_builder *b, unsigned index, unsigned bit_size);

/* Stores the result and finishes the builder. */
void expression_end(struct ir_builder *b, ir_ref result);

/* Fills in the results. */
void expression_run(const struct ir_shader *shader, struct expression_values *values);

/* The operation with this name, or IR_OP_NOP. */
enum ir_op expression_find_op(const char *name, size_t length);
