/* Instruction selection: its state, and the helpers that its files share.
 *
 * An IR value is a list of dwords, each a constant or part of a temporary, so taking vectors apart and putting them
 * together costs nothing until an instruction needs registers in a row. A value under 32 bits has a dword to itself,
 * whose upper bits mean nothing. A boolean is a lane mask, which means nothing in inactive lanes. A uniform value is in
 * an SGPR if the scalar unit could compute it; whoever needs it elsewhere moves it.
 */
#pragma once

#include "amd/compiler/program.h"
#include "compiler/backend/select.h"

enum { AMD_MAX_PARTS = 16, AMD_MAX_UNPAIRED = 4 };

enum amd_tex_source {
    AMD_TEX_IMAGE,
    AMD_TEX_SAMPLER,
    AMD_TEX_COORD,
    AMD_TEX_LOD,
    AMD_TEX_COMPARE,
    AMD_TEX_OFFSET,
    AMD_TEX_DDX,
    AMD_TEX_DDY,
    AMD_TEX_MIN_LOD,
    AMD_TEX_SOURCES
};

/* A divergent `if` or loop that is open. Its saved lanes are in an SGPR that the allocator does not hand out. */
struct amd_region {
    ir_ref start;
    uint32_t skip;      /* where the wave goes when no lane is left in this arm or loop; AMD_NO_LABEL before a break */
    bool loses_lanes;   /* to a break */
    bool had_all_lanes; /* so they need no SGPR */
};

#define AMD_NO_LABEL UINT32_MAX

struct amd_selector {
    struct mir_selector base;
    const struct amd_compile_options *options;
    struct amd_binary *binary;
    struct mir_operand **parts; /* by IR value */
    uint8_t *use_counts;        /* stops at 2 */
    uint8_t *component_masks;   /* which are read */
    uint32_t *bounds;           /* no 32-bit value is above its entry */
    uint8_t *low_zeros;         /* ir_low_zeros() of each value, if there is shared memory */
    struct mir_operand arguments[AMD_ARGUMENT_COUNT], lane_arguments[AMD_LANE_ARGUMENT_COUNT];
    struct mir_operand sets[VK_MAX_SETS], upload; /* addresses */
    enum amd_file vector_file;                    /* for new results */
    ir_ref last_selected, last_marker;            /* nothing between these two is control flow */
    struct {
        struct mir_operand source, vgpr;
        ir_ref user;
    } last_copy;
    ARRAY(struct amd_region) regions;
    ARRAY(struct mir_operand) high_halves; /* by temporary: the dword whose upper half it is a copy of, if any */
    ir_ref unpaired[AMD_MAX_UNPAIRED];     /* the last operations on half floats that had no partner */
};

static inline const struct ir_instr *amd_ir(const struct amd_selector *s, ir_ref ref)
{
    return mir_ir(&s->base, ref);
}

static inline bool amd_is_vector(struct mir_operand operand)
{
    return operand.kind != MIR_CONSTANT && operand.file != AMD_FILE_SCALAR;
}

static inline struct mir_operand amd_special(unsigned operand)
{
    return mir_register(AMD_FILE_SCALAR, operand, 1);
}

static inline unsigned amd_dwords(const struct ir_instr *instr)
{
    return instr->components * (instr->bit_size == 64 ? 2 : 1);
}

_Noreturn void amd_unsupported(const struct amd_selector *s, ir_ref ref);

struct mir_operand amd_temp(struct amd_selector *s, enum amd_file file, unsigned size);
struct mir_operand *amd_new_parts(struct amd_selector *s, ir_ref ref, unsigned count);
/* Makes an operand's registers, in order, the parts of a value. */
void amd_define(struct amd_selector *s, ir_ref ref, struct mir_operand operand);
/* A scalar value of one or two dwords, wherever it is. */
struct mir_operand amd_value(struct amd_selector *s, ir_ref ref);

/* Registers in a row, in one file, that hold these dwords. */
struct mir_operand amd_gather(struct amd_selector *s, enum amd_file file, const struct mir_operand *parts,
                              unsigned count);
struct mir_operand amd_in_vgprs(struct amd_selector *s, struct mir_operand operand);
/* The same for a dword that no instruction overwrites. The last copy serves again in straight-line code. */
struct mir_operand amd_shared_copy(struct amd_selector *s, struct mir_operand operand);
/* A constant stays one. Of a VGPR, the first active lane counts. */
struct mir_operand amd_as_scalar(struct amd_selector *s, struct mir_operand operand);

