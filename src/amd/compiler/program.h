/* The steps of a compile, and the forms that the code takes between them. */
#pragma once

#include "amd/compiler/compiler.h"
#include "amd/hw/isa.h"
#include "compiler/backend/mir.h"
#include "compiler/ir/io.h"

/* The VGPRs of AMD_FILE_WAVE are written in all lanes, active or not. They come after the others. */
enum amd_file { AMD_FILE_SCALAR, AMD_FILE_VECTOR, AMD_FILE_WAVE, AMD_FILE_COUNT };

/* For that file, and for spilled SGPRs. */
enum { AMD_RESERVED_VGPRS = 16 };

/* With 32 lanes, VCC's upper half is free. No value lives there from one machine IR instruction to the next. */
enum { AMD_SPARE_SGPR = AMD_VCC + 1 };

/* A machine IR operation is MIR_FIRST_TARGET_OP plus an enum amd_opcode, or plus one of these. Its uses are the
 * opcode's sources in order; one more, after them, may be the value that the result overwrites. An image
 * instruction's uses after the fourth are the addresses after its first. */
enum amd_pseudo {
    AMD_PSEUDO_START = AMD_OPCODE_COUNT, /* defines what the hardware has put in registers; attr[0] saves EXEC in VCC */
    AMD_PSEUDO_SELECT,                   /* `test` on the first two uses, then s_cselect_b32 on the others */
    AMD_PSEUDO_CONSTANT_ADDRESS,
    AMD_PSEUDO_END
};

static inline bool amd_is_literal(struct mir_operand operand)
{
    return operand.kind == MIR_CONSTANT && amd_constant_operand(operand.constant, 32 * operand.size) == AMD_LITERAL;
}

enum amd_modifier { AMD_NEGATE = BIT(0), AMD_ABSOLUTE = BIT(1) };

/* The attributes of a machine IR instruction. */
struct amd_attributes {
    int32_t immediate; /* or a branch's label, an export's target or an attribute */
    uint16_t test;
    uint8_t dmask, dim; /* or an export's mask and an attribute's channel, or op_sel and op_sel_hi */
    bool dpp : 1, zero_outside : 1, clamp : 1, glc : 1, dlc : 1, offen : 1, idxen : 1, compressed : 1, done : 1;
    bool constant : 1; /* no store reaches what it loads */
    uint8_t omod : 2;
    uint8_t selects[2], signed_parts; /* for SDWA: one more than an enum amd_sdwa_select, and a bit for each source */
};

static_assert(sizeof(struct amd_attributes) <= sizeof((struct mir_instr){0}.attr), "they must fit");

static inline struct amd_attributes amd_attributes_of(const struct mir_instr *instr)
{
    struct amd_attributes attributes;
    memcpy(&attributes, instr->attr, sizeof attributes);
    return attributes;
}

static inline void amd_set_attributes(struct mir_instr *instr, struct amd_attributes attributes)
{
    memcpy(instr->attr, &attributes, sizeof attributes);
}

/* An instruction with its registers. A label has no opcode; its number, like a branch's target, is the immediate. */
struct amd_code {
    struct arena *arena;
    ARRAY(struct amd_instruction) instructions;
    uint32_t label_count, wave_size;
};

static inline bool amd_is_label(const struct amd_instruction *instruction)
{
    return instruction->opcode == AMD_NO_OPCODE;
}

static inline bool amd_is_branch(const struct amd_instruction *instruction)
{
    return amd_opcodes[instruction->opcode].flags & AMD_OP_BRANCH;
}

/* The `index` of load_argument is a user SGPR's number, or one of these. */
enum {
    AMD_ARGUMENT_WORKGROUP_ID = AMD_MAX_USER_SGPRS,
    AMD_ARGUMENT_GROUP_INFO = AMD_ARGUMENT_WORKGROUP_ID + 3, /* or a legacy geometry wave's offset in its ring */
    AMD_ARGUMENT_WAVE_INFO,
    AMD_ARGUMENT_STREAMOUT_INFO,
    AMD_ARGUMENT_WRITE_INDEX,
    AMD_ARGUMENT_BUFFER_OFFSET,
    AMD_ARGUMENT_OFFCHIP_OFFSET = AMD_ARGUMENT_BUFFER_OFFSET + AMD_STREAMOUT_BUFFERS,
    AMD_ARGUMENT_FACTOR_OFFSET,
    AMD_ARGUMENT_PRIMITIVES,    /* where a pixel wave's attributes are */
    AMD_ARGUMENT_COVERED_LANES, /* those of its lanes that are no helpers */
    AMD_ARGUMENT_COUNT
};

