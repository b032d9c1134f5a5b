/* Embeds a shader for several vectors, instruction by instruction. They share one control flow and all uniform values.
 *
 *     if c                      if any(c0 | c1)
 *         x = load a                if c0: x0 = load a0
 *         y = fmul x, x    =>       if c1: x1 = load a1
 *     end_if                        y0 = fmul x0, x0
 *                                   y1 = fmul x1, x1
 *                               end_if
 *
 * The mask lowering makes that flow, from one vector. What needs its mask keeps a small `if` of its own.
 */
#include "cpu/compiler/interleave.h"

#include "compiler/backend/divergence.h"
#include "compiler/ir/pass.h"
#include "compiler/ir/reduction.h"
#include "compiler/passes/opt.h"
#include "cpu/compiler/lower.h"

struct copy {
    struct ir_rewrite rewrite;
    struct cpu_interleaved vector;
    ir_lowering *lower;
    uint32_t scratch_offset;
};

struct interleaving {
    struct ir_builder *b;
    const struct ir_function *function;
    struct copy copies[CPU_MAX_INTERLEAVED];
    unsigned count;
};

/* The lowering of an effect may depend on the vector even if its sources do not. */
static bool is_for_each_vector(const struct ir_instr *instr)
{
    if (ir_has_trait(instr, IR_TRAIT_FLOW))
        return instr->op == IR_OP_IF && ir_is_divergent(instr);
    return ir_is_divergent(instr) || (ir_has_trait(instr, IR_TRAIT_EFFECT) && instr->op != IR_OP_BARRIER);
}

static ir_ref keep_under_mask(struct ir_rewrite *rewrite, ir_ref old, const struct ir_instr *instr, ir_ref mask,
                              UNUSED void *data)
{
    struct ir_builder *b = &rewrite->b;
    ir_ref vote = cpu_lower_vote(b, instr, mask);
    if (vote != IR_KEEP)
        return vote;
    if (instr->op == IR_OP_REDUCE) {
        ir_ref nothing = ir_imm32(b, ir_reduction_identity(instr->attr[0], 32));
        return ir_reduce(b, ir_bcsel(b, mask, instr->src[0], nothing), instr->attr[0], 0);
    }
    if (ir_is_const(b, mask) || ir_has_trait(instr, IR_TRAIT_PURE) || !is_for_each_vector(ir_rewrite_old(rewrite, old)))
        return IR_KEEP;
    unsigned results = instr->components > 0;
    ir_push_if(b, mask);
    ir_ref value = ir_emit(b, instr);
    ir_push_else(b, results, &value);
    value = results ? ir_undef(b, instr->components, instr->bit_size) : IR_REMOVE;
    ir_pop_if(b, results, &value);
    return value;
}

/* A copy of the shader whose only divergent branches are those small ones. Its lane argument says which lanes run. */
static struct ir_shader *flatten(const struct ir_shader *routine, const struct ir_shader *shader,
                                 struct cpu_inliner inliner, bool all_active)
{
    struct ir_shader *flat = ir_shader_create(routine->arena, shader->target, shader->info.stage, shader->info.name);
    flat->info = shader->info;
    flat->info.subgroup_size = routine->info.subgroup_size;
    flat->info.frame_size = MAX(shader->info.frame_size, routine->info.frame_size);
    flat->scalar = true;
    struct ir_builder b;
    ir_builder_init(&b, flat, &flat->main);
    ir_push_if(&b, all_active ? ir_imm_bool(&b, true) : ir_load_lane_argument(&b, 1, 1, 0));
    ir_embed(&b, shader, inliner.lower, inliner.data);
    ir_pop_if(&b, 0, NULL);
    ir_builder_finish(&b);

    IR_OPTIONAL_PASS(flat, ir_opt_rotate_loops);
    IR_PASS(flat, ir_opt_dead_code);
    ir_analyze_divergence(flat);
    IR_PASS(flat, ir_lower_masks, keep_under_mask, NULL);
    IR_PASS(flat, ir_opt_dead_code);
    ir_analyze_divergence(flat);
    return flat;
}

static ir_ref lower_copy(struct ir_builder *b, const struct ir_instr *instr, void *data)
{
    const struct copy *copy = data;
    if (instr->op == IR_OP_LOAD_LANE_ARGUMENT)
        return copy->vector.active;
    if (instr->op != IR_OP_LOAD_SCRATCH && instr->op != IR_OP_STORE_SCRATCH)
        return copy->lower(b, instr, copy->vector.data);
    struct ir_instr moved = *instr;
    moved.src = (const ir_ref[]){ir_iadd_imm(b, instr->src[0], copy->scratch_offset), instr->src[instr->num_srcs - 1]};
    ir_ref value = ir_emit(b, &moved);
    return instr->components ? value : IR_REMOVE;
}

static const struct ir_instr *old(const struct interleaving *in, ir_ref ref)
{
    return &in->function->code.items[ref];
}

static void share(struct interleaving *in, ir_ref ref, ir_ref value)
{
    for (unsigned i = 0; i < in->count; i++)
        in->copies[i].rewrite.map[ref] = value;
}

/* The values for the phis after a marker: one for a uniform phi, and else one for each vector. */
struct values {
    ir_ref marker;
    unsigned count;
    ir_ref *refs;
};

static unsigned copies_of(const struct interleaving *in, ir_ref phi)
{
    return ir_is_divergent(old(in, phi)) ? in->count : 1;
}

