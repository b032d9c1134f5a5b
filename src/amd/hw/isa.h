/* RDNA 2 machine instructions: their table, their fields, and conversion to and from words and text. */
#pragma once

#include <stdio.h>

#include "amd/hw/amd_opcodes.h"
#include "util/macros.h"

enum amd_encoding {
    AMD_ENCODING_SOP2,
    AMD_ENCODING_SOPK,
    AMD_ENCODING_SOP1,
    AMD_ENCODING_SOPC,
    AMD_ENCODING_SOPP,
    AMD_ENCODING_SMEM,
    AMD_ENCODING_VOP2,
    AMD_ENCODING_VOP1,
    AMD_ENCODING_VOPC,
    AMD_ENCODING_VOP3,
    AMD_ENCODING_VOP3P,
    AMD_ENCODING_VINTRP,
    AMD_ENCODING_DS,
    AMD_ENCODING_MUBUF,
    AMD_ENCODING_MTBUF,
    AMD_ENCODING_GLOBAL,
    AMD_ENCODING_SCRATCH,
    AMD_ENCODING_MIMG,
    AMD_ENCODING_EXP,
    AMD_ENCODING_COUNT
};

/* What an operand holds. */
enum amd_type {
    AMD_TYPE_NONE,
    AMD_TYPE_B16,
    AMD_TYPE_F16,
    AMD_TYPE_B32,
    AMD_TYPE_F32,
    AMD_TYPE_PB16,   /* two 16-bit integers */
    AMD_TYPE_PF16,   /* two halves */
    AMD_TYPE_MIXED,  /* a float or, with its op_sel_hi bit, a half */
    AMD_TYPE_SCALAR, /* 32 bits of a vector instruction that cannot be in a VGPR */
    AMD_TYPE_B64,
    AMD_TYPE_F64,
    AMD_TYPE_X3, /* that many dwords */
    AMD_TYPE_X4,
    AMD_TYPE_X8,
    AMD_TYPE_X16,
    /* The size of the rest follows from the wave size or the instruction's fields. */
    AMD_TYPE_MASK,
    AMD_TYPE_ADDRESS,
    AMD_TYPE_BASE,
    AMD_TYPE_TEXEL,
};

enum amd_opcode_flags {
    AMD_OP_TIED = BIT(0), /* the result's old value is an input */
    AMD_OP_READS_SCC = BIT(1),
    AMD_OP_WRITES_SCC = BIT(2),
    AMD_OP_WRITES_EXEC = BIT(3),
    AMD_OP_IMMEDIATE = BIT(4),
    AMD_OP_BRANCH = BIT(5),   /* the immediate counts dwords from the next instruction */
    AMD_OP_CONSTANT = BIT(6), /* the third source is the literal; there is no other form */
    AMD_OP_STORE = BIT(7),
    AMD_OP_ATOMIC = BIT(8),
    AMD_OP_TWO_OFFSETS = BIT(9), /* each byte of the immediate counts elements */
};

enum { AMD_MAX_RESULTS = 2, AMD_MAX_SOURCES = 4, AMD_OPCODE_NUMBERS = 1024 };

struct amd_opcode_info {
    const char *name;
    uint8_t encoding;
    uint16_t number;
    uint16_t flags;
    uint8_t results[AMD_MAX_RESULTS], sources[AMD_MAX_SOURCES]; /* enum amd_type */
};

extern const struct amd_opcode_info amd_opcodes[AMD_OPCODE_COUNT];
extern const uint16_t amd_opcode_by_number[AMD_ENCODING_COUNT][AMD_OPCODE_NUMBERS];

/* The numbers by which operands are named. SGPRs start at 0. */
enum amd_operand {
    AMD_SGPR_COUNT = 106,
    AMD_VCC = 106,
    AMD_M0 = 124,
    AMD_NULL = 125,
    AMD_EXEC = 126,
    AMD_SCRATCH_NO_ADDRESS = 127, /* as a scratch instruction's base: neither a base nor an address */
    AMD_ZERO = 128,               /* then 1 to 64 */
    AMD_MINUS_ONE = 193,          /* then -2 to -16 */
    AMD_HALF = 240,               /* then -0.5, 1, -1, 2, -2, 4, -4 */
    AMD_INVERSE_TWO_PI = 248,
    AMD_VCCZ = 251,
    AMD_EXECZ = 252,
    AMD_SCC = 253,
    AMD_LITERAL = 255,
    AMD_V0 = 256,
    AMD_VGPR_COUNT = 256,
};

/* The longer shapes that a VOP1, VOP2 or VOPC opcode can take. */
enum amd_form { AMD_FORM_PLAIN, AMD_FORM_VOP3, AMD_FORM_DPP, AMD_FORM_DPP8, AMD_FORM_SDWA };

/* Below AMD_DPP_ROW_SHL is a permutation of each quad, two bits a lane. The first five add a count or lane. */
enum amd_dpp_control {
    AMD_DPP_ROW_SHL = 0x100,
    AMD_DPP_ROW_SHR = 0x110,
    AMD_DPP_ROW_ROR = 0x120,
    AMD_DPP_ROW_SHARE = 0x150,
    AMD_DPP_ROW_XMASK = 0x160,
    AMD_DPP_ROW_MIRROR = 0x140,
    AMD_DPP_ROW_HALF_MIRROR = 0x141,
};

enum amd_sdwa_select { AMD_SDWA_BYTE_0, AMD_SDWA_WORD_0 = 4, AMD_SDWA_WORD_1, AMD_SDWA_DWORD };
enum amd_sdwa_unused { AMD_SDWA_PAD, AMD_SDWA_SIGN_EXTEND, AMD_SDWA_PRESERVE };

