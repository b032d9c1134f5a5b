/* The Xe-HPG instruction set, in the form that the compiler emits and the simulator executes. */
#pragma once

#include <stdio.h>

#include "util/macros.h"

enum {
    INTEL_GRF_COUNT = 128,
    INTEL_GRF_BYTES = 32,
    INTEL_GRF_DWORDS = 8,
    INTEL_FIRST_EOT_GRF = 112, /* a thread's last message leaves from here up */
    INTEL_TOKEN_COUNT = 16,
    INTEL_MAX_DISTANCE = 7,
    INTEL_PIPE_DEPTH = 10, /* an in-order instruction has retired once this many more have entered its pipe */
    INTEL_INST_BYTES = 16,
    INTEL_COMPACT_BYTES = 8,
};

enum intel_format { INTEL_FORMAT_NONE, INTEL_FORMAT_ALU, INTEL_FORMAT_TERNARY, INTEL_FORMAT_BRANCH, INTEL_FORMAT_SEND };

/* Constant, mnemonic, encoding, format, sources. A branch's sources are its targets. */
#define INTEL_OPCODES(X)               \
    X(SYNC, "sync", 0x01, ALU, 1)      \
    X(JMPI, "jmpi", 0x20, BRANCH, 1)   \
    X(IF, "if", 0x22, BRANCH, 2)       \
    X(ELSE, "else", 0x24, BRANCH, 2)   \
    X(ENDIF, "endif", 0x25, BRANCH, 1) \
    X(WHILE, "while", 0x27, BRANCH, 1) \
    X(BREAK, "break", 0x28, BRANCH, 2) \
    X(CONT, "cont", 0x29, BRANCH, 2)   \
    X(HALT, "halt", 0x2a, BRANCH, 2)   \
    X(SEND, "send", 0x31, SEND, 2)     \
    X(SENDC, "sendc", 0x32, SEND, 2)   \
    X(MATH, "math", 0x38, ALU, 1)      \
    X(ADD, "add", 0x40, ALU, 2)        \
    X(MUL, "mul", 0x41, ALU, 2)        \
    X(AVG, "avg", 0x42, ALU, 2)        \
    X(FRC, "frc", 0x43, ALU, 1)        \
    X(RNDU, "rndu", 0x44, ALU, 1)      \
    X(RNDD, "rndd", 0x45, ALU, 1)      \
    X(RNDE, "rnde", 0x46, ALU, 1)      \
    X(RNDZ, "rndz", 0x47, ALU, 1)      \
    X(MACH, "mach", 0x49, ALU, 2)      \
    X(LZD, "lzd", 0x4a, ALU, 1)        \
    X(FBH, "fbh", 0x4b, ALU, 1)        \
    X(FBL, "fbl", 0x4c, ALU, 1)        \
    X(CBIT, "cbit", 0x4d, ALU, 1)      \
    X(ADDC, "addc", 0x4e, ALU, 2)      \
    X(SUBB, "subb", 0x4f, ALU, 2)      \
    X(ADD3, "add3", 0x52, TERNARY, 3)  \
    X(DP4A, "dp4a", 0x58, TERNARY, 3)  \
    X(MAD, "mad", 0x5b, TERNARY, 3)    \
    X(NOP, "nop", 0x60, NONE, 0)       \
    X(MOV, "mov", 0x61, ALU, 1)        \
    X(SEL, "sel", 0x62, ALU, 2)        \
    X(NOT, "not", 0x64, ALU, 1)        \
    X(AND, "and", 0x65, ALU, 2)        \
    X(OR, "or", 0x66, ALU, 2)          \
    X(XOR, "xor", 0x67, ALU, 2)        \
    X(SHR, "shr", 0x68, ALU, 2)        \
    X(SHL, "shl", 0x69, ALU, 2)        \
    X(ASR, "asr", 0x6c, ALU, 2)        \
    X(ROR, "ror", 0x6e, ALU, 2)        \
    X(ROL, "rol", 0x6f, ALU, 2)        \
    X(CMP, "cmp", 0x70, ALU, 2)        \
    X(CSEL, "csel", 0x72, TERNARY, 3)  \
    X(BFREV, "bfrev", 0x77, ALU, 1)    \
    X(BFE, "bfe", 0x78, TERNARY, 3)    \
    X(BFI1, "bfi1", 0x79, ALU, 2)      \
    X(BFI2, "bfi2", 0x7a, TERNARY, 3)

