/* Splits copies of structures, so that their vectors can become SSA values while their arrays stay whole.
 *
 *     copy a, b    ->    store a.vector, load b.vector
 *                        copy a.array, b.array
 */
#include "compiler/passes/derefs.h"
#include "compiler/passes/variables.h"

static ir_ref split(struct ir_builder *b, const struct ir_instr *copy, UNUSED void *data)
{
    if (ir_get(b, copy->src[0])->deref.type->kind == IR_TYPE_ARRAY)
        return IR_KEEP;
    ir_expand_copy(b, copy->src[0], copy->src[1], true);
    return IR_REMOVE;
}

bool ir_split_copies(struct ir_shader *shader)
{
    return ir_lower(shader, IR_OPS(IR_OP_COPY_DEREF), split, NULL);
}
