/* Turns each copy into loads and stores.
 *
 *     copy a, b    ->    store a[0], load b[0]
 *                        store a[1], load b[1]
 */
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

static ir_ref lower(struct ir_builder *b, const struct ir_instr *copy, UNUSED void *data)
{
    ir_expand_copy(b, copy->src[0], copy->src[1], false);
    return IR_REMOVE;
}

bool ir_lower_copies(struct ir_shader *shader)
{
    return ir_lower(shader, IR_OPS(IR_OP_COPY_DEREF), lower, NULL);
}
