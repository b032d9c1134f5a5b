/* Copies a function through the builder, which is how every pass changes code. */
#pragma once

#include "compiler/ir/builder.h"

/* What a lowering function returns when it has no replacement value. */
#define IR_KEEP ((ir_ref)IR_NONE)
#define IR_REMOVE ((ir_ref)UINT32_MAX)

/* Emits what replaces one instruction, and returns its value. The sources of `instr` are already the new code's; its
 * flags are the old code's, and the builder's flags match them. Control flow and phis are not offered. */
typedef ir_ref ir_lowering(struct ir_builder *b, const struct ir_instr *instr, void *data);

/* A list of operations for ir_lower(). */
#define IR_OPS(...) ((const enum ir_op[]){__VA_ARGS__, IR_OP_NOP})

/* Offers each instruction of the main function whose operation is in `ops` (all, for NULL) to `lower`. Returns whether
 * any was replaced. Without such instructions it returns at once. */
bool ir_lower(struct ir_shader *shader, const enum ir_op *ops, ir_lowering *lower, void *data);

/* Emits another shader's main function, which has no variables, returns or halts, at the builder's place. This is how
 * a device puts a shader inside code of its own. The builder's shader takes over its constant data and scratch size. */
void ir_embed(struct ir_builder *b, const struct ir_shader *other, ir_lowering *lower, void *data);

/* The steps, for a pass that changes control flow or the order of instructions. */
struct ir_rewrite {
    struct ir_builder b;
    struct ir_function old;
    ir_ref *map; /* the new value for each old one */

    /* The rest is private. */
    struct ir_builder *out;
    ir_ref *copies;
    ARRAY(ir_ref) mapped;
};

void ir_rewrite_begin(struct ir_rewrite *rewrite, struct ir_shader *shader, struct ir_function *function);
void ir_rewrite_finish(struct ir_rewrite *rewrite);

/* For ir_embed() in steps. It writes through `b`, and needs no finishing. */
void ir_rewrite_begin_embedding(struct ir_rewrite *rewrite, struct ir_builder *b, const struct ir_shader *other);

/* The old instruction with its sources mapped. They are valid until the next call. */
struct ir_instr ir_rewrite_mapped(struct ir_rewrite *rewrite, ir_ref ref);

/* Copies one instruction and fills in the map. A marker is copied with its phis, and a phi by itself does nothing. */
void ir_rewrite_copy(struct ir_rewrite *rewrite, ir_ref ref);

/* Likewise, but first offers it to `lower`. */
void ir_rewrite_lower(struct ir_rewrite *rewrite, ir_ref ref, ir_lowering *lower, void *data);

/* Copies the instructions from `first` up to, but without, `end`. */
void ir_rewrite_copy_range(struct ir_rewrite *rewrite, ir_ref first, ir_ref end);

/* Fills in the map for the phis after an old marker. */
void ir_rewrite_map_phis(struct ir_rewrite *rewrite, ir_ref marker, const ir_ref *values);

static inline const struct ir_instr *ir_rewrite_old(const struct ir_rewrite *rewrite, ir_ref ref)
{
    return &rewrite->old.code.items[ref];
}

/* What is emitted next stands for this old instruction. Copying or mapping one says so too. */
static inline void ir_rewrite_take_source_line(struct ir_rewrite *rewrite, ir_ref ref)
{
    if (ir_source_line(&rewrite->old, ref))
        rewrite->out->source_line = ir_source_line(&rewrite->old, ref);
}
