/* The memory that one pass after another reuses, and the builder's innermost steps. For the builder and rewrite.c. */
#pragma once

#include "compiler/ir/builder.h"

/* A visible value that may be shared. The entries form a stack, so leaving an arm pops exactly its values. */
struct ir_shared_value {
    ir_ref ref;
    uint32_t hash;
    uint32_t next; /* the older entry in the same bucket, or 0 */
};

/* Most buckets are empty, which makes a look-up's branch predictable. */
enum { IR_BUCKETS_A_VALUE = 4 };

struct ir_shape {
    uint8_t components, bit_size;
};

/* An open `if` or `loop`. */
struct ir_frame {
    ir_ref start;  /* IR_NONE when it has no markers, or no more */
    bool dead;     /* opened in unreachable code */
    uint32_t loop; /* one more than the index of the innermost loop's frame, which may be this one */

    enum { IR_TAKES_EITHER, IR_TAKES_THEN, IR_TAKES_ELSE } takes;
    bool in_else, then_jumps;
    uint32_t first_saved; /* in `saved`: what the then arm passed on */

    uint32_t first_break; /* in `breaks` */
    uint32_t result_count;
    struct ir_shape *results; /* of what the breaks pass, before vectors are split */
};

struct ir_builder_state {
    uint32_t *buckets;
    uint32_t bucket_count, bucket_capacity;
    ARRAY(struct ir_shared_value) shared;

    ARRAY(struct ir_frame) frames;
    ARRAY(ir_ref) saved, breaks, scalars;
    ir_ref first_dead; /* where the unreachable code starts; it is cut off when the arm ends */
    unsigned rule_depth;
};

struct ir_workspace {
    struct ir_builder_state builder;
    struct ir_function spare; /* the arrays of the function that was last replaced */
    ARRAY(ir_ref) map, mapped;
    ARRAY(uint64_t) scratch;
};

void ir_builder_grow(struct ir_builder *b, size_t source_count);
void ir_builder_grow_buckets(struct ir_builder *b);

/* Stops sharing the values from `first` on. */
void ir_builder_hide(struct ir_builder *b, ir_ref first);

/* Ends a builder and leaves its destination as it was. */
void ir_builder_cancel(struct ir_builder *b);

/* Returns the simpler value that a rule finds, or IR_NONE. Generated from ops/rules.py. */
ir_ref ir_apply_rules(struct ir_builder *builder, const struct ir_instr *root);

/* Makes room for an instruction just past the end of the code, and returns where its sources must go. */
static inline ir_ref *ir_builder_reserve(struct ir_builder *b, unsigned source_count)
{
    struct ir_function *function = &b->function;
    if (UNLIKELY(function->code.count == function->code.capacity ||
                 function->sources.count + source_count > function->sources.capacity))
        ir_builder_grow(b, source_count);
    return function->sources.items + function->sources.count;
}

static inline struct ir_instr *ir_builder_staged(struct ir_builder *b)
{
    return &b->function.code.items[b->function.code.count];
}

/* Puts a copy of `instr` there. */
static inline ir_ref *ir_builder_stage(struct ir_builder *b, const struct ir_instr *instr)
{
    ir_ref *sources = ir_builder_reserve(b, instr->num_srcs);
    *ir_builder_staged(b) = *instr;
    ir_builder_staged(b)->src = sources;
    return sources;
}

/* Makes the staged instruction part of the code. */
static inline ir_ref ir_builder_commit(struct ir_builder *b)
{
    const struct ir_instr *instr = ir_builder_staged(b);
    b->function.sources.count += instr->num_srcs;
    if (!b->unreachable)
        bitset_set(b->function.ops.words, instr->op);
    if (UNLIKELY(b->source_line))
        ir_set_source_line(b->shader->arena, &b->function, b->function.code.count, b->source_line);
    return b->function.code.count++;
}

/* A sample or a derivative is as good where fewer invocations are active; other convergent operations are not. */
static inline bool ir_is_shareable(const struct ir_instr *instr)
{
    return ir_is_pure(instr) || instr->op == IR_OP_TEX ||
           (instr->op >= IR_OP_DDX_FINE && instr->op <= IR_OP_DDY_COARSE);
}

static inline bool ir_is_vector_constant(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_CONST && instr->components > 1;
}

/* A hash is a sum, so that both orders of a commutative operation meet, and so that it can be made while copying. */
static inline uint64_t ir_hash_source(ir_ref source)
{
    return (uint64_t)source * (source + 0x632be5abu);
}

static inline uint64_t ir_hash_attributes(uint64_t first_half, uint64_t second_half)
{
    return first_half + second_half * 0x2545f491u;
}

static inline bool ir_instrs_equal(const struct ir_instr *one, const struct ir_instr *other)
{
    if (one->op != other->op || one->bit_size != other->bit_size || one->components != other->components ||
        one->num_srcs != other->num_srcs)
        return false;
    if (UNLIKELY(ir_is_vector_constant(one)))
        return !memcmp(one->values, other->values, one->components * sizeof *one->values);
    bool swapped =
        ir_has_trait(one, IR_TRAIT_COMMUTATIVE) && one->src[0] == other->src[1] && one->src[1] == other->src[0];
    for (unsigned i = swapped ? 2 : 0; i < one->num_srcs; i++) {
        if (one->src[i] != other->src[i])
            return false;
    }
    return !memcmp(one->attr, other->attr, sizeof one->attr);
}

/* Returns a visible value that equals the staged instruction, or else commits it. `sum` covers its sources and its
 * attributes. */
static inline __attribute__((always_inline)) ir_ref ir_builder_share(struct ir_builder *b, enum ir_op op, uint64_t sum)
{
    struct ir_builder_state *state = b->state;
    const struct ir_instr *instr = ir_builder_staged(b);
    if (!(ir_op_infos[op].traits & IR_TRAIT_PURE) && !ir_is_shareable(instr))
        return ir_builder_commit(b);

    if (UNLIKELY(state->shared.count == state->bucket_count / IR_BUCKETS_A_VALUE))
        ir_builder_grow_buckets(b);
    sum += (uint64_t)op << 20;
    uint32_t hash = (sum ^ sum >> 32) * 0x9e3779b97f4a7c15u >> 32;
    uint32_t *bucket = &state->buckets[hash & (state->bucket_count - 1)];
    for (uint32_t index = *bucket; index; index = state->shared.items[index].next) {
        const struct ir_shared_value *entry = &state->shared.items[index];
        struct ir_instr *candidate = &b->function.code.items[entry->ref];
        if (entry->hash == hash && ir_instrs_equal(candidate, instr)) {
            candidate->flags |= instr->flags & IR_STRICT_FLAGS;
            return entry->ref;
        }
    }
    state->shared.items[state->shared.count] = (struct ir_shared_value){b->function.code.count, hash, *bucket};
    *bucket = state->shared.count++;
    return ir_builder_commit(b);
}
