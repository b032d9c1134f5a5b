/* What the files of the SPIR-V front end share.
 *
 * Nothing in a module is trusted. Operands are read through the functions here, which check them and do not return if
 * they are wrong. Functions that take an `operand` number count from the word after the result id. */
#pragma once

#include <spirv/unified1/spirv.h>

#include "compiler/ir/builder.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/spirv.h"

#define SPIRV_UNSET UINT32_MAX

/* Decorations */

struct spirv_decoration {
    const uint32_t *words; /* the kind, then its operands */
    uint32_t count;
    uint32_t member; /* SPIRV_UNSET for the id itself */
    const struct spirv_decoration *next;
};

/* All the decorations of an id or a member. Numbers that were not given are SPIRV_UNSET. */
struct spirv_decorations {
    uint32_t location, component, index, builtin, set, binding, offset, array_stride, matrix_stride, spec_id, rounding;
    uint32_t xfb_buffer, xfb_stride, stream;
    uint32_t access; /* enum ir_access */
    bool block, buffer_block, row_major, non_writable, aliased, no_contraction;
    bool flat, noperspective, centroid, sample, patch, invariant, per_primitive, per_view, per_task;
};

/* Types */

enum spirv_type_kind {
    SPIRV_TYPE_VOID,
    SPIRV_TYPE_VECTOR, /* a scalar is a vector of one */
    SPIRV_TYPE_MATRIX,
    SPIRV_TYPE_ARRAY,
    SPIRV_TYPE_STRUCT,
    SPIRV_TYPE_POINTER,
    SPIRV_TYPE_IMAGE,
    SPIRV_TYPE_SAMPLER,
    SPIRV_TYPE_SAMPLED_IMAGE,
    SPIRV_TYPE_FUNCTION,
};

struct spirv_member {
    const struct spirv_type *type;
    const char *name;
    uint32_t natural_offset;
    struct spirv_decorations decorations;
};

struct spirv_type {
    enum spirv_type_kind kind;
    enum ir_base_type base;
    uint8_t bit_size, components; /* of the IR value; 0 for an aggregate, and for a pointer that has no bits */
    uint8_t depth;
    bool block, buffer_block;
    uint32_t length;                  /* components, columns, elements or members; 0 for a runtime array */
    const struct spirv_type *element; /* also a pointer's pointee, a sampled image's image and an image's texel */
    const struct spirv_member *members;
    uint32_t stride;          /* ArrayStride, or SPIRV_UNSET */
    uint32_t size, align;     /* in the natural layout; the size saturates */
    uint32_t parts;           /* itself and all that it holds; saturates */
    const struct ir_type *ir; /* NULL if no variable can hold it */
    SpvStorageClass storage;  /* of a pointer */
    struct {
        enum ir_dim dim;
        uint32_t format; /* VkFormat */
        bool storage;
    } image;
};

/* Values */

enum spirv_value_kind { SPIRV_VALUE_UNDEF, SPIRV_VALUE_ZERO, SPIRV_VALUE_SSA, SPIRV_VALUE_LIST, SPIRV_VALUE_POINTER };

/* A value does not know its type. An image or sampler is its descriptor, and a sampled image a vector of both. */
struct spirv_value {
    enum spirv_value_kind kind;
    ir_ref ref;
    union {
        const struct spirv_value *elements;
        const struct spirv_pointer *pointer;
    };
};

enum spirv_space {
    SPIRV_SPACE_VARIABLE,
    SPIRV_SPACE_INTERFACE, /* an input or output that is split into several variables, or is a system value */
    SPIRV_SPACE_CHOICE,    /* one of several pointers */
    SPIRV_SPACE_HANDLE,
    SPIRV_SPACE_TEXEL,
    SPIRV_SPACE_UBO, /* from here on, memory that is addressed in bytes */
    SPIRV_SPACE_SSBO,
    SPIRV_SPACE_PUSH_CONSTANT,
    SPIRV_SPACE_GLOBAL,
    SPIRV_SPACE_SHARED,
    SPIRV_SPACE_PAYLOAD,
};

/* A pointer stays a description for as long as it can. Only variable pointers are packed into bits. */
struct spirv_pointer {
    enum spirv_space space;
    const struct spirv_type *type; /* of the pointee */
    uint32_t access;               /* enum ir_access */

