/* Links the stages of a pipeline, and lowers their inputs, outputs and launches. */
#include "compiler/passes/link.h"
#include "compiler/ir/pass.h"
#include "compiler/passes/opt.h"
#include "compiler/passes/variables.h"
#include "scoria/compiler.h"

enum { INPUTS = BIT(IR_MODE_INPUT), OUTPUTS = BIT(IR_MODE_OUTPUT) };

/* Either tessellation stage may declare each mode. */
static void merge_tessellation_modes(struct ir_shader_info *control, struct ir_shader_info *eval)
{
    if (!eval->tess.domain)
        eval->tess.domain = control->tess.domain;
    if (!eval->tess.spacing)
        eval->tess.spacing = control->tess.spacing;
    if (!eval->tess.winding)
        eval->tess.winding = control->tess.winding;
    if (!eval->tess.output_vertices)
        eval->tess.output_vertices = control->tess.output_vertices;
    eval->tess.point_mode |= control->tess.point_mode;
    control->tess = eval->tess;
}

enum ir_stage compiler_next_stage(enum ir_stage stage, uint32_t stages)
{
    enum ir_stage next;
    switch (stage) {
    case IR_STAGE_VERTEX:
    case IR_STAGE_TESS_EVAL: next = stages & BIT(IR_STAGE_GEOMETRY) ? IR_STAGE_GEOMETRY : IR_STAGE_FRAGMENT; break;
    case IR_STAGE_TESS_CONTROL: next = IR_STAGE_TESS_EVAL; break;
    case IR_STAGE_GEOMETRY:
    case IR_STAGE_MESH: next = IR_STAGE_FRAGMENT; break;
    case IR_STAGE_TASK: return IR_STAGE_MESH;
    default: return IR_STAGE_NONE;
    }
    if (stage == IR_STAGE_VERTEX && stages & (BIT(IR_STAGE_TESS_CONTROL) | BIT(IR_STAGE_TESS_EVAL)))
        next = IR_STAGE_TESS_CONTROL;
    return stages & BIT(next) ? next : IR_STAGE_NONE;
}

struct ir_shader *ir_find_consumer(struct ir_shader *const stages[IR_STAGE_COUNT], enum ir_stage stage)
{
    uint32_t present = 0;
    for (unsigned i = 0; i < IR_STAGE_COUNT; i++)
        present |= stages[i] ? BIT(i) : 0;
    enum ir_stage next = compiler_next_stage(stage, present);
    return next == IR_STAGE_NONE || stage == IR_STAGE_TASK ? NULL : stages[next];
}

void ir_split_interface(struct ir_shader *producer, struct ir_shader *consumer)
{
    struct ir_slot_set indexed = {0};
    ir_find_indexed_io(producer, IR_MODE_OUTPUT, &indexed);
    ir_find_indexed_io(consumer, IR_MODE_INPUT, &indexed);
    IR_OPTIONAL_PASS(producer, ir_split_io_arrays, IR_MODE_OUTPUT, &indexed);
    IR_OPTIONAL_PASS(consumer, ir_split_io_arrays, IR_MODE_INPUT, &indexed);
}

void ir_pack_interface(struct ir_shader *producer, struct ir_shader *consumer)
{
    struct ir_packing packing;
    if (ir_plan_packing(&packing, producer, consumer)) {
        IR_OPTIONAL_PASS(producer, ir_pack_varyings, IR_MODE_OUTPUT, &packing);
        IR_OPTIONAL_PASS(consumer, ir_pack_varyings, IR_MODE_INPUT, &packing);
    }
}

