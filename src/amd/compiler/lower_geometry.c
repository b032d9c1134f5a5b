/* Merges a geometry shader and the shader before it into the NGG stage, with a lane for each vertex that may be
 * emitted:
 *
 *     if the lane has an input vertex:  run the shader before, with its outputs in LDS
 *     if the lane has a primitive:      run the geometry shader, which emits to LDS
 *     barrier
 *     each lane exports its vertex, and the primitive which that vertex completes or a culled one
 *
 * An emitted vertex starts with the length that its strip then had, or 0 if there was none.
 */
#include "amd/compiler/lower.h"
#include "compiler/passes/link.h"

enum { VGPR_VERTICES_0_1, VGPR_VERTICES_2_3, VGPR_PRIMITIVE_ID, VGPR_INVOCATION, VGPR_VERTICES_4_5 };
enum { DWORD = sizeof(uint32_t), INVOCATION_BITS = 7, MIN_VERTICES_IN = 29 };

struct geometry_stage {
    const struct ir_shader_info *info;
    uint64_t inputs; /* slots */
    unsigned corners, max_vertices, vertex_size, outputs_start;
    uint16_t offsets[IR_SLOT_PATCH][IR_SLOT_WORDS]; /* in an emitted vertex; 0 for a word that is never written */
    ir_ref thread, emitted, strip;                  /* the last two are derefs */
};

static void lay_out_vertex(struct geometry_stage *stage, const struct ir_shader *shader)
{
    stage->vertex_size = DWORD;
    array_for_each (instr, &shader->main.code) {
        if (instr->op == IR_OP_STORE_OUTPUT && !stage->offsets[instr->io.slot][instr->io.component]) {
            stage->offsets[instr->io.slot][instr->io.component] = stage->vertex_size;
            stage->vertex_size += DWORD;
        }
    }
}

static struct geometry_stage describe_stage(const struct ir_shader *shader)
{
    struct geometry_stage stage = {&shader->info, shader->info.inputs_read,
                                   ir_primitive_vertices(shader->info.geometry.input_primitive),
                                   MAX(shader->info.geometry.output_vertices, 1)};
    lay_out_vertex(&stage, shader);
    return stage;
}

static unsigned input_size_of(const struct geometry_stage *stage)
{
    return stage->corners * bit_count(stage->inputs) * AMD_SLOT_SIZE;
}

static bool fits_workgroup(const struct geometry_stage *stage, unsigned invocations)
{
    const unsigned vertices = MAX(invocations, 1) * stage->max_vertices;
    return vertices <= AMD_MAX_MESH_THREADS &&
           input_size_of(stage) + vertices * stage->vertex_size <= AMD_MAX_NGG_LDS_SIZE;
}

/* A workgroup for each invocation may hang after tessellation. */
bool amd_geometry_fits_ngg(const struct ir_shader *shader, bool after_tessellation)
{
    const struct geometry_stage stage = describe_stage(shader);
    return fits_workgroup(&stage, after_tessellation ? shader->info.geometry.invocations : 1);
}

/* If a primitive's invocations do not fit in one workgroup, each gets its own. */
static struct amd_subgroup_shape shape_subgroup(struct geometry_stage *stage, struct ir_shader *shader,
                                                bool after_tessellation)
{
    const unsigned invocations = MAX(shader->info.geometry.invocations, 1), input_size = input_size_of(stage);
    const bool splits = !fits_workgroup(stage, invocations);
    const unsigned together = splits ? 1 : invocations,
                   size = input_size + together * stage->max_vertices * stage->vertex_size;
    const unsigned by_lanes =
        MIN(AMD_SUBGROUP_SIZE / MAX(stage->corners, together), AMD_MAX_MESH_THREADS / (together * stage->max_vertices));
    const unsigned primitives = splits ? 1 : MIN(by_lanes, AMD_MAX_NGG_LDS_SIZE / size);
    stage->outputs_start = primitives * input_size;
    shader->info.shared_size = primitives * size;
    return (struct amd_subgroup_shape){
        .stages = amd_feeding_stages(after_tessellation) | AMD_SET(VGT_SHADER_STAGES_EN, GS_EN, 1),
        .vertices_in = MAX(primitives * stage->corners, MIN_VERTICES_IN),
        .primitives_in = primitives,
        .vertices_out = primitives * together * stage->max_vertices,
        .primitives_each = stage->max_vertices,
        .threads_each = stage->max_vertices,
        .output = shader->info.geometry.output_primitive,
        .invocations = invocations,
        .splits_invocations = splits,
    };
}