    /* What is known only at run time; any may be IR_NONE.
     *
     *                base                   index                  element
     *   variable     the deref              a vector's component
     *   interface                           a vector's component   the vertex or primitive
     *   choice                              which choice
     *   texel        the image              the coordinate         the sample
     *   the rest     descriptor or address  added to `offset`      of the binding
     */
    ir_ref base, index, element;

    uint32_t set, binding;
    bool at_binding; /* the pointee is a descriptor, or an array of them */

    uint32_t offset;
    uint32_t align;                           /* of the address without `offset` */
    uint32_t matrix_stride, component_stride; /* 0 where the elements lie side by side */
    bool explicit_layout, row_major, aliased;

    const struct spirv_type *outer;    /* the vector that `index` picks from, or a texel's image */
    struct spirv_interface *interface; /* stays set in a pointer into an input or output variable */
    bool at_vertices;                  /* the pointee is the array that picks a vertex or a primitive */
    uint32_t choice_count;
    const struct spirv_pointer *choices;
};

/* Ids */

enum spirv_id_kind {
    SPIRV_ID_UNDEFINED,
    SPIRV_ID_OTHER,
    SPIRV_ID_TYPE,
    SPIRV_ID_VALUE,
    SPIRV_ID_GLOBAL, /* a variable that nothing has used yet */
    SPIRV_ID_FUNCTION,
    SPIRV_ID_BLOCK,
    SPIRV_ID_GLSL,
    SPIRV_ID_NON_SEMANTIC,
};

struct spirv_id {
    uint8_t kind; /* enum spirv_id_kind */
    bool in_interface, spilled;
    uint8_t access; /* of an image: enum ir_access */
    uint32_t number;
    uint32_t scope;         /* of a value: the arm or loop body that made it */
    uint32_t variable;      /* of a phi or a constant table: one more than its index */
    uint32_t declared_type; /* inside a function: its id, known before the value is */
    const uint32_t *definition;
    const char *name;
    const struct spirv_decoration *decorations;
    const struct spirv_type *type; /* the type that it is, or has */
    union {
        struct spirv_value value;
        struct spirv_function *function;
        struct spirv_block *block;
    };
};

struct spirv_instr {
    const uint32_t *words, *operands;
    uint32_t count; /* of operands */
    SpvOp op;
    const struct spirv_type *type;
    struct spirv_id *result;
    const char *extended_name;
};

enum { SPIRV_MODULE_SCOPE = 0 };

struct spirv_reader {
    struct arena *arena;
    const struct compiler_source *source;
    struct ir_shader *shader;
    struct ir_builder *b;
    const uint32_t *end;
    const char **source_lines; /* by word; NULL unless a dump shows them */
    struct spirv_instr instr;  /* being translated */
    uint32_t work, nesting;

    uint32_t bound;
    struct spirv_id **ids;

    uint32_t scope;
    ARRAY(bool) open_scopes;
    uint64_t *escaping;         /* ids that are used outside their scope; kept from one attempt to the next */
    ARRAY(uint32_t) spills;     /* by IR value: one more than the variable that carries it out of its scope */
    bool needs_another_attempt; /* a value that was not spilled had to be */

    struct spirv_id *entry_point;
    struct spirv_id *workgroup_size; /* the constant with that built-in */
    ARRAY(const uint32_t *) execution_modes, initialized_variables, outputs;
    const uint32_t *unsupported_capability;
    const char *extensions;
    uint16_t float_flags; /* IR_EXACT or IR_INVARIANT, if that holds for the whole shader */
    bool has_demote, has_non_uniform, has_explicit_shared, shared_has_layout;

    /* The latest OpLoad of an aggregate from a variable. */
    struct {
        const struct spirv_id *id;
        const uint32_t *next;
        struct spirv_pointer pointer;
    } last_load;
};

/* reader.c */

