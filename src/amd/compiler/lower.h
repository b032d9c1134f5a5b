/* What the lowerings of the graphics stages share. */
#pragma once

#include "amd/compiler/program.h"
#include "amd/hw/registers.h"
#include "compiler/ir/io.h"

static inline ir_ref amd_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_argument(b, 1, 32, index);
}

/* The address whose low half is in a user SGPR. */
static inline ir_ref amd_address_in(struct ir_builder *b, const struct amd_compile_options *options, unsigned sgpr)
{
    return ir_pack_64(b, amd_argument(b, sgpr), ir_imm32(b, options->address_high));
}

/* The low half. */
ir_ref amd_set_address(struct ir_builder *b, const struct amd_compile_options *options,
                       const struct amd_user_data *plan, unsigned set);

/* For a user SGPR that the shader may lack. */
static inline ir_ref amd_argument_or_zero(struct ir_builder *b, unsigned sgpr)
{
    return sgpr ? amd_argument(b, sgpr) : ir_imm32(b, 0);
}

static inline ir_ref amd_lane_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_lane_argument(b, 1, 32, index);
}

#define AMD_IR_FIELD(b, value, word, field) \
    ir_iand_imm(b, ir_ushr_imm(b, value, AMD_FIELD_LOW(word, field)), AMD_FIELD_MAX(word, field))

static inline ir_ref amd_lane_index(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
}

/* Whether the lane runs the first or the second half of a merged stage. */
#define AMD_IS_LANE_OF(b, half) \
    ir_amd_first_lanes(b,       \
                       ir_ushr_imm(b, amd_argument(b, AMD_ARGUMENT_WAVE_INFO), AMD_FIELD_LOW(MERGED_WAVE_INFO, half)))

/* -1 for any other instruction. */
static inline int amd_system_value_of(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_SYSTEM_VALUE ? (int)instr->attr[0] : -1;
}

/* Returns the deref of a new 32-bit variable. */
static inline ir_ref amd_add_variable(struct ir_builder *b, const char *name)
{
    const struct ir_variable variable = {name, ir_vector_type(b->shader->arena, IR_BASE_TYPE_UINT, 32, 1),
                                         IR_MODE_LOCAL};
    return ir_deref_var(b, ir_shader_add_variable(b->shader, &variable));
}

/* VGT_SHADER_STAGES_EN's bits for what gives the NGG stage its vertices. */
uint32_t amd_feeding_stages(bool tessellates);
/* Of a vertex or evaluation shader. IR_PRIMITIVE_NONE if it is the draw's. */
enum ir_primitive amd_output_primitive(const struct ir_shader_info *info);
/* Announces as many vertices and primitives as the hardware made lanes for. */
void amd_allocate_whole_subgroup(struct ir_builder *b);
/* Lowers the inputs and system values of a vertex or an evaluation shader, and keeps anything else. */
ir_ref amd_lower_vertex_input(struct ir_builder *b, const struct ir_instr *instr, enum ir_stage stage,
                              const struct amd_compile_options *options, const struct amd_binary *binary);

struct amd_patch_layout amd_lay_out_patches(const struct ir_shader *control, const struct ir_shader *eval,
                                            unsigned input_points);
ir_ref amd_lower_evaluation_input(struct ir_builder *b, const struct ir_instr *instr,
                                  const struct amd_compile_options *options, const struct amd_binary *binary);
ir_ref amd_evaluated_patch_id(struct ir_builder *b, enum amd_stage stage);

/* Emits a vertex or evaluation shader, and gives its outputs. */
void amd_run_vertex_shader(struct ir_rewrite *rewrite, const struct amd_compile_options *options,
                           const struct amd_binary *binary, ir_ref (*outputs)[IR_SLOT_WORDS]);
/* Lowers a geometry shader's inputs and system values, and keeps anything else. */
ir_ref amd_lower_geometry_input(struct ir_builder *b, const struct ir_instr *instr, uint64_t slots);

/* Notes what the shader captures, and takes the SGPRs for that. */
void amd_plan_capture(const struct ir_feedback *feedback, struct amd_binary *binary);
/* Stores the outputs that a stream captures, in the lanes that the hardware has room for. */
void amd_capture_vertex(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], unsigned stream,
                        const struct amd_compile_options *options, const struct amd_binary *binary);

