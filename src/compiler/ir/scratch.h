/* Side tables for one pass. The next pass reuses their memory, so a compile touches few pages. */
#pragma once

#include "compiler/ir/ir.h"

/* Gives up all tables of the pass before. */
void ir_scratch_reset(const struct ir_shader *shader);
void *ir_scratch_alloc(const struct ir_shader *shader, size_t size);

/* `count` zeroed values of `type`. */
#define ir_scratch_new(shader, type, count) ((type *)ir_scratch_alloc(shader, sizeof(type) * (size_t)(count)))
