/* Walks a shader for a target's instruction selection, and turns its control flow into labels and edges. */
#pragma once

#include "compiler/backend/mir.h"
#include "compiler/ir/ir.h"

struct mir_selector;

/* What a target emits for divergent control flow, where its hardware masks lanes. A target without such hardware runs
 * ir_lower_masks() first and has none of this. Each `skip` is a label that the target may branch to when no lane is
 * active. The hooks for `if` come at that label; `start` is the IR's `if` or `loop`. */
struct mir_divergent_hooks {
    void (*begin_if)(struct mir_selector *s, ir_ref start, uint32_t skip);
    void (*begin_else)(struct mir_selector *s, ir_ref start, uint32_t skip);
    void (*end_if)(struct mir_selector *s, ir_ref start);
    void (*begin_loop)(struct mir_selector *s, ir_ref start);
    /* The active lanes leave. If they are `all` that remain in the loop, the target branches to `exit`. */
    void (*leave_loop)(struct mir_selector *s, ir_ref start, bool all, uint32_t exit);
    /* Branches to `header` if any lane remains. */
    void (*repeat_loop)(struct mir_selector *s, ir_ref start, uint32_t header);
    void (*end_loop)(struct mir_selector *s, ir_ref start);
};

enum mir_arm { MIR_NEITHER_ARM, MIR_THEN_ARM, MIR_ELSE_ARM };

struct mir_select_hooks {
    /* Anything but control flow and phis. */
    void (*instruction)(struct mir_selector *s, ir_ref ref);
    /* Phis are scalars. A divergent one needs a file of the logical graph, if the target has such files. */
    struct mir_class (*phi_class)(struct mir_selector *s, ir_ref phi);
    void (*define_phi)(struct mir_selector *s, ir_ref phi, struct mir_operand temp);
    /* What an edge passes for `phi`: a temporary of its class, a constant, or nothing. */
    struct mir_operand (*phi_source)(struct mir_selector *s, ir_ref phi, ir_ref value);

    /* Branches to `label` if the uniform `condition` is `when`. */
    void (*branch)(struct mir_selector *s, ir_ref condition, bool when, uint32_t label);
    void (*jump)(struct mir_selector *s, uint32_t label);

    const struct mir_divergent_hooks *divergent;
    /* Optional: the arm of a uniform `if` that is rare, or so slow that a jump to it costs nothing. */
    enum mir_arm (*rare_arm)(struct mir_selector *s, ir_ref start);
    /* Optional. The first arm decides where the phis are, so an `else` that only passes on old values needs no moves if
     * it comes first. `begin_if` must then take the other lanes. */
    bool (*else_comes_first)(struct mir_selector *s, ir_ref start);
};

/* A target embeds this in its own state. */
struct mir_selector {
    const struct mir_select_hooks *hooks;
    struct mir_program *program;
    const struct ir_shader *shader;
    unsigned reachable; /* enum mir_graph */
};

/* Selects the main function, which has been through ir_analyze_divergence(). */
void mir_select(struct mir_selector *s);

/* A target's `branch`, `begin_if` and `begin_else` call this right before their branch instruction, after the code
 * that computes its condition. They call it even if they emit no branch. After it they touch no temporary of
 * the logical graph, unless in the one instruction that both changes the mask and branches. */
void mir_add_edge(struct mir_selector *s, uint32_t label);
void mir_place_label(struct mir_selector *s, uint32_t label);

static inline const struct ir_instr *mir_ir(const struct mir_selector *s, ir_ref ref)
{
    return &s->shader->main.code.items[ref];
}