enum intel_opcode {
#define X(constant, name, encoding, format, sources) INTEL_OP_##constant = (encoding),
    INTEL_OPCODES(X)
#undef X
        INTEL_OPCODE_LIMIT = 0x80
};

struct intel_opcode_info {
    const char *name; /* NULL: not an instruction that is described here */
    uint8_t format, sources;
};

extern const struct intel_opcode_info intel_opcodes[INTEL_OPCODE_LIMIT];

enum intel_file { INTEL_ARF, INTEL_GRF, INTEL_IMM };

/* Numbers of architecture registers; the low four bits count within a kind. */
enum intel_arf {
    INTEL_ARF_NULL = 0x00,
    INTEL_ARF_ADDRESS = 0x10,
    INTEL_ARF_ACCUMULATOR = 0x20,
    INTEL_ARF_FLAG = 0x30,
    INTEL_ARF_CHANNEL_ENABLE = 0x40,
    INTEL_ARF_STATE = 0x70,
    INTEL_ARF_CONTROL = 0x80,
    INTEL_ARF_KIND = 0xf0,
};

/* Fields of cr0.0. */
enum {
    INTEL_CONTROL_ROUNDING_SHIFT = 4,
    INTEL_CONTROL_ROUNDING = 3 << INTEL_CONTROL_ROUNDING_SHIFT,
    INTEL_CONTROL_KEEP_DOUBLE_DENORMALS = 1 << 6,
    INTEL_CONTROL_KEEP_FLOAT_DENORMALS = 1 << 7,
    INTEL_CONTROL_KEEP_HALF_DENORMALS = 1 << 10,
};

enum intel_rounding { INTEL_ROUND_EVEN, INTEL_ROUND_UP, INTEL_ROUND_DOWN, INTEL_ROUND_ZERO };

/* The low two bits are the size's logarithm. DG2 has no 64-bit types. Immediates have no byte types; those codes mean
 * eight 4-bit integers, or four 8-bit floats. */
enum intel_type {
    INTEL_UB = 0,
    INTEL_UW = 1,
    INTEL_UD = 2,
    INTEL_B = 4,
    INTEL_W = 5,
    INTEL_D = 6,
    INTEL_HF = 9,
    INTEL_F = 10,
    INTEL_UV = 0,
    INTEL_V = 4,
    INTEL_VF = 8,
    INTEL_TYPE_SIGNED = 4,
    INTEL_TYPE_FLOAT = 8,
};

enum intel_condition {
    INTEL_COND_NONE,
    INTEL_COND_EQ,
    INTEL_COND_NE,
    INTEL_COND_GT,
    INTEL_COND_GE,
    INTEL_COND_LT,
    INTEL_COND_LE,
    INTEL_COND_OVERFLOW = 8,
    INTEL_COND_UNORDERED,
};

/* From ANY2 up, each pair doubles the number of neighbouring flag bits that are combined. */
enum intel_predication {
    INTEL_PRED_NONE,
    INTEL_PRED_NORMAL,
    INTEL_PRED_ANYV,
    INTEL_PRED_ALLV,
    INTEL_PRED_ANY2,
    INTEL_PRED_ALL2,
    INTEL_PRED_ANY4,
    INTEL_PRED_ALL4,
    INTEL_PRED_ANY8,
    INTEL_PRED_ALL8,
    INTEL_PRED_ANY16,
    INTEL_PRED_ALL16,
    INTEL_PRED_ANY32,
    INTEL_PRED_ALL32,
};

enum intel_math {
    INTEL_MATH_INV = 1,
    INTEL_MATH_LOG,
    INTEL_MATH_EXP,
    INTEL_MATH_SQRT,
    INTEL_MATH_RSQ,
    INTEL_MATH_SIN,
    INTEL_MATH_COS,
};

enum intel_sync { INTEL_SYNC_NOP = 0, INTEL_SYNC_ALL_READS = 2, INTEL_SYNC_ALL_WRITES = 3, INTEL_SYNC_BARRIER = 14 };

/* The units that receive messages. */
enum intel_unit {
    INTEL_UNIT_SAMPLER = 2,
    INTEL_UNIT_GATEWAY = 3,
    INTEL_UNIT_RENDER_CACHE = 5,
    INTEL_UNIT_URB = 6,
    INTEL_UNIT_CONSTANT_CACHE = 9,
    INTEL_UNIT_DATA_CACHE_0 = 10,
    INTEL_UNIT_INTERPOLATOR = 11,
    INTEL_UNIT_DATA_CACHE_1 = 12,
    INTEL_UNIT_TYPED = 13,
    INTEL_UNIT_SHARED = 14,
    INTEL_UNIT_UNTYPED = 15,
};

