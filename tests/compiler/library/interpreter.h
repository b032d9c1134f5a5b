/* Runs a compute shader's IR as written. It is the oracle: a pass or a device is right if it gives the same memory. */
#pragma once

#include "compiler/ir/ir.h"

enum { INTERPRETER_MAX_BUFFERS = 4 };

struct interpreter_buffer {
    void *bytes;
    size_t size;
};

struct interpreter_job {
    struct interpreter_buffer buffers[INTERPRETER_MAX_BUFFERS]; /* by binding; a descriptor is the buffer's address */
    struct interpreter_buffer push_constants;
    uint32_t workgroups; /* along x */
    unsigned subgroup_size;
};

/* Leaves through arena_fail() on an access out of bounds or out of alignment, an endless loop, or an operation on
 * images, variables, inputs or outputs. */
void interpret(const struct ir_shader *shader, const struct interpreter_job *job);
