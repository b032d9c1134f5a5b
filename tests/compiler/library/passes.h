/* The passes under test, by name, in an order that gives each some work. */
#pragma once

#include "compiler/backend/divergence.h"
#include "compiler/passes/opt.h"
#include "scoria/compiler.h"

static bool lower_all_int64(struct ir_shader *shader)
{
    return ir_lower_int64(shader, false);
}

static bool lower_divergent_int64(struct ir_shader *shader)
{
    ir_analyze_divergence(shader);
    return ir_lower_int64(shader, true);
}

static bool finish(struct ir_shader *shader)
{
    compiler_finish(shader);
    return true;
}

static const struct pass {
    const char *name;
    bool (*run)(struct ir_shader *shader);
    bool needs_scalar;
} passes[] = {
    {"algebra", ir_opt_algebra},
    {"dead_code", ir_opt_dead_code},
    {"if", ir_opt_if},
    {"loops", ir_opt_loops},
    {"offsets", ir_opt_offsets},
    {"redundant_loads", ir_opt_redundant_loads},
    {"merge_access", ir_opt_merge_access},
    {"rotate_loops", ir_opt_rotate_loops},
    {"motion", ir_opt_motion},
    {"to_scalar", ir_lower_to_scalar},
    {"reciprocals", ir_opt_reciprocals},
    {"fuse_ffma", ir_opt_fuse_ffma},
    {"bit_size", ir_lower_bit_size, true},
    {"divergent_int64", lower_divergent_int64, true},
    {"alu", ir_lower_alu, true},
    {"int64", lower_all_int64, true},
    {"optimize", ir_optimize},
    {"finish", finish},
};
