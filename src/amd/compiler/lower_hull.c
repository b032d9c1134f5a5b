/* Merges a vertex and a tessellation control shader into the hull stage, whose workgroup is one wave of patches:
 *
 *     if the lane has an input point:    run the vertex shader, with its outputs in LDS
 *     if the lane has an output point:   run the control shader, with its inputs and outputs in LDS
 *                                        copy the outputs to the off-chip ring, and the levels to the factor ring
 *
 * A patch's outputs lie alike in LDS and in the ring: the slots of each point, then those of the patch.
 */
#include "amd/compiler/lower.h"
#include "compiler/passes/link.h"

enum { VGPR_PATCH_ID, VGPR_RELATIVE_IDS };
/* From the first for the evaluation shader. */
enum { VGPR_U, VGPR_V, VGPR_RELATIVE_PATCH, VGPR_EVALUATED_PATCH_ID };
enum { LEVEL_SLOTS = 2, DWORD = sizeof(uint32_t) };

struct hull_stage {
    const struct amd_patch_layout *layout;
    uint64_t inputs; /* slots */
    ir_ref rings, patch, point, first_input, outputs;
};

struct amd_patch_layout amd_lay_out_patches(const struct ir_shader *control, const struct ir_shader *eval,
                                            unsigned input_points)
{
    const struct ir_shader_info *out = &control->info, *in = &eval->info;
    const uint64_t levels = BIT64(IR_SLOT_TESS_LEVEL_OUTER) | BIT64(IR_SLOT_TESS_LEVEL_INNER);
    const uint64_t generic = out->patch_outputs_written | out->patch_outputs_read | in->patch_inputs_read;
    struct amd_patch_layout layout = {
        .point_slots = (out->outputs_written | out->outputs_read | in->inputs_read) & ~levels,
        .patch_slots = generic << LEVEL_SLOTS | bit_mask(LEVEL_SLOTS),
        .input_points = input_points,
        .output_points = in->tess.output_vertices,
        .domain = in->tess.domain,
    };
    if (!input_points || !layout.output_points || MAX(input_points, layout.output_points) > AMD_WAVE_SIZE)
        arena_fail(control->arena, "a patch has from 1 to %d points", AMD_WAVE_SIZE);
    layout.points_size = layout.output_points * bit_count(layout.point_slots) * AMD_SLOT_SIZE;
    layout.size = layout.points_size + bit_count(layout.patch_slots) * AMD_SLOT_SIZE;
    layout.count = MIN(AMD_WAVE_SIZE / MAX(input_points, layout.output_points), AMD_OFFCHIP_BLOCK_SIZE / layout.size);
    return layout;
}

/* From the start of the patch. */
static ir_ref offset_in_patch(struct ir_builder *b, const struct amd_patch_layout *layout, const struct ir_instr *instr)
{
    if (instr->src[IR_IO_VERTEX])
        return amd_slot_offset(b, layout->point_slots, instr->src[IR_IO_VERTEX], instr);
    struct ir_instr renumbered = *instr;
    renumbered.io.slot -= instr->io.slot < IR_SLOT_PATCH ? IR_SLOT_TESS_LEVEL_OUTER : IR_SLOT_PATCH - LEVEL_SLOTS;
    return amd_slot_offset(b, layout->patch_slots, ir_imm32(b, 0), &renumbered);
}

static ir_ref locate(struct ir_builder *b, const struct amd_patch_layout *layout, const struct ir_instr *instr,
                     ir_ref patch)
{
    return ir_iadd_imm(b, ir_iadd(b, patch, offset_in_patch(b, layout, instr)),
                       instr->src[IR_IO_VERTEX] ? 0 : layout->points_size);
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct hull_stage *stage = data;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT:
        return amd_load_word(
            b, instr,
            amd_slot_offset(b, stage->inputs, ir_iadd(b, stage->first_input, instr->src[IR_IO_VERTEX]), instr));
    case IR_OP_LOAD_OUTPUT: return amd_load_word(b, instr, locate(b, stage->layout, instr, stage->outputs));
    case IR_OP_STORE_OUTPUT: return amd_store_word(b, instr, locate(b, stage->layout, instr, stage->outputs));
    case IR_OP_BARRIER:
        ir_barrier(b, instr->barrier.execution, MAX(instr->barrier.memory, IR_SCOPE_WORKGROUP),
                   instr->barrier.semantics | IR_SEMANTICS_SHARED | IR_SEMANTICS_ACQUIRE | IR_SEMANTICS_RELEASE);
        return IR_REMOVE;
    default: break;
    }
    switch (amd_system_value_of(instr)) {
    case IR_SYSTEM_VALUE_INVOCATION_ID: return stage->point;
    case IR_SYSTEM_VALUE_PRIMITIVE_ID: return amd_lane_argument(b, VGPR_PATCH_ID);
    case IR_SYSTEM_VALUE_PATCH_VERTICES: return ir_imm32(b, stage->layout->input_points);
    default: return IR_KEEP;
    }
}

/* Where a patch of this workgroup is in the off-chip ring. */
static ir_ref offchip_offset(struct ir_builder *b, const struct amd_patch_layout *layout, ir_ref patch)
{
    return ir_iadd(b, ir_iadd_imm(b, amd_argument(b, AMD_ARGUMENT_OFFCHIP_OFFSET), AMD_FACTOR_RING_SIZE),
                   ir_imul_imm(b, patch, layout->size));
}