/* Each VGPR has two indices of 16 bits. */
static ir_ref input_vertex(struct ir_builder *b, ir_ref corner)
{
    ir_ref later = ir_bcsel(b, ir_ult(b, corner, ir_imm32(b, 4)), amd_lane_argument(b, VGPR_VERTICES_2_3),
                            amd_lane_argument(b, VGPR_VERTICES_4_5));
    ir_ref pair = ir_bcsel(b, ir_ult(b, corner, ir_imm32(b, 2)), amd_lane_argument(b, VGPR_VERTICES_0_1), later);
    return ir_iand_imm(b, ir_ushr(b, pair, ir_ishl_imm(b, ir_iand_imm(b, corner, 1), 4)), UINT16_MAX);
}

static ir_ref vertex_offset(struct ir_builder *b, const struct geometry_stage *stage, ir_ref vertex, unsigned offset)
{
    return ir_iadd_imm(b, ir_imul_imm(b, vertex, stage->vertex_size), stage->outputs_start + offset);
}

/* A shader that emits too many vertices overwrites its last. */
static ir_ref next_vertex(struct ir_builder *b, const struct geometry_stage *stage)
{
    ir_ref own = ir_umin(b, ir_load_deref(b, 1, 32, stage->emitted), ir_imm32(b, stage->max_vertices - 1));
    return ir_iadd(b, ir_imul_imm(b, stage->thread, stage->max_vertices), own);
}

static void finish_vertex(struct ir_builder *b, const struct geometry_stage *stage, ir_ref strip_length)
{
    ir_store_shared(b, vertex_offset(b, stage, next_vertex(b, stage), 0), strip_length, DWORD, 0);
    ir_store_deref(b, stage->emitted, ir_iadd_imm(b, ir_load_deref(b, 1, 32, stage->emitted), 1), 1);
    ir_store_deref(b, stage->strip, strip_length, 1);
}

ir_ref amd_lower_geometry_input(struct ir_builder *b, const struct ir_instr *instr, uint64_t slots)
{
    if (instr->op == IR_OP_LOAD_INPUT)
        return amd_load_word(b, instr, amd_slot_offset(b, slots, input_vertex(b, instr->src[IR_IO_VERTEX]), instr));
    switch (amd_system_value_of(instr)) {
    case IR_SYSTEM_VALUE_PRIMITIVE_ID: return amd_lane_argument(b, VGPR_PRIMITIVE_ID);
    case IR_SYSTEM_VALUE_INVOCATION_ID:
        return ir_iand_imm(b, amd_lane_argument(b, VGPR_INVOCATION), bit_mask(INVOCATION_BITS));
    default: return IR_KEEP;
    }
}

/* Only transform feedback sees the streams after the first, and that runs on the legacy stages. */
static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct geometry_stage *stage = data;
    if ((instr->op == IR_OP_EMIT_VERTEX || instr->op == IR_OP_END_PRIMITIVE) && instr->attr[0])
        return IR_REMOVE;
    switch (instr->op) {
    case IR_OP_STORE_OUTPUT:
        ir_store_shared(
            b, vertex_offset(b, stage, next_vertex(b, stage), stage->offsets[instr->io.slot][instr->io.component]),
            ir_u2u(b, 32, instr->src[IR_IO_VALUE]), DWORD, 0);
        return IR_REMOVE;
    case IR_OP_EMIT_VERTEX:
        finish_vertex(
            b, stage,
            ir_umin(b, ir_iadd_imm(b, ir_load_deref(b, 1, 32, stage->strip), 1), ir_imm32(b, stage->max_vertices)));
        return IR_REMOVE;
    case IR_OP_END_PRIMITIVE: ir_store_deref(b, stage->strip, ir_imm32(b, 0), 1); return IR_REMOVE;
    default: return amd_lower_geometry_input(b, instr, stage->inputs);
    }
}

static void run_invocations(struct ir_rewrite *rewrite, struct geometry_stage *stage)
{
    struct ir_builder *b = &rewrite->b;
    ir_push_if(b, AMD_IS_LANE_OF(b, SECOND_LANES));
    ir_store_deref(b, stage->emitted, ir_imm32(b, 0), 1);
    ir_store_deref(b, stage->strip, ir_imm32(b, 0), 1);
    amd_rewrite_body(rewrite, lower_instruction, stage);
    ir_push_loop(b, 0, NULL);
    ir_break_if(b, ir_uge(b, ir_load_deref(b, 1, 32, stage->emitted), ir_imm32(b, stage->max_vertices)), 0, NULL);
    finish_vertex(b, stage, ir_imm32(b, 0));
    ir_pop_loop(b, 0, NULL, NULL);
    ir_pop_if(b, 0, NULL);
    if (stage->info->writes_memory)
        ir_barrier(b, IR_SCOPE_NONE, IR_SCOPE_DEVICE, IR_SEMANTICS_RELEASE | IR_SEMANTICS_BUFFER | IR_SEMANTICS_IMAGE);
    ir_shared_memory_barrier(b);
}

