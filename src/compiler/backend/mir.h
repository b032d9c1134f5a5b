/* The machine IR that all targets share: one list of instructions on SSA temporaries.
 *
 * Control flow is a label for each place where ways meet, and an edge wherever a way leads there. Both are markers:
 * the target emits its own branch next to an edge. A label defines the phis, and each edge passes their values.
 *
 * There are two graphs. The logical one is the way an invocation goes; the linear one is the way the whole vector
 * goes, through both arms of a divergent `if`. A register file whose writes the hardware masks by lane follows the
 * first, so that the two arms can use the same registers. All other files follow the second.
 */
#pragma once

#include <stdio.h>

#include "util/arena.h"

enum { MIR_MAX_FILES = 4, MIR_MAX_REGISTERS = 512 };

enum mir_graph { MIR_LOGICAL = BIT(0), MIR_LINEAR = BIT(1), MIR_BOTH_GRAPHS = MIR_LOGICAL | MIR_LINEAR };

/* A register is the smallest thing that the target wants allocated, such as half of a hardware register. */
struct mir_file {
    char letter;    /* for printing */
    uint16_t count; /* registers 0 to count - 1 are handed out, lowest first */
    enum mir_graph graph;
};

struct mir_class {
    uint8_t file;
    uint8_t size;  /* consecutive registers */
    uint8_t align; /* a power of two */
};

enum mir_kind {
    MIR_UNDEFINED, /* an absent operand, or a value that does not matter */
    MIR_TEMP,      /* in `reg` once allocated */
    MIR_CONSTANT,  /* what the bits mean is up to the target */
    MIR_REGISTER,  /* `reg`, with no temporary: made by the allocator, or one that it does not hand out */
    MIR_SLOT,      /* a spilled temporary; see mir_slot() */
};

enum mir_operand_flag {
    MIR_FIXED = BIT(0),    /* must be in `reg` */
    MIR_TIED = BIT(1),     /* a use: the first def shares its registers with one of the uses that have this flag */
    MIR_EARLY = BIT(2),    /* a def that is written before all uses are read. An unused one is scratch space. */
    MIR_ANYWHERE = BIT(3), /* a use: one with this flag may become MIR_SLOT or MIR_CONSTANT, to save a load */
    MIR_RUNNING = BIT(4),  /* a use that the def adds to: if it ends here, its register is a good one for the def */
};

struct mir_operand {
    union {
        uint32_t temp;
        uint64_t constant;
    };
    uint16_t reg;
    uint8_t kind;  /* enum mir_kind */
    uint8_t flags; /* enum mir_operand_flag */
    uint8_t file;
    uint8_t size;
    uint8_t offset;    /* a use of part of a temporary starts this many registers in; `reg` includes it */
    uint8_t modifiers; /* the target's */
};

enum mir_op {
    MIR_NOP,
    MIR_LABEL,   /* attr[0]: its number. Defs: the phis. */
    MIR_EDGE,    /* attr[0]: the label; attr[1]: enum mir_graph. Uses: one for each phi. */
    MIR_COLLECT, /* the def is its uses side by side, each with a `size`; encodes as nothing */
    MIR_MOVE,    /* after allocation: a register from a register, a constant or a slot, or a slot from a register */
    MIR_SWAP,    /* after allocation: exchanges its two defs, single registers of one file */
    MIR_FIRST_TARGET_OP,
};

enum mir_instr_flag {
    MIR_EFFECT = BIT(0), /* stays even if no def is used. Instructions without defs always stay. */
    MIR_CALL = BIT(1),   /* overwrites every register */
};

struct mir_instr {
    uint16_t op; /* enum mir_op, or the target's */
    uint16_t flags;
    uint16_t num_defs, num_uses;
    struct mir_operand *defs, *uses;
    uint32_t attr[4]; /* the target's */
};

struct mir_temp {
    struct mir_class class;
    bool is_constant;    /* it has no def, and is loaded where it is needed, from `constant` */
    bool is_overwritten; /* its slot, by the parallel moves at hand */
    uint32_t slot;
    uint64_t constant;
};

/* A label with an edge from further on heads a loop. It has one more, just before it. */
struct mir_label {
    enum mir_graph graphs;
    uint32_t rare_until; /* one more than the label that ends the rare code from here on, or zero */
};

struct mir_usage {
    uint16_t registers; /* one more than the highest that is used */
    uint32_t slots;     /* register-sized spill slots */
};

struct mir_program {
    struct arena *arena;
    struct mir_file files[MIR_MAX_FILES];
    unsigned num_files;
    const char *(*op_name)(unsigned op); /* names the target's operations */

    ARRAY(struct mir_instr) code;
    ARRAY(struct mir_temp) temps;
    ARRAY(struct mir_label) labels;

    /* Set by mir_allocate(). */
    struct mir_usage usage[MIR_MAX_FILES];
    uint32_t spills, reloads;
};

/* Appends an instruction whose operands are undefined. The pointer is good until the next one. */
struct mir_instr *mir_append(struct mir_program *program, unsigned op, unsigned num_defs, unsigned num_uses);
struct mir_operand mir_new_temp(struct mir_program *program, struct mir_class class);
/* A constant that needs a register. One temporary can serve the whole program. */
struct mir_operand mir_new_constant_temp(struct mir_program *program, struct mir_class class, uint64_t constant);
uint32_t mir_new_label(struct mir_program *program, enum mir_graph graphs);

/* Deletes instructions whose results are unused. Selection counts on it for the sources that it has folded. */
void mir_remove_dead_code(struct mir_program *program);

/* The most registers of each file that are live at once. A target may set its files' sizes from this. */
void mir_measure_pressure(const struct mir_program *program, unsigned pressure[MIR_MAX_FILES]);

/* Gives each operand its register, and adds moves and spills. Those at an edge come just before it. An edge that is
 * the first to its label and passes nothing adds none, so a conditional branch may follow it. Debug builds check the
 * result. */
void mir_allocate(struct mir_program *program);

/* Moves rare code behind all the rest, which must end in a jump or a return. This is the last step before encoding. */
void mir_move_rare_code(struct mir_program *program);

/* Fails the arena if a use would read anything but its value. */
void mir_check_allocation(const struct mir_program *program);

void mir_print(const struct mir_program *program, FILE *file);

static inline struct mir_operand mir_constant(uint64_t constant)
{
    return (struct mir_operand){.kind = MIR_CONSTANT, .constant = constant, .size = 1};
}

static inline struct mir_operand mir_register(unsigned file, unsigned reg, unsigned size)
{
    return (struct mir_operand){.kind = MIR_REGISTER, .file = file, .reg = reg, .size = size};
}

static inline struct mir_operand mir_part(struct mir_operand operand, unsigned offset, unsigned size)
{
    operand.offset += offset;
    operand.reg += offset;
    operand.size = size;
    return operand;
}

static inline struct mir_operand mir_flagged(struct mir_operand operand, unsigned flags)
{
    operand.flags |= flags;
    return operand;
}

static inline struct mir_operand mir_fixed(struct mir_operand operand, unsigned reg)
{
    operand.reg = reg;
    return mir_flagged(operand, MIR_FIXED);
}

static inline bool mir_in_register(const struct mir_operand *operand)
{
    return operand->kind == MIR_TEMP || operand->kind == MIR_REGISTER;
}

/* The first of an operand's spill slots. Each file counts its own. */
static inline uint32_t mir_slot(const struct mir_program *program, const struct mir_operand *operand)
{
    return program->temps.items[operand->temp].slot + operand->offset;
}
