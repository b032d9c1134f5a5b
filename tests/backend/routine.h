/* Builds an x86 routine from IR, for a test to call. */
#pragma once

#include "common.h"
#include "compiler/ir/builder.h"
#include "cpu/compiler/compiler.h"

struct routine {
    struct arena arena;
    struct ir_builder b;
    struct cpu_binary binary;
    struct cpu_code code;
};

static inline struct ir_builder *routine_begin(struct routine *routine, unsigned width)
{
    *routine = (struct routine){0};
    struct ir_shader *shader = ir_shader_create(&routine->arena, &cpu_target, IR_STAGE_COMPUTE, "test");
    shader->info.subgroup_size = width;
    ir_builder_init(&routine->b, shader, &shader->main);
    return &routine->b;
}

static inline void routine_compile(struct routine *routine)
{
    ir_builder_finish(&routine->b);
    routine->binary = cpu_generate(routine->b.shader);
    assert_true(cpu_code_load(&routine->code, &routine->binary));
}

static inline void routine_run(const struct routine *routine, const void *first, const void *second, uintptr_t third)
{
    routine->code.run((uintptr_t)first, (uintptr_t)second, third, 0, 0, 0);
}

static inline void routine_free(struct routine *routine)
{
    cpu_code_unload(&routine->code);
    arena_finish(&routine->arena);
}

static inline ir_ref argument(struct ir_builder *b, unsigned index)
{
    return ir_load_argument(b, 1, 64, index);
}

static inline ir_ref lane_index(struct ir_builder *b)
{
    return ir_load_system_value(b, 1, 32, IR_SYSTEM_VALUE_SUBGROUP_INVOCATION);
}

/* Declares `width` and visits each one that this machine can run. */
#define for_each_width(width) for (unsigned width = CPU_SUBGROUP_SIZE; (width) <= cpu_vector_width(); (width) *= 2)
