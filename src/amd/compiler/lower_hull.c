/* Merges a vertex and a tessellation control shader into the hull stage, whose workgroup is one wave of patches:
 *
 *     if the lane has an input point:    run the vertex shader, with its outputs in LDS
 *     if the lane has an output point:   run the control shader, with its outputs in the off-chip ring
 *                                        copy the levels to the factor ring
 *
 * A patch has the slots of each point, then its own. LDS has a copy of the levels, and of outputs that are read back.
 * An input that each invocation reads only from its own point stays in a register. */
#include "amd/compiler/lower.h"
#include "compiler/passes/link.h"

enum { VGPR_PATCH_ID, VGPR_RELATIVE_IDS };
/* From the first for the evaluation shader. */
enum { VGPR_U, VGPR_V, VGPR_RELATIVE_PATCH, VGPR_EVALUATED_PATCH_ID };
enum { LEVEL_SLOTS = 2, DWORD = sizeof(uint32_t) };

struct hull_stage {
    const struct amd_patch_layout *layout;
    struct amd_patch_layout copy;                    /* in LDS */
    uint64_t inputs;                                 /* the slots in LDS */
    ir_ref own_inputs[IR_SLOT_PATCH][IR_SLOT_WORDS]; /* derefs */
    ir_ref rings, offchip, patch, point, first_input, outputs;
};

static void measure(struct amd_patch_layout *layout)
{
    layout->points_size = layout->output_points * bit_count(layout->point_slots) * AMD_SLOT_SIZE;
    layout->size = layout->points_size + bit_count(layout->patch_slots) * AMD_SLOT_SIZE;
}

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
        .has_levels = in->inputs_read & levels,
    };
    if (!input_points || !layout.output_points || MAX(input_points, layout.output_points) > AMD_WAVE_SIZE)
        arena_fail(control->arena, "a patch has from 1 to %d points", AMD_WAVE_SIZE);
    measure(&layout);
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

/* The workgroup's part of the off-chip ring. */
static ir_ref offchip_address(struct ir_builder *b, const struct amd_compile_options *options,
                              const struct amd_binary *binary)
{
    ir_ref rings = amd_argument(b, binary->user_data.rings[AMD_RING_TESSELLATION]);
    ir_ref low = ir_iadd(b, ir_iadd_imm(b, rings, AMD_FACTOR_RING_SIZE), amd_argument(b, AMD_ARGUMENT_OFFCHIP_OFFSET));
    return ir_pack_64(b, low, ir_imm32(b, options->address_high));
}

static ir_ref load_input(struct ir_builder *b, const struct ir_instr *instr, const struct hull_stage *stage)
{
    if (!(stage->inputs & BIT64(instr->io.slot)))
        return ir_u2u(b, instr->bit_size,
                      ir_load_deref(b, 1, 32, stage->own_inputs[instr->io.slot][instr->io.component]));
    return amd_load_word(
        b, instr, amd_slot_offset(b, stage->inputs, ir_iadd(b, stage->first_input, instr->src[IR_IO_VERTEX]), instr));
}

static void store_output(struct ir_builder *b, const struct ir_instr *instr, const struct hull_stage *stage)
{
    const bool of_point = instr->src[IR_IO_VERTEX], is_level = !of_point && instr->io.slot < IR_SLOT_PATCH;
    if (is_level || (of_point ? stage->copy.point_slots : stage->copy.patch_slots >> LEVEL_SLOTS))
        amd_store_word(b, instr, locate(b, &stage->copy, instr, stage->outputs));
    if (!is_level || stage->layout->has_levels)
        ir_store_global(b, stage->offchip,
                        locate(b, stage->layout, instr, ir_imul_imm(b, stage->patch, stage->layout->size)),
                        ir_u2u(b, 32, instr->src[IR_IO_VALUE]), DWORD, 0);
}

