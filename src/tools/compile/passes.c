/* The passes that --passes can name. */
#include "compiler/ir/pass.h"
#include "compiler/passes/link.h"
#include "compiler/passes/opt.h"
#include "compiler/passes/variables.h"
#include "tools/compile/tool.h"

/* It runs on each stage, on each pair of neighbours, or on the pipeline. */
struct named_pass {
    const char *name;
    void (*on_stage)(struct ir_shader *shader);
    void (*on_pair)(struct ir_shader *producer, struct ir_shader *consumer);
    void (*on_pipeline)(struct ir_shader *stages[IR_STAGE_COUNT]);
};

#define STAGE_PASS(pass, condition, ...)             \
    static void run_##pass(struct ir_shader *shader) \
    {                                                \
        if (condition)                               \
            IR_PASS(shader, pass, ##__VA_ARGS__);    \
    }

#define PAIR_PASS(pass, changed, other)                                            \
    static void run_##pass(struct ir_shader *producer, struct ir_shader *consumer) \
    {                                                                              \
        IR_PASS(changed, pass, other);                                             \
    }

static bool is_task(const struct ir_shader *shader)
{
    return shader->info.stage == IR_STAGE_TASK;
}

static bool require(const struct ir_shader *shader, bool condition, const char *earlier_pass)
{
    if (!condition)
        arena_fail(shader->arena, "a pass in the list needs %s before it", earlier_pass);
    return true;
}

static bool require_scalar(const struct ir_shader *shader)
{
    return require(shader, shader->scalar, "lower_to_scalar");
}

static bool require_no_copies(const struct ir_shader *shader)
{
    return require(shader, !ir_function_uses(&shader->main, IR_OP_COPY_DEREF), "lower_copies");
}

static bool require_no_returns(const struct ir_shader *shader)
{
    return require(shader, !ir_function_uses(&shader->main, IR_OP_RETURN), "lower_returns");
}

STAGE_PASS(ir_lower_returns, true)
STAGE_PASS(ir_lower_textures, true)
STAGE_PASS(ir_lower_io_to_temporaries, require_no_returns(shader))
STAGE_PASS(ir_lower_globals_to_locals, true)
STAGE_PASS(ir_split_copies, true)
STAGE_PASS(ir_opt_propagate_copies, true)
STAGE_PASS(ir_lower_copies, true)
STAGE_PASS(ir_lower_variables_to_ssa, true)
STAGE_PASS(ir_opt_large_constants, require_no_copies(shader))
STAGE_PASS(ir_lower_indirect_locals, require_no_copies(shader))
STAGE_PASS(ir_remove_dead_locals, true)
STAGE_PASS(ir_optimize, true)
STAGE_PASS(ir_resolve_invariance, true)
STAGE_PASS(ir_opt_dead_code, true)
STAGE_PASS(ir_opt_algebra, true)
STAGE_PASS(ir_opt_if, true)
STAGE_PASS(ir_opt_loops, true)
STAGE_PASS(ir_opt_rotate_loops, true)
STAGE_PASS(ir_opt_offsets, true)
STAGE_PASS(ir_opt_motion, true)
STAGE_PASS(ir_opt_redundant_loads, true)
STAGE_PASS(ir_opt_merge_access, true)
STAGE_PASS(ir_opt_reciprocals, true)
STAGE_PASS(ir_opt_fuse_ffma, true)
STAGE_PASS(ir_lower_to_scalar, true)
STAGE_PASS(ir_lower_alu, require_scalar(shader))
STAGE_PASS(ir_lower_bit_size, require_scalar(shader))
STAGE_PASS(ir_lower_int64, require_scalar(shader), false)
STAGE_PASS(ir_lower_io, require_no_copies(shader), BIT(IR_MODE_INPUT) | BIT(IR_MODE_OUTPUT))
STAGE_PASS(ir_clamp_indices, true)
STAGE_PASS(ir_lower_nv_count, shader->info.mesh.nv &&require_no_returns(shader))
STAGE_PASS(ir_append_empty_launch, is_task(shader))
STAGE_PASS(ir_move_payload_to_shared, is_task(shader))
STAGE_PASS(ir_halt_after_launch, is_task(shader))
STAGE_PASS(ir_lower_compute_values, ir_stage_has_workgroups(shader->info.stage),
           BIT64(IR_SYSTEM_VALUE_WORKGROUP_ID) | BIT64(IR_SYSTEM_VALUE_LOCAL_INVOCATION_INDEX))
PAIR_PASS(ir_remove_unwritten_inputs, consumer, producer)
PAIR_PASS(ir_propagate_outputs, consumer, producer)
PAIR_PASS(ir_remove_unread_outputs, producer, consumer)

static void run_split(struct ir_shader *producer, struct ir_shader *consumer)
{
    if (require_no_copies(producer) && require_no_copies(consumer))
        ir_split_interface(producer, consumer);
}

static void run_link(struct ir_shader *stages[IR_STAGE_COUNT])
{
    for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (stages[stage])
            require(stages[stage], stages[stage]->scalar && require_no_copies(stages[stage]), "preprocess");
    }
    compiler_link(stages);
}