/* Where the VGPRs for a vertex or evaluation shader begin. */
static inline unsigned amd_first_vertex_vgpr(enum amd_stage stage)
{
    return stage == AMD_STAGE_HULL ? 2 : amd_is_merged_stage(stage) ? 5 : 0;
}

/* That of load_lane_argument is a VGPR's number, but in a pixel shader this, of an enum amd_pixel_input. */
enum { AMD_LANE_ARGUMENT_COUNT = 32 };

static inline unsigned amd_pixel_argument(unsigned input, unsigned component)
{
    return 2 * input + component;
}

bool amd_lower_vertex(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary);
bool amd_lower_hull(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary);
bool amd_lower_geometry(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary);
/* The words that a legacy geometry shader writes. Each belongs to one stream, and has a number there. */
struct amd_ring_layout {
    struct amd_emitted_layout size;
    struct amd_ring_word {
        bool is_written;
        uint8_t stream, number;
    } words[IR_SLOT_PATCH][IR_SLOT_WORDS];
};

bool amd_geometry_fits_ngg(const struct ir_shader *shader, bool after_tessellation);
struct amd_ring_layout amd_lay_out_ring(const struct ir_shader *geometry);
bool amd_lower_legacy_geometry(struct ir_shader *shader, const struct amd_compile_options *options,
                               struct amd_binary *binary);
bool amd_lower_legacy_vertex(struct ir_shader *shader, const struct amd_compile_options *options,
                             struct amd_binary *binary);
bool amd_lower_task(struct ir_shader *shader, const struct amd_compile_options *options,
                    const struct amd_user_data *plan);
bool amd_lower_mesh(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary);
bool amd_lower_pixel(struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary);
void amd_plan_user_data(const struct ir_shader *shader, const struct amd_compile_options *options,
                        struct amd_binary *binary);
/* The dwords that a load of push constants reads, or 0 if they cannot be SGPRs. */
uint64_t amd_constant_dwords(const struct ir_instr *load, const struct ir_instr *offset);
/* Where the uploaded memory has the address of a set. */
uint32_t amd_uploaded_set_offset(const struct vk_pipeline_layout *layout, const struct amd_user_data *plan,
                                 unsigned set);
bool amd_lower_resources(struct ir_shader *shader, const struct amd_compile_options *options,
                         const struct amd_user_data *plan);
bool amd_bound_variable_arrays(struct ir_shader *shader, const struct amd_compile_options *options,
                               const struct amd_user_data *plan);
bool amd_lower_variable_pointers(struct ir_shader *shader, const struct amd_compile_options *options,
                                 const struct amd_user_data *plan);
bool amd_mark_constant_buffers(struct ir_shader *shader);
bool amd_lower_subgroups(struct ir_shader *shader);
bool amd_lower_images(struct ir_shader *shader);

/* Fails the compile if the layout lacks the binding. */
const struct vk_binding_layout *amd_find_binding(const struct ir_shader *shader,
                                                 const struct vk_pipeline_layout *layout,
                                                 const struct ir_instr *descriptor);

/* For an operation on half floats; AMD_NO_OPCODE if it takes single precision. */
enum amd_opcode amd_packed_opcode(enum ir_op op);

/* Also notes in `binary` which system values the shader takes. */
void amd_select(const struct ir_shader *shader, const struct amd_compile_options *options, struct amd_binary *binary,
                struct mir_program *program);

/* Each of the first `count` temporaries that has a replacement has become the part of another that starts there. */
void amd_replace_uses(struct mir_program *program, const struct mir_operand *replacements, uint32_t count);
void amd_combine(struct mir_program *program);
void amd_pair_lds_reads(struct mir_program *program);
void amd_schedule(struct mir_program *program);
/* Takes allocated code. Also notes in `binary` the registers and the scratch memory that it needs. */
struct amd_code amd_expand(const struct mir_program *program, struct amd_binary *binary);
void amd_simplify_branches(struct amd_code *code);
void amd_insert_waits(struct amd_code *code);
void amd_assemble(const struct amd_code *code, const struct ir_shader *shader, struct amd_binary *binary);
