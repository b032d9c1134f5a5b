/* Picks the entry point, and turns its execution modes into the shader's info. */
#include "compiler/spirv/reader.h"

enum {
    MAX_WORKGROUP_INVOCATIONS = 1024,
    MAX_PATCH_VERTICES = 32,
    MAX_GEOMETRY_INVOCATIONS = 127,
    MAX_OUTPUTS = 1024, /* vertices or primitives */
};

static enum ir_stage stage_of(SpvExecutionModel model)
{
    switch (model) {
    case SpvExecutionModelVertex: return IR_STAGE_VERTEX;
    case SpvExecutionModelTessellationControl: return IR_STAGE_TESS_CONTROL;
    case SpvExecutionModelTessellationEvaluation: return IR_STAGE_TESS_EVAL;
    case SpvExecutionModelGeometry: return IR_STAGE_GEOMETRY;
    case SpvExecutionModelFragment: return IR_STAGE_FRAGMENT;
    case SpvExecutionModelGLCompute: return IR_STAGE_COMPUTE;
    case SpvExecutionModelTaskNV:
    case SpvExecutionModelTaskEXT: return IR_STAGE_TASK;
    case SpvExecutionModelMeshNV:
    case SpvExecutionModelMeshEXT: return IR_STAGE_MESH;
    default: return IR_STAGE_NONE;
    }
}

void spirv_read_entry_point(struct spirv_reader *r)
{
    const struct compiler_source *source = r->source;
    SpvExecutionModel model = spirv_word(r, 0);
    enum ir_stage stage = stage_of(model);
    unsigned operand = 2;
    const char *name = spirv_string(r, &operand);
    if (r->entry_point || (source->stage != IR_STAGE_NONE && stage != source->stage) ||
        (source->entry_point && strcmp((const char *)&r->instr.operands[2], source->entry_point) != 0))
        return;
    if (stage == IR_STAGE_NONE)
        spirv_fail_unsupported_value(r, "execution model", spirv_execution_model_name(model), model);

    r->entry_point = spirv_id(r, spirv_word(r, 1));
    r->shader->info.stage = stage;
    r->shader->info.name = name;
    r->shader->info.mesh.nv = model == SpvExecutionModelTaskNV || model == SpvExecutionModelMeshNV;
    for (; operand < r->instr.count; operand++)
        spirv_id(r, spirv_word(r, operand))->in_interface = true;
}

void spirv_require_stage(struct spirv_reader *r, unsigned stages)
{
    spirv_require(r, stages & BIT(r->shader->info.stage), "it is not allowed in this stage");
}

static uint32_t mode_count(struct spirv_reader *r, uint32_t most)
{
    uint32_t count = spirv_word(r, 2);
    spirv_require(r, count <= most, "the count %u is above the limit of %u", count, most);
    return count;
}

static bool apply_tessellation_mode(struct spirv_reader *r, SpvExecutionMode mode)
{
    struct ir_shader_info *info = &r->shader->info;
    switch (mode) {
    case SpvExecutionModeTriangles: info->tess.domain = IR_PRIMITIVE_TRIANGLES; return true;
    case SpvExecutionModeQuads: info->tess.domain = IR_PRIMITIVE_QUADS; return true;
    case SpvExecutionModeIsolines: info->tess.domain = IR_PRIMITIVE_ISOLINES; return true;
    case SpvExecutionModeSpacingEqual: info->tess.spacing = IR_SPACING_EQUAL; return true;
    case SpvExecutionModeSpacingFractionalEven: info->tess.spacing = IR_SPACING_FRACTIONAL_EVEN; return true;
    case SpvExecutionModeSpacingFractionalOdd: info->tess.spacing = IR_SPACING_FRACTIONAL_ODD; return true;
    case SpvExecutionModeVertexOrderCw: info->tess.winding = IR_WINDING_CW; return true;
    case SpvExecutionModeVertexOrderCcw: info->tess.winding = IR_WINDING_CCW; return true;
    case SpvExecutionModePointMode: info->tess.point_mode = true; return true;
    case SpvExecutionModeOutputVertices: info->tess.output_vertices = mode_count(r, MAX_PATCH_VERTICES); return true;
    default: return false;
    }
}

static bool apply_geometry_mode(struct spirv_reader *r, SpvExecutionMode mode)
{
    struct ir_shader_info *info = &r->shader->info;
    enum ir_primitive *input = &info->geometry.input_primitive, *output = &info->geometry.output_primitive;
    switch (mode) {
    case SpvExecutionModeInputPoints: *input = IR_PRIMITIVE_POINTS; return true;
    case SpvExecutionModeInputLines: *input = IR_PRIMITIVE_LINES; return true;
    case SpvExecutionModeInputLinesAdjacency: *input = IR_PRIMITIVE_LINES_ADJACENCY; return true;
    case SpvExecutionModeTriangles: *input = IR_PRIMITIVE_TRIANGLES; return true;
    case SpvExecutionModeInputTrianglesAdjacency: *input = IR_PRIMITIVE_TRIANGLES_ADJACENCY; return true;
    case SpvExecutionModeOutputPoints: *output = IR_PRIMITIVE_POINTS; return true;
    case SpvExecutionModeOutputLineStrip: *output = IR_PRIMITIVE_LINE_STRIP; return true;
    case SpvExecutionModeOutputTriangleStrip: *output = IR_PRIMITIVE_TRIANGLE_STRIP; return true;
    case SpvExecutionModeOutputVertices: info->geometry.output_vertices = mode_count(r, MAX_OUTPUTS); return true;
    case SpvExecutionModeInvocations: info->geometry.invocations = mode_count(r, MAX_GEOMETRY_INVOCATIONS); return true;
    default: return false;
    }
}