/* Sends and math finish out of order and are in no pipe. In a wait, NONE stands for intel_inferred_pipe(). */
enum intel_pipe { INTEL_PIPE_NONE, INTEL_PIPE_FLOAT, INTEL_PIPE_INT, INTEL_PIPE_ALL };

enum intel_token_use { INTEL_TOKEN_NONE, INTEL_TOKEN_SET, INTEL_TOKEN_WAIT_DST, INTEL_TOKEN_WAIT_SRC };

/* The software scoreboard: the hardware tracks no register dependencies, so each instruction says what it waits for.
 * A distance can share an instruction only with a token that is set or, on an in-order one, waited for with DST. */
struct intel_swsb {
    uint8_t distance; /* wait for the instruction this far back in `pipe`; 0 for no wait */
    uint8_t pipe;
    uint8_t token_use, token;
};

enum { INTEL_STRIDE_PER_ADDRESS = 0xff }; /* as `vstride`: each row has its own address register */

/* Channel i is element `i / width * vstride + i % width * hstride`. A destination has only `hstride`. */
struct intel_operand {
    uint8_t file, type;
    uint8_t number;
    uint8_t byte; /* within the register; for an indirect operand, the word of a0 that holds the address */
    uint8_t vstride, width, hstride;
    uint8_t negate, absolute, indirect;
    int16_t displacement; /* added to an indirect address */
    uint32_t immediate;
};

struct intel_inst {
    uint8_t opcode;
    uint8_t size;          /* channels */
    uint8_t first_channel; /* where in the masks and flags they begin */
    uint8_t no_mask;
    uint8_t predicate, invert;
    uint8_t flag; /* in 16-bit halves: f0.0, f0.1, f1.0, f1.1 */
    uint8_t condition;
    uint8_t function; /* enum intel_math, intel_sync or intel_unit */
    uint8_t saturate, write_accumulator, end_of_thread;
    struct intel_swsb swsb;
    struct intel_operand dst, src[3];
    union {
        struct {
            int32_t jip, uip; /* in bytes: where to go when no channel is left, and where the channels meet again */
        };
        struct {
            uint32_t desc, ex_desc;
            uint8_t desc_in_a0, ex_desc_in_a0; /* `desc` is in dword 0 of a0, `ex_desc` in the dword that it names */
        };
    };
};

static inline unsigned intel_type_size(unsigned type)
{
    return 1u << (type & 3);
}

static inline bool intel_is_null(const struct intel_operand *operand)
{
    return operand->file == INTEL_ARF && operand->number == INTEL_ARF_NULL && !operand->indirect;
}

static inline bool intel_is_send(const struct intel_inst *inst)
{
    return inst->opcode == INTEL_OP_SEND || inst->opcode == INTEL_OP_SENDC;
}

static inline bool intel_is_out_of_order(const struct intel_inst *inst)
{
    return intel_is_send(inst) || inst->opcode == INTEL_OP_MATH;
}

/* On these, the negation of a source inverts its bits. */
static inline bool intel_is_logic(const struct intel_inst *inst)
{
    return inst->opcode >= INTEL_OP_NOT && inst->opcode <= INTEL_OP_XOR;
}

/* The byte of channel `channel` of a direct source, from the start of the operand's register. */
static inline unsigned intel_source_byte(const struct intel_operand *source, unsigned channel)
{
    unsigned element = channel / source->width * source->vstride + channel % source->width * source->hstride;
    return source->byte + element * intel_type_size(source->type);
}

/* The pipe that runs an instruction, and the one that its distance refers to when the scoreboard field names none. */
enum intel_pipe intel_execution_pipe(const struct intel_inst *inst);
enum intel_pipe intel_inferred_pipe(const struct intel_inst *inst);

void intel_encode(const struct intel_inst *inst, uint64_t bits[2]);
/* Takes either length and returns it, or 0 for bits that are no instruction described here. */
unsigned intel_decode(const void *code, struct intel_inst *inst);
unsigned intel_inst_length(const void *code);

/* The 8-byte form of an encoded instruction; false where it has none. */
bool intel_compact(const uint64_t bits[2], uint64_t *compact);
void intel_expand(uint64_t compact, uint64_t bits[2]);

/* One line, without its end, in the syntax of Intel's assembler. */
void intel_print_inst(FILE *out, const struct intel_inst *inst);
void intel_disassemble(FILE *out, const void *code, size_t size);