static void copy_slots(struct ir_builder *b, const struct hull_stage *stage, ir_ref first, unsigned count)
{
    const struct amd_patch_layout *layout = stage->layout;
    ir_ref from = ir_iadd(b, stage->outputs, first), to = ir_iadd(b, offchip_offset(b, layout, stage->patch), first);
    for (unsigned offset = 0; offset < count * AMD_SLOT_SIZE; offset += AMD_SLOT_SIZE) {
        ir_ref slot = ir_load_shared(b, IR_SLOT_WORDS, 32, ir_iadd_imm(b, from, offset), AMD_SLOT_SIZE, 0);
        ir_store_global(b, stage->rings, ir_iadd_imm(b, to, offset), slot, AMD_SLOT_SIZE, IR_ACCESS_COHERENT);
    }
}

/* The tessellator takes the outer levels and then the inner ones, and those of isolines the other way round. */
static void write_factors(struct ir_builder *b, const struct hull_stage *stage)
{
    const struct amd_patch_layout *layout = stage->layout;
    const char *words = layout->domain == IR_PRIMITIVE_ISOLINES ? "10"
                        : layout->domain == IR_PRIMITIVE_QUADS  ? "012345"
                                                                : "0124";
    ir_ref to =
        ir_iadd(b, amd_argument(b, AMD_ARGUMENT_FACTOR_OFFSET), ir_imul_imm(b, stage->patch, strlen(words) * DWORD));
    for (unsigned i = 0; words[i]; i++) {
        ir_ref from = ir_iadd_imm(b, stage->outputs, layout->points_size + (words[i] - '0') * DWORD);
        ir_store_global(b, stage->rings, ir_iadd_imm(b, to, (uint64_t)i * DWORD),
                        ir_load_shared(b, 1, 32, from, DWORD, 0), DWORD, IR_ACCESS_COHERENT);
    }
}

static void hand_over(struct ir_builder *b, const struct hull_stage *stage)
{
    const unsigned slots = bit_count(stage->layout->point_slots);
    ir_shared_memory_barrier(b);
    copy_slots(b, stage, ir_imul_imm(b, stage->point, (uint64_t)slots * AMD_SLOT_SIZE), slots);
    ir_push_if(b, ir_ieq_imm(b, stage->point, 0));
    copy_slots(b, stage, ir_imm32(b, stage->layout->points_size), bit_count(stage->layout->patch_slots));
    write_factors(b, stage);
    ir_pop_if(b, 0, NULL);
}

bool amd_lower_hull(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    const struct amd_patch_layout *layout = &options->patches;
    struct hull_stage stage = {layout, shader->info.inputs_read};
    const uint32_t inputs_size = layout->count * layout->input_points * bit_count(stage.inputs) * AMD_SLOT_SIZE;
    shader->info.shared_size = inputs_size + layout->count * layout->size;

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    amd_run_merged_shader(b, options, binary, stage.inputs);
    ir_push_if(b, AMD_IS_LANE_OF(b, SECOND_LANES));
    stage.rings = amd_address_in(b, options, binary->user_data.rings[AMD_RING_TESSELLATION]);
    stage.patch = AMD_IR_FIELD(b, amd_lane_argument(b, VGPR_RELATIVE_IDS), HS_REL_IDS, PATCH);
    stage.point = AMD_IR_FIELD(b, amd_lane_argument(b, VGPR_RELATIVE_IDS), HS_REL_IDS, POINT);
    stage.first_input = ir_imul_imm(b, stage.patch, layout->input_points);
    stage.outputs = ir_iadd_imm(b, ir_imul_imm(b, stage.patch, layout->size), inputs_size);
    amd_rewrite_body(&rewrite, lower_instruction, &stage);
    hand_over(b, &stage);
    ir_pop_if(b, 0, NULL);
    ir_rewrite_finish(&rewrite);
    return true;
}

ir_ref amd_evaluated_patch_id(struct ir_builder *b, enum amd_stage stage)
{
    return amd_lane_argument(b, amd_first_vertex_vgpr(stage) + VGPR_EVALUATED_PATCH_ID);
}

ir_ref amd_lower_evaluation_input(struct ir_builder *b, const struct ir_instr *instr,
                                  const struct amd_compile_options *options, const struct amd_binary *binary)
{
    const struct amd_patch_layout *layout = &options->patches;
    const unsigned first = amd_first_vertex_vgpr(binary->stage);
    if (instr->op == IR_OP_LOAD_INPUT) {
        ir_ref rings = amd_address_in(b, options, binary->user_data.rings[AMD_RING_TESSELLATION]);
        ir_ref offset =
            locate(b, layout, instr, offchip_offset(b, layout, amd_lane_argument(b, first + VGPR_RELATIVE_PATCH)));
        return ir_u2u(b, instr->bit_size, ir_load_global(b, 1, 32, rings, offset, DWORD, IR_ACCESS_COHERENT));
    }
    switch (amd_system_value_of(instr)) {
    case IR_SYSTEM_VALUE_TESS_COORD: {
        ir_ref u = amd_lane_argument(b, first + VGPR_U), v = amd_lane_argument(b, first + VGPR_V);
        ir_ref w =
            layout->domain == IR_PRIMITIVE_TRIANGLES ? ir_fsub(b, ir_immf(b, 1), ir_fadd(b, u, v)) : ir_immf(b, 0);
        return ir_vec(b, 3, (ir_ref[]){u, v, w});
    }
    case IR_SYSTEM_VALUE_PRIMITIVE_ID: return amd_evaluated_patch_id(b, binary->stage);
    case IR_SYSTEM_VALUE_PATCH_VERTICES: return ir_imm32(b, layout->output_points);
    default: return IR_KEEP;
    }
}
