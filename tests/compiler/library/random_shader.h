/* Random compute shaders whose results are fully defined, so that every pass and device must give the same bytes.
 *
 * They have nested uniform and divergent control flow, integer and float arithmetic of every size, vectors, buffers,
 * shared and scratch memory, atomics and subgroup operations. They are built verbatim, so all optimising remains. */
#pragma once

#include "interpreter.h"

enum {
    RANDOM_INVOCATIONS = 16, /* in a workgroup */
    RANDOM_WORKGROUPS = 2,
    RANDOM_INPUT_SIZE = 1024,  /* binding 0 */
    RANDOM_PRIVATE_SIZE = 128, /* of binding 1, for each invocation; then as much again for atomics */
    RANDOM_OUTPUT_SIZE = (RANDOM_INVOCATIONS * RANDOM_WORKGROUPS + 1) * RANDOM_PRIVATE_SIZE,
};

struct random_memory {
    _Alignas(64) uint8_t input[RANDOM_INPUT_SIZE];
    uint8_t output[RANDOM_OUTPUT_SIZE];
};

/* What a device may lack. */
enum random_feature {
    RANDOM_FLOAT16 = BIT(0),
    RANDOM_FLOAT64 = BIT(1),
    RANDOM_INT8 = BIT(2),
    RANDOM_INT16 = BIT(3),
    RANDOM_INT64 = BIT(4),
    RANDOM_ALL_FEATURES = BIT(5) - 1,
};

/* The length grows with the seed, up to a limit and then again, so the first seed that fails is a short shader. */
struct ir_shader *random_shader(struct arena *arena, const struct target *target, unsigned features, uint64_t seed);

void random_memory_init(struct random_memory *memory, uint64_t seed);
void random_memory_interpret(struct random_memory *memory, const struct ir_shader *shader, unsigned subgroup_size);

/* Leaves through arena_fail() if the outputs differ, and blames `step`. */
void random_memory_compare(struct arena *arena, const struct random_memory *expected,
                           const struct random_memory *actual, const char *step);

typedef void random_check(struct ir_shader *shader, uint64_t seed);

/* Calls `check` on `count` shaders, each in a new arena. SCORIA_TEST_SEEDS=FIRST,COUNT picks others. Prints the first
 * failure with its shader and the next few by their seeds, and returns whether there was none. */
bool random_shaders_pass(const struct target *target, unsigned features, unsigned count, random_check *check);
/* The same, for fixed seeds. */
bool random_seeds_pass(const struct target *target, unsigned features, uint64_t first, unsigned count,
                       random_check *check);