#define ON_STAGE(pass) #pass, .on_stage = run_##pass
#define ON_PAIR(pass) #pass, .on_pair = run_##pass

static const struct named_pass passes[] = {
    {"none"},
    {"preprocess", .on_stage = compiler_preprocess},
    {"link", .on_pipeline = run_link},
    {"finish", .on_stage = compiler_finish},
    {ON_STAGE(ir_lower_returns)},
    {ON_STAGE(ir_lower_textures)},
    {ON_STAGE(ir_lower_io_to_temporaries)},
    {ON_STAGE(ir_lower_globals_to_locals)},
    {ON_STAGE(ir_split_copies)},
    {ON_STAGE(ir_opt_propagate_copies)},
    {ON_STAGE(ir_lower_copies)},
    {ON_STAGE(ir_lower_variables_to_ssa)},
    {ON_STAGE(ir_opt_large_constants)},
    {ON_STAGE(ir_lower_indirect_locals)},
    {ON_STAGE(ir_remove_dead_locals)},
    {ON_STAGE(ir_optimize)},
    {ON_STAGE(ir_resolve_invariance)},
    {ON_STAGE(ir_opt_dead_code)},
    {ON_STAGE(ir_opt_algebra)},
    {ON_STAGE(ir_opt_if)},
    {ON_STAGE(ir_opt_loops)},
    {ON_STAGE(ir_opt_rotate_loops)},
    {ON_STAGE(ir_opt_offsets)},
    {ON_STAGE(ir_opt_motion)},
    {ON_STAGE(ir_opt_redundant_loads)},
    {ON_STAGE(ir_opt_merge_access)},
    {ON_STAGE(ir_opt_reciprocals)},
    {ON_STAGE(ir_opt_fuse_ffma)},
    {ON_STAGE(ir_lower_to_scalar)},
    {ON_STAGE(ir_lower_alu)},
    {ON_STAGE(ir_lower_bit_size)},
    {ON_STAGE(ir_lower_int64)},
    {"ir_split_io_arrays", .on_pair = run_split},
    {ON_STAGE(ir_lower_io)},
    {ON_PAIR(ir_remove_unwritten_inputs)},
    {ON_PAIR(ir_propagate_outputs)},
    {ON_PAIR(ir_remove_unread_outputs)},
    {"ir_pack_varyings", .on_pair = ir_pack_interface},
    {ON_STAGE(ir_clamp_indices)},
    {ON_STAGE(ir_lower_nv_count)},
    {ON_STAGE(ir_append_empty_launch)},
    {ON_STAGE(ir_move_payload_to_shared)},
    {ON_STAGE(ir_halt_after_launch)},
    {ON_STAGE(ir_lower_compute_values)},
};

static const struct named_pass *find_pass(struct debug_item name)
{
    for (unsigned i = 0; i < ARRAY_SIZE(passes); i++) {
        if (ir_pass_is_named(passes[i].name, name))
            return &passes[i];
    }
    return NULL;
}

bool tool_find_unknown_pass(const char *list, struct debug_item *unknown)
{
    while (debug_list_next(&list, DEBUG_SEPARATORS, unknown)) {
        if (!find_pass(*unknown))
            return true;
    }
    return false;
}

void tool_list_passes(void)
{
    for (unsigned i = 0; i < ARRAY_SIZE(passes); i++)
        puts(passes[i].name);
}

void tool_run_passes(struct ir_shader *stages[IR_STAGE_COUNT], const char *list)
{
    for (struct debug_item name; debug_list_next(&list, DEBUG_SEPARATORS, &name);) {
        const struct named_pass *pass = find_pass(name);
        if (pass->on_pipeline)
            pass->on_pipeline(stages);
        for (enum ir_stage stage = IR_STAGE_COUNT - 1; stage != IR_STAGE_NONE; stage--) {
            if (stages[stage] && pass->on_stage)
                pass->on_stage(stages[stage]);
            if (stages[stage] && pass->on_pair && ir_find_consumer(stages, stage))
                pass->on_pair(stages[stage], ir_find_consumer(stages, stage));
        }
    }
}
