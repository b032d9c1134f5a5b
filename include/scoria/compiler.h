/* The compiler, as the API layer and the tools see it: from SPIR-V to linked, optimised IR. A device then lowers
 * descriptors and system values, and generates its code.
 *
 * Everything here runs inside arena_run(), and a bad shader leaves through arena_fail(). */
#pragma once

#include "scoria/target.h"

struct compiler_constant {
    uint32_t id;
    uint64_t value;
};

struct compiler_source {
    enum ir_stage stage; /* IR_STAGE_NONE takes the entry point's */
    const uint32_t *words;
    size_t word_count;
    const char *entry_point; /* NULL takes the first */
    const struct compiler_constant *constants;
    uint32_t constant_count;
    uint32_t pipeline_stages; /* a mask of the stages beside it, as far as they are known */
    bool robust_buffers;      /* the device will check each access to a buffer against its size */
};

/* The stage that follows `stage` among those in the mask, or IR_STAGE_NONE. */
enum ir_stage compiler_next_stage(enum ir_stage stage, uint32_t stages);

/* Translates and preprocesses one stage. */
struct ir_shader *compiler_load(struct arena *arena, const struct target *target, const struct compiler_source *source);

/* The second half of that, for IR that comes from elsewhere. */
void compiler_preprocess(struct ir_shader *shader);

/* Links the stages of one pipeline, indexed by stage and NULL where absent, and lowers them to what a device expects:
 *
 *  - one function with no variables, derefs, returns or halts, and with `info` up to date;
 *  - scalar arithmetic and phis. Vectors remain only as sources and results of memory, image and I/O operations;
 *  - inputs and outputs by slot, in 32-bit or narrower components. In vertex, tessellation evaluation and fragment
 *    shaders they have no `offset`, and each store_output is outside all control flow, at the end. */
void compiler_link(struct ir_shader *stages[IR_STAGE_COUNT]);

/* The same, when no stage will be added: without a fragment shader, only the rasteriser reads the last outputs. */
void compiler_link_whole(struct ir_shader *stages[IR_STAGE_COUNT]);

/* For a device, once it has lowered a shader or built one: removes any local variables, optimises, and replaces the
 * arithmetic that the target lacks. */
void compiler_finish(struct ir_shader *shader);
