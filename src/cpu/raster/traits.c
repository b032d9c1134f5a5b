/* Reads from a shader's code what the rasteriser may do with it. */
#include "cpu/raster/pipeline.h"

enum { LOOP_TURNS = 8, SAMPLE_COST = 60, TRANSCENDENTAL_COST = 12, MAX_WEIGHT = 64 };

static bool is_shared_value(enum ir_system_value value)
{
    return value == IR_SYSTEM_VALUE_INSTANCE_INDEX || value == IR_SYSTEM_VALUE_FIRST_VERTEX ||
           value == IR_SYSTEM_VALUE_BASE_INSTANCE || value == IR_SYSTEM_VALUE_DRAW_INDEX ||
           value == IR_SYSTEM_VALUE_VIEW_INDEX;
}

/* Whether an invocation that the application did not ask for may compute a value that no other does. */
static bool depends_on_inputs(const struct ir_instr *instr, const bool *dependent)
{
    if (instr->op == IR_OP_LOAD_SYSTEM_VALUE)
        return !is_shared_value(instr->attr[0]);
    for (unsigned i = 0; i < instr->num_srcs; i++) {
        if (dependent[instr->src[i]])
            return true;
    }
    return instr->op == IR_OP_PHI || ir_has_trait(instr, IR_TRAIT_DIVERGENT);
}

static bool can_do_harm(const struct ir_instr *instr, bool dependent)
{
    switch (instr->op) {
    case IR_OP_LOOP: return true;
    case IR_OP_DESCRIPTOR:
    case IR_OP_LOAD_UBO:
    case IR_OP_LOAD_SSBO:
    case IR_OP_LOAD_GLOBAL:
    case IR_OP_LOAD_PUSH_CONSTANT: return dependent;
    default: return false;
    }
}

static bool assumes_equal_sources(const struct ir_instr *instr)
{
    return instr->op == IR_OP_DESCRIPTOR && !(instr->descriptor.access & IR_ACCESS_NON_UNIFORM);
}

static uint32_t cost_of(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOAD_CONST:
    case IR_OP_EXTRACT:
    case IR_OP_VEC: return 0;
    case IR_OP_TEX:
    case IR_OP_TEX_FETCH: return SAMPLE_COST;
    case IR_OP_FSIN:
    case IR_OP_FCOS:
    case IR_OP_FEXP2:
    case IR_OP_FLOG2:
    case IR_OP_FPOW: return TRANSCENDENTAL_COST;
    default: return 1;
    }
}

struct raster_traits raster_find_traits(struct arena *arena, const struct ir_shader *shader)
{
    struct raster_traits traits = {
        .harmless = !shader->info.writes_memory,
        .reads_push_constants = ir_function_uses(&shader->main, IR_OP_LOAD_PUSH_CONSTANT),
        .assumes_one_draw = shader->info.uses_subgroups,
    };
    bool *dependent = arena_new(arena, bool, shader->main.code.count);
    unsigned depth = 0;
    ir_for_each (ref, &shader->main) {
        const struct ir_instr *instr = &shader->main.code.items[ref];
        dependent[ref] = depends_on_inputs(instr, dependent);
        traits.harmless &= !can_do_harm(instr, dependent[ref]);
        traits.assumes_one_draw |= dependent[ref] && assumes_equal_sources(instr);
        traits.reads_attachments |= (instr->op == IR_OP_IMAGE_LOAD || instr->op == IR_OP_TEX_FETCH) &&
                                    (instr->image.dim == IR_DIM_SUBPASS || instr->image.dim == IR_DIM_SUBPASS_MS);
        depth += (instr->op == IR_OP_LOOP) - (instr->op == IR_OP_END_LOOP);
        traits.cost += cost_of(instr) * (depth > 1 ? MAX_WEIGHT : depth ? LOOP_TURNS : 1);
    }
    return traits;
}