/* `result` and any use may be undefined. The pointer is good until the next instruction. */
struct mir_instr *amd_emit(struct amd_selector *s, unsigned opcode, struct mir_operand result,
                           const struct mir_operand *uses, unsigned count, const struct amd_attributes *attributes);
#define AMD_NONE ((struct mir_operand){0})
#define AMD_USES(...) \
    (struct mir_operand[]){__VA_ARGS__}, sizeof((struct mir_operand[]){__VA_ARGS__}) / sizeof(struct mir_operand)

/* These move their sources to where the instruction can read them, and return its result. */
struct mir_operand amd_vector_with(struct amd_selector *s, enum amd_opcode opcode, struct mir_operand *uses,
                                   unsigned count, const struct amd_attributes *attributes);
struct mir_operand amd_scalar_with(struct amd_selector *s, enum amd_opcode opcode, struct mir_operand *uses,
                                   unsigned count);
#define amd_vector(s, opcode, ...) amd_vector_with(s, opcode, AMD_USES(__VA_ARGS__), NULL)
#define amd_scalar(s, opcode, ...) amd_scalar_with(s, opcode, AMD_USES(__VA_ARGS__))

/* A scalar instruction that leaves a uniform condition in SCC. */
struct amd_test {
    enum amd_opcode opcode;
    struct mir_operand left, right;
    bool inverted;
};

struct amd_test amd_test_of(struct amd_selector *s, ir_ref condition);
struct mir_operand amd_choose(struct amd_selector *s, struct amd_test test, struct mir_operand if_true,
                              struct mir_operand if_false);
/* Makes two scalar sources fit one instruction, which has room for one literal. */
void amd_share_literal(struct amd_selector *s, struct mir_operand pair[2]);

/* The vector opcode of a 32-bit operation with two sources. */
enum amd_opcode amd_vector_opcode(enum ir_op op);
/* Moves `ref` past negations and absolute values, and returns the modifiers that stand for them. */
unsigned amd_skip_signs(const struct amd_selector *s, ir_ref *ref);
uint32_t amd_bound_of(const struct amd_selector *s, const struct ir_instr *instr);

/* Each returns false for an operation that is not its own. */
bool amd_select_alu(struct amd_selector *s, ir_ref ref);
bool amd_select_halves(struct amd_selector *s, ir_ref ref);
bool amd_select_memory(struct amd_selector *s, ir_ref ref);
bool amd_select_image(struct amd_selector *s, ir_ref ref);
bool amd_select_subgroup(struct amd_selector *s, ir_ref ref);
bool amd_select_graphics(struct amd_selector *s, ir_ref ref);

/* Takes a dword's two 16-bit values apart, and joins two. */
struct mir_operand amd_high_half(struct amd_selector *s, struct mir_operand dword);
struct mir_operand amd_join_halves(struct amd_selector *s, struct mir_operand low, struct mir_operand high);

/* Writes the mask of an amd_first_lanes to a pair of SGPRs, and returns that. */
struct mir_operand amd_first_lanes(struct amd_selector *s, const struct ir_instr *instr, struct mir_operand pair);
/* The address in the 32-bit range with this low half. */
struct mir_operand amd_pointer_to(struct amd_selector *s, struct mir_operand low);
void amd_define_arguments(struct amd_selector *s);
/* Reads the components of `ref` that are used, converted from the format that the buffer descriptor names. */
void amd_load_formatted(struct amd_selector *s, ir_ref ref, struct mir_operand index, struct mir_operand descriptor);

/* How far an atomic's opcode is from that of `swap`, in each family that has one. Fails if there is none. */
unsigned amd_atomic_offset(const struct amd_selector *s, ir_ref ref, enum ir_atomic atomic);
/* Emits a buffer or image atomic, whose data is the fourth use and is overwritten by the result. */
void amd_emit_atomic(struct amd_selector *s, ir_ref ref, enum amd_opcode opcode, struct mir_operand uses[4],
                     struct amd_attributes attributes);
enum amd_opcode amd_buffer_atomic(const struct amd_selector *s, ir_ref ref, enum ir_atomic atomic);
struct amd_attributes amd_load_attributes(const struct ir_instr *instr);

/* Control flow and phis. */
extern const struct mir_select_hooks amd_flow_hooks;
void amd_select_instruction(struct mir_selector *base, ir_ref ref);
