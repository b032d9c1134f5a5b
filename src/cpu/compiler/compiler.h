/* Turns IR into x86-64 routines.
 *
 * A routine is a C function with up to six 64-bit arguments (`load_argument`). It runs one vector of
 * info.subgroup_size lanes, 8 or 16, and all are active at the start. Uniform values and branches become scalar code,
 * so a routine can hold the loops around a shader as well as the shader.
 *
 * It may use arithmetic, control flow, local variables, subgroup operations, derivatives, scratch memory, constant
 * data, global memory, the system value subgroup_invocation, and what ops/machine.py describes. Everything else is
 * lowered first. An address with a uniform base takes its 32-bit offset as unsigned and below 2 GiB. A load whose
 * offset is known to rise by its size from lane to lane is a vector load; other divergent ones are gathers.
 */
#pragma once

#include "scoria/target.h"

extern const struct target cpu_target;

enum {
    CPU_SUBGROUP_SIZE = 8,
    CPU_MAX_WIDTH = 16,
    CPU_TABLE_OVERRUN = 128,       /* bytes past its constants that a routine may read */
    CPU_MAX_STACK_SIZE = 32 << 20, /* a routine that would need more is refused */
};

/* Whether this machine has AVX2, FMA, F16C and BMI2. */
bool cpu_is_supported(void);

/* The widest routine: 16 with AVX-512, otherwise 8. SCORIA_CPU_ISA=avx2 leaves AVX-512 unused. */
unsigned cpu_vector_width(void);

/* Position-independent code, with its constants behind it. */
struct cpu_binary {
    const uint8_t *bytes; /* in the shader's arena */
    uint32_t size, code_size;
    uint32_t stack_size; /* without the routines that it calls */
    uint32_t instructions, spills, reloads;
};

/* Finishes (compiler_finish) and consumes the shader. A subgroup_size of 0 means cpu_vector_width(). */
struct cpu_binary cpu_generate(struct ir_shader *shader);

/* A row of workgroups: `count` of them along x, from `id` on. */
struct cpu_workgroups {
    uint32_t id[3];
    uint32_t count;
    uint32_t grid[3]; /* num_workgroups */
};

enum { CPU_ARGUMENT_WORKGROUPS = 1 };

struct cpu_inliner;

/* Wraps a shader that has workgroups in a routine that runs a `const struct cpu_workgroups *`. This lowers shared
 * memory, barriers and the system values of workgroups and subgroups, and picks the width. The other five arguments
 * are the caller's. Where that pays, it interleaves vectors, with this inliner; with NULL it never does. */
struct ir_shader *cpu_wrap_workgroups(struct ir_shader *shader, const struct cpu_inliner *interleaving);

typedef void cpu_routine(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* Code in pages that are never writable and executable at once. All zeros is no code. */
struct cpu_code {
    cpu_routine *run;
    size_t size;
};

/* Returns false if there is no memory. */
bool cpu_code_load(struct cpu_code *code, const struct cpu_binary *binary);
void cpu_code_unload(struct cpu_code *code);
