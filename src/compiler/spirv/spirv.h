/* The front end: one entry point of a SPIR-V module becomes one IR function. docs/spirv.md says what it accepts. */
#pragma once

#include "scoria/compiler.h"

enum {
    SPIRV_MAX_WORDS = 1 << 24,
    SPIRV_MAX_ID = (1 << 22) - 1,
    SPIRV_MAX_TYPE_DEPTH = 255,
    SPIRV_MAX_VALUE_PARTS = 1 << 18,  /* vectors and aggregates in one value, or one variable outside buffers */
    SPIRV_MAX_NESTING = 2560,         /* branches, loops and calls inside one another; a construct takes two */
    SPIRV_MAX_INSTRUCTIONS = 1 << 20, /* of IR, with every call inlined */
    SPIRV_MAX_WORK = 1 << 24,         /* words read and parts of values visited, with every call inlined */
};

/* Damaged or unsupported SPIR-V leaves through arena_fail(), with the instruction and the cause. */
struct ir_shader *spirv_translate(struct arena *arena, const struct target *target,
                                  const struct compiler_source *source);