/* The hardware counts the culled primitives too, so a query needs the shader's help. */
static void count_primitives(struct ir_builder *b, ir_ref counter, ir_ref is_complete)
{
    ir_ref count = ir_bit_count(b, ir_ballot(b, is_complete));
    ir_push_if(b, ir_elect(b));
    ir_global_atomic(b, counter, ir_imm32(b, 0), ir_u2u(b, 64, count), IR_NONE, sizeof(uint64_t), 0, IR_ATOMIC_ADD);
    ir_pop_if(b, 0, NULL);
}

/* Every second triangle of a strip swaps the two corners that do not provoke, which keeps the winding. Returns whether
 * the lane has a primitive. */
static ir_ref export_primitive(struct ir_builder *b, const struct geometry_stage *stage, ir_ref last_provokes)
{
    const unsigned corners = ir_primitive_vertices(stage->info->geometry.output_primitive);
    ir_ref length = ir_load_shared(b, 1, 32, vertex_offset(b, stage, stage->thread, 0), DWORD, 0);
    ir_ref swaps = corners == 3 ? ir_iand_imm(b, ir_inot(b, length), 1) : ir_imm32(b, 0), packed = ir_imm32(b, 0);
    for (unsigned corner = 0; corner < corners; corner++) {
        static const int8_t moves[2][3] = {{0, 1, -1}, {1, -1, 0}};
        ir_ref move = ir_bcsel(b, last_provokes, ir_imm32(b, moves[1][corner]), ir_imm32(b, moves[0][corner]));
        ir_ref index =
            ir_iadd(b, ir_isub(b, stage->thread, ir_imm32(b, corners - 1 - corner)), ir_imul(b, swaps, move));
        packed = ir_ior(b, packed, ir_ishl_imm(b, index, corner * AMD_FIELD_LOW(PRIMITIVE, INDEX1)));
    }
    packed = ir_bcsel(b, ir_ult(b, length, ir_imm32(b, corners)), ir_imm32(b, AMD_SET(PRIMITIVE, CULLED, 1)), packed);
    ir_amd_export(b, packed, IR_NONE, IR_NONE, IR_NONE, AMD_EXPORT_PRIM, false, true);
    return ir_uge(b, length, ir_imm32(b, corners));
}

static void export_vertex(struct ir_builder *b, const struct geometry_stage *stage, uint64_t parameters,
                          struct amd_binary *binary)
{
    ir_ref outputs[IR_SLOT_PATCH][IR_SLOT_WORDS] = {{0}};
    for (unsigned slot = 0; slot < IR_SLOT_PATCH; slot++)
        for (unsigned word = 0; word < IR_SLOT_WORDS; word++)
            if (stage->offsets[slot][word])
                outputs[slot][word] = ir_load_shared(
                    b, 1, 32, vertex_offset(b, stage, stage->thread, stage->offsets[slot][word]), DWORD, 0);
    amd_export_vertex(b, outputs, parameters, binary);
}

bool amd_lower_geometry(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    struct geometry_stage stage = describe_stage(shader);
    binary->subgroup = shape_subgroup(&stage, shader, options->merged->info.stage == IR_STAGE_TESS_EVAL);

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    stage.thread = amd_merged_thread(b);
    stage.emitted = amd_add_variable(b, "emitted");
    stage.strip = amd_add_variable(b, "strip");
    amd_allocate_whole_subgroup(b);
    amd_run_merged_shader(b, options, binary, stage.inputs, NULL);
    run_invocations(&rewrite, &stage);
    ir_push_if(
        b, ir_ult(b, stage.thread, AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_GROUP_INFO), GS_TG_INFO, VERTICES)));
    ir_ref is_complete = export_primitive(
        b, &stage, ir_ine_imm(b, amd_state_bits(b, options, &binary->user_data, AMD_STATE_LAST_PROVOKES), 0));
    export_vertex(b, &stage, options->parameters, binary);
    if (options->counts_primitives)
        count_primitives(b, amd_address_in(b, options, binary->user_data.rings[AMD_RING_COUNTER]), is_complete);
    ir_pop_if(b, 0, NULL);
    ir_rewrite_finish(&rewrite);
    return true;
}
