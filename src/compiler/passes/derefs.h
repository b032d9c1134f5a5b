/* What the passes on variables share: walking derefs, and laying a variable out in bytes. */
#pragma once

#include "compiler/ir/io.h"

/* The index of the variable that a deref is part of. */
uint32_t ir_deref_root(const struct ir_function *function, ir_ref deref);

/* Whether an index on the way from the variable is not a constant. */
bool ir_deref_is_indirect(const struct ir_function *function, ir_ref deref);

/* One step like `step`, from another parent. */
ir_ref ir_deref_again(struct ir_builder *b, ir_ref parent, ir_ref step);

/* An element or member of an aggregate. */
ir_ref ir_deref_part(struct ir_builder *b, ir_ref parent, uint32_t index);

/* Emits a copy as a load and a store for each vector; with `keep_arrays`, as a copy for each array. */
void ir_expand_copy(struct ir_builder *b, ir_ref to, ir_ref from, bool keep_arrays);

/* The parts follow one another, each aligned to its components. A boolean takes 32 bits. */
struct ir_layout {
    uint32_t size, align;
    uint32_t offset;               /* in the structure around it, or of a variable in its memory */
    const struct ir_layout *parts; /* one for all elements, or one for each member */
};

struct ir_layout ir_lay_out(struct arena *arena, const struct ir_type *type);

/* The offset of a deref, if no index is indirect. `variable` is its variable's layout. */
uint32_t ir_constant_offset(const struct ir_function *function, const struct ir_layout *variable, ir_ref deref);

/* Emits the offset of a deref. An index past the end takes the last element. */
ir_ref ir_emit_offset(struct ir_builder *b, const struct ir_layout *variable, ir_ref deref);

static inline unsigned ir_stored_bit_size(unsigned bit_size)
{
    return bit_size == 1 ? 32 : bit_size;
}

static inline bool ir_is_local(const struct ir_shader *shader, uint32_t variable)
{
    return shader->variables.items[variable].mode == IR_MODE_LOCAL;
}

bool ir_has_locals(const struct ir_shader *shader);
