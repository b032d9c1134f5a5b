/* Derives the system values of workgroups and subgroups from the few that a machine supplies. With only the local
 * index, in a workgroup of 8 x 4 x 1:
 *
 *     id = load_system_value local_invocation_id        index = load_system_value local_invocation_index
 *                                                  =>   id = vec (index % 8), (index / 8), 0
 */
#include "compiler/passes/link.h"

struct deriver {
    struct ir_builder *b;
    const struct ir_shader_info *info;
    uint64_t native;
};

static bool is_native(const struct deriver *deriver, enum ir_system_value value)
{
    return deriver->native & BIT64(value);
}

static ir_ref load_scalar(const struct deriver *deriver, enum ir_system_value value)
{
    return ir_load_system_value(deriver->b, 1, 32, value);
}

static ir_ref load_axis(const struct deriver *deriver, enum ir_system_value value, unsigned axis)
{
    return ir_extract(deriver->b, ir_load_system_value(deriver->b, 3, 32, value), axis);
}

static ir_ref local_index(const struct deriver *deriver);

static ir_ref local_id(const struct deriver *deriver, unsigned axis)
{
    struct ir_builder *b = deriver->b;
    const uint16_t *size = deriver->info->workgroup_size;
    if (size[axis] == 1)
        return ir_imm32(b, 0);
    if (is_native(deriver, IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID))
        return load_axis(deriver, IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID, axis);

    unsigned below = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    ir_ref id = ir_udiv(b, local_index(deriver), ir_imm32(b, below));
    bool is_outermost = below * size[axis] == ir_workgroup_invocations(deriver->info);
    return is_outermost ? id : ir_umod(b, id, ir_imm32(b, size[axis]));
}

static ir_ref subgroup_id(const struct deriver *deriver)
{
    if (ir_workgroup_invocations(deriver->info) <= deriver->info->subgroup_size)
        return ir_imm32(deriver->b, 0);
    if (is_native(deriver, IR_SYSTEM_VALUE_SUBGROUP_ID))
        return load_scalar(deriver, IR_SYSTEM_VALUE_SUBGROUP_ID);
    return ir_udiv(deriver->b, local_index(deriver), ir_imm32(deriver->b, deriver->info->subgroup_size));
}

static ir_ref local_index(const struct deriver *deriver)
{
    struct ir_builder *b = deriver->b;
    if (is_native(deriver, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX))
        return load_scalar(deriver, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
    if (!is_native(deriver, IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID)) {
        assert(is_native(deriver, IR_SYSTEM_VALUE_SUBGROUP_ID));
        ir_ref first = ir_imul_imm(b, subgroup_id(deriver), deriver->info->subgroup_size);
        return ir_iadd(b, first, load_scalar(deriver, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION));
    }
    ir_ref index = ir_imm32(b, 0);
    for (int axis = 2; axis >= 0; axis--) {
        index = ir_imul_imm(b, index, deriver->info->workgroup_size[axis]);
        index = ir_iadd(b, index, local_id(deriver, axis));
    }
    return index;
}

static ir_ref invocation_id(const struct deriver *deriver, bool global)
{
    struct ir_builder *b = deriver->b;
    ir_ref id[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        id[axis] = local_id(deriver, axis);
        if (global) {
            ir_ref workgroup = load_axis(deriver, IR_SYSTEM_VALUE_WORKGROUP_ID, axis);
            id[axis] = ir_iadd(b, ir_imul_imm(b, workgroup, deriver->info->workgroup_size[axis]), id[axis]);
        }
    }
    return ir_vec(b, 3, id);
}

static ir_ref lower_value(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct ir_shader_info *info = &b->shader->info;
    const struct deriver deriver = {b, info, *(const uint64_t *)data};
    enum ir_system_value value = instr->attr[0];
    /* Even a native local id is rebuilt, so that the axes of size 1 become constants. */
    if (value == IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID)
        return invocation_id(&deriver, false);
    if (is_native(&deriver, value))
        return IR_KEEP;

    switch (value) {
    case IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID: return invocation_id(&deriver, true);
    case IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX: return local_index(&deriver);
    case IR_SYSTEM_VALUE_SUBGROUP_ID: return info->subgroup_size ? subgroup_id(&deriver) : IR_KEEP;
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE: return info->subgroup_size ? ir_imm32(b, info->subgroup_size) : IR_KEEP;
    case IR_SYSTEM_VALUE_NUM_SUBGROUPS:
        return info->subgroup_size ? ir_imm32(b, DIV_ROUND_UP(ir_workgroup_invocations(info), info->subgroup_size))
                                   : IR_KEEP;
    default: return IR_KEEP;
    }
}

bool ir_lower_compute_values(struct ir_shader *shader, uint64_t native)
{
    return ir_lower(shader, IR_OPS(IR_OP_LOAD_SYSTEM_VALUE), lower_value, &native);
}
