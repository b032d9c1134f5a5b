#include "compiler/backend/divergence.h"

#include "scoria/target.h"

/* A chain of loop phis becomes divergent one link a walk. After this many walks, all of them are taken to be. */
enum { MAX_LOOP_WALKS = 4 };

static bool is_uniform_system_value(enum ir_system_value value)
{
    switch (value) {
    case IR_SYSTEM_VALUE_FIRST_VERTEX:
    case IR_SYSTEM_VALUE_BASE_INSTANCE:
    case IR_SYSTEM_VALUE_DRAW_INDEX:
    case IR_SYSTEM_VALUE_VIEW_INDEX:
    case IR_SYSTEM_VALUE_PATCH_VERTICES:
    case IR_SYSTEM_VALUE_WORKGROUP_ID:
    case IR_SYSTEM_VALUE_NUM_WORKGROUPS:
    case IR_SYSTEM_VALUE_SUBGROUP_SIZE:
    case IR_SYSTEM_VALUE_SUBGROUP_ID:
    case IR_SYSTEM_VALUE_NUM_SUBGROUPS: return true;
    default: return false;
    }
}

static bool is_divergent_result(const struct ir_instr *code, const struct ir_instr *instr)
{
    if (UNLIKELY(ir_has_trait(instr, IR_TRAIT_UNIFORM | IR_TRAIT_DIVERGENT)))
        return ir_has_trait(instr, IR_TRAIT_DIVERGENT);
    if (instr->op == IR_OP_LOAD_SYSTEM_VALUE)
        return !is_uniform_system_value(instr->attr[0]);
    if (instr->op == IR_OP_REDUCE && instr->attr[1] == 0)
        return false;

    /* The sum over a cluster depends on how many of its lanes are active. */
    unsigned flags = instr->op == IR_OP_REDUCE ? IR_DIVERGENT : 0;
    for (unsigned i = 0; i < instr->num_srcs; i++)
        flags |= code[instr->src[i]].flags;
    return flags & IR_DIVERGENT;
}

static bool mark(struct ir_instr *instr, bool divergent)
{
    bool changed = divergent && !ir_is_divergent(instr);
    instr->flags |= divergent ? IR_DIVERGENT : 0;
    return changed;
}

/* Marks the phis after `marker` for the values that `from` passes. Returns whether any changed. */
static bool pass_values(struct ir_instr *code, ir_ref from, ir_ref marker, bool all_divergent)
{
    const struct ir_instr *instr = &code[from];
    bool changed = false;
    for (unsigned i = 0; i < instr->num_srcs; i++)
        changed |= mark(&code[marker + 1 + i], all_divergent || ir_is_divergent(&code[instr->src[i]]));
    return changed;
}

static void analyze_range(struct ir_instr *code, ir_ref first, ir_ref end, bool lanes_split);

static void analyze_if(struct ir_instr *code, ir_ref start, bool lanes_split)
{
    struct ir_instr *instr = &code[start];
    ir_ref middle = instr->flow.middle, end = instr->flow.end;
    bool divergent = ir_is_divergent(&code[instr->src[0]]);
    mark(instr, divergent);
    analyze_range(code, start + 1, middle, lanes_split || divergent);
    analyze_range(code, middle + 1, end, lanes_split || divergent);
    pass_values(code, middle, end, divergent);
    pass_values(code, end, end, divergent);
}

static void analyze_loop(struct ir_instr *code, ir_ref start)
{
    ir_ref end = code[start].flow.end;
    pass_values(code, start, start, false);
    for (unsigned walks = 1;; walks++) {
        analyze_range(code, start + 1, end, false);
        if (!pass_values(code, end, start, false))
            break;
        if (walks == MAX_LOOP_WALKS)
            pass_values(code, end, start, true);
    }
}

/* `lanes_split`: some lanes of the innermost loop may be elsewhere. */
static void analyze_range(struct ir_instr *code, ir_ref first, ir_ref end, bool lanes_split)
{
    for (ir_ref ref = first; ref < end; ref++) {
        struct ir_instr *instr = &code[ref];
        switch (instr->op) {
        case IR_OP_PHI: break;
        case IR_OP_IF:
            analyze_if(code, ref, lanes_split);
            ref = instr->flow.end;
            break;
        case IR_OP_LOOP:
            analyze_loop(code, ref);
            ref = instr->flow.end;
            break;
        case IR_OP_BREAK:
            mark(instr, lanes_split);
            mark(&code[instr->flow.start], lanes_split);
            pass_values(code, ref, code[instr->flow.start].flow.end, lanes_split);
            break;
        default: mark(instr, is_divergent_result(code, instr)); break;
        }
    }
}

void ir_analyze_divergence(struct ir_shader *shader)
{
    struct ir_instr *code = shader->main.code.items;
    ir_for_each (ref, &shader->main) {
        bool is_texel =
            code[ref].op == IR_OP_TEX || code[ref].op == IR_OP_TEX_FETCH || code[ref].op == IR_OP_IMAGE_LOAD;
        code[ref].flags &= ~IR_DIVERGENT;
        mark(&code[ref], is_texel && shader->target->texels_diverge);
    }
    analyze_range(code, 1, shader->main.code.count, false);
}
