/* Xe-HPG in the machine IR: register files, operations and operand modifiers.
 *
 * The vector file has a dword for each lane in each register, whatever the value's size. It is written only under the
 * mask and always with the same layout, which lets the two arms of a divergent `if` share registers. A thread of 32
 * lanes keeps it in two banks of 16, so that each half of a message finds its components next to each other.
 *
 * The scalar file counts dwords. It holds uniform values, and whatever is written without the mask.
 *
 * The registers hold, in order: the payload, two of lane numbers, two for the emitter, the sampler's header, the
 * scalars, and at the top the vectors.
 */
#pragma once

#include "compiler/backend/mir.h"

#include "intel/compiler/compiler.h"
#include "intel/hw/isa.h"

/* Counted from the end of the payload. */
enum { INTEL_LANES_GRF = 0, INTEL_SPARE_GRF = 2, INTEL_HEADER_GRF = 4, INTEL_FIRST_SCALAR_GRF };
enum { INTEL_BANK_LANES = 16 };

/* Only the first two are allocated. Registers of the next count dwords from r0; the last has the numbers of the ARF. */
enum { INTEL_VECTOR_FILE, INTEL_SCALAR_FILE, INTEL_PAYLOAD_FILE, INTEL_ARCHITECTURE_FILE };

/* A value under 32 bits is the low part of its dword, and the rest is garbage. A boolean is 0 or all ones. */
enum intel_modifier {
    INTEL_TYPE_MASK = 15, /* enum intel_type */
    INTEL_NEGATE = BIT(4),
    INTEL_ABSOLUTE = BIT(5),
    INTEL_HIGH_WORD = BIT(6),
    INTEL_PER_LANE = BIT(7), /* a run of the scalar file that has an element for each lane */
};

/* Each hardware opcode is an operation, for all lanes however many instructions that takes. They share the flag f0. */
#define INTEL_MIR(opcode) (MIR_FIRST_TARGET_OP + (opcode))

enum intel_mir_op {
    INTEL_MIR_LANE_NUMBER = INTEL_MIR(INTEL_OPCODE_LIMIT), /* plus its use */
    INTEL_MIR_MULTIPLY_HIGH,
    INTEL_MIR_INTERLEAVE, /* 64-bit addresses or operands of a message, from their halves */
    INTEL_MIR_DEINTERLEAVE,
    INTEL_MIR_PACK_EIGHTS, /* a run with all uses of the first eight lanes, then of the next eight, and so on */
    INTEL_MIR_UNPACK_EIGHTS,
    INTEL_MIR_PACK_NARROW, /* a register of type `attr[0]` for each use, for each half of the thread */
    INTEL_MIR_SPREAD,      /* attributes: those of intel_spread() */
    INTEL_MIR_PIXEL,       /* one coordinate, from the origins of the quads */
    INTEL_MIR_PICK_LANE,   /* from a run of the scalar file, at a byte offset */
    INTEL_MIR_REDUCE,      /* defs: the result and two runs to work in; uses: the value and the identity */
    INTEL_MIR_SCAN,        /* the same with one run. With a cluster, each lane gets that of the cluster's last. */
    INTEL_MIR_BARRIER,
    INTEL_MIR_END, /* with uses, a send */
};

/* The attributes of an operation. A send's uses are the address, the data and the surface's handle. If the sampler's
 * header comes first, three more fill that: its dword of controls, and the sampler's offset as a sum. */
enum {
    INTEL_ATTR_CONDITION = 0,
    INTEL_ATTR_DESCRIPTOR = 0, /* of a send, without lengths */
    INTEL_ATTR_LABEL = 0,      /* of a jmpi or a while */
    INTEL_ATTR_COMPONENT = 0,  /* that is unpacked */
    INTEL_ATTR_OPCODE = 1,     /* of a reduction */
    INTEL_ATTR_EXTENDED = 1,   /* the extended descriptor of a send, or what is added to the surface's handle */
    INTEL_ATTR_FUNCTION = 2,
    INTEL_ATTR_CLUSTER = 2, /* of a scan, or 0 */
    INTEL_ATTR_CONTROLS = 3,
};

enum {
    INTEL_SEND_USES = 3,
    INTEL_USE_CONTROLS = INTEL_SEND_USES,
    INTEL_USE_SAMPLER,
    INTEL_USES_WITH_HEADER = INTEL_USE_SAMPLER + 2
};

enum intel_control {
    INTEL_ONCE = BIT(0), /* for one channel, without the mask */
    INTEL_PREDICATED = BIT(1),
    INTEL_INVERTED = BIT(2),
    INTEL_SATURATED = BIT(3),
    INTEL_IN_SCRATCH = BIT(4), /* a send to the thread's scratch surface */
};

/* The registers in which the parts of a thread's payload begin. */
struct intel_payload {
    uint8_t barycentrics[6], depth, w, coverage;
    uint8_t pushed, primitive, inputs, end;
};

struct intel_program {
    struct mir_program mir;
    struct intel_payload payload;
    uint32_t width;
    uint32_t spill_offset;                                                  /* in the thread's scratch memory */
    bool uses_barrier, uses_lane_numbers, uses_sampler_header, bypasses_l1; /* the last: with a write */
};

struct intel_selection {
    struct intel_shader *result; /* its interface is completed */
    const struct intel_compile_options *options;
    uint32_t width;
    bool without_blocks;
    bool without_scalars; /* treats every value as divergent */
};

/* Starts `program` afresh. The shader has been through ir_analyze_divergence(). */
void intel_select(struct ir_shader *shader, struct intel_selection selection, struct intel_program *program);

/* Whatever their modifiers. Temporaries are the same by name, and others by place. */
static inline bool intel_is_same(struct mir_operand a, struct mir_operand b)
{
    if (a.kind != b.kind || a.kind == MIR_UNDEFINED)
        return a.kind == b.kind;
    if (a.kind == MIR_CONSTANT)
        return a.constant == b.constant;
    return a.file == b.file && a.reg == b.reg && (a.kind != MIR_TEMP || (a.temp == b.temp && a.offset == b.offset));
}

static inline struct mir_operand intel_typed(struct mir_operand operand, enum intel_type type)
{
    operand.modifiers = (operand.modifiers & ~INTEL_TYPE_MASK) | type;
    return operand;
}

static inline struct mir_operand intel_modified(struct mir_operand operand, unsigned modifiers)
{
    operand.modifiers ^= modifiers;
    return operand;
}
