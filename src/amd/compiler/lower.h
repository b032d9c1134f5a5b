/* What the lowerings of the graphics stages share. */
#pragma once

#include "amd/compiler/program.h"
#include "amd/hw/registers.h"
#include "compiler/ir/io.h"

static inline ir_ref amd_argument(struct ir_builder *b, unsigned index)
{
    return ir_load_argument(b, 1, 32, index);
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