_Noreturn void spirv_fail(struct spirv_reader *r, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void spirv_fail_unsupported(struct spirv_reader *r);
/* `name` is what the grammar calls `value`, or NULL. */
_Noreturn void spirv_fail_unsupported_value(struct spirv_reader *r, const char *what, const char *name, uint32_t value);
#define spirv_require(r, condition, ...) (LIKELY(condition) ? (void)0 : spirv_fail(r, __VA_ARGS__))

/* Makes the instruction at `words` the current one, and gives the next. */
const uint32_t *spirv_decode(struct spirv_reader *r, const uint32_t *words);
/* The same for errors and operands alone: it looks up neither the result nor its type. */
const uint32_t *spirv_peek(struct spirv_reader *r, const uint32_t *words);
void spirv_find_result(struct spirv_reader *r);
/* Advances `*operand` past the string. Control characters become '?'. */
const char *spirv_string(struct spirv_reader *r, unsigned *operand);
struct spirv_id *spirv_id(struct spirv_reader *r, uint32_t number);
void spirv_charge(struct spirv_reader *r, uint64_t work);
void spirv_nest(struct spirv_reader *r);

static inline void spirv_unnest(struct spirv_reader *r)
{
    r->nesting--;
}

static inline uint32_t spirv_word(struct spirv_reader *r, unsigned operand)
{
    spirv_require(r, operand < r->instr.count, "an operand is missing");
    return r->instr.operands[operand];
}

static inline void spirv_skip_operands(struct spirv_reader *r, unsigned count)
{
    r->instr.operands += count;
    r->instr.count -= count;
}

/* capabilities.c, entry_point.c */

void spirv_read_capability(struct spirv_reader *r);
void spirv_read_extension(struct spirv_reader *r);
void spirv_check_capabilities(struct spirv_reader *r);
void spirv_read_entry_point(struct spirv_reader *r);
void spirv_apply_execution_modes(struct spirv_reader *r);
/* `stages` has a bit for each stage. */
void spirv_require_stage(struct spirv_reader *r, unsigned stages);

#define SPIRV_STAGE(name) BIT(IR_STAGE_##name)
enum { SPIRV_WORKGROUP_STAGES = SPIRV_STAGE(COMPUTE) | SPIRV_STAGE(TASK) | SPIRV_STAGE(MESH) };

/* decorations.c */

void spirv_read_annotation(struct spirv_reader *r);
void spirv_read_debug(struct spirv_reader *r);
struct spirv_decorations spirv_decorations(struct spirv_reader *r, const struct spirv_id *id);
void spirv_decorate_members(struct spirv_reader *r, const struct spirv_id *id, struct spirv_member *members,
                            uint32_t count);

/* types.c */

enum spirv_class { SPIRV_FLOAT = BIT(0), SPIRV_INT = BIT(1), SPIRV_BOOL = BIT(2) };
enum { SPIRV_NUMBER = SPIRV_FLOAT | SPIRV_INT, SPIRV_ANY = SPIRV_NUMBER | SPIRV_BOOL };

void spirv_read_type(struct spirv_reader *r);
const struct spirv_type *spirv_type(struct spirv_reader *r, uint32_t number);
const struct spirv_type *spirv_pointee(struct spirv_reader *r, const struct spirv_type *type);
bool spirv_types_match(struct spirv_reader *r, const struct spirv_type *a, const struct spirv_type *b);
/* Fails unless a value of the type may exist. */
void spirv_require_value_type(struct spirv_reader *r, const struct spirv_type *type);
/* Whether it is a scalar or vector of one of `classes`, with these sizes; 0 stands for any. */
bool spirv_type_is(const struct spirv_type *type, unsigned classes, unsigned components, unsigned bit_size);
/* Such a type in words, for a message. */
const char *spirv_describe(struct spirv_reader *r, unsigned classes, unsigned components, unsigned bit_size);

static inline bool spirv_is_aggregate(const struct spirv_type *type)
{
    return type->kind == SPIRV_TYPE_MATRIX || type->kind == SPIRV_TYPE_ARRAY || type->kind == SPIRV_TYPE_STRUCT;
}

static inline const struct spirv_type *spirv_element_type(const struct spirv_type *type, uint32_t index)
{
    return type->kind == SPIRV_TYPE_STRUCT ? type->members[index].type : type->element;
}

/* values.c */

/* The id of a value, to look at its type; spirv_use() gives the value. */
struct spirv_id *spirv_value_id(struct spirv_reader *r, uint32_t number);
struct spirv_value spirv_use(struct spirv_reader *r, struct spirv_id *id);
void spirv_define(struct spirv_reader *r, struct spirv_id *id, const struct spirv_type *type, struct spirv_value value);
/* The IR value for anything but an aggregate. */
ir_ref spirv_bits(struct spirv_reader *r, const struct spirv_type *type, struct spirv_value value);
struct spirv_value spirv_element(struct spirv_value aggregate, uint32_t index);
struct spirv_value *spirv_new_list(struct spirv_reader *r, uint32_t length, struct spirv_value *list);
uint32_t spirv_open_scope(struct spirv_reader *r);
void spirv_close_scope(struct spirv_reader *r, uint32_t outer);

const struct spirv_type *spirv_operand_type(struct spirv_reader *r, unsigned operand);
/* An operand that must have `type`. */
struct spirv_value spirv_operand(struct spirv_reader *r, unsigned operand, const struct spirv_type *type);
/* A scalar or vector operand; the arguments are those of spirv_type_is(). */
ir_ref spirv_vector(struct spirv_reader *r, unsigned operand, unsigned classes, unsigned components, unsigned bit_size);
/* An integer operand of any size, as 32 bits. */
ir_ref spirv_uint32(struct spirv_reader *r, unsigned operand, unsigned components);
bool spirv_is_constant(struct spirv_reader *r, uint32_t number, uint64_t *value);
/* A constant integer operand. It saturates. */
uint32_t spirv_constant(struct spirv_reader *r, unsigned operand);

/* Fails unless the current instruction's result type is such a vector. */
const struct spirv_type *spirv_result_type(struct spirv_reader *r, unsigned classes, unsigned components,
                                           unsigned bit_size);
void spirv_set_value(struct spirv_reader *r, struct spirv_value value);
/* Fails unless `ref` has the shape of the result type. */
void spirv_set_result(struct spirv_reader *r, ir_ref ref);
/* For a result that is a structure of two vectors. */
void spirv_set_result_pair(struct spirv_reader *r, ir_ref first, ir_ref second);

static inline struct spirv_value spirv_ssa(ir_ref ref)
{
    return (struct spirv_value){.kind = SPIRV_VALUE_SSA, .ref = ref};
}

static inline unsigned spirv_components(const struct ir_builder *b, ir_ref ref)
{
    return ir_get(b, ref)->components;
}

static inline unsigned spirv_bit_size(const struct ir_builder *b, ir_ref ref)
{
    return ir_get(b, ref)->bit_size;
}

/* Writes each component to `components`, and gives their number. */
unsigned spirv_split(struct ir_builder *b, ir_ref vector, ir_ref *components);
/* Drops components, or adds zeros. */
ir_ref spirv_resize(struct ir_builder *b, ir_ref vector, unsigned components);
/* Combines the components with an operation of two sources. */
ir_ref spirv_combine(struct ir_builder *b, enum ir_op op, ir_ref vector);
/* Extends or truncates, if the size differs; `op` is one of f2f, i2i and u2u. */
ir_ref spirv_convert(struct ir_builder *b, enum ir_op op, unsigned bit_size, ir_ref x);

/* composites.c */

void spirv_read_composite(struct spirv_reader *r);
struct spirv_value spirv_construct(struct spirv_reader *r);
struct spirv_value spirv_select(struct spirv_reader *r, const struct spirv_type *type, ir_ref condition,
                                struct spirv_value x, struct spirv_value y);
ir_ref spirv_extract_dynamic(struct ir_builder *b, ir_ref vector, ir_ref index);
ir_ref spirv_insert_dynamic(struct ir_builder *b, ir_ref vector, ir_ref scalar, ir_ref index);

/* arithmetic.c, conversions.c, matrices.c, glsl.c, glsl_trigonometry.c */

void spirv_read_arithmetic(struct spirv_reader *r);
void spirv_read_conversion(struct spirv_reader *r);
void spirv_read_matrix(struct spirv_reader *r);
void spirv_read_glsl(struct spirv_reader *r);
/* x * y + z, fused unless the builder is exact. */
ir_ref spirv_multiply_add(struct ir_builder *b, ir_ref x, ir_ref y, ir_ref z);
ir_ref spirv_dot(struct ir_builder *b, ir_ref x, ir_ref y);
ir_ref spirv_scale(struct ir_builder *b, ir_ref vector, ir_ref scalar);
ir_ref spirv_is_nan(struct ir_builder *b, ir_ref x);
ir_ref spirv_bitcast(struct ir_builder *b, ir_ref x, unsigned bit_size);
void spirv_read_determinant(struct spirv_reader *r);
void spirv_read_inverse(struct spirv_reader *r);
/* `op` is one of GLSL.std.450's functions from Tan to Atan2; `y` is only for Atan2. */
ir_ref spirv_trigonometry(struct ir_builder *b, uint32_t op, ir_ref x, ir_ref y);

/* variables.c, interface.c, system_values.c */

void spirv_read_global_variable(struct spirv_reader *r);
void spirv_read_local_variable(struct spirv_reader *r);
/* Gives a global variable its place, when it is first used. */
void spirv_place_global(struct spirv_reader *r, struct spirv_id *id);
void spirv_initialize_globals(struct spirv_reader *r);
uint32_t spirv_add_local(struct spirv_reader *r, const struct spirv_type *type, const char *name);
struct spirv_pointer spirv_local_pointer(struct spirv_reader *r, const struct spirv_type *type, uint32_t variable);

struct spirv_pointer spirv_interface_pointer(struct spirv_reader *r, const struct spirv_id *id,
                                             const struct spirv_decorations *decorations);
void spirv_step_in_interface(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index);
/* Turns a pointer to one input or output variable into an ordinary one. Other pointers stay. */
void spirv_resolve_interface(struct spirv_reader *r, struct spirv_pointer *pointer);
ir_ref spirv_load_system_value(struct spirv_reader *r, const struct spirv_pointer *pointer);
void spirv_read_packed_indices(struct spirv_reader *r);
ir_ref spirv_system_value(struct spirv_reader *r, SpvBuiltIn builtin);
/* The lanes below this invocation's, or up to it, as bits. */
ir_ref spirv_lanes_below(struct ir_builder *b, bool inclusive);
ir_ref spirv_all_lanes(struct ir_builder *b);
ir_ref spirv_lane(struct ir_builder *b);

/* pointers.c, memory.c */

struct spirv_pointer spirv_pointer(struct spirv_reader *r, unsigned operand);
struct spirv_value spirv_pointer_value(struct spirv_reader *r, const struct spirv_pointer *pointer);
ir_ref spirv_pack_pointer(struct spirv_reader *r, const struct spirv_pointer *pointer);
/* Moves to an element or member. For a structure, `index` is a constant within its length. */
void spirv_step(struct spirv_reader *r, struct spirv_pointer *pointer, ir_ref index);
void spirv_inherit_access(struct spirv_pointer *pointer, const struct spirv_decorations *decorations);
ir_ref spirv_descriptor(struct spirv_reader *r, const struct spirv_pointer *pointer);
ir_ref spirv_offset(struct spirv_reader *r, const struct spirv_pointer *pointer);
void spirv_read_access_chain(struct spirv_reader *r);
void spirv_read_array_length(struct spirv_reader *r);
void spirv_read_pointer_comparison(struct spirv_reader *r);

void spirv_read_memory(struct spirv_reader *r);
struct spirv_value spirv_load(struct spirv_reader *r, const struct spirv_pointer *pointer);
void spirv_store(struct spirv_reader *r, const struct spirv_pointer *pointer, struct spirv_value value);
/* Stores an operand, which must have the pointee's type. */
void spirv_store_operand(struct spirv_reader *r, const struct spirv_pointer *pointer, unsigned operand);
/* Before any function is emitted, for an operand that will be stored. */
void spirv_prepare_table(struct spirv_reader *r, unsigned operand);
ir_ref spirv_memory_atomic(struct spirv_reader *r, const struct spirv_pointer *pointer, enum ir_atomic atomic,
                           ir_ref value, ir_ref compare);
ir_ref spirv_interpolate(struct spirv_reader *r, const struct spirv_pointer *pointer, enum ir_sampling sampling,
                         ir_ref where);

/* The other families of instructions */

void spirv_read_constant(struct spirv_reader *r);
/* Between a texel in an image's sampled type and the four words of the IR, where a 64-bit integer takes two. */
ir_ref spirv_join_texel(struct ir_builder *b, const struct spirv_type *image, ir_ref words);
ir_ref spirv_split_texel(struct ir_builder *b, ir_ref texel);
void spirv_read_image(struct spirv_reader *r);
void spirv_read_texel_pointer(struct spirv_reader *r);
void spirv_read_atomic(struct spirv_reader *r);
void spirv_read_barrier(struct spirv_reader *r);
void spirv_read_subgroup(struct spirv_reader *r);
void spirv_read_derivative(struct spirv_reader *r);
/* Any instruction inside a block but the last. */
void spirv_read_instruction(struct spirv_reader *r);

/* functions.c */

void spirv_read_phi(struct spirv_reader *r);
void spirv_read_call(struct spirv_reader *r);
void spirv_emit_entry_point(struct spirv_reader *r);