enum { AMD_SLOT_SIZE = IR_SLOT_WORDS * sizeof(uint32_t) };

ir_ref amd_merged_thread(struct ir_builder *b);
/* Emits `options->merged`, which leaves `slots` of its outputs in LDS, and a barrier. Words that have a variable in
 * `variables`, which may be NULL,  go there. */
void amd_run_merged_shader(struct ir_builder *b, const struct amd_compile_options *options,
                           const struct amd_binary *binary, uint64_t slots, ir_ref (*variables)[IR_SLOT_WORDS]);
/* Of an input's or output's word, among slots. */
static inline unsigned amd_word_alignment(const struct ir_instr *instr)
{
    return BIT(lowest_bit(instr->io.component * sizeof(uint32_t) | AMD_SLOT_SIZE));
}

/* Where the word of an input or output operation is, among vertices that each have `slots`. */
ir_ref amd_slot_offset(struct ir_builder *b, uint64_t slots, ir_ref vertex, const struct ir_instr *instr);
/* What replaces such an operation, if its slot is in LDS. */
ir_ref amd_load_word(struct ir_builder *b, const struct ir_instr *load, ir_ref offset);
ir_ref amd_store_word(struct ir_builder *b, const struct ir_instr *store, ir_ref offset);

/* By location. */
static inline uint32_t amd_fetched_attributes(const struct ir_shader *shader, const struct amd_compile_options *options)
{
    const bool is_dynamic = options->dynamic_groups & VK_DIRTY_VERTEX_INPUT;
    return shader->info.inputs_read >> IR_ATTRIBUTE_GENERIC &
           (is_dynamic ? UINT32_MAX : options->state->vertex_input.attribute_mask);
}

/* Some of enum amd_state_bits, as a constant if the pipeline fixes them. */
static inline ir_ref amd_state_bits(struct ir_builder *b, const struct amd_compile_options *options,
                                    const struct amd_user_data *plan, enum amd_state_bits bits)
{
    return ir_iand_imm(b, plan->state ? amd_argument(b, plan->state) : ir_imm32(b, amd_state_word(options->state)),
                       bits);
}

/* Exports a lane's vertex. `outputs` has IR_NONE for unwritten words, and `parameters` is a mask of slots. */
void amd_export_vertex(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], uint64_t parameters,
                       struct amd_binary *binary);

static inline uint64_t amd_per_primitive_slots(const struct ir_shader_info *mesh)
{
    return mesh->per_primitive_outputs | BIT64(IR_SLOT_PRIMITIVE_INDICES) | BIT64(IR_SLOT_CULL_PRIMITIVE) |
           BIT64(IR_SLOT_PRIMITIVE_ID);
}

bool amd_mesh_overflows(const struct ir_shader *shader);

struct amd_mesh_context {
    const struct amd_compile_options *options;
    const struct amd_user_data *plan;
    ir_ref workgroup[3], entry;
};

/* Lowers what task and mesh shaders have in common: the payload, and the ids of the workgroup, draw and view. */
ir_ref amd_lower_mesh_common(struct ir_builder *b, const struct ir_instr *instr,
                             const struct amd_mesh_context *context);

/* Copies the old code at the builder's place, and offers all but control flow to `lower`. */
static inline void amd_rewrite_body(struct ir_rewrite *rewrite, ir_lowering *lower, void *data)
{
    ir_for_each (ref, &rewrite->old) {
        ir_ref lowered = IR_KEEP;
        if (!ir_has_trait(ir_rewrite_old(rewrite, ref), IR_TRAIT_FLOW | IR_TRAIT_ALU) && !rewrite->b.unreachable) {
            const struct ir_instr instr = ir_rewrite_mapped(rewrite, ref);
            lowered = lower(&rewrite->b, &instr, data);
        }
        if (lowered == IR_KEEP)
            ir_rewrite_copy(rewrite, ref);
        else if (lowered != IR_REMOVE)
            rewrite->map[ref] = lowered;
    }
}