static bool apply_fragment_mode(struct ir_shader_info *info, SpvExecutionMode mode)
{
    switch (mode) {
    case SpvExecutionModeEarlyFragmentTests: info->fragment.early_tests = true; return true;
    case SpvExecutionModeDepthGreater: info->fragment.depth_layout = IR_DEPTH_GREATER; return true;
    case SpvExecutionModeDepthLess: info->fragment.depth_layout = IR_DEPTH_LESS; return true;
    case SpvExecutionModeDepthUnchanged: info->fragment.depth_layout = IR_DEPTH_UNCHANGED; return true;
    case SpvExecutionModeOriginUpperLeft:
    case SpvExecutionModeDepthReplacing:
    case SpvExecutionModeStencilRefReplacingEXT: return true;
    default: return false;
    }
}

static bool apply_mesh_mode(struct spirv_reader *r, SpvExecutionMode mode)
{
    struct ir_shader_info *info = &r->shader->info;
    switch (mode) {
    case SpvExecutionModeOutputPoints: info->mesh.output_primitive = IR_PRIMITIVE_POINTS; return true;
    case SpvExecutionModeOutputLinesEXT: info->mesh.output_primitive = IR_PRIMITIVE_LINES; return true;
    case SpvExecutionModeOutputTrianglesEXT: info->mesh.output_primitive = IR_PRIMITIVE_TRIANGLES; return true;
    case SpvExecutionModeOutputVertices: info->mesh.max_vertices = mode_count(r, MAX_OUTPUTS); return true;
    case SpvExecutionModeOutputPrimitivesEXT: info->mesh.max_primitives = mode_count(r, MAX_OUTPUTS); return true;
    default: return false;
    }
}

static bool apply_mode(struct spirv_reader *r, SpvExecutionMode mode, uint64_t workgroup_size[3])
{
    switch (mode) {
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId:
        for (unsigned i = 0; i < 3; i++)
            workgroup_size[i] = mode == SpvExecutionModeLocalSize ? spirv_word(r, 2 + i) : spirv_constant(r, 2 + i);
        return true;
    /* Translators from OpenGL leave this on fragment shaders too, where it means nothing. */
    case SpvExecutionModeXfb:
        r->shader->info.feedback.enabled = r->shader->info.stage < IR_STAGE_FRAGMENT;
        return r->shader->info.stage <= IR_STAGE_FRAGMENT;
    case SpvExecutionModeSignedZeroInfNanPreserve:
    case SpvExecutionModeDenormPreserve: r->float_flags = IR_EXACT; return true;
    /* A device offers these only if it always behaves so. */
    case SpvExecutionModeDenormFlushToZero:
    case SpvExecutionModeRoundingModeRTE:
    case SpvExecutionModeSubgroupUniformControlFlowKHR: return true;
    default: break;
    }
    switch (r->shader->info.stage) {
    case IR_STAGE_TESS_CONTROL:
    case IR_STAGE_TESS_EVAL: return apply_tessellation_mode(r, mode);
    case IR_STAGE_GEOMETRY: return apply_geometry_mode(r, mode);
    case IR_STAGE_FRAGMENT: return apply_fragment_mode(&r->shader->info, mode);
    case IR_STAGE_MESH: return apply_mesh_mode(r, mode);
    default: return false;
    }
}

static void set_workgroup_size(struct spirv_reader *r, uint64_t size[3])
{
    struct spirv_id *builtin = r->workgroup_size;
    if (builtin) {
        const struct ir_instr *constant = ir_get(r->b, spirv_bits(r, builtin->type, builtin->value));
        spirv_require(r, constant->op == IR_OP_LOAD_CONST, "the workgroup size is undefined");
        for (unsigned i = 0; i < 3; i++)
            size[i] = ir_const_component(constant, i);
    }
    uint64_t invocations = 1;
    for (unsigned i = 0; i < 3; i++) {
        invocations *= size[i];
        spirv_require(r, invocations >= 1 && invocations <= MAX_WORKGROUP_INVOCATIONS,
                      "a workgroup must have 1 to %u invocations", MAX_WORKGROUP_INVOCATIONS);
        r->shader->info.workgroup_size[i] = size[i];
    }
}

void spirv_apply_execution_modes(struct spirv_reader *r)
{
    struct ir_shader_info *info = &r->shader->info;
    uint64_t workgroup_size[3] = {0};
    array_for_each (words, &r->execution_modes) {
        spirv_peek(r, *words);
        SpvExecutionMode mode = spirv_word(r, 1);
        if (spirv_word(r, 0) == r->entry_point->number && !apply_mode(r, mode, workgroup_size))
            spirv_fail_unsupported_value(r, "execution mode", spirv_execution_mode_name(mode), mode);
    }

    r->instr = (struct spirv_instr){0};
    if (BIT(info->stage) & SPIRV_WORKGROUP_STAGES)
        set_workgroup_size(r, workgroup_size);
    if (info->stage == IR_STAGE_GEOMETRY) {
        spirv_require(r, info->geometry.input_primitive && info->geometry.output_primitive,
                      "a geometry shader needs an input and an output primitive");
        info->geometry.invocations = MAX(info->geometry.invocations, 1);
    }
    if (info->stage == IR_STAGE_MESH) {
        spirv_require(r, info->mesh.output_primitive, "a mesh shader needs an output primitive");
        /* Devices lay the outputs out by these. */
        info->mesh.max_vertices = MAX(info->mesh.max_vertices, 1);
        info->mesh.max_primitives = MAX(info->mesh.max_primitives, 1);
    }
}
