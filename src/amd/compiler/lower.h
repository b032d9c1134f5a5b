/* What the lowerings of the graphics stages share. */
#pragma once

#include "amd/compiler/program.h"
#include "amd/hw/registers.h"
#include "compiler/ir/io.h"

static inline ir_ref amd_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_argument(b, 1, 32, index);
}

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

/* By location. */
static inline uint32_t amd_fetched_attributes(const struct ir_shader *shader, const struct amd_compile_options *options)
{
    return shader->info.inputs_read >> IR_ATTRIBUTE_GENERIC & options->state->vertex_input.attribute_mask;
}

/* Exports a lane's vertex. `outputs` has IR_NONE for unwritten words, and `parameters` is a mask of slots. */
void amd_export_vertex(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], uint64_t parameters,
                       struct amd_vertex_outputs *info);

static inline uint64_t amd_per_primitive_slots(const struct ir_shader_info *mesh)
{
    return mesh->per_primitive_outputs | BIT64(IR_SLOT_PRIMITIVE_INDICES) | BIT64(IR_SLOT_CULL_PRIMITIVE) |
           BIT64(IR_SLOT_PRIMITIVE_ID);
}

struct amd_mesh_context {
    const struct amd_compile_options *options;
    const struct amd_mesh_sgprs *sgprs;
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
