/* The lowerings between optimised IR and x86 selection. */
#pragma once

#include "compiler/backend/divergence.h"
#include "cpu/compiler/compiler.h"

extern const struct target cpu_avx2_target;

bool cpu_lower_math(struct ir_shader *shader);
bool cpu_lower_spaces(struct ir_shader *shader);
bool cpu_lower_strides(struct ir_shader *shader);
bool cpu_contain_shared(struct ir_shader *shader);
/* For shaders that read no single invocation's value. Returns IR_KEEP for what needs no change. */
ir_ref cpu_pair_subgroups(struct ir_builder *b, const struct ir_instr *instr);
/* Leaves no dead code, and the divergence analysed. */
void cpu_lower_vector_integers(struct ir_shader *shader);

/* So many bytes before shared memory take the stores of lanes that are not active. */
enum { CPU_DUMP_SIZE = 64 };

/* The state of the lowerings that need the mask, which run inside ir_lower_masks(). */
struct cpu_masked {
    struct ir_rewrite *rewrite;
    struct ir_builder *b;
    ir_ref old; /* the instruction at hand */
    ir_ref mask;
    const bool *is_used;   /* by old value, if the shader has atomics */
    uint32_t lane_storage; /* one more than an offset in the frame */
    unsigned unrolled;     /* loops over lanes so far */
};

/* Each returns IR_KEEP for an instruction that is not its own. */
ir_ref cpu_lower_vote(struct ir_builder *b, const struct ir_instr *instr, ir_ref mask);
ir_ref cpu_lower_subgroup(struct cpu_masked *m, const struct ir_instr *instr);
ir_ref cpu_lower_memory(struct cpu_masked *m, const struct ir_instr *instr);

/* Where each lane's offset is in two vectors of memory. */
struct cpu_nearby {
    ir_ref starts[2], in_first;
    ir_ref index, shift; /* of the word, and in bits within it; no shift is IR_NONE */
};

/* Starts an `if` whose first arm can use the result. The offsets are multiples of `align`. */
struct cpu_nearby cpu_push_nearby(struct ir_builder *b, ir_ref offset, unsigned align);
/* Unless `whole` is set, only the first `align` bytes of the word are right. */
ir_ref cpu_nearby_word(struct ir_builder *b, const struct cpu_nearby *nearby, ir_ref base, unsigned word, bool whole);

/* Reads `count` words at an offset that diverges, or returns false if that would be slower than a gather. It may read
 * CPU_TABLE_OVERRUN bytes past the end of shared memory or the constant data. */
bool cpu_look_up_table(struct ir_builder *b, ir_ref base, ir_ref offset, unsigned word_size, ir_ref *words,
                       unsigned count);

/* Combines `x` over the lanes in `mask`, as the operations of the same names do. */
ir_ref cpu_reduce(struct ir_builder *b, ir_ref x, ir_ref mask, enum ir_reduction reduction, unsigned cluster_size);
ir_ref cpu_scan(struct ir_builder *b, ir_ref x, ir_ref mask, enum ir_reduction reduction, bool inclusive);
ir_ref cpu_combine(struct ir_builder *b, enum ir_reduction reduction, ir_ref x, ir_ref y);

/* lane_value and permute_lanes, for values of any size. */
ir_ref cpu_value_in_lane(struct ir_builder *b, ir_ref x, ir_ref lane);
ir_ref cpu_permute(struct ir_builder *b, ir_ref x, ir_ref lane);

/* The constant `bytes[lane]`. */
ir_ref cpu_by_lane(struct ir_builder *b, const uint8_t bytes[CPU_MAX_WIDTH]);
ir_ref cpu_lane_index(struct ir_builder *b);

/* A value as 32-bit words in memory order, and back. One under 32 bits for each component gives those components. */
enum { CPU_MAX_WORDS = 2 * IR_MAX_COMPONENTS };
unsigned cpu_split_words(struct ir_builder *b, ir_ref value, ir_ref words[CPU_MAX_WORDS]);
ir_ref cpu_join_words(struct ir_builder *b, const ir_ref *words, unsigned components, unsigned bit_size);

/* The bits in each of those words: 32, unless the value is too small or odd to fill them. */
static inline unsigned cpu_word_size(unsigned components, unsigned bit_size)
{
    return components * bit_size % 32 ? bit_size : 32;
}

static inline unsigned cpu_width(const struct ir_builder *b)
{
    return b->shader->info.subgroup_size;
}

static inline bool cpu_source_is_divergent(const struct cpu_masked *m, unsigned index)
{
    return ir_is_divergent(ir_rewrite_old(m->rewrite, ir_rewrite_old(m->rewrite, m->old)->src[index]));
}

static inline ir_ref cpu_all(struct ir_builder *b, ir_ref mask)
{
    return ir_is_const(b, mask) ? mask : ir_ieq_imm(b, ir_lane_bits(b, mask), bit_mask(cpu_width(b)));
}

static inline ir_ref cpu_mask_bits(struct ir_builder *b, ir_ref mask)
{
    return ir_is_const(b, mask) ? ir_imm32(b, ir_get(b, mask)->value ? bit_mask(cpu_width(b)) : 0)
                                : ir_lane_bits(b, mask);
}

/* Of a mask that is not empty. */
static inline ir_ref cpu_first_lane(struct ir_builder *b, ir_ref mask)
{
    return ir_is_const(b, mask) ? ir_imm32(b, 0) : ir_trailing_zeros(b, ir_lane_bits(b, mask));
}
