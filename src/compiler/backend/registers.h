/* The allocator's view of the registers at one point of the program, and the steps that change it. */
#pragma once

#include "compiler/backend/liveness.h"
#include "util/bitset.h"

enum { MIR_NO_REGISTER = UINT16_MAX };

struct register_set {
    uint64_t words[BITSET_WORDS(MIR_MAX_REGISTERS)];
};

struct register_file {
    uint32_t *owners; /* the temporary in each register that is taken */
    unsigned words;   /* of each set */
    struct register_set taken;
    struct register_set read, written; /* by the instruction at hand */
    struct register_set wanted;        /* by a phi or a collection to come, so others had better stay out */
};

struct temp_state {
    uint16_t reg;       /* now */
    uint16_t first_reg; /* at its def, or planned for it; none for a phi in memory */
    bool spilled;       /* it is stored once, right after its def */
    uint32_t stored_at; /* where in the new code that is */
    uint32_t last_used;
};

struct allocator {
    struct mir_program *program;
    const struct mir_instr *code; /* as it came; the program gets the new code */
    struct mir_liveness live;
    struct temp_state *temps;
    struct register_file files[MIR_MAX_FILES];
    struct label_state *labels;
    uint32_t at;
    const struct mir_label_info *loop; /* the innermost around `at` */
};

static inline struct mir_class class_of(const struct allocator *a, uint32_t temp)
{
    return a->program->temps.items[temp].class;
}

static inline void mark_registers(struct register_set *set, unsigned reg, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        bitset_set(set->words, reg + i);
}

static inline void unmark_registers(struct register_set *set, unsigned reg, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        bitset_clear(set->words, reg + i);
}

static inline void mir_occupy(struct allocator *a, uint32_t temp, unsigned reg)
{
    struct mir_class class = class_of(a, temp);
    struct register_file *file = &a->files[class.file];
    for (unsigned i = 0; i < class.size; i++)
        file->owners[reg + i] = temp;
    mark_registers(&file->taken, reg, class.size);
    a->temps[temp].reg = reg;
    struct mir_usage *usage = &a->program->usage[class.file];
    usage->registers = MAX(usage->registers, reg + class.size);
}

/* Needs no code: if the value is wanted again, it is stored at its def. */
static inline void mir_vacate(struct allocator *a, uint32_t temp)
{
    if (a->temps[temp].reg == MIR_NO_REGISTER)
        return;
    struct mir_class class = class_of(a, temp);
    unmark_registers(&a->files[class.file].taken, a->temps[temp].reg, class.size);
    a->temps[temp].reg = MIR_NO_REGISTER;
}

/* Declares `temp` and visits each temporary in a file. The body may vacate it. */
#define for_each_resident(temp, a, file)                                                             \
    for (uint32_t reg_ = 0, temp;                                                                    \
         (reg_ = bitset_next((a)->files[file].taken.words, reg_, (a)->program->files[file].count)) < \
             (a)->program->files[file].count &&                                                      \
         ((temp) = (a)->files[file].owners[reg_], true);                                             \
         reg_ += class_of(a, temp).size)

/* Where a use can be read now. Asking for a value that is in no register spills it. */
struct mir_operand mir_locate(struct allocator *a, struct mir_operand use);
struct mir_operand mir_locate_temp(struct allocator *a, uint32_t temp);

/* How long a temporary can do without a register. */
uint32_t mir_idle_time(const struct allocator *a, uint32_t temp);

/* `early` keeps clear of what the instruction reads. */
bool mir_is_free(const struct allocator *a, struct mir_class class, unsigned reg, bool early);

/* The register that saves a move later, if there is one; it may be taken. */
unsigned mir_preferred_register(struct allocator *a, uint32_t temp);

/* A free register for `temp`, or MIR_NO_REGISTER. */
unsigned mir_find_register(struct allocator *a, uint32_t temp, bool early);

/* The same, but it pushes others out if it must. */
unsigned mir_claim_register(struct allocator *a, uint32_t temp, bool early);

/* Moves a temporary to registers that the instruction does not touch, or else out of the file. */
void mir_displace(struct allocator *a, uint32_t temp);

void mir_reload(struct allocator *a, uint32_t temp);

/* In edges.c. */
void mir_prepare_labels(struct allocator *a);
void mir_allocate_edge(struct allocator *a, const struct mir_instr *edge);
void mir_allocate_label(struct allocator *a, const struct mir_instr *label);

/* In spill.c: gives the spilled temporaries their slots, and puts in their stores. */
void mir_store_spills(struct allocator *a, uint32_t num_temps, uint32_t num_instrs);
