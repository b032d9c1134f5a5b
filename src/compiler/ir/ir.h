/* The IR: SSA with structured control flow, stored as one array of instructions a function.
 *
 * A value is the index of the instruction that makes it. Control flow is written with markers, and values cross it as
 * the markers' sources:
 *
 *     if c                 loop a          a is the first value of p
 *         x = ...              p = phi
 *     else x                   if d
 *         y = ...                  break p
 *     end_if y                 else
 *     r = phi                  end_if
 *                              n = ...
 *                          end_loop n      n is the next value of p
 *                          r = phi         r is what a break passed
 *
 * So a source always comes before its use, and a value is visible only in the arm or loop body that makes it. A jump
 * (break, return, halt) is the last thing in its arm, and the marker after it has no sources. There is no `continue`.
 *
 * Instructions are never edited or inserted. A pass copies the function through the builder (see rewrite.h), which
 * folds and shares values on the way. That needs no use lists, dominator tree or work list.
 */
#pragma once

#include "compiler/ir/ir_ops.h"
#include "compiler/ir/shader_info.h"
#include "util/arena.h"
#include "util/bitset.h"

typedef uint32_t ir_ref;

/* Instruction 0 of every function is a nop, so that zero means "no value". */
enum { IR_NONE = 0 };

enum { IR_MAX_COMPONENTS = 4, IR_MAX_ATTRIBUTES = 4 };

enum ir_flag {
    IR_EXACT = BIT(0),       /* no rule may change how this rounds, or what it does with NaN, infinity or -0 */
    IR_DIVERGENT = BIT(1),   /* set by ir_analyze_divergence(), and stale after a rewrite */
    IR_UNROLL = BIT(2),      /* on a loop */
    IR_DONT_UNROLL = BIT(3), /* on a loop */
    IR_INVARIANT = BIT(4),   /* like IR_EXACT, until ir_resolve_invariance() knows what the result feeds */
    IR_STRICT_FLAGS = IR_EXACT | IR_INVARIANT,
};

struct ir_instr {
    uint16_t op;        /* enum ir_op */
    uint8_t bit_size;   /* 1, 8, 16, 32 or 64 */
    uint8_t components; /* 0 without a result */
    uint16_t flags;     /* enum ir_flag */
    uint16_t num_srcs;
    const ir_ref *src;
    union {
        uint32_t attr[IR_MAX_ATTRIBUTES]; /* unused ones are zero */
        uint64_t value;                   /* a scalar constant, zero-extended */
        uint64_t halves[2];               /* all of the union, for the builder */
        const uint64_t *values;           /* a vector constant */
        struct {
            ir_ref start;  /* the `if` or `loop`, on each of its markers and breaks */
            ir_ref middle; /* the `else`, on an `if` */
            ir_ref end;    /* the `end_if` or `end_loop`, on an `if` or a `loop` */
        } flow;
        struct {
            ir_ref marker; /* the `end_if`, `loop` or `end_loop` that it follows */
            uint32_t index;
        } phi;
        struct {
            uint32_t index;             /* of the variable or member */
            const struct ir_type *type; /* of what the deref names; the builder fills it in */
        } deref;
        struct {
            uint32_t slot, component, interpolation, sampling;
        } io;
        struct {
            uint32_t set, binding, access;
        } descriptor;
        struct {
            uint32_t align, access, atomic;
        } memory;
        struct {
            uint32_t align, access, run, pitch;
        } lanes;
        struct {
            uint32_t dim, type, access;
            union {
                uint32_t mode, format, atomic;
            };
        } image;
        struct {
            uint32_t execution, memory, semantics;
        } barrier;
    };
};

struct ir_op_set {
    uint64_t words[BITSET_WORDS(IR_OP_COUNT)];
};

struct ir_function {
    const char *name;
    ARRAY(struct ir_instr) code;
    struct ir_op_set ops;  /* every operation in `code`, so that a pass with nothing to do costs nothing */
    ARRAY(ir_ref) sources; /* the memory behind `src` and `values` */
    bool simplified;       /* the builder's rules have seen all of `code` */
    bool swept;            /* nothing in `code` is dead */
    bool optimized;        /* ir_optimize() made `code` */

    ARRAY(const char *) source_lines; /* where each instruction came from; only for dumps, and usually empty */
};

enum ir_type_kind { IR_TYPE_VECTOR, IR_TYPE_ARRAY, IR_TYPE_STRUCT };

/* Only variables have types. A scalar is a vector of one, and a matrix is an array of its columns. */
struct ir_type {
    enum ir_type_kind kind;
    enum ir_base_type base; /* of a vector */
    uint8_t bit_size;       /* of a vector */
    uint32_t length;        /* components, elements or members */
    const struct ir_type *element;
    const struct ir_type *const *members;
};

/* Buffers, shared memory and the task payload are no variables: the front end addresses them by offset. */
enum ir_mode { IR_MODE_REMOVED, IR_MODE_LOCAL, IR_MODE_GLOBAL, IR_MODE_INPUT, IR_MODE_OUTPUT };

struct ir_variable {
    const char *name;
    const struct ir_type *type;
    enum ir_mode mode;
    struct ir_io_info io; /* of an input or output */
};

struct ir_builder;

/* Lowerings that stay in force once they have run. */
enum ir_legalizer { IR_LEGALIZE_BIT_SIZE, IR_LEGALIZE_INT64, IR_LEGALIZE_ALU, IR_LEGALIZER_COUNT };

struct ir_shader {
    struct arena *arena;
    const struct target *target;
    struct ir_shader_info info;

