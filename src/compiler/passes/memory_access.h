/* Which bytes an instruction reads or writes, and whether two instructions can touch the same ones. */
#pragma once

#include "compiler/ir/ir.h"

enum ir_space {
    IR_SPACE_NONE,     /* touches no memory that offsets reach */
    IR_SPACE_ANY,      /* a barrier, or anything that is not understood */
    IR_SPACE_CONSTANT, /* nothing writes it */
    IR_SPACE_BUFFER,   /* descriptors and pointers may all name the same memory */
    IR_SPACE_SHARED,
    IR_SPACE_PAYLOAD,
    IR_SPACE_SCRATCH,
};

struct ir_memory_access {
    ir_ref ref;
    uint16_t load_op; /* what reads such memory; nop unless this is a plain load or store, and the rest is filled in */
    uint8_t space;    /* enum ir_space */
    bool writes;
    ir_ref resource, base; /* the descriptor or pointer, and the variable part of the offset; either may be IR_NONE */
    uint32_t offset, size;
    ir_ref value; /* what is stored, or the load itself */
};

/* For an instruction with the trait LOAD or EFFECT. */
struct ir_memory_access ir_describe_access(const struct ir_instr *code, ir_ref ref);

/* How many low bits of an instruction's result are surely zero, given the same for all before it. */
uint8_t ir_low_zeros(const struct ir_instr *code, const uint8_t *zeros, ir_ref ref);

static inline bool ir_same_base(const struct ir_memory_access *one, const struct ir_memory_access *other)
{
    return one->load_op == other->load_op && one->resource == other->resource && one->base == other->base;
}

/* Whether the order of the two matters. `plain` is a plain load or store. */
static inline bool ir_accesses_conflict(const struct ir_memory_access *plain, const struct ir_memory_access *other)
{
    if (plain->space == IR_SPACE_CONSTANT || (!plain->writes && !other->writes) ||
        (plain->space != other->space && other->space != IR_SPACE_ANY))
        return false;
    return !ir_same_base(plain, other) || other->offset - plain->offset < plain->size ||
           plain->offset - other->offset < other->size;
}