enum amd_image_dim {
    AMD_DIM_1D,
    AMD_DIM_2D,
    AMD_DIM_3D,
    AMD_DIM_CUBE,
    AMD_DIM_1D_ARRAY,
    AMD_DIM_2D_ARRAY,
    AMD_DIM_2D_MSAA,
    AMD_DIM_2D_MSAA_ARRAY,
};

enum amd_export_target {
    AMD_EXPORT_MRT0 = 0,
    AMD_EXPORT_MRTZ = 8,
    AMD_EXPORT_NULL = 9,
    AMD_EXPORT_POS0 = 12,
    AMD_EXPORT_PRIM = 20,
    AMD_EXPORT_PARAM0 = 32,
};

/* v_interp_mov_f32's source: an attribute at the second and third vertex less the first, and at the first. */
enum { AMD_INTERPOLATE_P10, AMD_INTERPOLATE_P20, AMD_INTERPOLATE_P0 };

enum amd_message { AMD_MESSAGE_GS = 2, AMD_MESSAGE_GS_DONE, AMD_MESSAGE_GS_ALLOC_REQ = 9 };
/* As s_setreg_b32's immediate: all 32 bits of a half of FLAT_SCRATCH. */
enum { AMD_HWREG_FLAT_SCRATCH_LO = 20 | 31 << 11, AMD_HWREG_FLAT_SCRATCH_HI = 21 | 31 << 11 };

enum { AMD_MAX_INSTRUCTION_WORDS = 5, AMD_MAX_EXTRA_ADDRESSES = 12 };

/* Fields that an instruction's encoding lacks are zero. A field for each source has a bit for each. */
struct amd_instruction {
    uint16_t opcode, form;
    uint16_t results[AMD_MAX_RESULTS], sources[AMD_MAX_SOURCES]; /* also those that a short form implies */
    int32_t immediate;                                           /* or offset, or DPP control */
    uint32_t literal;
    uint16_t neg, neg_hi, abs, op_sel, op_sel_hi, clamp, omod;
    uint16_t glc, slc, dlc, gds;
    union {
        struct {
            uint16_t row_mask, bank_mask, bound_ctrl, fetch_inactive;
        } dpp;
        struct {
            uint16_t result_select, unused, source_select[2], sign_extend, explicit_result;
        } sdwa;
        struct {
            uint16_t offen, idxen, format;
        } buffer;
        struct {
            uint16_t dmask, dim, unorm, extra_words;
            uint8_t extra_addresses[AMD_MAX_EXTRA_ADDRESSES]; /* VGPR numbers, if the addresses are not in a row */
        } image;
        struct {
            uint16_t enable, target, compressed, done, valid_mask;
        } export;
        struct {
            uint16_t attribute, channel;
        } interpolation;
    };
};

/* What an image instruction's address VGPRs hold, in this order. Each is a count of dwords. */
struct amd_image_address {
    uint8_t offset, bias, compare, gradients, coordinates, lod, clamp;
    bool lod_zero;
};

struct amd_image_address amd_image_address(const struct amd_instruction *instruction);

/* Sizes in dwords; 0 if the instruction does not have the operand. */
unsigned amd_result_size(const struct amd_instruction *instruction, unsigned index, unsigned wave_size);
unsigned amd_source_size(const struct amd_instruction *instruction, unsigned index, unsigned wave_size);

static inline bool amd_is_valu(enum amd_encoding encoding)
{
    return encoding >= AMD_ENCODING_VOP2 && encoding <= AMD_ENCODING_VOP3P;
}

static inline bool amd_is_vector_memory(enum amd_encoding encoding)
{
    return encoding >= AMD_ENCODING_MUBUF && encoding <= AMD_ENCODING_MIMG;
}

/* What an inline constant is in an operand of 16, 32 or 64 bits. False if `operand` is none. */
bool amd_inline_constant(unsigned operand, unsigned bits, uint64_t *value);
/* The inline constant with this value, or AMD_LITERAL. */
unsigned amd_constant_operand(uint64_t value, unsigned bits);

/* s_waitcnt's immediate: how many operations of each kind may still be on their way. */
enum { AMD_MAX_VMCNT = 63, AMD_MAX_LGKMCNT = 63, AMD_MAX_EXPCNT = 7 };

struct amd_wait_counts {
    unsigned vm, lgkm, exp;
};

static inline uint16_t amd_pack_wait(struct amd_wait_counts counts)
{
    return (counts.vm & 0xf) | counts.exp << 4 | counts.lgkm << 8 | counts.vm >> 4 << 14;
}

static inline struct amd_wait_counts amd_unpack_wait(uint16_t bits)
{
    return (struct amd_wait_counts){.vm = (bits & 0xf) | bits >> 14 << 4, .lgkm = bits >> 8 & 63, .exp = bits >> 4 & 7};
}

/* These give the instruction's length in words. */
unsigned amd_encode(const struct amd_instruction *instruction, uint32_t *words);
/* 0 if the opcode is unknown, a bit outside the known fields is set, or it needs more than `count` words. */
unsigned amd_decode(const uint32_t *words, size_t count, struct amd_instruction *instruction);

/* In LLVM's syntax, without a line end. */
void amd_print_instruction(FILE *out, const struct amd_instruction *instruction, unsigned wave_size);
/* One instruction a line, with its offset and words in a comment; stops at s_code_end. */
void amd_disassemble(FILE *out, const uint32_t *words, size_t count, unsigned wave_size);