    struct ir_function main; /* the front end inlines all others */
    ARRAY(struct ir_variable) variables;
    const uint8_t *constant_data; /* info.constant_size bytes */

    bool scalar;         /* the builder splits vector arithmetic and phis into scalars */
    bool robust_buffers; /* each access to a uniform or storage buffer is checked against its size, as a whole */
    struct ir_workspace *workspace; /* memory that one pass after another reuses */

    /* The builder offers new arithmetic to these, so no rule or later pass brings back what the target lacks. */
    ir_ref (*legalizers[IR_LEGALIZER_COUNT])(struct ir_builder *b, const struct ir_instr *instr, void *data);
};

struct ir_shader *ir_shader_create(struct arena *arena, const struct target *target, enum ir_stage stage,
                                   const char *name);
struct ir_shader *ir_shader_clone(struct arena *arena, const struct ir_shader *shader);
uint32_t ir_shader_add_variable(struct ir_shader *shader, const struct ir_variable *variable);

const struct ir_type *ir_vector_type(struct arena *arena, enum ir_base_type base, unsigned bit_size,
                                     unsigned components);
const struct ir_type *ir_array_type(struct arena *arena, const struct ir_type *element, uint32_t length);
/* What a deref names, found from its variable or its parent in `function`. NULL if the parent has no such part. */
const struct ir_type *ir_deref_type(const struct ir_shader *shader, const struct ir_function *function,
                                    const struct ir_instr *deref);

enum { IR_FRAME_ALIGNMENT = 64 };

/* Returns an offset for `frame_address`. */
static inline uint32_t ir_shader_reserve_frame(struct ir_shader *shader, uint32_t size)
{
    uint32_t offset = shader->info.frame_size;
    shader->info.frame_size += align_up(size, IR_FRAME_ALIGNMENT);
    return offset;
}

/* Both declare `ref` and visit each instruction of a function. */
#define ir_for_each(ref, function) for (ir_ref ref = 1; (ref) < (function)->code.count; (ref)++)
#define ir_for_each_reverse(ref, function) for (ir_ref ref = (function)->code.count - 1; (ref) > 0; (ref)--)

/* Such as "a.frag:12: x = y;", or NULL. */
static inline const char *ir_source_line(const struct ir_function *function, ir_ref ref)
{
    return UNLIKELY(ref < function->source_lines.count) ? function->source_lines.items[ref] : NULL;
}

void ir_set_source_line(struct arena *arena, struct ir_function *function, ir_ref ref, const char *line);

static inline bool ir_function_uses(const struct ir_function *function, enum ir_op op)
{
    return bitset_test(function->ops.words, op);
}

/* `ops` ends with IR_OP_NOP. */
static inline bool ir_function_uses_any(const struct ir_function *function, const enum ir_op *ops)
{
    while (*ops != IR_OP_NOP && !ir_function_uses(function, *ops))
        ops++;
    return *ops != IR_OP_NOP;
}

/* The number of ifs and loops. */
static inline uint32_t ir_count_constructs(const struct ir_function *function)
{
    uint32_t count = 0;
    ir_for_each (ref, function)
        count += function->code.items[ref].op == IR_OP_IF || function->code.items[ref].op == IR_OP_LOOP;
    return count;
}

static inline bool ir_has_control_flow(const struct ir_function *function)
{
    return ir_function_uses(function, IR_OP_IF) || ir_function_uses(function, IR_OP_LOOP);
}

/* `traits` is a mask of enum ir_trait; true if the instruction has any of them. */
static inline bool ir_has_trait(const struct ir_instr *instr, unsigned traits)
{
    return ir_op_infos[instr->op].traits & traits;
}

static inline bool ir_is_jump(const struct ir_instr *instr)
{
    return instr->op == IR_OP_BREAK || instr->op == IR_OP_RETURN || instr->op == IR_OP_HALT;
}

/* Whether it comes from ops/machine.py or a later table, and so may work on the whole vector of invocations. */
static inline bool ir_is_device_op(const struct ir_instr *instr)
{
    return instr->op >= IR_OP_LOAD_ARGUMENT;
}

static inline bool ir_is_deref(const struct ir_instr *instr)
{
    return ir_op_infos[instr->op].result.kind == IR_OPERAND_DEREF;
}

/* A mask of enum ir_access; zero for an operation without that attribute. */
static inline uint32_t ir_access_of(const struct ir_instr *instr)
{
    int index = ir_op_infos[instr->op].access_attribute;
    return index < 0 ? 0 : instr->attr[index];
}

/* Whether the result depends on the sources alone. */
static inline bool ir_is_pure(const struct ir_instr *instr)
{
    return ir_has_trait(instr, IR_TRAIT_PURE) ||
           (ir_has_trait(instr, IR_TRAIT_LOAD) && (ir_access_of(instr) & IR_ACCESS_CONSTANT));
}

/* The description of one source. */
static inline const struct ir_source_info *ir_source_of(const struct ir_instr *instr, unsigned index)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    return &info->srcs[MIN(index, info->num_srcs - 1u)];
}

static inline uint64_t ir_const_component(const struct ir_instr *constant, unsigned component)
{
    return constant->components == 1 ? constant->value : constant->values[component];
}

/* The number of phis after a marker. They follow it directly, in order. */
static inline unsigned ir_count_phis(const struct ir_function *function, ir_ref marker)
{
    ir_ref end = marker + 1;
    while (end < function->code.count && function->code.items[end].op == IR_OP_PHI)
        end++;
    return end - marker - 1;
}