static ir_ref lower_instruction(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct hull_stage *stage = data;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT: return load_input(b, instr, stage);
    case IR_OP_LOAD_OUTPUT: return amd_load_word(b, instr, locate(b, &stage->copy, instr, stage->outputs));
    case IR_OP_STORE_OUTPUT: store_output(b, instr, stage); return IR_REMOVE;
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

/* The tessellator takes the outer levels and then the inner ones, and those of isolines the other way round. */
static void write_factors(struct ir_builder *b, const struct hull_stage *stage)
{
    const struct amd_patch_layout *layout = stage->layout;
    const char *words = layout->domain == IR_PRIMITIVE_ISOLINES ? "10"
                        : layout->domain == IR_PRIMITIVE_QUADS  ? "012345"
                                                                : "0124";
    ir_ref to =
        ir_iadd(b, amd_argument(b, AMD_ARGUMENT_FACTOR_OFFSET), ir_imul_imm(b, stage->patch, strlen(words) * DWORD));
    ir_ref levels[LEVEL_SLOTS];
    ir_shared_memory_barrier(b);
    ir_push_if(b, ir_ieq_imm(b, stage->point, 0));
    for (unsigned i = 0; i < LEVEL_SLOTS; i++)
        levels[i] = ir_load_shared(b, IR_SLOT_WORDS, 32,
                                   ir_iadd_imm(b, stage->outputs, stage->copy.points_size + i * AMD_SLOT_SIZE),
                                   AMD_SLOT_SIZE, 0);
    for (unsigned i = 0; words[i]; i++) {
        const unsigned word = words[i] - '0';
        ir_store_global(b, stage->rings, ir_iadd_imm(b, to, (uint64_t)i * DWORD),
                        ir_extract(b, levels[word / IR_SLOT_WORDS], word % IR_SLOT_WORDS), DWORD, 0);
    }
    ir_pop_if(b, 0, NULL);
}

/* With as many points in as out, an invocation has the lane of the vertex with its number. */
static void place_inputs(struct ir_builder *b, struct hull_stage *stage, const struct ir_function *function)
{
    const bool has_own = stage->layout->input_points == stage->layout->output_points;
    array_for_each (instr, &function->code) {
        if (instr->op != IR_OP_LOAD_INPUT)
            continue;
        ir_ref *variable = &stage->own_inputs[instr->io.slot][instr->io.component];
        if (instr->src[IR_IO_OFFSET] || !has_own)
            stage->inputs = b->shader->info.inputs_read;
        else if (amd_system_value_of(&function->code.items[instr->src[IR_IO_VERTEX]]) != IR_SYSTEM_VALUE_INVOCATION_ID)
            stage->inputs |= BIT64(instr->io.slot);
        else if (!*variable)
            *variable = amd_add_variable(b, "input");
    }
}

bool amd_lower_hull(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary)
{
    const struct amd_patch_layout *layout = &options->patches;
    struct hull_stage stage = {layout, *layout};
    stage.copy.point_slots = shader->info.outputs_read & layout->point_slots ? layout->point_slots : 0;
    stage.copy.patch_slots = shader->info.patch_outputs_read ? layout->patch_slots : bit_mask(LEVEL_SLOTS);
    measure(&stage.copy);

    struct ir_rewrite rewrite;
    struct ir_builder *b = &rewrite.b;
    ir_rewrite_begin(&rewrite, shader, &shader->main);
    place_inputs(b, &stage, &rewrite.old);
    const uint32_t inputs_size = layout->count * layout->input_points * bit_count(stage.inputs) * AMD_SLOT_SIZE;
    shader->info.shared_size = inputs_size + layout->count * stage.copy.size;
    amd_run_merged_shader(b, options, binary, stage.inputs, stage.own_inputs);
    ir_push_if(b, AMD_IS_LANE_OF(b, SECOND_LANES));
    stage.rings = amd_address_in(b, options, binary->user_data.rings[AMD_RING_TESSELLATION]);
    stage.offchip = offchip_address(b, options, binary);
    stage.patch = AMD_IR_FIELD(b, amd_lane_argument(b, VGPR_RELATIVE_IDS), HS_REL_IDS, PATCH);
    stage.point = AMD_IR_FIELD(b, amd_lane_argument(b, VGPR_RELATIVE_IDS), HS_REL_IDS, POINT);
    stage.first_input = ir_imul_imm(b, stage.patch, layout->input_points);
    stage.outputs = ir_iadd_imm(b, ir_imul_imm(b, stage.patch, stage.copy.size), inputs_size);
    amd_rewrite_body(&rewrite, lower_instruction, &stage);
    write_factors(b, &stage);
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
        /* The loads of a slot's words are equal, and become one. The ring's last use may still be in the caches. */
        struct ir_instr slot = *instr;
        slot.io.component = 0;
        ir_ref patch = ir_iand_imm(b, amd_lane_argument(b, first + VGPR_RELATIVE_PATCH), UINT8_MAX);
        ir_ref words = ir_load_global(b, IR_SLOT_WORDS, 32, offchip_address(b, options, binary),
                                      locate(b, layout, &slot, ir_imul_imm(b, patch, layout->size)), AMD_SLOT_SIZE,
                                      IR_ACCESS_CONSTANT | IR_ACCESS_COHERENT);
        return ir_u2u(b, instr->bit_size, ir_extract(b, words, instr->io.component));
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
