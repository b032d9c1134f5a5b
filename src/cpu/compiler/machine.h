/* x86-64 in the machine IR: what selection hands to the encoder. */
#pragma once

#include "compiler/backend/mir.h"
#include "compiler/ir/ir.h"
#include "cpu/compiler/assembler.h"
#include "cpu/compiler/lower.h"

/* Eight lanes use AVX2 and keep booleans in vector registers. Sixteen use AVX-512 and its mask registers. */
enum cpu_file { CPU_GENERAL, CPU_VECTOR, CPU_MASK, CPU_FILE_COUNT };

/* The general registers, in the order that they are handed out. The last two never are. */
enum cpu_general {
    CPU_RAX,
    CPU_RCX,
    CPU_RDX,
    CPU_RSI,
    CPU_RDI,
    CPU_R8,
    CPU_R9,
    CPU_FIRST_PRESERVED = CPU_R9 + 3, /* by a callee */
    CPU_FRAME = 14,                   /* points to a struct cpu_frame */
    CPU_STACK,                        /* points to a struct cpu_stack */
};

enum { CPU_MAX_ARGUMENTS = 6, QUAD_SIZE = 16 };

extern const uint8_t cpu_argument_registers[CPU_MAX_ARGUMENTS];

/* Each vector of a routine has one. ir_shader_info.frame_size bytes follow it, and then the spill slots. */
struct cpu_frame {
    _Alignas(IR_FRAME_ALIGNMENT) uint64_t resume; /* the address at which the vector goes on */
    uint64_t next;                                /* the frame of the vector that a yield passes to */
    uint32_t index;
    _Alignas(IR_FRAME_ALIGNMENT) uint64_t addresses[CPU_MAX_WIDTH]; /* of a gather */
};

/* One for the whole routine. Shared memory follows it, and then the frames. */
struct cpu_stack {
    _Alignas(IR_FRAME_ALIGNMENT) uint64_t caller; /* the stack pointer to return with */
    uint64_t arguments[CPU_MAX_ARGUMENTS];
    _Alignas(IR_FRAME_ALIGNMENT) uint8_t dump[CPU_DUMP_SIZE];
};

/* An operation CPU_X86 + op is one x86 instruction, with the uses below. Its def goes to the operand that x86 writes.
 */
enum cpu_op {
    CPU_START = MIR_FIRST_TARGET_OP, /* defines the arguments */
    CPU_JUMP,                        /* on the condition in `imm`, to the label in `offset` */
    CPU_COMPARE,                     /* sets the flags for a jump: the instruction in `variant` on the first two uses */
    CPU_SET,                         /* compares likewise, and gives 1 or 0 */
    CPU_SELECT,                      /* compares likewise, and gives its third use, or else its fourth */
    CPU_FMA,                         /* `variant` is the form 132 */
    /* See cpu_gather_lane(). Defs: a scratch address, a scratch vector, the result, and perhaps a register for two
     * offsets. Uses: the base, and perhaps another for the second half of each piece. */
    CPU_GATHER,
    CPU_SCATTER, /* the reverse, with the value as its second use */
    CPU_CONSTANT_DATA,
    CPU_CALL,
    CPU_YIELD,
    CPU_RETURN,
    CPU_X86,
};

enum cpu_use {
    CPU_USE_FIRST,  /* vvvv, or what a two-address instruction overwrites */
    CPU_USE_SECOND, /* rm; but reg where rm is written */
    CPU_USE_EXTRA,  /* a mask, or a third vector */
    CPU_USE_BASE,   /* rm, if it is in memory */
    CPU_USE_INDEX,
};

enum cpu_attribute { CPU_SIZE, CPU_IMM, CPU_OFFSET, CPU_VARIANT };

enum { CPU_ZEROING = 1 }; /* the variant of an x86 instruction that zeroes the lanes outside its mask */

/* A gather fills one register with pieces of `size` bytes, as many to each 16 as fit; narrow ones take four bytes.
 * Several such registers, numbered by `imm`, are then transposed. This gives the lane that a piece belongs to. */
static inline unsigned cpu_gather_lane(unsigned size, unsigned part, unsigned quad, unsigned piece)
{
    return 4 * quad + part * (size > 8 ? 1 : 2) + piece;
}

/* In the vector file, a constant is the 32 bits of every lane; or, with this bit, an index into `lane_constants`. */
#define CPU_BY_LANE BIT64(32)

struct cpu_lanes {
    uint32_t lanes[CPU_MAX_WIDTH];
};

struct cpu_program {
    struct mir_program mir;
    const struct ir_shader *shader;
    unsigned width;
    ARRAY(struct cpu_lanes) lane_constants;
};

void cpu_select(struct cpu_program *program);
void cpu_schedule(struct cpu_program *program);
void cpu_simplify_jumps(struct mir_program *program);
struct cpu_binary cpu_encode(const struct cpu_program *program, FILE *listing);