static void link_pair(struct ir_shader *producer, struct ir_shader *consumer)
{
    ir_split_interface(producer, consumer);
    ir_validate_after(producer, "splitting its outputs");
    ir_validate_after(consumer, "splitting its inputs");

    /* The pair before this one still needs the producer's input variables, if there is such a pair. */
    bool producer_is_first = producer->info.stage == IR_STAGE_VERTEX || producer->info.stage == IR_STAGE_MESH;
    IR_PASS(producer, ir_lower_io, producer_is_first ? INPUTS | OUTPUTS : OUTPUTS);
    IR_PASS(consumer, ir_lower_io, INPUTS | OUTPUTS);

    bool consumer_changed = IR_OPTIONAL_PASS(consumer, ir_remove_unwritten_inputs, producer);
    consumer_changed |= IR_OPTIONAL_PASS(consumer, ir_propagate_outputs, producer);
    IR_OPTIONAL_PASS(consumer, ir_opt_dead_code);
    bool producer_changed = IR_OPTIONAL_PASS(producer, ir_remove_unread_outputs, consumer);
    ir_pack_interface(producer, consumer);

    if (producer_changed)
        IR_OPTIONAL_PASS(producer, ir_optimize);
    else if (producer_is_first)
        IR_OPTIONAL_PASS(producer, ir_opt_dead_code);
    if (consumer_changed)
        IR_OPTIONAL_PASS(consumer, ir_optimize);
}

static void lower_task(struct ir_shader *shader)
{
    IR_PASS(shader, ir_lower_returns);
    if (shader->info.mesh.nv)
        IR_PASS(shader, ir_lower_nv_count);
    else
        IR_PASS(shader, ir_append_empty_launch);

    if (debug_enabled(DEBUG_SHARED_PAYLOAD) ||
        (shader->target->payload_needs_shared && ir_payload_access_is_special(shader)))
        IR_PASS(shader, ir_move_payload_to_shared);

    if (IR_PASS(shader, ir_halt_after_launch))
        IR_PASS(shader, ir_lower_returns);
    IR_OPTIONAL_PASS(shader, ir_optimize);
}

static void finish_stage(struct ir_shader *shader)
{
    if (IR_PASS(shader, ir_lower_io, INPUTS | OUTPUTS))
        IR_OPTIONAL_PASS(shader, ir_opt_dead_code);
    IR_PASS(shader, ir_clamp_indices);
    if (shader->info.stage == IR_STAGE_TASK)
        lower_task(shader);
    else if (shader->info.stage == IR_STAGE_MESH && shader->info.mesh.nv)
        IR_PASS(shader, ir_lower_nv_count);

    while (shader->variables.count && array_last(&shader->variables).mode == IR_MODE_REMOVED)
        shader->variables.count--;
    ir_check_interface(shader);
    ir_gather_info(shader);
}

void compiler_link(struct ir_shader *stages[IR_STAGE_COUNT])
{
    if (stages[IR_STAGE_TESS_CONTROL] && stages[IR_STAGE_TESS_EVAL])
        merge_tessellation_modes(&stages[IR_STAGE_TESS_CONTROL]->info, &stages[IR_STAGE_TESS_EVAL]->info);
    if (stages[IR_STAGE_TASK])
        stages[IR_STAGE_TASK]->info.next_stage = IR_STAGE_MESH;

    /* Last to first, so that an input which only fed a dead output is dead in the next pair. */
    for (enum ir_stage stage = IR_STAGE_COUNT - 1; stage != IR_STAGE_NONE; stage--) {
        struct ir_shader *consumer = stages[stage] ? ir_find_consumer(stages, stage) : NULL;
        if (consumer) {
            stages[stage]->info.next_stage = consumer->info.stage;
            link_pair(stages[stage], consumer);
        }
    }
    for (enum ir_stage stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (stages[stage])
            finish_stage(stages[stage]);
    }
}

void compiler_link_whole(struct ir_shader *stages[IR_STAGE_COUNT])
{
    struct ir_shader *first = stages[stages[IR_STAGE_MESH] ? IR_STAGE_MESH : IR_STAGE_VERTEX];
    if (!first || stages[IR_STAGE_FRAGMENT]) {
        compiler_link(stages);
        return;
    }
    stages[IR_STAGE_FRAGMENT] = ir_shader_create(first->arena, first->target, IR_STAGE_FRAGMENT, "none");
    stages[IR_STAGE_FRAGMENT]->info.internal = true;
    compiler_link(stages);
    stages[IR_STAGE_FRAGMENT] = NULL;
    for (enum ir_stage stage = 0; stage < IR_STAGE_COUNT; stage++) {
        if (stages[stage] && stages[stage]->info.next_stage == IR_STAGE_FRAGMENT)
            stages[stage]->info.next_stage = IR_STAGE_NONE;
    }
}