/* Those that `from` passes. After a jump it has none, and they are undefined. */
static struct values take_values(const struct interleaving *in, ir_ref from, ir_ref marker)
{
    unsigned phis = ir_count_phis(in->function, marker);
    struct values values = {marker, 0, arena_new(in->b->shader->arena, ir_ref, phis * in->count + 1)};
    for (unsigned index = 0; index < phis; index++) {
        const struct ir_instr *phi = old(in, marker + 1 + index);
        for (unsigned i = 0; i < copies_of(in, marker + 1 + index); i++) {
            values.refs[values.count++] = index < old(in, from)->num_srcs
                                              ? in->copies[i].rewrite.map[old(in, from)->src[index]]
                                              : ir_undef(in->b, phi->components, phi->bit_size);
        }
    }
    return values;
}

static void define_phis(struct interleaving *in, struct values values)
{
    for (ir_ref phi = values.marker + 1, *next = values.refs; next < values.refs + values.count; phi++) {
        for (unsigned i = 0; i < in->count; i++)
            in->copies[i].rewrite.map[phi] = next[i % copies_of(in, phi)];
        next += copies_of(in, phi);
    }
}

static void emit_flow(struct interleaving *in, ir_ref ref)
{
    struct ir_builder *b = in->b;
    const struct ir_instr *instr = old(in, ref);
    if (instr->op == IR_OP_IF) {
        ir_push_if(b, in->copies[0].rewrite.map[instr->src[0]]);
        return;
    }
    ir_ref start = instr->op == IR_OP_LOOP ? ref : instr->flow.start;
    bool starts_turn = instr->op == IR_OP_LOOP || instr->op == IR_OP_END_LOOP;
    struct values values = take_values(in, ref, starts_turn ? start : old(in, start)->flow.end);
    switch (instr->op) {
    case IR_OP_ELSE: ir_push_else(b, values.count, values.refs); return;
    case IR_OP_BREAK: ir_break(b, values.count, values.refs); return;
    case IR_OP_END_IF: ir_pop_if(b, values.count, values.refs); break;
    case IR_OP_LOOP:
        ir_push_loop(b, values.count, values.refs);
        ir_set_loop_flags(b, IR_DONT_UNROLL);
        break;
    default: {
        struct values results = take_values(in, IR_NONE, ref);
        ir_pop_loop(b, values.count, values.refs, results.refs);
        values = results;
    }
    }
    define_phis(in, values);
}

static ir_ref combine(const struct interleaving *in, enum ir_op op, ir_ref ref)
{
    ir_ref all = in->copies[0].rewrite.map[ref];
    for (unsigned i = 1; i < in->count; i++)
        all = ir_alu(in->b, op, all, in->copies[i].rewrite.map[ref], IR_NONE);
    return all;
}

/* Returns the last instruction that it has done. */
static ir_ref emit(struct interleaving *in, ir_ref ref)
{
    const struct ir_instr *instr = old(in, ref);
    if (is_for_each_vector(instr)) {
        ir_ref last = instr->op == IR_OP_IF ? instr->flow.end : ref;
        for (struct copy *copy = in->copies; copy < in->copies + in->count; copy++) {
            for (ir_ref at = ref; at <= last; at++)
                ir_rewrite_lower(&copy->rewrite, at, lower_copy, copy);
        }
        return last;
    }
    if (instr->op == IR_OP_LANE_BITS) { /* they serve only to ask if there are any */
        share(in, ref, ir_lane_bits(in->b, combine(in, IR_OP_IOR, instr->src[0])));
    } else if (instr->op == IR_OP_REDUCE) {
        share(in, ref,
              ir_reduce(in->b, combine(in, ir_reduction_op(instr->attr[0]), instr->src[0]), instr->attr[0], 0));
    } else if (!ir_has_trait(instr, IR_TRAIT_FLOW)) {
        ir_rewrite_lower(&in->copies[0].rewrite, ref, lower_copy, &in->copies[0]);
        share(in, ref, in->copies[0].rewrite.map[ref]);
    } else if (instr->op != IR_OP_PHI) {
        emit_flow(in, ref);
    }
    return ref;
}

void cpu_embed_interleaved(struct ir_builder *b, const struct ir_shader *shader, struct cpu_inliner inliner,
                           ir_lowering *lower, const struct cpu_interleaved *vectors, unsigned count)
{
    if (count == 1) {
        ir_push_if(b, vectors->active);
        ir_embed(b, shader, lower, vectors->data);
        ir_pop_if(b, 0, NULL);
        return;
    }

    bool all_active = true;
    for (unsigned i = 0; i < count; i++)
        all_active &= vectors[i].active == ir_imm_bool(b, true);
    struct ir_shader *flat = flatten(b->shader, shader, inliner, all_active);
    uint32_t scratch_size = align_up(flat->info.scratch_size, sizeof(uint64_t));
    flat->info.scratch_size = count * scratch_size;

    struct interleaving in = {b, &flat->main, .count = count};
    for (unsigned i = 0; i < count; i++) {
        in.copies[i] = (struct copy){.vector = vectors[i], .lower = lower, .scratch_offset = i * scratch_size};
        ir_rewrite_begin_embedding(&in.copies[i].rewrite, b, flat);
    }
    ir_for_each (ref, &flat->main)
        ref = emit(&in, ref);
}
