/* Built-in inputs that come from the device rather than from the stage before. */
#include "compiler/spirv/reader.h"

enum {
    VERTEX = SPIRV_STAGE(VERTEX),
    FRAGMENT = SPIRV_STAGE(FRAGMENT),
    TESSELLATION = SPIRV_STAGE(TESS_CONTROL) | SPIRV_STAGE(TESS_EVAL),
    WORKGROUP = SPIRV_WORKGROUP_STAGES,
    ALL = BIT(IR_STAGE_COUNT) - 1,
};

static const struct {
    SpvBuiltIn builtin;
    enum ir_system_value value;
    uint8_t components, bit_size, stages;
} direct_values[] = {
    {SpvBuiltInVertexIndex, IR_SYSTEM_VALUE_VERTEX_INDEX, 1, 32, VERTEX},
    {SpvBuiltInInstanceIndex, IR_SYSTEM_VALUE_INSTANCE_INDEX, 1, 32, VERTEX},
    {SpvBuiltInBaseVertex, IR_SYSTEM_VALUE_FIRST_VERTEX, 1, 32, VERTEX},
    {SpvBuiltInBaseInstance, IR_SYSTEM_VALUE_BASE_INSTANCE, 1, 32, VERTEX},
    {SpvBuiltInDrawIndex, IR_SYSTEM_VALUE_DRAW_INDEX, 1, 32, VERTEX | SPIRV_STAGE(TASK) | SPIRV_STAGE(MESH)},
    {SpvBuiltInViewIndex, IR_SYSTEM_VALUE_VIEW_INDEX, 1, 32, ALL & ~SPIRV_STAGE(COMPUTE)},
    {SpvBuiltInMeshViewIndicesNV, IR_SYSTEM_VALUE_VIEW_INDEX, 1, 32, SPIRV_STAGE(TASK) | SPIRV_STAGE(MESH)},
    {SpvBuiltInPrimitiveId, IR_SYSTEM_VALUE_PRIMITIVE_ID, 1, 32, TESSELLATION | SPIRV_STAGE(GEOMETRY)},
    {SpvBuiltInInvocationId, IR_SYSTEM_VALUE_INVOCATION_ID, 1, 32, SPIRV_STAGE(TESS_CONTROL) | SPIRV_STAGE(GEOMETRY)},
    {SpvBuiltInTessCoord, IR_SYSTEM_VALUE_TESS_COORD, 3, 32, SPIRV_STAGE(TESS_EVAL)},
    {SpvBuiltInPatchVertices, IR_SYSTEM_VALUE_PATCH_VERTICES, 1, 32, TESSELLATION},
    {SpvBuiltInFragCoord, IR_SYSTEM_VALUE_FRAG_COORD, 4, 32, FRAGMENT},
    {SpvBuiltInPointCoord, IR_SYSTEM_VALUE_POINT_COORD, 2, 32, FRAGMENT},
    {SpvBuiltInFrontFacing, IR_SYSTEM_VALUE_FRONT_FACE, 1, 1, FRAGMENT},
    {SpvBuiltInSampleId, IR_SYSTEM_VALUE_SAMPLE_ID, 1, 32, FRAGMENT},
    {SpvBuiltInSamplePosition, IR_SYSTEM_VALUE_SAMPLE_POSITION, 2, 32, FRAGMENT},
    {SpvBuiltInSampleMask, IR_SYSTEM_VALUE_SAMPLE_MASK_IN, 1, 32, FRAGMENT},
    {SpvBuiltInHelperInvocation, IR_SYSTEM_VALUE_HELPER_INVOCATION, 1, 1, FRAGMENT},
    {SpvBuiltInLayer, IR_SYSTEM_VALUE_LAYER, 1, 32, FRAGMENT},
    {SpvBuiltInLocalInvocationId, IR_SYSTEM_VALUE_LOCAL_INVOCATION_ID, 3, 32, WORKGROUP},
    {SpvBuiltInLocalInvocationIndex, IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX, 1, 32, WORKGROUP},
    {SpvBuiltInGlobalInvocationId, IR_SYSTEM_VALUE_GLOBAL_INVOCATION_ID, 3, 32, WORKGROUP},
    {SpvBuiltInWorkgroupId, IR_SYSTEM_VALUE_WORKGROUP_ID, 3, 32, WORKGROUP},
    {SpvBuiltInNumWorkgroups, IR_SYSTEM_VALUE_NUM_WORKGROUPS, 3, 32, WORKGROUP},
    {SpvBuiltInSubgroupLocalInvocationId, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION, 1, 32, ALL},
    {SpvBuiltInSubgroupSize, IR_SYSTEM_VALUE_SUBGROUP_SIZE, 1, 32, ALL},
    {SpvBuiltInSubgroupId, IR_SYSTEM_VALUE_SUBGROUP_ID, 1, 32, WORKGROUP},
    {SpvBuiltInNumSubgroups, IR_SYSTEM_VALUE_NUM_SUBGROUPS, 1, 32, WORKGROUP},
};

ir_ref spirv_lane(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
}

ir_ref spirv_all_lanes(struct ir_builder *b)
{
    ir_ref absent = ir_ineg(b, ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_SIZE));
    return ir_ushr(b, ir_imm32(b, UINT32_MAX), absent);
}

ir_ref spirv_lanes_below(struct ir_builder *b, bool inclusive)
{
    ir_ref lane = spirv_lane(b);
    return ir_iadd_imm(b, ir_ishl(b, ir_imm32(b, inclusive ? 2 : 1), lane), UINT32_MAX);
}

static ir_ref lane_mask(struct ir_builder *b, SpvBuiltIn builtin)
{
    ir_ref below = spirv_lanes_below(b, builtin == SpvBuiltInSubgroupLeMask || builtin == SpvBuiltInSubgroupGtMask);
    switch (builtin) {
    case SpvBuiltInSubgroupEqMask: return ir_iadd_imm(b, below, 1);
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask: return ir_ixor(b, below, spirv_all_lanes(b));
    default: return below;
    }
}

ir_ref spirv_system_value(struct spirv_reader *r, SpvBuiltIn builtin)
{
    struct ir_builder *b = r->b;
    for (unsigned i = 0; i < ARRAY_SIZE(direct_values); i++) {
        if (direct_values[i].builtin != builtin || !(direct_values[i].stages & BIT(r->shader->info.stage)))
            continue;
        if (builtin == SpvBuiltInHelperInvocation && r->has_demote)
            return ir_is_helper(b);
        return ir_load_system_value(b, direct_values[i].components, direct_values[i].bit_size, direct_values[i].value);
    }
    const uint16_t *size = r->shader->info.workgroup_size;
    switch (builtin) {
    case SpvBuiltInDeviceIndex: return ir_imm32(b, 0);
    case SpvBuiltInMeshViewCountNV: return ir_imm32(b, 1);
    case SpvBuiltInWorkgroupSize: return ir_imm_vector(b, 3, 32, (uint64_t[]){size[0], size[1], size[2]});
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask: return spirv_resize(b, lane_mask(b, builtin), 4);
    default: spirv_fail_unsupported_value(r, "the input built-in", spirv_builtin_name(builtin), builtin);
    }
}
